//! Stable sorts for lists that are short or seldom sorted. The standard ones compile to 5 kB anew
//! wherever they are called, which would be a tenth of the page's code. These share one copy.

use std::cmp::Ordering;

pub trait CompactSort<Item> {
    fn sort_compactly_by(&mut self, compare: impl FnMut(&Item, &Item) -> Ordering);

    /// Works out each key once.
    fn sort_compactly_by_key<Key: Ord>(&mut self, key: impl FnMut(&Item) -> Key);
}

impl<Item> CompactSort<Item> for [Item] {
    fn sort_compactly_by(&mut self, mut compare: impl FnMut(&Item, &Item) -> Ordering) {
        let order = sorted_positions(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }

    fn sort_compactly_by_key<Key: Ord>(&mut self, key: impl FnMut(&Item) -> Key) {
        let keys: Vec<Key> = self.iter().map(key).collect();
        let order = sorted_positions(keys.len(), &mut |a, b| keys[a].cmp(&keys[b]));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Brings the item at `sources[place]` to each place, one cycle at a time.
#[inline(never)]
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..sources.len() {
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == first || source == place {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rng;

    #[test]
    fn both_sort_as_the_standard_stable_sort_does() {
        let mut rng = Rng::new(1, "sorting");
        for count in 0..200 {
            let items = Vec::from_iter((0..count).map(|position| (rng.below(12), position)));
            let [mut wanted, mut by, mut by_key] = [(); 3].map(|()| items.clone());
            wanted.sort_by_key(|item| item.0);
            by.sort_compactly_by(|a, b| a.0.cmp(&b.0));
            by_key.sort_compactly_by_key(|item| item.0);
            assert_eq!([&by, &by_key], [&wanted; 2]);
        }
    }
}
