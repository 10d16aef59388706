//! A bound on one figure of a run, as people write it.

use super::waiting::WaitFigure;
use crate::model::units::Unit;
use crate::model::{Error, Result, unknown_name};
use crate::report::{Figure, Report};

/// Each with whether it is an upper bound, and whether the bound itself misses it. Where one holds
/// another, the longer comes first.
const COMPARISONS: [(&str, bool, bool); 19] = [
    ("<=", true, false),
    (">=", false, false),
    ("≤", true, false),
    ("≥", false, false),
    ("<", true, true),
    (">", false, true),
    (" at most ", true, false),
    (" at least ", false, false),
    (" no more than ", true, false),
    (" no less than ", false, false),
    (" less than ", true, true),
    (" more than ", false, true),
    (" longer than ", false, true),
    (" within ", true, false),
    (" under ", true, true),
    (" below ", true, true),
    (" over ", false, true),
    (" above ", false, true),
    ("=", true, false),
];

#[derive(Clone)]
pub struct Goal {
    pub text: String,
    metric: String,
    /// If its figure is one of waits, which can be taken over any of the jobs.
    pub waits: Option<WaitFigure>,
    pub is_upper: bool,
    is_strict: bool,
    pub limit: f64,
    /// None for a bare number, which is in the figure's own unit.
    unit: Option<Unit>,
}

impl Goal {
    /// `p95 wait under 1 h`, `mean_wait_s<=3600`, or `95% of GPU jobs wait under 1 h`.
    pub fn parse(text: &str) -> Result<Goal> {
        let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let lower = spaced.to_ascii_lowercase();
        let parsed = COMPARISONS.into_iter().find_map(|(word, is_upper, is_strict)| {
            let (metric, amount) = lower.rsplit_once(word)?;
            let (limit, unit) = quantity(amount).filter(|amount| amount.0.is_finite())?;
            let waits = WaitFigure::parse(&spaced[..metric.len()]);
            // "No job waits over" bounds the longest wait from above.
            let is_denied = waits.is_some() && metric.starts_with("no ");
            let (is_upper, is_strict) = (is_upper != is_denied, is_strict != is_denied);
            let key = waits.as_ref().and_then(WaitFigure::key);
            let (text, metric) = (text.trim().to_owned(), key.map_or(joined(metric), String::from));
            Some(Goal { text, metric, waits, is_upper, is_strict, limit, unit })
        });
        parsed.ok_or_else(|| {
            Error::usage(format!(
                "\"{text}\" is not a goal such as \"p95 wait under 1 h\" or \"makespan_s<=7200\""
            ))
        })
    }

    /// One to begin with, on a figure that this run has.
    #[cfg(target_arch = "wasm32")]
    pub fn suggestion(report: &Report) -> String {
        use crate::report::metric::{FINISHED, MAKESPAN, P95_WAIT};
        let find = |key: &str| report.figures.iter().find(|figure| figure.key == key);
        match (find(P95_WAIT.key), find(MAKESPAN.key), report.of(FINISHED)) {
            (Some(wait), ..) if wait.headline => "p95 wait under 1 h".into(),
            (_, Some(span), _) => format!("makespan under {}", span.unit.format(0.9 * span.value)),
            (.., Some(jobs)) => format!("finished at least {}", (1.1 * jobs).ceil()),
            _ => "p95 wait under 1 h".into(),
        }
    }

    /// By its key, with or without the unit, or by its label.
    pub fn figure<'a>(&self, report: &'a Report) -> Result<&'a Figure> {
        let is_named = |figure: &&Figure| {
            let label = joined(&figure.label.to_lowercase());
            // A label such as "95% wait under" runs on into the comparison.
            let short = label.trim_end_matches("_under").trim_end_matches("_at");
            let key = joined(&figure.key.to_lowercase());
            [key.as_str(), key.trim_end_matches("_s"), &label, short]
                .contains(&self.metric.as_str())
        };
        let keys = report.figures.iter().map(|figure| figure.key.as_str());
        let found = report.figures.iter().find(is_named);
        let figure = found.ok_or_else(|| match &self.waits {
            Some(waits) if waits.key().is_none() => Error::usage(format!(
                "a run has no figure for \"{}\"; advise takes such a goal",
                self.text
            )),
            _ => unknown_name("figure", &self.metric, keys),
        })?;
        self.check_unit(figure).map(|()| figure)
    }

    pub fn check_unit(&self, figure: &Figure) -> Result<()> {
        match (self.unit, figure.unit) {
            // A slot counts as a second.
            (None, _) | (Some(Unit::Seconds), Unit::Slots) => Ok(()),
            (Some(given), own) if given == own => Ok(()),
            _ => Err(Error::usage(format!(
                "the amount in \"{}\" is not in the unit of {}, which is now {}",
                self.text,
                figure.key,
                figure.unit.format(figure.value)
            ))),
        }
    }

    pub fn is_met_by(&self, value: f64) -> bool {
        (value == self.limit && !self.is_strict)
            || if self.is_upper { value < self.limit } else { value > self.limit }
    }
}

fn joined(words: &str) -> String {
    words.split([' ', '-']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// An amount as the figures are printed: `1,000`, `95%`, `6.5 d` or `1 h 30 min`. Times are in seconds.
fn quantity(text: &str) -> Option<(f64, Option<Unit>)> {
    let text = plain_numbers(text.trim());
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
    let Ok(value) = number.trim().parse::<f64>() else {
        return Some((seconds(&text)?, Some(Unit::Seconds)));
    };
    Some(match &text[number.len()..] {
        "" => (value, None),
        "%" => (value, Some(Unit::Percent)),
        "kw" => (value * 1000.0, Some(Unit::Watts)),
        "slot" | "slots" => (value, Some(Unit::Slots)),
        // The library takes fractions of hours, but not of days.
        unit => (value * seconds(&format!("1 {unit}"))?, Some(Unit::Seconds)),
    })
}

fn seconds(duration: &str) -> Option<f64> {
    let in_seconds = jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours();
    duration.parse::<jiff::Span>().ok()?.total(in_seconds).ok()
}

/// Between digits, a comma before exactly three of them marks thousands, and any other a fraction.
fn plain_numbers(text: &str) -> String {
    let mut parts = text.split(',');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let before = &plain[plain.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let mark = match (before, part.bytes().take_while(u8::is_ascii_digit).count()) {
            ("", _) | (_, 0) => ",",
            (whole, 3) if whole != "0" => "",
            _ => ".",
        };
        plain += mark;
        plain += part;
    }
    plain
}
