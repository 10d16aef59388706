//! The command line. Results go to standard output; progress and warnings to standard error.

mod args;
mod inputs;
mod list;
mod print;
mod progress;

use crate::export;
use crate::model::{Error, Replay, Report, Result};
use crate::scenario::link::Link;
use crate::scenario::{RunSpec, Scenario};
use args::{Args, Command, RunArgs};
use clap::Parser;
use inputs::Opened;
use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;

/// Runs the `schedarium` command. Exit status: 0 done, 1 bad input, 2 bad usage.
pub fn main() -> ExitCode {
    let args = Args::parse();
    match execute(&args).and_then(|text| emit(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", print::plain(&error.to_string()));
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    }
}

/// A reader that has seen enough, such as `head`, is not an error.
fn emit(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn execute(args: &Args) -> Result<String> {
    match &args.command {
        Command::Inspect(inputs) => {
            Ok(print::report(&inputs::open(inputs)?.session.inspect(), args.json))
        }
        Command::Run(run) => {
            let (_, report, _) = simulate(&inputs::open(&run.inputs)?, run)?;
            let text = print::report(&report, args.json);
            if report.value("violations") > Some(0.0) {
                emit(&text)?;
                return Err(Error::input(
                    "the run failed its audit; this is a fault in Schedarium",
                ));
            }
            Ok(text)
        }
        Command::Link(run) => {
            let fragment = link(run)?.to_fragment();
            Ok(if args.json {
                serde_json::json!({ "link": fragment }).to_string()
            } else {
                fragment
            })
        }
        Command::Export { run, to } => {
            let opened = inputs::open(&run.inputs)?;
            let history = opened
                .session
                .dataset
                .recorded()
                .filter(|_| run.spec(opened.saved_run()) == RunSpec::default());
            let (replay, mut file) =
                (history.map_or_else(|| simulate(&opened, run).map(|run| run.2), Ok)?, Vec::new());
            export::write(to, &replay, &mut file)?;
            Ok(String::from_utf8_lossy(&file).into_owned())
        }
        Command::List { what } => Ok(list::list(*what, args.json)),
    }
}

fn simulate(opened: &Opened, args: &RunArgs) -> Result<(RunSpec, Report, Replay)> {
    let mut running = opened.session.start(&args.spec(opened.saved_run()))?;
    let bar = progress::Bar::new("simulating");
    while !running.advance() {
        bar.follow(running.progress()).then(|| running.settle());
    }
    let finished = running.finish()?;
    if let Some(path) = &args.jobs {
        let written = File::create(path)
            .map_err(Error::from)
            .and_then(|mut file| export::write("jobs", &finished.replay, &mut file));
        written.map_err(|error| error.in_file(&path.display().to_string()))?;
    }
    Ok((finished.prepared.spec, finished.report, finished.replay))
}

/// The run is simulated, because a link carries its digest.
fn link(args: &RunArgs) -> Result<Link> {
    let opened = inputs::open(&args.inputs)?;
    let only_shown = (opened.session.dataset.policy.is_none()
        || opened.session.dataset.record.is_some())
        && args.spec(None) == Default::default();
    let runs = if only_shown { Vec::new() } else { vec![simulate(&opened, args)?.0] };
    Ok(Link {
        shown: runs.len(),
        scenario: Scenario { inputs: opened.session.inputs, runs },
        view: None,
    })
}
