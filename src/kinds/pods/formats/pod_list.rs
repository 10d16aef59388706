//! Collects pods whose times may be missing, as they are in any snapshot of a live cluster.

use crate::model::{
    Allocation, Attempt, Error, Fate, JobState, NewJob, Outcome, Result, Settings, Shape, Span,
    Time, TraceBuilder, Unstarted, Via,
};
use crate::read::problems::Problems;
use crate::read::{Contents, Part};

/// Pods that have not ended are simulated until this long after the last time in the file.
const OPEN_TAIL: Time = Time::seconds(3600);

pub struct Pod {
    pub name: String,
    pub user: String,
    pub shape: Shape,
    pub submit: Time,
    pub start: Option<Time>,
    /// None: it is still there.
    pub end: Option<Time>,
    pub limit: Time,
    pub failed: bool,
    /// Empty if unknown.
    pub node: String,
}

impl Pod {
    pub fn new(name: impl Into<String>, shape: Shape, submit: Time) -> Pod {
        Pod {
            name: name.into(),
            user: String::new(),
            shape,
            submit,
            start: None,
            end: None,
            limit: Time::ZERO,
            failed: false,
            node: String::new(),
        }
    }
}

#[derive(Default)]
pub struct Pods {
    trace: TraceBuilder,
    /// They wait for the end of the file, which gives them their length.
    open: Vec<Pod>,
    last: Option<Time>,
    /// Whether a pod without a start never started, or the source just has no history.
    has_history: bool,
}

impl Pods {
    pub fn new(has_history: bool) -> Pods {
        Pods { has_history, ..Pods::default() }
    }

    pub fn add(&mut self, pod: Pod, line: u64, problems: &mut Problems) -> Result<()> {
        let began = pod.start.unwrap_or(pod.submit);
        if began < pod.submit || pod.end.is_some_and(|end| end < began) {
            return Err(Error::input("its submission, start and end are out of order"));
        }
        self.trace.check_room()?;
        problems.budget.spend(pod.shape.nodes as usize, 0)?;
        self.last = self.last.max(pod.end.or(Some(began)));
        if self.has_history && pod.start.is_none() {
            problems.count(
                "never-started-replayed",
                "job",
                "never started; simulations run them for as long as they waited",
                line,
            );
        }
        match pod.end {
            Some(end) => self.push(&pod, end),
            None => {
                problems.count(
                    "unfinished-replayed",
                    "job",
                    "had not ended; they run until an hour after the last time in the file",
                    line,
                );
                self.open.push(pod);
            }
        }
        Ok(())
    }

    fn push(&mut self, pod: &Pod, end: Time) {
        let (shape, submit) = (&pod.shape, pod.submit);
        let job = NewJob {
            name: &pod.name,
            user: &pod.user,
            submit,
            runtime: end - pod.start.unwrap_or(submit),
            estimate: pod.limit,
        };
        let job = self.trace.push(job, shape.clone());
        if pod.failed {
            self.trace.set_state(job, Some(JobState::Failed));
        }
        match pod.start {
            Some(start) => {
                let node = if pod.node.is_empty() {
                    Allocation::UNKNOWN_NODE
                } else {
                    self.trace.host(&pod.node)
                };
                let held = Allocation::new(node, shape.cpu_milli, shape.memory_mib)
                    .with_gpus(shape.gpus, shape.gpu_milli);
                let outcome = if pod.end.is_none() {
                    Outcome::Open
                } else if pod.failed {
                    Outcome::Failed
                } else {
                    Outcome::Completed
                };
                let attempt =
                    Attempt::new(job, submit, Span::new(start, end), outcome, Via::Recorded);
                self.trace.recorded.push(attempt, &vec![held; shape.nodes as usize]);
            }
            None if self.has_history => self.trace.recorded.unstarted.push(Unstarted {
                job,
                span: Span::new(submit, end),
                fate: if pod.end.is_some() { Fate::Withdrawn } else { Fate::NeverStarted },
            }),
            None => {}
        }
    }

    pub fn finish(mut self, problems: Problems) -> Result<Contents> {
        let end = self.last.unwrap_or_default() + OPEN_TAIL;
        std::mem::take(&mut self.open).iter().for_each(|pod| self.push(pod, end));
        self.trace.rebase_unix_times();
        contents(self.trace, problems, "best-fit")
    }
}

pub fn contents(trace: TraceBuilder, problems: Problems, policy: &'static str) -> Result<Contents> {
    let (problems, trace) = (problems.finish(!trace.is_empty(), "jobs")?, trace.finish());
    // Without times, the packing test is the only use for the list.
    let defaults = Settings::of(if trace.workload.has_times() { &[] } else { &[("fill", "1.3")] });
    Ok(Contents::new(Part::Jobs { trace, policy, cluster: None }, problems).with_defaults(defaults))
}
