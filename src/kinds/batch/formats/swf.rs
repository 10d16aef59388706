//! The Standard Workload Format of the Parallel Workloads Archive.

use crate::model::{
    Attempt, Clock, Cluster, Error, NewJob, Note, Outcome, Provenance, Result, Shape, Span, Time,
    TraceBuilder, Via, units,
};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role};
use std::sync::Arc;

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
/// Of any field; in seconds, 285 years.
const LARGEST: f64 = 9e9;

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

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut log, mut problems) = (Log::default(), Problems::default());
    let share_read = lines.share_read;
    lines.each(&mut problems, |line, number, problems| {
        if line.starts_with(';') {
            log.read_header(line);
            return Ok(());
        }
        log.trace.reserve_for_rest(share_read.get());
        log.read_job(line, number, problems)
    })?;
    let mut problems = problems.finish(!log.trace.is_empty(), "jobs")?;
    log.trace.rebase_unix_times();
    let cluster = log.size().map(Cluster::pool).unwrap_or_else(|| {
        let size = (log.trace.recorded.peak()[0] / 1000).max(log.widest);
        let processors = units::counted(size as f64, "processor");
        problems.push(Note::new("assumed-cluster", format!(
            "no MaxProcs header: assumed {processors}, the most in use at once. Set \"processors\" to change it"
        )));
        Cluster { provenance: Provenance::Assumed, ..Cluster::pool(size) }
    });
    let cluster = Cluster { pool_nodes: log.max_nodes, ..cluster };
    let (trace, cluster) = (log.trace.finish(), Some(Arc::new(cluster)));
    Ok(Contents::new(Part::Jobs { trace, policy: "easy", cluster }, problems))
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
        let mut fields = Fields { line, at: 0, read: 0 };
        let name = fields.text(0);
        let [submit, wait, runtime] =
            [fields.number(1)?, fields.number(2)?, fields.number(3)?].map(Time::seconds);
        let (allocated, requested) = (fields.number(4)?, fields.number(7)?);
        let limit = Time::seconds(fields.number(8)?);
        let outcome = match fields.number(10)? {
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
            problems.count("job-skipped", "job", why, number);
            return Ok(());
        }
        let estimate = if limit > Time::ZERO { limit } else { runtime };
        if runtime > estimate {
            problems.count(
                "past-time-limit",
                "job",
                "ran past the requested time; simulations stop them there",
                number,
            );
        }
        let user = Some(fields.text(11)).filter(|&user| user != "-1").unwrap_or("");
        let job = NewJob { name, user, submit, runtime: runtime.min(estimate), estimate };
        let job = self.trace.push(job, Shape::cpu_only(processors * 1000, 0));
        if wait >= Time::ZERO {
            let held = if allocated > 0 { allocated } else { requested };
            let span = Span::new(submit + wait, submit + wait + runtime);
            let attempt = Attempt::new(job, submit, span, outcome, Via::Recorded);
            self.trace.recorded.push_count_only(attempt, held * 1000);
        }
        self.widest = self.widest.max(processors);

        Ok(())
    }
}

/// A line's fields, to be asked for from left to right. One pass finds and parses them.
struct Fields<'a> {
    line: &'a str,
    at: usize,
    read: usize,
}

impl<'a> Fields<'a> {
    fn skip_while(&mut self, mut skips: impl FnMut(u8) -> bool) {
        while self.line.as_bytes().get(self.at).is_some_and(|&byte| skips(byte)) {
            self.at += 1;
        }
    }

    /// Goes to where the field begins.
    #[inline(always)]
    fn seek(&mut self, index: usize) -> usize {
        for _ in std::mem::replace(&mut self.read, index + 1)..index {
            self.skip_while(|byte| byte <= b' ');
            self.skip_while(|byte| byte > b' ');
        }
        self.skip_while(|byte| byte <= b' ');
        self.at
    }

    /// Empty past the line's end.
    #[inline(always)]
    fn text(&mut self, index: usize) -> &'a str {
        let from = self.seek(index);
        self.skip_while(|byte| byte > b' ');
        &self.line[from..self.at]
    }

    #[inline(always)]
    fn number(&mut self, index: usize) -> Result<i64> {
        let (from, mut value, mut is_plain) = (self.seek(index), 0i64, true);
        self.skip_while(|byte| {
            if byte > b' ' {
                is_plain &= byte.is_ascii_digit();
                value = value.wrapping_mul(10).wrapping_add((byte & 15).into());
            }
            byte > b' '
        });
        match &self.line.as_bytes()[from..self.at] {
            digits if is_plain && (1..=10).contains(&digits.len()) && value < LARGEST as i64 => {
                Ok(value)
            }
            b"-1" => Ok(-1),
            _ => other_number(&self.line[from..self.at], index),
        }
    }
}

/// Some logs write decimals; they are cut to whole seconds, as other simulators do.
fn other_number(text: &str, index: usize) -> Result<i64> {
    let field = || format!("field {} ({})", index + 1, FIELDS[index]);
    match text.parse::<f64>() {
        Ok(number) if number.abs() < LARGEST => Ok(number as i64),
        _ if text.is_empty() => Err(Error::input(format!("the line ends before {}", field()))),
        _ => Err(Error::input(format!("{} is \"{text}\", not a usable number", field()))),
    }
}
