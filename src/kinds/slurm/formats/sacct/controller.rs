//! The controller's jobs as JSON, from `squeue --json` or `slurmrestd`.

use super::json::{self, number, text};
use super::log::{Record, UNLIMITED};
use super::requests::Request;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::{Measured, Time};
use crate::read::{Format, Reader, Role};
use serde_json::Value;

pub const JOBS: Format = Format {
    name: "squeue-json",
    about: "Slurm's queue, from squeue --json or slurmrestd",
    role: Role::Many("jobs"),
    readers: &[Reader::Json {
        matches: |head| {
            head.contains("\"jobs\"")
                && ["\"accrue_time\"", "\"job_state\""].iter().any(|key| head.contains(key))
        },
        read: json::read,
    }],
};

/// As `sacct` prints it.
fn id(job: &Value) -> String {
    let positive = |key: &str| number(&job[key]).filter(|&id| id > 0.0);
    match (positive("array_job_id"), positive("het_job_id")) {
        (Some(array), _) => match number(&job["array_task_id"]) {
            Some(task) => format!("{array}_{task}"),
            None => format!("{array}_[{}]", text(&job["array_task_string"])),
        },
        (None, Some(leader)) => {
            format!("{leader}+{}", number(&job["het_job_offset"]).unwrap_or(0.0))
        }
        (None, None) => number(&job["job_id"]).unwrap_or(0.0).to_string(),
    }
}

/// The controller knows of GPUs that accounting does not track.
fn gpus(job: &Value, nodes: f64) -> (f64, Vec<String>) {
    let tasks = number(&job["tasks"]).unwrap_or(1.0);
    let sockets = nodes * number(&job["sockets_per_node"]).unwrap_or(1.0);
    let ways = [
        ("tres_per_job", 1.0),
        ("tres_per_node", nodes),
        ("tres_per_task", tasks),
        ("tres_per_socket", sockets),
    ];
    let asked = ways.into_iter().map(|(key, times)| {
        let (count, types) = syntax::gres_gpus(text(&job[key]));
        (count * times, types)
    });
    let (asked, types) = asked.into_iter().find(|way| way.0 > 0.0).unwrap_or_default();
    let given = job["gres_detail"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|node| syntax::gres_gpus(text(node)).0);
    (given.sum::<f64>().max(asked), types)
}

pub fn record(job: &Value) -> Record<'_> {
    let time = |key: &str| {
        number(&job[key]).filter(|seconds| (1.0..4.29e9).contains(seconds)).map(Time::from_seconds)
    };
    let tres = |key: &str| Tres::parse(text(&job[key])).unwrap_or_default();
    let (mut asked, given) = (tres("tres_req_str"), tres("tres_alloc_str"));
    asked.cpus = asked.cpus.or(number(&job["cpus"]));
    asked.nodes = asked.nodes.or(number(&job["node_count"]));
    if asked.gpus().is_none() {
        let (count, types) = gpus(job, asked.nodes.unwrap_or(1.0));
        asked.set("gres/gpu", count);
        asked.gpu_types = types;
    }
    let (limit, nodes) = (&job["time_limit"], text(&job["nodes"]));
    let minutes = number(limit).map(|minutes| Time::from_seconds(minutes * 60.0).min(UNLIMITED));
    Record {
        id: id(job).into(),
        name: text(&job["name"]),
        cluster: text(&job["cluster"]),
        reservation: text(&job["resv_name"]),
        licences: text(&job["licenses"]),
        submit_line: text(&job["submit_line"]),
        user: text(&job["user_name"]),
        account: text(&job["account"]),
        partition: text(&job["partition"]),
        qos: text(&job["qos"]),
        state: text(&job["job_state"]),
        node_list: nodes,
        constraints: text(&job["features"]),
        backfilled: false,
        submit: time("submit_time"),
        eligible: time("eligible_time"),
        held: time("eligible_time").is_none() || text(&job["state_reason"]).starts_with("JobHeld"),
        // Until a job has nodes, its start is only a plan.
        start: if nodes.is_empty() { None } else { time("start_time") },
        end: time("end_time"),
        elapsed: None,
        suspended: None,
        limit: if limit["infinite"] == true { Some(UNLIMITED) } else { minutes },
        request: Request::new(asked, given),
        measured: Measured { billing: number(&job["billable_tres"]), ..Measured::default() },
    }
}
