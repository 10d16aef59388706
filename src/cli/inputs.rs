//! Turns the arguments into an open session.

use super::args::Inputs;
use super::progress::Bar;
use crate::engine::{self, OpenFile, RunView, Session};
use crate::model::{Error, Note, Period, Result, RunData, Settings};
use crate::report::Report;
use crate::scenario::link::Link;
use crate::scenario::{self, FileRef, RunSpec};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone)]
pub struct Opened {
    pub session: Arc<Session>,
    /// From a link or a scenario file.
    pub link: Option<Link>,
    pub is_anonymous: bool,
    /// What `--proposed` asks for. The runs of a link have it already.
    proposed_run: Option<RunSpec>,
    /// Set from another thread, to end the simulations early.
    stop: Arc<AtomicBool>,
}

impl Opened {
    pub fn stopping_on(&self, stop: &Arc<AtomicBool>) -> Opened {
        Opened { stop: stop.clone(), ..self.clone() }
    }

    /// An error once it has been told to stop.
    pub fn may_go_on(&self) -> Result<()> {
        if self.stop.load(Relaxed) { Err(Error::usage("it was stopped")) } else { Ok(()) }
    }

    pub fn simulate(&self, spec: &RunSpec) -> Result<engine::Finished> {
        let mut running = self.may_go_on().and_then(|()| self.session.start(spec))?;
        while !running.advance() {
            self.may_go_on()?;
        }
        running.finish()
    }

    pub fn inspect(&self) -> Report {
        let report = self.session.inspect();
        if !self.is_anonymous {
            return report;
        }
        let dataset = &self.session.dataset;
        let without_history = || RunData {
            workload: dataset.trace().map(|trace| trace.workload.clone()).unwrap_or_default(),
            cluster: Default::default(),
            run: Default::default(),
        };
        engine::anonymous_report(
            dataset.kind,
            &report,
            &dataset.recorded().unwrap_or_else(without_history),
        )
    }

    /// What was amiss in the files.
    pub fn problems(&self) -> Vec<Note> {
        match self.is_anonymous {
            true => self.inspect().problems,
            false => self.session.dataset.problems.clone(),
        }
    }

    pub fn input_view(&self) -> RunView {
        let view = self.session.input_view();
        if self.is_anonymous { view.anonymised() } else { view }
    }

    pub fn title(&self) -> String {
        if self.is_anonymous { "Schedarium".into() } else { self.session.title() }
    }

    /// The run that a link shows, or its last, with the proposed files.
    pub fn saved_run(&self) -> Option<&RunSpec> {
        let of_link = self.link.as_ref().and_then(|Link { scenario, shown, .. }| {
            shown.checked_sub(1).and_then(|run| scenario.runs.get(run)).or(scenario.runs.last())
        });
        of_link.or(self.proposed_run.as_ref())
    }
}

pub fn open(arguments: &Inputs) -> Result<Opened> {
    let (mut examples, mut links, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for path in &arguments.inputs {
        let text = path.to_string_lossy();
        match text.strip_prefix("example:") {
            Some(name) => examples.push(name.to_owned()),
            None if (text.starts_with('#') || text.contains("#v=")) && !path.exists() => {
                links.push(Link::parse(&text)?)
            }
            None => paths.push(path),
        }
    }
    let chosen: Settings = arguments.column.iter().cloned().collect();
    let columns = |links: &[Link]| {
        let saved = links.iter().flat_map(|link| link.scenario.files());
        saved.fold(Settings::default(), |all, file| all.overlaid(&file.columns)).overlaid(&chosen)
    };
    let (mut files, mut folder) = (Vec::new(), None);
    // Small files first: a scenario among them says how the others' columns are mapped.
    let mut by_size: Vec<(usize, &PathBuf)> = paths.into_iter().enumerate().collect();
    by_size.sort_by_key(|(_, path)| path.metadata().map_or(0, |file| file.len()));
    for (position, path) in by_size {
        let (found, home) = match path.is_dir() {
            true => {
                (super::folder::read(path, |path| read(path, &columns(&links)))?, Some(&**path))
            }
            false => (vec![read(path, &columns(&links))?], path.parent()),
        };
        for file in found {
            match file.parsed.contents.scenario() {
                Some(text) => {
                    let link = scenario::file::read(text);
                    links.push(link.map_err(|error| error.in_file(&file.reference.name))?);
                    folder = home;
                }
                None => files.push((position, file)),
            }
        }
    }
    files.sort_by_key(|file| file.0);
    let mut files: Vec<OpenFile> = files.into_iter().map(|file| file.1).collect();
    for wanted in links.iter().flat_map(|link| link.scenario.files()) {
        if !files.iter().any(|file| wanted.is_met_by(&file.reference)) {
            files.push(fetch(wanted, folder, &columns(&links))?);
        }
    }
    let mut link = links.pop();
    let is_used = |key: &String, value: &str| {
        let read_as = files.iter().filter_map(|file| file.reference.columns.0.get(key));
        read_as
            .into_iter()
            .any(|used| used.split(':').next() == value.to_lowercase().split(':').next())
    };
    if let Some((key, value)) = chosen.0.iter().find(|(key, value)| !is_used(key, value)) {
        return Err(Error::usage(format!("--column {key}={value} fits no table among the inputs")));
    }
    examples.extend(link.as_ref().and_then(|link| link.scenario.example()).map(String::from));
    if !links.is_empty() || examples.len() + usize::from(!files.is_empty()) > 1 {
        return Err(Error::usage(
            "give one example, or one link, or files; a link may come with its files",
        ));
    }
    let mut session = examples
        .first()
        .map_or_else(|| Session::of_files(files), |name| Session::of_example(name))?;
    let saved = link.as_ref().map(|link| link.scenario.period.clone()).unwrap_or_default();
    session.cover(&Period {
        since: arguments.since.clone().or(saved.since),
        until: arguments.until.clone().or(saved.until),
    })?;
    let proposed = super::proposed::read(&session, &arguments.proposed)?;
    let proposed_run = (!proposed.is_empty()).then(|| RunSpec { proposed, ..RunSpec::default() });
    if let (Some(link), Some(run)) = (&mut link, &proposed_run) {
        for saved in &mut link.scenario.runs {
            (saved.proposed, saved.digest) = (saved.proposed.overlaid(&run.proposed), None);
        }
    }
    let (session, is_anonymous) = (Arc::new(session), arguments.anonymise);
    Ok(Opened { session, link, is_anonymous, proposed_run, stop: Arc::default() })
}

/// A file that a link holds, or that lies where a scenario file says.
fn fetch(wanted: &FileRef, folder: Option<&Path>, columns: &Settings) -> Result<OpenFile> {
    let FileRef { name, bytes, fingerprint, .. } = wanted;
    let found = match wanted.embedded() {
        Some(contents) => {
            Some(engine::read_file(name, &mut &contents[..], 0, columns, &mut |_| ())?)
        }
        None => folder
            .map(|folder| folder.join(name))
            .filter(|path| path.is_file())
            .map(|path| read(&path, columns))
            .transpose()?,
    };
    let known_by = if fingerprint.is_empty() {
        String::new()
    } else {
        format!(" ({bytes} bytes, fingerprint {fingerprint})")
    };
    let what = if folder.is_some() { "scenario" } else { "link" };
    found.filter(|file| wanted.is_met_by(&file.reference)).ok_or_else(|| {
        Error::input(format!("the {what} needs {name}{known_by}; give that file too"))
    })
}

pub fn read(path: &Path, columns: &Settings) -> Result<OpenFile> {
    read_unnamed(path, columns).map_err(|error| error.in_file(&path.to_string_lossy()))
}

fn read_unnamed(path: &Path, columns: &Settings) -> Result<OpenFile> {
    let mut file = File::open(path)?;
    let (size, bar) = (file.metadata()?.len(), Bar::new("reading"));
    // Links carry this name, so it leaves out the folders.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    engine::read_file(&name, &mut file, size, columns, &mut |share| bar.show(share))
}
