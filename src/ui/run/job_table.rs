//! Every job of the run on show. Only the rows in sight exist in the page.

use crate::model::JobId;
use crate::model::units::counted;
use crate::protocol::{JobOrder, JobRows, Question, Reply, Scene};
use crate::ui::shell::feeds::follow;
use crate::ui::shell::store::Store;
use crate::view::Tab;
use leptos::prelude::*;

/// CSS pixels, as in the style sheet.
const ROW_HEIGHT: f64 = 24.0;
/// Browsers cap an element's height; beyond this, each pixel of scrolling moves further.
const TALLEST: f64 = 8e6;

pub fn view(store: Store) -> AnyView {
    let (order, scrolled, rows) =
        (store.job_order, RwSignal::new(0.0), RwSignal::new(JobRows::default()));
    let total = Memo::new(move |_| rows.with(|rows| rows.total));
    let count =
        Memo::new(move |_| ((store.screen.get().height - 250.0) / ROW_HEIGHT).max(6.0) as usize);
    let hidden = move || total.get().saturating_sub(count.get()) as f64;
    let room = move || (hidden() * ROW_HEIGHT).min(TALLEST);
    let first = Memo::new(move |_| {
        (hidden() * (scrolled.get() / room().max(1.0)).min(1.0)).round() as usize
    });
    let question = move |_: &Scene| {
        Some(Question::Jobs {
            order: JobOrder { formula: store.filter.get(), ..order.get() },
            first: first.get(),
            count: count.get(),
        })
    };
    follow(store, question, move |_, _, (reply, _)| {
        if let Reply::Jobs(answer) = reply {
            rows.try_set(answer);
        }
    });
    let columns = store.scene_memo(|scene| scene.columns.clone());
    let heading = move |[key, label]: [String; 2]| {
        let key = StoredValue::new(key);
        let sorting = move || {
            order.with(|order| {
                (order.column == key.get_value()).then_some(if order.descending {
                    "descending"
                } else {
                    "ascending"
                })
            })
        };
        let sort = move |_| {
            order.update(|order| {
                order.descending = order.column == key.get_value() && !order.descending;
                order.column = key.get_value();
            })
        };
        view! { <th data-column=key.get_value() aria-sort=sorting><button on:click=sort>{label}</button></th> }
    };
    let row = move |(job, mut cells): (JobId, Vec<String>)| {
        let (name, open) = (cells.remove(0), move |_| {
            store.chosen_tab.set(Tab::Run);
            store.go_to_job(job);
        });
        view! { <tr><th scope="row"><button class="link" on:click=open>{name}</button></th>{cells.into_iter().map(|cell| view! { <td title=cell.clone()>{cell.clone()}</td> }).collect_view()}</tr> }
    };
    view! {
        <div class="buttons toolbar">
            <input type="search" aria-label="Filter the jobs" placeholder="Any name in the table" value=order.get_untracked().filter on:input=move |event| order.update(|order| order.filter = event_target_value(&event)) />
            <small>{move || counted(total.get() as f64, "job")}". Click a name to see it on the timeline."</small>
        </div>
        <div class="panel jobs" tabindex="0" role="group" aria-label="Jobs" style:height=move || format!("{}px", (count.get() + 1) as f64 * ROW_HEIGHT + 2.0)
            on:scroll=move |event| scrolled.set(event_target::<web_sys::Element>(&event).scroll_top().into())>
            <div style:height=move || format!("{}px", room() + (count.get() + 1) as f64 * ROW_HEIGHT)>
                <table>
                    <thead><tr>{move || columns.get().into_iter().map(heading).collect_view()}</tr></thead>
                    <tbody>{move || rows.get().rows.into_iter().map(row).collect_view()}</tbody>
                </table>
            </div>
        </div>
    }
    .into_any()
}
