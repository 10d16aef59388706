//! A workflow's graph at one moment.

use super::svg::{Anchor, Svg, clipped};
use crate::model::units::number;
use crate::report::palette::{BLUE, CRITICAL, GREY, ORANGE};
use crate::report::{Graph, Rgb};

pub const LEGEND: [(&str, Rgb); 4] =
    [("to do", GREY), ("running", ORANGE), ("done", BLUE), ("critical path", CRITICAL)];

const MARGIN: f64 = 8.0;
const BOX_HEIGHT: f64 = 30.0;

/// `activity` is by node: tasks running and done. Items are numbered as the nodes are.
pub fn svg(
    graph: &Graph,
    activity: &[[u32; 2]],
    selected: Option<usize>,
    [width, least_height]: [f64; 2],
) -> String {
    let mut widths = vec![0.0; graph.nodes.iter().map(|node| node.layer + 1).max().unwrap_or(1)];
    graph.nodes.iter().for_each(|node| widths[node.layer] += 1.0);
    let (layers, widest) = (widths.len() as f64, widths.into_iter().fold(1.0, f64::max));
    // Labelled boxes need width, and dots only room along the graph's longer side.
    let downwards =
        if graph.grouped { width / layers < 84.0 && widest < layers } else { widest > layers };
    let rows = if downwards { layers } else { widest };
    let height = least_height.max(rows * if graph.grouped { BOX_HEIGHT + 12.0 } else { 5.0 });
    let room = [width - 2.0 * MARGIN, height - 2.0 * MARGIN];
    let cell = if downwards {
        [room[0] / widest, room[1] / layers]
    } else {
        [room[0] / layers, room[1] / widest]
    };
    let centre = |node: usize| {
        let along = (graph.nodes[node].layer as f64 + 0.5) / layers;
        let [x, y] = if downwards {
            [graph.nodes[node].place, along]
        } else {
            [along, graph.nodes[node].place]
        };
        [MARGIN + x * room[0], MARGIN + y * room[1]]
    };
    let half =
        if graph.grouped { [(cell[0] * 0.42).min(70.0), BOX_HEIGHT / 2.0] } else { [0.0; 2] };
    let port = |node: usize, side: f64| {
        let [x, y] = centre(node);
        if downwards { [x, y + side * half[1]] } else { [x + side * half[0], y] }
    };
    let mut svg = Svg::new([width, height], "The workflow's graph");
    for &(parent, child) in &graph.edges {
        let ends = [port(parent, 1.0), port(child, -1.0)];
        match [Some(parent), Some(child)].contains(&selected) {
            true => svg.line(ends, None, 1.5, 0.9),
            false => svg.line(ends, None, 1.0, if graph.grouped { 0.5 } else { 0.16 }),
        }
    }
    for (position, node) in graph.nodes.iter().enumerate() {
        let ([x, y], [running, done]) =
            (centre(position), activity.get(position).copied().unwrap_or_default());
        if !graph.grouped {
            let colour = if done > 0 {
                BLUE
            } else if running > 0 {
                ORANGE
            } else {
                GREY
            };
            let ring = if selected == Some(position) {
                Some(None)
            } else {
                node.critical.then_some(Some(CRITICAL))
            };
            let radius = (cell[0].min(cell[1]) * 0.36).clamp(3.0, 7.0);
            svg.item(position, &node.label, |svg| svg.dot([x, y], radius, colour, ring));
            continue;
        }
        let count = format!("{} of {}", number(done.into()), number(node.tasks.into()));
        svg.item(position, &format!("{}: {count} done, {running} running", node.label), |svg| {
            let (left, top, full) = (x - half[0], y - half[1], 2.0 * half[0]);
            let part = |tasks: u32| full * f64::from(tasks) / f64::from(node.tasks);
            svg.rectangle([left, top, full, BOX_HEIGHT], Some(GREY), 0.25);
            svg.rectangle([left, top, part(done), BOX_HEIGHT], Some(BLUE), 0.45);
            let lit = if running > 0 { part(running).max(3.0) } else { 0.0 };
            svg.rectangle(
                [left + part(done).min(full - lit), top, lit, BOX_HEIGHT],
                Some(ORANGE),
                0.9,
            );
            svg.text([x, y - 6.5], Anchor::Middle, 1.0, &clipped(&node.label, full));
            svg.text([x, y + 6.5], Anchor::Middle, 0.8, &clipped(&count, full));
        });
    }
    svg.finish()
}
