//! A whole policy: the user who has been given the fewest core-hours goes next.
//!
//! `cargo run --example fair_turns -- log.swf` compares it with EASY on a log, or on a built-in example.

use schedarium::{Error, Input, Policy, Scenario, Simulation};
use std::collections::BTreeMap;

#[derive(Default)]
struct FairTurns {
    given: BTreeMap<String, f64>,
}

impl Policy for FairTurns {
    fn schedule(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        loop {
            let given = |job: &_| self.given.get(simulation.user(job)).copied().unwrap_or(0.0);
            let fitting = simulation.waiting().into_iter().filter(|job| simulation.fits(job));
            let Some(job) = fitting.min_by(|a, b| given(a).total_cmp(&given(b))) else {
                return Ok(());
            };
            *self.given.entry(simulation.user(&job).into()).or_default() += job.cpus * job.limit_s;
            simulation.start(&job)?;
        }
    }
}

fn main() -> Result<(), Error> {
    let input = Input::open([std::env::args().nth(1).unwrap_or("example:backfill".into())])?;
    let easy = input.run(&Scenario::default().policy("easy"))?;
    let own = input.run_policy(&Scenario::default(), &mut FairTurns::default())?;
    for (name, run) in [("easy", &easy), ("fair turns", &own)] {
        let [mean, longest] =
            ["mean_wait_s", "max_wait_s"].map(|key| run.figure(key).unwrap_or(0.0));
        println!("{name}: mean wait {mean:.0} s, longest {longest:.0} s, digest {}", run.digest());
    }
    assert_eq!(own.figure("violations"), Some(0.0), "the audit found a fault");
    Ok(())
}
