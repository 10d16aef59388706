//! Why a job waits, in words and by the reason that `squeue` would show.

use super::amounts::{BILLING, CPU, GPU, JOB, MEMORY, NODE, UNIT};
use super::calendar::Access;
use super::node_sets::common;
use super::queue::{Slot, Walk, Who};
use super::request::Offer;
use super::rules::{Counter, Owner, Rule};
use super::select::choose;
use super::site::Site;
use super::{Slurm, seconds};
use crate::kernel::State;
use crate::model::slurm::{Measure, Scope};
use crate::model::units::{counted, mebibytes, number};
use crate::model::{Cause, JobId, Standing, Time};

/// Why a backfill cycle did not start a job that had room.
#[derive(Clone, Copy)]
pub enum PassedOver {
    Booked,
    /// A cap of this name ended the search before it came to the job.
    Unseen(&'static str),
}

impl Slurm {
    /// What the last cycle made of the job, provided that nothing has changed since.
    #[inline(never)]
    pub(super) fn passed_over(&self, job: JobId, state: &State) -> Option<PassedOver> {
        let (queue, position) = (&self.books.queue, self.books.queue.slot_of(job)?);
        let slot = &queue.slots[position];
        let cap = self.backfill.as_ref()?.cap_before(slot.lanes[0], queue.place_of(position));
        (self.hindrance(slot, state).is_none() && self.has_room(slot, &self.books.available, state))
            .then_some(cap.map_or(PassedOver::Booked, PassedOver::Unseen))
    }

    pub(super) fn reason(&self, job: JobId, state: &State) -> (Cause, Standing) {
        let Some(position) = self.books.queue.slot_of(job) else {
            let (cause, reason) = self.reason_outside_queue(job);
            return (cause, Standing { reason: reason.into(), priority: Vec::new() });
        };
        let slot = &self.books.queue.slots[position];
        let (cause, reason) = match self.hindrance(slot, state) {
            Some(found) => found,
            None => self.competition(job, position, state),
        };
        (cause, Standing { reason, priority: self.books.priority_terms(slot.lanes[0], slot) })
    }

    fn reason_outside_queue(&self, job: JobId) -> (Cause, &'static str) {
        if self.books.preemption.is_suspended(job) {
            (
                Cause::Rule(
                    "its nodes",
                    "it was suspended, until the job that preempted it had left them".into(),
                ),
                "Suspended",
            )
        } else if self.returning.iter().any(|(_, member)| member.who == Who::Job(job)) {
            (Cause::Rule("a hold", "a requeued job is held for two minutes".into()), "BeginTime")
        } else {
            (Cause::Rule("its partition", "the partition was down".into()), "PartitionDown")
        }
    }

    /// What would hold the job even if it were alone in the queue.
    fn hindrance(&self, slot: &Slot, state: &State) -> Option<(Cause, String)> {
        let (books, lane, now) = (&self.books, slot.lanes[0], seconds(state.now()));
        let (site, request) = (&*books.site, books.request(lane));
        if let Some(array) = slot.array.filter(|_| books.is_absent(slot)) {
            let limit = format!(
                "its array's limit of {}",
                counted(site.throttles[array].into(), "running task")
            );
            return Some((Cause::Limit(limit), "JobArrayTaskLimit".into()));
        }
        if let Some(rule) =
            books.job_limit(lane, slot.limit).or_else(|| books.resource_limit(lane, slot.limit))
        {
            return Some((
                Cause::Limit(describe(rule, site)),
                limit_reason(&site.rulebook.counters[rule.counter], site),
            ));
        }
        if let Some((name, &count)) = books
            .lacking_licence(lane)
            .and_then(|licence| site.accounting.licences.get_index(licence))
        {
            let detail =
                format!("too few of the {} of {name} were free", counted(count as f64, "licence"));
            return Some((Cause::Rule("a licence", detail), "Licenses".into()));
        }
        let mut nodes = request.nodes.as_ref() & &books.available;
        let (has_room, pool) =
            (self.has_room(slot, &nodes, state), &site.partitions[request.partition].nodes);
        let (reservation, what, reason) =
            match site.calendar.restrict(&mut nodes, request, pool, [now, now, slot.limit]) {
                Access::Early(own) => (own, "it was waiting for", "Reservation"),
                Access::Closed(other) => (
                    other,
                    "its time limit reached into",
                    "ReqNodeNotAvail, Reserved for maintenance",
                ),
                Access::Narrowed(other) if has_room && !self.has_room(slot, &nodes, state) => (
                    other,
                    "the nodes with room were kept, within its time limit, for",
                    "Resources",
                ),
                _ if nodes.count_ones(..) < request.fewest_nodes => {
                    let detail = "too few of the nodes that suit it were up and not drained";
                    return Some((
                        Cause::Rule("nodes to come back", detail.into()),
                        "ReqNodeNotAvail".into(),
                    ));
                }
                _ => return None,
            };
        let [from, to] =
            [reservation.from, reservation.to].map(|time| site.clock.instant(Time::seconds(time)));
        let detail = format!(
            "{what} the reservation {}, from {from} to {to}",
            site.calendar.names[reservation.name]
        );
        Some((
            Cause::Rule(
                if reservation.is_maintenance { "maintenance" } else { "reserved nodes" },
                detail,
            ),
            reason.into(),
        ))
    }

    fn has_room(&self, slot: &Slot, nodes: &crate::parts::nodes::NodeSet, state: &State) -> bool {
        let (site, request) = (&*self.books.site, self.books.request(slot.lanes[0]));
        let need = &site.needs[request.need];
        let fitting = common(nodes, &request.nodes).filter(|&node| need.fits(&state.nodes()[node]));
        let mut offers: Vec<Offer> =
            fitting.map(|node| request.offer(node, &state.nodes()[node], need)).collect();
        choose(request, &mut offers, site).is_some()
    }

    fn competition(&self, job: JobId, position: usize, state: &State) -> (Cause, String) {
        let (books, own) = (&self.books, &self.books.queue.slots[position]);
        let pool = |lane: usize| &books.site.partitions[books.request(lane).partition].nodes;
        let (mut walk, mut ahead, mut first) = (Walk::default(), 0, None);
        while let Some(turn) = walk.next(&books.queue) {
            let slot = books.slot(turn);
            let before = slot.members.iter().take_while(|member| member.who != Who::Job(job));
            if !pool(turn.lane).is_disjoint(pool(own.lanes[0]))
                && !books.is_absent(slot)
                && !books.is_held(turn.lane, slot.limit)
            {
                for member in before {
                    ahead += 1;
                    if let Who::Job(other) = member.who {
                        first = first.or(Some(other));
                    }
                }
            }
            if std::ptr::eq(slot, own) {
                break;
            }
        }
        let passed_over = match self.timers.cycle_due {
            Time::NEVER => self.passed_over(job, state),
            _ => self.watched_passed_over.filter(|_| state.is_watched(job)),
        };
        let cause = match (self.has_room(own, &books.available, state), first, passed_over) {
            (_, Some(first), _) if self.backfill.is_none() => Cause::Ahead(ahead, first),
            (false, ..) => Cause::NoRoom,
            (true, _, Some(PassedOver::Unseen(cap))) => Cause::Rule(
                "backfill to reach it",
                format!("there was room, but {cap} stopped backfill before it came to the job"),
            ),
            (true, Some(first), Some(PassedOver::Booked)) => Cause::Reservation(first, None),
            (true, ..) => Cause::NextPass,
        };
        let reason = if ahead > 0 {
            "Priority"
        } else if cause == Cause::NextPass {
            "None"
        } else {
            "Resources"
        };
        (cause, reason.into())
    }
}

/// "the limit of 256 CPUs for a user in the QOS normal".
fn describe(rule: &Rule, site: &Site) -> String {
    let (counter, cap) = (&site.rulebook.counters[rule.counter], rule.cap as f64 / UNIT as f64);
    let is_timed = matches!(counter.measure, Measure::MinutesAhead | Measure::MinutesUsed);
    let noun = match counter.tres {
        JOB if is_timed => "job",
        JOB => "running job",
        CPU => "CPU",
        MEMORY => "MiB",
        NODE => "node",
        GPU => "GPU",
        named => site.tres.name(named),
    };
    let amount = match (counter.measure, counter.tres) {
        (Measure::MinutesAhead, _) => format!("{} {noun} minutes still to run", number(cap)),
        (Measure::MinutesUsed, _) => format!("{} {noun} minutes used", number(cap)),
        (_, MEMORY) => mebibytes(cap),
        (_, BILLING..) => format!("{} {noun}", number(cap)),
        _ => counted(cap, noun),
    };
    let whose = match (counter.owner, counter.scope) {
        (Owner::Qos(qos), scope) => {
            let who = match scope {
                Scope::User => "a user in ",
                Scope::Account => "an account in ",
                _ => "",
            };
            format!("{who}the QOS {}", site.accounting.qos.get_index(qos).map_or("", |qos| qos.0))
        }
        (Owner::Association(row), Scope::Group) => match &site.accounting.associations[row] {
            row if row.user.is_empty() => format!("the account {}", row.account),
            row => format!("{} in the account {}", row.user, row.account),
        },
        _ => "a user".into(),
    };
    format!("the limit of {amount} for {whose}")
}

/// Slurm's names follow a pattern, with many exceptions for CPUs, memory and nodes.
fn limit_reason(counter: &Counter, site: &Site) -> String {
    let owner = if let Owner::Association(_) = counter.owner { "Assoc" } else { "QOS" };
    let (minutes, run) = (
        counter.measure != Measure::Held,
        if counter.measure == Measure::MinutesAhead { "Run" } else { "" },
    );
    let tres = match counter.tres {
        JOB if minutes => return format!("{owner}GrpWallLimit"),
        JOB => "Jobs",
        CPU if minutes && counter.scope == Scope::Group => {
            return format!("{owner}GrpCPU{run}MinutesLimit");
        }
        CPU => "Cpu",
        MEMORY if counter.scope == Scope::Group && (!minutes || owner == "Assoc") => "Mem",
        MEMORY => "Memory",
        NODE => "Node",
        BILLING => "Billing",
        named if site.tres.name(named).starts_with("license/") => "License",
        _ => "GRES",
    };
    let limit = if ["Jobs", "Cpu", "Mem", "Node"].contains(&tres) { "Limit" } else { "" };
    match counter.scope {
        Scope::Group if minutes => format!("{owner}Grp{tres}{run}Minutes"),
        Scope::Group | Scope::Job => format!("{owner}Grp{tres}{limit}"),
        Scope::User if owner == "Assoc" => format!("AssocMax{tres}Limit"),
        Scope::User if minutes => format!("Max{tres}RunMinsPerUser"),
        Scope::User => format!("QOSMax{tres}PerUser{limit}"),
        Scope::Account if minutes => format!("Max{tres}RunMinsPerAccount"),
        Scope::Account => format!("Max{tres}PerAccount"),
    }
}
