//! Who wins and who loses by a what-if, over all the seeds of its ensemble.

use super::compare::{size_class, size_name};
use super::effect::{self, Member};
use crate::model::{JobId, RunData};
use crate::report::{Breakdown, GroupEffect, margin};
use std::collections::BTreeMap;

/// The job columns that it is told by, where the input has them.
const COLUMNS: [&str; 4] = ["account", "queue", "partition", "user"];

/// `data` is the what-if's own run. Each pair is one seed's baseline and what-if.
#[inline(never)]
pub fn breakdowns(data: &RunData, pairs: &[[&Member; 2]]) -> Vec<Breakdown> {
    let mut all = Vec::new();
    for column in COLUMNS.into_iter().filter_map(|key| data.workload.column(key)) {
        let name = |job| column.text(data.request_row(job)).unwrap_or_default();
        let mut groups = effects(data, pairs, name, |name| name.to_string());
        // A group whose jobs are all refused loses most.
        let change = |group: &GroupEffect| group.change_s.unwrap_or(f64::MAX);
        groups.sort_by(|one, other| change(one).total_cmp(&change(other)));
        all.push(Breakdown { by: column.key.into(), groups });
    }
    let size = |job| size_class(data.workload.shape(job));
    let groups = effects(data, pairs, size, |&(class, noun)| size_name(class, noun));
    all.push(Breakdown { by: "size".into(), groups });
    all
}

fn effects<Key: Ord>(
    RunData { workload, .. }: &RunData,
    pairs: &[[&Member; 2]],
    key: impl Fn(JobId) -> Key,
    name: impl Fn(&Key) -> String,
) -> Vec<GroupEffect> {
    let mut rows = BTreeMap::<Key, Vec<usize>>::new();
    for job in workload.ids() {
        rows.entry(key(job)).or_default().push(workload[job].row as usize);
    }
    let groups =
        rows.iter().map(|(key, rows)| GroupEffect { name: name(key), ..effect_on(rows, pairs) });
    groups.filter(|group| group.jobs > 0).collect()
}

fn effect_on(rows: &[usize], pairs: &[[&Member; 2]]) -> GroupEffect {
    let mean_waits = |[before, after]: &[&Member; 2]| {
        let waits =
            rows.iter().filter_map(|&row| Some([before.waits.get(row)?, after.waits.get(row)?]));
        let waits: Vec<[f64; 2]> = waits.collect();
        (!waits.is_empty()).then(|| effect::mean_of(&waits))
    };
    let means: Vec<[f64; 2]> = pairs.iter().filter_map(mean_waits).collect();
    let [baseline, own] = pairs[0];
    let started = rows.iter().filter(|&&row| baseline.waits.get(row).is_some());
    let counts = GroupEffect {
        jobs: started.clone().count(),
        refused_jobs: started.filter(|&&row| own.waits.get(row).is_none()).count(),
        ..GroupEffect::default()
    };
    if means.is_empty() {
        return counts;
    }
    let ([before, after], (percent, interval)) = (effect::mean_of(&means), effect::change(&means));
    let change = after - before;
    let margin = margin(means.iter().map(|pair| pair[1] - pair[0] - change));
    let interval = interval.filter(|_| percent.is_finite());
    GroupEffect {
        baseline_mean_wait_s: Some(before),
        mean_wait_s: Some(after),
        change_s: Some(change),
        low_s: margin.map(|margin| change - margin),
        high_s: margin.map(|margin| change + margin),
        change_pct: percent.is_finite().then_some(percent),
        low_pct: interval.map(|interval| interval.0),
        high_pct: interval.map(|interval| interval.1),
        ..counts
    }
}
