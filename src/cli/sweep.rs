//! `schedarium sweep` and `merge`, with shards and the job script that runs them on Slurm.

use super::args::{Drawing, SweepArgs};
use super::inputs::Opened;
use super::{parallel, print, save};
use crate::draw::{self, standalone};
use crate::model::{Error, Result, unknown_name};
use crate::report::Results;
use crate::scenario::sweep::{self, Sweep};
use std::ffi::OsString;
use std::path::PathBuf;

/// Well under Slurm's default `MaxArraySize`, 1001.
pub const USUAL_SHARDS: usize = 100;

pub fn sweep(opened: &Opened, args: &SweepArgs, json: bool) -> Result<String> {
    let vary =
        args.vary.iter().map(|(key, values)| Ok((key.trim().to_owned(), sweep::values(values)?)));
    let base = args.run.spec(opened.saved_run())?;
    let sweep = Sweep::new(
        &opened.session.inputs,
        &base,
        vary.collect::<Result<_>>()?,
        args.seeds,
        |spec, policy| Some(spec.under(policy)),
    )?;
    if let Some(shards) = args.slurm {
        if args.run.jobs.is_some() {
            return Err(Error::usage(
                "the shards of a job array would all write to the one --jobs file; leave it out",
            ));
        }
        sweep.runs.iter().try_for_each(|spec| opened.session.check(spec))?;
        return job_script(
            shards.unwrap_or(USUAL_SHARDS).clamp(1, sweep.runs.len()),
            args.out.is_none().then(|| format!("sweep-{}", &sweep.grid.id[..8])),
            "give the shards' files to \"schedarium merge\", or drop them on the page",
        );
    }
    let (shard, shards) = args.shard.unwrap_or((1, 1));
    let positions: Vec<usize> = (shard - 1..sweep.runs.len()).step_by(shards).collect();
    let path =
        args.out.as_ref().map(|folder| folder.join(format!("shard-{shard}-of-{shards}.json")));
    let earlier = path
        .as_ref()
        .and_then(|path| serde_json::from_slice::<Results>(&std::fs::read(path).ok()?).ok());
    let results = match earlier
        .filter(|earlier| earlier.grid == sweep.grid && earlier.runs.len() == positions.len())
    {
        Some(finished) => {
            eprintln!("shard {shard} of {shards} is finished already");
            finished
        }
        None => {
            let results = parallel::sweep(opened, &sweep, &positions)?;
            path.into_iter().try_for_each(|path| keep(&results, path))?;
            results
        }
    };
    if let Some(path) = &args.run.jobs {
        let specs: Vec<_> =
            positions.iter().map(|&position| sweep.runs[position].clone()).collect();
        super::jobs_file::write(opened, &specs, path)?;
    }
    show(&results, &args.drawing, json)
}

/// Under another name first, so that a shard that was killed never looks finished.
pub fn keep(results: &impl serde::Serialize, path: PathBuf) -> Result<()> {
    path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
    let unfinished = path.with_extension("part");
    save(&unfinished, serde_json::json!(results).to_string().as_bytes())?;
    Ok(std::fs::rename(unfinished, path)?)
}

pub fn merge(opened: &Opened, drawing: &Drawing, json: bool) -> Result<String> {
    let Some(results) = opened.session.dataset.record().and_then(|record| record.results()) else {
        return Err(Error::input("these are not the results of a sweep"));
    };
    opened
        .session
        .inspect()
        .findings
        .iter()
        .for_each(|note| eprintln!("warning: {}", note.message));
    show(results, drawing, json)
}

fn show(results: &Results, drawing: &Drawing, json: bool) -> Result<String> {
    if let Some(path) = &drawing.svg {
        let key = drawing
            .metric
            .as_deref()
            .or(results.main_metrics().next().map(|figure| figure.key.as_str()))
            .unwrap_or_default();
        let known = || results.metrics.iter();
        let figure = known().find(|figure| figure.key == key).ok_or_else(|| {
            unknown_name("figure", key, known().map(|figure| figure.key.as_str()))
        })?;
        let svg = match drawing.heat_map {
            true => draw::results::heat_map(results, figure, 900.0)
                .ok_or_else(|| Error::usage("a heat map needs two --vary options")),
            false => draw::results::lines(results, figure)
                .map(|lines| lines.0.svg_with_legend([900.0, 420.0]))
                .ok_or_else(|| Error::usage("a picture needs --vary")),
        };
        save(path, standalone(&svg?).as_bytes())?;
    }
    if json && let Some(note) = results.same_seeds_note() {
        eprintln!("warning: {note}");
    }
    Ok(if json {
        format!("{:#}", serde_json::json!(results))
    } else {
        print::grid(&results.table())
    })
}

/// This very command, for one shard at a time. Every word is quoted for the shell.
pub fn job_script(shards: usize, folder: Option<String>, afterwards: &str) -> Result<String> {
    let quoted = |word: OsString| {
        let word = word.to_str().and_then(|word| shlex::try_quote(word).ok());
        word.map(String::from).ok_or_else(|| Error::usage("a job script needs arguments in UTF-8"))
    };
    let own = std::env::args_os()
        .skip(1)
        .filter(|word| word != "--slurm" && !word.to_string_lossy().starts_with("--slurm="));
    let words = [std::env::current_exe()?.into()]
        .into_iter()
        .chain(own)
        .chain(folder.map(|folder| format!("--out={folder}").into()));
    let (command, here) = (
        words.map(quoted).collect::<Result<Vec<_>>>()?.join(" "),
        quoted(std::env::current_dir()?.into())?,
    );
    Ok(format!(
        "#!/bin/sh\n#SBATCH --job-name=schedarium\n#SBATCH --array=1-{shards}\n#SBATCH --output=schedarium-%A_%a.log\n\
         # Submit it again to finish what is missing. Then {afterwards}.\n\
         set -eu\ncd {here}\nexport RAYON_NUM_THREADS=\"${{SLURM_CPUS_PER_TASK:-1}}\"\n\
         exec {command} --shard=\"$SLURM_ARRAY_TASK_ID/{shards}\""
    ))
}
