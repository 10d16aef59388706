//! The model's settings. Defaults are Slurm's; a dropped configuration overrides them.

use crate::model::{Param, ParamKind, Settings};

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
pub const RESETS: &[&str] = &["none", "daily", "weekly", "monthly", "quarterly", "yearly"];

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

    pub const LIMITS: Param = choice("limits", "Enforce limits", &["on", "off", "safe"], "The QOS and association limits, from sacctmgr. With safe, a job starts only if it could finish within the time left to its group.");
    pub const LIMIT_SCALE: Param = number("limit_scale", "Scale limits by", "1", 0.0, "Multiplies all of those limits.");
    pub const MAX_JOBS_ACCRUE: Param = count("max_jobs_accrue", "MaxJobsAccruePU", "0", 0, "How many of a user's waiting jobs gain age, in each QOS that does not say; 0 means all.");
    pub const ASSOC_LIMIT_STOP: Param = choice("assoc_limit_stop", "assoc_limit_stop", OFF, "A job held by a limit blocks its partition.");
    pub const PRIORITY: Param = choice("priority", "PriorityType", &["multifactor", "basic", "by-version"], "Basic is the order of submission. It is Slurm's default before 23.11.");
    pub const SELECT: Param = choice("select", "SelectType", &["cons_tres", "linear", "by-version"], "Linear gives every job whole nodes. It is Slurm's default before 23.11.");
    pub const VERSION: Param = Param { key: "slurm_version", label: "Slurm version", help: "Defaults, backfill and the choice of nodes differ between versions.", kind: ParamKind::Checked { accepts: |text| Version::parse(text).is_some(), wanted: "a version such as 23.11 or 25.05.1" }, default: "24.05" };
    pub const CALENDAR: Param = choice("calendar", "Reservations and down nodes", ON, "Off leaves out the reservations, and the nodes that were down or drained.");
    pub const PENDING: Param = choice("pending_jobs", "Jobs still pending", &["by-log", "after-log", "when-eligible"], "They may start once the log has ended, as they really had not before; or from when they became eligible. By the log, it is the first, unless the log ends on an idle cluster.");
    pub const PAST_USAGE: Param = choice("past_usage", "Usage before the log", ON, "Fair share starts from what sshare shows; off starts everyone at zero.");
    pub const USAGE_RESET: Param = choice("usage_reset", "PriorityUsageResetPeriod", RESETS, "How often all usage is set to zero.");
    pub const WEIGHT_PARTITION: Param = count("weight_partition", "Partition weight", "0", 0, "Of each partition's PriorityJobFactor.");
    pub const WEIGHT_QOS: Param = count("weight_qos", "QOS weight", "0", 0, "Of each QOS's priority.");
    pub const WEIGHT_ASSOC: Param = count("weight_assoc", "Association weight", "0", 0, "Of each association's priority.");
    pub const WEIGHT_CPU: Param = number("weight_cpu", "CPU weight", "0", 0.0, "Of the job's share of its partition's CPUs.");
    pub const WEIGHT_MEMORY: Param = number("weight_memory", "Memory weight", "0", 0.0, "The same, for memory.");
    pub const WEIGHT_GPU: Param = number("weight_gpu", "GPU weight", "0", 0.0, "The same, for GPUs.");
    pub const FLAGS: Param = Param { key: "unnormalised", label: "PriorityFlags", help: "Any of accrue_always, max_tres, small_relative_to_time, and the no_normal flags, such as no_normal_tres.", kind: ParamKind::Text, default: "" };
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
    pub const DEFER: Param = choice("defer", "defer", OFF, "It changes nothing for batch jobs, whose submission only asks for a pass.");
    pub const SCHED_MAX_START: Param = count("sched_max_job_start", "sched_max_job_start", "0", 0, "Jobs that it starts in one pass; 0 means no limit.");
    pub const BF_INTERVAL: Param = count("bf_interval", "bf_interval", "30", 1, "Seconds between backfill cycles.");
    pub const BF_WINDOW: Param = count("bf_window", "bf_window", "1440", 1, "Minutes ahead that jobs are booked.");
    pub const BF_RESOLUTION: Param = count("bf_resolution", "bf_resolution", "60", 1, "Bookings are rounded to so many seconds.");
    pub const BF_WINDOW_LINEAR: Param = count("bf_window_linear", "bf_window_linear", "0", 0, "Running jobs are released in windows that grow by so many seconds; 0 doubles them.");
    pub const BF_MAX_TEST: Param = count("bf_max_job_test", "bf_max_job_test", "500", 1, "Jobs tried in a cycle.");
    pub const BF_MAX_USER: Param = count("bf_max_job_user", "bf_max_job_user", "0", 0, "Of one user; 0 means no limit.");
    pub const BF_MAX_PARTITION: Param = count("bf_max_job_part", "bf_max_job_part", "0", 0, "In one partition; 0 means no limit.");
    pub const BF_MAX_USER_PARTITION: Param = count("bf_max_job_user_part", "bf_max_job_user_part", "0", 0, "Of one user in one partition; 0 means no limit.");
    pub const BF_MAX_ASSOC: Param = count("bf_max_job_assoc", "bf_max_job_assoc", "0", 0, "Of one association; 0 means no limit.");
    pub const BF_MAX_ARRAY: Param = count("bf_max_job_array_resv", "bf_max_job_array_resv", "20", 0, "Tasks of one array that are booked.");
    pub const BF_PARTITION_BOOKINGS: Param = count("bf_job_part_count_reserve", "bf_job_part_count_reserve", "0", 0, "Jobs that are booked in one partition; 0 means no limit.");
    pub const BF_NODE_SPACE: Param = count("bf_node_space_size", "bf_node_space_size", "", 2, "The most slices of time in the plan; as bf_max_job_test unless set.");
    pub const BF_ONE_BOOKING: Param = choice("bf_one_resv_per_job", "bf_one_resv_per_job", OFF, "A job that names several partitions is booked in one only.");
    pub const SHORTCUTS: Param = choice("shortcuts", "Shortcuts on deep queues", ON, "Off makes every backfill cycle as thorough as Slurm's, which on a long log can take twenty times as long.");
    pub const BF_MAX_START: Param = count("bf_max_job_start", "bf_max_job_start", "0", 0, "Jobs started in a cycle; 0 means no limit.");
    pub const BF_MIN_AGE: Param = count("bf_min_age_reserve", "bf_min_age_reserve", "0", 0, "A job that has waited fewer seconds reserves nothing.");
    pub const BF_MIN_PRIORITY: Param = count("bf_min_prio_reserve", "bf_min_prio_reserve", "0", 0, "A job of lower priority reserves nothing.");
    pub const KILL_WAIT: Param = count("kill_wait", "KillWait", "30", 0, "Seconds that a job past its limit is expected to linger.");
    pub const OVER_TIME_LIMIT: Param = count("over_time_limit_min", "OverTimeLimit (min)", "0", 0, "Further minutes that it is expected to linger.");
    pub const LEAST_LOADED: Param = choice("least_loaded", "Least-loaded nodes", OFF, "CR_LLN: spread jobs, in place of best fit.");
    pub const PREEMPT: Param = choice("preempt", "Preemption", &["off", "partition", "qos"], "Who may preempt: jobs of a higher partition tier, or as each QOS says.");
    pub const PREEMPT_MODE: Param = choice("preempt_mode", "Preempted jobs", &["requeue", "cancel", "off", "suspend"], "Unless their partition or QOS says otherwise.");
    pub const PREEMPT_EXEMPT: Param = number("preempt_exempt_min", "Exempt time (min)", "0", 0.0, "A job is safe from preemption for this long.");
    pub const PREEMPT_ORDER: Param = choice("preempt_order", "Preempt first", &["lowest", "youngest"], "Jobs of low standing and small size, or those that started last.");
    pub const PREEMPT_STRICT: Param = choice("preempt_strict_order", "preempt_strict_order", OFF, "Keeps closer to that order, though more jobs may be preempted.");
    pub const PREEMPT_REORDER: Param = Param { key: "preempt_reorder_count", label: "preempt_reorder_count", help: "How many more times the candidates are reordered, to preempt fewer.", kind: ParamKind::Integer { min: 0, max: 1000 }, default: "1" };
    pub const JOB_REQUEUE: Param = choice("job_requeue", "JobRequeue", ON, "Off cancels a preempted job, unless it asked to be requeued.");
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
    CALENDAR,
    PENDING,
    VERSION,
    MAX_JOBS_ACCRUE,
    ASSOC_LIMIT_STOP,
    PRIORITY,
    SELECT,
    WEIGHT_PARTITION,
    WEIGHT_QOS,
    WEIGHT_ASSOC,
    WEIGHT_CPU,
    WEIGHT_MEMORY,
    WEIGHT_GPU,
    FLAGS,
    FAVOR_SMALL,
    FAIRSHARE,
    DAMPENING,
    HALF_LIFE,
    PAST_USAGE,
    USAGE_RESET,
    MAX_AGE,
    CALC_PERIOD,
    QUEUE_DEPTH,
    PARTITION_DEPTH,
    SCHED_INTERVAL,
    SCHED_DELAY,
    DEFER,
    SCHED_MAX_START,
    BF_INTERVAL,
    BF_WINDOW,
    BF_RESOLUTION,
    BF_WINDOW_LINEAR,
    BF_MAX_TEST,
    BF_MAX_USER,
    BF_MAX_PARTITION,
    BF_MAX_USER_PARTITION,
    BF_MAX_ASSOC,
    BF_MAX_ARRAY,
    BF_PARTITION_BOOKINGS,
    BF_NODE_SPACE,
    BF_ONE_BOOKING,
    SHORTCUTS,
    BF_MAX_START,
    BF_MIN_AGE,
    BF_MIN_PRIORITY,
    KILL_WAIT,
    OVER_TIME_LIMIT,
    LEAST_LOADED,
    PREEMPT,
    PREEMPT_MODE,
    PREEMPT_EXEMPT,
    PREEMPT_ORDER,
    PREEMPT_STRICT,
    PREEMPT_REORDER,
    JOB_REQUEUE,
];

/// A cap for which 0 means none.
pub fn most(settings: &Settings, param: &Param) -> usize {
    match settings.number(param) as usize {
        0 => usize::MAX,
        most => most,
    }
}

pub fn has_flag(settings: &Settings, flag: &str) -> bool {
    settings.text(&FLAGS).to_ascii_lowercase().contains(flag)
}

pub fn is_normalised(settings: &Settings, factor: &str) -> bool {
    !has_flag(settings, &format!("no_normal_{factor}")) && !has_flag(settings, "no_normal_all")
}

/// Year, month and patch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32, u32);

impl Version {
    /// Backfill books no more of an array's tasks than its throttle would let run.
    pub const THROTTLED_BOOKINGS: Version = Version(23, 2, 4);
    /// Multifactor priority and cons_tres become the defaults.
    pub const NEW_DEFAULTS: Version = Version(23, 11, 0);
    /// Bookings end on the next step of the grid, and trials at later times look further.
    pub const NEW_BACKFILL: Version = Version(24, 11, 0);
    /// A booking starts at the last end on its own nodes.
    pub const EXACT_LANDING: Version = Version(25, 5, 1);
    /// A job that may have only one node takes the first that has room.
    pub const FIRST_FIT: Version = Version(26, 5, 0);

    /// Whether a node offers a job without GPUs only the CPUs that its tasks could fill.
    pub fn offers_whole_tasks(self) -> bool {
        !(Version(22, 5, 7)..Version(23, 2, 5)).contains(&self)
    }

    /// Without a patch, it is the last of its series.
    pub fn parse(text: &str) -> Option<Version> {
        let mut numbers = text.split('-').next()?.splitn(3, '.').map(|part| part.parse().ok());
        Some(Version(numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(u32::MAX))?))
    }

    pub fn of(settings: &Settings) -> Version {
        Version::parse(settings.text(&VERSION)).unwrap_or(Version::NEW_DEFAULTS)
    }
}
