//! Limits of associations, qualities of service and partitions; and licences.

use super::*;

const SMALL: Job = (0, 100, 100, 1, "");

fn qos(cells: &str) -> String {
    let (names, values): (Vec<&str>, Vec<&str>) =
        cells.split("; ").map(|cell| cell.split_once('=').unwrap()).unzip();
    format!("Name|Priority|Preempt|{}\nnormal|0||{}\n", names.join("|"), values.join("|"))
}

#[test]
fn a_limit_on_nodes_counts_each_once() {
    assert_eq!(site(&[SMALL; 5], TWO_NODES).with(&qos("MaxTRESPU=node=1")).starts(), "0 0 0 0 100");
}

#[test]
fn a_limit_on_one_model_of_gpu_binds_no_other() {
    let conf = "NodeName=n1 CPUs=4 Gres=gpu:old:4\nNodeName=n2 CPUs=4 Gres=gpu:new:4\nPartitionName=all Nodes=ALL";
    let [old, new] =
        ["ReqTRES=gres/gpu:old=1", "ReqTRES=gres/gpu:new=1"].map(|tres| (0, 100, 100, 1, tres));
    let limited = site(&[old, old, new, new], conf).with(&qos("MaxTRESPU=gres/gpu:new=1"));
    assert_eq!(limited.starts(), "0 0 0 100");
    assert_eq!(limited.reasons("4"), ["QOSMaxGRESPerUser"]);
}

#[test]
fn billing_is_weighted_and_limited() {
    let conf = format!("{ONE_NODE} TRESBillingWeights=CPU=1,Mem=2G");
    let job = (0, 100, 100, 1, "AllocTRES=mem=2G");
    assert_eq!(site(&[job; 3], &conf).with(&qos("GrpTRES=billing=10")).starts(), "0 0 100");
    assert_eq!(
        site(&[job; 3], &format!("PriorityFlags=MAX_TRES\n{conf}"))
            .with(&qos("GrpTRES=billing=12"))
            .starts(),
        "0 0 0"
    );
}

#[test]
fn an_exclusive_job_is_limited_for_all_that_it_gets() {
    let conf = format!("{TWO_NODES} OverSubscribe=EXCLUSIVE");
    assert_eq!(site(&[SMALL; 2], &conf).with(&qos("MaxTRESPU=cpu=6")).starts(), "0 100");
}

#[test]
fn a_user_has_an_association_for_each_partition() {
    let conf = format!("{ONE_NODE}\nPartitionName=rare Nodes=ALL");
    let rows =
        "Account|User|Partition|Share|MaxJobs\nlab|||1|\nlab|ana|all|1|9\nlab|ana|rare|1|1\n";
    let rare = (0, 100, 100, 1, "Partition=rare");
    assert_eq!(site(&[SMALL, SMALL, rare, rare], &conf).with(rows).starts(), "0 0 0 100");
}

#[test]
fn a_parents_limit_binds_its_children_if_the_table_names_it() {
    let jobs = [SMALL, (0, 100, 100, 1, "Account=shop; User=bo")];
    let rows = "Account|User|Share|GrpTRES|ParentName\nschool||1|cpu=1|root\nlab||1||school\nlab|ana|1||\nshop||1||school\nshop|bo|1||\n";
    let named = site(&jobs, ONE_NODE).with(rows);
    assert_eq!(
        (named.starts(), named.reasons("2")),
        ("0 100".into(), vec!["AssocGrpCpuLimit".into()])
    );
    says(
        &site(&jobs, ONE_NODE).with(&rows.replace("ParentName", "Comment")).inspect(),
        "school has no users and so is likely a parent",
    );
}

#[test]
fn a_qos_displaces_or_multiplies_an_associations_limit() {
    let rows = "Account|User|Share|GrpTRES|MaxJobs\nlab||1|cpu=3|\nlab|ana|1||1\n";
    let under = |cells| site(&[SMALL; 4], ONE_NODE).with(rows).with(&qos(cells)).starts();
    assert_eq!(under("GrpTRES="), "0 100 200 300");
    assert_eq!(under("MaxJobsPU=9"), "0 0 0 100");
    assert_eq!(under("MaxJobsPU=9; LimitFactor=0.7"), "0 0 100 100");
}

#[test]
fn time_ahead_counts_whole_limits_and_falls_with_each_period() {
    let jobs = [(0, 3000, 6000, 1, ""), (0, 60, 1200, 1, "")];
    let limited = site(&jobs, ONE_NODE).with(&qos("GrpTRESRunMins=cpu=110"));
    let start: u32 = limited.starts()[2..].parse().unwrap();
    assert!((600..900).contains(&start), "{start}");
    assert_eq!(limited.reasons("2"), ["QOSGrpCPURunMinutesLimit"]);
}

#[test]
fn a_budget_stops_jobs_once_it_is_used_or_if_safe_beforehand() {
    let jobs = [(0, 3000, 3000, 1, ""), (10, 60, 1800, 1, ""), (4000, 60, 60, 1, "")];
    let conf = format!("PriorityDecayHalfLife=0\n{ONE_NODE}");
    assert_eq!(site(&jobs, &conf).with(&qos("GrpTRESMins=cpu=50")).starts(), "0 10 -");
    assert_eq!(
        site(&jobs, &conf).with(&qos("GrpTRESMins=cpu=60")).set("limits=safe").starts(),
        "0 - 4000"
    );
    // Midnight comes at 7,200.
    let reset =
        site(&jobs, &conf).with(&qos("GrpTRESMins=cpu=50")).set("usage_reset=daily").starts();
    assert!((7200..7600).contains(&reset[5..].parse().unwrap()), "{reset}");
}

#[test]
fn a_job_over_a_limit_of_its_own_is_refused_unless_it_really_ran() {
    let jobs = [(0, 10, 600, 2, ""), (20, 60, 600, 2, "State=PENDING")];
    for cells in [
        "MaxWall=00:05:00",
        "MaxTRES=cpu=1",
        "MaxTRESPerNode=cpu=1",
        "MaxTRESMins=cpu=19",
        "MinTRES=cpu=3",
    ] {
        assert_eq!(site(&jobs, ONE_NODE).with(&qos(cells)).starts(), "0 -", "{cells}");
    }
    assert_eq!(site(&jobs, &format!("{ONE_NODE} MaxTime=5")).starts(), "0 -");
}

#[test]
fn only_so_many_jobs_gain_age() {
    let jobs = [
        (0, 3000, 3000, 4, "User=cy"),
        (10, 600, 600, 4, ""),
        (20, 600, 600, 4, ""),
        (1000, 600, 600, 4, "User=bo"),
    ];
    let conf = format!("PriorityWeightAge=100000\n{ONE_NODE}");
    assert_eq!(site(&jobs, &conf).starts(), "0 3000 3600 4200");
    assert_eq!(site(&jobs, &conf).with(&qos("MaxJobsAccruePU=1")).starts(), "0 3000 4200 3600");
    let under_setting = |own| site(&jobs, &conf).with(&qos(own)).set("max_jobs_accrue=1").starts();
    assert_eq!(under_setting("MaxJobsAccruePU="), "0 3000 4200 3600");
    assert_eq!(under_setting("MaxJobsAccruePU=2"), "0 3000 3600 4200");
}

#[test]
fn a_job_that_may_not_reserve_is_overtaken() {
    let jobs = [(0, 900, 900, 2, ""), (10, 60, 60, 4, ""), (20, 2000, 2000, 2, "QOS=other")];
    assert_eq!(site(&jobs, ONE_NODE).starts(), "0 900 960");
    for cells in ["Flags=NoReserve", "MinPrioThres=5"] {
        assert_eq!(site(&jobs, ONE_NODE).with(&qos(cells)).starts(), "0 2020 20", "{cells}");
    }
}

#[test]
fn a_job_that_lacks_a_licence_holds_nobody_up() {
    let jobs = [
        (0, 100, 100, 1, "AllocTRES=license/cad=2"),
        (10, 60, 60, 4, "SubmitLine=sbatch -L cad job"),
        (20, 500, 500, 1, ""),
    ];
    let licensed = site(&jobs, &format!("Licenses=cad:2\n{ONE_NODE}"));
    assert_eq!(licensed.starts(), "0 520 20");
    assert_eq!(licensed.reasons("2"), ["Licenses", "Resources"]);
}
