//! Against pyss, job for job, and against published figures.

use crate::claims::stated;
use crate::support::*;
use serde_json::json;
use std::collections::HashMap;

#[test]
fn every_wait_equals_that_of_pyss() {
    for log in ["KTH-SP2-1996", "HPC2N-2002-head"] {
        let Some(expected) = real(&format!("batch/expected/{log}-pyss-waits.csv.gz")) else {
            return;
        };
        let (expected, log) =
            (read_csv(&expected), real(&format!("batch/swf/{log}.swf.gz")).unwrap());
        for policy in ["fcfs", "easy", "conservative"] {
            let (_, jobs) = run_with_jobs(&[&log, "--policy", policy, "--set", "ties=per-event"]);
            let waits: HashMap<_, _> =
                jobs.iter().map(|job| (&job["id"], &job["wait_s"])).collect();
            assert_eq!(waits.len(), expected.len());
            for row in &expected {
                assert_eq!(waits[&row["job"]], &row[policy], "{log}, {policy}, job {}", row["job"]);
            }
        }
    }
}

#[test]
fn sums_of_waits_and_slowdowns_match_the_references() {
    for (log, policy, settings, sum, slowdown) in [
        ("KTH-SP2-1996", "easy", "ties=per-event", 194_720_954, 92.5765),
        ("KTH-SP2-1996", "easy", "ties=instant", 194_655_880, 92.6877),
        ("KTH-SP2-1996", "conservative", "ties=instant", 208_373_805, 88.9666),
        ("KTH-SP2-1996", "sjbf", "ties=per-event", 168_154_005, 69.4054),
        ("KTH-SP2-1996", "easy", "ties=per-event estimates=exact", 180_218_700, 71.7224),
        ("KTH-SP2-1996", "sjbf", "ties=per-event estimates=exact", 154_823_307, 49.8477),
        ("KTH-SP2-1996", "easy", "ties=per-event processors=125", 60_047_719, 27.9123),
        ("NASA-iPSC-1993-3.1-cln", "conservative", "ties=instant", 73_468, 1.0119),
        ("lublin-256", "easy", "ties=instant", 971_559_945, 590.0538),
    ] {
        let Some(log) = real(&format!("batch/swf/{log}.swf.gz")) else { return };
        let mut args = vec!["run", &log, "--policy", policy];
        args.extend(settings.split(' ').flat_map(|setting| ["--set", setting]));
        let report = json(&args);
        has(&report, json!({"sum_wait_s": sum, "violations": 0}));
        assert!(
            (report["mean_bounded_slowdown"].as_f64().unwrap() - slowdown).abs() < 5e-5,
            "{args:?}"
        );
    }
    stated("sum to 194,720,954 s and its mean bounded slowdown is 92.5765");
}

#[test]
fn a_log_without_a_header_gets_an_assumed_size() {
    let Some(log) = real("batch/swf/metacentrum-wagap-2013-head.swf") else { return };
    let report = json(&["run", &log]);
    has(&report, json!({"jobs": 300, "finished": 300}));
    says(&report, "no MaxProcs header");
}
