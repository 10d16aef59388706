//! The cluster at one moment of a run.

use super::run_view::RunView;
use crate::model::slurm::Closure;
use crate::model::{Allocation, CompactSort, NodeState, RunData, Span, Time};
use crate::report::{Band, Colouring, Piece, palette};

impl RunView {
    /// What is free on each node.
    pub fn nodes_at(&self, time: Time) -> Vec<NodeState> {
        let RunData { cluster, run, .. } = &self.replay;
        let mut nodes = NodeState::all_empty(cluster);
        let parts = self.activity.running_at(time).flat_map(|attempt| run.allocations_of(attempt));
        parts
            .filter(|part| part.node() != Allocation::UNKNOWN_NODE)
            .for_each(|part| _ = nodes[part.node()].take(part));
        cluster.for_each_closure(|node, span, closure| {
            nodes[node].up &= !(span.contains(time)
                && matches!(closure, Closure::Down | Closure::Drained | Closure::Cordoned));
        });
        if !run.lives().is_empty() {
            nodes.iter_mut().for_each(|node| node.up = false);
            run.lives()
                .iter()
                .filter(|life| life.span.contains(time))
                .for_each(|life| nodes[life.node].up = true);
        }
        nodes
    }

    /// The cluster map: the timeline's cross-section, with memory, baseline load, stranded GPU and outages.
    pub(super) fn pieces(&self, time: Time, colouring: Colouring) -> Vec<Piece> {
        let painter = self.painter(colouring);
        let bars = self
            .timeline
            .tracks()
            .flat_map(|track| self.timeline.bars(track, Span::new(time, time)));
        let running = bars.filter(|(_, span, _)| span.contains(time));
        let mut jobs: Vec<Piece> = running
            .map(|(attempt, _, band)| Piece { band, colour: painter.colour(attempt) })
            .collect();
        if self.panels.merges_slivers {
            merge_slivers(&mut jobs);
        }
        if self.timeline.rows.iter().any(|row| row.counted_units > 0) {
            return jobs;
        }
        let mut pieces = Vec::new();
        for (node, row) in self.nodes_at(time).iter().zip(&self.timeline.rows) {
            let hardware = &self.replay.cluster.groups[node.group];
            let mut add = |track, offset, size, colour| {
                pieces.push(Piece { band: Band { track, offset, size }, colour })
            };
            if node.free_memory_mib < hardware.memory_mib {
                add(
                    row.memory_track(),
                    0.0,
                    1.0 - node.free_memory_mib as f32 / hardware.memory_mib as f32,
                    palette::GREY,
                );
            }
            if hardware.baseline_cpu_milli > 0 {
                let size = hardware.baseline_cpu_milli as f32 / hardware.cpu_milli as f32;
                add(row.cpu_track, 1.0 - size, size, palette::GREY);
            }
            // Jobs are painted over this, which leaves it showing on just the free part.
            for device in 0..node.gpus.len() {
                if self
                    .panels
                    .typical
                    .as_ref()
                    .is_some_and(|typical| typical.stranding(node, device).is_some())
                {
                    add(row.gpu_track(device), 0.0, 1.0, palette::STRANDED);
                }
            }
            if !node.up {
                (row.cpu_track..row.gpu_track(row.gpus.into()))
                    .for_each(|track| add(track, 0.0, 1.0, palette::DOWN));
            }
        }
        pieces.extend(jobs);
        pieces
    }
}

/// Neighbours that are each narrower than a twentieth of their track become one grey block.
fn merge_slivers(pieces: &mut Vec<Piece>) {
    const SLIVER: f32 = 0.05;
    pieces.sort_compactly_by(|a, b| {
        (a.band.track.cmp(&b.band.track)).then(a.band.offset.total_cmp(&b.band.offset))
    });
    for piece in pieces.iter_mut().filter(|piece| piece.band.size < SLIVER) {
        piece.colour = palette::GREY;
    }
    pieces.dedup_by(|next, last| {
        let gap = next.band.offset - last.band.offset - last.band.size;
        let joins = [next.colour, last.colour] == [palette::GREY; 2]
            && next.band.track == last.band.track
            && gap < 1e-3;
        last.band.size += if joins { (gap + next.band.size).max(0.0) } else { 0.0 };
        joins
    });
}
