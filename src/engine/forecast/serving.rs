//! A forecast made in slices, for the page's worker: one future after another, then the likely one.

use super::{Forecasting, Sample, Unfolding};
use crate::engine::{RunView, Running};
use crate::model::{Progress, Result, Span};
use crate::report::forecast::Forecast;
use std::sync::Arc;

enum Stage {
    Between,
    Future(Box<Unfolding>),
    Likely(Box<Running>, Span),
}

pub struct Foreseeing {
    forecasting: Forecasting,
    samples: Vec<Sample>,
    stage: Stage,
}

impl Foreseeing {
    pub fn new(forecasting: Forecasting) -> Foreseeing {
        Foreseeing { forecasting, samples: Vec::new(), stage: Stage::Between }
    }

    pub fn progress(&self) -> Progress {
        (self.samples.len() as f64 / (self.forecasting.tasks() + 1) as f64).into()
    }

    /// Works for a moment. In the end it gives the forecast, and the view of its likely future.
    #[inline(never)]
    pub fn advance(&mut self) -> Result<Option<(Arc<Forecast>, RunView)>> {
        let is_over = match &mut self.stage {
            Stage::Between => true,
            Stage::Future(unfolding) => unfolding.advance(),
            Stage::Likely(running, _) => running.advance(),
        };
        if !is_over {
            return Ok(None);
        }
        match std::mem::replace(&mut self.stage, Stage::Between) {
            Stage::Between if self.samples.len() < self.forecasting.tasks() => {
                self.stage = Stage::Future(Box::new(self.forecasting.begin(self.samples.len())?));
            }
            Stage::Between => {
                let (running, shown) = self.forecasting.likely(&self.samples)?;
                self.stage = Stage::Likely(Box::new(running), shown);
            }
            Stage::Future(unfolding) => self.samples.push(unfolding.finish()?),
            Stage::Likely(running, shown) => {
                let forecast = Arc::new(self.forecasting.conclude(&self.samples));
                let view = RunView::of_future(running.finish()?, forecast.clone(), shown);
                return Ok(Some((forecast, view)));
            }
        }
        Ok(None)
    }
}
