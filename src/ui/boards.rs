//! Cards of bars, for inputs that hold counters and not jobs.

use super::store::Store;
use super::widgets;
use crate::model::{Bar, Board};
use leptos::prelude::*;

pub fn boards(store: Store) -> AnyView {
    let boards = Memo::new(move |_| {
        store.snapshot.get().map(|snapshot| snapshot.moment.boards.clone()).unwrap_or_default()
    });
    view! { <div class="boards">{move || boards.get().into_iter().map(board).collect_view()}</div> }
        .into_any()
}

fn board(board: Board) -> AnyView {
    view! {
        <section class="panel board">
            <div class="heading"><h2>{board.title}</h2><small>{board.caption}</small></div>
            <div class="bars">{board.bars.into_iter().map(bar).collect_view()}</div>
        </section>
    }
    .into_any()
}

fn bar(bar: Bar) -> AnyView {
    let parts = bar.parts.iter().filter(|part| part.value > 0.0).map(|part| {
        view! { <i style:width=format!("{}%", 100.0 * part.value / bar.full) style:background=part.colour.css() title=part.name.clone()></i> }
    });
    let named = bar
        .parts
        .iter()
        .filter(|part| !part.name.is_empty())
        .map(|part| (part.name.clone(), part.colour));
    view! {
        <span>{bar.label.clone()}</span>
        <div class="bar" class:blank=bar.full == 0.0>{parts.collect_view()}</div>
        <b>{bar.text.clone()}</b>
        {widgets::legend(named)}
    }
    .into_any()
}
