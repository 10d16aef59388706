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

/// Whether so many nodes are in both. Most jobs need few, so this is quicker than counting all.
pub fn have_in_common(one: &NodeSet, other: &NodeSet, count: usize) -> bool {
    let Some(last) = count.checked_sub(1) else { return true };
    let any = common_words(one, other).fold(0, |any, bits| any | bits) != 0;
    any && (last == 0 || common(one, other).nth(last).is_some())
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
