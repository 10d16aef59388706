//! Nodes, partitions, reservations, QOS, associations and shares as JSON, from `slurmrestd` or `--json`.
//! Each is written out as the command's text, so that one reader decides what a setting means.

use super::{conf, sacctmgr, sshare};
use crate::kinds::slurm::formats::sacct::json::{number, text};
use crate::model::{Error, Note, Result};
use crate::read::json::Document;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Part, Reader, Role};
use serde_json::Value;
use std::cell::Cell;

pub const NODES: Format = Format {
    name: "scontrol-nodes-json",
    about: "Slurm's nodes, from scontrol show nodes --json or slurmrestd",
    role: Role::One("nodes"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["nodes", "real_memory"]),
        read: read_nodes,
    }],
};

pub const PARTITIONS: Format = Format {
    name: "scontrol-partitions-json",
    about: "Slurm's partitions, from scontrol show partitions --json or slurmrestd",
    role: Role::One("partitions"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["partitions", "job_factor"]),
        read: read_partitions,
    }],
};

pub const RESERVATIONS: Format = Format {
    name: "scontrol-reservations-json",
    about: "Slurm's reservations, from scontrol show reservations --json or slurmrestd",
    role: Role::Many("reservations"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["reservations", "last_update"]),
        read: |document| read_records(&list(document, "/reservations")?, RESERVATION_KEYS),
    }],
};

pub const QOS: Format = Format {
    name: "sacctmgr-qos-json",
    about: "Slurm's qualities of service, from sacctmgr --json show qos or slurmrestd",
    role: Role::Many("qos"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["qos", "usage_threshold"]),
        read: |document| read_table(document, "/qos", QOS_COLUMNS, sacctmgr::read_qos),
    }],
};

pub const ASSOCIATIONS: Format = Format {
    name: "sacctmgr-assoc-json",
    about: "Slurm's associations, from sacctmgr --json show assoc or slurmrestd",
    role: Role::Many("associations"),
    readers: &[Reader::Json {
        matches: |head| has_keys(head, ["associations", "shares_raw"]),
        read: |document| {
            read_table(document, "/associations", ASSOCIATION_COLUMNS, sacctmgr::read_associations)
        },
    }],
};

pub const SHARES: Reader = Reader::Json {
    matches: |head| has_keys(head, ["shares", "effective_usage"]),
    read: |document| read_table(document, "/shares/shares", SHARE_COLUMNS, sshare::read),
};

/// Its name in the text, its path in the JSON, and how it is written. Empty text is not set.
type Field = (&'static str, &'static str, fn(&Value) -> String);

const NODE_KEYS: &[Field] = &[
    ("NodeName", "/name", plain),
    ("CPUTot", "/cpus", positive),
    ("CPUEfctv", "/effective_cpus", positive),
    ("RealMemory", "/real_memory", plain),
    ("MemSpecLimit", "/specialized_memory", plain),
    ("Gres", "/gres", plain),
    ("CfgTRES", "/tres", plain),
    ("Features", "/features", plain),
    ("ActiveFeatures", "/active_features", plain),
    ("Weight", "/weight", plain),
    ("Partitions", "/partitions", plain),
    // Before 23.02 the flags have a key of their own.
    ("State", "", |node| {
        [&node["state"], &node["state_flags"]].map(plain).join(",").replace(',', "+")
    }),
    ("Since", "/reason_changed_at", positive),
    ("Version", "/version", plain),
];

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
    ("LLN", "/flags", |flags| yes_if(flags, "LLN")),
    ("Default", "/flags", |flags| yes_if(flags, "DEFAULT")),
    ("Exclusive", "/partition/exclusive", plain),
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
    ("Share", "/shares_raw", shares),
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

const SHARE_COLUMNS: &[Field] = &[
    ("Account", "", |row| plain(&row[if is_user(row) { "parent" } else { "name" }])),
    ("User", "", |row| if is_user(row) { plain(&row["name"]) } else { String::new() }),
    ("ParentName", "/parent", plain),
    ("Partition", "/partition", plain),
    ("RawShares", "/shares", shares),
    ("RawUsage", "/usage", |usage| usage.as_f64().map(|all| all.to_string()).unwrap_or_default()),
];

fn is_user(row: &Value) -> bool {
    has_word(&row["type"], "USER")
}

fn shares(value: &Value) -> String {
    const OF_PARENT: f64 = 0x7fff_ffff as f64;
    if number(value) == Some(OF_PARENT) { "parent".into() } else { plain(value) }
}

fn has_keys(head: &str, keys: [&str; 2]) -> bool {
    keys.iter().all(|key| head.contains(&format!("\"{key}\"")))
}

fn has_word(list: &Value, word: &str) -> bool {
    plain(list).split(',').any(|own| own.eq_ignore_ascii_case(word))
}

fn yes_if(flags: &Value, flag: &str) -> String {
    if has_word(flags, flag) { "YES".into() } else { String::new() }
}

/// 0 stands for unknown.
fn positive(value: &Value) -> String {
    number(value).filter(|&amount| amount > 0.0).map_or_else(String::new, |_| plain(value))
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

/// From 26.05 there are the text's words, and the number of jobs is always 0. Before, 0 is exclusive.
fn sharing(partition: &Value) -> String {
    let (words, counted) = (&partition["partition"], &partition["maximums"]["oversubscribe"]);
    match number(&counted["jobs"]) {
        _ if words["oversubscribe"].is_string() => plain(&words["oversubscribe"]),
        None => String::new(),
        Some(0.0) => "EXCLUSIVE".into(),
        Some(jobs) if has_word(&counted["flags"], "force") => format!("FORCE:{jobs}"),
        Some(1.0) => "NO".into(),
        Some(jobs) => format!("YES:{jobs}"),
    }
}

/// The items at a path of the document.
fn list(document: Document, path: &str) -> Result<Vec<Value>> {
    let mut all: Value = document.parse()?;
    Ok(all.pointer_mut(path).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default())
}

fn cells(item: &Value, fields: &[Field]) -> impl Iterator<Item = String> {
    fields.iter().map(|(_, path, write)| item.pointer(path).map(write).unwrap_or_default())
}

fn read_nodes(document: Document) -> Result<Contents> {
    let (mut nodes, mut problems) = (list(document, "/nodes")?, Problems::default());
    nodes.retain(|node| {
        let has_cpus = ["cpus", "effective_cpus"].iter().any(|key| number(&node[key]) > Some(0.0));
        let is_whole = has_cpus && !text(&node["name"]).is_empty();
        if !is_whole {
            problems.unreadable(Error::input("a node lacks its name or its CPUs"), 0);
        }
        is_whole
    });
    let problems = problems.finish(!nodes.is_empty(), "nodes")?;
    let mut contents = read_records(&nodes, NODE_KEYS)?;
    contents.problems.extend(problems);
    Ok(contents)
}

fn read_partitions(document: Document) -> Result<Contents> {
    let partitions = list(document, "/partitions")?;
    let mut contents = read_records(&partitions, PARTITION_KEYS)?;
    if partitions.iter().any(|partition| partition["preempt_mode"].is_null()) {
        let cause = "before Slurm 26.05, a partition's JSON lacks its PreemptMode, LLN and ExclusiveUser. \
                     If you set any of them, give the text of: scontrol -a show partitions";
        contents.problems.push(Note::new("incomplete-partitions", cause));
    }
    Ok(contents)
}

fn read_records(items: &[Value], fields: &[Field]) -> Result<Contents> {
    if items.is_empty() {
        return Ok(Contents::new(Part::SlurmConfig(Box::default()), Vec::new()));
    }
    let mut written = String::new();
    for row in items.iter().map(|item| cells(item, fields)) {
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
    path: &str,
    fields: &[Field],
    read: fn(&mut Table) -> Result<Contents>,
) -> Result<Contents> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(fields.iter().map(|field| field.0))?;
    for item in list(document, path)? {
        csv.write_record(cells(&item, fields))?;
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
