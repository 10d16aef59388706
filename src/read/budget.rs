//! Bounds what a file's ranges and counts expand to, since `n[1-200000]` takes eleven bytes to write.
//!
//! The allowance grows with the rows read, so a long log of wide jobs fits and a short hostile one does not.

use crate::model::{Error, Result};

const AT_FIRST: u64 = 4_000_000;
const FOR_EACH_ROW: u64 = 1000;
const AT_MOST: u64 = 250_000_000;
/// A copy counts once more for every so many bytes that it holds.
const UNIT_BYTES: usize = 64;
/// About what a job takes in the tables.
pub const JOB_BYTES: usize = 128;

#[derive(Default)]
pub struct Budget {
    rows: u64,
    spent: u64,
    is_exceeded: bool,
}

impl Budget {
    pub fn add_row(&mut self) {
        self.rows += 1;
    }

    /// Call it before making the copies. The first is free, since the file spells it out.
    pub fn spend(&mut self, copies: usize, bytes_each: usize) -> Result<()> {
        let cost =
            (copies.saturating_sub(1) as u64).saturating_mul((1 + bytes_each / UNIT_BYTES) as u64);
        self.spent = self.spent.saturating_add(cost);
        self.is_exceeded |= self.spent > AT_MOST.min(AT_FIRST + FOR_EACH_ROW * self.rows);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        match self.is_exceeded {
            true => Err(Error::input(
                "its host lists, arrays and counts expand to too much: the limit is four million \
                 names or tasks, and a thousand more for each row",
            )),
            false => Ok(()),
        }
    }
}
