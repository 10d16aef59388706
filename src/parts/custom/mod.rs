//! The policy `custom`: a queue in the order of one formula, on the nodes that another scores highest.

mod formulas;
mod queue;

pub use formulas::{CONSTANT, KNOWN_ORDERS, KNOWN_SCORES, constants, names};

use super::backfill::TIES;
use super::{Entry, Setup};
use crate::kernel::Policy;
use crate::model::{Cluster, Error, Param, ParamKind, Result, RunData, Settings, Workload, param};
use formulas::Compiled;
use std::rc::Rc;

pub const NAME: &str = "custom";

#[rustfmt::skip]
mod table {
    use super::*;
    pub const ORDER: Param = param("order", "Order", "A formula of the job. The lowest goes first, and the earliest on a tie.", ParamKind::Text, "submit_s");
    pub const SCORE: Param = param("score", "Node score", "A formula of the job and a node with room. The highest wins, and the first on a tie.", ParamKind::Text, "");
    pub const BACKFILL: Param = param("backfill", "Backfilling", "Which jobs may pass one that does not fit: none, those that delay not the first or not any job, or any that fits.", ParamKind::Choice(&["none", "easy", "conservative", "any"]), "easy");
}
pub use table::*;

pub const FOR_BATCH: Entry = Entry {
    name: NAME,
    about: "Your own policy: formulas for the order of the queue and for the choice of node.",
    params: &[ORDER, SCORE, BACKFILL],
    shared_params: &[TIES],
    build: |setup| policy(setup, &BACKFILL, false),
};

/// `backfill` is `BACKFILL` with the kind's own default. With `drops`, a job that fits nowhere is dropped.
pub fn policy(setup: &Setup, backfill: &Param, drops: bool) -> Box<dyn Policy> {
    // `check` has passed them.
    let [order, score] = compile(setup.workload, setup.settings).unwrap_or_default();
    let data = RunData {
        workload: setup.workload.clone(),
        cluster: Default::default(),
        run: Default::default(),
    };
    let rules = Rc::new(queue::Rules { data, order, score, drops });
    queue::policy(rules, setup.settings.text(backfill), setup.cluster)
}

fn compile(workload: &Workload, settings: &Settings) -> Result<[Option<Compiled>; 2]> {
    let one = |param: &Param| {
        let text = Some(settings.text(param)).filter(|text| !text.is_empty());
        let compiled =
            text.map(|text| Compiled::new(text, param.key == SCORE.key, workload, settings));
        compiled
            .transpose()
            .map_err(|error| Error::usage(format!("{}: {}", param.key, error.cause())))
    };
    Ok([one(&ORDER)?, one(&SCORE)?])
}

/// Whether the formulas suit these jobs and nodes.
pub fn check(workload: &Workload, cluster: &Cluster, settings: &Settings) -> Result<()> {
    match compile(workload, settings)? {
        [_, Some(_)] if cluster.count_only => {
            Err(Error::usage("score chooses among nodes, and this log only counts processors"))
        }
        [_, Some(_)] if settings.text(&BACKFILL) == "conservative" => {
            Err(Error::usage("conservative backfilling books the nodes itself; leave out score"))
        }
        _ => Ok(()),
    }
}
