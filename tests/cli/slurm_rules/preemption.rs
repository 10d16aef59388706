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
