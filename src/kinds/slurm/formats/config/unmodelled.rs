//! The one list of what changes scheduling and is not modelled, by how much it may matter.

use crate::model::Note;
use indexmap::IndexSet;

/// These can change who starts when throughout a run.
const MUCH: [&str; 16] = [
    "OverSubscribe",
    "PreemptMode=GANG",
    "TopologyPlugin",
    "PrioritySiteFactorPlugin",
    "PriorityFlags=DEPTH_OBLIVIOUS",
    "ExclusiveUser",
    "ExclusiveTopo",
    "MaxCPUsPerNode",
    "MaxCPUsPerSocket",
    "MCSPlugin",
    "bf_licenses",
    "bf_running_job_reserve",
    "sched_interval=-1",
    "UsageThres",
    "PreemptMode=WITHIN",
    "the QOS flag Relative",
];

/// These concern the scheduler's own speed, or act on a job before the log records it.
const LITTLE: [&str; 27] = [
    "bf_continue",
    "bf_max_time",
    "bf_yield_interval",
    "bf_yield_sleep",
    "bf_yield_rpc_cnt",
    "max_sched_time",
    "max_rpc_cnt",
    "max_rpc_count",
    "sched_min_interval",
    "build_queue_timeout",
    "max_switch_wait",
    "max_depend_depth",
    "max_array_tasks",
    "max_script_size",
    "kill_invalid_depend",
    "nohold_on_prolog_fail",
    "enable_user_top",
    "defer_batch",
    "salloc_wait_nodes",
    "sbatch_wait_nodes",
    "JobSubmitPlugins",
    "GrpSubmit",
    "MaxSubmit",
    "MaxSubmitPU",
    "MaxSubmitPA",
    "PriorityFlags=CALCULATE_RUNNING",
    "PriorityFlags=INCR_ONLY",
];

/// `ignored` are those that the files set. One that neither list knows comes between the two.
pub fn note(ignored: &IndexSet<String>) -> Option<Note> {
    let weight =
        |name: &str| usize::from(!MUCH.contains(&name)) + usize::from(LITTLE.contains(&name));
    let verdicts = ["may matter much", "may matter somewhat", "should matter little"];
    let parts: Vec<String> = (0..)
        .zip(verdicts)
        .filter_map(|(own, verdict)| {
            let names: Vec<&str> =
                ignored.iter().map(String::as_str).filter(|name| weight(name) == own).collect();
            (!names.is_empty()).then(|| format!("{}, which {verdict}", names.join(", ")))
        })
        .collect();
    (!parts.is_empty())
        .then(|| Note::new("not-modelled", format!("the model ignores {}", parts.join("; and "))))
}
