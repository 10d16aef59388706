//! The cumulative distribution of a job column.

use crate::model::columns::Values;
use crate::model::units::{Unit, capitalised};
use crate::model::{Error, Result, RunData};

const STEPS: usize = 200;

pub struct Distribution {
    pub label: String,
    pub unit: Unit,
    /// Values, each with the percentage of the jobs that have no more.
    pub points: Vec<[f64; 2]>,
}

pub fn of(data: &RunData, key: &str) -> Result<Distribution> {
    let column = data.workload.named_columns().find(key)?;
    let mut values: Vec<f64> = data.rows().filter_map(|row| column.number(row)).collect();
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1);
    let last = last.ok_or_else(|| Error::usage(format!("no job has a number for {key}")))?;
    let point = |step: usize| {
        let value = values[(last as u64 * step as u64 / STEPS as u64) as usize];
        let count = values.partition_point(|&other| other <= value);
        [value, 100.0 * count as f64 / values.len() as f64]
    };
    Ok(Distribution {
        label: capitalised(column.label),
        unit: if let Values::Number(unit, _) = column.values { unit } else { Unit::Seconds },
        points: (0..=STEPS).map(point).collect(),
    })
}
