//! Who preempts whom, and what becomes of the victim.

use super::*;

const LOW_THEN_HIGH: [Job; 2] = [(0, 1000, 1000, 4, "QOS=low"), (200, 50, 60, 4, "")];

fn by_qos(jobs: &[Job], mode: &str, grace: &str, exempt: &str) -> Site {
    let qos = format!(
        "Name|Priority|Preempt|GraceTime|PreemptExemptTime\nlow|0||{grace}|{exempt}\nnormal|5|low||\nurgent|90|||\n"
    );
    site(
        jobs,
        &format!("PreemptType=preempt/qos\nPreemptMode={mode}\nPriorityWeightQOS=1000\n{ONE_NODE}"),
    )
    .with(&qos)
}

#[test]
fn a_requeued_job_is_eligible_after_121_seconds_and_begins_again() {
    assert_eq!(by_qos(&LOW_THEN_HIGH, "REQUEUE", "", "").column("end_s"), "1321 250");
}

#[test]
fn a_requeued_job_goes_behind_those_submitted_before_its_requeueing() {
    let jobs =
        [(0, 1000, 1000, 4, "QOS=low"), (10, 100, 100, 4, "QOS=low"), (200, 500, 500, 4, "")];
    assert_eq!(by_qos(&jobs, "REQUEUE", "", "").column("end_s"), "1800 800 700");
}

#[test]
fn a_job_that_may_not_be_requeued_is_cancelled() {
    let jobs =
        [(0, 1000, 1000, 4, "QOS=low; SubmitLine=sbatch --no-requeue job"), LOW_THEN_HIGH[1]];
    assert_eq!(by_qos(&jobs, "REQUEUE", "", "").column("end_s"), "200 250");
}

#[test]
fn a_suspended_job_goes_on_where_it_stopped() {
    assert_eq!(by_qos(&LOW_THEN_HIGH, "SUSPEND,GANG", "", "").column("end_s"), "1050 250");
}

#[test]
fn a_suspended_job_keeps_its_memory() {
    let ends = |both: &'static str| {
        let jobs = [(0, 1000, 1000, 4, "QOS=low; ReqTRES=mem=5000M"), (200, 50, 60, 4, both)];
        by_qos(&jobs, "SUSPEND,GANG", "", "").column("end_s")
    };
    assert_eq!([ends("ReqTRES=mem=3000M"), ends("ReqTRES=mem=3001M")], ["1050 250", "1000 1050"]);
}

#[test]
fn a_suspended_job_keeps_its_gpus() {
    let jobs = [
        (0, 1000, 1000, 4, "Partition=low; ReqTRES=gres/gpu=1"),
        (200, 50, 60, 4, "ReqTRES=gres/gpu=1"),
    ];
    let conf = "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n\
        NodeName=n1 CPUs=4 RealMemory=8000 Gres=gpu:1\n\
        PartitionName=all Nodes=ALL PriorityTier=2\nPartitionName=low Nodes=ALL";
    assert_eq!(site(&jobs, conf).column("end_s"), "1000 1050");
}

#[test]
fn a_suspended_job_lends_its_cpus_only_to_those_that_may_preempt_it() {
    let jobs =
        [LOW_THEN_HIGH[0], (200, 50, 60, 1, ""), (210, 10, 10, 1, "QOS=low"), (220, 80, 80, 3, "")];
    assert_eq!(by_qos(&jobs, "SUSPEND,GANG", "", "").column("end_s"), "1100 250 1110 300");
}

#[test]
fn a_suspended_task_counts_towards_its_throttle() {
    let task = |id| (0, 1000, 1000, 2, id);
    let jobs = [
        task("QOS=low; JobID=7_0; SubmitLine=sbatch -a 0-1%1 job"),
        task("QOS=low; JobID=7_1; SubmitLine=sbatch -a 0-1%1 job"),
        (200, 50, 60, 4, "JobID=9"),
    ];
    assert_eq!(by_qos(&jobs, "SUSPEND,GANG", "", "").column("end_s"), "1050 2050 250");
}

#[test]
fn between_partitions_nodes_are_chosen_as_if_suspendable_jobs_were_gone() {
    let low = |submit, cpus| (submit, 1000, 1000, cpus, "Partition=low");
    let jobs = [low(0, 4), (1, 1000, 1000, 2, ""), low(2, 2), (200, 50, 60, 2, "")];
    let conf = "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\nNodeName=n[1-2] CPUs=4\n\
        PartitionName=all Nodes=ALL PriorityTier=2\nPartitionName=low Nodes=ALL";
    assert_eq!(site(&jobs, conf).column("end_s"), "1000 1001 1052 250");
}

#[test]
fn what_a_log_hides_of_preempted_jobs_is_said() {
    says(&by_qos(&LOW_THEN_HIGH, "SUSPEND,GANG", "", "").inspect(), "without the column Elapsed");
    let jobs = [(0, 200, 1000, 4, "QOS=low; State=PREEMPTED"), LOW_THEN_HIGH[1]];
    says(&by_qos(&jobs, "CANCEL", "", "").inspect(), "1 job preempted and never run again");
    let plain = by_qos(&LOW_THEN_HIGH, "REQUEUE", "", "").inspect().to_string();
    assert!(!plain.contains("suspen") && !plain.contains("never run again"));
}

#[test]
fn a_victim_has_its_grace_time_and_its_exemption() {
    assert_eq!(by_qos(&LOW_THEN_HIGH, "CANCEL", "00:02:00", "").column("end_s"), "320 370");
    assert_eq!(
        by_qos(&LOW_THEN_HIGH, "CANCEL", "", "00:10:00").set("sched_interval=1").column("end_s"),
        "600 650"
    );
    assert_eq!(by_qos(&LOW_THEN_HIGH, "CANCEL", "", "01:00:00").column("end_s"), "1000 1050");
}

#[test]
fn the_right_to_preempt_others_does_not_outrank_a_higher_priority() {
    let jobs = [(0, 100, 100, 4, ""), (10, 100, 100, 4, ""), (20, 100, 100, 4, "QOS=urgent")];
    assert_eq!(by_qos(&jobs, "REQUEUE", "", "").starts(), "0 200 100");
}

#[test]
fn only_the_jobs_that_are_needed_are_preempted() {
    let jobs = [(0, 1000, 1000, 1, "QOS=low"), (1, 1000, 1000, 3, "QOS=low"), (200, 50, 60, 3, "")];
    assert_eq!(by_qos(&jobs, "CANCEL", "", "").column("end_s"), "1000 200 250");
}
