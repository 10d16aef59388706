//! What the passes ask of sets of nodes, answered a word at a time.

use crate::model::NodeIx;
use crate::parts::nodes::NodeSet;
use std::ops::Range;

pub const WORD: usize = usize::BITS as usize;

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
        let node = word * WORD + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(node)
    })
}

/// The same, as runs of neighbours. `ends` has, by node, the first node that may not be in its run.
pub fn runs<'a>(
    one: &'a NodeSet,
    other: &'a NodeSet,
    ends: &'a [u32],
) -> impl Iterator<Item = Range<NodeIx>> + 'a {
    let (one, other, mut from) = (one.as_slice(), other.as_slice(), 0);
    // The first node from there on that is in both or, with all bits to `flip`, is not.
    let find = move |from: NodeIx, flip: usize| {
        let bits_at = |word: usize| Some((one.get(word)? & other.get(word)?) ^ flip);
        let mut word = from / WORD;
        let mut bits = bits_at(word)? & usize::MAX << (from % WORD);
        while bits == 0 {
            word += 1;
            bits = bits_at(word)?;
        }
        Some(word * WORD + bits.trailing_zeros() as usize)
    };
    std::iter::from_fn(move || {
        let start = find(from, 0)?;
        from = find(start, usize::MAX).unwrap_or(NodeIx::MAX).min(ends[start] as NodeIx);
        Some(start..from)
    })
}

/// Makes `nodes` those in both.
#[inline]
pub fn set_to_common(nodes: &mut NodeSet, one: &NodeSet, other: &NodeSet) {
    nodes.grow(one.len());
    nodes.as_mut_slice().iter_mut().zip(common_words(one, other)).for_each(|(to, bits)| *to = bits);
}

/// From the first word that has a node to the last. A partition is mostly a small part of a large cluster.
pub fn occupied(words: &[usize]) -> Range<usize> {
    let end = words.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1);
    words[..end].iter().position(|&bits| bits != 0).unwrap_or(0)..end
}

/// Whether so many nodes are in both. Most jobs need few, so this is quicker than counting all.
#[inline]
pub fn have_in_common(one: &NodeSet, other: &NodeSet, count: usize) -> bool {
    count_common(one.as_slice(), other.as_slice(), count) == count
}

/// The nodes that are in the words of both, up to `most`.
#[inline]
pub fn count_common(one: &[usize], other: &[usize], most: usize) -> usize {
    let mut count = 0;
    for mut bits in one.iter().zip(other).map(|(one, other)| one & other).filter(|&bits| bits != 0)
    {
        while bits != 0 && count < most {
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        if count == most {
            break;
        }
    }
    count
}

/// For each set, the last of those that it shares nodes with, directly or through others.
pub fn islands(sets: &[&NodeSet]) -> Vec<usize> {
    let mut islands = Vec::new();
    for (own, set) in sets.iter().enumerate() {
        let neighbours = (0..own).filter(|&earlier| !sets[earlier].is_disjoint(set));
        let joined: Vec<usize> = neighbours.map(|neighbour| islands[neighbour]).collect();
        islands.iter_mut().filter(|it| joined.contains(it)).for_each(|island| *island = own);
        islands.push(own);
    }
    islands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_that_bridges_two_islands_joins_all_of_both() {
        let sets = [0..2, 1..3, 8..9, 4..6, 2..5].map(NodeSet::from_iter);
        assert_eq!(islands(&sets.each_ref()[..4]), [1, 1, 2, 3]);
        assert_eq!(islands(&sets.each_ref()), [4, 4, 2, 4, 4]);
    }
}
