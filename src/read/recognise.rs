//! The one place that decides what a file is: its format, its separator, and how much of its
//! beginning is a title or web-page debris. File names play no part.

use super::json::Document;
use super::lines::Lines;
use super::table::{self, Table};
use super::unpack::{self, HEAD_BYTES, peek};
use super::{Beginning, Format, Parsed, Reader, mapper};
use crate::model::{Error, Mapping, Note, Result, Settings};
use crate::read::Contents;
use std::cell::Cell;
use std::io::{self, BufRead, Read};

/// How far down a table's header may be, and how many lines above it may hold a separator.
const TITLE_LINES: usize = 500;
const HEADERS_TRIED: usize = 40;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// In the order they are tried.
type Formats = &'static [&'static Format];

/// Where the content starts, and for a table how it is laid out.
#[derive(Clone, Default)]
struct Layout {
    lines_above: usize,
    separator: u8,
    header: Vec<String>,
    /// The first line is data, and `header` is made up.
    headerless: bool,
}

/// Reads a file of any known format, as a stream. `columns` are the user's choices for the mapper.
pub fn read(
    formats: Formats,
    file: &str,
    bytes: &mut dyn Read,
    share_read: &Cell<f64>,
    columns: &Settings,
) -> Result<Parsed> {
    let (format, mut contents, beginning) =
        read_unnamed(formats, bytes, share_read, columns).map_err(|error| error.in_file(file))?;
    contents.problems.iter_mut().for_each(|problem| problem.file = Some(file.to_owned()));
    Ok(Parsed { file: file.to_owned(), format, contents, beginning })
}

/// The table in a short text that is no trace, if a line of it names this column.
pub fn table_with<'a>(text: &'a mut &[u8], column: &str) -> Result<Option<Table<'a>>> {
    let found = Head::new(&[], text).find_header(|header| has_all(header, [column].iter()));
    let Some(Layout { lines_above, separator, .. }) = found else { return Ok(None) };
    for _ in 0..lines_above {
        text.skip_until(b'\n')?;
    }
    Table::new(text, separator, lines_above as u64, None).map(Some)
}

fn readers(formats: Formats) -> impl Iterator<Item = (&'static Format, &'static Reader)> {
    formats.iter().flat_map(|&format| format.readers.iter().map(move |reader| (format, reader)))
}

fn read_unnamed(
    formats: Formats,
    bytes: &mut dyn Read,
    share_read: &Cell<f64>,
    columns: &Settings,
) -> Result<(&'static Format, Contents, Beginning)> {
    let (head, text) = peek(unpack::text(bytes)?, HEAD_BYTES)?;
    let is_whole_file = (head.len() as u64) < HEAD_BYTES;
    let head = Head::new(formats, &head);
    // The user's mapping comes before any guess, but after the formats that have a name.
    let locate = |(format, reader)| Some((format, reader, head.locate(reader)?));
    let is_mapped = |(_, reader): &(_, &Reader)| matches!(reader, Reader::Mapped(_));
    let found = readers(formats)
        .filter(|each| !is_mapped(each))
        .find_map(locate)
        .or_else(|| head.as_chosen(columns))
        .or_else(|| readers(formats).filter(is_mapped).find_map(locate));
    let (format, reader, layout) = found.ok_or_else(|| head.unrecognised().of_unknown_format())?;
    let mut text = unpack::buffered(text);
    for _ in 0..layout.lines_above {
        text.skip_until(b'\n')?;
    }
    let above = layout.lines_above as u64;
    let names = layout.headerless.then(|| layout.header.clone());
    let contents = match reader {
        Reader::Table { read, .. } | Reader::Headerless { read, .. } => {
            read(&mut Table::new(&mut text, layout.separator, above, names)?)
        }
        Reader::Mapped(kind) => {
            let mut others = head.guesses(&layout);
            others.retain(|guess| guess.kind != kind.name);
            let table = &mut Table::new(&mut text, layout.separator, above, names)?;
            kind.read(table, &head.first_row(&layout), columns, others)
        }
        Reader::Json { read, .. } => read(Document::new(&mut text, above)),
        Reader::Lines { read, .. } | Reader::Text { read, .. } => {
            read(&mut Lines::new(&mut text, above, share_read))
        }
    };
    let mut contents = contents?;
    // A reader stops at the end of its document. Going on also checks the compression's checksum.
    let (rest, mut text) = peek(text, HEAD_BYTES)?;
    let rest = String::from_utf8_lossy(&rest);
    if find_json(&rest).is_some() || rest.contains("<adag") {
        let cause =
            "another document follows the first, and was not read; give it a file of its own";
        contents.problems.push(Note::new("second-document", cause));
    }
    io::copy(&mut text, &mut io::sink())?;
    Ok((
        contents.format.unwrap_or(format),
        contents,
        Beginning { text: head.text.into(), is_whole_file },
    ))
}

/// The beginning of a file.
struct Head {
    formats: Formats,
    text: String,
    /// Every way to read one of its first lines as a table's header.
    headers: Vec<Layout>,
}

impl Head {
    fn new(formats: Formats, bytes: &[u8]) -> Head {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let is_json = find_json(&text).is_some_and(|(lines_above, _)| lines_above == 0);
        let title_lines = if is_json { 0 } else { TITLE_LINES };
        let readings =
            text.lines().enumerate().take(title_lines).flat_map(|(lines_above, line)| {
                let present =
                    SEPARATORS.into_iter().filter(|separator| line.as_bytes().contains(separator));
                present.map(move |separator| Layout {
                    lines_above,
                    separator,
                    header: table::header_names(line, separator),
                    headerless: false,
                })
            });
        let headers = readings.take(HEADERS_TRIED).collect();
        Head { formats, text, headers }
    }

    fn find_header(&self, accepts: impl Fn(&[String]) -> bool) -> Option<Layout> {
        self.headers.iter().find(|layout| accepts(&layout.header)).cloned()
    }

    /// As the sort of table that the user's choices fit best.
    fn as_chosen(&self, chosen: &Settings) -> Option<(&'static Format, &'static Reader, Layout)> {
        let headerless = self.any_table().filter(|table| table.headerless);
        let fits = readers(self.formats).filter_map(|(format, reader)| {
            let Reader::Mapped(kind) = reader else { return None };
            let fit = |layout: &Layout| {
                Some((kind.fit(&layout.header, &self.first_row(layout), chosen)?, layout.clone()))
            };
            let (fit, layout) = headerless.iter().chain(&self.headers).find_map(fit)?;
            Some((fit, (format, reader, layout)))
        });
        fits.max_by_key(|found| found.0).map(|found| found.1)
    }

    /// For each sort of table that the mapper reads.
    fn guesses(&self, table: &Layout) -> Vec<Mapping> {
        let guess = |(_, reader): (_, &Reader)| match reader {
            Reader::Mapped(kind) => Some(kind.guess(&table.header, &self.first_row(table))),
            _ => None,
        };
        readers(self.formats).filter_map(guess).collect()
    }

    fn locate(&self, reader: &Reader) -> Option<Layout> {
        match reader {
            Reader::Table { columns, .. } => {
                self.find_header(|header| has_all(header, columns.iter()))
            }
            Reader::Headerless { columns, matches, .. } => {
                let is_row = |layout: &&Layout| {
                    layout.header.iter().filter(|cell| !cell.is_empty()).count() > 2
                };
                let layout = self.headers.iter().find(is_row)?;
                let (cells, rest) = layout.header.split_at_checked(columns.len())?;
                let header = columns.iter().map(|name| name.to_lowercase()).collect();
                (rest.iter().all(String::is_empty) && matches(cells)).then_some(Layout {
                    header,
                    headerless: true,
                    ..*layout
                })
            }
            Reader::Mapped(kind) => {
                let is_likely = |layout: &&Layout| {
                    // A line that begins with a number or has a date is a row, whatever words it holds.
                    let is_row =
                        layout.header.first().is_some_and(|cell| cell.parse::<f64>().is_ok())
                            || layout.header.iter().any(|cell| mapper::is_moment(cell));
                    !is_row && kind.is_guessable(&layout.header, &self.first_row(layout))
                };
                self.headers.iter().find(is_likely).cloned()
            }
            Reader::Json { matches, .. } => {
                let (lines_above, json) = find_json(&self.text)?;
                matches(json).then_some(Layout { lines_above, ..Layout::default() })
            }
            Reader::Text { starts, .. } => {
                starts(&self.text).map(|lines_above| Layout { lines_above, ..Layout::default() })
            }
            Reader::Lines { matches, .. } => self.text.lines().any(matches).then(Layout::default),
        }
    }

    fn first_row(&self, layout: &Layout) -> Vec<String> {
        let lines = self.text.lines().skip(layout.lines_above + usize::from(!layout.headerless));
        let mut rows = lines.map(|line| table::header_names(line, layout.separator));
        rows.find(|cells| cells.iter().any(|cell| !cell.is_empty())).unwrap_or_default()
    }

    /// The widest first line that the next row agrees with. If it holds numbers it is data, and
    /// the columns are named 1, 2, 3 and so on.
    fn any_table(&self) -> Option<Layout> {
        let is_table = |layout: &&Layout| {
            [0, layout.header.len()].contains(&self.first_row(layout).len())
                && layout.header.len() > 2
        };
        let first = self.headers.iter().find(is_table)?;
        let rivals = self
            .headers
            .iter()
            .filter(|layout| layout.lines_above == first.lines_above)
            .filter(is_table);
        let mut layout = rivals.max_by_key(|layout| layout.header.len())?.clone();
        if layout.header.iter().any(|cell| cell.parse::<f64>().is_ok()) {
            (layout.headerless, layout.header) =
                (true, (1..=layout.header.len()).map(|position| position.to_string()).collect());
        }
        Some(layout)
    }

    fn unrecognised(&self) -> Error {
        let first = self.text.lines().zip(1..).find(|(line, _)| !line.trim().is_empty());
        let Some((line, number)) = first else { return Error::input("the file is empty") };
        if self.text.contains('\0') {
            return Error::input(
                "this is not a text file, so it is not a trace that Schedarium reads",
            );
        }
        if let Some(in_widths) = self.table_in_widths() {
            return in_widths;
        }
        if let Some(table) = self.any_table() {
            let guesses = self.guesses(&table);
            let unknown = how_to_map(&table, &guesses).at_line(table.lines_above as u64 + 1);
            return self.nearly_a_table().unwrap_or(unknown).with_mappings(guesses);
        }
        let beginning: String = line.trim().chars().take(60).collect();
        let names: Vec<&str> = self.formats.iter().map(|format| format.name).collect();
        Error::input(format!(
            "not a known format: it begins \"{beginning}\". Known: {}",
            names.join(", ")
        ))
        .at_line(number)
    }

    /// A known table, padded with spaces above a row of dashes. Cells that did not fit are cut short.
    fn table_in_widths(&self) -> Option<Error> {
        let rule = self.text.lines().position(|line| line.starts_with("---"))?;
        let header = self.text.lines().nth(rule.checked_sub(1)?)?;
        let names: Vec<String> = header.split_whitespace().map(str::to_lowercase).collect();
        let (format, _) = readers(self.formats).find(|(_, reader)| {
            matches!(reader, Reader::Table { columns, .. } if has_all(&names, columns.iter()))
        })?;
        let cause = format!(
            "this looks like {} in fixed widths, which cut long cells short. {} can be read",
            format.name, format.about
        );
        Some(Error::input(cause).at_line(rule as u64))
    }

    /// Names the one column that a known table lacks.
    fn nearly_a_table(&self) -> Option<Error> {
        readers(self.formats).find_map(|(format, reader)| {
            let Reader::Table { columns, .. } = reader else { return None };
            if columns.len() <= 3 {
                return None;
            }
            columns.iter().find_map(|missing| {
                let layout = self.find_header(|header| {
                    has_all(header, columns.iter().filter(|name| *name != missing))
                })?;
                let cause =
                    format!("this looks like {}, but has no column \"{missing}\"", format.name);
                Some(Error::input(cause).at_line(layout.lines_above as u64 + 1))
            })
        })
    }
}

/// For a table that is not recognised. Without a header, only its cells can tell what it is.
fn how_to_map(table: &Layout, guesses: &[Mapping]) -> Error {
    if !table.headerless {
        return Error::input("a table whose columns are not known").with_options_to_try(
            "; say which holds what, as in --column jobs.cpus=COLUMN --column jobs.runtime=COLUMN",
        );
    }
    let options = |guess: &Mapping| {
        let guessed = guess.fields.iter().filter(|field| !field.column.is_empty());
        Vec::from_iter(guessed.map(|field| format!("--column {}={}", field.key, field.column)))
    };
    let example = match guesses.iter().map(options).max_by_key(Vec::len) {
        Some(options) if options.len() > 2 => format!("It may begin: {}", options.join(" ")),
        _ => "For sacct's columns that is --column sacct.jobid=1 and so on, for other jobs --column jobs.submit=1".into(),
    };
    Error::input("a table with no header, whose columns are not known")
        .with_options_to_try(&format!("; say by their numbers which holds what. {example}"))
}

fn has_all<'a>(header: &[String], mut columns: impl Iterator<Item = &'a &'a str>) -> bool {
    columns.all(|name| header.iter().any(|other| table::same_words(other, name)))
}

/// The first line that opens a JSON object or array, and the text from there on. A prompt such as
/// `[user@host ~]$` is passed over because it does not go on as JSON.
fn find_json(head: &str) -> Option<(usize, &str)> {
    let (mut rest, mut follows_blank) = (head, false);
    for (number, line) in head.split_inclusive('\n').enumerate() {
        // A blank line has looked ahead for the lines below it.
        if !std::mem::replace(&mut follows_blank, line.trim().is_empty()) {
            let mut marks = rest.chars().filter(|c| !c.is_whitespace());
            if let (Some('{'), Some('"')) | (Some('['), Some('{')) = (marks.next(), marks.next()) {
                return Some((number, rest));
            }
        }
        rest = &rest[line.len()..];
    }
    None
}
