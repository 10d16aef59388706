//! Trackable resources (TRES): how much of each a job asks for or holds, and what that is billed as.

use crate::model::slurm::Accounting;
use crate::model::{Allocation, Cluster, Shape};
use indexmap::IndexSet;
use smallvec::SmallVec;

/// Positions in `Amounts`. After these come the GPU models and licences that the site's rules name.
pub const JOB: usize = 0;
pub const CPU: usize = 1;
pub const MEMORY: usize = 2;
pub const NODE: usize = 3;
pub const GPU: usize = 4;
pub const BILLING: usize = 5;
const BASIC: [&str; 6] = ["", "cpu", "mem", "node", "gres/gpu", "billing"];

/// Amounts are in thousandths, so that shares of a GPU add up exactly.
pub const UNIT: i64 = 1000;
pub type Amounts = SmallVec<[i64; 8]>;

#[derive(Clone)]
pub struct TresTable {
    names: IndexSet<String>,
    /// `PriorityFlags=MAX_TRES`: of what a job holds on its nodes, only the dearest is billed.
    bills_largest: bool,
}

/// Usage for each unit, by position in `Amounts`.
pub type Weights = Vec<(usize, f64)>;

impl TresTable {
    pub fn new(accounting: &Accounting, bills_largest: bool) -> TresTable {
        let of_qos = accounting.qos.values().flat_map(|qos| &qos.limits);
        let limits = of_qos.chain(accounting.associations.iter().flat_map(|row| &row.limits));
        let weights = accounting.partitions.values().flat_map(|partition| &partition.billing);
        let weighted = weights.chain(&accounting.tres_weights).map(|weight| weight.0.as_str());
        let names =
            BASIC.into_iter().chain(limits.map(|limit| limit.tres.as_str())).chain(weighted);
        TresTable { names: names.map(String::from).collect(), bills_largest }
    }

    pub fn position(&self, name: &str) -> usize {
        self.names.get_index_of(name).expect("the table holds every name in the rules")
    }

    pub fn name(&self, position: usize) -> &str {
        &self.names[position]
    }

    pub fn weights(&self, named: &[(String, f64)]) -> Weights {
        named.iter().map(|(name, weight)| (self.position(name), *weight)).collect()
    }

    /// `totals` are millicores, MiB, nodes and thousandths of a GPU.
    pub fn asked(&self, shape: &Shape, totals: [i64; 4], weights: &Weights) -> Amounts {
        let is_named = |model: &str| shape.models.iter().any(|own| own.eq_ignore_ascii_case(model));
        self.amounts(shape, totals, weights, |model| if is_named(model) { totals[3] } else { 0 })
    }

    pub fn held(
        &self,
        shape: &Shape,
        parts: &[Allocation],
        cluster: &Cluster,
        weights: &Weights,
    ) -> Amounts {
        let mut totals = [0, 0, parts.chunk_by(|a, b| a.node() == b.node()).count() as i64, 0];
        for part in parts {
            totals[0] += part.cpu_milli;
            totals[1] += i64::from(part.memory_mib);
            totals[3] += part.gpu_total();
        }
        self.amounts(shape, totals, weights, |model| {
            let on_node = |part: &Allocation| {
                let Some(node) = cluster.nodes.get(part.node()) else { return 0 };
                let devices = part.devices & cluster.groups[node.group].devices_of(&[model]);
                i64::from(devices.count_ones()) * i64::from(part.gpu_milli)
            };
            parts.iter().filter(|part| part.devices != 0).map(on_node).sum()
        })
    }

    fn amounts(
        &self,
        shape: &Shape,
        [cpu, memory, nodes, gpu]: [i64; 4],
        weights: &Weights,
        of_model: impl Fn(&str) -> i64,
    ) -> Amounts {
        let mut amounts = Amounts::from_slice(&[UNIT, cpu, memory * UNIT, nodes * UNIT, gpu, 0]);
        let only = shape.restriction.as_deref();
        for name in &self.names.as_slice()[BASIC.len()..] {
            let counted = only.and_then(|only| only.counted.iter().find(|item| item.0 == *name));
            amounts.push(match name.strip_prefix("gres/gpu:") {
                Some(model) => of_model(model),
                None => counted.map_or(0, |item| i64::from(item.1) * UNIT),
            });
        }
        amounts[BILLING] = match only.and_then(|only| only.billing) {
            _ if !weights.is_empty() => self.bill(&amounts, weights) as i64,
            Some(recorded) => i64::from(recorded) * UNIT,
            None => cpu,
        };
        amounts
    }

    fn bill(&self, amounts: &Amounts, weights: &Weights) -> f64 {
        let (mut largest, mut sum) = (0f64, 0.0);
        for &(tres, weight) in weights {
            let term = amounts[tres] as f64 * weight;
            if self.bills_largest && !self.names[tres].starts_with("license/") {
                largest = largest.max(term);
            } else {
                sum += term;
            }
        }
        largest + sum
    }
}
