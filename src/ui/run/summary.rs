//! The headline figures, with their change from the baseline, and the findings.

use crate::model::Note;
use crate::protocol::Scene;
use crate::report::Figure;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn summary(store: Store) -> AnyView {
    let contents = move |scene: Shared<Scene>| {
        let baseline = store.baseline().filter(|run| *run != scene && scene.spec.is_some());
        let (kind, name) = match &scene.spec {
            Some(spec) => ("Simulated", spec.label()),
            None => ("Recorded", "as the input states it".to_owned()),
        };
        let against = baseline.as_ref().map(|run| format!("changes are against {}", run.label()));
        let policy = store
            .overview
            .get()
            .and_then(|overview| overview.default_policy.clone())
            .filter(|_| scene.spec.is_none());
        let backtest = policy.map(|policy| view! { <button on:click=move |_| store.change(|_| ())>"Simulate it with "{policy}</button> });
        let figures = scene.report.figures.iter().filter(|figure| figure.headline);
        let tiles = figures.map(|figure| {
            tile(figure, baseline.as_ref().and_then(|run| run.report.value(&figure.key)))
        });
        view! {
            <h1 class="subject"><span class="badge" data-kind=kind>{kind}</span>{name}<small>{against}</small>{backtest}</h1>
            <div class="figures">{tiles.collect_view()}</div>
            <ul class="findings">{scene.report.findings.iter().map(|note| finding(store, note)).collect_view()}</ul>
        }
    };
    view! { <section class="summary">{move || store.shown.get().map(contents)}</section> }
        .into_any()
}

fn tile(figure: &Figure, baseline: Option<f64>) -> AnyView {
    let change = baseline.and_then(|before| figure.change_from(before)).map(widgets::change);
    view! {
        <div class="figure" title=figure.help.clone()>
            <span class="label">{figure.label.clone()}</span>
            <span><b>{figure.unit.format(figure.value)}</b>" "{change}</span>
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
    view! { <li>{note.message.clone()}" "{jump}</li> }.into_any()
}
