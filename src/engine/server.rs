//! The worker's side of the protocol, free of any web API.

use super::advice::{self, Adviser};
use super::forecast::{Forecasting, Foreseeing};
use super::overview::{group_forms, overview};
use super::run_view::RunView;
use super::{Comparison, Ensemble, Finished, OpenFile, Running, Session, folder};
use crate::analysis::effect::Member;
use crate::analysis::waits::Waits;
use crate::kinds::registry;
use crate::model::{Error, Result};
use crate::protocol::{
    Compared, FileToOpen, Overview, Reply, Request, Sampled, Scene, SceneId, Wanted,
};
use crate::report::Report;
use crate::scenario::link::Link;
use crate::scenario::{RunSpec, file};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Reads the file at a position in the request.
pub type ReadFile<'a> = dyn FnMut(usize, &FileToOpen) -> Result<OpenFile> + 'a;

#[derive(Default)]
pub struct Server {
    session: Option<Session>,
    views: BTreeMap<SceneId, RunView>,
    last_scene: SceneId,
    /// Those that are not complete, each with its scene's own report.
    ensembles: BTreeMap<SceneId, (Ensemble, Report)>,
    running: Option<(Running, Purpose)>,
    /// In place of a run.
    foreseeing: Option<Foreseeing>,
    /// That of the last question, in a worker that searches for advice.
    adviser: Option<Adviser>,
    /// Where each open file stood in the request.
    positions: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Purpose {
    Scene,
    /// Only its figures are wanted.
    Figures,
    /// It has this position in this scene's ensemble.
    Member(SceneId, usize),
    /// It belongs to an ensemble in another worker.
    Sample,
}

impl Server {
    /// The reply and its bulk data. `Progress` means that a run has begun: call `advance` until it is over.
    pub fn handle(&mut self, request: Request, read: &mut ReadFile) -> (Reply, Vec<u8>) {
        self.answer(request, read).unwrap_or_else(|error| (Reply::Failed(error), Vec::new()))
    }

    fn answer(&mut self, request: Request, read: &mut ReadFile) -> Result<(Reply, Vec<u8>)> {
        let cancelled = || Ok((Reply::Cancelled, Vec::new()));
        let reply = match request {
            Request::Ask(scene, question) => {
                return self
                    .views
                    .get_mut(&scene)
                    .map_or_else(cancelled, |view| view.answer(question));
            }
            Request::Compare { scenes, baseline, shown, wanted } => {
                let runs: Option<Vec<&RunView>> =
                    scenes.iter().map(|scene| self.views.get(scene)).collect();
                return runs.map_or_else(cancelled, |runs| {
                    Ok(compare(Comparison { runs, baseline, shown }, wanted))
                });
            }
            Request::WriteScenario(link) => {
                return Ok((Reply::Done, file::write(&Link::parse(&link)?)?.into()));
            }
            Request::Open(wanted) => {
                let mut left_out = Vec::new();
                let files = read_files(&wanted, read, &mut left_out)?;
                match files.iter().find_map(|(position, file)| {
                    Some((*position, file, file.parsed.contents.scenario()?))
                }) {
                    Some((position, open, text)) => link_of_scenario(text)
                        .map(|link| Reply::Scenario(position, link))
                        .map_err(|error| error.in_file(&open.reference.name)),
                    None => combine(files, &wanted)
                        .map(|(session, positions)| self.open(session, &positions, left_out)),
                }
            }
            Request::OpenExample(name) => {
                Session::of_example(&name).map(|session| self.open(session, &[], Vec::new()))
            }
            Request::Run(spec) => self.start(&spec, Purpose::Scene),
            Request::Measure(spec) => self.start(&spec, Purpose::Figures),
            Request::Advise(asked) => {
                let session = self.session.as_ref().ok_or_else(nothing_open)?;
                advice::answer(&mut self.adviser, session, *asked)
                    .map(|own| Reply::Advised(Box::new(own)))
            }
            Request::Refine(scene, position) => {
                let own = self.ensembles.get(&scene).map(|own| own.0.missing());
                match own
                    .and_then(|mut own| own.find(|run| run.0 == position))
                    .map(|run| run.1.clone())
                {
                    Some(spec) => self.start(&spec, Purpose::Member(scene, position)),
                    None => Ok(self.refined(scene)),
                }
            }
            Request::Upcoming => Ok(Reply::Upcoming(match &self.running {
                Some((running, Purpose::Scene)) => {
                    Ensemble::upcoming(self.session()?, running.prepared())
                }
                _ => Vec::new(),
            })),
            Request::Sample(spec) => self.start(&spec, Purpose::Sample),
            Request::Record(scene, position, sampled) => {
                self.record(scene, position, Member::new(Waits(sampled.waits), &sampled.report))
            }
            Request::Forecast(query, spec) => {
                (self.running, self.foreseeing) = (None, None);
                let session = self.session.as_ref().ok_or_else(nothing_open)?;
                self.foreseeing =
                    Some(Foreseeing::new(Forecasting::new(session, &query, &spec, None)?));
                Ok(Reply::Progress(0.0.into()))
            }
            Request::Propose(wanted) => {
                let files = wanted.iter().enumerate().map(|(position, file)| read(position, file));
                // Opening a file that cannot be read says why, and offers the column mapper.
                match files.collect::<Result<Vec<_>>>() {
                    Ok(files) => Ok(self
                        .session()?
                        .propose_versions(&files)?
                        .map_or(Reply::Done, Reply::Proposed)),
                    Err(_) => Ok(Reply::Done),
                }
            }
            Request::ProposeText(name, text) => {
                self.session()?.propose_text(&name, &text).map(Reply::Proposed)
            }
            Request::ConfigFiles(proposal) => {
                self.session()?.config_files(&proposal).map(Reply::ConfigFiles)
            }
            Request::Cover(period) => {
                self.session.as_mut().ok_or_else(nothing_open)?.cover(&period)?;
                let positions = std::mem::take(&mut self.positions);
                self.session
                    .take()
                    .ok_or_else(nothing_open)
                    .map(|session| self.open(session, &positions, Vec::new()))
            }
            Request::Cancel => {
                (self.running, self.foreseeing) = (None, None);
                Ok(Reply::Done)
            }
            Request::TakeBest => {
                if let Some((running, _)) = &mut self.running {
                    running.take_best();
                }
                Ok(Reply::Done)
            }
            Request::Forget(scene) => {
                self.views.remove(&scene);
                self.ensembles.remove(&scene);
                Ok(Reply::Done)
            }
        };
        Ok((reply?, Vec::new()))
    }

    fn session(&self) -> Result<&Session> {
        self.session.as_ref().ok_or_else(nothing_open)
    }

    fn start(&mut self, spec: &RunSpec, purpose: Purpose) -> Result<Reply> {
        (self.running, self.foreseeing) = (None, None);
        let running = self.session()?.start(spec)?;
        self.running =
            Some((running.keeping_checkpoints(matches!(purpose, Purpose::Scene)), purpose));
        Ok(Reply::Progress(0.0.into()))
    }

    /// Simulates for a millisecond or two, and gives `Progress` or the run's last reply.
    pub fn advance(&mut self) -> Reply {
        if let Some(foreseeing) = self.foreseeing.take() {
            return self.foresee(foreseeing).unwrap_or_else(Reply::Failed);
        }
        let Some((running, purpose)) = self.running.take_if(|(running, _)| running.advance())
        else {
            return self
                .running
                .as_ref()
                .map_or(Reply::Cancelled, |(running, _)| Reply::Progress(running.progress()));
        };
        running
            .finish()
            .and_then(|finished| self.conclude(finished, purpose))
            .unwrap_or_else(Reply::Failed)
    }

    fn foresee(&mut self, mut foreseeing: Foreseeing) -> Result<Reply> {
        let Some((forecast, view)) = foreseeing.advance()? else {
            return Ok(Reply::Progress(self.foreseeing.insert(foreseeing).progress()));
        };
        self.last_scene += 1;
        let scene = view.scene(self.last_scene);
        self.views.retain(|_, view| view.now().is_none());
        self.views.insert(self.last_scene, view);
        if let Some(input) = self.views.get_mut(&0) {
            input.forecast = Some(forecast.clone());
        }
        Ok(Reply::Foreseen(Box::new(Arc::unwrap_or_clone(forecast)), Box::new(scene)))
    }

    fn conclude(&mut self, finished: Finished, purpose: Purpose) -> Result<Reply> {
        let session = self.session.as_ref().ok_or_else(nothing_open)?;
        match purpose {
            Purpose::Figures => return Ok(Reply::Measured(Box::new(finished.report))),
            Purpose::Member(scene, position) => {
                return self.record(
                    scene,
                    position,
                    Member::of(&finished.replay, &finished.report),
                );
            }
            Purpose::Sample => {
                let waits = Waits::of(&finished.replay).0;
                return Ok(Reply::Sampled(Box::new(Sampled { report: finished.report, waits })));
            }
            Purpose::Scene => self.last_scene += 1,
        }
        let (groups, spec) = (
            group_forms(session.dataset.kind, &finished.prepared.edited),
            Some(finished.prepared.spec.clone()),
        );
        if let Some(ensemble) = Ensemble::of(session, &finished, None) {
            self.ensembles.insert(self.last_scene, (ensemble, finished.report.clone()));
        }
        let mut view = session.view(finished);
        if let Some(history) = self.views.get(&0) {
            view.compare_with(history);
        }
        let scene = Scene { groups, spec, ..view.scene(self.last_scene) };
        self.views.insert(self.last_scene, view);
        Ok(match self.refined(self.last_scene) {
            Reply::Refined(report, missing) => {
                Reply::Ran(Box::new(Scene { report: *report, missing, ..scene }))
            }
            other => other,
        })
    }

    fn record(&mut self, scene: SceneId, position: usize, member: Member) -> Result<Reply> {
        let session = self.session.as_ref().ok_or_else(nothing_open)?;
        if let Some((ensemble, _)) = self.ensembles.get_mut(&scene) {
            ensemble.record(session, position, member);
        }
        Ok(self.refined(scene))
    }

    /// Brings a scene's report up to date with its ensemble.
    fn refined(&mut self, scene: SceneId) -> Reply {
        let Some(view) = self.views.get_mut(&scene) else { return Reply::Cancelled };
        let mut missing = Vec::new();
        if let Some((ensemble, own)) = self.ensembles.get(&scene) {
            view.report = ensemble.report(own);
            missing.extend(ensemble.missing().map(|(position, spec)| (position, spec.clone())));
        }
        if missing.is_empty() {
            self.ensembles.remove(&scene);
        }
        Reply::Refined(Box::new(view.report.clone()), missing)
    }

    fn open(&mut self, session: Session, positions: &[usize], left_out: Vec<String>) -> Reply {
        let view = session.input_view();
        let groups = session
            .dataset
            .cluster()
            .map(|cluster| group_forms(session.dataset.kind, cluster))
            .unwrap_or_default();
        let recorded = Scene { groups, ..view.scene(0) };
        let overview = Overview { left_out, ..overview(&session, recorded, positions) };
        *self = Server {
            session: Some(session),
            positions: positions.into(),
            views: BTreeMap::from([(0, view)]),
            ..Server::default()
        };
        Reply::Opened(Box::new(overview))
    }
}

fn nothing_open() -> Error {
    Error::usage("nothing is open")
}

#[inline(never)]
fn link_of_scenario(text: &str) -> Result<String> {
    file::read(text).map(|link| link.to_fragment())
}

#[inline(never)]
fn compare(comparison: Comparison, wanted: Wanted) -> (Reply, Vec<u8>) {
    let Comparison { ref runs, baseline, shown } = comparison;
    match wanted {
        Wanted::Tables => {
            let caption = format!(
                "Who wins and loses: before is {}, and after is {}.",
                runs[baseline].label, runs[shown].label
            );
            let compared = Compared {
                metrics: comparison.metrics(),
                groups: comparison.winners_and_losers(shown),
                caption,
                waits: comparison.waits(),
            };
            (Reply::Compared(Box::new(compared)), Vec::new())
        }
        Wanted::Usage { query, filter } => match comparison.usage(&query, &filter) {
            Ok(metrics) => {
                (Reply::Compared(Box::new(Compared { metrics, ..Compared::default() })), Vec::new())
            }
            Err(error) => (Reply::Failed(error), Vec::new()),
        },
        Wanted::Distribution(key) => {
            let plot = comparison.distributions(&key).map(Box::new);
            (plot.map_or_else(Reply::Failed, Reply::Plot), Vec::new())
        }
        Wanted::Sheet(frame) => (Reply::Done, comparison.sheet(frame).into()),
        Wanted::Report { title, noise, studies, anonymous, advice } => {
            let anonymised: Vec<RunView> = if anonymous {
                runs.iter().map(|view| view.anonymised()).collect()
            } else {
                Vec::new()
            };
            let runs = if anonymous { anonymised.iter().collect() } else { runs.clone() };
            (
                Reply::Done,
                Comparison { runs, baseline, shown }
                    .report(&title, noise.as_ref(), &studies, advice.as_deref())
                    .into(),
            )
        }
    }
}

/// Reads the new files, and then those already open that go with all of them.
fn read_files(
    files: &[FileToOpen],
    read: &mut ReadFile,
    left_out: &mut Vec<String>,
) -> Result<Vec<(usize, OpenFile)>> {
    let mut open = |position: usize| -> Result<_> {
        let mut open = read(position, &files[position]).map_err(Error::without_options)?;
        open.reference.url = files[position].url.clone();
        Ok((position, open))
    };
    let mut opened = Vec::new();
    for (position, file) in files.iter().enumerate().filter(|(_, file)| file.open_as.is_none()) {
        match open(position) {
            Err(error) if file.is_optional => left_out.push(error.to_string()),
            outcome => opened.push(outcome?),
        }
    }
    if let (Some(first), true) = (left_out.first(), opened.is_empty()) {
        return Err(Error::input(format!("nothing in the folder can be opened; {first}")));
    }
    if files.iter().any(|file| file.is_optional) {
        left_out.extend(folder::pick(&mut opened));
    }
    for (position, file) in files.iter().enumerate() {
        if let Some(format) = file.open_as.as_deref().and_then(registry::format)
            && opened.iter().all(|(_, other)| registry::go_together(other.parsed.format, format))
        {
            opened.push(open(position)?);
        }
    }
    Ok(opened)
}

/// New files that turn out not to belong with the open ones replace them.
fn combine(
    mut files: Vec<(usize, OpenFile)>,
    wanted: &[FileToOpen],
) -> Result<(Session, Vec<usize>)> {
    let is_new = |file: &(usize, OpenFile)| wanted[file.0].open_as.is_none();
    let open = |files: Vec<(usize, OpenFile)>| {
        let (positions, files) = files.into_iter().unzip();
        Ok((Session::of_files(files)?, positions))
    };
    if files.iter().all(is_new) || !files.iter().any(is_new) {
        return open(files);
    }
    open(files.clone()).or_else(|_| {
        files.retain(is_new);
        open(files)
    })
}
