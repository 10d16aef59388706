//! Multifactor priority: a weighted sum of factors, each from 0 to 1.

use super::classes::{Class, PartitionRules, is_normalised};
use super::limits::Use;
use super::params::*;
use crate::model::{Settings, Term, Time};
use crate::parts::Setup;

#[derive(Clone)]
pub struct Formula {
    /// False for `priority/basic`, where every job has the same and the order of submission decides.
    multifactor: bool,
    age: f64,
    fairshare: f64,
    size: f64,
    tres: [f64; 3],
    normalises_tres: bool,
    favors_small: bool,
    full_age: Time,
    /// The cluster's nodes and millicores.
    whole: [f64; 2],
}

impl Formula {
    pub fn new(setup: &Setup) -> Formula {
        let settings: &Settings = setup.settings;
        Formula {
            multifactor: settings.text(&PRIORITY) == "multifactor",
            age: settings.number(&WEIGHT_AGE),
            fairshare: settings.number(&WEIGHT_FAIRSHARE),
            size: settings.number(&WEIGHT_JOB_SIZE),
            tres: [WEIGHT_CPU, WEIGHT_MEMORY, WEIGHT_GPU].map(|weight| settings.number(&weight)),
            normalises_tres: is_normalised(settings, "tres"),
            favors_small: settings.text(&FAVOR_SMALL) == "on",
            full_age: Time::from_seconds(60.0 * settings.number(&MAX_AGE)),
            whole: [setup.cluster.nodes.len() as f64, setup.cluster.capacity()[0].max(1) as f64],
        }
    }

    /// The terms that do not change while a job waits.
    pub fn fixed(
        &self,
        class: &Class,
        partition: &PartitionRules,
        [_, cpu, memory, gpu, nodes]: Use,
    ) -> f64 {
        let size = (nodes as f64 / self.whole[0] + cpu as f64 / self.whole[1]) / 2.0;
        let units = if self.normalises_tres { partition.capacity } else { [1000, 1, 1000] };
        let tres: f64 = (0..3)
            .map(|kind| {
                self.tres[kind] * [cpu, memory, gpu][kind] as f64 / units[kind].max(1) as f64
            })
            .sum();
        class.standing + tres + self.size * if self.favors_small { 1.0 - size } else { size }
    }

    fn age_term(&self, waited: Time) -> f64 {
        self.age * (waited.0 as f64 / self.full_age.0 as f64).clamp(0.0, 1.0)
    }

    /// Those that are not zero.
    pub fn terms(&self, fixed: f64, standing: f64, waited: Time, fairshare: f64) -> Vec<Term> {
        let terms = [
            ("fair share", self.fairshare * fairshare),
            ("age", self.age_term(waited)),
            ("size", fixed - standing),
            ("partition, QOS and association", standing),
        ];
        terms
            .into_iter()
            .filter(|term| self.multifactor && term.1 >= 0.5)
            .map(|(name, value)| Term::new(name, value.round()))
            .collect()
    }

    pub fn priority(&self, fixed: f64, waited: Time, fairshare: impl FnOnce() -> f64) -> u32 {
        if !self.multifactor {
            return 1;
        }
        let shares = if self.fairshare > 0.0 { self.fairshare * fairshare() } else { 0.0 };
        ((fixed + self.age_term(waited) + shares) as u32).max(1)
    }
}
