//! A long sorted list whose changes are gathered until it is read, so that its items move once for all.
//! Those before a change make way, since most jobs are short and so stand early among the releases.

#[derive(Clone)]
pub struct Sorted<Item> {
    items: Vec<Item>,
    /// How many of those at the front are only room.
    spare: usize,
    /// Since it was last settled. An item may be in both.
    come: Vec<Item>,
    gone: Vec<Item>,
}

impl<Item> Default for Sorted<Item> {
    fn default() -> Sorted<Item> {
        Sorted { items: Vec::new(), spare: 0, come: Vec::new(), gone: Vec::new() }
    }
}

impl<Item: Copy + Ord> Sorted<Item> {
    pub fn insert(&mut self, item: Item) {
        self.come.push(item);
    }

    /// It must be there.
    pub fn remove(&mut self, item: Item) {
        self.gone.push(item);
        // A list that is never read must not grow for ever.
        if self.gone.len() > self.items().len() {
            self.settle();
        }
    }

    /// After `settle`.
    pub fn items(&self) -> &[Item] {
        &self.items[self.spare..]
    }

    #[inline]
    pub fn settle(&mut self) {
        if !self.come.is_empty() || !self.gone.is_empty() {
            self.apply_changes();
        }
    }

    fn apply_changes(&mut self) {
        let Sorted { items, spare, come, gone } = self;
        if *spare < come.len() {
            let more = come.len() + items.len() / 2;
            items.splice(..0, std::iter::repeat_n(come[0], more));
            *spare += more;
        }
        come.sort_unstable();
        let mut unmoved = *spare;
        for (gaps, item) in (1..=come.len()).rev().zip(&*come) {
            let place = unmoved + items[unmoved..].partition_point(|other| other < item);
            items.copy_within(unmoved..place, unmoved - gaps);
            (items[place - gaps], unmoved) = (*item, place);
        }
        *spare -= come.len();
        come.clear();
        gone.sort_unstable();
        let (mut unmoved, mut gaps) = (items.len(), 0);
        while let Some(item) = gone.pop() {
            let after = *spare + items[*spare..unmoved].partition_point(|other| *other <= item);
            if gaps > 0 {
                items.copy_within(after..unmoved, after + gaps);
            }
            (unmoved, gaps) = (after - 1, gaps + 1);
        }
        if gaps > 0 {
            items.copy_within(*spare..unmoved, *spare + gaps);
        }
        *spare += gaps;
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
