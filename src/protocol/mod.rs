//! What the page and its worker say to each other. Both come from one build, so this has no
//! versions. Pixels and other bulk data travel beside a reply, as a transferred buffer.

mod advice;
mod form;

pub use advice::{AdviceReply, AdviceStep};
pub use form::{Field, FieldKind, FormulaForm, GroupForm, PolicyForm};

use crate::draw::plot::Plot;
use crate::draw::sheet::Frame;
use crate::model::{
    Clock, ConfigFile, Error, Explanation, JobId, Mapping, Period, Progress, Proposal, Settings,
    Span, Time, columns,
};
use crate::report::forecast::{Forecast, ForecastQuery};
use crate::report::usage::{UsagePage, UsageQuery};
use crate::report::{
    BarCard, Chart, Colouring, Graph, Key, Mark, Report, Row, Section, Table, TileSpec, TrackIx,
};
use crate::scenario::advice::{Advice, Brief};
use crate::scenario::{Delays, Input, RunSpec};
use serde::{Deserialize, Serialize};

/// Names the recorded history (always 0) or a simulated run.
pub type SceneId = u32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// The files themselves travel beside it.
    Open(Vec<FileToOpen>),
    OpenExample(String),
    /// Replaces any run in progress.
    Run(RunSpec),
    /// The same, keeping nothing but its figures.
    Measure(RunSpec),
    /// Makes the run at this position of a scene's ensemble. It too replaces any run in progress.
    Refine(SceneId, usize),
    /// The same for a helper, which has no scenes. Answered with `Sampled`.
    Sample(RunSpec),
    /// The further runs that the ensemble of the run in progress will need.
    Upcoming,
    /// Enters what a helper found. Answered like `Refine`.
    Record(SceneId, usize, Box<Sampled>),
    /// Forecasts under a run's settings. It too replaces any run in progress.
    Forecast(ForecastQuery, RunSpec),
    /// With the files beside it. Answered with `Proposed` if each is a changed copy of an open file, or else `Done`.
    Propose(Vec<FileToOpen>),
    /// A file's name and its edited text.
    ProposeText(String, String),
    /// The files that can be edited, as a proposal has them.
    ConfigFiles(Proposal),
    /// Chooses what figures cover. It is answered like `Open`, and all runs are forgotten.
    Cover(Period),
    /// Answered with `Advised`. It cannot be interrupted, so only the workers of a sweep are asked.
    Advise(Box<(Brief, AdviceStep)>),
    Cancel,
    /// Makes the search in progress end with its best so far.
    TakeBest,
    Forget(SceneId),
    Ask(SceneId, Question),
    /// The last two are positions among the scenes.
    Compare {
        scenes: Vec<SceneId>,
        baseline: usize,
        shown: usize,
        wanted: Wanted,
    },
    /// Turns a link into a scenario file.
    WriteScenario(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Wanted {
    /// Answered with `Compared`; the others with `Done` and their text.
    Tables,
    /// Answered with `Compared`, whose `metrics` are the runs' usage.
    Usage {
        query: UsageQuery,
        filter: String,
    },
    /// Answered with `Plot`: the distribution of this job column.
    Distribution(String),
    Sheet(Frame),
    Report {
        title: String,
        noise: Option<Table>,
        studies: Vec<Section>,
        anonymous: bool,
        advice: Option<Box<Advice>>,
    },
}

/// A run of an ensemble, with each job's wait.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampled {
    pub report: Report,
    pub waits: Vec<f64>,
}

/// The runs that an ensemble still lacks, with their positions.
pub type Missing = Vec<(usize, RunSpec)>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compared {
    pub metrics: Table,
    /// Who wins and loses, and between which two runs.
    pub groups: Vec<Table>,
    pub caption: String,
    pub waits: Option<Plot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobOrder {
    pub filter: String,
    pub formula: String,
    /// The key of the column that it is sorted by.
    pub column: String,
    pub descending: bool,
}

impl Default for JobOrder {
    fn default() -> JobOrder {
        JobOrder {
            filter: String::new(),
            formula: String::new(),
            column: columns::SUBMIT.key.into(),
            descending: false,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobRows {
    /// Those that pass the filter.
    pub total: usize,
    pub rows: Vec<(JobId, Vec<String>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileToOpen {
    pub name: String,
    pub url: Option<String>,
    pub columns: Settings,
    /// For a file that is already open: its format. It is kept if it combines with the new files.
    pub open_as: Option<String>,
    /// It came with a folder, so it is left out if it is no trace or does not fit the others.
    pub is_optional: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    /// Answered with `Columns`.
    Charts {
        window: Span,
        columns: usize,
    },
    /// `Marks`, and pixels.
    Tile(TileSpec),
    Legend(Colouring),
    /// `Moment`, and the map's `Piece`s.
    Moment {
        time: Time,
        colouring: Colouring,
    },
    /// `Card`: what lies on a track near a time, at a fraction of its height.
    Probe {
        track: TrackIx,
        near: Span,
        at: f32,
    },
    Describe {
        selection: Selection,
        time: Time,
    },
    Find(String),
    /// `Card`: what was selected in another run.
    Locate(Identity),
    /// `Time`: the next start, end or sample.
    Step {
        from: Time,
        forward: bool,
    },
    /// `Done`, and the file.
    Export {
        name: String,
        window: Option<Span>,
        anonymous: bool,
        filter: String,
    },
    /// `Passed`: how many jobs, if it is not empty.
    Filter(String),
    Usage {
        query: UsageQuery,
        filter: String,
    },
    /// `Explained`; ask again while that is unfinished.
    Explain(JobId),
    Jobs {
        order: JobOrder,
        first: usize,
        count: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// Not the last word: another reply to the same request follows.
    Progress(Progress),
    Failed(Error),
    Cancelled,
    Done,
    Opened(Box<Overview>),
    /// The file at this position is a scenario, which is this link.
    Scenario(usize, String),
    Ran(Box<Scene>),
    Measured(Box<Report>),
    Advised(Box<AdviceReply>),
    Proposed(Proposal),
    ConfigFiles(Vec<ConfigFile>),
    /// A scene's report with what its ensemble says so far.
    Refined(Box<Report>, Missing),
    Sampled(Box<Sampled>),
    Upcoming(Vec<RunSpec>),
    Plot(Box<Plot>),
    Legend(Vec<Key>),
    /// With the scene of its likely future, which replaces the last such.
    Foreseen(Box<Forecast>, Box<Scene>),
    Compared(Box<Compared>),
    Explained(Box<Explanation>),
    Jobs(JobRows),
    Passed(Option<usize>),
    Usage(Box<UsagePage>),
    /// By chart, line and column.
    Columns(Vec<Vec<Vec<f32>>>),
    Marks(Vec<Mark>),
    Moment(Moment),
    Card(Option<Card>),
    Time(Option<Time>),
}

/// What is open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overview {
    pub inputs: Vec<OpenInput>,
    /// The input as it is, without simulation.
    pub recorded: Scene,
    /// Whether that has anything to show.
    pub shows_input: bool,
    /// The policies that fit; empty if nothing can be simulated, and `hint` then says why.
    pub policies: Vec<PolicyForm>,
    pub default_policy: Option<String>,
    pub hint: Option<String>,
    /// Runs to make at once, because the input alone shows little.
    pub first_runs: Vec<RunSpec>,
    pub title: String,
    pub period: Period,
    /// Whether one can be chosen.
    pub has_period: bool,
    pub has_forecast: bool,
    /// The name of the main file that can be edited and proposed, if there is one.
    pub configuration: Option<String>,
    /// The settings that size the cluster, with their values.
    pub sizes: Vec<(String, u64)>,
    /// When jobs arrive.
    pub flow: Span,
    pub delays: Delays,
    /// The JSON of a sweep, if that is what is open.
    pub results: Option<String>,
    /// All inputs with their contents, if they are small enough for a link.
    pub embedded: Option<Vec<Input>>,
    /// The nodes were made up, for want of a description.
    pub cluster_is_assumed: bool,
    /// The files of a folder that were not opened, each with the reason.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenInput {
    pub input: Input,
    pub format: String,
    pub about: String,
    /// Its position in the request, if it is a file.
    pub position: usize,
    pub mapping: Option<Mapping>,
}

/// Everything about a history or a run that is small enough to live in the page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scene {
    pub id: SceneId,
    /// Of a simulated run.
    pub spec: Option<RunSpec>,
    pub report: Report,
    pub clock: Clock,
    /// None when nothing in it changes over time.
    pub span: Option<Span>,
    /// What its figures cover, if the user chose that.
    pub window: Option<Span>,
    /// What is shown first, if not the whole span.
    pub first_window: Option<Span>,
    pub missing: Missing,
    /// Of a likely future: where the past ends.
    pub now: Option<Time>,
    /// A good first place for the playhead.
    pub busiest: Time,
    pub charts: Vec<Chart>,
    pub rows: Vec<Row>,
    /// Whether the placement is recorded, inferred or simulated.
    pub placement: String,
    /// With their names; the first is the default.
    pub colourings: Vec<(Colouring, String)>,
    pub groups: Vec<GroupForm>,
    pub shows_stranded: bool,
    pub has_jobs: bool,
    /// The key and label of each job column that holds an amount.
    pub numbers: Vec<[String; 2]>,
    /// The key and label of each column of the job table.
    pub columns: Vec<[String; 2]>,
    pub graph: Option<Graph>,
    /// The makespan and cost of each plan on a search's front.
    pub front: Vec<[f64; 2]>,
    /// The name, description and file extension of each way to export it.
    pub exports: Vec<[String; 3]>,
}

impl Scene {
    pub fn label(&self) -> String {
        self.spec.as_ref().map_or("recorded".into(), RunSpec::label)
    }

    /// Whether it changes a file or a setting, other than the one that makes it a packing test.
    #[cfg(target_arch = "wasm32")]
    pub fn is_what_if(&self) -> bool {
        let changes = |spec: &RunSpec| {
            !spec.proposed.is_empty() || spec.set.0.keys().any(|key| key != "fill")
        };
        self.spec.as_ref().is_some_and(changes)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Moment {
    /// By chart and line.
    pub values: Vec<Vec<f32>>,
    pub cards: Vec<BarCard>,
    /// By node of the graph: tasks running, and tasks done.
    pub graph: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    Job(JobId),
    Node(u32),
    Range(Span),
}

/// What tells a job or a node in any run, whereas its position differs from run to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Identity {
    /// Its row in the source decides between jobs of one name.
    Job {
        name: String,
        row: u32,
    },
    Node(String),
}

/// The details of a job, node or range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub selection: Selection,
    pub identity: Option<Identity>,
    pub title: String,
    pub facts: Vec<(String, String)>,
    pub span: Option<Span>,
    /// The bars to outline.
    pub marks: Vec<Mark>,
    /// From the end of one bar to the start of another.
    pub arrows: Vec<[Mark; 2]>,
}
