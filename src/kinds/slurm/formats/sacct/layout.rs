//! Cuts `sacct`'s text into cells: at any delimiter, or at the widths that the dashes under the header give.

use super::columns::{SONAR, XDMOD, is_header};
use super::realign::{is_valid, realign};
use super::row::Dump;
use crate::model::{Error, Result};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, cut_off};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::rc::Rc;

/// Free text may hold line breaks; a row that is still short after so many lines is given up.
const MAX_JOINED_LINES: u64 = 1000;
const MAX_ROW_BYTES: usize = 1 << 20;
const USUAL_CELLS: usize = 32;

enum Cut {
    At(Rc<str>),
    /// The first character of each column.
    Widths(Vec<usize>),
}

struct Layout {
    names: Vec<String>,
    cut: Cut,
    /// The line that the layout was found in is a job.
    headerless: bool,
}

fn split<'a>(line: &'a str, delimiter: &str) -> Vec<Cow<'a, str>> {
    // A spreadsheet quotes the cells that hold its separator; sacct never starts a cell with a quote.
    let is_quoted = line.starts_with('"')
        || (line.contains('"') && delimiter != "|" && line.contains(&format!("{delimiter}\"")));
    match *delimiter.as_bytes() {
        [separator] if is_quoted => {
            crate::read::table::cells(line, separator).into_iter().map(Cow::Owned).collect()
        }
        [separator] => {
            let (mut cells, mut from) = (Vec::with_capacity(USUAL_CELLS), 0);
            for at in memchr::memchr_iter(separator, line.as_bytes()) {
                cells.push(Cow::Borrowed(&line[std::mem::replace(&mut from, at + 1)..at]));
            }
            cells.push(Cow::Borrowed(&line[from..]));
            cells
        }
        _ => line.split(delimiter).map(Cow::Borrowed).collect(),
    }
}

/// Hardly any cell has space around it, which its first and last bytes show.
fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => cell.trim(),
    }
}

fn layout_of(line: &str) -> Option<Layout> {
    let text = line.trim_matches([' ', '"']);
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let between = after_name.split(|c: char| c.is_ascii_alphanumeric()).next()?;
    let delimiter = match between.trim_matches([' ', '"']) {
        // The first name is two words, as in "Job ID".
        "" => ["|", ";", ","].into_iter().find(|usual| text.contains(usual)).unwrap_or_default(),
        found => found,
    };
    let cells: Vec<_> = if delimiter.is_empty() {
        text.split_whitespace().map(Cow::Borrowed).collect()
    } else {
        split(line, delimiter)
    };
    let names: Vec<String> =
        cells.iter().map(|name| name.trim().replace(' ', "").to_lowercase()).collect();
    if is_header(&names) {
        return Some(Layout { names, cut: Cut::At(delimiter.into()), headerless: false });
    }
    let known = |(columns, delimiter): (&str, &str)| {
        let (names, cells): (Vec<String>, _) =
            (columns.split(' ').map(String::from).collect(), split(line, delimiter));
        let checks = || names.iter().zip(&cells).filter_map(|(name, cell)| is_valid(name, cell));
        let fits =
            cells.len() >= names.len() && checks().count() >= 8 && checks().all(|valid| valid);
        fits.then(|| Layout { names, cut: Cut::At(delimiter.into()), headerless: true })
    };
    [XDMOD, SONAR]
        .into_iter()
        .flat_map(|columns| ["|", ";", "\t", ","].map(|delimiter| (columns, delimiter)))
        .find_map(known)
}

pub fn matches(line: &str) -> bool {
    line.contains(|c: char| c.is_ascii_alphabetic()) && layout_of(line).is_some()
}

struct Reader {
    layout: Layout,
    header: String,
    dump: Dump,
    /// A short row and its line, waiting for the rest of itself.
    short: Option<(String, u64)>,
    /// The last line, if it is a row in fixed widths that ends before its last column.
    narrow: Option<u64>,
}

pub fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut reader, mut problems) = (None::<Reader>, Problems::default());
    let share_read = lines.share_read;
    lines.each_raw(&mut problems, |line, number, problems| {
        let begun = reader.as_ref().and_then(|reader| reader.short.as_ref());
        if line.len() + begun.map_or(0, |short| short.0.len()) > MAX_ROW_BYTES {
            if let Some(reader) = &mut reader {
                reader.give_up_short_row(problems);
            }
            return Err(Error::input("the row is longer than 1 MiB"));
        }
        if reader.is_none() {
            let Some(layout) = layout_of(line) else { return Ok(()) };
            let header = if layout.headerless { String::new() } else { line.to_owned() };
            reader = Some(Reader {
                dump: Dump::new(&layout.names),
                layout,
                header,
                short: None,
                narrow: None,
            });
        }
        let Some(reader) = &mut reader else { return Ok(()) };
        reader.dump.reserve_for_rest(share_read.get());
        reader.add(line, number, problems)
    })?;
    let mut reader = reader.ok_or_else(|| Error::input("it has no header"))?;
    let cut_off = cut_off::of_log(lines, reader.incomplete_row(lines.unended));
    reader.give_up_short_row(&mut problems);
    let mut contents = reader.dump.finish(problems)?;
    contents.problems.extend(cut_off);
    Ok(contents)
}

impl Reader {
    fn add(&mut self, line: &str, number: u64, problems: &mut Problems) -> Result<()> {
        if line.eq_ignore_ascii_case(&self.header) {
            return Ok(());
        }
        if line.starts_with("--") && line.chars().all(|c| c == '-' || c == ' ') {
            let starts = line
                .match_indices('-')
                .map(|(at, _)| at)
                .filter(|&at| at == 0 || line.as_bytes()[at - 1] == b' ');
            self.layout.cut = Cut::Widths(starts.collect());
            return Ok(());
        }
        let delimiter = match &self.layout.cut {
            Cut::Widths(starts) => {
                let is_row = line.trim_start().starts_with(|c: char| c.is_ascii_digit());
                self.narrow = (is_row && starts.last() > Some(&line.len())).then_some(number);
                return self.dump.add(&cut_widths(line, starts), true, number, problems);
            }
            Cut::At(delimiter) if delimiter.is_empty() => {
                return self.dump.add(
                    &line.split_whitespace().collect::<Vec<_>>(),
                    true,
                    number,
                    problems,
                );
            }
            Cut::At(delimiter) => delimiter.clone(),
        };
        let (cells, wanted) = (split(line, &delimiter), self.layout.names.len());
        if cells.len() >= wanted
            || self.short.as_ref().is_some_and(|short| number - short.1 > MAX_JOINED_LINES)
        {
            self.give_up_short_row(problems);
        }
        if cells.len() >= wanted {
            return self.add_cells(&cells, &delimiter, number, problems);
        }
        let (joined, first) = self
            .short
            .take()
            .map_or((line.to_owned(), number), |(start, first)| (format!("{start} {line}"), first));
        let cells = split(&joined, &delimiter);
        if cells.len() >= wanted {
            return self.add_cells(&cells, &delimiter, first, problems);
        }
        self.short = Some((joined, first));
        Ok(())
    }

    fn add_cells(
        &mut self,
        cells: &[Cow<str>],
        delimiter: &str,
        line: u64,
        problems: &mut Problems,
    ) -> Result<()> {
        let cells: SmallVec<[&str; USUAL_CELLS]> = cells.iter().map(|cell| trimmed(cell)).collect();
        let names = &self.layout.names;
        if cells[names.len()..].iter().all(|cell| cell.is_empty())
            && (cells.len() == names.len() || self.layout.headerless)
        {
            return self.dump.add(&cells, false, line, problems);
        }
        let unfit = || {
            Error::input(format!(
                "{} cells where the header has {}, and no free-text column explains it",
                cells.len(),
                names.len()
            ))
        };
        let joined: Vec<String> = realign(names, &cells, delimiter)
            .ok_or_else(unfit)?
            .into_iter()
            .map(|range| cells[range].join(delimiter))
            .collect();
        self.dump.add(&joined.iter().map(String::as_str).collect::<Vec<_>>(), false, line, problems)
    }

    /// The line of the last row, if it stops half way. A shell's prompt below the dump is no row.
    fn incomplete_row(&self, unended: Option<u64>) -> Option<u64> {
        let is_row = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_digit())
                || matches!(&self.layout.cut, Cut::At(delimiter) if text.matches(&**delimiter).count() > 1)
        };
        match &self.short {
            Some((text, line)) => is_row(text).then_some(*line),
            None => self.narrow.filter(|&line| unended == Some(line)),
        }
    }

    fn give_up_short_row(&mut self, problems: &mut Problems) {
        if let Some((_, line)) = self.short.take() {
            problems.unreadable(
                Error::input(format!("fewer cells than the header's {}", self.layout.names.len())),
                line,
            );
        }
    }
}

/// `sacct` pads by bytes.
fn cut_widths<'a>(line: &'a str, starts: &[usize]) -> Vec<&'a str> {
    let edge = |column: usize| {
        line.ceil_char_boundary(
            starts.get(column).map_or(line.len(), |&start| start.min(line.len())),
        )
    };
    (0..starts.len()).map(|column| line[edge(column)..edge(column + 1)].trim()).collect()
}
