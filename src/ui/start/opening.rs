//! Opening an input, and opening it again after its worker has died.

use super::mapper::Mappable;
use super::replacing::Replaced;
use super::source::{HeldFile, Source};
use crate::model::Period;
use crate::protocol::{Overview, Reply, Request, Scene};
use crate::scenario::link::{self, Link};
use crate::scenario::{FileRef, Input, RunSpec};
use crate::ui::sharing::address;
use crate::ui::shell::actions::{Outcome, failure};
use crate::ui::shell::canvas;
use crate::ui::shell::client::Client;
use crate::ui::shell::store::{Shared, Store};
use crate::view::{SweepPlan, ViewState};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::collections::BTreeMap;
use std::rc::Rc;

/// So many files are remembered for Back and Undo.
const FILES_REMEMBERED: usize = 32;

/// A run, or why it could not be made.
type Made = Outcome<Shared<Scene>>;

impl Store {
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
            let is_link = link.is_some();
            let outcome = self.load(action, client, source, link).await;
            self.resources.update_value(|resources| {
                if resources.action == action {
                    resources.opening = None;
                }
                resources.spare.get_or_insert_with(Client::start);
            });
            let is_open = outcome.is_ok() && self.is_current(action);
            self.end(action, outcome.err());
            if is_open && !is_link {
                super::questions::turn_to_answer(self);
            }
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
        let mut overview =
            match client.send(&request, &handles, self.progress(action, task)).await.0 {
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
                    self.resources.update_value(|resources| {
                        // A link's file that has changed on disk is asked for the next time.
                        if link.is_some() {
                            resources
                                .seen
                                .retain(|seen| files.iter().all(|held| held.file != seen.file));
                        }
                        resources.attempted = files;
                    });
                    return Err(error.to_string());
                }
                _ => return Err(String::new()),
            };
        let files = identified(&overview, &files);
        if let Some(link) = &link {
            check_fingerprints(link, &files)?;
        }
        match &link {
            Some(link) => cover(&client, &mut overview, &link.scenario.period).await?,
            // A period that the new files do not reach is given up.
            None if self.shares_a_file_with(&overview) => {
                _ = cover(&client, &mut overview, &self.period()).await
            }
            None => {}
        }
        let carried = if link.is_none() { self.carried_over(&overview) } else { None };
        let wanted = link.as_ref().or(carried.as_ref());
        let specs = wanted.map_or(&overview.first_runs, |link| &link.scenario.runs);
        let mut runs = self.simulate_all(action, &client, specs).await;
        let failures: Vec<String> = runs.iter().filter_map(|run| run.clone().err()).collect();
        if carried.is_some() && failures.len() == runs.len() {
            runs.extend(self.simulate_all(action, &client, &overview.first_runs).await);
        }
        // The runs that could not be carried over are no error: the offer to undo names them.
        let own = if carried.is_some() { specs.len() } else { 0 };
        let outcome = runs[own..].iter().try_for_each(|run| run.clone().map(drop));
        if !self.is_current(action) || client.has_ended() {
            return runs.into_iter().try_for_each(|run| run.map(drop));
        }
        // After Back, Forward or a reload, the browser's history has what was open before.
        let is_in_history = address::take_entry(self, link.as_ref());
        let failures = carried.is_some().then_some(&failures[..]);
        let before = if is_in_history { None } else { address::current(self) };
        self.replaced.set(before.map(|before| Replaced::new(before, &overview, failures)));
        let plays = link.is_none() && files.is_empty() && !canvas::prefers_reduced_motion();
        self.hold(client, files);
        self.adopt(overview, runs, link.or(carried));
        if failures.is_none() {
            self.sought.set(None);
        }
        if plays {
            self.playhead.set(self.window().from + self.window().length().scaled(0.12));
            self.playing.set(true);
        }
        outcome
    }

    async fn simulate_all(self, action: u32, client: &Client, specs: &[RunSpec]) -> Vec<Made> {
        let mut runs = Vec::new();
        for spec in specs {
            runs.push(self.simulate(action, client, spec).await);
        }
        runs
    }

    fn hold(self, client: Rc<Client>, files: Vec<HeldFile>) {
        client.on_death(move |cause| spawn_local(self.revive(cause)));
        self.resources.update_value(|resources| {
            for held in &files {
                held.keep_copy();
                resources.seen.retain(|seen| seen.fingerprint() != held.fingerprint());
                resources.seen.insert(0, held.clone());
            }
            resources.seen.truncate(FILES_REMEMBERED.max(2 * files.len()));
            (resources.open, resources.files) = (Some(client), files);
        });
    }

    /// `runs` are in the link's order, so that its numbers hold even if one of them failed.
    fn adopt(self, overview: Overview, runs: Vec<Made>, link: Option<Link>) {
        let recorded = Shared::new(overview.recorded.clone());
        let numbered = |number: usize| match number.checked_sub(1) {
            None => overview.shows_input.then(|| recorded.clone()),
            Some(position) => runs.get(position)?.clone().ok(),
        };
        // A link without runs says nothing of those that are made in their place.
        let wanted = link.as_ref().filter(|link| !link.scenario.runs.is_empty());
        let shown = wanted.and_then(|link| numbered(link.shown));
        self.marked.set(link.as_ref().and_then(|link| numbered(link.scenario.baseline?)));
        let runs: Vec<_> = runs.into_iter().flatten().collect();
        let scene = shown.or(runs.last().cloned()).unwrap_or(recorded.clone());
        self.recorded.set(Some(recorded));
        self.refined.update(BTreeMap::clear);
        self.embeds.set(
            link.iter().flat_map(|link| link.scenario.files()).any(|file| file.contents.is_some()),
        );
        self.results.set(
            overview.results.as_ref().and_then(|json| serde_json::from_slice(json.as_bytes()).ok()),
        );
        self.overview.set(Some(Shared::new(overview)));
        self.runs.set(runs);
        self.wanted.set(None);
        self.playing.set(false);
        self.show(scene.clone());
        let view = link.and_then(|link| link::unpack(&link.view?));
        self.restore(
            view.unwrap_or(ViewState { window: scene.first_window, ..ViewState::default() }),
            &scene,
        );
    }

    fn restore(self, view: ViewState, scene: &Scene) {
        self.repeats.set(None);
        self.sizing.set(None);
        self.windows.set(None);
        self.advice.set(None);
        self.proposed_files.set(None);
        self.resources.update_value(|resources| resources.swept.clear());
        let fresh = SweepPlan { seeds: 1, ..SweepPlan::default() };
        self.sweep_form.set(view.studies.sweep.clone().unwrap_or(fresh));
        self.studies.set(view.studies);
        self.job_order.set(view.jobs.unwrap_or_default());
        self.chosen_tab.set(view.tab);
        self.filter.set(view.filter);
        self.usage.set(view.usage);
        self.forecasts.query.set(view.forecast.unwrap_or_default());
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

    pub fn period(self) -> Period {
        self.overview.get_untracked().map(|overview| overview.period.clone()).unwrap_or_default()
    }

    pub fn close(self) {
        self.cancel();
        self.playing.set(false);
        self.resources
            .update_value(|resources| (resources.open, resources.files) = (None, Vec::new()));
        self.replaced.set(None);
        self.proposed_files.set(None);
        self.overview.set(None);
        self.shown.set(None);
        self.runs.set(Vec::new());
        self.error.set(None);
        self.wanted.set(None);
    }

    /// Opens the same scenario in a new worker, unless that is what has just killed one.
    async fn revive(self, cause: &'static str) {
        let is_repeat = self.resources.with_value(|resources| resources.reviving);
        let (Some(link), false) = (address::current(self), is_repeat) else {
            return self.fail(cause.into());
        };
        self.resources.update_value(|resources| resources.reviving = true);
        // Explaining the selection, or filling a tab, may have been the cause.
        let view = ViewState { studies: self.studies.get_untracked(), ..ViewState::default() };
        address::open_link(self, Link { view: Some(link::pack(&view)), ..link });
        self.idle().await;
        self.resources.update_value(|resources| resources.reviving = false);
        if self.error.with_untracked(Option::is_none) {
            self.error.set(Some(format!("{cause} It has restarted with your scenario.")));
        }
    }
}

/// Makes the figures of a worker that has just opened its input cover this period.
pub async fn cover(client: &Client, overview: &mut Overview, period: &Period) -> Outcome<()> {
    if period.is_empty() {
        return Ok(());
    }
    match client.ask(&Request::Cover(period.clone())).await.0 {
        Reply::Opened(new) => *overview = Overview { left_out: overview.left_out.clone(), ..*new },
        other => return Err(failure(other)),
    }
    Ok(())
}

/// The files that the worker kept, with what it learnt of them.
fn identified(overview: &Overview, files: &[HeldFile]) -> Vec<HeldFile> {
    let kept = overview.inputs.iter().filter_map(|open| {
        let Input::File(reference) = &open.input else { return None };
        Some(HeldFile {
            known: Some((open.format.clone(), reference.clone())),
            came_in_folder: false,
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
