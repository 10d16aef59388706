//! Opens inputs and runs simulations, for the command line and for the page's worker alike.

mod comparison;
mod cross_section;
mod details;
mod explain;
mod files;
mod job_table;
mod lanes;
mod memory;
mod outputs;
mod overview;
mod running;
mod server;
mod session;
mod stage;

pub use comparison::Comparison;
pub use explain::Explaining;
pub use files::{OpenFile, read_file};
#[cfg(not(target_arch = "wasm32"))]
pub use outputs::find_output;
pub use outputs::outputs;
pub use running::{Finished, Running};
pub use server::Server;
pub use session::Session;
pub use stage::Stage;
