//! `schedarium plan`.

use super::args::PlanArgs;
use super::inputs::Opened;
use super::{parallel, print, save};
use crate::draw::standalone;
use crate::model::Result;
use crate::scenario::sizing::{Repeats, Sizing};
use crate::scenario::{Delays, Goal};
use serde_json::{Value, json};

pub fn plan(opened: &Opened, args: &PlanArgs, json: bool) -> Result<String> {
    let base = args.run.spec(opened.saved_run())?;
    let mut sizing = Sizing::new(
        Goal::parse(&args.goal)?,
        &base,
        &opened.session.sizes(),
        args.group.as_deref(),
        &Delays::of(&opened.session.dataset),
    )?;
    while let sizes @ [_, ..] = &sizing.next()[..] {
        let specs: Vec<_> = sizes.iter().map(|&size| sizing.spec(size)).collect();
        let reports = parallel::measure(opened, &specs);
        sizes.iter().zip(reports).try_for_each(|(&size, report)| sizing.record(size, report))?;
    }
    for outcome in parallel::measure(opened, &sizing.repeat_specs()) {
        sizing.record_repeat(outcome);
    }
    if let Some((path, (plot, _))) = args.svg.as_ref().zip(sizing.plot(args.price)) {
        save(path, standalone(&plot.svg_for_print()).as_bytes())?;
    }
    if let Some(path) = &args.run.jobs {
        let specs: Vec<_> =
            sizing.best().map_or_else(|| vec![base.clone()], |size| vec![sizing.spec(size)]);
        super::jobs_file::write(opened, &specs, path)?;
    }
    if !json {
        return Ok(
            print::grid(&sizing.table(args.price)) + &print::plain(&sizing.verdict().join(" "))
        );
    }
    let runs = sizing.tried.iter().filter_map(|(&size, report)| {
        let mut run = report.as_ref()?.to_json_with(&sizing.spec(size).set, base.seed);
        (run["size"], run["meets_goal"]) = (json!(size), json!(sizing.meets(size)));
        Some(run)
    });
    let (size, findings): (_, Value) = (
        sizing.best(),
        sizing
            .verdict()
            .into_iter()
            .map(|message| json!({ "code": "sizing", "message": message }))
            .collect(),
    );
    let cost = size.zip(args.price).map(|(size, price)| size as f64 * price);
    let repeats = sizing.repeats().map(|Repeats { seeds, met, range: [low, high] }| {
        json!({ "seeds": seeds, "met": met, "low": low, "high": high })
    });
    let document = json!({ "goal": args.goal, "setting": sizing.key, "met": size.is_some(), "size": size, "cost": cost, "repeats": repeats, "findings": findings, "runs": runs.collect::<Value>() });
    Ok(format!("{document:#}"))
}
