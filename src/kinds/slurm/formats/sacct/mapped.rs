//! A dump of `sacct` without a header, whose columns the user names. It is never read on a guess alone.

use super::{Dump, MAPPED_FIELDS};
use crate::model::{JobState, Mapping, Result};
use crate::read::Contents;
use crate::read::mapper::fields::{Field, field};
use crate::read::mapper::{Bound, Schema, is_moment};
use crate::read::problems::Problems;
use crate::read::table::Table;

const FIELDS: [Field; MAPPED_FIELDS.len()] = {
    let (mut fields, mut index) = ([const { field("", "", &[], &[]) }; MAPPED_FIELDS.len()], 0);
    while index < fields.len() {
        (fields[index].key, fields[index].label) = MAPPED_FIELDS[index];
        index += 1;
    }
    fields
};

pub const SCHEMA: Schema =
    Schema { name: "sacct", fields: &FIELDS, refine, is_likely: |_| false, read };

/// Proposes the columns that show what they are, if states, TRES or dates suggest a dump.
fn refine(mapping: &mut Mapping) {
    let header = mapping.header.clone();
    let find = |test: fn(&str) -> bool| header.iter().find(|column| test(&column.1));
    let state =
        find(|cell| cell.len() > 3 && cell.split(' ').next().and_then(JobState::parse).is_some());
    let tres = header.iter().rfind(|column| column.1.contains("cpu="));
    let moments: Vec<_> = header.iter().filter(|column| is_moment(&column.1)).collect();
    if state.is_none() && tres.is_none() && moments.len() < 3 {
        return;
    }
    let times: &[&str] = match moments.len() {
        2 => &["start", "end"],
        3 => &["submit", "start", "end"],
        4 => &["submit", "eligible", "start", "end"],
        _ => &[],
    };
    let id = header.first().filter(|column| {
        column.1.starts_with(|c: char| c.is_ascii_digit()) && !is_moment(&column.1)
    });
    let found = [("jobid", id), ("state", state), ("alloctres", tres)];
    for (key, column) in
        found.into_iter().chain(times.iter().copied().zip(moments.into_iter().map(Some)))
    {
        if let Some((field, column)) = mapping.column_mut(key).zip(column) {
            field.clone_from(&column.0);
        }
    }
}

fn read(table: &mut Table, mapping: &Bound) -> Result<Contents> {
    let mapped = FIELDS.iter().filter(|field| mapping.has(field.key));
    let (names, columns): (Vec<String>, Vec<_>) =
        mapped.map(|field| (field.key.to_owned(), mapping.column(table, field).column)).unzip();
    let (mut dump, mut problems) = (Dump::new(&names), Problems::default());
    table.each(&mut problems, |row, problems| {
        let cells: Vec<_> = columns.iter().map(|&column| row.text(column)).collect();
        dump.add(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>(), false, row.line, problems)
    })?;
    dump.finish(problems)
}
