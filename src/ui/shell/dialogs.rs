//! The modal dialog, and its smaller contents: help, opening from a URL, and a chart as a table.

use super::keys;
use super::store::{Dialog, Store};
use super::widgets::{self, icon_button};
use crate::model::Span;
use crate::ui::scenario::configuration;
use crate::ui::sharing::{downloads, share};
use crate::ui::start::{intake, mapper};
use crate::view::viewport;
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

const TABLE_ROWS: u32 = 24;

pub fn dialogs(store: Store) -> AnyView {
    (move || store.dialog.get().map(|dialog| modal(store, dialog))).into_any()
}

/// Closing, unlike removing, gives the focus back to the button that opened it.
pub fn close() {
    if let Ok(Some(dialog)) = document().query_selector("dialog") {
        dialog.unchecked_ref::<HtmlDialogElement>().close();
    }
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
        Dialog::Configuration => {
            ("Try a changed configuration".into(), configuration::editor(store))
        }
        Dialog::Export => ("Export".into(), downloads::choices(store)),
        Dialog::Share => ("Share".into(), share::form(store)),
        Dialog::Url => ("Open from a URL".into(), from_url(store)),
        Dialog::ChartTable(chart) => {
            chart_table(store, chart).unwrap_or((String::new(), ().into_any()))
        }
    });
    view! {
        <dialog node_ref=element aria-labelledby="dialog-title" on:close=move |_| store.dialog.set(None)>
            <div class="heading">
                <h2 id="dialog-title">{title}</h2>
                <span class="controls">{icon_button("close", "Close", close)}</span>
            </div>
            {body}
        </dialog>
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
        close();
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
