//! Delimited text, with columns found by name in any order and letter case.

use super::problems::Problems;
use crate::model::{Error, Result, Time};
use csv::{ByteRecord, ReaderBuilder};
use std::borrow::Cow;
use std::io::{BufRead, Read, Take};

/// The largest count or amount in a cell; sums of a million of them still fit 64 bits.
const MAX_AMOUNT: f64 = 1e12;
const MAX_ROW_BYTES: u64 = 16 << 20;
const TOTALS: [&str; 4] = ["total", "totals", "total:", "grand total"];

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn names(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_lowercase()).collect()
}

/// A line's cells, unquoted.
pub fn cells(line: &str, separator: u8) -> Vec<String> {
    let first = reader(line.as_bytes(), separator).into_records().next();
    first.and_then(|record| record.ok()).iter().flatten().map(String::from).collect()
}

/// A line's cells as column names: trimmed, and in lower case.
pub fn header_names(line: &str, separator: u8) -> Vec<String> {
    cells(line, separator).iter().map(|cell| cell.trim().to_lowercase()).collect()
}

/// Whether two column names differ only in spaces and underscores.
pub fn same_words(a: &str, b: &str) -> bool {
    let is_kept = |byte: &u8| !b" _".contains(byte);
    a.bytes().filter(is_kept).eq(b.bytes().filter(is_kept))
}

/// A column's position, if the table has it. Cells of a missing column are empty.
#[derive(Clone, Copy)]
pub struct Column(Option<usize>);

impl Column {
    pub const MISSING: Column = Column(None);

    pub fn exists(self) -> bool {
        self.0.is_some()
    }
}

pub struct Table<'a> {
    reader: csv::Reader<Take<&'a mut dyn BufRead>>,
    header: Vec<String>,
    separator: u8,
    lines_above: u64,
    /// The first column that may hold line breaks without quotes, and whether the last column may.
    unquoted: Option<(usize, bool)>,
    /// The line that was read to see where a row ends.
    ahead: Option<ByteRecord>,
}

impl<'a> Table<'a> {
    /// `names_given` are the columns of a table that has no header.
    pub fn new(
        text: &'a mut dyn BufRead,
        separator: u8,
        lines_above: u64,
        names_given: Option<Vec<String>>,
    ) -> Result<Table<'a>> {
        let reader = reader(text.take(MAX_ROW_BYTES), separator);
        let mut table = Table {
            reader,
            header: names_given.unwrap_or_default(),
            separator,
            lines_above,
            unquoted: None,
            ahead: None,
        };
        if table.header.is_empty() {
            let mut record = ByteRecord::new();
            table.next(&mut record)?;
            table.header = names(&record);
        }
        Ok(table)
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn column(&self, name: &str) -> Column {
        let exact = self.header.iter().position(|other| other == name);
        Column(exact.or_else(|| self.header.iter().position(|other| same_words(other, name))))
    }

    /// The column with the first of these names that the table has.
    pub fn either(&self, names: &[&str]) -> Column {
        Column(names.iter().find_map(|name| self.column(name).0))
    }

    /// For a program that writes line breaks and separators into these columns without quoting them.
    pub fn expect_raw_text_in(&mut self, names: &[&str]) {
        let columns = || names.iter().filter_map(|name| self.column(name).0);
        let ends_rows = columns().any(|column| column + 1 == self.header.len());
        self.unquoted = columns().min().filter(|&first| first > 0).map(|first| (first, ends_rows));
    }

    /// Visits each row but empty ones, repeats of the header and a closing row of totals. A row
    /// that `visit` refuses is counted and skipped.
    pub fn each(
        &mut self,
        problems: &mut Problems,
        mut visit: impl FnMut(&Row, &mut Problems) -> Result<()>,
    ) -> Result<()> {
        let mut record = ByteRecord::new();
        let named =
            self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let mut take = |table: &Table, record: &ByteRecord, problems: &mut Problems| {
            let line = table.line_of(record);
            problems.budget.add_row();
            let mut beyond = record.iter().skip(table.header.len());
            let visited = match record.len() < named || beyond.any(|c| !c.trim_ascii().is_empty()) {
                true => Err(Error::input(format!(
                    "{} cells where the header has {named}",
                    record.len()
                ))),
                false => visit(&Row { table, record, line }, problems),
            };
            visited.unwrap_or_else(|error| problems.unreadable(error, line));
        };
        let mut totals = None;
        while self.next_row(&mut record)? {
            let cells = || record.iter().map(<[u8]>::trim_ascii);
            let repeats_header =
                cells().zip(&self.header).all(|(c, name)| c.eq_ignore_ascii_case(name.as_bytes()));
            let Some(first) = cells().find(|cell| !cell.is_empty() && !repeats_header) else {
                continue;
            };
            // With a row below it, it was only a job or a node of that name.
            if let Some(held) = totals.take() {
                take(self, &held, problems);
            }
            match TOTALS.iter().any(|word| first.eq_ignore_ascii_case(word.as_bytes())) {
                true => totals = Some(record.clone()),
                false => take(self, &record, problems),
            }
        }
        if let Some(totals) = totals {
            problems.count(
                "totals-row",
                "row",
                "at the end skipped: it holds totals",
                self.line_of(&totals),
            );
        }
        Ok(())
    }

    fn line_of(&self, record: &ByteRecord) -> u64 {
        self.lines_above + record.position().map_or(0, csv::Position::line)
    }

    /// With raw text, a row goes on until a line has all the cells that stand before that text.
    fn next_row(&mut self, record: &mut ByteRecord) -> Result<bool> {
        let Some((raw, ends_rows)) = self.unquoted else { return self.next(record) };
        match self.ahead.take() {
            Some(line) => *record = line,
            None if self.next(record)? => {}
            None => return Ok(false),
        }
        let (width, mut line) = (self.header.len(), ByteRecord::new());
        let mut cells: Vec<Vec<u8>> = record.iter().map(Vec::from).collect();
        while self.next(&mut line)? {
            let begins_row =
                line.len() > raw && line[0].first().is_some_and(u8::is_ascii_alphanumeric);
            if begins_row
                || cells.len() <= raw
                || (cells.len() >= width && line.len() == 1 && !ends_rows)
            {
                self.ahead = Some(line);
                break;
            }
            // The line's first cell is more of the text, which nothing reads.
            cells.extend(line.iter().skip(1).map(Vec::from));
        }
        if cells.len() > width {
            cells.drain(raw..raw + cells.len() - width);
        }
        record.clear();
        record.extend(cells);
        Ok(true)
    }

    fn next(&mut self, record: &mut ByteRecord) -> Result<bool> {
        let first = self.reader.position().line();
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        let read = self.reader.read_byte_record(record);
        let refuse = |cause: &str| Error::input(cause).at_line(self.lines_above + first);
        if self.reader.get_ref().limit() == 0 {
            return Err(refuse("the row is longer than 16 MiB, or a quote is never closed"));
        }
        if self.reader.position().line() > first + 1 && self.swallows_rows(record) {
            return Err(refuse("a quote is not closed, and takes in the rows below it"));
        }
        read.map_err(|error| refuse(&error.to_string()))
    }

    /// A quoted cell may hold line breaks, but not a line with as many cells as a row.
    fn swallows_rows(&self, record: &ByteRecord) -> bool {
        let mut lines = record.iter().flat_map(|cell| cell.split(|&byte| byte == b'\n').skip(1));
        lines.any(|line| line.split(|&byte| byte == self.separator).count() >= self.header.len())
    }
}

pub struct Row<'a, 'b> {
    table: &'a Table<'b>,
    record: &'a ByteRecord,
    pub line: u64,
}

impl Row<'_, '_> {
    pub fn text(&self, column: Column) -> Cow<'_, str> {
        let cell = column.0.and_then(|index| self.record.get(index)).unwrap_or_default();
        super::lines::text_of(cell.trim_ascii())
    }

    /// The spaces before the cell's text.
    pub fn indentation(&self, column: Column) -> usize {
        let cell = column.0.and_then(|index| self.record.get(index)).unwrap_or_default();
        cell.len() - cell.trim_ascii_start().len()
    }

    pub fn refuse(&self, column: Column, wanted: &str) -> Error {
        let name = column.0.map_or("", |index| &self.table.header[index]);
        Error::input(format!("{name} is \"{}\", not {wanted}", self.text(column)))
    }

    /// `None` for an empty cell.
    pub fn number(&self, column: Column) -> Result<Option<f64>> {
        let mut text = self.text(column);
        if text.is_empty() {
            return Ok(None);
        }
        // Spreadsheets that separate with semicolons write decimal commas.
        if self.table.separator == b';' {
            let may_be_thousands = |(whole, rest): (&str, &str)| {
                whole.len() <= 3 && !["", "0"].contains(&whole) && rest.len() == 3
            };
            if text.split_once('.').is_some_and(may_be_thousands) {
                return Err(self.refuse(
                    column,
                    "clear: beside semicolons its point could mark thousands or decimals",
                ));
            }
            text = text.replace(',', ".").into();
        }
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        number.map(Some).ok_or_else(|| self.refuse(column, "a number"))
    }

    /// The cell times `scale`, rounded; 0 for an empty cell.
    pub fn amount(&self, column: Column, scale: f64) -> Result<i64> {
        match self.number(column)?.unwrap_or(0.0) * scale {
            amount @ 0.0..=MAX_AMOUNT => Ok(amount.round() as i64),
            _ => Err(self.refuse(column, "an amount that a machine could have")),
        }
    }

    /// A whole number up to `max`; 0 for an empty cell.
    pub fn count(&self, column: Column, max: u16) -> Result<u16> {
        let number = self.number(column)?.unwrap_or(0.0);
        match number.fract() == 0.0 && (0.0..=f64::from(max)).contains(&number) {
            true => Ok(number as u16),
            false => Err(self.refuse(column, &format!("a whole number from 0 to {max}"))),
        }
    }

    pub fn seconds(&self, column: Column) -> Result<Option<Time>> {
        let time = |seconds| {
            Time::checked(seconds).ok_or_else(|| self.refuse(column, "a time in seconds"))
        };
        self.number(column)?.map(time).transpose()
    }

    /// The items of a list such as `T4|V100`.
    pub fn list(&self, column: Column) -> Vec<String> {
        let text = self.text(column);
        text.split('|').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
    }
}
