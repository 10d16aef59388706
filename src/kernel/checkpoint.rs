//! Points from which a finished run can be simulated again. They hold live state only: what had
//! happened before is read from the run itself.

use super::state::Saved;
use super::{Simulation, Step};
use crate::model::{Run, Time};
use std::sync::Arc;

const MOST_KEPT: usize = 64;
const BUDGET_BYTES: usize = 32 << 20;

struct Checkpoint {
    simulation: Simulation,
    saved: Saved,
}

/// Spread evenly over a run's work, however long that turns out to be.
#[derive(Default)]
pub struct Checkpoints {
    kept: Vec<Checkpoint>,
    slices: usize,
    /// One is taken every 2 to this power slices.
    spacing: u32,
}

impl Checkpoints {
    /// Call it before each slice of work.
    pub fn offer(&mut self, simulation: &mut Simulation) {
        if self.slices.is_multiple_of(1 << self.spacing) {
            let ending = simulation.agenda.iter().filter_map(|step| {
                if let Step::End(attempt) = step { Some(*attempt) } else { None }
            });
            let saved = simulation.state.save(simulation.submitted, ending);
            let tables = simulation.state.take_tables();
            let most = (BUDGET_BYTES / saved.bytes).clamp(2, MOST_KEPT);
            self.kept.push(Checkpoint { simulation: simulation.clone(), saved });
            simulation.state.put_tables(tables);
            if self.kept.len() > most {
                let mut is_kept = false;
                self.kept.retain(|_| {
                    is_kept = !is_kept;
                    is_kept
                });
                self.spacing += 1;
            }
        }
        self.slices += 1;
    }

    /// From the last point at or before `time` at which at most so many attempts had started, and
    /// so many jobs had been dropped.
    pub fn resume(
        &self,
        run: &Arc<Run>,
        time: Time,
        [attempts, dropped]: [usize; 2],
    ) -> Option<Simulation> {
        let is_early = |point: &&Checkpoint| {
            point.simulation.state.now <= time
                && point.saved.attempts <= attempts
                && point.saved.dropped <= dropped
        };
        let Checkpoint { simulation, saved } =
            self.kept.iter().rfind(is_early).or(self.kept.first())?;
        let mut simulation = simulation.clone();
        simulation.state.restore(saved, simulation.submitted, run.clone());
        Some(simulation)
    }
}
