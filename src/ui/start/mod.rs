//! From dropped files, a URL or a link to an open input.

pub mod intake;
pub mod mapper;
pub mod opening;
pub mod proposing;
mod questions;
pub mod replacing;
pub mod source;
