//! A proposed `slurm.conf`. It travels as a unified diff without context.

use super::changed_lines::{self, Line};
use super::{merge, written};
use crate::kinds::slurm::formats::config::{conf, syntax};
use crate::kinds::{Dataset, Reconfigured, Source};
use crate::model::slurm::SlurmConfig;
use crate::model::{ConfigFile, Error, Note, Result, Settings};
use crate::read::budget::Budget;
use crate::read::lines::Lines;
use crate::read::{Contents, Part};
use rustc_hash::FxHashSet;
use std::cell::Cell;

pub const NAME: &str = "slurm.conf";

/// What a text says by itself.
pub struct Reading {
    pub config: SlurmConfig,
    pub settings: Settings,
    problems: Vec<Note>,
}

impl Reading {
    /// As a whole file, in which a setting that is left out has Slurm's default.
    pub fn of(text: &str) -> Result<Reading> {
        let whole = format!("{text}\n\nClusterName=any\n");
        let Contents { part, defaults, problems, .. } =
            conf::read(&mut Lines::new(&mut whole.as_bytes(), 0, &Cell::new(0.0)))?;
        let config =
            if let Part::SlurmConfig(config) = part { *config } else { Default::default() };
        Ok(Reading { config, settings: defaults, problems })
    }
}

pub fn own(dataset: &Dataset) -> Result<ConfigFile> {
    let given = dataset.sources.iter().find(|source| source.format.name == conf::CONF.name);
    let text = match given {
        Some(source) => source.text.to_string(),
        None => written::conf(dataset)?,
    };
    Ok(ConfigFile { name: NAME.into(), text, is_given: given.is_some() })
}

/// The patch that makes `text` of the input's own.
pub fn changes(dataset: &Dataset, text: &str) -> Result<String> {
    let own = own(dataset)?;
    let respelt;
    let text = if own.is_given || text.starts_with(written::HEADING) {
        text
    } else {
        // The site's real file against one that we wrote: nearly every line is spelt differently.
        check(dataset, &own.text, text)?;
        respelt = written::respelt(dataset, &own.text, text)?;
        &respelt
    };
    let with_context = |lines| {
        let patch = diffy::DiffOptions::new()
            .set_context_len(lines)
            .create_patch(&own.text, text)
            .to_string();
        patch.find("@@").map_or("", |first_hunk| &patch[first_hunk..]).to_owned()
    };
    // Of two equal lines that stand close together, a patch without context may drop the wrong one.
    let short = with_context(0);
    Ok(if patched(&own.text, &short).is_ok_and(|again| again == text) {
        short
    } else {
        with_context(2)
    })
}

pub fn patched(own: &str, patch: &str) -> Result<String> {
    let refuse = |why: String| {
        Error::input(format!("the changes do not fit the input's own slurm.conf: {why}"))
    };
    let parsed = diffy::Patch::from_str(patch).map_err(|error| refuse(error.to_string()))?;
    if parsed.hunks().is_empty() && !patch.trim().is_empty() {
        return Err(refuse("they are not what diff -U0 prints".into()));
    }
    diffy::apply(own, &parsed).map_err(|error| refuse(error.to_string()))
}

pub fn apply(dataset: &Dataset, patch: &str, site: &mut Reconfigured) -> Result<()> {
    let ConfigFile { text: own, is_given, .. } = own(dataset)?;
    let is_stated = |source: &Source| source.format.name == conf::SETTINGS.name;
    if !is_given && !dataset.sources.iter().any(is_stated) && dataset.recorded().is_some() {
        site.notes.push(Note::new("proposed-against-defaults", "The input does not say how Slurm was set up, so the proposal is compared with Slurm's defaults and not with your site. Add the slurm.conf that the log ran under to the input."));
    }
    let proposed = patched(&own, patch)?;
    let (before, after) = check(dataset, &own, &proposed)?;
    site.lines.extend(changed_lines::between(&own, &proposed));
    merge::conf(&before, &after, site)
}

/// Reads both, and refuses at its line what Slurm would not start with. An input's own faults were
/// warned of when it was opened, and are let through.
fn check(dataset: &Dataset, own: &str, proposed: &str) -> Result<(Reading, Reading)> {
    let (before, after) = (Reading::of(own)?, Reading::of(proposed)?);
    let (old_lines, lines) = (changed_lines::lines(own), changed_lines::lines(proposed));
    for line in changed_lines::only_in(&lines, &old_lines) {
        check_line(line).map_err(|error| error.at_line(line.number))?;
    }
    let [old, new] = [&before, &after]
        .map(|own| (own.config.nodes.is_empty(), own.config.accounting.partitions.is_empty()));
    if (new.0 && !old.0) || (new.1 && !old.1) {
        return Err(Error::input(
            "it has no nodes or no partitions. Propose the whole slurm.conf, with the files that it includes, and not only the changed lines",
        ));
    }
    let nodes = &dataset.simulable()?.cluster.nodes;
    let elsewhere: FxHashSet<&String> = nodes
        .iter()
        .map(|node| &node.name)
        .filter(|&name| !before.config.nodes.contains_key(name))
        .collect();
    let future = future_nodes(&lines)?;
    for (partition, hosts) in &after.config.members {
        let was_unknown = |host: &String| {
            !before.config.nodes.contains_key(host)
                && before.config.members.get(partition).is_some_and(|old| old.contains(host))
        };
        let unknown = hosts.iter().find(|&host| {
            !(after.config.nodes.contains_key(host)
                || elsewhere.contains(host)
                || host.eq_ignore_ascii_case("all")
                || future.contains(host)
                || was_unknown(host))
        });
        if let Some(host) = unknown {
            let error = Error::input(format!(
                "partition {partition} has the node {host}, which no NodeName line describes"
            ));
            let subject = format!("partitionname={}", partition.to_lowercase());
            let line = lines.iter().find(|line| line.subject() == subject);
            return Err(line.into_iter().fold(error, |error, line| error.at_line(line.number)));
        }
    }
    Ok((before, after))
}

/// A partition may name these, though they are not there yet.
fn future_nodes(lines: &[Line]) -> Result<FxHashSet<String>> {
    let (mut names, mut budget) = (FxHashSet::default(), Budget::default());
    for line in lines.iter().filter(|line| line.key() == "nodename") {
        if line.pairs().any(|(_, value)| value.eq_ignore_ascii_case("future")) {
            names.extend(syntax::host_list(line.value(), &mut budget)?);
        }
    }
    Ok(names)
}

fn check_line(line: &Line) -> Result<()> {
    if line.key() == "include" {
        return Ok(());
    }
    if let Some(word) = line.stray_word() {
        return Err(Error::input(format!("\"{word}\" is not of the form Key=Value")));
    }
    let problems = Reading::of(&line.text).map_err(|error| Error::input(error.cause()))?.problems;
    match problems.iter().find(|note| note.code == "unusable-settings") {
        Some(note) => Err(Error::input(note.message.split(". ").next().unwrap_or_default())),
        None => Ok(()),
    }
}
