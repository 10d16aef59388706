//! Lays a workflow out in layers: task by task if it is small, and otherwise by type.

use crate::model::units::number;
use crate::model::{JobId, Workload};
use crate::report::{Graph, GraphLayout, GraphNode};
use indexmap::IndexMap;
use std::collections::BTreeSet;

/// Tasks are drawn singly up to this many, if no layer is wider than the next.
const MOST_TASKS: usize = 250;
const WIDEST_LAYER: usize = 100;
/// With more types than this, or only one, groups are stretches of layers.
const MOST_TYPES: usize = 48;
const MOST_STRETCHES: usize = 12;

/// `critical` says by task whether it is on the critical path.
pub fn lay_out(workload: &Workload, critical: impl Fn(JobId) -> bool) -> Option<GraphLayout> {
    let dag = &workload.workflow()?.dag;
    let mut depths = vec![0; dag.tasks.len()];
    for &task in &dag.order {
        depths[task] =
            dag.parents[task].iter().map(|parent| depths[parent.0] + 1).max().unwrap_or(0);
    }
    let mut widths = vec![0; depths.iter().max()? + 1];
    depths.iter().for_each(|&depth| widths[depth] += 1);
    let grouped = depths.len() > MOST_TASKS || widths.iter().any(|&width| width > WIDEST_LAYER);
    let stretch = widths.len().div_ceil(MOST_STRETCHES);
    let by_type = (3..=MOST_TYPES + 1).contains(&workload.users.len());
    let mut nodes = IndexMap::<usize, GraphNode>::new();
    let mut node_of = Vec::new();
    for (job, &depth) in workload.ids().zip(&depths) {
        let key = match (grouped, by_type) {
            (false, _) => job.index(),
            (true, true) => workload[job].user as usize,
            (true, false) => depth / stretch,
        };
        let label = || match (grouped, by_type) {
            (false, _) => workload.name(job).to_owned(),
            (true, true) => workload.user(job).to_owned(),
            _ if stretch == 1 => format!("layer {}", number(depth as f64 + 1.0)),
            _ => format!("from layer {}", number((key * stretch + 1) as f64)),
        };
        let entry = nodes.entry(key);
        node_of.push(entry.index());
        let node = entry.or_insert_with(|| GraphNode {
            label: label(),
            job,
            layer: depth,
            place: 0.0,
            tasks: 0,
            critical: false,
        });
        (node.layer, node.tasks, node.critical) =
            (node.layer.min(depth), node.tasks + 1, node.critical || critical(job));
    }
    let edges =
        workload.dependencies.iter().map(|edge| (node_of[edge.0.index()], node_of[edge.1.index()]));
    let edges: BTreeSet<_> = edges.filter(|edge| edge.0 != edge.1).collect();
    let mut graph =
        Graph { nodes: nodes.into_values().collect(), edges: edges.into_iter().collect(), grouped };
    arrange(&mut graph);
    Some(GraphLayout { graph, node_of })
}

/// Numbers the layers without gaps, and orders each by the mean place of its nodes' parents.
fn arrange(Graph { nodes, edges, .. }: &mut Graph) {
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&node| nodes[node].layer);
    let layers: Vec<Vec<usize>> =
        order.chunk_by(|&a, &b| nodes[a].layer == nodes[b].layer).map(Vec::from).collect();
    for (number, layer) in layers.into_iter().enumerate() {
        let pull = |node: usize| {
            let places: Vec<f64> = edges
                .iter()
                .filter(|edge| edge.1 == node)
                .map(|edge| nodes[edge.0].place)
                .collect();
            (places.iter().sum::<f64>() / places.len().max(1) as f64, node)
        };
        let mut pulled: Vec<(f64, usize)> = layer.into_iter().map(pull).collect();
        pulled.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (position, &(_, node)) in pulled.iter().enumerate() {
            (nodes[node].layer, nodes[node].place) =
                (number, (position as f64 + 0.5) / pulled.len() as f64);
        }
    }
}
