//! Schedarium simulates cluster schedulers on real traces, in the browser and on the command line.
//!
//! Open files as an `Input`, run a `Scenario` on them, and read the `Run`. To try a scheduler of your
//! own, implement `Policy`; `examples/fair_turns.rs` is a whole one.
//!
//! ```
//! use schedarium::{Input, Scenario};
//!
//! let input = Input::open(["example:backfill"])?;
//! let [easy, busier] = [1.0, 1.2].map(|load| input.run(&Scenario::default().policy("easy").set("load", load)));
//! assert!(busier?.figure("mean_wait_s") > easy?.figure("mean_wait_s"));
//! # Ok::<(), schedarium::Error>(())
//! ```

// The page and the worker are compiled apart, and each uses only some of the library.
#![cfg_attr(all(target_arch = "wasm32", not(feature = "web")), allow(dead_code, unused_imports))]

mod analysis;
mod draw;
mod engine;
mod export;
mod formula;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod generate;
mod kernel;
mod kinds;
mod model;
mod parts;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod protocol;
mod read;
mod report;
mod scenario;
#[cfg(test)]
mod tests;
mod tiles;
#[cfg(any(test, target_arch = "wasm32"))]
#[cfg_attr(test, allow(dead_code, unused_imports))]
mod view;
mod what_if;

#[cfg(all(target_arch = "wasm32", feature = "page"))]
mod ui;
#[cfg(target_arch = "wasm32")]
mod wire;
#[cfg(all(target_arch = "wasm32", feature = "worker"))]
mod worker;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
mod api;
#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
mod cli;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
pub use api::{Column, Error, Input, Job, Policy, Run, Scenario, Simulation};
#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
pub use cli::main as cli_main;
#[cfg(all(target_arch = "wasm32", feature = "page"))]
pub use ui::main as app_main;
#[cfg(all(target_arch = "wasm32", feature = "worker"))]
pub use worker::main as worker_main;
