//! The Standard Workload Format of the Parallel Workloads Archive.

use super::lines::Lines;
use super::problems::Problems;
use super::{Format, Reader, Role};
use crate::model::{
    Allocation, Attempt, Clock, Cluster, Dataset, Error, NewJob, Note, Outcome, Provenance, Result,
    Shape, Span, Time, TraceBuilder, Via, units,
};
use std::rc::Rc;

pub const FORMAT: Format = Format {
    name: "swf",
    about: "A batch log in the Standard Workload Format",
    role: Role::Whole,
    readers: &[Reader::Lines { matches, read }],
};

/// The fields that are read; a line has 18 or more.
const FIELDS: [&str; 12] = [
    "job number",
    "submit time",
    "wait time",
    "run time",
    "allocated processors",
    "CPU time",
    "used memory",
    "requested processors",
    "requested time",
    "requested memory",
    "status",
    "user",
];
const MAX_PROCESSORS: f64 = 1e9;

fn matches(line: &str) -> bool {
    let numbers = line.split_ascii_whitespace().take_while(|field| field.parse::<f64>().is_ok());
    numbers.count() >= 18 || header(line.trim()).is_some_and(|(key, _)| key == "maxprocs")
}

fn header(line: &str) -> Option<(String, f64)> {
    let (key, value) = line.strip_prefix(';')?.split_once(':')?;
    Some((key.trim().to_lowercase(), value.split_whitespace().next()?.parse().ok()?))
}

#[derive(Default)]
struct Log {
    trace: TraceBuilder,
    max_procs: Option<i64>,
    max_nodes: Option<i64>,
    widest: i64,
}

fn read(lines: &mut Lines) -> Result<Dataset> {
    let (mut log, mut problems) = (Log::default(), Problems::default());
    lines.each(&mut problems, |line, number, problems| {
        if line.starts_with(';') {
            log.read_header(line);
            return Ok(());
        }
        log.read_job(line, number, problems)
    })?;
    let mut problems = problems.finish(!log.trace.is_empty(), "jobs")?;
    log.trace.rebase_unix_times();
    let cluster = log.size().map(Cluster::pool).unwrap_or_else(|| {
        let size = (log.trace.recorded.peak()[0] / 1000).max(log.widest);
        let processors = units::counted(size as f64, "processor");
        problems.push(Note::new(format!(
            "no MaxProcs header: assumed {processors}, the most in use at once. Set \"processors\" to change it"
        )));
        Cluster { provenance: Provenance::Assumed, ..Cluster::pool(size) }
    });
    let cluster = Cluster { pool_nodes: log.max_nodes, ..cluster };
    let (trace, cluster) = (Some(log.trace.finish()), Some(Rc::new(cluster)));
    Ok(Dataset { trace, cluster, policy: Some("easy"), problems, ..Dataset::default() })
}

impl Log {
    fn size(&self) -> Option<i64> {
        self.max_procs.or(self.max_nodes)
    }

    fn read_header(&mut self, line: &str) {
        let Some((key, value)) = header(line) else { return };
        let size = (1.0..=MAX_PROCESSORS).contains(&value).then_some(value as i64);
        match key.as_str() {
            "maxprocs" => self.max_procs = self.max_procs.or(size),
            "maxnodes" => self.max_nodes = self.max_nodes.or(size),
            "unixstarttime" if value > 0.0 => {
                self.trace.clock = Clock::Dated(Time::from_seconds(value))
            }
            _ => {}
        }
    }

    fn read_job(&mut self, line: &str, number: u64, problems: &mut Problems) -> Result<()> {
        let mut fields = [""; FIELDS.len()];
        fields.iter_mut().zip(line.split_ascii_whitespace()).for_each(|(slot, text)| *slot = text);
        let field =
            |index: usize| whole_number(fields[index]).ok_or_else(|| bad_field(&fields, index));
        let [submit, wait, runtime] = [field(1)?, field(2)?, field(3)?].map(Time::seconds);
        let (allocated, requested, limit) = (field(4)?, field(7)?, Time::seconds(field(8)?));
        let outcome = match field(10)? {
            0 => Outcome::Failed,
            5 => Outcome::Cancelled,
            _ => Outcome::Completed,
        };
        let processors = if requested > 0 { requested } else { allocated };
        let skipped = match () {
            _ if submit < Time::ZERO => Some("skipped: no submit time"),
            _ if runtime <= Time::ZERO => Some("skipped: no run time"),
            _ if processors <= 0 => Some("skipped: no processors"),
            _ if allocated.max(requested) > self.size().unwrap_or(MAX_PROCESSORS as i64) => {
                Some("skipped: more processors than the machine has")
            }
            _ => None,
        };
        if let Some(why) = skipped {
            problems.count("job", why, number);
            return Ok(());
        }
        let estimate = if limit > Time::ZERO { limit } else { runtime };
        if runtime > estimate {
            problems.count(
                "job",
                "ran past the requested time; simulations stop them there",
                number,
            );
        }
        let user = if fields[11] == "-1" { "" } else { fields[11] };
        let job =
            NewJob { name: fields[0], user, submit, runtime: runtime.min(estimate), estimate };
        let job = self.trace.push(job, Shape::cpu_only(processors * 1000, 0));
        if wait >= Time::ZERO {
            let held = if allocated > 0 { allocated } else { requested };
            let span = Span::new(submit + wait, submit + wait + runtime);
            let attempt = Attempt::new(job, submit, span, outcome, Via::Recorded);
            self.trace.recorded.push(attempt, &[Allocation::new(0, held * 1000, 0)]);
        }
        self.widest = self.widest.max(processors);

        Ok(())
    }
}

/// Some logs write decimals; they are cut to whole seconds, as other simulators do.
fn whole_number(text: &str) -> Option<i64> {
    let number = text.parse::<i32>().map(f64::from).or_else(|_| text.parse()).ok()?;
    (number.abs() < 9e9).then_some(number as i64)
}

#[cold]
fn bad_field(fields: &[&str], index: usize) -> Error {
    Error::input(match fields[index] {
        "" => format!("the line ends before field {} ({})", index + 1, FIELDS[index]),
        text => {
            format!("field {} ({}) is \"{text}\", not a usable number", index + 1, FIELDS[index])
        }
    })
}
