//! Queue waits that were measured at several sites.

use crate::model::{Result, Settings, SiteProfile, Time};
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Part, Reader, Role};
use indexmap::IndexMap;

pub const FORMAT: Format = Format {
    name: "site-waits",
    about: "Measured queue waits, by site",
    role: Role::One("waits"),
    readers: &[
        Reader::Table { columns: &["site", "queue_wait_s"], read },
        Reader::Table { columns: &["site", "actual_wait_s"], read },
    ],
};

fn read(table: &mut Table) -> Result<Contents> {
    let (site, wait) = (table.column("site"), table.either(&["queue_wait_s", "actual_wait_s"]));
    let (mut waits, mut problems) = (IndexMap::<String, Vec<Time>>::new(), Problems::default());
    table.each(&mut problems, |row, _| {
        let time = row
            .seconds(wait)?
            .filter(|&time| time >= Time::ZERO)
            .ok_or_else(|| row.refuse(wait, "a wait in seconds"))?;
        waits.entry(row.text(site).to_lowercase()).or_default().push(time);
        Ok(())
    })?;
    let problems = problems.finish(!waits.is_empty(), "waits")?;
    let sites = waits.into_iter().map(|(name, waits)| SiteProfile {
        name,
        waits,
        ..SiteProfile::default()
    });
    let defaults = Settings::of(&[("waits", "measured")]);
    Ok(Contents::new(Part::Sites(sites.collect()), problems).with_defaults(defaults))
}

/// Gives each site its waits, and adds those known by their waits alone.
pub fn merge(mut sites: Vec<SiteProfile>, measured: Vec<SiteProfile>) -> Vec<SiteProfile> {
    for other in measured {
        match sites.iter_mut().find(|site| site.name.eq_ignore_ascii_case(&other.name)) {
            Some(site) => site.waits = other.waits,
            None => sites.push(other),
        }
    }
    sites
}
