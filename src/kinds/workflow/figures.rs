//! The figures and findings of a workflow and of its schedules.

use super::check::{Fault, Schedule};
use crate::model::units::Unit::{Count, Percent, Seconds};
use crate::model::units::{counted, decimals, number, share};
use crate::model::workflow::{Objective, Plan, Timing, Workflow};
use crate::model::{Cluster, Note, RunData, Workload, percentile};
use crate::report::Better::{Higher, Lower, Neither};
use crate::report::metric::{COST, MAKESPAN, Metric, SUM_RUNTIME, metric};
use crate::report::{Bar, BarCard, Report, palette};

/// Noisy runs of one plan, and the most tasks that they may have together.
const DRAWS: usize = 200;
const DRAWN_TASKS: usize = 2_000_000;

#[rustfmt::skip]
mod table {
    use super::*;

    pub const EDGES: Metric = metric("edges", "Edges", Count, Neither, "Pairs of a task and a parent.");
    pub const OUTPUT_BYTES: Metric = metric("output_bytes", "Bytes written", Count, Neither, "The sizes of all tasks' outputs.");
    pub const LEAST_MAKESPAN: Metric = metric("lower_bound.makespan_s", "Makespan bound", Seconds, Neither, "No plan is faster: the longest chain, or the best balance of the VMs' loads.").headline();
    pub const LEAST_COST: Metric = metric("lower_bound.cost", "Cost bound", Count, Neither, "No plan is cheaper: every task on its cheapest VM.").headline();
    pub const OBJECTIVE: Metric = metric("objective", "Objective", Count, Lower, "time_weight × makespan / deadline + (1 − time_weight) × cost / budget. The bounds stand in for a deadline or budget that is not set.");
    pub const SPEEDUP: Metric = metric("speedup", "Speed-up", Count, Higher, "The best single VM's makespan, over this one.");
    pub const MOVING: Metric = metric("transfer_pct", "Moving files", Percent, Lower, "The share of the VMs' busy time that is spent reading and writing.");
    pub const RECOMPUTED: Metric = metric("durations_confirmed", "Durations confirmed", Count, Higher, "Tasks whose duration in the schedule is what the instance gives.");
    pub const FAULTS: Metric = metric("violations", "Faults", Count, Lower, "Overlaps, broken precedence and wrong durations in the schedule.");
    pub const PLANNED: Metric = metric("noise.planned_makespan_s", "Planned makespan", Seconds, Lower, "What the plan gives without noise.");
    pub const NOISY_MEDIAN: Metric = metric("noise.median_makespan_s", "Median with noise", Seconds, Lower, "The median makespan of this plan over many draws of the noise.");
    pub const NOISY_P95: Metric = metric("noise.p95_makespan_s", "95% with noise", Seconds, Lower, "Nineteen draws of the noise in twenty end by then.");
}
use table::*;

/// What holds for every schedule of it.
pub fn of_instance(workload: &Workload, cluster: &Cluster, report: &mut Report) {
    let Some(workflow) = workload.workflow() else { return };
    let (dag, unit, timing) =
        (&workflow.dag, workload.clock.unit(), Timing::new(workflow, cluster));
    let has_schedule = report.of(MAKESPAN).is_some();
    EDGES.headline_if(!has_schedule).add(report, workload.dependencies.len() as f64);
    if !has_schedule {
        SUM_RUNTIME.in_unit(unit).add(
            report,
            crate::analysis::figures::sum_seconds(workload.jobs.iter().map(|job| job.runtime)),
        );
    }
    let written = dag.files.iter().filter(|file| file.writer.is_some()).map(|file| file.size);
    OUTPUT_BYTES.add(report, dag.in_bytes.then(|| written.sum()));
    let objective = Objective::new(workflow, &timing);
    LEAST_MAKESPAN.in_unit(unit).add_after(report, MAKESPAN, objective.least_makespan);
    LEAST_COST.add_after(report, COST, has_prices(&timing).then_some(objective.least_cost));
    if let Some(makespan) = report.of(MAKESPAN) {
        OBJECTIVE.add(report, objective.of(makespan, report.of(COST).unwrap_or(0.0)));
        let above = |value: f64, bound: f64| {
            format!(
                "{}% above its lower bound",
                decimals(100.0 * (value / bound - 1.0).max(0.0), 1)
            )
        };
        let cost = match report.of(COST) {
            Some(cost) if objective.least_cost > 0.0 => {
                format!(", and the cost {}", above(cost, objective.least_cost))
            }
            _ => String::new(),
        };
        let message =
            format!("The makespan is {}{cost}.", above(makespan, objective.least_makespan));
        report
            .findings
            .extend((objective.least_makespan > 0.0).then(|| Note::new("above-bound", message)));
    }
}

fn has_prices(timing: &Timing) -> bool {
    timing.vms.iter().any(|vm| vm.price > 0.0)
}

/// By VM: seconds spent reading, computing on the CPU, on the GPU, and writing.
fn busy_times(RunData { run, cluster, .. }: &RunData) -> Vec<[f64; 4]> {
    let mut busy = vec![[0.0; 4]; cluster.nodes.len()];
    for index in 0..run.attempts.len() {
        let (held, [read, compute, write]) = (run.allocations_of(index)[0], run.phases_of(index));
        for (phase, span) in [(0, read), (1 + usize::from(held.devices != 0), compute), (3, write)]
        {
            busy[held.node()][phase] += span.length().as_seconds();
        }
    }
    busy
}

fn cost(replay: &RunData, timing: &Timing) -> f64 {
    busy_times(replay)
        .iter()
        .zip(&timing.vms)
        .map(|(busy, vm)| busy.iter().sum::<f64>() * vm.price)
        .sum()
}

pub fn of_schedule(replay: &RunData, simulated: bool, report: &mut Report) {
    let (Some(schedule), Some(workflow)) = (Schedule::of(replay), replay.workload.workflow())
    else {
        return;
    };
    let (timing, clock) = (&schedule.timing, replay.workload.clock);
    let (makespan, cost) = (report.of(MAKESPAN).unwrap_or(0.0), cost(replay, timing));
    COST.add_after(report, MAKESPAN, has_prices(timing).then_some(cost));
    let alone = |vm| {
        let stores = vec![vm; timing.tasks()];
        (0..timing.tasks()).map(|task| timing.local_duration(task, vm, &stores)).sum::<f64>()
    };
    SPEEDUP.add(report, timing.machines().map(alone).fold(f64::INFINITY, f64::min) / makespan);
    let [read, cpu, gpu, write] =
        [0, 1, 2, 3].map(|phase| busy_times(replay).iter().map(|busy| busy[phase]).sum::<f64>());
    let busy = read + cpu + gpu + write;
    MOVING.add(report, timing.blocking.then_some(100.0 * (read + write) / busy));
    if !simulated {
        verdict(&schedule, report);
    }
    let length = |seconds: f64| clock.unit().format(seconds);
    let findings = &mut report.findings;
    let late = workflow.deadline.filter(|&deadline| makespan > deadline);
    findings.extend(late.map(|deadline| {
        Note::new(
            "deadline-missed",
            format!(
                "The deadline of {} is exceeded by {}.",
                length(deadline),
                length(makespan - deadline)
            ),
        )
    }));
    let dear = workflow.budget.filter(|&budget| cost > budget);
    findings.extend(dear.map(|budget| {
        Note::new(
            "over-budget",
            format!("The budget of {} is exceeded by {}.", number(budget), number(cost - budget)),
        )
    }));
    findings.extend(overfull(&schedule, workflow));
    if read + write > 0.25 * busy {
        findings.push(Note::new(
            "transfer-heavy",
            format!("The VMs spend {} of their busy time moving files.", share(read + write, busy)),
        ));
    }
    if workflow.noise > 0.0 {
        brittleness(&schedule, workflow, report);
    }
}

fn verdict(schedule: &Schedule, report: &mut Report) {
    let RunData { workload, run, .. } = schedule.replay;
    let mut faults = schedule.faults(false);
    let count = |wanted: &[Fault]| faults.iter().filter(|fault| wanted.contains(&fault.0)).count();
    let confirmed = (run.attempts.len() - count(&[Fault::Duration, Fault::Unconfirmed])) as f64;
    RECOMPUTED.add(report, confirmed);
    FAULTS.add(report, (faults.len() - count(&[Fault::Unconfirmed])) as f64);
    if faults.is_empty() {
        let guessed = if run.annex.workflow().stores_are_guessed {
            ", with the files' locations inferred"
        } else {
            ""
        };
        report.findings.push(Note::new("schedule-fits", format!(
            "The schedule fits its instance: nothing overlaps, precedence holds, and all {} durations recompute{guessed}.",
            number(confirmed)
        )));
    }
    faults.sort_by_key(|fault| (fault.0 as u8, fault.2));
    for kind in faults.chunk_by(|a, b| a.0 == b.0) {
        let (fault, job, time) = kind[0];
        let others = if kind.len() > 1 {
            format!(" The same holds for {}.", counted(kind.len() as f64 - 1.0, "other task"))
        } else {
            String::new()
        };
        report.findings.push(
            Note::new(
                "schedule-fault",
                format!("Task {} {}.{others}", workload.name(job), fault.describe()),
            )
            .at(time),
        );
    }
}

/// Nothing is ever deleted, so a VM ends up with all that was sent to it.
fn overfull(schedule: &Schedule, workflow: &Workflow) -> Option<Note> {
    let RunData { cluster, run, .. } = schedule.replay;
    let mut kept = vec![0.0; cluster.nodes.len()];
    for file in &workflow.dag.files {
        let holds = |vm: &usize| {
            file.writer.map_or(file.holders.contains(&cluster.nodes[*vm].group), |writer| {
                run.annex.workflow().stores[writer] == *vm
            })
        };
        schedule
            .timing
            .machines()
            .filter(holds)
            .for_each(|vm| kept[vm] += file.size * workflow.size_scale);
    }
    let (unit, name) = if workflow.dag.in_bytes { (1e6, " MB") } else { (1.0, "") };
    let limits = schedule
        .timing
        .machines()
        .filter_map(|vm| Some((vm, kept[vm] / unit, schedule.timing.vms[vm].storage?)));
    let over: Vec<_> = limits.filter(|(_, kept, limit)| kept > limit).collect();
    let &(vm, kept, limit) = over.iter().max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)))?;
    Some(Note::new(
        "storage-exceeded",
        format!(
            "Storage is exceeded on {}: the files on {} take {}{name}, and it has room for {}.",
            counted(over.len() as f64, "VM"),
            cluster.nodes[vm].name,
            number(kept),
            number(limit)
        ),
    ))
}

/// The same plan, followed under many draws of the noise.
fn brittleness(schedule: &Schedule, workflow: &Workflow, report: &mut Report) {
    let (timing, RunData { run, workload, .. }) = (&schedule.timing, schedule.replay);
    let mut plan =
        Plan { store: run.annex.workflow().stores.clone(), ..Plan::empty(timing.tasks()) };
    for (attempt, vm) in (0..run.attempts.len()).map(|index| schedule.at(index)) {
        plan.order.push(attempt.job.index());
        plan.vm[attempt.job.index()] = vm;
    }
    let draws = (DRAWN_TASKS / timing.tasks()).clamp(20, DRAWS);
    let follow = |luck: Vec<f64>| timing.rated(plan.clone(), |task| luck[task]).makespan;
    let mut makespans: Vec<f64> = (0..draws).map(|draw| follow(workflow.luck(draw))).collect();

    let (planned, unit) = (follow(vec![1.0; timing.tasks()]), workload.clock.unit());
    let [median, p95] =
        [50, 95].map(|percent| percentile(&mut makespans, percent).unwrap_or(planned));
    for (metric, value) in [(PLANNED, planned), (NOISY_MEDIAN, median), (NOISY_P95, p95)] {
        metric.in_unit(unit).add(report, value);
    }
    let in_time = |deadline| {
        share(
            makespans.iter().filter(|&&makespan| makespan <= deadline).count() as f64,
            draws as f64,
        )
    };
    let in_time = workflow
        .deadline
        .map(|deadline| format!("; {} meet the deadline", in_time(deadline)))
        .unwrap_or_default();
    report.findings.push(Note::new("plan-under-noise", format!(
        "The plan expects {}. Over {draws} draws of the noise it takes {} at the median, and one in twenty takes over {}{in_time}.",
        unit.format(planned), unit.format(median), unit.format(p95)
    )));
}

/// States a run against the schedule that was imported.
pub fn against_import(imported: &RunData, report: &mut Report) {
    let Some(schedule) = Schedule::of(imported) else { return };
    let makespan = imported
        .run
        .attempts
        .iter()
        .map(|attempt| attempt.end)
        .max()
        .unwrap_or_default()
        .as_seconds();
    let changes = [(MAKESPAN, makespan), (COST, cost(imported, &schedule.timing))]
        .into_iter()
        .filter_map(|(metric, before)| {
            let change = 100.0 * (report.of(metric)? / before - 1.0);
            let direction = if change > 0.0 { "higher" } else { "lower" };
            change.is_finite().then(|| {
                format!(
                    "the {} is {}% {direction}",
                    metric.label.to_lowercase(),
                    decimals(change.abs(), 1)
                )
            })
        });
    let changes = changes.collect::<Vec<_>>().join(" and ");
    report.findings.insert(
        0,
        Note::new("against-import", format!("Against the imported schedule, {changes}.")),
    );
}

pub fn card(replay: &RunData) -> Option<BarCard> {
    const VMS_LISTED: usize = 16;
    if replay.run.attempts.is_empty() {
        return None;
    }
    let makespan = replay.run.span().to.as_seconds();
    let bar = |(node, [read, cpu, gpu, write]): (usize, [f64; 4])| {
        let busy = read + cpu + gpu + write;
        let times = palette::PHASES
            .into_iter()
            .zip([read, cpu, gpu, write])
            .map(|((name, colour), time)| (name, time, colour));
        let parts = times.chain([("idle", ((makespan - busy) * 1e6).round() / 1e6, palette::GREY)]);
        let bar =
            Bar::divided(&replay.cluster.nodes[node].name, replay.workload.clock.unit(), parts);
        Bar { text: format!("{} busy", share(busy, makespan)), ..bar }
    };
    let bars = busy_times(replay).into_iter().enumerate().take(VMS_LISTED).map(bar).collect();
    let caption = if replay.cluster.nodes.len() > VMS_LISTED {
        format!("the first {VMS_LISTED}")
    } else {
        String::new()
    };
    Some(BarCard { title: "Where each VM's time went".into(), caption, bars })
}
