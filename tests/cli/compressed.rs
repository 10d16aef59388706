//! Compressed files and archives.

use crate::support::*;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;
use std::io::Write;

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

/// With each size after its data, as macOS writes them.
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, bytes) in files {
        let file = archive.new_file(name).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer =
            config.wrap(flate2::write::DeflateEncoder::new(&mut entry, Default::default()));
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

#[test]
fn every_part_of_a_packed_file_is_read() {
    let log = std::fs::read(sample("swf.txt")).unwrap();
    let (first, second) = log.split_at(log.len() / 2);
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
    for packed in [
        [gzip(first), gzip(second)].concat(),
        [zstd(first), zstd(second)].concat(),
        [skippable.clone(), zstd(first), skippable, zstd(second)].concat(),
        zip(&[("logs/a", &log), ("__MACOSX/logs/._a", b"x"), ("logs/.DS_Store", b"x")]),
        zip(&[("a.gz", &gzip(&log))]),
    ] {
        let report = json(&["inspect", Scratch::new(packed).path()]);
        has(&report, json!({"jobs": 5, "sum_wait_s": 210}));
        assert_eq!(report["problems"].as_array().unwrap().len(), 1, "only the sample's own");
    }
}

#[test]
fn what_cannot_be_unpacked_is_named() {
    let log = std::fs::read(sample("swf.txt")).unwrap();
    let feed = [std::fs::read(sample("status-feed.json")).unwrap(), vec![b'\n'; 300_000]].concat();
    let cut = |packed: Vec<u8>| packed[..packed.len() - 9].to_vec();
    let flipped = |mut packed: Vec<u8>, from_end: usize| {
        *packed.iter_mut().nth_back(from_end).unwrap() ^= 1;
        packed
    };
    for (contents, expected) in [
        (cut(zstd(&log)), "zstd data is damaged or cut short"),
        (flipped(zstd(&log), 0), "wrong checksum"),
        (flipped(gzip(feed), 5), "gzip data is damaged"),
        (cut(zip(&[("a", &log)])), "zip data is damaged or cut short"),
        (zip(&[("a", &log), ("b", &log)]), "holds 2 files"),
        (zip(&[("[Content_Types].xml", b"<Types/>")]), "save its table as CSV"),
        (gzip([&[0; 257][..], b"ustar\0\n", &log].concat()), "a tar archive"),
        (b"\xfd7zXZ\0".to_vec(), "compressed with xz"),
        (b"BZh91AY&SY".to_vec(), "compressed with bzip2"),
    ] {
        refuses(&["inspect", Scratch::new(contents).path()], 1, expected);
    }
}
