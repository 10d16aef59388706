//! The node and pod lists of Alibaba's 2023 GPU trace, known as "openb".

use super::problems::Problems;
use super::table::Table;
use super::{Format, Reader, Role};
use crate::model::{
    Allocation, Attempt, Cluster, Dataset, Error, Fate, MAX_GPUS_PER_NODE, NewJob, NodeGroup,
    Outcome, Result, Settings, Shape, Span, TraceBuilder, Unstarted, Via, WHOLE_GPU,
};
use std::rc::Rc;

pub const NODES: Format = Format {
    name: "openb-nodes",
    about: "A node list of the Alibaba 2023 GPU trace",
    role: Role::Nodes,
    reader: Reader::Table { columns: &["sn", "cpu_milli", "memory_mib", "gpu"], read: read_nodes },
};

pub const PODS: Format = Format {
    name: "openb-pods",
    about: "A pod list of the Alibaba 2023 GPU trace",
    role: Role::Jobs,
    reader: Reader::Table {
        columns: &["name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"],
        read: read_pods,
    },
};

fn read_nodes(table: &mut Table) -> Result<Dataset> {
    let [name, cpu, memory, gpus, model] =
        ["sn", "cpu_milli", "memory_mib", "gpu", "model"].map(|name| table.column(name));
    let (mut cluster, mut problems) = (Cluster::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let (cpu, memory) = (row.amount(cpu, 1.0)?, row.amount(memory, 1.0)?);
        let hardware =
            NodeGroup::new(cpu, memory, row.count(gpus, MAX_GPUS_PER_NODE)?, &row.text(model));
        cluster.add_node(row.text(name).into(), hardware).map(drop)
    })?;
    let problems = problems.finish(!cluster.nodes.is_empty(), "nodes")?;
    Ok(Dataset { cluster: Some(Rc::new(cluster)), problems, ..Dataset::default() })
}

fn read_pods(table: &mut Table) -> Result<Dataset> {
    let [name, cpu, memory, gpus, milli, models] =
        ["name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "gpu_spec"]
            .map(|n| table.column(n));
    let [phase, created, deleted, scheduled] =
        ["pod_phase", "creation_time", "deletion_time", "scheduled_time"].map(|n| table.column(n));
    let timed = created.exists() && deleted.exists();
    let (mut trace, mut problems) = (TraceBuilder::default(), Problems::default());
    table.each(&mut problems, |row, problems| {
        let shape = Shape::cpu_only(row.amount(cpu, 1.0)?, row.amount(memory, 1.0)?)
            .with_gpus(row.count(gpus, MAX_GPUS_PER_NODE)?, row.count(milli, WHOLE_GPU)?);
        let shape = Shape { models: row.list(models), ..shape };
        let name = row.text(name);
        if !timed {
            trace.push(NewJob { name: &name, ..NewJob::default() }, shape);
            return Ok(());
        }
        let time =
            |column| row.seconds(column)?.ok_or_else(|| row.refuse(column, "a time in seconds"));
        let (submit, end, start) = (time(created)?, time(deleted)?, row.seconds(scheduled)?);
        let began = start.unwrap_or(submit);
        if began < submit || end < began {
            return Err(Error::input(
                "its creation, scheduled and deletion times are out of order",
            ));
        }
        let held = Allocation::new(Allocation::UNKNOWN_NODE, shape.cpu_milli, shape.memory_mib)
            .with_gpus(shape.gpus, shape.gpu_milli);
        let job = trace
            .push(NewJob { name: &name, submit, runtime: end - began, ..NewJob::default() }, shape);
        if start.is_some() {
            let failed = row.text(phase).eq_ignore_ascii_case("failed");
            let outcome = if failed { Outcome::Failed } else { Outcome::Completed };
            trace.recorded.push(
                Attempt::new(job, submit, Span::new(began, end), outcome, Via::Recorded),
                &[held],
            );
        } else if scheduled.exists() {
            problems.count(
                "pod",
                "never started; simulations run them from creation to deletion",
                row.line,
            );
            let span = Span::new(submit, end);
            trace.recorded.unstarted.push(Unstarted { job, span, fate: Fate::NeverStarted });
        }
        Ok(())
    })?;
    let problems = problems.finish(!trace.is_empty(), "pods")?;
    // Without times, the packing test is the only use for the list.
    let defaults = Settings::of(if timed { &[] } else { &[("fill", "1.3")] });
    Ok(Dataset {
        trace: Some(trace.finish()),
        policy: Some("best-fit"),
        defaults,
        problems,
        ..Dataset::default()
    })
}
