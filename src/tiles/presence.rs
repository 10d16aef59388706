//! What a node's row shows besides its jobs: when its worker waited and was there, and its transfers.

use crate::model::pool::Departure;
use crate::model::{NodeIx, Run, Span};
use crate::report::Rgb;
use crate::report::palette::{GREEN, GREY, PINK, RED};

pub const CONNECTED: (&str, Rgb) = ("worker connected", GREY);
pub const WAITING: (&str, Rgb) = ("waiting to start", PINK);
pub const TRANSFER: (&str, Rgb) = ("transfer", GREEN);
pub const LOST: (&str, Rgb) = ("worker lost", RED);

/// A stretch of a row. One of no length is drawn as a line.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub span: Span,
    pub look: (&'static str, Rgb),
}

/// By node; empty for a run without workers.
pub fn stretches(run: &Run, nodes: usize) -> Vec<Vec<Stretch>> {
    let mut rows = vec![Vec::new(); if run.lives().is_empty() { 0 } else { nodes }];
    let mut add = |node: NodeIx, span: Span, look| rows[node].push(Stretch { span, look });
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
