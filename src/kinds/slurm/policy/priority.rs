//! Multifactor priority: a weighted sum of factors, each from 0 to 1, less the job's nice value.

use super::Seconds;
use super::amounts::{Amounts, CPU, GPU, MEMORY, NODE, UNIT, Weights};
use super::classes::Class;
use super::params::*;
use super::request::Request;
use super::site::Site;
use crate::model::{Allocation, Cluster, Settings, Shape, Term, WHOLE_GPU};

/// The names of the terms that do not change while a job waits.
const FIXED: [&str; 6] = ["job size", "partition", "QOS", "association", "TRES", "nice"];

#[derive(Clone, Default)]
pub struct Formula {
    /// False for `priority/basic`, where every job has the same and the order of submission decides.
    is_multifactor: bool,
    pub fairshare: f64,
    age: f64,
    full_age: f64,
    size: f64,
    favors_small: bool,
    pub is_relative_to_time: bool,
    /// Of the partition, the QOS and the association.
    standing: [f64; 3],
    /// By partition: the priority for each thousandth of a TRES.
    tres: Vec<Weights>,
    /// The cluster's thousandths of nodes and of CPUs.
    whole: [f64; 2],
}

impl Formula {
    pub fn new(site: &Site, cluster: &Cluster, settings: &Settings) -> Formula {
        let is_multifactor = match settings.text(&PRIORITY) {
            "by-version" => Version::of(settings) >= Version::NEW_DEFAULTS,
            kind => kind == "multifactor",
        };
        let weight = |param| if is_multifactor { settings.number(&param) } else { 0.0 };
        let basic =
            [(CPU, weight(WEIGHT_CPU)), (MEMORY, weight(WEIGHT_MEMORY)), (GPU, weight(WEIGHT_GPU))];
        let mut weights = site.tres.weights(&site.accounting.tres_weights);
        weights.extend(basic.into_iter().filter(|weight| weight.1 > 0.0));
        let tres = (0..site.partitions.len()).map(|partition| {
            let totals = (!weights.is_empty() && is_normalised(settings, "tres"))
                .then(|| totals(site, partition, cluster));
            let divisor =
                |tres: usize| totals.as_ref().map_or(UNIT, |totals| totals[tres]).max(1) as f64;
            weights.iter().map(|&(tres, weight)| (tres, weight / divisor(tres))).collect()
        });
        Formula {
            is_multifactor,
            fairshare: weight(WEIGHT_FAIRSHARE),
            age: weight(WEIGHT_AGE),
            full_age: 60.0 * settings.number(&MAX_AGE),
            size: weight(WEIGHT_JOB_SIZE),
            favors_small: settings.text(&FAVOR_SMALL) == "on",
            is_relative_to_time: has_flag(settings, "small_relative_to_time"),
            standing: [WEIGHT_PARTITION, WEIGHT_QOS, WEIGHT_ASSOC].map(weight),
            tres: tres.collect(),
            whole: [cluster.nodes.len() as i64 * UNIT, cluster.capacity()[0]]
                .map(|whole| whole.max(1) as f64),
        }
    }

    /// A point for each of the first thousand minutes of age.
    #[cfg(test)]
    pub fn of_age() -> Formula {
        Formula { age: 1000.0, full_age: 60_000.0, ..Formula::default() }
    }

    pub fn counts_age(&self) -> bool {
        self.age > 0.0
    }

    /// In the order of `FIXED`.
    pub fn fixed(&self, class: &Class, request: &Request, nice: i32, limit: Seconds) -> [f64; 6] {
        if !self.is_multifactor {
            return [0.0; 6];
        }
        let (nodes, cpus) =
            (request.asked[NODE] as f64 / self.whole[0], request.asked[CPU] as f64 / self.whole[1]);
        let size = if self.is_relative_to_time {
            nodes.max(cpus) / (limit as f64 / 60.0).max(1.0)
        } else {
            (nodes + cpus) / 2.0
        };
        let size = self.size * if self.favors_small { 1.0 - size } else { size }.clamp(0.0, 1.0);
        let tres = self.tres[request.partition]
            .iter()
            .map(|&(tres, weight)| weight * request.asked[tres] as f64)
            .sum();
        let [partition, qos, association] =
            std::array::from_fn(|factor| self.standing[factor] * class.factors[factor]);
        [size, partition, qos, association, tres, -f64::from(nice)]
    }

    fn age_term(&self, age: Seconds) -> f64 {
        self.age * (age as f64 / self.full_age).clamp(0.0, 1.0)
    }

    /// `base` is the sum of the fixed terms and that of fair share.
    #[inline]
    pub fn priority(&self, base: f64, age: Seconds) -> u32 {
        ((base + self.age_term(age)) as u32).max(1)
    }

    /// Those that are not zero.
    pub fn terms(&self, fixed: [f64; 6], age: Seconds, fairshare: f64) -> Vec<Term> {
        let moving = [("fair share", self.fairshare * fairshare), ("age", self.age_term(age))];
        let terms = moving
            .into_iter()
            .chain(FIXED.into_iter().zip(fixed))
            .filter(|term| term.1.abs() >= 0.5);
        terms.map(|(name, value)| Term::new(name, value.round())).collect()
    }
}

/// All that a partition has, with the site's licences.
fn totals(site: &Site, partition: usize, cluster: &Cluster) -> Amounts {
    let whole = |node| {
        let hardware = cluster.hardware(node);
        Allocation::new(node, hardware.cpu_milli, hardware.memory_mib)
            .with_gpus(hardware.gpus, WHOLE_GPU)
    };
    let parts: Vec<_> = site.partitions[partition].nodes.ones().map(whole).collect();
    let mut totals = site.tres.held(&Shape::cpu_only(0, 0), &parts, cluster, &Weights::new());
    for (tres, total) in totals.iter_mut().enumerate() {
        let licence = site
            .tres
            .name(tres)
            .strip_prefix("license/")
            .and_then(|name| site.accounting.licences.get(name));
        *total = licence.map_or(*total, |count| count * UNIT);
    }
    totals
}
