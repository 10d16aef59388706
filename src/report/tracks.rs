//! The vocabulary of the timeline and the cluster map, shared by the worker that fills them and
//! the page that lays them out.
//!
//! A track is one resource of one node. Jobs hold bands of it, as fractions of its capacity.

use super::Rgb;
use super::palette::{BLUE, GREEN, GREY, INDIGO, ORANGE, PHASES, PINK, RED, SCALE, SKY, YELLOW};
use crate::model::{Span, Time};
use arrayvec::ArrayString;
use serde::{Deserialize, Serialize};

pub type TrackIx = u32;

/// Device pixels.
pub const TILE_WIDTH: usize = 512;
pub const TILE_HEIGHT: usize = 256;

/// A node, or a pool of processors. Its tracks are consecutive: CPU, memory, then each GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub cpu_track: TrackIx,
    pub has_memory: bool,
    pub gpus: u16,
    /// For a pool, how many processors or GPUs it has; 0 for a node.
    pub counted_units: u32,
    /// Whether any job ever ran on it.
    pub used: bool,
}

impl Row {
    pub fn memory_track(&self) -> TrackIx {
        self.cpu_track + 1
    }

    pub fn gpu_track(&self, device: usize) -> TrackIx {
        self.cpu_track + 2 + device as TrackIx
    }
}

/// A part of a track's capacity, both numbers from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    pub track: TrackIx,
    pub offset: f32,
    pub size: f32,
}

/// A band of the cluster map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub band: Band,
    pub colour: Rgb,
}

impl Piece {
    /// Thousands cross to the page for each frame, so they travel as bytes.
    pub fn to_bytes(self) -> [u8; 16] {
        let words =
            [self.band.track, self.band.offset.to_bits(), self.band.size.to_bits(), self.colour.0];
        std::array::from_fn(|byte| words[byte / 4].to_le_bytes()[byte % 4])
    }

    #[cfg(target_arch = "wasm32")]
    pub fn from_bytes(bytes: &[u8; 16]) -> Piece {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let band =
            Band { track: word(0), offset: f32::from_bits(word(1)), size: f32::from_bits(word(2)) };
        Piece { band, colour: Rgb(word(3)) }
    }
}

/// Where a track lies on the timeline, in pixels from its top.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strip {
    pub track: TrackIx,
    pub top: f64,
    pub height: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TileSpec {
    pub span: Span,
    /// In device pixels from the tile's top.
    pub strips: Vec<Strip>,
    pub pixel_ratio: f64,
    pub colouring: Colouring,
    /// Jobs that fail it are grey.
    pub filter: String,
}

/// A job's bar: one with room for its name, or one to outline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub band: Band,
    pub span: Span,
    pub text: String,
    pub on_light: bool,
}

/// An entry of the timeline's legend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub colour: Rgb,
    /// The formula that picks its jobs; empty if none does.
    pub filter: String,
}

impl Key {
    pub fn plain((name, colour): (&str, Rgb)) -> Key {
        Key { name: name.into(), colour, filter: String::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Colouring {
    User,
    Job,
    State,
    Wait,
    Gpu,
    Phase,
    /// By the key of a job column.
    Column(ArrayString<24>),
}

impl Colouring {
    /// The upper ends of the classes of `Wait`, but for the last.
    pub const WAITS: [Time; 5] = [
        Time(0),
        Time::seconds(60),
        Time::seconds(3600),
        Time::seconds(21_600),
        Time::seconds(86_400),
    ];

    /// The key of the job column that it shows, or stands in for.
    pub fn column(&self) -> Option<&str> {
        match self {
            Colouring::Column(key) => Some(key),
            Colouring::User => Some("user"),
            Colouring::State => Some("state"),
            Colouring::Wait => Some("wait_s"),
            Colouring::Job | Colouring::Gpu | Colouring::Phase => None,
        }
    }

    pub fn label(&self) -> &str {
        match self {
            Colouring::Column(key) => key,
            Colouring::User => "user",
            Colouring::Job => "job",
            Colouring::State => "state",
            Colouring::Wait => "wait",
            Colouring::Gpu => "GPU use",
            Colouring::Phase => "phase",
        }
    }

    /// Its classes; none if it colours by name.
    pub fn classes(self) -> &'static [(&'static str, Rgb)] {
        match self {
            Colouring::User | Colouring::Job | Colouring::Column(_) => &[],
            // The first four are completed attempts, in the order of `Via`.
            Colouring::State => &[
                ("completed", BLUE),
                ("started in order", BLUE),
                ("jumped the queue", ORANGE),
                ("started as booked", SKY),
                ("failed", RED),
                ("cancelled", GREY),
                ("evicted", PINK),
                ("still running", GREEN),
                ("outgrew its allocation", YELLOW),
                ("timed out", INDIGO),
                ("suspended", Rgb(0x8c6d46)),
            ],
            Colouring::Wait => &[
                ("no wait", SCALE[0]),
                ("to 1 min", SCALE[1]),
                ("to 1 h", SCALE[2]),
                ("to 6 h", SCALE[3]),
                ("to 1 d", SCALE[4]),
                ("longer", SCALE[5]),
            ],
            Colouring::Phase => &PHASES,
            Colouring::Gpu => &[
                ("CPU only", SKY),
                ("part of a GPU", GREEN),
                ("one GPU", ORANGE),
                ("several GPUs", INDIGO),
            ],
        }
    }
}
