//! GPU resources as devices. A node lists units: whole GPUs, time slices or MIG instances.

use crate::model::kubernetes::{Amounts, CPU, Labels, MEMORY, NodePool};
use crate::model::mig::MigRequest;
use crate::model::{Allocation, MAX_GPUS_PER_NODE, NodeIx, WHOLE_GPU};

pub const WHOLE: [&str; 2] = ["nvidia.com/gpu", "amd.com/gpu"];
const SHARED: &str = "nvidia.com/gpu.shared";
const MIG: &str = "nvidia.com/mig-";
/// The node labels that name a GPU model: NVIDIA's feature discovery, GKE, EKS and the generic one.
pub const MODEL_LABELS: [&str; 4] = [
    "nvidia.com/gpu.product",
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "accelerator",
];
const REPLICA_LABELS: [&str; 2] =
    ["nvidia.com/gpu.replicas", "cloud.google.com/gke-max-shared-clients-per-gpu"];

pub fn is_gpu(resource: &str) -> bool {
    WHOLE.contains(&resource) || resource == SHARED || resource.starts_with(MIG)
}

/// Whether two names are of one model, as `H100` and `NVIDIA-H100-80GB-HBM3` are.
pub fn is_same_model(one: &str, other: &str) -> bool {
    let words = |name: &str| -> Vec<String> {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let is_within = |a: &[String], b: &[String]| !a.is_empty() && a.iter().all(|it| b.contains(it));
    let (one, other) = (words(one), words(other));
    is_within(&one, &other) || is_within(&other, &one)
}

/// Its thousandths of the GPU's memory, and of its compute.
fn instance(resource: &str) -> Option<[u16; 2]> {
    let name = resource.strip_prefix(MIG)?;
    let (slices, rest) = name.split_once("g.")?;
    let slices = slices.parse::<u16>().ok()?.clamp(1, 7);
    // The A30 has four slices of 6 GB. All other GPUs have seven of compute and eight of memory.
    if rest.split("gb").next()?.parse() == Ok(6 * slices) {
        return Some([(250 * slices).min(WHOLE_GPU); 2]);
    }
    let usual = [125, 250, 500, 500, 1000, 1000, 1000][usize::from(slices) - 1];
    Some([MigRequest::parse(name).map_or(usual, MigRequest::nominal_milli), slices * 1000 / 7])
}

/// The node's units as `NodePool::gpu_units`, and how many devices it has.
pub fn units(allocatable: &Amounts, labels: &Labels) -> (Vec<(String, u8, u16)>, u16) {
    let number = |key: &str| labels.get(key)?.parse::<i64>().ok().filter(|&number| number > 0);
    let (offered, counted) =
        (|name: &str| allocatable.get(name).copied(), number("nvidia.com/gpu.count"));
    let shared = offered(SHARED).filter(|&count| count > 0);
    let replicas = REPLICA_LABELS.into_iter().find_map(number).filter(|&replicas| replicas > 1);
    let replicas = replicas.or(shared.zip(counted).map(|(units, devices)| units / devices));
    let slice = (1000 / replicas.unwrap_or(1).clamp(1, 1000)) as u16;
    let size = |name: &str| match instance(name) {
        Some(size) => size,
        None if name == SHARED || shared.is_none() => [slice; 2],
        None => [WHOLE_GPU; 2],
    };
    let mut kinds: Vec<_> = allocatable.iter().filter(|(name, _)| is_gpu(name)).collect();
    kinds.sort_by_key(|(name, _)| std::cmp::Reverse(size(name)));
    let (mut units, mut devices) = (Vec::new(), Vec::<[u16; 3]>::new());
    for (name, &count) in kinds {
        let ([memory, compute], most) =
            (size(name), if instance(name).is_some() { 7 } else { replicas.unwrap_or(1) });
        for _ in 0..count {
            let has_room = |it: &[u16; 3]| {
                it[0] + memory <= 1000 && it[1] + compute <= 1000 && i64::from(it[2]) < most
            };
            let device = devices.iter().position(has_room).unwrap_or(devices.len());
            if device > MAX_GPUS_PER_NODE.into() {
                break;
            }
            devices.resize(devices.len().max(device + 1), [0; 3]);
            devices[device] =
                [devices[device][0] + memory, devices[device][1] + compute, devices[device][2] + 1];
            units.push((name.clone(), device as u8, memory));
        }
    }
    let has_instances = units.iter().any(|unit| unit.0.starts_with(MIG));
    let stated = counted.filter(|_| has_instances).unwrap_or(0).min(MAX_GPUS_PER_NODE.into());
    (units, (devices.len() as u16).max(stated as u16))
}

/// How many units a pod asks for, and the thousandths of a GPU in each, on nodes such as these.
pub fn asked<'a>(
    requests: &Amounts,
    pools: impl Iterator<Item = &'a NodePool> + Clone,
) -> (u16, u16) {
    let mut all = requests.iter().filter(|(name, _)| is_gpu(name));
    let Some((name, &count)) = all.next() else { return (0, 0) };
    let sizes = pools.flat_map(|pool| pool.gpu_units.iter().find(|unit| unit.0 == *name));
    let usual = instance(name).map_or(WHOLE_GPU, |size| size[0]);
    let count = all.fold(count, |sum, (_, &more)| sum + more).min(MAX_GPUS_PER_NODE.into());
    (count as u16, sizes.map(|unit| unit.2).max().unwrap_or(usual))
}

/// Millicores and MiB. Memory is rounded down, so that pods that fit in bytes fit in MiB too.
pub fn cpu_and_memory(amounts: &Amounts) -> (i64, i64) {
    let [cpu, bytes] = [CPU, MEMORY].map(|name| amounts.get(name).copied().unwrap_or(0));
    (cpu, bytes >> 20)
}

/// What a pod holds with these units, each a device and its thousandths. Shares get a part each.
pub fn allocations(
    node: NodeIx,
    requests: &Amounts,
    units: impl Iterator<Item = (u8, u16)>,
) -> Vec<Allocation> {
    let (cpu_milli, memory_mib) = cpu_and_memory(requests);
    let mut parts = vec![Allocation::new(node, cpu_milli, memory_mib)];
    for (device, milli) in units {
        let first = parts[0];
        if first.devices != 0 && (milli < WHOLE_GPU || first.gpu_milli < WHOLE_GPU) {
            parts.push(Allocation::new(node, 0, 0).with_gpus(1, milli));
            let last = parts.len() - 1;
            parts[last].devices = 1 << device;
        } else {
            (parts[0].devices, parts[0].gpu_milli) = (first.devices | 1 << device, milli);
        }
    }
    parts
}

/// For jobs that cut instances on demand: the size of the node's GPUs, if it has instances that they know.
pub fn mig_gigabytes(model: &str, units: &[(String, u8, u16)]) -> Option<u8> {
    let known = units.iter().filter_map(|unit| MigRequest::parse(unit.0.strip_prefix(MIG)?));
    let is_small = |request: MigRequest| {
        request.profile(80).is_none() || model.to_uppercase().contains("40GB")
    };
    known.map(|request| if is_small(request) { 40 } else { 80 }).min()
}
