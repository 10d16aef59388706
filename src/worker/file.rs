//! A dropped file as a stream, read a slice at a time.

use js_sys::Uint8Array;
use std::io::{self, Read};
use web_sys::{File, FileReaderSync};

pub struct BrowserFile {
    file: File,
    position: f64,
}

impl BrowserFile {
    pub fn new(file: File) -> BrowserFile {
        BrowserFile { file, position: 0.0 }
    }
}

impl Read for BrowserFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let slice =
            self.file.slice_with_f64_and_f64(self.position, self.position + buffer.len() as f64);
        let contents = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let unreadable = |_| {
            io::Error::other("the browser cannot read it: it is a folder, or has moved or changed")
        };
        let bytes = Uint8Array::new(&contents.map_err(unreadable)?.into());
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.position += count as f64;
        Ok(count)
    }
}
