//! The data that every other module shares. It imports none of them and does no I/O.
//!
//! Time and resources are integers, so that a run is the same on every platform.

mod allocation;
mod batches;
mod cluster;
pub mod columns;
mod compact_sort;
mod coverage;
pub mod enough;
mod explanation;
mod fragmentation;
mod intern;
mod job_state;
pub mod kubernetes;
mod logged;
mod mapping;
mod message;
pub mod mig;
mod node_names;
mod node_state;
mod param;
mod percentile;
pub mod pool;
mod power;
mod proposal;
mod random;
mod records;
mod repeats;
mod run;
mod series;
mod shape;
pub mod sites;
pub mod slurm;
mod subset;
mod time;
mod trace;
pub mod units;
mod variants;
pub mod workflow;
mod workload;

pub use allocation::Allocation;
pub use batches::InBatches;
pub use cluster::{Cluster, MAX_GPUS_PER_NODE, MAX_NODES, NodeGroup, NodeIx, Outage, Provenance};
pub use compact_sort::CompactSort;
pub use coverage::{Coverage, Period};
pub use explanation::{Candidate, Cause, Decision, Explanation, Standing, Stretch, Term};
pub use fragmentation::{CAUSES, TypicalPods};
pub use intern::{NO_NAME, intern};
pub use job_state::JobState;
pub use logged::{Logged, Measured, Spelling};
pub use mapping::{MappedField, Mapping};
pub use message::{Error, Note, Progress, Result, unknown_name};
pub use node_state::{Demand, NodeState, Refusal};
pub use param::{Param, ParamKind, Settings, param};
pub use power::PowerModel;
pub use proposal::{ChangedLine, ConfigFile, Proposal};
pub use random::Rng;
pub use records::{
    PartitionStatus, PoolRecord, PoolStats, SiteProfile, SizeClass, StatusFeed, UtilizationLog,
};
pub use repeats::Repeat;
pub use run::{Attempt, Fate, Outcome, Run, RunData, Tries, Unstarted, Via};
pub use series::Series;
pub use shape::{Shape, WHOLE_GPU};
pub use time::{Clock, Span, Time};

pub use columns::{JobColumn, JobRow};
pub use percentile::{percentile, permille};
#[cfg(target_arch = "wasm32")]
pub use trace::TELLING_SHARE;
pub use trace::room_for_rest;
pub use trace::{MAX_JOBS, NewJob, Trace, TraceBuilder};
pub use variants::{Annex, ClusterData, JobData, Machine};
pub use workload::{Job, JobId, Names, ShapeId, Slowdown, Workload};
