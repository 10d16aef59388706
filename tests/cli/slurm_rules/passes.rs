//! When the two schedulers run, how deep they look, and how bookings are made.

use super::*;

fn numbers(column: &str) -> Vec<u32> {
    column.split(' ').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_submission_asks_for_a_pass_even_with_defer() {
    let conf = format!("SchedulerParameters=defer,bf_interval=500,sched_interval=500\n{ONE_NODE}");
    assert_eq!(site(&[(0, 60, 60, 4, ""), (707, 60, 60, 4, "")], &conf).starts(), "0 707");
}

#[test]
fn blocked_jobs_hide_an_idle_partition_from_a_short_pass() {
    let conf = "SchedulerType=sched/builtin\nSchedulerParameters=default_queue_depth=3,sched_interval=900\n\
        NodeName=n[1-2] CPUs=4\nPartitionName=all Nodes=n1\nPartitionName=idle Nodes=n2";
    let last_start = |blocked: usize| {
        let jobs =
            [vec![(0, 2000, 2000, 4, ""); 1 + blocked], vec![(1000, 60, 60, 1, "Partition=idle")]]
                .concat();
        numbers(&site(&jobs, conf).starts())[1 + blocked]
    };
    assert!((1000..=1003).contains(&last_start(3)));
    assert!((1004..1900).contains(&last_start(4)));
}

#[test]
fn on_a_quiet_cluster_backfill_follows_news_at_once() {
    let jobs = [(0, 3000, 3000, 2, ""), (1000, 60, 60, 4, ""), (1000, 60, 60, 1, "")];
    assert_eq!(
        numbers(&site(&jobs, &format!("SchedulerParameters=bf_interval=100\n{ONE_NODE}")).starts())
            [2],
        1000
    );
}

#[test]
fn a_pending_array_is_one_entry_for_backfill() {
    let conf = "NodeName=n1 CPUs=4\nNodeName=n2 CPUs=1\nPartitionName=all Nodes=ALL";
    let jobs = [
        (0, 900, 900, 4, ""),
        (5, 60, 60, 4, "JobID=2_[1-700]; State=PENDING"),
        (50, 60, 60, 1, ""),
    ];
    let starts = site(&jobs, conf).starts();
    assert!(starts.ends_with(" 50"), "{starts}");
}

#[test]
fn backfill_tests_only_so_many_jobs() {
    let jobs =
        [(0, 900, 900, 3, ""), (1, 60, 60, 4, ""), (2, 60, 60, 4, ""), (3, 60, 60, 1, "User=bo")];
    assert_eq!(site(&jobs, ONE_NODE).starts(), "0 900 960 3");
    assert_eq!(
        site(&jobs, ONE_NODE).set("bf_max_job_test=2").set("bf_node_space_size=9").starts(),
        "0 900 960 1020"
    );
    assert_eq!(
        site(&jobs, ONE_NODE).set("bf_max_job_test=2").set("bf_max_job_user=1").starts(),
        "0 900 960 3"
    );
}

/// Job 3 has room all along. Another partition sees a job every ten seconds, so a cycle is always due.
fn busy_site(limit: u32) -> Site {
    let conf = "SchedulerParameters=bf_interval=30\nNodeName=n[1-2] CPUs=4\n\
        PartitionName=all Nodes=n1\nPartitionName=busy Nodes=n2";
    let waiting = [(0, 900, 900, 3, ""), (1, 60, 60, 4, ""), (2, 60, limit, 1, "")];
    let others = (0..100).map(|turn| (3 + 10 * turn, 5, 60, 1, "Partition=busy; User=bo"));
    site(&waiting.into_iter().chain(others).collect::<Vec<_>>(), conf)
}

#[test]
fn on_a_busy_cluster_a_job_with_room_waits_for_the_booking_in_its_way() {
    assert_eq!(busy_site(3000).main_cause("3")[0], "a reservation");
}

#[test]
fn an_explanation_names_the_cap_that_hid_a_job_from_backfill() {
    assert_eq!(busy_site(60).main_cause("3")[0], "the scheduler's next pass");
    for cap in ["bf_max_job_test=1", "bf_max_job_user=1", "bf_max_job_part=1"] {
        let [cause, detail] = busy_site(60).set(cap).set("bf_node_space_size=9").main_cause("3");
        assert_eq!(cause, "backfill to reach it");
        assert!(detail.contains(cap.trim_end_matches("=1")), "{detail}");
    }
}

/// The wide job could start at 6,000, but the batch that releases its nodes reaches to 7,500.
#[test]
fn bookings_land_late_until_25_05() {
    let conf =
        "NodeName=n[1-3] CPUs=4\nNodeName=n4 CPUs=4 Feature=odd\nPartitionName=all Nodes=ALL";
    let jobs = [
        (0, 300, 300, 4, ""),
        (0, 6000, 6000, 4, ""),
        (0, 7500, 7500, 4, "Constraints=odd"),
        (10, 60, 60, 12, "NNodes=3"),
        (10, 7000, 7000, 4, ""),
    ];
    assert_eq!(site(&jobs, conf).set("slurm_version=22.05").starts(), "0 0 0 7010 10");
    assert_eq!(site(&jobs, conf).set("slurm_version=25.05.1").starts(), "0 0 0 6000 6060");
}

/// Job 2 is booked from 1,000 to 1,600, and job 3 after it: from 1,200 or from 1,800.
#[test]
fn a_bookings_end_is_rounded_down_until_24_11() {
    let conf = "NodeName=n1 CPUs=4 Feature=fat\nNodeName=n2 CPUs=4\nPartitionName=all Nodes=ALL";
    let jobs = [
        (0, 1000, 1000, 4, ""),
        (10, 600, 600, 4, "Constraints=fat"),
        (10, 600, 600, 8, "NNodes=2"),
        (10, 1500, 1500, 4, ""),
    ];
    let under = |version| site(&jobs, conf).set("bf_resolution=600").set(version).starts();
    assert_eq!(under("slurm_version=24.05"), "0 1000 1600 2200");
    assert_eq!(under("slurm_version=24.11"), "0 1000 1600 10");
}

/// As above, but job 5 has booked n5 until 7,000. From 24.11 the batch stops there, at the next trial's time.
#[test]
fn a_batch_of_releases_ends_with_the_next_trial_from_24_11() {
    let conf = "NodeName=n[1-3] CPUs=4\nNodeName=n4 CPUs=4 Feature=odd\nNodeName=n5 CPUs=4 Feature=own\n\
        PartitionName=all Nodes=ALL";
    let jobs = [
        (0, 300, 300, 4, ""),
        (0, 6000, 6000, 4, ""),
        (0, 7500, 7500, 4, "Constraints=odd"),
        (0, 6500, 6500, 4, "Constraints=own"),
        (5, 500, 500, 4, "Constraints=own"),
        (10, 60, 60, 12, "NNodes=3"),
        (10, 6900, 6900, 4, ""),
    ];
    assert_eq!(site(&jobs, conf).set("slurm_version=24.05").starts(), "0 0 0 0 6500 6910 10");
    assert_eq!(site(&jobs, conf).set("slurm_version=24.11").starts(), "0 0 0 0 6500 6000 6060");
}

/// Only one task may run, so from 23.02.4 only one node is booked, and the long job fits on the other.
#[test]
fn an_array_books_no_more_than_its_throttle_from_23_02_4() {
    let jobs = [
        (0, 1000, 1000, 3, ""),
        (0, 1000, 1000, 3, ""),
        (5, 100, 100, 4, "JobID=7_0; SubmitLine=sbatch -a 0-1%1 job"),
        (5, 100, 100, 4, "JobID=7_1; SubmitLine=sbatch -a 0-1%1 job"),
        (10, 2000, 2000, 1, ""),
    ];
    let under = |version| site(&jobs, TWO_NODES).set(version).starts();
    assert_eq!(under("slurm_version=23.02.3"), "0 0 1000 1100 1000");
    assert_eq!(under("slurm_version=23.02.4"), "0 0 1000 1100 10");
}
