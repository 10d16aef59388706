//! Usage as Slurm counts it. At each period's end all usage decays, and each running job adds the
//! seconds that it ran in the period, decayed by their own number.

use super::Seconds;

/// One that has ended.
pub struct Period {
    pub end: Seconds,
    /// What is left of earlier usage.
    pub decay: f64,
    /// What a job that ran all through it adds, in seconds.
    pub whole: f64,
}

/// What a job's start or end does to the current period's usage.
pub struct Charge {
    /// 1 for a start, and −1 for an end.
    pub sign: i64,
    /// Unless it was running when the period began: the seconds that it adds by running to the period's end.
    pub to_come: Option<f64>,
    /// The seconds that it adds by ending. They decay once more with the period.
    pub at_once: f64,
}

/// Rates are in thousandths of a billing unit.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    /// Billing seconds, as of the last period.
    pub total: f64,
    /// Of all running jobs, and of those that were running when the period began.
    rate: i64,
    steady_rate: i64,
    /// Thousandths of billing seconds, from the other running jobs and from those that have ended.
    /// The first is a whole number, so that a job which leaves takes exactly its own with it.
    to_come: f64,
    ended: f64,
}

impl Meter {
    pub fn charge(&mut self, rate: i64, charge: &Charge) {
        let change = charge.sign * rate;
        self.rate += change;
        self.ended += rate as f64 * charge.at_once;
        match charge.to_come {
            Some(seconds) => self.to_come += libm::trunc(change as f64 * seconds),
            None => self.steady_rate += change,
        }
    }

    pub fn close(&mut self, period: &Period) {
        let running = self.steady_rate as f64 * period.whole + self.to_come;
        self.total = (self.total + self.ended * 1e-3) * period.decay + running * 1e-3;
        (self.steady_rate, self.to_come, self.ended) = (self.rate, 0.0, 0.0);
    }
}
