//! The settings that a run accepts, and their check.

use super::jobs::{ESTIMATES, JITTER, LIMIT_ACCURACY, LOAD, SLOWDOWN};
use super::{hardware, packing, pool, sites, workflow};
use crate::generate;
use crate::model::{Cluster, Dataset, Error, Family, Param, Result, Settings, unknown_name};
use crate::policy::{Entry, POLICIES};
use serde::{Deserialize, Serialize};

/// A policy lists its main parameters first, and the form folds the rest away.
const PARAMS_IN_VIEW: usize = 7;

/// Where a setting stands in the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Section {
    Policy,
    Advanced,
    Workload,
    Cluster,
    Outage,
    Generator,
}

/// The settings that apply to this input under this policy, but for those of node groups.
pub fn offered(
    dataset: &Dataset,
    generated: bool,
    entry: &Entry,
) -> Vec<(Section, &'static Param)> {
    let timed = dataset.trace.as_ref().is_some_and(|trace| trace.workload.has_times());
    let edge = dataset.trace.as_ref().is_some_and(|trace| trace.workload.slowdown.is_some());
    let pooled = dataset.cluster.as_ref().is_some_and(|cluster| cluster.pooled);
    let has_queue = matches!(entry.family, Family::Batch | Family::Slurm | Family::Placement);
    let groups: &[(bool, Section, &[Param])] = &[
        (timed && (has_queue || entry.family == Family::Pool), Section::Workload, &[LOAD, JITTER]),
        (entry.family == Family::Pool, Section::Workload, pool::PARAMS),
        (entry.family == Family::Sites, Section::Workload, sites::BAG),
        (entry.family == Family::Sites, Section::Cluster, sites::EVERY_SITE),
        (edge, Section::Workload, &[SLOWDOWN]),
        (edge, Section::Cluster, &[hardware::BASELINE]),
        (
            matches!(entry.family, Family::Batch | Family::Slurm),
            Section::Workload,
            &[ESTIMATES, LIMIT_ACCURACY],
        ),
        (entry.family == Family::Placement, Section::Workload, packing::PARAMS),
        (entry.family == Family::Workflow, Section::Workload, workflow::TERMS),
        (entry.family == Family::Workflow, Section::Cluster, &[workflow::ALL_LINKS]),
        (pooled, Section::Cluster, &[hardware::PROCESSORS]),
        (!pooled && has_queue, Section::Cluster, &[hardware::NODE_SHARE]),
        (!pooled && has_queue, Section::Outage, hardware::OUTAGE_PARAMS),
        (
            generated && entry.family != Family::Sites,
            Section::Generator,
            if has_queue { generate::PARAMS } else { generate::UNPACED_PARAMS },
        ),
    ];
    let applying = groups.iter().copied().filter(|group| group.0);
    let others =
        applying.flat_map(|(_, section, params)| params.iter().map(move |param| (section, param)));
    entry
        .all_params()
        .enumerate()
        .map(|(position, param)| {
            (if position < PARAMS_IN_VIEW { Section::Policy } else { Section::Advanced }, param)
        })
        .chain(others)
        .collect()
}

/// The user's settings in their usual spelling, or the first that is wrong.
pub fn check(
    settings: &Settings,
    offered: &[(Section, &Param)],
    policy: &str,
    cluster: &Cluster,
) -> Result<Settings> {
    let check_one = |(key, value): (&String, &String)| {
        let key = key.trim();
        if let Some((group, param)) =
            hardware::group_setting(key, cluster)?.filter(|_| !cluster.pooled)
        {
            return Ok((hardware::group_key(group, param), param.check(key, value)?));
        }
        match offered.iter().find(|(_, param)| param.key.eq_ignore_ascii_case(key)) {
            Some((_, param)) => Ok((param.key.to_owned(), param.check(key, value)?)),
            None => Err(refuse(key, offered, policy)),
        }
    };
    Ok(Settings(settings.0.iter().map(check_one).collect::<Result<_>>()?))
}

fn refuse(key: &str, offered: &[(Section, &Param)], policy: &str) -> Error {
    match POLICIES.iter().find(|other| other.all_params().any(|param| param.key == key)) {
        Some(other) => {
            Error::usage(format!("\"{key}\" is a setting of {}, not of {policy}", other.name))
        }
        None => unknown_name("setting", key, offered.iter().map(|(_, param)| param.key)),
    }
}
