//! When nodes were reserved, drained or down. Readers give Unix times; once the files are put
//! together, times count from the log's origin.

use crate::model::{Cluster, NodeIx, Span, Time};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calendar {
    pub reservations: Vec<Reservation>,
    pub downtimes: Vec<Downtime>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reservation {
    pub name: String,
    pub span: Span,
    /// Empty if no file names them, or if it has all nodes.
    pub hosts: Vec<String>,
    pub has_all_nodes: bool,
    /// Its size, from which its nodes can be inferred.
    pub cpus: Option<i64>,
    pub is_inferred: bool,
    pub is_maintenance: bool,
    /// Its jobs may also use other nodes.
    pub is_flexible: bool,
    /// It comes again after so long.
    pub period: Option<Time>,
    /// When it was made, as far as the log shows. Jobs that start earlier may run into it.
    pub known_from: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Downtime {
    pub host: String,
    /// To `Time::NEVER` if it has not come back.
    pub span: Span,
    /// A drained node finishes its jobs; one that is down loses them.
    pub is_drain: bool,
    /// It comes from a listing of nodes, which says less than the table of events.
    pub is_snapshot: bool,
}

/// Why a node is closed to ordinary jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closure {
    Down,
    Drained,
    Cordoned,
    Reserved,
    Maintenance,
}

impl Cluster {
    /// Its outages and cordons, and all that its calendar has. A span may last for ever, or be visited twice.
    pub fn for_each_closure(&self, mut visit: impl FnMut(NodeIx, Span, Closure)) {
        for outage in &self.outages {
            visit(outage.node, outage.span, Closure::Down);
        }
        for node in 0..self.nodes.len() {
            if let Some(from) = self.hardware(node).node_pool().cordoned_from {
                visit(node, Span::new(from, Time::NEVER), Closure::Cordoned);
            }
        }
        let Calendar { reservations, downtimes } = &self.accounting().calendar;
        if reservations.is_empty() && downtimes.is_empty() {
            return;
        }
        let nodes: FxHashMap<&str, NodeIx> =
            self.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
        for one in downtimes {
            if let Some(&node) = nodes.get(one.host.as_str()) {
                visit(node, one.span, if one.is_drain { Closure::Drained } else { Closure::Down });
            }
        }
        for one in reservations {
            let closure = if one.is_maintenance { Closure::Maintenance } else { Closure::Reserved };
            let named = one.hosts.iter().filter_map(|host| nodes.get(host.as_str()).copied());
            match one.has_all_nodes {
                true => (0..self.nodes.len()).for_each(|node| visit(node, one.span, closure)),
                false => named.for_each(|node| visit(node, one.span, closure)),
            }
        }
    }
}
