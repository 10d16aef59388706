//! The command line. Results go to standard output; progress and warnings to standard error.

mod advise;
mod args;
mod compare;
mod drawing;
mod folder;
mod forecast;
mod inputs;
mod jobs_file;
mod list;
mod maintenance;
mod parallel;
mod plan;
mod png;
mod print;
mod progress;
mod proposed;
mod single;
mod sweep;
mod usage;

use crate::kinds::registry::COLLECT_SCRIPTS;
use crate::model::{Error, Result, unknown_name};
use crate::scenario::file::ScenarioFile;
use args::{Args, Command};
use clap::{CommandFactory, Parser};
pub use inputs::Opened;
use inputs::open;
use serde_json::json;
use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

/// Runs the `schedarium` command. Exit status: 0 done, 1 bad input, 2 bad usage.
pub fn main() -> ExitCode {
    match execute(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", print::plain(&error.to_string()));
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    }
}

/// A reader that has seen enough, such as `head`, is not an error.
fn emit(bytes: &[u8]) -> Result<()> {
    let shown = io::stdout().is_terminal().then(|| print::for_terminal(bytes)).transpose()?;
    let bytes = shown.as_ref().map_or(bytes, String::as_bytes);
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes)
        .map_err(|error| Error::from(error).in_file(&path.display().to_string()))
}

/// For the commands whose output has no place for what was skipped or assumed while reading.
fn open_and_warn(inputs: &args::Inputs) -> Result<inputs::Opened> {
    let opened = open(inputs)?;
    for problem in opened.problems() {
        eprintln!("warning: {}", print::plain(&problem.to_string()));
    }
    Ok(opened)
}

pub fn open_paths(inputs: Vec<std::path::PathBuf>) -> Result<Opened> {
    open(&args::Inputs { inputs, ..Default::default() })
}

/// The JSON of a command, given as its name and options, on an input that is open already.
pub fn answer(opened: &Opened, command: &[String]) -> Result<String> {
    let words = command.iter().map(String::as_str);
    let parsed =
        Args::try_parse_from(["schedarium"].into_iter().chain(words).chain(["--", "open"]));
    let first_line = |error: clap::Error| {
        error.to_string().lines().next().unwrap_or_default().replace("error: ", "")
    };
    match &parsed.map_err(|error| Error::usage(first_line(error)))?.command {
        Command::Inspect(_) => Ok(print::report(&opened.inspect(), true)),
        Command::Run(args) => single::run(opened, args, true),
        Command::Compare(args) => compare::compare(opened, args, true),
        Command::Sweep(args) => sweep::sweep(std::slice::from_ref(opened), args, true),
        Command::Usage(args) => usage::usage(opened, args, true),
        Command::Forecast(args) => forecast::forecast(opened, args, true),
        _ => Err(Error::usage("only the command line has that")),
    }
}

fn execute(Args { command, json }: &Args) -> Result<()> {
    let json = *json;
    let text = match command {
        Command::Inspect(inputs) | Command::Merge { inputs, .. } if !inputs.proposed.is_empty() => {
            return Err(Error::usage("--proposed needs a command that simulates, such as run"));
        }
        Command::Inspect(inputs) => print::report(&open(inputs)?.inspect(), json),
        // The process ends next, which is quicker than freeing each table.
        Command::Run(run) => single::run(&ManuallyDrop::new(open(&run.inputs)?), run, json)?,
        Command::Compare(args) => compare::compare(&open_and_warn(&args.run.inputs)?, args, json)?,
        Command::Explain { run, job, recorded } => {
            single::explain(&open_and_warn(&run.inputs)?, run, job, *recorded, json)?
        }
        Command::Usage(args) => usage::usage(&open(&args.run.inputs)?, args, json)?,
        Command::Forecast(args) => forecast::forecast(&open(&args.run.inputs)?, args, json)?,
        Command::Sweep(args) => sweep::sweep(&sweep::open_traces(&args.run.inputs)?, args, json)?,
        Command::Merge { inputs, drawing } => sweep::merge(&open(inputs)?, drawing, json)?,
        Command::Plan(args) => plan::plan(&open_and_warn(&args.run.inputs)?, args, json)?,
        Command::Maintenance(args) => {
            maintenance::maintenance(&open_and_warn(&args.run.inputs)?, args, json)?
        }
        Command::Advise(args) => advise::advise(&open_and_warn(&args.run.inputs)?, args, json)?,
        Command::Link { run, embed, filter } => {
            let opened = open_and_warn(&run.inputs)?;
            let mut link = single::link(&opened, run, *embed)?;
            link.view = filter.in_view(&opened, link.view)?;
            let fragment = link.to_fragment();
            if json { json!({ "link": fragment }).to_string() } else { fragment }
        }
        Command::Export { run, to, filter } => {
            return emit(&usage::export(&open_and_warn(&run.inputs)?, run, to, filter)?);
        }
        Command::Config(args) => proposed::config(&open(&args.inputs)?, args, json)?,
        Command::Collect { system } => {
            let found = COLLECT_SCRIPTS.iter().find(|own| own.0.eq_ignore_ascii_case(system));
            found
                .ok_or_else(|| unknown_name("system", system, COLLECT_SCRIPTS.map(|own| own.0)))?
                .1
                .into()
        }
        Command::Schema => format!("{:#}", json!(schemars::schema_for!(ScenarioFile))),
        Command::List { what } => list::list(*what, json),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Args::command(), "schedarium", &mut script);
            return emit(&script);
        }
    };
    emit(format!("{}\n", text.trim_end()).as_bytes())
}
