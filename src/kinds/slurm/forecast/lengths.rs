//! How long a job will run, drawn from the jobs most like it that have run at least as long.
//!
//! A job that is still running only shows a least length. Drawing it means drawing again from among
//! those that ran longer still, which samples the Kaplan–Meier estimate.

use super::snapshot::{NO_LIMIT, Snapshot, Status};
use crate::model::{JobId, Rng, Time};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

/// Each group remembers so many of its latest jobs.
const RECENT: usize = 500;
/// What a job without a limit is taken to have run already, where nothing else is known.
const LEAST_UNLIMITED: Time = Time::seconds(3600);

/// Jobs that are alike. Names are hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Array(u64),
    Named(u32, u64),
    SameLimit(u32, Time),
    /// In these two, lengths are shares of the limit.
    User(u32),
    Everyone,
    Unlimited,
}

/// What is known of a job before it runs.
#[derive(Clone, Copy)]
pub struct Likeness {
    array: Option<u64>,
    name: Option<u64>,
    user: u32,
    limit: Time,
}

impl Likeness {
    pub fn new(user: u32, name: &str, limit: Time) -> Likeness {
        let name = (!name.is_empty()).then(|| xxh3_64(name.as_bytes()));
        Likeness { array: None, name, user, limit }
    }

    pub fn of(snapshot: &Snapshot, job: JobId) -> Likeness {
        let (workload, array) = (snapshot.workload(), snapshot.array(job));
        let name = workload.logged.names.get(workload[job].row as usize);
        let own = Likeness::new(workload[job].user, name, snapshot.limit(job));
        Likeness { array: array.map(|array| xxh3_64(array.as_bytes())), ..own }
    }

    /// From the narrowest to the widest, each with the seconds in its unit of length.
    fn groups(self) -> impl Iterator<Item = (Group, f64)> {
        let (has_limit, limit) = (self.limit < NO_LIMIT, self.limit.as_seconds());
        let groups = [
            self.array.map(|array| (Group::Array(array), 1.0)),
            self.name.map(|name| (Group::Named(self.user, name), 1.0)),
            Some((Group::SameLimit(self.user, self.limit), 1.0)),
            has_limit.then_some((Group::User(self.user), limit)),
            Some(if has_limit { (Group::Everyone, limit) } else { (Group::Unlimited, 1.0) }),
        ];
        groups.into_iter().flatten()
    }
}

pub struct Lengths {
    /// In order of length, each with whether the job has ended.
    groups: FxHashMap<Group, Vec<(f64, bool)>>,
    /// How many jobs have ended.
    pub ended: usize,
}

impl Lengths {
    pub fn new(snapshot: &Snapshot) -> Lengths {
        let (mut lengths, mut arrays) =
            (Lengths { groups: FxHashMap::default(), ended: 0 }, FxHashSet::default());
        for (job, status) in snapshot.all().rev() {
            // Of the jobs that began before the log, it holds only the long ones.
            let Status::Started(stay) = status else { continue };
            if stay.start < snapshot.past.from {
                continue;
            }
            let seconds = (stay.end.unwrap_or(snapshot.now()) - stay.start).as_seconds();
            let likeness = Likeness::of(snapshot, job);
            // Outside itself an array counts as one job, or it would drown out the rest.
            let speaks_for_others = likeness.array.is_none_or(|array| arrays.insert(array));
            for (group, unit) in
                likeness.groups().take(if speaks_for_others { usize::MAX } else { 1 })
            {
                let known = lengths.groups.entry(group).or_default();
                if known.len() < RECENT {
                    known.push((seconds / unit, stay.end.is_some()));
                }
            }
            lengths.ended += usize::from(stay.end.is_some());
        }
        for known in lengths.groups.values_mut() {
            known.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        lengths
    }
}

/// The draws of one future. Each joins the groups that it was drawn for, so like jobs come out alike
/// where little is known of them. Drawn apart, the tasks of a new array would always average out.
pub struct Draws<'a> {
    lengths: &'a Lengths,
    made: FxHashMap<Group, Vec<f64>>,
}

impl Draws<'_> {
    pub fn new(lengths: &Lengths) -> Draws<'_> {
        Draws { lengths, made: FxHashMap::default() }
    }

    /// The whole run time of a job that has run for `elapsed`.
    pub fn draw(&mut self, job: Likeness, elapsed: Time, rng: &mut Rng) -> Time {
        let (mut least, limit, mut asked) = (elapsed.as_seconds(), job.limit.as_seconds(), 0);
        let found = job.groups().find_map(|(group, unit)| {
            asked += 1;
            self.draw_from(group, unit, &mut least, rng)
        });
        let seconds = found.unwrap_or_else(|| match job.limit < NO_LIMIT {
            true => rng.between(least, limit.max(least)),
            false => least.max(LEAST_UNLIMITED.as_seconds()) / (1.0 - rng.between(0.0, 1.0)),
        });
        for (group, unit) in job.groups().take(asked) {
            let made = self.made.entry(group).or_default();
            if made.len() < RECENT {
                made.push(seconds / unit);
            }
        }
        Time::from_seconds(seconds.min(limit).ceil()).max(elapsed + Time::SECOND)
    }

    /// Seconds beyond `least`, which a job that still runs may raise. A group of n jobs is passed over
    /// one time in n + 1, since a few jobs do not show all that can happen.
    fn draw_from(&self, group: Group, unit: f64, least: &mut f64, rng: &mut Rng) -> Option<f64> {
        let mut longer = self.lengths.groups.get(&group).map_or(&[][..], Vec::as_slice);
        let (made, mut floor) =
            (self.made.get(&group).map_or(&[][..], Vec::as_slice), *least / unit);
        loop {
            longer = &longer[longer.partition_point(|known| known.0 <= floor)..];
            let pick = rng.below(longer.len() + made.len() + 1);
            match longer.get(pick) {
                Some(&(length, true)) => return Some(length * unit),
                Some(&(length, false)) => (floor, *least) = (length, length * unit),
                None if *made.get(pick - longer.len())? <= floor => {}
                None => return Some(made[pick - longer.len()] * unit),
            }
        }
    }
}
