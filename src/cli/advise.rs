//! `schedarium advise`.

use super::args::{RunArgs, shard};
use super::inputs::Opened;
use super::progress::Bar;
use super::{print, save, sweep};
use crate::draw::html::Page;
use crate::draw::standalone;
use crate::engine::advice::{Adviser, offer_text};
use crate::model::{Error, Result};
use crate::report::note_to_json;
use crate::scenario::advice::{Advice, AdvisedOption, Brief, GoalFigure, Search, Task, Trial};
use crate::scenario::link::{self, Link};
use crate::scenario::{Input, RunSpec, Scenario};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use xxhash_rust::xxh3::xxh3_64;

#[derive(clap::Args)]
pub struct AdviseArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// Such as "95% of GPU jobs wait under 1 h"; a link may bring its own
    #[arg(long)]
    goal: Option<String>,
    /// Such as "no account waits 20% longer", or a further goal that must hold; may be repeated
    #[arg(long)]
    guard: Vec<String>,
    /// Search what to buy from this CSV: name,partition,cpus,memory_gb,gpus,gpu_model,price[,speed,most]
    #[arg(long, value_name = "FILE")]
    offer: Option<PathBuf>,
    /// The most that the new nodes may cost together
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    budget: Option<f64>,
    /// Change only these: priority, backfill, limits, times, partitions, or single settings
    #[arg(long, value_name = "TOPIC[,TOPIC]", value_delimiter = ',')]
    only: Vec<String>,
    /// How many candidates to try; if there are no more than that, all are [default: 300]
    #[arg(long, value_name = "N")]
    tries: Option<usize>,
    /// Write the whole slurm.conf of the first option to this file
    #[arg(long, value_name = "OUT.conf")]
    patch: Option<PathBuf>,
    /// Write the advice, with its picture, to this file
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Draw price against result to this file
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Make only every Nth run of the search's first round, from the Ith on
    #[arg(long, value_name = "I/N", value_parser = shard, requires = "out")]
    shard: Option<(usize, usize)>,
    /// The folder of the shards' results. Without --shard, the search goes on from them
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Print a Slurm job-array script with so many shards [default: up to 100]
    #[arg(
        long,
        value_name = "N",
        require_equals = true,
        requires = "out",
        conflicts_with = "shard"
    )]
    slurm: Option<Option<usize>>,
}

/// The part of the page's view that holds the question.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SavedView {
    studies: SavedStudies,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SavedStudies {
    advice: Option<Brief>,
}

#[derive(Serialize, Deserialize)]
struct Shard {
    /// A hash of the inputs and the question.
    schedarium_advice: String,
    trials: Vec<(Task, Option<Trial>)>,
}

fn saved_brief(opened: &Opened) -> Option<Brief> {
    link::unpack::<SavedView>(opened.link.as_ref()?.view.as_deref()?)?.studies.advice
}

/// The options, laid over a link's question.
fn brief(opened: &Opened, args: &AdviseArgs) -> Result<Brief> {
    let saved = saved_brief(opened);
    let base = args.run.spec(saved.as_ref().map(|own| &own.base).or(opened.saved_run()))?;
    let goal =
        args.goal.clone().or(saved.as_ref().map(|own| own.goal.clone())).ok_or_else(|| {
            Error::usage("advise needs a --goal, such as \"95% of GPU jobs wait under 1 h\"")
        })?;
    let read = |path: &PathBuf| {
        let text = std::fs::File::open(path)
            .map_err(Error::from)
            .and_then(|mut file| offer_text(&mut file));
        text.map_err(|error| error.in_file(&path.to_string_lossy()))
    };
    let saved = saved.unwrap_or_default();
    let either = |given: &Vec<String>, saved| if given.is_empty() { saved } else { given.clone() };
    Ok(Brief {
        base,
        goal,
        guards: either(&args.guard, saved.guards),
        offers: args.offer.as_ref().map(read).transpose()?.unwrap_or(saved.offers),
        budget: args.budget.or(saved.budget),
        only: either(&args.only, saved.only),
        tries: args.tries.or(saved.tries),
        seeds: args.run.ensemble.map(usize::from).or(saved.seeds),
    })
}

pub fn advise(opened: &Opened, args: &AdviseArgs, json: bool) -> Result<String> {
    let adviser = Adviser::new(&opened.session, &brief(opened, args)?)?;
    if args.patch.is_some() && (adviser.file.is_none() || opened.is_anonymous) {
        return Err(Error::usage(
            "--patch needs a slurm.conf or Kueue's queues among the inputs, and no --anonymise",
        ));
    }
    if args.svg.is_some() && !adviser.space.is_purchase {
        return Err(Error::usage("--svg draws price against result, so it needs --offer"));
    }
    let mut search = Search::new(&adviser.brief, adviser.space.clone())?;
    if let Some(shards) = args.slurm {
        let shards = shards.unwrap_or(sweep::USUAL_SHARDS).clamp(1, search.opening_tasks().len());
        return sweep::job_script(shards, None, "run the same command without --slurm");
    }
    match (&args.out, args.shard) {
        (Some(folder), Some(shard)) => {
            return run_shard(opened, &adviser, &search, folder, shard, json);
        }
        (Some(folder), None) => resume(&mut search, folder, &identity(opened, &adviser))?,
        _ => {}
    }
    let advice = finish(opened, &adviser, search)?;
    write_files(opened, args, &adviser, &advice)?;
    Ok(if json {
        format!("{:#}", to_json(opened, &adviser.brief, &advice))
    } else {
        to_text(&advice)
    })
}

/// The advice that a link asks for, if it does.
pub fn of_link(opened: &Opened) -> Result<Option<Advice>> {
    let Some(brief) = saved_brief(opened) else { return Ok(None) };
    let adviser = Adviser::new(&opened.session, &brief)?;
    finish(opened, &adviser, Search::new(&brief, adviser.space.clone())?).map(Some)
}

fn finish(opened: &Opened, adviser: &Adviser, search: Search) -> Result<Advice> {
    let (bar, search) = (Bar::new("searching"), Mutex::new(search));
    let books = || search.lock().unwrap_or_else(PoisonError::into_inner);
    let one = |task: Task| -> Result<()> {
        if books().is_abandoned() {
            return Ok(());
        }
        let trial = adviser.trial(&opened.session, &task);
        let mut search = books();
        search.record(task, trial)?;
        if bar.follow(search.progress()) {
            search.stop();
        }
        Ok(())
    };
    loop {
        let tasks = books().next();
        if tasks.is_empty() {
            return Ok(adviser.conclude(&opened.session, &books().findings(), opened.is_anonymous));
        }
        // In order, so that a stop finds whole candidates.
        tasks.into_iter().par_bridge().try_for_each(one)?;
    }
}

fn identity(opened: &Opened, adviser: &Adviser) -> String {
    let mut inputs: Vec<String> = opened.session.inputs.iter().map(Input::identity).collect();
    inputs.sort();
    let all = json!([inputs, opened.session.period, adviser.brief, adviser.space]);
    format!("{:016x}", xxh3_64(all.to_string().as_bytes()))
}

fn read_shard(path: &Path) -> Option<Shard> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn run_shard(
    opened: &Opened,
    adviser: &Adviser,
    search: &Search,
    folder: &Path,
    (shard, shards): (usize, usize),
    json: bool,
) -> Result<String> {
    let tasks: Vec<Task> =
        search.opening_tasks().into_iter().skip(shard - 1).step_by(shards).collect();
    let (id, runs) = (identity(opened, adviser), tasks.len());
    let path = folder.join(format!("advice-{shard}-of-{shards}.json"));
    if read_shard(&path).is_some_and(|earlier| earlier.schedarium_advice == id) {
        eprintln!("shard {shard} of {shards} is finished already");
    } else {
        let one = |task: Task| {
            let trial = adviser.trial(&opened.session, &task).ok();
            (task, trial)
        };
        let trials = tasks.into_par_iter().with_max_len(1).map(one).collect();
        sweep::keep(&Shard { schedarium_advice: id, trials }, path.clone())?;
    }
    let file = path.display().to_string();
    Ok(if json {
        json!({ "runs": runs, "file": file }).to_string()
    } else {
        format!("Runs in {file}: {runs}")
    })
}

/// Whatever the shards lack is simulated here.
fn resume(search: &mut Search, folder: &Path, id: &str) -> Result<()> {
    let name = folder.to_string_lossy();
    let entries = folder.read_dir().map_err(|error| Error::from(error).in_file(&name))?;
    let shards = entries.flatten().filter_map(|entry| read_shard(&entry.path()));
    let mut trials: std::collections::BTreeMap<Task, Option<Trial>> = shards
        .filter(|shard| shard.schedarium_advice == id)
        .flat_map(|shard| shard.trials)
        .collect();
    if trials.is_empty() {
        return Err(
            Error::input("no shard here is of these inputs and this question").in_file(&name)
        );
    }
    let tasks = search.opening_tasks();
    let (all, mut found) = (tasks.len(), 0);
    for task in tasks {
        if let Some(trial) = trials.remove(&task) {
            found += 1;
            search.record(task, trial.ok_or_else(|| Error::input("a run of a shard failed")))?;
        }
    }
    eprintln!("the shards hold {found} of the first round's {all} runs");
    Ok(())
}

fn write_files(
    opened: &Opened,
    args: &AdviseArgs,
    adviser: &Adviser,
    advice: &Advice,
) -> Result<()> {
    let first = advice.options.first();
    if let Some(path) = &args.patch {
        let file = first.and_then(|option| option.file.clone()).or(adviser.file.clone());
        let commands = first.map_or(&[][..], |option| &option.commands);
        let mut text = String::new();
        for command in commands {
            eprintln!(
                "warning: the file cannot hold all of option 1. Also: {}",
                print::plain(command)
            );
            text += &format!("# Also: {}\n", print::plain(command));
        }
        if first.is_none() {
            eprintln!("warning: there is no option, so the file is written unchanged");
        }
        save(path, (text + &file.unwrap_or_default()).as_bytes())?;
    }
    if let Some(path) = &args.report {
        let mut page = Page::new("Advice", &opened.title());
        advice.write(&mut page);
        save(path, page.finish().as_bytes())?;
    }
    if let Some((path, (plot, _))) = args.svg.as_ref().zip(advice.plot.as_ref()) {
        save(path, standalone(&plot.svg_for_print()).as_bytes())?;
    }
    if let Some(path) = &args.run.jobs {
        let run = first.map_or(&adviser.brief.base, |option| &option.run);
        super::jobs_file::write(opened, std::slice::from_ref(run), path)?;
    }
    Ok(())
}

fn to_text(advice: &Advice) -> String {
    let mut text = format!("{}\n\n{}", print::plain(&advice.verdict), print::grid(&advice.table()));
    for (option, number) in advice.options.iter().zip(1..) {
        text += &format!("Option {number}\n");
        for sentence in option.changes.iter().chain(&option.side_effects) {
            text += &format!("  {}\n", print::plain(sentence));
        }
        for line in option.patch.iter().chain(&option.commands) {
            text += &format!("    {}\n", print::plain(&line.replace('\t', " ")));
        }
        text += "\n";
    }
    text + &advice
        .notes
        .iter()
        .map(|note| format!("- {}\n", print::plain(&note.message)))
        .collect::<String>()
}

fn to_json(opened: &Opened, brief: &Brief, advice: &Advice) -> Value {
    // A link names the files, and holds the question as it was typed.
    let link = |runs: Vec<RunSpec>, view: Option<Value>| {
        let (inputs, period) = (opened.session.inputs.clone(), opened.session.period.clone());
        let scenario = Scenario { inputs, runs, period, ..Scenario::default() };
        let link = Link::of(scenario, None, view.map(|view| link::pack(&view)))?;
        (!opened.is_anonymous).then(|| link.to_fragment())
    };
    let option = |own: &AdvisedOption| {
        let GoalFigure { value, low, high, meets_goal, whole_log_value, by_seed } = &own.estimate;
        let effect = own.effect.map(
            |[change, low, high]| json!({ "change_pct": change, "low_pct": low, "high_pct": high }),
        );
        json!({
            "changes": own.changes, "price": own.price, "value": value, "low": low, "high": high,
            "meets_goal": meets_goal, "whole_log_value": whole_log_value, "by_seed": by_seed,
            "effect": effect, "side_effects": own.side_effects, "patch": own.patch,
            "commands": own.commands, "policy": own.run.policy, "set": own.run.set,
            "link": link(vec![brief.base.clone(), own.run.clone()], None),
        })
    };
    let verdict = json!({ "code": "advice", "message": advice.verdict });
    json!({
        "goal": advice.goal,
        "guards": advice.guards,
        "figure": advice.figure,
        "baseline": advice.baseline,
        "options": advice.options.iter().map(option).collect::<Value>(),
        "reported_on": advice.reported_on,
        "tried": advice.tried,
        "seeds": advice.seeds,
        "stopped": advice.was_stopped,
        "link": link(vec![brief.base.clone()], Some(json!({ "tab": "Advice", "studies": { "advice": brief } }))),
        "findings": std::iter::once(verdict).chain(advice.notes.iter().map(note_to_json)).collect::<Value>(),
        "problems": opened.problems().iter().map(note_to_json).collect::<Value>(),
    })
}
