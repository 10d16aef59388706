//! The data that every other module shares. It imports none of them and does no I/O.
//!
//! Time and resources are integers, so that a run is the same on every platform.

mod allocation;
mod anonymous;
mod cluster;
mod dataset;
mod explanation;
mod fragmentation;
mod mapping;
mod message;
pub mod mig;
mod node_state;
mod param;
mod picture;
pub mod pool;
mod power;
mod random;
mod records;
mod report;
mod results;
mod run;
mod series;
mod shape;
pub mod sites;
pub mod slurm;
mod table;
mod time;
mod trace;
mod tracks;
pub mod units;
pub mod workflow;
mod workload;

pub use allocation::Allocation;
pub use anonymous::withheld;
pub use cluster::{Cluster, MAX_GPUS_PER_NODE, MAX_NODES, NodeGroup, NodeIx, Outage, Provenance};
pub use dataset::{Dataset, Family, Record};
pub use explanation::{Candidate, Cause, Explanation, Stretch, Term, Testimony};
pub use fragmentation::{CAUSES, TypicalPods};
pub use mapping::{MappedField, Mapping};
pub use message::{Error, Note, Progress, Result, unknown_name};
pub use node_state::{Demand, NodeState, Refusal};
pub use param::{Param, ParamKind, Settings, param};
pub use picture::{Bar, Board, Chart, Graph, GraphNode, Line, Rgb, Source, palette};
pub use power::PowerModel;
pub use random::Rng;
pub use records::{
    PartitionStatus, PoolRecord, PoolStats, SiteProfile, SizeClass, StatusFeed, UtilizationLog,
};
pub use report::{Better, Figure, Report};
pub use results::{Grid, MAX_SWEEP_RUNS, Results, mean};
pub use run::{Annex, Attempt, Fate, Outcome, Replay, Run, Tries, Unstarted, Via};
pub use series::Series;
pub use shape::{Shape, WHOLE_GPU};
pub use table::{Cell, Change, Table};
pub use time::{Clock, Span, Time};
#[cfg(target_arch = "wasm32")]
pub use trace::TELLING_SHARE;
pub use trace::{NewJob, Trace, TraceBuilder};
pub use tracks::{
    Band, Colouring, Mark, Piece, Row, Strip, TILE_HEIGHT, TILE_WIDTH, TileSpec, TrackIx,
};
pub use workload::{Job, JobId, ShapeId, Slowdown, Workload};
