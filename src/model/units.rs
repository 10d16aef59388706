//! Numbers as people read them.

use super::{Clock, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    #[default]
    Count,
    Seconds,
    Slots,
    Percent,
    Mebibytes,
    Watts,
}

impl Unit {
    pub fn format(self, value: f64) -> String {
        match self {
            Unit::Count => number(value),
            Unit::Seconds => duration(value),
            Unit::Slots => counted(value, "slot"),
            Unit::Percent => format!("{}%", decimals(value, 2)),
            Unit::Mebibytes => mebibytes(value),
            Unit::Watts if value.abs() < 1000.0 => format!("{} W", decimals(value, 0)),
            Unit::Watts => format!("{} kW", number(value / 1000.0)),
        }
    }
}

/// With thousands separators, and without trailing zeros.
pub fn decimals(value: f64, places: usize) -> String {
    let digits = format!("{:.places$}", value.abs());
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let negative = value < 0.0 && (whole != "0" || !fraction.is_empty());
    let mut text = String::from(if negative { "−" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    if fraction.is_empty() { text } else { format!("{text}.{fraction}") }
}

/// With fewer decimals the larger it is.
pub fn number(value: f64) -> String {
    let places = [1000.0, 100.0, 1.0].iter().filter(|&&bound| value.abs() < bound).count();
    decimals(value, places)
}

/// "1 job", "2,000 jobs", "0.5 GPU".
pub fn counted(value: f64, noun: &str) -> String {
    let plural = if value > 1.0 || value == 0.0 { "s" } else { "" };
    format!("{} {noun}{plural}", number(value))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A whole percentage, or one decimal where that would read as none or all.
pub fn share(part: f64, whole: f64) -> String {
    let percent = if whole > 0.0 { 100.0 * part / whole } else { 0.0 };
    match percent {
        _ if percent > 0.0 && percent < 0.05 => "under 0.1%".into(),
        _ => format!("{}%", decimals(percent, usize::from(!(1.0..98.0).contains(&percent)))),
    }
}

pub fn signed_percent(percent: f64) -> String {
    format!("{}{}%", if percent >= 0.5 { "+" } else { "" }, decimals(percent, 0))
}

/// In at most two units: "3 h 12 min".
pub fn duration(seconds: f64) -> String {
    if seconds < 0.0 {
        return format!("−{}", duration(-seconds));
    }
    let pair = |small_seconds: f64, per_large: u64, large: &str, small: &str| {
        let total = (seconds / small_seconds).round() as u64;
        match (total / per_large, total % per_large) {
            (whole, 0) => format!("{} {large}", number(whole as f64)),
            (whole, rest) => format!("{} {large} {rest} {small}", number(whole as f64)),
        }
    };
    match seconds {
        0.0 => "0 s".into(),
        ..0.9995 => format!("{} ms", decimals(seconds * 1000.0, usize::from(seconds < 0.01) * 2)),
        ..59.95 => format!("{} s", decimals(seconds, if seconds < 10.0 { 2 } else { 1 })),
        ..3599.5 => pair(1.0, 60, "min", "s"),
        ..86_370.0 => pair(60.0, 60, "h", "min"),
        _ => pair(3600.0, 24, "d", "h"),
    }
}

pub fn mebibytes(mib: f64) -> String {
    let names = ["MiB", "GiB", "TiB", "PiB"];
    let step = (1..names.len()).filter(|&step| mib.abs() >= (1u64 << (10 * step)) as f64).count();
    format!("{} {}", decimals(mib / (1u64 << (10 * step)) as f64, 1), names[step])
}

/// A Unix time in UTC, laid out by a `strftime` pattern.
pub fn date(unix: Time, pattern: &str) -> String {
    let timestamp = jiff::Timestamp::from_microsecond(unix.0).unwrap_or_default();
    timestamp.strftime(pattern).to_string()
}

impl Clock {
    pub fn instant(self, time: Time) -> String {
        match self {
            Clock::Dated(origin) => date(origin + time, "%Y-%m-%d %H:%M:%S"),
            Clock::Elapsed => duration(time.as_seconds()),
            Clock::Slots => format!("slot {}", decimals(time.as_seconds().floor(), 0)),
            Clock::Load => format!("{}% arrived", decimals(time.as_seconds(), 1)),
        }
    }

    /// What stands beside its axis.
    #[cfg(target_arch = "wasm32")]
    pub fn caption(self) -> &'static str {
        match self {
            Clock::Dated(_) => "UTC",
            Clock::Elapsed => "Time",
            Clock::Slots => "Slot",
            Clock::Load => "Arrived load",
        }
    }

    /// As `--since` takes it: an ISO date, or seconds.
    pub fn exact(self, time: Time) -> String {
        match self {
            Clock::Dated(origin) => date(origin + time, "%Y-%m-%dT%H:%M:%SZ"),
            _ => time.as_seconds().to_string(),
        }
    }

    /// The unit of a length of time.
    pub fn unit(self) -> Unit {
        match self {
            Clock::Dated(_) | Clock::Elapsed => Unit::Seconds,
            Clock::Slots => Unit::Slots,
            Clock::Load => Unit::Percent,
        }
    }

    pub fn length(self, length: Time) -> String {
        self.unit().format(length.as_seconds())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_without_showing_sixty() {
        let cases = [(0.082, "82 ms"), (59.97, "1 min"), (3599.7, "1 h"), (11_520.0, "3 h 12 min")];
        for (seconds, text) in cases {
            assert_eq!(duration(seconds), text);
        }
        assert_eq!(duration(353_776.0), "4 d 2 h");
    }

    #[test]
    fn numbers_are_grouped_and_trimmed() {
        assert_eq!(number(194_720_954.0), "194,720,954");
        assert_eq!(number(92.5765), "92.58");
        assert_eq!(decimals(-0.001, 1), "0");
        assert_eq!(mebibytes(393_216.0), "384 GiB");
        assert_eq!(share(987.0, 1000.0), "98.7%");
    }
}
