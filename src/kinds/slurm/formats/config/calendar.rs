//! What `sacctmgr -P show event` and `sacctmgr -P show reservation` print. Either may have no rows.

use super::syntax::{self, Tres};
use crate::model::slurm::{Downtime, Reservation, SlurmConfig};
use crate::model::{Result, Span, Time};
use crate::read::problems::Problems;
use crate::read::table::{Column, Row, Table};
use crate::read::{Contents, Format, Part, Reader, Role, values};

pub const RESERVATIONS: Format = Format {
    name: "sacctmgr-reservations",
    about: "The output of sacctmgr -P show reservation",
    role: Role::Many("reservations"),
    readers: &[Reader::Table {
        columns: &["name", "timestart", "timeend"],
        read: read_reservations,
    }],
};

pub const EVENTS: Format = Format {
    name: "sacctmgr-events",
    about: "The output of sacctmgr -P show event",
    role: Role::Many("events"),
    readers: &[Reader::Table {
        columns: &["nodename", "timestart", "timeend", "state"],
        read: read_events,
    }],
};

const DAY: i64 = 86_400;
const PERIODS: [(&str, i64); 3] = [("hourly", 3600), ("daily", DAY), ("weekly", 7 * DAY)];
const UNMODELLED_FLAGS: [&str; 6] =
    ["MAGNETIC", "WEEKDAY", "WEEKEND", "TIME_FLOAT", "REPLACE", "PURGE_COMP"];

/// A reservation with what its flags say.
pub fn flagged(name: &str, span: Span, flags: &str, config: &mut SlurmConfig) -> Reservation {
    let has = |flag: &str| {
        syntax::split_list(flags)
            .any(|own| own.split('=').next().is_some_and(|own| own.eq_ignore_ascii_case(flag)))
    };
    config.unmodelled.extend(
        UNMODELLED_FLAGS
            .into_iter()
            .filter(|flag| has(flag))
            .map(|flag| format!("the reservation flag {flag}")),
    );
    Reservation {
        name: name.into(),
        span,
        has_all_nodes: has("all_nodes"),
        is_maintenance: has("maint"),
        is_flexible: has("flex") || has("any_nodes"),
        period: PERIODS
            .into_iter()
            .find(|period| has(period.0))
            .map(|period| Time::seconds(period.1)),
        ..Reservation::default()
    }
}

/// Whether a node in this state is drained, if it takes no jobs at all. One that is only powered
/// down wakes for them.
pub fn is_drain(state: &str) -> Option<bool> {
    let state = state.to_ascii_lowercase();
    let has = |word: &str| state.split('+').any(|part| part.starts_with(word));
    (has("down") || has("drain") || has("drng") || has("fail")).then(|| !has("down"))
}

/// One that has not ended lasts for ever.
fn span(row: &Row, [start, end]: [Column; 2]) -> Result<Span> {
    let time = |column| match &*row.text(column) {
        "" | "Unknown" | "None" => Ok(Time::NEVER),
        text => syntax::instant(text).ok_or_else(|| row.refuse(column, values::WANTED_DATE)),
    };
    Ok(Span::new(time(start)?, time(end)?))
}

fn read_reservations(table: &mut Table) -> Result<Contents> {
    let [name, start, end, tres, flags] =
        ["name", "timestart", "timeend", "tres", "flags"].map(|name| table.column(name));
    let hosts = table.either(&["nodename", "nodes"]);
    let (mut config, mut problems) = (SlurmConfig::default(), Problems::default());
    table.each(&mut problems, |row, problems| {
        let reservation = Reservation {
            hosts: syntax::host_list(&row.text(hosts), &mut problems.budget)?,
            cpus: Tres::parse(&row.text(tres))?.cpus.map(|cpus| cpus as i64),
            // The table has a row for each turn.
            period: None,
            ..flagged(&row.text(name), span(row, [start, end])?, &row.text(flags), &mut config)
        };
        config.accounting.calendar.reservations.push(reservation);
        Ok(())
    })?;
    Ok(Contents::new(Part::SlurmConfig(Box::new(config)), problems.finish(true, "rows")?))
}

fn read_events(table: &mut Table) -> Result<Contents> {
    let [host, start, end, state] =
        ["nodename", "timestart", "timeend", "state"].map(|name| table.column(name));
    let (mut config, mut problems) = (SlurmConfig::default(), Problems::default());
    table.each(&mut problems, |row, _| {
        // A row without a node is a change in the cluster's size.
        if let Some(is_drain) = is_drain(&row.text(state)).filter(|_| !row.text(host).is_empty()) {
            let downtime = Downtime {
                host: row.text(host).into(),
                span: span(row, [start, end])?,
                is_drain,
                is_snapshot: false,
            };
            config.accounting.calendar.downtimes.push(downtime);
        }
        Ok(())
    })?;
    Ok(Contents::new(Part::SlurmConfig(Box::new(config)), problems.finish(true, "rows")?))
}
