//! What a manager's counters say. Any of them may be missing, and a rule that lacks one says nothing.

use super::dashboard::{DEPARTURES, repeated_attempts};
use crate::model::PoolRecord;
use crate::model::pool::{RESOURCES, amount};
use crate::model::units::{counted, duration, number, share};

type Rule = fn(&PoolRecord) -> Option<String>;

/// With the codes of their findings.
const RULES: [(&str, Rule); 12] = [
    ("no-counters", bare),
    ("manager-load", bottleneck),
    ("mean-task", mean_task),
    ("fits-no-worker", fits_no_worker),
    ("holds-unasked", holds_all),
    ("scarcest-resource", limiting),
    ("repeated-attempts", repeats),
    ("idle-workers", idle_outs),
    ("worker-departures", aborts),
    ("failed-tasks", failures),
    ("counters-disagree", mismatch),
    ("history-view", stale),
];

/// Shares of its life at which the manager, or the application's own code, holds the pool back.
const SATURATED: f64 = 0.5;

pub fn findings(manager: &PoolRecord) -> impl Iterator<Item = (&'static str, String)> {
    RULES.into_iter().filter_map(|(code, rule)| Some((code, rule(manager)?)))
}

fn positive(manager: &PoolRecord, key: &str) -> Option<f64> {
    manager.number(key).filter(|&value| value > 0.0)
}

fn bare(manager: &PoolRecord) -> Option<String> {
    let has_counters = manager.fields.keys().any(|key| key.starts_with("tasks_"));
    (!has_counters).then(|| "This record has no counters. The catalog's index only lists managers; open one's own page, or /query.json.".into())
}

fn bottleneck(manager: &PoolRecord) -> Option<String> {
    let (age, waiting) = (manager.age()?, manager.number("time_polling")? / 1e6);
    let application = manager.number("time_application").unwrap_or(0.0) / 1e6;
    let capacity = positive(manager, "tasks_done").and(positive(manager, "capacity_tasks"));
    let capacity = capacity
        .map(|tasks| format!(" It could keep about {} running.", counted(tasks, "task")))
        .unwrap_or_default();
    let verdict = match age - waiting - application {
        working if working > SATURATED * age => format!(
            "It is the bottleneck: it works {} of the time, so more workers will not help.",
            share(working, age)
        ),
        _ if application > SATURATED * age => format!(
            "The application is the bottleneck: its own code takes {} of the time.",
            share(application, age)
        ),
        _ => "It is not the bottleneck.".into(),
    };
    Some(format!(
        "The manager spent {} of {} waiting for workers. {verdict}{capacity}",
        share(waiting, age),
        duration(age)
    ))
}

fn mean_task(manager: &PoolRecord) -> Option<String> {
    let seconds = positive(manager, "time_workers_execute")? / 1e6;
    let mean = seconds / positive(manager, "tasks_done")?;
    let mean = if (60.0..7200.0).contains(&mean) {
        format!("{:.1} min", mean / 60.0)
    } else {
        duration(mean)
    };
    let at_once = manager
        .age()
        .map(|age| format!(", and {:.1} ran at once on average", seconds / age))
        .unwrap_or_default();
    Some(format!("The mean task took {mean}{at_once}."))
}

fn fits_no_worker(manager: &PoolRecord) -> Option<String> {
    positive(manager, "tasks_waiting").and(positive(manager, "workers_connected"))?;
    let categories = manager.categories();
    let mut waiting =
        categories.iter().filter(|category| positive(category, "tasks_waiting").is_some());
    let too_large = |category: &PoolRecord| {
        let name = category.fields.get("category")?;
        let beyond = RESOURCES.into_iter().find_map(|resource| {
            let (asked, largest) = (
                category.number(&format!("max_{resource}"))?,
                manager.number(&format!("{resource}_largest"))?,
            );
            (asked > largest).then(|| {
                format!(
                    ": it asks for {}, and the largest has {}",
                    amount(resource, asked),
                    amount(resource, largest)
                )
            })
        });
        let why = beyond.or((category.number("workers_able") == Some(0.0)).then(String::new))?;
        Some(format!("A waiting task of the category {name} fits no connected worker{why}."))
    };
    let any = (manager.number("workers_able") == Some(0.0))
        .then(|| "The largest waiting task fits no connected worker.".to_owned());
    waiting.find_map(too_large).or(any)
}

/// With one task on each worker, all of a resource is in use that no category declares, while
/// other resources are not.
fn holds_all(manager: &PoolRecord) -> Option<String> {
    let (tasks, workers) =
        (positive(manager, "tasks_on_workers")?, positive(manager, "workers_connected")?);
    let categories = Some(manager.categories())
        .filter(|categories| !categories.is_empty() && tasks <= workers)?;
    let unasked = RESOURCES.into_iter().filter_map(|resource| {
        let total =
            positive(manager, &format!("{resource}_total")).filter(|&total| total > workers)?;
        let is_declared =
            categories.iter().any(|category| category.number(&format!("max_{resource}")).is_some());
        (manager.number(&format!("{resource}_inuse"))? >= total && !is_declared)
            .then(|| amount(resource, total))
    });
    let held =
        Some(unasked.collect::<Vec<_>>().join(" and all ")).filter(|held| !held.is_empty())?;
    let who = if tasks == 1.0 {
        "One task holds".into()
    } else {
        format!("{} hold", counted(tasks, "task"))
    };
    Some(format!(
        "{who} all {held}, which no category asked for. That keeps other tasks off the worker: state the amount, even if it is 0."
    ))
}

fn limiting(manager: &PoolRecord) -> Option<String> {
    let waiting = positive(manager, "tasks_waiting")?;
    if manager.number("workers_connected")? == 0.0 {
        return Some(format!("{} waiting, and no worker is connected.", counted(waiting, "task")));
    }
    let used = |resource| {
        Some((
            manager.number(&format!("{resource}_inuse"))?
                / positive(manager, &format!("{resource}_total"))?,
            resource,
        ))
    };
    let (most, resource) =
        RESOURCES.into_iter().rev().filter_map(used).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!(
        "With {} waiting, the scarcest resource is {resource}: {} is allocated.",
        counted(waiting, "task"),
        share(most, 1.0)
    ))
}

fn repeats(manager: &PoolRecord) -> Option<String> {
    let repeated = repeated_attempts(manager).filter(|&repeated| repeated > 0.0)?;
    Some(format!(
        "{}, {} of all dispatches. The time that they lost is not recorded.",
        counted(repeated, "repeated attempt"),
        share(repeated, manager.number("tasks_dispatched")?)
    ))
}

fn idle_outs(manager: &PoolRecord) -> Option<String> {
    let (idle, all) = (positive(manager, "workers_idled_out")?, manager.number("workers_removed")?);
    Some(format!(
        "{} of {} were idle workers: each had no task for a whole timeout.",
        number(idle),
        counted(all, "departure")
    ))
}

fn aborts(manager: &PoolRecord) -> Option<String> {
    let slow = positive(manager, "workers_fast_aborted").or(positive(manager, "workers_slow"));
    let parts = [(slow, "aborted as slow"), (positive(manager, "workers_lost"), "lost")];
    let parts: Vec<String> = parts
        .into_iter()
        .filter_map(|(count, what)| Some(format!("{} {what}", counted(count?, "worker"))))
        .collect();
    (!parts.is_empty())
        .then(|| format!("{}; their tasks began again from zero.", parts.join(" and ")))
}

fn failures(manager: &PoolRecord) -> Option<String> {
    let parts = [
        ("tasks_failed", "task", "failed"),
        ("tasks_exhausted_attempts", "attempt", "outgrew the allocation"),
    ];
    let parts: Vec<String> = parts
        .into_iter()
        .filter_map(|(key, noun, what)| {
            Some(format!("{} {what}", counted(positive(manager, key)?, noun)))
        })
        .collect();
    (!parts.is_empty()).then(|| parts.join(", and ") + ".")
}

fn mismatch(manager: &PoolRecord) -> Option<String> {
    let n = |key: &str| manager.number(key);
    let reasons = DEPARTURES.iter().filter_map(|field| n(field.1)).reduce(|a, b| a + b);
    let in_the_queue = n("tasks_waiting")
        .zip(n("tasks_on_workers"))
        .zip(n("tasks_done"))
        .map(|((a, b), c)| a + b + c + n("tasks_cancelled").unwrap_or(0.0));
    // Results that were fetched and not yet handed back are in no counter, and connections in a handshake in few.
    let (handshakes, fetched) = (
        n("workers_init").unwrap_or(0.0),
        n("workers_connected").unwrap_or(0.0) + 0.01 * n("tasks_submitted").unwrap_or(0.0),
    );
    let identities = [
        (
            "workers that joined and did not leave",
            n("workers_joined").zip(n("workers_removed")).map(|(a, b)| a - b),
            "connected",
            n("workers_connected"),
            handshakes,
        ),
        (
            "workers connected",
            n("workers_connected"),
            "busy or idle",
            n("workers_busy").zip(n("workers_idle")).map(|(a, b)| a + b),
            0.0,
        ),
        ("departures", n("workers_removed"), "with a reason", reasons, 0.0),
        (
            "tasks submitted",
            n("tasks_submitted"),
            "waiting, on workers, done or cancelled",
            in_the_queue,
            fetched,
        ),
    ];
    let broken = identities.into_iter().filter_map(|(what, left, other, right, slack)| {
        let (left, right) =
            left.zip(right).filter(|(left, right)| !(0.0..=slack).contains(&(left - right)))?;
        Some(format!("{what} are {}, and those {other} {}", number(left), number(right)))
    });
    Some(broken.collect::<Vec<_>>())
        .filter(|broken| !broken.is_empty())
        .map(|broken| format!("The counters do not add up: {}.", broken.join("; ")))
}

/// A history view keeps an old `lastheardfrom`.
fn stale(manager: &PoolRecord) -> Option<String> {
    let (age, by_clock) =
        (manager.age()?, manager.number("lastheardfrom")? - manager.number("starttime")?);
    (age > 1.1 * by_clock + 5.0).then(|| {
        format!("This is a history view: lastheardfrom gives an age of {}, and the timers the true one, {}.", duration(by_clock), duration(age))
    })
}
