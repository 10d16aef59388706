//! Finds the cheapest time in a week for a maintenance.

use crate::model::Result;
use crate::report::Report;
use crate::scenario::RunSpec;
use crate::scenario::windows::{Log, USUAL_STEP_HOURS, WindowSearch};
use crate::ui::shell::store::Store;
use crate::ui::usage::tables::heat_map;
use crate::what_if::maintenance::{HOURS, NODES};
use leptos::prelude::*;

fn start(store: Store, base: RunSpec) -> Result<()> {
    let Some(overview) = store.overview.get_untracked() else { return Ok(()) };
    let (clock, jobs) = (overview.recorded.clock, overview.recorded.report.value("jobs"));
    let delays = overview.delays.clone();
    let log = Log { clock, flow: overview.flow, jobs: jobs.unwrap_or(1.0), delays };
    let mut search = WindowSearch::new(&base, &log, USUAL_STEP_HOURS, None)?;
    store.with_crew("Trying the week's windows", async move |crew| {
        while let specs @ [_, ..] = &search.next()[..] {
            let mut reports = vec![Report::default(); specs.len()];
            crew.measure(specs, |position, report| report.map(|report| reports[position] = report))
                .await?;
            search.record(&reports).map_err(|error| error.to_string())?;
        }
        store.studies.update(|studies| studies.maintenance = Some(base));
        store.windows.set(Some(search));
        Ok(())
    });
    Ok(())
}

pub fn view(store: Store) -> AnyView {
    let first =
        store.studies.get_untracked().maintenance.unwrap_or_else(|| store.draft.get_untracked());
    let [nodes, hours] =
        [NODES, HOURS].map(|param| RwSignal::new(first.set.text(&param).to_owned()));
    let search =
        move |base| start(store, base).unwrap_or_else(|error| store.fail(error.to_string()));
    store.once_idle(move || {
        if let (Some(base), true) =
            (store.studies.get().maintenance, store.windows.with(Option::is_none))
        {
            search(base);
        }
    });
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let (draft, nodes) = (store.draft.get_untracked(), nodes.get_untracked());
        search(WindowSearch::base(&draft, Some(&nodes), hours.get_untracked().parse().ok()));
    };
    view! {
        <form class="panel study" on:submit=submit>
            <span>"Take out"</span>
            <input aria-label="Nodes to take out" required value=nodes.get_untracked() on:input=move |event| nodes.set(event_target_value(&event)) />
            <small>{NODES.help}</small>
            <span>"For hours"</span>
            <input type="number" aria-label="For hours" required min="0.01" step="any" value=hours.get_untracked() on:input=move |event| hours.set(event_target_value(&event)) />
            <small>{HOURS.help}" To try one date, open Maintenance among the settings."</small>
            <span></span>
            <span class="buttons"><button class="primary">"Find the cheapest time"</button></span>
        </form>
        <p class="verdict" role="status">{move || store.windows.with(|search| Some(search.as_ref()?.verdict()[..2].join(" ")))}</p>
        {move || store.windows.get().map(|search| answer(store, &search))}
    }
    .into_any()
}

fn answer(store: Store, search: &WindowSearch) -> AnyView {
    let cheapest = search.spec(search.cheapest().0);
    let base = store.studies.get_untracked().maintenance.and_then(|base| super::based_on(&base));
    let caveats =
        search.verdict().into_iter().skip(2).chain(base).map(|line| view! { <li>{line}</li> });
    view! {
        {heat_map(search.heat_map())}
        <ul class="findings">{caveats.collect_view()}</ul>
        <div class="buttons toolbar"><button on:click=move |_| store.open_run(cheapest.clone())>"Open the cheapest as a run"</button></div>
    }
    .into_any()
}
