//! A proposed `slurm.conf`, QOS table or association table. Both the input's own file and the proposed
//! one are read, and only what differs between the two is laid over all that is known of the site.

mod changed_lines;
mod conf;
mod grid;
mod merge;
mod tables;
mod written;

use super::formats::config::conf::CONF;
use super::policy::params::LIMITS;
use crate::kinds::{Configuration, Dataset, Reconfigured, Simulable};
use crate::model::{ConfigFile, Error, JobData, Note, Proposal, Result, unknown_name};
use crate::read::{Format, Parsed};
use std::sync::Arc;
use tables::TABLES;
pub use tables::rival_tables;

pub struct Files;

impl Configuration for Files {
    fn name_of(&self, format: &Format) -> Option<&'static str> {
        match TABLES.iter().find(|table| table.format.name == format.name) {
            Some(table) => Some(table.name),
            None => (format.name == CONF.name).then_some(conf::NAME),
        }
    }

    fn main_name(&self, _input: &Simulable) -> Option<&'static str> {
        Some(conf::NAME)
    }

    fn files(&self, dataset: &Dataset, proposal: &Proposal) -> Result<Vec<ConfigFile>> {
        let changes = |name: &str| proposal.0.get(name).map_or("", String::as_str);
        let own = conf::own(dataset)?;
        let text = conf::patched(&own.text, changes(conf::NAME))?;
        let mut files = vec![ConfigFile { text, ..own }];
        for table in &TABLES {
            files.push(table.file(dataset, changes(table.name))?);
        }
        Ok(files)
    }

    fn propose(&self, dataset: &Dataset, file: &Parsed) -> Result<Proposal> {
        let (Some(name), Some(text)) = (self.name_of(file.format), &file.contents.text) else {
            return Err(Error::input(format!(
                "only a slurm.conf, a QOS table or an association table can be proposed, and this is {}",
                file.format.name
            )));
        };
        let changes = match TABLES.iter().find(|table| table.name == name) {
            Some(table) => {
                refuse_skipped_rows(&file.contents.problems)?;
                table.changes(dataset, text)?
            }
            None => conf::changes(dataset, text)?,
        };
        let proposal = Proposal([(name.to_owned(), changes)].into());
        apply(dataset, dataset.simulable()?, &proposal, |error, _| error)?;
        Ok(proposal)
    }

    fn apply(
        &self,
        dataset: &Dataset,
        input: &Simulable,
        proposal: &Proposal,
    ) -> Result<Reconfigured> {
        apply(dataset, input, proposal, |error, name| error.in_file(&format!("proposed {name}")))
    }
}

/// An input may lose a row with a warning. A proposal that lost one would answer another question.
fn refuse_skipped_rows(problems: &[Note]) -> Result<()> {
    let Some(note) = problems.iter().find(|note| note.code == "unreadable-rows") else {
        return Ok(());
    };
    let error = Error::input(note.names.first().unwrap_or(&note.message));
    Err(note.line.into_iter().fold(error, Error::at_line))
}

fn apply(
    dataset: &Dataset,
    input: &Simulable,
    proposal: &Proposal,
    in_file: impl Fn(Error, &str) -> Error,
) -> Result<Reconfigured> {
    let mut site = Reconfigured {
        input: input.clone(),
        defaults: dataset.defaults.clone(),
        lines: Vec::new(),
        notes: Vec::new(),
    };
    // Made-up jobs have no log, and a new limit on single jobs must refuse them too.
    if input.trace.workload.slurm().is_some_and(|jobs| jobs.recorded_under.is_none())
        && let JobData::Slurm(jobs) = &mut Arc::make_mut(&mut site.input.trace.workload).data
    {
        Arc::make_mut(jobs).recorded_under = Some(Arc::new(input.cluster.accounting().clone()));
    }
    let names = || [conf::NAME].into_iter().chain(TABLES.iter().map(|table| table.name));
    if let Some(name) = proposal.0.keys().find(|name| !names().any(|known| known == *name)) {
        return Err(unknown_name("proposed file", name, names()));
    }
    if let Some(patch) = proposal.0.get(conf::NAME) {
        conf::apply(dataset, patch, &mut site).map_err(|error| in_file(error, conf::NAME))?;
    }
    let mut changes_limits = false;
    for table in &TABLES {
        if let Some(changes) = proposal.0.get(table.name) {
            changes_limits |= table
                .apply(dataset, changes, &mut site)
                .map_err(|error| in_file(error, table.name))?;
        }
    }
    if changes_limits && site.defaults.text(&LIMITS) == "off" {
        site.notes.push(Note::new("limits-not-enforced", "The proposed limits bind nobody, because Slurm is not told to enforce limits. Propose AccountingStorageEnforce=limits in slurm.conf too."));
    }
    let ignored: Vec<&str> =
        site.lines.iter().flat_map(|line| &line.not_modelled).map(String::as_str).collect();
    if !ignored.is_empty() {
        let message = format!(
            "The model does not use these changes, so the effect leaves them out: {}.",
            some_of(&ignored)
        );
        let lists = ignored
            .iter()
            .filter_map(|item| item.split_once("Accounts=").or(item.split_once("Groups=")));
        let note = lists
            .fold(Note::new("proposed-not-modelled", message), |note, list| note.naming(list.1));
        site.notes.insert(0, note);
    }
    if site.lines.is_empty() {
        let message = "No line of the proposal differs from the input's own, but for comments, spacing and order. The rows that a table leaves out stay as they are.";
        site.notes.push(Note::new("proposed-unchanged", message));
    }
    Ok(site)
}

/// The first few, each once, and how many more there are.
fn some_of(names: &[&str]) -> String {
    const NAMED: usize = 12;
    let names = Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(names.iter().copied()));
    match names.split_at_checked(NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
