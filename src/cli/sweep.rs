//! `schedarium sweep` and `merge`, with shards and the job script that runs them on Slurm.

use super::args::{Inputs, SweepArgs};
use super::drawing::{Cell, Drawing};
use super::inputs::Opened;
use super::{parallel, print, save};
use crate::model::{Error, Result};
use crate::report::Results;
use crate::scenario::Delays;
use crate::scenario::sweep::{self, Sweep};
use std::ffi::OsString;
use std::path::PathBuf;

/// Well under Slurm's default `MaxArraySize`, 1001.
pub const USUAL_SHARDS: usize = 100;

/// Inputs that do not combine, but can each be simulated alone, are several traces.
pub fn open_traces(inputs: &Inputs) -> Result<Vec<Opened>> {
    super::open_and_warn(inputs).map(|opened| vec![opened]).or_else(|error| {
        let alone = |path: &PathBuf| {
            let opened =
                super::open_and_warn(&Inputs { inputs: vec![path.clone()], ..inputs.clone() })
                    .ok()?;
            opened.session.dataset.simulable().is_ok().then_some(opened)
        };
        let several = inputs.inputs.len() > 1;
        several.then(|| inputs.inputs.iter().map(alone).collect()).flatten().ok_or(error)
    })
}

pub fn sweep(traces: &[Opened], args: &SweepArgs, json: bool) -> Result<String> {
    let opened = &traces[0];
    let vary =
        args.vary.iter().map(|(key, values)| Ok((key.trim().to_owned(), sweep::values(values)?)));
    let base = args.run.spec(opened.saved_run())?;
    let mut sweep = Sweep::new(
        &opened.session.inputs,
        &base,
        vary.collect::<Result<_>>()?,
        args.seeds,
        &Delays::of(&opened.session.dataset),
        |spec, policy| Some(spec.under(policy)),
    )?;
    let each = sweep.runs.len();
    let input_of = |run: usize| &traces[run / each];
    if traces.len() > 1 {
        if args.run.jobs.is_some() {
            return Err(Error::usage("--jobs takes one trace at a time"));
        }
        let name = |(opened, number): (&Opened, usize)| match opened.session.example {
            _ if opened.is_anonymous => format!("trace{number}"),
            Some(example) => example.name.into(),
            None => opened.title(),
        };
        let inputs: Vec<_> = traces.iter().flat_map(|it| it.session.inputs.clone()).collect();
        sweep = sweep.on_each(traces.iter().zip(1..).map(name).collect(), &inputs)?;
    }
    if let Some(shards) = args.slurm {
        if args.run.jobs.is_some() {
            return Err(Error::usage(
                "the shards of a job array would all write to the one --jobs file; leave it out",
            ));
        }
        sweep
            .runs
            .iter()
            .enumerate()
            .try_for_each(|(run, spec)| input_of(run).session.check(spec))?;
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
            let mut results = Results::new(sweep.grid.clone());
            for own in positions.chunk_by(|a, b| a / each == b / each) {
                results = results.merge(parallel::sweep(input_of(own[0]), &sweep, own)?)?;
            }
            path.into_iter().try_for_each(|path| keep(&results, path))?;
            results
        }
    };
    if let Some(path) = &args.run.jobs {
        let specs: Vec<_> =
            positions.iter().map(|&position| sweep.runs[position].clone()).collect();
        super::jobs_file::write(opened, &specs, path)?;
    }
    let cell = |cell: usize| {
        let (run, values) = (cell * sweep.grid.seeds, sweep.grid.values(cell).map(|value| value.1));
        (values.collect::<Vec<_>>().join(", "), input_of(run), &sweep.runs[run])
    };
    show(&results, &Vec::from_iter((0..sweep.grid.cells()).map(cell)), &args.drawing, json)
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
    show(results, &[], drawing, json)
}

fn show(results: &Results, cells: &[Cell], drawing: &Drawing, json: bool) -> Result<String> {
    drawing.write(results, cells)?;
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
