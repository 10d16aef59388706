//! The sites' queues against queueing theory, and pilots against arithmetic.

use crate::claims::stated;
use crate::support::*;
use serde_json::{Value, json};

const HOURS: f64 = 3.353_267_6;

#[track_caller]
fn near(actual: &Value, expected: f64, part: f64) {
    assert!((actual.as_f64().unwrap() / expected - 1.0).abs() < part, "{actual} is not {expected}");
}

fn run(files: &[&str], policy: &str, settings: &[&str]) -> Value {
    json(
        &[
            &["run", "--policy", policy],
            files,
            &settings.iter().flat_map(|setting| ["--set", setting]).collect::<Vec<_>>(),
        ]
        .concat(),
    )
}

/// The queue of a site whose jobs all take one node.
fn queue(hours: f64, settings: &[&str]) -> Value {
    let profile = Scratch::new(
        json!({"a": {"cores_job_dist": {"64": 100}, "avg_exec_time": {"64": hours}}}).to_string(),
    );
    let long = ["site_scheduler=fcfs", "background_jobs=2000000", "seeds=1"];
    run(&[profile.path()], "random-site", &[&long, settings].concat())["by_site"]["a"].take()
}

#[test]
fn one_node_jobs_wait_as_erlang_c_and_littles_law_say() {
    for (settings, wait_hours, length, busy) in [
        (["site_nodes=8", "site_load=0.8"], 0.959_129, 1.830_58, 80.0),
        (["site_nodes=64", "site_load=0.9"], 0.162_771, 2.795_97, 90.0),
    ] {
        let queue = queue(HOURS, &settings);
        near(&queue["mean_wait_s"], 3600.0 * wait_hours, 0.06);
        near(&queue["mean_queue_length"], length, 0.06);
        near(&queue["busy_pct"], busy, 0.005);
        near(
            &queue["mean_queue_length"],
            queue["arrivals_per_hour"].as_f64().unwrap() * queue["mean_wait_s"].as_f64().unwrap()
                / 3600.0,
            0.005,
        );
    }
    stated("Erlang C within 6%, Little's law within 0.5%");
}

#[test]
fn one_node_waits_as_pollaczek_and_khinchine_say() {
    // The second moment over the squared mean is 2 for the exponential, and e for this lognormal.
    // A queue's simulated span is bounded, so only short jobs give enough samples of its long tail.
    for (law, moment) in
        [("runtimes=exponential", 2.0), ("runtimes=lognormal", std::f64::consts::E)]
    {
        near(
            &queue(0.1, &["site_nodes=1", "site_load=0.6", law])["mean_wait_s"],
            3600.0 * 0.6 * 0.1 * moment / (2.0 * 0.4),
            0.03,
        );
    }
    stated("the Pollaczek-Khinchine formula within 3%");
}

#[test]
fn pilots_are_charged_until_the_bag_is_done() {
    // 16 rounds of 900 s from 100 s on; with the second pilot from 5,000 s on, 11 and 5 rounds.
    let waits = sample("site-waits.csv");
    has(
        &run(&[&waits], "least-wait", &[]),
        json!({"makespan_s": 14_500, "core_hours_charged": 256, "core_hours_idle": 0}),
    );
    has(
        &run(&[&waits], "late-binding", &[]),
        json!({"makespan_s": 10_000, "core_hours_charged": 256}),
    );
    has(
        &run(&[&waits], "late-binding", &["tasks=65"]),
        json!({"makespan_s": 1900, "core_hours_idle": 15.75}),
    );
    has(&run(&[&waits], "random-site", &[])["over_seeds"], json!({"p90_makespan_s": 19_400}));
    says(&run(&[&waits], "late-binding", &["pilot_hours=1"]), "wall time ran out");
    refuses(&["run", &waits, "--set", "waits=simulated"], 2, "north has no profile");
}

#[test]
fn predictors_show_their_error() {
    let error = |predictor: &str| {
        run(&["example:sites"], "least-wait", &[predictor, "seeds=20"])["prediction"].take()
    };
    has(&error("predictor=oracle"), json!({"mean_absolute_error_s": 0, "coverage_pct": 100}));
    // Time limits are twice the run times, so a replay on them expects too long a wait.
    assert!(error("predictor=replay")["bias_s"].as_f64() > Some(0.0));
    for predictor in ["predictor=median", "predictor=mean", "predictor=noisy"] {
        assert!(error(predictor)["mean_absolute_error_s"].as_f64() > Some(0.0));
    }
}

#[test]
fn the_measured_waits_give_the_known_means() {
    let Some(waits) = real("pool/multisite/pilot_waits.csv") else { return };
    let files = [waits, real("founding/site-profiles.txt").unwrap()];
    let means = |policy| {
        run(&[&files[0], &files[1]], policy, &["seeds=200000", "predictor=oracle"])["over_seeds"]
            .take()
    };
    let everywhere = means("late-binding");
    near(&everywhere["mean_first_start_s"], 56.7, 0.02);
    near(&everywhere["mean_last_start_s"], 6820.0, 0.02);
    near(&means("random-site")["mean_first_start_s"], 2502.8, 0.02);
    stated("56.7 s for the first of several pilots, and 2,502.8 s for one at a random site");
    stated("Simulated means are within 2% of both");
}

#[test]
fn the_founding_profiles_give_the_known_arrival_rates() {
    let Some(file) = real("founding/site-profiles.txt") else { return };
    let report = run(
        &[&file],
        "late-binding",
        &[
            "group.stampede.load=0.855",
            "group.comet.load=0.708",
            "group.gordon.load=0.899",
            "seeds=1",
        ],
    );
    for (site, rate) in [("stampede", 8.825), ("comet", 23.052), ("gordon", 13.745)] {
        near(&report["by_site"][site]["arrivals_per_hour"], rate, 0.001);
    }
    has(&report, json!({"cpus": 64 + 72 + 64}));
    says(&report, "underestimates real waits");
}
