//! The queue as `squeue` prints it, with any columns, delimited or aligned.

use super::json::{number, text};
use super::log::{Log, Record, UNLIMITED};
use super::requests::Request;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::slurm::{Listed, Queue};
use crate::model::{Error, JobState, Result, Time};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role, values};
use serde_json::Value;
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "squeue",
    about: "Slurm's queue, from squeue with any columns",
    role: Role::Many("jobs"),
    readers: &[Reader::Lines { matches: |line| Header::of(line).is_some(), read }],
};

/// Free text may hold `|`, so it comes last.
pub const COMMAND: &str =
    "TZ=UTC squeue -a -o '%i|%u|%a|%P|%q|%T|%V|%S|%M|%l|%D|%C|%m|%b|%v|%W|%Q|%E|%N|%r|%f|%j'";

const STATE: &[&str] = &["STATE", "ST"];
const PLACE_OR_REASON: &str = "NODELIST(REASON)";
/// `squeue -l` cuts its own header short.
const LIMIT: &[&str] = &["TIME_LIMIT", "TIME_LIMI", "TIMELIMIT"];
pub const SUBMIT_TIME: &str = "SUBMIT_TIME";
pub const TIME_LIMIT: &str = LIMIT[0];
pub const CPUS: &str = "CPUS";
/// What describes a job, each in all its spellings.
const NEEDED: [&[&str]; 8] = [
    &["USER"],
    &["PARTITION"],
    &[SUBMIT_TIME],
    &["START_TIME"],
    LIMIT,
    &[CPUS, "TRES_ALLOC"],
    &["MIN_MEMORY", "TRES_ALLOC"],
    &["TRES_PER_NODE", "GRES", "TRES_ALLOC"],
];

struct Header {
    names: Vec<String>,
    /// `None` for columns aligned with spaces.
    separator: Option<char>,
}

impl Header {
    fn of(line: &str) -> Option<Header> {
        const OWN: [&str; 7] =
            ["ST", PLACE_OR_REASON, "REASON", "START_TIME", SUBMIT_TIME, TIME_LIMIT, "TIME"];
        const OF_LOGS: [&str; 6] = ["SUBMIT", "START", "END", "ELAPSED", "NCPUS", "ALLOCTRES"];
        if !line.contains("JOBID") {
            return None;
        }
        let separator = ['|', '\t', ';', ','].into_iter().find(|&mark| line.contains(mark));
        let header = Header { names: split(line, separator), separator };
        let has = |names: &[&str]| header.position(names).is_some();
        (has(&["JOBID"]) && has(STATE) && has(&OWN) && !has(&OF_LOGS)).then_some(header)
    }

    fn position(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|own| own == name))
    }

    /// A reason, a constraint or a job's name may hold the separator.
    fn cells(&self, line: &str) -> Result<Vec<String>> {
        let (mut cells, wanted) = (split(line, self.separator), self.names.len());
        let mut join = |from: usize, count: usize| {
            let mark = self.separator.unwrap_or(' ').to_string();
            let joined = cells.drain(from..from + count).collect::<Vec<_>>().join(&mark);
            cells.insert(from, joined);
        };
        let words = split(line, self.separator);
        let reason = words.iter().skip(wanted - 1).position(|word| word.starts_with('('));
        let mut count = words.len();
        if let (Some(offset), PLACE_OR_REASON) = (reason, self.names[wanted - 1].as_str()) {
            join(wanted - 1 + offset, count - (wanted - 1 + offset));
            count = wanted + offset;
        }
        if count < wanted {
            return Err(Error::input(format!("fewer cells than the header's {wanted}")));
        }
        let features = self
            .position(&["FEATURES"])
            .filter(|&at| self.separator == Some('|') && words[at] != "(null)");
        join(features.or(self.position(&["NAME"])).unwrap_or(wanted - 1), 1 + count - wanted);
        Ok(cells)
    }
}

fn split(line: &str, separator: Option<char>) -> Vec<String> {
    match separator {
        None => line.split_whitespace().map(String::from).collect(),
        Some('|') => line.split('|').map(|cell| cell.trim().to_owned()).collect(),
        Some(mark) => {
            let cells = crate::read::table::cells(line, mark as u8);
            cells.iter().map(|cell| cell.trim().to_owned()).collect()
        }
    }
}

struct Row<'a> {
    header: &'a Header,
    cells: Vec<String>,
}

impl Row<'_> {
    /// Empty where Slurm says that there is no value.
    fn text(&self, names: &[&str]) -> &str {
        let cell = self.header.position(names).map_or("", |at| &self.cells[at]);
        if ["(null)", "N/A", "NOT_SET", "INVALID", "Unknown"].contains(&cell) { "" } else { cell }
    }

    fn parse<T>(
        &self,
        names: &[&str],
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let cell = self.text(names);
        let refusal = || Error::input(format!("{} is \"{cell}\", not {wanted}", names[0]));
        if cell.is_empty() { Ok(None) } else { parse(cell).map(Some).ok_or_else(refusal) }
    }

    /// `MIN_MEMORY` is read as for each node; `queue_join` tells where it is for each CPU.
    fn asked(&self) -> Result<Tres> {
        let count =
            |name| self.parse(&[name], "a count", |cell| syntax::count(cell.split('-').next()?));
        let mut asked = Tres::parse(self.text(&["TRES_ALLOC"]))?;
        // For a job that asks for tasks, only this column estimates how many nodes they need.
        asked.nodes = count("NODES")?.or(asked.nodes);
        let nodes = asked.nodes.unwrap_or(1.0);
        asked.cpus = asked.cpus.or(count(CPUS)?).or(Some(nodes));
        let memory = self.parse(&["MIN_MEMORY"], "an amount of memory", syntax::mebibytes)?;
        asked.memory_mib = asked.memory_mib.or(memory.map(|mib| mib * nodes));
        if asked.gpus().is_none() {
            let (gpus, types) = syntax::gres_gpus(self.text(&["TRES_PER_NODE", "GRES"]));
            asked.set("gres/gpu", gpus * nodes);
            asked.gpu_types = types;
        }
        Ok(asked)
    }

    fn add_to(&self, log: &mut Log, line: u64, problems: &mut Problems) -> Result<()> {
        let id = self.text(&["JOBID"]);
        if !id.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(Error::input(format!("JOBID is \"{id}\", not a job's number")));
        }
        let Some(is_running) = is_running(self.text(STATE)) else { return Ok(()) };
        let either = self.text(&[PLACE_OR_REASON]);
        let (node_list, reason) = match either.strip_prefix('(') {
            Some(reason) => ("", reason.strip_suffix(')').unwrap_or(reason)),
            None if either.is_empty() => (self.text(&["NODELIST"]), self.text(&["REASON"])),
            None => (either, ""),
        };
        let node_list = if is_running { node_list } else { "" };
        let date = |name| self.parse(&[name], values::WANTED_DATE, syntax::instant);
        let listed = Listed {
            is_running,
            reason: reason.to_owned(),
            dependency: self.text(&["DEPENDENCY"]).to_owned(),
            start: date("START_TIME")?,
            elapsed: self.parse(&["TIME"], "a duration", values::clock_duration)?,
            hosts: syntax::host_list(node_list, &mut problems.budget)?,
        };
        let start = listed.start.filter(|_| is_running);
        let record = Record {
            id: id.into(),
            name: self.text(&["NAME"]),
            user: self.text(&["USER"]),
            account: self.text(&["ACCOUNT"]),
            partition: self.text(&["PARTITION"]),
            qos: self.text(&["QOS"]),
            state: if start.is_some() { "RUNNING" } else { "PENDING" },
            node_list,
            constraints: self.text(&["FEATURES"]),
            reservation: self.text(&["RESERVATION"]),
            licences: self.text(&["LICENSES"]),
            submit: date(SUBMIT_TIME)?,
            held: reason.starts_with("JobHeld") || reason.starts_with("Dependency"),
            start,
            elapsed: listed.elapsed,
            limit: self.parse(LIMIT, "a duration", |cell| {
                values::clock_duration(cell).or((cell == "UNLIMITED").then_some(UNLIMITED))
            })?,
            request: Request::new(self.asked()?, Tres::default()),
            ..Record::default()
        };
        log.add(record, line, problems)?;
        log.dump.queue.get_or_insert_default().add(id, listed);
        Ok(())
    }
}

/// `None` for a job that is over, or is leaving its nodes.
fn is_running(state: &str) -> Option<bool> {
    match (state, JobState::parse(state)) {
        ("CG" | "COMPLETING" | "COMPLETI", _) => None,
        ("CF" | "CONFIGURING" | "CONFIGUR", _)
        | (_, Some(JobState::Running | JobState::Suspended)) => Some(true),
        (_, Some(state)) if state.ending().is_some() => None,
        _ => Some(false),
    }
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut header, mut log, mut problems) = (None, Log::default(), Problems::default());
    let mut has_rows = false;
    lines.each(&mut problems, |line, number, problems| {
        match (Header::of(line), &header) {
            (Some(found), _) => header = Some(found),
            (None, Some(header)) => {
                has_rows = true;
                Row { header, cells: header.cells(line)? }.add_to(&mut log, number, problems)?
            }
            (None, None) => {}
        }
        Ok(())
    })?;
    let header = header.ok_or_else(|| Error::input("it has no header"))?;
    let queue: &mut Queue = log.dump.queue.get_or_insert_default();
    let lacks = NEEDED.iter().filter(|names| header.position(names).is_none());
    (queue.only_adds, queue.lacks) = (true, lacks.map(|names| names[0]).collect());
    queue.has_totals = header.position(&["TRES_ALLOC"]).is_some();
    // An empty queue is an answer too, and so is one whose jobs are all leaving.
    let is_sound = !log.dump.is_empty() || !has_rows || !problems.has_unreadable();
    let problems = problems.finish(is_sound, "jobs")?;
    Ok(Contents::new(Part::JobLog(Arc::new(log.dump)), problems))
}

/// What a job of `squeue --json` has beyond its record.
pub fn listed_in_json(job: &Value) -> Listed {
    let start = number(&job["start_time"]).filter(|seconds| (1.0..4.29e9).contains(seconds));
    Listed {
        is_running: is_running(text(&job["job_state"])) == Some(true),
        reason: text(&job["state_reason"]).to_owned(),
        dependency: text(&job["dependency"]).to_owned(),
        start: start.map(Time::from_seconds),
        ..Listed::default()
    }
}
