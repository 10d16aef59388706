//! Nodes on offer, and the settings that add them to a cluster.

use super::changes::{Change, Knob};
use super::hardware::{self, COUNT, CPUS, GPUS, MEMORY, MODEL, PARTITIONS, PROCESSORS, SPEED};
use crate::model::units::{counted, number};
use crate::model::{Cluster, Settings};

/// Up to here every count of a node is tried, and beyond in steps of a tenth.
const EVERY_COUNT_UP_TO: usize = 20;
/// With neither a budget nor a `most`, a purchase may add this many times the cluster.
const MOST_GROWTH: f64 = 4.0;
const MOST_NODES: f64 = 100_000.0;

#[derive(Clone)]
pub struct NodeOffer {
    pub name: String,
    /// The name of the node group that it would be.
    pub group: String,
    /// Empty for those of the first group that is like it.
    pub partitions: Vec<String>,
    pub cpus: f64,
    pub memory_gib: f64,
    pub gpus: u16,
    pub model: String,
    pub price: f64,
    pub speed: f64,
    pub most: Option<usize>,
}

impl NodeOffer {
    /// The numbers of it that a search may buy, in rising order.
    pub fn counts(&self, cluster: &Cluster, budget: Option<f64>) -> Vec<usize> {
        let owned = match cluster.count_only {
            true => cluster.capacity()[0] as f64 / 1000.0 / self.cpus,
            false => cluster.nodes.len() as f64,
        };
        let affordable = budget.filter(|_| self.price > 0.0).map(|sum| sum / self.price + 1e-9);
        let bounds = affordable.into_iter().chain(self.most.map(|most| most as f64));
        let most = bounds.reduce(f64::min).unwrap_or((MOST_GROWTH * owned).ceil());
        let most = most.min(MOST_NODES) as usize;
        let next = |&count: &usize| {
            let step = if count < EVERY_COUNT_UP_TO { 1 } else { count / 10 };
            (count < most).then(|| (count + step).min(most))
        };
        std::iter::successors((most > 0).then_some(1), next).collect()
    }

    pub fn knob(&self, counts: &[usize]) -> Knob {
        let change = |&count: &usize| {
            let price = self.price * count as f64;
            let place = match &self.partitions[..] {
                [] => String::new(),
                names => format!(" for {}", names.join(" and ")),
            };
            let nodes = counted(count as f64, &format!("{} node", self.name));
            Change { price, ..Change::new(format!("Buy {nodes}{place}, at {}.", number(price))) }
        };
        Knob { key: self.name.clone(), topic: "buy", changes: counts.iter().map(change).collect() }
    }
}

/// `cluster` is the one that the nodes are added to.
pub fn settings(bought: &[(&NodeOffer, usize)], cluster: &Cluster) -> Settings {
    let mut settings = Settings::default();
    if cluster.count_only {
        let added: f64 = bought.iter().map(|(offer, count)| offer.cpus * *count as f64).sum();
        if added > 0.0 {
            settings.set(PROCESSORS.key, (cluster.capacity()[0] as f64 / 1000.0 + added).round());
        }
        return settings;
    }
    for (offer, count) in bought {
        let values = [
            (COUNT, count.to_string(), true),
            (CPUS, offer.cpus.to_string(), true),
            (MEMORY, offer.memory_gib.to_string(), true),
            (GPUS, offer.gpus.to_string(), offer.gpus > 0),
            (MODEL, offer.model.clone(), !offer.model.is_empty()),
            (PARTITIONS, offer.partitions.join(","), !offer.partitions.is_empty()),
            (SPEED, offer.speed.to_string(), offer.speed != 1.0),
        ];
        for (param, value, _) in values.into_iter().filter(|value| value.2) {
            settings.set(&hardware::group_key(&offer.group, &param), value);
        }
    }
    settings
}
