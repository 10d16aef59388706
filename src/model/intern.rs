//! Names by number, for the few that a long log repeats.

use indexmap::IndexSet;
use std::hash::BuildHasher;

/// Under AVX-512, comparing an empty string that points at no memory takes a hundred times as long.
pub const NO_NAME: &str = " ".split_at(0).0;

/// The name's position among the others; a new one is added.
pub fn intern<S: BuildHasher>(names: &mut IndexSet<String, S>, name: &str) -> usize {
    let name = if name.is_empty() { NO_NAME } else { name };
    let known = names.get_index_of(name);
    known.unwrap_or_else(|| names.insert_full(String::with_capacity(name.len().max(1)) + name).0)
}
