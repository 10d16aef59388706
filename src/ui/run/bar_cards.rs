//! Cards of bars, for inputs that hold counters and not jobs.

use crate::report::{Bar, BarCard};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn cards(store: Store) -> AnyView {
    let cards = Memo::new(move |_| {
        store.snapshot.get().map(|snapshot| snapshot.moment.cards.clone()).unwrap_or_default()
    });
    view! { <div class="boards">{move || cards.get().into_iter().map(card).collect_view()}</div> }
        .into_any()
}

fn card(card: BarCard) -> AnyView {
    view! {
        <section class="panel board">
            <div class="heading"><h2>{card.title}</h2><small>{card.caption}</small></div>
            <div class="bars">{card.bars.into_iter().map(bar).collect_view()}</div>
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
