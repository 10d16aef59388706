//! Commands and options.

use crate::model::Settings;
use crate::policy;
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
    Inspect(Inputs),
    /// Simulate
    Run(RunArgs),
    /// Print the URL fragment that opens this run in the page
    Link(RunArgs),
    /// Write a run in another format, to standard output
    Export {
        #[command(flatten)]
        run: RunArgs,
        /// One of `list exports`. Without a policy or setting, recorded history is written as it is
        #[arg(long, value_name = "FORMAT")]
        to: String,
    },
    /// List the policies, formats, examples or exports
    List { what: Listing },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Listing {
    Policies,
    Formats,
    Examples,
    Exports,
}

#[derive(clap::Args)]
pub struct Inputs {
    /// Files (recognised by content, in any order), example:NAME, or a link
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// What a column of an unknown table holds, as in jobs.submit=arrival:ms; may be repeated
    #[arg(long, value_name = "FIELD=COLUMN[:UNIT]", value_parser = key_and_value)]
    pub column: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The scheduler [default: the one that fits the input]
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// A setting of the policy, workload or cluster; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// The seed of everything random in the run [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write each job's times and nodes to this file
    #[arg(long, value_name = "OUT.csv")]
    pub jobs: Option<PathBuf>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl RunArgs {
    /// The options laid over a link's run, if there is one.
    pub fn spec(&self, saved: Option<&RunSpec>) -> RunSpec {
        let saved = saved.cloned().unwrap_or_default();
        let base = self
            .policy
            .as_ref()
            .map_or_else(|| saved.clone(), |policy| with_policy(&saved, policy));
        let set = base.set.overlaid(&Settings(self.set.iter().cloned().collect()));
        let spec = RunSpec { set, seed: self.seed.unwrap_or(base.seed), ..base };
        if spec == saved { spec } else { RunSpec { digest: None, ..spec } }
    }
}

/// The same run under another policy, without the settings that only the old one has.
fn with_policy(saved: &RunSpec, name: &str) -> RunSpec {
    let takes = |policy: &str, key: &str| {
        policy::find(policy).is_ok_and(|entry| entry.all_params().any(|param| param.key == key))
    };
    let mut spec = RunSpec { policy: Some(name.to_owned()), ..saved.clone() };
    spec.set
        .0
        .retain(|key, _| takes(name, key) || !takes(saved.policy.as_deref().unwrap_or(name), key));
    spec
}
