//! The runs side by side, against the baseline.

use super::figure;
use crate::draw::sheet::{Frame, MARGIN};
use crate::protocol::{Compared, Reply, Request, Scene, Wanted};
use crate::report::Table;
use crate::scenario::RunSpec;
use crate::scenario::sweep::Sweep;
use crate::ui::run::gestures::{self, Surface};
use crate::ui::run::plots;
use crate::ui::shell::feeds::latest;
use crate::ui::shell::store::{Shared, Store};
use crate::ui::shell::{canvas, widgets};
use leptos::prelude::*;

const REPEATS: usize = 8;

impl Store {
    /// The runs that can stand beside the one on show, the recorded one first if it has jobs.
    pub fn compared(self) -> Vec<Shared<Scene>> {
        let clock = self.shown.get().map(|scene| scene.clock);
        let recorded = self.recorded.get().filter(|scene| scene.has_jobs);
        recorded
            .into_iter()
            .chain(self.runs.get())
            .filter(|scene| Some(scene.clock) == clock)
            .collect()
    }

    pub fn comparison(self, wanted: Wanted) -> Option<Request> {
        let (scenes, shown) = (self.compared(), self.shown.get()?);
        let position = |wanted: &Shared<Scene>| scenes.iter().position(|scene| scene == wanted);
        let first_run = scenes.iter().position(|scene| scene.spec.is_some());
        let baseline = self.baseline().as_ref().and_then(position).or(first_run).unwrap_or(0);
        let last_other = (0..scenes.len()).rfind(|&run| run != baseline).unwrap_or(baseline);
        let shown = position(&shown).filter(|&run| run != baseline).unwrap_or(last_other);
        (!scenes.is_empty()).then(|| Request::Compare {
            scenes: scenes.iter().map(|scene| scene.id).collect(),
            baseline,
            shown,
            wanted,
        })
    }

    fn repeated(self) -> Vec<RunSpec> {
        self.compared().iter().filter_map(|scene| scene.spec.clone()).collect()
    }

    /// Whether there are repeats, and of the runs that are there now.
    pub fn has_noise(self) -> bool {
        let labels: Vec<String> = self.repeated().iter().map(RunSpec::label).collect();
        self.repeats
            .with(|repeats| repeats.as_ref().is_some_and(|own| own.grid.vary[0].1 == labels))
    }

    pub fn noise(self) -> Option<Table> {
        if !self.has_noise() {
            return None;
        }
        let baseline = self.baseline().and_then(|run| run.spec.clone());
        let baseline = self.repeated().iter().position(|spec| Some(spec) == baseline.as_ref());
        self.repeats.with(|repeats| Some(repeats.as_ref()?.noise_table(baseline.unwrap_or(0))))
    }

    fn repeat(self) {
        let jitter = self.overview.get_untracked().and_then(|overview| overview.delays.usual);
        let sweep = Sweep::repeats(&untrack(|| self.repeated()), REPEATS, jitter);
        self.with_crew("Repeating the runs", async move |crew| {
            let begin = || self.studies.update(|studies| studies.noise = true);
            crew.sweep(&sweep.map_err(|error| error.to_string())?, self.repeats, &[], begin).await
        });
    }

    fn run_every_policy(self) {
        let (Some(overview), base) = (self.overview.get_untracked(), self.draft.get_untracked())
        else {
            return;
        };
        leptos::task::spawn_local(async move {
            let built_in =
                overview.policies.iter().filter(|policy| policy.name != crate::scenario::CUSTOM);
            for spec in built_in.map(|policy| policy.applied_to(&base)) {
                let is_there = |run: &Shared<Scene>| {
                    run.spec
                        .as_ref()
                        .is_some_and(|own| RunSpec { digest: None, ..own.clone() } == spec)
                };
                if !self.runs.get_untracked().iter().any(is_there) && self.run(spec).await.is_err()
                {
                    break;
                }
            }
        });
    }
}

pub fn view(store: Store) -> AnyView {
    store.once_idle(move || {
        if store.studies.get().noise
            && store.repeats.with(Option::is_none)
            && !store.repeated().is_empty()
        {
            store.repeat();
        }
    });
    let compared = RwSignal::new(Compared::default());
    latest(
        store,
        move || {
            store.refined.track();
            store.comparison(Wanted::Tables)
        },
        move |_, (reply, _)| {
            if let Reply::Compared(tables) = reply {
                compared.try_set(*tables);
            }
        },
    );
    let count = Memo::new(move |_| store.compared().len());
    let waits = Memo::new(move |_| compared.with(|compared| compared.waits.clone()));
    let has_waits = Memo::new(move |_| waits.with(Option::is_some));
    let hint = move || match (count.get(), store.noise()) {
        (0 | 1, _) => "Change the policy or a setting to add a run.",
        (_, None) => "Differences of a few percent are often noise.",
        (_, Some(_)) => {
            "Each repeat has another seed, and jobs that arrive over time come slightly later."
        }
    };
    view! {
        <div class="buttons toolbar">
            <button class="primary" on:click=move |_| store.run_every_policy()>"Run every policy"</button>
            <button disabled=move || store.repeated().is_empty() on:click=move |_| store.repeat()>"Check for noise"</button>
            <small>{hint}</small>
        </div>
        {move || (count.get() > 0).then(|| widgets::table(&compared.get().metrics))}
        {move || store.noise().map(|table| widgets::table(&table))}
        {move || (count.get() > 0).then(|| sheet(store))}
        <p class="hint">{move || Some(compared.get()).filter(|compared| !compared.groups.is_empty()).map(|compared| compared.caption)}</p>
        <div class="sketches">
            {move || compared.with(|compared| compared.groups.iter().map(widgets::table).collect_view())}
            {move || has_waits.get().then(|| figure::plot(waits, "", None))}
        </div>
        {super::distribution::view(store)}
    }
    .into_any()
}

fn sheet(store: Store) -> AnyView {
    let (whole, plot, width, svg) =
        (NodeRef::new(), NodeRef::new(), RwSignal::new(0.0), RwSignal::new(String::new()));
    canvas::measure(whole, width);
    canvas::measure(plot, store.plot_width);
    let request = move || {
        let frame = Frame {
            window: store.window(),
            width: store.plot_width.get(),
            gutter: width.get() - store.plot_width.get() - MARGIN,
        };
        if frame.width > 0.0 && frame.gutter > 0.0 {
            store.comparison(Wanted::Sheet(frame))
        } else {
            None
        }
    };
    latest(store, request, move |_, (_, bytes)| {
        _ = svg.try_set(String::from_utf8_lossy(&bytes).into())
    });
    view! {
        <section class="panel plots">
            <div class="lane stack" node_ref=whole>
                <div class="picture" inner_html=move || svg.get()></div>
                <div class="plot" node_ref=plot>{plots::overlay(store)}{gestures::surface(store, Surface::Axis)}</div>
            </div>
        </section>
    }
    .into_any()
}
