//! A planned maintenance, as the reservation that an admin would make for it well ahead.

use super::formats::config::syntax;
use super::policy;
use crate::model::slurm::Reservation;
use crate::model::units::{counted, duration};
use crate::model::{Cluster, ClusterData, Error, Note, Result, Span, Time, unknown_name};
use crate::read::budget::Budget;
use crate::read::values;
use crate::what_if::Draft;
use crate::what_if::maintenance::{CODE, HOURS, NODES, PARAMS, START, is_near_an_edge, stand_ins};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const NAME: &str = "planned-maintenance";

pub fn reserve(run: &mut Draft) -> Result<()> {
    if run.settings.has_any(PARAMS) { add_reservation(run) } else { Ok(()) }
}

#[inline(never)]
fn add_reservation(run: &mut Draft) -> Result<()> {
    let hosts = hosts(run.settings.text(&NODES), &run.cluster)?;
    if run.settings.text(&START).is_empty() {
        let message =
            format!("No nodes are taken out until you set \"{}\" ({}).", START.label, START.key);
        run.notes.push(Note::new(CODE, message));
        return Ok(());
    }
    if run.policy != policy::ENTRY.name {
        return Err(Error::usage(format!(
            "{} knows no reservations; plan a maintenance under the policy slurm, or set outage_nodes",
            run.policy
        )));
    }
    let (span, caveats) = window(run)?;
    let has_all_nodes = hosts.len() == run.cluster.nodes.len();
    let message = format!(
        "Maintenance takes out {}{} for {} from {}. No job starts whose time limit would reach into it.{caveats}",
        if has_all_nodes { "all " } else { "" },
        counted(hosts.len() as f64, "node"),
        duration(span.length().as_seconds()),
        run.workload.clock.instant(span.from),
    );
    run.notes.push(Note::new(CODE, message).at(span.from));
    let mut accounting = run.cluster.accounting().clone();
    accounting.calendar.reservations.push(Reservation {
        name: NAME.into(),
        span,
        hosts,
        has_all_nodes,
        is_maintenance: true,
        ..Reservation::default()
    });
    run.cluster.data = ClusterData::Slurm(Arc::new(accounting));
    Ok(())
}

fn hosts(list: &str, cluster: &Cluster) -> Result<Vec<String>> {
    let names = syntax::host_list(list, &mut Budget::default())
        .map_err(|error| Error::usage(format!("{}: {}", NODES.key, error.cause())))?;
    let nodes = || cluster.nodes.iter().map(|node| node.name.as_str());
    let partitions =
        || cluster.groups.iter().flat_map(|group| &group.partitions).map(String::as_str);
    let known: BTreeSet<&str> = nodes().chain(partitions()).collect();
    let mut sizes = vec![0; cluster.groups.len()];
    let by_group = cluster.nodes.iter().map(|node| {
        sizes[node.group] += 1;
        (cluster.name_by_group(node.group, sizes[node.group]), &node.name)
    });
    let by_group: BTreeMap<String, &String> = by_group.collect();
    let present = |name: String| match by_group.get(&name) {
        Some(&own) if !known.contains(name.as_str()) => own.clone(),
        _ => name,
    };
    let names: Vec<String> = names.into_iter().map(present).collect();
    let is_all = names.iter().all(|name| name.eq_ignore_ascii_case(NODES.default));
    if let Some(name) = names.iter().find(|name| !is_all && !known.contains(name.as_str())) {
        return Err(unknown_name("node or partition", name, partitions().chain(nodes())));
    }
    let names: BTreeSet<String> = names.into_iter().collect();
    let is_named = |&(node, name): &(usize, &str)| {
        is_all
            || names.contains(name)
            || cluster.hardware(node).partitions.iter().any(|own| names.contains(own))
    };
    Ok(nodes().enumerate().filter(is_named).map(|(_, name)| name.to_owned()).collect())
}

/// Where it falls in this run, and what a reader must know of that.
fn window(run: &Draft) -> Result<(Span, String)> {
    let (clock, flow) = (run.workload.clock, run.workload.steady_flow());
    let from = values::instant(START.key, run.settings.text(&START), clock)?;
    let from = from.round_up(Time::SECOND);
    let length = Time::from_seconds((run.settings.number(&HOURS) * 3600.0).round());
    let (mut span, mut caveats) = (Span::new(from, from + length), String::new());
    if !flow.contains(from) {
        let others = stand_ins(span, flow);
        if others.is_empty() {
            return Err(Error::usage(format!(
                "the log's submissions run from {} to {}, and hold neither that maintenance nor one on the same weekday and hour",
                clock.instant(flow.from),
                clock.instant(flow.to)
            )));
        }
        span = others[(run.seed % others.len() as u64) as usize];
        caveats =
            format!(" That stands in for {}, which is outside the log. ", clock.instant(from));
        caveats += &match others.len() {
            1 => "The log has only one such time, so the interval does not show how weeks differ."
                .into(),
            weeks => format!("The seeds try the same weekday and hour in {weeks} weeks in turn."),
        };
    }
    if is_near_an_edge(span, flow) {
        caveats += " It is within a day of the log's start or end, where jobs are missing, so it may cost more than it seems.";
    }
    Ok((span, caveats))
}
