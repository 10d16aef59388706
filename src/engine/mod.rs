//! Opens inputs and runs simulations, for the command line and for the page's worker alike.

mod answers;
mod comparison;
mod cross_section;
mod details;
mod explain;
mod files;
mod job_table;
mod lanes;
mod outputs;
mod overview;
mod run_cache;
mod run_view;
mod running;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod server;
mod session;

pub use comparison::Comparison;
pub use explain::Explaining;
pub use files::{OpenFile, read_file};

pub use outputs::outputs;
#[cfg(not(target_arch = "wasm32"))]
pub use outputs::{find_output, write_table};
pub use run_view::RunView;
pub use running::{Finished, Running};
#[cfg(target_arch = "wasm32")]
pub use server::Server;
pub use session::Session;
