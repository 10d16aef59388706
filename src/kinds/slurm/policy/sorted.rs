//! A long sorted list whose changes are gathered until it is read, so that its items move once for all.

#[derive(Clone)]
pub struct Sorted<Item> {
    items: Vec<Item>,
    /// Since it was last settled. An item may be in both.
    come: Vec<Item>,
    gone: Vec<Item>,
}

impl<Item> Default for Sorted<Item> {
    fn default() -> Sorted<Item> {
        Sorted { items: Vec::new(), come: Vec::new(), gone: Vec::new() }
    }
}

impl<Item: Copy + Ord> Sorted<Item> {
    pub fn insert(&mut self, item: Item) {
        self.come.push(item);
    }

    /// Takes out the first item that is not less. There must be one.
    pub fn remove(&mut self, item: Item) {
        self.gone.push(item);
        // A list that is never read must not grow for ever.
        if self.gone.len() > self.items.len() {
            self.settle();
        }
    }

    /// After `settle`.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    #[inline]
    pub fn settle(&mut self) {
        if !self.come.is_empty() || !self.gone.is_empty() {
            self.apply_changes();
        }
    }

    fn apply_changes(&mut self) {
        let Sorted { items, come, gone } = self;
        come.sort_unstable();
        let mut unmoved = items.len();
        items.extend_from_slice(come);
        while let Some(item) = come.pop() {
            let place = items[..unmoved].partition_point(|other| *other < item);
            items.copy_within(place..unmoved, place + come.len() + 1);
            (items[place + come.len()], unmoved) = (item, place);
        }
        gone.sort_unstable();
        let mut unmoved = 0;
        for (gaps, item) in gone.iter().enumerate() {
            let place = unmoved + items[unmoved..].partition_point(|other| other < item);
            if gaps > 0 {
                items.copy_within(unmoved..place, unmoved - gaps);
            }
            unmoved = place + 1;
        }
        items.drain(unmoved - gone.len()..unmoved);
        gone.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rng;

    #[test]
    fn it_holds_what_a_list_changed_at_once_would() {
        let (mut rng, mut sorted, mut plain) = (Rng::new(1, "test"), Sorted::default(), vec![]);
        for _ in 0..20_000 {
            if plain.len() < rng.below(60) {
                plain.push(rng.below(40));
                sorted.insert(plain[plain.len() - 1]);
            } else if !plain.is_empty() {
                sorted.remove(plain.swap_remove(rng.below(plain.len())));
            }
            if rng.below(12) == 0 {
                sorted.settle();
                plain.sort_unstable();
                assert_eq!(sorted.items(), plain);
            }
        }
    }
}
