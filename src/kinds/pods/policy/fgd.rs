//! Fragmentation Gradient Descent (Weng et al., USENIX ATC 2023).

use super::NodeValues;
use super::ranking::{self, Candidate, Scorer};
use crate::model::{Allocation, Demand, Term, TypicalPods};
use crate::parts::{Entry, Setup};

pub const ENTRY: Entry = Entry {
    name: "fgd",
    about: "Fragmentation gradient descent: the node and GPU where fragmentation grows least.",
    params: &[],
    shared_params: super::PARAMS,
    build: |setup| ranking::policy(Fgd::new(setup), setup),
};

#[derive(Clone)]
pub struct Fgd {
    typical: TypicalPods,
    present: NodeValues<i64>,
    scratch: Vec<Allocation>,
}

impl Fgd {
    pub fn new(setup: &Setup) -> Fgd {
        Fgd {
            typical: TypicalPods::new(setup.workload, setup.cluster),
            present: NodeValues::new(setup.cluster),
            scratch: Vec::new(),
        }
    }

    /// Scores are whole points, as in the paper's scheduler. That is worth about a point of
    /// allocation, because the many ties then pack like first fit.
    fn best(&mut self, candidate: &Candidate, job: &Demand) -> (f64, Option<usize>) {
        let (node, before) =
            (candidate.free, self.present.get(candidate, |node| self.typical.weighted(node)));
        super::best_gpu(node, job, |gpu| {
            let after = self.typical.weighted(&node.after(job, gpu, &mut self.scratch));
            let gain = self.typical.thousandths(before - after);
            (100.0 / (1.0 + libm::exp(-gain / 1000.0))).floor()
        })
    }
}

impl Scorer for Fgd {
    fn score(&mut self, node: &Candidate, job: &Demand) -> f64 {
        self.best(node, job).0
    }

    fn terms(&mut self, node: &Candidate, job: &Demand) -> Vec<Term> {
        let after = node.free.after(job, self.gpu(node, job), &mut self.scratch);
        let gpus = |node| self.typical.thousandths(self.typical.weighted(node)) / 1000.0;
        vec![Term::new("fragmented GPUs before", gpus(node.free)), Term::new("after", gpus(&after))]
    }

    fn gpu(&mut self, node: &Candidate, job: &Demand) -> Option<usize> {
        self.best(node, job).1
    }
}
