//! Inputs that hold no individual jobs: status feeds, counters, profiles, and the results of sweeps.

use super::{Bar, BarCard, Chart, Report, Results, palette};
use crate::model::units::number;
use crate::model::{Clock, Time};

pub trait Record: Send + Sync {
    fn report(&self, report: &mut Report);

    fn charts(&self) -> Vec<Chart> {
        Vec::new()
    }

    /// As things stand at the playhead.
    fn cards(&self, time: Time) -> Vec<BarCard>;

    fn clock(&self) -> Clock {
        Clock::Elapsed
    }

    /// Whether its last moment is the one to show first, and not its busiest.
    fn opens_at_end(&self) -> bool {
        false
    }

    /// The runs of a sweep, if that is what it holds.
    fn results(&self) -> Option<&Results> {
        None
    }
}

/// Counts under a title, for input that has little else to show.
#[derive(Clone, Debug)]
pub struct Tally {
    pub title: &'static str,
    pub counts: Vec<(String, f64)>,
}

impl Tally {
    pub fn card(&self) -> BarCard {
        let most = self.counts.iter().map(|count| count.1).fold(0.0, f64::max);
        let bars = self
            .counts
            .iter()
            .map(|(name, count)| Bar::single(name, *count, most, palette::BLUE, number(*count)));
        BarCard { title: self.title.into(), caption: String::new(), bars: bars.collect() }
    }
}
