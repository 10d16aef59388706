//! The timeline's legend and controls.

use crate::model::units::counted;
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
    let colourings =
        store.scene_memo(|scene| scene.colourings.iter().map(|offer| offer.0).collect::<Vec<_>>());
    let user_label = store.scene_memo(|scene| scene.user_label.clone());
    let legend = move || {
        let (scene, colouring) = (store.shown.get()?, store.colouring());
        Some(widgets::legend(scene.colourings.iter().find(|offer| offer.0 == colouring)?.1.clone()))
    };
    let colour_by = move || {
        let options = colourings
            .get()
            .into_iter()
            .map(|c| {
                (
                    c.label().to_owned(),
                    format!("Colour by {}", c.label().replace("user", &user_label.get())),
                )
            })
            .collect();
        let choose = move |label: String| {
            store
                .chosen_colouring
                .set(colourings.get_untracked().into_iter().find(|c| c.label() == label))
        };
        widgets::select(
            "Colour by",
            options,
            Signal::derive(move || store.colouring().label().to_owned()),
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
            {legend}
            <span class="controls">
                {move || has_gpus.get().then(by_gpu)}
                {move || Some(unused.get()).filter(|&count| count > 0).map(show_unused)}
                {colour_by}
                {icon_button("shorter", "Shorter rows", zoom_rows(-1))}
                {icon_button("taller", "Taller rows", zoom_rows(1))}
            </span>
        </div>
    }
    .into_any()
}
