//! The figures and findings of a cluster: how it stands now, what it costs, and how its queues fare.

use super::queue_view;
use super::standing::{self, Standing};
use crate::analysis::figures::{first_attempts, range_figures, sum_seconds};
use crate::model::units::Unit::{Count, Seconds};
use crate::model::units::{counted, duration, number};
use crate::model::{Note, RunData, Span, Time};
use crate::report::Better::{Lower, Neither};
use crate::report::Report;
use crate::report::metric::{MAKESPAN, MEAN_WAIT, Metric, PERIOD, UTILIZATION, metric};
use indexmap::IndexMap;

/// So many kinds of pending pod are explained.
const PENDING_TOLD: usize = 3;

#[rustfmt::skip]
mod table {
    use super::*;
    pub const PENDING: Metric = metric("pending_pods", "Pending now", Count, Lower, "Pods that get no node while those that run now go on running.").headline();
    pub const COST: Metric = metric("cost", "Cost", Count, Lower, "Each node's hours, with its start-up, times its group's price.").headline();
    pub const HOURLY: Metric = metric("cost_per_hour", "Cost per hour", Count, Lower, "The price of the nodes that are there: now in a snapshot, and otherwise on average.");
    pub const NODE_HOURS: Metric = metric("node_hours", "Node-hours", Count, Lower, "The hours for which nodes were there or starting.");
    pub const QUEUE_WAIT: Metric = metric("queues", "Mean wait in", Seconds, Lower, "From a workload's creation to the first start of its pods, over those that started.");
    pub const QUEUE_BORROWED: Metric = metric("queues", "Hours borrowed by", Count, Neither, "GPU-hours above the queue's nominal quota; CPU-hours where no queue has GPUs.");
}
use table::*;

pub fn add(data: &RunData, report: &mut Report) {
    cost(data, report);
    queues(data, report);
    pending(data, report);
    if let Some(now) = standing::moment(data) {
        utilization_at(data, now, report);
    }
}

/// A snapshot lacks the pods that have gone, so its past looks emptier than it was.
fn utilization_at(data: &RunData, now: Time, report: &mut Report) {
    let at_once = range_figures(data, Span::new(now, now + Time(1)));
    let is_utilization = |key: &str| UTILIZATION.iter().any(|metric| metric.key == key);
    for figure in report.figures.iter_mut().filter(|figure| is_utilization(&figure.key)) {
        figure.value =
            at_once.iter().find(|own| own.key == figure.key).map_or(0.0, |own| own.value);
        figure.label += " now";
    }
    report.figures.retain(|figure| figure.key != PERIOD.key);
    report.demote(&[MAKESPAN]);
    report.findings.retain(|note| note.code != "window");
    report.window = None;
    let taken = data.workload.taken_at.unwrap_or(now);
    let message = format!(
        "This is a snapshot, last changed at {}. What is allocated is given for that moment: pods that were deleted earlier are missing, so the past looks emptier than it was.",
        data.workload.clock.instant(taken)
    );
    report.findings.push(Note::new("snapshot", message).at(taken));
}

fn pending(data: &RunData, report: &mut Report) {
    let (workload, all) = (&data.workload, standing::pending(data));
    PENDING.add(report, workload.taken_at.map(|_| all.len() as f64));
    let Some(snapshot) = workload.kubernetes().filter(|_| !all.is_empty()) else { return };
    let Some(mut standing) = Standing::of(data) else { return };
    let mut alike = IndexMap::new();
    for job in all {
        let pod = &snapshot.pods[workload[job].row as usize];
        let queue = pod.workload.map(|own| &snapshot.workloads[own.0].queue);
        alike.entry((pod.template, queue)).or_insert((job, 0)).1 += 1;
    }
    alike.sort_by(|_, a, _, b| b.1.cmp(&a.1));
    let told = alike.values().take(PENDING_TOLD).map(|&(job, count)| {
        let who = match count - 1 {
            0 => format!("{} is pending", workload.name(job)),
            more => format!(
                "{} and {} like it are pending",
                workload.name(job),
                counted(more.into(), "pod")
            ),
        };
        let message =
            format!("{who} ({}). {}", data.describe_request(job), standing.why_pending(job));
        Note { at: workload.taken_at, ..Note::new("pending-pod", message) }
    });
    let told: Vec<Note> = told.collect();
    report.findings.retain(|note| note.code != "never-started");
    report.findings.splice(..0, told);
}

fn cost(data @ RunData { cluster, run, .. }: &RunData, report: &mut Report) {
    let (whole, price) = (run.span(), |node| cluster.hardware(node).node_pool().price);
    let stays: Vec<(f64, Span)> = match run.lives() {
        [] => (0..cluster.nodes.len()).map(|node| (price(node), whole)).collect(),
        lives => {
            lives.iter().map(|it| (price(it.node), Span::new(it.queued, it.span.to))).collect()
        }
    };
    let hours = |span: Span| span.length().as_seconds() / 3600.0;
    let node_hours: f64 = stays.iter().map(|stay| hours(stay.1)).sum();
    NODE_HOURS.add(report, (!run.lives().is_empty()).then_some(node_hours));
    if stays.iter().all(|stay| stay.0 == 0.0) {
        return;
    }
    let (total, now) =
        (stays.iter().map(|stay| stay.0 * hours(stay.1)).sum::<f64>(), standing::moment(data));
    let at = |now: Time| stays.iter().filter(|stay| stay.1.contains(now)).map(|stay| stay.0).sum();
    let hourly = now.map_or(total / hours(whole), at);
    COST.headline_if(now.is_none()).add(report, total);
    HOURLY.headline_if(now.is_some()).add(report, hourly);
    let wait = report.of(MEAN_WAIT).map(|wait| format!(", for a mean wait of {}", duration(wait)));
    let message = match now {
        Some(_) => format!("The nodes cost {} an hour now.", number(hourly)),
        None => format!(
            "{} node-hours cost {}{}.",
            number(node_hours),
            number(total),
            wait.unwrap_or_default()
        ),
    };
    report.findings.insert(0, Note::new("cost", message));
}

fn queues(data @ RunData { workload, run, .. }: &RunData, report: &mut Report) {
    let Some((snapshot, loans)) = workload.kubernetes().zip(queue_view::Loans::of(data)) else {
        return;
    };
    let mut waits = IndexMap::<&str, Vec<Time>>::new();
    for attempt in first_attempts(workload, run) {
        if let Some((own, _)) = snapshot.pods[workload[attempt.job].row as usize].workload {
            waits.entry(&snapshot.workloads[own].queue).or_default().push(attempt.wait());
        }
    }
    for (queue, lent) in snapshot.queues.queues.iter().zip(&loans.hours) {
        let own = waits.get(&*queue.name).map_or(&[][..], Vec::as_slice);
        QUEUE_WAIT.add_for(
            report,
            &queue.name,
            "mean_wait_s",
            sum_seconds(own.iter().copied()) / own.len() as f64,
        );
        QUEUE_BORROWED.add_for(report, &queue.name, "borrowed_hours", lent.iter().sum());
    }
    report.findings.extend(loans.largest(snapshot));
}
