//! One run: its figures, charts, timeline, map and jobs.

pub mod bar_cards;
pub mod charts;
pub mod columns;
pub mod details;
pub mod explanation;
pub mod gestures;
pub mod job_table;
pub mod map;
pub mod navigation;
pub mod period;
pub mod plots;
pub mod summary;
pub mod tile_cache;
pub mod timeline;
pub mod transport;
pub mod workflow;
