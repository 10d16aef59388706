//! Small parts that several panels use.

use crate::report::{Cell, Change, Rgb, Table};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{File, HtmlInputElement};

/// `icon` names a file in `www/icons`.
pub fn icon_button(
    icon: &'static str,
    label: &'static str,
    action: impl Fn() + 'static,
) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    view! { <button type="button" class=format!("icon icon-{icon}") title=label aria-label=label on:click=move |_| action()></button> }.into_any()
}

pub fn swatch(colour: Rgb) -> AnyView {
    view! { <i class="swatch" style:background=colour.css()></i> }.into_any()
}

pub fn legend(entries: impl IntoIterator<Item = (String, Rgb)>) -> AnyView {
    let entry = |(name, colour)| view! { <span class="key">{swatch(colour)}{name}</span> };
    view! { <span class="legend">{entries.into_iter().map(entry).collect_view()}</span> }.into_any()
}

pub fn facts(facts: Vec<(String, String)>) -> AnyView {
    let fact = |(label, value)| view! { <dt>{label}</dt><dd>{value}</dd> };
    view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> }.into_any()
}

/// A drop-down of (value, text). `chosen` gives the value on show.
pub fn select(
    label: &str,
    options: Vec<(String, String)>,
    chosen: Signal<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    let choose: Box<dyn Fn(String)> = Box::new(choose);
    let option = move |(value, text): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || chosen.get() == own>{text}</option> }
    };
    view! {
        <select aria-label=label.to_owned() on:change=move |event| choose(event_target_value(&event))>
            {options.into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}

pub fn checkbox(label: String, checked: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    view! { <label><input type="checkbox" prop:checked=checked on:change=move |event| set(event_target_checked(&event)) />{label}</label> }.into_any()
}

pub fn files_of(input: &HtmlInputElement) -> Vec<File> {
    let list = input.files();
    list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))).collect()
}

/// Opens the browser's chooser. Its input stays out of the document, where only that for traces belongs.
pub fn choose_files(several: bool, take: impl FnOnce(Vec<File>) + 'static) {
    let input: HtmlInputElement =
        document().create_element("input").unwrap_throw().unchecked_into();
    input.set_type("file");
    input.set_multiple(several);
    let own = input.clone();
    input.set_onchange(Some(Closure::once_into_js(move || take(files_of(&own))).unchecked_ref()));
    input.click();
}

pub fn change(change: Change) -> AnyView {
    view! { <span class=change.class()>{change.text.clone()}</span> }.into_any()
}

/// Lines that begin with their sign, as `diff` prints them.
pub fn patch<'a>(lines: impl Iterator<Item = &'a String>) -> AnyView {
    let line = |line: &String| {
        let class = match line.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some('!') => "ignored",
            _ => "",
        };
        view! { <div class=class>{line.clone()}</div> }
    };
    view! { <div class="patch">{lines.map(line).collect_view()}</div> }.into_any()
}

pub fn table(table: &Table) -> AnyView {
    let cell = |(column, cell): (usize, &Cell)| match column {
        0 => view! { <th scope="row">{cell.text.clone()}</th> }.into_any(),
        _ => view! { <td>{cell.text.clone()}" "{cell.change.clone().map(change)}</td> }.into_any(),
    };
    let rows = table
        .rows
        .iter()
        .map(|row| view! { <tr>{row.iter().enumerate().map(cell).collect_view()}</tr> });
    view! {
        <section class="panel grid">
            <h2>{table.title.clone()}</h2>
            <div class="scrolls" tabindex="0">
                <table>
                    <thead><tr>{table.header.iter().map(|name| view! { <th>{name.clone()}</th> }).collect_view()}</tr></thead>
                    <tbody>{rows.collect_view()}</tbody>
                </table>
            </div>
        </section>
    }
    .into_any()
}
