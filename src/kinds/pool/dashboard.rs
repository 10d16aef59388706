//! A dashboard of a Work Queue or TaskVine manager.

use super::diagnose;
use crate::model::units::{Unit, counted};
use crate::model::{Note, PoolRecord, Time};
use crate::report::Better::{Lower, Neither};
use crate::report::metric::{ATTEMPTS, FINISHED, GPUS, JOBS, Metric, NODES, metric};
use crate::report::palette::{BLUE, GREEN, GREY, INDIGO, ORANGE, PINK, RED, SKY};
use crate::report::{Bar, BarCard, Record, Report, Rgb};

const MEAN_TASK: Metric = metric(
    "mean_runtime_s",
    "Mean task",
    Unit::Seconds,
    Neither,
    "Run time of the attempts that returned a result, for each finished task.",
)
.headline();
const REPEATED: Metric = metric(
    "repeated_attempts",
    "Repeated attempts",
    Unit::Count,
    Lower,
    "Dispatches beyond one for each task that is done or on a worker.",
)
.headline();
const WAITING: Metric = metric(
    "manager_waiting_pct",
    "Manager waiting",
    Unit::Percent,
    Neither,
    "The share of its life in which it had nothing to do.",
)
.headline();
const AGE: Metric = metric(
    "age_s",
    "Age",
    Unit::Seconds,
    Neither,
    "How long the manager has run, by its own timers.",
);

/// A label, the record's key, and a colour.
type Field = (&'static str, &'static str, Rgb);

const TASKS: [Field; 4] = [
    ("done", "tasks_done", BLUE),
    ("on workers", "tasks_on_workers", GREEN),
    ("waiting", "tasks_waiting", PINK),
    ("cancelled", "tasks_cancelled", GREY),
];
const WORKERS: [Field; 2] = [("busy", "workers_busy", BLUE), ("idle", "workers_idle", GREY)];
pub const DEPARTURES: [Field; 5] = [
    ("released", "workers_released", GREEN),
    ("idled out", "workers_idled_out", GREY),
    ("aborted as slow", "workers_fast_aborted", ORANGE),
    ("aborted as slow", "workers_slow", ORANGE),
    ("lost", "workers_lost", RED),
];
/// Disjoint shares of the manager's life, in microseconds.
const TIMERS: [Field; 7] = [
    ("Waiting", "time_polling", GREY),
    ("Application", "time_application", GREEN),
    ("Sending", "time_send", BLUE),
    ("Receiving", "time_receive", SKY),
    ("Scheduling", "time_scheduling", PINK),
    ("Messages", "time_status_msgs", ORANGE),
    ("Bookkeeping", "time_internal", INDIGO),
];

pub fn repeated_attempts(manager: &PoolRecord) -> Option<f64> {
    let on_workers = manager.number("tasks_on_workers").unwrap_or(0.0);
    Some(
        (manager.number("tasks_dispatched")? - manager.number("tasks_done")? - on_workers).max(0.0),
    )
}

fn timers(manager: &PoolRecord) -> impl Iterator<Item = (&'static str, f64, Rgb)> + Clone {
    TIMERS
        .into_iter()
        .filter_map(|(label, key, colour)| Some((label, manager.number(key)? / 1e6, colour)))
}

pub fn report(managers: &[PoolRecord], report: &mut Report) {
    let total =
        |key| managers.iter().filter_map(|manager| manager.number(key)).reduce(|a, b| a + b);
    JOBS.add(report, total("tasks_submitted"));
    FINISHED.headline().add(report, total("tasks_done"));
    ATTEMPTS.headline().add(report, total("tasks_dispatched"));
    REPEATED.add(report, managers.iter().filter_map(repeated_attempts).reduce(|a, b| a + b));
    MEAN_TASK.add(
        report,
        total("time_workers_execute")
            .zip(total("tasks_done"))
            .map(|(micros, done)| micros / 1e6 / done),
    );
    NODES.add(report, total("workers_connected"));
    GPUS.add(report, total("gpus_total"));
    let age = managers.iter().filter_map(PoolRecord::age).sum::<f64>();
    WAITING.add(report, total("time_polling").map(|micros| micros / 1e4 / age));
    AGE.add(report, managers.iter().filter_map(PoolRecord::age).reduce(f64::max));
    for manager in managers {
        let name = match manager.fields.get("project") {
            Some(name) if managers.len() > 1 => format!("{name}: "),
            _ => String::new(),
        };
        let categories = manager.categories();
        let mut names = Vec::from_iter(manager.fields.get("project").cloned());
        names.extend(
            categories.iter().filter_map(|category| category.fields.get("category").cloned()),
        );
        for (code, finding) in diagnose::findings(manager) {
            report
                .findings
                .push(Note { names: names.clone(), ..Note::new(code, name.clone() + &finding) });
        }
    }
}

pub fn cards(manager: &PoolRecord) -> Vec<BarCard> {
    let project = manager.fields.get("project").cloned().unwrap_or_default();
    let card = |title: &str, bars: Vec<Bar>| BarCard {
        title: title.into(),
        caption: project.clone(),
        bars,
    };
    let divided = |label, fields: &[Field]| {
        let parts = fields
            .iter()
            .filter_map(|&(name, key, colour)| Some((name, manager.number(key)?, colour)));
        Bar::divided(label, Unit::Count, parts)
    };
    let repeated = repeated_attempts(manager).unwrap_or(0.0);
    let first = manager.number("tasks_dispatched").unwrap_or(0.0) - repeated;
    let attempts = Bar::divided(
        "Attempts",
        Unit::Count,
        [("first", first, BLUE), ("repeated", repeated, RED)],
    );
    let resources = [
        ("Cores", "cores", Unit::Count),
        ("Memory", "memory", Unit::Mebibytes),
        ("Disk", "disk", Unit::Mebibytes),
        ("GPUs", "gpus", Unit::Count),
    ];
    let in_use = resources.into_iter().filter_map(|(label, key, unit)| {
        let (used, all) =
            (manager.number(&format!("{key}_inuse"))?, manager.number(&format!("{key}_total"))?);
        Some(Bar::single(
            label,
            used,
            all,
            BLUE,
            format!("{} of {}", unit.format(used), unit.format(all)),
        ))
    });
    let capacity = manager.number("capacity_tasks").unwrap_or(0.0);
    let running = manager.number("tasks_on_workers").unwrap_or(0.0);
    let capacity = Bar::single(
        "Running",
        running,
        capacity.max(running),
        GREEN,
        format!("{running} of {}", counted(capacity, "task")),
    );
    let age = manager.age().unwrap_or(0.0);
    let time = timers(manager).map(|(label, seconds, colour)| {
        Bar::single(label, seconds, age, colour, Unit::Seconds.format(seconds))
    });
    let mut cards = vec![
        card("Tasks", vec![divided("Submitted", &TASKS), attempts]),
        card("Workers", vec![divided("Connected", &WORKERS), divided("Left", &DEPARTURES)]),
        card("Allocated on the connected workers", in_use.collect()),
        card("Where the manager's time went", time.collect()),
        card("The manager's capacity", vec![capacity]),
    ];
    cards.retain(|card| card.bars.iter().any(|bar| bar.full > 0.0));
    cards
}

impl Record for Vec<PoolRecord> {
    fn report(&self, into: &mut Report) {
        report(self, into);
    }

    fn cards(&self, _: Time) -> Vec<BarCard> {
        self.iter().flat_map(cards).collect()
    }
}
