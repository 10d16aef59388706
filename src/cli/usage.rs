//! `schedarium usage`, and the filter that it shares with `export` and `link`.

use super::args::RunArgs;
use super::inputs::Opened;
use super::print;
use super::single::{self, simulate};
use crate::analysis::usage::{self, Jobs, Usage};
use crate::engine::{self, FILTERED};
use crate::formula;
use crate::model::{Cluster, Error, Result, RunData};
use crate::report::Report;
use crate::report::usage::{Rates, UsageQuery};
use crate::scenario::{RunSpec, link};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Filter {
    /// Only the jobs of which this is true, as in 'gpus > 0 && user != "root"'
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    pub formula: Option<String>,
}

#[derive(clap::Args)]
pub struct UsageArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// One or two job columns, or hour, day, week or month [default: account, or else user]
    #[arg(long, value_name = "KEY[,KEY]", value_delimiter = ',')]
    by: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    /// The figure that ranks the rows, by its JSON key [default: core_hours]
    #[arg(long, value_name = "KEY")]
    sort: Option<String>,
    /// Add all rows of a table past the first N into one
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Put the recorded history beside the simulated runs
    #[arg(long)]
    recorded: bool,
    /// Gives a cost column
    #[arg(long, value_name = "PRICE")]
    core_hour_price: Option<f64>,
    /// Adds to the cost column
    #[arg(long, value_name = "PRICE")]
    gpu_hour_price: Option<f64>,
    /// Kilograms of CO2 equivalent for each kWh; turns measured energy into emissions
    #[arg(long, value_name = "KG")]
    carbon_factor: Option<f64>,
    /// Add the median wait by job size and run time
    #[arg(long)]
    waits: bool,
    /// Print what each user, or each process of a workflow, should ask for next time
    #[arg(long)]
    notes: bool,
}

/// The part of the page's view that the command line reads from a link.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedView {
    filter: String,
    usage: UsageQuery,
}

fn saved_view(opened: &Opened) -> SavedView {
    let packed = opened.link.as_ref().and_then(|link| link.view.as_deref());
    packed.and_then(link::unpack).unwrap_or_default()
}

impl Filter {
    /// The one given, or else the link's.
    pub fn or_saved(&self, opened: &Opened) -> String {
        self.formula.clone().unwrap_or_else(|| saved_view(opened).filter)
    }

    /// A link's view with this filter in it.
    pub fn in_view(&self, opened: &Opened, view: Option<String>) -> Result<Option<String>> {
        let Some(filter) = &self.formula else { return Ok(view) };
        if opened.is_anonymous {
            return Err(Error::usage("a filter keeps its names; leave out --where or --anonymise"));
        }
        if let Some(trace) = opened.session.dataset.trace() {
            let (cluster, run) = Default::default();
            formula::select(&RunData { workload: trace.workload.clone(), cluster, run }, filter)?;
        }
        let saved: Option<serde_json::Map<_, _>> = view.as_deref().and_then(link::unpack);
        let mut view = saved.unwrap_or_default();
        view.insert("filter".into(), json!(filter));
        Ok(Some(link::pack(&view)))
    }
}

/// `export`, of the jobs that pass the filter.
pub fn export(opened: &Opened, args: &RunArgs, name: &str, filter: &Filter) -> Result<Vec<u8>> {
    let (name, formula) = (engine::find_output(name)?, filter.or_saved(opened));
    let is_filtered = FILTERED.contains(&name) && !formula.trim().is_empty();
    if filter.formula.is_some() && (!FILTERED.contains(&name) || args.jobs.is_some()) {
        return Err(Error::usage(format!(
            "--where goes with {}, and not with --jobs",
            FILTERED.join(", ")
        )));
    }
    if !is_filtered {
        return single::export(opened, args, name);
    }
    let dataset = &opened.session.dataset;
    let data = match dataset.recorded() {
        Some(log) if single::means_input(opened, args) => log,
        _ => simulate(opened, &args.spec(opened.saved_run())?, false)?.replay,
    };
    let kept = formula::select(&data, &formula)?;
    engine::write_kept(dataset.kind, name, &data, kept.as_deref(), opened.is_anonymous)
}

impl UsageArgs {
    fn query(&self, saved: UsageQuery) -> UsageQuery {
        UsageQuery {
            by: if self.by.is_empty() { saved.by } else { self.by.clone() },
            sort: self.sort.clone().or(saved.sort),
            rates: Rates {
                core_hour: self.core_hour_price.or(saved.rates.core_hour),
                gpu_hour: self.gpu_hour_price.or(saved.rates.gpu_hour),
                carbon: self.carbon_factor.or(saved.rates.carbon),
            },
        }
    }

    /// `None` stands for the recorded history, which is meant unless something asks for a simulation.
    fn specs(&self, opened: &Opened) -> Result<Vec<Option<RunSpec>>> {
        let shows_log = opened.link.as_ref().is_some_and(|link| link.shown == 0);
        let saved = opened.saved_run().filter(|_| !shows_log).cloned().unwrap_or_default();
        let (base, has_log) = (self.run.over(&saved), opened.session.dataset.recorded().is_some());
        if self.recorded && !has_log {
            return Err(Error::input("the input records no history"));
        }
        let mut specs: Vec<_> =
            self.run.policy.iter().map(|name| Some(self.run.over(&saved.under(name)))).collect();
        if specs.is_empty() && (!has_log || self.run.asks_for_a_run() || base != RunSpec::default())
        {
            specs.push(Some(base));
        }
        if specs.is_empty() || self.recorded {
            specs.insert(0, None);
        }
        Ok(specs)
    }
}

/// One run's answer.
struct Answer {
    label: String,
    usage: Usage,
    document: Value,
    text: String,
}

fn answer(opened: &Opened, args: &UsageArgs, spec: Option<&RunSpec>, json: bool) -> Result<Answer> {
    let (label, data, report) = match (spec, opened.session.dataset.recorded()) {
        (None, Some(log)) => {
            let problems = opened.session.dataset.problems.clone();
            ("recorded".to_owned(), log, Report { problems, ..Report::default() })
        }
        _ => {
            let finished = simulate(opened, &spec.cloned().unwrap_or_default(), false)?;
            (finished.prepared.spec.label(), finished.replay, finished.report)
        }
    };
    // The filter speaks of the real names, which are replaced only afterwards.
    let kept = formula::select(&data, &args.filter.or_saved(opened))?;
    let (data, problems, accounts) = match opened.is_anonymous {
        true => {
            let report = engine::anonymous_report(opened.session.dataset.kind, &report, &data);
            (data.anonymised(), report.problems, &Cluster::default())
        }
        false => (data.clone(), report.problems, &*data.cluster),
    };
    let jobs = Jobs { data: &data, kept: kept.as_deref() };
    let usage = Usage::of(jobs, &args.query(saved_view(opened).usage))?;
    let (caveats, advice) = (usage.caveats(&data), args.notes.then(|| usage::advice(jobs)));
    let waits = args.waits.then(|| usage::waits_by_size(jobs)).flatten().map(|map| map.table);
    let (mut document, mut text) = (Value::Null, String::new());
    if json {
        let notes = Report { findings: caveats, problems, ..Report::default() }.to_json();
        document = usage.to_json(accounts);
        document["run"] = json!(label);
        for key in ["findings", "problems"] {
            document[key] = notes[key].clone();
        }
        if let Some(advice) = advice {
            document["notes"] = json!(advice);
        }
    } else if let Some(advice) = advice {
        let plain = |text: &str| text.lines().map(print::plain).collect::<Vec<_>>().join("\n");
        text = advice.iter().map(|note| plain(&note.text) + "\n\n\n").collect();
        if advice.is_empty() {
            text = "No completed job is known to have asked for much more than it used.".into();
        }
    } else {
        for problem in &problems {
            eprintln!("warning: {}", print::plain(&problem.to_string()));
        }
        let rankings = usage.rankings(accounts, args.top.unwrap_or(usize::MAX));
        text = format!(
            "{}: {}\n\n",
            if spec.is_some() { "Simulated" } else { "History" },
            print::plain(&label)
        );
        text.extend(rankings.iter().map(|ranking| &ranking.table).chain(&waits).map(print::grid));
        text.extend(caveats.iter().map(|note| format!("- {}\n", note.message)));
    }
    Ok(Answer { label, usage, document, text })
}

pub fn usage(opened: &Opened, args: &UsageArgs, json: bool) -> Result<String> {
    if args.run.jobs.is_some() || (args.waits && json) {
        return Err(Error::usage("usage takes no --jobs, and prints --waits only as a table"));
    }
    let specs = args.specs(opened)?;
    let answers = specs.iter().map(|spec| answer(opened, args, spec.as_ref(), json));
    let mut answers = answers.collect::<Result<Vec<_>>>()?;
    if answers.len() == 1 {
        let Answer { document, text, .. } = answers.remove(0);
        return Ok(if json { format!("{document:#}") } else { text });
    }
    if json {
        let runs: Vec<Value> = answers.into_iter().map(|answer| answer.document).collect();
        return Ok(format!("{:#}", json!({ "runs": runs })));
    }
    if args.notes || args.waits {
        return Err(Error::usage("--notes and --waits are of one run"));
    }
    let runs: Vec<_> = answers.into_iter().map(|answer| (answer.label, answer.usage)).collect();
    Ok(print::grid(&usage::side_by_side(&runs, args.top.unwrap_or(usize::MAX))))
}
