//! What a node's row shows besides its jobs: when it was down, drained or reserved; when its worker
//! waited and was there; and its transfers.

use crate::model::pool::Departure;
use crate::model::slurm::Closure;
use crate::model::{Cluster, NodeIx, Run, Span};
use crate::report::Rgb;
use crate::report::palette::{self, GREEN, GREY, PINK, RED, YELLOW};

pub const CONNECTED: (&str, Rgb) = ("worker connected", GREY);
pub const WAITING: (&str, Rgb) = ("waiting to start", PINK);
pub const TRANSFER: (&str, Rgb) = ("transfer", GREEN);
pub const LOST: (&str, Rgb) = ("worker lost", RED);
const DOWN: (&str, Rgb) = ("node down", RED);
const DRAINED: (&str, Rgb) = ("node drained", palette::DOWN);
const CORDONED: (&str, Rgb) = ("node cordoned", palette::DOWN);
const NODE_UP: (&str, Rgb) = ("node up", GREY);
const RESERVED: (&str, Rgb) = ("reserved", PINK);
const MAINTENANCE: (&str, Rgb) = ("maintenance", YELLOW);
/// In the order of the legend.
pub const LOOKS: [(&str, Rgb); 10] =
    [WAITING, CONNECTED, NODE_UP, TRANSFER, LOST, RESERVED, MAINTENANCE, DRAINED, CORDONED, DOWN];

/// A stretch of a row. One of no length is drawn as a line.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub span: Span,
    pub look: (&'static str, Rgb),
}

/// By node; empty if no node has any.
pub fn stretches(run: &Run, cluster: &Cluster) -> Vec<Vec<Stretch>> {
    let mut rows = Vec::new();
    let mut add = |node: NodeIx, span: Span, look| {
        rows.resize(cluster.nodes.len(), Vec::new());
        rows[node].push(Stretch { span, look });
    };
    if run.is_placed() {
        let mut whole = None;
        cluster.for_each_closure(|node, span, closure| {
            let look = match closure {
                Closure::Down => DOWN,
                Closure::Drained => DRAINED,
                Closure::Cordoned => CORDONED,
                Closure::Reserved => RESERVED,
                Closure::Maintenance => MAINTENANCE,
            };
            let Span { from, to: end } = *whole.get_or_insert_with(|| run.span());
            if span.from < end {
                add(node, Span::new(span.from.max(from.min(span.to)), span.to.min(end)), look);
            }
        });
    }
    let there = if run.is_autoscaled() { NODE_UP } else { CONNECTED };
    for life in run.lives() {
        let stretches = [(Span::new(life.queued, life.span.from), WAITING), (life.span, there)];
        stretches
            .into_iter()
            .filter(|(span, _)| span.to > span.from)
            .for_each(|(span, look)| add(life.node, span, look));
        if matches!(life.departure, Departure::Lost | Departure::Aborted) {
            add(life.node, Span::new(life.span.to, life.span.to), LOST);
        }
    }
    run.transfers().iter().for_each(|&(node, span)| add(node, span, TRANSFER));
    rows
}
