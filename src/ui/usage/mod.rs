//! The Usage tab: who used what, and how much of it was wasted.

mod controls;
pub mod filter;
pub mod tables;

use crate::draw::stacks;
use crate::protocol::{Question, Reply, Scene, Wanted};
use crate::report::Table;
use crate::report::usage::{Advice, Stacks, UsagePage};
use crate::ui::shell::feeds::{follow, latest};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use crate::ui::studies::figure;
use leptos::prelude::*;

const CHART_HEIGHT: f64 = 200.0;

pub fn view(store: Store) -> AnyView {
    let (page, failure) = (RwSignal::new(UsagePage::default()), RwSignal::new(String::new()));
    let question = move |_: &Scene| {
        Some(Question::Usage { query: store.usage.get(), filter: store.filter.get() })
    };
    follow(store, question, move |_, _, (reply, _)| match reply {
        Reply::Usage(answer) => _ = (page.try_set(*answer), failure.try_set(String::new())),
        Reply::Failed(error) => _ = failure.try_set(error.to_string()),
        _ => {}
    });
    let contents = move || {
        let UsagePage { rankings, stacks, waits, caveats, advice, .. } = page.get();
        view! {
            <ul class="findings">{caveats.into_iter().map(|caveat| view! { <li>{caveat}</li> }).collect_view()}</ul>
            {stacks.map(chart)}
            {rankings.into_iter().map(|ranking| tables::ranking(store, ranking)).collect_view()}
            {waits.map(tables::heat_map)}
            {(!advice.is_empty()).then(|| notes(advice))}
        }
    };
    view! {
        {controls::controls(store, page)}
        <p class="hint worse" role="status">{failure}</p>
        <div class="usage" hidden=move || !failure.with(String::is_empty)>{contents}{side_by_side(store)}</div>
    }
    .into_any()
}

fn chart(chart: Stacks) -> AnyView {
    let legend = widgets::legend(chart.parts.iter().map(|part| (part.0.clone(), part.1)));
    let heading = view! { <div class="heading"><h2>{chart.title.clone()}</h2>{legend}</div> };
    let picture =
        figure::picture(move |width| Some(stacks::svg(&chart, [width, CHART_HEIGHT])), |_| ());
    view! { <section class="panel sketch">{heading}{picture}</section> }.into_any()
}

fn notes(advice: Vec<Advice>) -> AnyView {
    let note = |Advice { user, text }| view! { <details><summary>{user}</summary><pre tabindex="0">{text}</pre></details> };
    view! {
        <section class="panel notes">
            <div class="heading"><h2>"What to ask for next time"</h2><small>"Ready to paste. One click selects all of a note."</small></div>
            {advice.into_iter().map(note).collect_view()}
        </section>
    }
    .into_any()
}

fn side_by_side(store: Store) -> AnyView {
    let table = RwSignal::new(None::<Table>);
    let has_several = Memo::new(move |_| store.compared().len() > 1);
    let request = move || {
        let wanted = Wanted::Usage { query: store.usage.get(), filter: store.filter.get() };
        if has_several.get() { store.comparison(wanted) } else { None }
    };
    latest(store, request, move |_, (reply, _)| {
        table.try_set(if let Reply::Compared(compared) = reply {
            Some(compared.metrics)
        } else {
            None
        });
    });
    (move || table.get().filter(|_| has_several.get()).map(|table| widgets::table(&table)))
        .into_any()
}
