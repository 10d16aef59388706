//! Scenario files: what a link holds, but for its view, as TOML that people can write.

use super::link::Link;
use super::{FileRef, Input, RunSpec, Scenario};
use crate::model::{Error, Period, Proposal, Result, Settings};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const VERSION: u32 = 1;

/// A Schedarium scenario: inputs, and the runs to make of them.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    /// The version of this format: 1.
    schedarium: u32,
    /// The run that the others are compared with, counting from 1; 0 is the recorded history.
    baseline: Option<usize>,
    /// The run on show, counted likewise. The last by default.
    show: Option<usize>,
    /// The figures cover the log from this date on, or from so many seconds into a log without dates.
    since: Option<String>,
    /// And up to this one.
    until: Option<String>,
    input: Vec<Source>,
    #[serde(default)]
    run: Vec<Run>,
}

/// An example, or a file.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Source {
    example: Option<String>,
    /// A path, from the scenario file's folder.
    file: Option<String>,
    bytes: Option<u64>,
    /// XXH3-64 of the file, in hexadecimal. If it is given, only that very file will do.
    fingerprint: Option<String>,
    url: Option<String>,
    /// The file itself, in base64.
    contents: Option<String>,
    /// The column mapper's choices.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    columns: Values,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Run {
    /// The one that fits the input by default.
    policy: Option<String>,
    seed: u64,
    /// What the run gave when it was saved.
    digest: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    set: Values,
    /// What differs from the input's own files: for `slurm.conf` a unified diff, and for `qos` and
    /// `associations` a table of the changed rows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    proposed: BTreeMap<String, String>,
}

type Values = BTreeMap<String, Value>;

/// TOML reads an unquoted `group.gpu.count` as tables within tables.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Value {
    Text(String),
    Number(f64),
    Table(Values),
}

fn flatten(prefix: &str, values: Values, into: &mut Settings) {
    for (key, value) in values {
        match value {
            Value::Text(text) => into.set(&format!("{prefix}{key}"), text),
            Value::Number(number) => into.set(&format!("{prefix}{key}"), number),
            Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, into),
        }
    }
}

fn settings(values: Values) -> Settings {
    let mut settings = Settings::default();
    flatten("", values, &mut settings);
    settings
}

fn values(settings: &Settings) -> Values {
    settings.0.iter().map(|(key, value)| (key.clone(), Value::Text(value.clone()))).collect()
}

#[inline(never)]
pub fn read(text: &str) -> Result<Link> {
    let explain = |error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        Error::input(error.message().trim()).at_line(line as u64)
    };
    let version = text
        .parse::<toml::Table>()
        .map_err(explain)?
        .get("schedarium")
        .and_then(toml::Value::as_integer);
    if let Some(version) = version.filter(|&version| version > VERSION.into()) {
        return Err(Error::input(format!(
            "the scenario has format {version}, and this Schedarium reads up to {VERSION}; use a newer one"
        )));
    }
    let file: ScenarioFile = toml::from_str(text).map_err(explain)?;
    let input = |source: Source| match (source.example, source.file) {
        (Some(name), None) => Ok(Input::Example(name)),
        (None, Some(name)) => Ok(Input::File(FileRef {
            name,
            bytes: source.bytes.unwrap_or(0),
            fingerprint: source.fingerprint.unwrap_or_default(),
            url: source.url,
            contents: source.contents,
            columns: settings(source.columns),
        })),
        _ => Err(Error::input("each [[input]] needs either an example or a file")),
    };
    let runs: Vec<RunSpec> = file
        .run
        .into_iter()
        .map(|run| RunSpec {
            policy: run.policy,
            set: settings(run.set),
            proposed: Proposal(run.proposed),
            seed: run.seed,
            digest: run.digest,
        })
        .collect();
    let inputs = file.input.into_iter().map(input).collect::<Result<_>>()?;
    Link::of(
        Scenario {
            inputs,
            runs,
            baseline: file.baseline,
            period: Period { since: file.since, until: file.until },
        },
        file.show,
        None,
    )
    .ok_or_else(|| Error::input("a scenario needs an [[input]], and may have 64 runs at most"))
}

#[inline(never)]
pub fn write(Link { scenario, shown, .. }: &Link) -> Result<String> {
    let source = |input: &Input| match input.clone() {
        Input::Example(name) => Source { example: Some(name), ..Source::default() },
        Input::File(FileRef { name, bytes, fingerprint, url, contents, columns }) => Source {
            example: None,
            file: Some(name),
            bytes: Some(bytes),
            fingerprint: Some(fingerprint),
            url,
            contents,
            columns: values(&columns),
        },
    };
    let run = |spec: &RunSpec| Run {
        policy: spec.policy.clone(),
        seed: spec.seed,
        digest: spec.digest.clone(),
        set: values(&spec.set),
        proposed: spec.proposed.0.clone(),
    };
    let (input, run) =
        (scenario.inputs.iter().map(source).collect(), scenario.runs.iter().map(run).collect());
    let file = ScenarioFile {
        schedarium: VERSION,
        baseline: scenario.baseline,
        show: Some(*shown),
        since: scenario.period.since.clone(),
        until: scenario.period.until.clone(),
        input,
        run,
    };
    toml::to_string(&file).map_err(|error| Error::input(error.to_string()))
}
