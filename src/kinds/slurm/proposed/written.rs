//! A `slurm.conf` for an input that came without one, written from what is known of the site.

use super::changed_lines::{Line, lines};
use super::conf::Reading;
use super::merge::config_of;
use crate::kinds::Dataset;
use crate::kinds::slurm::formats::config::settings;
use crate::kinds::slurm::policy::params::{self, PRIORITY, SELECT, Version};
use crate::kinds::slurm::site::natural_order;
use crate::model::slurm::{Measure, Partition, PreemptMode, SlurmConfig};
use crate::model::{NodeGroup, Param, Result, Settings, Time};
use indexmap::IndexMap;

/// By this line, an edited copy of such a file is told from the site's real one.
pub const HEADING: &str = "# Written by Schedarium from the input.";

pub fn conf(dataset: &Dataset) -> Result<String> {
    let stated: Vec<Line> = (dataset.sources.iter())
        .filter(|source| source.format.name.starts_with("scontrol"))
        .flat_map(|source| lines(&source.text))
        .collect();
    let mut own = Vec::new();
    for key in settings::keys() {
        let found = stated.iter().find(|line| line.key() == key.to_lowercase());
        own.extend(found.map(|line| format!("{key}={}", line.value())));
    }
    if own.is_empty() {
        own = settings::written(&dataset.defaults);
    }
    // scontrol prints every default, which would bury the few settings that the site chose.
    own.retain(|line| {
        let is_usual = ["PriorityWeight", "PriorityType", "SelectType", "SchedulerType"];
        is_usual.iter().any(|key| line.starts_with(key)) || !mean_the_same(line, "", dataset)
    });
    let mode = cluster_mode(&own.join("\n"))?;
    let records = records(&config_of(&dataset.simulable()?.cluster), mode, |_| String::new());
    Ok(format!("{HEADING} It holds only what bears on scheduling.\n{}\n{records}", own.join("\n")))
}

/// `real` in the spelling of `own`, which we wrote, so that they differ only where their meanings do.
/// The settings that do not bear on scheduling are left out: nothing says what they were before.
pub fn respelt(dataset: &Dataset, own: &str, real: &str) -> Result<String> {
    let (old_lines, new_lines) = (lines(own), lines(real));
    let mut text = own.lines().next().unwrap_or_default().to_owned() + "\n";
    for key in settings::keys() {
        let [old, new] = [&old_lines, &new_lines].map(|lines| {
            let found = lines.iter().rfind(|line| line.key() == key.to_lowercase());
            found.map_or("", |line| line.text.as_str())
        });
        let line = if mean_the_same(old, new, dataset) { old } else { new };
        if !line.is_empty() {
            text += &format!("{line}\n");
        }
    }
    for line in new_lines.iter().filter(|line| line.key() == "include") {
        text += &format!("{}\n", line.text);
    }
    let is_known = |name: &String| {
        let mut notes = dataset.problems.iter().filter(|note| note.code == "not-modelled");
        notes.any(|note| note.message.contains(name))
    };
    // What the model ignores stays on its partition's line if it is new, so that it is named.
    let ignored = |partition: &str| {
        let subject = format!("partitionname={}", partition.to_lowercase());
        let Some(line) = new_lines.iter().find(|line| line.subject() == subject) else {
            return String::new();
        };
        let mut items = line.items();
        items.retain(|item| !line.unmodelled_in(item).iter().all(is_known));
        items.iter().map(|item| format!(" {item}")).collect()
    };
    let mut config = Reading::of(real)?.config;
    // One that is down in the input's own state as well is the calendar's business.
    let known = &dataset.simulable()?.cluster.accounting().calendar.downtimes;
    for down in std::mem::take(&mut config.accounting.calendar.downtimes) {
        if known.iter().all(|one| one.host != down.host) {
            config.nodes.shift_remove(&down.host);
        }
    }
    config.nodes.sort_by_cached_key(|name, _| natural_order(name));
    Ok(text + &records(&config, cluster_mode(real)?, ignored))
}

fn cluster_mode(text: &str) -> Result<PreemptMode> {
    let mode = Reading::of(text)?.settings.0.remove(params::PREEMPT_MODE.key);
    Ok(mode.as_deref().and_then(PreemptMode::parse).unwrap_or(PreemptMode::Off))
}

/// Of two lines for one setting. An empty one leaves it at Slurm's default.
fn mean_the_same(one: &str, other: &str, dataset: &Dataset) -> bool {
    let is_new = Version::of(&dataset.defaults) >= Version::NEW_DEFAULTS;
    let meaning = |line: &str| {
        let Reading { config, settings, .. } = Reading::of(line).ok()?;
        let mut items = lines(&line.to_lowercase()).first().map(Line::items).unwrap_or_default();
        items.sort();
        // Of what is not modelled, only the words themselves can be compared.
        items.retain(|_| !config.unmodelled.is_empty());
        let memory = (config.ignores_memory, config.default_cpu_memory_mib);
        Some((in_force(&settings, is_new), items, config.accounting, memory))
    };
    meaning(one) == meaning(other)
}

fn in_force(settings: &Settings, is_new: bool) -> Vec<String> {
    let value = |param: &'static Param| match (settings.text(param), is_new) {
        ("by-version", true) => param.default,
        ("by-version", false) if param.key == PRIORITY.key => "basic",
        ("by-version", false) if param.key == SELECT.key => "linear",
        // Slurm's default is not the model's, which counts only once preemption is on.
        _ if param.key == params::PREEMPT_MODE.key && !settings.0.contains_key(param.key) => "off",
        (value, _) => value,
    };
    params::ALL.iter().map(|param| value(param).to_owned()).collect()
}

/// The lines of nodes and partitions. `more` gives further words for a partition's line.
fn records(config: &SlurmConfig, mode: PreemptMode, more: impl Fn(&str) -> String) -> String {
    let mut alike = IndexMap::<String, Vec<&str>>::new();
    for (name, hardware) in &config.nodes {
        alike.entry(node_words(hardware)).or_default().push(name);
    }
    let mut text = String::new();
    for (words, names) in &alike {
        text += &format!("NodeName={} {words}\n", host_list(names));
    }
    let mut partitions = Vec::from_iter(&config.accounting.partitions);
    partitions.sort_by_key(|(name, _)| *name);
    for (name, partition) in partitions {
        let hosts = config.members.get(name).map_or(&[][..], Vec::as_slice);
        let is_all = hosts.iter().any(|host| host.eq_ignore_ascii_case("all"));
        let hosts = rustc_hash::FxHashSet::from_iter(hosts);
        let members = config.nodes.keys().filter(|&node| is_all || hosts.contains(node));
        let members = host_list(&members.map(String::as_str).collect::<Vec<_>>());
        let words = partition_words(partition, mode);
        text += &format!("PartitionName={name} Nodes={members}{words}{}\n", more(name));
    }
    text
}

fn node_words(node: &NodeGroup) -> String {
    let mut words = format!("CPUs={}", node.cpu_milli / 1000);
    if node.memory_mib > 0 {
        words += &format!(" RealMemory={}", node.memory_mib);
    }
    if node.gpus > 0 {
        let model = node.model.to_lowercase();
        let each: Vec<String> = match &node.model_counts[..] {
            [] if model.is_empty() => vec![format!("gpu:{}", node.gpus)],
            [] => vec![format!("gpu:{model}:{}", node.gpus)],
            counts => {
                model.split('|').zip(counts).map(|(own, n)| format!("gpu:{own}:{n}")).collect()
            }
        };
        words += &format!(" Gres={}", each.join(","));
    }
    // The reader adds features of its own for shared GPUs.
    let mut features: Vec<&str> = node.features.iter().map(String::as_str).collect();
    features.retain(|feature| !feature.starts_with("gres/"));
    features.sort_unstable();
    if !features.is_empty() {
        words += &format!(" Features={}", features.join(","));
    }
    if node.weight != 1 {
        words += &format!(" Weight={}", node.weight);
    }
    words
}

/// `mode` is the cluster's, which a partition need not repeat.
fn partition_words(partition: &Partition, mode: PreemptMode) -> String {
    let limit = |measure| {
        partition.limits.iter().find(|limit| limit.measure == measure).map(|limit| limit.amount)
    };
    let longest = limit(Measure::MinutesAhead).map(|minutes| Time::from_seconds(minutes * 60.0));
    let number = |value: u32| (value != 1).then(|| value.to_string());
    let switch = |is_on: bool, value: &str| is_on.then(|| value.to_owned());
    let weights = partition.billing.iter().map(|(name, weight)| match name.as_str() {
        "mem" => format!("mem={}G", weight * 1024.0),
        _ => format!("{name}={weight}"),
    });
    let own_mode = partition.preempt_mode.filter(|&own| own != mode);
    let pairs = [
        ("MaxTime", longest.map(clock)),
        ("DefaultTime", partition.default_limit.filter(|&own| Some(own) != longest).map(clock)),
        ("DefMemPerCPU", partition.default_cpu_memory_mib.map(|mib| mib.to_string())),
        ("MaxNodes", limit(Measure::Held).map(|nodes| nodes.to_string())),
        ("MinNodes", limit(Measure::Least).map(|nodes| nodes.to_string())),
        ("PriorityTier", number(partition.tier)),
        ("PriorityJobFactor", number(partition.job_factor)),
        ("QOS", switch(!partition.qos.is_empty(), &partition.qos)),
        ("OverSubscribe", switch(partition.exclusive, "EXCLUSIVE")),
        ("LLN", switch(partition.least_loaded, "YES")),
        ("State", switch(partition.is_down, "DOWN")),
        ("PreemptMode", own_mode.map(|own| own.name().to_uppercase())),
        (
            "GraceTime",
            switch(partition.grace > Time::ZERO, &partition.grace.as_seconds().to_string()),
        ),
        (
            "TRESBillingWeights",
            switch(!partition.billing.is_empty(), &Vec::from_iter(weights).join(",")),
        ),
    ];
    pairs.into_iter().filter_map(|(key, value)| Some(format!(" {key}={}", value?))).collect()
}

/// `1-12:00:00`.
fn clock(time: Time) -> String {
    let seconds = time.as_seconds().round() as i64;
    let days = if seconds >= 86_400 { format!("{}-", seconds / 86_400) } else { String::new() };
    format!("{days}{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

/// Folds names that are in their natural order into `cpu[01-03,07],login`.
fn host_list(names: &[&str]) -> String {
    let split: Vec<(&str, &str)> = (names.iter())
        .map(|name| name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len()))
        .collect();
    let follows = |(_, last): &(&str, &str), (_, next): &(&str, &str)| {
        let width = last.len();
        last.parse::<u32>().is_ok_and(|last| format!("{:0width$}", u64::from(last) + 1) == *next)
    };
    let fold = |group: &[(&str, &str)]| {
        if let [(stem, number)] = group {
            return format!("{stem}{number}");
        }
        let ranges = group.chunk_by(follows).map(|run| match run {
            [first, .., last] => format!("{}-{}", first.1, last.1),
            _ => run[0].1.to_owned(),
        });
        format!("{}[{}]", group[0].0, ranges.collect::<Vec<_>>().join(","))
    };
    let is_numbered = |name: &(&str, &str)| name.1.parse::<u32>().is_ok();
    let groups = split.chunk_by(|a, b| a.0 == b.0 && is_numbered(a) && is_numbered(b));
    groups.map(fold).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::slurm::formats::config::syntax;

    #[test]
    fn a_folded_list_expands_to_the_same_names() {
        let names =
            ["c", "c8", "c9", "c10", "c012", "c013", "c099", "c100", "login", "r1n1", "r2n1"];
        let folded = host_list(&names);
        assert_eq!(folded, "c,c[8-10,012-013,099-100],login,r1n1,r2n1");
        assert_eq!(syntax::host_list(&folded, &mut Default::default()).unwrap(), names);
    }
}
