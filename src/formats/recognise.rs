//! The one place that decides what a file is: its compression, its format, its separator, and
//! how much of its beginning is a title or web-page debris. File names play no part.

use super::json::Document;
use super::lines::Lines;
use super::table::{self, Table};
use super::{FORMATS, Format, Parsed, Reader};
use crate::model::{Dataset, Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::io::{BufRead, BufReader, Cursor, Read};

/// How much of a file is looked at.
const HEAD_BYTES: u64 = 64 * 1024;
/// How far down a table's header may be.
const TITLE_LINES: usize = 500;
const SEPARATORS: [u8; 4] = *b",;\t|";
const GZIP: &[u8] = b"\x1f\x8b";
const OTHER_ARCHIVES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh", "compressed with bzip2"),
];

/// Where the content starts, and how a table is separated.
#[derive(Clone, Copy, Default)]
struct Layout {
    lines_above: usize,
    separator: u8,
}

/// Reads a file of any known format, as a stream.
pub fn read(file: &str, bytes: &mut dyn Read) -> Result<Parsed> {
    let (format, mut contents) = read_unnamed(bytes).map_err(|error| error.in_file(file))?;
    contents.problems.iter_mut().for_each(|problem| problem.file = Some(file.to_owned()));
    Ok(Parsed { file: file.to_owned(), format, contents })
}

fn read_unnamed(bytes: &mut dyn Read) -> Result<(&'static Format, Dataset)> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text = decoder.utf8_passthru(true).strip_bom(true).build(decompress(bytes)?);
    let (head, text) = peek(text, HEAD_BYTES)?;
    let head = String::from_utf8_lossy(&head);
    let found = FORMATS.iter().find_map(|format| Some((format, locate(&format.reader, &head)?)));
    let (format, layout) = found.ok_or_else(|| unrecognised(&head))?;
    let mut text = BufReader::with_capacity(1 << 16, text);
    for _ in 0..layout.lines_above {
        text.skip_until(b'\n')?;
    }
    let above = layout.lines_above as u64;
    let contents = match format.reader {
        Reader::Table { read, .. } => read(&mut Table::new(&mut text, layout.separator, above)?),
        Reader::Json { read, .. } => read(Document::new(&mut text, above)),
        Reader::Lines { read, .. } => read(&mut Lines::new(&mut text)),
    };
    Ok((format, contents?))
}

/// The first bytes of a stream, and the whole stream.
fn peek<R: Read>(mut stream: R, count: u64) -> Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    stream.by_ref().take(count).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

fn decompress<'a>(bytes: &'a mut dyn Read) -> Result<Box<dyn Read + 'a>> {
    let (magic, bytes) = peek(bytes, 8)?;
    if let Some((_, kind)) = OTHER_ARCHIVES.iter().find(|(start, _)| magic.starts_with(start)) {
        return Err(Error::input(format!("this is {kind}; open it as plain or gzipped text")));
    }
    Ok(if magic.starts_with(GZIP) {
        Box::new(Gunzip(MultiGzDecoder::new(bytes)))
    } else {
        Box::new(bytes)
    })
}

/// Says that a decoder's errors are about the compression.
struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let explain = |error| format!("the gzip data is damaged or cut short ({error})");
        self.0.read(buffer).map_err(|error| std::io::Error::other(explain(error)))
    }
}

fn locate(reader: &Reader, head: &str) -> Option<Layout> {
    match reader {
        Reader::Table { columns, .. } => {
            find_header(head, |header| columns.iter().all(|name| header.iter().any(|h| h == name)))
        }
        Reader::Json { matches, .. } => {
            let (lines_above, json) = find_json(head)?;
            matches(json).then_some(Layout { lines_above, ..Layout::default() })
        }
        Reader::Lines { matches, .. } => head.lines().any(matches).then(Layout::default),
    }
}

fn find_header(head: &str, accepts: impl Fn(&[String]) -> bool) -> Option<Layout> {
    head.lines().take(TITLE_LINES).enumerate().find_map(|(lines_above, line)| {
        let fits = |separator: &u8| {
            line.as_bytes().contains(separator) && accepts(&table::header_names(line, *separator))
        };
        Some(Layout { lines_above, separator: SEPARATORS.into_iter().find(fits)? })
    })
}

/// The first line that opens a JSON object or array, and the text from there on. A prompt such as
/// `[user@host ~]$` is passed over because it does not go on as JSON.
fn find_json(head: &str) -> Option<(usize, &str)> {
    let mut rest = head;
    for (number, line) in head.split_inclusive('\n').enumerate() {
        let mut marks = rest.chars().filter(|c| !c.is_whitespace());
        let opens =
            matches!((marks.next(), marks.next()), (Some('{'), Some('"')) | (Some('['), Some('{')));
        if opens {
            return Some((number, rest));
        }
        rest = &rest[line.len()..];
    }
    None
}

fn unrecognised(head: &str) -> Error {
    let first = head.lines().zip(1..).find(|(line, _)| !line.trim().is_empty());
    let Some((line, number)) = first else { return Error::input("the file is empty") };
    if head.contains('\0') {
        return Error::input("this is not a text file, so it is not a trace that Schedarium reads");
    }
    if let Some(error) = nearly_a_table(head) {
        return error;
    }
    let beginning: String = line.trim().chars().take(60).collect();
    let names: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
    let cause =
        format!("not a known format: it begins \"{beginning}\". Known: {}", names.join(", "));
    Error::input(cause).at_line(number)
}

/// Names the one column that a known table lacks.
fn nearly_a_table(head: &str) -> Option<Error> {
    FORMATS.iter().find_map(|format| {
        let Reader::Table { columns, .. } = format.reader else { return None };
        columns.iter().find_map(|missing| {
            let has_the_rest = |header: &[String]| {
                columns.iter().all(|name| name == missing || header.iter().any(|h| h == name))
            };
            let line = find_header(head, has_the_rest)?.lines_above as u64 + 1;
            let cause = format!("this looks like {}, but has no column \"{missing}\"", format.name);
            Some(Error::input(cause).at_line(line))
        })
    })
}
