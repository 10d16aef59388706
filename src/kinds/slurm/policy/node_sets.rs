//! What the passes ask of sets of nodes, answered a word at a time.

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

/// Makes `nodes` those in both.
#[inline]
pub fn set_to_common(nodes: &mut NodeSet, one: &NodeSet, other: &NodeSet) {
    nodes.grow(one.len());
    nodes.as_mut_slice().iter_mut().zip(common_words(one, other)).for_each(|(to, bits)| *to = bits);
}

/// Whether so many nodes are in both. Most jobs need few, so this is quicker than counting all.
#[inline]
pub fn have_in_common(one: &NodeSet, other: &NodeSet, count: usize) -> bool {
    let mut lacking = count;
    for mut bits in common_words(one, other) {
        while bits != 0 && lacking > 0 {
            (bits, lacking) = (bits & (bits - 1), lacking - 1);
        }
        if lacking == 0 {
            break;
        }
    }
    lacking == 0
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
