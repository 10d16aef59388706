//! Reports as tables for people.

use crate::model::Report;

/// Names come from files, and must not be able to drive the terminal.
pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect()
}

/// Two columns, the second aligned.
pub fn table(rows: &[(String, String)]) -> String {
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}\n")).collect()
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
    let figures = report
        .figures
        .iter()
        .map(|figure| (figure.label.clone(), figure.unit.format(figure.value)));
    let digest = report.digest.iter().map(|digest| ("Digest".to_owned(), digest.clone()));
    let rows: Vec<_> = [heading].into_iter().chain(figures).chain(digest).collect();
    let findings: String =
        report.findings.iter().map(|note| format!("\n- {}", plain(&note.message))).collect();
    table(&rows) + &findings
}
