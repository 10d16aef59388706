//! What a transactions log does not state, and its events still show.

use super::History;
use crate::model::pool::Departure;
use crate::model::units::counted;
use crate::model::{Attempt, NodeIx, Note, Outcome, Settings, Time};
use std::collections::BTreeMap;

/// A manager that leaves a task waiting beside an idle worker for longer than this is holding it back.
const LONGEST_LAG: Time = Time::seconds(2);

impl History {
    /// The manager's settings, with a note on those that change a replay most.
    pub(super) fn settings(&self) -> (Settings, Vec<Note>) {
        let median = |mut times: Vec<Time>| {
            times.sort_unstable();
            times.get(times.len() / 2).map(|time| time.as_seconds())
        };
        let (mut settings, mut notes) = (Settings::default(), Vec::new());
        if let Some(version) = self.system.1 {
            settings.set("version", version);
        }
        if let Some(seconds) = median(self.services.clone()) {
            settings.set("overhead_ms", (seconds * 1e5).round() / 100.0);
        }
        let idled =
            self.sessions.iter().filter(|session| session.life.departure == Departure::IdledOut);
        // A Work Queue worker leaves at the first multiple of 5 s beyond its timeout.
        let late = if self.system.0 == "taskvine" { 0.0 } else { 2.5 };
        let idle =
            median(idled.map(|session| session.life.span.to - session.last_active).collect());
        if let Some(seconds) = idle {
            settings.set("idle_timeout_s", (seconds - late).round().max(0.0));
        }
        if let Some(count) = self.awaited_workers() {
            settings.set("wait_for_workers", count);
            let workers = counted(count as f64, "worker");
            let message =
                format!("no task started until {workers} had joined, so replays wait for as many");
            notes.push(Note::new("inferred-wait-for-workers", message));
        }
        let multipliers = self.abort_multipliers();
        if !multipliers.is_empty() {
            let listed = multipliers.iter().map(|(name, times)| format!("{name}:{times}"));
            let listed = Vec::from_iter(listed).join(",");
            let message =
                format!("fast abort is not logged: the tasks that it restarted suggest {listed}");
            notes.push(Note::new("inferred-fast-abort", message));
            settings.set("fast_abort", listed);
        }
        (settings, notes)
    }

    fn node_of(&self, attempt: usize) -> NodeIx {
        self.run.allocations_of(attempt)[0].node()
    }

    /// The workers at the first dispatch, if that came with the last of them and could have come long before.
    fn awaited_workers(&self) -> Option<usize> {
        let first = self.run.attempts.first()?;
        // The manager counts a worker as it connects, and logs it only once it has spoken.
        let by = first.start + LONGEST_LAG;
        let count = self.sessions.partition_point(|session| session.life.span.from <= by);
        let joined = &self.sessions[..count];
        let size = self.sessions[self.node_of(0)].size;
        let could_serve = joined.iter().find(|session| {
            session.life.span.to >= first.start
                && [0, 3].iter().all(|&r| session.size[r] >= size[r])
        })?;
        let is_held = first.start > could_serve.life.span.from.max(first.queued) + LONGEST_LAG;
        (is_held && first.start <= joined.last()?.life.span.from + LONGEST_LAG).then_some(count)
    }

    /// By category: the least age, in means of the tasks finished by then, at which one was restarted.
    /// Tasks are lost in other ways too, so only a log with a worker removed for slowness counts.
    fn abort_multipliers(&self) -> BTreeMap<&str, f64> {
        let mut multipliers = BTreeMap::new();
        if self.sessions.iter().all(|session| session.life.departure != Departure::Aborted) {
            return multipliers;
        }
        let mut by_end: Vec<(usize, &Attempt)> = self.run.attempts.iter().enumerate().collect();
        by_end.sort_by_key(|(_, attempt)| attempt.end);
        let mut finished = BTreeMap::<&str, (f64, f64)>::new();
        let mut aborts = vec![0.0; self.tasks.len()];
        // One task gets a worker removed, and the others there are lost with it.
        let mut oldest = BTreeMap::<(NodeIx, Time), (f64, &str)>::new();
        for (index, attempt) in by_end {
            let category = self.tasks[attempt.job.index()].request.category.as_str();
            let (count, seconds) = finished.entry(category).or_default();
            let (age, life) =
                (attempt.span().length().as_seconds(), self.sessions[self.node_of(index)].life);
            let is_aborted = life.departure == Departure::Aborted || life.span.to > attempt.end;
            if attempt.outcome == Outcome::Completed {
                (*count, *seconds) = (*count + 1.0, *seconds + age);
            } else if attempt.outcome == Outcome::Evicted && is_aborted && *seconds > 0.0 {
                let times = age * *count / *seconds - aborts[attempt.job.index()];
                aborts[attempt.job.index()] += 1.0;
                let moment = attempt.end.round_up(Time::SECOND);
                let known = oldest.entry((life.node, moment)).or_insert((times, category));
                *known = if times > known.0 { (times, category) } else { *known };
            }
        }
        let is_usable =
            |&(times, name): &(f64, &str)| (1.0..1e6).contains(&times) && !name.contains(',');
        for (times, category) in oldest.into_values().filter(is_usable) {
            // The manager looks only now and then, so a task is a little past its time.
            let times = (times * 10.0).floor() / 10.0;
            multipliers
                .entry(category)
                .and_modify(|least| *least = times.min(*least))
                .or_insert(times);
        }
        multipliers
    }

    /// By worker. One that finished nothing was at least so much slower than those that repeated its tasks.
    pub(super) fn slowdowns(&self) -> Vec<f64> {
        let mut slowdowns = vec![Some(1f64); self.sessions.len()];
        for (index, attempt) in self.run.attempts.iter().enumerate() {
            let runtime = self.tasks[attempt.job.index()].runtime.filter(|&time| time > Time::ZERO);
            let ratio =
                runtime.map(|time| attempt.span().length().as_seconds() / time.as_seconds());
            let node = self.node_of(index);
            let is_slow = attempt.outcome == Outcome::Evicted
                && self.sessions[node].life.departure == Departure::Aborted;
            slowdowns[node] =
                slowdowns[node].filter(|_| is_slow).map(|known| known.max(ratio.unwrap_or(1.0)));
        }
        slowdowns.into_iter().map(|slowdown| slowdown.unwrap_or(1.0).min(1000.0)).collect()
    }
}
