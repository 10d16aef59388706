//! An attempt's colour.

use crate::model::{Outcome, RunData, WHOLE_GPU};
use crate::report::{Colouring, Rgb, palette};

/// Paler than any grey that stands for a state.
const FILTERED_OUT: Rgb = Rgb(0xc3c8d0);

pub struct Painter<'a> {
    pub replay: &'a RunData,
    colouring: Colouring,
    /// By job, where a column decides.
    colours: &'a [Rgb],
    /// By job, or empty.
    critical: &'a [bool],
    /// By job: whether it passes the filter.
    kept: Option<&'a [bool]>,
}

impl<'a> Painter<'a> {
    pub fn new(replay: &'a RunData, colouring: Colouring) -> Painter<'a> {
        Painter { replay, colouring, colours: &[], critical: &[], kept: None }
    }

    pub fn by_job(self, colours: &'a [Rgb]) -> Painter<'a> {
        Painter { colours, ..self }
    }

    pub fn marking(self, critical: &'a [bool]) -> Painter<'a> {
        Painter { critical, ..self }
    }

    pub fn keeping(self, kept: Option<&'a [bool]>) -> Painter<'a> {
        Painter { kept, ..self }
    }

    pub fn is_critical(&self, attempt: usize) -> bool {
        !self.critical.is_empty() && self.critical[self.replay.run.attempts[attempt].job.index()]
    }

    /// Of its reading and its writing: their own, or a paler shade of the attempt's.
    pub fn staging_colours(&self, colour: Rgb) -> [Rgb; 2] {
        match self.colouring {
            Colouring::Phase => [palette::PHASES[0].1, palette::PHASES[3].1],
            _ => [Rgb(colour.0 >> 1 & 0x7f_7f_7f | 0x80_80_80); 2],
        }
    }

    pub fn colour(&self, attempt: usize) -> Rgb {
        if self.kept.is_some_and(|kept| !kept[self.replay.run.attempts[attempt].job.index()]) {
            return FILTERED_OUT;
        }
        let job = self.replay.run.attempts[attempt].job;
        match self.colouring {
            Colouring::Job => {
                palette::CATEGORIES
                    [self.replay.workload[job].row as usize % palette::CATEGORIES.len()]
            }
            Colouring::User | Colouring::Column(_) => {
                self.colours.get(job.index()).copied().unwrap_or(palette::GREY)
            }
            _ => self.colouring.classes()[self.class(attempt)].1,
        }
    }

    /// The positions in `Colouring::classes` that occur in the run.
    pub fn classes_used(&self) -> Vec<usize> {
        let mut used = vec![false; self.colouring.classes().len()];
        if !used.is_empty() {
            (0..self.replay.run.attempts.len())
                .for_each(|attempt| used[self.class(attempt)] = true);
        }
        if self.colouring == Colouring::Phase {
            let stagings = &self.replay.run.stagings;
            [used[0], used[3]] =
                [0, 1].map(|side| stagings.iter().any(|staging| staging[side].0 > 0));
        }
        (0..used.len()).filter(|&class| used[class]).collect()
    }

    pub fn uses_gpu(&self, attempt: usize) -> bool {
        self.replay.run.allocations_of(attempt).first().is_some_and(|part| part.devices != 0)
    }

    fn class(&self, index: usize) -> usize {
        let attempt = &self.replay.run.attempts[index];
        match self.colouring {
            Colouring::User | Colouring::Job | Colouring::Column(_) => 0,
            Colouring::Phase => 1 + usize::from(self.uses_gpu(index)),
            Colouring::Wait => Colouring::WAITS.partition_point(|&bound| bound < attempt.wait()),
            Colouring::Gpu => {
                let milli = self.replay.run.amounts_of(index)[2];
                [0, i64::from(WHOLE_GPU) - 1, WHOLE_GPU.into()]
                    .partition_point(|&bound| bound < milli)
            }
            Colouring::State => match attempt.outcome {
                Outcome::Completed => attempt.via as usize,
                Outcome::Failed => 4,
                Outcome::Cancelled => 5,
                Outcome::Evicted => 6,
                Outcome::Open => 7,
                Outcome::Exhausted => 8,
                Outcome::TimedOut => 9,
                Outcome::Suspended => 10,
            },
        }
    }
}
