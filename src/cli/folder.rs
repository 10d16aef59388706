//! A folder as an input: the files in it that belong together.

use super::print::plain;
use crate::engine::OpenFile;
use crate::kinds::registry::are_of_one_kind;
use crate::model::{Error, Result};
use std::path::{Path, PathBuf};

/// It opens as the kind of scheduling that most of its files are of. Other files, and those of
/// no known format, are passed over with a warning; hidden files and further folders, without.
pub fn read(folder: &Path, read: impl Fn(&Path) -> Result<OpenFile>) -> Result<Vec<OpenFile>> {
    let in_folder = |error: Error| error.in_file(&folder.to_string_lossy());
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| in_folder(error.into()))?;
    paths.retain(|path| {
        path.is_file() && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
    });
    paths.sort();
    let pass_over = |why: String| eprintln!("warning: passed over {}", plain(&why));
    let mut files = Vec::new();
    for path in paths {
        match read(&path) {
            Ok(file) => files.push(file),
            Err(error) if error.is_unknown_format() => {
                pass_over(format!("{}: not a known format", path.display()))
            }
            Err(error) => return Err(error),
        }
    }
    let formats = || files.iter().map(|file| file.parsed.format);
    let usual =
        formats().max_by_key(|one| formats().filter(|other| are_of_one_kind(one, other)).count());
    let usual = usual
        .ok_or_else(|| in_folder(Error::input("the folder holds no file of a known format")))?;
    files.retain(|file| {
        let belongs = are_of_one_kind(file.parsed.format, usual);
        if !belongs {
            pass_over(format!(
                "{}: it ({}) does not go with the others",
                file.reference.name, file.parsed.format.name
            ));
        }
        belongs
    });
    Ok(files)
}
