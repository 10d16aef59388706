//! What holds for any run, worked out from results alone: nothing here knows the kernel, or which
//! kind of scheduling is open. Each kind puts its report together from these.

mod anonymous;
pub mod audit;
pub mod backtest;
mod baseline;
pub mod charts;
pub mod compare;
mod digest;
mod evidence;
pub mod figures;
pub mod findings;
pub mod panels;
pub mod status;
pub mod waste;

pub use anonymous::withheld;
pub use baseline::against_baseline;
pub use digest::digest;
pub use evidence::evidence;
