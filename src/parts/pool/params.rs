//! The managers' settings.

use super::abort::{multipliers};
use crate::model::ParamKind::{Checked, Choice, Integer, Number, self};
use crate::model::{Param, param};

const SECONDS: ParamKind = Number { min: 0.0, max: 1e8 };
const WORKERS: ParamKind = Integer { min: 0, max: 1_000_000 };
const SWITCH: ParamKind = Choice(&["off", "on"]);

pub const VERSION: Param = param("version", "Version", "7.1 gives a task all of whatever it does not state, GPUs too. 7.16 gives it an even share of the worker.", Choice(&["7.16", "7.1"]), "7.16");
pub const WQ_SELECTION: Param = param("selection", "Worker selection", "Among those with room: the quickest so far, the first, any, the one with the input, or by free resources.", Choice(&["time", "fcfs", "rand", "files", "worst"]), "time");
pub const VINE_SELECTION: Param = param("selection", "Worker selection", "Among those with room: the one with the input, any, the quickest so far, the most free cores or disk.", Choice(&["files", "fcfs", "rand", "time", "worst", "disk"]), "files");
pub const OVERHEAD: Param = param("overhead_ms", "Overhead (ms)", "The manager's work for each task. It serves one at a time.", Number { min: 0.0, max: 1e7 }, "20");
pub const IDLE_TIMEOUT: Param = param("idle_timeout_s", "Idle timeout (s)", "A worker leaves after this long without a task. Unset: its own, or 900, or 300 from a factory.", SECONDS, "");
pub const FAST_ABORT: Param = param("fast_abort", "Fast abort", "Restarts a task that takes this many times its category's mean: 3, or by category, sim:3,fit:2.", Checked { accepts: |text| multipliers(text).is_some(), wanted: "a multiplier from 1 up, or a list such as sim:3,fit:2" }, "");
pub const CATEGORY_MODE: Param = param("category_mode", "Category mode", "fixed gives what is asked. The others learn a first memory allocation from peaks, and retry at the most.", Choice(&["fixed", "max", "min-waste", "max-throughput"]), "fixed");
pub const FACTORY: Param = param("factory", "Factory", "Starts workers as the queue needs them, up to all that the cluster has.", SWITCH, "off");
pub const FACTORY_MIN: Param = param("factory_min", "Factory: least", "It keeps at least this many workers.", WORKERS, "5");
pub const FACTORY_MAX: Param = param("factory_max", "Factory: most", "It keeps at most this many workers.", Integer { min: 1, max: 1_000_000 }, "100");
pub const FACTORY_PER_CYCLE: Param = param("factory_per_cycle", "Factory: per cycle", "The most workers that it submits in one cycle of 35 s.", Integer { min: 1, max: 1_000_000 }, "5");
pub const FACTORY_DELAY: Param = param("factory_delay_s", "Factory: delay (s)", "How long a submitted worker waits in the batch system.", SECONDS, "0");
pub const TASKS_PER_WORKER: Param = param("tasks_per_worker", "Factory: tasks each", "It wants one worker for this many tasks.", Integer { min: 1, max: 1_000_000 }, "1");
pub const FACTORY_CAPACITY: Param = param("factory_capacity", "Factory: by capacity", "It wants no more workers than the manager can keep busy.", SWITCH, "off");
pub const LIFETIME: Param = param("lifetime_s", "Evicted after (s)", "Workers are lost at random, after this long on average.", Number { min: 1.0, max: 1e8 }, "");
pub const REJOIN: Param = param("rejoin_s", "Replaced after (s)", "A worker that is lost at random is replaced this much later.", SECONDS, "60");
pub const WAIT_FOR_WORKERS: Param = param("wait_for_workers", "Wait for workers", "Nothing is dispatched until this many have joined.", WORKERS, "0");
pub const INPUT: Param = param("input_mb", "Cached input (MB)", "All tasks share an input of this size, which each worker gets once.", Number { min: 0.0, max: 1e7 }, "0");
pub const BANDWIDTH: Param = param("bandwidth", "Bandwidth (MB/s)", "Of the manager's link.", Number { min: 0.001, max: 1e6 }, "125");
