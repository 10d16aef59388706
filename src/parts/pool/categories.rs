//! Learns how much memory to give a category's tasks at first (Tovar et al., IEEE TPDS 29(2), 2018).

use std::collections::BTreeMap;

const BUCKET_MB: i64 = 250;
/// Completions between two estimates.
const BATCH: u32 = 25;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Fixed,
    Max,
    MinWaste,
    MaxThroughput,
}

#[derive(Clone, Default)]
pub struct Peaks {
    /// By peak, rounded up to a bucket: tasks, and their seconds.
    buckets: BTreeMap<i64, (f64, f64)>,
    largest: i64,
    count: u32,
}

fn bucket(megabytes: i64) -> i64 {
    (megabytes + BUCKET_MB - 1) / BUCKET_MB * BUCKET_MB
}

impl Peaks {
    /// True when a new estimate is due.
    pub fn add(&mut self, peak_mb: i64, seconds: f64) -> bool {
        let (tasks, total) = self.buckets.entry(bucket(peak_mb)).or_default();
        (*tasks, *total) = (*tasks + 1.0, *total + seconds);
        (self.largest, self.count) = (self.largest.max(peak_mb), self.count + 1);
        self.count.is_multiple_of(BATCH)
    }

    /// A task that outgrows it is tried again with `most`.
    pub fn first_allocation(&self, mode: Mode, most: i64) -> i64 {
        let (count, top) = (f64::from(self.count), most as f64);
        let mean = self.buckets.values().map(|bucket| bucket.1).sum::<f64>() / count;
        // The share of the tasks that fit, and the time that the others lose, for each task.
        let (mut fit, mut lost) = (0.0, mean);
        let costs = self.buckets.iter().map(|(&size, &(tasks, seconds))| {
            (fit, lost) = (fit + tasks / count, lost - seconds / count);
            match mode {
                Mode::MaxThroughput => {
                    (-(fit * top / size as f64 + 1.0 - fit) / (mean + lost), size)
                }
                _ => (size as f64 * mean + top * lost, size),
            }
        });
        let best = if mode == Mode::Max { None } else { costs.min_by(|a, b| a.0.total_cmp(&b.0)) };
        best.map_or(bucket(self.largest + BUCKET_MB / 3), |best| best.1).min(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mode_gives_what_the_real_library_does() {
        let mut peaks = Peaks::default();
        for (tasks, peak, seconds) in
            [(60, 900, 100.0), (25, 1900, 120.0), (10, 3900, 200.0), (5, 7900, 300.0)]
        {
            (0..tasks).for_each(|_| _ = peaks.add(peak, seconds));
        }
        let first = [Mode::Max, Mode::MinWaste, Mode::MaxThroughput]
            .map(|mode| peaks.first_allocation(mode, 8000));
        assert_eq!(first, [8000, 2000, 1000]);
    }
}
