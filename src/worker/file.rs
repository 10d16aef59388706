//! Reads a dropped file a slice at a time, and gives up early on one that will not fit.

use crate::engine::{self, OpenFile};
use crate::model::{Error, Result, TELLING_SHARE};
use crate::protocol::FileToOpen;
use js_sys::Uint8Array;
use std::io::{self, Read};
use web_sys::{File, FileReaderSync};

/// Each read takes the browser some milliseconds, however short it is.
const READ_BYTES: f64 = 16e6;
/// WebAssembly has 4 GB, and a run needs about as much again as its input.
const MOST_MEMORY: f64 = 2e9;
/// Until a file has taken this much, its growth says little about the rest.
const TELLING_MEMORY: f64 = 256e6;

struct Slices {
    file: File,
    position: f64,
    /// What the browser has handed over beyond that position.
    rest: Uint8Array,
    memory_before: f64,
    is_too_big: bool,
}

fn memory() -> f64 {
    core::arch::wasm32::memory_size::<0>() as f64 * 65536.0
}

/// `progress` is told the share that has been read.
pub fn read(file: File, wanted: &FileToOpen, progress: impl Fn(f64)) -> Result<OpenFile> {
    let (size, mut reported) = (file.size() as u64, 0.0);
    let mut report = |done: f64| {
        if done - reported >= 0.02 {
            reported = done;
            progress(done);
        }
    };
    let (rest, memory_before) = (Uint8Array::new_with_length(0), memory());
    let mut stream = Slices { file, position: 0.0, rest, memory_before, is_too_big: false };
    let opened = engine::read_file(&wanted.name, &mut stream, size, &wanted.columns, &mut report);
    if stream.is_too_big {
        let cause = "this is more than a browser tab has memory for. Cut it to a shorter time window \
            (for sacct, with -S and -E), or give all of it to the command-line tool";
        return Err(Error::input(cause).in_file(&wanted.name));
    }
    opened
}

impl Slices {
    /// Judged by memory and not by size, so that it holds for every format and compression.
    fn will_not_fit(&self) -> bool {
        let taken = memory() - self.memory_before;
        // Past its first part, an importer may already have made room for all the rest.
        let share = Some(self.position / self.file.size()).filter(|&share| share < TELLING_SHARE);
        let foreseen = self.memory_before + taken / share.unwrap_or(1.0);
        taken > TELLING_MEMORY && foreseen > MOST_MEMORY
    }

    fn fetch(&self) -> io::Result<Uint8Array> {
        let slice = self.file.slice_with_f64_and_f64(self.position, self.position + READ_BYTES);
        let contents = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let unreadable = |_| {
            io::Error::other("the browser cannot read it: it is a folder, or has moved or changed")
        };
        Ok(Uint8Array::new(&contents.map_err(unreadable)?.into()))
    }
}

impl Read for Slices {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.will_not_fit() {
            self.is_too_big = true;
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if self.rest.length() == 0 {
            self.rest = self.fetch()?;
        }
        let count = self.rest.length().min(buffer.len() as u32);
        self.rest.subarray(0, count).copy_to(&mut buffer[..count as usize]);
        self.rest = self.rest.subarray(count, self.rest.length());
        self.position += f64::from(count);
        Ok(count as usize)
    }
}
