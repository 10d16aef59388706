//! The questions of the first screen. One that was chosen leads to its view once its files are open.

use crate::report::usage::UsageQuery;
use crate::scenario::advice::Brief;
use crate::scenario::{CUSTOM, RunSpec};
use crate::ui::shell::store::{Dialog, Store};
use crate::ui::studies::advice::OFFER_EXAMPLE;
use crate::view::Tab;
use leptos::prelude::*;

/// `index.html` has the names. A demo's ends in this, and is taken as far as an answer.
const DEMO: &str = "-demo";

pub fn turn_to_answer(store: Store) {
    let Some(name) = store.resources.try_update_value(|it| it.question.take()).flatten() else {
        return;
    };
    let (question, is_demo) = (name.trim_end_matches(DEMO), name.ends_with(DEMO));
    // Whoever gets the link to a demo has none of its files.
    store.embeds.update(|embeds| *embeds |= is_demo);
    let can_edit = store.overview.get_untracked().is_some_and(|own| own.configuration.is_some());
    match question {
        "usage" => store.chosen_tab.set(Tab::Usage),
        "waste" => {
            let (by, sort) = (vec!["user".into()], Some("wasted_core_hours".into()));
            store.usage.set(UsageQuery {
                by,
                sort: sort.filter(|_| is_demo),
                ..UsageQuery::default()
            });
            store.chosen_tab.set(Tab::Usage);
        }
        "forecast" => store.chosen_tab.set(Tab::Forecast),
        "change" if can_edit && !is_demo => store.dialog.set(Some(Dialog::Configuration)),
        "advice" => {
            let (goal, offers) = ("95% of GPU jobs wait under 1 h".into(), OFFER_EXAMPLE.into());
            let brief = Brief { goal, offers, ..Brief::default() };
            store.studies.update(|studies| studies.advice = is_demo.then_some(brief));
            store.chosen_tab.set(Tab::Advice);
        }
        "policy" => {
            store.playing.set(false);
            store.chosen_tab.set(Tab::Compare);
            let mut own = RunSpec::of_policy(CUSTOM);
            own.set.set("order", "limit_s");
            let is_offered = |overview: &crate::protocol::Overview| {
                overview.policies.iter().any(|policy| policy.name == CUSTOM)
            };
            if store.overview.get_untracked().is_some_and(|overview| is_offered(&overview)) {
                leptos::task::spawn_local(async move {
                    if store.runs.with_untracked(Vec::is_empty) {
                        _ = store.run(RunSpec::default()).await;
                    }
                    store.marked.set(store.runs.get_untracked().pop());
                    _ = store.run(own).await;
                });
            }
        }
        _ => {}
    }
}
