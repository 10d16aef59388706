//! `sacct` quotes nothing, so free text that holds the delimiter makes a row too long. The surplus
//! cells are given to the free-text columns in the way that leaves most typed columns valid.

use crate::read::values;
use std::ops::Range;

const FREE_TEXT: [&str; 10] = [
    "jobname",
    "constraints",
    "submitline",
    "workdir",
    "comment",
    "admincomment",
    "systemcomment",
    "extra",
    "stdout",
    "stderr",
];
/// These hold commas, which matters when that is the delimiter.
const LISTS: [&str; 4] = ["nodelist", "flags", "reqgres", "allocgres"];
const MAX_SURPLUS: usize = 200;

/// Whether a cell looks like its column's kind; `None` if it is empty or the column has no kind.
pub fn is_valid(column: &str, cell: &str) -> Option<bool> {
    let cell = Some(cell.trim()).filter(|cell| !cell.is_empty())?;
    let starts_with_digit = cell.starts_with(|c: char| c.is_ascii_digit());
    Some(match column {
        "submit" | "eligible" | "start" | "end" => {
            values::date(cell).is_some() || ["unknown", "none"].contains(&&*cell.to_lowercase())
        }
        "jobid" | "jobidraw" | "nnodes" | "ncpus" | "reqcpus" | "alloccpus" | "reqnodes"
        | "reqmem" | "ntasks" | "elapsed" | "elapsedraw" | "uid" | "gid" | "priority"
        | "exitcode" | "suspended" | "cputime" | "totalcpu" | "usercpu" | "systemcpu"
        | "consumedenergyraw" => starts_with_digit,
        "timelimit" | "timelimitraw" => starts_with_digit || cell.to_lowercase().contains("limit"),
        "state" => cell.starts_with(char::is_alphabetic) && !cell.contains('='),
        "nodelist" => !cell.contains('=') && cell.matches('[').count() == cell.matches(']').count(),
        _ if column.contains("tres") => {
            let keys: Option<Vec<&str>> =
                cell.split(',').map(|item| Some(item.split_once('=')?.0)).collect();
            keys.is_some_and(|keys| (1..keys.len()).all(|at| !keys[..at].contains(&keys[at])))
        }
        _ => return None,
    })
}

/// For each column, the cells that make it up; `None` if no way leaves every typed column valid.
pub fn realign(names: &[String], cells: &[&str], delimiter: &str) -> Option<Vec<Range<usize>>> {
    let surplus = Some(cells.len() - names.len()).filter(|&surplus| surplus <= MAX_SURPLUS)?;
    // By the surplus used so far: the best score, and the cells of each column on the way there.
    let mut best: Vec<Option<(u32, Vec<Range<usize>>)>> = vec![None; surplus + 1];
    best[0] = Some((0, Vec::new()));
    for (column, name) in names.iter().enumerate() {
        let spills = FREE_TEXT.contains(&name.as_str())
            || (delimiter == "," && (name.contains("tres") || LISTS.contains(&name.as_str())));
        let extend = |used: usize| {
            let options = (if spills { 0 } else { used }..=used).filter_map(|before| {
                let (score, ranges) = best[before].as_ref()?;
                let range = column + before..column + used + 1;
                let valid = is_valid(name, &cells[range.clone()].join(delimiter));
                (valid != Some(false)).then(|| (score + u32::from(valid.is_some()), ranges, range))
            });
            let (score, ranges, range) = options.max_by_key(|option| option.0)?;
            Some((score, ranges.iter().cloned().chain([range]).collect()))
        };
        best = (0..=surplus).map(extend).collect();
    }
    best.pop().flatten().map(|(_, ranges)| ranges)
}
