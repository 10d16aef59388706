//! The FGD benchmark's decisions, given its pod order and node ranks.

use crate::engine::{Running, Session, read_file};
use crate::kinds::packing;
use crate::model::{JobId, Settings};
use crate::scenario::{self, RunSpec};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

#[test]
fn the_deterministic_policies_make_the_listed_decisions() {
    let Ok(folder) = std::env::var("SCHEDARIUM_DATA") else {
        _ = writeln!(std::io::stderr(), "skipped: the listed decisions need SCHEDARIUM_DATA");
        return;
    };
    let open = |name: &str| File::open(format!("{folder}/placement/{name}.csv")).unwrap();
    let table = |name| {
        csv::Reader::from_reader(open(name))
            .deserialize()
            .map(Result::unwrap)
            .collect::<Vec<HashMap<String, Option<i64>>>>()
    };
    let (listed, ranks) = (
        table("openb_expected/default_seed42_placements"),
        table("openb_expected/default_seed42_node_rank"),
    );
    let files = ["openb/openb_pod_list_default", "openb/openb_node_list_gpu_node"];
    let files = files.map(|name| {
        read_file(name, &mut open(name), 0, &Settings::default(), &mut |_| ()).unwrap()
    });
    let dataset = Session::of_files(files.into()).unwrap().dataset;
    let source = dataset.trace().unwrap().workload.clone();
    let by_row: HashMap<i64, JobId> =
        source.ids().map(|job| (source[job].row.into(), job)).collect();
    let order: Vec<JobId> = listed.iter().map(|row| by_row[&row["pod_row"].unwrap()]).collect();

    for (policy, name) in [
        ("dot-product", "DotProd"),
        ("gpu-clustering", "GpuClustering"),
        ("gpu-packing", "GpuPacking"),
        ("best-fit", "BestFit"),
        ("fgd", "FGD"),
    ] {
        let spec = RunSpec { set: Settings::of(&[("fill", "1.3")]), ..RunSpec::of_policy(policy) };
        let mut prepared = scenario::prepare(&dataset, None, &spec).unwrap();
        prepared.workload =
            Arc::new(packing::workload_of(&source, &order, prepared.cluster.capacity()[2]));
        prepared.node_order.sort_by_key(|&node| ranks[node]["node_rank"]);
        let finished = Running::new(prepared, &dataset, Default::default()).finish().unwrap();
        let run = &finished.replay.run;
        let mut decisions = vec![(Some(-1), None); order.len()];
        for (attempt, part) in run.attempts.iter().zip(&run.allocations) {
            let shared_gpu = part.device_list().next().filter(|_| part.gpu_milli < 1000);
            decisions[attempt.job.index()] =
                (Some(part.node() as i64), shared_gpu.map(|gpu| gpu as i64));
        }
        for (pod, (ours, row)) in decisions.into_iter().zip(&listed).enumerate() {
            assert_eq!(
                ours,
                (row[&format!("{name}_node")], row[&format!("{name}_gpu")]),
                "{policy}, pod {pod}"
            );
        }
        if policy == "fgd" {
            assert_eq!(run.unstarted.len(), 2532);
            assert!(
                (finished.report.value("fragmentation_pct").unwrap() * 62_120.0 - 291_361.65).abs()
                    < 0.01
            );
        }
    }
}
