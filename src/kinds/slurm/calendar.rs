//! Fits reservations and downtimes to the log: its clock, and what the exports leave unsaid.

use crate::model::slurm::{Calendar, Downtime, Reservation};
use crate::model::units::counted;
use crate::model::{Clock, Cluster, CompactSort, NodeIx, Note, Span, Time, Trace};
use rustc_hash::FxHashMap;

/// A repeating reservation is laid out so often at most.
const MOST_REPEATS: usize = 2000;
/// A node counts as drained within so long of its last job's end.
const DRAINED_WITHIN: Time = Time::seconds(300);

/// A recorded attempt on one node.
#[derive(Clone, Copy)]
struct Stay<'a> {
    span: Span,
    /// When its time limit would have ended it.
    planned_end: Time,
    reservation: &'a str,
}

struct History<'a> {
    cluster: &'a Cluster,
    nodes: FxHashMap<&'a str, NodeIx>,
    /// By node, in order of start.
    stays: Vec<Vec<Stay<'a>>>,
}

pub fn fit(
    calendar: &mut Calendar,
    trace: Option<&Trace>,
    cluster: &Cluster,
    problems: &mut Vec<Note>,
) {
    if *calendar == Calendar::default() {
        return;
    }
    let Some((trace, Clock::Dated(origin))) = trace.map(|trace| (trace, trace.workload.clock))
    else {
        *calendar = Calendar::default();
        return;
    };
    let spans = calendar.reservations.iter_mut().map(|one| &mut one.span);
    for span in spans.chain(calendar.downtimes.iter_mut().map(|one| &mut one.span)) {
        span.from = (span.from - origin).max(Time::ZERO);
        if span.to < Time::NEVER {
            span.to = span.to - origin;
        }
    }
    let history = History::new(trace, cluster);
    history.fit_downtimes(&mut calendar.downtimes);
    let end = trace.recorded.as_ref().map_or(Time::ZERO, |run| run.span().to);
    calendar.reservations = repeated(distinct(std::mem::take(&mut calendar.reservations)), end);
    for reservation in &mut calendar.reservations {
        history.keep_to_size(reservation);
        if reservation.hosts.is_empty() && !reservation.has_all_nodes {
            history.infer_nodes(reservation, &calendar.downtimes);
        }
        reservation.known_from = history.last_intrusion(reservation);
    }
    calendar.reservations.retain(|one| one.has_all_nodes || !one.hosts.is_empty());
    let mut inferred: Vec<&str> = calendar
        .reservations
        .iter()
        .filter(|one| one.is_inferred)
        .map(|one| one.name.as_str())
        .collect();
    inferred.dedup();
    if !inferred.is_empty() {
        let message = format!(
            "no file names the nodes of {} ({}): inferred them from its size and from where jobs ran. Export sacctmgr show reservation with NodeName and Flags for the real ones",
            counted(inferred.len() as f64, "reservation"),
            inferred[..inferred.len().min(5)].join(", "),
        );
        problems.push(Note::new("inferred-reservation-nodes", message));
    }
}

/// Two files may list one reservation. That which names its nodes stands.
fn distinct(mut all: Vec<Reservation>) -> Vec<Reservation> {
    all.retain(|one| one.span.to > one.span.from || one.period.is_some());
    all.sort_compactly_by_key(|one| {
        (one.name.clone(), one.span.to, one.hosts.is_empty(), one.period.is_none())
    });
    all.dedup_by(|later, first| later.name == first.name && later.span.to == first.span.to);
    all
}

/// Adds the later turns of those that repeat, until a week after the log's end.
fn repeated(mut all: Vec<Reservation>, end: Time) -> Vec<Reservation> {
    for position in 0..all.len() {
        let Some(period) = all[position].period else { continue };
        let mut next = Reservation { period: None, ..all[position].clone() };
        for _ in 0..MOST_REPEATS {
            next.span = Span::new(next.span.from + period, next.span.to + period);
            if next.span.from > end + Time::seconds(7 * 86_400) {
                break;
            }
            all.push(next.clone());
        }
    }
    distinct(all)
}

impl<'a> History<'a> {
    fn new(trace: &'a Trace, cluster: &'a Cluster) -> History<'a> {
        let nodes: FxHashMap<&str, NodeIx> =
            cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
        let of_host: Vec<Option<NodeIx>> =
            trace.hosts.iter().map(|host| nodes.get(host.as_str()).copied()).collect();
        let (mut stays, workload) = (vec![Vec::new(); cluster.nodes.len()], &trace.workload);
        if let Some(run) = &trace.recorded {
            for (index, attempt) in run.attempts.iter().enumerate() {
                let job = &workload[attempt.job];
                let limit = workload
                    .slurm()
                    .and_then(|jobs| jobs.jobs[job.row as usize].limit)
                    .unwrap_or(job.estimate);
                let reservation = workload
                    .shape(attempt.job)
                    .restriction
                    .as_ref()
                    .map_or("", |only| &only.reservation);
                for node in
                    run.allocations_of(index).iter().filter_map(|part| *of_host.get(part.node())?)
                {
                    stays[node].push(Stay {
                        span: attempt.span(),
                        planned_end: attempt.start + limit,
                        reservation,
                    });
                }
            }
        }
        for stays in &mut stays {
            stays.sort_compactly_by_key(|stay| stay.span.from);
        }
        History { cluster, nodes, stays }
    }

    /// Those that started before a time, and the rest.
    fn around(&self, node: NodeIx, time: Time) -> (&[Stay<'a>], &[Stay<'a>]) {
        self.stays[node].split_at(self.stays[node].partition_point(|stay| stay.span.from < time))
    }

    /// Slurm records a drain only from when the node is empty. It took no jobs before that either:
    /// at least not from the first end after its last start. No downtime outlasts a recorded start.
    fn fit_downtimes(&self, downtimes: &mut Vec<Downtime>) {
        let events: Vec<Downtime> =
            downtimes.iter().filter(|one| !one.is_snapshot).cloned().collect();
        downtimes.retain_mut(|one| {
            let Some(&node) = self.nodes.get(one.host.as_str()) else { return false };
            let (before, after) = self.around(node, one.span.from);
            if let Some(next) =
                after.first().filter(|next| next.span.from > one.span.from || one.is_snapshot)
            {
                one.span.to = one.span.to.min(next.span.from);
            }
            if one.is_snapshot {
                let ends = events
                    .iter()
                    .filter(|event| event.host == one.host && event.span.to > one.span.from);
                one.span.to = ends.map(|event| event.span.to).fold(one.span.to, Time::min);
            } else if let Some(last) = before.last().filter(|_| one.is_drain) {
                let ends =
                    || before.iter().map(|stay| stay.span.to).filter(|&end| end > last.span.from);
                if ends().any(|end| end + DRAINED_WITHIN >= one.span.from) {
                    one.span.from = ends().fold(one.span.from, Time::min);
                }
            }
            one.span.to > one.span.from
        });
    }

    /// One that has only some cores of its nodes takes as many whole nodes as those would fill.
    fn keep_to_size(&self, reservation: &mut Reservation) {
        let Some(mut wanted) = reservation.cpus.map(|cpus| cpus * 1000) else { return };
        let size = |host: &String| {
            self.nodes.get(host.as_str()).map_or(0, |&node| self.cluster.hardware(node).cpu_milli)
        };
        // Slurm may count cores where the nodes count threads.
        if reservation.hosts.iter().map(size).sum::<i64>() > 2 * wanted {
            reservation.hosts.retain(|host| {
                let is_kept = wanted > 0;
                wanted -= size(host);
                is_kept
            });
        }
    }

    /// The nodes that its own jobs ran on; then those that others kept off, nearest to these or in
    /// the longest run of neighbours, and last those that were away anyway.
    fn infer_nodes(&self, reservation: &mut Reservation, downtimes: &[Downtime]) {
        let (span, nodes) = (reservation.span, self.cluster.nodes.len());
        let Some(mut wanted) = reservation.cpus.map(|cpus| cpus * 1000) else { return };
        if wanted >= self.cluster.capacity()[0] {
            (reservation.has_all_nodes, reservation.is_maintenance) = (true, true);
            return;
        }
        let mut is_away = vec![false; nodes];
        for one in downtimes.iter().filter(|one| one.span.overlap(span) > span.length().scaled(0.5))
        {
            is_away[self.nodes[one.host.as_str()]] = true;
        }
        // By node: whether its own jobs did not run there, how many others started there, and how many ran into it.
        let evidence = |node: NodeIx| {
            let (before, from_start) = self.around(node, span.from);
            let during = || from_start.iter().take_while(|stay| stay.span.from < span.to);
            let others = during().filter(|stay| stay.reservation.is_empty()).count();
            let late = before
                .iter()
                .filter(|stay| stay.planned_end > span.from && stay.reservation.is_empty())
                .count();
            let is_claimed = during()
                .any(|stay| !stay.reservation.is_empty() && stay.reservation != reservation.name);
            (
                !during().any(|stay| stay.reservation == reservation.name),
                others + usize::from(is_claimed),
                late + usize::from(is_away[node]),
            )
        };
        let evidence: Vec<_> = (0..nodes).map(evidence).collect();
        let own: Vec<NodeIx> = (0..nodes).filter(|&node| !evidence[node].0).collect();
        let distance = |node: NodeIx| {
            let next = own.partition_point(|&other| other < node);
            own[next.saturating_sub(1)..own.len().min(next + 1)]
                .iter()
                .map(|other| other.abs_diff(node))
                .min()
        };
        let mut order: Vec<NodeIx> = (0..nodes).collect();
        order.sort_compactly_by_key(|&node| (evidence[node], distance(node)));
        for node in order {
            let cpu_milli = self.cluster.hardware(node).cpu_milli;
            if 2 * wanted > cpu_milli || !evidence[node].0 {
                wanted -= cpu_milli;
                reservation.hosts.push(self.cluster.nodes[node].name.clone());
            }
        }
        reservation.is_inferred = true;
    }

    /// Just after the last start of a job whose limit reached into the reservation: it cannot have
    /// been made before then.
    fn last_intrusion(&self, reservation: &Reservation) -> Option<Time> {
        let named =
            reservation.hosts.iter().filter_map(|host| self.nodes.get(host.as_str()).copied());
        let nodes = named.chain(0..if reservation.has_all_nodes { self.stays.len() } else { 0 });
        let intrudes = |stay: &&Stay| {
            stay.planned_end > reservation.span.from + Time::seconds(60)
                && stay.reservation != reservation.name
        };
        let last = nodes
            .filter_map(|node| self.around(node, reservation.span.from).0.iter().rfind(intrudes));
        last.map(|stay| stay.span.from + Time::SECOND).max()
    }
}
