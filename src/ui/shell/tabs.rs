//! The views of the middle column.

use super::store::Store;
use crate::view::Tab;
use crate::what_if::Section;
use leptos::prelude::*;

impl Store {
    fn offers(self, tab: Tab) -> bool {
        let Some(overview) = self.overview.get() else { return false };
        match tab {
            Tab::Run => overview.results.is_none(),

            Tab::Usage => self.shown.with(|scene| {
                scene.as_ref().is_some_and(|scene| scene.has_jobs && scene.clock.is_time())
            }),
            Tab::Forecast => overview.has_forecast,
            Tab::Compare | Tab::Advice => overview.hint.is_none(),
            Tab::Size => overview.hint.is_none() && !overview.sizes.is_empty(),
            Tab::Maintenance => {
                let mut fields = overview.policies.iter().flat_map(|policy| &policy.fields);
                fields.any(|field| field.0 == Section::Maintenance)
            }
            Tab::Jobs => {
                self.shown.with(|scene| scene.as_ref().is_some_and(|scene| scene.has_jobs))
            }
            Tab::Sweep => overview.hint.is_none() || overview.results.is_some(),
        }
    }

    /// The one chosen, if this input has it.
    pub fn tab(self) -> Tab {
        [self.chosen_tab.get()]
            .into_iter()
            .chain(Tab::ALL)
            .find(|&tab| self.offers(tab))
            .unwrap_or_default()
    }
}

pub fn bar(store: Store) -> AnyView {
    let offered = Memo::new(move |_| {
        Tab::ALL.into_iter().filter(|&tab| store.offers(tab)).collect::<Vec<_>>()
    });
    let button = move |tab: Tab| {
        view! { <button aria-pressed=move || (store.tab() == tab).to_string() on:click=move |_| store.chosen_tab.set(tab)>{tab.label()}</button> }
    };
    view! { <nav class="tabs" aria-label="Views" hidden=move || offered.with(Vec::len) < 2>{move || offered.get().into_iter().map(button).collect_view()}</nav> }.into_any()
}
