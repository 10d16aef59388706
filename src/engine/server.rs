//! The worker's side of the protocol, free of any web API.

use super::overview::{group_forms, overview};
use super::stage::Stage;
use super::{OpenFile, Running, Session};
use crate::formats;
use crate::model::{Error, Result};
use crate::protocol::{FileToOpen, Reply, Request, Scene, SceneId};
use std::collections::BTreeMap;

/// Reads the file at a position in the request.
pub type ReadFile<'a> = dyn FnMut(usize, &FileToOpen) -> Result<OpenFile> + 'a;

#[derive(Default)]
pub struct Server {
    session: Option<Session>,
    stages: BTreeMap<SceneId, Stage>,
    last_scene: SceneId,
    running: Option<Running>,
}

impl Server {
    /// The reply and its bulk data. `Progress` means that a run has begun: call `advance` until it is over.
    pub fn handle(&mut self, request: Request, read: &mut ReadFile) -> (Reply, Vec<u8>) {
        let reply = match request {
            Request::Ask(scene, question) => {
                let answer = self.stages.get(&scene).map(|stage| stage.answer(question));
                return answer
                    .unwrap_or(Ok((Reply::Cancelled, Vec::new())))
                    .unwrap_or_else(|error| (Reply::Failed(error), Vec::new()));
            }
            Request::Open(wanted) => read_files(&wanted, read)
                .and_then(|files| combine(files, &wanted))
                .map(|(session, positions)| self.open(session, &positions)),
            Request::OpenExample(name) => {
                Session::of_example(&name).map(|session| self.open(session, &[]))
            }
            Request::Run(spec) => {
                self.running = None;
                let session = self.session.as_ref().ok_or_else(|| Error::usage("nothing is open"));
                session.and_then(|session| session.start(&spec)).map(|running| {
                    self.running = Some(running);
                    Reply::Progress(0.0.into())
                })
            }
            Request::Cancel => {
                self.running = None;
                Ok(Reply::Done)
            }
            Request::Settle => {
                self.running.iter_mut().for_each(Running::settle);
                Ok(Reply::Done)
            }
            Request::Forget(scene) => {
                self.stages.remove(&scene);
                Ok(Reply::Done)
            }
        };
        (reply.unwrap_or_else(Reply::Failed), Vec::new())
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
        self.last_scene += 1;
        let mut stage = Stage::of_run(finished.replay);
        self.stages.get(&0).into_iter().for_each(|history| stage.compare_with(history));
        let is_example = self.session.as_ref().is_some_and(|session| session.example.is_some());
        let scene = stage.scene(self.last_scene, finished.report, is_example);
        self.stages.insert(self.last_scene, stage);
        Reply::Ran(Box::new(Scene {
            groups: group_forms(&finished.prepared.edited),
            spec: Some(finished.prepared.spec),
            ..scene
        }))
    }

    fn open(&mut self, session: Session, positions: &[usize]) -> Reply {
        let stage = Stage::of_input(&session.dataset);
        let groups = session.dataset.cluster.as_deref().map(group_forms).unwrap_or_default();
        let recorded = Scene { groups, ..stage.scene(0, session.inspect(), false) };
        let overview = overview(&session, recorded, positions);
        *self = Server {
            session: Some(session),
            stages: BTreeMap::from([(0, stage)]),
            ..Server::default()
        };
        Reply::Opened(Box::new(overview))
    }
}

/// Reads the new files, and then those already open that go with all of them.
fn read_files(files: &[FileToOpen], read: &mut ReadFile) -> Result<Vec<(usize, OpenFile)>> {
    let mut opened: Vec<(usize, OpenFile)> = Vec::new();
    for (position, file) in files.iter().enumerate() {
        let known = file.open_as.as_deref().and_then(formats::find);
        if known.is_none_or(|format| {
            opened.iter().all(|(_, other)| other.parsed.format.role.combines_with(format.role))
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
