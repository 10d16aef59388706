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

#[cfg(target_arch = "wasm32")]
mod ui;
#[cfg(target_arch = "wasm32")]
mod wire;
#[cfg(target_arch = "wasm32")]
mod worker;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
mod api;
#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
mod cli;

#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
pub use api::{Column, Error, Input, Job, Policy, Run, Scenario, Simulation};
#[cfg(not(any(target_arch = "wasm32", fuzzing)))]
pub use cli::main as cli_main;
#[cfg(target_arch = "wasm32")]
pub use {ui::main as app_main, worker::main as worker_main};
