//! A cluster for jobs that come without one, sized to their peak demand.

use crate::model::units::counted;
use crate::model::{
    Allocation, Attempt, Cluster, MAX_NODES, NodeGroup, Note, Outcome, Provenance, Run, Shape,
    Span, Time, Via, Workload,
};
use indexmap::IndexMap;

const USUAL_GPUS: u64 = 8;
const USUAL_CPU_MILLI: u64 = 64_000;
/// CPUs and memory are rounded up to multiples of these.
const CPU_STEP: u64 = 8000;
const MEMORY_STEP: u64 = 32 * 1024;
/// A workload with more GPU models than this gets nodes for the first ones only.
const MAX_GROUPS: usize = 64;

/// The jobs that need one kind of node.
#[derive(Default)]
struct Class {
    /// As if each ran from its submission.
    demand: Run,
    largest: [i64; 3],
    widest: i64,
}

/// Whether it needs GPUs, its first choice of model, and the size of card that has its MIG profile.
fn class_of(shape: &Shape) -> (bool, &str, Option<u8>) {
    let model = match (shape.gpus, shape.models.first()) {
        (1.., Some(model)) => model,
        _ => "",
    };
    (shape.gpus > 0, model, shape.mig.map(|mig| if mig.profile(80).is_some() { 80 } else { 40 }))
}

pub fn cluster(workload: &Workload) -> Cluster {
    let mut classes = IndexMap::<_, Class>::new();
    for id in workload.ids() {
        let (job, shape) = (&workload[id], workload.shape(id));
        let class = classes.entry(class_of(shape)).or_default();
        let held = Allocation::new(0, shape.cpu_milli, shape.memory_mib)
            .with_gpus(shape.gpus, shape.gpu_milli);
        let span = Span::new(job.submit, job.submit + job.runtime.max(Time(1)));
        class.demand.push(
            Attempt::new(id, job.submit, span, Outcome::Completed, Via::Recorded),
            &vec![held; shape.nodes as usize],
        );
        class.largest =
            [0, 1, 2].map(|resource| class.largest[resource].max(held.amounts()[resource]));
        class.widest = class.widest.max(shape.nodes.into());
    }
    let groups = classes.iter().take(MAX_GROUPS).map(|(&(_, model, mig_gb), class)| {
        let (count, hardware) = class.nodes(model);
        (count.min(MAX_NODES / MAX_GROUPS), NodeGroup { mig_gb, ..hardware })
    });
    Cluster { provenance: Provenance::Assumed, ..Cluster::of_groups(groups) }
}

pub fn note(cluster: &Cluster) -> Note {
    Note::new(
        "assumed-cluster",
        format!(
            "no nodes were given: assumed {} with {}, sized to the jobs' peak demand. Edit them, or add a node list",
            counted(cluster.nodes.len() as f64, "node"),
            counted(cluster.gpus() as f64, "GPU"),
        ),
    )
}

impl Class {
    /// The count comes from the GPUs, or else the CPUs; the other resources are spread over it.
    fn nodes(&self, model: &str) -> (usize, NodeGroup) {
        let (peak, largest) = (
            self.demand.peak().map(|amount| amount as u64),
            self.largest.map(|amount| amount as u64),
        );
        let gpus = if largest[2] > 0 { largest[2].div_ceil(1000).max(USUAL_GPUS) } else { 0 };
        let count = match gpus {
            0 => peak[0].div_ceil(largest[0].max(USUAL_CPU_MILLI)),
            _ => peak[2].div_ceil(gpus * 1000),
        };
        let count = count.max(self.widest as u64);
        let each = |resource: usize, step| {
            peak[resource].div_ceil(count).max(largest[resource]).next_multiple_of(step) as i64
        };
        (
            count as usize,
            NodeGroup::new(each(0, CPU_STEP), each(1, MEMORY_STEP), gpus as u16, model),
        )
    }
}
