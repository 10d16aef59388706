//! The textbook policies. They are exact: no limit on how deep into the queue they look.

pub mod conservative;
pub mod easy;
pub mod fcfs;
pub mod sjbf;
