//! Reads a file once, for its contents, its fingerprint and a progress bar.

use crate::kinds::registry;
use crate::model::{Error, Mapping, Result, Settings};
use crate::read::{self, Parsed};
use crate::scenario::{FileRef, MAX_EMBEDDED_BYTES};
use std::cell::Cell;
use std::io::{self, Read};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone)]
pub struct OpenFile {
    pub reference: FileRef,
    pub parsed: Parsed,
    /// All of it, if it is small enough for a link.
    pub bytes: Option<Vec<u8>>,
}

struct Tap<'a> {
    source: &'a mut dyn Read,
    hasher: Xxh3,
    bytes: u64,
    copy: Option<Vec<u8>>,
    size: u64,
    share: &'a Cell<f64>,
    progress: &'a mut dyn FnMut(f64),
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        self.bytes += count as u64;
        self.copy.take_if(|_| self.bytes > MAX_EMBEDDED_BYTES);
        if let Some(copy) = &mut self.copy {
            copy.extend(&buffer[..count]);
        }
        self.share.set(self.bytes as f64 / self.size.max(self.bytes).max(1) as f64);
        (self.progress)(self.share.get());
        Ok(count)
    }
}

/// `size` is in bytes, or 0 if it is not known. `progress` is told the share that has been read.
pub fn read_file(
    name: &str,
    source: &mut dyn Read,
    size: u64,
    columns: &Settings,
    progress: &mut dyn FnMut(f64),
) -> Result<OpenFile> {
    let (share, copy) = (&Cell::new(0.0), Some(Vec::new()));
    let mut tap = Tap { source, hasher: Xxh3::new(), bytes: 0, copy, size, share, progress };
    let parsed = read::read(&registry::FORMATS, name, &mut tap, share, columns)?;
    let columns = parsed.contents.mapping.as_ref().map(Mapping::to_settings).unwrap_or_default();
    // A reader may stop early; the fingerprint is of the whole file.
    io::copy(&mut tap, &mut io::sink()).map_err(|error| Error::from(error).in_file(name))?;
    let fingerprint = format!("{:016x}", tap.hasher.digest());
    Ok(OpenFile {
        reference: FileRef {
            name: name.to_owned(),
            bytes: tap.bytes,
            fingerprint,
            url: None,
            contents: None,
            columns,
        },
        parsed,
        bytes: tap.copy,
    })
}
