//! The order of the queue.

use super::*;

const FAIR: &str = "PriorityWeightFairshare=1000\nNodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL";
/// Ana of the lab uses twice as much as Bo of the shop, and then each has a job waiting.
const RIVALS: [Job; 4] = [
    (0, 500, 500, 4, "User=bo; Account=shop"),
    (500, 1000, 1000, 4, ""),
    (600, 100, 100, 4, "Start=1500"),
    (601, 100, 100, 4, "User=bo; Account=shop; Start=1600"),
];
const ANA_FIRST: &str = "0 500 1500 1600";
const BO_FIRST: &str = "0 500 1600 1500";

fn sshare([lab_shares, bo_usage]: [u32; 2]) -> String {
    format!(
        "Account|User|RawShares|RawUsage|FairShare\nroot|||0|\n lab||{lab_shares}|4400|\n  lab|ana|1|4400|0.1\n shop||1|{bo_usage}|\n  shop|bo|1|{bo_usage}|0.9\n"
    )
}

#[test]
fn sshare_gives_the_shares_and_the_usage_before_the_log() {
    assert_eq!(site(&RIVALS, FAIR).with(&sshare([1, 2400])).starts(), BO_FIRST);
    assert_eq!(site(&RIVALS, FAIR).with(&sshare([50, 2400])).starts(), ANA_FIRST);
    assert_eq!(site(&RIVALS, FAIR).with(&sshare([1, 90_000])).starts(), ANA_FIRST);
    assert_eq!(
        site(&RIVALS, FAIR).with(&sshare([1, 90_000])).set("past_usage=off").starts(),
        BO_FIRST
    );
    let forgetful = format!("PriorityDecayHalfLife=00:05:00\n{FAIR}");
    says(
        &site(&RIVALS, &forgetful).with(&sshare([1, 90_000])).inspect(),
        "longer than three half-lives",
    );
}

#[test]
fn the_children_of_an_account_with_its_parents_share_compete_above_it() {
    let rows = |ana| {
        format!(
            "Account|User|ParentName|Share\nlab||root|parent\nlab|ana||{ana}\nshop||root|1\nshop|bo||1\n"
        )
    };
    assert_eq!(site(&RIVALS, FAIR).with(&rows(1)).starts(), BO_FIRST);
    assert_eq!(site(&RIVALS, FAIR).with(&rows(9)).starts(), ANA_FIRST);
}

#[test]
fn a_jobs_last_period_is_charged_only_where_limits_are_enforced() {
    // Ana uses twice as much as Bo, but in jobs of which hardly any sees a period's end.
    let mut jobs = Vec::from_iter((0..20).map(|turn| (10 * turn, 10, 60, 4, "")));
    jobs.extend([
        (200, 400, 400, 1, "User=bo; Account=shop"),
        (600, 900, 900, 4, "User=cy; Account=farm"),
        (700, 100, 100, 4, "User=bo; Account=shop; Start=1500"),
        (701, 100, 100, 4, "Start=1600"),
    ]);
    let last_two = |enforced: &str| {
        let starts = site(&jobs, &format!("AccountingStorageEnforce={enforced}\n{FAIR}")).starts();
        starts.split_once(" 600 ").unwrap().1.to_owned()
    };
    assert_eq!(last_two("limits"), "1500 1600");
    assert_eq!(last_two("associations"), "1600 1500");
}

#[test]
fn a_nice_job_gives_way() {
    let jobs = [
        (0, 100, 100, 4, ""),
        (10, 100, 100, 4, "SubmitLine=sbatch --nice job"),
        (20, 100, 100, 4, ""),
    ];
    assert_eq!(site(&jobs, FAIR).starts(), "0 200 100");
}

#[test]
fn a_waiting_job_shows_its_priority_by_factor_and_slurms_reason() {
    let jobs = [(0, 100, 100, 4, ""), (10, 100, 100, 4, ""), (20, 100, 100, 2, "")];
    let sized = site(&jobs, &format!("PriorityWeightJobSize=400\n{ONE_NODE}"));
    assert_eq!(sized.reasons("3"), ["Priority", "Resources"]);
    // All of the nodes and half of the CPUs.
    assert_eq!(
        sized.explain("3")["stretches"][0]["priority"],
        serde_json::json!([{"name": "job size", "value": 300.0}])
    );
}

#[test]
fn the_charts_show_the_fair_share_factors_where_they_count() {
    let charts =
        |conf| text(&[&["export", "--to", "charts-svg"], &site(&RIVALS, conf).args()[..]].concat());
    assert!(charts(FAIR).contains("Fair-share factor"));
    assert!(!charts(ONE_NODE).contains("Fair-share factor"));
}
