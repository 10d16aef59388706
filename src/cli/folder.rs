//! A folder as an input: the files in it that belong together.

use super::print::plain;
use crate::engine::{OpenFile, folder};
use crate::model::{Error, Result};
use crate::scenario::folder_order;
use std::path::{Path, PathBuf};

/// It opens as in the page. The files that do not go with the others, and those of
/// no known format, are passed over with a warning; hidden files and further folders, without.
pub fn read(folder: &Path, read: impl Fn(&Path) -> Result<OpenFile>) -> Result<Vec<OpenFile>> {
    let in_folder = |error: Error| error.in_file(&folder.to_string_lossy());
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| in_folder(error.into()))?;
    paths.retain(|path| {
        path.is_file() && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
    });
    paths.sort_by_cached_key(|path| {
        folder_order(&path.file_name().unwrap_or_default().to_string_lossy())
    });
    let pass_over = |why: String| eprintln!("warning: passed over {}", plain(&why));
    let mut files = Vec::new();
    for path in paths {
        match read(&path) {
            Ok(file) => files.push((files.len(), file)),
            Err(error) if error.is_unknown_format() => {
                pass_over(format!("{}: not a known format", path.display()))
            }
            Err(error) => return Err(error),
        }
    }
    if files.is_empty() {
        return Err(in_folder(Error::input("the folder holds no file of a known format")));
    }
    let left_out = folder::pick(&mut files);
    // A scenario fetches the files that it names.
    if files.iter().all(|file| file.1.parsed.contents.scenario().is_none()) {
        left_out.into_iter().for_each(pass_over);
    }
    files.sort_by_key(|file| file.0);
    Ok(files.into_iter().map(|file| file.1).collect())
}
