//! Opens inputs and runs simulations, for the command line and for the page's worker alike.

pub mod advice;
mod anonymous;
mod answers;
mod comparison;
mod cross_section;
mod details;
mod ensemble;
mod explain;
mod files;
pub mod folder;
mod forecast;
mod html_report;
mod job_table;
mod lanes;
mod legend;
mod no_effect;
mod outputs;
mod overview;
mod period;
mod proposing;
mod run_cache;
mod run_view;
mod running;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod server;
mod session;
mod usage;

#[cfg(not(target_arch = "wasm32"))]
pub use anonymous::anonymous_report;
pub use comparison::Comparison;
#[cfg(not(target_arch = "wasm32"))]
pub use comparison::distributions;
pub use ensemble::Ensemble;
pub use explain::Explaining;
pub use files::{OpenFile, read_file};
#[cfg(not(target_arch = "wasm32"))]
pub use forecast::Forecasting;
pub use outputs::outputs;
#[cfg(not(target_arch = "wasm32"))]
pub use outputs::{FILTERED, find_output, write_kept, write_table};
pub use run_view::RunView;
pub use running::{Finished, Running};
#[cfg(target_arch = "wasm32")]
pub use server::Server;
pub use session::Session;
