//! The Trace Event format, for Perfetto: a process for each node. Slices on one thread must not
//! overlap, so a node has as many threads as it ran jobs at once.

use super::Export;
use crate::model::{Result, RunData, Time};
use serde_json::json;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "chrome-trace",
    about: "The timeline, for Perfetto or chrome://tracing",
    extension: "json",
    applies: |replay| !replay.run.attempts.is_empty(),
    write,
};

fn write(replay: &RunData, out: &mut dyn Write) -> Result<()> {
    let RunData { workload, cluster, run } = replay;
    let mut order: Vec<usize> = (0..run.attempts.len()).collect();
    order.sort_by_key(|&index| run.attempts[index].start);
    // By node: its threads, the one that is free first on top.
    let mut threads = BTreeMap::<usize, BinaryHeap<Reverse<(Time, usize)>>>::new();
    write!(out, "{{\"traceEvents\":[")?;
    for index in order {
        let attempt = &run.attempts[index];
        for parts in run.allocations_of(index).chunk_by(|a, b| a.node() == b.node()) {
            let node = parts[0].node().min(cluster.nodes.len());
            let own = threads.entry(node).or_default();
            let thread = if own.peek().is_some_and(|first| first.0.0 <= attempt.start) {
                own.pop().map(|first| first.0.1)
            } else {
                None
            };
            let thread = thread.unwrap_or(own.len() + 1);
            own.push(Reverse((attempt.end, thread)));
            let args = json!({"user": workload.user(attempt.job), "asks": replay.describe_request(attempt.job), "wait_s": attempt.wait().as_seconds(), "outcome": attempt.outcome.describe()});
            let event = json!({"name": workload.name(attempt.job), "ph": "X", "ts": attempt.start.0, "dur": attempt.span().length().0, "pid": node + 1, "tid": thread, "args": args});
            writeln!(out, "{event},")?;
        }
    }
    let name = |&node: &usize| {
        json!({"name": "process_name", "ph": "M", "pid": node + 1, "args": {"name": cluster.nodes.get(node).map_or("unknown node", |node| &node.name)}}).to_string()
    };
    Ok(writeln!(out, "{}]}}", threads.keys().map(name).collect::<Vec<_>>().join(",\n"))?)
}
