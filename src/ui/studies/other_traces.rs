//! Further traces for a sweep, each of which is one file that can be simulated alone.

use crate::ui::shell::store::Store;
use crate::ui::shell::widgets::{self, icon_button};
use crate::ui::start::source::HeldFile;
use leptos::prelude::*;

fn identity(held: &HeldFile) -> (String, u64) {
    (held.file.name(), held.file.size() as u64)
}

/// The file with this name and size, if it was chosen in this tab.
pub fn find(store: Store, wanted: &(String, u64)) -> Option<HeldFile> {
    store.sweep_form.track();
    store
        .resources
        .with_value(|it| it.other_traces.iter().find(|held| identity(held) == *wanted).cloned())
}

pub fn row(store: Store) -> AnyView {
    let add = move |_| {
        widgets::choose_files(true, move |files| {
            for held in files.into_iter().map(HeldFile::new) {
                let own = identity(&held);
                store.resources.update_value(|resources| resources.other_traces.insert(0, held));
                store.sweep_form.update(|form| {
                    if !form.traces.contains(&own) {
                        form.traces.push(own);
                    }
                });
            }
        })
    };
    let entry = move |own: (String, u64)| {
        let (name, lacking) =
            (own.0.clone(), find(store, &own).is_none().then_some(" (add it again)"));
        let remove =
            move || store.sweep_form.update(|form| form.traces.retain(|other| *other != own));
        view! { <span class="trace">{name}{lacking}{icon_button("close", "Leave this trace out", remove)}</span> }
    };
    view! {
        <span>"Also on"</span>
        <button type="button" on:click=add>"Add traces"</button>
        <span class="buttons">{move || store.sweep_form.get().traces.into_iter().map(entry).collect_view()}</span>
    }
    .into_any()
}
