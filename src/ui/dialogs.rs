//! Help, Share, opening from a URL, and a chart as a table.

use super::store::{Dialog, Store};
use super::widgets::{self, icon_button};
use super::{address, downloads, intake, keys, mapper};
use crate::model::Span;
use crate::view::viewport;
use leptos::html;
use leptos::prelude::*;

const TABLE_ROWS: u32 = 24;

pub fn dialogs(store: Store) -> AnyView {
    (move || store.dialog.get().map(|dialog| modal(store, dialog))).into_any()
}

fn modal(store: Store, dialog: Dialog) -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move |_| element.get().map(|element| element.show_modal()));
    let (title, body) = untrack(|| match dialog {
        Dialog::Help => (
            "Keys and gestures".into(),
            widgets::facts(keys::HELP.map(|(what, how)| (what.into(), how.into())).into()),
        ),
        Dialog::Mapper(mappable) => {
            (format!("Columns of {}", mappable.file), mapper::form(store, mappable))
        }
        Dialog::Export => ("Export".into(), downloads::choices(store)),
        Dialog::Share => ("Share".into(), share(store)),
        Dialog::Url => ("Open from a URL".into(), from_url(store)),
        Dialog::ChartTable(chart) => {
            chart_table(store, chart).unwrap_or((String::new(), ().into_any()))
        }
    });
    view! {
        <dialog node_ref=element aria-labelledby="dialog-title" on:close=move |_| store.dialog.set(None)>
            <div class="heading">
                <h2 id="dialog-title">{title}</h2>
                <span class="controls">{icon_button("close", "Close", move || _ = element.get_untracked().map(|element| element.close()))}</span>
            </div>
            {body}
        </dialog>
    }
    .into_any()
}

fn share(store: Store) -> AnyView {
    let can_embed = store.overview.get().is_some_and(|overview| overview.embedded.is_some())
        && !store.anonymous.get();
    let embed = can_embed.then(|| {
        widgets::checkbox("Put the files into the link".into(), store.embeds.into(), move |on| {
            store.embeds.set(on)
        })
    });
    view! { <p>{embed}</p>{move || link_box(store, can_embed && store.embeds.get())} }.into_any()
}

fn link_box(store: Store, embeds: bool) -> AnyView {
    address::write(store);
    let link = window().location().href().unwrap_or_default();
    let files: Vec<String> = store.resources.with_value(|resources| {
        resources.files.iter().map(|held| held.url.clone().unwrap_or(held.file.name())).collect()
    });
    let reveals = match files.is_empty() {
        true => "It opens at once: the example is generated again from its settings.".to_owned(),
        false if embeds => {
            format!("It opens at once, and reveals everything in {}.", files.join(" and "))
        }
        false => format!(
            "It reveals the name, size and fingerprint of {}, but none of the contents. Whoever opens it is asked for the same.",
            files.join(" and ")
        ),
    };
    let select_all =
        |event: web_sys::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        <p>"This link holds your runs, their settings and what is on screen. "{reveals}</p>
        <div class="buttons">
            <input readonly aria-label="Link" value=link.clone() on:focus=select_all />
            {widgets::copy_button("Copy the link", link)}
        </div>
    }
    .into_any()
}

fn from_url(store: Store) -> AnyView {
    let input = NodeRef::<html::Input>::new();
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        intake::fetch(
            store,
            input
                .get_untracked()
                .map(|input| input.value().trim().to_owned())
                .into_iter()
                .collect(),
        );
        store.dialog.set(None);
    };
    view! {
        <p>"Your browser fetches the file itself, so its server must allow other sites to read it."</p>
        <form class="buttons" on:submit=submit>
            <input node_ref=input type="url" required autofocus aria-label="URL" placeholder="https://" />
            <button class="primary">"Open"</button>
        </form>
    }
    .into_any()
}

fn chart_table(store: Store, index: usize) -> Option<(String, AnyView)> {
    let (columns, window) = (store.columns.get()?, store.window());
    let chart = columns.scene.charts.get(index)?;
    let row = |row: u32| {
        let [from, to] = [row, row + 1]
            .map(|edge| viewport::time_at(window, f64::from(edge) / f64::from(TABLE_ROWS)));
        let cells = columns
            .readings(index, Span::new(from, to))
            .into_iter()
            .map(|(_, value)| view! { <td>{value}</td> });
        view! { <tr><th scope="row">{columns.scene.clock.instant(from)}</th>{cells.collect_view()}</tr> }
    };
    let table = view! {
        <p>{chart.help.clone()}" Each row is the mean until the next."</p>
        <table>
            <thead><tr><th>"From"</th>{chart.lines.iter().map(|line| view! { <th>{line.name.clone()}</th> }).collect_view()}</tr></thead>
            <tbody>{(0..TABLE_ROWS).map(row).collect_view()}</tbody>
        </table>
    };
    Some((chart.title.clone(), table.into_any()))
}
