//! What a record shows of a job's wait. It names no cause: the limits and reservations that were
//! in force are not in a log.

use crate::model::units::{counted, number, share};
use crate::model::{Attempt, Explanation, JobId, RunData, Series, Span, Time};

/// `pending` is why it still waits, where a snapshot does say that.
pub fn evidence(data: &RunData, job: JobId, pending: Option<String>) -> Explanation {
    let mut told = first_wait(data, job);
    if let Some(reason) = pending {
        told.sentences = vec!["It is pending.".into(), reason];
    }
    told.sentences.extend(later_attempts(data, job));
    told
}

fn first_wait(RunData { workload, cluster, run }: &RunData, job: JobId) -> Explanation {
    let first = run
        .attempts
        .iter()
        .filter(|attempt| attempt.job == job)
        .min_by_key(|attempt| attempt.start);
    let left = || run.unstarted.iter().find(|left| left.job == job).map(|left| left.span);
    let wait = first
        .map(|attempt| Span::new(attempt.queued, attempt.start))
        .or_else(left)
        .unwrap_or_default();
    let mut told = Explanation { job: workload.name(job).into(), ..Explanation::default() };
    if wait.length() <= Time::ZERO {
        told.sentences.push(
            if workload.has_waits() {
                "It did not wait."
            } else {
                "The record does not say how long it waited."
            }
            .into(),
        );
        return told;
    }
    let others = || run.attempts.iter().enumerate().filter(|(_, attempt)| attempt.job != job);
    let ahead = others().filter(|(_, a)| a.queued <= wait.from && a.start > wait.from).count();
    let overtaking = others().filter(|(_, a)| a.queued > wait.from && a.start < wait.to).count();
    told.sentences.push(format!(
        "It waited {}. A record does not say why; this is what it shows.",
        workload.clock.length(wait.length())
    ));
    told.sentences.push(format!(
        "{} waiting when it arrived, and {} that came later started before it.",
        counted(ahead as f64, "other job"),
        number(overtaking as f64)
    ));
    let (shape, capacity) = (workload.shape(job), cluster.capacity());
    for (resource, noun, asked) in
        [(0, "CPU", shape.cpu_milli * i64::from(shape.nodes)), (2, "GPU", shape.total_gpu_milli())]
    {
        if asked == 0 || capacity[resource] == 0 || !run.lives().is_empty() {
            continue;
        }
        let during = others().filter(|(_, attempt)| attempt.span().overlap(wait) > Time::ZERO);
        let held = during.map(|(index, a)| {
            (
                Span::new(a.start.max(wait.from), a.end.min(wait.to)),
                run.amounts_of(index)[resource] as f64,
            )
        });
        let held = Series::of_spans(held.chain([(wait, 0.0)]));
        let steps = || {
            held.points.windows(2).skip(1).map(|pair| {
                ((pair[1].0 - pair[0].0).as_seconds(), capacity[resource] as f64 - pair[0].1)
            })
        };
        let (seconds, enough) = (
            wait.length().as_seconds(),
            steps().filter(|step| step.1 >= asked as f64).map(|step| step.0).sum(),
        );
        let mean = steps().map(|step| step.0 * step.1.max(0.0)).sum::<f64>() / seconds / 1000.0;
        told.sentences.push(format!(
            "It asked for {}. Over the whole machine {} were free on average, and enough for {} of its wait.",
            counted(asked as f64 / 1000.0, noun), number(mean), share(enough, seconds)
        ));
    }
    told
}

/// A sentence for each time that a job had to queue again.
pub fn later_attempts(RunData { workload, run, .. }: &RunData, job: JobId) -> Vec<String> {
    const TOLD: usize = 6;
    let mut attempts: Vec<&Attempt> =
        run.attempts.iter().filter(|attempt| attempt.job == job).collect();
    attempts.sort_by_key(|attempt| attempt.start);
    let tell = |pair: &[&Attempt]| {
        format!(
            "It had to queue again at {} ({}), and waited another {} to start anew.",
            workload.clock.instant(pair[0].end),
            pair[0].outcome.describe(),
            workload.clock.length(pair[1].wait())
        )
    };
    let mut sentences: Vec<String> = attempts.windows(2).take(TOLD).map(tell).collect();
    if attempts.len() > 1 {
        let in_all = attempts.iter().fold(Time::ZERO, |sum, attempt| sum + attempt.wait());
        sentences.push(format!(
            "Over its {} attempts it waited {} in all.",
            attempts.len(),
            workload.clock.length(in_all)
        ));
    }
    sentences
}
