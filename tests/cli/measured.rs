//! What jobs used, as logs measured it.

use crate::support::*;

/// Job 1 has an `srun` step of four tasks, job 2 was not measured, and job 3 still runs.
pub const STEPS: &str = "\
JobID|JobName|User|Account|Submit|Start|End|State|Timelimit|NNodes|NCPUS|AllocTRES|NodeList|NTasks|TotalCPU|MaxRSS|TRESUsageInTot|ConsumedEnergyRaw
1|fold|ann|bio|2026-01-31T22:00:00|2026-01-31T23:00:00|2026-02-01T03:00:00|COMPLETED|1-00:00:00|1|8|billing=16,cpu=8,gres/gpu=2,mem=32G,node=1|n1||08:00:00|||7200000
1.batch|batch||bio|2026-01-31T23:00:00|2026-01-31T23:00:00|2026-02-01T03:00:00|COMPLETED||1|8|cpu=8,mem=32G,node=1|n1|1|00:30.000|3G|cpu=00:00:30,mem=3G|
1.0|fold||bio|2026-01-31T23:00:00|2026-01-31T23:00:00|2026-02-01T03:00:00|COMPLETED||1|8|cpu=8,mem=32G,node=1|n1|4|07:59:30|2500M|cpu=07:59:30,gres/gpuutil=50,mem=8G|
2|scan|bob|geo|2026-02-01T00:00:00|2026-02-01T00:00:00|2026-02-01T02:00:00|TIMEOUT|02:00:00|3|10|billing=10,cpu=10,gres/gpu=4,mem=30G,node=3|n[2-4]||00:00:00|||0
3|scan|bob|geo|2026-02-01T01:00:00|2026-02-01T02:00:00|Unknown|RUNNING|04:00:00|1|2|billing=2,cpu=2,mem=4G,node=1|n2||00:10.000|||
3.0|scan||geo|2026-02-01T02:00:00|2026-02-01T02:00:00|2026-02-01T02:00:10|COMPLETED||1|2|cpu=2,mem=4G,node=1|n2|1|00:10.000|1M||
";

fn jobs(log: &str) -> Rows {
    exported(&[Scratch::new(log).path(), "--to", "jobs"])
}

#[test]
fn steps_fold_into_their_job_and_the_unmeasured_stay_unknown() {
    let rows = jobs(STEPS);
    for (key, expected) in [
        ("cpu_time_s", ["28800", "", ""]),
        ("cpu_efficiency_pct", ["25", "", ""]),
        ("peak_memory_mib", ["8192", "", ""]),
        ("memory_efficiency_pct", ["25", "", ""]),
        ("gpu_efficiency_pct", ["25", "", ""]),
        ("energy_kwh", ["2", "", ""]),
        ("billing", ["16", "10", "2"]),
        ("name", ["fold", "scan", "scan"]),
        ("state", ["COMPLETED", "TIMEOUT", "RUNNING"]),
    ] {
        assert_eq!(column(&rows, key), expected, "{key}");
    }
}

#[test]
fn without_totals_a_step_holds_its_largest_task_times_its_tasks() {
    let older = STEPS.replace("TRESUsageInTot", "Comment");
    assert_eq!(column(&jobs(&older), "peak_memory_mib")[0], "10000");
    let uncounted = Scratch::new(older.replace("NTasks", "WCKey"));
    says(&json(&["inspect", uncounted.path()]), "may understate memory");
}

#[test]
fn job_names_are_anonymised() {
    let rows = exported(&[Scratch::new(STEPS).path(), "--to", "jobs", "--anonymise"]);
    assert_eq!(column(&rows, "name"), ["name1", "name2", "name2"]);
}

pub const NEXTFLOW: &str = "\
task_id\tname\tstatus\tcpus\tmemory\tsubmit\tduration\trealtime\t%cpu\tpeak_rss
1\tRNA:ALIGN (a)\tCOMPLETED\t12\t64 GB\t2026-03-03 00:00:00.000\t1h\t1h\t110.0%\t4 GB
2\tRNA:ALIGN (b)\tCOMPLETED\t12\t64 GB\t2026-03-03 00:10:00.000\t1h\t1h\t150.0%\t8 GB
3\tRNA:COUNT\tCOMPLETED\t1\t1 GB\t2026-03-03 01:10:00.000\t10m\t10m\t-\t-
";

#[test]
fn nextflow_tasks_are_measured_against_their_requests() {
    let rows = jobs(NEXTFLOW);
    assert_eq!(column(&rows, "cpu_time_s"), ["3960", "5400", ""]);
    assert_eq!(column(&rows, "cpu_efficiency_pct")[1], "12.5");
    assert_eq!(column(&rows, "memory_efficiency_pct"), ["6.25", "12.5", ""]);
    let unstated = jobs(&NEXTFLOW.replace("\tcpus\t", "\tattempt\t"));
    assert!(!unstated[0].contains_key("cpu_efficiency_pct"));
}
