//! The timeline's legend and controls.

use crate::model::units::counted;
use crate::protocol::{Question, Reply};
use crate::report::{Colouring, Key};
use crate::ui::shell::feeds::follow;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets::{self, checkbox, icon_button};
use crate::view::rows;
use leptos::prelude::*;

pub fn heading(store: Store) -> AnyView {
    let placement = store.scene_memo(|scene| scene.placement.clone());
    let has_gpus = store.scene_memo(|scene| scene.rows.iter().any(|row| row.gpus > 0));
    let opens = store.scene_memo(|scene| rows::opens_by_default(&scene.rows));
    let unused = store.scene_memo(|scene| {
        scene.rows.iter().filter(|row| !row.used && row.counted_units == 0).count()
    });
    let colourings = store.scene_memo(|scene| scene.colourings.clone());
    let colour_by = move || {
        let option = |(own, name): (Colouring, String)| {
            (own.label().to_owned(), format!("Colour by {name}"))
        };
        let choose = move |label: String| {
            let mut offered = colourings.get_untracked().into_iter().map(|offer| offer.0);
            store.chosen_colouring.set(offered.find(|own| own.label() == label))
        };
        let chosen = Signal::derive(move || store.colouring().label().to_owned());
        widgets::select(
            "Colour by",
            colourings.get().into_iter().map(option).collect(),
            chosen,
            choose,
        )
    };
    let by_gpu = move || {
        let set = move |open| {
            store.rows.update(|options| {
                (options.open, options.toggled) = (Some(open), Default::default())
            })
        };
        checkbox(
            "GPU rows".into(),
            Signal::derive(move || store.rows.get().open.unwrap_or(opens.get())),
            set,
        )
    };
    let show_unused = move |count: usize| {
        let set = move |show| store.rows.update(|options| options.show_unused = show);
        checkbox(
            counted(count as f64, "unused node"),
            Signal::derive(move || store.rows.get().show_unused),
            set,
        )
    };
    let zoom_rows = move |step: i8| {
        move || {
            store
                .rows
                .update(|options| options.zoom = options.zoom.saturating_add(step).clamp(-2, 12))
        }
    };
    view! {
        <div class="heading">
            <h2>"Timeline"</h2>
            <small>{placement}</small>
            <span class="controls">
                {move || has_gpus.get().then(by_gpu)}
                {move || Some(unused.get()).filter(|&count| count > 0).map(show_unused)}
                {colour_by}
                {icon_button("shorter", "Shorter rows", zoom_rows(-1))}
                {icon_button("taller", "Taller rows", zoom_rows(1))}
            </span>
        </div>
        {legend(store)}
    }
    .into_any()
}

/// An entry keeps only its jobs, and a second press shows all again.
fn legend(store: Store) -> AnyView {
    let keys = RwSignal::new(Vec::<Key>::new());
    follow(
        store,
        move |_| Some(Question::Legend(store.colouring())),
        move |_, _, (reply, _)| {
            if let Reply::Legend(new) = reply {
                keys.try_set(new);
            }
        },
    );
    let entry = move |Key { name, colour, filter }: Key| {
        if filter.is_empty() {
            return view! { <span class="key">{widgets::swatch(colour)}{name}</span> }.into_any();
        }
        let own = filter.clone();
        let is_pressed = Memo::new(move |_| store.filter.with(|filter| *filter == own));
        let press = move |_| match store.filter.get_untracked() {
            present if present == filter => store.filter.set(String::new()),
            present if keys.with_untracked(|all| all.iter().any(|key| key.filter == present)) => {
                store.filter.set(filter.clone())
            }
            _ => store.narrow(&filter),
        };
        view! {
            <button class="key" title="Keep only these jobs" aria-pressed=move || is_pressed.get().to_string() on:click=press>
                {widgets::swatch(colour)}{name}
            </button>
        }
        .into_any()
    };
    view! { <div class="legend colours" role="group" aria-label="Legend">{move || keys.get().into_iter().map(entry).collect_view()}</div> }.into_any()
}
