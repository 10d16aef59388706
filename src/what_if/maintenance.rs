//! The settings of a planned maintenance, and where in a log a date that it does not reach falls.

use crate::model::{Param, ParamKind, Span, Time, param};

pub const START: Param = param(
    "maintenance_start",
    "Starts at",
    "A date and time in UTC, such as 2026-03-04T06:00. One after the log is tried on the same weekday within it.",
    ParamKind::Text,
    "",
);
pub const HOURS: Param = param(
    "maintenance_hours",
    "Lasts (hours)",
    "No job starts whose time limit would reach into them.",
    ParamKind::Number { min: 0.01, max: 1e4 },
    "8",
);
pub const NODES: Param = param(
    "maintenance_nodes",
    "Nodes",
    "A host list such as gpu[1-4], partitions by their names, or all.",
    ParamKind::Text,
    "all",
);
pub const PARAMS: &[Param] = &[START, HOURS, NODES];

/// Of its finding.
pub const CODE: &str = "maintenance";
pub const DAY: Time = Time::seconds(86_400);
pub const WEEK: Time = Time::seconds(7 * 86_400);

/// Near a log's start there is nothing to drain, and near its end nobody is left to wait.
pub fn is_near_an_edge(window: Span, flow: Span) -> bool {
    window.from < flow.from + DAY || window.to + DAY > flow.to
}

/// The windows within `flow` that are whole weeks away from this one, the latest first. Those near
/// an edge count only if there is no other.
pub fn stand_ins(window: Span, flow: Span) -> Vec<Span> {
    let end = flow.to - Time((flow.to - window.to).0.rem_euclid(WEEK.0));
    let ends = std::iter::successors(Some(end), |&end| Some(end - WEEK));
    let windows = ends.map(|end| Span::new(end - window.length(), end));
    let (edges, inner): (Vec<_>, Vec<_>) = windows
        .take_while(|window| window.from >= flow.from)
        .partition(|&window| is_near_an_edge(window, flow));
    if inner.is_empty() { edges } else { inner }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_outside_the_log_falls_on_the_same_weekday_within_it() {
        let days = |from: f64, to: f64| Span::new(DAY.scaled(from), DAY.scaled(to));
        let weeks = [days(16.0, 16.5), days(9.0, 9.5), days(2.0, 2.5)];
        assert_eq!(stand_ins(days(72.0, 72.5), days(0.0, 24.0)), weeks);
        assert_eq!(stand_ins(days(-5.0, -4.5), days(0.0, 24.0)), weeks);
        assert_eq!(stand_ins(days(9.0, 9.5), days(0.0, 3.0)), [days(2.0, 2.5)]);
        assert_eq!(stand_ins(days(11.0, 11.5), days(0.0, 3.0)), []);
    }
}
