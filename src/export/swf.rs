//! The Standard Workload Format. It has whole seconds, numbers for names, and no GPUs.

use super::Export;
use crate::model::{Clock, JobRow, Outcome, Result, RunData, Time};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "swf",
    about: "The Standard Workload Format, with this run's waits",
    extension: "swf",
    applies: |replay| !replay.run.attempts.is_empty() && replay.workload.clock.is_time(),
    write,
};

fn write(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let RunData { workload, cluster, run } = replay;
    let seconds = |time: Time| time.as_seconds().round() as i64;
    writeln!(out, "; Version: 2.2\n; MaxJobs: {}", workload.jobs.len())?;
    if cluster.capacity()[0] > 0 {
        writeln!(out, "; MaxProcs: {}", cluster.capacity()[0] / 1000)?;
    }
    if let Clock::Dated(origin) = workload.clock {
        writeln!(out, "; UnixStartTime: {}", seconds(origin))?;
    }
    for (job, tries) in workload.ids().zip(replay.tries()) {
        let (details, shape) = (&workload[job], workload.shape(job));
        let held = tries
            .last
            .map_or(shape.cpu_milli * i64::from(shape.nodes), |index| run.amounts_of(index)[0]);
        let (processors, attempt) =
            ((held as u64).div_ceil(1000).max(1), tries.last.map(|index| &run.attempts[index]));
        // Readers skip a job of no length, so one that took under a second takes one.
        let row = JobRow { data: replay, job, tries };
        let (wait, ran) = row.start().zip(row.run_time()).map_or((-1, -1), |(start, ran)| {
            let whole = (seconds(start + ran) - seconds(start)).max((ran > Time::ZERO).into());
            (seconds(start) - seconds(details.submit), whole)
        });
        let status = match attempt.map(|attempt| attempt.outcome) {
            Some(Outcome::Completed) => 1,
            Some(Outcome::Failed | Outcome::TimedOut) => 0,
            _ => 5,
        };
        let user = if details.user == 0 { -1 } else { i64::from(details.user) };
        let (number, submit, limit) =
            (job.0 + 1, seconds(details.submit), seconds(details.estimate).max(ran));
        writeln!(
            out,
            "{number} {submit} {wait} {ran} {processors} -1 -1 {processors} {limit} -1 {status} {user} -1 -1 -1 -1 -1 -1"
        )?;
    }
    Ok(())
}
