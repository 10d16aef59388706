//! A job that has not been submitted: whose it is, what it asks for, and other ways to ask.

use super::dependencies::Unfinished;
use super::snapshot::{NO_LIMIT, Snapshot, Status};
use crate::kinds::Variant;
use crate::kinds::slurm::formats::sacct::Options;
use crate::model::slurm::{Partition, SlurmJobs};
use crate::model::units::{counted, duration};
use crate::model::{Error, JobId, Note, Result, Shape, Time, unknown_name};
use std::collections::{BTreeMap, BTreeSet};

/// The user, the memory and the QOS that the options leave out follow so many of the latest jobs.
const RECENT: usize = 200;
const MOST_PARTITIONS: usize = 4;
const MINUTE: Time = Time::seconds(60);

/// Options of `sbatch`, each with its value.
type Changes<'a> = Vec<(&'a str, String)>;

pub struct Request {
    pub shape: Shape,
    /// Its own limit, and the one that the scheduler plans with.
    pub limit: Option<Time>,
    pub planned: Time,
    /// How much longer it runs than as it was asked for.
    pub slowdown: f64,
}

pub struct Proposal {
    /// These two go together. The first is as it was asked for.
    pub requests: Vec<Request>,
    pub variants: Vec<Variant>,
    /// Users with their accounts, of whom each future draws one.
    pub submitters: Vec<[u32; 2]>,
    pub qos: u32,
    pub name: String,
    pub nice: i32,
    pub parents: Vec<JobId>,
    pub notes: Vec<Note>,
}

/// The latest jobs that pass a test. An array counts once.
fn recent(snapshot: &Snapshot, passes: impl Fn(JobId) -> bool) -> Vec<JobId> {
    let mut arrays = BTreeSet::new();
    let jobs = snapshot.all().rev().map(|(job, _)| job).filter(|&job| passes(job));
    jobs.filter(|&job| snapshot.array(job).is_none_or(|array| arrays.insert(array)))
        .take(RECENT)
        .collect()
}

fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|entry| entry.1).map(|entry| entry.0)
}

/// As `sbatch` takes it.
fn clock_time(limit: Time) -> String {
    let minutes = limit.round_up(MINUTE).0 / MINUTE.0;
    format!("{}:{:02}:00", minutes / 60, minutes % 60)
}

fn partition<'a>(snapshot: &'a Snapshot, name: &str) -> Result<&'a Partition> {
    let all = &snapshot.log.cluster.accounting().partitions;
    all.get(name).ok_or_else(|| unknown_name("partition", name, all.keys().map(String::as_str)))
}

fn request(snapshot: &Snapshot, options: &Options, slowdown: f64) -> Result<Request> {
    let (workload, cluster) = (snapshot.workload(), &snapshot.log.cluster);
    let names: Vec<&str> =
        options.get("partition").into_iter().flat_map(|all| all.split(',')).collect();
    let stated = names.iter().map(|name| partition(snapshot, name)).collect::<Result<Vec<_>>>()?;
    let usual = || {
        let jobs =
            recent(snapshot, |job| workload.shape(job).partition() == names.first().copied());
        let shapes = jobs.into_iter().map(|job| workload.shape(job));
        commonest(shapes.map(|shape| shape.memory_mib * 1000 / shape.cpu_milli.max(1)))
    };
    let default = stated.first().and_then(|first| first.default_cpu_memory_mib);
    let mut shape = options.shape(default.or_else(usual).unwrap_or(0))?;
    if let Some(only) = &mut shape.restriction {
        only.exclusive |= stated.first().is_some_and(|first| first.exclusive);
        // Memory is not counted here.
        if workload.shapes.iter().all(|logged| logged.memory_mib == 0) {
            (shape.memory_mib, only.memory_follows_cpus) = (0, false);
        }
        let reservations =
            || cluster.accounting().calendar.reservations.iter().map(|one| &*one.name);
        if !only.reservation.is_empty() && reservations().all(|name| name != &*only.reservation) {
            return Err(unknown_name("reservation", &only.reservation, reservations()));
        }
    }
    let limit = options.limit()?;
    let planned =
        limit.or(stated.first().and_then(|first| first.default_limit)).unwrap_or(NO_LIMIT);
    Ok(Request { shape, limit, planned: planned.clamp(MINUTE, NO_LIMIT), slowdown })
}

impl Proposal {
    /// A user, account or QOS that only the tables know is added to `users` and `rules`.
    pub fn new(
        text: &str,
        snapshot: &Snapshot,
        users: &mut Vec<String>,
        rules: &mut SlurmJobs,
    ) -> Result<Proposal> {
        let (mut options, workload) = (Options::parse(text)?, snapshot.workload());
        let accounting = snapshot.log.cluster.accounting();
        if options.get("partition").is_none() {
            let stated = accounting.partitions.iter().find(|(_, stated)| stated.is_default);
            let usual = || {
                commonest(
                    recent(snapshot, |_| true)
                        .into_iter()
                        .filter_map(|job| workload.shape(job).partition()),
                )
            };
            if let Some(name) = stated.map(|stated| stated.0.as_str()).or_else(usual) {
                options = options.with(&[("partition", name.to_owned())]);
            }
        }
        let asked = request(snapshot, &options, 1.0)?;
        let (submitters, examples) = submitters(snapshot, &options, &asked.shape, users, rules)?;
        let known_qos = || accounting.qos.keys().chain(&snapshot.jobs.qos).map(String::as_str);
        let qos = match options.get("qos") {
            Some(name) if known_qos().any(|known| known == name) => {
                rules.qos.insert_full(name.into()).0 as u32
            }
            Some(name) => return Err(unknown_name("QOS", name, known_qos())),
            None => {
                let used =
                    examples.iter().map(|&job| snapshot.jobs.jobs[workload[job].row as usize].qos);
                commonest(used).unwrap_or(0)
            }
        };
        let parents = match options.get("dependency") {
            Some(text) => parents(snapshot, text)?,
            None => Vec::new(),
        };
        let mut proposal = Proposal {
            requests: Vec::new(),
            variants: Vec::new(),
            notes: notes(&options, &submitters),
            name: options.get("job-name").unwrap_or_default().to_owned(),
            nice: options.get("nice").map_or(0, |nice| nice.parse().unwrap_or(100)),
            submitters,
            qos,
            parents,
        };
        proposal.add(asked, &[], "");
        proposal.add_variants(snapshot, &options);
        Ok(proposal)
    }

    fn add(&mut self, request: Request, changes: &[(&str, String)], condition: &str) {
        let change: Vec<String> =
            changes.iter().map(|(name, value)| format!("--{name}={value}")).collect();
        let limit = match request.planned < NO_LIMIT {
            true => format!("for up to {}", duration(request.planned.as_seconds())),
            false => "without a limit".into(),
        };
        self.variants.push(Variant {
            change: change.join(" "),
            condition: condition.into(),
            request: format!("{}, {limit}", request.shape.describe()),
        });
        self.requests.push(request);
    }

    fn add_variants(&mut self, snapshot: &Snapshot, options: &Options) {
        let limit = self.requests[0].planned;
        let mut others: Vec<(Changes, f64, String)> = Vec::new();
        for name in self.other_partitions(snapshot) {
            let mut changes = vec![("partition", name.to_owned())];
            if self.requests[0].limit.is_none() && limit < NO_LIMIT {
                changes.push(("time", clock_time(limit)));
            }
            others.push((changes, 1.0, "if you may use that partition".into()));
        }
        for shorter in [0.5, 0.25].map(|share| limit.scaled(share).round_up(MINUTE)) {
            if limit < NO_LIMIT && shorter >= Time::seconds(600) {
                let condition =
                    format!("if it needs no more than {}", duration(shorter.as_seconds()));
                others.push((vec![("time", clock_time(shorter))], 1.0, condition));
            }
        }
        if let Some(mut changes) = options.halved() {
            changes.extend((limit < NO_LIMIT).then(|| ("time", clock_time(limit + limit))));
            others.push((changes, 2.0, "if it takes twice as long at half the size".into()));
        }
        for (changes, slowdown, condition) in others {
            if let Ok(request) = request(snapshot, &options.with(&changes), slowdown) {
                self.add(request, &changes, &condition);
            }
        }
    }

    /// Who may use a partition is not modelled, so these are the ones where most of its possible
    /// accounts have run a job like it, with or without GPUs.
    fn other_partitions<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a str> {
        let (workload, asked) = (snapshot.workload(), &self.requests[0].shape);
        let accounts: BTreeSet<u32> = self.submitters.iter().map(|who| who[1]).collect();
        let mut used = BTreeMap::<&str, BTreeSet<u32>>::new();
        for (job, _) in snapshot.all().filter(|(_, status)| matches!(status, Status::Started(_))) {
            let (shape, account) =
                (workload.shape(job), snapshot.jobs.jobs[workload[job].row as usize].account);
            if let Some(name) = shape.partition()
                && (shape.gpus > 0) == (asked.gpus > 0)
                && accounts.contains(&account)
            {
                used.entry(name).or_default().insert(account);
            }
        }
        used.retain(|&name, users| {
            Some(name) != asked.partition() && 2 * users.len() > accounts.len()
        });
        used.into_keys().take(MOST_PARTITIONS).collect()
    }
}

fn parents(snapshot: &Snapshot, text: &str) -> Result<Vec<JobId>> {
    let is_held = |job: &JobId| matches!(&snapshot.status[job.index()], Status::Waiting(wait) if wait.obstacle.is_some());
    let parents = Unfinished::new(snapshot)
        .parents(text, None)
        .filter(|parents| !parents.iter().any(is_held));
    parents.ok_or_else(|| {
        Error::usage(
            "--dependency can be forecast only as afterok or afterany, on jobs that are not held",
        )
    })
}

/// With the jobs that they were found by.
fn submitters(
    snapshot: &Snapshot,
    options: &Options,
    shape: &Shape,
    users: &mut Vec<String>,
    rules: &mut SlurmJobs,
) -> Result<(Vec<[u32; 2]>, Vec<JobId>)> {
    let (workload, rows) = (snapshot.workload(), &snapshot.log.cluster.accounting().associations);
    let (user, account) = (options.get("user").or(options.get("uid")), options.get("account"));
    let owner =
        |job: JobId| [workload[job].user, snapshot.jobs.jobs[workload[job].row as usize].account];
    let is_meant = |own_user: &str, own_account: &str| {
        user.is_none_or(|user| user == own_user)
            && account.is_none_or(|account| account == own_account)
    };
    let is_theirs =
        |job: JobId| is_meant(workload.user(job), &snapshot.jobs.accounts[owner(job)[1] as usize]);
    let mut jobs = recent(snapshot, |job| {
        is_theirs(job) && workload.shape(job).partition() == shape.partition()
    });
    if jobs.is_empty() {
        jobs = recent(snapshot, is_theirs);
    }
    if !jobs.is_empty() {
        let mut owners: Vec<[u32; 2]> = jobs.iter().map(|&job| owner(job)).collect();
        if user.is_some() {
            owners = Vec::from_iter(commonest(owners.into_iter()));
        }
        return Ok((owners, jobs));
    }
    if let Some(row) =
        rows.iter().find(|row| !row.user.is_empty() && is_meant(&row.user, &row.account))
    {
        users.push(row.user.clone());
        let account = rules.accounts.insert_full(row.account.clone()).0;
        return Ok((vec![[users.len() as u32 - 1, account as u32]], recent(snapshot, |_| true)));
    }
    let known_users = || users.iter().chain(rows.iter().map(|row| &row.user)).map(String::as_str);
    Err(match (user, account) {
        (Some(user), _) if known_users().all(|known| known != user) => {
            unknown_name("user", user, known_users().filter(|name| !name.is_empty()))
        }
        (Some(user), Some(account)) => {
            Error::usage(format!("no file shows {user} in the account {account}"))
        }
        (None, Some(account)) => {
            unknown_name("account", account, rules.accounts.iter().map(String::as_str))
        }
        _ => Error::usage("the log has no job of that user by then"),
    })
}

fn notes(options: &Options, submitters: &[[u32; 2]]) -> Vec<Note> {
    let (mut notes, ignored) = (Vec::new(), options.ignored());
    let users = submitters.iter().map(|who| who[0]).collect::<BTreeSet<_>>().len();
    if users > 1 {
        notes.push(Note::new("forecast-any-user", format!(
            "The new job's priority depends on whose it is. Each future gives it to one of {} who submitted lately; add --uid=NAME to its options for a narrower answer.",
            counted(users as f64, "user")
        )));
    }
    if !ignored.is_empty() {
        let message = format!("The forecast takes no account of {}.", ignored.join(", "));
        notes.push(Note::new("forecast-ignored-options", message));
    }
    notes
}
