//! A progress bar that appears only on a terminal, and only when the work takes a while.

use crate::model::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const STEPS: u64 = 1000;
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(task: &'static str) -> Bar {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {eta} {msg}");
        let bar = ProgressBar::new(STEPS).with_prefix(task).with_finish(ProgressFinish::AndClear);
        Bar(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }

    /// Shows a run's progress. True once Ctrl-C has asked a search to end with its best so far.
    pub fn follow(&self, Progress { done, best }: Progress) -> bool {
        static CATCH: Once = Once::new();
        static INTERRUPTED: AtomicBool = AtomicBool::new(false);
        self.show(done);
        let (Some(best), true) = (best, self.0.elapsed() > PATIENCE) else { return false };
        // A second Ctrl-C ends the program, as a shell would report it.
        CATCH.call_once(|| {
            _ = ctrlc::set_handler(|| {
                _ = INTERRUPTED.swap(true, Relaxed).then(|| std::process::exit(130))
            })
        });
        let message = format!("best so far: {best} (Ctrl-C takes it)");
        if self.0.message() != message {
            self.0.set_message(message);
        }
        INTERRUPTED.load(Relaxed)
    }

    /// `done` is from 0 to 1.
    pub fn show(&self, done: f64) {
        if self.0.elapsed() > PATIENCE {
            self.0.set_position((done * STEPS as f64) as u64);
        }
    }
}
