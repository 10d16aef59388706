//! The settings that a run accepts, and their check.

use super::jobs::{ESTIMATES, LIMIT_ACCURACY, LOAD, SLOWDOWN};
use super::{hardware, packing};
use crate::generate;
use crate::model::{Dataset, Error, Family, Param, Result, Settings, unknown_name};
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
    let groups: [(bool, Section, &[Param]); 9] = [
        (timed, Section::Workload, &[LOAD]),
        (edge, Section::Workload, &[SLOWDOWN]),
        (edge, Section::Cluster, &[hardware::BASELINE]),
        (entry.family != Family::Placement, Section::Workload, &[ESTIMATES, LIMIT_ACCURACY]),
        (entry.family == Family::Placement, Section::Workload, packing::PARAMS),
        (pooled, Section::Cluster, &[hardware::PROCESSORS]),
        (!pooled, Section::Cluster, &[hardware::NODE_SHARE]),
        (!pooled, Section::Outage, hardware::OUTAGE_PARAMS),
        (generated, Section::Generator, generate::PARAMS),
    ];
    let applying = groups.into_iter().filter(|group| group.0);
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
    has_groups: bool,
) -> Result<Settings> {
    let check_one = |(key, value): (&String, &String)| {
        let key = key.trim();
        if let Some((group, param)) = hardware::group_setting(key)?.filter(|_| has_groups) {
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
