//! More work of the kind that the log has. What a user submitted within an hour is submitted once
//! more at another time, so the new work keeps its bursts, and its hour and weekday if the log is
//! long enough. Each seed draws other work and other times.

use super::Draft;
use crate::model::units::{counted, share};
use crate::model::{
    CompactSort, Error, JobId, MAX_JOBS, Note, Param, ParamKind, Repeat, Result, Rng, RunData,
    Settings, Span, Time, Workload, param, unknown_name,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const GROWTH: Param = param(
    "growth_pct",
    "Growth (%)",
    "Adds this much more work like the log's, at other times. 100 doubles it.",
    ParamKind::Number { min: 0.0, max: 1000.0 },
    "0",
);
const ACCOUNTS: Param = param(
    "growth_accounts",
    "Accounts that grow",
    "Their names, with commas between them. Without any, all work grows.",
    ParamKind::Text,
    "",
);
pub const PARAMS: &[Param] = &[GROWTH, ACCOUNTS];

/// Of its finding.
pub const CODE: &str = "growth";
const HOUR: Time = Time::seconds(3600);
/// Work moves by whole multiples of the first of these that fits twice into the log.
const STEPS: [Time; 2] = [Time::seconds(7 * 86_400), Time::seconds(86_400)];

pub fn apply(run: &mut Draft) -> Result<()> {
    if run.settings.has_any(PARAMS) { grow(run) } else { Ok(()) }
}

#[inline(never)]
fn grow(run: &mut Draft) -> Result<()> {
    let (source, factor) = (run.workload.clone(), run.settings.number(&GROWTH) / 100.0);
    let growing = growing_jobs(&source, &run.settings)?;
    if factor == 0.0 {
        if !run.settings.text(&ACCOUNTS).is_empty() {
            let message =
                format!("No work is added until you set \"{}\" ({}).", GROWTH.label, GROWTH.key);
            run.notes.push(Note::new(CODE, message));
        }
        return Ok(());
    }
    if source.names.len() as f64 + growing.len() as f64 * factor.ceil() > MAX_JOBS as f64 {
        return Err(Error::usage("this growth would make more than fifty million jobs"));
    }
    let repeats = draw(&source, &growing, factor, &mut Rng::new(run.seed, "growth"));
    run.notes.push(describe(&source, &repeats));
    run.workload = Arc::new(source.with_repeats(&repeats));
    Ok(())
}

fn growing_jobs(workload: &Arc<Workload>, settings: &Settings) -> Result<Vec<JobId>> {
    let names = settings.text(&ACCOUNTS).split(',').map(str::trim);
    let wanted: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
    let flow = workload.steady_flow();
    let is_in_flow = |&job: &JobId| (flow.from..=flow.to).contains(&workload[job].submit);
    let jobs = workload.ids().filter(is_in_flow).filter(|&job| workload.can_repeat(job));
    if wanted.is_empty() {
        return Ok(jobs.collect());
    }
    let column = workload.column("account").ok_or_else(|| {
        Error::usage(format!("this input names no accounts; leave out {}", ACCOUNTS.key))
    })?;
    let (cluster, run) = Default::default();
    let data = RunData { workload: workload.clone(), cluster, run };
    let account = |job| column.text(data.request_row(job)).unwrap_or_default();
    let known: BTreeSet<_> = workload.ids().map(account).collect();
    match wanted.iter().find(|name| !known.contains(**name)) {
        Some(name) => Err(unknown_name("account", name, known.iter().map(|name| &**name))),
        None => Ok(jobs.filter(|&job| wanted.contains(&&*account(job))).collect()),
    }
}

/// GPU-seconds and core-seconds, both in thousandths.
fn work(workload: &Workload, jobs: impl Iterator<Item = JobId>) -> [f64; 2] {
    jobs.fold([0.0; 2], |[gpus, cores], job| {
        let (shape, seconds) = (workload.shape(job), workload[job].runtime.as_seconds());
        [
            gpus + seconds * shape.total_gpu_milli() as f64,
            cores + seconds * shape.cpu_milli as f64 * f64::from(shape.nodes),
        ]
    })
}

fn draw(workload: &Workload, jobs: &[JobId], factor: f64, rng: &mut Rng) -> Vec<Repeat> {
    let mut bursts = BTreeMap::<_, Vec<JobId>>::new();
    for &job in jobs {
        let hour = workload[job].submit.0.div_euclid(HOUR.0);
        bursts.entry((workload[job].user, hour)).or_default().push(job);
    }
    // Taking them at even steps in order of size keeps the sum of the work close to what was asked.
    let mut bursts: Vec<Vec<JobId>> = bursts.into_values().collect();
    bursts
        .sort_compactly_by_key(|burst| work(workload, burst.iter().copied()).map(|sum| sum as u64));
    let (flow, mut due, mut repeats) = (workload.steady_flow(), rng.between(0.0, 1.0), Vec::new());
    let step = STEPS.into_iter().find(|&step| step + step <= flow.length()).unwrap_or(HOUR);
    for burst in bursts {
        due += factor;
        let own = Span::new(workload[burst[0]].submit, workload[burst[burst.len() - 1]].submit);
        for number in 1..=due as u32 {
            let shift = another_time(own, flow, step, rng);
            repeats.extend(burst.iter().map(|&job| Repeat { job, shift, number }));
        }
        due = due.fract();
    }
    repeats
}

/// Any whole number of steps but 0 that keeps `own` within `flow`, if there is one.
fn another_time(own: Span, flow: Span, step: Time, rng: &mut Rng) -> Time {
    let (back, on) = ((own.from - flow.from).0 / step.0, (flow.to - own.to).0 / step.0);
    if back + on == 0 {
        return Time::ZERO;
    }
    let steps = rng.below((back + on) as usize) as i64 - back;
    Time(step.0 * if steps < 0 { steps } else { steps + 1 })
}

fn describe(workload: &Workload, repeats: &[Repeat]) -> Note {
    let [gpus, cores] = work(workload, repeats.iter().map(|repeat| repeat.job));
    let [all_gpus, all_cores] =
        work(workload, workload.ids().filter(|&job| workload.can_repeat(job)));
    let of_gpus = match gpus > 0.0 {
        true => format!(" and {} to the GPU-hours", share(gpus, all_gpus)),
        false => String::new(),
    };
    let message = format!(
        "Growth adds {} to this run, which add {} to the core-hours{of_gpus}. They repeat the log's own jobs at other times, and each seed draws them anew.",
        counted(repeats.len() as f64, "job"),
        share(cores, all_cores.max(1.0)),
    );
    Note::new(CODE, message)
}
