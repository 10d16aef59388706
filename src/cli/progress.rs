//! A progress bar that appears only on a terminal, and only when the work takes a while.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

const STEPS: u64 = 1000;
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(task: &'static str) -> Bar {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {eta}");
        let bar = ProgressBar::new(STEPS).with_prefix(task).with_finish(ProgressFinish::AndClear);
        Bar(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }

    /// `done` is from 0 to 1.
    pub fn show(&self, done: f64) {
        if self.0.elapsed() > PATIENCE {
            self.0.set_position((done * STEPS as f64) as u64);
        }
    }
}
