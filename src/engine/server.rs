//! The worker's side of the protocol, free of any web API.

use super::overview::{group_forms, overview};
use super::run_view::RunView;
use super::{Comparison, OpenFile, Running, Session};
use crate::kinds::registry;
use crate::model::{Error, Result};
use crate::protocol::{Compared, FileToOpen, Reply, Request, Scene, SceneId, Wanted};
use crate::scenario::file;
use crate::scenario::link::Link;
use std::collections::BTreeMap;

/// Reads the file at a position in the request.
pub type ReadFile<'a> = dyn FnMut(usize, &FileToOpen) -> Result<OpenFile> + 'a;

#[derive(Default)]
pub struct Server {
    session: Option<Session>,
    views: BTreeMap<SceneId, RunView>,
    last_scene: SceneId,
    running: Option<Running>,
    /// Whether only its figures are wanted.
    measures: bool,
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
                let files = read_files(&wanted, read)?;
                match files.iter().find_map(|(position, file)| {
                    Some((*position, file, file.parsed.contents.scenario()?))
                }) {
                    Some((position, open, text)) => file::read(text)
                        .map(|link| Reply::Scenario(position, link.to_fragment()))
                        .map_err(|error| error.in_file(&open.reference.name)),
                    None => combine(files, &wanted)
                        .map(|(session, positions)| self.open(session, &positions)),
                }
            }
            Request::OpenExample(name) => {
                Session::of_example(&name).map(|session| self.open(session, &[]))
            }
            Request::Run(ref spec) | Request::Measure(ref spec) => {
                (self.running, self.measures) = (None, matches!(request, Request::Measure(_)));
                let session = self.session.as_ref().ok_or_else(|| Error::usage("nothing is open"));
                session.and_then(|session| session.start(spec)).map(|running| {
                    self.running = Some(running.keeping_checkpoints(!self.measures));
                    Reply::Progress(0.0.into())
                })
            }
            Request::Cancel => {
                self.running = None;
                Ok(Reply::Done)
            }
            Request::TakeBest => {
                self.running.iter_mut().for_each(Running::take_best);
                Ok(Reply::Done)
            }
            Request::Forget(scene) => {
                self.views.remove(&scene);
                Ok(Reply::Done)
            }
        };
        Ok((reply?, Vec::new()))
    }

    /// Simulates for a millisecond or two, and gives `Progress` or the run's last reply.
    pub fn advance(&mut self) -> Reply {
        let Some(running) = self.running.take_if(Running::advance) else {
            return self
                .running
                .as_ref()
                .map_or(Reply::Cancelled, |running| Reply::Progress(running.progress()));
        };
        let finished = match running.finish() {
            Ok(finished) => finished,
            Err(error) => return Reply::Failed(error),
        };
        let Some(session) = self.session.as_ref().filter(|_| !self.measures) else {
            return Reply::Measured(Box::new(finished.report));
        };
        let (groups, spec) = (
            group_forms(session.dataset.kind, &finished.prepared.edited),
            Some(finished.prepared.spec.clone()),
        );
        let mut view = session.view(finished);
        if let Some(history) = self.views.get(&0) {
            view.compare_with(history);
        }
        self.last_scene += 1;
        let scene = Scene { groups, spec, ..view.scene(self.last_scene) };
        self.views.insert(self.last_scene, view);
        Reply::Ran(Box::new(scene))
    }

    fn open(&mut self, session: Session, positions: &[usize]) -> Reply {
        let view = session.input_view();
        let groups = session
            .dataset
            .cluster()
            .map(|cluster| group_forms(session.dataset.kind, cluster))
            .unwrap_or_default();
        let recorded = Scene { groups, ..view.scene(0) };
        let overview = overview(&session, recorded, positions);
        *self = Server {
            session: Some(session),
            views: BTreeMap::from([(0, view)]),
            ..Server::default()
        };
        Reply::Opened(Box::new(overview))
    }
}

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
        Wanted::Sheet(frame) => (Reply::Done, comparison.sheet(frame).into()),
        Wanted::Report { title, noise, anonymous } => {
            let anonymised: Vec<RunView> =
                runs.iter().filter(|_| anonymous).map(|view| view.anonymised()).collect();
            let runs = if anonymous { anonymised.iter().collect() } else { runs.clone() };
            (
                Reply::Done,
                Comparison { runs, baseline, shown }.report(&title, noise.as_ref()).into(),
            )
        }
    }
}

/// Reads the new files, and then those already open that go with all of them.
fn read_files(files: &[FileToOpen], read: &mut ReadFile) -> Result<Vec<(usize, OpenFile)>> {
    let mut opened: Vec<(usize, OpenFile)> = Vec::new();
    for (position, file) in files.iter().enumerate() {
        let known = file.open_as.as_deref().and_then(registry::format);
        if known.is_none_or(|format| {
            opened.iter().all(|(_, other)| registry::go_together(other.parsed.format, format))
        }) {
            let mut open = read(position, file)?;
            open.reference.url = file.url.clone();
            opened.push((position, open));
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
