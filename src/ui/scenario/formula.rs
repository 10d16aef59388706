//! The editor of a policy's formula: its mistakes in place, known policies, names and constants.

use crate::formula::{Formula, Type, place_of};
use crate::model::Error;
use crate::protocol::{Field, FormulaForm};
use crate::scenario::CONSTANT;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets::{self, icon_button};
use leptos::prelude::*;

fn constants(store: Store) -> Vec<(String, String)> {
    let own = |(key, value): (&String, &String)| {
        Some((key.strip_prefix(CONSTANT)?.to_owned(), value.clone()))
    };
    store.draft.with(|draft| draft.set.0.iter().filter_map(own).collect())
}

/// What is wrong with the text, and the name that it lacks if that is all.
fn mistake(
    text: &str,
    form: &FormulaForm,
    constants: &[(String, String)],
) -> Option<(Error, Option<String>)> {
    if text.trim().is_empty()
        || form.known.iter().any(|known| known.0.eq_ignore_ascii_case(text.trim()))
    {
        return None;
    }
    let lacking = std::cell::Cell::new(None);
    let resolve = |name: &str| match form.names.iter().find(|own| own.0.eq_ignore_ascii_case(name))
    {
        Some((_, _, true)) => Ok(((), Type::Text)),
        None if constants.iter().all(|own| own.0 != name) => {
            lacking.set(Some(name.to_owned()));
            Err(crate::model::unknown_name(
                "name",
                name,
                form.names.iter().map(|own| own.0.as_str()),
            ))
        }
        _ => Ok(((), Type::Number)),
    };
    let error = Formula::parse(text).and_then(|formula| formula.bind(&resolve)).err()?;
    Some((error, lacking.take()))
}

pub fn editor(
    store: Store,
    field: &Field,
    form: FormulaForm,
    value: Signal<String>,
    set: impl Fn(String) + Send + Sync + 'static,
) -> AnyView {
    let (typed, set, key) = (RwSignal::new(None::<String>), Callback::new(set), field.key.clone());
    let text = Signal::derive(move || typed.get().unwrap_or_else(|| value.get()));
    let names = form.names.iter().map(|(name, about, _)| view! { <dt><code>{name.clone()}</code></dt><dd>{about.clone()}</dd> }).collect_view();
    let starts = form.known.iter().map(|(name, formula)| (formula.clone(), name.clone()));
    let starts = [(String::new(), "Start from a known policy…".to_owned())]
        .into_iter()
        .chain(starts)
        .collect();
    let fault = Memo::new(move |_| mistake(&text.get(), &form, &constants(store)));
    let enter = move |entered: String| {
        typed.set(Some(entered.clone()));
        if fault.get_untracked().is_none() {
            set.run(entered);
            typed.set(None);
        }
    };
    let marked = move || {
        let ((error, lacking), text, key) = (fault.get()?, text.get(), key.clone());
        let (place, cause) = place_of(&error);
        let [before, at, after] =
            [(0, place), (place, 1), (place + 1, usize::MAX)].map(|(from, count)| {
                text.chars().chain([' ']).skip(from).take(count).collect::<String>()
            });
        let define = lacking.map(|name| {
            let label = format!("Make {name} a constant");
            let add = move |_| {
                store.change(|spec| {
                    spec.set.set(&format!("{CONSTANT}{name}"), 1);
                    spec.set.set(&key, &text);
                });
                typed.set(None);
            };
            view! { <button class="link" on:click=add>{label}</button> }
        });
        Some(
            view! { <code>{before}<mark>{at}</mark>{after}</code><span>{cause.to_owned()}</span>{define} },
        )
    };
    let label = field.label.clone();
    let picker = widgets::select(
        &format!("{label}: known policies"),
        starts,
        Signal::derive(move || text.with(|_| String::new())),
        enter,
    );
    view! {
        <label class="formula">
            <span>{label}</span>
            <textarea name=field.key.clone() rows="2" spellcheck="false" placeholder="not set" aria-invalid=move || fault.with(Option::is_some).to_string()
                prop:value=move || text.get() on:input=move |event| typed.set(Some(event_target_value(&event)))
                on:change=move |event| enter(event_target_value(&event))
                on:keydown=move |event| if event.key() == "Enter" {
                    event.prevent_default();
                    enter(text.get_untracked());
                }></textarea>
        </label>
        <p class="mistake" role="alert">{marked}</p>
        {picker}
        <details class="names"><summary>"Names that it can use"</summary><dl>{names}</dl></details>
    }
    .into_any()
}

/// A field for each constant of the run.
pub fn constant_fields(store: Store) -> AnyView {
    let names = move || constants(store).into_iter().map(|own| own.0).collect::<Vec<_>>();
    let row = move |name: String| {
        let field = Field::of_constant(&name);
        let key = field.key.clone();
        let remove = move || store.change(|spec| _ = spec.set.0.remove(&key));
        view! { <div class="constant">{super::fields::setting(store, &field, String::new().into())}{icon_button("close", "Remove this constant", remove)}</div> }
    };
    view! { <For each=names key=String::clone children=row /> }.into_any()
}
