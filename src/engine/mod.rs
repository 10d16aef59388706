//! Opens inputs and runs simulations, for the command line and for the page's worker alike.

mod details;
mod files;
mod memory;
mod overview;
mod server;
mod session;
mod stage;

pub use files::{OpenFile, read_file};
pub use server::Server;
pub use session::{Running, Session};
