//! Published workflows and schedules.

use crate::claims::stated;
use crate::support::*;
use serde_json::{Value, json};

fn number(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap()
}

#[test]
fn the_founding_schedule_recomputes_and_can_be_beaten() {
    let Some(data) = real("") else { return };
    let [instance, results, schedule] = [
        "workflow/wfgpu/SchedGPU_test_fixed.dag",
        "workflow/wfgpu/sciphy.results.txt",
        "founding/vm-schedule.txt",
    ]
    .map(|name| format!("{data}{name}"));
    let expected = json!({"durations_confirmed": 155, "violations": 0, "edges": 93, "makespan_s": 21_056, "cost": 3_060_675});
    let checked = json(&["inspect", &schedule, &instance, &results]);
    says(&checked, "take 2,158,033");
    has(&checked, expected.clone());
    has(&json(&["inspect", &schedule, &instance]), expected);
    has(&json(&["run", &instance]), json!({"makespan_s": 15_471, "cost": 2_366_065}));
    let searched = json(&["run", &instance, "--policy", "grasp", "--set", "time_weight=1"]);
    assert!((13_966.0..=1.02 * 13_900.0).contains(&number(&searched, "makespan_s")));
    has(&searched["lower_bound"], json!({"makespan_s": 13_900, "cost": 1_985_690}));
    stated("All 155 task durations");
    stated("its makespan of 21,056 and its cost of 3,060,675. `heft` ends at 15,471");
    stated("`grasp` ends within 2% of 13,900");
}

#[test]
fn grasp_is_no_worse_than_the_published_plans() {
    // Deadline and budget; then the makespan and cost of the published plan, the best of 100, and HEFT.
    let table = [
        ("gpu", [32.0, 34.0, 15.0, 15.0, 15.0, 15.0, 15.0, 15.0]),
        ("CyberShake_30_gpu", [2820.0, 282.0, 1367.0, 161.39, 1382.0, 149.63, 705.0, 1099.24]),
        ("CyberShake_100_gpu", [4604.0, 5353.0, 1342.0, 1275.72, 1211.0, 1008.72, 1411.0, 4107.99]),
        ("Epigenomics_24_gpu", [6788.0, 9888.0, 2890.0, 4557.87, 3057.0, 4023.32, 2721.0, 4522.82]),
        ("Montage_25_gpu", [340.0, 454.0, 124.0, 206.56, 128.0, 184.89, 70.0, 265.05]),
        ("Montage_100_gpu", [1018.0, 1792.0, 458.0, 924.13, 449.0, 899.01, 286.0, 1136.06]),
        ("Inspiral_50_gpu", [3006.0, 2044.0, 1955.0, 642.73, 1609.0, 841.38, 814.0, 2102.42]),
        ("Sipht_30_gpu", [5888.0, 669.0, 2741.0, 321.5, 2709.0, 323.0, 2626.0, 589.42]),
        (
            "SchedGPU_test_fixed",
            [39798.0, 3980500.0, 21056.0, 3060680.0, 23317.0, 3173845.0, 15471.0, 2366065.0],
        ),
    ];
    for (name, [deadline, budget, plans @ ..]) in table {
        let Some(file) = real(&format!("workflow/wfgpu/{name}.dag")) else { return };
        let heft = json(&["run", &file]);
        assert!(
            number(&heft, "makespan_s") == plans[4]
                && (number(&heft, "cost") - plans[5]).abs() < 0.01,
            "{name}"
        );
        let found = json(&[
            "run",
            &file,
            "--policy",
            "grasp",
            "--set",
            &format!("deadline={deadline}"),
            "--set",
            &format!("budget={budget}"),
        ]);
        let objective = |makespan: f64, cost: f64| 0.5 * makespan / deadline + 0.5 * cost / budget;
        let own = objective(number(&found, "makespan_s"), number(&found, "cost"));
        assert!((own - number(&found, "objective")).abs() < 1e-9);
        assert!(plans.chunks(2).all(|plan| own <= objective(plan[0], plan[1])), "{name}: {own}");
    }
}

#[test]
fn the_ten_task_example_gives_the_schedules_of_the_paper() {
    let Some(file) = real("workflow/heft-paper-10-tasks.json") else { return };
    let paper: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    for (policy, makespan) in [("heft", 80), ("cpop", 86)] {
        let (report, jobs) = run_with_jobs(&[&file, "--policy", policy]);
        has(&report, json!({"makespan_s": makespan}));
        let schedule = paper["expected"][policy]["schedule"].as_array().unwrap();
        assert_eq!(
            column(&jobs, "start_s"),
            schedule.iter().map(|task| task["start"].to_string()).collect::<Vec<_>>()
        );
    }
}

#[test]
fn list_planners_give_the_reference_makespans() {
    let Some(folder) = real("workflow") else { return };
    let rows = read_csv(&format!("{folder}/reference/wfformat-makespans.csv"));
    stated(&format!("On {} workflows from WfInstances", rows.len()));
    stated("within 0.001% of an independent");
    for row in rows {
        for policy in ["heft", "cpop", "min-min", "max-min"] {
            let report =
                json(&["run", &format!("{folder}/wfformat/{}", row["file"]), "--policy", policy]);
            let is = |value: f64, key: &str| {
                (value / row[key].parse::<f64>().unwrap() - 1.0).abs() < 1e-5
            };
            assert!(
                is(number(&report, "makespan_s"), &policy.replace('-', "")),
                "{policy} on {}",
                row["file"]
            );
            assert!(
                is(number(&report["lower_bound"], "makespan_s"), "lower_bound")
                    && is(number(&report, "edges"), "edges")
            );
        }
    }
}

#[test]
fn every_format_gives_its_totals() {
    let totals = |jobs: u32, edges: u32, seconds: f64| json!({"jobs": jobs, "edges": edges, "sum_runtime_s": seconds});
    let versions = ["1.0", "1.2", "1.3", "1.4", "1.5"]
        .map(|version| format!("wfformat/srasearch-10a-001.v{version}.json"));
    let one_run = json!({"jobs": 22, "edges": 30, "sum_runtime_s": 6996.779, "output_bytes": 10_686_723_449u64});
    let others = [
        ("dax/Montage_25.xml", totals(25, 45, 227.75)),
        ("dax/Montage_100.xml", totals(100, 233, 1079.34)),
        ("dax/CyberShake_100.xml", totals(100, 180, 3215.75)),
        ("dax/Inspiral_100.xml", totals(100, 119, 21_023.96)),
        ("dax/Sipht_30.xml", totals(29, 33, 5546.4597)),
        // As written they sum to 3,854,768.81; the 57 below zero, which count as 0, make up −21.96.
        ("dax/Epigenomics_997.xml", totals(997, 1234, 3_854_790.77)),
        ("dax/floodplain.xml", json!({"jobs": 7, "edges": 10, "sum_runtime_s": 160_200})),
        ("dax/diamond-3.5.dax", json!({"jobs": 4, "edges": 4})),
        (
            "nextflow/openproblems.trace.txt",
            json!({"jobs": 217, "failed": 8, "sum_runtime_s": 30_399.7, "makespan_s": 4176.246}),
        ),
        (
            "nextflow/chipseq.trace.txt",
            json!({"jobs": 275, "failed": 17, "sum_runtime_s": 1620.376, "makespan_s": 1881.037}),
        ),
    ];
    for (name, expected) in
        versions.iter().map(|name| (name.as_str(), one_run.clone())).chain(others)
    {
        let Some(file) = real(&format!("workflow/{name}")) else { return };
        has(&json(&["inspect", &file]), expected);
        has(&json(&["run", &file]), json!({"violations": 0, "dropped": 0}));
    }
}
