//! What the fuzzers and the mutation tests call. Any input may be refused; none may panic.

use crate::engine::{self, Session};
use crate::model::Settings;
use crate::scenario::file;
use crate::scenario::link::{self, Link};

/// Opens and inspects one file, or several that form feeds part. Says whether they were accepted.
pub fn import(bytes: &[u8]) -> bool {
    let read =
        |mut part| engine::read_file("file", &mut part, 0, &Settings::default(), &mut |_| ());
    let files = bytes.splitn(3, |&byte| byte == b'\x0c').map(read).collect::<Result<_, _>>();
    match files.and_then(Session::of_files) {
        Ok(session) => !session.inspect().to_json().is_null(),
        Err(error) => {
            assert!(!error.cause().is_empty());
            false
        }
    }
}

/// Reads the text as a link, as the JSON inside one, and as a scenario file. Says whether any was
/// accepted; what was must come back the same from a link.
pub fn link(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // A mutated link seldom passes its checksum, so the JSON is also packed afresh.
    let packed = serde_json::from_str(&text)
        .map(|json: serde_json::Value| format!("#v=1&s={}", link::pack(&json)));
    let readings =
        [Link::parse(&text), Link::parse(&packed.unwrap_or_default()), file::read(&text)];
    for link in readings.iter().flatten() {
        assert!(link.shown <= link.scenario.runs.len());
        let link = Link { view: None, ..link.clone() };
        assert_eq!(Link::parse(&link.to_fragment()), Ok(link));
    }
    readings.iter().any(Result::is_ok)
}
