//! The link to what is on screen, and what it reveals. `boot.js` does the copying.

use super::address;
use crate::ui::shell::store::Store;
use crate::ui::shell::widgets;
use leptos::prelude::*;

pub fn form(store: Store) -> AnyView {
    let can_embed = store.overview.get().is_some_and(|overview| overview.embedded.is_some())
        && !store.anonymous.get();
    let embed = can_embed.then(|| {
        widgets::checkbox("Put the files into the link".into(), store.embeds.into(), move |on| {
            store.embeds.set(on)
        })
    });
    view! { <p>{embed}</p>{move || link_box(store, can_embed && store.embeds.get())} }.into_any()
}

fn link_box(store: Store, embeds: bool) -> AnyView {
    address::write(store);
    let link = window().location().href().unwrap_or_default();
    let files: Vec<String> = store.resources.with_value(|resources| {
        resources.files.iter().map(|held| held.url.clone().unwrap_or(held.file.name())).collect()
    });
    let reveals = match files.is_empty() {
        true => "It opens at once: the example is generated again from its settings.".to_owned(),
        false if embeds => {
            format!("It opens at once, and reveals everything in {}.", files.join(" and "))
        }
        false => format!(
            "It reveals the name, size and fingerprint of {}, but none of the contents. Whoever opens it is asked for the same.",
            files.join(" and ")
        ),
    };
    let select_all =
        |event: web_sys::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        <p>"This link holds your runs, their settings and what is on screen. "{reveals}</p>
        <div class="buttons">
            <input readonly aria-label="Link" value=link on:focus=select_all />
            <button class="primary" data-copy="">"Copy the link"</button>
        </div>
    }
    .into_any()
}
