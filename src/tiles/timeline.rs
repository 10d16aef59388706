//! A run laid out on tracks. The rows are known at once, and their bars when they are first looked at.

use super::index::SpanIndex;
use super::lanes::Lanes;
use super::presence::{self, Stretch};
use crate::model::mig::SLICE_MILLI;
use crate::model::{Allocation, Cluster, InBatches, Run, RunData, Span, WHOLE_GPU};
use crate::report::{Band, Rgb, Row, TrackIx};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

const MANY_SLICES: usize = 1 << 20;

/// In the track's own units.
#[derive(Clone, Copy)]
struct Slice {
    attempt: u32,
    offset: f32,
    size: f32,
}

#[derive(Default)]
struct Track {
    slices: Vec<Slice>,
    index: SpanIndex,
    /// Its capacity, or more if a record exceeds that.
    extent: i64,
}

impl Track {
    fn add(&mut self, run: &Run, attempt: usize, piece: Range<i64>) {
        let (offset, size) = (piece.start as f32, (piece.end - piece.start) as f32);
        // Doubling a long list would leave holes in WebAssembly's memory, which never shrinks.
        let count = self.slices.len();
        if count >= MANY_SLICES && count == self.slices.capacity() {
            let to_come = (run.attempts.len() - attempt) as f64 / attempt.max(1) as f64;
            self.slices.reserve_exact((count as f64 * to_come.min(30.0)) as usize + count / 8);
        }
        self.slices.push(Slice { attempt: attempt as u32, offset, size });
        self.index.push(run.attempts[attempt].span());
        self.extent = self.extent.max(piece.end);
    }
}

pub struct Timeline {
    /// By node; or two pools, of CPUs and GPUs, when the run does not say where jobs ran.
    pub rows: Vec<Row>,
    /// By track.
    capacities: Vec<i64>,
    tracks: OnceLock<Vec<Track>>,
    /// By row, or empty.
    pub presence: Vec<Vec<Stretch>>,
    run: Arc<Run>,
    placed: bool,
}

impl Timeline {
    /// A pool has lanes for `least_cpu_milli`, even if that is more than its size.
    pub fn new(RunData { cluster, run, .. }: &RunData, least_cpu_milli: i64) -> Timeline {
        let mut timeline = Timeline {
            rows: Vec::new(),
            capacities: Vec::new(),
            tracks: OnceLock::new(),
            presence: presence::stretches(run, cluster),
            run: run.clone(),
            placed: run.is_placed(),
        };
        if timeline.placed {
            timeline.add_nodes(cluster, least_cpu_milli);
        } else {
            let [cpu_milli, _, gpu_milli] = run.peak();
            timeline.add_row("CPUs", cpu_milli, false, 0, true);
            timeline.add_row("GPUs", gpu_milli, false, 0, true);
        }
        timeline.mark_used();
        timeline
    }

    fn mark_used(&mut self) {
        for (row, stretches) in self.rows.iter_mut().zip(&self.presence) {
            row.used = !stretches.is_empty();
        }
        let mut unused = self.rows.iter().filter(|row| !row.used).count();
        for part in
            (0..self.run.attempts.len()).flat_map(|attempt| self.run.allocations_of(attempt))
        {
            let rows = match self.placed {
                true => [part.node(); 2],
                false => [0, usize::from(part.gpu_total() > 0)],
            };
            for row in rows {
                unused -= usize::from(!std::mem::replace(&mut self.rows[row].used, true));
            }
            if unused == 0 {
                return;
            }
        }
    }

    fn add_nodes(&mut self, cluster: &Cluster, least_cpu_milli: i64) {
        for node in &cluster.nodes {
            let hardware = &cluster.groups[node.group];
            let name = if cluster.count_only { "Processors" } else { &node.name };
            self.add_row(
                name,
                hardware.cpu_milli.max(least_cpu_milli),
                hardware.memory_mib > 0,
                hardware.gpus,
                cluster.count_only,
            );
        }
    }

    fn add_row(
        &mut self,
        name: &str,
        cpu_milli: i64,
        has_memory: bool,
        gpus: u16,
        count_only: bool,
    ) {
        let (name, cpu_track) = (name.to_owned(), self.capacities.len() as TrackIx);
        let units = (cpu_milli.max(1) as u64).div_ceil(1000);
        self.rows.push(Row {
            name,
            cpu_track,
            has_memory,
            gpus,
            counted_units: if count_only { units as u32 } else { 0 },
            used: false,
        });
        self.capacities
            .extend([if count_only { 1000 * units as i64 } else { cpu_milli.max(1) }, 1]);
        self.capacities.extend((0..gpus).map(|_| i64::from(WHOLE_GPU)));
    }

    /// The tracks that an allocation is drawn on, with how much it takes of each.
    fn claims(&self, part: &Allocation) -> SmallVec<[(TrackIx, i64); 4]> {
        if !self.placed {
            return [
                (self.rows[0].cpu_track, part.cpu_milli),
                (self.rows[1].cpu_track, part.gpu_total()),
            ][..]
                .into();
        }
        let row = &self.rows[part.node()];
        if part.devices == 0 {
            return smallvec![(row.cpu_track, part.cpu_milli)];
        }
        let devices = part.device_list().take_while(|&device| device < row.gpus.into());
        let gpus = devices.map(|device| (row.gpu_track(device), part.gpu_milli.into()));
        [(row.cpu_track, part.cpu_milli)].into_iter().chain(gpus).collect()
    }

    fn fill(&self) -> Vec<Track> {
        let (run, capacities) = (&*self.run, || self.capacities.iter().copied());
        let mut tracks: Vec<Track> =
            capacities().map(|extent| Track { extent, ..Track::default() }).collect();
        let mut lanes: Vec<Lanes> = capacities().map(Lanes::new).collect();
        let mut held = FxHashMap::<usize, SmallVec<[(TrackIx, Range<i64>); 2]>>::default();
        run.changes().each_in_batches(|(_, starts, attempt)| {
            if !starts {
                let pieces = held.remove(&attempt).into_iter().flatten();
                return pieces.for_each(|(track, piece)| lanes[track as usize].give_back(piece));
            }
            let pieces = held.entry(attempt).or_default();
            for part in run.allocations_of(attempt) {
                for (claim, (track, size)) in self.claims(part).into_iter().enumerate() {
                    if claim > 0 && part.slices != 0 {
                        let offset =
                            i64::from(part.slices.trailing_zeros()) * i64::from(SLICE_MILLI);
                        tracks[track as usize].add(run, attempt, offset..offset + size);
                        continue;
                    }
                    lanes[track as usize].take(size, |piece| {
                        tracks[track as usize].add(run, attempt, piece.clone());
                        pieces.push((track, piece));
                    });
                }
            }
        });
        // Attempts of no length hold nothing, but still get a hairline.
        for (attempt, _) in run.attempts.iter().enumerate().filter(|(_, a)| a.start == a.end) {
            for part in run.allocations_of(attempt) {
                for (track, size) in self.claims(part) {
                    tracks[track as usize].add(run, attempt, 0..size);
                }
            }
        }
        tracks.iter_mut().for_each(|track| track.slices.shrink_to_fit());
        tracks
    }

    pub fn presence_legend(&self) -> impl Iterator<Item = (&'static str, Rgb)> {
        let looks = presence::LOOKS.into_iter();
        looks.filter(|look| self.presence.iter().flatten().any(|stretch| stretch.look == *look))
    }

    pub fn tracks(&self) -> Range<TrackIx> {
        0..self.capacities.len() as TrackIx
    }

    pub fn row_of(&self, track: TrackIx) -> Option<usize> {
        self.rows.partition_point(|row| row.cpu_track <= track).checked_sub(1)
    }

    /// The attempts on a track that touch a window, with their spans and bands.
    pub fn bars(&self, track: TrackIx, window: Span) -> impl Iterator<Item = (usize, Span, Band)> {
        self.tracks.get_or_init(|| self.fill()).get(track as usize).into_iter().flat_map(
            move |contents| {
                let scale = 1.0 / contents.extent as f32;
                contents.index.near(window).filter_map(move |position| {
                    let Slice { attempt, offset, size } = contents.slices[position];
                    let span = self.run.attempts[attempt as usize].span();
                    let band = Band { track, offset: offset * scale, size: size * scale };
                    span.touches(window).then_some((attempt as usize, span, band))
                })
            },
        )
    }

    pub fn bands_of(&self, attempt: usize) -> Vec<Band> {
        let start = self.run.attempts[attempt].start;
        let claims = self.run.allocations_of(attempt).iter().flat_map(|part| self.claims(part));
        let bars = claims.flat_map(|(track, _)| self.bars(track, Span::new(start, start)));
        bars.filter(|bar| bar.0 == attempt).map(|bar| bar.2).collect()
    }
}
