//! A sweep's results as lines, a heat map and a table.

use super::figure;
use crate::draw::{self, standalone};
use crate::report::Results;
use crate::ui::sharing::downloads;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use crate::view::Studies;
use leptos::prelude::*;

pub fn view(store: Store, can_run: bool) -> AnyView {
    let chosen = Memo::new(move |_| store.studies.with(|studies| studies.figure.clone()));
    let as_map = Memo::new(move |_| store.studies.with(|studies| studies.heat_map));
    fn with<T>(store: Store, read: impl FnOnce(&Results) -> Option<T>) -> Option<T> {
        store.results.with(|results| read(results.as_ref()?))
    }
    let metrics = Memo::new(move |_| {
        with(store, |results| Some(results.metrics.clone())).unwrap_or_default()
    });
    let metric = Memo::new(move |_| {
        with(store, |results| {
            results
                .metrics
                .iter()
                .find(|figure| figure.key == chosen.get())
                .or(results.main_metrics().next())
                .cloned()
        })
    });
    let [is_log, as_boxes] = [|it: &Studies| it.log, |it: &Studies| it.boxes]
        .map(|read: fn(&Studies) -> bool| Memo::new(move |_| store.studies.with(read)));
    let lines = Memo::new(move |_| {
        let draw = if as_boxes.get() { draw::results::boxes } else { draw::results::lines };
        let (mut plot, cells) = with(store, |results| draw(results, &metric.get()?))?;
        plot.axes[1].is_log = is_log.get();
        Some((plot, cells))
    });
    let has_two_keys =
        Memo::new(move |_| with(store, |results| Some(results.grid.vary.len() == 2)) == Some(true));
    let shows_map = Memo::new(move |_| as_map.get() && has_two_keys.get());
    let heat_map =
        move |width| with(store, |results| draw::results::heat_map(results, &metric.get()?, width));
    let open = move |cell: usize| {
        let seeds = untrack(|| with(store, |results| Some(results.grid.seeds))).unwrap_or(1);
        if let Some(spec) =
            store.resources.with_value(|resources| resources.swept.get(cell * seeds).cloned())
        {
            store.open_run(spec);
        }
    };
    let choose = Callback::new(move |point: usize| {
        if let Some((_, cells)) = lines.get_untracked() {
            open(cells[point]);
        }
    });
    let picture = move || {
        if shows_map.get() {
            return view! { <section class="panel" class:choosable=can_run>{figure::picture(heat_map, open)}</section> }.into_any();
        }
        let hint = if can_run { "click a point to open its run" } else { "" };
        figure::plot(Memo::new(move |_| Some(lines.get()?.0)), hint, can_run.then_some(choose))
    };
    let picker = move || {
        let key = Signal::derive(move || metric.get().map(|figure| figure.key).unwrap_or_default());
        widgets::select(
            "Figure",
            metrics.get().into_iter().map(|figure| (figure.key, figure.label)).collect(),
            key,
            move |key| store.studies.update(|studies| studies.figure = key),
        )
    };
    let save_json = move |_| {
        if let Some(text) = with(store, |results| Some(serde_json::json!(results).to_string())) {
            downloads::save(
                store,
                &downloads::file_name(store, None, "sweep.json"),
                text.as_bytes(),
            );
        }
    };
    let save_csv = move |_| {
        if let Some(bytes) = with(store, |results| crate::export::tidy(results).ok()) {
            downloads::save(store, &downloads::file_name(store, None, "sweep.csv"), &bytes);
        }
    };
    let save_svg = move |_| {
        let svg = if shows_map.get() {
            heat_map(900.0)
        } else {
            lines.get().map(|lines| lines.0.svg_for_print())
        };
        downloads::save(
            store,
            &downloads::file_name(store, None, "sweep.svg"),
            standalone(&svg.unwrap_or_default()).as_bytes(),
        );
    };
    let progress = move || {
        with(store, |results| {
            Some(format!("{} of {} runs", results.runs.len(), results.grid.runs()))
        })
    };
    view! {
        <div class="buttons toolbar">
            {picker}
            {move || has_two_keys.get().then(|| widgets::checkbox("Heat map".into(), as_map.into(), move |on| store.studies.update(|studies| studies.heat_map = on)))}
            {widgets::checkbox("Logarithmic".into(), is_log.into(), move |on| store.studies.update(|studies| studies.log = on))}
            {widgets::checkbox("Boxes".into(), as_boxes.into(), move |on| store.studies.update(|studies| studies.boxes = on))}
            <small>{progress}". "{move || super::based_on(&store.studies.get().sweep?.base)}</small>
            <span class="controls"><button on:click=save_svg>"Save as SVG"</button><button on:click=save_csv>"Save as CSV"</button><button on:click=save_json>"Save as JSON"</button></span>
        </div>
        {picture}
        {move || with(store, |results| (results.grid.cells() <= 500).then(|| widgets::table(&results.table())))}
    }
    .into_any()
}
