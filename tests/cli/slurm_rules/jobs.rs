//! Arrays, dependencies, several partitions, and jobs that were cancelled or requeued.

use super::*;

#[test]
fn a_throttle_is_read_from_the_name_or_the_command() {
    let tasks = [
        (0, 100, 200, 1, "JobID=7_0; SubmitLine=sbatch -a 0-2%2 job"),
        (0, 200, 200, 1, "JobID=7_1"),
        (0, 100, 200, 1, "JobID=7_2; Eligible=900"),
    ];
    let throttled = site(&tasks, ONE_NODE);
    assert_eq!(
        (throttled.starts(), throttled.column("wait_s")),
        ("0 0 100".into(), "0 0 0".into())
    );
    let named =
        site(&[(0, 1, 60, 1, ""), (1, 60, 60, 1, "JobID=7_[1-5%2]; State=PENDING")], ONE_NODE);
    assert_eq!(named.starts(), "0 1 1 61 61 121");
}

#[test]
fn a_throttle_is_inferred_from_eligible_times_that_follow_its_tasks_ends() {
    let tasks = [
        (0, 200, 200, 1, "JobID=7_0; Start=500"),
        (0, 200, 200, 1, "JobID=7_1; Eligible=701"),
        (0, 200, 200, 1, "JobID=7_2; Eligible=902"),
    ];
    assert_eq!(site(&tasks, ONE_NODE).starts(), "0 200 400");
    let unrelated = [
        tasks[0],
        (0, 200, 200, 1, "JobID=7_1; Eligible=1000"),
        (0, 200, 200, 1, "JobID=7_2; Eligible=2000"),
    ];
    assert_eq!(site(&unrelated, ONE_NODE).starts(), "0 1000 2000");
}

#[test]
fn a_dependency_is_replayed_in_place_of_the_recorded_delay() {
    let starts =
        |line| site(&[(0, 100, 100, 1, "Start=500"), (0, 60, 60, 1, line)], ONE_NODE).starts();
    assert_eq!(starts("Eligible=602; SubmitLine=sbatch --dependency=afterok:1 job"), "0 100");
    assert_eq!(starts("Eligible=602"), "0 602");
    assert_eq!(starts("Eligible=5000; SubmitLine=sbatch -d afterok:1 --begin=later job"), "0 5000");
    let array = [
        (0, 100, 100, 1, "JobID=1_0; Start=50"),
        (0, 300, 300, 1, "JobID=1_1; Start=50"),
        (1, 60, 60, 1, "Eligible=350; SubmitLine=sbatch -d afterany:1 job"),
    ];
    assert_eq!(site(&array, ONE_NODE).starts(), "0 0 300");
}

#[test]
fn a_job_starts_in_the_first_of_its_partitions_that_has_room() {
    let conf = "NodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=n1\nPartitionName=spare Nodes=n2";
    let starts = |line| site(&[(0, 100, 100, 4, ""), (10, 60, 60, 4, line)], conf).starts();
    assert_eq!(starts(""), "0 100");
    assert_eq!(starts("SubmitLine=sbatch -p spare,all job"), "0 10");
}

#[test]
fn a_job_that_was_cancelled_held_others_up_until_then() {
    let jobs = [(0, 900, 900, 2, ""), (10, 290, 60, 4, "State=CANCELLED"), (20, 60, 2000, 2, "")];
    assert_eq!(site(&jobs, ONE_NODE).starts(), "0 300");
}

#[test]
fn a_requeued_job_loses_its_first_run_again() {
    let jobs = [
        (0, 700, 900, 4, "State=REQUEUED"),
        (700, 100, 900, 4, "JobID=1; Eligible=821"),
        (10, 60, 60, 4, "Start=700"),
    ];
    let requeued = site(&jobs, ONE_NODE);
    assert_eq!(
        (requeued.column("end_s"), requeued.column("attempts")),
        ("921 760".into(), "2 1".into())
    );
}

#[test]
fn a_job_still_pending_holds_others_up_and_starts_after_the_log() {
    let jobs =
        [(0, 900, 900, 2, ""), (10, 60, 60, 4, "State=PENDING"), (20, 60, 2000, 2, "Start=3000")];
    assert_eq!(site(&jobs, ONE_NODE).set("pending_jobs=after-log").starts(), "0 3060 900");
    assert_eq!(site(&jobs, ONE_NODE).set("pending_jobs=when-eligible").starts(), "0 900 960");
    // Nothing is running where this log ends, so it is no snapshot of a queue.
    assert_eq!(site(&jobs, ONE_NODE).starts(), "0 900 960");
}
