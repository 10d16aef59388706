//! Names by number, for the few that a long log repeats.

use indexmap::IndexSet;
use std::hash::BuildHasher;

/// The name's position among the others; a new one is added.
pub fn intern<S: BuildHasher>(names: &mut IndexSet<String, S>, name: &str) -> usize {
    // Under AVX-512, comparing an empty string that points at no memory takes a hundred times as long.
    let name = if name.is_empty() { &" "[..0] } else { name };
    let known = names.get_index_of(name);
    known.unwrap_or_else(|| names.insert_full(String::with_capacity(name.len().max(1)) + name).0)
}
