//! Job-size and run-time profiles of supercomputers (`resource_handle.json`).

use crate::model::{Error, Result, SiteProfile, SizeClass};
use crate::read::json::Document;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;
use serde::Deserialize;
use std::collections::BTreeMap;

pub const FORMAT: Format = Format {
    name: "site-profiles",
    about: "The job sizes and run times of several supercomputers",
    role: Role::One("profiles"),
    readers: &[Reader::Json { matches: |head| head.contains("\"cores_job_dist\""), read }],
};

/// The three tables are keyed by a job's cores.
#[derive(Deserialize)]
struct Site {
    #[serde(default)]
    queue: String,
    #[serde(default)]
    cores_node_map: BTreeMap<u32, u32>,
    /// Cumulative percent of jobs.
    cores_job_dist: BTreeMap<u32, f64>,
    /// Hours.
    avg_exec_time: BTreeMap<u32, f64>,
}

fn read(document: Document) -> Result<Contents> {
    let sites: IndexMap<String, Site> = document.parse()?;
    let profiles = sites.into_iter().map(profile).collect::<Result<_>>()?;
    Ok(Contents::new(Part::Sites(profiles), Vec::new()))
}

fn profile((name, site): (String, Site)) -> Result<SiteProfile> {
    let refuse = |what: String| Error::input(format!("site \"{name}\": {what}"));
    let total = site.cores_job_dist.values().last().copied().filter(|&total| total > 0.0);
    let total = total.ok_or_else(|| refuse("cores_job_dist is empty".into()))?;
    let (mut sizes, mut below) = (Vec::new(), 0.0);
    for (&cores, &cumulative) in &site.cores_job_dist {
        if cumulative < below {
            return Err(refuse(format!(
                "cores_job_dist falls at {cores} cores; it must be cumulative"
            )));
        }
        let hours =
            site.avg_exec_time.get(&cores).copied().filter(|hours| (1e-6..1e5).contains(hours));
        sizes.push(SizeClass {
            cores,
            charged_cores: site.cores_node_map.get(&cores).copied().unwrap_or(cores),
            share: (cumulative - below) / total,
            mean_hours: hours
                .ok_or_else(|| refuse(format!("no avg_exec_time for {cores} cores")))?,
        });
        below = cumulative;
    }
    Ok(SiteProfile { name, queue: site.queue, sizes, waits: Vec::new() })
}
