//! Any table of jobs or nodes. Columns and units are guessed from the header, shown, and can be
//! overridden with `KIND.FIELD=COLUMN:UNIT` settings.

pub mod fields;

use super::table::{Column, Row, Table};
use super::{Contents, values};
use crate::model::{Error, MappedField, Mapping, Note, Result, Settings, Time, unknown_name};
use fields::Field;

/// A sort of table that the mapper can read.
pub struct Schema {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// Whether a guess is good enough to go on without asking.
    pub is_likely: fn(&Bound) -> bool,
    pub read: fn(&mut Table, &Bound) -> Result<Contents>,
}

/// A mapping, with the table's means of finding its columns.
pub struct Bound<'a>(pub &'a Mapping);

impl Schema {
    /// The user's choices for this kind, if the table has all the columns that they name.
    fn choices<'a>(
        &self,
        header: &[String],
        chosen: &'a Settings,
    ) -> Option<Vec<(&'a str, &'a str)>> {
        let own = chosen.0.iter().filter(|(key, _)| key.split('.').next() == Some(self.name));
        let own: Vec<(&str, &str)> =
            own.map(|(key, value)| (key.as_str(), value.as_str())).collect();
        let applies = !own.is_empty()
            && own
                .iter()
                .all(|(_, value)| value.is_empty() || split_choice(header, value).is_some());
        applies.then_some(own)
    }

    pub fn is_chosen(&self, header: &[String], chosen: &Settings) -> bool {
        self.choices(header, chosen).is_some()
    }

    pub fn is_guessable(&self, header: &[String]) -> bool {
        (self.is_likely)(&Bound(&self.guess(header, &[])))
    }

    pub fn guess(&self, header: &[String], first_row: &[String]) -> Mapping {
        let cell = |position: usize| first_row.get(position).cloned().unwrap_or_default();
        let mut free: Vec<usize> = (0..header.len()).collect();
        let field = |field: &Field| {
            let found = field
                .find(header, &free)
                .inspect(|found| free.retain(|position| position != found));
            let (column, first_cell) = found
                .map(|position| (header[position].clone(), cell(position)))
                .unwrap_or_default();
            let (key, units) = (
                format!("{}.{}", self.name, field.key),
                field.units.iter().map(|unit| unit.name.into()).collect(),
            );
            MappedField {
                key,
                label: field.label.into(),
                unit: field.guess_unit(&column, &first_cell).into(),
                column,
                units,
            }
        };
        let fields = self.fields.iter().map(field).collect();
        Mapping {
            kind: self.name.into(),
            header: header.iter().cloned().zip((0..).map(cell)).collect(),
            fields,
        }
    }

    pub fn read(
        &self,
        table: &mut Table,
        first_row: &[String],
        chosen: &Settings,
    ) -> Result<Contents> {
        let header = table.header().to_vec();
        let mut mapping = self.guess(&header, first_row);
        for (key, value) in self.choices(&header, chosen).unwrap_or_default() {
            let known = || mapping.fields.iter().map(|field| field.key.as_str());
            let position = known()
                .position(|known| known == key)
                .ok_or_else(|| unknown_name("column field", key, known()))?;
            let (column, unit) = split_choice(&header, value).unwrap_or_default();
            let first_cell =
                mapping.header.iter().find(|cell| cell.0 == column).map_or("", |cell| &cell.1);
            let (spec, field) = (&self.fields[position], &mut mapping.fields[position]);
            let unit = if unit.is_empty() {
                spec.guess_unit(&column, first_cell)
            } else {
                spec.unit_named(unit)?
            };
            (field.column, field.unit) = (column, unit.into());
        }
        let mut contents = (self.read)(table, &Bound(&mapping))
            .map_err(|error| error.with_mappings(vec![mapping.clone()]))?;
        let used = mapping.fields.iter().filter(|field| !field.column.is_empty());
        let used: Vec<String> =
            used.map(|field| format!("{}={}", field.key, field.value())).collect();
        contents
            .problems
            .insert(0, Note::new("columns-mapped", format!("columns read as {}", used.join(" "))));
        contents.mapping = Some(mapping);
        Ok(contents)
    }
}

/// `COLUMN` or `COLUMN:UNIT`, if the header has that column.
fn split_choice<'a>(header: &[String], choice: &'a str) -> Option<(String, &'a str)> {
    let readings = [(choice, "")].into_iter().chain(choice.rsplit_once(':'));
    readings
        .map(|(column, unit)| (column.trim().to_lowercase(), unit.trim()))
        .find(|(column, _)| header.contains(column))
}

/// A mapped column, and the factor from its unit to ours.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub column: Column,
    pub scale: f64,
}

impl Bound<'_> {
    pub fn field(&self, key: &str) -> Option<&MappedField> {
        self.0
            .fields
            .iter()
            .find(|field| field.key.split('.').nth(1) == Some(key) && !field.column.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.field(key).is_some()
    }

    pub fn column(&self, table: &Table, spec: &Field) -> Scaled {
        let field = self.field(spec.key);
        let unit =
            spec.units.iter().find(|unit| field.is_some_and(|field| field.unit == unit.name));
        Scaled {
            column: field.map_or(Column::MISSING, |field| table.column(&field.column)),
            scale: unit.map_or(1.0, |unit| unit.scale),
        }
    }
}

/// A cell that carries its own unit, such as a date or `16Gi`, overrules the column's.
impl Scaled {
    pub fn time(
        self,
        row: &Row,
        spelt: fn(&str) -> Option<Time>,
        wanted: &str,
    ) -> Result<Option<Time>> {
        let text = row.text(self.column);
        let time = match row.number(self.column) {
            Ok(None) => return Ok(None),
            Ok(Some(number)) => Time::checked(number * self.scale),
            Err(_)
                if ["none", "unknown", "null", "nan", "n/a", "-"]
                    .contains(&&*text.to_lowercase()) =>
            {
                return Ok(None);
            }
            Err(_) => spelt(&text),
        };
        time.map(Some).ok_or_else(|| row.refuse(self.column, wanted))
    }

    pub fn instant(self, row: &Row) -> Result<Option<Time>> {
        self.time(row, values::date, values::WANTED_DATE)
    }

    pub fn duration(self, row: &Row) -> Result<Option<Time>> {
        self.time(row, values::clock_duration, "a duration")
    }

    pub fn cpu_milli(self, row: &Row) -> Result<i64> {
        let spelt = || {
            Some(
                (values::quantity(&row.text(self.column)).filter(|&cores| cores < 1e9)? * 1000.0)
                    .round() as i64,
            )
        };
        row.amount(self.column, self.scale).or_else(|error: Error| spelt().ok_or(error))
    }

    pub fn memory_mib(self, row: &Row) -> Result<i64> {
        let spelt = || Some(values::suffixed_mebibytes(&row.text(self.column))?.round() as i64);
        row.amount(self.column, self.scale).or_else(|error| spelt().ok_or(error))
    }
}
