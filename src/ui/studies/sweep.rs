//! Varies one or two settings around the run in the form.

use super::{other_traces, sweep_results};
use crate::model::{Error, Result};
use crate::protocol::{Field, FieldKind};
use crate::scenario::sweep::{self, POLICY_KEY, Sweep};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use crate::view::SweepPlan;
use leptos::prelude::*;

/// Each key that can be varied, with its label and values to begin with.
fn choices(store: Store) -> Vec<[String; 3]> {
    let (Some(overview), Some(scene), draft) =
        (store.overview.get(), store.shown.get(), store.draft.get())
    else {
        return Vec::new();
    };
    let policy = overview.policies.iter().find(|policy| {
        Some(&policy.name) == draft.policy.as_ref().or(overview.default_policy.as_ref())
    });
    let own = policy
        .into_iter()
        .flat_map(|policy| &policy.fields)
        .map(|(_, field)| (field.label.clone(), field));
    let groups = scene.groups.iter().flat_map(|group| {
        group.fields.iter().map(|field| (format!("{}: {}", group.name, field.label), field))
    });
    let fields = own.chain(groups).map(|(label, field)| {
        let values = match (
            &field.kind,
            draft.set.0.get(&field.key).unwrap_or(&field.default).parse::<f64>(),
        ) {
            (FieldKind::Choice(choices), _) => choices.clone(),
            (&FieldKind::Number { min, max, whole }, Ok(now)) => {
                let places = if whole { 1.0 } else { 1000.0 };
                let step = (now * 0.1 * places).ceil().max(1.0) / places;
                let near = (-2..=2)
                    .map(|steps| ((now + step * f64::from(steps)) * places).round() / places);
                near.filter(|value| (min..=max).contains(value) && (*value > 0.0 || now == 0.0))
                    .map(|value| value.to_string())
                    .collect()
            }
            _ => Vec::new(),
        };
        [field.key.clone(), label, values.join(",")]
    });
    let policies = overview
        .policies
        .iter()
        .map(|policy| policy.name.as_str())
        .filter(|&name| name != crate::scenario::CUSTOM)
        .collect::<Vec<_>>()
        .join(",");
    let constants = crate::scenario::constants(&draft.set).map(|(name, now)| {
        let Field { key, label, .. } = Field::of_constant(name);
        [key, label, [0.25, 0.5, 1.0, 2.0, 4.0].map(|factor| (now * factor).to_string()).join(",")]
    });
    let policy = [POLICY_KEY.into(), "Policy".into(), policies];
    [policy].into_iter().chain(constants).chain(fields).collect()
}

fn start(store: Store, plan: SweepPlan) -> Result<()> {
    let Some(overview) = store.overview.get_untracked() else { return Ok(()) };
    let varied = plan.vary.iter().filter(|axis| !axis.0.is_empty());
    let vary = varied.map(|(key, values)| Ok((key.clone(), sweep::values(values)?)));
    let inputs: Vec<_> = overview.inputs.iter().map(|open| open.input.clone()).collect();
    let under = |spec: &_, name: &str| {
        let policy = overview.policies.iter().find(|policy| policy.name == name);
        policy.map(|policy| policy.applied_to(spec))
    };
    let vary = vary.collect::<Result<_>>()?;
    let mut sweep = Sweep::new(&inputs, &plan.base, vary, plan.seeds, &overview.delays, under)?;
    // Only the runs on what is open can be opened.
    let own_runs = sweep.runs.clone();
    let find = |wanted: &(String, u64)| {
        let lacking =
            || Error::usage(format!("The sweep needs {} too. Add it under \"Also on\".", wanted.0));
        untrack(|| other_traces::find(store, wanted)).ok_or_else(lacking)
    };
    let others = plan.traces.iter().map(find).collect::<Result<Vec<_>>>()?;
    if !others.is_empty() {
        let names = [&overview.title].into_iter().chain(plan.traces.iter().map(|trace| &trace.0));
        sweep = sweep.on_each(names.cloned().collect(), &inputs)?;
    }
    store.with_crew("Sweeping", async move |crew| {
        let begin = || {
            store.resources.update_value(|resources| resources.swept = own_runs);
            store.studies.update(|studies| studies.sweep = Some(plan));
        };
        crew.sweep(&sweep, store.results, &others, begin).await
    });
    Ok(())
}

fn form(store: Store) -> AnyView {
    let (choices, form) = (Memo::new(move |_| choices(store)), store.sweep_form);
    let choose = move |axis: usize, key: String| {
        let values = choices.with_untracked(|choices| {
            choices.iter().find(|choice| choice[0] == key).map(|choice| choice[2].clone())
        });
        form.update(|form| form.vary[axis] = (key, values.unwrap_or_default()));
    };
    if form.with_untracked(|form| form.vary[0].0.is_empty()) {
        choose(0, POLICY_KEY.into());
    }
    let axis = move |(axis, label): (usize, &'static str)| {
        let key = Signal::derive(move || form.with(|form| form.vary[axis].0.clone()));
        let picker = move || {
            let nothing = (axis > 0).then(|| (String::new(), "nothing else".to_owned()));
            widgets::select(
                label,
                nothing
                    .into_iter()
                    .chain(choices.get().into_iter().map(|[key, label, _]| (key, label)))
                    .collect(),
                key,
                move |key| choose(axis, key),
            )
        };
        view! {
            <span>{label}</span>{picker}
            <input aria-label=format!("{label}: values") placeholder="1,2,4 or 100..200:25" disabled=move || key.get().is_empty()
                prop:value=move || form.with(|form| form.vary[axis].1.clone()) on:input=move |event| form.update(|form| form.vary[axis].1 = event_target_value(&event)) />
        }
    };
    let sweep =
        move |plan| start(store, plan).unwrap_or_else(|error| store.fail(error.to_string()));
    store.once_idle(move || {
        if let (Some(plan), true) = (store.studies.get().sweep, store.results.with(Option::is_none))
        {
            sweep(plan);
        }
    });
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        sweep(SweepPlan { base: store.draft.get_untracked(), ..form.get_untracked() });
    };
    view! {
        <form class="panel study" on:submit=submit>
            {["Vary", "And"].into_iter().enumerate().map(axis).collect_view()}
            {other_traces::row(store)}
            <span>"Seeds"</span>
            <input type="number" aria-label="Seeds" min="1" max="1000" prop:value=move || form.with(|form| form.seeds.to_string())
                on:change=move |event| form.update(|form| form.seeds = event_target_value(&event).parse().unwrap_or(1)) />
            <span class="buttons"><button class="primary">"Run the sweep"</button><small>"All other settings stay as they are."</small></span>
        </form>
    }
    .into_any()
}

pub fn view(store: Store) -> AnyView {
    let can_run = store.overview.get_untracked().is_some_and(|overview| overview.hint.is_none());
    let has_results = Memo::new(move |_| {
        store
            .results
            .with(|results| results.as_ref().is_some_and(|results| !results.runs.is_empty()))
    });
    view! { {can_run.then(|| form(store))}{move || has_results.get().then(|| sweep_results::view(store, can_run))} }.into_any()
}
