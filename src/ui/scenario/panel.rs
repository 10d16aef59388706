//! The left column: what is open, the policy with its settings, and the runs so far.

use super::{cluster_editor, configuration, fields};
use crate::model::units::{capitalised, counted};
use crate::protocol::{Field, OpenInput, Overview, PolicyForm, Scene};
use crate::scenario::{Input, RunSpec};
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets::{self, icon_button};
use crate::ui::start::mapper::{self, Mappable};
use crate::what_if::Section;
use leptos::prelude::*;

pub fn panel(store: Store) -> AnyView {
    let contents = move |overview: Shared<Overview>| {
        let simulation = match overview.hint.clone() {
            Some(hint) => view! { <p class="hint">{capitalised(&hint)}"."</p> }.into_any(),
            None => view! { {runs(store, &overview)}{form(store, overview.clone())} }.into_any(),
        };
        view! { <h2>"Input"</h2>{overview.inputs.iter().map(|open| input(store, open)).collect_view()}{left_out(&overview)}{problems(&overview)}{simulation} }
    };
    view! { <aside class="scenario" aria-label="Scenario">{move || store.overview.get().map(contents)}</aside> }.into_any()
}

fn input(store: Store, open: &OpenInput) -> AnyView {
    let name = match &open.input {
        Input::Example(name) => format!("Generated example: {name}"),
        Input::File(file) => file.name.clone(),
    };
    let columns = open.mapping.clone().map(|mapping| {
        mapper::button(
            store,
            Mappable { file: name.clone(), mappings: mapping.with_others(), is_open: true },
        )
    });
    view! { <div class="input"><b>{name}</b><small>{open.about.clone()}</small>{columns}</div> }
        .into_any()
}

fn left_out(overview: &Overview) -> Option<AnyView> {
    let (reasons, is_lacking) = (&overview.left_out, overview.hint.is_some());
    let title = format!("{} of the folder left out", counted(reasons.len() as f64, "file"));
    let items =
        reasons.iter().map(|reason| view! { <li>{format!("{reason}.")}</li> }).collect_view();
    (!reasons.is_empty()).then(|| view! { <details class="left-out" open=is_lacking><summary>{title}</summary><ul class="problems">{items}</ul></details> }.into_any())
}

fn problems(overview: &Overview) -> AnyView {
    // The one that prevents simulating is shown in place of the form.
    let others = overview
        .recorded
        .report
        .problems
        .iter()
        .filter(|note| Some(&note.message) != overview.hint.as_ref());
    let notes = others.map(|note| {
        let place = note.line.map(|line| format!(" (first at line {line})")).unwrap_or_default();
        let file = match &note.file {
            Some(file) if overview.inputs.len() > 1 => format!("{file}: "),
            _ => String::new(),
        };
        view! { <li>{format!("{file}{}{place}.", note.message)}</li> }
    });
    view! { <ul class="problems">{notes.collect_view()}</ul> }.into_any()
}

fn runs(store: Store, overview: &Overview) -> AnyView {
    let is_shown = move |id| {
        move || {
            store.shown.with(|shown| shown.as_ref().is_some_and(|scene| scene.id == id)).to_string()
        }
    };
    let mark = move |run: Shared<Scene>| {
        let (own, label) = (run.clone(), run.label());
        let is_baseline = Memo::new(move |_| store.baseline().as_ref() == Some(&own));
        let label = Memo::new(move |_| match is_baseline.get() {
            true => format!("{label} is the baseline"),
            false => format!("Compare with {label}"),
        });
        let is_alone = move || store.compared().len() < 2;
        view! {
            <button class="mark" title=move || label.get() aria-label=move || label.get() hidden=is_alone aria-pressed=move || is_baseline.get().to_string() on:click=move |_| store.marked.set(Some(run.clone()))>
                {move || if is_baseline.get() { "baseline" } else { "○" }}
            </button>
        }
    };
    let label = if overview.recorded.span.is_some() { "recorded history" } else { "the input" };
    let recorded = if overview.shows_input { store.recorded.get_untracked() } else { None };
    let recorded = recorded.map(|scene| {
        view! { <li><button class="run" aria-pressed=is_shown(0) on:click=move |_| store.show_recorded()>{label}</button>{scene.has_jobs.then(|| mark(scene))}</li> }
    });
    let simulated = move |run: Shared<Scene>| {
        let (shown, removed) = (run.clone(), run.clone());
        view! {
            <li>
                <button class="run" aria-pressed=is_shown(run.id) on:click=move |_| store.show(shown.clone())>{run.label()}</button>
                {mark(run.clone())}
                {icon_button("close", "Remove this run", move || store.remove_run(&removed))}
            </li>
        }
    };
    view! { <h2>"Runs"</h2><ul class="runs">{recorded}{move || store.runs.get().into_iter().map(simulated).collect_view()}</ul> }.into_any()
}

fn form(store: Store, overview: Shared<Overview>) -> AnyView {
    let names = overview.policies.iter().map(|policy| (policy.name.clone(), policy.name.clone()));
    let prompt = overview.shows_input.then(|| (String::new(), "none: as recorded".to_owned()));
    let chosen =
        Signal::derive(move || store.draft.with(|draft| draft.policy.clone().unwrap_or_default()));
    // No setting bears on a recorded history, so there they wait until they are asked for.
    let is_simulated = Memo::new(move |_| store.draft.with(|draft| *draft != RunSpec::default()));
    let cluster = if overview.cluster_is_assumed { "Cluster (assumed)" } else { "Cluster" };
    let editor = overview.configuration.as_ref().map(|name| configuration::button(store, name));
    let forms = overview.clone();
    let choose = move |name: String| match forms.policies.iter().find(|policy| policy.name == name)
    {
        None => store.show_recorded(),
        Some(policy) => store.change(|spec| *spec = policy.applied_to(spec)),
    };
    let picker =
        widgets::select("Policy", prompt.into_iter().chain(names).collect(), chosen, choose);
    // Before any policy is chosen, a changed setting runs the one that fits.
    let policy = Memo::new(move |_| {
        let name =
            Some(chosen.get()).filter(|name| !name.is_empty()).or(overview.default_policy.clone());
        overview.policies.iter().find(|policy| Some(&policy.name) == name.as_ref()).cloned()
    });
    let about = move || {
        policy.get().map(|policy| {
            if chosen.get().is_empty() {
                "Choose a policy to simulate the same jobs.".into()
            } else {
                policy.about
            }
        })
    };
    let section = move |section: Section| {
        let fields = Memo::new(move |_| {
            policy.get().map(|policy| fields_of(policy, section)).unwrap_or_default()
        });
        move || fields.get().iter().map(|field| fields::explained(store, field)).collect_view()
    };
    let folded = move |title: &'static str, part: Section| {
        let is_empty = move || policy.get().is_none_or(|policy| fields_of(policy, part).is_empty());
        view! { <details hidden=is_empty><summary><h2>{title}</h2></summary>{section(part)}</details> }
    };
    view! {
        <h2>{move || if is_simulated.get() { "Policy" } else { "What if" }}</h2>
        <div class="field">{picker}<small>{about}</small></div>
        {editor}
        <details class="settings" prop:open=is_simulated>
            <summary hidden=is_simulated>"Change the jobs, the nodes or a setting"</summary>
            {section(Section::Policy)}
            {super::formula::constant_fields(store)}
            <details open><summary><h2>"Workload"</h2></summary>{section(Section::Workload)}{fields::seed(store)}</details>
            <details open><summary><h2>{cluster}</h2></summary>{cluster_editor::editor(store)}{section(Section::Cluster)}</details>
            {folded("More of the policy", Section::Advanced)}
            {folded("Maintenance", Section::Maintenance)}
            {folded("Outage", Section::Outage)}
            {folded("Generator", Section::Generator)}
        </details>
    }
    .into_any()
}

fn fields_of(policy: PolicyForm, section: Section) -> Vec<Field> {
    policy.fields.into_iter().filter(|field| field.0 == section).map(|field| field.1).collect()
}
