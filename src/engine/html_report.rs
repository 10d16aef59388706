//! The report: first what a director wants to know, and then each run in detail.

use super::{Comparison, RunView};
use crate::analysis::backtest;
use crate::analysis::usage::{self, Jobs, Usage};
use crate::draw::html::{Page, WIDTH};
use crate::draw::sheet::Frame;
use crate::model::units::duration;
use crate::model::{Clock, Note, Span};
use crate::report::metric::{EFFECT, EFFECT_HIGH, EFFECT_LOW, MEAN_WAIT, WAIT_AFTER};
use crate::report::usage::UsageQuery;
use crate::report::{Figure, Report, Section, Table, effect_text};
use crate::scenario::advice::Advice;
use crate::what_if::{growth, maintenance};

const TOP_ROWS: usize = 10;
/// The first of a run's charts: how full the cluster is, and how long the queue.
const MAIN_CHARTS: usize = 2;
const GUTTER: f64 = 90.0;
/// The findings that say what a simulation changes, and how well it matches the log.
const VERDICTS: [&str; 8] = [
    backtest::DISTRUST,
    backtest::TRUST,
    backtest::CODE,
    "what-if",
    "no-effect",
    "refused",
    growth::CODE,
    maintenance::CODE,
];

impl Comparison<'_> {
    /// `noise` is the table of repeats, if there were any.
    pub fn report(
        &self,
        title: &str,
        noise: Option<&Table>,
        studies: &[Section],
        advice: Option<&Advice>,
    ) -> String {
        let mut page = Page::new("Scheduling report", title);
        let recorded = self.runs.iter().find(|view| view.report.policy.is_none());
        let subject = recorded.unwrap_or(&self.runs[self.baseline]);
        page.paragraph(&format!("{} Input: {title}", introduction(subject)));
        overview(subject, &mut page);
        if let Some(forecast) = &subject.forecast {
            forecast.write(&mut page);
        }
        self.what_ifs(subject, &mut page);
        for Section { title, sentences, map } in studies {
            page.heading(title);
            page.paragraph(&sentences.join(" "));
            page.heat_map(map);
        }
        if let Some(advice) = advice {
            advice.write(&mut page);
        }
        who_used(subject, &mut page);
        page.part("In detail");
        self.details(subject, noise, &mut page);
        page.finish()
    }

    /// A run that changes nothing is only shown here if no what-if says how far to trust the model.
    fn what_ifs(&self, subject: &RunView, page: &mut Page) {
        let is_a_baseline = |view: &RunView| {
            let mut baselines = self.runs.iter().map(|other| &other.report.baseline_digest);
            view.report.of(WAIT_AFTER).is_none()
                && baselines.any(|digest| digest.is_some() && *digest == view.report.digest)
        };
        let others =
            self.runs.iter().filter(|view| !std::ptr::eq(**view, subject) && !is_a_baseline(view));
        let answers: Vec<_> =
            others.filter_map(|view| Some((view, outcome(&view.report)?))).collect();
        if !answers.is_empty() {
            page.heading("What if");
        }
        for (view, answer) in answers {
            let mut sentences: Vec<&str> = messages(&view.report.findings, true).collect();
            if sentences.is_empty() {
                sentences.push("That is one run with no interval, and it was not checked against recorded waits.");
            }
            page.answer(&format!("Simulated: {}", view.label), &answer, &sentences);
        }
        for view in self.runs.iter().filter(|view| !view.report.changed_lines.is_empty()) {
            page.heading(&view.label);
            page.code(&view.report.diff());
            view.report.winners_and_losers().iter().for_each(|table| page.table(table));
        }
    }

    fn details(&self, subject: &RunView, noise: Option<&Table>, page: &mut Page) {
        if self.runs.len() > 1 {
            page.table(&self.metrics());
        }
        if let Some(noise) = noise {
            page.table(noise);
        }
        let spans = self.runs.iter().filter_map(|view| view.chosen_window().or(view.span()));
        if let Some(window) = spans.reduce(Span::union) {
            page.picture("Over time", &self.sheet(frame(window)));
        }
        if let Some(plot) = self.waits() {
            page.plot(&plot);
        }
        for (run, &view) in self.runs.iter().enumerate() {
            let Some(digest) = &view.report.digest else { continue };
            page.heading(&format!("{} (digest {digest})", view.label));
            if !std::ptr::eq(view, subject) {
                page.list(messages(&view.report.findings, false));
            }
            let tables = self.winners_and_losers(run);
            // Those of a proposal stand beside its changed lines.
            let tables = if view.report.breakdowns.is_empty() { tables } else { Vec::new() };
            if !tables.is_empty() {
                page.paragraph("These tables compare two single runs, so small changes and those of single jobs may be chance.");
            }
            for table in tables {
                page.table(&table);
            }
        }
        if !subject.report.problems.is_empty() {
            page.heading("What was skipped or assumed in the input");
            page.list(subject.report.problems.iter().map(|note| note.message.as_str()));
        }
        let meaning = |figure: &Figure| format!("{}: {}", figure.label, figure.help);
        let meanings: Vec<String> = headlines(subject).map(meaning).collect();
        if !meanings.is_empty() {
            page.heading("What the figures mean");
            page.list(meanings.iter().map(String::as_str));
        }
    }
}

fn frame(window: Span) -> Frame {
    Frame { window, gutter: GUTTER, width: WIDTH - GUTTER }
}

fn headlines(view: &RunView) -> impl Iterator<Item = &Figure> {
    view.report.figures.iter().filter(|figure| figure.headline)
}

/// Those of the verdicts, or all the others.
fn messages(notes: &[Note], verdicts: bool) -> impl Iterator<Item = &str> {
    let wanted = notes.iter().filter(move |note| VERDICTS.contains(&&*note.code) == verdicts);
    wanted.map(|note| note.message.as_str())
}

fn overview(view: &RunView, page: &mut Page) {
    if let Ok(usage) = Usage::of(Jobs::all(&view.replay), &UsageQuery::default()) {
        page.paragraph(&usage.summary());
    }
    page.figures(headlines(view));
    if let Some(frame) = view.chosen_window().or(view.span()).map(frame) {
        let mut lanes = view.chart_lanes(frame);
        lanes.truncate(MAIN_CHARTS);
        if !lanes.is_empty() {
            let title = "How busy it was";
            page.picture(title, &frame.svg(title, view.replay.workload.clock, &lanes));
        }
    }
    if !view.report.findings.is_empty() {
        page.heading("Findings");
        page.list(view.report.findings.iter().map(|note| note.message.as_str()));
    }
}

fn introduction(view: &RunView) -> String {
    let source = match view.report.policy {
        Some(_) => format!("A simulation under {}", view.label),
        None => "What the log records".to_owned(),
    };
    let (workload, span) = (&view.replay.workload, Jobs::all(&view.replay).span());
    let between = |span: Span| {
        let [from, to] = [span.from, span.to].map(|time| workload.clock.instant(time));
        let zone = if matches!(workload.clock, Clock::Dated(_)) { " UTC" } else { "" };
        format!("from {from} to {to}{zone}")
    };
    match workload.coverage.window(span) {
        _ if span.from >= span.to || !workload.clock.is_time() => format!("{source}."),
        window if window == span => format!("{source}, {}.", between(span)),
        window => format!(
            "{source}, {}. Utilization is given for the part {}.",
            between(span),
            between(window)
        ),
    }
}

/// The change that a what-if makes, or else a simulation's wait.
fn outcome(report: &Report) -> Option<String> {
    let Some(change) = report.of(EFFECT) else {
        return Some(format!("The mean wait is {}", duration(report.of(MEAN_WAIT)?)));
    };
    let interval = report.of(EFFECT_LOW).zip(report.of(EFFECT_HIGH));
    Some(format!("The mean wait changes by {}", effect_text(change, interval)))
}

fn who_used(view: &RunView, page: &mut Page) {
    let jobs = Jobs::all(&view.replay);
    let by = |keys: &[&str]| {
        Usage::of(
            jobs,
            &UsageQuery {
                by: keys.iter().map(|key| key.to_string()).collect(),
                ..UsageQuery::default()
            },
        )
        .ok()
    };
    let Some((usage, by_user)) = by(&[]).zip(by(&["user"])) else { return };
    if let Some(stacks) = usage::stacks(jobs, &usage) {
        page.stacks(&stacks);
        page.table(&usage.use_table(TOP_ROWS).table);
    }
    if let Some(waste) = by_user.waste_table(TOP_ROWS) {
        page.table(&waste.table);
        page.list(usage.caveats(&view.replay).iter().map(|note| note.message.as_str()));
    }
    if let Some(waits) = usage::waits_by_size(jobs) {
        page.heat_map(&waits);
    }
}
