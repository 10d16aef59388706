//! A policy that misbehaves ends its run with an error that names the rule.

use super::cases::{Family, dataset, prepare};
use crate::engine::Running;
use crate::kernel::{Pass, Policy, State, Trigger};
use crate::kinds::registry;
use crate::model::*;
use crate::parts::{Entry, Setup};

/// Does the same with each job as soon as it arrives.
#[derive(Clone)]
struct Rogue(fn(JobId, &mut State), Vec<JobId>);

impl Policy for Rogue {
    fn arrived(&mut self, job: JobId, _: &State) {
        self.1.push(job);
    }

    fn released(&mut self, _: usize, _: &State) {}

    fn schedule(&mut self, _: Trigger, state: &mut State) -> Pass {
        for job in self.1.drain(..) {
            self.0(job, state);
        }
        Pass::Done
    }

    fn why_waiting(&self, _: JobId, _: &State) -> Cause {
        Cause::NextPass
    }
}

fn start(job: JobId, state: &mut State, cpu_milli: i64) {
    state.start(job, &[Allocation::new(0, cpu_milli, 0)], Via::InOrder);
}

const fn rogue(build: fn(&Setup) -> Box<dyn Policy>) -> Entry {
    Entry { name: "rogue", about: "", params: &[], shared_params: &[], build }
}

const ROGUES: [(&str, Entry); 3] = [
    ("over-commit", rogue(|_| Box::new(Rogue(|job, state| start(job, state, 16_000), Vec::new())))),
    (
        "not-queued",
        rogue(|_| {
            Box::new(Rogue(|job, state| (0..2).for_each(|_| start(job, state, 1)), Vec::new()))
        }),
    ),
    ("never-started", rogue(|_| Box::new(Rogue(|_, _| (), Vec::new())))),
];

fn running(entry: &'static Entry) -> Running {
    let dataset = dataset(Family::Batch, 1, false);
    let mut prepared = prepare(&dataset, registry::policy("easy").unwrap(), &Settings::default());
    prepared.entry = entry;
    Running::new(prepared, &dataset, Default::default())
}

#[test]
fn each_broken_rule_is_named() {
    for (rule, entry) in &ROGUES {
        let error = running(entry).finish().err().expect(rule).to_string();
        assert!(error.contains(&format!("broke a rule ({rule}): job ")), "{error}");
    }
}
