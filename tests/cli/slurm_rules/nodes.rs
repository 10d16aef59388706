//! Which nodes a job gets, and how much of each.

use super::*;

#[test]
fn cpus_are_taken_unevenly_where_the_log_shows_that_they_were() {
    let jobs = [(0, 900, 900, 3, "NodeList=n1"), (10, 60, 60, 4, "NNodes=2; NodeList=n[1-2]")];
    let uneven = site(&jobs, TWO_NODES);
    assert_eq!(uneven.starts(), "0 10");
    assert!(!uneven.inspect().to_string().contains("beyond its capacity"));
    let unlike = "NodeName=n1 CPUs=1\nNodeName=n2 CPUs=7\nPartitionName=all Nodes=ALL";
    assert_eq!(site(&[(0, 60, 60, 8, "NNodes=2; NodeList=n[1-2]")], unlike).starts(), "0");
}

#[test]
fn tasks_spread_unless_each_node_has_its_count() {
    let starts = |line| site(&[(0, 900, 900, 3, ""), (10, 60, 60, 4, line)], TWO_NODES).starts();
    assert_eq!(starts("NNodes=2; SubmitLine=sbatch -N 2 -n 4 job"), "0 10");
    assert_eq!(starts("NNodes=2; SubmitLine=sbatch -N 2 --ntasks-per-node=2 job"), "0 900");
    let fragments =
        [(0, 900, 900, 3, ""), (1, 900, 900, 2, ""), (10, 60, 60, 3, "SubmitLine=sbatch -n 3 job")];
    assert_eq!(site(&fragments, TWO_NODES).starts(), "0 1 10");
}

#[test]
fn a_job_with_gpus_and_a_count_of_tasks_takes_the_first_node_and_not_the_fullest() {
    let conf = "NodeName=n[1-2] CPUs=8 Gres=gpu:2\nPartitionName=all Nodes=ALL";
    let nodes = |cells| {
        site(&[(0, 900, 900, 4, "SubmitLine=sbatch -w n2 job"), (10, 60, 60, 2, cells)], conf)
            .column("nodes")
    };
    assert_eq!(nodes("AllocTRES=gres/gpu=1; SubmitLine=sbatch -c 2 job"), "n2 n2");
    assert_eq!(nodes("AllocTRES=gres/gpu=1; SubmitLine=sbatch -n 1 -c 2 job"), "n2 n1");
    assert_eq!(nodes("SubmitLine=sbatch -n 1 -c 2 job"), "n2 n2");
}

#[test]
fn the_shortest_run_that_suffices_is_taken_but_lighter_nodes_come_first() {
    let runs = [("a[1-62]", 5), ("b[1-4]", 1), ("c1", 5), ("d[1-3]", 1), ("e1", 5), ("f[1-2]", 1)];
    let nodes = runs.map(|(names, weight)| format!("NodeName={names} CPUs=4 Weight={weight}\n"));
    let wide = |submit| (submit, 900, 900, 12, "NNodes=3");
    let jobs = [wide(0), wide(1), wide(2), (3, 900, 900, 1, ""), (4, 900, 900, 1, "")];
    let site = site(&jobs, &(nodes.concat() + "PartitionName=all Nodes=ALL"));
    assert_eq!(site.column("nodes"), "d1 d2 d3 b1 b2 b3 b4 f1 f2 c1 c1");
}

#[test]
fn a_total_of_gpus_is_kept_exact() {
    let conf =
        "NodeName=n1 CPUs=4 Gres=gpu:1\nNodeName=n2 CPUs=4 Gres=gpu:4\nPartitionName=all Nodes=ALL";
    assert_eq!(site(&[(0, 60, 60, 2, "NNodes=2; AllocTRES=gres/gpu=5")], conf).starts(), "0");
}

#[test]
fn cores_and_memory_kept_for_the_system_are_not_offered() {
    let conf = |kept| {
        format!(
            "NodeName=n1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 {kept}\nPartitionName=all Nodes=ALL"
        )
    };
    let jobs = [(0, 100, 100, 4, "AllocTRES=mem=4000M"), (0, 100, 100, 3, "AllocTRES=mem=3000M")];
    assert_eq!(site(&jobs, &conf("")).starts(), "0 0");
    for kept in ["CoreSpecCount=1", "CpuSpecList=0-1", "MemSpecLimit=2000"] {
        assert_eq!(site(&jobs, &conf(kept)).starts(), "0 100", "{kept}");
    }
}

#[test]
fn a_node_with_two_models_gives_only_the_one_asked_for() {
    let conf = "NodeName=n1 CPUs=4 Gres=gpu:big:2,gpu:small:1\nPartitionName=all Nodes=ALL";
    let [small, big] =
        ["ReqTRES=gres/gpu:small=1", "ReqTRES=gres/gpu:big=2"].map(|tres| (0, 100, 100, 1, tres));
    assert_eq!(site(&[small, small, big], conf).starts(), "0 100 100");
    assert_eq!(site(&[small, big, small], conf).starts(), "0 0 100");
}

#[test]
fn shards_are_parts_of_a_gpu() {
    let conf = "NodeName=n1 CPUs=4 Gres=gpu:1,shard:6\nNodeName=n2 CPUs=4 Gres=gpu:1\nPartitionName=all Nodes=ALL";
    assert_eq!(site(&[(0, 100, 100, 1, "AllocTRES=gres/shard=2"); 4], conf).starts(), "0 0 0 100");
}

#[test]
fn nodes_go_by_the_natural_order_of_their_names() {
    let conf =
        "NodeName=x10 CPUs=4\nNodeName=x9 CPUs=4\nNodeName=b1 CPUs=4\nPartitionName=all Nodes=ALL";
    assert_eq!(site(&[(0, 60, 60, 4, ""); 3], conf).column("nodes"), "b1 x9 x10");
}

#[test]
fn the_least_loaded_node_has_the_highest_ratio_of_free_cpus() {
    let conf = "NodeName=n1 CPUs=32\nNodeName=n2 CPUs=4\nPartitionName=all Nodes=ALL LLN=YES";
    assert_eq!(site(&[(0, 60, 60, 8, ""), (1, 60, 60, 1, "")], conf).column("nodes"), "n1 n2");
}

#[test]
fn named_nodes_are_required_or_avoided() {
    let jobs = [
        (0, 60, 60, 1, "SubmitLine=sbatch -w n2 job"),
        (1, 60, 60, 1, "SubmitLine=sbatch --exclude=n2 job"),
    ];
    assert_eq!(site(&jobs, TWO_NODES).column("nodes"), "n2 n1");
}

#[test]
fn order_and_indentation_in_slurm_conf_do_not_matter() {
    let conf = "PartitionName=all Nodes=quick\nNodeSet=quick Feature=ssd\nNodeName=n1 CPUs=4\nNodeName=n2 CPUs=4 Feature=ssd\n  SchedulerType=sched/builtin";
    let jobs = [(0, 900, 900, 2, ""), (10, 60, 60, 4, ""), (20, 60, 60, 1, "")];
    assert_eq!(site(&jobs, conf).starts(), "0 900 960");
}

#[test]
fn a_partition_that_is_down_starts_nothing() {
    let conf = format!("{ONE_NODE}\nPartitionName=retired Nodes=ALL State=DOWN");
    assert_eq!(
        site(&[(0, 60, 60, 1, ""), (10, 60, 60, 1, "Partition=retired; State=PENDING")], &conf)
            .starts(),
        "0 -"
    );
}

#[test]
fn whole_nodes_are_the_default_of_old_versions() {
    let (jobs, conf) = ([(0, 100, 100, 1, ""); 2], format!("ClusterName=c\n{ONE_NODE}"));
    assert_eq!(site(&jobs, &conf).starts(), "0 0");
    assert_eq!(site(&jobs, &conf).set("slurm_version=23.02").starts(), "0 100");
    assert_eq!(
        site(&jobs, &conf)
            .with("SchedulerType = sched/backfill\nSLURM_VERSION = 23.02.7\n")
            .starts(),
        "0 100"
    );
}

#[test]
fn values_that_cannot_be_used_are_named() {
    let conf = "PriorityWeightQOS=lots\nSchedulerParameters=bf_resolution=9999,bf_window=0\nNodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL MaxTime=soon";
    let report = site(&[(0, 60, 60, 1, "")], conf).inspect();
    for value in ["PriorityWeightQOS=lots", "bf_resolution=9999", "bf_window=0", "MaxTime=soon"] {
        says(&report, value);
    }
}

#[test]
fn what_is_not_modelled_is_one_list_by_weight() {
    let conf = format!(
        "SchedulerParameters=bf_continue,pack_serial_at_end\nTopologyPlugin=topology/tree\n{ONE_NODE}"
    );
    let report = site(&[(0, 60, 60, 1, "SubmitLine=sbatch --time-min=1 job")], &conf)
        .with("Name|Priority|GrpTRES|MaxSubmitPU\nnormal|0||9\n")
        .inspect();
    says(
        &report,
        "the model ignores TopologyPlugin, which may matter much; and pack_serial_at_end, --time-min, which may matter somewhat; and MaxSubmitPU, bf_continue, which should matter little",
    );
}

#[test]
fn more_than_a_million_nodes_are_refused() {
    let conf: String = ('a'..='e').map(|rack| format!("NodeName={rack}[1-210000]\n")).collect();
    refuses(&["inspect", Scratch::new(conf).path()], 1, "a million nodes at most");
}

/// Of two nodes with 8 CPUs, the first has 7 free and the second 6 when the last job comes.
fn last_node(line: &'static str, partition: &str, version: &'static str) -> String {
    let conf = format!("NodeName=n[1-2] CPUs=8\nPartitionName=all Nodes=ALL {partition}");
    let jobs = [
        (0, 900, 900, 1, "SubmitLine=sbatch -w n1 job"),
        (0, 900, 900, 2, "SubmitLine=sbatch -w n2 job"),
        (10, 60, 60, 2, line),
    ];
    site(&jobs, &conf).set(version).column("nodes").rsplit(' ').next().unwrap().into()
}

/// For tasks of two CPUs, 7 free are no more than 6, and the first of equals is taken.
#[test]
fn only_cpus_that_whole_tasks_could_fill_count_for_the_best_fit() {
    let under = |version| last_node("SubmitLine=sbatch -c 2 job", "", version);
    let versions = ["slurm_version=22.05.6", "slurm_version=22.05.8", "slurm_version=23.02.5"];
    assert_eq!(versions.map(under), ["n1", "n2", "n1"]);
}

#[test]
fn a_job_for_one_node_takes_the_first_from_26_05() {
    let (stated, silent) = ("SubmitLine=sbatch -N 1 job", "");
    assert_eq!(last_node(stated, "", "slurm_version=25.11"), "n2");
    assert_eq!(last_node(stated, "", "slurm_version=26.05"), "n1");
    assert_eq!(last_node(silent, "", "slurm_version=26.05"), "n2");
    assert_eq!(last_node(silent, "MaxNodes=1", "slurm_version=26.05"), "n1");
}

#[test]
fn the_least_loaded_node_is_so_whatever_part_the_job_could_use() {
    let conf = "NodeName=n[1-2] CPUs=8\nPartitionName=all Nodes=ALL LLN=YES";
    let jobs = [(0, 900, 900, 2, "SubmitLine=sbatch -N 1 --ntasks-per-node=2 job"); 2];
    assert_eq!(site(&jobs, conf).set("slurm_version=26.05").column("nodes"), "n1 n2");
}

#[test]
fn exclusive_stands_for_three_older_settings() {
    let under = |value| site(&[(0, 100, 100, 1, ""); 2], &format!("{ONE_NODE} Exclusive={value}"));
    assert_eq!(["NO", "NODE"].map(|value| under(value).starts()), ["0 0", "0 100"]);
    says(&under("USER").inspect(), "ignores ExclusiveUser");
    says(&under("TOPO").inspect(), "ignores ExclusiveTopo");
}

#[test]
fn sinfo_cuts_the_word_exclusive_short() {
    let under = |sharing| {
        let listing = format!("PARTITION AVAIL OVERSUBS NODES NODELIST\nall* up {sharing} 1 n1\n");
        site(&[(0, 100, 100, 1, ""); 2], "NodeName=n1 CPUs=4").with(&listing).starts()
    };
    assert_eq!(["NO", "EXCLUSIV"].map(under), ["0 0", "0 100"]);
}
