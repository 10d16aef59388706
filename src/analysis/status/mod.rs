//! The status of each partition at chosen times, worked out from a recorded or simulated run.

pub mod cards;
mod findings;

pub use findings::findings;

use crate::model::{PartitionStatus, RunData, Series, Span, StatusFeed, Time};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Samples in a whole run's feed.
const SAMPLES: u32 = 192;

type ByUser = IndexMap<u32, [Vec<(usize, usize)>; 2], FxBuildHasher>;

/// A count at each sample, kept as its changes.
#[derive(Clone)]
struct Tally(Vec<i64>);

impl Tally {
    fn add(&mut self, (first, after): (usize, usize), amount: i64) {
        self.0[first] += amount;
        self.0[after] -= amount;
    }

    fn values(&self) -> impl Iterator<Item = i64> {
        self.0.iter().scan(0, |sum, change| {
            *sum += change;
            Some(*sum)
        })
    }
}

pub fn applies(replay: &RunData) -> bool {
    !replay.run.attempts.is_empty() && replay.run.is_placed() && replay.workload.has_waits()
}

/// Evenly spaced over the run, from where its window opens.
pub fn whole_feed(replay: &RunData) -> StatusFeed {
    let mut span = replay.run.span();
    span.from = replay.workload.opening.unwrap_or(span.from);
    let step = span.length().scaled(1.0 / f64::from(SAMPLES)).max(Time(1)).round_up(Time::SECOND);
    let times: Vec<Time> = std::iter::successors(Some(span.from), |&time| Some(time + step))
        .take_while(|&time| time <= span.to)
        .collect();
    feed(replay, &times, 0..replay.run.attempts.len())
}

/// `attempts` must include all that wait or run at those times. Jobs without a partition are in "all".
pub fn feed(
    RunData { workload, cluster, run }: &RunData,
    times: &[Time],
    attempts: impl Iterator<Item = usize>,
) -> StatusFeed {
    let sample = |moment: Time| times.partition_point(|&time| time < moment);
    let samples = |span: Span| (sample(span.from), sample(span.to));
    let none = Tally(vec![0; times.len() + 1]);
    // By partition, then user: the samples in which each job is pending, and running.
    let mut jobs: IndexMap<&str, ByUser> =
        cluster.partition_names().map(|name| (name, ByUser::default())).collect();
    let mut count = |job, state: usize, range: (usize, usize)| {
        if range.0 < range.1 {
            let users = jobs.entry(workload.shape(job).partition().unwrap_or("all")).or_default();
            users.entry(workload[job].user).or_default()[state].push(range);
        }
    };
    // By node: millicores and thousandths of a GPU held, and outages.
    let mut nodes = vec![[none.clone(), none.clone(), none.clone()]; cluster.nodes.len()];
    for index in attempts {
        let attempt = &run.attempts[index];
        let range = samples(attempt.span());
        count(attempt.job, 0, (sample(attempt.queued), range.0));
        count(attempt.job, 1, range);
        if range.0 >= range.1 {
            continue;
        }
        for part in run.allocations_of(index) {
            nodes[part.node()][0].add(range, part.cpu_milli);
            nodes[part.node()][1].add(range, part.gpu_total());
        }
    }
    run.unstarted.iter().for_each(|left| count(left.job, 0, samples(left.span)));
    cluster.outages.iter().for_each(|outage| nodes[outage.node][2].add(samples(outage.span), 1));
    if jobs.is_empty() {
        jobs.insert("all", ByUser::default());
    }

    let series = |values: &mut dyn Iterator<Item = f64>| Series {
        points: times.iter().copied().zip(values).collect(),
    };
    let partition = |(name, users): (&str, ByUser)| {
        let members = (0..nodes.len()).filter(|&node| {
            name == "all" || cluster.hardware(node).partitions.iter().any(|own| own == name)
        });
        let mut sums = vec![Capacity::default(); times.len()];
        for node in members {
            let hardware = cluster.hardware(node);
            let [cpu, gpu, down] = nodes[node].each_ref().map(Tally::values);
            for (sum, ((cpu, gpu), down)) in sums.iter_mut().zip(cpu.zip(gpu).zip(down)) {
                sum.add(
                    [
                        if cluster.count_only { 0 } else { 1000 },
                        hardware.cpu_milli,
                        i64::from(hardware.gpus) * 1000,
                    ],
                    [1000 * i64::from(cpu + gpu > 0), cpu, gpu],
                    down > 0,
                );
            }
        }
        // Most users have jobs in few samples, so only their changes are kept.
        let by_user = |state: usize| -> IndexMap<String, Series> {
            let active = users.iter().filter(|(_, ranges)| !ranges[state].is_empty());
            let named = active.map(|(&user, ranges)| {
                let time = |sample: usize| times.get(sample).copied().unwrap_or(Time::NEVER);
                let spans =
                    ranges[state].iter().map(|range| Span::new(time(range.0), time(range.1)));
                let jobs = Series::of_spans(spans.map(|span| (span, 1.0)));
                (workload.users[user as usize].clone(), jobs)
            });
            named.collect()
        };
        let total = |state: usize| {
            let mut all = none.clone();
            for &range in users.values().flat_map(|ranges| &ranges[state]) {
                all.add(range, 1);
            }
            series(&mut all.values().map(|jobs| jobs as f64))
        };
        PartitionStatus {
            name: name.to_owned(),
            pending: total(0),
            running: total(1),
            resources: std::array::from_fn(|resource| {
                std::array::from_fn(|state| {
                    series(
                        &mut sums.iter().map(|sum| sum.by_state[resource][state] as f64 / 1000.0),
                    )
                })
            }),
            starved_gpus: Some(series(
                &mut sums.iter().map(|sum| sum.starved_gpu_milli as f64 / 1000.0),
            )),
            pending_users: by_user(0),
            running_users: by_user(1),
        }
    };
    StatusFeed { clock: workload.clock, partitions: jobs.into_iter().map(partition).collect() }
}

/// In thousandths, in the order of `PartitionStatus::RESOURCES` and `STATES`.
#[derive(Clone, Default)]
struct Capacity {
    by_state: [[i64; 5]; 3],
    starved_gpu_milli: i64,
}

impl Capacity {
    fn add(&mut self, all: [i64; 3], held: [i64; 3], is_down: bool) {
        for (resource, [work, idle, _, down, _]) in self.by_state.iter_mut().enumerate() {
            let held = held[resource].min(all[resource]);
            *work += held;
            *(if is_down { down } else { idle }) += all[resource] - held;
        }
        if all[1] - held[1] < 1000 {
            self.starved_gpu_milli += (all[2] - held[2]).max(0);
        }
    }
}
