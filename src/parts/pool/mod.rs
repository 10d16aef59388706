//! Worker pools, on their own or fed by pilots: the manager, after CCTools 7.1.0 and 7.16.4, and the
//! audit and figures of its runs.

mod abort;
pub mod audit;
pub mod catalog;
mod categories;
mod dispatch;
mod factory;
pub mod figures;
mod lanes;
mod manager;
mod membership;
#[rustfmt::skip]
mod params;
mod select;
mod workers;

pub use manager::Manager;

use crate::model::Param;
use params::*;
pub use params::{VERSION, VINE_SELECTION, WQ_SELECTION};

pub const PARAMS: &[Param] = &[
    OVERHEAD,
    IDLE_TIMEOUT,
    FAST_ABORT,
    CATEGORY_MODE,
    FACTORY,
    FACTORY_MIN,
    FACTORY_MAX,
    FACTORY_PER_CYCLE,
    FACTORY_DELAY,
    TASKS_PER_WORKER,
    FACTORY_CAPACITY,
    LIFETIME,
    REJOIN,
    WAIT_FOR_WORKERS,
    INPUT,
    BANDWIDTH,
];
