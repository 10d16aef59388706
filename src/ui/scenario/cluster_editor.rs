//! Adds and changes node groups. Every edit is a `group.NAME.KEY` setting, as on the command line.

use super::fields;
use crate::generate::presets;
use crate::protocol::{Field, GroupForm};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn editor(store: Store) -> AnyView {
    let groups = store.scene_memo(|scene| scene.groups.clone());
    let names = move || groups.get().into_iter().map(|group| group.name).collect::<Vec<_>>();
    let group = move |name: String| {
        let form = Memo::new(move |_| groups.get().into_iter().find(|group| group.name == name));
        // Only the values follow the run on show: a field that was made anew would lose what is being typed.
        let own = move || form.get().into_iter().flat_map(|form| form.fields);
        let field = move |field: Field| {
            let key = field.key.clone();
            let present = move || own().find(|own| own.key == key).map(|own| own.default);
            fields::setting(store, &field, Signal::derive(move || present().unwrap_or_default()))
        };
        let heading = |form: GroupForm| view! { <b>{format!("{} × {}", form.fields[0].default, form.name)}</b><small>{form.summary}</small> };
        view! {
            <details class="group">
                <summary>{move || form.get().map(heading)}</summary>
                <For each=own key=|field: &Field| field.key.clone() children=field />
            </details>
        }
    };
    let has_field = move |name: &str| {
        groups.with_untracked(|groups| {
            groups.iter().flat_map(|group| &group.fields).any(|field| field.key.ends_with(name))
        })
    };
    let adder = move || {
        has_field(".mig")
            .then(|| add_nodes(store, groups))
            .or_else(|| has_field(".speed").then(|| add_vm(store, groups)))
            .or_else(|| has_field(".cpus").then(|| add_nodes(store, groups)))
    };
    let is_editable = Memo::new(move |_| !groups.with(Vec::is_empty));
    let editor = move || view! { <div class="groups"><For each=names key=String::clone children=group /></div>{adder()} };
    (move || is_editable.get().then(editor)).into_any()
}

fn add_vm(store: Store, groups: Memo<Vec<GroupForm>>) -> AnyView {
    let add = move |_| {
        store.change(|spec| {
            spec.set.set(&format!("group.vm{}.speed", groups.with_untracked(Vec::len)), 1)
        })
    };
    view! { <button on:click=add>"Add a VM"</button> }.into_any()
}

fn add_nodes(store: Store, groups: Memo<Vec<GroupForm>>) -> AnyView {
    let presets = presets::all().map(|server| (server.name.clone(), server.describe()));
    let options = [(String::new(), "Add a node…".to_owned())].into_iter().chain(presets).collect();
    let add = move |preset: String| {
        let present = groups.get_untracked().into_iter().find(|group| group.name == preset);
        let count = present.and_then(|group| group.fields[0].default.parse().ok()).unwrap_or(0u32);
        store.change(|spec| spec.set.set(&format!("group.{preset}.count"), count + 1));
    };
    // It returns to its prompt whenever the form changes.
    let prompt = Signal::derive(move || store.draft.with(|_| String::new()));
    widgets::select("Add a node", options, prompt, add)
}
