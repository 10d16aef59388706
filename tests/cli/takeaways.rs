//! Scenario files, embedded links, and exports.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_scenario_written_by_hand_finds_its_file_and_makes_its_runs() {
    let (scenario, log) = (sample("scenario.toml"), sample("swf.txt"));
    assert_eq!(
        json(&["run", &scenario]),
        json(&["run", &log, "--seed", "3", "--set", "processors=10", "--set", "estimates=exact"])
    );
    let compared = json(&["compare", &scenario]);
    assert_eq!(
        (&compared["baseline"], &compared["runs"][0]["policy"]),
        (&json!(1), &json!("fcfs"))
    );
    let nested = Scratch::new(
        "schedarium = 1\n[[input]]\nexample = \"gpus\"\n[[run]]\nset.group.4xt4.count = 5\n",
    );
    has(&json(&["run", nested.path()]), json!({"nodes": 11}));
    for (contents, message) in [
        ("schedarium = 2\nnovelty = 1", "the scenario has format 2"),
        ("schedarium = 1\n[[input]]\nexampel = \"gpus\"", "line 3: unknown field `exampel`"),
        ("schedarium = 1\n[[input]]\nfile = \"absent.swf\"", "the scenario needs absent.swf"),
    ] {
        refuses(&["run", Scratch::new(contents).path()], 1, message);
    }
}

#[test]
fn a_saved_scenario_and_an_embedded_link_give_the_same_run() {
    let options = [&sample("swf.txt"), "--policy", "sjbf", "--set", "processors=9"];
    let (direct, saved) = (
        json(&[&["run"], &options[..]].concat()),
        Scratch::new(text(&[&["export", "--to", "scenario"], &options[..]].concat())),
    );
    assert_eq!(json(&["run", saved.path(), options[0]]), direct);
    assert_eq!(json(&["run", text(&[&["link", "--embed"], &options[..]].concat()).trim()]), direct);
    refuses(
        &[
            "link",
            "--embed",
            Scratch::new("1 0 0 9 1 -1 -1 1 9 -1 1 1 1 1 1 1 -1 -1\n".repeat(2000)).path(),
        ],
        2,
        "48 KiB",
    );
}

/// Files are only ever added to that folder.
#[test]
fn released_scenarios_still_give_their_runs() {
    for file in
        std::fs::read_dir(sample("../scenarios")).unwrap().map(|entry| entry.unwrap().path())
    {
        let (saved, compared) =
            (std::fs::read_to_string(&file).unwrap(), json(&["compare", file.to_str().unwrap()]));
        assert_eq!(compared["runs"].as_array().unwrap().len(), saved.matches("[[run]]").count());
        assert!(
            compared["runs"]
                .as_array()
                .unwrap()
                .iter()
                .all(|run| saved.contains(&format!("digest = {}", run["digest"]))),
            "{file:?}"
        );
    }
}

#[test]
fn the_schema_in_the_manual_is_the_current_one() {
    assert_eq!(text(&["schema"]), include_str!("../../docs/scenario.schema.json"));
}

#[test]
fn exports_read_back_as_the_same_run() {
    let (run, export) = (json(&["run", "example:backfill"]), |format| {
        text(&["export", "example:backfill", "--to", format])
    });
    let swf = Scratch::new(export("swf"));
    has(
        &json(&["inspect", swf.path()]),
        json!({"sum_wait_s": run["sum_wait_s"], "makespan_s": run["makespan_s"]}),
    );
    has(&json(&["run", swf.path()]), json!({"digest": run["digest"]}));
    let parsed = |format| serde_json::from_str::<Value>(&export(format)).unwrap();
    assert_eq!(parsed("metrics-json"), run);
    assert!(
        export("metrics").contains(&format!("sum_wait_s,Sum of waits,{}\n", run["sum_wait_s"]))
    );
    assert_eq!(
        parsed("jobs-json")
            .as_array()
            .unwrap()
            .iter()
            .map(|job| job["wait_s"].as_f64().unwrap())
            .sum::<f64>(),
        run["sum_wait_s"].as_f64().unwrap()
    );
    let trace = parsed("chrome-trace");
    let mut slices: Vec<[i64; 3]> = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X")
        .map(|event| ["tid", "ts", "dur"].map(|key| event[key].as_i64().unwrap()))
        .collect();
    slices.sort_unstable();
    assert!(
        slices.len() == 600
            && slices
                .windows(2)
                .all(|pair| pair[0][0] != pair[1][0] || pair[0][1] + pair[0][2] <= pair[1][1])
    );
    assert!(
        export("timeline-svg").matches("<rect").count() > 600
            && export("charts-svg").contains("Utilization")
    );
    let image = command(&["export", "example:backfill", "--to", "timeline-png"]);
    assert!(
        image.stdout.starts_with(b"\x89PNG")
            || String::from_utf8_lossy(&image.stderr).contains("no font is installed")
    );
}
