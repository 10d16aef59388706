//! Commands and options.

use super::drawing::Drawing;
use super::maintenance::MaintenanceArgs;
use super::usage::{Filter, UsageArgs};
use crate::model::Error;
use crate::scenario::RunSpec;
use clap::{Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// Simulates cluster schedulers on real traces.
#[derive(Parser)]
#[command(name = "schedarium", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document in place of a table
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say what the files hold: recorded figures, findings and problems
    #[command(mut_arg("proposed", |arg| arg.hide(true)))]
    Inspect(Inputs),
    /// Say who used what, and how much of it was wasted: in the log, or in a simulation
    Usage(UsageArgs),
    /// Simulate
    Run(RunArgs),
    /// Put runs side by side: those of each --policy, of a scenario, or of every policy that fits
    Compare(CompareArgs),
    /// Say why a job waited, and why it went where it did
    Explain {
        #[command(flatten)]
        run: RunArgs,
        /// Its name in the input
        #[arg(long, value_name = "ID")]
        job: String,
        /// Show what the recorded history holds on it, and simulate nothing
        #[arg(long)]
        recorded: bool,
    },
    /// Say when the waiting jobs, or one not yet submitted, will start
    Forecast(super::forecast::ForecastArgs),
    /// Simulate a grid of settings and seeds, on all cores, and on each trace if there are several
    Sweep(SweepArgs),
    /// Join the results of a sweep's shards
    #[command(mut_arg("proposed", |arg| arg.hide(true)))]
    Merge {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        drawing: Drawing,
    },
    /// Find the fewest nodes that meet a goal
    Plan(PlanArgs),
    /// Find the time in a week at which taking nodes out adds the least waiting
    Maintenance(MaintenanceArgs),
    /// Search for the changes to the configuration, or the nodes to buy, that best meet a goal
    Advise(super::advise::AdviseArgs),
    /// Print the URL fragment that opens this run in the page
    Link {
        #[command(flatten)]
        run: RunArgs,
        /// Put the files themselves into it, if they are small
        #[arg(long)]
        embed: bool,
        #[command(flatten)]
        filter: Filter,
    },
    /// Print a script that exports a Slurm site or a Kubernetes cluster, as one input
    Collect {
        /// slurm or kubernetes
        #[arg(default_value = "slurm")]
        system: String,
    },
    /// Print the input's slurm.conf, QOS or association table, or Kueue's queues, to edit and give as --proposed
    Config(super::proposed::ConfigArgs),
    /// Print the JSON Schema of scenario files
    Schema,
    /// Write a run in another format, to standard output
    Export {
        #[command(flatten)]
        run: RunArgs,
        /// One of `list exports`. Without a policy or setting, recorded history is written as it is
        #[arg(long, value_name = "FORMAT")]
        to: String,
        #[command(flatten)]
        filter: Filter,
    },
    /// List the policies, formats, examples or exports
    List { what: Listing },
    /// Print a script that completes commands and options in this shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Listing {
    Policies,
    Formats,
    Examples,
    Exports,
}

#[derive(Clone, Default, clap::Args)]
pub struct Inputs {
    /// Files (recognised by content, in any order), example:NAME, a scenario file, or a link
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// What a column of an unknown table holds, as in jobs.submit=arrival:ms; may be repeated
    #[arg(long, value_name = "FIELD=COLUMN[:UNIT]", value_parser = key_and_value)]
    pub column: Vec<(String, String)>,
    /// Count only from this date on (UTC); for a log without dates, from this time into it, such as 36h
    #[arg(long, value_name = "DATE")]
    pub since: Option<String>,
    /// Count only up to this date; a date alone means its first moment
    #[arg(long, value_name = "DATE")]
    pub until: Option<String>,
    /// A changed slurm.conf, QOS or association table, or file of Kueue's queues, to try; may be repeated
    #[arg(long, value_name = "FILE")]
    pub proposed: Vec<PathBuf>,
    /// Replace the names of users, accounts and jobs with numbers in all output
    #[arg(long, alias = "anonymize")]
    pub anonymise: bool,
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The scheduler [default: the one that fits the input]
    #[arg(long, value_name = "NAME")]
    pub policy: Vec<String>,
    /// A setting of the policy, workload or cluster; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub set: Vec<(String, String)>,
    /// The seed of everything random in the run [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many seeds a what-if on a real log is averaged over [default: 16, or fewer for a long log]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub ensemble: Option<u16>,
    /// Write each job's times and nodes to this file
    #[arg(long, value_name = "OUT.csv")]
    pub jobs: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Put the recorded history among the runs
    #[arg(long)]
    pub recorded: bool,
    /// The run to compare with, counting from 1; 0 is the recorded history [default: 1]
    #[arg(long, value_name = "N")]
    pub baseline: Option<usize>,
    /// Repeat each run under so many seeds and slightly later arrivals, to tell differences from noise
    #[arg(long, value_name = "N")]
    pub seeds: Option<usize>,
    /// Write the comparison, with its pictures, to this file
    #[arg(long, value_name = "OUT.html")]
    pub report: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct SweepArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// A setting or `policy`, with its values; FROM..TO:STEP is a range. May be repeated
    #[arg(long, value_name = "KEY=A,B,C", value_parser = key_and_value)]
    pub vary: Vec<(String, String)>,
    /// Make each run under so many seeds, from --seed on
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seeds: usize,
    /// Make only every Nth run, from the Ith on
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Keep the results in this folder, and skip a shard that is finished there
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// Print a Slurm job-array script with so many shards [default: up to 100], and simulate nothing
    #[arg(long, value_name = "N", require_equals = true, conflicts_with_all = ["shard", "svg"])]
    pub slurm: Option<Option<usize>>,
    #[command(flatten)]
    pub drawing: Drawing,
}

#[derive(clap::Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Such as "p95 wait under 1 h", or "makespan_s<=7200"
    #[arg(long)]
    pub goal: String,
    /// The node group to size [default: the largest]
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// Of one node, or of one processor where only processors are counted
    #[arg(long)]
    pub price: Option<f64>,
    /// Draw cost against the goal's figure to this file
    #[arg(long, value_name = "OUT.svg")]
    pub svg: Option<PathBuf>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(shard, shards)| Some((shard.parse().ok()?, shards.parse().ok()?)));
    numbers
        .filter(|&(shard, shards)| (1..=shards).contains(&shard))
        .ok_or("expected I/N, with I from 1 to N")
}

impl RunArgs {
    /// Whether any option asks for a simulation, even one that repeats a default.
    pub fn asks_for_a_run(&self) -> bool {
        let changes = !self.set.is_empty() || !self.inputs.proposed.is_empty();
        changes || !self.policy.is_empty() || self.seed.is_some()
    }

    /// The settings and the seed, laid over a run.
    pub fn over(&self, saved: &RunSpec) -> RunSpec {
        let set = saved.set.overlaid(&self.set.iter().cloned().collect());
        let spec = RunSpec { set, seed: self.seed.unwrap_or(saved.seed), ..saved.clone() };
        if spec == *saved { spec } else { RunSpec { digest: None, ..spec } }
    }

    /// All options, laid over a link's run if there is one.
    pub fn spec(&self, saved: Option<&RunSpec>) -> Result<RunSpec, Error> {
        let saved = saved.cloned().unwrap_or_default();
        match &self.policy[..] {
            [] => Ok(self.over(&saved)),
            [policy] => Ok(self.over(&saved.under(policy))),
            _ => Err(Error::usage("only compare takes several --policy options")),
        }
    }
}
