//! What Slurm knows beyond jobs and nodes: partitions, accounts, qualities of service and limits.

use super::{NodeGroup, Time};
use indexmap::{IndexMap, IndexSet};

/// The command that exports everything a replay needs. Constraints may hold `|`, so it comes last.
pub const SACCT_COMMAND: &str = "TZ=UTC sacct -a -X -D -P -S now-30days -E now -o JobID,JobIDRaw,User,Account,\
Partition,QOS,Submit,Eligible,Start,End,State,Timelimit,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,NodeList,\
Priority,Flags,Constraints";

/// Which nodes a job may use, and whether it shares them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Restriction {
    /// Any of these; empty means the whole cluster.
    pub partitions: Vec<String>,
    /// A `--constraint` expression; empty means none.
    pub features: String,
    /// It takes all the CPUs of each node, however many that is.
    pub exclusive: bool,
    /// What it asked of each node, where it was given more.
    pub asked_cpu_milli: Option<i64>,
}

impl Restriction {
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
}

/// Caps on running jobs, millicores, MiB, thousandths of a GPU, and nodes.
pub type Caps = [Option<i64>; 5];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    pub tier: u32,
    pub job_factor: u32,
    pub default_limit: Option<Time>,
    pub qos: String,
    pub exclusive: bool,
    pub least_loaded: bool,
    /// Overrides the cluster's for its jobs: `off`, `requeue` or `cancel`.
    pub preempt_mode: Option<String>,
    /// Usage for each CPU, MiB and GPU; `None` bills CPUs alone.
    pub billing: Option<[f64; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Association {
    pub account: String,
    /// Empty for the account itself.
    pub user: String,
    /// Of an account; empty means the root.
    pub parent: String,
    /// `None` for `parent`: it shares its parent's standing.
    pub shares: Option<f64>,
    pub priority: u32,
    pub group: Caps,
    pub max_jobs: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Qos {
    pub priority: u32,
    pub preempts: Vec<String>,
    pub preempt_mode: Option<String>,
    pub overrides_partition: bool,
    pub usage_factor: f64,
    /// For all its jobs together, for each user, and for each account.
    pub caps: [Caps; 3],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accounting {
    pub partitions: IndexMap<String, Partition>,
    pub associations: Vec<Association>,
    pub qos: IndexMap<String, Qos>,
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
    pub whole_nodes: bool,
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
        let Accounting { partitions, associations, qos } = other.accounting;
        for (name, partition) in partitions {
            _ = self.accounting.partitions.entry(name).or_insert(partition);
        }
        self.accounting.associations.extend(associations);
        self.accounting.qos.extend(qos);
        self.ignores_memory |= other.ignores_memory;
        self.whole_nodes |= other.whole_nodes;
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
