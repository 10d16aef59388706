//! Opening an input, and opening it again after its worker has died.

use super::mapper::Mappable;
use super::source::{HeldFile, Source};
use crate::protocol::{Overview, Reply, Scene};
use crate::scenario::link::{self, Link};
use crate::scenario::{FileRef, Input};
use crate::ui::sharing::address;
use crate::ui::shell::actions::Outcome;
use crate::ui::shell::canvas;
use crate::ui::shell::client::{Client, STOPPED};
use crate::ui::shell::store::{Shared, Store};
use crate::view::ViewState;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::rc::Rc;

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
            client.on_death(move || spawn_local(self.revive()));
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
        self.filter.set(view.filter);
        self.usage.set(view.usage);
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

    /// Opens the same scenario in a new worker, unless that is what has just killed one.
    async fn revive(self) {
        let is_repeat = self.resources.with_value(|resources| resources.reviving);
        let Some(link) = address::current(self).filter(|_| !is_repeat) else {
            return self.fail(STOPPED.into());
        };
        self.resources.update_value(|resources| resources.reviving = true);
        // Explaining the selection, or filling a tab, may have been the cause.
        address::open_link(self, Link { view: None, ..link });
        self.idle().await;
        self.resources.update_value(|resources| resources.reviving = false);
        if self.error.with_untracked(Option::is_none) {
            self.error.set(Some(format!("{STOPPED} It has restarted with your scenario.")));
        }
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
