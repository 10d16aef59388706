//! The filter that the Usage tab, the Jobs tab, the timeline and the exports share.

use crate::model::units::counted;
use crate::protocol::{Question, Reply, Scene};
use crate::ui::shell::feeds::follow;
use crate::ui::shell::store::Store;
use crate::view::Tab;
use leptos::prelude::*;

impl Store {
    /// Keeps only those of the jobs on show that pass this too.
    pub fn narrow(self, further: &str) {
        let bracketed =
            |part: &str| if part.contains("||") { format!("({part})") } else { part.to_owned() };
        self.filter.update(|filter| {
            if filter.trim().is_empty() {
                *filter = further.to_owned();
            } else if !filter.split(" && ").any(|part| part == further) {
                *filter = format!("{} && {}", bracketed(filter), bracketed(further));
            }
        });
    }
}

pub fn bar(store: Store) -> AnyView {
    let (verdict, is_wrong) = (RwSignal::new(String::new()), RwSignal::new(false));
    let is_set = Memo::new(move |_| store.filter.with(|filter| !filter.trim().is_empty()));
    let question = move |_: &Scene| Some(Question::Filter(store.filter.get()));
    follow(store, question, move |_, _, (reply, _)| {
        is_wrong.try_set(matches!(reply, Reply::Failed(_)));
        verdict.try_set(match reply {
            Reply::Failed(error) => format!("Not applied: {error}"),
            Reply::Passed(Some(count)) => format!(
                "{} kept; the others are grey on the timeline.",
                counted(count as f64, "job")
            ),
            _ => String::new(),
        });
    });
    let is_hidden = move || match store.tab() {
        Tab::Usage | Tab::Jobs => false,
        tab => tab != Tab::Run || !is_set.get(),
    };
    view! {
        <div class="buttons toolbar where" hidden=is_hidden>
            <input type="text" aria-label="Where" spellcheck="false" placeholder="Where, such as cpus > 4 && wait_s > 3600"
                prop:value=move || store.filter.get() on:change=move |event| store.filter.set(event_target_value(&event)) />
            <button hidden=move || !is_set.get() on:click=move |_| store.filter.set(String::new())>"Show all jobs"</button>
            <small role="status" class:worse=is_wrong>{verdict}</small>
        </div>
    }
    .into_any()
}
