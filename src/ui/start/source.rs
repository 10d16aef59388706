//! What can be opened: an example, or files.

use crate::model::Settings;
use crate::protocol::{FileToOpen, Request};
use crate::scenario::FileRef;
use js_sys::Array;

pub enum Source {
    Example(String),
    Files(Vec<HeldFile>),
}

impl Source {
    pub fn request(&self) -> (Request, Array) {
        match self {
            Source::Example(name) => (Request::OpenExample(name.clone()), Array::new()),
            Source::Files(files) => (
                Request::Open(files.iter().map(to_open).collect()),
                files.iter().map(|held| &held.file).collect(),
            ),
        }
    }
}

/// The page keeps its files, to read them again with others or after the worker has died.
#[derive(Clone)]
pub struct HeldFile {
    pub file: web_sys::File,
    pub url: Option<String>,
    /// For the column mapper.
    pub columns: Settings,
    /// Its format and fingerprint, once it has been read.
    pub known: Option<(String, FileRef)>,
}

impl HeldFile {
    pub fn new(file: web_sys::File) -> HeldFile {
        HeldFile { file, url: None, columns: Settings::default(), known: None }
    }

    /// Its fingerprint is checked once it has been read.
    pub fn may_be(&self, wanted: &FileRef) -> bool {
        wanted.may_be(&self.file.name(), self.file.size() as u64)
    }
}

fn to_open(held: &HeldFile) -> FileToOpen {
    FileToOpen {
        name: held.file.name(),
        url: held.url.clone(),
        columns: held.columns.clone(),
        open_as: held.known.as_ref().map(|known| known.0.clone()),
    }
}
