//! The first screen.

use super::actions::Source;
use super::store::{Dialog, Store};
use super::{intake, widgets};
use crate::generate::EXAMPLES;
use crate::model::slurm::SACCT_COMMAND;
use leptos::prelude::*;

pub fn first_screen(store: Store) -> AnyView {
    let cards = EXAMPLES.iter().map(|example| {
        let policies = example.baseline.map_or(example.policy.to_owned(), |baseline| format!("{} against {baseline}", example.policy));
        view! {
            <button class="example" data-example=example.name on:click=move |_| store.open(Source::Example(example.name.into()), None)>
                <strong>{example.question}</strong>
                <span>{example.about}</span>
                <small>{policies}</small>
            </button>
        }
    });
    let command = format!("{SACCT_COMMAND} > sacct.txt");
    view! {
        <main class="start">
            <h1>"See what your cluster did, and what it could have done."</h1>
            <p class="lead">"Schedarium replays scheduler traces and simulates what-ifs in this tab. Your files stay on your computer."</p>
            <section class="drop">
                <strong>"Drop a trace anywhere on this page, or paste one"</strong>
                <div class="buttons">
                    <button class="primary" on:click=|_| intake::choose_files()>"Choose files"</button>
                    <button on:click=move |_| store.dialog.set(Some(Dialog::Url))>"Open from a URL"</button>
                </div>
                <small>
                    "Slurm logs and configurations, SWF, Kubernetes and GPU pod lists, any CSV of jobs, workflows and their schedules, "
                    "Work Queue records and more. Plain or gzipped; several files combine."
                </small>
            </section>
            <h2>"Or start with a question"</h2>
            <div class="examples">{cards.collect_view()}</div>
            <h2>"Have a Slurm cluster? Export its log, and drop it with your slurm.conf"</h2>
            <div class="command"><code>{command.clone()}</code>{widgets::copy_button("Copy", command)}</div>
        </main>
    }
    .into_any()
}
