//! Tables and traces that could be taken for something else.

use crate::support::*;
use serde_json::json;

const NEXTFLOW: &str = "task_id\tname\tstatus\tcpus\tsubmit\tstart\tcomplete\trealtime\n";

/// Tasks with their submission, start and completion in seconds.
fn nextflow(tasks: &[(&str, &str, [u64; 3])]) -> Scratch {
    let row = |(id, (name, status, times)): (usize, &(&str, &str, [u64; 3]))| {
        let [submit, start, complete] = times.map(|time| (1_750_000_000 + time) * 1000);
        format!("{id}\t{name}\t{status}\t1\t{submit}\t{start}\t{complete}\t1s\n")
    };
    Scratch::new(NEXTFLOW.to_owned() + &tasks.iter().enumerate().map(row).collect::<String>())
}

#[test]
fn a_table_with_dates_is_of_jobs_or_gets_a_question() {
    let table = |header: &str| {
        Scratch::new(format!(
            "{header}\na,2025-01-06 09:00:00,20,8,1,t5\nb,2025-01-06 09:10:00,30,8,2,gpt2\n"
        ))
    };
    let known = table("name,came,wall_minutes,cpus,cards,model");
    let report = json(&["run", known.path()]);
    has(&report, json!({"jobs": 2, "finished": 2, "makespan_s": 2400}));
    says(&report, "not read: model");
    for header in ["name,came,spent,cpus,x,y", "job_id,came,spent,x,gpus,model"] {
        let unknown = table(header);
        refuses(&["inspect", unknown.path()], 1, "jobs.runtime");
        let report = json(&["run", unknown.path(), "--column", "jobs.runtime=spent:min"]);
        has(&report, json!({"jobs": 2, "makespan_s": 2400}));
    }
}

#[test]
fn a_chosen_mapping_of_jobs_wins_over_nodes() {
    let table = Scratch::new("name,cpus,a,b\nx,4,0,50\ny,4,10,60\n");
    has(&json(&["inspect", table.path()]), json!({"nodes": 2}));
    let jobs = ["--column", "jobs.submit=a", "--column", "jobs.runtime=b"];
    has(&json(&[&["run", table.path()], &jobs[..]].concat()), json!({"jobs": 2, "makespan_s": 70}));
    // The nodes' mapping fits the jobs' table too.
    let nodes = Scratch::new("name,cpus\nn1,4\n");
    let both =
        [&["run", table.path(), nodes.path(), "--column", "nodes.cpus=cpus"], &jobs[..]].concat();
    has(&json(&both), json!({"jobs": 2, "nodes": 1, "makespan_s": 110}));
}

#[test]
fn durations_and_zones_may_be_spelt_out() {
    let table = Scratch::new(
        "job,submit,duration,gpus\na,2025-01-06 09:00:00 UTC,2h5m,1\nb,2025-01-06 10:01:00 +0100,45s,1\n\
         c,2025-01-06 09:02:00 GMT,1 days 00:00:30,1\nd,2025-01-06 09:03:00 +0000 UTC,PT1H10M,1\n",
    );
    let jobs = run_with_jobs(&[table.path()]).1;
    assert_eq!(column(&jobs, "run_s"), ["7500", "45", "86430", "4200"]);
    assert_eq!(column(&jobs, "submit_s"), ["0", "60", "120", "180"]);
}

#[test]
fn the_hint_for_a_table_without_a_header_gives_column_numbers() {
    let dump = Scratch::new(
        "41|ana|2025-03-01T10:00:00|2025-03-01T10:00:05|2025-03-01T11:00:00|FAILED|4\n",
    );
    let hint = "--column sacct.jobid=1 --column sacct.submit=3 --column sacct.start=4 --column sacct.end=5";
    refuses(&["inspect", dump.path()], 1, hint);
    refuses(&["inspect", Scratch::new("1,2,3\n4,5,6\n").path()], 1, "no header");
}

#[test]
fn a_row_is_not_taken_for_a_header() {
    let queue = "NUMBER|WHO|QUEUE|WHEN\n7|ana|cpu|N/A\n8|bo|cpu|2025-03-01T10:00:00\n";
    refuses(
        &["inspect", Scratch::new(queue).path()],
        1,
        "line 1: a table whose columns are not known",
    );
}

#[test]
fn blank_lines_alone_are_an_empty_file() {
    refuses(&["inspect", Scratch::new(gzip("\n".repeat(1 << 20))).path()], 1, "the file is empty");
}

#[test]
fn a_nextflow_task_holds_its_cpus_until_it_is_complete() {
    let trace = nextflow(&[("MAP (a)", "COMPLETED", [0, 5, 305])]);
    has(&json(&["inspect", trace.path()]), json!({"makespan_s": 305, "sum_runtime_s": 300}));
}

#[test]
fn a_nextflow_script_may_hold_line_breaks_and_tabs() {
    let script = "\n    for f in *; do\n\techo \"$f\"\n    done\n    ";
    let row =
        |id| ["#", "step", "2025-03-01 10:00:00.000", "2m", "1m"].map(|cell| cell.replace('#', id));
    for position in [2, 5] {
        let line = |cells: [String; 5], extra: &str| {
            let mut cells = cells.to_vec();
            cells.insert(position, extra.to_owned());
            cells.join("\t") + "\n"
        };
        let header = ["task_id", "name", "submit", "duration", "realtime"].map(String::from);
        let trace = line(header, "script") + &line(row("1"), script) + &line(row("2"), "true");
        let report = json(&["inspect", Scratch::new(trace).path()]);
        has(&report, json!({"jobs": 2, "sum_runtime_s": 120}));
        assert!(!report["problems"].to_string().contains("unreadable"));
    }
}

#[test]
fn nextflow_tasks_wait_for_their_inputs_and_not_for_their_submission() {
    // One processor ran them in turn. The second sample's first try at MAP failed.
    let trace = nextflow(&[
        ("TRIM (a)", "COMPLETED", [0, 0, 10]),
        ("TRIM (b)", "COMPLETED", [10, 10, 20]),
        ("MAP (a)", "COMPLETED", [20, 20, 120]),
        ("MAP (b)", "FAILED", [120, 120, 125]),
        ("MAP (b)", "COMPLETED", [125, 125, 225]),
        ("REPORT", "COMPLETED", [225, 225, 230]),
    ]);
    let run = |more: &[&str]| json(&[&["run", trace.path()], more].concat());
    has(&run(&["--set", "processors=1"]), json!({"makespan_s": 230, "failed": 1}));
    has(
        &run(&["--set", "processors=2"]),
        json!({"makespan_s": 120, "violations": 0, "backtest": null}),
    );
    has(&run(&["--set", "processors=2", "--set", "arrivals=recorded"]), json!({"makespan_s": 230}));
    says(&run(&[]), "inferred");
}

#[test]
fn the_parts_of_a_preempted_swf_job_are_one_job() {
    let line = |job, submit, wait, ran, status| {
        format!("{job} {submit} {wait} {ran} 2 -1 -1 2 900 -1 {status} 1 1 -1 1 -1 -1 -1\n")
    };
    let parts = line(1, 0, 0, 30, 2) + &line(1, -1, 20, 50, 4) + &line(2, 5, 25, 20, 1);
    for log in [line(1, 0, 0, 80, 0) + &parts, parts.clone()] {
        let log = Scratch::new(format!("; MaxProcs: 2\n{log}"));
        let jobs = run_with_jobs(&[log.path(), "--policy", "fcfs"]).1;
        assert_eq!(column(&jobs, "wait_s"), ["0", "75"]);
        assert_eq!(column(&jobs, "state"), ["FAILED", "COMPLETED"]);
    }
}
