//! Cards of bars, for inputs that hold counters and not jobs.

use crate::report::{Bar, BarCard, Rgb};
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

fn named(bar: &Bar) -> impl Iterator<Item = (String, Rgb)> {
    let parts = bar.parts.iter().filter(|part| !part.name.is_empty());
    parts.map(|part| (part.name.clone(), part.colour))
}

fn card(card: BarCard) -> AnyView {
    let mut keys = Vec::new();
    for key in card.bars.iter().flat_map(named) {
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    // Many bars with the same few parts share one legend.
    let is_shared = keys.len() < card.bars.len();
    view! {
        <section class="panel board">
            <div class="heading"><h2>{card.title}</h2><small>{card.caption}</small></div>
            {is_shared.then(|| widgets::legend(keys.into_iter()))}
            <div class="bars">{card.bars.iter().map(|own| bar(own, !is_shared)).collect_view()}</div>
        </section>
    }
    .into_any()
}

fn bar(bar: &Bar, has_legend: bool) -> AnyView {
    let parts = bar.parts.iter().filter(|part| part.value > 0.0).map(|part| {
        view! { <i style:width=format!("{}%", 100.0 * part.value / bar.full) style:background=part.colour.css() title=part.name.clone()></i> }
    });
    view! {
        <span>{bar.label.clone()}</span>
        <div class="bar" class:blank=bar.full == 0.0>{parts.collect_view()}</div>
        <b>{bar.text.clone()}</b>
        {has_legend.then(|| widgets::legend(named(bar)))}
    }
    .into_any()
}
