//! The bag of tasks, its pilots, and the size and load of each site.

use super::policy::{PREDICTOR, WAITS};
use crate::model::ParamKind::{self, Integer, Number};
use crate::model::sites::{self, Site};
use crate::model::units::counted;
use crate::model::{
    Cluster, Error, Machine, NodeGroup, Param, Result, Settings, Time, Workload, param,
    unknown_name,
};
use crate::what_if::hardware::{COUNT, GroupEditor};
use std::sync::Arc;

const NODE_COUNT: ParamKind = Integer { min: 1, max: 1_000_000 };
const SHARE: ParamKind = Number { min: 0.001, max: 0.99 };
const MOST_PILOTS: usize = 10_000;

#[rustfmt::skip]
mod table {
    use super::*;

    pub const TASKS: Param = param("tasks", "Tasks", "The bag holds this many, of one core each.", Integer { min: 1, max: 1_000_000 }, "1024");
    pub const TASK_MINUTES: Param = param("task_minutes", "Task length (min)", "All take equally long.", Number { min: 0.001, max: 100_000.0 }, "15");
    pub const PILOT_CORES: Param = param("pilot_cores", "Pilot cores", "Each site rounds this up to whole nodes, and charges for them.", Integer { min: 1, max: 100_000 }, "64");
    pub const ALL_NODES: Param = param("site_nodes", "Nodes at every site", "A profile does not say how large its machine is.", NODE_COUNT, "");
    pub const ALL_LOADS: Param = param("site_load", "Load at every site", "The share of the nodes that other people's jobs keep busy.", SHARE, "");
    pub const NODES: Param = param("nodes", "Nodes", "The size of the site's machine.", NODE_COUNT, "");
    pub const LOAD: Param = param("load", "Load", "The share of its nodes that other people's jobs keep busy.", SHARE, "");
}
use table::*;

pub const BAG: &[Param] = &[TASKS, TASK_MINUTES, PILOT_CORES];
pub const EVERY_SITE: &[Param] = &[ALL_NODES, ALL_LOADS];

/// Sizes and names the pilots, site by site, and gives the bag.
pub fn prepare(cluster: &mut Cluster, settings: &Settings) -> Result<Arc<Workload>> {
    let measured = settings.text(&WAITS) == "measured";
    if measured && settings.text(&PREDICTOR) == "replay" {
        return Err(Error::usage(
            "measured waits have no queue to replay; choose another predictor",
        ));
    }
    if cluster.nodes.len() > MOST_PILOTS {
        return Err(Error::usage("there may be 10,000 pilots at most"));
    }
    cluster.nodes.sort_by_key(|node| node.group);
    for pilots in cluster.nodes.chunk_by_mut(|a, b| a.group == b.group) {
        let group = &mut cluster.groups[pilots[0].group];
        let Some(site) = group.site() else { continue };
        let (name, nodes) = (&group.name, site.nodes_for(settings.number(&PILOT_CORES) as i64));
        let lacks = match measured {
            true => site.profile.waits.is_empty().then(|| "has no measured waits".into()),
            false if site.profile.sizes.is_empty() => Some("has no profile of its jobs".into()),
            false => (nodes > site.nodes)
                .then(|| format!("is too small for a pilot of {}", counted(nodes as f64, "node"))),
        };
        if let Some(lack) = lacks {
            return Err(Error::usage(format!(
                "{name} {lack}; change that, or leave it out with group.{name}.count=0"
            )));
        }
        group.cpu_milli = 1000 * nodes * site.cores_per_node();
        let is_alone = pilots.len() == 1;
        pilots.iter_mut().zip(1..).for_each(|(pilot, number)| {
            pilot.name = if is_alone { name.clone() } else { format!("{name} {number}") }
        });
    }
    Ok(sites::bag(
        settings.number(&TASKS) as usize,
        Time::from_seconds(60.0 * settings.number(&TASK_MINUTES)),
    )
    .workload)
}

const PILOTS: Param = Param {
    label: "Pilots",
    help: "How many are submitted there; 0 leaves the site out.",
    ..COUNT
};

pub const SITES: GroupEditor = GroupEditor {
    params: &[PILOTS, NODES, LOAD],
    values: site_settings,
    edit_all: |cluster, settings| {
        for group in &mut cluster.groups {
            resize(group, settings, [ALL_NODES, ALL_LOADS])
        }
    },
    edit: edit_site,
};

fn site_settings(group: &NodeGroup) -> Settings {
    let values = |site: &Site| {
        Settings::of(&[(NODES.key, &site.nodes.to_string()), (LOAD.key, &site.load.to_string())])
    };
    group.site().map(values).unwrap_or_default()
}

fn resize(group: &mut NodeGroup, edit: &Settings, [nodes, load]: [Param; 2]) {
    if let Machine::Pilot(site) = &mut group.machine {
        site.nodes = edit.optional(&nodes).map_or(site.nodes, |nodes| nodes as i64);
        site.load = edit.optional(&load).unwrap_or(site.load);
    }
}

fn edit_site(cluster: &mut Cluster, name: &str, edit: &Settings) -> Result<()> {
    let names = || cluster.groups.iter().map(|group| group.name.as_str());
    let position = names()
        .position(|other| other == name)
        .ok_or_else(|| unknown_name("site", name, names()))?;
    resize(&mut cluster.groups[position], edit, [NODES, LOAD]);
    if let Some(count) = edit.optional(&COUNT) {
        cluster.resize_group(position, count as usize);
    }
    Ok(())
}
