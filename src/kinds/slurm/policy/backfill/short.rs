//! A short cycle's try of a job that it does not book.

use super::effort::FIRST_JOBS;
use super::hopes::find_room;
use super::{Backfill, Cycle, Outcome};
use crate::kernel::State;
use crate::kinds::slurm::policy::Seconds;
use crate::kinds::slurm::policy::controller::Controller;
use crate::kinds::slurm::policy::node_sets::common;
use crate::kinds::slurm::policy::queue::{Lane, Turn};

impl Backfill {
    /// Whether the job is among the first of its partition, which every cycle books afresh.
    pub(super) fn is_first(&self, turn: Turn, cycle: &Cycle, books: &Controller) -> bool {
        cycle.passed[books.request(turn.lane).partition] < FIRST_JOBS
    }

    /// A short cycle's try of any other job: it starts or does not, and books nothing.
    pub(super) fn try_start(
        &mut self,
        turn: Turn,
        cycle: &mut Cycle,
        books: &mut Controller,
        state: &mut State,
    ) -> Outcome {
        state.spend(5);
        let Lane { shortest, latest_arrival, .. } = books.queue.lanes[turn.lane];
        let own = [turn.entry.limit, books.slot(turn).eligible];
        if self.hopes.might_start(turn.lane, own, &self.plan, books, state) {
            let outcome = self.try_job(turn, cycle, books, state);
            self.hopes.note_change();
            return outcome;
        }
        if !self.is_capped()
            && !self.hopes.might_start(
                turn.lane,
                [shortest, latest_arrival],
                &self.plan,
                books,
                state,
            )
        {
            self.walk.leave_lane();
        }
        Outcome::Neither
    }

    /// Takes out of the usable nodes those that a job ahead claims before this one would end.
    pub(super) fn heed_claims(
        &mut self,
        turn: Turn,
        end: Seconds,
        books: &mut Controller,
        state: &State,
    ) {
        find_room(turn.lane, &mut self.soon, books, state);
        self.soon.intersect_with(&self.usable);
        for node in common(&self.soon, &self.soon) {
            if self.plan.first_booked(node) > end {
                self.plan.note_booking(node, self.claims.first(node, turn.place, books, state));
            }
            self.usable.set(node, self.plan.first_booked(node) > end);
        }
    }
}
