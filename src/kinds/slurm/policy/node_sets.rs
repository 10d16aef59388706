//! What the passes ask of two sets of nodes, answered a word at a time.

use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;

fn common_words<'a>(one: &'a NodeSet, other: &'a NodeSet) -> impl Iterator<Item = usize> + 'a {
    one.as_slice().iter().zip(other.as_slice()).map(|(one, other)| one & other)
}

/// The nodes in both, in order.
pub fn common<'a>(one: &'a NodeSet, other: &'a NodeSet) -> impl Iterator<Item = NodeIx> + 'a {
    let (mut words, mut word, mut bits) = (common_words(one, other).enumerate(), 0, 0);
    std::iter::from_fn(move || {
        while bits == 0 {
            (word, bits) = words.next()?;
        }
        let node = word * usize::BITS as usize + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(node)
    })
}

/// Whether so many nodes are in both. Most jobs need few, so this is quicker than counting all.
pub fn have_in_common(one: &NodeSet, other: &NodeSet, count: usize) -> bool {
    let Some(last) = count.checked_sub(1) else { return true };
    let any = common_words(one, other).fold(0, |any, bits| any | bits) != 0;
    any && (last == 0 || common(one, other).nth(last).is_some())
}
