//! The best plan so far, and those that no other beats in both makespan and cost.

use crate::model::workflow::{Objective, Plan};

pub const MOST_POINTS: usize = 24;

#[derive(Clone)]
pub struct Front {
    objective: Objective,
    best: Option<Plan>,
    /// From the fastest to the cheapest.
    points: Vec<Plan>,
}

impl Front {
    pub fn new(objective: Objective) -> Front {
        Front { objective, best: None, points: Vec::new() }
    }

    pub fn best(&self) -> Option<&Plan> {
        self.best.as_ref()
    }

    /// The best, and then the points.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.best.iter().chain(&self.points)
    }

    pub fn offer(&mut self, plan: &Plan) {
        // At a weight of 0 or 1, the other figure breaks ties.
        let key =
            |plan: &Plan| (self.objective.of(plan.makespan, plan.cost), plan.cost, plan.makespan);
        if self.best.as_ref().is_none_or(|best| key(plan) < key(best)) {
            self.best = Some(plan.clone());
        }
        let covers = |a: &Plan, b: &Plan| a.makespan <= b.makespan && a.cost <= b.cost;
        if self.points.iter().any(|point| covers(point, plan)) {
            return;
        }
        self.points.retain(|point| !covers(plan, point));
        self.points.insert(
            self.points.partition_point(|point| point.makespan < plan.makespan),
            plan.clone(),
        );
        if self.points.len() > MOST_POINTS {
            self.drop_least_telling();
        }
    }

    /// The inner point that alone dominates the smallest area.
    fn drop_least_telling(&mut self) {
        let areas = self
            .points
            .windows(3)
            .map(|p| (p[2].makespan - p[1].makespan) * (p[0].cost - p[1].cost));
        let least = areas.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((position, _)) = least {
            _ = self.points.remove(position + 1);
        }
    }
}
