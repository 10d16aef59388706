//! What can be opened: an example, or files.

use crate::model::Settings;
use crate::protocol::{FileToOpen, Request};
use crate::scenario::FileRef;
use js_sys::Array;
use leptos::task::spawn_local;
use std::cell::OnceCell;
use std::rc::Rc;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

/// Files up to this size are copied, so that they can still be read after they have changed on disk.
const COPIED_BYTES: f64 = 32e6;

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
                files.iter().map(|held| held.copy.get().unwrap_or(&held.file)).collect(),
            ),
        }
    }
}

/// The page keeps its files, to read them again with others or after the worker has died.
#[derive(Clone)]
pub struct HeldFile {
    pub file: File,
    pub copy: Rc<OnceCell<File>>,
    pub url: Option<String>,
    /// For the column mapper.
    pub columns: Settings,
    /// Its format and fingerprint, once it has been read.
    pub known: Option<(String, FileRef)>,
    pub came_in_folder: bool,
}

impl HeldFile {
    pub fn new(file: File) -> HeldFile {
        HeldFile {
            file,
            copy: Rc::default(),
            url: None,
            columns: Settings::default(),
            known: None,
            came_in_folder: false,
        }
    }

    pub fn keep_copy(&self) {
        if self.copy.get().is_some() || self.file.size() > COPIED_BYTES {
            return;
        }
        let (file, copy) = (self.file.clone(), self.copy.clone());
        spawn_local(async move {
            if let Ok(bytes) = JsFuture::from(file.array_buffer()).await
                && let Ok(new) = File::new_with_u8_array_sequence(&Array::of1(&bytes), &file.name())
            {
                _ = copy.set(new);
            }
        });
    }

    pub fn fingerprint(&self) -> Option<&str> {
        self.known.as_ref().map(|known| known.1.fingerprint.as_str())
    }

    /// Its fingerprint is checked once it has been read.
    pub fn may_be(&self, wanted: &FileRef) -> bool {
        wanted.may_be(&self.file.name(), self.file.size() as u64)
    }
}

pub fn to_open(held: &HeldFile) -> FileToOpen {
    FileToOpen {
        name: held.file.name(),
        url: held.url.clone(),
        columns: held.columns.clone(),
        is_optional: held.came_in_folder,
        open_as: held.known.as_ref().map(|known| known.0.clone()),
    }
}
