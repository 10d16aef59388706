//! The right column, and the tooltip: facts about what is selected or pointed at.

use super::explanation;
use crate::model::Span;
use crate::protocol::{Card, Question, Selection};
use crate::report::{Figure, Report};
use crate::ui::shell::store::{Store, Target};
use crate::ui::shell::widgets::{self, icon_button};
use leptos::prelude::*;
use leptos::task::spawn_local;

pub fn panel(store: Store) -> AnyView {
    let has_jobs = store.scene_memo(|scene| scene.rows.iter().any(|row| row.used));
    let job =
        Memo::new(
            move |_| {
                if let Selection::Job(job) = store.selection.get()? { Some(job) } else { None }
            },
        );
    let selected =
        move || store.selection.get().and(store.card.get()).map(|card| selection(store, card));
    view! {
        <aside class="details" aria-label="Details">
            {move || has_jobs.get().then(|| search(store))}
            {selected}
            {move || job.get().map(|job| explanation::view(store, job))}
            {move || store.shown.get().map(|scene| all_figures(&store.report(&scene)))}
        </aside>
    }
    .into_any()
}

fn search(store: Store) -> AnyView {
    let missed = RwSignal::new(false);
    let find = move |event| {
        let text = event_target_value(&event);
        spawn_local(async move {
            let found = text.trim().is_empty() || store.go_to(Question::Find(text)).await;
            missed.try_set(!found);
        });
    };
    let hint = move || match (missed.get(), store.selection.get()) {
        (true, _) => Some("No job has that name or user."),
        (false, None) => Some(
            "Click a job or a node for its details and why it waited, or drag over a chart to measure a range.",
        ),
        (false, Some(_)) => None,
    };
    view! {
        <input id="search" type="search" placeholder="Find a job" aria-label="Find a job" on:change=find />
        <p class="hint">{hint}</p>
    }
    .into_any()
}

fn selection(store: Store, card: Card) -> AnyView {
    view! {
        <section class="selection">
            <div class="heading">
                <h2>{card.title}</h2>
                <span class="controls">
                    {card.span.map(|_| icon_button("fit", "Zoom to it (F)", move || store.fit_selection()))}
                    {icon_button("close", "Clear the selection (Esc)", move || store.selection.set(None))}
                </span>
            </div>
            {widgets::facts(card.facts)}
        </section>
    }
    .into_any()
}

fn all_figures(report: &Report) -> AnyView {
    let term = |label: String, help: String| {
        view! { <dt tabindex="0" aria-description=help.clone() data-help=help.clone()>{label}</dt> }
    };
    let row = |figure: &Figure| view! { {term(figure.label.clone(), figure.help.clone())}<dd>{figure.unit.format(figure.value)}</dd> };
    let digest = report.digest.clone().map(|digest| {
        let help =
            "A hash of the whole schedule: the same in every browser and on the command line.";
        view! { {term("Digest".into(), help.into())}<dd><code>{digest}</code></dd> }
    });
    view! { <h2>"All figures"</h2><dl class="facts numbers">{report.figures.iter().map(row).collect_view()}{digest}</dl> }.into_any()
}

pub fn tooltip(store: Store) -> AnyView {
    let contents = Memo::new(move |_| match store.hover.get()?.0 {
        Target::Track { .. } => store.hover_card.get().map(|card| (card.title, card.facts)),
        Target::Chart { chart, time } => {
            let columns = store.columns.get()?;
            Some((
                columns.scene.clock.instant(time),
                columns.readings(chart, Span::new(time, time)),
            ))
        }
    });
    // It opens towards the middle of the window, so that it is never cut off.
    let place = move |axis: usize| {
        let size =
            [window().inner_width(), window().inner_height()][axis].clone().ok()?.as_f64()?;
        let at = store.hover.get()?.1[axis];
        Some(if at > size * 0.6 {
            format!("calc({}px - 100%)", at - 12.0)
        } else {
            format!("{}px", at + 14.0)
        })
    };
    let tip = move |(title, facts)| {
        view! {
            <div class="tooltip" role="tooltip" style:translate=move || Some(format!("{} {}", place(0)?, place(1)?))>
                <b>{title}</b>{widgets::facts(facts)}
            </div>
        }
    };
    (move || contents.get().map(tip)).into_any()
}
