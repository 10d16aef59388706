//! Formulas as policies, and a paper's figures of them.

use crate::support::*;

const LOG: &str = "example:backfill";

fn custom<'a>(inputs: &[&'a str], settings: &[&'a str]) -> Vec<&'a str> {
    let settings = settings.iter().flat_map(|&setting| ["--set", setting]);
    ["--policy", "custom"].into_iter().chain(inputs.iter().copied()).chain(settings).collect()
}

/// On four processors. The first job holds them all until 100, and then the others run one at a time.
fn starts(settings: &[&str]) -> String {
    let mut log = String::from("; MaxProcs: 4\n");
    for ((submit, time, size), id) in
        [(0, 100, 4), (1, 40, 4), (2, 20, 3), (90, 10, 4)].into_iter().zip(1..)
    {
        log += &format!("{id} {submit} 0 {time} {size} -1 -1 {size} {time} -1 1 1 1 1 1 1 -1 -1\n");
    }
    let log = Scratch::new(log);
    column(&run_with_jobs(&custom(&[log.path()], settings)).1, "start_s").join(" ")
}

#[test]
fn the_lowest_value_goes_first() {
    assert_eq!(starts(&[]), "0 100 140 160");
    assert_eq!(starts(&["order=SJF"]), "0 130 110 100");
    // At 100 the values are −61, −353 and −4; at 120, −105 for the second job and −108 for the last.
    assert_eq!(starts(&["order=wfp3"]), "0 130 100 120");
    assert_eq!(starts(&["order=limit_s + k * submit_s", "const.k=1"]), "0 120 100 160");
    assert_eq!(starts(&["order=1 / (4 - cpus)"]), "0 120 100 160", "a division by zero goes last");
}

#[test]
fn arrival_order_gives_the_textbook_schedules() {
    for input in [&[LOG], &["example:slurm"]] {
        for (backfill, policy) in [("none", "fcfs"), ("easy", "easy")] {
            let expected = json(&[&["run", "--policy", policy][..], input].concat());
            for order in ["order=submit_s", "order=-wait_s"] {
                let own =
                    run_with_jobs(&custom(input, &[order, &format!("backfill={backfill}")])).0;
                assert_eq!(own["digest"], expected["digest"], "{input:?} {policy} {order}");
            }
        }
    }
}

#[test]
fn the_highest_score_takes_the_job() {
    let nodes = Scratch::new("name,cpus,gpus,memory\nmid,16,4,64\nbig,16,8,64\nsmall,16,2,64\n");
    let pods = Scratch::new("submit,runtime,cpus,gpus\n0,100,1,1\n");
    for (score, node) in [("score=best-fit", "small"), ("score=spread", "big"), ("score=0", "mid")]
    {
        let jobs = run_with_jobs(&custom(&[pods.path(), nodes.path()], &[score])).1;
        assert_eq!(column(&jobs, "nodes"), [node], "{score}");
    }
}

#[test]
fn a_mistake_is_named() {
    let refused = |settings: &[&str], cause| {
        refuses(&[vec!["run"], custom(&[LOG], settings)].concat(), 2, cause)
    };
    refused(&["order=limit_s + wiat_s"], "wait_s");
    refused(&["order=free_cpus"], "free_cpus");
    refused(&["score=free_cpus"], "only counts processors");
    refused(&["order=cpus", "const.cpus=2"], "the name of a column");
}

#[test]
fn an_explanation_gives_the_values() {
    let settings = ["--policy", "custom", "--set", "order=limit_s * 7"];
    let jobs = run_with_jobs(&[&[LOG], &settings[..]].concat()).1;
    let waits = column(&jobs, "wait_s");
    let row =
        (0..waits.len()).max_by_key(|&row| waits[row].parse::<f64>().unwrap() as i64).unwrap();
    let told =
        text(&[&["explain", LOG, "--job", column(&jobs, "id")[row]], &settings[..]].concat());
    let value = column(&jobs, "limit_s")[row].parse::<f64>().unwrap() * 7.0;
    assert!(told.replace(',', "").contains(&value.to_string()), "{value} is not in {told}");
}

#[test]
fn a_sweep_takes_constants_and_several_traces_and_draws_them() {
    let (csv, svg, other) = (Scratch::new(""), Scratch::new(""), sample("swf.txt"));
    let sweep =
        ["sweep", LOG, &other, "--policy", "custom", "--set", "order=submit_s + k * limit_s"];
    let more =
        ["--vary", "const.k=0,50", "--set", "jitter_s=60", "--seeds", "3", "--svg", svg.path()];
    for form in [&["--box", "--log-y"][..], &["--cdf", "wait_s", "--log-x"]] {
        text(&[&sweep[..], &more, &["--csv", csv.path()], form].concat());
        let picture = std::fs::read_to_string(svg.path()).unwrap();
        assert!(picture.contains("const.k=0,50") && !picture.contains("NaN"), "{picture}");
    }
    let rows = read_csv(csv.path());
    let [figures, means, lows, highs] =
        ["metric", "mean", "low", "high"].map(|name| column(&rows, name));
    let waits = (0..figures.len()).filter(|&row| figures[row] == "mean_wait_s");
    let waits: Vec<_> = waits
        .map(|row| [lows[row], means[row], highs[row]].map(|it| it.parse::<f64>().unwrap()))
        .collect();
    assert_eq!(waits.len(), 4);
    assert!(waits.iter().all(|wait| wait.is_sorted()) && waits[0] != waits[1], "{waits:?}");
}

#[test]
fn advice_tunes_a_constant() {
    let policy = custom(&[LOG], &["order=submit_s + k * limit_s", "const.k=1"]);
    let advice = json(&[vec!["advise", "--goal", "mean wait under 1 h"], policy].concat());
    let change = advice["options"][0]["changes"][0].as_str().unwrap();
    assert!(change.starts_with("Set the constant k to"), "{advice:#}");
}

#[test]
fn the_seed_picks_a_whole_stretch_of_the_log() {
    let mut log = String::from("; MaxProcs: 4\n");
    for (submit, id) in [0, 50, 90_000, 90_007, 200_000].into_iter().zip(1..) {
        log += &format!("{id} {submit} 0 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1\n");
    }
    let log = Scratch::new(log);
    for (seed, submits) in [("0", ["0", "50"]), ("1", ["0", "7"]), ("2", ["0", "50"])] {
        let jobs = run_with_jobs(&[log.path(), "--set", "sample_days=1", "--seed", seed]).1;
        assert_eq!(column(&jobs, "submit_s"), submits, "seed {seed}");
    }
}
