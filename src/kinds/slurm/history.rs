//! What the log's history says of the jobs' own rules. A recorded `Eligible` holds the old schedule's
//! delays, so where a dependency or a throttle explains it, that is replayed in its place.

use crate::model::slurm::{FalseStart, Interruption, SlurmJobs, Withdrawn};
use crate::model::{Attempt, CompactSort, JobId, Outcome, Run, Time, Workload};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Slurm notices a parent's or a sibling's end when it next builds its queue.
const NOTICED_WITHIN: Time = Time::seconds(90);
/// Beyond so many pairs of parents and children, the recorded times stand for the rest.
const MOST_EDGES: usize = 4_000_000;

/// The causes of interruptions that a simulation has of its own.
pub struct Modelled {
    pub preemption: bool,
    pub failures: bool,
}

struct Log<'a> {
    workload: &'a Workload,
    run: &'a Run,
    /// By job: its first and last attempts.
    attempts: Vec<Option<[u32; 2]>>,
    /// The tasks of each array, by its number.
    arrays: IndexMap<&'a str, Vec<JobId>, FxBuildHasher>,
}

pub fn read(jobs: &mut SlurmJobs, workload: &Workload, run: &Run, modelled: &Modelled) {
    let mut log = Log {
        workload,
        run,
        attempts: vec![None; workload.jobs.len()],
        arrays: IndexMap::default(),
    };
    for (index, attempt) in (0..).zip(&run.attempts) {
        log.attempts[attempt.job.index()].get_or_insert([index; 2])[1] = index;
    }
    for job in workload.ids() {
        if let Some((array, _)) = workload.name(job).split_once('_') {
            log.arrays.entry(array).or_default().push(job);
        }
    }
    log.find_throttles(jobs);
    log.find_dependencies(jobs);
    log.find_false_starts(jobs, modelled);
    for left in run.unstarted.iter().filter(|left| left.span.to > left.span.from) {
        let job = workload[left.job];
        let waited_in_vain =
            !jobs.jobs[job.row as usize].replayed || workload.pending_until(left.job).is_some();
        if waited_in_vain && !jobs.particulars(job.row).never_eligible {
            jobs.withdrawn.push(Withdrawn { job, span: left.span, jobs_before: 0 });
        }
    }
    jobs.withdrawn.sort_compactly_by_key(|left| left.span.from);
}

impl Log<'_> {
    fn first(&self, job: JobId) -> Option<&Attempt> {
        self.attempts[job.index()].map(|[first, _]| &self.run.attempts[first as usize])
    }

    fn last(&self, job: JobId) -> Option<&Attempt> {
        self.attempts[job.index()].map(|[_, last]| &self.run.attempts[last as usize])
    }

    fn find_throttles(&self, jobs: &mut SlurmJobs) {
        for (&array, tasks) in &self.arrays {
            let attempts: Vec<&Attempt> =
                tasks.iter().filter_map(|&task| self.first(task)).collect();
            let Some(eligible) = attempts.iter().map(|attempt| attempt.queued).min() else {
                continue;
            };
            if !jobs.throttles.contains_key(array) {
                let Some(most) = shown_throttle(&attempts, eligible) else { continue };
                jobs.throttles.insert(array.to_owned(), most);
            }
            for task in attempts.iter().map(|attempt| &self.workload[attempt.job]) {
                jobs.own_holds.insert(task.row, (eligible - task.submit).max(Time::ZERO));
            }
        }
    }

    fn find_dependencies(&self, jobs: &mut SlurmJobs) {
        if jobs.stated_dependencies.is_empty() {
            return;
        }
        let by_name: FxHashMap<&str, JobId> =
            self.workload.ids().map(|job| (self.workload.name(job), job)).collect();
        for child in self.workload.ids() {
            let own = &self.workload[child];
            let (Some(text), Some(first)) =
                (jobs.stated_dependencies.get(&own.row), self.first(child))
            else {
                continue;
            };
            let Some(parents) = self.parents(child, text, &by_name) else { continue };
            let Some(ends) = parents
                .iter()
                .map(|&parent| Some(self.last(parent)?.end))
                .collect::<Option<Vec<Time>>>()
            else {
                continue;
            };
            let eligible =
                jobs.own_holds.get(&own.row).map_or(first.queued, |&hold| own.submit + hold);
            let free = ends.into_iter().fold(own.submit, Time::max);
            // A job that started before its parents had ended had its dependency lifted by hand.
            if first.start < free
                || parents.iter().any(|&parent| parent >= child)
                || jobs.dependencies.len() + parents.len() > MOST_EDGES
            {
                continue;
            }
            if eligible <= free + NOTICED_WITHIN {
                jobs.own_holds.insert(own.row, Time::ZERO);
            }
            jobs.dependencies
                .extend(parents.iter().map(|&parent| [self.workload[parent].row, own.row]));
        }
    }

    /// The jobs whose ends it waits for. Those from before the log are over. `None` for a dependency
    /// of another kind, or on any of several.
    fn parents(
        &self,
        child: JobId,
        text: &str,
        by_name: &FxHashMap<&str, JobId>,
    ) -> Option<Vec<JobId>> {
        let mut parents = Vec::new();
        for clause in text.split(',') {
            let (kind, names) = clause.split_once(':').unwrap_or(("afterany", clause));
            let task = self.workload.name(child).split_once('_').map(|(_, task)| task);
            for name in names.split(':') {
                name.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
                match (kind, task) {
                    _ if name.contains('?') => return None,
                    ("aftercorr", Some(task)) => {
                        parents.extend(by_name.get(format!("{name}_{task}").as_str()))
                    }
                    ("afterany" | "afterok" | "afternotok", _) => {
                        parents.extend(
                            by_name
                                .get(name)
                                .into_iter()
                                .chain(self.arrays.get(name).into_iter().flatten()),
                        );
                    }
                    _ => return None,
                }
            }
        }
        Some(parents)
    }

    fn find_false_starts(&self, jobs: &mut SlurmJobs, modelled: &Modelled) {
        let mut previous = FxHashMap::<JobId, &Attempt>::default();
        for attempt in self.run.attempts.iter().filter(|attempt| {
            self.attempts[attempt.job.index()].is_some_and(|[first, last]| first != last)
        }) {
            let row = self.workload[attempt.job].row;
            let is_replayed = match jobs.particulars(row).interruption {
                Some(Interruption::Preempted) => !modelled.preemption,
                Some(Interruption::NodeFailed) => !modelled.failures,
                Some(Interruption::Requeued) => true,
                None => false,
            };
            if let Some(before) = previous.insert(attempt.job, attempt)
                && is_replayed
                && before.outcome == Outcome::Evicted
            {
                jobs.false_starts
                    .entry(row)
                    .or_default()
                    .push(FalseStart { length: before.span().length(), returned: attempt.queued });
            }
        }
    }
}

/// An array under `%N` becomes eligible anew whenever one of N running tasks ends. If all its later
/// eligible times are such, and there are several, this is that N.
fn shown_throttle(tasks: &[&Attempt], eligible: Time) -> Option<u32> {
    let mut later: Vec<Time> = tasks
        .iter()
        .map(|task| task.queued)
        .filter(|&time| time > eligible + NOTICED_WITHIN)
        .collect();
    later.sort_unstable();
    later.dedup();
    if later.len() < 2 {
        return None;
    }
    let mut changes: Vec<(Time, i32)> =
        tasks.iter().flat_map(|task| [(task.start, 1), (task.end, -1)]).collect();
    changes.sort_compactly_by(Ord::cmp);
    let (mut running, mut peak, mut ends_at_peak) = (0, 0, Vec::new());
    for (time, change) in changes {
        if change < 0 && running == peak {
            ends_at_peak.push(time);
        }
        running += change;
        if running > peak {
            (peak, ends_at_peak) = (running, Vec::new());
        }
    }
    let follows_end = |&time: &Time| {
        ends_at_peak[..ends_at_peak.partition_point(|&end| end <= time)]
            .last()
            .is_some_and(|&end| time <= end + NOTICED_WITHIN)
    };
    later.iter().all(follows_end).then_some(peak as u32)
}
