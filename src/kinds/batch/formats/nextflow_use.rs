//! What the tasks of a Nextflow trace used.

use crate::model::{Measured, Time};
use crate::read::sizes::measured_mebibytes;
use crate::read::table::{Column, Row, Table};

pub struct UseColumns([Column; 3]);

impl UseColumns {
    pub fn of(table: &Table) -> UseColumns {
        UseColumns(["%cpu", "peak_rss", "memory"].map(|name| table.column(name)))
    }

    /// `%cpu` is CPU time over run time, so two busy CPUs give 200. Nextflow writes `-` or 0 for
    /// what it did not measure.
    pub fn read(&self, row: &Row, runtime: Time) -> Measured {
        let [busy, peak, given] = self.0.map(|column| row.text(column).replace(',', "."));
        let positive = |amount: Option<f64>| amount.filter(|&amount| amount > 0.0);
        let percent = positive(busy.trim_end_matches('%').parse().ok());
        Measured {
            cpu_seconds: percent.map(|percent| runtime.as_seconds() * percent / 100.0),
            peak_mib: positive(measured_mebibytes(&peak)),
            given_mib: positive(measured_mebibytes(&given)),
            ..Measured::default()
        }
    }
}
