//! A history or a run, made ready to answer the page's questions.

use super::anonymous::anonymous_report;
use super::job_table::JobTable;
use super::legend::{self, Legend};
use super::usage::Filtered;
use super::{Explaining, outputs};
use crate::analysis::charts;
use crate::kernel::Checkpoints;
use crate::kinds::{Dataset, Kind};
use crate::model::{RunData, Series, Span, Time, Via, Workload};
use crate::protocol::{Scene, SceneId};
use crate::report::forecast::Forecast;
use crate::report::metric::PEAK_CPUS;
use crate::report::{Colouring, Key, Line, Panels, Record, Report, Source, Tally, palette};
use crate::tiles::{Activity, Painter, Timeline};
use std::sync::{Arc, OnceLock};

pub struct RunView {
    pub kind: &'static dyn Kind,
    pub label: String,
    pub report: Report,
    /// Without attempts for an input that holds none.
    pub replay: RunData,
    pub panels: Panels,
    /// With their names, and their legends once those are needed. The first is the default.
    pub(super) colourings: Vec<(Colouring, String, OnceLock<Legend>)>,
    pub timeline: Timeline,
    pub activity: Activity,
    pub checkpoints: Checkpoints,
    /// Of the input, the latest that was made of it; of a likely future, its own.
    pub forecast: Option<Arc<Forecast>>,
    /// Of a likely future: the stretch that it shows.
    pub(super) future: Option<Span>,
    pub(super) record: Option<Arc<dyn Record>>,
    pub(super) explaining: Option<Explaining>,
    pub(super) job_table: Option<JobTable>,
    pub(super) filtered: Filtered,
}

impl RunView {
    pub fn new(kind: &'static dyn Kind, replay: RunData, label: String, report: Report) -> RunView {
        let mut panels = kind.panels(&replay);
        if replay.run.attempts.is_empty() && replay.run.unstarted.is_empty() {
            panels.charts.clear();
        }
        let peak_cpu_milli = (1000.0 * report.value(PEAK_CPUS.key).unwrap_or(0.0)).round() as i64;
        let colourings = legend::colourings(&replay, &panels.colourings).into_iter();
        RunView {
            kind,
            label,
            timeline: Timeline::new(&replay, peak_cpu_milli),
            report,
            panels,
            colourings: colourings.map(|(own, name)| (own, name, OnceLock::new())).collect(),
            activity: Activity::new(replay.run.clone()),
            replay,
            checkpoints: Checkpoints::default(),
            forecast: None,
            future: None,
            record: None,
            explaining: None,
            job_table: None,
            filtered: Filtered::default(),
        }
    }

    /// Colours by state first, if some jobs jumped the queue.
    pub fn show_policy_at_work(&mut self) {
        let position = |wanted: &[Colouring]| {
            self.colourings.iter().position(|offer| wanted.contains(&offer.0))
        };
        if let Some((names, state)) =
            position(&[Colouring::User, Colouring::Job]).zip(position(&[Colouring::State]))
            && names < state
            && self.replay.run.attempts.iter().any(|attempt| attempt.via == Via::Backfilled)
        {
            self.colourings[names..=state].rotate_right(1);
        }
    }

    /// For what leaves the page. It keeps the choice of colours, and explains nothing.
    #[inline(never)]
    pub fn anonymised(&self) -> RunView {
        let replay = self.replay.anonymised();
        let report = anonymous_report(self.kind, &self.report, &self.replay);
        let mut view = RunView::new(self.kind, replay, self.label.clone(), report);
        // Those that the run itself gives may name its people; the others come from a record.
        let own = std::mem::replace(&mut view.panels.charts, self.panels.charts.clone());
        for chart in own.into_iter().filter(|chart| chart.id != charts::QUEUE) {
            if let Some(named) = view.panels.charts.iter_mut().find(|named| named.id == chart.id) {
                *named = chart;
            }
        }
        view.forecast =
            self.forecast.as_ref().map(|own| Arc::new(own.anonymised(&view.replay.workload)));
        let first = self.colourings.first().map(|first| first.0);
        view.colourings.sort_by_key(|own| Some(own.0) != first);
        RunView { record: self.record.clone(), ..view }
    }

    pub fn of_input(dataset: &Dataset, report: Report) -> RunView {
        let no_history = || {
            let workload = match (dataset.trace(), dataset.record()) {
                (Some(trace), _) if dataset.kind.about().draws_jobs => trace.workload.clone(),
                (_, Some(record)) => {
                    Arc::new(Workload { clock: record.clock(), ..Workload::default() })
                }
                _ => Arc::default(),
            };
            RunData {
                workload,
                cluster: dataset.stated_cluster().unwrap_or_default(),
                run: Arc::default(),
            }
        };
        let mut view = RunView::new(
            dataset.kind,
            dataset.recorded().unwrap_or_else(no_history),
            "recorded".into(),
            report,
        );
        view.panels
            .charts
            .extend(dataset.record().map(|record| record.charts()).unwrap_or_default());
        view.panels.cards.extend(dataset.tallies.iter().map(Tally::card));
        RunView { record: dataset.record().cloned(), ..view }
    }

    /// Adds the recorded queue to a simulation's, to show how far the two agree.
    pub fn compare_with(&mut self, history: &RunView) {
        const COLUMNS: usize = 4096;
        let Some(span) = history.span() else { return };
        if !history.replay.workload.has_waits() || !self.replay.workload.has_waits() {
            return;
        }
        let means = history.activity.means(&Source::Waiting, span, COLUMNS).into_iter().enumerate();
        let points = means.map(|(column, mean)| {
            (span.from + span.length().scaled(column as f64 / COLUMNS as f64), mean.into())
        });
        let line = Line::sampled(
            "Waiting in the log",
            palette::GREY,
            Series { points: points.chain([(span.to, 0.0)]).collect() },
        );
        if let Some(queue) = self.panels.charts.iter_mut().find(|chart| chart.id == charts::QUEUE) {
            queue.lines.push(line);
        }
    }

    /// Every time at which something changes, in no order.
    pub(super) fn event_times(&self) -> impl Iterator<Item = Time> {
        let attempts = self.replay.run.attempts.iter().flat_map(|a| [a.queued, a.start, a.end]);
        let series =
            self.panels.charts.iter().flat_map(|chart| &chart.lines).filter_map(|line| match &line
                .source
            {
                Source::Sampled(series) => Some(series.points.iter().map(|point| point.0)),
                _ => None,
            });
        attempts.chain(series.flatten())
    }

    pub fn span(&self) -> Option<Span> {
        if self.future.is_some() {
            return self.future;
        }
        if self.record.is_none() && !self.panels.charts.is_empty() {
            let (whole, coverage) = (self.replay.run.span(), &self.replay.workload.coverage);
            // A simulation goes on until its queue is empty, and that is worth seeing.
            let window = coverage.window(whole);
            let found = Span::new(
                coverage.found.from.clamp(whole.from, whole.to),
                if self.report.policy.is_some() {
                    whole.to
                } else {
                    coverage.found.to.min(whole.to)
                },
            );
            let span = found.union(window);
            return Some(Span::new(span.from, span.to.max(span.from + Time(1000))));
        }
        let (first, last) = (self.event_times().min()?, self.event_times().max()?);
        // The last sample gets a little room, or it would not be seen.
        Some(Span::new(first, last + (last - first).scaled(0.01).max(Time(1000))))
    }

    /// Where the first chart's last line is highest: GPUs if there are any.
    fn busiest(&self, span: Span) -> Time {
        const COLUMNS: usize = 200;
        if let Some(time) = self.panels.opens_at {
            return time.clamp(span.from, span.to);
        }
        if !self.replay.workload.clock.is_time()
            || self.record.as_ref().is_some_and(|record| record.opens_at_end())
        {
            return span.to - Time(1);
        }
        let line = self.panels.charts.first().and_then(|chart| chart.lines.last());
        let means =
            line.map(|line| self.activity.means(&line.source, span, COLUMNS)).unwrap_or_default();
        let peak =
            (0..means.len()).rev().max_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0);
        span.from + span.length().scaled((peak as f64 + 0.5) / COLUMNS as f64)
    }

    /// What the figures cover, if the user chose that.
    pub fn chosen_window(&self) -> Option<Span> {
        let coverage = &self.replay.workload.coverage;
        (coverage.chosen != Span::ALWAYS).then(|| coverage.window(self.replay.run.span()))
    }

    pub fn painter(&self, colouring: Colouring) -> Painter<'_> {
        let is_by_job = colouring.classes().is_empty();
        let colours =
            is_by_job.then(|| self.legend(colouring)).flatten().map(|own| &own.colours[..]);
        Painter::new(&self.replay, colouring)
            .by_job(colours.unwrap_or_default())
            .marking(&self.panels.critical)
    }

    fn legend(&self, colouring: Colouring) -> Option<&Legend> {
        let known = &self.colourings.iter().find(|offer| offer.0 == colouring)?.2;
        Some(known.get_or_init(|| {
            let key = colouring.column().filter(|_| colouring.classes().is_empty());
            match key.and_then(|key| self.replay.workload.column(key)) {
                Some(column) => Legend::of_column(&self.replay, column),
                None => Legend::of_classes(
                    colouring,
                    Painter::new(&self.replay, colouring).classes_used(),
                ),
            }
        }))
    }

    /// Those of the jobs' colours, and then of all else that the timeline shows.
    pub fn keys(&self, colouring: Colouring) -> Vec<Key> {
        let critical =
            self.panels.critical.contains(&true).then_some(("critical path", palette::CRITICAL));
        let others = critical.into_iter().chain(self.timeline.presence_legend()).map(Key::plain);
        self.legend(colouring).iter().flat_map(|own| own.keys.clone()).chain(others).collect()
    }

    pub fn scene(&self, id: SceneId) -> Scene {
        let report = self.report.clone();
        let RunData { workload, cluster, run } = &self.replay;
        let placement = match (report.policy.is_some(), cluster.count_only) {
            (_, true) => "rows inferred: only counts of processors are known",
            _ if self.future.is_some() => "recorded until now; then one likely future",
            (true, _) => "simulated placement",
            _ if self.panels.infers_gpus => "recorded placement; GPUs inferred",
            _ if run.is_placed() => "recorded placement",
            _ => "placement unknown: the record names no nodes",
        };
        let span = self.span();
        Scene {
            id,
            spec: None,
            report,
            clock: workload.clock,
            span,
            window: self.chosen_window(),
            first_window: self.chosen_window().or(self.panels.opens_on),
            missing: Vec::new(),
            now: self.now(),
            busiest: span.map(|span| self.busiest(span)).unwrap_or_default(),
            charts: self.panels.charts.clone(),
            rows: self.timeline.rows.clone(),
            placement: placement.into(),
            colourings: self.colourings.iter().map(|own| (own.0, own.1.clone())).collect(),
            has_jobs: !run.attempts.is_empty() || !run.unstarted.is_empty(),
            groups: Vec::new(),
            shows_stranded: self.panels.typical.is_some(),
            numbers: (workload.columns().iter())
                .filter(|column| column.is_amount())
                .map(|column| [column.key, column.label].map(String::from))
                .collect(),
            columns: JobTable::columns(workload)
                .iter()
                .map(|column| [column.key, column.label].map(String::from))
                .collect(),
            graph: self.panels.graph.as_ref().map(|layout| layout.graph.clone()),
            front: run.plans().iter().skip(1).map(|plan| [plan.makespan, plan.cost]).collect(),
            exports: outputs()
                .filter(|output| self.offers(output[0]))
                .map(|output| output.map(String::from))
                .collect(),
        }
    }
}
