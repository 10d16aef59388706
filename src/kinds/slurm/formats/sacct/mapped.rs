//! A dump of `sacct` without a header, whose columns the user names. It is never guessed.

use super::{Dump, MAPPED_FIELDS};
use crate::model::Result;
use crate::read::Contents;
use crate::read::mapper::fields::{Field, field};
use crate::read::mapper::{Bound, Schema};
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

pub const SCHEMA: Schema = Schema { name: "sacct", fields: &FIELDS, is_likely: |_| false, read };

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
