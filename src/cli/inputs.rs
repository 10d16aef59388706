//! Turns the arguments into an open session.

use super::args::Inputs;
use super::progress::Bar;
use crate::engine::{self, OpenFile, Session};
use crate::model::{Error, Result, Settings};
use crate::scenario::RunSpec;
use crate::scenario::link::Link;
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct Opened {
    pub session: Session,
    link: Option<Link>,
}

impl Opened {
    /// The run that a link shows, or its last.
    pub fn saved_run(&self) -> Option<&RunSpec> {
        let Link { scenario, shown, .. } = self.link.as_ref()?;
        shown.checked_sub(1).and_then(|run| scenario.runs.get(run)).or(scenario.runs.last())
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
    let link = links.pop();
    let chosen = Settings(arguments.column.iter().cloned().collect());
    let saved = link
        .iter()
        .flat_map(|link| link.scenario.files())
        .fold(Settings::default(), |all, file| all.overlaid(&file.columns));
    let read = |path: &&PathBuf| {
        read(path, &saved.overlaid(&chosen)).map_err(|error| error.in_file(&path.to_string_lossy()))
    };
    let files: Vec<OpenFile> = paths.iter().map(read).collect::<Result<_>>()?;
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
    for wanted in link.iter().flat_map(|link| link.scenario.files()) {
        if !files.iter().any(|file| file.reference.fingerprint == wanted.fingerprint) {
            let (name, bytes, fingerprint) = (&wanted.name, wanted.bytes, &wanted.fingerprint);
            return Err(Error::input(format!(
                "the link needs {name} ({bytes} bytes, fingerprint {fingerprint}); give that file too"
            )));
        }
    }
    let session = examples
        .first()
        .map_or_else(|| Session::of_files(files), |name| Session::of_example(name))?;
    Ok(Opened { session, link })
}

fn read(path: &Path, columns: &Settings) -> Result<OpenFile> {
    let mut file = File::open(path)?;
    let (size, bar) = (file.metadata()?.len().max(1), Bar::new("reading"));
    // Links carry this name, so it leaves out the folders.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    engine::read_file(&name, &mut file, columns, &mut |bytes| bar.show(bytes as f64 / size as f64))
}
