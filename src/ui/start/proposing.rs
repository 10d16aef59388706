//! A dropped file that is a changed copy of an open one is a what-if, not a new input.

use super::intake::open_with_the_others;
use super::source::{HeldFile, to_open};
use crate::protocol::{Reply, Request};
use crate::ui::shell::actions::failure;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets::icon_button;
use crate::view::Tab;
use leptos::prelude::*;
use leptos::task::spawn_local;

/// A larger file is taken for a log, which should not be read twice.
const LARGEST_PROPOSED_BYTES: f64 = 8e6;

pub fn propose_or_open(store: Store, files: Vec<HeldFile>) {
    let may_be_proposed =
        |held: &HeldFile| !held.came_in_folder && held.file.size() <= LARGEST_PROPOSED_BYTES;
    let has_configuration =
        store.overview.get_untracked().is_some_and(|own| own.configuration.is_some());
    let (Some(client), true) =
        (store.client(), has_configuration && files.iter().all(may_be_proposed))
    else {
        return open_with_the_others(store, files);
    };
    let action = store.begin("Reading".into());
    let request = Request::Propose(files.iter().map(to_open).collect());
    let handles = files.iter().map(|held| &held.file).collect();
    let answer = client.send(&request, &handles, Box::new(|_| ()));
    spawn_local(async move {
        match answer.await.0 {
            _ if !store.is_current(action) => {}
            Reply::Done => open_with_the_others(store, files),
            Reply::Proposed(proposal) => {
                store.change(|spec| spec.proposed = spec.proposed.overlaid(&proposal));
                let names: Vec<String> = files.iter().map(|held| held.file.name()).collect();
                store.replaced.set(None);
                store.proposed_files.set(Some(names.join(", ")));
                store.resources.update_value(|resources| resources.proposed = files);
                store.chosen_tab.set(Tab::Run);
            }
            other => store.end(action, Some(failure(other))),
        }
    });
}

/// Offers the other meaning that the drop may have had.
pub fn banner(store: Store, names: String) -> AnyView {
    let adopt = move |_| {
        let files = store.resources.with_value(|resources| resources.proposed.clone());
        for run in store.runs.get_untracked() {
            if run.spec.as_ref().is_some_and(|spec| !spec.proposed.is_empty()) {
                store.remove_run(&run);
            }
        }
        open_with_the_others(store, files);
    };
    view! {
        <div class="banner undo" role="status">
            <p>"Trying "{names}" as a change to your site. "<button class="link" on:click=adopt>"No, the log ran under it"</button></p>
            {icon_button("close", "Keep it as a change", move || store.proposed_files.set(None))}
        </div>
    }
    .into_any()
}
