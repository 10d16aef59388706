//! Reservations and drained nodes, as the controller sees them.

use super::request::Request;
use super::{Seconds, seconds};
use crate::model::{Cluster, CompactSort, NodeIx, Time, slurm};
use crate::parts::nodes::NodeSet;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub struct Reservation {
    pub name: usize,
    pub from: Seconds,
    pub to: Seconds,
    known_from: Seconds,
    pub nodes: NodeSet,
    pub is_maintenance: bool,
    has_all_nodes: bool,
    is_flexible: bool,
}

#[derive(Default)]
pub struct Calendar {
    pub names: IndexSet<String>,
    /// By start.
    reservations: Vec<Reservation>,
    /// The latest end among the reservations up to each.
    ended_by: Vec<Seconds>,
    /// In order of time. A node is drained (1) or resumed (−1); without one, a reservation begins or ends.
    pub changes: Vec<(Time, Option<(NodeIx, i32)>)>,
}

/// What reservations leave a job that would start at some time.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    Unhindered,
    /// Some nodes of its partition are kept for this one, and perhaps others.
    Narrowed(&'a Reservation),
    /// Its limit reaches into maintenance of all its nodes.
    Closed(&'a Reservation),
    /// Its own reservation has not begun.
    Early(&'a Reservation),
}

impl Calendar {
    pub fn new(stated: &slurm::Calendar, cluster: &Cluster) -> Calendar {
        let mut calendar = Calendar::default();
        if *stated == slurm::Calendar::default() {
            return calendar;
        }
        let by_name: FxHashMap<&str, NodeIx> =
            cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
        for one in &stated.reservations {
            let mut nodes = NodeSet::with_capacity(cluster.nodes.len());
            nodes.set_range(.., one.has_all_nodes);
            nodes.extend(one.hosts.iter().filter_map(|host| by_name.get(host.as_str()).copied()));
            if nodes.is_clear() {
                continue;
            }
            calendar.reservations.push(Reservation {
                name: calendar.names.insert_full(one.name.clone()).0,
                from: seconds(one.span.from),
                to: seconds(one.span.to),
                known_from: one.known_from.map_or(Seconds::MIN, seconds),
                nodes,
                is_maintenance: one.is_maintenance,
                has_all_nodes: one.has_all_nodes,
                is_flexible: one.is_flexible,
            });
            calendar.changes.extend([(one.span.from, None), (one.span.to, None)]);
        }
        for drain in stated.downtimes.iter().filter(|downtime| downtime.is_drain) {
            if let Some(&node) = by_name.get(drain.host.as_str()) {
                calendar.changes.extend([
                    (drain.span.from, Some((node, 1))),
                    (drain.span.to, Some((node, -1))),
                ]);
            }
        }
        calendar.changes.retain(|change| change.0 < Time::NEVER);
        calendar.changes.sort_compactly_by_key(|change| change.0);
        calendar.reservations.sort_compactly_by_key(|reservation| reservation.from);
        let ends = calendar.reservations.iter().scan(Seconds::MIN, |latest, one| {
            *latest = one.to.max(*latest);
            Some(*latest)
        });
        calendar.ended_by = ends.collect();
        calendar
    }

    /// Those that are known by `now` and end after `from`, by start.
    fn after(&self, from: Seconds, now: Seconds) -> impl Iterator<Item = &Reservation> {
        let open = &self.reservations[self.ended_by.partition_point(|&end| end <= from)..];
        open.iter().filter(move |one| one.to > from && one.known_from <= now)
    }

    /// Whether no reservation that is known has yet to end.
    pub fn is_clear(&self, now: Seconds) -> bool {
        self.after(now, now).next().is_none()
    }

    /// Takes out of `nodes` those that the job may not use if it starts at `from`. A job whose own
    /// reservation is over is treated as any other, since it did run.
    pub fn restrict(
        &self,
        nodes: &mut NodeSet,
        request: &Request,
        pool: &NodeSet,
        [now, from, limit]: [Seconds; 3],
    ) -> Access<'_> {
        let own = request
            .reservation
            .and_then(|name| self.after(from, Seconds::MAX).find(|one| one.name == name));
        if let Some(own) = own.filter(|own| !own.is_flexible) {
            if own.from > from {
                return Access::Early(own);
            }
            nodes.intersect_with(&own.nodes);
        }
        let mut access = Access::Unhindered;
        for other in self.after(from, now).take_while(|one| one.from < from + limit.max(1)) {
            match own {
                Some(own)
                    if own.name == other.name
                        || own.is_maintenance
                        || !other.is_maintenance && other.from < own.to =>
                {
                    continue;
                }
                None if other.has_all_nodes
                    || other.is_maintenance && pool.is_subset(&other.nodes) =>
                {
                    return Access::Closed(other);
                }
                _ => {}
            }
            if !pool.is_disjoint(&other.nodes) {
                nodes.difference_with(&other.nodes);
                access = Access::Narrowed(other);
            }
        }
        access
    }

    /// The first end of any reservation, from a time on.
    pub fn next_end(&self, from: Seconds, now: Seconds) -> Option<Seconds> {
        let mut soonest = None;
        for one in self.after(from - 1, now) {
            if soonest.is_some_and(|end| one.from > end) {
                break;
            }
            soonest = Some(one.to.min(soonest.unwrap_or(one.to)));
        }
        soonest
    }
}
