//! What a Slurm job asks for beyond CPUs, memory and GPUs, and what the log shows of its course.

use crate::model::{Job, Span, Time};

/// The totals of a job whose parts may differ in size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub cpu_milli: i64,
    /// It counts only if memory follows CPUs; otherwise each node gives the shape's.
    pub memory_mib: i64,
    /// 0 if each node gives the shape's.
    pub gpus: u32,
    pub fewest_nodes: u32,
    pub most_nodes: u32,
}

impl Spread {
    /// The memory that goes with some of its CPUs.
    pub fn memory_for(&self, cpu_milli: i64) -> i64 {
        (i128::from(self.memory_mib) * i128::from(cpu_milli) / i128::from(self.cpu_milli.max(1)))
            as i64
    }
}

/// What few jobs have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Particulars {
    pub nice: i32,
    /// Whether it is requeued when preempted, if it says.
    pub requeues: Option<bool>,
    pub never_started: bool,
    /// It was held, or waited for a dependency, for all its time in the queue.
    pub never_eligible: bool,
    pub interruption: Option<Interruption>,
}

/// Why a recorded attempt was not the job's last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    Preempted,
    NodeFailed,
    Requeued,
}

/// A recorded attempt that ended for a cause that the model does not have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FalseStart {
    pub length: Time,
    /// When the job was eligible again.
    pub returned: Time,
}

/// A job that waited until it was cancelled, or until the log ended. It held others up until then.
#[derive(Clone, Copy, Debug)]
pub struct Withdrawn {
    pub job: Job,
    /// Its time in the queue.
    pub span: Span,
    /// How many of the jobs that are replayed were submitted before it.
    pub jobs_before: u32,
}
