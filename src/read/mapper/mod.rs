//! Any table of jobs or nodes. Columns and units are guessed from the header, shown, and can be
//! overridden with `KIND.FIELD=COLUMN:UNIT` settings.

pub mod fields;

use super::table::{Column, Row, Table};
use super::{Contents, values};
use crate::model::{Error, MappedField, Mapping, Note, Result, Settings, Time, unknown_name};
use fields::Field;

/// How many of the columns that were not read a note names.
const UNREAD_NAMED: usize = 12;

/// A sort of table that the mapper can read.
pub struct Schema {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// Improves a guess from the names of the columns by what their first cells hold.
    pub refine: fn(&mut Mapping),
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

    /// How well the user's choices fit a table, if they do: whether they make it a likely one of this
    /// kind, and how many columns they name.
    pub fn fit(
        &self,
        header: &[String],
        first_row: &[String],
        chosen: &Settings,
    ) -> Option<(bool, usize)> {
        let named =
            self.choices(header, chosen)?.iter().filter(|choice| !choice.1.is_empty()).count();
        let mapping = self.mapping(header, first_row, chosen);
        Some((mapping.is_ok_and(|mapping| (self.is_likely)(&Bound(&mapping))), named))
    }

    pub fn is_guessable(&self, header: &[String], first_row: &[String]) -> bool {
        (self.is_likely)(&Bound(&self.guess(header, first_row)))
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
                guessed_units: header
                    .iter()
                    .zip(0..)
                    .map(|(name, position)| field.guess_unit(name, &cell(position)).into())
                    .collect(),
            }
        };
        let fields = self.fields.iter().map(field).collect();
        let header = header.iter().cloned().zip((0..).map(cell)).collect();
        let mut mapping = Mapping { kind: self.name.into(), header, fields, others: Vec::new() };
        (self.refine)(&mut mapping);
        mapping
    }

    /// The guess, with the user's choices over it.
    fn mapping(
        &self,
        header: &[String],
        first_row: &[String],
        chosen: &Settings,
    ) -> Result<Mapping> {
        let mut mapping = self.guess(header, first_row);
        for (key, value) in self.choices(header, chosen).unwrap_or_default() {
            let known = || mapping.fields.iter().map(|field| field.key.as_str());
            let position = known()
                .position(|known| known == key)
                .ok_or_else(|| unknown_name("column field", key, known()))?;
            let (column, unit) = split_choice(header, value).unwrap_or_default();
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
        Ok(mapping)
    }

    /// `others` are the guesses for the other sorts of table.
    pub fn read(
        &self,
        table: &mut Table,
        first_row: &[String],
        chosen: &Settings,
        others: Vec<Mapping>,
    ) -> Result<Contents> {
        let mapping = Mapping { others, ..self.mapping(table.header(), first_row, chosen)? };
        let mut contents = (self.read)(table, &Bound(&mapping))
            .map_err(|error| error.with_mappings(mapping.with_others()))?;
        let used = mapping.fields.iter().filter(|field| !field.column.is_empty());
        let used: Vec<String> =
            used.map(|field| format!("{}={}", field.key, field.value())).collect();
        let unread: Vec<&str> =
            mapping.free_columns().map(|column| column.0.as_str()).take(UNREAD_NAMED).collect();
        let unread = if unread.is_empty() {
            String::new()
        } else {
            format!("; not read: {}", unread.join(", "))
        };
        let message = format!("columns read as {}{unread}", used.join(" "));
        contents.problems.insert(0, Note::new("columns-mapped", message));
        contents.mapping = Some(mapping);
        Ok(contents)
    }
}

/// Whether a cell is a date with a time of day.
pub fn is_moment(cell: &str) -> bool {
    cell.contains(':') && values::date(cell).is_some()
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

    /// Whether any column holds moments or lengths of time, mapped or not.
    pub fn has_times(&self) -> bool {
        const WORDS: [&str; 8] =
            ["seconds", "secs", "minutes", "mins", "hours", "wall", "walltime", "took"];
        let is_time = |(name, cell): &(String, String)| {
            is_moment(cell)
                || name.split(|c: char| !c.is_alphanumeric()).any(|word| WORDS.contains(&word))
        };
        self.0.header.iter().any(is_time)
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
        let spelt =
            |text: &str| values::clock_duration(text).or_else(|| values::spelt_duration(text));
        self.time(row, spelt, "a duration")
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
