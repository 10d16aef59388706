//! The views of the middle column.

use super::store::Store;
use crate::view::Tab;
use crate::what_if::Section;
use leptos::prelude::*;

impl Store {
    fn offers(self, tab: Tab) -> bool {
        let (Some(overview), shown) = (self.overview.get(), self.shown.get()) else { return false };
        let has_jobs = shown.as_ref().is_some_and(|scene| scene.has_jobs);
        let (has_times, can_run) =
            (shown.is_some_and(|scene| scene.clock.is_time()), overview.hint.is_none());
        match tab {
            Tab::Run => overview.results.is_none(),
            Tab::Usage => has_jobs && has_times,
            Tab::Jobs => has_jobs,
            Tab::Forecast => overview.has_forecast,
            Tab::Compare => can_run,
            Tab::Sweep => can_run || overview.results.is_some(),
            Tab::Maintenance => {
                let mut fields = overview.policies.iter().flat_map(|policy| &policy.fields);
                fields.any(|field| field.0 == Section::Maintenance)
            }
            Tab::Advice => can_run && (has_times || self.chosen_tab.get() == tab),
            Tab::Size => can_run && !overview.sizes.is_empty(),
        }
    }

    /// The one chosen, if this input has it.
    pub fn tab(self) -> Tab {
        let all = Tab::GROUPS.into_iter().flat_map(|group| group.1).copied();
        [self.chosen_tab.get()]
            .into_iter()
            .chain(all)
            .find(|&tab| self.offers(tab))
            .unwrap_or_default()
    }
}

pub fn bar(store: Store) -> AnyView {
    let offered = Memo::new(move |_| {
        Tab::GROUPS.map(|(name, tabs)| {
            (name, Vec::from_iter(tabs.iter().copied().filter(|&tab| store.offers(tab))))
        })
    });
    let button = move |tab: Tab| {
        let [label, question] = tab.words();
        view! { <button title=question aria-pressed=move || (store.tab() == tab).to_string() on:click=move |_| store.chosen_tab.set(tab)>{label}</button> }
    };
    let group = move |(name, tabs): (&'static str, Vec<Tab>)| {
        (!tabs.is_empty()).then(|| view! { <div role="group" aria-label=name>{tabs.into_iter().map(button).collect_view()}</div> })
    };
    let is_alone =
        move || offered.with(|groups| groups.iter().flat_map(|group| &group.1).count() < 2);
    view! { <nav class="tabs views" aria-label="Views" hidden=is_alone>{move || offered.get().into_iter().map(group).collect_view()}</nav> }.into_any()
}

/// The tab's question. Where it asks what happened, a simulation must not pass for the record.
pub fn heading(store: Store) -> Option<AnyView> {
    let tab = Some(store.tab()).filter(|&tab| tab != Tab::Run)?;
    let spec = store.shown.get().and_then(|scene| Some(scene.spec.as_ref()?.label()));
    let simulated = spec.filter(|_| [Tab::Usage, Tab::Jobs].contains(&tab)).map(|name| {
        let has_history = store.overview.get().is_some_and(|own| own.recorded.span.is_some());
        let back = has_history.then(|| view! { <button on:click=move |_| store.show_recorded()>"Show what really happened"</button> });
        view! { <p class="subject answered-by"><span class="badge" data-kind="Simulated">"Simulated"</span>{name}{back}</p> }
    });
    Some(view! { <h1 class="question">{tab.words()[1]}</h1>{simulated} }.into_any())
}
