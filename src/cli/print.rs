//! Reports as tables for people.

use crate::model::{Error, Result};
use crate::report::{Cell, Report, Table};

/// Names come from files, and must not be able to drive the terminal.
pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect()
}

/// Two columns, the second aligned.
pub fn table(rows: &[(String, String)]) -> String {
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}\n")).collect()
}

/// With its columns aligned, and an empty line below.
pub fn grid(table: &Table) -> String {
    let text = |cell: &Cell| {
        plain(&cell.change.as_ref().map_or(cell.text.clone(), |change| {
            match change.text.contains('(') {
                _ if cell.text.is_empty() => change.text.clone(),
                true => format!("{}, {}", cell.text, change.text),
                false => format!("{} ({})", cell.text, change.text),
            }
        }))
    };
    let header = table.header.iter().map(|name| plain(name)).collect();
    let rows: Vec<Vec<String>> = [header]
        .into_iter()
        .chain(table.rows.iter().map(|row| row.iter().map(text).collect()))
        .collect();
    let widths: Vec<usize> = (0..table.header.len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    let lines = (!table.title.is_empty())
        .then(|| plain(&table.title))
        .into_iter()
        .chain(rows.iter().map(line));
    lines.collect::<Vec<_>>().join("\n") + "\n\n"
}

/// The report for standard output. Without `json`, its problems go to standard error.
pub fn report(report: &Report, json: bool) -> String {
    if json {
        return format!("{:#}", report.to_json());
    }
    for problem in &report.problems {
        eprintln!("warning: {}", plain(&problem.to_string()));
    }
    let heading = match &report.policy {
        Some(policy) => ("Policy".to_owned(), policy.clone()),
        None => ("Format".to_owned(), report.formats.join(", ")),
    };
    // One key repeats the effect for the sake of scripts.
    let figures = report
        .figures
        .iter()
        .filter(|figure| figure.key != crate::analysis::effect::BASELINE_CHANGE.key)
        .map(|figure| (figure.label.clone(), figure.unit.format(figure.value)));
    let digest = report.digest.iter().map(|digest| ("Digest".to_owned(), digest.clone()));
    let rows: Vec<_> = [heading].into_iter().chain(figures).chain(digest).collect();
    let findings: String =
        report.findings.iter().map(|note| format!("\n- {}", plain(&note.message))).collect();
    let groups: String = report.winners_and_losers().iter().map(grid).collect();
    format!("{}{}{findings}\n\n{groups}", diff(report), table(&rows)).trim_end().to_owned()
}

/// The changed lines of proposed files, with an empty line below; or nothing.
pub fn diff(report: &Report) -> String {
    let lines: String = report.diff().iter().map(|line| plain(line) + "\n").collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

/// A file's text as a terminal may be shown it. Sent anywhere else, it keeps every character.
pub fn for_terminal(bytes: &[u8]) -> Result<String> {
    let text = str::from_utf8(bytes)
        .map_err(|_| Error::usage("this is no text; send it to a file with > NAME"))?;
    Ok(text
        .split('\n')
        .map(|line| line.split('\t').map(plain).collect::<Vec<_>>().join("\t"))
        .collect::<Vec<_>>()
        .join("\n"))
}
