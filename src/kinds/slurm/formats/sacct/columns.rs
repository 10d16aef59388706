//! The columns of `sacct` that are read, and the two headerless layouts in common use.

/// In lower case, in the order of `Column`.
pub const NAMES: [&str; 35] = [
    "jobid",
    "jobidraw",
    "user",
    "account",
    "partition",
    "qos",
    "submit",
    "eligible",
    "start",
    "end",
    "state",
    "timelimit",
    "timelimitraw",
    "elapsed",
    "elapsedraw",
    "nnodes",
    "allocnodes",
    "reqnodes",
    "ncpus",
    "alloccpus",
    "reqcpus",
    "reqmem",
    "reqtres",
    "alloctres",
    "reqgres",
    "allocgres",
    "nodelist",
    "flags",
    "reservation",
    "licenses",
    "submitline",
    "constraints",
    "jobname",
    "cluster",
    "suspended",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    JobId,
    JobIdRaw,
    User,
    Account,
    Partition,
    Qos,
    Submit,
    Eligible,
    Start,
    End,
    State,
    Timelimit,
    TimelimitRaw,
    Elapsed,
    ElapsedRaw,
    NNodes,
    AllocNodes,
    ReqNodes,
    NCpus,
    AllocCpus,
    ReqCpus,
    ReqMem,
    ReqTres,
    AllocTres,
    ReqGres,
    AllocGres,
    NodeList,
    Flags,
    Reservation,
    Licenses,
    SubmitLine,
    Constraints,
    /// The job's name stands before it in `NAMES`, and is not read.
    Cluster = 33,
    Suspended,
}

/// Those that the column mapper offers, as `sacct` spells them.
pub const MAPPED_FIELDS: [(&str, &str); 18] = [
    ("jobid", "JobID"),
    ("user", "User"),
    ("account", "Account"),
    ("partition", "Partition"),
    ("qos", "QOS"),
    ("submit", "Submit"),
    ("eligible", "Eligible"),
    ("start", "Start"),
    ("end", "End"),
    ("state", "State"),
    ("timelimit", "Timelimit"),
    ("timelimitraw", "TimelimitRaw"),
    ("nnodes", "NNodes"),
    ("ncpus", "NCPUS"),
    ("reqmem", "ReqMem"),
    ("alloctres", "AllocTRES"),
    ("nodelist", "NodeList"),
    ("constraints", "Constraints"),
];

/// As Open XDMoD collects it.
pub const XDMOD: &str = "jobid jobidraw cluster partition qos account group gid user uid submit eligible start end elapsed \
exitcode state nnodes ncpus reqcpus reqmem reqtres alloctres timelimit nodelist jobname";

/// As Sonar collects it on Norway's clusters.
pub const SONAR: &str = "jobid jobidraw user account state start end avecpu avediskread avediskwrite averss avevmsize \
elapsedraw exitcode layout maxrss maxvmsize mincpu reqcpus reqmem reqnodes reservation submit suspended systemcpu \
timelimitraw usercpu nodelist partition alloctres priority jobname";

/// Whether a line's cells are a header of `sacct`, and not of some other table of jobs.
pub fn is_header(names: &[String]) -> bool {
    const OWN: [&str; 7] =
        ["jobid", "jobidraw", "ncpus", "alloccpus", "reqcpus", "reqmem", "alloctres"];
    const FOREIGN: [&str; 8] =
        ["cpus", "cores", "gpus", "memory", "mem", "duration", "runtime", "nodes"];
    let count = |list: &[&str]| names.iter().filter(|name| list.contains(&name.as_str())).count();
    let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    count(&NAMES) >= 3 && count(&OWN) > 0 && count(&FOREIGN) == 0 && names.iter().all(is_plain)
}
