//! Reservations, and nodes that are down or drained. Time zero is 22:00.

use super::*;

fn reservation(cells: &str) -> String {
    format!(
        "Name|TimeStart|TimeEnd|TRES|NodeName|Flags\ncourse|2023-11-14T22:10:00|2023-11-14T22:20:00|{cells}\n"
    )
}

fn event(state: &str) -> String {
    format!(
        "NodeName|TimeStart|TimeEnd|State\n|2023-11-14T22:00:00|Unknown|\nn1|2023-11-14T22:05:00|2023-11-14T22:10:00|{state}\n"
    )
}

#[test]
fn only_jobs_that_end_in_time_start_before_maintenance() {
    let jobs = [(0, 100, 900, 1, "Start=1200"), (10, 100, 300, 1, "")];
    let listed = "ReservationName=course StartTime=2023-11-14T22:10:00 EndTime=2023-11-14T22:20:00\n   Nodes=n1 Flags=MAINT\n";
    for file in [&reservation("cpu=4||"), listed] {
        let closed = site(&jobs, ONE_NODE).with(file);
        assert_eq!(closed.starts(), "1200 10");
        assert_eq!(closed.reasons("1"), ["ReqNodeNotAvail, Reserved for maintenance"]);
        assert_eq!(closed.set("calendar=off").starts(), "0 10");
    }
}

#[test]
fn a_job_in_a_reservation_waits_for_it_and_has_its_nodes_to_itself() {
    let jobs = [
        (0, 60, 60, 4, "Reservation=course; Start=600"),
        (610, 60, 60, 4, ""),
        (611, 60, 60, 4, "Start=670"),
    ];
    let reserved = site(&jobs, TWO_NODES).with(&reservation("cpu=4|n2|"));
    assert_eq!(
        (reserved.starts(), reserved.column("nodes")),
        ("600 610 670".into(), "n2 n1 n1".into())
    );
    assert_eq!(reserved.reasons("1"), ["Reservation"]);
}

#[test]
fn unnamed_nodes_are_inferred_from_where_others_did_not_run() {
    let jobs = [(0, 1, 60, 1, "NodeList=n1"), (700, 60, 60, 4, "NodeList=n2")];
    let inferred = site(&jobs, TWO_NODES).with(&reservation("cpu=4||"));
    assert_eq!(inferred.column("nodes"), "n1 n2");
    says(&inferred.inspect(), "no file names the nodes of 1 reservation (course)");
}

#[test]
fn a_reservation_does_not_bind_jobs_that_started_before_it_was_made() {
    let jobs = [(0, 100, 900, 1, "NodeList=n1"), (50, 100, 900, 1, "NodeList=n1; Start=1200")];
    assert_eq!(site(&jobs, ONE_NODE).with(&reservation("cpu=4|n1|")).starts(), "0 1200");
}

#[test]
fn a_daily_reservation_comes_again() {
    let listed = "ReservationName=course StartTime=2023-11-14T22:10:00 EndTime=2023-11-14T22:20:00\n   Nodes=n1 Flags=DAILY\n";
    assert_eq!(
        site(&[(0, 1, 60, 1, ""), (87_100, 60, 60, 1, "")], ONE_NODE).with(listed).starts(),
        "0 87600"
    );
}

#[test]
fn a_drained_node_finishes_its_jobs_and_one_that_is_down_loses_them() {
    let jobs = [(0, 400, 400, 1, ""), (350, 60, 60, 1, "")];
    assert_eq!(site(&jobs, ONE_NODE).with(&event("DRAIN")).column("end_s"), "400 660");
    assert_eq!(site(&jobs, ONE_NODE).with(&event("DOWN*")).column("end_s"), "1000 660");
}

#[test]
fn a_drain_began_before_the_node_was_empty() {
    let jobs = [
        (0, 300, 300, 1, "NodeList=n1"),
        (1, 99, 99, 1, "NodeList=n1"),
        (200, 60, 60, 1, "NodeList=n1; Start=600"),
    ];
    assert_eq!(site(&jobs, ONE_NODE).with(&event("DRAIN")).starts(), "0 1 600");
}

#[test]
fn a_node_listed_as_drained_stays_away_from_the_time_of_its_reason() {
    let nodes = "NodeName=n1 CoresPerSocket=4\n   CPUTot=4\n   State=IDLE+DRAIN\n   Reason=fan [root@2023-11-14T22:05:00]\n";
    assert_eq!(
        site(&[(0, 60, 60, 1, ""), (400, 60, 60, 1, "")], TWO_NODES).with(nodes).column("nodes"),
        "n1 n2"
    );
}

#[test]
fn tables_without_rows_are_accepted() {
    let quiet = site(&[(0, 60, 60, 1, "")], ONE_NODE)
        .with("NodeName|TimeStart|TimeEnd|State\n")
        .with("Name|TimeStart|TimeEnd\n");
    assert_eq!(quiet.with("No reservations in the system\n").starts(), "0");
}
