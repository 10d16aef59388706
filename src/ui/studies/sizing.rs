//! Finds the fewest nodes that meet a goal.

use super::figure;
use crate::model::Result;
use crate::scenario::Goal;
use crate::scenario::sizing::{Sizing, group_of};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use crate::view::SizePlan;
use leptos::prelude::*;

fn sizes(store: Store) -> Vec<(String, u64)> {
    store.overview.get_untracked().map(|overview| overview.sizes.clone()).unwrap_or_default()
}

fn start(store: Store, plan: SizePlan) -> Result<()> {
    let goal = Goal::parse(&plan.goal)?;
    let Some(overview) = store.overview.get_untracked() else { return Ok(()) };
    let mut sizing =
        Sizing::new(goal, &plan.base, &overview.sizes, Some(&plan.group), &overview.delays)?;
    store.with_crew("Trying sizes", async move |crew| {
        while let sizes @ [_, ..] = &sizing.next()[..] {
            let specs: Vec<_> = sizes.iter().map(|&size| sizing.spec(size)).collect();
            crew.measure(&specs, |position, report| sizing.record(sizes[position], report)).await?;
            store.studies.update(|studies| studies.size = Some(plan.clone()));
            store.sizing.set(Some(sizing.clone()));
        }
        let repeats = sizing.repeat_specs();
        let record = |_, outcome| {
            sizing.record_repeat(outcome);
            Ok(())
        };
        crew.measure(&repeats, record).await?;
        store.sizing.set(Some(sizing));
        Ok(())
    });
    Ok(())
}

/// The last search, or else one that suits the run on show.
fn first_plan(store: Store) -> SizePlan {
    store.studies.get_untracked().size.unwrap_or_else(|| {
        let largest = sizes(store).into_iter().rev().max_by_key(|size| size.1);
        let goal = store.shown.get_untracked().map(|scene| Goal::suggestion(&scene.report));
        SizePlan {
            goal: goal.unwrap_or_default(),
            group: largest.map(|size| group_of(&size.0).to_owned()).unwrap_or_default(),
            ..SizePlan::default()
        }
    })
}

pub fn view(store: Store) -> AnyView {
    let option = |(key, size): (String, u64)| {
        (group_of(&key).to_owned(), format!("{} (now {size})", group_of(&key)))
    };
    let groups = sizes(store).into_iter().map(option).collect();
    let first = first_plan(store);
    let (goal, group) = (RwSignal::new(first.goal.clone()), RwSignal::new(first.group));
    let search =
        move |plan| start(store, plan).unwrap_or_else(|error| store.fail(error.to_string()));
    store.once_idle(move || {
        if let (Some(plan), None) = (store.studies.get().size, store.sizing.get()) {
            search(plan);
        }
    });
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let base = store.draft.get_untracked();
        search(SizePlan { base, goal: goal.get_untracked(), group: group.get_untracked() });
    };
    let set_price = move |event| {
        store.studies.update(|studies| studies.price = event_target_value(&event).parse().ok())
    };
    let price = store.studies.get_untracked().price.map(|price| price.to_string());
    // An answer stands only under its own question.
    let is_answered = Memo::new(move |_| {
        let plan = store.studies.get().size;
        plan.is_some_and(|plan| plan.goal.trim() == goal.get().trim() && plan.group == group.get())
    });
    view! {
        <form class="panel study" on:submit=submit>
            <span>"Goal"</span>
            <input aria-label="Goal" value=first.goal on:input=move |event| goal.set(event_target_value(&event)) />
            <small>"Any figure, such as mean wait under 30 min."</small>
            <span>"Size of"</span>
            {widgets::select("Size of", groups, group.into(), move |name| group.set(name))}
            <small>"All other settings stay as they are."</small>
            <span>"Price of one"</span>
            <input type="number" aria-label="Price of one" min="0" step="any" placeholder="optional" value=price on:input=set_price />
            <span class="buttons"><button class="primary">"Find the size"</button></span>
        </form>
        <p class="verdict" role="status">{move || is_answered.get().then(|| verdict(store))}</p>
        {move || is_answered.get().then(|| sizes_tried(store))}
    }
    .into_any()
}

fn verdict(store: Store) -> Option<AnyView> {
    let sizing = store.sizing.get().filter(|sizing| sizing.next().is_empty())?;
    let base = super::based_on(&store.studies.get().size?.base);
    let mut sentences = sizing.verdict().into_iter().chain(base);
    let (answer, rest) = (sentences.next(), Vec::from_iter(sentences).join(" "));
    Some(view! { {answer}" "<small>{rest}</small> }.into_any())
}

fn sizes_tried(store: Store) -> AnyView {
    let price = Memo::new(move |_| store.studies.with(|studies| studies.price));
    let drawn = Memo::new(move |_| store.sizing.with(|sizing| sizing.as_ref()?.plot(price.get())));
    let is_drawn = Memo::new(move |_| drawn.with(Option::is_some));
    let open = Callback::new(move |point: usize| {
        if let (Some(sizing), Some(drawn)) = (store.sizing.get_untracked(), drawn.get_untracked()) {
            store.open_run(sizing.spec(drawn.1[point]));
        }
    });
    view! {
        {move || is_drawn.get().then(|| figure::plot(Memo::new(move |_| Some(drawn.get()?.0)), "click a point to open its run", Some(open)))}
        {move || store.sizing.with(|sizing| sizing.as_ref().map(|sizing| widgets::table(&sizing.table(price.get()))))}
    }
    .into_any()
}
