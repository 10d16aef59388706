//! The editor of the site's configuration, and what a proposed one changes.

use crate::model::{ConfigFile, Proposal};
use crate::protocol::{Reply, Request};
use crate::report::Report;
use crate::ui::sharing::downloads;
use crate::ui::shell::actions::{Outcome, failure};
use crate::ui::shell::client::Client;
use crate::ui::shell::store::{Dialog, Store};
use crate::ui::shell::{dialogs, widgets};
use crate::view::Tab;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::collections::BTreeMap;

const GIVEN: &str = "Edit it as you would on the cluster. Your own file stays as it is.";
const WRITTEN: &str =
    "The input has no such file, so this one is written from what is known of the site.";

pub fn button(store: Store, name: &str) -> AnyView {
    let label = if name.ends_with(".conf") {
        format!("Edit {name} and limits")
    } else {
        format!("Edit {name}")
    };
    view! {
        <div class="field">
            <button on:click=move |_| store.dialog.set(Some(Dialog::Configuration))>{label}</button>
            <small>"Or drop a changed copy of one of your files."</small>
        </div>
    }
    .into_any()
}

/// `proposal` with the changes of these edited texts, by name.
async fn with_edits(
    client: &Client,
    mut proposal: Proposal,
    edits: BTreeMap<String, String>,
) -> Outcome<Proposal> {
    for (name, text) in edits {
        match client.ask(&Request::ProposeText(name, text)).await.0 {
            Reply::Proposed(own) => proposal = proposal.overlaid(&own),
            other => return Err(failure(other)),
        }
    }
    proposal.0.retain(|_, changes| !changes.is_empty());
    Ok(proposal)
}

pub fn editor(store: Store) -> AnyView {
    let (files, chosen) = (RwSignal::new(Vec::<ConfigFile>::new()), RwSignal::new(String::new()));
    let (edits, error) = (RwSignal::new(BTreeMap::new()), RwSignal::new(String::new()));
    let proposal = RwSignal::new(store.draft.get_untracked().proposed);
    Effect::new(move |_| {
        let (request, Some(client)) = (Request::ConfigFiles(proposal.get()), store.client()) else {
            return;
        };
        spawn_local(async move {
            match client.ask(&request).await.0 {
                Reply::ConfigFiles(all) => {
                    edits.try_set(BTreeMap::new());
                    files.try_set(all);
                }
                other => _ = error.try_set(failure(other)),
            }
        });
    });
    let file = move || {
        files.with(|all| all.iter().find(|file| file.name == chosen.get()).or(all.first()).cloned())
    };
    let text = move || {
        let file = file()?;
        Some(edits.with_untracked(|all| all.get(&file.name).cloned()).unwrap_or(file.text))
    };
    let edit = move |event| {
        if let Some(file) = untrack(file) {
            edits.update(|all| _ = all.insert(file.name, event_target_value(&event)));
        }
    };
    let run = move |_| {
        let Some(client) = store.client() else { return };
        let (proposal, edits) = (proposal.get_untracked(), edits.get_untracked());
        spawn_local(async move {
            match with_edits(&client, proposal, edits).await {
                Ok(proposal) => {
                    store.chosen_tab.set(Tab::Run);
                    store.change(|spec| spec.proposed = proposal);
                    dialogs::close();
                }
                Err(message) => _ = error.try_set(message),
            }
        });
    };
    let save = move |_| {
        if let Some((file, text)) = untrack(|| file().zip(text())) {
            let ending = if file.name.contains('.') { "" } else { ".psv" };
            downloads::save(store, &format!("proposed-{}{ending}", file.name), text.as_bytes());
        }
    };
    let reset = move |_| {
        error.set(String::new());
        proposal.set(Proposal::default());
    };
    let tab = move |own: ConfigFile| {
        let (name, label) = (own.name.clone(), own.name.clone());
        let is_chosen = move || file().is_some_and(|file| file.name == own.name).to_string();
        view! { <button aria-pressed=is_chosen on:click=move |_| chosen.set(name.clone())>{label}</button> }
    };
    view! {
        <div class="configuration">
            <nav class="tabs" aria-label="Files">{move || files.get().into_iter().map(tab).collect_view()}</nav>
            <small>{move || file().map(|file| if file.is_given { GIVEN } else { WRITTEN })}</small>
            <textarea aria-label="The file's text" spellcheck="false" wrap="off" prop:value=move || text().unwrap_or_default() on:input=edit></textarea>
            <p class="refusal" role="alert">{move || error.get()}</p>
            <div class="buttons">
                <button class="primary" on:click=run>"Try it"</button>
                <button on:click=save>"Save this file"</button>
                <button on:click=reset>"Undo all changes"</button>
            </div>
        </div>
    }
    .into_any()
}

/// The changed lines, and who wins and who loses by them.
pub fn effect(store: Store, report: &Report) -> Option<AnyView> {
    (!report.changed_lines.is_empty()).then(|| {
        view! {
            <section class="panel option proposal">
                <div class="heading">
                    <h2>"What is proposed"</h2>
                    <span class="controls"><button on:click=move |_| store.dialog.set(Some(Dialog::Configuration))>"Edit"</button></span>
                </div>
                {widgets::patch(report.diff().iter())}
            </section>
            <div class="sketches winners">{report.winners_and_losers().iter().map(widgets::table).collect_view()}</div>
        }
        .into_any()
    })
}
