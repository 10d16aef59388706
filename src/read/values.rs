//! Dates, durations and quantities, in the spellings that several formats share.

use crate::model::{Clock, Error, Result, Time};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Layouts whose day and month cannot be mistaken for each other.
const DATE_LAYOUTS: [&str; 6] =
    ["%Y/%m/%d", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"];
pub const WANTED_DATE: &str =
    "a date such as 2024-03-25T14:00:00 (03/04/2024 could be March or April)";

/// A date as Unix time. One without a zone is taken as UTC.
pub fn date(text: &str) -> Option<Time> {
    let text = [" UTC", " utc", " GMT", " gmt"]
        .iter()
        .find_map(|zone| text.strip_suffix(zone))
        .unwrap_or(text);
    let in_utc = |civil: DateTime| Offset::UTC.to_timestamp(civil).ok();
    let is_zoned = text.len() > 19 || text.ends_with(['Z', 'z']);
    let zoned = is_zoned.then(|| text.parse::<Timestamp>().ok()).flatten();
    let respelt = || {
        let layouts = DATE_LAYOUTS
            .iter()
            .flat_map(|day| [" %H:%M:%S%.f", " %H:%M", ""].map(|time| format!("{day}{time}")));
        layouts.into_iter().find_map(|layout| DateTime::strptime(layout, text).ok())
    };
    let offset_apart = || {
        let layouts = ["%Y-%m-%d %H:%M:%S%.f %z", "%Y-%m-%d %H:%M:%S%.f %:z"];
        layouts.into_iter().find_map(|layout| Timestamp::strptime(layout, text).ok())
    };
    let timestamp =
        zoned.or_else(|| in_utc(text.parse().ok().or_else(respelt)?)).or_else(offset_apart)?;
    Time::checked(timestamp.as_second() as f64).map(|_| Time(timestamp.as_microsecond()))
}

/// A moment of a log, as a user gives it in an option or a setting.
pub fn instant(option: &str, text: &str, clock: Clock) -> Result<Time> {
    let (time, wanted) = match clock {
        Clock::Dated(origin) => (date(text).map(|date| date - origin), WANTED_DATE),
        _ => (
            length(text),
            "a time from the log's start, such as 3600 or 36h, since the log has no dates",
        ),
    };
    time.ok_or_else(|| Error::usage(format!("{option} is \"{text}\", not {wanted}")))
}

fn length(text: &str) -> Option<Time> {
    let total = jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours();
    Time::checked(text.parse().ok().or_else(|| text.parse::<jiff::Span>().ok()?.total(total).ok())?)
}

/// Slurm's durations: `MM`, `MM:SS`, `HH:MM:SS`, `D-HH`, `D-HH:MM` and `D-HH:MM:SS`.
pub fn clock_duration(text: &str) -> Option<Time> {
    let number = |part: &str| part.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let (days, rest) = text.split_once('-').map_or((None, text), |(days, rest)| (Some(days), rest));
    let units: &[f64] = match (days, rest.matches(':').count()) {
        (None, 0 | 1) => &[60.0, 1.0],
        (_, 0..=2) => &[3600.0, 60.0, 1.0],
        _ => return None,
    };
    let seconds: f64 = rest
        .split(':')
        .zip(units)
        .map(|(part, unit)| Some(number(part)? * unit))
        .sum::<Option<_>>()?;
    Time::checked(seconds + 86_400.0 * days.map_or(Some(0.0), number)?)
}

/// A duration with its units: `1h30m`, `13m 1.5s`, `2 days 01:00:00`, or ISO 8601's `PT45M`.
pub fn spelt_duration(text: &str) -> Option<Time> {
    let span: jiff::Span = text.parse().ok()?;
    let length = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    Time::checked(length.as_secs_f64()).filter(|&time| time >= Time::ZERO)
}

/// A Kubernetes quantity: `500m`, `1.5`, `129e6`, `128M`, `16Gi`.
pub fn quantity(text: &str) -> Option<f64> {
    const DECIMAL: [(&str, f64); 9] = [
        ("n", 1e-9),
        ("u", 1e-6),
        ("m", 1e-3),
        ("k", 1e3),
        ("M", 1e6),
        ("G", 1e9),
        ("T", 1e12),
        ("P", 1e15),
        ("E", 1e18),
    ];
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .into_iter()
        .zip(1..)
        .map(|(suffix, power)| (suffix, (1u64 << (10 * power)) as f64));
    let scaled = |(suffix, scale): (&str, f64)| {
        Some(text.trim().strip_suffix(suffix)?.parse::<f64>().ok()? * scale)
    };
    binary
        .chain(DECIMAL)
        .chain([("", 1.0)])
        .find_map(scaled)
        .filter(|amount| (0.0..1e18).contains(amount))
}

/// MiB from `4000M`, `62.5G` or `16 GiB`, in powers of 1024 as schedulers count them.
pub fn suffixed_mebibytes(text: &str) -> Option<f64> {
    let text = text.to_ascii_uppercase();
    let text = text.trim_end_matches('B').trim_end_matches('I');
    let scaled = |(suffix, scale): (char, f64)| {
        Some(text.strip_suffix(suffix)?.trim().parse::<f64>().ok()? * scale)
    };
    let scales = [
        ('K', 1.0 / 1024.0),
        ('M', 1.0),
        ('G', 1024.0),
        ('T', 1024.0 * 1024.0),
        ('P', 1024.0 * 1024.0 * 1024.0),
    ];
    scales.into_iter().find_map(scaled).filter(|amount| (0.0..1e12).contains(amount))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_agree_across_spellings_and_ambiguous_ones_are_refused() {
        for text in [
            "2024-03-04T05:06:00",
            "2024-03-04 05:06",
            "2024-03-04T13:06:00+08:00",
            "2024/3/4 5:06:00",
            "04.03.2024 05:06",
            "4 Mar 2024 05:06",
            "Mar 4, 2024 05:06:00",
        ] {
            assert_eq!(date(text), Some(Time::seconds(1_709_528_760)), "{text}");
        }
        assert_eq!(date("03/04/2024 05:06"), None);
    }

    #[test]
    fn durations_follow_slurm() {
        for (text, seconds) in [
            ("5", 300),
            ("5:30", 330),
            ("01:00:05", 3605),
            ("30-0", 2_592_000),
            ("1-02:03", 93_780),
        ] {
            assert_eq!(clock_duration(text), Some(Time::seconds(seconds)), "{text}");
        }
    }

    #[test]
    fn quantities_follow_kubernetes() {
        let parsed = ["500m", "129e6", "128M", "1.5Gi", "2", "-1", "1GB"].map(quantity);
        assert_eq!(
            parsed,
            [Some(0.5), Some(129e6), Some(128e6), Some(1_610_612_736.0), Some(2.0), None, None]
        );
    }
}
