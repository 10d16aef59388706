//! The machines of a run, as a table that opens again beside its jobs.

use super::Export;
use super::jobs::as_text;
use crate::model::{Result, RunData};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "nodes",
    about: "Each node's CPUs, memory and GPUs",
    extension: "csv",
    applies: |replay| !replay.cluster.nodes.is_empty(),
    write,
};

fn write(RunData { cluster, .. }: &RunData, out: &mut dyn Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["name", "cpus", "memory_mib", "gpus", "gpu_model"])?;
    for (position, node) in cluster.nodes.iter().enumerate() {
        let hardware = cluster.hardware(position);
        csv.write_record([
            &*as_text(&node.name),
            &(hardware.cpu_milli as f64 / 1000.0).to_string(),
            &hardware.memory_mib.to_string(),
            &hardware.gpus.to_string(),
            &as_text(&hardware.model),
        ])?;
    }
    Ok(csv.flush()?)
}
