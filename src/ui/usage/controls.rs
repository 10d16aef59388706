//! What the rows are grouped by, the prices, and the usual questions.

use crate::report::usage::{Rates, UsagePage, UsageQuery};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use crate::view::Tab;
use crate::what_if::right_size::RIGHT_SIZE;
use leptos::prelude::*;

pub fn controls(store: Store, page: RwSignal<UsagePage>) -> AnyView {
    let has = move |key: &'static str| {
        Memo::new(move |_| page.with(|page| page.figures.iter().any(|own| own == key)))
    };
    let (has_gpus, has_energy, has_limits) =
        (has("gpu_hours"), has("energy_kwh"), has("unused_limit_hours"));
    let groupings = Memo::new(move |_| page.with(|page| page.groupings.clone()));
    let menu = move |position: usize| {
        let none = (position == 1).then(|| (String::new(), "and nothing else".to_owned()));
        let options = groupings
            .get()
            .into_iter()
            .map(|[key, label]| (key, format!("{} {label}", ["By", "and by"][position])));
        let chosen = Signal::derive(move || {
            page.with(|page| page.by.get(position).cloned().unwrap_or_default())
        });
        let choose = move |key: String| {
            let mut by = page.with_untracked(|page| page.by.clone());
            by.resize(2, String::new());
            by[position] = key;
            by.retain(|key| !key.is_empty());
            by.dedup();
            store.usage.update(|query| query.by = by);
        };
        widgets::select(
            ["Group by", "Then by"][position],
            none.into_iter().chain(options).collect(),
            chosen,
            choose,
        )
    };
    let first_of = move |keys: &[&str]| {
        let offered = groupings.get();
        keys.iter().find(|key| offered.iter().any(|own| own[0] == **key)).map(|key| key.to_string())
    };
    let ask = move |label: String, by: Vec<String>, sort: &'static str| {
        let pose = move |_| {
            store.usage.update(|query| {
                *query = UsageQuery { by: by.clone(), sort: Some(sort.into()), rates: query.rates }
            })
        };
        view! { <button on:click=pose>{label}</button> }.into_any()
    };
    let by_month = move || {
        let who = first_of(&["account", "process", "namespace", "user"])?;
        let (hours, sort) =
            if has_gpus.get() { ("GPU", "gpu_hours") } else { ("Core", "core_hours") };
        Some(ask(format!("{hours}-hours by {who} by month"), vec![who, "month".into()], sort))
    };
    let has_memory = has("wasted_memory_gib_hours");
    let by_memory = move || {
        let who = first_of(&["process", "user"]).filter(|_| has_memory.get())?;
        Some(ask("Who wastes the most memory?".into(), vec![who], "wasted_memory_gib_hours"))
    };
    let can_right_size = move || {
        let overview = store.overview.get();
        let mut fields = overview
            .iter()
            .flat_map(|overview| &overview.policies)
            .flat_map(|policy| &policy.fields);
        has_limits.get() && fields.any(|(_, field)| field.key == RIGHT_SIZE.key)
    };
    let right_size = move |_| {
        store.change(|spec| spec.set.set(RIGHT_SIZE.key, "time"));
        store.chosen_tab.set(Tab::Run);
    };
    view! {
        <div class="buttons toolbar">
            {move || menu(0)}
            {move || menu(1)}
            {rate(store, "Price of a core-hour", |rates| &mut rates.core_hour)}
            {move || has_gpus.get().then(|| rate(store, "Price of a GPU-hour", |rates| &mut rates.gpu_hour))}
            {move || has_energy.get().then(|| rate(store, "kg CO₂e per kWh", |rates| &mut rates.carbon))}
        </div>
        <div class="buttons toolbar">
            {by_month}
            {by_memory}
            <button hidden=move || !can_right_size() on:click=right_size>"What would honest time limits buy?"</button>
        </div>
    }
    .into_any()
}

fn rate(store: Store, label: &'static str, field: fn(&mut Rates) -> &mut Option<f64>) -> AnyView {
    let shown = move || {
        field(&mut store.usage.get().rates).map(|rate| rate.to_string()).unwrap_or_default()
    };
    let set = move |event| {
        store
            .usage
            .update(|query| *field(&mut query.rates) = event_target_value(&event).parse().ok())
    };
    view! { <label class="rate">{label}<input type="number" min="0" step="any" prop:value=shown on:change=set /></label> }.into_any()
}
