//! Moving through time: zoom, pan, seek and playback.

use crate::model::{JobId, Span, Time};
use crate::protocol::{Question, Reply, Selection};
use crate::ui::shell::store::Store;
use crate::view::viewport;
use leptos::prelude::*;
use leptos::task::spawn_local;

/// At normal speed the playhead crosses the window in this many seconds.
pub const CROSSING_SECONDS: f64 = 40.0;
/// A frame that comes later than this, as after a hidden tab, does not make the playhead jump.
const LONGEST_FRAME_MS: f64 = 200.0;

impl Store {
    pub fn set_window(self, window: Span) {
        self.zoomed.set(Some(window).filter(|&window| window != self.span()));
    }

    /// `anchor` is a fraction of the width; by default the pointer, else the playhead, else the middle.
    pub fn zoom(self, factor: f64, anchor: Option<f64>) {
        let window = self.window();
        let playhead = Some(viewport::fraction(window, self.playhead.get_untracked()))
            .filter(|at| (0.0..=1.0).contains(at));
        let anchor =
            anchor.or_else(|| super::gestures::pointer_fraction(self)).or(playhead).unwrap_or(0.5);
        self.set_window(viewport::zoom(window, self.span(), factor, anchor));
    }

    pub fn pan(self, widths: f64) {
        self.set_window(viewport::pan(self.window(), self.span(), widths));
    }

    pub fn fit_selection(self) {
        let span = match self.selection.get_untracked() {
            Some(Selection::Range(span)) => Some(span),
            _ => self.card.get_untracked().and_then(|card| card.span),
        };
        self.zoomed.set(span.map(|span| viewport::fit(span, self.span())));
    }

    /// Puts the beginning or the end of the selected range at the playhead.
    pub fn bound_range(self, is_end: bool) {
        let (now, all) = (self.playhead.get_untracked(), self.span());
        let old = match self.selection.get_untracked() {
            Some(Selection::Range(span)) if span.contains(now) => span,
            _ => all,
        };
        let range = if is_end { Span::new(old.from, now) } else { Span::new(now, old.to) };
        self.selection.set((range.from < range.to).then_some(Selection::Range(range)));
    }

    pub fn seek(self, time: Time) {
        let span = self.span();
        self.playhead.set(time.clamp(span.from, span.to - Time(1)));
    }

    /// Seeks, and brings the playhead into view.
    pub fn jump(self, time: Time) {
        self.seek(time);
        self.set_window(viewport::reveal(
            self.window(),
            self.span(),
            self.playhead.get_untracked(),
            0.5,
        ));
    }

    pub fn toggle_playing(self) {
        if !self.playing.get_untracked()
            && self.playhead.get_untracked() >= self.span().to - Time(1)
        {
            self.jump(self.span().from);
        }
        self.playing.update(|playing| *playing = !*playing);
    }

    /// To the next or the previous arrival, start, end or sample.
    pub fn step(self, forward: bool) {
        self.playing.set(false);
        let Some(scene) = self.shown.get_untracked() else { return };
        let question = Question::Step { from: self.playhead.get_untracked(), forward };
        spawn_local(async move {
            if let (Reply::Time(Some(time)), _) = self.ask(&scene, question).await {
                self.jump(time);
            }
        });
    }

    pub fn go_to_job(self, job: JobId) {
        spawn_local(async move {
            _ = self
                .go_to(Question::Describe { selection: Selection::Job(job), time: Time::ZERO })
                .await
        });
    }

    /// Selects the job that answers the question, and goes to it; false if there is none.
    pub async fn go_to(self, question: Question) -> bool {
        let Some(scene) = self.shown.get_untracked() else { return false };
        let (Reply::Card(Some(card)), _) = self.ask(&scene, question).await else { return false };
        self.playing.set(false);
        self.selection.set(Some(card.selection));
        self.card.set(Some(card.clone()));
        self.fit_selection();
        if let Some(span) = card.marks.first().map(|mark| mark.span).or(card.span) {
            self.seek(span.from);
        }
        true
    }
}

pub fn install_playback(store: Store) {
    let looping = StoredValue::new(false);
    Effect::new(move |_| {
        if store.playing.get() && !looping.get_value() {
            looping.set_value(true);
            next_frame(store, looping, js_sys::Date::now());
        }
    });
}

fn next_frame(store: Store, looping: StoredValue<bool>, last_ms: f64) {
    request_animation_frame(move || {
        if !store.playing.get_untracked() {
            return looping.set_value(false);
        }
        let (now_ms, window, all) = (js_sys::Date::now(), store.window(), store.span());
        let widths = (now_ms - last_ms).min(LONGEST_FRAME_MS) / 1000.0
            * store.speed.get_untracked()
            / CROSSING_SECONDS;
        let before = store.playhead.get_untracked();
        let time = before + window.length().scaled(widths).max(Time(1));
        store.seek(time);
        if time >= all.to {
            store.playing.set(false);
        } else if window.contains(before) && !window.contains(time) {
            store.set_window(viewport::reveal(window, all, time, 0.05));
        }
        next_frame(store, looping, now_ms);
    });
}
