//! The report: first what a director wants to know, and then each run in detail.

use super::{Comparison, RunView};
use crate::analysis::backtest;
use crate::analysis::usage::{self, Jobs, Usage};
use crate::draw::html::Page;
use crate::draw::sheet::Frame;
use crate::model::units::duration;
use crate::model::{Clock, Span};
use crate::report::metric::MEAN_WAIT;
use crate::report::usage::UsageQuery;
use crate::report::{Report, Table};

const TOP_ROWS: usize = 10;
/// The findings that say what a simulation changes, and how well it matches the log.
const VERDICTS: [&str; 5] = [backtest::DISTRUST, backtest::CODE, "what-if", "no-effect", "refused"];

impl Comparison<'_> {
    /// `noise` is the table of repeats, if there were any.
    pub fn report(&self, title: &str, noise: Option<&Table>) -> String {
        let mut page = Page::new(title);
        let recorded = self.runs.iter().find(|view| view.report.policy.is_none());
        let subject = recorded.unwrap_or(&self.runs[self.baseline]);
        page.paragraph(&introduction(subject));
        page.figures(subject.report.figures.iter().filter(|figure| figure.headline));
        if !subject.report.findings.is_empty() {
            page.heading("Findings");
            page.list(subject.report.findings.iter().map(|note| note.message.as_str()));
        }
        self.what_ifs(subject, &mut page);
        who_used(subject, &mut page);
        page.part("In detail");
        self.details(subject, noise, &mut page);
        page.finish()
    }

    fn what_ifs(&self, subject: &RunView, page: &mut Page) {
        let others = self.runs.iter().filter(|view| !std::ptr::eq(**view, subject));
        let sentences: Vec<String> = others
            .filter_map(|view| Some(format!("{}: {}", view.label, outcome(&view.report)?)))
            .collect();
        if !sentences.is_empty() {
            page.heading("What if");
            page.list(sentences.iter().map(String::as_str));
        }
    }

    fn details(&self, subject: &RunView, noise: Option<&Table>, page: &mut Page) {
        page.table(&self.metrics());
        if let Some(noise) = noise {
            page.table(noise);
        }
        if let Some(window) = self
            .runs
            .iter()
            .filter_map(|view| view.chosen_window().or(view.span()))
            .reduce(Span::union)
        {
            page.picture("Over time", &self.sheet(Frame { window, gutter: 110.0, width: 1000.0 }));
        }
        if let Some(plot) = self.waits() {
            page.plot(&plot);
        }
        for (run, &view) in self.runs.iter().enumerate() {
            let digest = view.report.digest.as_ref().map(|digest| format!(" (digest {digest})"));
            page.heading(&format!("{}{}", view.label, digest.unwrap_or_default()));
            let findings = if std::ptr::eq(view, subject) {
                &view.report.problems
            } else {
                &view.report.findings
            };
            page.list(findings.iter().map(|note| note.message.as_str()));
            for table in self.winners_and_losers(run) {
                page.table(&table);
            }
        }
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

/// A simulation's wait, its interval, and how far to trust it.
fn outcome(report: &Report) -> Option<String> {
    let wait = duration(report.of(MEAN_WAIT)?);
    let verdicts = report.findings.iter().filter(|note| VERDICTS.contains(&&*note.code));
    let mut sentences: Vec<String> = verdicts.map(|note| note.message.clone()).collect();
    if sentences.is_empty() {
        sentences.push(format!(
            "The mean wait is {wait}. That is one run with no interval, and it was not checked against recorded waits."
        ));
    }
    Some(sentences.join(" "))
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
