//! The charts of a manager's stats log.

use crate::model::palette::{BLUE, GREEN, GREY, ORANGE, PINK, RED};
use crate::model::units::Unit::{self, Count, Mebibytes};
use crate::model::{Chart, Line, PoolStats, Rgb};

pub fn charts(stats: &PoolStats) -> Vec<Chart> {
    let chart = |title, help, unit: Unit, folded, lines: &[(&str, &str, Rgb)]| {
        let known = lines.iter().filter_map(|&(name, key, colour)| {
            Some(Line::sampled(name, colour, stats.columns.get(key)?.clone()))
        });
        Chart { folded, ..Chart::new(title, help, unit, known.collect()) }
    };
    let held = "What the tasks hold, beside what the connected workers have.";
    let mut charts = vec![
        chart(
            "Cores",
            held,
            Count,
            false,
            &[("Connected", "cores_total", GREY), ("Allocated", "cores_inuse", BLUE)],
        ),
        chart(
            "Tasks",
            "Tasks in the queue and on workers.",
            Count,
            false,
            &[("Waiting", "tasks_waiting", PINK), ("On workers", "tasks_on_workers", BLUE)],
        ),
        chart(
            "Workers",
            "Workers that are connected, and those with a task.",
            Count,
            false,
            &[("Connected", "workers_connected", GREY), ("Busy", "workers_busy", GREEN)],
        ),
        chart(
            "Done",
            "Tasks handed back so far.",
            Count,
            false,
            &[("Done", "tasks_done", BLUE), ("Failed", "tasks_failed", RED)],
        ),
        chart(
            "Memory",
            held,
            Mebibytes,
            true,
            &[("Connected", "memory_total", GREY), ("Allocated", "memory_inuse", GREEN)],
        ),
        chart(
            "Disk",
            held,
            Mebibytes,
            true,
            &[("Connected", "disk_total", GREY), ("Allocated", "disk_inuse", ORANGE)],
        ),
        chart(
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
