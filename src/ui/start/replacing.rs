//! What becomes of the work on screen when something else is opened: it is carried over if some
//! of its files stay, and can be brought back in any case.

use crate::model::units::counted;
use crate::protocol::{Overview, Selection};
use crate::scenario::Input;
use crate::scenario::link::{self, Link};
use crate::ui::sharing::address;
use crate::ui::shell::store::Store;
use crate::view::ViewState;
use leptos::prelude::*;

/// What was open before, and what happened to it.
#[derive(Clone, PartialEq)]
pub struct Replaced {
    pub link: Link,
    pub message: String,
}

impl Store {
    /// Itself a replacement, so it can be undone in turn.
    pub fn undo(self) {
        if let Some(replaced) = self.replaced.get_untracked() {
            address::open_link(self, replaced.link);
        }
    }

    pub fn shares_a_file_with(self, new: &Overview) -> bool {
        let Some(old) = self.overview.get_untracked() else { return false };
        let mut files = old.inputs.iter().filter(|old| matches!(old.input, Input::File(_)));
        files.any(|old| new.inputs.iter().any(|new| is_same(&old.input, &new.input)))
    }

    /// The runs and the view to bring to `new`, if it keeps a file that is open now.
    pub fn carried_over(self, new: &Overview) -> Option<Link> {
        if !self.shares_a_file_with(new) {
            return None;
        }
        let mut link = address::current(self)?;
        // Other files rightly give other results.
        for run in &mut link.scenario.runs {
            run.digest = None;
        }
        let mut view: ViewState = link::unpack(link.view.as_ref()?)?;
        // Jobs and nodes may have moved; they are found again by name.
        view.selection.take_if(|selection| !matches!(selection, Selection::Range(_)));
        let old = self.recorded.get_untracked()?;
        if old.span.is_none() || (old.clock, old.span) != (new.recorded.clock, new.recorded.span) {
            (view.window, view.playhead, view.selection) = (None, None, None);
        }
        Some(Link { view: Some(link::pack(&view)), ..link })
    }
}

impl Replaced {
    /// `failures` says why each run that was carried over could not be made; it is `None` if none was carried.
    pub fn new(link: Link, new: &Overview, failures: Option<&[String]>) -> Replaced {
        let (old, is_same_period) = (&link.scenario.inputs, link.scenario.period == new.period);
        let new: Vec<Input> = new.inputs.iter().map(|open| open.input.clone()).collect();
        let mut message = match (names_not_in(&new, old), names_not_in(old, &new)) {
            (Some(added), Some(gone)) => format!("Replaced {gone} with {added}."),
            (Some(added), None) => format!("Added {added}."),
            (None, Some(gone)) => format!("Closed {gone}."),
            (None, None) if !is_same_period => "Changed the window that figures cover.".into(),
            (None, None) => {
                format!("Opened {} again.", names_not_in(&new, &[]).unwrap_or_default())
            }
        };
        let runs = |count: usize| counted(count as f64, "run");
        if let Some(failures) = failures {
            let made = link.scenario.runs.len() - failures.len();
            if made > 0 {
                message += &format!(" Simulated your {} again.", runs(made));
            }
            if let Some(first) = failures.first() {
                message += &format!(" {} could not be kept: {first}.", runs(failures.len()));
            }
        }
        Replaced { link, message }
    }
}

fn is_same(one: &Input, other: &Input) -> bool {
    match (one, other) {
        (Input::File(one), Input::File(other)) => one.fingerprint == other.fingerprint,
        _ => one == other,
    }
}

fn names_not_in(inputs: &[Input], others: &[Input]) -> Option<String> {
    let own = inputs.iter().filter(|input| !others.iter().any(|other| is_same(input, other)));
    let name = |input: &Input| match input {
        Input::Example(name) => format!("the {name} example"),
        Input::File(file) => file.name.clone(),
    };
    let names: Vec<String> = own.map(name).collect();
    (!names.is_empty()).then(|| names.join(", "))
}
