//! Charts and bar boards, described without saying how they are drawn.

use crate::model::units::Unit;
use crate::model::{JobId, Series};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// 0xRRGGBB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rgb(pub u32);

impl Rgb {
    /// A quarter of it, and the rest grey.
    pub fn greyed(self) -> Rgb {
        Rgb((self.0 >> 2 & 0x3f_3f_3f) + 3 * (palette::GREY.0 >> 2 & 0x3f_3f_3f))
    }

    pub fn channels(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    pub fn css(self) -> String {
        format!("#{:06x}", self.0)
    }

    pub fn is_light(self) -> bool {
        let [red, green, blue] = self.channels().map(u32::from);
        299 * red + 587 * green + 114 * blue > 140_000
    }
}

/// After Okabe and Ito's colours for colour-blind readers. They show on both light and dark.
pub mod palette {
    use super::Rgb;

    pub const BLUE: Rgb = Rgb(0x2b7fc3);
    pub const SKY: Rgb = Rgb(0x6cbcec);
    pub const GREEN: Rgb = Rgb(0x12a27a);
    pub const ORANGE: Rgb = Rgb(0xe69f00);
    pub const RED: Rgb = Rgb(0xd55e00);
    pub const PINK: Rgb = Rgb(0xcc79a7);
    pub const YELLOW: Rgb = Rgb(0xe3d24a);
    pub const INDIGO: Rgb = Rgb(0x7a68c8);
    pub const GREY: Rgb = Rgb(0x9aa3b0);
    /// Free GPU that the usual pods cannot use. No job is ever this colour.
    pub const STRANDED: Rgb = Rgb(0xe0245e);
    /// A node that is away.
    pub const DOWN: Rgb = Rgb(0x4d5562);
    /// The tasks that set a workflow's makespan.
    pub const CRITICAL: Rgb = STRANDED;
    /// What an attempt's time is spent on.
    pub const PHASES: [(&str, Rgb); 4] =
        [("reading", SKY), ("on CPU", BLUE), ("on GPU", ORANGE), ("writing", GREEN)];
    /// For things that only need telling apart.
    pub const CATEGORIES: [Rgb; 8] = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INDIGO, YELLOW];

    /// Steps of the viridis scale, for amounts. The largest are darkest.
    pub const SCALE: [Rgb; 6] =
        [YELLOW, Rgb(0x7ad151), Rgb(0x22a884), Rgb(0x2a788e), Rgb(0x4a4f9c), Rgb(0x6d2380)];

    /// The same name always gets the same colour.
    pub fn of_name(name: &str) -> Rgb {
        // Names that differ in a last digit, as users' often do, get different colours.
        let hash =
            name.bytes().fold(0usize, |hash, byte| hash.wrapping_mul(3).wrapping_add(byte.into()));
        CATEGORIES[hash % CATEGORIES.len()]
    }
}

/// Where a line's values come from.
#[derive(Clone, Debug, Default)]
pub enum Source {
    /// Counted from the run's attempts.
    #[default]
    Running,
    Waiting,
    /// `offset + scale ×` what the attempts hold of a resource, in the order of `Allocation::amounts`.
    Held {
        resource: usize,
        scale: f64,
        offset: f64,
    },
    Sampled(Arc<Series>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub name: String,
    pub colour: Rgb,
    /// It stays with the engine; the page gets values for the window on show.
    #[serde(skip)]
    pub source: Source,
}

impl Line {
    pub fn new(name: &str, colour: Rgb, source: Source) -> Line {
        Line { name: name.to_owned(), colour, source }
    }

    pub fn sampled(name: &str, colour: Rgb, series: Series) -> Line {
        Line::new(name, colour, Source::Sampled(Arc::new(series)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chart {
    /// The same in every run that has this chart, whatever its title.
    pub id: String,
    pub title: String,
    pub help: String,
    pub unit: Unit,
    /// The lines are parts of a whole, drawn on top of each other.
    pub stacked: bool,
    /// Only its heading shows until the user opens it.
    pub folded: bool,
    pub lines: Vec<Line>,
}

impl Chart {
    pub fn new(id: &str, title: &str, help: &str, unit: Unit, lines: Vec<Line>) -> Chart {
        Chart {
            id: id.to_owned(),
            title: title.to_owned(),
            help: help.to_owned(),
            unit,
            stacked: false,
            folded: false,
            lines,
        }
    }

    pub fn folded(self) -> Chart {
        Chart { folded: true, ..self }
    }

    pub fn stacked(self) -> Chart {
        Chart { stacked: true, ..self }
    }
}

/// A workflow in layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<GraphNode>,
    /// Positions in `nodes`: (parent, child).
    pub edges: Vec<(usize, usize)>,
    /// Each node stands for many tasks.
    pub grouped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphNode {
    pub label: String,
    /// Its first task.
    pub job: JobId,
    pub tasks: u32,
    pub layer: usize,
    /// Across its layer, from 0 to 1.
    pub place: f64,
    pub critical: bool,
}

/// A card of horizontal bars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BarCard {
    pub title: String,
    pub caption: String,
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    /// Printed after the bar.
    pub text: String,
    /// The value of a full bar.
    pub full: f64,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Its legend entry; none if empty.
    pub name: String,
    pub value: f64,
    pub colour: Rgb,
}

impl Bar {
    /// A bar of one colour.
    pub fn single(label: &str, value: f64, full: f64, colour: Rgb, text: String) -> Bar {
        let parts = vec![Part { name: String::new(), value, colour }];
        Bar { label: label.to_owned(), text, full, parts }
    }

    /// A full bar, divided among its parts, with their total as its text.
    pub fn divided<'a>(
        label: &str,
        unit: Unit,
        parts: impl IntoIterator<Item = (&'a str, f64, Rgb)>,
    ) -> Bar {
        let part = |(name, value, colour)| Part {
            name: format!("{name} {}", unit.format(value)),
            value,
            colour,
        };
        let parts: Vec<Part> = parts.into_iter().filter(|part| part.1 > 0.0).map(part).collect();
        let full = parts.iter().map(|part| part.value).sum();
        Bar { label: label.to_owned(), text: unit.format(full), full, parts }
    }
}

impl Source {
    /// Whether both count the same thing in their runs.
    pub fn counts_the_same(&self, other: &Source) -> bool {
        match (self, other) {
            (Source::Running, Source::Running) | (Source::Waiting, Source::Waiting) => true,
            (Source::Held { resource, .. }, Source::Held { resource: other, .. }) => {
                resource == other
            }
            _ => false,
        }
    }
}
