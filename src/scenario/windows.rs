//! The cheapest time in a week for a maintenance. Every start is tried under the same seeds. The
//! cheapest owes some of its place to luck, so its cost is then measured again under fresh ones.

use super::{Delays, RunSpec};
use crate::model::units::{self, counted, duration, number, signed_percent};
use crate::model::{Clock, Error, Result, Span, Time};
use crate::report::metric::MEAN_WAIT;
use crate::report::usage::HeatMap;
use crate::report::{Cell, Estimate, Report, Section, Table, effect_text, mean};
use crate::what_if::maintenance::{
    DAY, HOURS, NODES, PARAMS, START, WEEK, is_near_an_edge, stand_ins,
};

pub const USUAL_STEP_HOURS: u32 = 6;
/// Each start has as many seeds as make about this many jobs, within the bounds below.
const JOBS_FOR_A_START: f64 = 20_000.0;
const SEEDS: [f64; 2] = [3.0, 8.0];
const MOST_NAMED: usize = 4;

/// The log that is searched.
pub struct Log {
    pub clock: Clock,
    pub flow: Span,
    pub jobs: f64,
    pub delays: Delays,
}

#[derive(Clone)]
pub struct Window {
    /// In the week after the log.
    pub start: Time,
    pub is_near_an_edge: bool,
    /// Mean waits, by seed.
    waits: Vec<f64>,
}

#[derive(Clone)]
pub struct WindowSearch {
    base: RunSpec,
    clock: Clock,
    week: Time,
    step: Time,
    seeds: usize,
    /// Of arrivals, in seconds.
    delay: Option<f64>,
    pub windows: Vec<Window>,
    /// By seed, the fresh ones too.
    baselines: Vec<Baseline>,
}

#[derive(Clone, Copy)]
struct Baseline {
    wait: f64,
    jobs: f64,
    error: Option<f64>,
}

/// What a maintenance costs.
pub struct Cost {
    /// Of waiting, over all jobs.
    pub hours: Estimate,
    /// The change in mean wait.
    pub percent: Estimate,
}

impl WindowSearch {
    /// A run's other settings, with these nodes and hours where they are given, and without a start.
    pub fn base(spec: &RunSpec, nodes: Option<&str>, hours: Option<f64>) -> RunSpec {
        let mut base = RunSpec { digest: None, ..spec.clone() };
        base.set.0.remove(START.key);
        for (param, value) in
            [(NODES, nodes.map(String::from)), (HOURS, hours.map(|hours| hours.to_string()))]
        {
            if let Some(value) = value {
                base.set.set(param.key, value.trim());
            }
        }
        base
    }

    /// `base` says which nodes, and for how long.
    pub fn new(base: &RunSpec, log: &Log, every_hours: u32, seeds: Option<usize>) -> Result<Self> {
        if !24u32.is_multiple_of(every_hours) || seeds == Some(1) {
            return Err(Error::usage(
                "the hours between starts must divide 24, and an interval needs two seeds or more",
            ));
        }
        let hours = HOURS.check(HOURS.key, base.set.text(&HOURS))?.parse().unwrap_or(0.0);
        let (length, step) =
            (Time::from_seconds(hours * 3600.0), Time::seconds(3600 * i64::from(every_hours)));
        let origin = if let Clock::Dated(origin) = log.clock { origin } else { Time::ZERO };
        let week = (origin + log.flow.to + Time::SECOND).round_up(DAY) - origin;
        let window = |position: i64| {
            let start = week + Time(position * step.0);
            let latest = *stand_ins(Span::new(start, start + length), log.flow).first()?;
            Some(Window {
                start,
                is_near_an_edge: is_near_an_edge(latest, log.flow),
                waits: Vec::new(),
            })
        };
        let windows: Vec<Window> = (0..WEEK.0 / step.0).filter_map(window).collect();
        if windows.len() < 2 {
            return Err(Error::input(format!(
                "the log's submissions span {}, which leaves no choice of windows that long; export a week or more",
                duration(log.flow.length().as_seconds())
            )));
        }
        Ok(WindowSearch {
            base: base.clone(),
            clock: log.clock,
            week,
            step,
            seeds: seeds
                .unwrap_or((JOBS_FOR_A_START / log.jobs).clamp(SEEDS[0], SEEDS[1]) as usize),
            delay: log.delays.against_ties(base),
            windows,
            baselines: Vec::new(),
        })
    }

    /// The run with maintenance in this window.
    pub fn spec(&self, window: &Window) -> RunSpec {
        let mut spec = self.base.clone();
        spec.set.set(START.key, self.clock.exact(window.start));
        spec
    }

    fn baseline(&self) -> RunSpec {
        let mut spec = self.base.clone();
        spec.set.0.retain(|key, _| PARAMS.iter().all(|param| param.key != key));
        spec
    }

    /// The positions of the windows that the next round tries, and how many seeds it has.
    fn round(&self) -> (Vec<usize>, usize) {
        match self.baselines.len() {
            0 => ((0..self.windows.len()).collect(), self.seeds),
            done if done == self.seeds => (vec![self.cheapest_position()], 2 * self.seeds),
            _ => (Vec::new(), 0),
        }
    }

    /// The runs to make now; none once the search is over.
    pub fn next(&self) -> Vec<RunSpec> {
        let ((windows, seeds), done) = (self.round(), self.baselines.len());
        let mut specs = Vec::new();
        for step in done..done + seeds {
            let own = windows.iter().map(|&position| self.spec(&self.windows[position]));
            let seed = self.base.seed.wrapping_add(step as u64);
            let seeded = |spec| RunSpec { seed, ..spec }.jittered(self.delay);
            specs.extend(own.chain([self.baseline()]).map(seeded));
        }
        specs
    }

    /// Takes the reports of all of `next`, in its order.
    pub fn record(&mut self, reports: &[Report]) -> Result<()> {
        let windows = self.round().0;
        let wait = |report: &Report| {
            report.of(MEAN_WAIT).ok_or_else(|| Error::input("no job starts, so none has a wait"))
        };
        for of_seed in reports.chunks_exact(windows.len() + 1) {
            for (&position, report) in windows.iter().zip(of_seed) {
                self.windows[position].waits.push(wait(report)?);
            }
            let baseline = &of_seed[windows.len()];
            self.baselines.push(Baseline {
                wait: wait(baseline)?,
                jobs: baseline.value("started").unwrap_or(0.0),
                error: baseline.value("backtest.error_pct"),
            });
        }
        Ok(())
    }

    fn cost_over(&self, window: &Window, seeds: std::ops::Range<usize>) -> Cost {
        let baselines = &self.baselines[seeds.clone()];
        let pairs = window.waits[seeds].iter().zip(baselines);
        let added = Estimate::of(&Vec::from_iter(pairs.map(|(own, before)| own - before.wait)));
        Cost {
            hours: added.times(mean(baselines.iter().map(|run| run.jobs)) / 3600.0),
            percent: added.times(100.0 / mean(baselines.iter().map(|run| run.wait))),
        }
    }

    /// Under the seeds that all windows share.
    pub fn cost(&self, window: &Window) -> Cost {
        self.cost_over(window, 0..self.seeds)
    }

    /// Those near an edge of the log look too cheap, and are only chosen among their like.
    fn cheapest_position(&self) -> usize {
        let rank = |position: usize| {
            let window = &self.windows[position];
            (window.is_near_an_edge, mean(&window.waits[..self.seeds]))
        };
        let order = |a: &usize, b: &usize| {
            rank(*a).0.cmp(&rank(*b).0).then(rank(*a).1.total_cmp(&rank(*b).1))
        };
        (0..self.windows.len()).min_by(order).unwrap_or(0)
    }

    /// With its cost under the fresh seeds. The search must be over, as for all below.
    pub fn cheapest(&self) -> (&Window, Cost) {
        let window = &self.windows[self.cheapest_position()];
        (window, self.cost_over(window, self.seeds..self.baselines.len()))
    }

    /// The weekday and the time of day.
    fn name(&self, start: Time) -> [String; 2] {
        let day = format!("day {}", (start - self.week).0 / DAY.0 + 1);
        match self.clock {
            Clock::Dated(origin) => ["%A", "%H:%M"].map(|part| units::date(origin + start, part)),
            _ => [day, units::date(start, "%H:%M")],
        }
    }

    pub fn verdict(&self) -> Vec<String> {
        let ((cheapest, Cost { hours, percent }), set) = (self.cheapest(), &self.base.set);
        let name = |window: &Window| self.name(window.start).join(" ");
        let zone = if matches!(self.clock, Clock::Dated(_)) { " UTC" } else { "" };
        let nodes = if set.text(&NODES) == NODES.default { "all nodes" } else { set.text(&NODES) };
        let change = match percent.value.is_finite() {
            true => format!(
                ", and changes the mean wait by {}",
                effect_text(percent.value, Some((percent.low, percent.high)))
            ),
            false => String::new(),
        };
        let mut sentences = vec![
            format!(
                "The cheapest time to take out {nodes} for {} is {}{zone}.",
                duration(set.number(&HOURS) * 3600.0),
                name(cheapest)
            ),
            format!(
                "Over all jobs it adds {} hours of waiting{change}. Those are 90% intervals, from {} that played no part in the choice.",
                hours_text(hours),
                counted((self.baselines.len() - self.seeds) as f64, "seed"),
            ),
        ];
        if hours.high < 0.0 {
            sentences.push("Fewer nodes are no gain: at this time they happen to put this log's jobs in a better order. Take it as costing next to nothing.".into());
        }
        let is_rival = |other: &&Window| {
            let pairs = other.waits.iter().zip(&cheapest.waits);
            other.start != cheapest.start
                && other.is_near_an_edge == cheapest.is_near_an_edge
                && Estimate::of(&Vec::from_iter(pairs.map(|(other, own)| other - own))).low <= 0.0
        };
        let rivals: Vec<String> = self.windows.iter().filter(is_rival).map(name).collect();
        match rivals.len() {
            0 => {}
            1..=MOST_NAMED => {
                sentences.push(format!("Within chance, {} would do as well.", rivals.join(" or ")))
            }
            count => {
                sentences.push(format!("Within chance, {count} other starts would do as well."))
            }
        }
        if self.windows.iter().any(|window| window.is_near_an_edge) {
            let choice = match cheapest.is_near_an_edge {
                true => {
                    "That is true of all here, so do not rely on the choice: export a longer log."
                }
                false => "They were not chosen from; a log of ten days or more has none.",
            };
            sentences.push(format!(
                "Starts marked * are within a day of the log's start or end, where jobs are missing, so they may cost more than they seem. {choice}"
            ));
        }
        let error = mean(self.baselines.iter().filter_map(|run| run.error));
        if error.is_finite() && self.baseline().set.is_empty() {
            sentences.push(format!(
                "Without maintenance, the model's mean wait is {} against the log.",
                signed_percent(error)
            ));
        }
        sentences
    }

    pub fn heat_map(&self) -> HeatMap {
        let dearest =
            self.windows.iter().map(|window| self.cost(window).hours.value).fold(0.0, f64::max);
        let starts = |day: i64| {
            (0..DAY.0 / self.step.0)
                .map(move |slot| self.week + Time(day * DAY.0 + slot * self.step.0))
        };
        let table = Table {
            title: "Hours of waiting added, by when the maintenance starts (90% intervals)".into(),
            header: ["Day".into()]
                .into_iter()
                .chain(starts(0).map(|start| self.name(start)[1].clone()))
                .collect(),
            rows: Vec::new(),
        };
        let cell = |start: Time| -> (Cell, f64) {
            let Some(window) = self.windows.iter().find(|window| window.start == start) else {
                return ("not in the log".into(), 0.0);
            };
            let (hours, mark) =
                (self.cost(window).hours, if window.is_near_an_edge { " *" } else { "" });
            let shade = if hours.value > 0.0 { hours.value / dearest } else { 0.0 };
            ((hours_text(hours) + mark).into(), shade)
        };
        let mut map = HeatMap { table, shades: Vec::new() };
        for day in 0..7 {
            let [weekday, _] = self.name(self.week + Time(day * DAY.0));
            let named = (units::capitalised(&weekday).into(), 0.0);
            let (cells, shades) = [named].into_iter().chain(starts(day).map(cell)).unzip();
            map.table.rows.push(cells);
            map.shades.push(shades);
        }
        map
    }

    pub fn section(&self) -> Section {
        Section {
            title: "When to do maintenance".into(),
            sentences: self.verdict(),
            map: self.heat_map(),
        }
    }
}

fn hours_text(hours: Estimate) -> String {
    let rounded = |hours: f64| {
        number(if hours.abs() < 10.0 { (hours * 10.0).round() / 10.0 } else { hours.round() })
    };
    format!("{} ({} to {})", rounded(hours.value), rounded(hours.low), rounded(hours.high))
}
