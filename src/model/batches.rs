//! Loops over millions of items. A browser first runs WebAssembly unoptimised, and what it optimises
//! serves only later calls. So one long call stays slow to its end, and many short ones do not.

const BATCH: usize = 4096;

pub trait InBatches: Iterator + Sized {
    fn each_in_batches(mut self, mut visit: impl FnMut(Self::Item)) {
        while visit_batch(&mut self, &mut visit) {}
    }
}

impl<Items: Iterator> InBatches for Items {}

/// False once the items are used up.
#[cfg_attr(target_arch = "wasm32", inline(never))]
fn visit_batch<Item>(items: &mut impl Iterator<Item = Item>, visit: &mut impl FnMut(Item)) -> bool {
    for _ in 0..BATCH {
        let Some(item) = items.next() else { return false };
        visit(item);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_visited_once_and_in_order() {
        for count in [0, 1, BATCH - 1, BATCH, 2 * BATCH + 1] {
            let mut visited = Vec::new();
            (0..count).each_in_batches(|item| visited.push(item));
            assert_eq!(visited, Vec::from_iter(0..count));
        }
    }
}
