//! Puts a recorded history on the nodes that it names.

use crate::model::{Cluster, CompactSort, NodeGroup, NodeIx, Result, Run, WHOLE_GPU};
use rustc_hash::FxHashMap;

/// Moves the run to the cluster's nodes. Gives the cluster with any that it lacks added at the end, each as
/// large as the most that ran on it at once. `hosts` names the run's nodes.
#[inline(never)]
pub fn place(run: &mut Run, hosts: &[String], cluster: &Cluster) -> Result<Cluster> {
    let mut whole = cluster.clone();
    let known: FxHashMap<&str, NodeIx> =
        cluster.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect();
    let peaks = peaks(run, hosts.len());
    let mut by_name: Vec<usize> = (0..hosts.len()).collect();
    by_name.sort_compactly_by_key(|&host| &hosts[host]);
    let mut node_of_host = vec![0; hosts.len()];
    for host in by_name {
        let [cpu_milli, memory_mib, gpu_milli] = peaks[host];
        let inferred = NodeGroup::new(
            cpu_milli,
            memory_mib,
            (gpu_milli as u64).div_ceil(1000).min(64) as u16,
            "",
        );
        node_of_host[host] = known
            .get(hosts[host].as_str())
            .map_or_else(|| whole.add_node(hosts[host].clone(), inferred), |&node| Ok(node))?;
    }
    run.allocations.iter_mut().for_each(|part| *part = part.on(node_of_host[part.node()]));
    choose_devices(run, &whole);
    Ok(whole)
}

/// By host: the most of each resource that was held at once.
pub fn peaks(run: &Run, hosts: usize) -> Vec<[i64; 3]> {
    let (mut held, mut peaks) = (vec![[0; 3]; hosts], vec![[0; 3]; hosts]);
    for (_, starts, attempt) in run.changes() {
        for part in run.allocations_of(attempt) {
            for (resource, amount) in part.amounts().into_iter().enumerate() {
                held[part.node()][resource] += if starts { amount } else { -amount };
                peaks[part.node()][resource] =
                    held[part.node()][resource].max(peaks[part.node()][resource]);
            }
        }
    }
    // Attempts of no length are not among the changes.
    for part in &run.allocations {
        peaks[part.node()] =
            [0, 1, 2].map(|resource| peaks[part.node()][resource].max(part.amounts()[resource]));
    }
    peaks
}

/// Records count a job's GPUs without naming them. It gets the fullest that have room.
pub fn choose_devices(run: &mut Run, cluster: &Cluster) {
    let mut free: Vec<Vec<i64>> = (0..cluster.nodes.len())
        .map(|node| vec![WHOLE_GPU.into(); cluster.hardware(node).gpus.into()])
        .collect();
    // Listed first, because the loop changes the run.
    for (_, starts, attempt) in run.changes().collect::<Vec<_>>() {
        for part in run.allocations_of_mut(attempt).iter_mut().filter(|part| part.devices != 0) {
            let (free, milli) = (&mut free[part.node()], i64::from(part.gpu_milli));
            if starts && part.devices.count_ones() as usize <= free.len() {
                let wanted = std::mem::take(&mut part.devices).count_ones();
                for _ in 0..wanted {
                    let left = (0..free.len()).filter(|device| part.devices >> device & 1 == 0);
                    let fit =
                        |&device: &usize| (free[device] < milli, free[device].abs_diff(milli));
                    part.devices |= left.min_by_key(fit).map_or(0, |device| 1 << device);
                }
            }
            for device in part.device_list() {
                if let Some(free) = free.get_mut(device) {
                    *free += if starts { -milli } else { milli };
                }
            }
        }
    }
}
