//! What holds for any run, worked out from results alone: nothing here knows the kernel, or which
//! kind of scheduling is open. Each kind puts its report together from these.

pub mod audit;
pub mod backtest;
pub mod bottleneck;

pub mod charts;
pub mod compare;
mod digest;
pub mod distribution;
pub mod effect;
mod evidence;
pub mod figures;
pub mod findings;
pub mod panels;
pub mod status;
pub mod usage;
pub mod waits;
pub mod waste;
pub mod window;
pub mod winners;

pub use digest::digest;
pub use evidence::{evidence, later_attempts};
