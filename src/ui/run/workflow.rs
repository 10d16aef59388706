//! A workflow's graph at the playhead, and its plans by makespan and cost.

use crate::draw::graph;
use crate::draw::plot::{Axis, Curve, Plot, Point};
use crate::model::JobId;
use crate::model::units::Unit;
use crate::protocol::{Scene, Selection};
use crate::report::metric::{COST, MAKESPAN};
use crate::report::palette;
use crate::scenario::RunSpec;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use crate::ui::studies::figure;
use leptos::prelude::*;

const GRAPH_HEIGHT: f64 = 220.0;
/// The setting that picks a plan from the front.
const POINT: &str = "point";

pub fn panels(store: Store) -> AnyView {
    let plans = Memo::new(move |_| plans(store));
    let has_plans = Memo::new(move |_| plans.with(Option::is_some));
    let choose = Callback::new(move |point| open_point(store, point));
    view! {
        <div class="sketches">
            {graph_panel(store)}
            {move || has_plans.get().then(|| figure::plot(plans, "click a point to open it", Some(choose)))}
        </div>
    }
    .into_any()
}

fn graph_panel(store: Store) -> AnyView {
    let activity = Memo::new(move |_| {
        store.snapshot.get().map(|snapshot| snapshot.moment.graph.clone()).unwrap_or_default()
    });
    let draw = move |width| {
        let scene = store.shown.get()?;
        let graph = scene.graph.as_ref()?;
        let is_selected =
            |job: JobId| !graph.grouped && store.selection.get() == Some(Selection::Job(job));
        let selected = graph.nodes.iter().position(|node| is_selected(node.job));
        Some(graph::svg(graph, &activity.get(), selected, [width, GRAPH_HEIGHT]))
    };
    let select = move |node: usize| {
        let job = store
            .shown
            .get_untracked()
            .and_then(|scene| Some(scene.graph.as_ref()?.nodes.get(node)?.job));
        store.selection.set(job.map(Selection::Job));
    };
    let grouped = store.scene_memo(|scene| scene.graph.as_ref().is_some_and(|graph| graph.grouped));
    let legend = move || {
        let keys = graph::LEGEND.into_iter().take(if grouped.get() { 3 } else { 4 });
        widgets::legend(keys.map(|(name, colour)| (name.to_owned(), colour)))
    };
    view! {
        <section class="panel sketch choosable graph">
            <div class="heading"><h2>"Graph"</h2><small>{move || grouped.get().then_some("grouped")}</small>{legend}</div>
            {figure::picture(draw, select)}
        </section>
    }
    .into_any()
}

fn place(scene: &Scene) -> Option<[f64; 2]> {
    Some([scene.report.of(MAKESPAN)?, scene.report.of(COST)?])
}

/// The search whose front is drawn, and the schedules that are not on it.
fn sources(store: Store) -> (Option<Shared<Scene>>, Vec<Shared<Scene>>) {
    let mut scenes: Vec<_> = store.recorded.get().into_iter().collect();
    scenes.extend(store.runs.get());
    let search =
        scenes.iter().cloned().chain(store.shown.get()).rfind(|scene| !scene.front.is_empty());
    let is_on_front =
        |scene: &Scene| scene.spec.as_ref().is_some_and(|spec| spec.set.0.contains_key(POINT));
    scenes.retain(|scene| place(scene).is_some() && !is_on_front(scene));
    (search, scenes)
}

fn plans(store: Store) -> Option<Plot> {
    let ((search, scenes), shown) = (sources(store), store.shown.get()?);
    let chosen = shown.spec.as_ref().and_then(|spec| spec.set.0.get(POINT)?.parse().ok());
    let front = search.map(|search| {
        let point = |(&at, number): (&[f64; 2], usize)| Point {
            at,
            marked: chosen == Some(number),
            spread: None,
            quartiles: None,
        };
        Curve {
            name: "front".into(),
            colour: palette::GREY,
            points: search.front.iter().zip(1..).map(point).collect(),
        }
    });
    let single = |(scene, colour): (&Shared<Scene>, _)| Curve {
        name: scene.label(),
        colour,
        points: place(scene)
            .map(|at| Point { at, marked: scene.id == shown.id, spread: None, quartiles: None })
            .into_iter()
            .collect(),
    };
    let singles = scenes.iter().zip(palette::CATEGORIES.into_iter().cycle()).map(single);
    let axis = |label, unit, key| {
        Some(Axis {
            rules: vec![("bound".into(), shown.report.value(key)?)],
            ..Axis::new(label, unit)
        })
    };
    let axes = [
        axis("Makespan", shown.clock.unit(), "lower_bound.makespan_s")?,
        axis("Cost", Unit::Count, "lower_bound.cost")?,
    ];
    Some(Plot { title: "Plans".into(), axes, curves: front.into_iter().chain(singles).collect() })
        .filter(|plot| !plot.curves.is_empty())
}

fn open_point(store: Store, point: usize) {
    let (search, scenes) = untrack(|| sources(store));
    match point.checked_sub(search.as_ref().map_or(0, |search| search.front.len())) {
        Some(single) => {
            if let Some(scene) = scenes.get(single) {
                store.show(scene.clone());
            }
        }
        None => store.change(|spec| {
            *spec = RunSpec {
                digest: None,
                ..search.and_then(|search| search.spec.clone()).unwrap_or_default()
            };
            spec.set.set(POINT, point + 1);
        }),
    }
}
