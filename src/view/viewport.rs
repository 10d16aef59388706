//! The window of time on show. It never leaves the scene's span.

use crate::model::{Span, Time};

const NARROWEST: Time = Time(1000);

/// Keeps the window's length where it can.
pub fn clamp(window: Span, all: Span) -> Span {
    let length = Time(window.to.0.saturating_sub(window.from.0)).max(NARROWEST).min(all.length());
    let from = window.from.clamp(all.from, all.to - length);
    Span::new(from, from + length)
}

/// A `factor` below 1 zooms in. The time at `anchor`, a fraction of the width, stays in place.
pub fn zoom(window: Span, all: Span, factor: f64, anchor: f64) -> Span {
    let length = Time((window.length().0 as f64 * factor) as i64).max(NARROWEST).min(all.length());
    let from = time_at(window, anchor) - Time((length.0 as f64 * anchor) as i64);
    clamp(Span::new(from, from + length), all)
}

/// Moves by a number of window widths.
pub fn pan(window: Span, all: Span, widths: f64) -> Span {
    let from = time_at(window, widths);
    clamp(Span::new(from, from + window.length()), all)
}

/// Shows `span` with a margin on each side.
pub fn fit(span: Span, all: Span) -> Span {
    zoom(clamp(span, all), all, 1.2, 0.5)
}

/// The same window if it holds the time; otherwise one that has it at fraction `at`.
pub fn reveal(window: Span, all: Span, time: Time, at: f64) -> Span {
    if window.contains(time) { window } else { pan(window, all, fraction(window, time) - at) }
}

pub fn time_at(window: Span, fraction: f64) -> Time {
    window.from + Time((window.length().0 as f64 * fraction) as i64)
}

pub fn fraction(window: Span, time: Time) -> f64 {
    (time.0 as f64 - window.from.0 as f64) / window.length().0.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(from: i64, to: i64) -> Span {
        Span::new(Time::seconds(from), Time::seconds(to))
    }

    #[test]
    fn zooming_keeps_the_time_under_the_pointer() {
        assert_eq!(zoom(span(0, 100), span(0, 100), 0.5, 0.8), span(40, 90));
        assert_eq!(zoom(span(40, 90), span(0, 100), 10.0, 0.5), span(0, 100));
    }

    #[test]
    fn panning_stops_at_the_ends() {
        assert_eq!(pan(span(40, 90), span(0, 100), 1.0), span(50, 100));
        assert_eq!(pan(span(40, 90), span(0, 100), -1.0), span(0, 50));
    }

    #[test]
    fn a_senseless_window_from_a_link_is_repaired() {
        let window = clamp(Span::new(Time(i64::MAX), Time(i64::MIN)), span(0, 100));
        assert_eq!(window, Span::new(Time::seconds(100) - NARROWEST, Time::seconds(100)));
    }
}
