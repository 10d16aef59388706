//! From a row's cells to a job record, and what to say when columns are missing or cut short.

use super::columns::Column::{self, *};
use super::columns::{MAPPED_FIELDS, NAMES};
use super::log::{Log, Record, UNLIMITED};
use super::measured::UseColumns;
use super::requests::Request;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::slurm::SACCT_COMMAND;
use crate::model::{Error, Note, Result, Time};
use crate::read::Contents;
use crate::read::problems::Problems;
use crate::read::values;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Old versions mark memory for each CPU by adding this to the number.
const PER_CPU_FLAG: f64 = 2_147_483_648.0;

/// All that `Cells::request` reads, and the partition, in which a request's shape is kept.
const OF_REQUEST: [Column; 12] = [
    ReqTres, AllocTres, NNodes, AllocNodes, ReqNodes, NCpus, AllocCpus, ReqCpus, ReqMem, ReqGres,
    AllocGres, Partition,
];

pub struct Dump {
    /// Each `Column` that it has, and where.
    positions: Vec<(usize, usize)>,
    truncated: BTreeSet<usize>,
    /// Whether some row was a step of a job, and whether some was not.
    has_steps: bool,
    has_jobs: bool,
    /// The seconds in a unit of an `Elapsed` that is a bare number, once `Start` and `End` have shown them.
    elapsed_unit: Option<f64>,
    log: Log,
    used: UseColumns,
    requests: KnownRequests,
}

/// A log repeats a few requests many times.
#[derive(Default)]
struct KnownRequests {
    /// Those of `OF_REQUEST` that the dump has.
    columns: Vec<Column>,
    /// By those cells, with a byte between them that no text has.
    by_cells: FxHashMap<Vec<u8>, Rc<Request>>,
    key: Vec<u8>,
}

impl KnownRequests {
    fn find(&mut self, row: &Cells) -> Result<Rc<Request>> {
        const MOST: usize = 10_000;
        self.key.clear();
        for &column in &self.columns {
            self.key.extend_from_slice(row.cells[column as usize].as_bytes());
            self.key.push(0xff);
        }
        if let Some(known) = self.by_cells.get(&self.key) {
            return Ok(known.clone());
        }
        if self.by_cells.len() >= MOST {
            self.by_cells.clear();
        }
        row.request().inspect(|new| _ = self.by_cells.insert(self.key.clone(), new.clone()))
    }
}

struct Cells<'a> {
    /// By `Column`; empty if missing or truncated.
    cells: [&'a str; NAMES.len()],
}

impl Dump {
    /// `names` are in lower case.
    pub fn new(names: &[String]) -> Dump {
        let find = |column| Some((column, names.iter().position(|name| name == NAMES[column])?));
        let columns = OF_REQUEST.into_iter().filter(|&it| find(it as usize).is_some()).collect();
        Dump {
            positions: (0..NAMES.len()).filter_map(find).collect(),
            truncated: BTreeSet::new(),
            has_steps: false,
            has_jobs: false,
            elapsed_unit: None,
            log: Log::default(),
            used: UseColumns::new(names),
            requests: KnownRequests { columns, ..KnownRequests::default() },
        }
    }

    pub fn reserve_for_rest(&mut self, share_read: f64) {
        self.log.dump.reserve_for_rest(share_read);
    }

    fn has(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| self.positions.iter().any(|own| own.0 == column as usize))
    }

    /// In `fixed` widths a final plus sign marks a cell that was cut.
    pub fn add(
        &mut self,
        cells: &[&str],
        fixed: bool,
        line: u64,
        problems: &mut Problems,
    ) -> Result<()> {
        let mut row = Cells { cells: [""; NAMES.len()] };
        for &(column, at) in &self.positions {
            row.cells[column] = cells.get(at).copied().unwrap_or_default();
        }
        let id = row.first(&[JobId, JobIdRaw]);
        if id.contains('.') || row.cells.iter().all(|cell| cell.is_empty()) {
            self.has_steps |= id.contains('.');
            self.log.add_step(id, self.used.of_step(id, cells, line, problems), line, problems);
            return Ok(());
        }
        self.has_jobs = true;
        if !id.starts_with(|c: char| c.is_ascii_digit()) && self.has(&[JobId, JobIdRaw]) {
            return Err(Error::input(format!("JobID is \"{id}\", not a job's number")));
        }
        for (column, cell) in
            row.cells.iter_mut().enumerate().filter(|(_, cell)| fixed && cell.ends_with('+'))
        {
            // A cut name still tells its kind apart, and a cut state still says enough.
            let is_usable = [JobId, User, Account, Partition, Qos, State, Flags, Cluster]
                .iter()
                .any(|&kept| kept as usize == column);
            self.truncated.extend(
                (column <= Constraints as usize
                    && column != State as usize
                    && column != Flags as usize)
                    .then_some(column),
            );
            *cell = if is_usable { cell.trim_end_matches('+') } else { "" };
        }
        let mut record = row.record(line, self.requests.find(&row)?)?;
        (record.name, record.measured) = (self.used.name(cells), self.used.read(cells));
        if let Some(count) = row.first(&[Elapsed]).parse().ok().filter(|count| *count >= 0.0) {
            record.elapsed =
                Time::checked(count * self.elapsed_unit(count, &record, line, problems));
        }
        self.log.add(record, line, problems)
    }

    /// `sacct` never prints a bare number there, so another program has put it: seconds, unless the
    /// dates show minutes or hours.
    fn elapsed_unit(
        &mut self,
        count: f64,
        record: &Record,
        line: u64,
        problems: &mut Problems,
    ) -> f64 {
        let by_dates = record.start.zip(record.end).map(|(start, end)| (end - start).as_seconds());
        if let (None, Some(seconds), 1.0..) = (self.elapsed_unit, by_dates, count) {
            let fits = |unit: &f64| (seconds / unit - count).abs() < 1.0;
            self.elapsed_unit = [1.0, 60.0, 3600.0].into_iter().find(fits);
        }
        let unit = self.elapsed_unit.unwrap_or(1.0);
        if !self.has(&[End]) {
            let what =
                "with a bare number for Elapsed, and no End to check it against; read as seconds";
            problems.count("elapsed-in-seconds", "job", what, line);
        }
        // Rounded minutes must not pass for a suspension.
        match by_dates {
            Some(seconds) if count > 0.0 && (seconds / unit - count).abs() < 1.0 => seconds / count,
            _ => unit,
        }
    }

    pub fn finish(mut self, problems: Problems) -> Result<Contents> {
        if self.has_steps && !self.has_jobs {
            return Err(Error::input(
                "every JobID has a point in it, which marks a step of a job. If a program wrote 7 as 7.0, save that column as text",
            ));
        }
        let needs: [(&str, &[Column]); 4] = [
            ("Submit", &[Submit, Eligible]),
            ("Start", &[Start]),
            ("End", &[End, Elapsed, ElapsedRaw]),
            ("NCPUS", &[NCpus, AllocCpus, ReqCpus, AllocTres, ReqTres]),
        ];
        let helpful: [(&str, &[Column]); 4] = [
            ("JobID", &[JobId, JobIdRaw]),
            ("Timelimit", &[Timelimit, TimelimitRaw]),
            ("AllocTRES (GPUs)", &[AllocTres, ReqTres, ReqGres, AllocGres]),
            ("NodeList", &[NodeList]),
        ];
        let lacking = |wanted: [(&'static str, &[Column]); 4]| {
            wanted
                .into_iter()
                .filter(|(_, any)| !self.has(any))
                .map(|need| need.0)
                .collect::<Vec<_>>()
        };
        let (missing, absent) = (lacking(needs), lacking(helpful));
        let spelt = |&column: &usize| {
            MAPPED_FIELDS
                .iter()
                .find(|field| field.0 == NAMES[column])
                .map_or(NAMES[column].replace("req", "Req").replace("tres", "TRES"), |field| {
                    field.1.into()
                })
        };
        let truncated: Vec<String> = self.truncated.iter().map(spelt).collect();
        self.log.dump.gpus_lost = self.truncated.contains(&(AllocTres as usize))
            || self.truncated.contains(&(ReqTres as usize));
        self.log.dump.lacks_waits = missing.contains(&"Submit");
        self.log.dump.logged.lacks_cpus = missing.contains(&"NCPUS");

        let faults = [
            ("has no column", [missing.clone(), absent].concat().join(", ")),
            ("has truncated cells in", truncated.join(", ")),
        ];
        let faults: Vec<String> = faults
            .into_iter()
            .filter(|fault| !fault.1.is_empty())
            .map(|(what, list)| format!("{what} {list}"))
            .collect();
        if faults.is_empty() {
            return self.log.finish(problems);
        }
        let verdict = if missing.is_empty() {
            "so a replay is less exact"
        } else {
            "so it cannot be replayed"
        };
        let message = format!(
            "the dump {}, {verdict}. Export it with: {SACCT_COMMAND}",
            faults.join(" and ")
        );
        self.log.dump.obstacle = (!missing.is_empty()).then(|| message.clone());
        let mut contents = self.log.finish(problems)?;
        contents.problems.push(Note::new("incomplete-dump", message));
        Ok(contents)
    }
}

impl<'a> Cells<'a> {
    fn first(&self, columns: &[Column]) -> &'a str {
        columns
            .iter()
            .map(|&column| self.cells[column as usize])
            .find(|cell| !cell.is_empty())
            .unwrap_or_default()
    }

    /// `None` for a cell that is empty or says that there is no value.
    #[inline]
    fn parse<T>(
        &self,
        column: Column,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let cell = self.cells[column as usize];
        if cell.is_empty()
            || ["unknown", "none", "partition_limit", "invalid"]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(cell))
        {
            return Ok(None);
        }
        parse(cell).map(Some).ok_or_else(|| self.refuse(column, wanted))
    }

    #[cold]
    fn refuse(&self, column: Column, wanted: &str) -> Error {
        let (name, cell) = (NAMES[column as usize], self.cells[column as usize]);
        Error::input(format!("{name} is \"{cell}\", not {wanted}"))
    }

    /// A date, or Unix seconds as `SLURM_TIME_FORMAT=%s` prints them.
    fn time(&self, column: Column) -> Result<Option<Time>> {
        self.parse(column, values::WANTED_DATE, |cell| {
            // A fraction is a spreadsheet's count of days.
            let seconds =
                cell.as_bytes().get(4).is_none_or(|&byte| byte != b'-').then(|| cell.parse().ok());
            let whole = seconds.flatten().filter(|seconds: &f64| seconds.fract() == 0.0);
            whole.map_or_else(|| values::date(cell), Time::checked)
        })
    }

    fn duration(&self, clock: Column, raw: Column, raw_seconds: f64) -> Result<Option<Time>> {
        let unlimited = |cell: &str| {
            ["unlimited", "infinite"]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(cell))
                .then_some(UNLIMITED)
        };
        let spelt = self.parse(clock, "a duration", |cell| {
            values::clock_duration(cell).or_else(|| unlimited(cell))
        })?;
        let in_units = |cell: &str| {
            cell.parse::<f64>()
                .ok()
                .filter(|count| *count >= 0.0)
                .map(|count| Time::from_seconds(count * raw_seconds))
        };
        Ok(spelt
            .or(self.parse(raw, "a number", |cell| in_units(cell).or_else(|| unlimited(cell)))?))
    }

    /// The first of the columns that holds a count above zero. A pending job's nodes may be a range.
    fn count(&self, columns: &[Column]) -> Result<Option<f64>> {
        for &column in columns {
            if let Some(count @ 1.0..) =
                self.parse(column, "a count", |cell| syntax::count(cell.split(['-']).next()?))?
            {
                return Ok(Some(count));
            }
        }
        Ok(None)
    }

    /// For the whole job. `n` and `c` at the end mean for each node and for each CPU.
    fn requested_memory(&self, nodes: f64, cpus: f64) -> Result<Option<f64>> {
        self.parse(ReqMem, "an amount of memory", |cell| {
            let mib = syntax::mebibytes(cell.trim_end_matches(['n', 'c', 'N', 'C', '?']))?;
            Some(match cell.to_ascii_lowercase().chars().last() {
                _ if mib >= PER_CPU_FLAG => (mib - PER_CPU_FLAG) * cpus,
                Some('n') => mib * nodes,
                Some('c') => mib * cpus,
                _ => mib,
            })
        })
    }

    fn request(&self) -> Result<Rc<Request>> {
        let text = |column: Column| self.cells[column as usize];
        let (mut asked, mut given) = (Tres::parse(text(ReqTres))?, Tres::parse(text(AllocTres))?);
        given.nodes = given.nodes.or(self.count(&[NNodes, AllocNodes, ReqNodes])?);
        given.cpus = given.cpus.or(self.count(&[NCpus, AllocCpus])?);
        asked.cpus = asked.cpus.or(self.count(&[ReqCpus])?);
        let (nodes, cpus) =
            (given.nodes.or(asked.nodes).unwrap_or(1.0), given.cpus.or(asked.cpus).unwrap_or(1.0));
        asked.memory_mib = asked
            .memory_mib
            .filter(|&mib| mib < PER_CPU_FLAG)
            .or(self.requested_memory(nodes, cpus)?);
        given.memory_mib = given.memory_mib.filter(|&mib| mib < PER_CPU_FLAG);
        if asked.gpus().is_none() {
            // The GRES columns of old versions count for each node.
            let listed = Some(self.first(&[ReqGres, AllocGres])).filter(|list| !list.is_empty());
            let (gpus, types) = listed.map(syntax::gres_gpus).unwrap_or_default();
            asked.set("gres/gpu", gpus * nodes);
            asked.gpu_types = if text(ReqGres).is_empty() { Vec::new() } else { types };
        }
        Ok(Request::new(asked, given))
    }

    fn record(&self, line: u64, request: Rc<Request>) -> Result<Record<'a>> {
        let text = |column: Column| self.cells[column as usize];
        let submit = self.time(Submit)?;
        // Many jobs are eligible, and start, in the second of their submission.
        let later =
            |column| if text(column) == text(Submit) { Ok(submit) } else { self.time(column) };
        Ok(Record {
            id: Some(self.first(&[JobId, JobIdRaw]))
                .filter(|id| !id.is_empty())
                .map_or_else(|| format!("line {line}").into(), Into::into),
            cluster: text(Cluster),
            user: text(User),
            account: text(Account),
            partition: text(Partition),
            qos: text(Qos),
            state: text(State),
            node_list: text(NodeList),
            constraints: text(Constraints),
            reservation: text(Reservation),
            licences: text(Licenses),
            submit_line: text(SubmitLine),
            backfilled: text(Flags).contains("SchedBack"),
            submit,
            eligible: later(Eligible)?,
            held: text(Eligible).eq_ignore_ascii_case("unknown"),
            start: later(Start)?,
            end: self.time(End)?,
            elapsed: self.duration(Elapsed, ElapsedRaw, 1.0)?,
            suspended: self.parse(Suspended, "a duration", |cell| {
                cell.parse()
                    .map_or_else(|_| values::clock_duration(cell), Time::checked)
                    .filter(|&time| time >= Time::ZERO)
            })?,
            limit: self.duration(Timelimit, TimelimitRaw, 60.0)?,
            request,
            name: "",
            measured: Default::default(),
        })
    }
}
