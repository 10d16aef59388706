//! The five files that the project was founded on, web-page debris included.

use crate::support::*;
use serde_json::json;

#[test]
fn the_founding_files_open_as_they_are() {
    let utilization = json!({"cpu": 86.96, "memory": 74.5, "gpu": 78.7});
    for (file, expected) in [
        ("slurm-status-feed", json!({"partitions": 8, "samples": 48})),
        ("edge-event-log", json!({"samples": 567, "finished": 16465, "utilization": utilization})),
        ("work-queue-record", json!({"finished": 715, "attempts": 755, "repeated_attempts": 39})),
        ("vm-schedule", json!({"jobs": 155, "nodes": 3, "makespan_s": 21056})),
        ("site-profiles", json!({"sites": 3})),
    ] {
        let Some(path) = real(&format!("founding/{file}.txt")) else { return };
        let report = json(&["inspect", &path]);
        has(&report, expected);
        assert_eq!(report["problems"], json!([]));
    }
}
