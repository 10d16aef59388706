//! What `sacctmgr -P show assoc` and `sacctmgr -P show qos` print.

use super::settings;
use super::syntax::{self, Tres};
use crate::model::Result;
use crate::model::slurm::{Association, Caps, Qos, SlurmConfig};
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexSet;

pub const ASSOCIATIONS: Format = Format {
    name: "sacctmgr-assoc",
    about: "The output of sacctmgr -P show assoc",
    role: Role::One("associations"),
    readers: &[
        Reader::Table { columns: &["account", "user", "share"], read: read_associations },
        Reader::Table { columns: &["account", "user", "fairshare"], read: read_associations },
    ],
};

pub const QOS: Format = Format {
    name: "sacctmgr-qos",
    about: "The output of sacctmgr -P show qos",
    role: Role::One("qos"),
    readers: &[
        Reader::Table { columns: &["name", "priority", "grptres"], read: read_qos },
        Reader::Table { columns: &["name", "priority", "preempt"], read: read_qos },
        Reader::Table { columns: &["name", "priority", "maxtrespu"], read: read_qos },
    ],
};

/// Limits that act at submission, or on time used. Jobs in a log have passed the first kind.
const UNMODELLED: [&str; 13] = [
    "GrpSubmit",
    "GrpWall",
    "GrpTRESMins",
    "GrpTRESRunMins",
    "MaxSubmit",
    "MaxSubmitPU",
    "MaxSubmitPA",
    "MaxTRES",
    "MaxTRESPerNode",
    "MaxTRESMins",
    "MaxWall",
    "GraceTime",
    "UsageThres",
];

fn caps(row: &Row, [jobs, tres]: [Column; 2]) -> Result<Caps> {
    let tres = Tres::parse(&row.text(tres))?;
    let scaled = [
        (row.number(jobs)?, 1.0),
        (tres.cpus, 1000.0),
        (tres.memory_mib, 1.0),
        (tres.gpus(), 1000.0),
        (tres.nodes, 1.0),
    ];
    Ok(scaled.map(|(cap, scale)| cap.filter(|cap| *cap >= 0.0).map(|cap| (cap * scale) as i64)))
}

/// Visits each row, and notes the limits that are set and not modelled.
fn read(
    table: &mut Table,
    mut add: impl FnMut(&Row, &mut SlurmConfig) -> Result<()>,
) -> Result<Contents> {
    let unmodelled = UNMODELLED.map(|name| (name, table.column(&name.to_lowercase())));
    let (mut config, mut ignored, mut problems) =
        (SlurmConfig::default(), IndexSet::new(), Problems::default());
    table.each(&mut problems, |row, _| {
        let set =
            unmodelled.iter().filter(|(_, column)| !matches!(&*row.text(*column), "" | "00:00:00"));
        ignored.extend(set.map(|(name, _)| name.to_string()));
        add(row, &mut config)
    })?;
    let mut problems = problems.finish(config.accounting != Default::default(), "rows")?;
    problems.extend(settings::ignored_note(ignored));
    Ok(Contents::new(Part::SlurmConfig(config), problems))
}

fn read_associations(table: &mut Table) -> Result<Contents> {
    let (shares, parent) =
        (table.either(&["share", "fairshare"]), table.either(&["par name", "parentname"]));
    let [account, user, priority, group_jobs, group_tres, max_jobs] =
        ["account", "user", "priority", "grpjobs", "grptres", "maxjobs"]
            .map(|name| table.column(name));
    read(table, |row, config| {
        let shares = if row.text(shares).eq_ignore_ascii_case("parent") {
            None
        } else {
            Some(row.number(shares)?.unwrap_or(1.0).max(0.0))
        };
        config.accounting.associations.push(Association {
            account: row.text(account).into(),
            user: row.text(user).into(),
            parent: row.text(parent).into(),
            shares,
            priority: row.amount(priority, 1.0)? as u32,
            group: caps(row, [group_jobs, group_tres])?,
            max_jobs: caps(row, [max_jobs, Column::MISSING])?[0],
        });
        Ok(())
    })
}

fn read_qos(table: &mut Table) -> Result<Contents> {
    let [name, priority, preempts, mode, flags, factor] =
        ["name", "priority", "preempt", "preemptmode", "flags", "usagefactor"]
            .map(|name| table.column(name));
    let [group, user, account] =
        [["grpjobs", "grptres"], ["maxjobspu", "maxtrespu"], ["maxjobspa", "maxtrespa"]]
            .map(|names| names.map(|name| table.column(name)));
    read(table, |row, config| {
        let mode = row.text(mode);
        let qos = Qos {
            priority: row.amount(priority, 1.0)? as u32,
            preempts: syntax::split_list(&row.text(preempts)).map(String::from).collect(),
            preempt_mode: (!mode.is_empty() && !mode.eq_ignore_ascii_case("cluster"))
                .then(|| settings::preempt_mode(&mode)),
            overrides_partition: row.text(flags).to_lowercase().contains("overpartqos"),
            usage_factor: row.number(factor)?.unwrap_or(1.0).max(0.0),
            caps: [caps(row, group)?, caps(row, user)?, caps(row, account)?],
        };
        config.accounting.qos.insert(row.text(name).into(), qos);
        Ok(())
    })
}
