//! Keeps the store supplied with what the worker knows about the window, playhead and selection.

use super::client::Answer;
use super::store::{Shared, Snapshot, Store, Target};
use crate::model::Span;
use crate::protocol::{Question, Reply, Request, Scene, Selection};
use crate::report::Piece;
use crate::ui::run::columns::Columns;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::cell::Cell;
use std::rc::Rc;

const OUTLINE_COLUMNS: usize = 400;

/// Sends again whenever the request changes. One is out at a time and only the newest waits, so a
/// slow answer never builds a backlog.
pub fn latest(
    store: Store,
    request: impl Fn() -> Option<Request> + 'static,
    receive: impl Fn(Request, Answer) + Copy + 'static,
) {
    let (waiting, asking) = (Rc::new(Cell::new(None)), Rc::new(Cell::new(false)));
    Effect::new(move |_| {
        waiting.set(request().zip(store.client()));
        if asking.replace(true) {
            return;
        }
        let (waiting, asking) = (waiting.clone(), asking.clone());
        spawn_local(async move {
            while let Some((request, client)) = waiting.take() {
                let answer = client.ask(&request).await;
                if store.has_open(&client) {
                    receive(request, answer);
                }
            }
            asking.set(false);
        });
    });
}

/// The same for a question about the scene on show.
pub fn follow(
    store: Store,
    question: impl Fn(&Scene) -> Option<Question> + 'static,
    receive: impl Fn(Shared<Scene>, Question, Answer) + Copy + 'static,
) {
    let request = move || {
        store.worth_drawing().and_then(|scene| Some(Request::Ask(scene.id, question(&scene)?)))
    };
    latest(store, request, move |request, answer| {
        if let (Request::Ask(id, question), Some(scene)) = (request, store.shown.get_untracked())
            && scene.id == id
        {
            receive(scene, question, answer);
        }
    });
}

fn follow_columns(
    store: Store,
    into: RwSignal<Option<Shared<Columns>>>,
    question: impl Fn(&Scene) -> Option<Question> + 'static,
) {
    follow(store, question, move |scene, question, (reply, _)| {
        if let (Question::Charts { window, .. }, Reply::Columns(values)) = (question, reply) {
            into.set(Some(Shared::new(Columns { scene, window, values })));
        }
    });
}

pub fn install(store: Store) {
    follow_columns(store, store.columns, move |scene| {
        // Half a screen more on each side, so that a pan has something to show at once.
        let (all, shown, width) =
            (scene.span.map(|_| store.span())?, store.window(), store.plot_width.get().max(100.0));
        let margin = shown.length().scaled(0.5);
        let window =
            Span::new((shown.from - margin).max(all.from), (shown.to + margin).min(all.to));
        Some(Question::Charts {
            window,
            columns: (width * window.length().0 as f64 / shown.length().0 as f64) as usize,
        })
    });
    follow_columns(store, store.outline, move |scene| {
        Some(Question::Charts {
            window: scene.span.map(|_| store.span())?,
            columns: OUTLINE_COLUMNS,
        })
    });
    let moment = move |_: &Scene| {
        Some(Question::Moment { time: store.playhead.get(), colouring: store.colouring() })
    };
    follow(store, moment, move |scene, _, answer| {
        if let (Reply::Moment(moment), bytes) = answer {
            let pieces = bytes.as_chunks().0.iter().map(Piece::from_bytes).collect();
            store.snapshot.set(Some(Shared::new(Snapshot { scene, moment, pieces })));
        }
    });
    follow_cards(store);
    Effect::new(move |_| {
        document().body().map(|body| body.set_attribute("data-state", store.state()))
    });
}

fn follow_cards(store: Store) {
    let into = |signal: RwSignal<_>| {
        move |_, _, (reply, _)| {
            if let Reply::Card(card) = reply {
                signal.set(card);
            }
        }
    };
    let selected = move |_: &Scene| {
        let selection = store.selection.get()?;
        // Only a node's card changes with the playhead.
        let is_node = matches!(selection, Selection::Node(_));
        Some(Question::Describe {
            selection,
            time: if is_node { store.playhead.get() } else { Default::default() },
        })
    };
    follow(store, selected, into(store.card));
    let sought = move |_: &Scene| store.sought.get().map(Question::Locate);
    follow(store, sought, move |_, _, (reply, _)| {
        let was_sought = store.sought.try_update(Option::take).flatten().is_some();
        if let (Reply::Card(Some(card)), true, None) =
            (reply, was_sought, store.selection.get_untracked())
        {
            store.selection.set(Some(card.selection));
        }
    });
    let target = Memo::new(move |_| store.hover.get().map(|hover| hover.0));
    let hovered = move |_: &Scene| match target.get() {
        Some(Target::Track { track, near, at }) => Some(Question::Probe { track, near, at }),
        _ => {
            store.hover_card.set(None);
            None
        }
    };
    follow(store, hovered, into(store.hover_card));
}
