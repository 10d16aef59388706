//! A free resource over future time, as a step function.

use crate::model::{Span, Time};

/// (time, the amount free from then until the next step). Neighbouring steps differ.
#[derive(Clone)]
pub struct Profile(Vec<(Time, i64)>);

impl Profile {
    pub fn new(amount: i64) -> Profile {
        Profile(vec![(Time(i64::MIN), amount)])
    }

    pub fn steps(&self) -> usize {
        self.0.len()
    }

    pub fn free_at(&self, time: Time) -> i64 {
        self.0[self.step_at(time)].1
    }

    pub fn has_room(&self, amount: i64, span: Span) -> bool {
        let steps = self.0[self.step_at(span.from)..].iter();
        steps.take_while(|step| step.0 < span.to).all(|step| step.1 >= amount)
    }

    pub fn forget_before(&mut self, now: Time) {
        let current = self.step_at(now);
        self.0.drain(..current);
        self.0[0].0 = now;
    }

    pub fn add(&mut self, span: Span, amount: i64) {
        if span.length() <= Time::ZERO || amount == 0 {
            return;
        }
        let (first, after) = (self.cut(span.from), self.cut(span.to));
        self.0[first..after].iter_mut().for_each(|step| step.1 += amount);
        for edge in [after, first] {
            if edge > 0 && self.0[edge].1 == self.0[edge - 1].1 {
                self.0.remove(edge);
            }
        }
    }

    /// The first start, from `from` on, at which the job has room for its whole length. A job that already holds a
    /// booking from `booked` needs room only until then, and gets that time if nothing is earlier.
    pub fn earliest(&self, amount: i64, length: Time, from: Time, booked: Time) -> Time {
        let mut steps = self.0[self.step_at(from)..].iter();
        while let Some(&(opens, _)) = steps.find(|step| step.1 >= amount || step.0 >= booked) {
            let start = opens.max(from);
            let until = booked.min(start + length);
            let is_cut_short = |step: &(Time, i64)| step.0 < until;
            if !steps.find(|step| step.1 < amount || step.0 >= until).is_some_and(is_cut_short) {
                return if opens >= booked { booked } else { start };
            }
        }
        booked
    }

    fn step_at(&self, time: Time) -> usize {
        // Most searches begin at the present, which is the first step.
        match self.0.get(1) {
            Some(second) if second.0 <= time => self.0.partition_point(|step| step.0 <= time) - 1,
            _ => 0,
        }
    }

    /// The position of the step that begins at `time`, made if need be.
    fn cut(&mut self, time: Time) -> usize {
        let step = self.step_at(time);
        if self.0[step].0 == time {
            return step;
        }
        self.0.insert(step + 1, (time, self.0[step].1));
        step + 1
    }
}
