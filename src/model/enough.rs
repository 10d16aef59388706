//! The request that would have been enough: what was used, times a margin, rounded up as people write it.

use super::Time;

pub const USUAL_MARGIN_PCT: f64 = 20.0;
const MEMORY_STEP_MIB: i64 = 256;
const MINUTE: Time = Time::seconds(60);

/// In floating point, 5 × 1.2 must still round up to 6.
fn whole(amount: f64) -> i64 {
    (amount - 1e-9).ceil().clamp(1.0, 1e12) as i64
}

pub fn cpus(busy: f64, margin: f64) -> i64 {
    whole(busy * margin)
}

pub fn mebibytes(peak: f64, margin: f64) -> i64 {
    whole(peak * margin / MEMORY_STEP_MIB as f64) * MEMORY_STEP_MIB
}

pub fn time(ran: Time, margin: f64) -> Time {
    ran.scaled(margin).round_up(MINUTE).max(MINUTE)
}
