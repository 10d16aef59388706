//! What `sinfo` prints, delimited or in columns. Nodes repeat, once for each of their partitions.

use super::syntax;
use crate::model::slurm::{Partition, PreemptMode, SlurmConfig};
use crate::model::{Error, NodeGroup, Result};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role, values};

pub const FORMAT: Format = Format {
    name: "sinfo",
    about: "The output of sinfo",
    role: Role::One("sinfo"),
    readers: &[Reader::Lines { matches: |line| header(line).is_some(), read }],
};

/// The code of the note on sizes such as `32+`.
pub const AT_LEAST: &str = "sizes-at-least";

/// The headings that describe nodes. Without a partition, only these tell a listing from other tables.
const OF_NODES: [&str; 18] = [
    "nodelist",
    "hostnames",
    "node_addr",
    "nodes",
    "cpus",
    "memory",
    "free_mem",
    "gres",
    "state",
    "s:c:t",
    "sockets",
    "cores",
    "threads",
    "tmp_disk",
    "weight",
    "cpu_load",
    "avail_features",
    "active_features",
];

/// The names of the columns, and their separator; `None` for white space.
type Header = (Vec<String>, Option<char>);

fn cells(line: &str, separator: Option<char>) -> Vec<&str> {
    match separator {
        Some(separator) => line.split(separator).map(str::trim).collect(),
        None => line.split_whitespace().collect(),
    }
}

fn header(line: &str) -> Option<Header> {
    let line = line.to_ascii_lowercase();
    let separator = ['|', ';', '\t', ','].into_iter().find(|separator| line.contains(*separator));
    let names: Vec<String> = cells(&line, separator).into_iter().map(String::from).collect();
    let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    let is_of_nodes = |name: &String| name.is_empty() || OF_NODES.contains(&name.as_str());
    let is_listing = match has(&["partition"]) && separator != Some(',') {
        true => has(&["avail", "nodes", "cpus", "s:c:t"]) && !has(&["jobid"]),
        false => {
            has(&["cpus"]) && names.iter().all(|name| name == "partition" || is_of_nodes(name))
        }
    };
    (is_listing && has(&["nodelist", "hostnames"])).then_some((names, separator))
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut config, mut problems) = (SlurmConfig::default(), Problems::default());
    let (mut names, mut separator) = Header::default();
    lines.each(&mut problems, |line, line_number, problems| {
        if let Some(header) = header(line) {
            (names, separator) = header;
            return Ok(());
        }
        let cells = match separator {
            // Host lists hold commas too.
            Some(',') if line.contains('[') => syntax::split_list(line).collect(),
            _ => cells(line, separator),
        };
        // Titles and time stamps between listings have another number of cells.
        if names.is_empty() || cells.len() < (names.len() - 1).max(2) || line.starts_with("t:") {
            return Ok(());
        }
        let cell = |wanted: &[&str]| {
            let position =
                wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted));
            position
                .and_then(|position| cells.get(position).copied())
                .filter(|cell| *cell != "(null)")
                .unwrap_or_default()
        };
        // A plus sign means "at least": the row's nodes differ.
        let number = |wanted: &[&str]| syntax::count(cell(wanted).trim_end_matches('+'));
        let (partition, hosts) = (
            cell(&["partition"]).trim_end_matches('*'),
            syntax::host_list(cell(&["nodelist", "hostnames"]), &mut problems.budget)?,
        );
        let described = Partition {
            tier: number(&["prio_tier"]).unwrap_or(1.0) as u32,
            job_factor: number(&["prio_job_factor"]).unwrap_or(1.0) as u32,
            default_limit: values::clock_duration(cell(&["defaulttime"]))
                .or(values::clock_duration(cell(&["timelimit"]))),
            is_default: cell(&["partition"]).ends_with('*'),
            exclusive: cell(&["oversubscribe", "oversubs"]).to_lowercase().starts_with("exclusiv"),
            preempt_mode: PreemptMode::parse(cell(&["preempt_mode"])),
            ..Partition::default()
        };
        if !cell(&["cpus"]).is_empty() {
            let cpus = number(&["cpus"]).ok_or_else(|| {
                Error::input(format!("CPUS is \"{}\", not a number", cell(&["cpus"])))
            })?;
            let (gpus, types) = syntax::gres_gpus(cell(&["gres"]));
            let node = NodeGroup {
                features: syntax::split_list(cell(&[
                    "active_features",
                    "avail_features",
                    "avail_fe",
                ]))
                .map(String::from)
                .collect(),
                weight: number(&["weight"]).unwrap_or(1.0) as u32,
                ..NodeGroup::new(
                    cpus as i64 * 1000,
                    number(&["memory"]).unwrap_or(0.0) as i64,
                    gpus as u16,
                    &types.join("|"),
                )
            };
            problems.budget.spend(hosts.len(), line.len() - cell(&["nodelist"]).len())?;
            let is_least = ["cpus", "memory"].iter().any(|name| cell(&[name]).ends_with('+'));
            if is_least {
                let what = "with a size such as 32+, which is only that of its smallest node; nodes are made larger \
                            where a log shows more in use. List them with: sinfo --exact";
                problems.count(AT_LEAST, "row", what, line_number);
            }
            for host in &hosts {
                let known = config.nodes.entry(host.clone()).or_insert_with(|| node.clone());
                if !is_least || (known.cpu_milli, known.memory_mib) < (node.cpu_milli, node.memory_mib) {
                    *known = node.clone();
                }
            }
        }
        if partition.is_empty() {
            return Ok(());
        }
        config.accounting.partitions.insert(partition.to_owned(), described);
        config.members.entry(partition.to_owned()).or_default().extend(hosts);
        Ok(())
    })?;
    let problems = problems
        .finish(!config.members.is_empty() || !config.nodes.is_empty(), "nodes or partitions")?;
    Ok(Contents::new(Part::SlurmConfig(Box::new(config)), problems))
}
