//! Partitions, reservations, QOS and associations as JSON, from `slurmrestd` or `--json`. Each is
//! written out as the command's text, so that one reader decides what a setting means.

use super::{conf, sacctmgr};
use crate::kinds::slurm::formats::sacct::json::{number, text};
use crate::model::Result;
use crate::read::json::Document;
use crate::read::lines::Lines;
use crate::read::table::Table;
use crate::read::{Contents, Format, Part, Reader, Role};
use serde_json::Value;
use std::cell::Cell;

pub const PARTITIONS: Format = Format {
    name: "scontrol-partitions-json",
    about: "Slurm's partitions, from scontrol show partitions --json or slurmrestd",
    role: Role::One("partitions"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["partitions", "job_factor"]),
        read: |document| read_records(document, "partitions", PARTITION_KEYS),
    }],
};

pub const RESERVATIONS: Format = Format {
    name: "scontrol-reservations-json",
    about: "Slurm's reservations, from scontrol show reservations --json or slurmrestd",
    role: Role::Many("reservations"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["reservations", "last_update"]),
        read: |document| read_records(document, "reservations", RESERVATION_KEYS),
    }],
};

pub const QOS: Format = Format {
    name: "sacctmgr-qos-json",
    about: "Slurm's qualities of service, from sacctmgr --json show qos or slurmrestd",
    role: Role::Many("qos"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["qos", "usage_threshold"]),
        read: |document| read_table(document, "qos", QOS_COLUMNS, sacctmgr::read_qos),
    }],
};

pub const ASSOCIATIONS: Format = Format {
    name: "sacctmgr-assoc-json",
    about: "Slurm's associations, from sacctmgr --json show assoc or slurmrestd",
    role: Role::Many("associations"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["associations", "shares_raw"]),
        read: |document| {
            read_table(document, "associations", ASSOCIATION_COLUMNS, sacctmgr::read_associations)
        },
    }],
};

/// Its name in the text, its path in the JSON, and how it is written. Empty text is not set.
type Field = (&'static str, &'static str, fn(&Value) -> String);

const PARTITION_KEYS: &[Field] = &[
    ("PartitionName", "/name", plain),
    ("Nodes", "/nodes/configured", plain),
    ("State", "/partition/state", plain),
    ("PriorityTier", "/priority/tier", plain),
    ("PriorityJobFactor", "/priority/job_factor", plain),
    ("DefaultTime", "/defaults/time", minutes),
    ("DefMemPerCPU", "/defaults/partition_memory_per_cpu", plain),
    ("MaxTime", "/maximums/time", minutes),
    ("MaxNodes", "/maximums/nodes", plain),
    ("MinNodes", "/minimums/nodes", plain),
    ("MaxCPUsPerNode", "/maximums/cpus_per_node", plain),
    ("MaxCPUsPerSocket", "/maximums/cpus_per_socket", plain),
    ("OverTimeLimit", "/maximums/over_time_limit", plain),
    ("GraceTime", "/grace_time", plain),
    ("QOS", "/qos/assigned", plain),
    ("TRESBillingWeights", "/tres/billing_weights", plain),
    ("PreemptMode", "/preempt_mode", |modes| plain(modes).replace("DISABLED", "OFF")),
    ("LLN", "/flags", |flags| if has_word(flags, "LLN") { "YES".into() } else { String::new() }),
    ("OverSubscribe", "", sharing),
];

const RESERVATION_KEYS: &[Field] = &[
    ("ReservationName", "/name", plain),
    ("StartTime", "/start_time", plain),
    ("EndTime", "/end_time", plain),
    ("Nodes", "/node_list", plain),
    ("TRES", "/tres", plain),
    ("Flags", "/flags", plain),
];

const QOS_COLUMNS: &[Field] = &[
    ("Name", "/name", plain),
    ("Priority", "/priority", plain),
    ("Flags", "/flags", qos_flags),
    ("Preempt", "/preempt/list", plain),
    // DISABLED is what the text calls `cluster`.
    ("PreemptMode", "/preempt/mode", plain),
    ("PreemptExemptTime", "/preempt/exempt_time", seconds),
    ("GraceTime", "/limits/grace_time", seconds),
    ("UsageFactor", "/usage_factor", plain),
    ("UsageThres", "/usage_threshold", plain),
    ("LimitFactor", "/limits/factor", plain),
    ("MinPrioThres", "/limits/min/priority_threshold", plain),
    ("MinTRES", "/limits/min/tres/per/job", plain),
    ("GrpJobs", "/limits/max/active_jobs/count", plain),
    ("GrpJobsAccrue", "/limits/max/active_jobs/accruing", plain),
    ("GrpSubmit", "/limits/max/jobs/count", plain),
    ("GrpTRES", "/limits/max/tres/total", plain),
    ("GrpTRESMins", "/limits/max/tres/minutes/total", plain),
    ("GrpTRESRunMins", "/limits/max/tres/minutes/per/qos", plain),
    ("GrpWall", "/limits/max/wall_clock/per/qos", minutes),
    ("MaxWall", "/limits/max/wall_clock/per/job", minutes),
    ("MaxTRES", "/limits/max/tres/per/job", plain),
    ("MaxTRESPerNode", "/limits/max/tres/per/node", plain),
    ("MaxTRESMins", "/limits/max/tres/minutes/per/job", plain),
    ("MaxJobsPU", "/limits/max/jobs/active_jobs/per/user", plain),
    ("MaxJobsPA", "/limits/max/jobs/active_jobs/per/account", plain),
    ("MaxJobsAccruePU", "/limits/max/accruing/per/user", plain),
    ("MaxJobsAccruePA", "/limits/max/accruing/per/account", plain),
    ("MaxSubmitPU", "/limits/max/jobs/per/user", plain),
    ("MaxSubmitPA", "/limits/max/jobs/per/account", plain),
    ("MaxTRESPU", "/limits/max/tres/per/user", plain),
    ("MaxTRESPA", "/limits/max/tres/per/account", plain),
    ("MaxTRESRunMinsPU", "/limits/max/tres/minutes/per/user", plain),
    ("MaxTRESRunMinsPA", "/limits/max/tres/minutes/per/account", plain),
];

const ASSOCIATION_COLUMNS: &[Field] = &[
    ("Cluster", "/cluster", plain),
    ("Account", "/account", plain),
    ("User", "/user", plain),
    ("Partition", "/partition", plain),
    ("ParentName", "/parent_account", plain),
    ("Share", "/shares_raw", |shares| match shares.as_i64() {
        Some(SHARES_OF_PARENT) => "parent".into(),
        _ => plain(shares),
    }),
    ("Priority", "/priority", plain),
    ("MinPrioThres", "/min/priority_threshold", plain),
    ("GrpJobs", "/max/jobs/per/count", plain),
    ("GrpJobsAccrue", "/max/jobs/per/accruing", plain),
    ("GrpSubmit", "/max/jobs/per/submitted", plain),
    ("GrpTRES", "/max/tres/total", plain),
    ("GrpTRESMins", "/max/tres/group/minutes", plain),
    ("GrpTRESRunMins", "/max/tres/group/active", plain),
    ("GrpWall", "/max/per/account/wall_clock", minutes),
    ("MaxJobs", "/max/jobs/active", plain),
    ("MaxJobsAccrue", "/max/jobs/accruing", plain),
    ("MaxSubmit", "/max/jobs/total", plain),
    ("MaxTRES", "/max/tres/per/job", plain),
    ("MaxTRESPerNode", "/max/tres/per/node", plain),
    ("MaxTRESMins", "/max/tres/minutes/per/job", plain),
    ("MaxWall", "/max/jobs/per/wall_clock", minutes),
];

const SHARES_OF_PARENT: i64 = 0x7fff_ffff;

fn has_keys(head: &str, keys: [&str; 2]) -> bool {
    keys.iter().all(|key| head.contains(&format!("\"{key}\"")))
}

fn has_word(list: &Value, word: &str) -> bool {
    plain(list).split(',').any(|own| own.eq_ignore_ascii_case(word))
}

/// Text, a number, an amount of a TRES, or a list of any of them.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        _ if value["count"].is_number() => {
            let name = [text(&value["type"]), text(&value["name"])].join("/");
            format!("{}={}", name.trim_end_matches('/'), value["count"])
        }
        _ => number(value).map(|number| number.to_string()).unwrap_or_default(),
    }
}

fn clock(seconds: Option<f64>) -> String {
    let spelled = |all: u64| format!("{}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60);
    seconds.map(|seconds| spelled(seconds as u64)).unwrap_or_default()
}

fn seconds(value: &Value) -> String {
    clock(number(value))
}

fn minutes(value: &Value) -> String {
    clock(number(value).map(|minutes| minutes * 60.0))
}

/// The others differ from the text's only in case and underscores.
fn qos_flags(flags: &Value) -> String {
    plain(flags)
        .replace("OVERRIDE_PARTITION_QOS", "OverPartQOS")
        .replace("MAXIMUM_NODE", "MaxNodes")
        .replace("MINIMUM_NODE", "MinNodes")
        .replace('_', "")
}

/// Newer versions have the text's words, and older ones a number of jobs.
fn sharing(partition: &Value) -> String {
    let (words, counted) = (&partition["partition"], &partition["maximums"]["oversubscribe"]);
    match number(&counted["jobs"]) {
        _ if has_word(&words["exclusive"], "NODE") => "EXCLUSIVE".into(),
        None => plain(&words["oversubscribe"]),
        Some(0.0) => "EXCLUSIVE".into(),
        Some(jobs) if has_word(&counted["flags"], "force") => format!("FORCE:{jobs}"),
        Some(1.0) => "NO".into(),
        Some(jobs) => format!("YES:{jobs}"),
    }
}

/// The fields of each item in the document's list, as text.
fn rows(document: Document, list: &str, fields: &[Field]) -> Result<Vec<Vec<String>>> {
    let all: Value = document.parse()?;
    let row = |item: &Value| {
        let cell = |(_, path, write): &Field| item.pointer(path).map(write).unwrap_or_default();
        fields.iter().map(cell).collect()
    };
    Ok(all[list].as_array().into_iter().flatten().map(row).collect())
}

fn read_records(document: Document, list: &str, fields: &[Field]) -> Result<Contents> {
    let (rows, mut written) = (rows(document, list, fields)?, String::new());
    if rows.is_empty() {
        return Ok(Contents::new(Part::SlurmConfig(Box::default()), Vec::new()));
    }
    for row in rows {
        for (field, cell) in fields.iter().zip(row).filter(|(_, cell)| !cell.is_empty()) {
            let word = cell.replace(|c: char| c.is_whitespace() || c == '#', "_");
            written += &format!("{}={word} ", field.0);
        }
        written.push('\n');
    }
    conf::read(&mut Lines::new(&mut written.as_bytes(), 0, &Cell::new(0.0))).map(without_lines)
}

fn read_table(
    document: Document,
    list: &str,
    fields: &[Field],
    read: fn(&mut Table) -> Result<Contents>,
) -> Result<Contents> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(fields.iter().map(|field| field.0))?;
    for row in rows(document, list, fields)? {
        csv.write_record(row)?;
    }
    csv.flush()?;
    read(&mut Table::new(&mut csv.get_ref().as_slice(), b',', 0, None)?).map(without_lines)
}

/// They would be lines of the text, which the user never sees.
fn without_lines(mut contents: Contents) -> Contents {
    for problem in &mut contents.problems {
        problem.line = None;
    }
    contents
}
