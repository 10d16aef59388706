//! The settings of the pilots, the predictors and the sites' queues.

use crate::model::ParamKind::{Choice, Integer, Number};
use crate::model::{Param, param};

pub const WAITS: Param = param("waits", "Waits", "From each site's simulated queue, or drawn from a table of measured ones.", Choice(&["simulated", "measured"]), "simulated");
pub const PREDICTOR: Param = param("predictor", "Wait predictor", "The median or mean of the last 50 jobs of that size; a replay of the queue on requested times; the truth; or the truth with noise.", Choice(&["median", "mean", "replay", "oracle", "noisy"]), "median");
pub const PILOT_HOURS: Param = param("pilot_hours", "Pilot wall time (h)", "Unset: long enough for one site's pilots to run the bag alone.", Number { min: 0.001, max: 10_000.0 }, "");
pub const SEEDS: Param = param("seeds", "Seeds", "The median and the 90th percentile are over this many seeds, from the run's own on.", Integer { min: 1, max: 1_000_000 }, "100");
pub const SCHEDULER: Param = param("site_scheduler", "Sites' scheduler", "With EASY backfilling, or in order of arrival.", Choice(&["easy", "fcfs"]), "easy");
pub const RUNTIMES: Param = param("runtimes", "Others' run times", "Their distribution around the profile's mean. The lognormal has σ = 1.", Choice(&["exponential", "lognormal"]), "exponential");
pub const OVERESTIMATE: Param = param("overestimate", "Others' time limits", "They ask for this many times their run time.", Number { min: 1.0, max: 100.0 }, "2");
pub const BACKGROUND: Param = param("background_jobs", "Jobs at each site", "How many are simulated. The bag is submitted after the first tenth.", Integer { min: 100, max: 2_000_000 }, "10000");
pub const BIAS: Param = param("predictor_bias", "Noisy: bias", "The noisy predictor's median is this many times the truth.", Number { min: 0.001, max: 1000.0 }, "1");
pub const NOISE: Param = param("predictor_noise", "Noisy: σ", "The standard deviation of the logarithm of its error.", Number { min: 0.0, max: 5.0 }, "1");

pub const PARAMS: &[Param] = &[WAITS, PREDICTOR, PILOT_HOURS, SEEDS, SCHEDULER, RUNTIMES, OVERESTIMATE, BACKGROUND, BIAS, NOISE];
