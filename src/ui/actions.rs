//! Opening inputs and making runs. The controls and `window.schedarium` both come through here.

use super::client::Client;
use super::mapper::Mappable;
use super::store::{Busy, HeldFile, Shared, Store};
use super::{address, canvas};
use crate::model::{Progress, Settings};
use crate::protocol::{FileToOpen, Overview, Reply, Request, Scene};
use crate::scenario::link::{self, Link};
use crate::scenario::{FileRef, Input, RunSpec};
use crate::view::ViewState;
use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

/// Runs are kept until they hold this many jobs together, about 1 GB, but two always and never more than sixteen.
const JOBS_KEPT: f64 = 8e6;

pub enum Source {
    Example(String),
    Files(Vec<HeldFile>),
}

impl Source {
    pub fn request(&self) -> (Request, Array) {
        match self {
            Source::Example(name) => (Request::OpenExample(name.clone()), Array::new()),
            Source::Files(files) => (
                Request::Open(files.iter().map(to_open).collect()),
                files.iter().map(|held| &held.file).collect(),
            ),
        }
    }
}

/// The error is the message to show; it is empty when the user cancelled.
pub type Outcome<T> = Result<T, String>;

pub fn failure(reply: Reply) -> String {
    match reply {
        Reply::Failed(error) => error.to_string(),
        _ => String::new(),
    }
}

impl Store {
    /// Stops whatever is in progress, and returns the new action's number.
    pub fn begin(self, task: String) -> u32 {
        self.abandon();
        self.error.set(None);
        self.mappable.set(None);
        self.busy.set(Some(Busy { task, progress: Progress::default() }));
        self.resources.with_value(|resources| resources.action)
    }

    pub fn is_current(self, action: u32) -> bool {
        self.resources.with_value(|resources| resources.action == action)
    }

    pub fn end(self, action: u32, error: Option<String>) {
        if self.is_current(action) {
            self.busy.set(None);
            self.error.set(error.filter(|message| !message.is_empty()));
        }
    }

    fn abandon(self) {
        self.resources.update_value(|resources| {
            resources.action += 1;
            resources.opening.take().inspect(|client| client.terminate());
            resources.crew.drain(..).for_each(|client| client.terminate());
            resources.open.iter().for_each(|client| client.tell(&Request::Cancel));
        });
    }

    pub fn cancel(self) {
        self.abandon();
        self.busy.set(None);
        self.reset_draft();
    }

    /// Ends the search in progress with its best so far.
    pub fn settle(self) {
        let client =
            self.resources.with_value(|resources| resources.opening.clone()).or(self.client());
        client.inspect(|client| client.tell(&Request::Settle));
    }

    pub fn fail(self, message: String) {
        self.cancel();
        self.error.set(Some(message));
    }

    fn progress(self, action: u32, task: String) -> Box<dyn Fn(Progress)> {
        let report = move |progress| {
            if self.is_current(action) {
                self.busy.set(Some(Busy { task: task.clone(), progress }));
            }
        };
        report(Progress::default());
        Box::new(report)
    }

    /// Opens in a new worker, which takes over only if all goes well. A link brings its runs and view.
    pub fn open(self, source: Source, link: Option<Link>) {
        let action = self.begin("Opening".into());
        let client = self.resources.try_update_value(|resources| {
            let client = resources
                .spare
                .take()
                .filter(|spare| !spare.has_ended())
                .unwrap_or_else(Client::start);
            resources.opening.insert(client).clone()
        });
        spawn_local(async move {
            let Some(client) = client else { return };
            let outcome = self.load(action, client, source, link).await;
            self.resources.update_value(|resources| {
                resources.opening.take_if(|_| resources.action == action);
                resources.spare.get_or_insert_with(Client::start);
            });
            self.end(action, outcome.err());
        });
    }

    async fn load(
        self,
        action: u32,
        client: Rc<Client>,
        source: Source,
        link: Option<Link>,
    ) -> Outcome<()> {
        let (request, handles) = source.request();
        let mut files = if let Source::Files(files) = source { files } else { Vec::new() };
        let task = files.first().map_or("Generating the example".into(), |held| {
            format!("Reading {}", held.file.name())
        });
        let overview = match client.send(&request, &handles, self.progress(action, task)).await.0 {
            Reply::Opened(overview) => *overview,
            Reply::Scenario(position, fragment) => {
                files.remove(position);
                address::open_link_with(
                    self,
                    Link::parse(&fragment).map_err(|error| error.to_string())?,
                    files,
                );
                return Err(String::new());
            }
            Reply::Failed(error) => {
                self.mappable.set(error.mappings().map(|(file, mappings)| Mappable {
                    file: file.into(),
                    mappings: mappings.into(),
                    is_open: false,
                }));
                self.resources.update_value(|resources| resources.attempted = files);
                return Err(error.to_string());
            }
            _ => return Err(String::new()),
        };
        let files = identified(&overview, &files);
        if let Some(link) = &link {
            check_fingerprints(link, &files)?;
        }
        let (mut runs, mut outcome) = (Vec::new(), Ok(()));
        for spec in link.as_ref().map_or(&overview.first_runs, |link| &link.scenario.runs) {
            match self.simulate(action, &client, spec).await {
                Ok(scene) => runs.push(scene),
                Err(message) => outcome = Err(message),
            }
        }
        if self.is_current(action) && !client.has_ended() {
            let plays = link.is_none() && files.is_empty() && !canvas::prefers_reduced_motion();
            self.resources.update_value(|resources| {
                (resources.open, resources.files) = (Some(client), files)
            });
            self.adopt(overview, runs, link);
            if plays {
                self.playhead.set(self.span().from + self.span().length().scaled(0.12));
                self.playing.set(true);
            }
        }
        outcome
    }

    fn adopt(self, overview: Overview, runs: Vec<Shared<Scene>>, link: Option<Link>) {
        let scenes: Vec<_> =
            [Shared::new(overview.recorded.clone())].into_iter().chain(runs.clone()).collect();
        let scene =
            scenes[link.as_ref().map_or(runs.len(), |link| link.shown.min(runs.len()))].clone();
        self.recorded.set(Some(scenes[0].clone()));
        self.marked
            .set(link.as_ref().and_then(|link| scenes.get(link.scenario.baseline?).cloned()));
        self.embeds.set(
            link.iter().flat_map(|link| link.scenario.files()).any(|file| file.contents.is_some()),
        );
        self.results
            .set(overview.results.as_ref().and_then(|json| serde_json::from_str(json).ok()));
        self.repeats.set(None);
        self.sizing.set(None);
        self.sweep_form.set((Default::default(), 1));
        self.resources.update_value(|resources| resources.swept.clear());
        let view: ViewState = link.and_then(|link| link::unpack(&link.view?)).unwrap_or_default();
        self.overview.set(Some(Shared::new(overview)));
        self.runs.set(runs);
        self.wanted.set(None);
        self.playing.set(false);
        self.show(scene.clone());
        self.chosen_tab.set(view.tab);
        self.zoomed.set(view.window);
        self.seek(view.playhead.unwrap_or(scene.busiest));
        self.selection.set(view.selection);
        self.chosen_colouring.set(view.colouring);
        self.rows.set(view.rows);
        self.scroll.set(view.scroll);
    }

    /// What is open.
    pub fn source(self) -> Source {
        match self.overview.get().and_then(|overview| Some(overview.inputs.first()?.input.clone()))
        {
            Some(Input::Example(name)) => Source::Example(name),
            _ => Source::Files(self.resources.with_value(|resources| resources.files.clone())),
        }
    }

    pub fn close(self) {
        self.cancel();
        self.playing.set(false);
        self.resources.update_value(|resources| resources.open = None);
        self.overview.set(None);
        self.shown.set(None);
        self.runs.set(Vec::new());
        self.error.set(None);
        self.wanted.set(None);
    }

    pub fn show(self, scene: Shared<Scene>) {
        let same_axis = self.shown.get_untracked().is_some_and(|old| old.clock == scene.clock);
        self.shown.set(Some(scene.clone()));
        self.hover.set(None);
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

    fn reset_draft(self) {
        let spec = self.shown.get_untracked().and_then(|scene| scene.spec.clone());
        self.draft.set(RunSpec { digest: None, ..spec.unwrap_or_default() });
    }

    async fn simulate(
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
            if client.has_ended() && self.is_current(action) {
                self.revive(outcome.clone().err());
            }
            outcome
        }
    }

    /// Opens the same scenario in a new worker, and leaves the message up.
    fn revive(self, message: Option<String>) {
        address::current(self).into_iter().for_each(|link| address::open_link(self, link));
        spawn_local(async move {
            super::api::settled(self).await;
            self.error.set(message);
        });
    }

    /// Changes the form, and reruns at once.
    pub fn change(self, edit: impl FnOnce(&mut RunSpec)) {
        let mut spec = self.draft.get_untracked();
        edit(&mut spec);
        // A what-if needs a simulated baseline beside it: the log itself is no fair comparison.
        let needs_baseline = self.runs.with_untracked(Vec::is_empty) && !spec.set.is_empty();
        let first = self.run(if needs_baseline {
            RunSpec { set: Settings::default(), ..spec.clone() }
        } else {
            spec.clone()
        });
        spawn_local(async move {
            if first.await.is_ok() && needs_baseline {
                _ = self.run(spec).await;
            }
        });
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
        dropped.iter().for_each(|run| self.forget(run));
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
        self.recorded.get_untracked().into_iter().for_each(|scene| self.show(scene));
    }

    fn forget(self, run: &Scene) {
        self.client().inspect(|client| client.tell(&Request::Forget(run.id)));
    }
}

fn to_open(held: &HeldFile) -> FileToOpen {
    FileToOpen {
        name: held.file.name(),
        url: held.url.clone(),
        columns: held.columns.clone(),
        open_as: held.known.as_ref().map(|known| known.0.clone()),
    }
}

/// The files that the worker kept, with what it learnt of them.
fn identified(overview: &Overview, files: &[HeldFile]) -> Vec<HeldFile> {
    let kept = overview.inputs.iter().filter_map(|open| {
        let Input::File(reference) = &open.input else { return None };
        Some(HeldFile {
            known: Some((open.format.clone(), reference.clone())),
            ..files.get(open.position)?.clone()
        })
    });
    kept.collect()
}

fn check_fingerprints(link: &Link, files: &[HeldFile]) -> Outcome<()> {
    let is_given = |wanted: &FileRef| {
        files.iter().flat_map(|held| &held.known).any(|known| wanted.is_met_by(&known.1))
    };
    match link.scenario.files().find(|wanted| !is_given(wanted)) {
        Some(wanted) => Err(format!(
            "That is not the {} that the link was made with: its fingerprint differs.",
            wanted.name
        )),
        None => Ok(()),
    }
}
