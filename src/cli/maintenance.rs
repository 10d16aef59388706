//! `schedarium maintenance`.

use super::args::RunArgs;
use super::inputs::Opened;
use super::{compare, parallel, print, save};
use crate::model::{Error, Result};
use crate::scenario::Delays;
use crate::scenario::windows::{Cost, Log, USUAL_STEP_HOURS, Window, WindowSearch};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct MaintenanceArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// A host list such as 'gpu[1-4]', or partitions by their names [default: all]
    #[arg(long, value_name = "LIST")]
    nodes: Option<String>,
    /// How long they are out [default: 8]
    #[arg(long, value_name = "H")]
    hours: Option<f64>,
    /// The hours between the starts that are tried
    #[arg(long, value_name = "H", default_value_t = USUAL_STEP_HOURS)]
    every: u32,
    /// Write the report, with the week and its cheapest window, to this file
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
}

pub fn maintenance(opened: &Opened, args: &MaintenanceArgs, json: bool) -> Result<String> {
    let workload = &opened.session.dataset.simulable()?.trace.workload;
    let log = Log {
        clock: workload.clock,
        flow: workload.steady_flow(),
        jobs: workload.jobs.len() as f64,
        delays: Delays::of(&opened.session.dataset),
    };
    let base = args.run.spec(opened.saved_run())?;
    let base = WindowSearch::base(&base, args.nodes.as_deref(), args.hours);
    if opened.session.check(&WindowSearch::base(&Default::default(), Some("all"), None)).is_err() {
        return Err(Error::input("a maintenance is planned on a Slurm log, and this is none"));
    }
    let mut search =
        WindowSearch::new(&base, &log, args.every, args.run.ensemble.map(usize::from))?;
    // A wrong setting is refused before anything runs.
    opened.session.start(&search.spec(&search.windows[0]))?;
    while let specs @ [_, ..] = &search.next()[..] {
        search
            .record(&parallel::measure(opened, specs).into_iter().collect::<Result<Vec<_>>>()?)?;
    }
    let (cheapest, cost) = search.cheapest();
    if let Some(path) = &args.report {
        let report =
            compare::report_of(opened, &args.run, search.spec(cheapest), &[search.section()])?;
        save(path, report.as_bytes())?;
    } else if let Some(path) = &args.run.jobs {
        super::jobs_file::write(opened, &[search.spec(cheapest)], path)?;
    }
    if !json {
        let verdict: Vec<String> = search.verdict().iter().map(|line| print::plain(line)).collect();
        return Ok(print::grid(&search.heat_map().table) + &verdict.join("\n"));
    }
    let priced = |window: &Window, Cost { hours, percent }| {
        json!({
            "start": log.clock.exact(window.start),
            "near_edge": window.is_near_an_edge,
            "added_wait_h": hours.value, "low_h": hours.low, "high_h": hours.high,
            "change_pct": percent.value, "low_pct": percent.low, "high_pct": percent.high,
        })
    };
    let windows = search.windows.iter().map(|window| priced(window, search.cost(window)));
    let finding = |message| json!({ "code": "cheapest-window", "message": message });
    let document = json!({
        "cheapest": priced(cheapest, cost),
        "windows": windows.collect::<Value>(),
        "findings": search.verdict().into_iter().map(finding).collect::<Value>(),
    });
    Ok(format!("{document:#}"))
}
