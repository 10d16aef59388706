//! What an attempt holds on one node.

use super::NodeIx;
use super::pool::Amounts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    node: u32,
    pub memory_mib: u32,
    /// Only pools count it.
    pub disk_mib: u32,
    pub cpu_milli: i64,
    /// A bit for each GPU held.
    pub devices: u64,
    /// Thousandths held of each of them.
    pub gpu_milli: u16,
    /// The memory slices of a MIG instance, and whether it has the media engines.
    pub slices: u8,
    pub media: bool,
}

impl Allocation {
    /// For `new`: the record does not say where the job ran.
    pub const UNKNOWN_NODE: NodeIx = u32::MAX as NodeIx;

    pub fn new(node: NodeIx, cpu_milli: i64, memory_mib: i64) -> Allocation {
        let (node, memory_mib) = (node as u32, memory_mib.clamp(0, u32::MAX.into()) as u32);
        Allocation {
            node,
            memory_mib,
            disk_mib: 0,
            cpu_milli,
            devices: 0,
            gpu_milli: 0,
            slices: 0,
            media: false,
        }
    }

    /// With the first `count` devices, for records that only count GPUs.
    pub fn with_gpus(self, count: u16, gpu_milli: u16) -> Allocation {
        let devices = u64::MAX.checked_shr(64u32.saturating_sub(count.into())).unwrap_or(0);
        Allocation { devices, gpu_milli, ..self }
    }

    pub(crate) fn with_cpus(self, cpu_milli: i64) -> Allocation {
        Allocation { cpu_milli, ..self }
    }

    pub fn with_disk(self, mib: i64) -> Allocation {
        Allocation { disk_mib: mib.clamp(0, u32::MAX.into()) as u32, ..self }
    }

    pub fn pool_amounts(&self) -> Amounts {
        [
            self.cpu_milli / 1000,
            self.memory_mib.into(),
            self.disk_mib.into(),
            self.devices.count_ones().into(),
        ]
    }

    pub fn on(self, node: NodeIx) -> Allocation {
        Allocation { node: node as u32, ..self }
    }

    pub fn node(&self) -> NodeIx {
        self.node as NodeIx
    }

    pub fn device_list(&self) -> impl Iterator<Item = usize> + use<> {
        let mut left = self.devices;
        std::iter::from_fn(move || {
            let device = (left != 0).then(|| left.trailing_zeros() as usize);
            left &= left.wrapping_sub(1);
            device
        })
    }

    /// Thousandths of a GPU over all its devices.
    pub fn gpu_total(&self) -> i64 {
        i64::from(self.devices.count_ones()) * i64::from(self.gpu_milli)
    }

    /// Millicores, MiB and thousandths of a GPU.
    pub fn amounts(&self) -> [i64; 3] {
        [self.cpu_milli, self.memory_mib.into(), self.gpu_total()]
    }
}
