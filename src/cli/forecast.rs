//! `schedarium forecast`.

use super::args::RunArgs;
use super::inputs::Opened;
use super::progress::Bar;
use super::{print, save, single};
use crate::draw::html::Page;
use crate::engine::Forecasting;
use crate::model::{Error, Result, RunData};
use crate::report::forecast::{Forecast, ForecastQuery, JobForecast};
use crate::scenario::link::{self, Link};
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(clap::Args)]
pub struct ForecastArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Only this waiting job, or the tasks of this array
    #[arg(long, value_name = "ID")]
    job: Option<String>,
    /// A job that has not been submitted, such as "-p gpu --gres=gpu:2 -t 4:00:00"
    #[arg(long, value_name = "SBATCH OPTIONS", allow_hyphen_values = true)]
    submit: Option<String>,
    /// Forecast from this moment of the log (UTC), using nothing that came later [default: its end]
    #[arg(long, value_name = "DATE")]
    at: Option<String>,
    /// Also write the forecast to this file
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Print the URL fragment that opens this forecast in the page, and nothing else
    #[arg(long, conflicts_with_all = ["report", "ensemble"])]
    link: bool,
}

/// What a replay does with unfinished jobs, a forecast does not.
const OF_REPLAYS: [&str; 3] = ["unfinished-replayed", "left-out", "requeued-attempts"];

fn saved_view(opened: &Opened) -> Map<String, Value> {
    opened.link.as_ref().and_then(|saved| link::unpack(saved.view.as_ref()?)).unwrap_or_default()
}

/// In the page, the job that is sought only narrows the table.
fn saved_query(opened: &Opened) -> Option<ForecastQuery> {
    let query = serde_json::from_value(saved_view(opened).remove("forecast")?).ok()?;
    Some(ForecastQuery { job: String::new(), ..query })
}

/// Under the settings of the run that a link shows.
fn begin(opened: &Opened, args: &RunArgs, query: &ForecastQuery) -> Result<Forecasting> {
    let shows_run = opened.link.as_ref().is_some_and(|saved| saved.shown > 0);
    let spec = args.spec(if shows_run { opened.saved_run() } else { None })?;
    Forecasting::new(&opened.session, query, &spec, args.ensemble.map(usize::from))
}

fn make(opened: &Opened, args: &RunArgs, query: &ForecastQuery) -> Result<Forecast> {
    let forecasting = begin(opened, args, query)?;
    let (bar, done) = (Bar::new("simulating futures"), AtomicUsize::new(0));
    let one = |task| {
        opened.may_go_on()?;
        let sample = forecasting.begin(task)?.finish();
        bar.show((done.fetch_add(1, Relaxed) + 1) as f64 / forecasting.tasks() as f64);
        sample
    };
    let samples: Result<Vec<_>> = (0..forecasting.tasks()).into_par_iter().map(one).collect();
    let forecast = forecasting.conclude(&samples?);
    if !opened.is_anonymous {
        return Ok(forecast);
    }
    let (workload, (cluster, run)) =
        (opened.session.dataset.simulable()?.trace.workload.clone(), Default::default());
    Ok(forecast.anonymised(&RunData { workload, cluster, run }.anonymised().workload))
}

/// For a report: the forecast that the link asks for, if it does.
pub fn of_link(opened: &Opened, args: &RunArgs) -> Result<Option<Arc<Forecast>>> {
    saved_query(opened).map(|query| make(opened, args, &query).map(Arc::new)).transpose()
}

fn link_to(opened: &Opened, args: &RunArgs, query: &ForecastQuery) -> Result<String> {
    if opened.is_anonymous && !query.submit.is_empty() {
        return Err(Error::usage("--submit keeps its names; leave out --link or --anonymise"));
    }
    begin(opened, args, query)?;
    let mut view = saved_view(opened);
    view.extend([("tab".into(), json!("Forecast")), ("forecast".into(), json!(query))]);
    let view = Some(link::pack(&view));
    Ok(Link { view, ..single::link(opened, args, false)? }.to_fragment())
}

pub fn forecast(opened: &Opened, args: &ForecastArgs, json: bool) -> Result<String> {
    if args.run.jobs.is_some() {
        return Err(Error::usage("a forecast has no one schedule for --jobs; use --json"));
    }
    let saved = saved_query(opened).unwrap_or_default();
    let query = ForecastQuery {
        at: args.at.clone().unwrap_or(saved.at),
        submit: args.submit.clone().unwrap_or(saved.submit),
        job: args.job.clone().unwrap_or_default(),
    };
    if args.link {
        let fragment = link_to(opened, &args.run, &query)?;
        return Ok(if json { json!({ "link": fragment }).to_string() } else { fragment });
    }
    let forecast = make(opened, &args.run, &query)?;
    let mut problems = opened.problems();
    problems.retain(|note| !OF_REPLAYS.contains(&&*note.code));
    if let Some(path) = &args.report {
        let mut page = Page::new("Forecast", &opened.title());
        forecast.write(&mut page);
        page.list(problems.iter().map(|note| note.message.as_str()));
        save(path, page.finish().as_bytes())?;
    }
    if json {
        return Ok(format!("{:#}", forecast.to_json(&problems)));
    }
    for problem in problems {
        eprintln!("warning: {}", print::plain(&problem.to_string()));
    }
    Ok(text(&forecast, &query))
}

fn text(forecast: &Forecast, query: &ForecastQuery) -> String {
    let paragraph = |sentences: Vec<String>| print::plain(&sentences.join(" ")) + "\n\n";
    let mut text = paragraph(vec![forecast.introduction()]);
    let mut jobs: Vec<&JobForecast> = forecast.jobs.iter().collect();
    if let Some(new) = forecast.new_job() {
        text += &paragraph([forecast.tell(new), Vec::from_iter(forecast.suggestion())].concat());
        text += &print::grid(&forecast.choices_table());
        jobs = if query.job.is_empty() { Vec::new() } else { jobs.split_off(1) };
    }
    match jobs[..] {
        [] => {}
        [only] => text += &paragraph(forecast.tell(only)),
        _ => text += &print::grid(&forecast.table(&jobs)),
    }
    text.extend(
        forecast.findings.iter().map(|note| format!("- {}\n", print::plain(&note.message))),
    );
    text
}
