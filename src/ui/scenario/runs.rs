//! Making, keeping and showing runs. The controls and `window.schedarium` both come through here.

use crate::protocol::{Reply, Request, Scene, Selection};
use crate::scenario::RunSpec;
use crate::ui::shell::actions::{Outcome, failure};
use crate::ui::shell::client::Client;
use crate::ui::shell::store::{Shared, Store};
use crate::view::Tab;
use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;

/// Runs are kept until they hold this many jobs together, about 1 GB, but two always and never more than sixteen.
const JOBS_KEPT: f64 = 8e6;

impl Store {
    pub fn show(self, scene: Shared<Scene>) {
        let same_axis = self.shown.get_untracked().is_some_and(|old| old.clock == scene.clock);
        self.shown.set(Some(scene.clone()));
        self.hover.set(None);
        let card = self.card.try_update(Option::take).flatten();
        match self.selection.get_untracked() {
            Some(Selection::Range(_)) | None => {}
            Some(selection) => {
                self.sought.set(
                    card.filter(|card| card.selection == selection).and_then(|card| card.identity),
                );
                self.selection.set(None);
            }
        }
        if !same_axis {
            self.zoomed.set(None);
            self.selection.set(None);
        }
        let playhead = self.playhead.get_untracked();
        self.seek(if same_axis && self.span().contains(playhead) {
            playhead
        } else {
            scene.busiest
        });
        self.reset_draft();
    }

    pub fn reset_draft(self) {
        let spec = self.shown.get_untracked().and_then(|scene| scene.spec.clone());
        self.draft.set(RunSpec { digest: None, ..spec.unwrap_or_default() });
    }

    pub async fn simulate(
        self,
        action: u32,
        client: &Client,
        spec: &RunSpec,
    ) -> Outcome<Shared<Scene>> {
        let task = format!("Simulating {}", spec.policy.as_deref().unwrap_or_default());
        match client
            .send(&Request::Run(spec.clone()), &Array::new(), self.progress(action, task))
            .await
            .0
        {
            Reply::Ran(scene) => Ok(Shared::new(*scene)),
            other => Err(failure(other)),
        }
    }

    /// Adds a run and shows it.
    pub fn run(self, spec: RunSpec) -> impl Future<Output = Outcome<Shared<Scene>>> {
        let action = self.begin("Simulating".into());
        self.draft.set(spec.clone());
        async move {
            let Some(client) = self.client() else {
                self.end(action, None);
                return Err("Open a trace or an example first.".into());
            };
            let outcome = self.simulate(action, &client, &spec).await;
            match &outcome {
                Ok(scene) => self.keep(scene.clone()),
                Err(_) if self.is_current(action) => self.reset_draft(),
                Err(_) => {}
            }
            self.end(action, outcome.clone().err());
            outcome
        }
    }

    /// Changes the form, and reruns at once.
    pub fn change(self, edit: impl FnOnce(&mut RunSpec)) {
        let mut spec = self.draft.get_untracked();
        edit(&mut spec);
        // A what-if needs a simulated baseline beside it: the log itself is no fair comparison.
        let needs_baseline = self.runs.with_untracked(Vec::is_empty) && spec.is_what_if();
        let first = self.run(if needs_baseline { spec.unchanged() } else { spec.clone() });
        // A further change, made while the baseline runs, adds to this one.
        self.draft.set(spec.clone());
        spawn_local(async move {
            if first.await.is_ok() && needs_baseline {
                _ = self.run(spec).await;
            }
        });
    }

    /// Runs a point of a sweep or a sizing in full, and turns to it.
    pub fn open_run(self, spec: RunSpec) {
        self.chosen_tab.set(Tab::Run);
        self.change(|draft| *draft = spec);
    }

    /// A run replaces an earlier one with the same settings, and the oldest but the baseline make room.
    fn keep(self, scene: Shared<Scene>) {
        let mut runs = self.runs.get_untracked();
        let mut dropped = Vec::new();
        match runs.iter_mut().find(|run| run.spec == scene.spec) {
            Some(twin) => dropped.push(std::mem::replace(twin, scene.clone())),
            None => runs.push(scene.clone()),
        }
        let most =
            (JOBS_KEPT / scene.report.value("jobs").unwrap_or(1.0)).clamp(2.0, 16.0) as usize;
        if self.marked.get_untracked().is_some_and(|marked| dropped.contains(&marked)) {
            self.marked.set(Some(scene.clone()));
        }
        let (baseline, excess) = (untrack(|| self.baseline()), runs.len().saturating_sub(most));
        dropped.extend(runs.extract_if(.., |run| Some(&*run) != baseline.as_ref()).take(excess));
        self.runs.set(runs);
        self.show(scene);
        for run in &dropped {
            self.forget(run);
        }
    }

    pub fn remove_run(self, run: &Shared<Scene>) {
        self.runs.update(|runs| runs.retain(|other| other != run));
        self.marked.update(|marked| _ = marked.take_if(|marked| marked == run));
        if self.shown.get_untracked().as_ref() == Some(run) {
            self.runs
                .get_untracked()
                .pop()
                .map_or_else(|| self.show_recorded(), |last| self.show(last));
        }
        self.forget(run);
    }

    pub fn show_recorded(self) {
        if let Some(scene) = self.recorded.get_untracked() {
            self.show(scene);
        }
    }

    fn forget(self, run: &Scene) {
        if let Some(client) = self.client() {
            client.tell(&Request::Forget(run.id));
        }
    }
}
