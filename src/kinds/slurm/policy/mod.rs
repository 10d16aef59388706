//! A model of Slurm's controller. It is neither EASY nor conservative: a main scheduler works
//! strictly down the queue, and a backfill loop plans on a timer of its own.
//!
//! This file turns events into passes. `site` has what never changes, and `controller` what does.

mod admission;
mod amounts;
mod backfill;
mod bills;
mod calendar;
mod classes;
mod controller;
mod limits;
mod machines;
mod main_pass;
mod meter;
mod node_sets;
pub mod params;
mod plan;
mod preempt;
mod priority;
mod queue;
mod reasons;
mod release;
mod request;
mod rules;
mod select;
mod shares;
mod site;
mod sorted;
mod suspension;
mod timers;
mod usage;

pub use bills::Bills;
pub use shares::ROOT;
pub use usage::{Periods, fading};

use crate::kernel::{Pass, Policy, State, Trigger};
use crate::model::{Annex, Cause, JobId, Outcome, Rng, Standing, Time};
use crate::parts::{Entry, Setup};
use backfill::Backfill;
use controller::Controller;
use main_pass::MainPass;
use queue::{Member, Who};
use reasons::PassedOver;
use rustc_hash::FxHashMap;
use site::Site;
use std::collections::BTreeSet;
use std::rc::Rc;
use timers::Timers;

pub const ENTRY: Entry = Entry {
    name: "slurm",
    about: "A model of Slurm: main scheduler, backfill, multifactor priority, limits and preemption.",
    params: params::ALL,
    shared_params: &[],
    build: |setup| Box::new(Slurm::new(setup)),
};

/// Slurm's clock counts whole seconds.
type Seconds = i64;

fn seconds(time: Time) -> Seconds {
    time.0.div_euclid(Time::SECOND.0)
}

/// A requeued job waits until its credential has expired, and a second more.
const REQUEUE_DELAY: Time = Time::seconds(121);
/// With nothing running, jobs wait so long at most for usage to decay or be reset.
const LONGEST_STANDSTILL: Time = Time::seconds(367 * 86_400);

#[derive(Clone)]
struct Slurm {
    books: Controller,
    main: MainPass,
    backfill: Option<Backfill>,
    timers: Timers,
    /// The end of the last period, if priorities have not been worked out since.
    unpriced: Option<Seconds>,
    /// Jobs that became eligible since the last pass.
    arrivals: Vec<JobId>,
    /// Jobs that lost their nodes: when they may return, and their new places in the order of submission.
    requeued: FxHashMap<JobId, (Time, u32)>,
    returning: BTreeSet<(Time, Member)>,
    /// How many of the withdrawn jobs have arrived, and when those will leave.
    withdrawn_arrived: usize,
    withdrawals: BTreeSet<(Time, usize)>,
    /// How many of the calendar's changes are past.
    changes_made: usize,
    last_end: Time,
    /// Of the job that is being explained, in the last cycle.
    watched_passed_over: Option<PassedOver>,
    alarm: Time,
}

impl Slurm {
    fn new(setup: &Setup) -> Slurm {
        let (settings, rng) = (setup.settings, &mut Rng::new(setup.seed, "slurm timers"));
        let site = Rc::new(Site::new(setup.workload, setup.cluster, settings, setup.seed));
        let origin = setup.workload.jobs.first().map(|job| job.submit).unwrap_or_default();
        let period = 60 * settings.number(&params::CALC_PERIOD) as usize;
        let first_end = origin + Time::seconds(rng.below(period) as i64);
        let periods = Periods::new(settings, first_end, setup.workload.clock);
        let is_future = site.jobs.resumed.is_some();
        Slurm {
            books: Controller::new(site, periods, setup.cluster, settings),
            main: MainPass::new(settings),
            backfill: Backfill::new(settings, is_future, setup.workload.jobs.len()),
            timers: Timers::new(settings, origin, rng),
            unpriced: None,
            arrivals: Vec::new(),
            requeued: FxHashMap::default(),
            returning: BTreeSet::new(),
            withdrawn_arrived: 0,
            withdrawals: BTreeSet::new(),
            changes_made: 0,
            last_end: origin,
            watched_passed_over: None,
            alarm: Time::NEVER,
        }
    }

    /// Nothing wakes for periods or passes while nothing waits, so they are made up for here.
    fn catch_up(&mut self, now: Time) {
        if self.books.queue.is_empty() {
            self.timers.skip_idle(now);
        }
        while let Some(period) = self.books.periods.close(now) {
            self.books.shares.close_period(&period);
            self.books.limits.close_period(&period);
            self.unpriced = Some(period.end);
            if !self.books.queue.is_empty() {
                self.timers.note_news(now);
            }
        }
    }

    fn requeue(&mut self, job: JobId, state: &State) {
        let returns = self.books.recorded_return(job, state).max(state.now() + REQUEUE_DELAY);
        self.requeued.insert(job, (returns, 2 * state.submissions() as u32));
    }

    /// Jobs have odd places in the order of submission, which leaves room between them for the
    /// withdrawn and the requeued.
    fn admit_arrivals(&mut self, state: &mut State) {
        let now = state.now();
        for position in 0..self.arrivals.len() {
            let job = self.arrivals[position];
            let who = Who::Job(job);
            if let Some((returns, order)) = self.requeued.remove(&job) {
                self.returning.insert((returns, Member { order, who }));
            } else if !self.books.preemption.is_suspended(job) {
                self.admit(Member { order: 2 * job.0 + 1, who }, false, state);
            }
        }
        self.arrivals.clear();
        while let Some(&(_, member)) = self.returning.first().filter(|first| first.0 <= now) {
            self.returning.pop_first();
            self.admit(member, true, state);
        }
        while let Some(&left) = self
            .books
            .site
            .jobs
            .withdrawn
            .get(self.withdrawn_arrived)
            .filter(|left| left.span.from <= now)
        {
            if left.span.to > now {
                self.admit(
                    Member {
                        order: 2 * left.jobs_before,
                        who: Who::Withdrawn(self.withdrawn_arrived),
                    },
                    false,
                    state,
                );
                self.withdrawals.insert((left.span.to, self.withdrawn_arrived));
            }
            self.withdrawn_arrived += 1;
        }
        while let Some(&(_, position)) = self.withdrawals.first().filter(|first| first.0 <= now) {
            self.withdrawals.pop_first();
            self.books.withdraw(position);
            self.timers.note_news(now);
        }
        self.books.tidy(seconds(now));
    }

    fn admit(&mut self, member: Member, is_requeued: bool, state: &mut State) {
        self.timers.request_pass(state.now());
        let admitted = self.books.admit(member, is_requeued, state);
        match (member.who, admitted) {
            (Who::Job(job), Err(fate)) => state.reject_as(job, fate),
            (Who::Job(job), Ok(())) if is_requeued => state.count_wait_from(job, state.now()),
            _ => {}
        }
    }

    fn follow_calendar(&mut self, state: &State) {
        while let Some(&(_, change)) = self
            .books
            .site
            .calendar
            .changes
            .get(self.changes_made)
            .filter(|change| change.0 <= state.now())
        {
            if let Some((node, drains)) = change {
                self.books.review_node(node, drains, state);
            }
            self.changes_made += 1;
            self.timers.request_pass(state.now());
        }
    }

    /// What a pass did is news for the next. `before` is the count of starts, then of preemptions.
    fn end_pass(&mut self, before: [usize; 2], state: &State) {
        self.books.tidy(seconds(state.now()));
        if self.books.starts > before[0] {
            self.timers.ask_for_cycle(state.now());
        }
        if self.books.preemption.ends > before[1] {
            self.timers.request_pass(state.now());
            for job in std::mem::take(&mut self.books.preemption.requeued) {
                self.requeue(job, state);
            }
        }
    }

    fn progress_so_far(&self) -> [usize; 2] {
        [self.books.starts, self.books.preemption.ends]
    }

    fn run_passes(&mut self, state: &mut State) {
        let now = state.now();
        while let Some(is_full) = self.timers.take_pass(now) {
            let before = self.progress_so_far();
            if self.books.queue.is_empty() || self.main.run(is_full, &mut self.books, state) {
                self.timers.drop_full_pass();
            } else {
                self.timers.note_news(now);
            }
            self.end_pass(before, state);
        }
        if self.timers.cycle_due <= now {
            let before = self.progress_so_far();
            if let Some(backfill) = self.backfill.as_mut().filter(|_| !self.books.queue.is_empty())
            {
                backfill.cycle(&mut self.books, state);
            }
            self.books.tidy(seconds(now));
            self.watched_passed_over =
                state.watched_job().and_then(|job| self.passed_over(job, state));
            self.timers.end_cycle(now, !self.books.queue.is_empty());
            if self.books.starts > before[0] {
                self.timers.note_news(now);
            }
            self.end_pass(before, state);
        }
    }

    fn next_alarm(&self, now: Time) -> Time {
        let site = &self.books.site;
        let mut next = Time::NEVER;
        let mut heed = |time: Option<Time>| next = next.min(time.unwrap_or(Time::NEVER));
        heed(self.returning.first().map(|first| first.0));
        heed(self.withdrawals.first().map(|first| first.0));
        heed(site.jobs.withdrawn.get(self.withdrawn_arrived).map(|left| left.span.from));
        heed(self.books.preemption.next_alarm().map(Time::seconds));
        if !self.books.queue.is_empty() {
            // With nothing running, new priorities cannot make room, and waking for them would never end.
            let may_change = !self.books.running.is_empty()
                || (self.books.limits.has_budgets() && now < self.last_end + LONGEST_STANDSTILL);
            heed(may_change.then_some(self.books.periods.due));
            heed(Some(self.timers.next_due()));
            heed(site.calendar.changes.get(self.changes_made).map(|change| change.0));
        }
        next
    }
}

impl Policy for Slurm {
    fn arrived(&mut self, job: JobId, _state: &State) {
        self.arrivals.push(job);
    }

    fn adopted(&mut self, attempt: usize, state: &State) {
        self.catch_up(state.now());
        let (site, job) = (&self.books.site, state.described(state.started(attempt).0));
        if let Some(request) = site.requests_of(job.shape).next() {
            let class = site.class_in(&job, site.requests[request].partition);
            self.books.begin(attempt, [class, request], state);
        }
    }

    fn released(&mut self, attempt: usize, state: &State) {
        self.catch_up(state.now());
        self.books.end(attempt, state);
        if state.outcome(attempt) == Outcome::Evicted {
            self.requeue(state.started(attempt).0, state);
        }
        self.last_end = state.now();
        self.timers.request_pass(state.now());
    }

    fn capacity_changed(&mut self, state: &State) {
        self.catch_up(state.now());
        for node in 0..state.nodes().len() {
            self.books.review_node(node, 0, state);
        }
        self.timers.request_pass(state.now());
    }

    /// A job whose parts may differ in size can fit where equal parts do not.
    fn sees_impossible_jobs(&self) -> bool {
        true
    }

    fn why_waiting(&self, job: JobId, state: &State) -> Cause {
        self.reason(job, state).0
    }

    fn standing(&self, job: JobId, state: &State) -> Standing {
        self.reason(job, state).1
    }

    fn conclude(&mut self, _state: &State) -> Annex {
        let since = self.backfill.as_ref().and_then(Backfill::thinned_since);
        since.map_or(Annex::Plain, |since| Annex::ThinnedBackfill(Time::seconds(since)))
    }

    fn schedule(&mut self, _trigger: Trigger, state: &mut State) -> Pass {
        let now = state.now();
        self.catch_up(now);
        if let Some(end) = self.unpriced.take() {
            self.books.reprice(end);
        }
        let before = self.progress_so_far();
        if self.books.sound_alarms(state) {
            self.timers.note_news(now);
            self.end_pass(before, state);
        }
        self.follow_calendar(state);
        self.admit_arrivals(state);
        self.books.resume_suspended(state);
        while self.timers.next_due() <= now {
            self.run_passes(state);
        }
        let wanted = self.next_alarm(now);
        // An alarm that is set already, and comes sooner, will lead here again.
        if wanted < Time::NEVER && (self.alarm <= now || wanted < self.alarm) {
            self.alarm = wanted;
            state.wake_at(wanted);
        }
        Pass::Done
    }
}
