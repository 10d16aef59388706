//! What advice may change about a Slurm site. The values to try follow from the site's own.

use super::conf_edit::{self, host_ranges};
use super::policy::{self, params::*};
use crate::analysis::bottleneck;
use crate::model::slurm::{Measure, Scope};
use crate::model::units::number;
use crate::model::{JobId, Param, RunData, Settings, Time};
use crate::what_if::changes::{Change, Knob, Present};
use crate::what_if::hardware::{self, PARTITIONS};
use std::collections::{BTreeMap, BTreeSet};

/// The partitions in which jobs wait most may borrow nodes, from the largest node groups.
const MOST_BORROWERS: usize = 3;
const MOST_LENDERS: usize = 8;
/// Slurm's bounds: priorities are sums of weights in 32 bits, and backfill looks 30 days ahead at most.
const MOST_WEIGHT: f64 = 4e8;
const MOST_WINDOW_MIN: f64 = 43_200.0;

pub fn all(present: &Present) -> Vec<Knob> {
    if present.policy != policy::ENTRY.name {
        return Vec::new();
    }
    let mut knobs = priority(present);
    knobs.extend(backfill(present));
    knobs.extend(limits(present));
    knobs.extend(default_times(present.data));
    knobs.extend(partitions(present));
    knobs.retain(|knob| !knob.changes.is_empty());
    knobs
}

fn knob(topic: &'static str, key: &str, changes: impl IntoIterator<Item = Change>) -> Knob {
    Knob { key: key.to_owned(), topic, changes: changes.into_iter().collect() }
}

/// As whole numbers, each once, and without the present one.
fn others(now: f64, values: &[f64]) -> BTreeSet<u64> {
    values.iter().map(|value| value.round() as u64).filter(|&value| value as f64 != now).collect()
}

fn moved(name: &str, from: &str, to: &str, rises: bool) -> Change {
    Change::new(format!("{} {name} from {from} to {to}.", if rises { "Raise" } else { "Lower" }))
}

/// As `slurm.conf` writes minutes.
fn clock(minutes: u64) -> String {
    match (minutes / 1440, minutes / 60 % 24, minutes % 60) {
        (0, hours, minutes) => format!("{hours:02}:{minutes:02}:00"),
        (days, hours, minutes) => format!("{days}-{hours:02}:{minutes:02}:00"),
    }
}

fn priority(&Present { data, settings, .. }: &Present) -> Vec<Knob> {
    let weights = [WEIGHT_FAIRSHARE, WEIGHT_AGE, WEIGHT_JOB_SIZE, WEIGHT_QOS, WEIGHT_PARTITION];
    let top = weights.iter().map(|weight| settings.number(weight)).fold(1000.0, f64::max);
    let [low, high] = [top / 10.0, (top * 10.0).min(MOST_WEIGHT)];
    let own = |name: &'static str, param: Param, values: &[f64], show: fn(u64) -> String| {
        let now = settings.number(&param);
        let change = |value: u64| {
            moved(name, &show(now as u64), &show(value), value as f64 > now)
                .setting(param.key, value)
                .editing(move |text| conf_edit::set(text, name, &show(value)))
        };
        knob("priority", param.key, others(now, values).into_iter().map(change))
    };
    // Fair share and age are never turned off: they are what keeps a job from starving.
    let weight = |name, param| own(name, param, &[low, top, high], |value| value.to_string());
    let period = |name, param: Param| {
        let now = settings.number(&param);
        own(name, param, &[(now / 7.0).max(now.min(60.0)), now * 4.0], clock)
    };
    let rules = data.cluster.accounting();
    let differ = |values: BTreeSet<u32>| values.len() > 1;
    let mut knobs = vec![
        weight("PriorityWeightFairshare", WEIGHT_FAIRSHARE),
        weight("PriorityWeightAge", WEIGHT_AGE),
        job_size(settings, &[top, high]),
        period("PriorityDecayHalfLife", HALF_LIFE),
        period("PriorityMaxAge", MAX_AGE),
    ];
    if differ(rules.qos.values().map(|qos| qos.priority).collect()) {
        knobs.push(weight("PriorityWeightQOS", WEIGHT_QOS));
    }
    if differ(rules.partitions.values().map(|partition| partition.job_factor).collect()) {
        knobs.push(weight("PriorityWeightPartition", WEIGHT_PARTITION));
    }
    let is_basic = match settings.text(&PRIORITY) {
        "by-version" => Version::of(settings) < Version::NEW_DEFAULTS,
        kind => kind == "basic",
    };
    if is_basic {
        for change in knobs.iter_mut().flat_map(|knob| &mut knob.changes) {
            change.sentence += " This takes PriorityType=priority/multifactor.";
            *change = (change.clone().setting(PRIORITY.key, "multifactor"))
                .editing(|text| conf_edit::set(text, "PriorityType", "priority/multifactor"));
        }
    }
    knobs
}

/// The job-size factor's weight, and which jobs it favours.
fn job_size(settings: &Settings, weights: &[f64]) -> Knob {
    const RELATIVE: &str = "small_relative_to_time";
    let is_relative = has_flag(settings, RELATIVE);
    let now = (settings.number(&WEIGHT_JOB_SIZE) as u64, settings.text(&FAVOR_SMALL) == "on");
    let change = |weight: u64, small: bool, adds_flag: bool| {
        let mut lines = vec![("PriorityWeightJobSize", weight.to_string())];
        let mut change = Change::default().setting(WEIGHT_JOB_SIZE.key, weight);
        if small != now.1 {
            lines.push(("PriorityFavorSmall", if small { "YES" } else { "NO" }.into()));
            change = change.setting(FAVOR_SMALL.key, if small { "on" } else { "off" });
        }
        let mut named: Vec<String> = lines.iter().map(|(key, to)| format!("{key}={to}")).collect();
        for (key, value) in lines {
            change = change.editing(move |text| conf_edit::set(text, key, &value));
        }
        if adds_flag {
            let (flag, flags) =
                (RELATIVE.to_uppercase(), format!("{},{RELATIVE}", settings.text(&FLAGS)));
            named.push(format!("{flag} in PriorityFlags"));
            change = (change.setting(FLAGS.key, flags.trim_start_matches(',')))
                .editing(move |text| conf_edit::set_item(text, "PriorityFlags", &flag));
        }
        let aim = match (small, adds_flag || is_relative) {
            _ if weight == 0 => "Give job size no weight",
            (true, _) => "Favour small jobs",
            (false, true) => "Favour jobs that are short for their size",
            (false, false) => "Favour large jobs",
        };
        Change { sentence: format!("{aim}: set {}.", named.join(" and ")), ..change }
    };
    let mut changes = Vec::from_iter((now.0 > 0).then(|| change(0, now.1, false)));
    for weight in others(f64::NAN, weights) {
        let ways = [true, false].into_iter().filter(|&small| (weight, small) != now);
        changes.extend(ways.map(|small| change(weight, small, false)));
        changes.extend((!is_relative).then(|| change(weight, false, true)));
    }
    knob("priority", WEIGHT_JOB_SIZE.key, changes)
}

fn backfill(&Present { data, settings, .. }: &Present) -> Vec<Knob> {
    let item = |param: Param, values: &[f64]| {
        let now = settings.number(&param);
        let change = |value: u64| {
            let item = format!("{}={value}", param.key);
            Change::new(format!("Set {item} in SchedulerParameters; it is now {now}."))
                .setting(param.key, value)
                .editing(move |text| conf_edit::set_item(text, "SchedulerParameters", &item))
        };
        knob("backfill", param.key, others(now, values).into_iter().map(change))
    };
    let depth = item(QUEUE_DEPTH, &[settings.number(&QUEUE_DEPTH).max(1000.0)]);
    if settings.text(&BACKFILL) == "off" {
        let interval = format!("{}={}", BF_INTERVAL.key, settings.number(&BF_INTERVAL));
        let on = Change::new("Turn backfill on: set SchedulerType=sched/backfill.".into())
            .setting(BACKFILL.key, "on")
            .editing(|text| conf_edit::set(text, "SchedulerType", "sched/backfill"))
            .editing(move |text| text.replace("bf_interval=-1", &interval));
        return vec![knob("backfill", BACKFILL.key, [on]), depth];
    }
    let longest = data.workload.jobs.iter().map(|job| job.estimate).max().unwrap_or_default();
    let hours = (longest.as_seconds() / 3600.0).ceil().max(1.0);
    let window = [60.0 * hours, 120.0 * hours].map(|minutes| minutes.min(MOST_WINDOW_MIN));
    vec![
        item(BF_WINDOW, &window),
        item(BF_RESOLUTION, &[60.0, 600.0]),
        item(BF_INTERVAL, &[settings.number(&BF_INTERVAL).min(15.0)]),
        item(BF_MAX_TEST, &[settings.number(&BF_MAX_TEST).max(2000.0)]),
        item(BF_MAX_USER, &[0.0, 5.0, 20.0]),
        item(BF_MIN_AGE, &[0.0, 1800.0, 14_400.0]),
        item(BF_PARTITION_BOOKINGS, &[0.0, 1.0, 5.0]),
        depth,
    ]
}

/// These live in the accounting database, so each comes with a command in place of an edit.
fn limits(&Present { data, settings, .. }: &Present) -> Vec<Knob> {
    let (rules, workload) = (data.cluster.accounting(), &data.workload);
    let of_qos = rules.qos.values().flat_map(|qos| &qos.limits);
    let mut present = of_qos.chain(rules.associations.iter().flat_map(|row| &row.limits));
    let is_enforced = settings.text(&LIMITS) != "off";
    if is_enforced && present.any(|own| own.scope != Scope::Job && own.measure == Measure::Held) {
        let change = |factor: f64| Change {
            command: Some(format!(
                "With sacctmgr, multiply each limit of the QOS and associations by {factor}."
            )),
            ..Change::new(format!("Raise the limits of QOS and associations to {factor} times."))
                .setting(LIMIT_SCALE.key, factor * settings.number(&LIMIT_SCALE))
        };
        return vec![knob("limits", LIMIT_SCALE.key, [1.5, 3.0].map(change))];
    }
    // Slurm counts a user's jobs in each QOS apart, which is the same only if nobody uses two.
    let Some(jobs) = workload.slurm() else { return Vec::new() };
    let mut used = BTreeMap::new();
    for job in &workload.jobs {
        let qos = jobs.jobs[job.row as usize].qos;
        if *used.entry(job.user).or_insert(qos) != qos {
            return Vec::new();
        }
    }
    let name = |&qos: &u32| jobs.qos.get_index(qos as usize).filter(|name| !name.is_empty());
    let names: BTreeSet<&str> =
        used.values().map(|qos| name(qos).map_or("normal", |own| own)).collect();
    let names = Vec::from_iter(names).join(",");
    let enforce = if is_enforced { "" } else { " (with limits in AccountingStorageEnforce)" };
    let cap = |param: Param, tres: &str, noun: &str, whole: i64, asks: &dyn Fn(JobId) -> i64| {
        // A cap below the largest job would refuse it.
        let largest = workload.ids().map(asks).max().unwrap_or(0) as f64 / 1000.0;
        let caps =
            [0.125, 0.25, 0.5].map(|part| (part * whole as f64 / 1000.0).max(largest).ceil());
        let change = |most: u64| Change {
            command: Some(format!(
                "sacctmgr modify qos where name={names} set MaxTRESPerUser={tres}={most}{enforce}"
            )),
            ..Change::new(format!("Cap each user at {} {noun} at once.", number(most as f64)))
                .setting(param.key, most)
        };
        knob("limits", param.key, others(0.0, &caps).into_iter().map(change))
    };
    let [cpu_milli, _, gpu_milli] = data.cluster.capacity();
    let cpus = |job| workload.shape(job).cpu_milli * i64::from(workload.shape(job).nodes);
    let gpus = |job| workload.shape(job).total_gpu_milli();
    vec![
        cap(MAX_CPUS_PER_USER, "cpu", "CPUs", cpu_milli, &cpus),
        cap(MAX_GPUS_PER_USER, "gres/gpu", "GPUs", gpu_milli, &gpus),
    ]
}

/// For the jobs that name no time limit. None of them ran longer than any default that is tried.
fn default_times(RunData { workload, .. }: &RunData) -> Vec<Knob> {
    let Some(jobs) = workload.slurm() else { return Vec::new() };
    // By partition: the longest run of such a job, and the longest that one was expected to take.
    let mut longest = BTreeMap::<&str, [Time; 2]>::new();
    for job in workload.jobs.iter().filter(|job| jobs.jobs[job.row as usize].limit.is_none()) {
        if let Some(partition) = workload.shapes[job.shape.index()].partition() {
            let [ran, expected] = longest.entry(partition).or_default();
            (*ran, *expected) = (job.runtime.max(*ran), job.estimate.max(*expected));
        }
    }
    let of_partition = |(name, [ran, expected]): (&str, [Time; 2])| {
        let hours = [1.0, 2.0].map(|margin| (margin * ran.as_seconds() / 3600.0).floor() + 1.0);
        let shorter = others(0.0, &hours).into_iter().map(|hours| 60 * hours);
        let change = |minutes: u64| {
            let (name, time) = (name.to_owned(), clock(minutes));
            Change::new(format!("Set DefaultTime={time} in the partition {name}.")).editing(
                move |text| conf_edit::in_partition(text, &name, "DefaultTime", |_| time.clone()),
            )
        };
        let shorter = shorter.filter(|&minutes| 60.0 * (minutes as f64) < expected.as_seconds());
        knob("times", &format!("default_time.{name}"), shorter.map(change))
    };
    longest.into_iter().map(of_partition).collect()
}

fn partitions(&Present { data, settings, .. }: &Present) -> Vec<Knob> {
    let cluster = &data.cluster;
    let waiting = bottleneck::waiting_by_partition(data, |_| true);
    let borrowers: Vec<&str> = waiting.iter().map(|sum| sum.0).take(MOST_BORROWERS).collect();
    let mut lenders: Vec<(usize, usize)> = cluster.group_sizes().into_iter().enumerate().collect();
    lenders.retain(|&(group, size)| size > 0 && !cluster.groups[group].partitions.is_empty());
    lenders.sort_by_key(|lender| std::cmp::Reverse(lender.1));
    let lend = |&(position, _): &(usize, usize)| {
        let (group, nodes) = (&cluster.groups[position], cluster.nodes.iter());
        let hosts = host_ranges(nodes.filter(|own| own.group == position).map(|own| &*own.name));
        let key = hardware::group_key(&group.name, &PARTITIONS);
        let change = |to: &&str| {
            let (to, hosts) = (to.to_string(), hosts.clone());
            Change::new(format!("Add the nodes {hosts} to the partition {to} as well."))
                .setting(&key, format!("{},{to}", group.partitions.join(",")))
                .editing(move |text| conf_edit::add_to_partition(text, &to, &hosts))
        };
        let is_new =
            |name: &&&str| !name.is_empty() && !group.partitions.iter().any(|own| own == **name);
        knob("partitions", &key, borrowers.iter().filter(is_new).map(change))
    };
    let mut knobs: Vec<Knob> = lenders.iter().take(MOST_LENDERS).map(lend).collect();
    // Where tiers decide who is preempted, they are a matter of who owns the nodes.
    if settings.text(&PREEMPT) != "partition" {
        knobs.extend(borrowers.iter().filter_map(|name| tier(data, name)));
    }
    knobs
}

/// Puts a partition ahead of those that it shares nodes with.
fn tier(RunData { cluster, .. }: &RunData, name: &str) -> Option<Knob> {
    let tier_of = |name: &str| Some(cluster.accounting().partitions.get(name)?.tier);
    let shared =
        cluster.groups.iter().filter(|group| group.partitions.iter().any(|own| own == name));
    let rivals = shared.flat_map(|group| &group.partitions).filter(|other| *other != name);
    let (now, above) = (tier_of(name)?, rivals.filter_map(|other| tier_of(other)).max()? + 1);
    let own = name.to_owned();
    let change =
        moved(&format!("the PriorityTier of {name}"), &now.to_string(), &above.to_string(), true)
            .editing(move |text| {
                conf_edit::in_partition(text, &own, "PriorityTier", |_| above.to_string())
            });
    (now < above).then(|| knob("partitions", &format!("tier.{name}"), [change]))
}
