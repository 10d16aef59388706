//! `sacct --json`, from Slurm 21.08 on. Later versions wrap numbers and list states.

use super::controller;
use super::log::{Log, Record, UNLIMITED};
use super::requests::Request;
use crate::kinds::slurm::formats::config::syntax::Tres;
use crate::kinds::slurm::policy::params::{VERSION, Version};
use crate::model::{Error, Result, Settings, Time};
use crate::read::Contents;
use crate::read::json::Document;
use crate::read::problems::Problems;
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

pub fn matches(head: &str) -> bool {
    head.contains("\"jobs\"")
        && ["\"allocation_nodes\"", "\"submission\""].iter().any(|key| head.contains(key))
}

#[derive(serde::Deserialize)]
struct Output {
    jobs: Jobs,
    /// Only the controller says when it was asked.
    #[serde(default)]
    last_update: Value,
    #[serde(default)]
    meta: Value,
}

/// Takes the jobs one at a time, since a dump is forty times the size of the tables made from it.
#[derive(Default)]
struct Jobs {
    log: Log,
    problems: Problems,
}

impl<'de> Deserialize<'de> for Jobs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Jobs, D::Error> {
        deserializer.deserialize_seq(Jobs::default())
    }
}

impl<'de> Visitor<'de> for Jobs {
    type Value = Jobs;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a list of jobs")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> std::result::Result<Jobs, A::Error> {
        while let Some(job) = items.next_element::<Value>()? {
            let record =
                if job["job_state"].is_null() { record(&job) } else { controller::record(&job) };
            if !job["job_state"].is_null() {
                let queue = self.log.dump.queue.get_or_insert_default();
                queue.add(&record.id, super::squeue::listed_in_json(&job));
            }
            if let Err(error) = self.log.add(record, 0, &mut self.problems) {
                self.problems.unreadable(
                    Error::input(format!("job {}: {}", job["job_id"], error.cause())),
                    0,
                );
            }
        }
        Ok(self)
    }
}

pub fn read(document: Document) -> Result<Contents> {
    let Output { jobs: Jobs { mut log, problems }, last_update, meta } = document.parse()?;
    log.dump.last =
        log.dump.last.max(number(&last_update).and_then(Time::checked).unwrap_or_default());
    let mut defaults = Settings::default();
    let releases = ["slurm", "Slurm"].map(|key| text(&meta[key]["release"]));
    if let Some(release) = releases.iter().find(|release| Version::parse(release).is_some()) {
        defaults.set(VERSION.key, release);
    }
    Ok(log.finish(problems)?.with_defaults(defaults))
}

/// Bare, or as `{set, infinite, number}`.
pub fn number(value: &Value) -> Option<f64> {
    let bare = if value["set"] == true { &value["number"] } else { value };
    bare.as_f64().filter(|number| (0.0..1e12).contains(number))
}

pub fn text(value: &Value) -> &str {
    value.as_str().or(value[0].as_str()).unwrap_or_default()
}

fn tres(list: &Value) -> Tres {
    let mut tres = Tres::default();
    for item in list.as_array().into_iter().flatten() {
        let key = [text(&item["type"]), text(&item["name"])].join("/");
        if let Some(count) = number(&item["count"]) {
            _ = tres.set(key.trim_end_matches('/'), count);
        }
    }
    tres
}

/// An array's waiting tasks and its throttle. The database has them as a mask in hexadecimal.
fn waiting_tasks(array: &Value) -> String {
    let written = text(&array["task"]);
    let Some(mask) = written.strip_prefix("0x") else { return written.into() };
    let digits = mask.chars().rev().map(|digit| digit.to_digit(16).unwrap_or(0));
    let bits = digits.flat_map(|digit| (0..4).map(move |bit| digit >> bit & 1 == 1));
    let tasks: Vec<String> =
        bits.enumerate().filter(|bit| bit.1).map(|(task, _)| task.to_string()).collect();
    match number(&array["limits"]["max"]["running"]["tasks"]) {
        Some(throttle @ 1.0..) => format!("{}%{throttle}", tasks.join(",")),
        _ => tasks.join(","),
    }
}

/// As the text forms print it.
fn id(job: &Value) -> String {
    let positive = |value| number(value).filter(|&id| id > 0.0);
    match (positive(&job["array"]["job_id"]), positive(&job["het"]["job_id"])) {
        (Some(array), _) => number(&job["array"]["task_id"]).map_or_else(
            || format!("{array}_[{}]", waiting_tasks(&job["array"])),
            |task| format!("{array}_{task}"),
        ),
        (None, Some(leader)) => {
            format!("{leader}+{}", number(&job["het"]["job_offset"]).unwrap_or(0.0))
        }
        (None, None) => number(&job["job_id"]).unwrap_or(0.0).to_string(),
    }
}

fn record(job: &Value) -> Record<'_> {
    // 0 stands for "not yet", and so do the largest 32-bit numbers.
    let time = |key: &str| {
        number(&job["time"][key])
            .filter(|seconds| (1.0..4.29e9).contains(seconds))
            .map(Time::from_seconds)
    };
    let (limit, mut asked) = (&job["time"]["limit"], tres(&job["tres"]["requested"]));
    asked.cpus = asked.cpus.or(number(&job["required"]["CPUs"]));
    let minutes = number(limit).map(|minutes| Time::from_seconds(minutes * 60.0).min(UNLIMITED));
    Record {
        id: id(job).into(),
        cluster: text(&job["cluster"]),
        user: text(&job["user"]),
        account: text(&job["account"]),
        partition: text(&job["partition"]),
        qos: text(&job["qos"]),
        state: text(&job["state"]["current"]),
        node_list: text(&job["nodes"]),
        constraints: text(&job["constraints"]),
        reservation: text(&job["reservation"]["name"]),
        licences: text(&job["licenses"]),
        submit_line: text(&job["submit_line"]),
        backfilled: job["flags"]
            .as_array()
            .is_some_and(|flags| flags.iter().any(|flag| flag == "STARTED_ON_BACKFILL")),
        submit: time("submission"),
        eligible: time("eligible"),
        held: time("eligible").is_none(),
        start: time("start"),
        end: time("end"),
        elapsed: time("elapsed"),
        suspended: time("suspended"),
        limit: if limit["infinite"] == true { Some(UNLIMITED) } else { minutes },
        request: Request::new(asked, tres(&job["tres"]["allocated"])),
        name: text(&job["name"]),
        measured: super::measured::of_json(job),
    }
}
