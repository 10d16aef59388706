//! A proposed QOS or association table. It travels as a small table of the changed rows and columns:
//! the rows and columns that a table leaves out stay as they are.

use super::grid::{Grid, Row, cell};
use super::{merge, refuse_skipped_rows, some_of};
use crate::kinds::slurm::formats::config::sacctmgr;
use crate::kinds::{Dataset, Reconfigured, Simulable, Source};
use crate::model::slurm::{Accounting, Association, SlurmConfig};
use crate::model::{ChangedLine, ConfigFile, Note, Result};
use crate::read::table::{self, same_words};
use crate::read::{Contents, Format, Part};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

pub struct Table {
    pub name: &'static str,
    pub format: &'static Format,
    read: fn(&mut table::Table) -> Result<Contents>,
    keys: &'static [&'static str],
    /// Those that the input's own has even if no file gave them, so that there is a cell to fill in.
    usual: &'static str,
    /// The other names of its columns.
    aliases: &'static [(&'static str, &'static str)],
    /// The rows that are known without such a table.
    implied: fn(&Simulable) -> Vec<Row>,
}

pub const TABLES: [Table; 2] = [
    Table {
        name: "qos",
        format: &sacctmgr::QOS,
        read: sacctmgr::read_qos,
        keys: &["Name"],
        usual: "Name Priority GrpTRES MaxWall MaxTRESPU MaxJobsPU MaxTRESPA MaxJobsPA",
        aliases: &[("MaxJobs", "MaxJobsPU"), ("MaxJobsAccrue", "MaxJobsAccruePU")],
        implied: qos_of_jobs,
    },
    Table {
        name: "associations",
        format: &sacctmgr::ASSOCIATIONS,
        read: sacctmgr::read_associations,
        keys: &["Account", "User", "Partition"],
        usual: "Account User Share GrpJobs GrpTRES MaxWall",
        aliases: &[("Fairshare", "Share"), ("Par Name", "ParentName")],
        implied: associations_of_jobs,
    },
];

/// The columns whose change is simulated, and some whose change is not, as `sacctmgr` spells them.
const MODELLED: &str = "Cluster Account User Partition Name ParentName Share Priority MinPrioThres \
    GraceTime Preempt PreemptExemptTime PreemptMode Flags UsageFactor LimitFactor GrpJobs GrpJobsAccrue \
    GrpTRES GrpTRESMins GrpTRESRunMins GrpWall MaxJobs MaxJobsAccrue MaxJobsPU MaxJobsAccruePU MaxTRESPU \
    MaxTRESRunMinsPU MaxJobsPA MaxJobsAccruePA MaxTRESPA MaxTRESRunMinsPA MaxTRES MaxTRESPerNode \
    MaxTRESMins MaxWall MinTRES";
const IGNORED: &str = "GrpSubmit MaxSubmit MaxSubmitPU MaxSubmitPA UsageThres QOS DefQOS";

fn row(cells: &[(&str, &str)]) -> Row {
    cells.iter().map(|&(column, value)| (column.to_owned(), value.to_owned())).collect()
}

fn qos_of_jobs(input: &Simulable) -> Vec<Row> {
    let of_jobs = input.trace.workload.slurm().into_iter().flat_map(|jobs| &jobs.qos);
    let of_partitions = input.cluster.accounting().partitions.values().map(|own| &own.qos);
    let names = of_jobs.chain(of_partitions).filter(|name| !name.is_empty());
    names.map(|name| row(&[("Name", name), ("Priority", "0")])).collect()
}

/// The accounts and users of the log.
fn members(input: &Simulable) -> BTreeSet<(&str, &str)> {
    let workload = &input.trace.workload;
    let Some(jobs) = workload.slurm() else { return BTreeSet::new() };
    let pairs = workload.jobs.iter().map(|job| (jobs.jobs[job.row as usize].account, job.user));
    let names = |(account, user): (u32, u32)| {
        let account = jobs.accounts[account as usize].as_str();
        [(account, ""), (account, workload.users[user as usize].as_str())]
    };
    FxHashSet::from_iter(pairs).into_iter().flat_map(names).collect()
}

fn associations_of_jobs(input: &Simulable) -> Vec<Row> {
    let stated = input.cluster.accounting().associations.iter().map(|own| {
        let shares = own.shares.map_or("parent".into(), |shares| shares.to_string());
        let mut cells = row(&[("Account", &own.account), ("User", &own.user), ("Share", &shares)]);
        cells.extend(own.parent.clone().map(|parent| ("ParentName".into(), parent)));
        if !own.partition.is_empty() {
            cells.insert("Partition".into(), own.partition.clone());
        }
        cells
    });
    let seen = members(input).into_iter();
    let seen =
        seen.map(|(account, user)| row(&[("Account", account), ("User", user), ("Share", "1")]));
    stated.chain(seen).collect()
}

impl Table {
    fn rows_of(&self, text: &str) -> Result<Vec<Row>> {
        Grid::rows_of(text, |name| {
            let lower = name.to_lowercase();
            let short =
                lower.replace("peruser", "pu").replace("peraccount", "pa").replace("perjob", "");
            let is_it = |known: &str| same_words(&known.to_lowercase(), &short);
            let alias = self.aliases.iter().find(|alias| is_it(alias.0)).map(|alias| alias.1);
            let mut known = MODELLED.split(' ').chain(IGNORED.split(' '));
            alias.or_else(|| known.find(|known| is_it(known))).map_or(lower, String::from)
        })
    }

    /// All the given tables of its format as one, and whether there are any.
    fn own(&self, dataset: &Dataset) -> Result<(Grid, bool)> {
        let mut grid = Grid::new(self.keys);
        for source in dataset.sources.iter().filter(|own| own.format.name == self.format.name) {
            self.rows_of(&source.text)?.into_iter().for_each(|row| grid.put(row, false));
        }
        let is_given = !grid.rows.is_empty();
        grid.columns.extend(self.usual.split(' ').map(String::from));
        if !is_given {
            (self.implied)(dataset.simulable()?).into_iter().for_each(|row| grid.put(row, false));
        }
        Ok((grid, is_given))
    }

    pub fn file(&self, dataset: &Dataset, changes: &str) -> Result<ConfigFile> {
        let (mut grid, is_given) = self.own(dataset)?;
        self.rows_of(changes)?.into_iter().for_each(|row| grid.put(row, true));
        let text = Grid::text(&grid.columns, &grid.rows);
        Ok(ConfigFile { name: self.name.into(), text, is_given })
    }

    /// The rows and columns of `text` that differ from the input's own.
    pub fn changes(&self, dataset: &Dataset, text: &str) -> Result<String> {
        let (own, _) = self.own(dataset)?;
        let (mut rows, mut changed) = (self.rows_of(text)?, IndexSet::<String>::new());
        rows.retain(|row| {
            let columns = changed_columns(&own, row);
            changed.extend(columns.iter().map(|&column| column.to_owned()));
            !columns.is_empty() || own.find(row).is_none()
        });
        let Some(first) = rows.first() else { return Ok(String::new()) };
        let is_used = |column: &String| rows.iter().any(|row| !cell(row, column).is_empty());
        let is_kept =
            |column: &&String| changed.contains(*column) || (own.is_key(column) && is_used(column));
        Ok(Grid::text(&first.keys().filter(is_kept).cloned().collect(), &rows))
    }

    fn read(&self, columns: &IndexSet<String>, row: &Row) -> Result<SlurmConfig> {
        let text = Grid::text(columns, [row]);
        let contents = (self.read)(&mut table::Table::new(&mut text.as_bytes(), b'|', 0, None)?)?;
        refuse_skipped_rows(&contents.problems)?;
        Ok(if let Part::SlurmConfig(config) = contents.part { *config } else { Default::default() })
    }

    /// Gives whether any limit is set or changed.
    pub fn apply(&self, dataset: &Dataset, changes: &str, site: &mut Reconfigured) -> Result<bool> {
        let (own, mut sets_limits, mut new_rows) = (self.own(dataset)?.0, false, Vec::new());
        for row in self.rows_of(changes)? {
            let (changed, old) = (changed_columns(&own, &row), own.find(&row));
            let keys = row.iter().filter(|(column, value)| own.is_key(column) && !value.is_empty());
            let keys: Row = keys.map(|(column, value)| (column.clone(), value.clone())).collect();
            let old_row = old.unwrap_or(&keys);
            let new_row: Row = old_row.clone().into_iter().chain(row.clone()).collect();
            let columns = own.columns.iter().chain(new_row.keys()).cloned().collect();
            let (before, after) = (self.read(&columns, old_row)?, self.read(&columns, &new_row)?);
            let pair = |row: &Row, column: &str| format!("{column}={}", cell(row, column));
            let words = |row: &Row| {
                let named = keys.keys().map(String::as_str).filter(|&key| key != "Cluster");
                let pairs = named.chain(changed.iter().copied()).map(|column| pair(row, column));
                pairs.collect::<Vec<_>>().join(" ")
            };
            let ignored =
                changed.iter().filter(|&&column| !MODELLED.split(' ').any(|own| own == column));
            let mut not_modelled: Vec<String> = ignored.map(|column| pair(&row, column)).collect();
            let more = after.unmodelled.symmetric_difference(&before.unmodelled);
            not_modelled.extend(more.filter(|name| !changed.contains(&name.as_str())).cloned());
            site.lines.push(ChangedLine {
                file: self.name.into(),
                before: old.map(words).unwrap_or_default(),
                after: words(&new_row),
                not_modelled,
            });
            sets_limits |= changed.iter().any(|column| {
                MODELLED.contains(column)
                    && ["Grp", "Max", "MinTRES"].iter().any(|start| column.starts_with(start))
            });
            if old.is_none() {
                new_rows.push((words(&keys), keys.clone()));
            }
            merge::accounting(site, |known| lay_over(known, before.accounting, after.accounting));
        }
        if !new_rows.is_empty() {
            site.notes.extend(self.rows_without_jobs(dataset.simulable()?, new_rows));
        }
        Ok(sets_limits)
    }

    /// Each row comes with its name.
    fn rows_without_jobs(&self, input: &Simulable, mut rows: Vec<(String, Row)>) -> Option<Note> {
        // A row for one partition comes under the user's row for all of them.
        let key =
            |row: &Row| ["Name", "Account", "User"].map(|column| cell(row, column).to_owned());
        let known: BTreeSet<_> = (self.implied)(input).iter().map(key).collect();
        rows.retain(|(_, row)| !known.contains(&key(row)));
        let names = some_of(&rows.iter().map(|row| row.0.as_str()).collect::<Vec<_>>());
        let message = format!(
            "No job of the input names these new rows, so check their spelling: \"{names}\"."
        );
        (!rows.is_empty()).then(|| Note::new("proposed-rows-without-jobs", message))
    }
}

/// Two exports of one site agree wherever both have a cell. Two that do not are likely a table and its edited copy.
pub fn rival_tables(sources: &[Source]) -> Vec<Note> {
    let rival = |table: &Table| {
        let given = sources.iter().filter(|own| own.format.name == table.format.name);
        given.clone().nth(1)?;
        let mut known = Grid::new(table.keys);
        for source in given {
            let rows = table.rows_of(&source.text).ok()?;
            let disagrees = |row: &Row| {
                let is_stated =
                    |column| known.find(row).is_some_and(|old| old.contains_key(column));
                changed_columns(&known, row)
                    .into_iter()
                    .find(|&column| is_stated(column))
                    .map(String::from)
            };
            if let Some(column) = rows.iter().find_map(disagrees) {
                let message = format!(
                    "it differs in {column} from another table of the input, and both are taken for the site as it is. If one is a change to try, give it with --proposed, or drop it on the page afterwards"
                );
                let note = Note::new("rival-tables", message);
                return Some(Note { file: Some(source.file.clone()), ..note });
            }
            rows.into_iter().for_each(|row| known.put(row, false));
        }
        None
    };
    TABLES.iter().filter_map(rival).collect()
}

/// Of a new row, those that are set.
fn changed_columns<'a>(own: &Grid, row: &'a Row) -> Vec<&'a str> {
    let old = own.find(row);
    let differs = |(column, value): &(&String, &String)| {
        !own.is_key(column) && old.map_or("", |old| cell(old, column)) != *value
    };
    row.iter().filter(differs).map(|(column, _)| column.as_str()).collect()
}

/// `before` and `after` hold one row each.
fn lay_over(known: &mut Accounting, before: Accounting, after: Accounting) {
    for ((name, new), old) in after.qos.into_iter().zip(before.qos.values()) {
        merge::qos(known.qos.entry(name).or_insert_with(|| old.clone()), old, &new);
    }
    for (new, old) in after.associations.into_iter().zip(&before.associations) {
        let is_same = |own: &&mut Association| {
            (&own.account, &own.user, &own.partition) == (&new.account, &new.user, &new.partition)
                && (own.cluster == new.cluster || own.cluster.is_empty() || new.cluster.is_empty())
        };
        match known.associations.iter_mut().find(is_same) {
            Some(own) => merge::association(own, old, &new),
            None => known.associations.push(new),
        }
    }
}
