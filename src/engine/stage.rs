//! A history or a run, made ready to answer the page's questions.

use super::job_table::JobTable;
use super::running::anonymous_report;
use super::{Explaining, details, outputs};
use crate::analysis::workflow::{self, GraphLayout, Schedule};
use crate::analysis::{self, status, waste};
use crate::kernel::Checkpoints;
use crate::model::{
    Board, Chart, Clock, Colouring, Dataset, Explanation, JobId, Line, Outcome, Piece, PoolStats,
    Record, Replay, Report, Result, Rgb, Series, Source, Span, StatusFeed, Time, TypicalPods, Via,
    palette,
};
use crate::protocol::{Moment, Question, Reply, Scene, SceneId};
use crate::tiles::{self, Activity, Painter, Timeline};

const MAX_COLUMNS: usize = 16_384;
/// Of a replay, between two of the page's questions: some tens of milliseconds.
const EXPLAINING_WORK: i64 = 2_000_000;

type Legend = Vec<(String, Rgb)>;

pub struct Stage {
    pub label: String,
    pub report: Report,
    /// The first is the default.
    pub colourings: Vec<(Colouring, Legend)>,
    pub checkpoints: Checkpoints,
    explaining: Option<Explaining>,
    job_table: Option<JobTable>,
    /// Without attempts for an input that holds none.
    pub replay: Replay,
    pub timeline: Timeline,
    pub activity: Activity,
    /// For a run on GPU nodes.
    pub typical: Option<TypicalPods>,
    /// By task of a workflow: whether it is on the critical path.
    pub critical: Vec<bool>,
    graph: Option<GraphLayout>,
    pub charts: Vec<Chart>,
    record: Option<Record>,
    /// Those that do not change with the playhead.
    boards: Vec<Board>,
    /// Whether partitions are shown at the playhead.
    has_status: bool,
}

impl Stage {
    /// `is_example` runs are coloured to show the policy at work.
    pub fn new(replay: Replay, label: String, report: Report, is_example: bool) -> Stage {
        let (timeline, activity) = (Timeline::new(&replay), Activity::new(replay.run.clone()));
        let is_empty = replay.run.attempts.is_empty() && replay.run.unstarted.is_empty();
        let charts = if is_empty { Vec::new() } else { analysis::run_charts(&replay) };
        let typical =
            waste::applies(&replay).then(|| TypicalPods::new(&replay.workload, &replay.cluster));
        let mut critical =
            vec![
                false;
                replay.workload.workflow.as_ref().map_or(0, |_| replay.workload.jobs.len())
            ];
        let path =
            Schedule::of(&replay).map(|schedule| schedule.critical_path()).unwrap_or_default();
        path.into_iter()
            .for_each(|attempt| critical[replay.run.attempts[attempt].job.index()] = true);
        let mut stage = Stage {
            label,
            report,
            colourings: Vec::new(),
            checkpoints: Checkpoints::default(),
            explaining: None,
            job_table: None,
            graph: GraphLayout::new(&replay.workload, |job| critical[job.index()]),
            critical,
            boards: workflow::board(&replay)
                .into_iter()
                .chain(analysis::pool::board(&replay))
                .collect(),
            has_status: status::applies(&replay),
            replay,
            timeline,
            activity,
            typical,
            charts,
            record: None,
        };
        let Replay { workload, run, .. } = &stage.replay;
        let has_losses = |outcome| outcome != Outcome::Completed || workload.users.len() <= 2;
        let shows_states = run.attempts.iter().any(|a| {
            (is_example && a.via == Via::Backfilled)
                || (workload.pool.is_some() && has_losses(a.outcome))
        });
        stage.colourings = stage.offered_colourings(shows_states);
        stage
    }

    /// For what leaves the page. It keeps the colours, and explains nothing.
    pub fn anonymised(&self) -> Stage {
        let replay = self.replay.anonymised();
        let report = anonymous_report(&self.report, &replay);
        let stage = Stage::new(replay, self.label.clone(), report, false);
        Stage {
            colourings: self.colourings.clone(),
            charts: self.charts.clone(),
            record: self.record.clone(),
            ..stage
        }
    }

    pub fn of_input(dataset: &Dataset, report: Report) -> Stage {
        let cluster = dataset.stated_cluster().unwrap_or_default();
        let workflow = dataset
            .trace
            .as_ref()
            .map(|trace| trace.workload.clone())
            .filter(|workload| workload.workflow.is_some());
        let no_history =
            || Replay { workload: workflow.unwrap_or_default(), cluster, run: Default::default() };
        let mut stage = Stage::new(
            dataset.recorded().unwrap_or_else(no_history),
            "recorded".into(),
            report,
            false,
        );
        stage.charts.extend(dataset.record.iter().flat_map(analysis::record_charts));
        if let Some(
            Record::Status(StatusFeed { clock, .. }) | Record::PoolStats(PoolStats { clock, .. }),
        ) = &dataset.record
        {
            std::rc::Rc::make_mut(&mut stage.replay.workload).clock = *clock;
        }
        stage.boards.extend(dataset.tallies.iter().map(analysis::tally_board));
        Stage { record: dataset.record.clone(), ..stage }
    }

    /// Adds the recorded queue to a simulation's, to show how far the two agree.
    pub fn compare_with(&mut self, history: &Stage) {
        const COLUMNS: usize = 4096;
        let Some(span) = history
            .span()
            .filter(|_| history.replay.workload.has_waits() && self.replay.workload.has_waits())
        else {
            return;
        };
        let means = history.activity.means(&Source::Waiting, span, COLUMNS).into_iter().enumerate();
        let points = means.map(|(column, mean)| {
            (span.from + span.length().scaled(column as f64 / COLUMNS as f64), mean.into())
        });
        let line = Line::sampled(
            "Waiting in the log",
            palette::GREY,
            Series { points: points.chain([(span.to, 0.0)]).collect() },
        );
        let queue = self
            .charts
            .iter_mut()
            .find(|chart| chart.lines.iter().any(|line| matches!(line.source, Source::Waiting)));
        queue.into_iter().for_each(|chart| chart.lines.push(line.clone()));
    }

    /// Every time at which something changes, in no order.
    fn event_times(&self) -> impl Iterator<Item = Time> {
        let attempts = self.replay.run.attempts.iter().flat_map(|a| [a.queued, a.start, a.end]);
        let series =
            self.charts.iter().flat_map(|chart| &chart.lines).filter_map(|line| {
                match &line.source {
                    Source::Sampled(series) => Some(series.points.iter().map(|point| point.0)),
                    _ => None,
                }
            });
        attempts.chain(series.flatten())
    }

    pub fn span(&self) -> Option<Span> {
        if self.record.is_none() && !self.charts.is_empty() {
            let span = self.replay.run.span();
            return Some(Span::new(span.from, span.to.max(span.from + Time(1000))));
        }
        let (first, last) = (self.event_times().min()?, self.event_times().max()?);
        // The last sample gets a little room, or it would not be seen.
        Some(Span::new(first, last + (last - first).scaled(0.01).max(Time(1000))))
    }

    /// Where the first chart's last line is highest: GPUs if there are any.
    fn busiest(&self, span: Span) -> Time {
        const COLUMNS: usize = 200;
        if self.replay.workload.clock == Clock::Load
            || matches!(self.record, Some(Record::Status(_)))
        {
            return span.to - Time(1);
        }
        let line = self.charts.first().and_then(|chart| chart.lines.last());
        let means =
            line.map(|line| self.activity.means(&line.source, span, COLUMNS)).unwrap_or_default();
        let peak =
            (0..means.len()).rev().max_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0);
        span.from + span.length().scaled((peak as f64 + 0.5) / COLUMNS as f64)
    }

    pub fn painter(&self, colouring: Colouring) -> Painter<'_> {
        Painter::new(&self.replay, colouring).marking(&self.critical)
    }

    fn offered_colourings(&self, shows_policy_at_work: bool) -> Vec<(Colouring, Legend)> {
        let workload = &self.replay.workload;
        let offered = [
            (Colouring::Phase, workload.workflow.is_some()),
            (Colouring::Gpu, workload.uses_gpus() && workload.pool.is_none()),
            (Colouring::State, shows_policy_at_work),
            (Colouring::User, workload.users.len() > 1),
            (Colouring::Job, true),
            (Colouring::State, !shows_policy_at_work),
            (Colouring::Gpu, workload.uses_gpus() && workload.pool.is_some()),
            (Colouring::Phase, workload.pool.is_some()),
            (Colouring::Wait, workload.has_waits()),
        ];
        let with_legend = |(colouring, _): (Colouring, bool)| {
            let classes = self
                .painter(colouring)
                .classes_used()
                .into_iter()
                .map(|class| colouring.classes()[class]);
            let critical =
                self.critical.contains(&true).then_some(("critical path", palette::CRITICAL));
            (
                colouring,
                classes
                    .chain(critical)
                    .chain(self.timeline.backdrop_legend())
                    .map(|(name, rgb)| (name.into(), rgb))
                    .collect(),
            )
        };
        offered.into_iter().filter(|offer| offer.1).map(with_legend).collect()
    }

    pub fn scene(&self, id: SceneId) -> Scene {
        let report = self.report.clone();
        let Replay { workload, cluster, run } = &self.replay;
        let placement = match (report.policy.is_some(), cluster.pooled) {
            (_, true) => "rows inferred: only counts of processors are known",
            (true, _) => "simulated placement",
            _ if workload.pool.is_some() && cluster.gpus() > 0 => {
                "recorded placement; GPUs inferred"
            }
            _ if run.is_placed() => "recorded placement",
            _ => "placement unknown: the record names no nodes",
        };
        let span = self.span();
        Scene {
            id,
            spec: None,
            report,
            clock: workload.clock,
            span,
            busiest: span.map(|span| self.busiest(span)).unwrap_or_default(),
            charts: self.charts.clone(),
            rows: self.timeline.rows.clone(),
            placement: placement.into(),
            colourings: self.colourings.clone(),
            has_jobs: !run.attempts.is_empty() || !run.unstarted.is_empty(),
            groups: Vec::new(),
            shows_stranded: self.typical.is_some(),
            user_label: workload.user_label.to_lowercase(),
            graph: self.graph.as_ref().map(|layout| layout.graph.clone()),
            front: run.annex.plans.iter().skip(1).map(|plan| [plan.makespan, plan.cost]).collect(),
            exports: outputs()
                .filter(|output| self.offers(output[0]))
                .map(|output| output.map(String::from))
                .collect(),
        }
    }

    fn explain(&mut self, job: JobId) -> Result<Explanation> {
        if self.report.policy.is_none() && job.index() < self.replay.workload.jobs.len() {
            return Ok(analysis::evidence(&self.replay, job));
        }
        let begun = self.explaining.take().filter(|explaining| explaining.job == job);
        let explaining = self.explaining.insert(
            begun.map_or_else(|| Explaining::new(&self.replay, &self.checkpoints, job), Ok)?,
        );
        explaining.advance(EXPLAINING_WORK);
        Ok(explaining.explanation())
    }

    pub fn answer(&mut self, question: Question) -> Result<(Reply, Vec<u8>)> {
        let mut bytes = Vec::new();
        let reply = match question {
            Question::Charts { window, columns } => {
                Reply::Columns(self.columns(window, columns.clamp(1, MAX_COLUMNS)))
            }
            Question::Tile(spec) => {
                let (pixels, marks) =
                    tiles::render(&self.timeline, &self.painter(spec.colouring), &spec);
                bytes = pixels;
                Reply::Marks(marks)
            }
            Question::Moment { time, colouring } => {
                bytes.extend(self.pieces(time, colouring).into_iter().flat_map(Piece::to_bytes));
                let values = self
                    .columns(Span::new(time, time + Time(1)), 1)
                    .iter()
                    .map(|lines| lines.concat())
                    .collect();
                let mut boards = self
                    .record
                    .as_ref()
                    .map_or_else(|| self.boards.clone(), |record| analysis::boards(record, time));
                if self.has_status {
                    boards.extend(analysis::partition_boards(
                        &status::feed(&self.replay, &[time], self.activity.near(time)),
                        time,
                    ));
                }
                let graph = self
                    .graph
                    .iter()
                    .flat_map(|graph| graph.activity(&self.replay.run, time))
                    .collect();
                Reply::Moment(Moment { values, boards, graph })
            }
            Question::Probe { track, near, at } => {
                Reply::Card(details::probe(self, track, near, at))
            }
            Question::Describe { selection, time } => {
                Reply::Card(details::describe(self, selection, time))
            }
            Question::Find(text) => Reply::Card(details::find(self, &text)),
            Question::Step { from, forward: true } => {
                Reply::Time(self.event_times().filter(|&time| time > from).min())
            }
            Question::Step { from, forward: false } => {
                Reply::Time(self.event_times().filter(|&time| time < from).max())
            }
            Question::Export { name, window, anonymous } => {
                bytes = anonymous
                    .then(|| self.anonymised())
                    .as_ref()
                    .unwrap_or(self)
                    .output(&name, window)?;
                Reply::Done
            }
            Question::Explain(job) => Reply::Explained(Box::new(self.explain(job)?)),
            Question::Jobs { order, first, count } => {
                let table = self.job_table.get_or_insert_with(|| JobTable::new(&self.replay));
                Reply::Jobs(table.rows(&self.replay, &order, first, count))
            }
        };
        Ok((reply, bytes))
    }

    fn columns(&self, window: Span, count: usize) -> Vec<Vec<Vec<f32>>> {
        let chart = |chart: &Chart| {
            chart
                .lines
                .iter()
                .map(|line| self.activity.means(&line.source, window, count))
                .collect()
        };
        self.charts.iter().map(chart).collect()
    }
}
