//! Seeded property tests across modules. Every entry of the policy registry inherits them.

mod audit;
mod breaches;
mod cases;
mod explanations;
mod kubernetes;
mod mutations;
mod naive_batch;
mod naive_placement;
mod pictures;
mod pins;
mod properties;
mod published_packing;
mod round_trips;
