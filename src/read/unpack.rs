//! From a file's bytes to UTF-8 text with line feeds: compression, encoding, and the limits on size.

use crate::model::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

/// How much of a file is looked at.
pub const HEAD_BYTES: u64 = 64 * 1024;
const MAX_TEXT_BYTES: u64 = 32 << 30;
/// Logs shrink to a tenth or so. Past the allowance, more than this ratio is taken for a bomb.
const MAX_RATIO: u64 = 200;
const ALLOWANCE_BYTES: u64 = 64 << 20;
/// Mail and chat programs zip what is gzipped already.
const MAX_LAYERS: usize = 2;
/// A zip archive's index is at its end, so all of it is held in memory.
const MAX_ZIP_BYTES: u64 = 512 << 20;

type Stream<'a> = Box<dyn Read + 'a>;

pub fn text<'a>(bytes: &'a mut dyn Read) -> Result<Stream<'a>> {
    let packed = Rc::new(Cell::new(0));
    let mut stream: Stream = Box::new(Counted(bytes, packed.clone()));
    for layer in 0.. {
        let (head, whole) = peek(stream, 512)?;
        let inner: Stream = match head[..] {
            [0x1f, 0x8b, ..] => Box::new(Named("gzip", MultiGzDecoder::new(buffered(whole)))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(Named("zstd", Zstd(buffered(whole), FrameDecoder::new())))
            }
            [b'P', b'K', 3, 4, ..] => unzip(whole)?,
            _ => {
                refuse_other_packing(&head)?;
                stream = Box::new(whole);
                break;
            }
        };
        if layer == MAX_LAYERS {
            return Err(Error::input("it is compressed more than twice over; unpack it first"));
        }
        stream = Box::new(Bounded { inner, packed: packed.clone(), unpacked: 0 });
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    with_line_feeds(decoder.utf8_passthru(true).strip_bom(true).build(stream))
}

/// The first bytes of a stream, and the whole stream.
pub fn peek<R: Read>(mut stream: R, count: u64) -> Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    stream.by_ref().take(count).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

/// Each read of a file in the browser is slow, however short.
pub fn buffered<R: Read>(stream: R) -> BufReader<R> {
    BufReader::with_capacity(1 << 16, stream)
}

const SPREADSHEET: &str = "this is a spreadsheet or an office document; save its table as CSV";

fn refuse_other_packing(head: &[u8]) -> Result<()> {
    let others: [(usize, &[u8], &str); 6] = [
        (0, b"\xfd7zXZ", "this is compressed with xz; unpack it first"),
        (4, b"1AY&SY", "this is compressed with bzip2; unpack it first"),
        (0, b"7z\xbc\xaf", "this is a 7z archive; unpack it first"),
        (256, b"\0ustar", "this is a tar archive; unpack it and open its files"),
        (0, b"\xd0\xcf\x11\xe0", SPREADSHEET),
        (0, b"PAR1\x15", "this is a Parquet file; save its table as CSV"),
    ];
    let found =
        others.iter().find(|(at, magic, _)| head.get(*at..at + magic.len()) == Some(*magic));
    found.map_or(Ok(()), |found| Err(Error::input(found.2)))
}

/// The one file of an archive.
fn unzip(stream: impl Read) -> Result<Stream<'static>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_ZIP_BYTES).read_to_end(&mut bytes)? as u64 == MAX_ZIP_BYTES {
        return Err(Error::input("the zip archive is larger than 512 MiB; unpack it first"));
    }
    let damaged = |error| Error::from(damaged("zip", error));
    let (archive, mut files) = (ZipArchive::from_slice(&bytes).map_err(damaged)?, Vec::new());
    for entry in archive.entries() {
        let entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
        if ["[Content_Types].xml", "mimetype"].contains(&name.as_str()) {
            return Err(Error::input(SPREADSHEET));
        }
        // macOS adds files of its own.
        if !entry.is_dir() && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store") {
            files.push(entry);
        }
    }
    let [file] = &files[..] else {
        let cause = format!("the zip archive holds {} files; unpack it and open them", files.len());
        return Err(Error::input(cause));
    };
    let entry = archive.get_entry(file.wayfinder()).map_err(damaged)?;
    let data = Cursor::new(entry.data().to_vec());
    let contents: Stream = match (file.compression_method(), file.flags().is_encrypted()) {
        (CompressionMethod::STORE, false) => Box::new(data),
        (CompressionMethod::DEFLATE, false) => Box::new(DeflateDecoder::new(data)),
        _ => {
            let cause = "the zip archive has a password or a rare compression; unpack it first";
            return Err(Error::input(cause));
        }
    };
    Ok(Box::new(Named("zip", entry.verifying_reader(contents))))
}

/// Every frame of a stream: joined files and parallel compressors make several, and the
/// library's own reader stops silently after the first.
struct Zstd<R>(R, FrameDecoder);

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Zstd(source, frame) = self;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                let one = BlockDecodingStrategy::UptoBlocks(1);
                frame.decode_blocks(&mut *source, one).map_err(io::Error::other)?;
                continue;
            }
            let stated = frame.get_checksum_from_data();
            if stated.is_some() && stated != frame.get_calculated_checksum() {
                return Err(io::Error::other("wrong checksum"));
            }
            if source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match frame.reset(&mut *source) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => _ = io::copy(&mut source.take(length.into()), &mut io::sink())?,
                begun => begun.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}

fn damaged(packing: &str, error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the {packing} data is damaged or cut short ({error})"))
}

/// Says that a decoder's errors are about the compression.
struct Named<R>(&'static str, R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => error,
            _ => damaged(self.0, error),
        })
    }
}

fn within_limit(bytes: u64, limit: u64, cause: &str) -> io::Result<()> {
    if bytes > limit { Err(io::Error::new(io::ErrorKind::FileTooLarge, cause)) } else { Ok(()) }
}

const TOO_LARGE: &str = "it is larger than 32 GiB; open a part of it";

/// Counts the file's own bytes.
struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(self.1.get() + count as u64);
        within_limit(self.1.get(), MAX_TEXT_BYTES, TOO_LARGE).map(|()| count)
    }
}

/// Holds what a decoder gives in proportion to the file's own bytes.
struct Bounded<R> {
    inner: R,
    packed: Rc<Cell<u64>>,
    unpacked: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.unpacked += count as u64;
        let bomb = "it unpacks to over 200 times its size; if that is right, unpack it first";
        within_limit(self.unpacked, ALLOWANCE_BYTES + MAX_RATIO * self.packed.get(), bomb)?;
        within_limit(self.unpacked, MAX_TEXT_BYTES, TOO_LARGE).map(|()| count)
    }
}

/// A spreadsheet's "Macintosh" CSV ends its lines with carriage returns alone.
fn with_line_feeds<'a>(text: impl Read + 'a) -> Result<Stream<'a>> {
    let (head, text) = peek(text, HEAD_BYTES)?;
    Ok(if head.contains(&b'\r') && !head.contains(&b'\n') {
        Box::new(ReturnsAsFeeds(text))
    } else {
        Box::new(text)
    })
}

struct ReturnsAsFeeds<R>(R);

impl<R: Read> Read for ReturnsAsFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}
