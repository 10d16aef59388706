//! Tests of the command, as scripts use it.

mod commands;
mod formats;
mod links;
mod real_batch;
mod real_founding;
mod support;
