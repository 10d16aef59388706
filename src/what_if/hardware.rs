//! What-ifs on the machines: another size, other node groups, an outage.

use crate::generate::presets;
use crate::model::{
    Cluster, Error, MAX_GPUS_PER_NODE, MAX_NODES, NodeGroup, Outage, Param, ParamKind, Result,
    Settings, Span, Time, param, unknown_name,
};
use indexmap::IndexMap;

const HOURS: ParamKind = ParamKind::Number { min: 0.0, max: 1e6 };
const NODE_COUNT: ParamKind = ParamKind::Integer { min: 0, max: 200_000 };

pub const PROCESSORS: Param = param(
    "processors",
    "Processors",
    "The size of the machine.",
    ParamKind::Integer { min: 1, max: 1_000_000_000 },
    "",
);
pub const NODE_SHARE: Param = param(
    "node_share",
    "Share of the nodes",
    "Keeps this part of the cluster, evenly from every kind of node.",
    ParamKind::Number { min: 0.0001, max: 1.0 },
    "1",
);
pub const BASELINE: Param = param(
    "baseline",
    "Baseline load",
    "The share of each node's CPU and memory that is always taken, if not as the input says.",
    ParamKind::Number { min: 0.0, max: 1.0 },
    "",
);
pub const OUTAGE_NODES: Param = param(
    "outage_nodes",
    "Nodes down",
    "This many nodes, from the first on, go down. Their jobs queue again.",
    NODE_COUNT,
    "0",
);
const OUTAGE_START: Param =
    param("outage_start_h", "From hour", "Hours after the first submission.", HOURS, "12");
const OUTAGE_LENGTH: Param =
    param("outage_hours", "For hours", "How long the nodes stay down.", HOURS, "4");
pub const OUTAGE_PARAMS: &[Param] = &[OUTAGE_NODES, OUTAGE_START, OUTAGE_LENGTH];

pub const COUNT: Param = param("count", "Nodes", "How many nodes the group has.", NODE_COUNT, "");
pub const CPUS: Param =
    param("cpus", "CPUs", "CPUs in each node.", ParamKind::Number { min: 0.0, max: 1e5 }, "");
pub const MEMORY: Param = param(
    "memory_gib",
    "Memory (GiB)",
    "Memory in each node.",
    ParamKind::Number { min: 0.0, max: 1e6 },
    "",
);
pub const GPUS: Param = param(
    "gpus",
    "GPUs",
    "GPUs in each node.",
    ParamKind::Integer { min: 0, max: MAX_GPUS_PER_NODE as i64 },
    "",
);
pub const MODEL: Param = param(
    "model",
    "GPU model",
    "The name that jobs' model constraints are matched with.",
    ParamKind::Text,
    "",
);
pub const MIG: Param = param(
    "mig",
    "MIG",
    "Cuts the GPUs into instances on demand, as a 40 GB or an 80 GB A100 or H100.",
    ParamKind::Choice(&["off", "40gb", "80gb"]),
    "",
);
pub const PARTITIONS: Param = param(
    "partitions",
    "Partitions",
    "The partitions that its nodes are in, with commas between.",
    ParamKind::Text,
    "",
);
pub const SPEED: Param = param(
    "speed",
    "Speed",
    "Jobs run this many times as fast on these nodes as they did in the log.",
    ParamKind::Number { min: 0.01, max: 100.0 },
    "",
);
pub const PRESET: Param = param(
    "preset",
    "Preset",
    "A common server to start from.",
    ParamKind::Choice(&presets::NAMES),
    "",
);

/// How a kind's node groups are edited.
pub struct GroupEditor {
    /// Set as `group.NAME.KEY`.
    pub params: &'static [Param],
    /// A group as the settings that would give it, but for its count.
    pub values: fn(&NodeGroup) -> Settings,
    /// Applies the run's settings that concern every group.
    pub edit_all: fn(&mut Cluster, &Settings),
    /// Changes or adds the group of this name.
    pub edit: fn(&mut Cluster, &str, &Settings) -> Result<()>,
}

pub const SERVERS: GroupEditor = GroupEditor {
    params: &[COUNT, CPUS, MEMORY, GPUS, MODEL, MIG, PARTITIONS, SPEED, PRESET],
    values: server_settings,
    edit_all: |_, _| (),
    edit: edit_group,
};

/// For a manager that times its tasks itself, so that a node's speed would count for nothing.
pub const WORKERS: GroupEditor =
    GroupEditor { params: &[COUNT, CPUS, MEMORY, GPUS, MODEL, MIG, PARTITIONS, PRESET], ..SERVERS };

pub fn group_key(group: &str, param: &Param) -> String {
    format!("group.{group}.{}", param.key)
}

/// The group and parameter that a key names; `None` for a key of another kind.
pub fn group_setting<'a>(
    key: &'a str,
    editor: &GroupEditor,
) -> Result<Option<(&'a str, &'static Param)>> {
    let Some((group, field)) = key.strip_prefix("group.").and_then(|rest| rest.rsplit_once('.'))
    else {
        return Ok(None);
    };
    let param = editor.params.iter().find(|param| param.key.eq_ignore_ascii_case(field));
    let unknown =
        || unknown_name("node group setting", field, editor.params.iter().map(|param| param.key));
    Ok(Some((group, param.ok_or_else(unknown)?)))
}

fn server_settings(group: &NodeGroup) -> Settings {
    let mut values = Settings::default();
    values.set(CPUS.key, group.cpu_milli as f64 / 1000.0);
    values.set(MEMORY.key, group.memory_mib as f64 / 1024.0);
    values.set(GPUS.key, group.gpus);
    if !group.partitions.is_empty() {
        values.set(PARTITIONS.key, group.partitions.join(","));
    }
    values.set(MODEL.key, &group.model);
    values.set(SPEED.key, group.speed.unwrap_or(1.0));
    values.set(MIG.key, group.mig_gb.map_or("off".into(), |gb| format!("{gb}gb")));
    values
}

/// The cluster with its groups edited; `apply` does the rest.
pub fn edit_groups(
    original: &Cluster,
    editor: &GroupEditor,
    settings: &Settings,
) -> Result<Cluster> {
    let mut edits: IndexMap<&str, Settings> = IndexMap::new();
    for (key, value) in &settings.0 {
        if let Some((group, param)) = group_setting(key, editor)? {
            edits.entry(group).or_default().set(param.key, value);
        }
    }
    let mut cluster = original.clone();
    (editor.edit_all)(&mut cluster, settings);
    for (name, edit) in edits {
        (editor.edit)(&mut cluster, name, &edit)?;
        if cluster.nodes.len() > MAX_NODES {
            return Err(Error::usage("a cluster may have a million nodes at most"));
        }
    }
    Ok(cluster)
}

fn edit_group(cluster: &mut Cluster, name: &str, edit: &Settings) -> Result<()> {
    let preset = Some(edit.text(&PRESET)).filter(|preset| !preset.is_empty());
    let preset = preset.or(presets::NAMES.into_iter().find(|preset| *preset == name));
    let known = cluster.groups.iter().position(|group| group.name == name);
    if known.is_none() && preset.is_none() && edit.optional(&CPUS).is_none() {
        let names = cluster.groups.iter().map(|group| group.name.as_str());
        return Err(unknown_name("node group", name, names.chain(presets::NAMES)));
    }
    // A new group joins the partitions of the first group that is like it in having GPUs or not.
    let server = preset.map(presets::server).unwrap_or_default();
    let has_gpus = edit.optional(&GPUS).map_or(server.gpus > 0, |gpus| gpus > 0.0);
    let alike = known
        .map(|known| &cluster.groups[known])
        .or(cluster.groups.iter().find(|group| (group.gpus > 0) == has_gpus))
        .or(cluster.groups.first());
    let (partitions, weight) =
        alike.map(|group| (group.partitions.clone(), group.weight)).unwrap_or_default();
    let from_preset = || NodeGroup {
        name: name.to_owned(),
        partitions: partitions.clone(),
        weight,
        ..server.clone()
    };
    let position = known.unwrap_or_else(|| cluster.add_group(from_preset()));
    let group = &mut cluster.groups[position];
    if !edit.text(&PRESET).is_empty() {
        *group = from_preset();
    }
    let values = server_settings(group).overlaid(edit);
    group.cpu_milli = (values.number(&CPUS) * 1000.0).round() as i64;
    group.memory_mib = (values.number(&MEMORY) * 1024.0).round() as i64;
    group.baseline_cpu_milli = group.baseline_cpu_milli.min(group.cpu_milli);
    group.baseline_memory_mib = group.baseline_memory_mib.min(group.memory_mib);
    group.gpus = values.number(&GPUS) as u16;
    group.partitions = values
        .text(&PARTITIONS)
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect();
    group.model = values.text(&MODEL).to_owned();
    group.speed = values.optional(&SPEED).filter(|&speed| speed != 1.0);
    group.mig_gb = values.text(&MIG).trim_end_matches("gb").parse().ok();
    if let Some(count) = edit.optional(&COUNT).or(known.is_none().then_some(1.0)) {
        cluster.resize_group(position, count as usize);
    }
    Ok(())
}

/// The cluster that a run uses. `first_submission` is where the outage's hours count from.
pub fn apply(
    original: &Cluster,
    editor: &GroupEditor,
    settings: &Settings,
    first_submission: Time,
) -> Result<Cluster> {
    if original.count_only {
        let Some(size) = settings.optional(&PROCESSORS) else { return Ok(original.clone()) };
        let mut pool = Cluster::pool(size as i64);
        pool.groups[0].partitions.clone_from(&original.groups[0].partitions);
        return Ok(pool);
    }
    let mut cluster = edit_groups(original, editor, settings)?;
    if let Some(share) = settings.optional(&BASELINE) {
        cluster.groups.iter_mut().for_each(|group| *group = group.clone().with_baseline(share));
    }
    keep_share(&mut cluster, settings.number(&NODE_SHARE));
    if cluster.nodes.is_empty() {
        return Err(Error::usage("these settings leave the cluster without nodes"));
    }
    let hours = |param| Time::from_seconds(settings.number(param) * 3600.0);
    let from = first_submission + hours(&OUTAGE_START);
    let span = Span::new(from, from + hours(&OUTAGE_LENGTH));
    let down = (settings.number(&OUTAGE_NODES) as usize).min(cluster.nodes.len());
    cluster.outages.extend((0..down).map(|node| Outage { node, span }));
    Ok(cluster)
}

/// Rounds the running total over the groups, so that the whole is right even when groups are small.
fn keep_share(cluster: &mut Cluster, share: f64) {
    let (mut seen, mut kept) = (0, 0);
    for (group, size) in cluster.group_sizes().into_iter().enumerate() {
        seen += size;
        let count = (seen as f64 * share).round() as usize - kept;
        cluster.resize_group(group, count);
        kept += count;
    }
}
