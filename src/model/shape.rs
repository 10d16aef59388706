//! What a job asks of each of its nodes.

use super::mig::MigRequest;
use super::slurm::{Restriction, Spread};
use super::{Error, MAX_GPUS_PER_NODE, Result, units};

/// A whole GPU, in the thousandths that shares are counted in.
pub const WHOLE_GPU: u16 = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// More than one makes a gang, which starts on all its nodes at once or not at all.
    pub nodes: u32,
    pub cpu_milli: i64,
    pub memory_mib: i64,
    /// Devices, or instances when `mig` is set.
    pub gpus: u16,
    /// Thousandths of each device.
    pub gpu_milli: u16,
    pub mig: Option<MigRequest>,
    /// The GPU models it can use; empty means any.
    pub models: Vec<String>,
    pub restriction: Option<Box<Restriction>>,
}

impl Shape {
    pub fn cpu_only(cpu_milli: i64, memory_mib: i64) -> Shape {
        let models = Vec::new();
        Shape {
            nodes: 1,
            cpu_milli,
            memory_mib,
            gpus: 0,
            gpu_milli: 0,
            mig: None,
            models,
            restriction: None,
        }
    }

    pub fn with_gpus(self, gpus: u16, gpu_milli: u16) -> Shape {
        match gpus == 0 || gpu_milli == 0 {
            true => self,
            false => Shape { gpus, gpu_milli, ..self },
        }
    }

    /// A share of one GPU, or whole GPUs rounded up.
    pub fn with_gpu_milli(self, milli: i64) -> Result<Shape> {
        match (milli as u64).div_ceil(WHOLE_GPU.into()) {
            0 | 1 => Ok(self.with_gpus(1, milli as u16)),
            gpus if gpus <= MAX_GPUS_PER_NODE.into() => Ok(self.with_gpus(gpus as u16, WHOLE_GPU)),
            gpus => Err(Error::input(format!(
                "it asks for {gpus} GPUs on one node; the limit is {MAX_GPUS_PER_NODE}"
            ))),
        }
    }

    pub fn with_mig(self, instances: u16, request: MigRequest) -> Shape {
        Shape { mig: Some(request), ..self.with_gpus(instances, request.nominal_milli()) }
    }

    /// The first partition that it names.
    pub fn partition(&self) -> Option<&str> {
        self.restriction.as_ref()?.partitions.first().map(String::as_str)
    }

    /// Its totals, if its parts may differ in size. Whole nodes are never divided.
    pub fn spread(&self) -> Option<Spread> {
        self.restriction.as_ref().filter(|only| !only.exclusive)?.spread
    }

    pub fn has_equal_parts(&self) -> bool {
        self.restriction.as_ref().is_none_or(|only| only.has_equal_parts || only.exclusive)
    }

    pub fn is_exclusive(&self) -> bool {
        self.restriction.as_ref().is_some_and(|only| only.exclusive)
    }

    /// Thousandths of a GPU over all its nodes.
    pub fn total_gpu_milli(&self) -> i64 {
        i64::from(self.nodes) * i64::from(self.gpus) * i64::from(self.gpu_milli)
    }

    /// For people: "4 CPUs, 16 GiB, 0.5 GPU (T4)".
    pub fn describe(&self) -> String {
        let mut parts = vec![units::counted(self.cpu_milli as f64 / 1000.0, "CPU")];
        if self.memory_mib > 0 {
            parts.push(units::mebibytes(self.memory_mib as f64));
        }
        if let Some(mig) = self.mig {
            parts.push(format!("{} × MIG {mig}", self.gpus));
        } else if self.gpus > 0 {
            let gpus = f64::from(self.gpus) * f64::from(self.gpu_milli) / 1000.0;
            parts.push(units::counted(gpus, "GPU"));
        }
        let mut text = parts.join(", ");
        if !self.models.is_empty() {
            text += &format!(" ({})", self.models.join(" or "));
        }
        if self.nodes > 1 {
            text += &format!(" on each of {} nodes", self.nodes);
        }
        text + &self.partition().map(|name| format!(" in {name}")).unwrap_or_default()
    }
}
