//! Each queue's use against its quota over time, and who borrowed from whom.

use super::gpus;
use super::kueue::quota::Tree;
use crate::model::kubernetes::{CPU, Queue, Snapshot};
use crate::model::units::{Unit, number};
use crate::model::{Note, RunData, Series, Time};
use crate::report::palette::{self, GREY};
use crate::report::{Bar, BarCard, Chart, Line, Panels, Part};

/// The charts of further queues are folded, and beyond the second number there are none.
const CHARTS: [usize; 2] = [4, 40];

/// Of one resource.
pub struct Loans {
    resource: String,
    /// By borrower, and then by lender. The last lender is the cohort's own quota.
    pub hours: Vec<Vec<f64>>,
    /// By queue.
    used: Vec<Series>,
}

/// The GPU resource with most quota, or else CPU.
fn main_resource(queues: &[Queue]) -> String {
    let quotas = queues.iter().flat_map(Queue::quotas).filter(|it| gpus::is_gpu(&it.resource));
    quotas.max_by_key(|quota| quota.nominal).map_or(CPU, |quota| &quota.resource).into()
}

impl Loans {
    /// A cohort lends from one pool, so a loan is put down to the lenders in proportion to what each had spare.
    pub fn of(RunData { workload, run, .. }: &RunData) -> Option<Loans> {
        let (snapshot, admissions) = (workload.kubernetes()?, &run.annex.kubernetes().admissions);
        let (queues, mut tree) = (&snapshot.queues.queues, Tree::new(&snapshot.queues));
        queues.first().and(admissions.first())?;
        let (resource, count) = (main_resource(queues), queues.len());
        let cells: Vec<usize> =
            (0..tree.cells.len()).filter(|&cell| tree.cells[cell].1 == resource).collect();
        let start = Series { points: vec![(run.span().from - Time(1), 0.0)] };
        let mut own =
            Loans { resource, hours: vec![vec![0.0; count + 1]; count], used: vec![start; count] };
        let mut changes: Vec<(Time, i64, usize)> = (admissions.iter().enumerate())
            .flat_map(|(index, it)| [(it.span.from, 1, index), (it.span.to, -1, index)])
            .collect();
        changes.sort_unstable();
        let (mut before, scale) = (Time::ZERO, own.scale());
        for (time, sign, index) in changes {
            let hours = (time - std::mem::replace(&mut before, time)).as_seconds() / 3600.0;
            for &cell in cells.iter().filter(|_| hours > 0.0) {
                own.lend(&tree, cell, hours * scale);
            }
            let name = &snapshot.workloads[admissions[index].workload].queue;
            let Some(queue) = queues.iter().position(|queue| queue.name == *name) else { continue };
            tree.add(queue, &tree.usage_of(&admissions[index].uses), sign);
            let used: i64 =
                cells.iter().map(|&it| tree.excess(queue, it) + tree.nominal(queue, it)).sum();
            own.used[queue].points.pop_if(|last| last.0 == time);
            own.used[queue].push(time, used as f64 * scale);
        }
        Some(own)
    }

    fn lend(&mut self, tree: &Tree, cell: usize, hours: f64) {
        let count = self.used.len();
        for borrower in (0..count).filter(|&queue| tree.excess(queue, cell) > 0) {
            let kin = || (0..count).filter(|&other| tree.root(other) == tree.root(borrower));
            let spare: f64 = kin().map(|other| tree.spare(other, cell) as f64).sum();
            let borrowed: f64 = kin().map(|other| tree.excess(other, cell).max(0) as f64).sum();
            let (pool, loan) = (spare.max(borrowed), hours * tree.excess(borrower, cell) as f64);
            for lender in kin() {
                self.hours[borrower][lender] += loan * tree.spare(lender, cell) as f64 / pool;
            }
            self.hours[borrower][count] += loan * (pool - spare) / pool;
        }
    }

    fn scale(&self) -> f64 {
        if self.resource == CPU { 0.001 } else { 1.0 }
    }

    fn noun(&self) -> &'static str {
        if self.resource == CPU { "CPU" } else { "GPU" }
    }

    pub fn largest(&self, snapshot: &Snapshot) -> Option<Note> {
        let sum = |&queue: &usize| self.hours[queue].iter().sum::<f64>();
        let borrower = (0..self.used.len())
            .filter(|it| sum(it) > 0.0)
            .max_by(|a, b| sum(a).total_cmp(&sum(b)))?;
        let lent = &self.hours[borrower];
        let lender = (0..lent.len()).max_by(|&a, &b| lent[a].total_cmp(&lent[b]))?;
        let (borrower, hours) = (name(snapshot, borrower), number(sum(&borrower)));
        let message = format!(
            "{borrower} borrowed most: {hours} {}-hours, chiefly from {}.",
            self.noun(),
            name(snapshot, lender)
        );
        Some(Note::new("borrowing", message))
    }
}

fn name(snapshot: &Snapshot, queue: usize) -> &str {
    snapshot.queues.queues.get(queue).map_or("the cohort", |queue| &queue.name)
}

pub fn add(data: &RunData, panels: &mut Panels) {
    let Some((snapshot, loans)) = data.workload.kubernetes().zip(Loans::of(data)) else { return };
    let (queues, noun, span) = (&snapshot.queues.queues, loans.noun(), data.run.span());
    for (position, (queue, used)) in queues.iter().zip(&loans.used).enumerate().take(CHARTS[1]) {
        let quota = queue.nominal(&loans.resource) as f64 * loans.scale();
        let lines = vec![
            Line::sampled("Quota", GREY, Series { points: vec![(span.from, quota)] }),
            Line::sampled("Admitted", palette::of_name(&queue.name), used.clone()),
        ];
        let help = "What the queue's admitted workloads hold, over all flavors. Above its quota it borrows.";
        let chart = Chart::new(
            &format!("quota-{position}"),
            &format!("{noun}s of {}", queue.name),
            help,
            Unit::Count,
            lines,
        );
        panels.charts.push(Chart { folded: position >= CHARTS[0], ..chart });
    }
    let full = loans.hours.iter().map(|lent| lent.iter().sum()).fold(0.0, f64::max);
    let bar = |(queue, lent): (&Queue, &Vec<f64>)| {
        let part = |(lender, &value): (usize, &f64)| {
            let lender = name(snapshot, lender);
            Part { name: format!("from {lender}"), value, colour: palette::of_name(lender) }
        };
        let parts: Vec<Part> = lent.iter().enumerate().filter(|it| *it.1 > 0.0).map(part).collect();
        Bar { label: queue.name.clone(), text: number(lent.iter().sum()), full, parts }
    };
    if full > 0.0 {
        panels.cards.push(BarCard {
            title: format!("Who borrowed from whom, in {noun}-hours"),
            caption: "A cohort lends from one pool, so each loan is divided among the queues by what they had spare.".into(),
            bars: queues.iter().zip(&loans.hours).take(CHARTS[1]).map(bar).collect(),
        });
    }
}
