//! The model's settings. Defaults are Slurm's; a dropped configuration overrides them.

use crate::model::{Param, ParamKind};

const fn count(
    key: &'static str,
    label: &'static str,
    default: &'static str,
    min: i64,
    help: &'static str,
) -> Param {
    Param { key, label, help, kind: ParamKind::Integer { min, max: u32::MAX as i64 }, default }
}

const fn number(
    key: &'static str,
    label: &'static str,
    default: &'static str,
    min: f64,
    help: &'static str,
) -> Param {
    Param { key, label, help, kind: ParamKind::Number { min, max: 4.3e9 }, default }
}

const fn choice(
    key: &'static str,
    label: &'static str,
    choices: &'static [&'static str],
    help: &'static str,
) -> Param {
    Param { key, label, help, kind: ParamKind::Choice(choices), default: choices[0] }
}

const ON: &[&str] = &["on", "off"];
const OFF: &[&str] = &["off", "on"];

#[rustfmt::skip]
mod table {
    use super::*;

    pub const BACKFILL: Param = choice("backfill", "Backfill", ON, "Off is sched/builtin: strict priority order in each partition.");
    pub const WEIGHT_FAIRSHARE: Param = count("weight_fairshare", "Fair-share weight", "0", 0, "Favours users who have used less than their share.");
    pub const WEIGHT_AGE: Param = count("weight_age", "Age weight", "0", 0, "Favours jobs that have waited longer.");
    pub const WEIGHT_JOB_SIZE: Param = count("weight_job_size", "Job-size weight", "0", 0, "Favours jobs that need more of the cluster.");
    pub const MAX_JOBS_PER_USER: Param = count("max_jobs_per_user", "Jobs per user", "", 1, "A further limit on what each user may have running.");
    pub const MAX_CPUS_PER_USER: Param = count("max_cpus_per_user", "CPUs per user", "", 1, "The same, for CPUs.");
    pub const MAX_GPUS_PER_USER: Param = count("max_gpus_per_user", "GPUs per user", "", 0, "The same, for GPUs.");

    pub const LIMITS: Param = choice("limits", "Enforce limits", ON, "The QOS and association limits on running jobs, from sacctmgr.");
    pub const LIMIT_SCALE: Param = number("limit_scale", "Scale limits by", "1", 0.0, "Multiplies all of those limits.");
    pub const ASSOC_LIMIT_STOP: Param = choice("assoc_limit_stop", "assoc_limit_stop", OFF, "A job held by a limit blocks its partition.");
    pub const PRIORITY: Param = choice("priority", "PriorityType", &["multifactor", "basic"], "Basic is the order of submission.");
    pub const WEIGHT_PARTITION: Param = count("weight_partition", "Partition weight", "0", 0, "Of each partition's PriorityJobFactor.");
    pub const WEIGHT_QOS: Param = count("weight_qos", "QOS weight", "0", 0, "Of each QOS's priority.");
    pub const WEIGHT_ASSOC: Param = count("weight_assoc", "Association weight", "0", 0, "Of each association's priority.");
    pub const WEIGHT_CPU: Param = number("weight_cpu", "CPU weight", "0", 0.0, "Of the job's share of its partition's CPUs.");
    pub const WEIGHT_MEMORY: Param = number("weight_memory", "Memory weight", "0", 0.0, "The same, for memory.");
    pub const WEIGHT_GPU: Param = number("weight_gpu", "GPU weight", "0", 0.0, "The same, for GPUs.");
    pub const UNNORMALISED: Param = Param { key: "unnormalised", label: "NO_NORMAL flags", help: "Factors that are not divided by their largest, such as no_normal_tres.", kind: ParamKind::Text, default: "" };
    pub const FAVOR_SMALL: Param = choice("favor_small", "Favour small jobs", OFF, "Turns the job-size factor around.");
    pub const FAIRSHARE: Param = choice("fairshare", "Fair share", &["fair-tree", "classic"], "Classic is PriorityFlags=NO_FAIR_TREE.");
    pub const DAMPENING: Param = number("fairshare_dampening", "Dampening", "1", 1.0, "Softens classic fair share.");
    pub const HALF_LIFE: Param = number("decay_half_life_min", "Usage half-life (min)", "10080", 0.0, "Past usage halves in this time; 0 means never.");
    pub const MAX_AGE: Param = number("max_age_min", "Full age (min)", "10080", 0.01, "The wait at which the age factor stops growing.");
    pub const CALC_PERIOD: Param = number("calc_period_min", "Priority period (min)", "5", 1.0, "How often priorities are worked out again.");
    pub const QUEUE_DEPTH: Param = count("default_queue_depth", "default_queue_depth", "100", 1, "Jobs that the main scheduler tries after an event.");
    pub const PARTITION_DEPTH: Param = count("partition_job_depth", "partition_job_depth", "0", 0, "The most that it tries in one partition; 0 means all.");
    pub const SCHED_INTERVAL: Param = count("sched_interval", "sched_interval", "60", 1, "Seconds between its passes over the whole queue.");
    pub const SCHED_DELAY: Param = count("batch_sched_delay", "batch_sched_delay", "3", 0, "The least seconds between its passes after events.");
    pub const DEFER: Param = choice("defer", "defer", OFF, "A submission does not set off a pass.");
    pub const BF_INTERVAL: Param = count("bf_interval", "bf_interval", "30", 1, "Seconds between backfill cycles.");
    pub const BF_WINDOW: Param = count("bf_window", "bf_window", "1440", 1, "Minutes ahead that jobs are booked.");
    pub const BF_RESOLUTION: Param = count("bf_resolution", "bf_resolution", "60", 1, "Bookings are rounded outwards to so many seconds.");
    pub const BF_WINDOW_LINEAR: Param = count("bf_window_linear", "bf_window_linear", "0", 0, "Running jobs are released in windows that grow by so many seconds; 0 doubles them.");
    pub const BF_MAX_TEST: Param = count("bf_max_job_test", "bf_max_job_test", "500", 1, "Jobs tried in a cycle.");
    pub const BF_MAX_USER: Param = count("bf_max_job_user", "bf_max_job_user", "0", 0, "Of one user; 0 means no limit.");
    pub const BF_MAX_PARTITION: Param = count("bf_max_job_part", "bf_max_job_part", "0", 0, "In one partition; 0 means no limit.");
    pub const BF_MAX_USER_PARTITION: Param = count("bf_max_job_user_part", "bf_max_job_user_part", "0", 0, "Of one user in one partition; 0 means no limit.");
    pub const BF_MAX_START: Param = count("bf_max_job_start", "bf_max_job_start", "0", 0, "Jobs started in a cycle; 0 means no limit.");
    pub const BF_MIN_AGE: Param = count("bf_min_age_reserve", "bf_min_age_reserve", "0", 0, "A job that has waited fewer seconds reserves nothing.");
    pub const BF_MIN_PRIORITY: Param = count("bf_min_prio_reserve", "bf_min_prio_reserve", "0", 0, "A job of lower priority reserves nothing.");
    pub const KILL_WAIT: Param = count("kill_wait", "KillWait", "30", 0, "Seconds that a job past its limit is expected to linger.");
    pub const LEAST_LOADED: Param = choice("least_loaded", "Least-loaded nodes", OFF, "CR_LLN: spread jobs, in place of best fit.");
    pub const PREEMPT: Param = choice("preempt", "Preemption", &["off", "partition", "qos"], "Who may preempt: jobs of a higher partition tier, or as each QOS says.");
    pub const PREEMPT_MODE: Param = choice("preempt_mode", "Preempted jobs", &["requeue", "cancel", "off"], "Unless their partition or QOS says otherwise.");
    pub const PREEMPT_EXEMPT: Param = number("preempt_exempt_min", "Exempt time (min)", "0", 0.0, "A job is safe from preemption for this long.");
    pub const PREEMPT_ORDER: Param = choice("preempt_order", "Preempt first", &["lowest", "youngest"], "Jobs of low standing and small size, or those that started last.");
}
pub use table::*;

/// The usual what-ifs come first.
pub const ALL: &[Param] = &[
    BACKFILL,
    WEIGHT_FAIRSHARE,
    WEIGHT_AGE,
    WEIGHT_JOB_SIZE,
    MAX_JOBS_PER_USER,
    MAX_CPUS_PER_USER,
    MAX_GPUS_PER_USER,
    LIMITS,
    LIMIT_SCALE,
    ASSOC_LIMIT_STOP,
    PRIORITY,
    WEIGHT_PARTITION,
    WEIGHT_QOS,
    WEIGHT_ASSOC,
    WEIGHT_CPU,
    WEIGHT_MEMORY,
    WEIGHT_GPU,
    UNNORMALISED,
    FAVOR_SMALL,
    FAIRSHARE,
    DAMPENING,
    HALF_LIFE,
    MAX_AGE,
    CALC_PERIOD,
    QUEUE_DEPTH,
    PARTITION_DEPTH,
    SCHED_INTERVAL,
    SCHED_DELAY,
    DEFER,
    BF_INTERVAL,
    BF_WINDOW,
    BF_RESOLUTION,
    BF_WINDOW_LINEAR,
    BF_MAX_TEST,
    BF_MAX_USER,
    BF_MAX_PARTITION,
    BF_MAX_USER_PARTITION,
    BF_MAX_START,
    BF_MIN_AGE,
    BF_MIN_PRIORITY,
    KILL_WAIT,
    LEAST_LOADED,
    PREEMPT,
    PREEMPT_MODE,
    PREEMPT_EXEMPT,
    PREEMPT_ORDER,
];
