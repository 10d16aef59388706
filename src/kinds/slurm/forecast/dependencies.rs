//! Which jobs a waiting job depends on, from `squeue` or from its command line.

use super::snapshot::{Obstacle, Snapshot, Status};
use crate::model::JobId;
use rustc_hash::FxHashMap;

/// Beyond so many pairs of parents and children, the rest get no forecast.
const MOST_EDGES: usize = 1_000_000;

/// The unfinished jobs, under their own names and their arrays'.
pub struct Unfinished<'a> {
    by_name: FxHashMap<&'a str, Vec<JobId>>,
    snapshot: &'a Snapshot,
}

impl<'a> Unfinished<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Unfinished<'a> {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (job, _) in snapshot.all().filter(|&(job, _)| snapshot.is_unfinished(job)) {
            for name in
                [Some(snapshot.workload().name(job)), snapshot.array(job)].into_iter().flatten()
            {
                by_name.entry(name).or_default().push(job);
            }
        }
        Unfinished { by_name, snapshot }
    }

    /// The jobs whose ends `text` waits for, as in `afterok:12_*(unfulfilled),afterany:7:8`. `None`
    /// if it waits for anything else. `child` is the job that has it, unless that is a new one.
    pub fn parents(&self, text: &str, child: Option<JobId>) -> Option<Vec<JobId>> {
        let (workload, mut parents) = (self.snapshot.workload(), Vec::new());
        if text.contains('?') || text.contains("(failed)") {
            return None;
        }
        for clause in text.split(',').map(|clause| clause.split('(').next().unwrap_or(clause)) {
            if clause == "singleton" {
                parents.extend(self.namesake(child?)?);
                continue;
            }
            let (kind, names) = clause.split_once(':').unwrap_or(("afterany", clause));
            let task =
                child.and_then(|child| workload.name(child).split_once('_')).map(|name| name.1);
            for name in names.split(':').map(|name| name.trim_end_matches("_*")) {
                name.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
                let found = match (kind, task) {
                    ("aftercorr", Some(task)) => self.by_name.get(&*format!("{name}_{task}")),
                    ("afterany" | "afterok" | "aftercorr", _) => self.by_name.get(name),
                    _ => return None,
                };
                parents
                    .extend(found.into_iter().flatten().filter(|&&parent| Some(parent) != child));
            }
        }
        Some(parents)
    }

    /// The user's last unfinished job of the same name before it. `None` if the log has no names.
    fn namesake(&self, child: JobId) -> Option<Option<JobId>> {
        let workload = self.snapshot.workload();
        let title = |job: JobId| workload.logged.names.get(workload[job].row as usize);
        let is_namesake = |&job: &JobId| {
            self.snapshot.is_unfinished(job)
                && workload[job].user == workload[child].user
                && title(job) == title(child)
        };
        (!title(child).is_empty()).then(|| (0..child.0).rev().map(JobId).find(is_namesake))
    }
}

impl Snapshot {
    pub(super) fn find_parents(&mut self) {
        let (unfinished, workload) = (Unfinished::new(self), self.log.workload.clone());
        let (mut found, mut edges) = (Vec::new(), 0);
        for (job, _) in self.all().filter(|(_, status)| matches!(status, Status::Waiting(_))) {
            let listed = self.listed(job);
            let typed = self.jobs.stated_dependencies.get(&workload[job].row);
            let left = listed.map(|listed| &listed.dependency).filter(|text| !text.is_empty());
            let reason = listed.map_or("", |listed| &listed.reason);
            if let Some(text) = left.or(typed).filter(|_| ["", "Dependency"].contains(&reason)) {
                let parents = unfinished.parents(text, Some(job)).filter(|_| edges < MOST_EDGES);
                edges += parents.as_ref().map_or(0, Vec::len);
                found.push((job, parents));
            }
        }
        for (job, parents) in found {
            let Status::Waiting(wait) = &mut self.status[job.index()] else { continue };
            // One that has been eligible is past its dependencies, whatever they were.
            if wait.obstacle.is_some() {
                wait.obstacle = parents.is_none().then_some(Obstacle::Dependency);
                self.parents.extend(parents.map(|parents| (job, parents)));
            }
        }
        for (child, parents) in &self.parents {
            let is_stuck = |parent: &JobId| matches!(&self.status[parent.index()], Status::Waiting(wait) if wait.obstacle.is_some());
            if parents.iter().any(is_stuck)
                && let Status::Waiting(wait) = &mut self.status[child.index()]
            {
                wait.obstacle = Some(Obstacle::Dependency);
            }
        }
        let mut by_row = vec![JobId(0); self.jobs.jobs.len()];
        workload.ids().for_each(|job| by_row[workload[job].row as usize] = job);
        for [parent, child] in
            self.jobs.dependencies.iter().map(|rows| rows.map(|row| by_row[row as usize]))
        {
            if matches!(self.status.get(child.index()), Some(Status::Started(_))) {
                self.parents.entry(child).or_default().push(parent);
            }
        }
    }
}
