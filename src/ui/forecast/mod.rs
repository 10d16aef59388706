//! The Forecast tab: the question, the likely future on the timeline, and the waiting jobs.

pub mod asking;

use crate::model::Clock;
use crate::model::units::{counted, number};
use crate::protocol::Question;
use crate::report::Cell;
use crate::report::forecast::{Forecast, JobForecast};
use crate::ui::run::plots;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use asking::Foreseen;
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;

const MOST_ROWS: usize = 200;

pub fn view(store: Store) -> AnyView {
    let foreseen = Memo::new(move |_| store.foreseen());
    let is_drawn = Memo::new(move |_| store.shows_future());
    let with = move |part: fn(Store, Shared<Foreseen>) -> AnyView| {
        move || foreseen.get().map(|own| part(store, own))
    };
    view! {
        {form(store, foreseen)}
        {with(answer)}
        {with(waiting)}
        {move || is_drawn.get().then(|| plots::plots(store))}
    }
    .into_any()
}

fn form(store: Store, foreseen: Memo<Option<Shared<Foreseen>>>) -> AnyView {
    let query = store.forecasts.query;
    let (at, submit) = (NodeRef::<Input>::new(), NodeRef::<Input>::new());
    let clock = store.scene_memo(|scene| scene.clock);
    let now = move || foreseen.get().map(|own| clock.get().instant(own.forecast.now));
    let ask = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let typed =
            |field: NodeRef<Input>| field.get_untracked().map(|it| it.value()).unwrap_or_default();
        store.error.set(None);
        store.forecasts.tried.set(None);
        query.update(|query| (query.at, query.submit) = (typed(at), typed(submit)));
    };
    let zone =
        if matches!(clock.get_untracked(), Clock::Dated(_)) { "As of (UTC)" } else { "As of" };
    let asked = query.get_untracked();
    view! {
        <form class="panel forecast-form" on:submit=ask>
            <label>{zone}<input node_ref=at value=asked.at placeholder=now spellcheck="false" /></label>
            <label class="options">
                "If I submit a job with"
                <input node_ref=submit value=asked.submit placeholder="-p gpu --gres=gpu:2 -t 4:00:00"
                    spellcheck="false" autocapitalize="off" />
            </label>
            <button class="primary">"Forecast"</button>
        </form>
    }
    .into_any()
}

fn answer(store: Store, foreseen: Shared<Foreseen>) -> AnyView {
    let forecast = &foreseen.forecast;
    let new = forecast.new_job().map(|job| {
        let asks = format!("It asks for {}. {}", job.request, forecast.suggestion().unwrap_or_default());
        view! {
            <p class="verdict" role="status">{forecast.tell(job).join(" ")}" "<small>{asks}</small></p>
            {widgets::table(&forecast.choices_table())}
        }
    });
    let spec = store.shown_run().and_then(|run| run.spec.clone());
    let settings = spec
        .filter(|spec| !spec.set.is_empty())
        .map(|spec| format!(" From now on: {}.", spec.label()));
    let findings = forecast
        .findings
        .iter()
        .map(|note| view! { <li data-code=note.code.to_string()>{note.message.clone()}</li> });
    view! {
        <div class="forecast">
            {new}
            <section>
                <p class="introduction">{forecast.introduction()}{settings}</p>
                <ul class="findings">{findings.collect_view()}</ul>
            </section>
        </div>
    }
    .into_any()
}

fn waiting(store: Store, foreseen: Shared<Foreseen>) -> AnyView {
    let query = store.forecasts.query;
    let is_empty = foreseen.forecast.waiting == 0;
    let sought = Memo::new(move |_| query.with(|query| query.job.trim().to_owned()));
    let seek = move |event| query.update(|query| query.job = event_target_value(&event));
    view! {
        <section class="panel grid forecast" hidden=is_empty>
            <div class="heading">
                <h2>"Waiting jobs"</h2>
                <input type="search" aria-label="Job or user" placeholder="Job or user" value=sought.get_untracked() on:input=seek />
            </div>
            {move || rows(store, &foreseen.forecast, &sought.get())}
        </section>
    }
    .into_any()
}

fn rows(store: Store, forecast: &Forecast, sought: &str) -> AnyView {
    let is_sought = |job: &&JobForecast| job.id.starts_with(sought) || job.user.contains(sought);
    let jobs: Vec<&JobForecast> = forecast.waiting_jobs().filter(is_sought).collect();
    let table = forecast.table(&jobs[..jobs.len().min(MOST_ROWS)]);
    let row = |(cells, job): (Vec<Cell>, &&JobForecast)| {
        let (id, name) = (job.id.clone(), job.id.clone());
        let select = move |_| {
            let question = Question::Find(id.clone());
            spawn_local(async move { _ = store.go_to(question).await });
            if let Ok(Some(timeline)) = document().query_selector(".timeline") {
                timeline.scroll_into_view_with_bool(false);
            }
        };
        let name = match job.starts[1] {
            Some(_) => view! { <button class="link" on:click=select>{name}</button> }.into_any(),
            None => name.into_any(),
        };
        let cells = cells.into_iter().skip(1).map(|cell| view! { <td>{cell.text}</td> });
        view! { <tr><th scope="row">{name}</th>{cells.collect_view()}</tr> }
    };
    let count = match jobs.len() > MOST_ROWS {
        true => format!("The first {MOST_ROWS} of {} to start.", number(jobs.len() as f64)),
        false => format!("{}.", counted(jobs.len() as f64, "job")),
    };
    view! {
        <div class="scrolls" tabindex="0">
            <table>
                <thead><tr>{table.header.into_iter().map(|name| view! { <th>{name}</th> }).collect_view()}</tr></thead>
                <tbody>{table.rows.into_iter().zip(&jobs).map(row).collect_view()}</tbody>
            </table>
        </div>
        <p class="hint">{count}" Click one to find it on the timeline."</p>
    }
    .into_any()
}
