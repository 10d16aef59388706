//! kube-scheduler's NodeResourcesFit and BalancedAllocation scores, in its integer arithmetic.

use super::ranking::{self, Candidate, Scorer};
use super::{Placer, Slot, online};
use crate::kernel::{Policy, State};
use crate::model::{Demand, NodeIx, Param, ParamKind, Rng, Settings, ShapeId, Term};
use crate::parts::{Entry, Setup};

const fn weight(
    key: &'static str,
    label: &'static str,
    help: &'static str,
    default: &'static str,
) -> Param {
    Param { key, label, help, kind: ParamKind::Integer { min: 0, max: 100 }, default }
}

pub const STRATEGY: Param = Param {
    key: "strategy",
    label: "Scoring strategy",
    help: "Spread pods, pack them, follow the curve below, or only balance each node's resources.",
    kind: ParamKind::Choice(&[
        "least-allocated",
        "most-allocated",
        "requested-to-capacity",
        "balanced",
    ]),
    default: "least-allocated",
};
pub const WEIGHTS: [Param; 3] = [
    weight("cpu_weight", "CPU weight", "How much CPU counts in the strategy's score.", "1"),
    weight("memory_weight", "Memory weight", "How much memory counts.", "1"),
    weight(
        "gpu_weight",
        "GPU weight",
        "Kubernetes ignores GPUs when scoring unless they are given a weight.",
        "0",
    ),
];
pub const BALANCE_WEIGHT: Param = weight(
    "balance_weight",
    "Balance weight",
    "BalancedAllocation is added to the strategy's score with this weight.",
    "1",
);
pub const BALANCE: Param = Param {
    key: "balance",
    label: "Balance score",
    help: "The node's balance with the pod, or the change that the pod makes, as the newest releases score it.",
    kind: ParamKind::Choice(&["classic", "change"]),
    default: "classic",
};
pub const CURVE: Param = Param {
    key: "curve",
    label: "Curve",
    help: "For requested-to-capacity: points of utilization (0 to 100) and score (0 to 10).",
    kind: ParamKind::Checked {
        accepts: |text| curve(text).is_some(),
        wanted: "points in rising order of utilization, such as 0:0 100:10",
    },
    default: "0:0 100:10",
};
pub const SEARCH: Param = Param {
    key: "search",
    label: "Nodes scored",
    help: "All, with ties in node order; or a rotating sample with random ties, as on a real cluster.",
    kind: ParamKind::Choice(&["all", "sampled"]),
    default: "all",
};

pub const ENTRY: Entry = Entry {
    name: "kube",
    about: "The Kubernetes scheduler: all its filters, scores and preemption on Kubernetes's own pods, and its resource scores on others.",
    params: &[STRATEGY, WEIGHTS[0], WEIGHTS[1], WEIGHTS[2], BALANCE_WEIGHT, BALANCE, CURVE, SEARCH],
    shared_params: super::PARAMS,
    build,
};

/// What a pod without a request counts as in the strategy's score: millicores and MiB.
const DEFAULT_REQUESTS: [i64; 2] = [100, 200];

fn curve(text: &str) -> Option<Vec<(i64, i64)>> {
    let point = |pair: &str| {
        let (utilization, score) = pair.split_once(':')?;
        let (utilization, score): (u8, u8) = (utilization.parse().ok()?, score.parse().ok()?);
        (utilization <= 100 && score <= 10).then_some((utilization.into(), i64::from(score) * 10))
    };
    let points: Vec<_> =
        text.split([' ', ',']).filter(|pair| !pair.is_empty()).map(point).collect::<Option<_>>()?;
    (!points.is_empty() && points.is_sorted_by(|a, b| a.0 < b.0)).then_some(points)
}

#[derive(Clone)]
pub enum Strategy {
    Least,
    Most,
    Curve(Vec<(i64, i64)>),
    BalanceOnly,
}

#[derive(Clone)]
struct Kube {
    strategy: Strategy,
    weights: [i64; 3],
    balance_weight: i64,
    scores_change: bool,
    /// By node: its pods that ask for no CPU, and for no memory.
    without_request: Vec<[i64; 2]>,
}

fn build(setup: &Setup) -> Box<dyn Policy> {
    let settings = setup.settings;
    let kube = Kube {
        strategy: Strategy::of(settings),
        weights: WEIGHTS.map(|weight| settings.number(&weight) as i64),
        balance_weight: settings.number(&BALANCE_WEIGHT) as i64,
        scores_change: settings.text(&BALANCE) == "change",
        without_request: vec![[0; 2]; setup.node_order.len()],
    };
    match settings.text(&SEARCH) {
        "all" => ranking::policy(kube, setup),
        _ => {
            online::policy(Sampled { kube, next: 0, rng: Rng::new(setup.seed, "kube ties") }, setup)
        }
    }
}

/// One resource of a node, as the scores see it.
#[derive(Clone, Copy)]
pub struct Resource {
    pub weight: i64,
    pub allocatable: i64,
    /// With the pod, and with the default requests of those that state none.
    pub requested: i64,
}

impl Strategy {
    pub fn of(settings: &Settings) -> Strategy {
        match settings.text(&STRATEGY) {
            "most-allocated" => Strategy::Most,
            "requested-to-capacity" => {
                Strategy::Curve(curve(settings.text(&CURVE)).unwrap_or_default())
            }
            "balanced" => Strategy::BalanceOnly,
            _ => Strategy::Least,
        }
    }

    pub fn fit(&self, resources: impl Iterator<Item = Resource>) -> i64 {
        let (mut sum, mut weights) = (0, 0);
        for Resource { weight, allocatable, requested } in resources {
            let requested = requested.min(allocatable);
            let score = match self {
                Strategy::Least => 100 * (allocatable - requested) / allocatable,
                Strategy::Most => 100 * requested / allocatable,
                Strategy::Curve(points) => interpolate(points, 100 * requested / allocatable),
                Strategy::BalanceOnly => 0,
            };
            if score > 0 || !matches!(self, Strategy::Curve(_)) {
                (sum, weights) = (sum + weight * score, weights + weight);
            }
        }
        let rounding = if matches!(self, Strategy::Curve(_)) { weights } else { 0 };
        (2 * sum + rounding).checked_div(2 * weights).unwrap_or(0)
    }
}

fn interpolate(points: &[(i64, i64)], utilization: i64) -> i64 {
    match points.iter().position(|point| utilization <= point.0) {
        None => points.last().map_or(0, |last| last.1),
        Some(0) => points[0].1,
        Some(next) => {
            let ((x0, y0), (x1, y1)) = (points[next - 1], points[next]);
            y0 + (y1 - y0) * (utilization - x0) / (x1 - x0)
        }
    }
}

pub fn balance(fractions: impl Iterator<Item = f64> + Clone) -> i64 {
    let count = fractions.clone().count().max(1) as f64;
    let mean = fractions.clone().sum::<f64>() / count;
    let deviation = match fractions.clone().next().zip(fractions.clone().last()) {
        Some((first, second)) if count == 2.0 => (first - second).abs() / 2.0,
        _ => (fractions.map(|f| (f - mean) * (f - mean)).sum::<f64>() / count).sqrt(),
    };
    (100.0 * (1.0 - deviation)) as i64
}

impl Kube {
    /// The two plugins' scores, weighted.
    fn parts(&self, Candidate { index, free, hardware }: &Candidate, job: &Demand) -> [f64; 2] {
        let allocatable = hardware.amounts();
        let left = [free.free_cpu_milli, free.free_memory_mib, free.free_gpu_milli()];
        let asked = [job.cpu_milli, job.memory_mib, job.gpu_total()];
        let present = (0..3).filter(|&r| allocatable[r] > 0 && (r < 2 || asked[r] > 0));
        let resources = present.clone().filter(|&r| self.weights[r] > 0).map(|r| {
            let assumed = DEFAULT_REQUESTS.get(r).map_or(0, |each| {
                each * (self.without_request[*index][r] + i64::from(asked[r] == 0))
            });
            let requested = allocatable[r] - left[r] + asked[r] + assumed;
            Resource { weight: self.weights[r], allocatable: allocatable[r], requested }
        });
        // The balance has its own list of resources, unless it is the only score.
        let is_balanced = |&r: &usize| match self.strategy {
            Strategy::BalanceOnly => self.weights[r] > 0,
            _ => r < 2,
        };
        let balance = |pods: i64| {
            let held = move |r: usize| allocatable[r] - left[r] + pods * asked[r];
            let fraction = move |r: usize| super::fraction(held(r), allocatable[r]).min(1.0);
            balance(present.clone().filter(is_balanced).map(fraction))
        };
        let balanced =
            if self.scores_change { 50 + (50 + balance(1) - balance(0)) / 2 } else { balance(1) };
        [self.strategy.fit(resources), self.balance_weight * balanced].map(|score| score as f64)
    }
}

impl Scorer for Kube {
    const COUNTS_JOBS: bool = true;

    fn score(&mut self, node: &Candidate, job: &Demand) -> f64 {
        self.parts(node, job).iter().sum()
    }

    fn terms(&mut self, node: &Candidate, job: &Demand) -> Vec<Term> {
        ["fit", "balance"]
            .into_iter()
            .zip(self.parts(node, job))
            .map(|(name, score)| Term::new(name, score))
            .collect()
    }

    fn count(&mut self, node: NodeIx, job: &Demand, change: i32) {
        for (count, asked) in
            self.without_request[node].iter_mut().zip([job.cpu_milli, job.memory_mib])
        {
            *count += i64::from(change) * i64::from(asked == 0);
        }
    }
}

/// The search of a real cluster: it stops after enough fitting nodes, and the next goes on from there.
#[derive(Clone)]
struct Sampled {
    kube: Kube,
    next: NodeIx,
    rng: Rng,
}

impl Sampled {
    fn search(
        &mut self,
        shape: ShapeId,
        taken: &[NodeIx],
        state: &mut State,
    ) -> Vec<(NodeIx, f64)> {
        let count = state.nodes().len();
        state.spend(count);
        let enough = (count * 50usize.saturating_sub(count / 125).max(5) / 100).max(100);
        let (job, nodes) = (state.demand(shape), (self.next..count).chain(0..self.next));
        let fitting = nodes
            .filter(|node| state.nodes()[*node].fits(job) && !taken.contains(node))
            .take(enough);
        fitting.map(|node| (node, self.kube.score(&Candidate::new(node, state), job))).collect()
    }
}

impl Placer for Sampled {
    fn assess(&mut self, shape: ShapeId, state: &mut State) -> Vec<(NodeIx, f64, Vec<Term>)> {
        let scored = self.search(shape, &[], state).into_iter();
        scored
            .map(|(node, score)| {
                (node, score, self.kube.terms(&Candidate::new(node, state), state.demand(shape)))
            })
            .collect()
    }

    fn choose(&mut self, shape: ShapeId, taken: &[NodeIx], state: &mut State) -> Option<Slot> {
        let scored = self.search(shape, taken, state);
        self.next = (scored.last()?.0 + 1) % state.nodes().len();
        let best = scored.iter().map(|node| node.1).reduce(f64::max)?;
        self.rng.pick(scored.iter().filter(|node| node.1 == best)).map(|node| (node.0, None))
    }

    fn count(&mut self, node: NodeIx, demand: &Demand, change: i32) {
        self.kube.count(node, demand, change);
    }
}
