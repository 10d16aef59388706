//! The Standard Workload Format of the Parallel Workloads Archive.

use crate::model::{
    Attempt, Clock, Cluster, Error, JobId, JobState, NewJob, Note, Outcome, Provenance, Result,
    Shape, ShapeId, Span, Time, TraceBuilder, Via, units,
};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role, cut_off};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "swf",
    about: "A batch log in the Standard Workload Format",
    role: Role::Whole,
    readers: &[Reader::Lines { matches, read }],
};

/// A line has at least so many fields.
const WIDTH: usize = 18;
/// Those that are read.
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
    numbers.count() >= WIDTH || header(line.trim()).is_some_and(|(key, _)| key == "maxprocs")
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
    /// By number of processors, which is quicker to look up than a whole shape.
    shapes: FxHashMap<i64, ShapeId>,
    /// Jobs that were preempted have a line for each part, beside the one for the whole.
    has_summaries: bool,
    /// By name, those that have only parts: the job, and when its last part ended.
    in_parts: FxHashMap<String, (JobId, Time)>,
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut log, mut problems) = (Log::default(), Problems::default());
    let (share_read, mut last) = (lines.share_read, (String::new(), 0));
    lines.each(&mut problems, |line, number, problems| {
        if line.starts_with(';') {
            log.read_header(line);
            return Ok(());
        }
        line.clone_into(&mut last.0);
        last.1 = number;
        log.trace.reserve_for_rest(share_read.get());
        log.read_job(line, number, problems)
    })?;
    let mut problems = problems.finish(!log.trace.is_empty(), "jobs")?;
    let is_short = last.0.starts_with(|c: char| c.is_ascii_digit())
        && last.0.split_whitespace().count() < WIDTH;
    problems.extend(cut_off::of_log(lines, is_short.then_some(last.1)));
    log.trace.rebase_unix_times();
    let cluster = log.size().map(Cluster::pool).unwrap_or_else(|| {
        let size = (log.trace.recorded.peak()[0] / 1000).max(log.shapes.keys().copied().fold(0, i64::max));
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
        self.has_summaries |=
            line.to_lowercase().split_whitespace().collect::<String>() == ";preemption:double";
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
        let status = fields.number(10)?;
        let outcome = match status {
            0 | 4 => Outcome::Failed,
            2 => Outcome::Suspended,
            5 => Outcome::Cancelled,
            _ => Outcome::Completed,
        };
        let held = 1000 * if allocated > 0 { allocated } else { requested };
        let is_part = (2..=4).contains(&status);
        if is_part && let Some((job, ended)) = self.in_parts.get_mut(name) {
            // A later part waits from the end of the one before.
            let start = *ended + wait.max(Time::ZERO);
            let span = Span::new(start, start + runtime.max(Time::ZERO));
            self.trace.lengthen(*job, span.length());
            self.trace.set_state(*job, Some(JobState::of(outcome)));
            let attempt = Attempt::new(*job, *ended, span, outcome, Via::Recorded);
            self.trace.recorded.push_count_only(attempt, held.max(0));
            *ended = span.to.min(Time::from_seconds(LARGEST));
            return Ok(());
        }
        if is_part && (self.has_summaries || self.trace.last_name() == Some(name)) {
            problems.count(
                "partial-run",
                "line",
                "skipped: part of a job that another line sums up",
                number,
            );
            return Ok(());
        }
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
        let new_shape = || self.trace.shape(Shape::cpu_only(processors * 1000, 0));
        let shape = *self.shapes.entry(processors).or_insert_with(new_shape);
        let job = self.trace.push_shaped(job, shape);
        if runtime > estimate {
            self.trace.set_state(job, Some(JobState::Timeout));
        } else if outcome != Outcome::Completed {
            self.trace.set_state(job, Some(JobState::of(outcome)));
        }
        if is_part {
            self.in_parts.insert(name.to_owned(), (job, submit + wait.max(Time::ZERO) + runtime));
        }
        if wait >= Time::ZERO {
            let span = Span::new(submit + wait, submit + wait + runtime);
            let attempt = Attempt::new(job, submit, span, outcome, Via::Recorded);
            self.trace.recorded.push_count_only(attempt, held);
        }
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
