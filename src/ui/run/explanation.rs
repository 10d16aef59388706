//! Why the selected job waited. A long wait is replayed in slices, and the text grows with each.

use crate::model::{Explanation, JobId};
use crate::protocol::{Question, Reply, Scene};
use crate::ui::shell::feeds::follow;
use crate::ui::shell::store::Store;
use leptos::prelude::*;

pub fn view(store: Store, job: JobId) -> AnyView {
    let (told, again) = (RwSignal::new(Explanation::default()), Trigger::new());
    let question = move |_: &Scene| {
        again.track();
        Some(Question::Explain(job))
    };
    follow(store, question, move |_, _, (reply, _)| {
        let explanation = if let Reply::Explained(explanation) = reply {
            *explanation
        } else {
            Explanation::default()
        };
        if explanation.unfinished && !told.is_disposed() {
            again.notify();
        }
        told.try_set(explanation);
    });
    let title = store.scene_memo(|scene| match (scene.now, &scene.spec) {
        (Some(_), _) => "What will happen",
        (None, Some(_)) => "Why",
        (None, None) => "What the record shows",
    });
    let sentences = move || {
        told.get()
            .sentences
            .into_iter()
            .map(|sentence| view! { <li>{sentence}</li> })
            .collect_view()
    };
    view! {
        <section class="why" aria-busy=move || told.with(|told| told.unfinished.to_string()) hidden=move || told.with(|told| told.sentences.is_empty())>
            <h2>{title}</h2>
            <ul>{sentences}</ul>
        </section>
    }
    .into_any()
}
