//! From the fresh runs of a search's finalists to its advice.

use super::Adviser;
use crate::analysis::{backtest, bottleneck, effect};
use crate::draw::plot::{Axis, Curve, Plot, Point};
use crate::engine::{Session, no_effect};
use crate::model::units::{Unit, counted, duration, number, signed_percent};
use crate::model::{Note, RunData};
use crate::report::{Estimate, effect_text, palette};
use crate::scenario::advice::{
    Advice, AdvisedOption, Breach, Choice, Findings, GoalFigure, Trial, Trials, mean,
};
use crate::scenario::{self, RunSpec};

const MOST_OPTIONS: usize = 4;
const MOST_PURCHASES: usize = 6;
/// A smaller gain is not worth a change, as a share of the goal's figure, unless it meets the goal.
const LEAST_GAIN: f64 = 0.02;
/// A percentile that fewer jobs than this decide says little about other jobs.
const FEW_JOBS: usize = 100;

struct Measured<'a> {
    choice: &'a Choice,
    trials: &'a Trials,
    price: f64,
    estimate: GoalFigure,
    breach: Option<Breach>,
    /// Beyond chance, and over the whole log too.
    helps: bool,
}

impl Adviser {
    fn estimate(&self, trials: &[Trial]) -> GoalFigure {
        let by_seed: Vec<f64> = trials.iter().map(|trial| trial.unseen).collect();
        let Estimate { value, low, high } = Estimate::of(&by_seed);
        let low = if by_seed.iter().all(|&own| own >= 0.0) { low.max(0.0) } else { low };
        let (meets_goal, whole_log_value) =
            (self.terms.goal.is_met_by(value), mean(trials, |trial| trial.whole));
        GoalFigure { value, low, high, meets_goal, whole_log_value, by_seed }
    }

    fn is_enough(&self, estimate: &GoalFigure) -> bool {
        estimate.meets_goal && self.terms.goal.is_met_by(estimate.whole_log_value)
    }

    fn measured<'a>(
        &self,
        before: &[Trial],
        (choice, trials): &'a (Choice, Trials),
    ) -> Measured<'a> {
        let (old, estimate) = (self.estimate(before), self.estimate(trials));
        let shortfall =
            |(new, before): (&f64, &f64)| self.terms.shortfall(old.value + new - before, old.value);
        let by_seed: Vec<f64> = estimate.by_seed.iter().zip(&old.by_seed).map(shortfall).collect();
        let Estimate { value: mean, high: worst, .. } = Estimate::of(&by_seed);
        let helps = worst < 0.0
            && (mean <= -LEAST_GAIN || (estimate.meets_goal && !old.meets_goal))
            && self.terms.shortfall(estimate.whole_log_value, old.whole_log_value) < 0.0;
        let breach = self.terms.breach(before, trials, self.space.jobs);
        Measured { choice, trials, price: self.space.price(choice), estimate, breach, helps }
    }

    /// Those worth offering, the best first: of purchases that meet the goal, that is the cheapest.
    fn offered<'a>(&self, all: &'a [Measured<'a>]) -> Vec<&'a Measured<'a>> {
        let sign = if self.terms.goal.is_upper { 1.0 } else { -1.0 };
        let order = |own: &Measured| {
            let (figure, is_enough) = (sign * own.estimate.value, self.is_enough(&own.estimate));
            let misses = f64::from(u8::from(!is_enough) + u8::from(!own.estimate.meets_goal));
            if is_enough { [misses, own.price, figure] } else { [misses, figure, own.price] }
        };
        let mut helpful: Vec<&Measured> =
            all.iter().filter(|own| own.helps && own.breach.is_none()).collect();
        helpful
            .sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
        // One that asks for more than another must also give more.
        let is_outdone = |own: &Measured, other: &Measured| {
            let asks_less = match self.space.is_purchase {
                true => other.price < own.price,
                false => {
                    other.choice.len() < own.choice.len()
                        && other.choice.iter().all(|change| own.choice.contains(change))
                }
            };
            let gain = -self.terms.shortfall(own.estimate.value, other.estimate.value);
            asks_less && gain < LEAST_GAIN && order(other)[0] <= order(own)[0]
        };
        let kept = helpful.iter().filter(|own| !helpful.iter().any(|other| is_outdone(own, other)));
        kept.copied()
            .take(if self.space.is_purchase { MOST_PURCHASES } else { MOST_OPTIONS })
            .collect()
    }

    /// With `is_anonymous`, it holds no name of a user or an account, and so no configuration.
    pub fn conclude(&self, session: &Session, found: &Findings, is_anonymous: bool) -> Advice {
        let (before, baseline) = (&found.baseline, self.estimate(&found.baseline));
        let all: Vec<Measured> =
            found.finalists.iter().map(|own| self.measured(before, own)).collect();
        let needs_nothing = self.space.is_purchase
            && self.is_enough(&baseline)
            && self.terms.breach(before, before, self.space.jobs).is_none();
        let offered = if needs_nothing { Vec::new() } else { self.offered(&all) };
        let named = if is_anonymous { self.present.anonymised() } else { self.present.clone() };
        let owners = self.judge.owner_names(&self.present, &named);
        let option = |own: &&Measured| self.option(session, before, own, &owners, is_anonymous);
        let mut advice = Advice {
            goal: self.terms.goal.text.clone(),
            guards: self.terms.guards.iter().map(|guard| guard.text().into()).collect(),
            figure: self.judge.figure.clone(),
            unit: self.judge.unit,
            options: offered.iter().filter_map(option).collect(),
            plot: self
                .space
                .is_purchase
                .then(|| self.plot(session, &baseline, &all, offered.first().copied())),
            baseline,
            reported_on: self.judge.unseen_periods.clone(),
            tried: found.tried,
            seeds: before.len(),
            was_stopped: found.was_stopped,
            notes: self.notes(session, found, &all),
            verdict: String::new(),
        };
        advice.verdict = self.verdict(&advice);
        if is_anonymous {
            self.blank_names(&mut advice);
        }
        advice
    }

    /// Those that the goal and the guards were worded with.
    fn blank_names(&self, advice: &mut Advice) {
        let names = crate::engine::anonymous::private_names(&self.present);
        let notes = advice.notes.iter_mut().map(|note| &mut note.message);
        let axis =
            advice.plot.iter_mut().flat_map(|(plot, _)| [&mut plot.title, &mut plot.axes[1].label]);
        let own = [&mut advice.goal, &mut advice.figure, &mut advice.verdict];
        for text in own.into_iter().chain(&mut advice.guards).chain(notes).chain(axis) {
            let is_mark = |c: char| c.is_whitespace() || "\"'=!(),:;".contains(c);
            let blank = |piece: &str| match piece.trim_end_matches(is_mark) {
                word if !word.is_empty() && names.contains(word) => piece.replace(word, "…"),
                _ => piece.to_owned(),
            };
            *text = text.split_inclusive(is_mark).map(blank).collect();
        }
    }

    fn option(
        &self,
        session: &Session,
        before: &[Trial],
        own: &Measured,
        owners: &[String],
        is_anonymous: bool,
    ) -> Option<AdvisedOption> {
        let run = self.spec(session, own.choice).ok()?;
        let file = if is_anonymous { None } else { self.edited(session, own.choice, &run) };
        let only_in = |text: &str, other: &str, sign: char| -> Vec<String> {
            let lines = text.lines().filter(|line| !other.lines().any(|own| own == *line));
            lines.map(|line| format!("{sign} {line}")).collect()
        };
        let patch = self.file.as_ref().zip(file.as_ref());
        let patch =
            patch.map(|(old, new)| [only_in(old, new, '-'), only_in(new, old, '+')].concat());
        Some(AdvisedOption {
            changes: self.changes(own.choice).map(|change| change.sentence.clone()).collect(),
            price: own.price,
            estimate: own.estimate.clone(),
            effect: change(before, own.trials, |trial| trial.unseen),
            side_effects: self.side_effects(before, own.trials, owners),
            commands: self
                .changes(own.choice)
                .filter_map(|change| change.command.clone())
                .collect(),
            patch: patch.unwrap_or_default(),
            file,
            run,
        })
    }

    /// The configuration file with all of an option's changes.
    fn edited(&self, session: &Session, choice: &Choice, run: &RunSpec) -> Option<String> {
        let edits = self.changes(choice).filter_map(|change| change.edit.as_ref());
        let mut text = edits.fold(self.file.clone()?, |text, edit| edit(&text));
        if self.space.is_purchase {
            let cluster = scenario::prepare(&session.dataset, session.example, run).ok()?.edited;
            for (offer, _) in self.bought(choice) {
                let group = cluster.groups.iter().position(|group| group.name == offer.group)?;
                let nodes = cluster.nodes.iter().filter(|node| node.group == group);
                let names: Vec<&str> = nodes.map(|node| node.name.as_str()).collect();
                text = session.dataset.kind.with_nodes(&text, &cluster.groups[group], &names);
            }
        }
        Some(text)
    }

    fn side_effects(&self, before: &[Trial], after: &[Trial], owners: &[String]) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some([percent, low, high]) = change(before, after, |trial| trial.mean_wait) {
            let text = effect_text(percent, (low != high).then_some((low, high)));
            let dissent = effect::dissent(&pairs(before, after, |trial| trial.mean_wait));
            sentences.push(format!(
                "Over the whole log, the mean wait of all jobs changes by {text}.{dissent}"
            ));
        }
        let [old, new] =
            [before, after].map(|all| Trial::guarded_means(all, self.terms.guards.len()));
        let worst = (0..old.len()).max_by(|&a, &b| (new[a] - old[a]).total_cmp(&(new[b] - old[b])));
        let noun = self.judge.owner.label;
        sentences.extend(worst.filter(|_| owners.len() > 1).map(|at| match new[at] - old[at] {
            ..1.0 => format!("No {noun} waits longer on average."),
            _ => format!(
                "The {noun} that loses most is {}, whose mean wait goes from {} to {}.",
                owners[at],
                duration(old[at]),
                duration(new[at])
            ),
        }));
        sentences
    }

    fn plot(
        &self,
        session: &Session,
        baseline: &GoalFigure,
        all: &[Measured],
        best: Option<&Measured>,
    ) -> (Plot, Vec<RunSpec>) {
        let point = |price: f64, own: &GoalFigure, marked: bool| Point {
            at: [price, own.value],
            spread: (own.low < own.high).then_some([own.low, own.high]),
            quartiles: None,
            marked,
        };
        let mut all: Vec<&Measured> = all.iter().filter(|own| own.breach.is_none()).collect();
        let worse =
            |a: &Measured, b: &Measured| self.terms.shortfall(a.estimate.value, b.estimate.value);
        all.sort_by(|a, b| a.price.total_cmp(&b.price).then(worse(a, b).total_cmp(&0.0)));
        let (mut points, mut runs) = (vec![point(0.0, baseline, false)], vec![self.base.clone()]);
        for own in all {
            let is_best = best.is_some_and(|best| best.choice == own.choice);
            let last = points.last().map_or(0.0, |point| point.at[1]);
            if (is_best || self.terms.shortfall(own.estimate.value, last) <= 0.0)
                && let Ok(run) = self.spec(session, own.choice)
            {
                points.push(point(own.price, &own.estimate, is_best));
                runs.push(run);
            }
        }
        let rules = vec![("goal".into(), self.terms.goal.limit)];
        let up = Axis { rules, ..Axis::new(&self.judge.figure, self.judge.unit) };
        let curves =
            vec![Curve { name: "the best for the money".into(), colour: palette::BLUE, points }];
        let title = format!("Price against the {}", self.judge.figure);
        (Plot { title, axes: [Axis::new("price", Unit::Count), up], curves }, runs)
    }

    fn verdict(&self, advice: &Advice) -> String {
        let (figure, show) = (&advice.figure, |value| advice.unit.format(value));
        let (now, is_met) = (show(advice.baseline.value), self.is_enough(&advice.baseline));
        let Some(AdvisedOption { estimate, price, effect, .. }) = advice.options.first() else {
            let what = if self.space.is_purchase { "purchase" } else { "change" };
            return match (is_met, advice.tried) {
                (true, _) => {
                    format!("The goal is met already: the {figure} is {now}. No {what} is needed.")
                }
                (_, 0) if advice.was_stopped => {
                    "The search was stopped before it had tried anything.".into()
                }
                (_, 0) if self.space.is_purchase => {
                    "Nothing helps: the budget buys none of the nodes on offer.".into()
                }
                _ => format!(
                    "Nothing helps: no {what} that was tried improves the {figure}, now {now}, beyond chance{}.",
                    if advice.guards.is_empty() { "" } else { " and within the guards" }
                ),
            };
        };
        let opening = match (is_met, estimate.meets_goal) {
            (true, _) => "The goal is met already, and option 1 does better still",
            (_, true) if self.is_enough(estimate) => "Option 1 meets the goal",
            (_, true) => {
                "Option 1 meets the goal on the jobs that the search did not see, but not on the whole log"
            }
            (_, false) => "No option meets the goal. Option 1 comes closest",
        };
        let price = if self.space.is_purchase {
            format!(", for {}", number(*price))
        } else {
            String::new()
        };
        let effect =
            effect.map(|effect| format!(" ({})", signed_percent(effect[0]))).unwrap_or_default();
        let is_close =
            self.terms.goal.is_met_by(estimate.low) != self.terms.goal.is_met_by(estimate.high);
        let close =
            if is_close { " The goal lies within its interval, so chance may decide." } else { "" };
        format!(
            "{opening}{price}: the {figure} goes from {now} to {}{effect}.{close}",
            show(estimate.value)
        )
    }

    fn notes(&self, session: &Session, found: &Findings, all: &[Measured]) -> Vec<Note> {
        let findings = || self.present_report.findings.iter();
        let mut notes: Vec<Note> =
            findings().filter(|note| note.code == backtest::DISTRUST).cloned().collect();
        let workload = &self.present.workload;
        if workload.has_waits() {
            notes.extend(bottleneck::find(&self.present, |job| {
                self.judge.counts(workload[job].row as usize)
            }));
        }
        notes.extend(self.unusable_offers(session));
        notes.push(self.method(found));
        let unconfirmed = all.iter().filter(|own| !own.helps).count();
        let breaching = all.iter().filter(|own| own.helps && own.breach.is_some()).count();
        let ruled_out = [
            (found.refusing, "refused jobs or threw runs away"),
            (found.breaching + breaching, "broke a guard"),
            (found.failed, "could not be run"),
            (unconfirmed, "showed no clear gain when measured afresh"),
        ];
        let ruled_out = ruled_out.iter().filter(|own| own.0 > 0);
        let reasons: Vec<String> =
            ruled_out.map(|(count, why)| format!("{} that {why}", number(*count as f64))).collect();
        if !reasons.is_empty() {
            notes.push(Note::new(
                "ruled-out",
                format!("Of those, it ruled out {}.", reasons.join(", ")),
            ));
        }
        let before = &found.baseline;
        if let Some(Breach::Guard(position, _)) = self.terms.breach(before, before, self.space.jobs)
        {
            let guard = self.terms.guards[position].text();
            notes.push(Note::new(
                "guard-broken-now",
                format!("The guard \"{guard}\" is broken even with no change."),
            ));
        }
        if let Some([_, unseen]) =
            self.judge.parts.as_ref().filter(|parts| parts[1].len() < FEW_JOBS)
        {
            let jobs = counted(unseen.len() as f64, "job");
            notes.push(Note::new("few-jobs", format!("The figures rest on only {jobs}, and other jobs may fare very differently. Give a longer log.")));
        } else if let Some(few) = self.judge.few_behind_mean(&self.present) {
            let jobs = counted(few as f64, "job");
            notes.push(Note::new("few-jobs", format!("Half of today's mean wait comes from {jobs}, so another period may gain much more or less. Give a longer log.")));
        }
        notes.extend(findings().filter(|note| note.code == backtest::TRUST).cloned());
        notes.push(match self.present_report.of(backtest::ERROR) {
            Some(error) => Note::new(backtest::CODE, format!("The intervals cover chance only. With no change, one run's mean wait is {} against the log's.", signed_percent(error))),
            None => Note::new("no-backtest", "The intervals cover chance only, and the model was not checked against recorded waits."),
        });
        notes
    }

    fn unusable_offers(&self, session: &Session) -> Vec<Note> {
        let of_offer = |knob: usize| {
            let spec = self.spec(session, &vec![(knob, 0)]).ok()?;
            let prepared = scenario::prepare(&session.dataset, session.example, &spec).ok()?;
            let group = prepared
                .cluster
                .groups
                .iter()
                .position(|own| own.name == self.offers[knob].0.group)?;
            no_effect::unusable_group(
                group,
                &RunData { cluster: prepared.cluster, ..self.present.clone() },
            )
        };
        (0..self.offers.len()).filter_map(of_offer).collect()
    }

    fn method(&self, found: &Findings) -> Note {
        let [searched, fresh] = [&self.space.search_seeds, &self.space.fresh_seeds].map(Vec::len);
        let tried = counted(found.tried as f64, "candidate");
        let course = match (found.was_stopped, found.is_exhaustive) {
            (true, _) => format!("was stopped after {tried}"),
            (_, true) => format!("tried {tried}, which is all that there are,"),
            _ => format!("tried {tried}"),
        };
        let (seeds, fresh) =
            (counted(searched as f64, "seed"), counted(fresh as f64, "fresh seed"));
        Note::new(
            "method",
            match &self.judge.parts {
                Some([seen, unseen]) => format!(
                    "The search {course} on {} of the goal's jobs, under {seeds}. The figures are for the other {}, as means of {fresh} with their 90% intervals.",
                    number(seen.len() as f64),
                    number(unseen.len() as f64)
                ),
                None => format!(
                    "The search {course} under {seeds}. The figures are means of {fresh} with their 90% intervals. No jobs could be kept from the search for this goal, so a gain may be peculiar to these."
                ),
            },
        )
    }
}

/// By seed.
fn pairs(before: &[Trial], after: &[Trial], figure: fn(&Trial) -> f64) -> Vec<[f64; 2]> {
    before.iter().zip(after).map(|(old, new)| [figure(old), figure(new)]).collect()
}

/// In percent, with its 90% interval.
fn change(before: &[Trial], after: &[Trial], figure: fn(&Trial) -> f64) -> Option<[f64; 3]> {
    let pairs = pairs(before, after, figure);
    let (percent, interval) = effect::change(&pairs);
    let (low, high) = interval.unwrap_or((percent, percent));
    let is_exact = pairs.iter().all(|pair| *pair == pairs[0]);
    (mean(before, figure) > 0.0).then_some(if is_exact {
        [percent; 3]
    } else {
        [percent, low, high]
    })
}
