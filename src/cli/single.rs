//! The commands that make one run: `run`, `explain`, `link` and `export`.

use super::args::RunArgs;
use super::inputs::Opened;
use super::{compare, png, print, progress, save};
use crate::analysis;
use crate::engine::{self, Explaining, Finished, RunView};
use crate::kinds::registry;
use crate::model::{Error, Result};
use crate::report::metric::VIOLATIONS;
use crate::scenario::link::Link;
use crate::scenario::{self, RunSpec, Scenario};

pub fn simulate(opened: &Opened, spec: &RunSpec, explains: bool) -> Result<Finished> {
    let mut running = opened.session.start(spec)?.keeping_checkpoints(explains);
    let bar = progress::Bar::new("simulating");
    while !running.advance() {
        opened.may_go_on()?;
        bar.follow(running.progress()).then(|| running.take_best());
    }
    running.finish()
}

/// The ensemble is left out where no figure is shown.
fn simulate_and_save(opened: &Opened, args: &RunArgs, with_figures: bool) -> Result<Finished> {
    let mut finished = simulate(opened, &args.spec(opened.saved_run())?, false)?;
    if with_figures {
        finished = super::parallel::with_ensemble(opened, finished, args.ensemble)?;
    }
    save_jobs(args, finished.anonymised_if(opened.is_anonymous))
}

fn save_jobs(args: &RunArgs, finished: Finished) -> Result<Finished> {
    if let Some(path) = &args.jobs {
        save(path, &engine::write_table(finished.prepared.kind, "jobs", &finished.replay)?)?;
    }
    Ok(finished)
}

pub fn run(opened: &Opened, args: &RunArgs, json: bool) -> Result<String> {
    let report = simulate_and_save(opened, args, true)?.report;
    let text = print::report(&report, json);
    if report.of(VIOLATIONS) > Some(0.0) {
        super::emit(text.as_bytes())?;
        return Err(Error::input("the run failed its audit; this is a fault in Schedarium"));
    }
    Ok(text)
}

/// Whether the input itself is meant, and no simulation of it.
pub fn means_input(opened: &Opened, args: &RunArgs) -> bool {
    let dataset = &opened.session.dataset;
    let has_own = dataset.recorded().is_some() || dataset.simulable().is_err();
    has_own && !args.asks_for_a_run() && opened.saved_run().is_none()
}

pub fn explain(
    opened: &Opened,
    args: &RunArgs,
    name: &str,
    recorded: bool,
    json: bool,
) -> Result<String> {
    let explanation = match (recorded, opened.session.dataset.recorded()) {
        (true, None) => return Err(Error::input("the input records no history")),
        (true, Some(replay)) => {
            let job = replay.workload.find(name)?;
            let replay = if opened.is_anonymous { replay.anonymised() } else { replay };
            analysis::evidence(&replay, job, opened.session.dataset.kind.why_pending(&replay, job))
        }
        (false, _) => {
            let finished = simulate(opened, &args.spec(opened.saved_run())?, true)?;
            let job = finished.replay.workload.find(name)?;
            let Finished { replay, checkpoints, .. } =
                save_jobs(args, finished.anonymised_if(opened.is_anonymous))?;
            let mut explaining = Explaining::new(&replay, &checkpoints, job)?;
            explaining.advance(i64::MAX);
            explaining.explanation()
        }
    };
    let sentences =
        explanation.sentences.iter().map(|sentence| format!("\n- {}", print::plain(sentence)));
    Ok(if json {
        format!("{:#}", serde_json::json!(explanation))
    } else {
        format!("Job {}{}", print::plain(&explanation.job), sentences.collect::<String>())
    })
}

/// The runs are simulated, because a link carries their digests. Without options, a scenario keeps all of its own.
pub fn link(opened: &Opened, args: &RunArgs, embeds: bool) -> Result<Link> {
    let (dataset, is_plain) = (&opened.session.dataset, !args.asks_for_a_run());
    if embeds && opened.is_anonymous {
        return Err(Error::usage(
            "an embedded file keeps its names; leave out --embed or --anonymise",
        ));
    }
    if opened.is_anonymous && opened.saved_run().is_some_and(|run| !run.proposed.is_empty()) {
        return Err(Error::usage(
            "a link holds the proposed lines, with their names; leave out --anonymise",
        ));
    }
    let inputs =
        if embeds { opened.session.embedded_inputs()? } else { opened.session.inputs.clone() };
    let period = opened.session.period.clone();
    if let Some(saved) = &opened.link
        && is_plain
        && args.jobs.is_none()
    {
        let runs = saved
            .scenario
            .runs
            .iter()
            .map(|spec| Ok(simulate(opened, spec, false)?.prepared.spec))
            .collect::<Result<_>>()?;
        return Ok(Link {
            scenario: Scenario { inputs, runs, period, ..saved.scenario.clone() },
            ..saved.clone()
        });
    }
    let only_shown = is_plain && (dataset.simulable().is_err() || dataset.record().is_some());
    let runs = if only_shown {
        Vec::new()
    } else {
        vec![simulate_and_save(opened, args, false)?.prepared.spec]
    };
    Ok(Link {
        shown: runs.len(),
        scenario: Scenario { inputs, runs, baseline: None, period },
        view: None,
    })
}

pub fn export(opened: &Opened, args: &RunArgs, name: &str) -> Result<Vec<u8>> {
    let name = engine::find_output(name)?;
    let is_table = registry::exports().any(|export| export.name == name);
    let view: RunView = match name {
        "scenario" => {
            let mut files = opened.link.iter().flat_map(|link| link.scenario.files());
            let embeds = files.any(|file| file.contents.is_some()) && !opened.is_anonymous;
            return Ok(scenario::file::write(&link(opened, args, embeds)?)?.into());
        }
        "report" => return Ok(compare::report(opened, args)?.into()),
        _ if means_input(opened, args) => opened.input_view(),
        // A table needs no timeline, which takes as long to lay out as the run does.
        _ if is_table => {
            let Finished { prepared, replay, .. } = simulate_and_save(opened, args, false)?;
            return engine::write_table(prepared.kind, name, &replay);
        }
        _ => opened.session.view(simulate_and_save(opened, args, name.starts_with("metrics"))?),
    };
    let file = view.output(name, None)?;
    if name.ends_with("png") { png::render(&file) } else { Ok(file) }
}
