//! What Work Queue and TaskVine write, and tables that describe a pool to simulate.

mod catalog_page;
mod history;
pub mod record;
pub mod settings;
pub mod stats;
pub mod tables;
pub mod transactions;

use crate::model::pool::{Amounts, PoolTasks};
use crate::model::{Cluster, MAX_GPUS_PER_NODE, NodeGroup, Provenance};

fn hardware([cores, memory, _, gpus]: Amounts) -> NodeGroup {
    NodeGroup::new(cores * 1000, memory, gpus.min(MAX_GPUS_PER_NODE.into()) as u16, "")
}

/// Four workers, each large enough for any task.
pub fn assumed_workers(tasks: &PoolTasks) -> Cluster {
    let least = [8, 16_384, 0, 0];
    let most = |resource: usize| {
        tasks
            .requests
            .iter()
            .filter_map(|request| request.asks[resource])
            .fold(least[resource], i64::max)
    };
    Cluster {
        provenance: Provenance::Assumed,
        ..Cluster::of_groups([(4, hardware(std::array::from_fn(most)))])
    }
}
