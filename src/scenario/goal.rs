//! A bound on one figure of a run, as people write it.

use crate::model::{Error, Result, unknown_name};
use crate::report::{Figure, Report};

#[derive(Clone)]
pub struct Goal {
    pub text: String,
    metric: String,
    pub is_upper: bool,
    is_strict: bool,
    pub limit: f64,
}

impl Goal {
    /// `p95 wait under 1 h`, or `mean_wait_s<=3600`.
    pub fn parse(text: &str) -> Result<Goal> {
        const COMPARISONS: [(&str, bool, bool); 11] = [
            ("<=", true, false),
            (">=", false, false),
            ("<", true, true),
            (">", false, true),
            (" at most ", true, false),
            (" at least ", false, false),
            (" under ", true, true),
            (" below ", true, true),
            (" over ", false, true),
            (" above ", false, true),
            ("=", true, false),
        ];
        let lower = text.to_lowercase();
        let parsed = COMPARISONS.into_iter().find_map(|(word, is_upper, is_strict)| {
            let (metric, amount) = lower.split_once(word)?;
            let metric = metric
                .split([' ', '-'])
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join("_");
            Some(Goal {
                text: text.trim().to_owned(),
                metric,
                is_upper,
                is_strict,
                limit: quantity(amount)?,
            })
        });
        parsed.ok_or_else(|| {
            Error::usage(format!(
                "\"{text}\" is not a goal such as \"p95 wait under 1 h\" or \"makespan_s<=7200\""
            ))
        })
    }

    /// By its key, with or without the unit, or by its label.
    pub fn figure<'a>(&self, report: &'a Report) -> Result<&'a Figure> {
        let names = |figure: &Figure| {
            [
                figure.key.clone(),
                figure.key.trim_end_matches("_s").to_owned(),
                figure.label.to_lowercase().replace(' ', "_"),
            ]
        };
        let figure = report.figures.iter().find(|figure| names(figure).contains(&self.metric));
        figure.ok_or_else(|| {
            unknown_name(
                "figure",
                &self.metric,
                report.figures.iter().map(|figure| figure.key.as_str()),
            )
        })
    }

    pub fn is_met_by(&self, value: f64) -> bool {
        (value == self.limit && !self.is_strict)
            || if self.is_upper { value < self.limit } else { value > self.limit }
    }
}

/// A number, a percentage, or a duration such as `1 h 30 min`, in seconds.
fn quantity(text: &str) -> Option<f64> {
    let text = text.trim();
    let duration = || {
        text.parse::<jiff::Span>()
            .ok()?
            .total(jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours())
            .ok()
    };
    text.trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .or_else(duration)
        .filter(|number: &f64| number.is_finite())
}
