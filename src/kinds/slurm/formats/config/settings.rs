//! From Slurm's settings to those of the `slurm` policy, and the list of those it ignores.

use super::conf::Pairs;
use crate::model::slurm::SlurmConfig;
use crate::model::{Note, Settings};
use crate::read::values;
use indexmap::IndexSet;

/// Slurm's key, and ours.
const NUMBERS: [(&str, &str); 8] = [
    ("priorityweightage", "weight_age"),
    ("priorityweightfairshare", "weight_fairshare"),
    ("priorityweightjobsize", "weight_job_size"),
    ("priorityweightpartition", "weight_partition"),
    ("priorityweightqos", "weight_qos"),
    ("priorityweightassoc", "weight_assoc"),
    ("fairsharedampeningfactor", "fairshare_dampening"),
    ("killwait", "kill_wait"),
];
const DURATIONS: [(&str, &str); 4] = [
    ("prioritydecayhalflife", "decay_half_life_min"),
    ("prioritymaxage", "max_age_min"),
    ("prioritycalcperiod", "calc_period_min"),
    ("preemptexempttime", "preempt_exempt_min"),
];
/// The `SchedulerParameters` that keep their names.
const SCHEDULER_NUMBERS: [&str; 15] = [
    "default_queue_depth",
    "partition_job_depth",
    "sched_interval",
    "batch_sched_delay",
    "bf_interval",
    "bf_window",
    "bf_resolution",
    "bf_window_linear",
    "bf_max_job_test",
    "bf_max_job_user",
    "bf_max_job_part",
    "bf_max_job_user_part",
    "bf_max_job_start",
    "bf_min_age_reserve",
    "bf_min_prio_reserve",
];
/// Settings that change scheduling and are not modelled, with the beginnings of their harmless values.
const UNMODELLED: [(&str, &[&str]); 8] = [
    ("TopologyPlugin", &["topology/none", "topology/default", "topology/flat"]),
    ("OverTimeLimit", &["0"]),
    ("CompleteWait", &["0"]),
    ("PriorityUsageResetPeriod", &[]),
    ("PrioritySiteFactorPlugin", &["site_factor/none"]),
    ("Licenses", &[]),
    ("SuspendTime", &["infinite", "-1"]),
    ("JobSubmitPlugins", &[]),
];

pub fn preempt_mode(text: &str) -> String {
    let text = text.to_ascii_lowercase();
    ["requeue", "cancel"].into_iter().find(|mode| text.contains(mode)).unwrap_or("off").to_owned()
}

/// The weights of a CPU, a MiB and a GPU in `CPU=1,Mem=0.25G,GRES/gpu=8`.
pub fn tres_weights(text: &str) -> [f64; 3] {
    let text = text.to_ascii_lowercase();
    ["cpu", "mem", "gres/gpu"].map(|name| {
        let value = text
            .split(',')
            .find_map(|item| item.trim().strip_prefix(name)?.strip_prefix('='))
            .unwrap_or("0");
        let per_mib =
            [("t", 1024.0 * 1024.0), ("g", 1024.0), ("m", 1.0), ("k", 1.0 / 1024.0), ("", 1.0)];
        let weight = per_mib
            .into_iter()
            .find_map(|(unit, mib)| Some(value.strip_suffix(unit)?.parse::<f64>().ok()? / mib));
        weight.filter(|weight| (0.0..1e12).contains(weight)).unwrap_or(0.0)
    })
}

pub fn ignored_note(ignored: IndexSet<String>) -> Option<Note> {
    (!ignored.is_empty()).then(|| {
        Note::new(
            "not-modelled",
            format!("the model ignores {}", Vec::from_iter(ignored).join(", ")),
        )
    })
}

/// The policy's settings, and the names of those that it ignores.
pub fn read(pairs: &Pairs, config: &mut SlurmConfig) -> (Settings, Vec<String>) {
    let text =
        |key: &str| pairs.get(key).map(|value| value.to_ascii_lowercase()).unwrap_or_default();
    let (mut settings, mut ignored) = (Settings::default(), Vec::new());
    for (key, ours) in NUMBERS {
        if let Ok(number) = text(key).parse::<f64>() {
            settings.set(ours, number);
        }
    }
    for (key, ours) in DURATIONS {
        if let Some(time) = values::clock_duration(&text(key)) {
            settings.set(ours, time.as_seconds() / 60.0);
        }
    }
    for item in ["schedulerparameters", "preemptparameters"]
        .map(text)
        .iter()
        .flat_map(|list| list.split(','))
        .filter(|item| !item.is_empty())
    {
        match item.split_once('=').unwrap_or((item, "")) {
            (key, value) if SCHEDULER_NUMBERS.contains(&key) && value.parse::<u32>().is_ok() => {
                settings.set(key, value)
            }
            ("bf_interval", "-1") => settings.set("backfill", "off"),
            ("max_job_bf", value) => settings.set("bf_max_job_test", value),
            (key @ ("defer" | "assoc_limit_stop"), _) => settings.set(key, "on"),
            ("preempt_youngest_first" | "youngest_first", _) => {
                settings.set("preempt_order", "youngest")
            }
            (key, _) => ignored.push(key.to_owned()),
        }
    }
    for flag in text("priorityflags").split(',').filter(|flag| !flag.is_empty()) {
        match flag {
            "no_fair_tree" => settings.set("fairshare", "classic"),
            "fair_tree" => {}
            _ if flag.starts_with("no_normal_") => {
                settings.set("unnormalised", text("priorityflags"))
            }
            _ => ignored.push(format!("PriorityFlags={}", flag.to_ascii_uppercase())),
        }
    }
    let tres = ["weight_cpu", "weight_memory", "weight_gpu"]
        .into_iter()
        .zip(tres_weights(&text("priorityweighttres")));
    tres.filter(|(_, weight)| *weight > 0.0).for_each(|(key, weight)| settings.set(key, weight));
    let (selection, enforced) = (text("selecttypeparameters"), text("accountingstorageenforce"));
    let switches = [
        (text("schedulertype").contains("builtin"), "backfill", "off"),
        (text("prioritytype").contains("basic"), "priority", "basic"),
        (text("priorityfavorsmall") == "yes", "favor_small", "on"),
        (selection.contains("cr_lln"), "least_loaded", "on"),
        (text("preempttype").contains("partition_prio"), "preempt", "partition"),
        (text("preempttype").contains("qos"), "preempt", "qos"),
        (
            pairs.contains_key("clustername")
                && !["limits", "safe", "all"].iter().any(|word| enforced.contains(word)),
            "limits",
            "off",
        ),
    ];
    switches
        .into_iter()
        .filter(|switch| switch.0)
        .for_each(|(_, key, value)| settings.set(key, value));
    if pairs.contains_key("preemptmode") {
        settings.set("preempt_mode", preempt_mode(&text("preemptmode")));
    }
    config.ignores_memory = !selection.is_empty() && !selection.contains("memory");
    config.whole_nodes = text("selecttype").contains("linear");
    ignored.extend(
        ["suspend", "gang"]
            .into_iter()
            .filter(|mode| text("preemptmode").contains(mode))
            .map(|mode| format!("PreemptMode={}", mode.to_ascii_uppercase())),
    );
    let matters = |(key, harmless): &(&str, &[&str])| {
        let value = text(&key.to_ascii_lowercase());
        !value.is_empty() && !harmless.iter().any(|start| value.starts_with(start))
    };
    ignored.extend(UNMODELLED.into_iter().filter(matters).map(|(key, _)| key.to_owned()));
    (settings, ignored)
}
