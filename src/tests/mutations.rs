//! A quick, seeded stand-in for the fuzzers: damaged samples and links are read or refused.

use crate::fuzz;
use crate::model::Rng;
use crate::scenario::link::Link;
use std::path::{Path, PathBuf};

const ROUNDS: usize = 300;
const WORDS: [&str; 16] = [
    "",
    "0",
    "-1",
    "0.5",
    "1e308",
    "-1e308",
    "NaN",
    "inf",
    "65536",
    "4294967296",
    "8999999999",
    "9223372036854775807",
    "null",
    "é",
    "[1-9]",
    "\"",
];

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn folder(name: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        path(name).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// Replaces, repeats or drops a few of its words, or cuts it short.
fn mutated(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut words: Vec<&[u8]> =
        bytes.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect();
    for _ in 0..=rng.below(3) {
        let (at, other) = (rng.below(words.len()), rng.below(words.len()));
        let number =
            words[at..].iter().position(|word| word.first().is_some_and(u8::is_ascii_digit));
        match rng.below(8) {
            0 => words.truncate(at + 1),
            1 => words.insert(at, words[other]),
            2 => words[at] = &[],
            _ => words[at + number.unwrap_or(0)] = WORDS[rng.below(WORDS.len())].as_bytes(),
        }
    }
    words.concat()
}

/// Some must be accepted and some refused, or the mutations test too little.
fn check(seeds: &[Vec<u8>], target: fn(&[u8]) -> bool) {
    let (mut rng, mut outcomes) = (Rng::new(1, "mutations"), [0; 2]);
    for seed in seeds.iter().cycle().take(seeds.len() * ROUNDS) {
        let input = mutated(seed, &mut rng);
        let accepted = std::panic::catch_unwind(|| target(&input))
            .unwrap_or_else(|_| panic!("on:\n{}", String::from_utf8_lossy(&input)));
        outcomes[usize::from(accepted)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > seeds.len() * ROUNDS / 20), "{outcomes:?}");
}

#[test]
fn damaged_samples_are_read_or_refused() {
    check(&folder("tests/samples"), fuzz::import);
}

#[test]
fn damaged_links_and_scenarios_are_read_or_refused() {
    let links = std::fs::read_to_string(path("tests/links.txt")).unwrap();
    let links = links.lines().filter(|line| line.contains("#v="));
    let json = |link| serde_json::to_vec(&Link::parse(link).unwrap().scenario).unwrap();
    let seeds = links.flat_map(|link| [link.into(), json(link)]).chain(folder("tests/scenarios"));
    check(&seeds.collect::<Vec<_>>(), fuzz::link);
}
