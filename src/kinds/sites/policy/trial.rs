//! One seed: the pilots' waits at every site, the choice among them, and when the bag is done.

use super::params::{PILOT_HOURS, SEEDS, WAITS};
use super::predict::Predictor;
use super::queue::{Order, Queue, pilot_waits};
use crate::model::sites::{QueueFigures, Study, Trial};
use crate::model::{NodeIx, Result, Rng, Time};
use crate::parts::Setup;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy)]
pub enum Routing {
    Random,
    LeastWait,
    LeastCompletion,
    Everywhere,
}

#[derive(Clone, Copy)]
pub struct Pilot {
    pub node: NodeIx,
    pub wait: Time,
    pub wall_time: Time,
    cores: usize,
}

struct Candidate {
    queue: Queue,
    order: Order,
    /// With no wait yet.
    pilots: Vec<Pilot>,
}

pub struct Experiment {
    pub trials: usize,
    seed: u64,
    routing: Routing,
    predictor: Predictor,
    measured: bool,
    candidates: Vec<Candidate>,
    tasks: usize,
    task_time: Time,
}

impl Experiment {
    pub fn new(
        Setup { workload, cluster, settings, seed, .. }: &Setup,
        routing: Routing,
    ) -> Experiment {
        let (tasks, task_time) = (
            workload.jobs.len(),
            workload.jobs.first().map(|job| job.estimate).unwrap_or_default(),
        );
        let candidate = |group: usize| {
            let (site, cores) =
                (cluster.groups[group].site()?, cluster.groups[group].cpu_milli / 1000);
            let nodes: Vec<NodeIx> = (0..cluster.nodes.len())
                .filter(|&node| cluster.nodes[node].group == group)
                .collect();
            let alone =
                task_time.scaled(tasks.div_ceil((cores as usize * nodes.len()).max(1)) as f64);
            let wall_time = settings
                .optional(&PILOT_HOURS)
                .map_or(alone, |hours| Time::from_seconds(3600.0 * hours));
            (!nodes.is_empty()).then(|| Candidate {
                queue: Queue::new(site, settings),
                order: Order { count: nodes.len(), nodes: site.nodes_for(cores), wall_time },
                pilots: nodes
                    .iter()
                    .map(|&node| Pilot { node, wait: Time::ZERO, wall_time, cores: cores as usize })
                    .collect(),
            })
        };
        Experiment {
            trials: settings.number(&SEEDS) as usize,
            seed: *seed,
            routing,
            predictor: Predictor::new(settings),
            measured: settings.text(&WAITS) == "measured",
            candidates: (0..cluster.groups.len()).filter_map(candidate).collect(),
            tasks,
            task_time,
        }
    }

    pub fn queue_figures(&self) -> Result<Vec<QueueFigures>> {
        if self.measured {
            return Ok(Vec::new());
        }
        self.candidates.iter().map(|site| site.queue.figures(self.seed)).collect()
    }

    /// Adds the next seed to the study, and gives the pilots that were submitted.
    pub fn run_trial(&self, study: &mut Study, work: &mut usize) -> Result<Vec<Pilot>> {
        let seed = self.seed.wrapping_add(study.trials.len() as u64);
        let (mut real, mut expected) = (Vec::new(), Vec::new());
        for Candidate { queue, order, pilots } in &self.candidates {
            let (mut rng, measured) = (
                Rng::new(seed, &format!("waits at {}", queue.site.profile.name)),
                &queue.site.profile.waits,
            );
            let simulated =
                (!self.measured).then(|| queue.with_pilots(seed, *order)).transpose()?;
            *work += simulated.as_ref().map_or(1000, |replay| 200 * replay.run.attempts.len());
            let waits: Vec<Time> = match &simulated {
                Some(replay) => pilot_waits(replay).collect(),
                None => pilots.iter().map(|_| measured[rng.below(measured.len())]).collect(),
            };
            let truth = waits.iter().copied().min().unwrap_or_default();
            let (guess, [least, most]) =
                self.predictor.predict(queue, simulated.as_ref(), *order, truth, &mut rng)?;
            study.predictions.push((guess, truth, (least..=most).contains(&truth)));
            real.push(
                pilots
                    .iter()
                    .zip(waits)
                    .map(|(pilot, wait)| Pilot { wait, ..*pilot })
                    .collect::<Vec<_>>(),
            );
            expected.push(
                pilots.iter().map(|pilot| Pilot { wait: guess, ..*pilot }).collect::<Vec<_>>(),
            );
        }
        // Sites that look equally good are equally likely to be chosen.
        let mut sites: Vec<usize> = (0..real.len()).collect();
        Rng::new(seed, "site").shuffle(&mut sites);
        match self.routing {
            Routing::Random | Routing::Everywhere => {}
            Routing::LeastWait => sites.sort_by_key(|&site| expected[site][0].wait),
            Routing::LeastCompletion => sites.sort_by_cached_key(|&site| {
                self.outcome(&expected[site]).completion.unwrap_or(Time::NEVER)
            }),
        }
        let chosen = if matches!(self.routing, Routing::Everywhere) {
            real.concat()
        } else {
            real.swap_remove(sites[0])
        };
        study.trials.push(self.outcome(&chosen));
        Ok(chosen)
    }

    /// Equal tasks run in rounds. A pilot is charged from its start to the end of its last round.
    fn outcome(&self, pilots: &[Pilot]) -> Trial {
        let mut free: BinaryHeap<_> =
            pilots.iter().enumerate().map(|(index, pilot)| Reverse((pilot.wait, index))).collect();
        let (mut left, mut end, mut core_rounds) = (self.tasks, Time::ZERO, 0);
        while left > 0
            && let Some(Reverse((time, index))) = free.pop()
        {
            let Pilot { wait, wall_time, cores, .. } = pilots[index];
            if time + self.task_time <= wait + wall_time {
                (left, end, core_rounds) =
                    (left.saturating_sub(cores), time + self.task_time, core_rounds + cores);
                free.push(Reverse((end, index)));
            }
        }
        let (hours, waits) =
            (self.task_time.as_seconds() / 3600.0, pilots.iter().map(|pilot| pilot.wait));
        Trial {
            completion: (left == 0).then_some(end),
            first_start: waits.clone().min().unwrap_or_default(),
            last_start: waits.max().unwrap_or_default(),
            charged_core_hours: core_rounds as f64 * hours,
            idle_core_hours: (core_rounds - (self.tasks - left)) as f64 * hours,
        }
    }
}
