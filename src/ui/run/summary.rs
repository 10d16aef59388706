//! The headline figures, with their change from the baseline, and the findings.

use super::period;
use crate::model::Note;
use crate::model::units::counted;
use crate::protocol::Scene;
use crate::report::{Figure, Report};
use crate::ui::scenario::configuration;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use leptos::prelude::*;

const MADE_TO_FIT: &str = "No nodes were given, so the cluster was made large enough for every job \
    to start at once. That is why another policy or more nodes cannot shorten a wait. Drop a list of \
    your nodes, or enter their real number under Cluster.";

const OF_ALL_SEEDS: &str = "From the simulated baseline to this what-if, over the jobs that start in \
    both. The other figures and the pictures are of one seed.";

pub fn summary(store: Store) -> AnyView {
    let contents = move |scene: Shared<Scene>| {
        let baseline = store.baseline().filter(|run| *run != scene && scene.spec.is_some());
        let (kind, name) = match &scene.spec {
            Some(spec) => ("Simulated", spec.label()),
            None => ("Recorded", "as the input states it".to_owned()),
        };
        let against = baseline.as_ref().map(|run| format!("changes are against {}", run.label()));
        let overview = store.overview.get();
        let policy = match (&overview, &scene.spec) {
            (Some(overview), None) => overview.default_policy.clone(),
            _ => None,
        };
        let backtest = policy.map(|policy| view! { <button on:click=move |_| store.change(|_| ())>"Simulate it with "{policy}</button> });
        let period = period::line(store, &scene);
        view! {
            <h1 class="subject"><span class="badge" data-kind=kind>{kind}</span>{name}<small>{against}</small>{backtest}</h1>
            {move || figures(store, &scene, baseline.as_deref())}
            {period}
        }
    };
    view! { <section class="summary">{move || store.shown.get().map(contents)}</section> }
        .into_any()
}

/// They change as the run's ensemble grows.
fn figures(store: Store, scene: &Scene, baseline: Option<&Scene>) -> AnyView {
    let report = store.report(scene);
    // An ensemble has a baseline of its own, whether or not that is among the runs.
    let own = Report { digest: report.baseline_digest.clone(), ..Report::default() };
    let baseline = baseline.map_or(&own, |run| &run.report);
    let headline = report.figures.iter().filter(|figure| figure.headline);
    let tiles = headline.map(|figure| tile(figure, &report, baseline));
    let is_made_to_fit = store.overview.get().is_some_and(|overview| overview.cluster_is_assumed)
        && report.findings.iter().any(|note| note.code == "no-contention");
    let is_said = |note: &&Note| is_made_to_fit && note.code == "roomy-assumed-cluster";
    let findings = report.findings.iter().filter(|note| !is_said(note));
    let runs_left = store.runs_left(scene);
    let refining = (runs_left > 0).then(|| {
        let left = counted(runs_left as f64, "more run");
        view! { <li class="refining">"Trying other seeds, to see how sure this is: "{left}"."</li> }
    });
    view! {
        {is_made_to_fit.then(|| view! { <p class="caveat">{MADE_TO_FIT}</p> })}
        <div class="figures">{tiles.collect_view()}</div>
        <ul class="findings">{refining}{findings.map(|note| finding(store, note)).collect_view()}</ul>
        {configuration::effect(store, &report)}
    }
    .into_any()
}

fn tile(figure: &Figure, report: &Report, baseline: &Report) -> AnyView {
    let (text, change) = (report.text_of(figure, baseline), report.change_of(figure, baseline));
    let (label, help) = match report.value("effect.seeds") {
        Some(seeds) if text != figure.unit.format(figure.value) => {
            (format!("{} of {}", figure.label, counted(seeds, "seed")), OF_ALL_SEEDS.to_owned())
        }
        _ => (figure.label.clone(), figure.help.clone()),
    };
    view! {
        <div class="figure" tabindex="0" role="group" aria-label=label.clone() aria-description=help.clone() data-help=help.clone()>
            <span class="label">{label.clone()}</span>
            <span><b>{text}</b>" "{change.map(widgets::change)}</span>
        </div>
    }
    .into_any()
}

fn finding(store: Store, note: &Note) -> AnyView {
    let jump = note.at.map(|time| {
        let go = move |_| {
            store.playing.set(false);
            store.jump(time);
        };
        view! { <button class="link" on:click=go>"Go there"</button> }
    });
    view! { <li data-code=note.code.to_string()>{note.message.clone()}" "{jump}</li> }.into_any()
}
