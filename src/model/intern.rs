//! Names by number, for the few that a long log repeats.

use indexmap::IndexSet;
use std::hash::BuildHasher;

/// The name's position among the others; a new one is added.
pub fn intern<S: BuildHasher>(names: &mut IndexSet<String, S>, name: &str) -> usize {
    names.get_index_of(name).unwrap_or_else(|| {
        // An empty string without memory of its own is compared a hundred times as slowly under AVX-512.
        names.insert_full(String::with_capacity(name.len().max(1)) + name).0
    })
}
