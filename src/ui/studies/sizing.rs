//! Finds the fewest nodes that meet a goal.

use super::figure;
use crate::model::Result;
use crate::scenario::Goal;
use crate::scenario::sizing::{Sizing, group_of};
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

fn start(store: Store, goal: &str, group: &str) -> Result<()> {
    let sizes =
        store.overview.get_untracked().map(|overview| overview.sizes.clone()).unwrap_or_default();
    let mut sizing =
        Sizing::new(Goal::parse(goal)?, &store.draft.get_untracked(), &sizes, Some(group))?;
    store.sizing.set(None);
    store.with_crew("Trying sizes", async move |crew| {
        while let sizes @ [_, ..] = &sizing.next()[..] {
            let specs: Vec<_> = sizes.iter().map(|&size| sizing.spec(size)).collect();
            crew.measure(&specs, |position, report| sizing.record(sizes[position], report)).await?;
            store.sizing.set(Some(sizing.clone()));
        }
        Ok(())
    });
    Ok(())
}

pub fn view(store: Store) -> AnyView {
    let sizes =
        store.overview.get_untracked().map(|overview| overview.sizes.clone()).unwrap_or_default();
    let largest =
        sizes.iter().rev().max_by_key(|size| size.1).map(|size| group_of(&size.0).to_owned());
    let groups = sizes
        .iter()
        .map(|(key, size)| (group_of(key).to_owned(), format!("{} (now {size})", group_of(key))))
        .collect();
    let has_queue = store.shown.get_untracked().is_some_and(|scene| {
        scene.report.figures.iter().any(|figure| figure.headline && figure.key == "p95_wait_s")
    });
    let goal = RwSignal::new(
        if has_queue { "p95 wait under 1 h" } else { "makespan under 1 h" }.to_owned(),
    );
    let (group, price) = (RwSignal::new(largest.unwrap_or_default()), RwSignal::new(None));
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        start(store, &goal.get_untracked(), &group.get_untracked())
            .unwrap_or_else(|error| store.fail(error.to_string()));
    };
    let drawn = Memo::new(move |_| store.sizing.with(|sizing| sizing.as_ref()?.plot(price.get())));
    let is_drawn = Memo::new(move |_| drawn.with(Option::is_some));
    let open = Callback::new(move |point: usize| {
        if let Some(spec) = store
            .sizing
            .with_untracked(|sizing| Some(sizing.as_ref()?.spec(drawn.get_untracked()?.1[point])))
        {
            store.open_run(spec);
        }
    });
    let verdict = move || {
        store.sizing.with(|sizing| {
            sizing
                .as_ref()
                .filter(|sizing| sizing.next().is_empty())
                .map(|sizing| sizing.verdict().join(" "))
        })
    };
    view! {
        <form class="panel study" on:submit=submit>
            <span>"Goal"</span>
            <input aria-label="Goal" prop:value=goal on:input=move |event| goal.set(event_target_value(&event)) />
            <small>"Any figure, such as mean wait under 30 min or makespan under 2 d."</small>
            <span>"Size of"</span>
            {widgets::select("Size of", groups, group.into(), move |name| group.set(name))}
            <small>"Everything else stays as it is on the left."</small>
            <span>"Price of one"</span>
            <input type="number" aria-label="Price of one" min="0" step="any" placeholder="optional" on:input=move |event| price.set(event_target_value(&event).parse().ok()) />
            <span class="buttons"><button class="primary">"Find the size"</button></span>
        </form>
        <p class="verdict" role="status">{verdict}</p>
        {move || is_drawn.get().then(|| figure::plot(Memo::new(move |_| Some(drawn.get()?.0)), "click a point to open its run", Some(open)))}
        {move || store.sizing.with(|sizing| sizing.as_ref().map(|sizing| widgets::table(&sizing.table(price.get()))))}
    }
    .into_any()
}
