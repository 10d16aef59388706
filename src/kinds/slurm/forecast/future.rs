//! Puts the jobs of one future together: those that run or wait, a new one, and those still to come.

use super::SlurmOutlook;
use super::arrivals::{self, Block};
use super::lengths::{Draws, Likeness};
use super::snapshot::{Status, Stay};
use crate::kinds::{Future, Simulable};
use crate::model::slurm::{Particulars, Resumed, SlurmJob, SlurmJobs};
use crate::model::{Job, JobData, JobId, Names, Rng, Shape, ShapeId, Span, Time, Trace, Workload};
use rustc_hash::FxHashMap;
use std::sync::Arc;

struct Builder<'a> {
    outlook: &'a SlurmOutlook,
    lengths: Draws<'a>,
    jobs: Vec<Job>,
    names: Names,
    holds: Vec<Time>,
    shapes: Vec<Shape>,
    /// By a shape of the log.
    shape_ids: FxHashMap<ShapeId, ShapeId>,
    own: SlurmJobs,
    resumed: Resumed,
}

pub fn draw(outlook: &SlurmOutlook, seed: u64, variant: usize, shown: Option<Span>) -> Future {
    let snapshot = &outlook.snapshot;
    let mut builder = Builder {
        outlook,
        lengths: Draws::new(&outlook.lengths),
        jobs: Vec::new(),
        names: Names::default(),
        holds: Vec::new(),
        shapes: Vec::new(),
        shape_ids: FxHashMap::default(),
        own: outlook.rules.clone(),
        resumed: Resumed {
            now: snapshot.now(),
            seats: FxHashMap::default(),
            on: snapshot.log.cluster.clone(),
        },
    };
    let rows = builder.add_unfinished(&mut Rng::new(seed, "run times"));
    let new = builder.add_new(variant, &rows, &mut Rng::new(seed, "new job"));
    let rng = &mut Rng::new(seed, "arrivals");
    let (blocks, horizon) = arrivals::draw(snapshot, rng);
    for (number, block) in blocks.iter().enumerate() {
        builder.add_block(block, number, shown.map_or(Time::NEVER, |shown| shown.to), rng);
    }
    if let Some(shown) = shown {
        builder.add_finished(shown.from);
    }
    let rows = outlook.waiting.iter().map(|waiting| rows.get(&waiting.job).copied()).collect();
    Future { input: builder.finish(), rows, new, horizon }
}

impl Builder<'_> {
    fn push(
        &mut self,
        name: &str,
        job: Job,
        eligible: Time,
        own: SlurmJob,
        particulars: Particulars,
    ) -> u32 {
        let row = self.names.push(name);
        let submit = job.submit.min(eligible);
        self.jobs.push(Job { submit, estimate: job.estimate.max(job.runtime), row, ..job });
        self.holds.push(eligible - submit);
        self.own.jobs.push(SlurmJob { replayed: true, ..own });
        if particulars != Particulars::default() {
            self.own.particulars.insert(row, particulars);
        }
        row
    }

    /// A job with the request of one in the log. `times` are its submission and when it is eligible.
    fn copy(&mut self, job: JobId, name: &str, times: [Time; 2], runtime: Time) -> u32 {
        let snapshot = &self.outlook.snapshot;
        let logged = snapshot.workload()[job];
        let shape = *self.shape_ids.entry(logged.shape).or_insert_with(|| {
            self.shapes.push(snapshot.workload().shape(job).clone());
            ShapeId(self.shapes.len() as u32 - 1)
        });
        let Particulars { nice, requeues, .. } = snapshot.jobs.particulars(logged.row);
        let never_started =
            matches!(&snapshot.status[job.index()], Status::Waiting(wait) if !wait.is_requeued);
        let particulars = Particulars { nice, requeues, never_started, ..Particulars::default() };
        let copy =
            Job { submit: times[0], runtime, estimate: snapshot.limit(job), shape, ..logged };
        self.push(name, copy, times[1], snapshot.jobs.jobs[logged.row as usize], particulars)
    }

    fn seat(&mut self, job: JobId, stay: &Stay, runtime: Time) -> u32 {
        let workload = self.outlook.snapshot.workload();
        let row = self.copy(job, workload.name(job), [workload[job].submit, stay.queued], runtime);
        self.resumed.seats.insert(row, (stay.start, stay.parts.clone()));
        row
    }

    /// Its real run time if it has ended, or else one that is drawn.
    fn runtime(&mut self, job: JobId, rng: &mut Rng) -> Time {
        let snapshot = &self.outlook.snapshot;
        let elapsed = match &snapshot.status[job.index()] {
            Status::Started(Stay { start, end: Some(end), .. }) => return *end - *start,
            Status::Started(stay) => snapshot.now() - stay.start,
            _ => Time::ZERO,
        };
        self.lengths.draw(Likeness::of(snapshot, job), elapsed, rng)
    }

    fn link(&mut self, child: u32, parents: Option<&Vec<JobId>>, rows: &FxHashMap<JobId, u32>) {
        let parents = parents.into_iter().flatten().filter_map(|parent| rows.get(parent));
        self.own.dependencies.extend(parents.map(|&parent| [parent, child]));
    }

    /// Gives their rows.
    fn add_unfinished(&mut self, rng: &mut Rng) -> FxHashMap<JobId, u32> {
        let (snapshot, mut rows) = (&self.outlook.snapshot, FxHashMap::default());
        for &job in &self.outlook.unfinished {
            let (runtime, workload) = (self.runtime(job, rng), snapshot.workload());
            let row = match &snapshot.status[job.index()] {
                Status::Started(stay) => self.seat(job, stay, runtime),
                Status::Waiting(wait) if wait.obstacle.is_none() => {
                    let submit =
                        if wait.is_requeued { wait.eligible } else { workload[job].submit };
                    let row = self.copy(job, workload.name(job), [submit, wait.eligible], runtime);
                    self.link(row, snapshot.parents.get(&job), &rows);
                    row
                }
                _ => continue,
            };
            rows.insert(job, row);
            if let Some((array, &most)) =
                snapshot.array(job).and_then(|array| snapshot.throttles.get_key_value(array))
            {
                self.own.throttles.insert(array.clone(), most);
            }
        }
        rows
    }

    fn add_new(
        &mut self,
        variant: usize,
        rows: &FxHashMap<JobId, u32>,
        rng: &mut Rng,
    ) -> Option<(u32, Time)> {
        let (proposal, now) = (self.outlook.proposal.as_ref()?, self.resumed.now);
        let (asked, request) = (&proposal.requests[0], &proposal.requests[variant]);
        let [user, account] = proposal.submitters[rng.below(proposal.submitters.len())];
        let likeness = Likeness::new(user, &proposal.name, asked.planned);
        let needed = self.lengths.draw(likeness, Time::ZERO, rng).scaled(request.slowdown);
        let runtime = needed.min(request.planned);
        self.shapes.push(request.shape.clone());
        let shape = ShapeId(self.shapes.len() as u32 - 1);
        let job = Job { submit: now, runtime, estimate: request.planned, shape, user, row: 0 };
        let own = SlurmJob { account, qos: proposal.qos, limit: request.limit, replayed: true };
        let particulars =
            Particulars { nice: proposal.nice, never_started: true, ..Particulars::default() };
        let row = self.push(super::NEW, job, now, own, particulars);
        self.link(row, Some(&proposal.parents), rows);
        Some((row, needed - runtime))
    }

    /// Jobs of a reservation do not come again, nor do those that were withdrawn or are held.
    fn add_block(&mut self, block: &Block, number: usize, until: Time, rng: &mut Rng) {
        let (snapshot, mut rows) = (&self.outlook.snapshot, FxHashMap::default());
        let workload = snapshot.workload();
        for job in block.jobs.clone().map(|job| JobId(job as u32)) {
            let own_hold = snapshot.jobs.own_holds.get(&workload[job].row).copied();
            let hold = match &snapshot.status[job.index()] {
                Status::Started(_) => {
                    own_hold.unwrap_or(workload.eligible(job) - workload[job].submit)
                }
                Status::Waiting(wait) if wait.obstacle.is_none() => Time::ZERO,
                _ => continue,
            };
            let submit = workload[job].submit + block.shift;
            let only = workload.shape(job).restriction.as_ref();
            if submit > until || only.is_some_and(|only| !only.reservation.is_empty()) {
                continue;
            }
            let name = match workload.name(job).split_once('_') {
                Some((array, task)) => {
                    let copy = format!("like-{array}-{number}");
                    let name = format!("{copy}_{task}");
                    self.own
                        .throttles
                        .extend(snapshot.throttles.get(array).map(|&most| (copy, most)));
                    name
                }
                None => format!("like-{}-{number}", workload.name(job)),
            };
            let runtime = self.runtime(job, rng);
            let row = self.copy(job, &name, [submit, submit + hold], runtime);
            self.link(row, snapshot.parents.get(&job), &rows);
            rows.insert(job, row);
        }
    }

    fn add_finished(&mut self, since: Time) {
        for (job, status) in self.outlook.snapshot.all() {
            if let Status::Started(stay @ Stay { start, end: Some(end), .. }) = status
                && *end > since.max(*start)
            {
                self.seat(job, stay, *end - *start);
            }
        }
    }

    fn finish(mut self) -> Simulable {
        let logged = self.outlook.snapshot.workload();
        self.jobs.sort_by_key(|job| job.submit);
        let opening = Some(self.resumed.now);
        self.own.resumed = Some(Arc::new(self.resumed));
        let workload = Workload {
            jobs: self.jobs,
            shapes: self.shapes,
            names: Arc::new(self.names),
            users: self.outlook.users.clone(),
            user_label: logged.user_label,
            holds: self.holds.into(),
            data: JobData::Slurm(Arc::new(self.own)),
            job_noun: logged.job_noun,
            own_columns: logged.own_columns,
            opening,
            clock: logged.clock,
            ..Workload::default()
        };
        Simulable {
            trace: Trace { workload: Arc::new(workload), ..Trace::default() },
            cluster: self.outlook.cluster.clone(),
            policy: crate::kinds::slurm::policy::ENTRY.name,
            caveat: None,
        }
    }
}
