//! What `sacctmgr -P show assoc` and `sacctmgr -P show qos` print.

use super::syntax;
use crate::model::slurm::Measure::{self, *};
use crate::model::slurm::Scope::{self, *};
use crate::model::slurm::{Association, Limit, PreemptMode, Qos, SlurmConfig};
use crate::model::{Result, Time};
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Part, Reader, Role, values};

pub const ASSOCIATIONS: Format = Format {
    name: "sacctmgr-assoc",
    about: "The output of sacctmgr -P show assoc",
    role: Role::Many("associations"),
    readers: &[
        Reader::Table { columns: &["account", "user", "share"], read: read_associations },
        Reader::Table { columns: &["account", "user", "fairshare"], read: read_associations },
    ],
};

pub const QOS: Format = Format {
    name: "sacctmgr-qos",
    about: "The output of sacctmgr -P show qos",
    role: Role::Many("qos"),
    readers: &[
        Reader::Table { columns: &["name", "priority", "grptres"], read: read_qos },
        Reader::Table { columns: &["name", "priority", "preempt"], read: read_qos },
        Reader::Table { columns: &["name", "priority", "maxtrespu"], read: read_qos },
    ],
};

/// A column with limits: its names, whose jobs it adds up, what it measures, and how it is written.
type LimitColumn = (&'static [&'static str], Scope, Measure, Written);

#[derive(Clone, Copy)]
enum Written {
    Jobs,
    Duration,
    Tres,
}

const ACCRUAL_PER_USER: &[&str] = &["maxjobsaccruepu", "maxjobsaccrueperuser", "maxjobsaccrue"];

const LIMITS: [LimitColumn; 19] = [
    (&["grpjobs"], Group, Held, Written::Jobs),
    (&["grpjobsaccrue"], Group, Accruing, Written::Jobs),
    (&["grptres"], Group, Held, Written::Tres),
    (&["grptresmins"], Group, MinutesUsed, Written::Tres),
    (&["grptresrunmins"], Group, MinutesAhead, Written::Tres),
    (&["grpwall"], Group, MinutesUsed, Written::Duration),
    (&["maxjobspu", "maxjobsperuser", "maxjobs"], User, Held, Written::Jobs),
    (ACCRUAL_PER_USER, User, Accruing, Written::Jobs),
    (&["maxtrespu", "maxtresperuser"], User, Held, Written::Tres),
    (&["maxtresrunminspu"], User, MinutesAhead, Written::Tres),
    (&["maxjobspa", "maxjobsperaccount"], Account, Held, Written::Jobs),
    (&["maxjobsaccruepa", "maxjobsaccrueperaccount"], Account, Accruing, Written::Jobs),
    (&["maxtrespa", "maxtresperaccount"], Account, Held, Written::Tres),
    (&["maxtresrunminspa"], Account, MinutesAhead, Written::Tres),
    (&["maxtres", "maxtresperjob"], Job, Held, Written::Tres),
    (&["maxtrespernode"], Job, EachNode, Written::Tres),
    (&["maxtresmins"], Job, MinutesAhead, Written::Tres),
    (&["maxwall"], Job, MinutesAhead, Written::Duration),
    (&["mintres"], Job, Least, Written::Tres),
];

/// Jobs in a log have passed the limits on submission.
const UNMODELLED: [&str; 5] =
    ["GrpSubmit", "MaxSubmit", "MaxSubmitPU", "MaxSubmitPA", "UsageThres"];
/// The flags of a QOS that change scheduling and are not modelled.
const UNMODELLED_FLAGS: [&str; 4] =
    ["NoDecay", "Relative", "EnforceUsageThreshold", "UsageFactorSafe"];

/// Visits each row with its limits, and notes those that are set and not modelled.
fn read(
    table: &mut Table,
    mut add: impl FnMut(&Row, Vec<Limit>, &mut SlurmConfig) -> Result<()>,
) -> Result<Contents> {
    let unmodelled = UNMODELLED.map(|name| (name, table.column(&name.to_lowercase())));
    let columns = LIMITS.map(|(names, ..)| table.either(names));
    let (mut config, mut problems) = (SlurmConfig::default(), Problems::default());
    let named: Vec<&str> =
        table.header().iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    let all: Vec<Column> = named.iter().map(|name| table.column(name)).collect();
    let line = |cells: Vec<String>| cells.join("|") + "\n";
    let plain = |cell: &str| cell.replace(['|', '\n', '"'], " ");
    let mut text = line(named.into_iter().map(plain).collect());
    table.each(&mut problems, |row, _| {
        let set = unmodelled.iter().filter(|(_, column)| !row.text(*column).is_empty());
        config.unmodelled.extend(set.map(|(name, _)| name.to_string()));
        let mut limits = Vec::new();
        for (&column, (_, scope, measure, written)) in columns.iter().zip(LIMITS) {
            let amounts = match written {
                Written::Jobs => {
                    Vec::from_iter(row.number(column)?.map(|jobs| (String::new(), jobs)))
                }
                Written::Duration => Vec::from_iter(
                    duration(row, column)?.map(|time| (String::new(), time.as_seconds() / 60.0)),
                ),
                Written::Tres => syntax::tres_list(&row.text(column))?,
            };
            for (tres, amount) in amounts.into_iter().filter(|item| item.1 >= 0.0) {
                if tres.is_empty() || syntax::is_simulated(&tres) {
                    limits.push(Limit { scope, measure, tres, amount: amount.min(1e15) });
                } else {
                    config.unmodelled.insert(format!("limits on {tres}"));
                }
            }
        }
        add(row, limits, &mut config)?;
        text += &line(all.iter().map(|&column| plain(&row.text(column))).collect());
        Ok(())
    })?;
    let problems = problems.finish(config.accounting != Default::default(), "rows")?;
    Ok(Contents::new(Part::SlurmConfig(Box::new(config)), problems).with_text(text))
}

fn duration(row: &Row, column: Column) -> Result<Option<Time>> {
    match &*row.text(column).to_ascii_lowercase() {
        "" | "-1" | "unlimited" | "infinite" => Ok(None),
        text => {
            values::clock_duration(text).map(Some).ok_or_else(|| row.refuse(column, "a duration"))
        }
    }
}

pub fn read_associations(table: &mut Table) -> Result<Contents> {
    let (shares, parent) =
        (table.either(&["share", "fairshare"]), table.either(&["par name", "parentname"]));
    let [cluster, account, user, partition, priority, threshold] =
        ["cluster", "account", "user", "partition", "priority", "minpriothres"]
            .map(|name| table.column(name));
    read(table, |row, limits, config| {
        let shares = match row.text(shares).eq_ignore_ascii_case("parent") {
            true => None,
            false => Some(row.number(shares)?.unwrap_or(1.0).max(0.0)),
        };
        config.accounting.associations.push(Association {
            cluster: row.text(cluster).into(),
            account: row.text(account).into(),
            user: row.text(user).into(),
            partition: row.text(partition).into(),
            parent: parent.exists().then(|| row.text(parent).into()),
            shares,
            priority: row.amount(priority, 1.0)? as u32,
            least_priority_to_book: row.number(threshold)?.map(|least| least as u32),
            limits,
            exported_usage: None,
        });
        Ok(())
    })
}

pub fn read_qos(table: &mut Table) -> Result<Contents> {
    let [
        name,
        priority,
        preempts,
        mode,
        exempt,
        grace,
        flags,
        usage_factor,
        limit_factor,
        threshold,
    ] = [
        "name",
        "priority",
        "preempt",
        "preemptmode",
        "preemptexempttime",
        "gracetime",
        "flags",
        "usagefactor",
        "limitfactor",
        "minpriothres",
    ]
    .map(|name| table.column(name));
    let shows_accrual = table.either(ACCRUAL_PER_USER).exists();
    read(table, |row, limits, config| {
        config.shows_accrual = Some(shows_accrual);
        let qos = Qos {
            priority: row.amount(priority, 1.0)? as u32,
            preempts: syntax::split_list(&row.text(preempts)).map(String::from).collect(),
            preempt_mode: PreemptMode::parse(&row.text(mode)),
            preempt_exempt: duration(row, exempt)?,
            grace: duration(row, grace)?.unwrap_or_default(),
            flags: syntax::split_list(&row.text(flags)).map(str::to_ascii_lowercase).collect(),
            usage_factor: row.number(usage_factor)?.map(|factor| factor.clamp(0.0, 1e6)),
            limit_factor: row.number(limit_factor)?.filter(|&factor| factor > 0.0),
            least_priority_to_book: row.number(threshold)?.map(|least| least as u32),
            limits,
        };
        let unmodelled =
            UNMODELLED_FLAGS.iter().filter(|flag| qos.has_flag(&flag.to_ascii_lowercase()));
        config.unmodelled.extend(unmodelled.map(|flag| format!("the QOS flag {flag}")));
        if row.text(mode).to_ascii_lowercase().contains("within") {
            config.unmodelled.insert("PreemptMode=WITHIN".into());
        }
        config.accounting.qos.insert(row.text(name).into(), qos);
        Ok(())
    })
}
