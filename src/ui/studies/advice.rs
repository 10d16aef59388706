//! The Advice tab: asks for a goal, and directs the search on the sweep's workers.

use super::advice_results;
use super::sweep_workers::SweepWorkers;
use crate::protocol::{AdviceReply, AdviceStep, Reply, Request};
use crate::scenario::Goal;
use crate::scenario::advice::{Advice, Brief, Search, Terms};
use crate::ui::shell::actions::{Outcome, failure};
use crate::ui::shell::client::Client;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::widgets;
use futures_util::future::try_join_all;
use leptos::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

pub const OFFER_EXAMPLE: &str =
    "name,partition,cpus,memory_gb,gpus,gpu_model,price,speed\nh100,gpu,64,512,4,h100,140000,2";
const MOST_OFFER_BYTES: f64 = 65_536.0;

/// Advice as it is shown, and as it leaves the page without names.
pub struct Advised {
    pub brief: Brief,
    pub named: Advice,
    pub anonymous: Advice,
}

async fn ask(client: &Client, brief: &Brief, step: AdviceStep) -> Outcome<AdviceReply> {
    match client.ask(&Request::Advise(Box::new((brief.clone(), step)))).await.0 {
        Reply::Advised(reply) => Ok(*reply),
        other => Err(failure(other)),
    }
}

async fn search(store: Store, crew: &SweepWorkers, brief: Brief) -> Outcome<()> {
    let first = &crew.clients[0];
    let AdviceReply::Space(space) = ask(first, &brief, AdviceStep::Begin).await? else {
        return Ok(());
    };
    let search = RefCell::new(Search::new(&brief, space).map_err(|error| error.to_string())?);
    loop {
        let tasks = RefCell::new(search.borrow_mut().next().into_iter());
        if tasks.borrow().len() == 0 {
            break;
        }
        let next = || if search.borrow().is_abandoned() { None } else { tasks.borrow_mut().next() };
        let work = async |client: &Rc<Client>| -> Outcome<()> {
            while let Some(task) = next() {
                let step = AdviceStep::Try(task.clone());
                let AdviceReply::Trial(trial) = ask(client, &brief, step).await? else { break };
                let mut search = search.borrow_mut();
                search.record(task, trial).map_err(|error| error.to_string())?;
                if store.resources.with_value(|resources| resources.settled == Some(crew.action)) {
                    search.stop();
                }
                if let (Some(busy), true) =
                    (&mut *store.busy.write(), store.is_current(crew.action))
                {
                    busy.progress = search.progress();
                    if busy.progress.best.is_none() {
                        busy.task = "Measuring the best afresh".into();
                    }
                }
            }
            Ok(())
        };
        try_join_all(crew.clients.iter().map(work)).await?;
    }
    let step = AdviceStep::Conclude(search.borrow().findings());
    if let AdviceReply::Advice(both) = ask(first, &brief, step).await? {
        let [named, anonymous] = *both;
        store.studies.update(|studies| studies.advice = Some(brief.clone()));
        store.advice.set(Some(Shared::new(Advised { brief, named, anonymous })));
    }
    Ok(())
}

fn start(store: Store, brief: Brief) {
    match Terms::parse(&brief) {
        Ok(_) => store.with_crew("Searching", async move |crew| search(store, crew, brief).await),
        Err(error) => store.fail(error.to_string()),
    }
}

/// The last question, or else one that suits the run on show.
fn first_brief(store: Store) -> Brief {
    store.studies.get_untracked().advice.unwrap_or_else(|| {
        let goal = store.shown.get_untracked().map(|scene| Goal::suggestion(&scene.report));
        Brief { goal: goal.unwrap_or_default(), ..Brief::default() }
    })
}

fn choose_offers(store: Store, form: RwSignal<Brief>) {
    widgets::choose_files(false, move |mut files| {
        let Some(file) = files.pop() else { return };
        if file.size() > MOST_OFFER_BYTES {
            return store.fail("An offer list may have 64 KiB.".into());
        }
        leptos::task::spawn_local(async move {
            let text = wasm_bindgen_futures::JsFuture::from(file.text()).await;
            match text.ok().and_then(|text| text.as_string()).filter(|text| !text.contains('\0')) {
                Some(text) => _ = form.try_update(|brief| brief.offers = text),
                None => store.fail(format!("{} is not CSV in UTF-8.", file.name())),
            }
        });
    });
}

pub fn view(store: Store) -> AnyView {
    let first = first_brief(store);
    let form = RwSignal::new(first.clone());
    store.once_idle(move || {
        if let (Some(brief), None) = (store.studies.get().advice, store.advice.get()) {
            start(store, brief);
        }
    });
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        form.update(|brief| brief.base = store.draft.get_untracked());
        start(store, form.get_untracked());
    };
    let edit = move |change: fn(&mut Brief, String)| {
        move |event: web_sys::Event| form.update(|brief| change(brief, event_target_value(&event)))
    };
    let set_guards = edit(|brief, text| {
        brief.guards = Vec::from_iter((!text.trim().is_empty()).then_some(text))
    });
    let set_only = edit(|brief, text| {
        brief.only = text
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect()
    });
    // An answer stands only under its own question.
    let answer =
        Memo::new(move |_| store.advice.get().filter(|own| form.with(|brief| *brief == own.brief)));
    let verdict = move || {
        let answer = answer.get()?;
        Some(
            view! { {answer.named.verdict.clone()}" "<small>{super::based_on(&answer.brief.base)}</small> },
        )
    };
    view! {
        <form class="panel study" on:submit=submit>
            <span>"Goal"</span>
            <input aria-label="Goal" value=first.goal on:input=edit(|brief, text| brief.goal = text) />
            <small>"Such as 95% of GPU jobs wait under 1 h, or mean wait where cpus > 32 under 2 h."</small>
            <span>"Guards"</span>
            <input aria-label="Guards" placeholder="optional" value=first.guards.join("; ") on:input=set_guards />
            <small>"Such as no account waits 20% longer. Put semicolons between several."</small>
            <span>"Change only"</span>
            <input aria-label="Change only" placeholder="anything" value=first.only.join(", ") on:input=set_only />
            <small>"Any of priority, backfill, limits, times and partitions."</small>
            <span>"On offer"</span>
            <textarea aria-label="Nodes on offer" rows="3" wrap="off" spellcheck="false" placeholder=OFFER_EXAMPLE
                prop:value=move || form.with(|brief| brief.offers.clone()) on:input=edit(|brief, text| brief.offers = text)></textarea>
            <small>
                "With a list of nodes, the search is for what to buy. Paste it, or "
                <button type="button" class="link" on:click=move |_| choose_offers(store, form)>"choose a CSV file"</button>"."
            </small>
            <span>"Budget"</span>
            <input type="number" aria-label="Budget" min="0" step="any" placeholder="optional" value=first.budget.map(|sum| sum.to_string())
                on:input=edit(|brief, text| brief.budget = text.parse().ok()) />
            <span class="buttons"><button class="primary">"Search"</button></span>
        </form>
        <p class="verdict" role="status">{verdict}</p>
        {move || answer.get().map(|answer| advice_results::view(store, answer))}
    }
    .into_any()
}
