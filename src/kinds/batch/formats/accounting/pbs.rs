//! The accounting logs of PBS Professional, OpenPBS and Torque: `date;type;job;key=value …`.
//!
//! `S` records a start, `R` an attempt that is run again, and `E` the end. No other type has a job's
//! times, so a job that never started is only known if it has an `E`.

use super::{Job, length, moment, positive, words};
use crate::model::{Error, JobState, Measured, Result, Time};
use crate::read::problems::Problems;
use crate::read::sizes::measured_mebibytes;
use crate::read::{Format, Reader, Role};

pub const FORMAT: Format = Format {
    name: "pbs-accounting",
    about: "The accounting logs of PBS Professional, OpenPBS or Torque, a file for each day",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines {
        matches: |line| split(line).is_some(),
        read: |lines| super::read(lines, parse),
    }],
};

/// The type of the record, its job, and the rest.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (stamp, rest) = line.split_once(';')?;
    let ((kind, rest), marks) =
        (rest.split_once(';')?, stamp.bytes().filter(|byte| !byte.is_ascii_digit()));
    let (id, rest) = rest.split_once(';')?;
    (kind.len() == 1 && marks.take(5).eq(*b"// ::")).then_some((kind, id, rest))
}

/// The CPUs in one part of `exec_host`: `n1/0*8` in PBS, `n1/3` or `n1/0-3,6` in Torque.
fn cpus_of(slots: &str) -> f64 {
    let count = |range: &str| {
        let (first, last) = range.split_once('-')?;
        Some(last.parse::<f64>().ok()? - first.parse::<f64>().ok()? + 1.0)
    };
    match slots.split_once('*') {
        Some((_, count)) => count.parse().unwrap_or(1.0),
        None => slots.split(',').map(|range| count(range).unwrap_or(1.0)).sum(),
    }
}

/// A total from Torque's `nodes=2:ppn=8:gpus=1+n7:ppn=4`.
fn in_node_request(request: &str, keys: &[&str]) -> Option<f64> {
    let of_part = |part: &str| {
        let nodes = part.split(':').next().and_then(positive).unwrap_or(1.0);
        let pairs = part.split(':').filter_map(|item| item.split_once('='));
        Some(nodes * positive(pairs.into_iter().find(|pair| keys.contains(&pair.0))?.1)?)
    };
    request.split('+').filter_map(of_part).reduce(|a, b| a + b)
}

/// A total from PBS's `exec_vnode=(n1[0]:ncpus=24:ngpus=2+n1[1]:ncpus=24)+(n2:ncpus=8)`.
fn in_vnodes(vnodes: &str, key: &str) -> Option<f64> {
    let pairs = vnodes.split([':', '+', '(', ')']).filter_map(|item| item.split_once('='));
    pairs.filter(|pair| pair.0 == key).filter_map(|pair| positive(pair.1)).reduce(|a, b| a + b)
}

fn state(job: &Job, exit_status: &str, is_torque: bool) -> JobState {
    match exit_status {
        _ if job.start.is_none() => JobState::Cancelled,
        "0" | "" => JobState::Completed,
        // PBS's own codes for its limits of wall time, memory and virtual memory.
        "-29" => JobState::Timeout,
        "-27" | "-26" => JobState::OutOfMemory,
        // Torque's for wall time and memory, which mean other things in PBS.
        "-11" if is_torque => JobState::Timeout,
        "-10" if is_torque => JobState::OutOfMemory,
        _ if job.has_run_out() => JobState::Timeout,
        // 256 and the signal that `qdel` sends: first TERM, then KILL.
        "271" | "265" => JobState::Cancelled,
        _ => JobState::Failed,
    }
}

fn parse<'a>(line: &'a str, _: u64, _: &mut Problems) -> Result<Option<Job<'a>>> {
    let (kind, id, rest) =
        split(line).ok_or_else(|| Error::input("it is not date;type;job;attributes"))?;
    // An array has records of its own, beside those of its tasks.
    if !["S", "R", "E"].contains(&kind) || id.contains("[]") {
        return Ok(None);
    }
    let pairs: Vec<(&str, &str)> = words(rest).filter_map(|word| word.split_once('=')).collect();
    let text = |key: &str| {
        let found = pairs.iter().find(|pair| pair.0.eq_ignore_ascii_case(key));
        found.map_or("", |pair| pair.1.trim_matches('"'))
    };
    let time = |key| if text(key).is_empty() { Ok(None) } else { moment(text(key)) };
    let (start, end) = (time("start")?, time("end")?);
    match (kind, start, end) {
        ("E", _, None) => return Err(Error::input("an E record has no end")),
        ("S", None, _) | ("R", None, _) | ("R", _, None) => return Ok(None),
        _ => {}
    }
    let parts = || text("exec_host").split('+').filter(|part| !part.is_empty() && start.is_some());
    let given = parts()
        .map(|part| cpus_of(part.split_once('/').map_or("", |part| part.1)))
        .reduce(|a, b| a + b);
    let request = text("Resource_List.nodes");
    let asked = || in_node_request(request, &["ppn"]).or(positive(text("Resource_List.ncpus")));
    // Where a host has several vnodes, `exec_host` may give it no CPUs at all.
    let vnodes = text("exec_vnode");
    let cpus = in_vnodes(vnodes, "ncpus").or(given.filter(|&cpus| cpus > 0.0));
    let cpus = cpus.or_else(asked).unwrap_or(1.0);
    let gpus = ["Resource_List.ngpus", "Resource_List.gpus", "Resource_List.gpu"]
        .map(text)
        .into_iter()
        .find_map(positive)
        .or_else(|| in_vnodes(vnodes, "ngpus"))
        .or_else(|| in_node_request(request, &["gpus", "gpu"]));
    let listed_gpus = text("exec_gpus").split('+').filter(|part| !part.is_empty());
    let mib = |key| measured_mebibytes(text(key)).filter(|&mib| mib > 0.0);
    let accounts = ["account", "project", "group"].map(text);
    let mut job = Job {
        id: id.split('.').next().unwrap_or(id).to_owned(),
        name: text("jobname").into(),
        user: text("user").into(),
        account: accounts
            .into_iter()
            .find(|name| !["", "_pbs_project_default"].contains(name))
            .unwrap_or_default()
            .into(),
        queue: text("queue").into(),
        hosts: parts().filter_map(|part| part.split('/').next()).collect(),
        cpus,
        gpus: gpus.unwrap_or_else(|| listed_gpus.count() as f64),
        submit: time("ctime")?.or(time("qtime")?),
        eligible: time("etime")?,
        start,
        end: if kind == "S" { None } else { end },
        limit: length(text("Resource_List.walltime")),
        state: None,
        measured: Measured {
            cpu_seconds: length(text("resources_used.cput")).map(Time::as_seconds),
            peak_mib: mib("resources_used.mem"),
            given_mib: mib("Resource_List.mem")
                .or(mib("Resource_List.pmem").map(|each| each * cpus)),
            ..Measured::default()
        },
    };
    job.state = Some(match kind {
        "S" => JobState::Running,
        "R" => JobState::Requeued,
        _ => state(&job, text("Exit_status"), vnodes.is_empty()),
    });
    Ok(Some(job))
}
