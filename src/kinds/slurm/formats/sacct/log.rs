//! Checks `sacct`'s records, whichever form they came in, and collects them.

use super::measured::Folding;
use super::requests::{self, Request};
use crate::kinds::slurm::formats::config::syntax;
use crate::model::{Error, JobState, Measured, Result, Time};
use crate::read::budget::{Budget, JOB_BYTES};
use crate::read::job_log::{self, JobLog};
use crate::read::problems::Problems;
use crate::read::{Contents, Part};
use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

/// Slurm plans a job without a limit as if it ran for a year.
pub const UNLIMITED: Time = Time::seconds(365 * 86_400);
/// `Elapsed` may differ by this much from what `Start` and `End` give, and mean nothing.
const SLACK: Time = Time::seconds(60);
const CLOCK_CHANGE: Time = Time::seconds(3600);

#[derive(Default)]
pub struct Record<'a> {
    pub id: Cow<'a, str>,
    pub cluster: &'a str,
    pub user: &'a str,
    pub account: &'a str,
    pub partition: &'a str,
    pub qos: &'a str,
    pub state: &'a str,
    pub node_list: &'a str,
    pub constraints: &'a str,
    pub reservation: &'a str,
    pub licences: &'a str,
    pub submit_line: &'a str,
    pub backfilled: bool,
    pub submit: Option<Time>,
    pub eligible: Option<Time>,
    /// It has never been eligible.
    pub held: bool,
    pub start: Option<Time>,
    pub end: Option<Time>,
    /// How long it ran, and how long it was suspended.
    pub elapsed: Option<Time>,
    pub suspended: Option<Time>,
    pub limit: Option<Time>,
    pub request: Rc<Request>,
    pub name: &'a str,
    pub measured: Measured,
}

impl Record<'_> {
    /// One name, or those of the tasks in `123_[1-4%2]`.
    fn names(&self, budget: &mut Budget) -> Result<SmallVec<[Cow<'_, str>; 1]>> {
        if !self.id.ends_with(']') || !self.id.contains('[') || self.id.ends_with("[]") {
            return Ok(smallvec![Cow::Borrowed(&*self.id)]);
        }
        let tasks = match self.id.split_once('%') {
            Some((range, _)) => syntax::host_list(&format!("{range}]"), budget),
            None => syntax::host_list(&self.id, budget),
        };
        Ok(tasks?.into_iter().map(Cow::Owned).collect())
    }

    fn known_state(&self, line: u64, problems: &mut Problems) -> Option<JobState> {
        let word = self.state.split_whitespace().next()?;
        let state = JobState::parse(word);
        if state.is_none() && self.end.is_some() {
            problems.count("unknown-state", "job", "in an unknown state; counted as failed", line);
            return Some(JobState::Failed);
        }
        state
    }

    /// Dates are in local time, and `Elapsed` is not. It also leaves out suspensions.
    fn check_elapsed(&mut self, line: u64, problems: &mut Problems) {
        let (Some(start), Some(elapsed)) = (self.start, self.elapsed) else { return };
        let by_elapsed = start + elapsed + self.suspended.unwrap_or_default();
        let end = *self.end.get_or_insert(by_elapsed);
        let gap = (end - by_elapsed).max(by_elapsed - end);
        if gap == CLOCK_CHANGE {
            let what = "ran over a change of the clocks; Elapsed gives the length, but waits over it are an hour off. Export with TZ=UTC";
            problems.count("clock-change", "job", what, line);
            self.end = Some(by_elapsed);
        } else if gap > SLACK && end > by_elapsed && self.suspended.is_none() {
            self.suspended = Some(end - by_elapsed);
        } else if gap > SLACK && end >= start {
            let what = "with an Elapsed that Start and End contradict; the dates are taken";
            problems.count("elapsed-disagrees", "job", what, line);
        }
    }
}

#[derive(Default)]
pub struct Log {
    pub dump: JobLog,
    folding: Folding,
}

impl Log {
    pub fn add_step(&mut self, id: &str, step: Measured, line: u64, problems: &mut Problems) {
        self.folding.add_step(id, step, &mut self.dump.logged, line, problems);
    }

    pub fn add(&mut self, mut record: Record, line: u64, problems: &mut Problems) -> Result<()> {
        self.folding.begin(&record.id);
        let state = record.known_state(line, problems);
        // Old versions give a job that never started a Start equal to its End.
        let nowhere = record.node_list.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("none"))
            || record.node_list == "(null)";
        if nowhere || state == Some(JobState::Pending) {
            (record.start, record.node_list) = (None, "");
        }
        match state {
            Some(JobState::Pending) => record.end = None,
            // What it has run so far tells when the dump was taken.
            Some(JobState::Running | JobState::Suspended) => {
                if let Some((start, elapsed)) = record.start.zip(record.elapsed) {
                    let now = start + elapsed + record.suspended.unwrap_or_default();
                    self.dump.last = self.dump.last.max(now);
                }
                record.end = None;
            }
            _ => record.check_elapsed(line, problems),
        }
        if record.start.zip(record.end).is_some_and(|(start, end)| end < start) {
            return Err(Error::input(
                "it ends before it starts; export with TZ=UTC if the clocks changed",
            ));
        }
        if record.start.is_some() && record.start < record.submit {
            problems.count("start-before-submit", "job", "started before being submitted, as when the clocks change; taken not to have waited", line);
            record.submit = record.start;
        }
        problems.budget.add_row();
        let listed;
        let hosts: SmallVec<[&str; 2]> = match record.node_list {
            "" => SmallVec::new(),
            one if !one.contains(['[', ',']) && one == one.trim() => smallvec![one],
            several => {
                listed = syntax::host_list(several, &mut problems.budget)?;
                listed.iter().map(String::as_str).collect()
            }
        };
        let (shape, options) = requests::read(&record, hosts.len(), &mut problems.budget)?;
        let names = record.names(&mut problems.budget)?;
        problems.budget.spend(names.len(), JOB_BYTES)?;
        // Each task holds a part of each node. One host list has been paid for.
        let parts = names.len().saturating_mul(shape.nodes as usize);
        problems.budget.spend(parts.saturating_sub(hosts.len()), 0)?;
        let Record { submit, eligible, start, end, .. } = record;
        let mut task = job_log::Record {
            name: "",
            title: record.name,
            options: &options,
            measured: Measured::default(),
            cluster: record.cluster,
            user: record.user,
            account: record.account,
            qos: record.qos,
            gpu_model: record.request.given.gpu_types.first().map_or("", String::as_str),
            shape: &shape,
            hosts: hosts[..].into(),
            state,
            backfilled: record.backfilled,
            held: record.held,
            submit: submit.or(eligible).or(start).or(end).unwrap_or_default(),
            eligible,
            start,
            end,
            limit: record.limit,
            suspended: record.suspended.unwrap_or_default(),
            line,
        };
        for name in &names {
            task.name = name;
            let key = self.dump.push(&task)?;
            if start.is_some() {
                self.folding.keep(key, &record, shape.nodes, &mut self.dump.logged);
            }
        }
        Ok(())
    }

    pub fn finish(self, problems: Problems) -> Result<Contents> {
        let problems = problems.finish(!self.dump.is_empty(), "jobs")?;
        Ok(Contents::new(Part::JobLog(Arc::new(self.dump)), problems))
    }
}
