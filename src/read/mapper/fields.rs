//! What a column can mean, and how that is guessed from its name.

use crate::model::{Result, unknown_name};

pub struct Unit {
    pub name: &'static str,
    /// To seconds, millicores, MiB or thousandths of a GPU.
    pub scale: f64,
    /// The words in a column's name that give it away.
    pub words: &'static [&'static str],
}

const fn unit(name: &'static str, scale: f64, words: &'static [&'static str]) -> Unit {
    Unit { name, scale, words }
}

/// The first of each list is the default.
pub const TIME: &[Unit] = &[
    unit("s", 1.0, &["s", "sec", "secs", "seconds"]),
    unit("ms", 1e-3, &["ms", "millis", "milliseconds"]),
    unit("us", 1e-6, &["us", "micros", "microseconds"]),
    unit("min", 60.0, &["min", "mins", "minutes"]),
    unit("h", 3600.0, &["h", "hr", "hrs", "hours"]),
    unit("d", 86_400.0, &["d", "days"]),
];
pub const DEVICES: &[Unit] = &[
    unit("count", 1000.0, &[]),
    unit("milli", 1.0, &["m", "milli", "millicores"]),
    unit("percent", 10.0, &["pct", "percent"]),
];
pub const MEMORY: &[Unit] = &[
    unit("GiB", 1024.0, &["g", "gb", "gi", "gib"]),
    unit("MiB", 1.0, &["m", "mb", "mi", "mib"]),
    unit("KiB", 1.0 / 1024.0, &["kb", "ki", "kib"]),
    unit("TiB", 1024.0 * 1024.0, &["tb", "tib"]),
    unit("bytes", 1.0 / (1024.0 * 1024.0), &["b", "bytes"]),
];

/// Words that say nothing of what a column holds.
const FILLER: [&str; 16] = [
    "num",
    "n",
    "number",
    "count",
    "of",
    "req",
    "request",
    "requests",
    "requested",
    "total",
    "capacity",
    "cap",
    "plan",
    "alloc",
    "allocatable",
    "at",
];
/// The same, at the beginning of a name.
const OWNERS: [&str; 4] = ["job", "pod", "task", "node"];

pub struct Field {
    pub key: &'static str,
    pub label: &'static str,
    /// Column names, the best first, without separators, filler and units.
    pub names: &'static [&'static str],
    pub units: &'static [Unit],
}

pub const fn field(
    key: &'static str,
    label: &'static str,
    units: &'static [Unit],
    names: &'static [&'static str],
) -> Field {
    Field { key, label, names, units }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Field {
    /// The best of the `free` columns for it. Of equals, the shortest name wins.
    pub fn find(&self, header: &[String], free: &[usize]) -> Option<usize> {
        let rank = |&position: &usize| {
            let is_unit = |word: &&str| self.units.iter().any(|unit| unit.words.contains(word));
            let core: String = words(&header[position])
                .skip_while(|word| OWNERS.contains(word))
                .filter(|word| !FILLER.contains(word) && !is_unit(word))
                .collect();
            let whole: String = words(&header[position]).collect();
            Some((
                self.names.iter().position(|name| *name == core || *name == whole)?,
                whole.len(),
                position,
            ))
        };
        free.iter().filter_map(rank).min().map(|best| best.2)
    }

    /// By the column's name; failing that, by the size of its first cell.
    pub fn guess_unit(&self, column: &str, first_cell: &str) -> &'static str {
        let named =
            self.units.iter().find(|unit| words(column).any(|word| unit.words.contains(&word)));
        let default = self.units.first().map_or("", |unit| unit.name);
        named.map_or_else(
            || match (default, first_cell.parse().unwrap_or(0.0)) {
                ("GiB", 5e7..) => "bytes",
                ("GiB", 2000.0..) => "MiB",
                ("s", 1e14..) => "us",
                ("s", 1e11..) => "ms",
                _ => default,
            },
            |unit| unit.name,
        )
    }

    pub fn unit_named(&self, name: &str) -> Result<&'static str> {
        let is_it = |unit: &&Unit| {
            unit.name.eq_ignore_ascii_case(name) || unit.words.contains(&&*name.to_lowercase())
        };
        let unknown = || {
            unknown_name(
                &format!("unit of {}", self.key),
                name,
                self.units.iter().map(|unit| unit.name),
            )
        };
        self.units.iter().find(is_it).map(|unit| unit.name).ok_or_else(unknown)
    }
}

pub const CPUS: Field = field(
    "cpus",
    "CPUs",
    DEVICES,
    &[
        "cpus",
        "cpu",
        "cores",
        "cpucores",
        "vcpus",
        "vcpu",
        "ncpus",
        "numcpus",
        "procs",
        "nprocs",
        "processors",
    ],
);
pub const MEMORY_SIZE: Field = field(
    "memory",
    "Memory",
    MEMORY,
    &["memory", "mem", "ram", "memoryper", "memper", "memorygb", "memorymb", "memgb", "memmb"],
);
pub const GPUS: Field = field(
    "gpus",
    "GPUs",
    DEVICES,
    &["gpus", "gpu", "ngpus", "numgpus", "numgpu", "gpucount", "accelerators", "gpucards", "cards"],
);
pub const MODEL: Field = field(
    "model",
    "GPU model",
    &[],
    &["gpumodel", "gputype", "gpuspec", "gpuproduct", "model", "accelerator"],
);
