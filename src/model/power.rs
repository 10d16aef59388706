//! A node's electrical power, by the model of the PWR scheduler (Lettich et al., CCGrid 2025).
//! A GPU or CPU socket draws its idle figure when wholly free, and its full figure otherwise.

use super::{NodeGroup, NodeState};

/// A part of the model's name, and its idle and full watts. The first match counts.
const GPUS: [(&str, i64, i64); 8] = [
    ("A100", 50, 400),
    ("G3", 50, 400),
    ("A10", 30, 150),
    ("G2", 30, 150),
    ("T4", 10, 70),
    ("P100", 25, 250),
    ("V100", 30, 300),
    // Not in the paper: the SXM board's rated power, and a tenth of it when idle.
    ("H100", 70, 700),
];
const SOCKET_WATTS: (i64, i64) = (15, 120);
/// Two hardware threads make a core.
const CORE_MILLI: u64 = 2000;
const CORES_PER_SOCKET: u64 = 16;

#[derive(Clone, Copy)]
pub struct PowerModel {
    cores: u64,
    gpu_watts: (i64, i64),
}

impl PowerModel {
    /// An unknown GPU counts as an A100.
    pub fn new(hardware: &NodeGroup) -> PowerModel {
        let model = hardware.model.to_uppercase();
        let (_, idle, full) = GPUS.into_iter().find(|gpu| model.contains(gpu.0)).unwrap_or(GPUS[0]);
        PowerModel {
            cores: (hardware.cpu_milli as u64).div_ceil(CORE_MILLI),
            gpu_watts: (idle, full),
        }
    }

    pub fn watts(self, node: &NodeState) -> i64 {
        let busy_cores = self.cores.saturating_sub(node.free_cpu_milli.max(0) as u64 / CORE_MILLI);
        let [sockets, busy] =
            [self.cores, busy_cores].map(|cores| cores.div_ceil(CORES_PER_SOCKET) as i64);
        let (gpus, idle) = (node.gpus.len() as i64, node.idle_gpus() as i64);
        (sockets - busy) * SOCKET_WATTS.0
            + busy * SOCKET_WATTS.1
            + idle * self.gpu_watts.0
            + (gpus - idle) * self.gpu_watts.1
    }
}
