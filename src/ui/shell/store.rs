//! All of the page's state.

use super::client::{Answer, Client};
use crate::model::{Progress, Span, Time};
use crate::protocol::{
    Card, Identity, JobOrder, Missing, Moment, Overview, Question, Reply, Request, Scene, SceneId,
    Selection,
};
use crate::report::usage::UsageQuery;
use crate::report::{Colouring, Piece, Report, Results};
use crate::scenario::RunSpec;
use crate::scenario::link::Link;
use crate::scenario::sizing::Sizing;
use crate::scenario::windows::WindowSearch;
use crate::ui::forecast::asking::Forecasts;
use crate::ui::run::columns::Columns;
use crate::ui::start::mapper::Mappable;
use crate::ui::start::replacing::Replaced;
use crate::ui::start::source::HeldFile;
use crate::ui::studies::advice::Advised;
use crate::view::{RowOptions, Studies, SweepPlan, Tab, viewport};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

/// A value that is cheap to copy, and equal only to its own copies.
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Shared<T> {
        Shared(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Shared<T> {
        Shared(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Shared<T>) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Default)]
pub struct Resources {
    pub open: Option<Rc<Client>>,
    /// The worker that is reading files, until it replaces `open`.
    pub opening: Option<Rc<Client>>,
    /// Started ahead, so that a drop does not wait for one.
    pub spare: Option<Rc<Client>>,
    pub files: Vec<HeldFile>,
    /// Those that have been open in this tab, newest first, for Back and Undo.
    pub seen: Vec<HeldFile>,
    /// The address, while its entry in the history stands for what is open.
    pub own_fragment: Option<String>,
    /// Those of the last attempt to open, in case it failed for want of a column mapping.
    pub attempted: Vec<HeldFile>,
    /// Those given so far for a link that needs several.
    pub for_link: Vec<HeldFile>,
    /// The workers of a sweep in progress, and the runs of the one whose results are on show.
    pub crew: Vec<Rc<Client>>,
    pub swept: Vec<RunSpec>,
    /// The files that were last dropped as a proposal.
    pub proposed: Vec<HeldFile>,
    /// Those that were chosen for a sweep.
    pub other_traces: Vec<HeldFile>,
    /// The question of the first screen that the next input is for.
    pub question: Option<String>,
    /// Counts actions, so that a replaced one does not clear its successor's progress bar.
    pub action: u32,
    /// The last action that was told to end with its best so far.
    pub settled: Option<u32>,
    /// From a worker's death until its successor has drawn the picture.
    pub reviving: bool,
}

#[derive(Clone, PartialEq)]
pub struct Busy {
    pub task: String,
    pub progress: Progress,
}

pub struct Snapshot {
    pub scene: Shared<Scene>,
    pub moment: Moment,
    pub pieces: Vec<Piece>,
}

/// What the pointer is over.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Track { track: u32, near: Span, at: f32 },
    Chart { chart: usize, time: Time },
}

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Mapper(Mappable),
    Configuration,
    Export,
    Help,
    Share,
    Url,
    ChartTable(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Screen {
    pub dark: bool,
    pub pixel_ratio: f64,
    pub height: f64,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub resources: StoredValue<Resources, LocalStorage>,
    pub overview: RwSignal<Option<Shared<Overview>>>,
    /// The simulated runs, oldest first.
    pub runs: RwSignal<Vec<Shared<Scene>>>,
    pub shown: RwSignal<Option<Shared<Scene>>>,
    pub recorded: RwSignal<Option<Shared<Scene>>>,
    /// The runs' reports as their ensembles grow, each with the runs that it still lacks.
    pub refined: RwSignal<BTreeMap<SceneId, (Report, Missing)>>,
    /// The baseline that the user chose.
    pub marked: RwSignal<Option<Shared<Scene>>>,
    pub chosen_tab: RwSignal<Tab>,
    /// The formula that jobs must pass, and what the Usage tab is asked.
    pub filter: RwSignal<String>,
    pub usage: RwSignal<UsageQuery>,
    pub forecasts: Forecasts,
    /// The names of `Resources::proposed`, while the page offers to open them instead.
    pub proposed_files: RwSignal<Option<String>>,
    pub job_order: RwSignal<JobOrder>,
    pub repeats: RwSignal<Option<Results>>,
    /// What was asked for `repeats`, `results` and `sizing`.
    pub studies: RwSignal<Studies>,
    pub sweep_form: RwSignal<SweepPlan>,
    pub results: RwSignal<Option<Results>>,
    pub sizing: RwSignal<Option<Sizing>>,
    pub windows: RwSignal<Option<WindowSearch>>,
    pub advice: RwSignal<Option<Shared<Advised>>>,
    /// For what leaves the page: whether names are replaced, and whether links hold the files.
    pub anonymous: RwSignal<bool>,
    pub embeds: RwSignal<bool>,
    /// What the form holds.
    pub draft: RwSignal<RunSpec>,
    pub busy: RwSignal<Option<Busy>>,
    /// A script's runs that wait for their turn. The pictures that they will replace are not drawn.
    pub queued_runs: RwSignal<usize>,
    pub error: RwSignal<Option<String>>,
    /// Offered with an error about a table's columns.
    pub mappable: RwSignal<Option<Mappable>>,
    /// A link that waits for its files.
    pub wanted: RwSignal<Option<Link>>,
    pub replaced: RwSignal<Option<Replaced>>,
    pub dialog: RwSignal<Option<Dialog>>,

    /// None: everything.
    pub zoomed: RwSignal<Option<Span>>,
    pub playhead: RwSignal<Time>,
    pub playing: RwSignal<bool>,
    pub speed: RwSignal<f64>,
    pub selection: RwSignal<Option<Selection>>,
    /// What was selected in the last run on show, until it has been looked for in this one.
    pub sought: RwSignal<Option<Identity>>,
    pub chosen_colouring: RwSignal<Option<Colouring>>,
    pub rows: RwSignal<RowOptions>,
    pub scroll: RwSignal<f64>,
    /// With the pointer's place in the window.
    pub hover: RwSignal<Option<(Target, [f64; 2])>>,
    pub screen: RwSignal<Screen>,
    /// Of the time axis, in CSS pixels.
    pub plot_width: RwSignal<f64>,

    pub columns: RwSignal<Option<Shared<Columns>>>,
    /// The same for the whole span, for the minimap.
    pub outline: RwSignal<Option<Shared<Columns>>>,
    pub snapshot: RwSignal<Option<Shared<Snapshot>>>,
    pub card: RwSignal<Option<Card>>,
    pub hover_card: RwSignal<Option<Card>>,
    pub timeline_drawn: RwSignal<Option<Shared<Scene>>>,
}

impl Store {
    pub fn new() -> Store {
        Store {
            resources: StoredValue::new_local(Resources {
                spare: Some(Client::start()),
                ..Resources::default()
            }),
            overview: RwSignal::default(),
            runs: RwSignal::default(),
            shown: RwSignal::default(),
            recorded: RwSignal::default(),
            refined: RwSignal::default(),
            marked: RwSignal::default(),
            chosen_tab: RwSignal::default(),
            filter: RwSignal::default(),
            usage: RwSignal::default(),
            forecasts: Forecasts::default(),
            proposed_files: RwSignal::default(),
            job_order: RwSignal::default(),
            studies: RwSignal::default(),
            repeats: RwSignal::default(),
            sweep_form: RwSignal::default(),
            results: RwSignal::default(),
            sizing: RwSignal::default(),
            windows: RwSignal::default(),
            advice: RwSignal::default(),
            anonymous: RwSignal::default(),
            embeds: RwSignal::default(),
            draft: RwSignal::default(),
            busy: RwSignal::default(),
            queued_runs: RwSignal::default(),
            error: RwSignal::default(),
            wanted: RwSignal::default(),
            mappable: RwSignal::default(),
            replaced: RwSignal::default(),
            dialog: RwSignal::default(),
            zoomed: RwSignal::default(),
            playhead: RwSignal::default(),
            playing: RwSignal::default(),
            speed: RwSignal::new(1.0),
            selection: RwSignal::default(),
            sought: RwSignal::default(),
            chosen_colouring: RwSignal::default(),
            rows: RwSignal::default(),
            scroll: RwSignal::default(),
            hover: RwSignal::default(),
            screen: RwSignal::new(super::canvas::screen()),
            plot_width: RwSignal::default(),
            columns: RwSignal::default(),
            outline: RwSignal::default(),
            snapshot: RwSignal::default(),
            card: RwSignal::default(),
            hover_card: RwSignal::default(),
            timeline_drawn: RwSignal::default(),
        }
    }

    /// Something about the scene on show, which notifies only when it changes.
    pub fn scene_memo<T>(self, pick: fn(&Scene) -> T) -> Memo<T>
    where
        T: Default + PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.shown.get().map(|scene| pick(&scene)).unwrap_or_default())
    }

    /// All of the scene's time, or of the scenes that are being compared.
    pub fn span(self) -> Span {
        let span = self.shown.with(|scene| scene.as_ref()?.span);
        let others =
            if self.chosen_tab.get() == Tab::Compare { self.compared() } else { Vec::new() };
        others
            .iter()
            .filter_map(|scene| scene.span)
            .chain(span)
            .reduce(Span::union)
            .unwrap_or(Span::new(Time::ZERO, Time::SECOND))
    }

    /// The time on show.
    pub fn window(self) -> Span {
        self.zoomed.get().map_or(self.span(), |window| viewport::clamp(window, self.span()))
    }

    /// The run that is marked, or else the first that is no what-if; of the same kind as that on
    /// show, timed or packing.
    pub fn baseline(self) -> Option<Shared<Scene>> {
        let shown = self.shown.get()?;
        let plain = self.runs.get().into_iter().filter(|run| !run.is_what_if());
        self.marked.get().into_iter().chain(plain).find(|run| run.clock == shown.clock)
    }

    pub fn colouring(self) -> Colouring {
        let offered: Vec<Colouring> =
            self.shown.get().iter().flat_map(|scene| &scene.colourings).map(|c| c.0).collect();
        let chosen = self.chosen_colouring.get().filter(|chosen| offered.contains(chosen));
        chosen.or(offered.first().copied()).unwrap_or(Colouring::Job)
    }

    /// The scene on show, unless a run is about to replace it.
    pub fn worth_drawing(self) -> Option<Shared<Scene>> {
        self.shown.get().filter(|_| self.queued_runs.get() == 0)
    }

    pub fn client(self) -> Option<Rc<Client>> {
        self.resources.with_value(|resources| resources.open.clone())
    }

    /// False once another input has taken the place of this worker's.
    pub fn has_open(self, client: &Rc<Client>) -> bool {
        self.client().is_some_and(|open| Rc::ptr_eq(&open, client))
    }

    pub async fn ask(self, scene: &Scene, question: Question) -> Answer {
        match self.client() {
            Some(client) => client.ask(&Request::Ask(scene.id, question)).await,
            None => (Reply::Cancelled, Vec::new()),
        }
    }

    /// What `<body data-state>` says.
    pub fn state(self) -> &'static str {
        if self.busy.with(Option::is_some) {
            return "busy";
        }
        if self.error.with(Option::is_some) {
            return "error";
        }
        let Some(scene) = self.shown.get() else { return "empty" };
        let drawn = (scene.span.is_none()
            || self.columns.get().is_some_and(|columns| columns.scene == scene))
            && self.snapshot.get().is_some_and(|snapshot| snapshot.scene == scene)
            && (![Tab::Run, Tab::Forecast].contains(&self.tab())
                || (self.tab() == Tab::Forecast && scene.now.is_none())
                || !scene.rows.iter().any(|row| row.used)
                || self.timeline_drawn.get().as_ref() == Some(&scene));
        if drawn { "ready" } else { "busy" }
    }
}
