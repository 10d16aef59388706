//! The column mapper's form: which column holds what, and in which unit.

use super::source::{HeldFile, Source};
use crate::model::{CompactSort, Mapping};
use crate::ui::shell::store::{Dialog, Store};
use crate::ui::shell::{dialogs, widgets};
use leptos::prelude::*;

/// A file, and its mapping as each kind of table that it could be.
#[derive(Clone, PartialEq)]
pub struct Mappable {
    pub file: String,
    /// For an open file, the first is the one in use.
    pub mappings: Vec<Mapping>,
    /// Whether it is one of the open files, or of those that just failed to open.
    pub is_open: bool,
}

pub fn button(store: Store, mappable: Mappable) -> AnyView {
    let label = if mappable.is_open { "Change the columns" } else { "Map its columns" };
    view! { <button on:click=move |_| store.dialog.set(Some(Dialog::Mapper(mappable.clone())))>{label}</button> }.into_any()
}

pub fn form(store: Store, Mappable { file, mappings, is_open }: Mappable) -> AnyView {
    let filled =
        |mapping: &&Mapping| mapping.fields.iter().filter(|field| !field.column.is_empty()).count();
    let first = if is_open { mappings.first() } else { mappings.iter().rev().max_by_key(filled) };
    let draft = RwSignal::new(first.cloned().unwrap_or_default());
    let kind = Memo::new(move |_| draft.with(|draft| draft.kind.clone()));
    let kinds = mappings
        .iter()
        .map(|mapping| {
            (
                mapping.kind.clone(),
                format!("The rows are {}", mapping.kind.replace("sacct", "Slurm jobs from sacct")),
            )
        })
        .collect();
    let choose_kind = move |kind: String| {
        if let Some(mapping) = mappings.iter().find(|mapping| mapping.kind == kind) {
            draft.set(mapping.clone());
        }
    };
    let apply = move |_| {
        let files = store.resources.with_value(|resources| {
            if is_open { resources.files.clone() } else { resources.attempted.clone() }
        });
        let mapped = |held: HeldFile| match held.file.name() == file {
            true => HeldFile { columns: draft.get_untracked().to_settings(), known: None, ..held },
            false => held,
        };
        let mut files: Vec<HeldFile> = files.into_iter().map(mapped).collect();
        // Files that are already open come after the new ones.
        files.sort_compactly_by_key(|held| held.known.is_some());
        store.open(Source::Files(files), None);
        dialogs::close();
    };
    let rows = move || {
        kind.track();
        (0..draft.with_untracked(|draft| draft.fields.len()))
            .map(|index| row(draft, index))
            .collect_view()
    };
    view! {
        <p>"Each column is shown with its first value. Dates, and amounts such as 16Gi, are read whatever the unit. The mapping is saved in the link."</p>
        {widgets::select("Kind of table", kinds, kind.into(), choose_kind)}
        <div class="mapping">{rows}</div>
        <button class="primary" on:click=apply>"Read the file like this"</button>
    }
    .into_any()
}

fn row(draft: RwSignal<Mapping>, index: usize) -> AnyView {
    let Mapping { header, fields, .. } = draft.get_untracked();
    let field = &fields[index];
    let columns = header.into_iter().map(|(name, first)| {
        (name.clone(), if first.is_empty() { name } else { format!("{name} ({first})") })
    });
    let columns = [(String::new(), "none".to_owned())].into_iter().chain(columns).collect();
    let column = widgets::select(&field.label, columns, field.column.clone().into(), move |name| {
        draft.update(|draft| {
            let field = &mut draft.fields[index];
            if let Some(position) = draft.header.iter().position(|column| column.0 == name) {
                field.unit = field.guessed_units[position].clone();
            }
            field.column = name;
        })
    });
    let units = field.units.iter().map(|unit| (unit.clone(), unit.clone())).collect();
    let set_unit = move |unit| draft.update(|draft| draft.fields[index].unit = unit);
    let chosen = Signal::derive(move || {
        // Another kind of table has other fields, and its rows are about to be made.
        draft.with(|draft| {
            draft.fields.get(index).map(|field| field.unit.clone()).unwrap_or_default()
        })
    });
    let unit = (!field.units.is_empty())
        .then(|| widgets::select(&format!("Unit of {}", field.label), units, chosen, set_unit));
    view! { <span>{field.label.clone()}</span>{column}<span>{unit}</span> }.into_any()
}
