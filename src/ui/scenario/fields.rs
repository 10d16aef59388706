//! Form fields, made from typed parameters. A change reruns at once.

use crate::protocol::{Field, FieldKind};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

/// A value equal to the default is left out of the run's settings, so that links stay short.
/// A node group's defaults are its present values, so there nothing is left out.
fn control(store: Store, field: &Field) -> AnyView {
    let (key, default) = (field.key.clone(), field.default.clone());
    let value = Signal::derive(move || {
        store.draft.with(|draft| draft.set.0.get(&key).unwrap_or(&default).clone())
    });
    let (key, default) = (field.key.clone(), field.default.clone());
    let set = move |text: String| {
        let is_default = text.trim().is_empty() || (text == default && !key.starts_with("group."));
        store.change(|spec| {
            if is_default { _ = spec.set.0.remove(&key) } else { spec.set.set(&key, text) }
        });
    };
    let (kind, min, max, step) = match field.kind {
        FieldKind::Choice(ref choices) => {
            let options = choices.iter().map(|choice| (choice.clone(), choice.clone())).collect();
            return widgets::select(&field.label, options, value, set);
        }
        FieldKind::Number { min, max, whole } => {
            ("number", Some(min), Some(max), Some(if whole { "1" } else { "any" }))
        }
        FieldKind::Text => ("text", None, None, None),
    };
    view! {
        <input type=kind name=field.key.clone() min=min max=max step=step placeholder="not set" prop:value=value
            on:change=move |event| set(event_target_value(&event)) />
    }
    .into_any()
}

/// With its explanation below it.
pub fn explained(store: Store, field: &Field) -> AnyView {
    view! { <div class="field">{compact(store, field)}<small>{field.help.clone()}</small></div> }
        .into_any()
}

/// With its explanation as a tooltip.
pub fn compact(store: Store, field: &Field) -> AnyView {
    view! { <label class="setting" title=field.help.clone()><span>{field.label.clone()}</span>{control(store, field)}</label> }.into_any()
}
