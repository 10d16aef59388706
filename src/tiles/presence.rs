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
const RESERVED: (&str, Rgb) = ("reserved", PINK);
const MAINTENANCE: (&str, Rgb) = ("maintenance", YELLOW);
/// In the order of the legend.
pub const LOOKS: [(&str, Rgb); 8] =
    [WAITING, CONNECTED, TRANSFER, LOST, RESERVED, MAINTENANCE, DRAINED, DOWN];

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
        let mut end = None;
        cluster.for_each_closure(|node, span, closure| {
            let look = match closure {
                Closure::Down => DOWN,
                Closure::Drained => DRAINED,
                Closure::Reserved => RESERVED,
                Closure::Maintenance => MAINTENANCE,
            };
            let end = *end.get_or_insert_with(|| run.span().to);
            if span.from < end {
                add(node, Span::new(span.from, span.to.min(end)), look);
            }
        });
    }
    for life in run.lives() {
        let stretches = [(Span::new(life.queued, life.span.from), WAITING), (life.span, CONNECTED)];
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
