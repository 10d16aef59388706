//! `schedarium compare`.

use super::args::{CompareArgs, RunArgs};
use super::inputs::Opened;
use super::single::simulate;
use super::{parallel, print, save};
use crate::engine::{Comparison, RunView};
use crate::model::{Error, Result, Settings};
use crate::report::{Results, Section};
use crate::scenario::sweep::Sweep;
use crate::scenario::{self, Delays, RunSpec};
use serde_json::{Value, json};

/// Those named; or else those of the link; or else the usual policy, and with `all` every other that fits.
fn specs(opened: &Opened, args: &RunArgs, all: bool) -> Result<Vec<RunSpec>> {
    let saved = opened.link.as_ref().map_or(&[][..], |link| &link.scenario.runs);
    if args.policy.is_empty() && !saved.is_empty() {
        return Ok(saved.iter().map(|spec| args.over(spec)).collect());
    }
    let mut fitting: Vec<&str> = scenario::fitting_policies(&opened.session.dataset)?
        .iter()
        .map(|entry| entry.name)
        .collect();
    let usual = opened.session.dataset.simulable()?.policy;
    fitting.sort_by_key(|&name| name != usual);
    // The other policies do not read a configuration.
    let all = all && args.inputs.proposed.is_empty();
    fitting.retain(|&name| all && name != scenario::CUSTOM || name == usual);
    let names = if args.policy.is_empty() {
        fitting
    } else {
        args.policy.iter().map(String::as_str).collect()
    };
    let base = args.over(&opened.saved_run().cloned().unwrap_or_default());
    let mut specs: Vec<RunSpec> = names.into_iter().map(|name| base.under(name)).collect();
    // A setting that none of them takes is a mistake, and the check says which.
    if args.set.iter().any(|(key, _)| specs.iter().all(|spec| !spec.set.0.contains_key(key))) {
        opened.session.check(&RunSpec { set: base.set, ..specs[0].clone() })?;
    }
    specs.iter().try_for_each(|spec| opened.session.check(spec))?;
    // One what-if is compared with the same policy under no setting.
    if let [only] = &specs[..]
        && only.is_what_if()
    {
        specs.insert(0, only.unchanged());
    }
    Ok(specs)
}

fn views(
    opened: &Opened,
    args: &RunArgs,
    specs: &[RunSpec],
    recorded: bool,
) -> Result<Vec<RunView>> {
    if recorded && opened.session.dataset.recorded().is_none() {
        return Err(Error::input("the input records no history"));
    }
    if let Some(path) = &args.jobs {
        super::jobs_file::write(opened, specs, path)?;
    }
    let simulated = specs.iter().map(|spec| {
        let finished =
            parallel::with_ensemble(opened, simulate(opened, spec, false)?, args.ensemble)?;
        Ok(opened.session.view(finished.anonymised_if(opened.is_anonymous)))
    });
    recorded.then(|| Ok(opened.input_view())).into_iter().chain(simulated).collect()
}

/// The link's baseline: 0 for the recorded history, or a run counting from 1.
fn saved_baseline(opened: &Opened, args: &RunArgs) -> Option<usize> {
    if args.policy.is_empty() { opened.link.as_ref()?.scenario.baseline } else { None }
}

pub fn report(opened: &Opened, args: &RunArgs) -> Result<String> {
    let baseline = saved_baseline(opened, args).unwrap_or(1);
    let has_log = opened.session.dataset.recorded().is_some();
    let specs = if has_log && opened.session.dataset.simulable().is_err() {
        Vec::new()
    } else {
        specs(opened, args, !has_log)?
    };
    let mut views = views(opened, args, &specs, has_log || baseline == 0)?;
    views[0].forecast = super::forecast::of_link(opened, args)?;
    let comparison = Comparison {
        baseline: if has_log { baseline.min(specs.len()) } else { baseline.saturating_sub(1) },
        shown: views.len() - 1,
        runs: views.iter().collect(),
    };
    Ok(comparison.report(&opened.title(), None, &[], super::advise::of_link(opened)?.as_ref()))
}

/// The report on a study, with the run that it chose beside that policy under no setting.
pub fn report_of(
    opened: &Opened,
    args: &RunArgs,
    chosen: RunSpec,
    studies: &[Section],
) -> Result<String> {
    let specs = [RunSpec { set: Settings::default(), ..chosen.clone() }, chosen];
    let views = views(opened, args, &specs, opened.session.dataset.recorded().is_some())?;
    let runs: Vec<&RunView> = views.iter().collect();
    let comparison = Comparison { baseline: runs.len() - 2, shown: runs.len() - 1, runs };
    Ok(comparison.report(&opened.title(), None, studies, None))
}

fn noise_json(repeats: &Results, cell: usize, baseline: usize) -> Value {
    let figure = |key: &str| json!({ "values": repeats.values(cell, key), "within_noise": repeats.is_within_noise(cell, baseline, key) });
    repeats.main_metrics().map(|metric| (metric.key.clone(), figure(&metric.key))).collect()
}

pub fn compare(opened: &Opened, args: &CompareArgs, json: bool) -> Result<String> {
    let (specs, wanted) = (
        specs(opened, &args.run, true)?,
        args.baseline.or(saved_baseline(opened, &args.run)).unwrap_or(1),
    );
    if wanted > specs.len() {
        return Err(Error::usage(format!(
            "--baseline must be from 0, the recorded history, to {}",
            specs.len()
        )));
    }
    let extra = usize::from(args.recorded || wanted == 0);
    let views = views(opened, &args.run, &specs, extra == 1)?;
    let comparison = Comparison {
        baseline: wanted + extra - 1,
        shown: views.len() - 1,
        runs: views.iter().collect(),
    };
    let repeat = |seeds| {
        let sweep = Sweep::repeats(&specs, seeds, Delays::of(&opened.session.dataset).usual)?;
        parallel::sweep(opened, &sweep, &(0..sweep.runs.len()).collect::<Vec<_>>())
    };
    let (repeats, repeated_baseline) =
        (args.seeds.map(repeat).transpose()?, wanted.saturating_sub(1));
    let noise = repeats.as_ref().map(|repeats| repeats.noise_table(repeated_baseline));
    if let Some(path) = &args.report {
        save(path, comparison.report(&opened.title(), noise.as_ref(), &[], None).as_bytes())?;
    }
    if json {
        let run = |(position, view): (usize, &RunView)| {
            let cell = position.checked_sub(extra);
            let mut run = cell.map_or_else(
                || view.report.to_json(),
                |cell| view.report.to_json_with(&specs[cell].set, specs[cell].seed),
            );
            repeats.iter().zip(cell).for_each(|(repeats, cell)| {
                run["repeats"] = noise_json(repeats, cell, repeated_baseline)
            });
            run
        };
        return Ok(format!(
            "{:#}",
            json!({ "runs": views.iter().enumerate().map(run).collect::<Vec<_>>(), "baseline": comparison.baseline })
        ));
    }
    let mut text = views.last().map(|view| print::diff(&view.report)).unwrap_or_default();
    text.extend([&comparison.metrics()].into_iter().chain(&noise).map(print::grid));
    if views.len() == 2 {
        text.extend(comparison.winners_and_losers(1 - comparison.baseline).iter().map(print::grid));
    }
    Ok(text)
}
