//! The node and pod lists of Alibaba's 2023 GPU trace, known as "openb".

use super::pod_list::{Pod, Pods};
use crate::model::{Cluster, MAX_GPUS_PER_NODE, NodeGroup, Result, Shape, Time, WHOLE_GPU};
use crate::read::Contents;
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Format, Reader, Role};

pub const NODES: Format = Format {
    name: "openb-nodes",
    about: "A node list of the Alibaba 2023 GPU trace",
    role: Role::One("nodes"),
    readers: &[Reader::Table {
        columns: &["sn", "cpu_milli", "memory_mib", "gpu"],
        read: read_nodes,
    }],
};

pub const PODS: Format = Format {
    name: "openb-pods",
    about: "A pod list of the Alibaba 2023 GPU trace",
    role: Role::One("jobs"),
    readers: &[Reader::Table {
        columns: &["name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"],
        read: read_pods,
    }],
};

fn read_nodes(table: &mut Table) -> Result<Contents> {
    let [name, cpu, memory, gpus, model] =
        ["sn", "cpu_milli", "memory_mib", "gpu", "model"].map(|name| table.column(name));
    let (mut cluster, mut problems) = (Cluster::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        let (cpu, memory) = (row.amount(cpu, 1.0)?, row.amount(memory, 1.0)?);
        let hardware =
            NodeGroup::new(cpu, memory, row.count(gpus, MAX_GPUS_PER_NODE)?, &row.text(model));
        cluster.add_node(row.text(name).into(), hardware).map(drop)
    })?;
    problems.with_nodes(cluster)
}

fn read_pods(table: &mut Table) -> Result<Contents> {
    let [name, cpu, memory, gpus, milli, models] =
        ["name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "gpu_spec"]
            .map(|n| table.column(n));
    let [phase, created, deleted, scheduled] =
        ["pod_phase", "creation_time", "deletion_time", "scheduled_time"].map(|n| table.column(n));
    let timed = created.exists() && deleted.exists();
    let (mut pods, mut problems) = (Pods::new(timed && scheduled.exists()), Problems::default());
    table.each(&mut problems, |row, problems| {
        let shape = Shape::cpu_only(row.amount(cpu, 1.0)?, row.amount(memory, 1.0)?)
            .with_gpus(row.count(gpus, MAX_GPUS_PER_NODE)?, row.count(milli, WHOLE_GPU)?);
        let shape = Shape { models: row.list(models), ..shape };
        let mut pod = Pod { end: Some(Time::ZERO), ..Pod::new(row.text(name), shape, Time::ZERO) };
        if timed {
            pod.submit =
                row.seconds(created)?.ok_or_else(|| row.refuse(created, "a time in seconds"))?;
            (pod.start, pod.end) = (row.seconds(scheduled)?, row.seconds(deleted)?);
            pod.failed = row.text(phase).eq_ignore_ascii_case("failed");
        }
        pods.add(pod, row.line, problems)
    })?;
    pods.finish(problems)
}
