//! The cumulative distribution of any job column, for the runs that are compared.

use super::figure;
use crate::draw::plot::Plot;
use crate::draw::standalone;
use crate::protocol::{Reply, Wanted};
use crate::ui::sharing::downloads;
use crate::ui::shell::feeds::latest;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn view(store: Store) -> AnyView {
    let key = Memo::new(move |_| store.studies.with(|studies| studies.distribution.clone()));
    let is_log = Memo::new(move |_| store.studies.with(|studies| studies.log_distribution));
    let answer = RwSignal::new(Ok(None::<Plot>));
    let request = move || {
        store.comparison(Wanted::Distribution(Some(key.get()).filter(|key| !key.is_empty())?))
    };
    latest(store, request, move |_, (reply, _)| match reply {
        Reply::Plot(plot) => _ = answer.try_set(Ok(Some(*plot))),
        Reply::Failed(error) => _ = answer.try_set(Err(format!("Not drawn: {error}."))),
        _ => {}
    });
    let plot = Memo::new(move |_| {
        let mut plot = answer.get().ok()?.filter(|_| !key.get().is_empty())?;
        plot.axes[0].is_log = is_log.get();
        Some(plot)
    });
    let is_drawn = Memo::new(move |_| plot.with(Option::is_some));
    let columns = store.scene_memo(|scene| scene.numbers.clone());
    let picker = move || {
        let options = columns
            .get()
            .into_iter()
            .map(|[key, label]| (key, format!("Distribution of: {label}")));
        let options = [(String::new(), "Draw a distribution…".into())].into_iter().chain(options);
        let choose = move |key| store.studies.update(|studies| studies.distribution = key);
        widgets::select("Distribution", options.collect(), key.into(), choose)
    };
    let save = move |_| {
        let svg = plot.get_untracked().map(|plot| plot.svg_for_print());
        let name = downloads::file_name(store, None, "distribution.svg");
        downloads::save(store, &name, standalone(&svg.unwrap_or_default()).as_bytes());
    };
    let set_log = move |on| store.studies.update(|studies| studies.log_distribution = on);
    view! {
        <div class="buttons toolbar">
            {picker}
            {move || is_drawn.get().then(|| widgets::checkbox("Logarithmic".into(), is_log.into(), set_log))}
            <small role="status">{move || answer.get().err().filter(|_| !key.get().is_empty())}</small>
            <span class="controls" hidden=move || !is_drawn.get()><button on:click=save>"Save as SVG"</button></span>
        </div>
        {move || is_drawn.get().then(|| figure::plot(plot, "", None))}
    }
    .into_any()
}
