//! An independent check of a run. It keeps books of its own and shares no code with the kernel's
//! ledger, so that a fault there cannot hide itself.

mod requests;

pub use requests::{holds_request, unmet_requests};

use crate::model::{Allocation, InBatches, JobId, Note, RunData, Time, WHOLE_GPU};

const EXAMPLES_KEPT: usize = 5;

#[derive(Default)]
pub struct Violations {
    pub count: usize,
    pub examples: Vec<Note>,
    /// The most millicores that any node held when it was beyond its capacity.
    pub fullest: i64,
}

struct Audit<'a> {
    replay: &'a RunData,
    found: Violations,
}

/// A broken rule: what is wrong with which job, and when.
pub type Fault = (&'static str, JobId, Time);

/// A record answers only for capacity.
pub fn of_record(replay: &RunData) -> Violations {
    let mut audit = Audit { replay, found: Violations::default() };
    // A log has only the totals of a job whose parts may differ.
    audit.capacity(|attempt| {
        let shape = replay.workload.shape(replay.run.attempts[attempt].job);
        shape.nodes > 1 && !shape.has_equal_parts()
    });
    audit.found
}

/// A simulation answers for everything. `faults` are those that its kind has found.
pub fn of_simulation(replay: &RunData, faults: Vec<Fault>) -> Violations {
    let mut audit = Audit { replay, found: Violations::default() };
    audit.life_cycles();
    for (what, job, time) in faults {
        audit.report(job, time, what);
    }
    audit.outages();
    audit.capacity(|_| false);
    audit.found
}

#[derive(Clone, Default)]
struct NodeBook {
    cpu_milli: i64,
    memory_mib: i64,
    free_disk_mib: i64,
    /// How many of its tenants' parts are guesses.
    guesses: i32,
    /// By device: thousandths held, and how many instances hold each MIG slice and the media engines.
    gpus: Vec<(i64, [i8; 9])>,
}

impl Audit<'_> {
    #[cold]
    fn report(&mut self, job: JobId, time: Time, what: &str) {
        self.found.count += 1;
        if self.found.examples.len() < EXAMPLES_KEPT {
            let name = self.replay.workload.name(job);
            self.found
                .examples
                .push(Note::new("audit-violation", format!("audit: job {name} {what}")).at(time));
        }
    }

    /// Every job ends exactly once, and starts after its submission, its parents and its last attempt.
    fn life_cycles(&mut self) {
        let RunData { workload, run, .. } = self.replay;
        let mut free_from: Vec<Time> = workload.ids().map(|job| workload.eligible(job)).collect();
        let mut endings = vec![0u8; workload.jobs.len()];
        run.attempts.iter().each_in_batches(|attempt| {
            let job = attempt.job.index();
            if attempt.start < free_from[job].max(attempt.queued) || attempt.end < attempt.start {
                self.report(attempt.job, attempt.start, "starts before it may");
            }
            free_from[job] = attempt.end;
            endings[job] = endings[job].saturating_add(attempt.outcome.is_final().into());
        });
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
        let RunData { workload, run, .. } = self.replay;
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

    fn outages(&mut self) {
        let RunData { cluster, run, .. } = self.replay;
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

    /// No node and no GPU ever holds more than it has, unless part of that `is_guessed`.
    fn capacity(&mut self, is_guessed: impl Fn(usize) -> bool) {
        let RunData { cluster, run, .. } = self.replay;
        // A record that names no nodes is spared putting its starts and ends in order.
        if run.allocations.iter().all(|part| part.node() >= cluster.nodes.len()) {
            return;
        }
        let workers = cluster.workers_by_node();
        let open_book = |node: usize| {
            let hardware = cluster.hardware(node);
            let gpus = vec![Default::default(); hardware.gpus.into()];
            NodeBook {
                cpu_milli: hardware.baseline_cpu_milli,
                memory_mib: hardware.baseline_memory_mib,
                free_disk_mib: workers[node].disk_mb,
                guesses: 0,
                gpus,
            }
        };
        let mut books: Vec<NodeBook> = (0..cluster.nodes.len()).map(open_book).collect();
        run.changes().each_in_batches(|(time, starts, index)| {
            for part in run.allocations_of(index) {
                let Some(book) = books.get_mut(part.node()) else { continue };
                let sign = if starts { 1 } else { -1 };
                let gpus_suffice = book.enter(part, sign);
                book.guesses += i32::from(sign) * i32::from(is_guessed(index));
                let hardware = cluster.hardware(part.node());
                let within = book.cpu_milli <= hardware.cpu_milli
                    && book.memory_mib <= hardware.memory_mib
                    && book.free_disk_mib >= 0;
                if starts && !(within && gpus_suffice) && book.guesses == 0 {
                    self.found.fullest = self.found.fullest.max(book.cpu_milli);
                    let what =
                        format!("takes {} beyond its capacity", cluster.nodes[part.node()].name);
                    self.report(run.attempts[index].job, time, &what);
                }
            }
        });
    }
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
