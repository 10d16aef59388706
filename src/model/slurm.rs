//! What Slurm knows beyond jobs and nodes: partitions, accounts, qualities of service and limits.

mod calendar;
mod queue;
mod requests;
mod rules;

pub use calendar::{Calendar, Closure, Downtime, Reservation};
pub use queue::{Listed, Queue, Resumed};
pub use requests::{FalseStart, Interruption, Particulars, Spread, Withdrawn};
pub use rules::{Accounting, Association, Limit, Measure, Partition, PreemptMode, Qos, Scope};

use super::{NodeGroup, Time};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The command that exports everything a replay needs, and the steps, which hold what jobs used.
/// Free text may hold `|`, so it comes last.
pub const SACCT_COMMAND: &str = "TZ=UTC sacct -a -D -P -S now-30days -E now -o JobID,JobIDRaw,User,Account,\
Partition,QOS,Submit,Eligible,Start,End,Elapsed,State,Timelimit,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,NodeList,\
Priority,Flags,Reservation,TotalCPU,TRESUsageInTot,Constraints,ConsumedEnergyRaw,JobName,SubmitLine";

/// Which nodes a job may use, and whether it shares them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Restriction {
    /// Any of these; empty means the whole cluster.
    pub partitions: Vec<String>,
    /// A `--constraint` expression; empty means none.
    pub features: Arc<str>,
    /// It takes all the CPUs of each node, however many that is.
    pub exclusive: bool,
    /// What it asked of each node, where it was given more.
    pub asked_cpu_milli: Option<i64>,
    /// Its totals, if Slurm may divide them unevenly. The shape then has the mean of the recorded parts.
    pub spread: Option<Spread>,
    /// It asked for so many tasks on each node, or on its only one.
    pub has_equal_parts: bool,
    /// The first of those.
    pub has_tasks_per_node: bool,
    /// It asked for one node, or one task.
    pub has_one_node: bool,
    /// Of each task, if it says.
    pub task_cpu_milli: Option<i64>,
    pub memory_follows_cpus: bool,
    /// Empty if it names none.
    pub reservation: Arc<str>,
    /// The only nodes that it may use, if it names any, and those that it may not.
    pub hosts: Vec<String>,
    pub barred_hosts: Vec<String>,
    /// Licences and shares of GPUs, by Slurm's name, such as `license/solver`.
    pub counted: Vec<(String, u32)>,
    /// As the log has it.
    pub billing: Option<u32>,
}

impl Restriction {
    pub fn admits_host(&self, name: &str) -> bool {
        let is_among = |hosts: &[String]| hosts.iter().any(|host| host == name);
        (self.hosts.is_empty() || is_among(&self.hosts)) && !is_among(&self.barred_hosts)
    }

    pub fn admits_partition(&self, node: &NodeGroup) -> bool {
        self.partitions.is_empty()
            || self.partitions.iter().any(|name| node.partitions.contains(name))
    }

    /// `&` and `,` mean and, `|` means or; Slurm reads them from left to right, brackets first.
    /// Counts such as `*2` are ignored, and `[a|b]` is read as a plain or.
    pub fn admits_features(&self, node: &NodeGroup) -> bool {
        const MARKS: [char; 7] = ['&', ',', '|', '(', ')', '[', ']'];
        let join =
            |(value, or): (bool, bool), term: bool| if or { value || term } else { value && term };
        // The value so far, and whether the next term is joined by "or"; the same for each open bracket.
        let (mut current, mut outer) = ((true, false), Vec::new());
        for token in self.features.split_inclusive(MARKS) {
            let name = token.trim_end_matches(MARKS).split('*').next().unwrap_or_default().trim();
            if !name.is_empty() {
                current.0 =
                    join(current, node.features.iter().any(|own| own.eq_ignore_ascii_case(name)));
            }
            match token.chars().last() {
                Some('(' | '[') => outer.push(std::mem::replace(&mut current, (true, false))),
                Some(')' | ']') => {
                    current.0 = outer.pop().map_or(current.0, |before| join(before, current.0))
                }
                mark => current.1 = mark == Some('|'),
            }
        }
        current.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SlurmJob {
    /// Positions in `SlurmJobs::accounts` and `qos`.
    pub account: u32,
    pub qos: u32,
    /// Unlike `Job::estimate`, a job may outlive it. `None`: the partition's.
    pub limit: Option<Time>,
    /// False for a job that was withdrawn, or held, before it could start.
    pub replayed: bool,
}

/// A job that was already running when the dump's window opened.
#[derive(Clone, Debug)]
pub struct Incumbent {
    pub row: u32,
    pub start: Time,
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct SlurmJobs {
    /// By row.
    pub jobs: Vec<SlurmJob>,
    pub accounts: IndexSet<String>,
    pub qos: IndexSet<String>,

    pub incumbents: Vec<Incumbent>,
    /// By position in `Trace::hosts`: the GPU type that jobs there were given, if any.
    pub host_models: IndexMap<usize, String>,
    /// The dump's TRES columns were cut short, so GPU counts are unknown.
    pub gpus_lost: bool,
    /// By row, for those that have any.
    pub particulars: FxHashMap<u32, Particulars>,
    /// By an array's number: how many of its tasks may run at once.
    pub throttles: FxHashMap<String, u32>,
    /// By row: `--dependency` as it was typed. Then the rows of each parent and child.
    pub stated_dependencies: FxHashMap<u32, String>,
    pub dependencies: Vec<[u32; 2]>,
    /// By row: what is left of the recorded hold, once dependencies and throttles are replayed.
    pub own_holds: FxHashMap<u32, Time>,
    /// By row.
    pub false_starts: FxHashMap<u32, Vec<FalseStart>>,
    /// In the order they became eligible.
    pub withdrawn: Vec<Withdrawn>,
    /// The rules that the log came with, which a what-if may change.
    pub recorded_under: Option<Arc<Accounting>>,
    /// Decayed billing seconds at time zero, by account, user and partition.
    pub opening_usage: Vec<([String; 3], f64)>,
    /// What `squeue` says, if it is among the files.
    pub queue: Option<Arc<Queue>>,
    /// Of a future that a forecast has drawn.
    pub resumed: Option<Arc<Resumed>>,
    /// What jobs asked for that is not modelled.
    pub unmodelled: IndexSet<String>,
}

impl SlurmJobs {
    pub fn particulars(&self, row: u32) -> Particulars {
        self.particulars.get(&row).copied().unwrap_or_default()
    }
}

/// What the configuration files say, before it is put together with a log.
#[derive(Clone, Debug, Default)]
pub struct SlurmConfig {
    pub nodes: IndexMap<String, NodeGroup>,
    /// By partition; `ALL` stands for every node.
    pub members: IndexMap<String, Vec<String>>,
    pub accounting: Accounting,
    /// Memory is not a consumable resource here.
    pub ignores_memory: bool,
    pub default_cpu_memory_mib: Option<i64>,
    /// By Slurm's name, such as `gres/shard`: into how many shares a GPU is cut.
    pub gpu_shares: IndexMap<String, f64>,
    /// The settings that change scheduling and are not modelled.
    pub unmodelled: IndexSet<String>,
    /// Whether a table of QOS has a column for the limit on accrual; `None` without such a table.
    pub shows_accrual: Option<bool>,
}

impl SlurmConfig {
    /// Adds another file's. Where both describe a node or partition, the first stands.
    pub fn absorb(&mut self, other: SlurmConfig) {
        for (name, node) in other.nodes {
            _ = self.nodes.entry(name).or_insert(node);
        }
        for (name, hosts) in other.members {
            self.members.entry(name).or_default().extend(hosts);
        }
        self.accounting.absorb(other.accounting);
        self.ignores_memory |= other.ignores_memory;
        self.default_cpu_memory_mib = self.default_cpu_memory_mib.or(other.default_cpu_memory_mib);
        self.gpu_shares.extend(other.gpu_shares);
        self.unmodelled.extend(other.unmodelled);
        self.shows_accrual = self.shows_accrual.max(other.shows_accrual);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_are_read_with_their_brackets() {
        let node =
            NodeGroup { features: vec!["x86".into(), "48gb".into()], ..NodeGroup::default() };
        let admits = |features: &str| {
            Restriction { features: features.into(), ..Restriction::default() }
                .admits_features(&node)
        };
        for admitted in [
            "",
            "X86",
            "x86&(32gb|48gb)",
            "[arm|x86]",
            "(arm&48gb)|(x86&48gb)",
            "x86*2,48gb",
            "((x86))",
        ] {
            assert!(admits(admitted), "{admitted}");
        }
        for refused in ["arm", "x86&32gb", "x86&(16gb|32gb)", "(x86|arm)&32gb", "x86)&arm"] {
            assert!(!admits(refused), "{refused}");
        }
    }
}
