//! Picks what to open from a folder, which may also hold notes, scripts and other versions of a log.

use super::OpenFile;
use crate::kinds::registry;

/// Keeps the files of the commonest kind of scheduling that go together; of two that do not, the
/// earlier. Says why each other file is left out.
pub fn pick(files: &mut Vec<(usize, OpenFile)>) -> Vec<String> {
    let weight = |file: &OpenFile| {
        let alike = files
            .iter()
            .filter(|other| registry::are_of_one_kind(other.1.parsed.format, file.parsed.format))
            .count();
        // A scenario names the files that it wants.
        (file.parsed.contents.scenario().is_some(), alike)
    };
    let main = (0..files.len()).rev().max_by_key(|&index| weight(&files[index].1));
    let Some(main) = main else { return Vec::new() };
    files[..=main].rotate_right(1);
    let mut left_out = Vec::new();
    for (position, file) in std::mem::take(files) {
        let mut kept = files.iter().map(|kept| &kept.1.parsed);
        match kept.find(|kept| !registry::go_together(kept.format, file.parsed.format)) {
            Some(kept) => {
                let is_rival = kept.format.name == file.parsed.format.name
                    && registry::can_be_proposed(kept.format);
                let advice = if is_rival {
                    ". To try it, give it with --proposed, or drop it on the page"
                } else {
                    ""
                };
                let name = &file.reference.name;
                left_out.push(format!("{name}: it does not combine with {}{advice}", kept.file));
            }
            None => files.push((position, file)),
        }
    }
    left_out
}
