//! The headline figures, with their change from the baseline, and the findings.

use super::store::{Shared, Store};
use crate::model::units::{Unit, decimals};
use crate::model::{Better, Figure, Note};
use crate::protocol::Scene;
use leptos::prelude::*;

pub fn summary(store: Store) -> AnyView {
    let contents = move |scene: Shared<Scene>| {
        let baseline = store.baseline().filter(|run| *run != scene);
        let (kind, name) = match &scene.spec {
            Some(spec) => ("Simulated", spec.label()),
            None => ("Recorded", "as the input states it".to_owned()),
        };
        let against = baseline
            .as_ref()
            .and_then(|run| run.spec.as_ref())
            .map(|spec| format!("changes are against {}", spec.label()));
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
    let change = baseline.filter(|&before| before != figure.value).map(|before| {
        let rose = figure.value > before;
        let size = match figure.unit {
            Unit::Percent => format!("{} points", decimals((figure.value - before).abs(), 2)),
            unit if before == 0.0 => unit.format(figure.value),
            _ => {
                let percent = (100.0 * (figure.value / before - 1.0)).abs();
                format!("{}%", decimals(percent, usize::from(percent < 10.0)))
            }
        };
        let verdict = match (figure.better, rose) {
            (Better::Neither, _) => "change",
            (Better::Higher, true) | (Better::Lower, false) => "change better",
            _ => "change worse",
        };
        view! { <span class=verdict>{format!("{}{size}", if rose { "+" } else { "−" })}</span> }
    });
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
