//! The site's rules: partitions, associations, qualities of service, and their limits.

use super::Calendar;
use crate::model::{Settings, Time};
use indexmap::IndexMap;

/// Whose jobs a limit adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// All those of the QOS, or of the association and those below it.
    Group,
    User,
    Account,
    Job,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// What running jobs hold.
    Held,
    /// That, times the minutes left until their time limits.
    MinutesAhead,
    /// That, times the minutes that they have run, decayed.
    MinutesUsed,
    /// Waiting jobs that gain age.
    Accruing,
    /// What a job holds on one node.
    EachNode,
    /// The least that a job may ask for.
    Least,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub scope: Scope,
    pub measure: Measure,
    /// Slurm's name, such as `cpu` or `gres/gpu:a100`; empty for the jobs themselves.
    pub tres: String,
    /// Memory is in MiB.
    pub amount: f64,
}

/// What becomes of a preempted job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreemptMode {
    Off,
    Requeue,
    Cancel,
    Suspend,
}

impl PreemptMode {
    /// From a list such as `SUSPEND,GANG`; `None` if it names no mode.
    pub fn parse(text: &str) -> Option<PreemptMode> {
        let text = text.to_ascii_lowercase();
        let modes =
            [PreemptMode::Requeue, PreemptMode::Cancel, PreemptMode::Suspend, PreemptMode::Off];
        modes.into_iter().find(|mode| text.contains(mode.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            PreemptMode::Off => "off",
            PreemptMode::Requeue => "requeue",
            PreemptMode::Cancel => "cancel",
            PreemptMode::Suspend => "suspend",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    pub tier: u32,
    pub job_factor: u32,
    pub default_limit: Option<Time>,
    /// `MaxTime`, `MaxNodes` and `MinNodes`.
    pub limits: Vec<Limit>,
    pub qos: String,
    /// Jobs that name no partition go here.
    pub is_default: bool,
    pub exclusive: bool,
    pub least_loaded: bool,
    /// It is in state `DOWN` or `INACTIVE`, and starts nothing.
    pub is_down: bool,
    /// Overrides the cluster's for its jobs.
    pub preempt_mode: Option<PreemptMode>,
    pub grace: Time,
    /// Usage for each unit of a TRES, by name; without any, CPUs alone are billed.
    pub billing: Vec<(String, f64)>,
    pub default_cpu_memory_mib: Option<i64>,
}

impl Partition {
    /// `MaxNodes=1`.
    pub fn has_one_node_a_job(&self) -> bool {
        self.limits.iter().any(|limit| limit.measure == Measure::Held && limit.amount == 1.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Association {
    /// Empty if the table does not say.
    pub cluster: String,
    pub account: String,
    /// Empty for the account itself.
    pub user: String,
    /// Empty unless the user's row is for one partition only.
    pub partition: String,
    /// Of an account; `None` if no file says, and then it is the root.
    pub parent: Option<String>,
    /// `None` for `parent`: it shares its parent's standing.
    pub shares: Option<f64>,
    pub priority: u32,
    /// Its jobs of a lower priority book no nodes.
    pub least_priority_to_book: Option<u32>,
    pub limits: Vec<Limit>,
    /// Decayed billing seconds, as `sshare` printed them.
    pub exported_usage: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Qos {
    pub priority: u32,
    pub preempts: Vec<String>,
    pub preempt_mode: Option<PreemptMode>,
    pub preempt_exempt: Option<Time>,
    pub grace: Time,
    /// In lower case, such as `overpartqos`.
    pub flags: Vec<String>,
    pub usage_factor: Option<f64>,
    /// Multiplies the associations' limits on TRES.
    pub limit_factor: Option<f64>,
    pub least_priority_to_book: Option<u32>,
    pub limits: Vec<Limit>,
}

impl Qos {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// Adds those that it does not set itself.
    pub fn fill_limits(&mut self, more: Vec<Limit>) {
        fill_limits(&mut self.limits, more);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accounting {
    pub partitions: IndexMap<String, Partition>,
    pub associations: Vec<Association>,
    pub qos: IndexMap<String, Qos>,
    /// How many there are of each, by name in lower case.
    pub licences: IndexMap<String, i64>,
    /// `PriorityWeightTRES` beyond CPUs, memory and GPUs of any model.
    pub tres_weights: Vec<(String, f64)>,
    pub calendar: Calendar,
    /// The settings that usage is counted by, so that a finished run can show it.
    pub fairshare: Settings,
}

impl Accounting {
    /// Adds another file's. Where both describe one thing, the first stands and the second fills its gaps.
    pub fn absorb(&mut self, other: Accounting) {
        for (name, partition) in other.partitions {
            self.partitions.entry(name).or_insert(partition);
        }
        for (name, qos) in other.qos {
            self.qos.entry(name).or_insert_with(|| qos.clone()).fill_limits(qos.limits);
        }
        self.absorb_associations(other.associations);
        for (name, count) in other.licences {
            self.licences.entry(name).or_insert(count);
        }
        if self.tres_weights.is_empty() {
            self.tres_weights = other.tres_weights;
        }
        self.calendar.reservations.extend(other.calendar.reservations);
        self.calendar.downtimes.extend(other.calendar.downtimes);
    }

    fn absorb_associations(&mut self, rows: Vec<Association>) {
        let key = |row: &Association| [&row.account, &row.user, &row.partition].map(String::clone);
        let mut known = IndexMap::<_, Vec<usize>>::new();
        for (position, row) in self.associations.iter().enumerate() {
            known.entry(key(row)).or_default().push(position);
        }
        for row in rows {
            let is_same = |&position: &usize| {
                let cluster = &self.associations[position].cluster;
                *cluster == row.cluster || cluster.is_empty() || row.cluster.is_empty()
            };
            let same = known.get(&key(&row)).and_then(|rows| rows.iter().copied().find(is_same));
            let Some(position) = same else {
                self.associations.push(row);
                continue;
            };
            let first = &mut self.associations[position];
            // sshare is there for its usage; shares are the association table's to say.
            if first.exported_usage.is_some() && row.exported_usage.is_none() {
                (first.shares, first.parent) =
                    (row.shares, row.parent.clone().or(first.parent.take()));
            }
            first.parent = first.parent.take().or(row.parent);
            first.priority = first.priority.max(row.priority);
            first.least_priority_to_book =
                first.least_priority_to_book.or(row.least_priority_to_book);
            first.exported_usage = first.exported_usage.or(row.exported_usage);
            fill_limits(&mut first.limits, row.limits);
        }
    }
}

fn fill_limits(limits: &mut Vec<Limit>, more: Vec<Limit>) {
    for limit in more {
        let is_same = |known: &Limit| {
            (known.scope, known.measure, &known.tres) == (limit.scope, limit.measure, &limit.tres)
        };
        if !limits.iter().any(is_same) {
            limits.push(limit);
        }
    }
}
