//! An independent check of a run. It keeps books of its own and shares no code with the kernel's
//! ledger, so that a fault there cannot hide itself.

use super::pool;
use super::workflow::Schedule;
use crate::model::{
    Allocation, Attempt, JobId, Note, Outcome, Replay, Shape, Time, WHOLE_GPU, mig,
};
use std::collections::BTreeSet;

const EXAMPLES_KEPT: usize = 5;

#[derive(Default)]
pub struct Violations {
    pub count: usize,
    pub examples: Vec<Note>,
}

struct Audit<'a> {
    replay: &'a Replay,
    found: Violations,
}

/// A record answers only for capacity; a simulation, for everything.
pub fn audit(replay: &Replay, simulated: bool) -> Violations {
    let mut audit = Audit { replay, found: Violations::default() };
    if simulated {
        audit.life_cycles();
        match Schedule::of(replay) {
            Some(schedule) => schedule
                .faults(true)
                .into_iter()
                .for_each(|(fault, job, time)| audit.report(job, time, fault.describe())),
            None if replay.workload.pool.is_some() => pool::check::faults(replay)
                .into_iter()
                .for_each(|(what, job, time)| audit.report(job, time, what)),
            None => audit.requests(),
        }
        audit.outages();
    }
    audit.capacity();
    audit.found
}

#[derive(Clone, Default)]
struct NodeBook {
    cpu_milli: i64,
    memory_mib: i64,
    free_disk_mib: i64,
    /// By device: thousandths held, and how many instances hold each MIG slice and the media engines.
    gpus: Vec<(i64, [i8; 9])>,
}

impl Audit<'_> {
    #[cold]
    fn report(&mut self, job: JobId, time: Time, what: &str) {
        self.found.count += 1;
        if self.found.examples.len() < EXAMPLES_KEPT {
            let name = self.replay.workload.name(job);
            self.found.examples.push(Note::new(format!("audit: job {name} {what}")).at(time));
        }
    }

    /// Every job ends exactly once, and starts after its submission, its parents and its last attempt.
    fn life_cycles(&mut self) {
        let Replay { workload, run, .. } = self.replay;
        let mut free_from: Vec<Time> = workload.ids().map(|job| workload.eligible(job)).collect();
        let mut endings = vec![0u8; workload.jobs.len()];
        for attempt in &run.attempts {
            let job = attempt.job.index();
            if attempt.start < free_from[job].max(attempt.queued) || attempt.end < attempt.start {
                self.report(attempt.job, attempt.start, "starts before it may");
            }
            free_from[job] = attempt.end;
            endings[job] = endings[job].saturating_add(attempt.outcome.is_final().into());
        }
        self.precedence(|job| {
            if endings[job.index()] == 0 { Time::NEVER } else { free_from[job.index()] }
        });
        for left in &run.unstarted {
            endings[left.job.index()] = endings[left.job.index()].saturating_add(1);
        }
        for job in workload.ids().filter(|job| endings[job.index()] != 1) {
            self.report(job, workload[job].submit, "is not accounted for exactly once");
        }
    }

    fn precedence(&mut self, finish: impl Fn(JobId) -> Time) {
        let Replay { workload, run, .. } = self.replay;
        if workload.dependencies.is_empty() {
            return;
        }
        let mut ready = vec![Time(i64::MIN); workload.jobs.len()];
        for &(parent, child) in &workload.dependencies {
            ready[child.index()] = finish(parent).max(ready[child.index()]);
        }
        for attempt in run.attempts.iter().filter(|a| a.start < ready[a.job.index()]) {
            self.report(attempt.job, attempt.start, "starts before a parent has finished");
        }
    }

    /// Every attempt holds what its job asked for, for as long as the job runs.
    fn requests(&mut self) {
        let Replay { workload, run, .. } = self.replay;
        for (index, attempt) in run.attempts.iter().enumerate() {
            let (shape, parts) = (workload.shape(attempt.job), run.allocations_of(index));
            let on_nodes = parts.chunk_by(|a, b| a.node() == b.node());
            if distinct_nodes(parts) != shape.nodes as usize
                || !on_nodes.into_iter().all(|parts| self.satisfies(shape, parts))
            {
                self.report(attempt.job, attempt.start, "does not hold what it asked for");
            }
            if !self
                .lasts_right(attempt, shape.gpus > 0 && parts.iter().any(|part| part.devices == 0))
            {
                self.report(attempt.job, attempt.start, "does not run for its run time");
            }
        }
    }

    fn lasts_right(&self, attempt: &Attempt, without_its_gpu: bool) -> bool {
        let workload = &self.replay.workload;
        let runtime = if without_its_gpu {
            workload.mismatched_runtime(attempt.job)
        } else {
            workload[attempt.job].runtime
        };
        match attempt.outcome {
            Outcome::Evicted | Outcome::Cancelled => attempt.span().length() <= runtime,
            _ => attempt.span().length() == runtime,
        }
    }

    /// Whether the allocations on one node meet the request.
    fn satisfies(&self, shape: &Shape, parts: &[Allocation]) -> bool {
        let Replay { workload, cluster, .. } = self.replay;
        let Some(node) = cluster.nodes.get(parts[0].node()) else { return false };
        let hardware = &cluster.groups[node.group];
        let total = |amount: fn(&Allocation) -> i64| parts.iter().map(amount).sum::<i64>();
        let has_cpu_and_memory = total(|part| part.cpu_milli)
            == if shape.is_exclusive() {
                hardware.cpu_milli.max(shape.cpu_milli)
            } else {
                shape.cpu_milli
            }
            && shape.restriction.as_ref().is_none_or(|only| {
                only.admits_partition(hardware) && only.admits_features(hardware)
            })
            && (cluster.pooled || total(|part| part.memory_mib.into()) == shape.memory_mib);
        let devices = total(|part| part.devices.count_ones().into());
        if shape.gpus == 0 {
            return has_cpu_and_memory && devices == 0;
        }
        let right_model = shape.models.is_empty() || hardware.has_one_of(&shape.models);
        let right_share = |part: &Allocation| match hardware.mig_gb {
            None => shape.mig.is_none() && part.gpu_milli == shape.gpu_milli,
            Some(gb) => {
                let profile = shape
                    .mig
                    .map_or(Some(mig::Profile::covering(shape.gpu_milli)), |mig| mig.profile(gb));
                profile.is_some_and(|profile| profile.placements(0).any(|mask| mask == part.slices))
            }
        };
        has_cpu_and_memory
            && match right_model {
                true => devices == i64::from(shape.gpus) && parts.iter().all(right_share),
                false => devices == 0 && workload.slowdown.is_some(),
            }
    }

    fn outages(&mut self) {
        let Replay { cluster, run, .. } = self.replay;
        if cluster.outages.is_empty() {
            return;
        }
        let mut by_node = vec![Vec::new(); cluster.nodes.len()];
        cluster.outages.iter().for_each(|outage| by_node[outage.node].push(outage.span));
        for (index, attempt) in run.attempts.iter().enumerate() {
            let mut away = run
                .allocations_of(index)
                .iter()
                .filter_map(|part| by_node.get(part.node()))
                .flatten();
            if away.any(|span| span.overlap(attempt.span()) > Time::ZERO) {
                self.report(attempt.job, attempt.start, "runs on a node that is down");
            }
        }
    }

    /// No node and no GPU ever holds more than it has.
    fn capacity(&mut self) {
        let Replay { cluster, run, .. } = self.replay;
        let workers = cluster.workers_by_node();
        let open_book = |node: usize| {
            let hardware = cluster.hardware(node);
            let gpus = vec![Default::default(); hardware.gpus.into()];
            NodeBook {
                cpu_milli: hardware.baseline_cpu_milli,
                memory_mib: hardware.baseline_memory_mib,
                free_disk_mib: workers[node].disk_mb,
                gpus,
            }
        };
        let mut books: Vec<NodeBook> = (0..cluster.nodes.len()).map(open_book).collect();
        for (time, starts, index) in run.changes() {
            for part in run.allocations_of(index) {
                let Some(book) = books.get_mut(part.node()) else { continue };
                let gpus_suffice = book.enter(part, if starts { 1 } else { -1 });
                let hardware = cluster.hardware(part.node());
                let within = book.cpu_milli <= hardware.cpu_milli
                    && book.memory_mib <= hardware.memory_mib
                    && book.free_disk_mib >= 0;
                if starts && !(within && gpus_suffice) {
                    let what =
                        format!("takes {} beyond its capacity", cluster.nodes[part.node()].name);
                    self.report(run.attempts[index].job, time, &what);
                }
            }
        }
    }
}

fn distinct_nodes(parts: &[Allocation]) -> usize {
    if parts.len() < 2 {
        return parts.len();
    }
    parts.iter().map(Allocation::node).collect::<BTreeSet<_>>().len()
}

impl NodeBook {
    /// Adds or removes an allocation, and says whether its devices exist and are not overfull.
    fn enter(&mut self, part: &Allocation, sign: i8) -> bool {
        self.cpu_milli += i64::from(sign) * part.cpu_milli;
        self.memory_mib += i64::from(sign) * i64::from(part.memory_mib);
        self.free_disk_mib -= i64::from(sign) * i64::from(part.disk_mib);
        let claims = u16::from(part.slices) | u16::from(part.media) << 8;
        let mut suffice = true;
        for device in part.device_list() {
            let Some((milli, holders)) = self.gpus.get_mut(device) else { return false };
            *milli += i64::from(sign) * i64::from(part.gpu_milli);
            for (bit, count) in holders.iter_mut().enumerate() {
                *count = count.saturating_add(sign * (claims >> bit & 1) as i8);
            }
            suffice &= *milli <= WHOLE_GPU.into() && holders.iter().all(|&count| count <= 1);
        }
        suffice
    }
}
