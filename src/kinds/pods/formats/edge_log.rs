//! The utilization logs of ScheduleSimPy, an edge scheduler: its first form, with one
//! `cluster_state` text for each sample; its later form; and the later summary.

use crate::model::{Error, Result, Time, UtilizationLog};
use crate::read::json::Document;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "edge-log",
    about: "An edge scheduler's log of CPU, memory and GPU utilization, or its summary",
    role: Role::Whole,
    readers: &[Reader::Json { matches, read }],
};

type Entry = IndexMap<String, Value>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of samples or one summary")]
enum Entries {
    Many(Vec<Entry>),
    One(Entry),
}

fn matches(head: &str) -> bool {
    ["\"cluster_state\"", "\"cpu_utilization\"", "\"total_finish_task_num\""]
        .iter()
        .any(|key| head.contains(key))
}

/// A number, bare or in a text such as `86.96%`.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| percent(value.as_str()?))
}

fn percent(text: &str) -> Option<f64> {
    text.trim().trim_end_matches('%').parse().ok().filter(|number: &f64| number.is_finite())
}

fn read(document: Document) -> Result<Contents> {
    let entries = match document.parse()? {
        Entries::Many(entries) => entries,
        Entries::One(entry) => vec![entry],
    };
    let mut log = UtilizationLog::default();
    for (entry, position) in entries.iter().zip(1..) {
        if entry.contains_key("timestamp") {
            let unreadable =
                || Error::input(format!("sample {position} lacks its time or a utilization"));
            read_sample(entry, &mut log).ok_or_else(unreadable)?;
        } else {
            log.closed = !log.utilization[0].points.is_empty();
            let figures = entry.iter().filter_map(|(key, value)| {
                Some((key.trim_end_matches(':').into(), number(value)?))
            });
            log.summary.extend(figures);
        }
    }
    if !log.utilization[0].points.is_sorted_by_key(|point| point.0) {
        return Err(Error::input("its samples are not in time order"));
    }
    Ok(Contents::new(Part::Record(Arc::new(log)), Vec::new()))
}

fn read_sample(entry: &Entry, log: &mut UtilizationLog) -> Option<()> {
    let time = Time::checked(number(&entry["timestamp"])?)?;
    let state = entry.get("cluster_state").and_then(Value::as_str).unwrap_or_default();
    let stated = |key: &str| {
        state
            .split_whitespace()
            .find_map(|pair| percent(pair.strip_prefix(key)?.strip_prefix(':')?))
    };
    for (series, key) in log.utilization.iter_mut().zip(["cpu", "mem", "gpu"]) {
        series
            .push(time, stated(key).or_else(|| number(entry.get(&format!("{key}_utilization"))?))?);
    }
    let counters = [&mut log.queued, &mut log.finished, &mut log.arrived];
    for (series, key) in counters.into_iter().zip(["todo_num", "finish_num", "total_num"]) {
        series.points.extend(stated(key).map(|count| (time, count)));
    }
    Some(())
}
