//! What the generators of the built-in examples share.
//!
//! Links name an example and its settings, so what a released example generates must not change.

pub mod presets;

use crate::model::{Cluster, Param, ParamKind, Rng, Settings, Time, Trace};

pub const JOBS: Param = Param {
    key: "jobs",
    label: "Jobs",
    help: "How many jobs are generated.",
    kind: ParamKind::Integer { min: 1, max: 5_000_000 },
    default: "",
};
pub const SIZE: Param = Param {
    key: "size",
    label: "Cluster size",
    help: "The processors, nodes, VMs or workers that the workload is generated for.",
    kind: ParamKind::Integer { min: 4, max: 200_000 },
    default: "",
};
const OFFERED_LOAD: Param = Param {
    key: "offered_load",
    label: "Offered load",
    help: "The work that arrives, as a share of what the generated cluster can do.",
    kind: ParamKind::Number { min: 0.01, max: 100.0 },
    default: "",
};
pub const WORKLOAD_SEED: Param = Param {
    key: "workload_seed",
    label: "Workload seed",
    help: "Another seed gives other jobs of the same kind.",
    kind: ParamKind::Integer { min: 0, max: u32::MAX as i64 },
    default: "1",
};
pub const PARAMS: &[Param] = &[JOBS, SIZE, OFFERED_LOAD, WORKLOAD_SEED];
/// For jobs that all arrive at once.
pub const UNPACED_PARAMS: &[Param] = &[JOBS, SIZE, WORKLOAD_SEED];

/// What every generator is told.
pub struct Recipe {
    pub jobs: usize,
    pub size: usize,
    pub offered_load: f64,
    pub rng: Rng,
}

pub struct Example {
    pub name: &'static str,
    pub question: &'static str,
    pub about: &'static str,
    pub policy: &'static str,
    /// The page runs this one first, to compare with.
    pub baseline: Option<&'static str>,
    /// Its generator's settings, and any that its runs start from.
    pub settings: &'static [(&'static str, &'static str)],
    pub generate: fn(Recipe) -> (Trace, Cluster),
}

impl Example {
    pub fn defaults(&self) -> Settings {
        Settings::of(self.settings)
    }

    /// Generates it, with `changes` to its own settings.
    pub fn generated(&self, changes: &Settings) -> (Trace, Cluster) {
        let settings = self.defaults().overlaid(changes);
        (self.generate)(Recipe {
            jobs: settings.number(&JOBS) as usize,
            size: settings.number(&SIZE) as usize,
            offered_load: settings.number(&OFFERED_LOAD),
            rng: Rng::new(settings.number(&WORKLOAD_SEED) as u64, "workload"),
        })
    }
}

/// Poisson arrivals in whole seconds, busier by day than by night, `mean_gap` seconds apart.
pub fn daily_arrivals(mut rng: Rng, mean_gap: f64) -> impl Iterator<Item = Time> {
    const SWING: f64 = 0.5;
    let mut now = 0.0;
    std::iter::repeat_with(move || {
        loop {
            // Thinning: draw at the peak rate, and keep each in proportion to the rate at its hour.
            now += rng.exponential(mean_gap / (1.0 + SWING));
            let rate = 1.0 + SWING * libm::sin(now / 86_400.0 * std::f64::consts::TAU);
            if rng.chance(rate / (1.0 + SWING)) {
                return Time::from_seconds(now.floor());
            }
        }
    })
}

/// One of twelve users, the first much busier than the last.
pub fn draw_user(rng: &mut Rng) -> String {
    let draw = rng.between(0.0, 1.0);
    format!("user{:02}", (draw * draw * 12.0) as usize + 1)
}

const LIMIT_MINUTES: [i64; 9] = [10, 30, 60, 120, 240, 360, 480, 720, 1440];

/// The round limit that a user picks to cover so many seconds.
pub fn round_limit(seconds: f64) -> Time {
    let minutes = LIMIT_MINUTES.into_iter().find(|&minutes| minutes as f64 * 60.0 >= seconds);
    Time::seconds(minutes.unwrap_or(1440) * 60)
}
