//! Tables whose headings sort and whose rows filter, and the heat map.

use crate::report::Cell;
use crate::report::usage::{HeatMap, Ranking};
use crate::ui::shell::store::Store;
use leptos::prelude::*;

fn panel(title: String, header: Vec<AnyView>, rows: Vec<Vec<AnyView>>, has_total: bool) -> AnyView {
    view! {
        <section class="panel grid" class:totalled=has_total>
            <h2>{title}</h2>
            <div class="scrolls" tabindex="0">
                <table>
                    <thead><tr>{header}</tr></thead>
                    <tbody>{rows.into_iter().map(|cells| view! { <tr>{cells}</tr> }).collect_view()}</tbody>
                </table>
            </div>
        </section>
    }
    .into_any()
}

fn heading(text: String) -> AnyView {
    view! { <th>{text}</th> }.into_any()
}

fn row_name(text: String) -> AnyView {
    view! { <th scope="row">{text}</th> }.into_any()
}

pub fn ranking(store: Store, Ranking { table, keys, sorted_by, filters }: Ranking) -> AnyView {
    let sorting = |(label, key): (String, String)| {
        if key.is_empty() {
            return heading(label);
        }
        let order = (key == sorted_by).then_some("descending");
        let sort = move |_| store.usage.update(|query| query.sort = Some(key.clone()));
        view! { <th aria-sort=order><button on:click=sort>{label}</button></th> }.into_any()
    };
    let row = |(mut cells, filter): (Vec<Cell>, String)| {
        let name = cells.remove(0).text;
        let name = match filter.is_empty() {
            true => row_name(name),
            false => view! { <th scope="row"><button class="link" title="Keep only these jobs" on:click=move |_| store.narrow(&filter)>{name}</button></th> }.into_any(),
        };
        [name]
            .into_iter()
            .chain(cells.into_iter().map(|cell| view! { <td>{cell.text}</td> }.into_any()))
            .collect()
    };
    let header = table.header.into_iter().zip(keys).map(sorting).collect();
    panel(table.title, header, table.rows.into_iter().zip(filters).map(row).collect(), true)
}

pub fn heat_map(HeatMap { table, shades }: HeatMap) -> AnyView {
    let cell = |(column, (cell, shade)): (usize, (Cell, f64))| match column {
        0 => row_name(cell.text),
        _ => view! { <td style:background=HeatMap::css(shade)>{cell.text}</td> }.into_any(),
    };
    let row = |(cells, shades): (Vec<Cell>, Vec<f64>)| {
        cells.into_iter().zip(shades).enumerate().map(cell).collect()
    };
    let header = table.header.into_iter().map(heading).collect();
    panel(table.title, header, table.rows.into_iter().zip(shades).map(row).collect(), false)
}
