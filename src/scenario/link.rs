//! Links: `#v=1&s=SCENARIO&show=N&view=VIEW`, where the scenario and the view are JSON, deflated,
//! in URL-safe base64. They are separate so that a damaged view leaves the scenario whole.

use super::Scenario;
use crate::model::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::Serialize;

use std::io::Read;

const VERSION: u32 = 1;
/// Four times what embedded files can take.
const MAX_LINK_BYTES: usize = 256 * 1024;
/// The most that a part of a link may unpack to.
const MAX_JSON_BYTES: u64 = 1 << 20;
const MAX_RUNS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub scenario: Scenario,
    /// The run on show, counting from 1; 0 is the recorded history.
    pub shown: usize,
    /// The page's own state, packed.
    pub view: Option<String>,
}

pub fn pack(value: &impl Serialize) -> String {
    let (json, mut packed) = (serde_json::to_vec(value).unwrap_or_default(), Vec::new());
    // Compressing from memory into memory cannot fail.
    _ = ZlibEncoder::new(&json[..], Compression::best()).read_to_end(&mut packed);
    URL_SAFE_NO_PAD.encode(packed)
}

fn inflate(text: &str) -> Option<Vec<u8>> {
    let (packed, mut json) = (URL_SAFE_NO_PAD.decode(text).ok()?, Vec::new());
    ZlibDecoder::new(&packed[..]).take(MAX_JSON_BYTES).read_to_end(&mut json).ok()?;
    Some(json)
}

pub fn unpack<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_slice(&inflate(text)?).ok()
}

impl Link {
    /// Starts with `#`.
    pub fn to_fragment(&self) -> String {
        let view = self.view.as_ref().map(|view| format!("&view={view}")).unwrap_or_default();
        format!("#v={VERSION}&s={}&show={}{view}", pack(&self.scenario), self.shown)
    }

    /// Reads a whole URL or only its fragment.
    pub fn parse(text: &str) -> Result<Link> {
        if text.len() > MAX_LINK_BYTES {
            return Err(Error::input("the link is longer than 256 KiB; share a scenario file"));
        }
        let damaged = || Error::input("the link is damaged or cut short; copy all of it again");
        let fragment = text.trim().split_once('#').ok_or_else(damaged)?.1;
        let part = |name: &str| {
            let mut parts = form_urlencoded::parse(fragment.as_bytes());
            parts.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
        };
        let version: u32 = part("v").and_then(|text| text.parse().ok()).ok_or_else(damaged)?;
        if version > VERSION {
            let cause = format!(
                "the link has format {version}, and this Schedarium reads up to {VERSION}; use a newer one"
            );
            return Err(Error::input(cause));
        }
        let json = part("s").and_then(|text| inflate(&text)).ok_or_else(damaged)?;
        if json.len() as u64 == MAX_JSON_BYTES {
            return Err(Error::input("the link unpacks to more than 1 MiB"));
        }
        let scenario: Scenario = serde_json::from_slice(&json).map_err(|_| damaged())?;
        Link::of(scenario, part("show").and_then(|text| text.parse().ok()), part("view"))
            .ok_or_else(|| Error::input("the link names no input, or more than 64 runs"))
    }

    /// `None` without inputs, or with too many runs.
    pub fn of(mut scenario: Scenario, shown: Option<usize>, view: Option<String>) -> Option<Link> {
        let count = Some(scenario.runs.len())
            .filter(|&count| count <= MAX_RUNS && !scenario.inputs.is_empty())?;
        scenario.baseline = scenario.baseline.filter(|&baseline| baseline <= count);
        Some(Link { shown: shown.unwrap_or(count).min(count), scenario, view })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Not a test of the command, since no command line can hold so long an argument.
    #[test]
    fn an_endless_link_is_refused() {
        let error = Link::parse(&format!("#v=1&s={}", "A".repeat(MAX_LINK_BYTES))).unwrap_err();
        assert!(error.cause().contains("longer than 256 KiB"), "{error}");
    }
}
