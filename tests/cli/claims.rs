//! Holds `docs/validation.md` to what the tests measure, so that neither can change alone.

/// Asserts that the page has these words, however its lines are broken.
#[track_caller]
pub fn stated(claim: &str) {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let page = words(include_str!("../../docs/validation.md"));
    assert!(page.contains(&words(claim)), "docs/validation.md should say:\n{claim}");
}

/// A whole number as the page writes it: 12,345.
pub fn grouped(number: f64) -> String {
    let number = number.round_ties_even() as u64;
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped((number / 1000) as f64), number % 1000),
    }
}

/// How far a figure is from the real one, as the page writes it: +16% or −4%.
pub fn signed_percent(figure: f64, real: f64) -> String {
    match (100.0 * (figure / real - 1.0)).round() as i64 {
        0 => "0%".into(),
        percent => format!("{percent:+}%").replace('-', "−"),
    }
}
