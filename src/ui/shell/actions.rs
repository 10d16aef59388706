//! The one action in progress: its progress bar, its error, and cancelling it.

use super::store::{Busy, Shared, Store};
use crate::model::Progress;
use crate::protocol::{Reply, Request, Scene};
use crate::report::Report;
use futures_channel::oneshot;
use leptos::prelude::*;
use std::time::Duration;

/// The error is the message to show; it is empty when the user cancelled.
pub type Outcome<T> = Result<T, String>;

pub fn failure(reply: Reply) -> String {
    match reply {
        Reply::Failed(error) => error.to_string(),
        _ => String::new(),
    }
}

impl Store {
    /// Stops whatever is in progress, and returns the new action's number.
    pub fn begin(self, task: String) -> u32 {
        self.abandon();
        self.error.set(None);
        self.mappable.set(None);
        self.busy.set(Some(Busy { task, progress: Progress::default() }));
        self.resources.with_value(|resources| resources.action)
    }

    pub fn is_current(self, action: u32) -> bool {
        self.resources.with_value(|resources| resources.action == action)
    }

    pub fn end(self, action: u32, error: Option<String>) {
        if self.is_current(action) {
            self.busy.set(None);
            self.error.set(error.filter(|message| !message.is_empty()));
        }
    }

    fn abandon(self) {
        self.resources.update_value(|resources| {
            resources.action += 1;
            for client in resources.crew.drain(..).chain(resources.opening.take()) {
                client.terminate();
            }
            if let Some(client) = &resources.open {
                client.tell(&Request::Cancel);
            }
        });
    }

    pub fn cancel(self) {
        self.abandon();
        self.busy.set(None);
        self.reset_draft();
    }

    /// Ends the search in progress with its best so far.
    pub fn settle(self) {
        self.resources.update_value(|resources| resources.settled = Some(resources.action));
        let client =
            self.resources.with_value(|resources| resources.opening.clone()).or(self.client());
        if let Some(client) = client {
            client.tell(&Request::TakeBest);
        }
    }

    pub fn fail(self, message: String) {
        self.cancel();
        self.error.set(Some(message));
    }

    pub fn progress(self, action: u32, task: String) -> Box<dyn Fn(Progress)> {
        let report = move |progress| {
            if self.is_current(action) {
                self.busy.set(Some(Busy { task: task.clone(), progress }));
            }
        };
        report(Progress::default());
        Box::new(report)
    }

    /// Calls `work` when nothing is in progress and no error is on show, if its view is still there.
    pub fn once_idle(self, work: impl Fn() + 'static) {
        Effect::new(move |is_done: Option<bool>| {
            if is_done == Some(true) {
                return true;
            }
            let is_idle = self.busy.with(Option::is_none) && self.error.with(Option::is_none);
            if is_idle {
                untrack(&work);
            }
            is_idle
        });
    }

    /// Waits until nothing is loading or simulating.
    pub async fn unoccupied(self) {
        wait_while(move || self.busy.with(Option::is_some)).await;
    }

    /// Waits until nothing is loading or simulating, and the picture is drawn.
    pub async fn idle(self) {
        // A hidden tab may never lay out and draw, so there only the work is waited for.
        let is_busy = move || {
            self.busy.with(Option::is_some) || (self.state() == "busy" && !document().hidden())
        };
        wait_while(is_busy).await;
    }

    /// The same, and until this scene's ensemble is complete or the scene is gone.
    pub async fn final_report(self, scene: &Shared<Scene>) -> Report {
        let is_open = move || self.runs.with(|runs| runs.contains(scene));
        wait_while(move || is_open() && self.runs_left(scene) > 0).await;
        let report = untrack(|| if is_open() { self.report(scene) } else { scene.report.clone() });
        self.idle().await;
        report
    }
}

async fn wait_while(condition: impl Fn() -> bool) {
    while untrack(&condition) {
        let (wake, woken) = oneshot::channel();
        set_timeout(move || _ = wake.send(()), Duration::from_millis(5));
        _ = woken.await;
    }
}
