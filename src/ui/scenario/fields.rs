//! Form fields, made from typed parameters. A change reruns at once.

use crate::protocol::{Field, FieldKind};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::html;
use leptos::prelude::*;

/// With its explanation below it.
pub fn explained(store: Store, field: &Field) -> AnyView {
    with_help(field, setting(store, field, field.default.clone().into()))
}

/// A value equal to the default is left out of the run's settings, so that links stay short.
/// A node group's defaults are its values in the run on show, so there nothing is left out.
pub fn setting(store: Store, field: &Field, default: Signal<String>) -> AnyView {
    let key = field.key.clone();
    let value = Signal::derive(move || {
        store.draft.with(|draft| draft.set.0.get(&key).cloned()).unwrap_or_else(|| default.get())
    });
    let key = field.key.clone();
    let set = move |text: String| {
        let is_default = text.trim().is_empty()
            || (text == default.get_untracked() && !key.starts_with("group."));
        store.change(|spec| {
            if is_default { _ = spec.set.0.remove(&key) } else { spec.set.set(&key, text) }
        });
    };
    match &field.kind {
        FieldKind::Formula(form) => super::formula::editor(store, field, form.clone(), value, set),
        _ => labelled(field, value, set),
    }
}

pub fn seed(store: Store) -> AnyView {
    let field = Field {
        key: "seed".into(),
        label: "Seed".into(),
        help: "For whatever is random in a run. The same seed gives the same result.".into(),
        kind: FieldKind::Number { min: 0.0, max: u64::MAX as f64, whole: true },
        default: String::new(),
    };
    let value = Signal::derive(move || store.draft.with(|draft| draft.seed.to_string()));
    let set = move |text: String| store.change(|spec| spec.seed = text.parse().unwrap_or(0));
    with_help(&field, labelled(&field, value, set))
}

fn with_help(field: &Field, control: AnyView) -> AnyView {
    view! { <div class="field">{control}<small>{field.help.clone()}</small></div> }.into_any()
}

fn labelled(field: &Field, value: Signal<String>, set: impl Fn(String) + 'static) -> AnyView {
    let control = match &field.kind {
        FieldKind::Choice(choices) => {
            let options = choices.iter().map(|choice| (choice.clone(), choice.clone())).collect();
            widgets::select(&field.label, options, value, set)
        }
        _ => text_box(field, value, Box::new(set)),
    };
    view! { <label class="setting" title=field.help.clone()><span>{field.label.clone()}</span>{control}</label> }.into_any()
}

/// It follows `value`, except while something is typed in it that has not been entered.
fn text_box(field: &Field, value: Signal<String>, set: Box<dyn Fn(String)>) -> AnyView {
    let (kind, min, max, step) = match field.kind {
        FieldKind::Number { min, max, whole } => {
            ("number", Some(min), Some(max), Some(if whole { "1" } else { "any" }))
        }
        _ => ("text", None, None, None),
    };
    let (element, is_typing) = (NodeRef::<html::Input>::new(), RwSignal::new(false));
    Effect::new(move |_| {
        if let (Some(input), false) = (element.get(), is_typing.get()) {
            let value = value.get();
            // Writing the same again would undo a selection that is about to be typed over.
            if input.value() != value {
                input.set_value(&value);
            }
        }
    });
    let enter = move |event| {
        set(event_target_value(&event));
        is_typing.set(false);
    };
    view! {
        <input node_ref=element type=kind name=field.key.clone() min=min max=max step=step placeholder="not set"
            on:input=move |_| is_typing.set(true) on:change=enter on:blur=move |_| _ = is_typing.try_set(false) />
    }
    .into_any()
}
