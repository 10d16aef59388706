//! The charts of a manager's stats log.

use crate::model::units::Unit::{self, Count, Mebibytes};
use crate::model::{Clock, PoolStats, Time};
use crate::report::metric::SAMPLES;
use crate::report::palette::{BLUE, GREEN, GREY, ORANGE, PINK, RED};
use crate::report::{BarCard, Chart, Line, Record, Report, Rgb};

fn charts(stats: &PoolStats) -> Vec<Chart> {
    let chart = |id, title, help, unit: Unit, folded, lines: &[(&str, &str, Rgb)]| {
        let known = lines.iter().filter_map(|&(name, key, colour)| {
            Some(Line::sampled(name, colour, stats.columns.get(key)?.clone()))
        });
        Chart { folded, ..Chart::new(id, title, help, unit, known.collect()) }
    };
    let held = "What the tasks hold, beside what the connected workers have.";
    let mut charts = vec![
        chart(
            "cores",
            "Cores",
            held,
            Count,
            false,
            &[("Connected", "cores_total", GREY), ("Allocated", "cores_inuse", BLUE)],
        ),
        chart(
            "tasks",
            "Tasks",
            "Tasks in the queue and on workers.",
            Count,
            false,
            &[("Waiting", "tasks_waiting", PINK), ("On workers", "tasks_on_workers", BLUE)],
        ),
        chart(
            "workers",
            "Workers",
            "Workers that are connected, and those with a task.",
            Count,
            false,
            &[("Connected", "workers_connected", GREY), ("Busy", "workers_busy", GREEN)],
        ),
        chart(
            "done",
            "Done",
            "Tasks handed back so far.",
            Count,
            false,
            &[("Done", "tasks_done", BLUE), ("Failed", "tasks_failed", RED)],
        ),
        chart(
            "memory",
            "Memory",
            held,
            Mebibytes,
            true,
            &[("Connected", "memory_total", GREY), ("Allocated", "memory_inuse", GREEN)],
        ),
        chart(
            "disk",
            "Disk",
            held,
            Mebibytes,
            true,
            &[("Connected", "disk_total", GREY), ("Allocated", "disk_inuse", ORANGE)],
        ),
        chart(
            "capacity",
            "Capacity",
            "How many tasks the manager thinks that it could keep running.",
            Count,
            true,
            &[("Tasks", "capacity_tasks", ORANGE)],
        ),
    ];
    charts.retain(|chart| !chart.lines.is_empty());
    charts
}

impl Record for PoolStats {
    fn report(&self, report: &mut Report) {
        super::dashboard::report(&[self.at(Time::NEVER)], report);
        SAMPLES.add(report, self.columns.values().map(|series| series.points.len() as f64).next());
    }

    fn charts(&self) -> Vec<Chart> {
        charts(self)
    }

    fn cards(&self, time: Time) -> Vec<BarCard> {
        super::dashboard::cards(&self.at(time))
    }

    fn clock(&self) -> Clock {
        self.clock
    }
}
