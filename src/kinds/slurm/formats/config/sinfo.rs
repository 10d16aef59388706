//! What `sinfo` prints, delimited or in columns. Nodes repeat, once for each of their partitions.

use super::{settings, syntax};
use crate::model::slurm::{Partition, SlurmConfig};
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

fn cells(line: &str) -> Vec<&str> {
    match ['|', ';', '\t'].into_iter().find(|separator| line.contains(*separator)) {
        Some(separator) => line.split(separator).map(str::trim).collect(),
        None => line.split_whitespace().collect(),
    }
}

fn header(line: &str) -> Option<Vec<String>> {
    let line = line.to_ascii_lowercase();
    let names: Vec<String> = cells(&line).into_iter().map(String::from).collect();
    let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    (has(&["partition"])
        && has(&["nodelist", "hostnames"])
        && has(&["avail", "nodes", "cpus", "s:c:t"])
        && !has(&["jobid"]))
    .then_some(names)
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut config, mut names, mut problems) =
        (SlurmConfig::default(), Vec::new(), Problems::default());
    lines.each(&mut problems, |line, _, problems| {
        if let Some(header) = header(line) {
            names = header;
            return Ok(());
        }
        let cells = cells(line);
        // Titles and time stamps between listings have another number of cells.
        if names.is_empty() || cells.len() < names.len() - 1 || line.starts_with("t:") {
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
            exclusive: cell(&["oversubscribe"]).eq_ignore_ascii_case("exclusive"),
            preempt_mode: Some(cell(&["preempt_mode"]))
                .filter(|mode| !mode.is_empty())
                .map(settings::preempt_mode),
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
            config.nodes.extend(hosts.iter().map(|host| (host.clone(), node.clone())));
        }
        config.accounting.partitions.insert(partition.to_owned(), described);
        config.members.entry(partition.to_owned()).or_default().extend(hosts);
        Ok(())
    })?;
    let problems = problems.finish(!config.members.is_empty(), "partitions")?;
    Ok(Contents::new(Part::SlurmConfig(config), problems))
}
