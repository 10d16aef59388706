//! Schedarium simulates cluster schedulers on real traces, in the browser and on the command line.
//!
//! The library holds the code of the three binaries and exports only their entry points. Programs
//! use the `schedarium` command and its JSON, or `window.schedarium` in the page.

// Much of the shared code serves only the page. The WebAssembly build is the one that finds dead code.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]

mod analysis;
mod draw;
mod engine;
mod export;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod generate;
mod kernel;
mod model;
mod policy;
mod protocol;
mod scenario;
#[cfg(test)]
mod tests;
mod tiles;
mod view;

#[cfg(target_arch = "wasm32")]
mod ui;
#[cfg(target_arch = "wasm32")]
mod wire;
#[cfg(target_arch = "wasm32")]
mod worker;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
#[warn(dead_code, unused_imports)]
mod cli;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
pub use cli::main as cli_main;
#[cfg(target_arch = "wasm32")]
pub use {ui::main as app_main, worker::main as worker_main};
