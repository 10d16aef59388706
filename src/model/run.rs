//! What happened to the jobs, in a simulation or in recorded history.

use super::{Allocation, Annex, Cluster, InBatches, JobId, Span, Time, Workload};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

/// How an attempt ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Completed,
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
    Cancelled,
    /// It lost its node, and the job queued again.
    Evicted,
    /// It outgrew its allocation, and the job queued again.
    Exhausted,
    /// A record: it was paused, and the next attempt is the rest of it.
    Suspended,
    /// Still running where the record ends.
    Open,
}

impl Outcome {
    pub const ALL: [Outcome; 8] = [
        Outcome::Completed,
        Outcome::Failed,
        Outcome::TimedOut,
        Outcome::Cancelled,
        Outcome::Evicted,
        Outcome::Exhausted,
        Outcome::Suspended,
        Outcome::Open,
    ];

    pub fn describe(self) -> &'static str {
        match self {
            Outcome::Completed => "completed",
            Outcome::Failed => "failed",
            Outcome::TimedOut => "timed out",
            Outcome::Suspended => "suspended",
            Outcome::Cancelled => "cancelled",
            Outcome::Evicted => "evicted",
            Outcome::Exhausted => "outgrew its allocation",
            Outcome::Open => "still running",
        }
    }

    /// Whether the job is over, well or badly.
    pub fn is_final(self) -> bool {
        !self.is_repeated() && !matches!(self, Outcome::Open | Outcome::Suspended)
    }

    pub fn is_repeated(self) -> bool {
        matches!(self, Outcome::Evicted | Outcome::Exhausted)
    }
}

/// How a job came to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Recorded,
    InOrder,
    /// Ahead of a job that came earlier.
    Backfilled,
    /// At the time booked for it.
    Planned,
}

impl Via {
    pub const ALL: [Via; 4] = [Via::Recorded, Via::InOrder, Via::Backfilled, Via::Planned];

    /// Empty where a record does not say.
    pub fn describe(self) -> &'static str {
        match self {
            Via::Recorded => "",
            Via::InOrder => "in order",
            Via::Backfilled => "backfilled",
            Via::Planned => "as booked",
        }
    }
}

/// One stay of a job on its nodes. An evicted job has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub job: JobId,
    /// When it became eligible, or queued again.
    pub queued: Time,
    pub start: Time,
    pub end: Time,
    pub outcome: Outcome,
    pub via: Via,
    /// Where its rows of `Run::allocations` begin and end.
    rows: [u32; 2],
}

impl Attempt {
    pub fn new(job: JobId, queued: Time, span: Span, outcome: Outcome, via: Via) -> Attempt {
        Attempt { job, queued, start: span.from, end: span.to, outcome, via, rows: [0; 2] }
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    pub fn wait(&self) -> Time {
        self.start - self.queued
    }
}

/// Why a job left the queue without starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It would not fit even on the empty cluster.
    Impossible,
    /// Nothing had room, and the scenario drops such jobs.
    NoRoom,
    /// It asks for more than a limit allows its user or group.
    OverLimit,
    /// The simulation ran out of events before its turn came.
    Stuck,
    /// A record: it was cancelled while it waited.
    Withdrawn,
    /// A record: it was still waiting at the end.
    NeverStarted,
}

impl Fate {
    /// Whether a scheduler gave up on it.
    pub fn is_dropped(self) -> bool {
        !matches!(self, Fate::Withdrawn | Fate::NeverStarted)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Fate::Impossible => "it would not fit the empty cluster",
            Fate::NoRoom => "no node had room",
            Fate::OverLimit => "it is larger than a limit allows",
            Fate::Stuck => "its turn never came",
            Fate::Withdrawn => "it was cancelled while it waited",
            Fate::NeverStarted => "the record ends before it starts",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unstarted {
    pub job: JobId,
    /// Its time in the queue.
    pub span: Span,
    pub fate: Fate,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// A simulation lists them in the order they started; a record, in any order.
    pub attempts: Vec<Attempt>,
    /// Attempts in a pool of processors share their rows.
    pub allocations: Vec<Allocation>,
    /// By millicores: the shared row.
    shared_rows: FxHashMap<i64, u32>,
    pub unstarted: Vec<Unstarted>,
    /// By attempt: how long it moves data before and after it computes. Empty if none does.
    pub stagings: Vec<[Time; 2]>,
    pub annex: Annex,
}

impl Run {
    pub fn with_capacity(attempts: usize, allocations: usize) -> Run {
        let (attempts, allocations) =
            (Vec::with_capacity(attempts), Vec::with_capacity(allocations));
        Run { attempts, allocations, ..Run::default() }
    }

    /// Adds an attempt and returns its position.
    pub fn push(&mut self, attempt: Attempt, allocations: &[Allocation]) -> usize {
        let first = self.allocations.len() as u32;
        self.allocations.extend_from_slice(allocations);
        self.attempts.push(Attempt { rows: [first, self.allocations.len() as u32], ..attempt });
        self.attempts.len() - 1
    }

    /// The same for one that holds only processors of a pool, in about half the memory.
    pub fn push_count_only(&mut self, attempt: Attempt, cpu_milli: i64) -> usize {
        let row = *self.shared_rows.entry(cpu_milli).or_insert_with(|| {
            self.allocations.push(Allocation::new(0, cpu_milli, 0));
            self.allocations.len() as u32 - 1
        });
        self.attempts.push(Attempt { rows: [row, row + 1], ..attempt });
        self.attempts.len() - 1
    }

    #[inline]
    fn rows_of(&self, attempt: usize) -> Range<usize> {
        let [first, after] = self.attempts[attempt].rows;
        first as usize..after as usize
    }

    #[inline]
    pub fn allocations_of(&self, attempt: usize) -> &[Allocation] {
        &self.allocations[self.rows_of(attempt)]
    }

    pub fn allocations_of_mut(&mut self, attempt: usize) -> &mut [Allocation] {
        let rows = self.rows_of(attempt);
        &mut self.allocations[rows]
    }

    /// Every allocation of every attempt.
    pub fn parts(&self) -> impl Iterator<Item = &Allocation> {
        (0..self.attempts.len()).flat_map(|attempt| self.allocations_of(attempt))
    }

    /// Millicores, MiB and thousandths of a GPU that an attempt holds over all its nodes.
    #[inline]
    pub fn amounts_of(&self, attempt: usize) -> [i64; 3] {
        let parts = self.allocations_of(attempt).iter().map(Allocation::amounts);
        parts.fold([0; 3], |sum, part| [sum[0] + part[0], sum[1] + part[1], sum[2] + part[2]])
    }

    /// When an attempt reads, computes and writes. One that was cut short lacks the last of them.
    pub fn phases_of(&self, attempt: usize) -> [Span; 3] {
        let Attempt { start, end, outcome, .. } = self.attempts[attempt];
        let [read, write] = self.stagings.get(attempt).copied().unwrap_or_default();
        let from = (start + read).min(end);
        let to = if outcome.is_final() { (end - write).max(from) } else { end };
        [Span::new(start, from), Span::new(from, to), Span::new(to, end)]
    }

    /// Whether it says on which nodes the jobs ran.
    pub fn is_placed(&self) -> bool {
        self.allocations.iter().all(|part| part.node() != Allocation::UNKNOWN_NODE)
    }

    /// From the first moment a job queued to the last moment anything happened.
    pub fn span(&self) -> Span {
        let attempts = self.attempts.iter().map(|attempt| Span::new(attempt.queued, attempt.end));
        let unstarted = self.unstarted.iter().map(|left| left.span);
        let lives = self.lives().iter().map(|life| Span::new(life.queued, life.span.to));
        attempts.chain(unstarted).chain(lives).reduce(Span::union).unwrap_or_default()
    }

    /// Every start and end as (time, whether it is a start, attempt), ends before starts at each
    /// instant. Attempts of no length hold nothing and are left out.
    pub fn changes(&self) -> impl Iterator<Item = (Time, bool, usize)> {
        let mut order = Vec::new();
        if !self.attempts.is_sorted_by_key(|attempt| attempt.start) {
            order.extend(0..self.attempts.len() as u32);
            // The stable sort is quick on input that is nearly in order, as this is.
            order.sort_by_key(|&index| self.attempts[index as usize].start);
        }
        // An end and its attempt, as one number that compares without a branch.
        let (mut running, mut rank) = (BinaryHeap::<Reverse<i128>>::new(), 0);
        let end_of = |key: &Reverse<i128>| (Time((key.0 >> 64) as i64), false, key.0 as usize);
        std::iter::from_fn(move || {
            loop {
                let index = order.get(rank).map_or(rank, |&index| index as usize);
                let next_end = running.peek().map_or(Time(i64::MAX), |key| end_of(key).0);
                let Some(next) = self.attempts.get(index).filter(|next| next.start < next_end)
                else {
                    return running.pop().as_ref().map(end_of);
                };
                rank += 1;
                if next.end > next.start {
                    running.push(Reverse(i128::from(next.end.0) << 64 | index as i128));
                    return Some((next.start, true, index));
                }
            }
        })
    }

    /// The most that was held at once of each of the three amounts.
    pub fn peak(&self) -> [i64; 3] {
        let (mut held, mut peak) = ([0; 3], [0; 3]);
        self.changes().each_in_batches(|(_, starts, attempt)| {
            for (resource, amount) in self.amounts_of(attempt).into_iter().enumerate() {
                held[resource] += if starts { amount } else { -amount };
                peak[resource] = peak[resource].max(held[resource]);
            }
        });
        peak
    }

    pub fn shift(&mut self, by: Time) {
        let attempts =
            self.attempts.iter_mut().flat_map(|a| [&mut a.queued, &mut a.start, &mut a.end]);
        let unstarted = self.unstarted.iter_mut().flat_map(|u| [&mut u.span.from, &mut u.span.to]);
        let lives = match &mut self.annex {
            Annex::Pool(pool) | Annex::Pilots(pool, _) => &mut pool.lives[..],
            Annex::Kubernetes(own) => {
                for span in own.admissions.iter_mut().map(|admission| &mut admission.span) {
                    *span = Span::new(span.from + by, span.to + by);
                }
                &mut own.nodes.lives[..]
            }
            _ => &mut [],
        };
        let lives =
            lives.iter_mut().flat_map(|l| [&mut l.queued, &mut l.span.from, &mut l.span.to]);
        attempts.chain(unstarted).chain(lives).for_each(|time| *time += by);
    }
}

/// A run with the jobs and machines that it refers to: all that analysis and drawing need.
#[derive(Clone, Debug)]
pub struct RunData {
    pub workload: Arc<Workload>,
    /// Without nodes when a record comes with no description of them.
    pub cluster: Arc<Cluster>,
    pub run: Arc<Run>,
}

/// What became of one job.
#[derive(Clone, Copy, Default)]
pub struct Tries {
    pub last: Option<usize>,
    /// For its first attempt.
    pub wait: Option<Time>,
    pub count: u32,
    pub(super) fate: Option<Fate>,
}

impl Tries {
    pub fn outcome(&self, run: &Run) -> &'static str {
        match (self.fate, self.last) {
            (None, Some(index)) => run.attempts[index].outcome.describe(),
            (None | Some(Fate::NeverStarted | Fate::Withdrawn), _) => "never started",
            (Some(_), _) => "dropped",
        }
    }
}

impl RunData {
    /// By job.
    pub fn tries(&self) -> Vec<Tries> {
        let mut jobs = vec![Tries::default(); self.workload.jobs.len()];
        for (index, attempt) in self.run.attempts.iter().enumerate() {
            let job = &mut jobs[attempt.job.index()];
            (job.last, job.wait, job.count) =
                (Some(index), job.wait.or(Some(attempt.wait())), job.count + 1);
        }
        self.run.unstarted.iter().for_each(|left| jobs[left.job.index()].fate = Some(left.fate));
        jobs
    }
}
