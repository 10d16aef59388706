//! Measured amounts of memory, which logs write in bytes unless they name a unit.

use super::values::suffixed_mebibytes;

pub const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// MiB from `231092K`, `218.2 MB`, `468 B` or `13392806`.
pub fn measured_mebibytes(text: &str) -> Option<f64> {
    let bytes = text.trim_end_matches(['B', 'b', ' ']).parse::<f64>().ok();
    bytes.map(|bytes| bytes / BYTES_PER_MIB).or_else(|| suffixed_mebibytes(text))
}
