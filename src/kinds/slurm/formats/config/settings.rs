//! From Slurm's settings to those of the `slurm` policy.

use super::conf::Pairs;
use super::syntax;
use crate::kinds::slurm::policy::params::*;
use crate::model::slurm::{PreemptMode, SlurmConfig};
use crate::model::{Note, Param, Settings};
use crate::read::values;

/// Slurm's key, and ours.
const NUMBERS: [(&str, Param); 9] = [
    ("PriorityWeightAge", WEIGHT_AGE),
    ("PriorityWeightFairshare", WEIGHT_FAIRSHARE),
    ("PriorityWeightJobSize", WEIGHT_JOB_SIZE),
    ("PriorityWeightPartition", WEIGHT_PARTITION),
    ("PriorityWeightQOS", WEIGHT_QOS),
    ("PriorityWeightAssoc", WEIGHT_ASSOC),
    ("FairShareDampeningFactor", DAMPENING),
    ("KillWait", KILL_WAIT),
    ("OverTimeLimit", OVER_TIME_LIMIT),
];
const DURATIONS: [(&str, Param); 4] = [
    ("PriorityDecayHalfLife", HALF_LIFE),
    ("PriorityMaxAge", MAX_AGE),
    ("PriorityCalcPeriod", CALC_PERIOD),
    ("PreemptExemptTime", PREEMPT_EXEMPT),
];
/// The `SchedulerParameters` that keep their names, with the most that Slurm accepts.
const SCHEDULER_NUMBERS: [(Param, u32); 21] = [
    (QUEUE_DEPTH, u32::MAX),
    (PARTITION_DEPTH, u32::MAX),
    (SCHED_INTERVAL, u32::MAX),
    (SCHED_DELAY, u32::MAX),
    (SCHED_MAX_START, u32::MAX),
    (BF_INTERVAL, 10_800),
    (BF_WINDOW, 43_200),
    (BF_RESOLUTION, 3600),
    (BF_WINDOW_LINEAR, u32::MAX),
    (BF_MAX_TEST, 1_000_000),
    (BF_MAX_USER, u32::MAX),
    (BF_MAX_ASSOC, u32::MAX),
    (BF_MAX_PARTITION, u32::MAX),
    (BF_MAX_USER_PARTITION, u32::MAX),
    (BF_MAX_ARRAY, 1000),
    (BF_PARTITION_BOOKINGS, 100_000),
    (BF_NODE_SPACE, 2_000_000),
    (BF_MAX_START, 10_000),
    (BF_MIN_AGE, 2_592_000),
    (BF_MIN_PRIORITY, u32::MAX),
    (PREEMPT_REORDER, u32::MAX),
];
const SCHEDULER_SWITCHES: [Param; 4] = [DEFER, ASSOC_LIMIT_STOP, BF_ONE_BOOKING, PREEMPT_STRICT];
/// Settings that name a plugin or a mode, with a word from each value that Slurm knows, and what ours becomes.
type Choice = (&'static str, Param, &'static [(&'static str, &'static str)]);
const CHOICES: [Choice; 7] = [
    ("SchedulerType", BACKFILL, &[("builtin", "off"), ("backfill", "on")]),
    ("PriorityType", PRIORITY, &[("basic", "basic"), ("multifactor", "multifactor")]),
    ("SelectType", SELECT, &[("linear", "linear"), ("cons_", "cons_tres"), ("cray", "cons_tres")]),
    ("PreemptType", PREEMPT, &[("partition_prio", "partition"), ("qos", "qos"), ("none", "off")]),
    (
        "PriorityFavorSmall",
        FAVOR_SMALL,
        &[
            ("yes", "on"),
            ("true", "on"),
            ("1", "on"),
            ("no", "off"),
            ("false", "off"),
            ("0", "off"),
        ],
    ),
    ("JobRequeue", JOB_REQUEUE, &[("0", "off"), ("1", "on")]),
    (
        "PriorityUsageResetPeriod",
        USAGE_RESET,
        &[
            ("daily", "daily"),
            ("weekly", "weekly"),
            ("monthly", "monthly"),
            ("quarterly", "quarterly"),
            ("yearly", "yearly"),
            ("now", "none"),
        ],
    ),
];
/// Settings that change scheduling and are not modelled, with the beginnings of their harmless values.
const UNMODELLED: [(&str, &[&str]); 6] = [
    ("TopologyPlugin", &["topology/none", "topology/default", "topology/flat"]),
    ("CompleteWait", &["0"]),
    ("PrioritySiteFactorPlugin", &["site_factor/none"]),
    ("MCSPlugin", &["mcs/none"]),
    ("SuspendTime", &["infinite", "-1"]),
    ("JobSubmitPlugins", &[]),
];

/// The other settings that are read, and whether a change to one is simulated: the log's jobs keep their memory.
const OTHERS: [(&str, bool); 9] = [
    ("SchedulerParameters", true),
    ("SelectTypeParameters", true),
    ("PriorityFlags", true),
    ("PriorityWeightTRES", true),
    ("PreemptMode", true),
    ("PreemptParameters", true),
    ("AccountingStorageEnforce", true),
    ("Licenses", true),
    ("DefMemPerCPU", false),
];

fn all_keys() -> impl Iterator<Item = (&'static str, bool)> {
    let ours = CHOICES.iter().map(|choice| choice.0);
    let ours = ours.chain(NUMBERS.iter().chain(&DURATIONS).map(|number| number.0));
    ours.map(|key| (key, true)).chain(OTHERS).chain(UNMODELLED.map(|(key, _)| (key, false)))
}

/// All that bear on scheduling, as Slurm spells them.
pub fn keys() -> impl Iterator<Item = &'static str> {
    all_keys().map(|key| key.0)
}

pub fn is_read(key: &str) -> bool {
    keys().any(|own| own.eq_ignore_ascii_case(key))
}

pub fn is_simulated(key: &str) -> bool {
    all_keys().any(|(own, is_simulated)| is_simulated && own.eq_ignore_ascii_case(key))
}

/// The lines that say what the model does where no file sets it up, with the weights of `settings`.
pub fn written(settings: &Settings) -> Vec<String> {
    let usual = [
        "SchedulerType=sched/backfill",
        "PriorityType=priority/multifactor",
        "SelectType=select/cons_tres",
        "AccountingStorageEnforce=associations,limits,qos",
    ];
    let weights = NUMBERS.iter().map(|(key, param)| format!("{key}={}", settings.text(param)));
    usual.map(String::from).into_iter().chain(weights).collect()
}

/// The weights in `CPU=1,Mem=0.25G,GRES/gpu=8`, by name in lower case. That of memory is for a MiB.
pub fn tres_weights(text: &str) -> Option<Vec<(String, f64)>> {
    let per_mib =
        [("t", 1024.0 * 1024.0), ("g", 1024.0), ("m", 1.0), ("k", 1.0 / 1024.0), ("", 1.0)];
    let weight = |item: &str| {
        let item = item.to_ascii_lowercase();
        let (name, value) = item.split_once('=')?;
        let weight = per_mib
            .into_iter()
            .find_map(|(unit, mib)| Some(value.strip_suffix(unit)?.parse::<f64>().ok()? / mib))?;
        (0.0..1e12).contains(&weight).then(|| (name.trim().to_owned(), weight))
    };
    syntax::split_list(text).map(weight).collect()
}

/// The values of a file that could not be used, each as `Key=value` with the reason.
#[derive(Default)]
pub struct Unusable(Vec<String>);

impl Unusable {
    pub fn add(&mut self, key: &str, value: &str, wanted: &str) {
        self.0.push(format!("{key}={value} is not {wanted}"));
    }

    pub fn note(self) -> Option<Note> {
        const NAMED: usize = 20;
        let more = if self.0.len() > NAMED {
            format!("; and {} more", self.0.len() - NAMED)
        } else {
            String::new()
        };
        let named = self.0[..self.0.len().min(NAMED)].join("; ");
        (!named.is_empty()).then(|| {
            Note::new(
                "unusable-settings",
                format!("{named}{more}. Slurm's default is used for each"),
            )
        })
    }
}

struct Reading<'a> {
    pairs: &'a Pairs,
    settings: Settings,
    config: &'a mut SlurmConfig,
    unusable: &'a mut Unusable,
}

pub fn read(pairs: &Pairs, config: &mut SlurmConfig, unusable: &mut Unusable) -> Settings {
    let mut reading = Reading { pairs, settings: Settings::default(), config, unusable };
    reading.numbers();
    reading.choices();
    reading.scheduler_parameters();
    reading.priority();
    reading.resources();
    reading.settings
}

impl Reading<'_> {
    /// In lower case; empty if it is not set.
    fn text(&self, key: &str) -> String {
        self.pairs
            .get(&key.to_ascii_lowercase())
            .map(|value| value.to_ascii_lowercase())
            .unwrap_or_default()
    }

    fn ignore(&mut self, name: impl Into<String>) {
        self.config.unmodelled.insert(name.into());
    }

    /// `written` is the value as the file has it, and `number` what that means in the setting's unit.
    fn set(&mut self, key: &str, written: &str, param: &Param, number: Option<f64>, wanted: &str) {
        match number.and_then(|number| param.check(key, &number.to_string()).ok()) {
            Some(value) => self.settings.set(param.key, value),
            None if written.is_empty() => {}
            None => self.unusable.add(key, written, wanted),
        }
    }

    fn numbers(&mut self) {
        for (key, param) in NUMBERS {
            let text = self.text(key);
            let number = if ["unlimited", "infinite"].contains(&&*text)
                && param.key == OVER_TIME_LIMIT.key
            {
                Some(525_600.0)
            } else {
                text.parse().ok()
            };
            self.set(key, &text, &param, number, "a whole number in its range");
        }
        for (key, param) in DURATIONS {
            let text = self.text(key);
            let minutes = if text == "-1" {
                Some(0.0)
            } else {
                values::clock_duration(&text).map(|time| time.as_seconds() / 60.0)
            };
            self.set(key, &text, &param, minutes, "a time in its range");
        }
    }

    fn choices(&mut self) {
        let is_whole = self.pairs.contains_key("clustername");
        if is_whole {
            self.settings.set(PRIORITY.key, "by-version");
            self.settings.set(SELECT.key, "by-version");
        }
        for (key, param, values) in CHOICES {
            let text = self.text(key);
            match values.iter().find(|(word, _)| text.contains(word)) {
                Some((_, ours)) => self.settings.set(param.key, ours),
                None if text.is_empty() => {}
                None => self.unusable.add(key, &text, "a value that Slurm knows"),
            }
        }
        let (enforced, mode) = (self.text("AccountingStorageEnforce"), self.text("PreemptMode"));
        if enforced.contains("safe") || enforced.contains("all") {
            self.settings.set(LIMITS.key, "safe");
        } else if (is_whole || !enforced.is_empty()) && !enforced.contains("limits") {
            self.settings.set(LIMITS.key, "off");
        }
        if !mode.is_empty() {
            self.settings.set(
                PREEMPT_MODE.key,
                PreemptMode::parse(&mode).unwrap_or(PreemptMode::Off).name(),
            );
        }
        if mode.contains("gang") && !mode.contains("suspend") {
            self.ignore("PreemptMode=GANG");
        }
        if mode.contains("within") {
            self.ignore("PreemptMode=WITHIN");
        }
        for (key, harmless) in UNMODELLED {
            let value = self.text(key);
            if !value.is_empty() && !harmless.iter().any(|start| value.starts_with(start)) {
                self.ignore(key);
            }
        }
        if Version::parse(&self.text("SLURM_VERSION")).is_some() {
            self.settings.set(VERSION.key, self.text("SLURM_VERSION"));
        }
    }

    fn scheduler_parameters(&mut self) {
        for item in [self.text("SchedulerParameters"), self.text("PreemptParameters")]
            .iter()
            .flat_map(|list| syntax::split_list(list))
        {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            let key = match key {
                "max_job_bf" => BF_MAX_TEST.key,
                "reorder_count" => PREEMPT_REORDER.key,
                "strict_order" => PREEMPT_STRICT.key,
                key => key,
            };
            match (key, value) {
                ("bf_interval", "-1") => self.settings.set(BACKFILL.key, "off"),
                ("sched_interval", "-1") => self.ignore(item),
                ("preempt_youngest_first" | "youngest_first", _) => {
                    self.settings.set(PREEMPT_ORDER.key, "youngest")
                }
                _ if SCHEDULER_SWITCHES.iter().any(|switch| switch.key == key) => {
                    self.settings.set(key, "on")
                }
                _ => match SCHEDULER_NUMBERS.iter().find(|(param, _)| param.key == key) {
                    Some((param, most)) => {
                        let number = value
                            .parse::<u32>()
                            .ok()
                            .filter(|number| number <= most)
                            .map(f64::from);
                        self.set(key, value, param, number, "a whole number in its range");
                    }
                    None => self.ignore(key),
                },
            }
        }
    }

    fn priority(&mut self) {
        let flags = self.text("PriorityFlags");
        for flag in syntax::split_list(&flags) {
            match flag {
                "no_fair_tree" => self.settings.set(FAIRSHARE.key, "classic"),
                "fair_tree" => {}
                "accrue_always" | "max_tres" | "small_relative_to_time" => {
                    self.settings.set(FLAGS.key, &flags)
                }
                _ if flag.starts_with("no_normal_") => self.settings.set(FLAGS.key, &flags),
                _ => self.ignore(format!("PriorityFlags={}", flag.to_ascii_uppercase())),
            }
        }
        let text = self.text("PriorityWeightTRES");
        let Some(weights) = tres_weights(&text) else {
            return self.unusable.add("PriorityWeightTRES", &text, "a list of weights");
        };
        for (name, weight) in weights.into_iter().filter(|weight| weight.1 > 0.0) {
            match name.as_str() {
                "cpu" => self.settings.set(WEIGHT_CPU.key, weight),
                "mem" => self.settings.set(WEIGHT_MEMORY.key, weight),
                "gres/gpu" => self.settings.set(WEIGHT_GPU.key, weight),
                _ => self.config.accounting.tres_weights.push((name, weight)),
            }
        }
    }

    fn resources(&mut self) {
        let selection = self.text("SelectTypeParameters");
        if selection.contains("cr_lln") {
            self.settings.set(LEAST_LOADED.key, "on");
        }
        if selection.contains("cr_pack_nodes") {
            self.ignore("CR_Pack_Nodes");
        }
        self.config.ignores_memory = !selection.is_empty() && !selection.contains("memory");
        self.config.default_cpu_memory_mib = self.text("DefMemPerCPU").parse().ok();
        for item in syntax::split_list(&self.text("Licenses")) {
            match syntax::licence(item) {
                Some((name, count)) => {
                    _ = self.config.accounting.licences.insert(name, count.into())
                }
                None => self.unusable.add("Licenses", item, "a name and a count"),
            }
        }
    }
}
