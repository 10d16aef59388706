//! Tests of the command, as scripts use it.

mod accounting;
mod advice;
mod answers;
mod claims;
mod commands;
mod compressed;
mod custom;
mod dumps;
mod forecast;
mod formats;
mod goals;
mod kubernetes;
mod kueue;
#[cfg(unix)]
mod limits;
mod links;
mod maintenance;
#[cfg(unix)]
mod manual;
mod measured;
mod names;
mod numbers;
mod placement;
mod placement_inputs;
mod policies;
mod pool;
mod proposed;
mod real_batch;
mod real_founding;
mod real_placement;
mod real_pool;
mod real_slurm;
mod real_workflow;
mod sites;
mod slurm;
mod slurm_campus;
mod slurm_exports;
mod slurm_json;
mod slurm_rules;
mod support;
mod sweeps;
mod tables;
mod takeaways;
mod usage;
mod workflow;
