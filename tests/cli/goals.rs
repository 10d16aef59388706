//! Goals as people type them, and as the figures are printed.

use super::support::{Scratch, json, refuses};

/// On one processor the second job waits 900 s, and the last ends after 6 d 10 min.
const LOG: &str = "; MaxProcs: 1
1 0 -1 900 1 -1 -1 1 900 -1 1 1 1 -1 -1 -1 -1 -1
2 0 -1 518100 1 -1 -1 1 518100 -1 1 1 1 -1 -1 -1 -1 -1
";

#[test]
fn amounts_are_read_as_they_are_meant() {
    let log = Scratch::new(LOG);
    let cases = [
        ("longest wait under 1,000 s", 1),
        ("longest wait under 1,000", 1),
        ("longest wait under 0,901 s", 2),
        ("longest wait under 0,3 h", 1),
        ("longest wait under 0,2 h", 2),
        ("longest wait no more than 15 min", 1),
        ("longest wait less than 15 min", 2),
        ("longest wait ≤ 00:15:00", 1),
        ("95% wait under 1 h", 1),
        ("95% wait under 1 min", 2),
        ("makespan under 6.5 d", 1),
        ("makespan under 6.001 days", 2),
        ("makespan under 6 d, 1 h", 1),
        ("makespan under 519,001 s", 1),
        ("makespan under 519,000 s", 2),
    ];
    for (goal, size) in cases {
        assert_eq!(json(&["plan", log.path(), "--goal", goal])["size"], size, "{goal}");
    }
}

#[test]
fn an_amount_in_another_unit_is_refused() {
    let log = Scratch::new(LOG);
    for goal in ["mean wait under 50%", "cpu allocated over 1 h"] {
        refuses(&["plan", log.path(), "--goal", goal], 2, "is not in the unit of");
    }
    refuses(&["plan", log.path(), "--goal", "mean wait under 3 apples"], 2, "is not a goal");
}
