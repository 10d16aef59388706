//! The one place that names the kinds, and finds their formats, policies, examples and exports.

use super::pods::kubernetes;
use super::{Kind, batch, pods, pool, results, sites, slurm, workflow};
use crate::export::{self, Export};
use crate::generate::Example;
use crate::model::{Result, unknown_name};
use crate::parts::Entry;
use crate::read::Format;
use std::collections::BTreeSet;
use std::sync::LazyLock;

#[cfg(not(target_arch = "wasm32"))]
pub const COLLECT_SCRIPTS: [(&str, &str); 2] =
    [("slurm", slurm::COLLECT_SCRIPT), ("kubernetes", kubernetes::COLLECT_SCRIPT)];

pub const KINDS: &[&dyn Kind] = &[
    batch::KIND,
    slurm::KIND,
    pods::KIND,
    workflow::KIND,
    pool::KIND,
    sites::KIND,
    kubernetes::KIND,
    results::KIND,
];

/// In the order they are tried. Where two could match, the more particular comes first, whatever
/// their kinds; that is why the kinds do not list their own.
const KINDS_BY_FORMAT: &[(&dyn Kind, &Format)] = &[
    (results::KIND, &results::formats::RESULTS),
    (results::KIND, &results::formats::SCENARIO),
    (batch::KIND, &batch::formats::accounting::pbs::FORMAT),
    (batch::KIND, &batch::formats::accounting::grid_engine::FORMAT),
    (batch::KIND, &batch::formats::accounting::grid_engine_json::FORMAT),
    (batch::KIND, &batch::formats::accounting::lsf::FORMAT),
    (pods::KIND, &pods::formats::exported::JOBS),
    (pods::KIND, &pods::formats::exported::ATTEMPTS),
    (pods::KIND, &pods::formats::openb::PODS),
    (pods::KIND, &pods::formats::openb::NODES),
    (pods::KIND, &pods::formats::edge_tables::NODES),
    (pods::KIND, &pods::formats::edge_tables::TASKS),
    (pods::KIND, &pods::formats::alibaba_2020::TASKS),
    (pods::KIND, &pods::formats::alibaba_2020::MACHINES),
    (pods::KIND, &pods::formats::alibaba_2025::FORMAT),
    (batch::KIND, &batch::formats::nextflow::FORMAT),
    (workflow::KIND, &workflow::formats::wfformat::FORMAT),
    (workflow::KIND, &workflow::formats::costs::FORMAT),
    (workflow::KIND, &workflow::formats::dax::FORMAT),
    (pods::KIND, &kubernetes::formats::CLUSTER),
    (pods::KIND, &kubernetes::formats::NODES),
    (pods::KIND, &kubernetes::formats::PODS),
    (pods::KIND, &kubernetes::formats::QUEUES),
    (pods::KIND, &kubernetes::formats::OTHERS),
    (slurm::KIND, &slurm::formats::sacct::controller::JOBS),
    (slurm::KIND, &slurm::formats::sacct::JSON),
    (slurm::KIND, &slurm::formats::config::json::NODES),
    (slurm::KIND, &slurm::formats::config::json::PARTITIONS),
    (slurm::KIND, &slurm::formats::config::json::RESERVATIONS),
    (slurm::KIND, &slurm::formats::config::json::QOS),
    (slurm::KIND, &slurm::formats::config::json::ASSOCIATIONS),
    (batch::KIND, &batch::formats::batsim::WORKLOAD),
    (batch::KIND, &batch::formats::batsim::JOBS),
    (slurm::KIND, &slurm::formats::status_feed::FORMAT),
    (pods::KIND, &pods::formats::edge_log::FORMAT),
    (sites::KIND, &sites::formats::site_profiles::FORMAT),
    (sites::KIND, &sites::formats::site_waits::FORMAT),
    (pool::KIND, &pool::formats::record::FORMAT),
    (pool::KIND, &pool::formats::settings::FORMAT),
    (pool::KIND, &pool::formats::tables::TASKS),
    (pool::KIND, &pool::formats::tables::WORKERS),
    (pool::KIND, &pool::formats::transactions::FORMAT),
    (pool::KIND, &pool::formats::stats::FORMAT),
    (workflow::KIND, &workflow::formats::schedule::RESULTS),
    (workflow::KIND, &workflow::formats::schedule::FORMAT),
    (slurm::KIND, &slurm::formats::sacct::squeue::FORMAT),
    (slurm::KIND, &slurm::formats::sacct::TEXT),
    (slurm::KIND, &slurm::formats::config::sshare::FORMAT),
    (slurm::KIND, &slurm::formats::config::calendar::RESERVATIONS),
    (slurm::KIND, &slurm::formats::config::calendar::EVENTS),
    (slurm::KIND, &slurm::formats::config::sacctmgr::ASSOCIATIONS),
    (slurm::KIND, &slurm::formats::config::sacctmgr::QOS),
    (slurm::KIND, &slurm::formats::config::conf::RESERVATIONS),
    (slurm::KIND, &slurm::formats::config::conf::NODES),
    (slurm::KIND, &slurm::formats::config::conf::PARTITIONS),
    (slurm::KIND, &slurm::formats::config::conf::SETTINGS),
    (slurm::KIND, &slurm::formats::config::conf::GRES),
    (slurm::KIND, &slurm::formats::config::conf::CONF),
    (slurm::KIND, &slurm::formats::config::sinfo::FORMAT),
    (workflow::KIND, &workflow::formats::dag::FORMAT),
    (batch::KIND, &batch::formats::swf::FORMAT),
    (pods::KIND, &pods::formats::node_table::FORMAT),
    (pods::KIND, &pods::formats::job_table::FORMAT),
    (slurm::KIND, &slurm::formats::sacct::MAPPED),
];

pub static FORMATS: LazyLock<Vec<&Format>> =
    LazyLock::new(|| KINDS_BY_FORMAT.iter().map(|entry| entry.1).collect());

pub fn kind_of(format: &Format) -> &'static dyn Kind {
    KINDS_BY_FORMAT
        .iter()
        .find(|entry| entry.1.name == format.name)
        .map_or(results::KIND, |entry| entry.0)
}

pub fn format(name: &str) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| format.name == name)
}

pub fn are_of_one_kind(one: &Format, other: &Format) -> bool {
    kind_of(one).about().name == kind_of(other).about().name
}

/// Whether files of these two formats can be open together.
pub fn go_together(one: &Format, other: &Format) -> bool {
    are_of_one_kind(one, other) && one.role.combines_with(other.role)
}

pub fn can_be_proposed(format: &Format) -> bool {
    let mut all = KINDS.iter().filter_map(|kind| kind.about().configuration);
    all.any(|files| files.name_of(format).is_some())
}

/// Of all kinds, each name once.
pub fn policies() -> impl Iterator<Item = &'static Entry> {
    let mut seen = BTreeSet::new();
    KINDS.iter().flat_map(|kind| kind.about().policies).filter(move |entry| seen.insert(entry.name))
}

pub fn policy(name: &str) -> Result<&'static Entry> {
    let entry = policies().find(|entry| entry.name.eq_ignore_ascii_case(name.trim()));
    entry.ok_or_else(|| unknown_name("policy", name, policies().map(|entry| entry.name)))
}

/// Those that can run this kind's jobs.
pub fn policies_for(kind: &dyn Kind) -> Vec<&'static Entry> {
    let names = [Some(kind.about().name), kind.about().also_runs];
    let fitting =
        KINDS.iter().map(|other| other.about()).filter(|other| names.contains(&Some(other.name)));
    fitting.flat_map(|other| other.policies).collect()
}

pub fn examples() -> impl Iterator<Item = (&'static dyn Kind, &'static Example)> {
    KINDS.iter().flat_map(|&kind| kind.about().examples.iter().map(move |example| (kind, example)))
}

pub fn example(name: &str) -> Result<(&'static dyn Kind, &'static Example)> {
    let found = examples().find(|(_, example)| example.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| unknown_name("example", name, examples().map(|(_, example)| example.name)))
}

pub fn exports_of(kind: &dyn Kind) -> impl Iterator<Item = &'static Export> + use<> {
    export::SHARED.iter().chain(kind.about().exports)
}

/// Of all kinds, each once.
pub fn exports() -> impl Iterator<Item = &'static Export> {
    let mut seen = BTreeSet::new();
    KINDS.iter().flat_map(|&kind| exports_of(kind)).filter(move |export| seen.insert(export.name))
}
