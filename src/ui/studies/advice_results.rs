//! What a search for advice found: its figures, its options, and how sure they are.

use super::advice::Advised;
use super::figure;
use crate::model::units::number;
use crate::scenario::advice::AdvisedOption;
use crate::ui::sharing::downloads;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn view(store: Store, answer: Shared<Advised>) -> AnyView {
    let advice = &answer.named;
    let plot = advice.plot.clone().map(|(plot, runs)| {
        let open = Callback::new(move |point: usize| store.open_run(runs[point].clone()));
        figure::plot(
            Memo::new(move |_| Some(plot.clone())),
            "click a point to open its run",
            Some(open),
        )
    });
    let options = advice.options.iter().zip(1..).map(|(own, place)| option(store, own, place));
    let notes = advice.notes.iter().map(|note| view! { <li>{note.message.clone()}</li> });
    view! {
        {widgets::table(&advice.table())}
        {plot}
        {options.collect_view()}
        <section class="panel option"><h2>"How sure this is"</h2><ul>{notes.collect_view()}</ul></section>
    }
    .into_any()
}

fn option(store: Store, option: &AdvisedOption, place: usize) -> AnyView {
    let lines = [&option.patch[..], &option.commands].concat();
    let save = option.file.clone().filter(|_| !option.patch.is_empty()).map(|file| {
        let name = store.overview.get_untracked().and_then(|own| own.configuration.clone()).unwrap_or_default();
        let (label, saved_as) = (format!("Save {name}"), format!("option-{place}-{name}"));
        let save = move |_| downloads::save(store, &saved_as, file.as_bytes());
        view! { <button aria-label=format!("{label} of option {place}") on:click=save>{label.clone()}</button> }
    });
    let (run, price) = (
        option.run.clone(),
        (option.price > 0.0).then(|| format!(", for {}", number(option.price))),
    );
    view! {
        <section class="panel option">
            <div class="heading">
                <h2>{format!("Option {place}{}", price.unwrap_or_default())}</h2>
                <span class="controls">
                    {save}
                    <button aria-label=format!("Open as a run: option {place}") on:click=move |_| store.open_run(run.clone())>"Open as a run"</button>
                </span>
            </div>
            <ul>{option.changes.iter().map(|sentence| view! { <li>{sentence.clone()}</li> }).collect_view()}</ul>
            <p class="hint">{option.side_effects.join(" ")}</p>
            {(!lines.is_empty()).then(|| widgets::patch(lines.iter()))}
        </section>
    }
    .into_any()
}
