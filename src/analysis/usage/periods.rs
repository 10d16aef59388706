//! Hours, days, weeks and months. With dates they follow the calendar in UTC, and a week begins on
//! Monday. Without, they count from time zero, and a month has 30 days.

use crate::model::{Clock, Error, Result, Span, Time, units};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

const MAX_PERIODS: usize = 20_000;
const DAY: i64 = 86_400;
/// Unix time began on a Thursday.
const FIRST_MONDAY: Time = Time::seconds(4 * DAY);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Every {
    Hour,
    Day,
    Week,
    Month,
}

impl Every {
    pub const ALL: [Every; 4] = [Every::Hour, Every::Day, Every::Week, Every::Month];

    pub fn key(self) -> &'static str {
        ["hour", "day", "week", "month"][self as usize]
    }

    fn length(self) -> Time {
        Time::seconds([3600, DAY, 7 * DAY, 30 * DAY][self as usize])
    }

    /// The shortest that gives a chart of this span no more than about sixty columns.
    pub fn fitting(span: Span) -> Every {
        let fits = |every: &Every| span.length().0 / every.length().0 < 62;
        Every::ALL.into_iter().find(fits).unwrap_or(Every::Month)
    }

    fn around(self, time: Time, clock: Clock) -> Option<Span> {
        let aligned = |anchor: Time| {
            let from = time - Time((time - anchor).0.rem_euclid(self.length().0));
            Some(Span::new(from, from + self.length()))
        };
        let Clock::Dated(origin) = clock else { return aligned(Time::ZERO) };
        if self != Every::Month {
            return aligned(FIRST_MONDAY - origin);
        }
        let moment = Timestamp::from_microsecond((origin + time).0).ok()?;
        let first = Offset::UTC.to_datetime(moment).date().first_of_month();
        let [from, to] = [first, first.checked_add(1.month()).ok()?].map(|day| {
            Some(Time(Offset::UTC.to_timestamp(day.into()).ok()?.as_microsecond()) - origin)
        });
        Some(Span::new(from?, to?))
    }

    fn name(self, start: Time, clock: Clock) -> String {
        let layout = ["%Y-%m-%dT%H:00", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m"][self as usize];
        match clock {
            Clock::Dated(origin) => units::date(origin + start, layout),
            _ => format!("{} {}", self.key(), start.0.div_euclid(self.length().0) + 1),
        }
    }
}

/// In order and without gaps.
pub struct Periods {
    spans: Vec<Span>,
    pub names: Vec<String>,
}

impl Periods {
    pub fn one(span: Span) -> Periods {
        Periods { spans: vec![span], names: vec![String::new()] }
    }

    /// They cover both ends of `span`.
    pub fn of(every: Every, span: Span, clock: Clock) -> Result<Periods> {
        let (mut spans, mut time) = (Vec::new(), span.from);
        while time <= span.to || spans.is_empty() {
            let Some(period) = every.around(time, clock).filter(|_| spans.len() < MAX_PERIODS)
            else {
                let key = every.key();
                return Err(Error::usage(format!(
                    "the jobs span more than 20,000 {key}s; group by a longer period, or choose a window"
                )));
            };
            spans.push(period);
            time = period.to;
        }
        let names = spans.iter().map(|period| every.name(period.from, clock)).collect();
        Ok(Periods { spans, names })
    }

    pub fn position(&self, time: Time) -> usize {
        self.spans.partition_point(|period| period.to <= time).min(self.spans.len() - 1)
    }

    /// The periods that `span` has a part in, with that part's length.
    pub fn split(&self, span: Span) -> impl Iterator<Item = (usize, Time)> {
        let parts = self.spans.iter().map(move |period| period.overlap(span));
        parts.enumerate().skip(self.position(span.from)).take_while(|part| part.1 > Time::ZERO)
    }
}
