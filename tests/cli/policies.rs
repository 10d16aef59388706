//! A case for each policy, worked out by hand from its definition, that no other policy passes.

use crate::kubernetes::node;
use crate::kueue::{job, plain};
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;

struct Case {
    policy: &'static str,
    files: Vec<String>,
    settings: &'static [&'static str],
    answer: Answer,
    /// Where chance decides, every possible answer, in order and joined by " or ".
    expected: &'static str,
}

enum Answer {
    /// A column of the jobs' table.
    Jobs(&'static str),
    /// A key of the report.
    Figure(&'static str),
}

/// Enough for a fair coin to show both sides, so that no policy passes by luck.
const SEEDS: u32 = 8;

impl Case {
    /// Its answers under each seed, up to the first wrong one. `None` if it refuses the input.
    fn answer_of(&self, policy: &str) -> Option<String> {
        let files: Vec<Scratch> = self.files.iter().map(Scratch::new).collect();
        let jobs = Scratch::new("");
        let mut args = vec!["run", "--json", "--policy", policy, "--jobs", jobs.path()];
        args.extend(files.iter().map(Scratch::path));
        args.extend(self.settings.iter().flat_map(|setting| ["--set", setting]));
        let mut answers = BTreeSet::new();
        for seed in 0..SEEDS {
            let output = command(&[&args[..], &["--seed", &seed.to_string()]].concat());
            if output.status.code() == Some(2) {
                return None;
            }
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(report["violations"], 0, "{policy} on the case of {}", self.policy);
            let answer = match self.answer {
                Answer::Jobs(name) => column(&read_csv(jobs.path()), name).join(" "),
                Answer::Figure(key) => report[key].to_string(),
            };
            if !self.expected.split(" or ").any(|expected| expected == answer) {
                return Some(answer);
            }
            answers.insert(answer);
        }
        Some(Vec::from_iter(answers).join(" or "))
    }
}

#[test]
fn each_policy_passes_its_case_and_no_other_policy_does() {
    let list = json(&["list", "policies"]);
    // Without a formula, `custom` is one of the others. Its cases are in `custom.rs`.
    let listed: Vec<_> =
        list.as_array().unwrap().iter().filter(|it| it["name"] != "custom").collect();
    let cases = [batch(), slurm(), placement(), gpu_placement(), planners(), pools(), sites()];
    let mut faults = Vec::new();
    for policy in &listed {
        let name = policy["name"].as_str().unwrap();
        let Some(case) = cases.iter().flatten().find(|case| case.policy == name) else {
            faults.push(format!("{name} has no case"));
            continue;
        };
        let answer = case.answer_of(name);
        if answer.as_deref() != Some(case.expected) {
            faults.push(format!("{name} gives {answer:?}, not {:?}", case.expected));
        }
        let mut rivals = 0;
        for other in listed.iter().filter(|&other| other != policy) {
            let rival = other["name"].as_str().unwrap();
            match case.answer_of(rival) {
                Some(answer) if answer == case.expected => {
                    faults.push(format!("{rival} also passes the case of {name}"));
                }
                Some(_) => rivals += 1,
                None => assert_ne!(other["kind"], policy["kind"], "{rival} refuses {name}'s case"),
            }
        }
        assert!(rivals > 0, "no other policy runs the case of {name}");
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(cases.iter().flatten().count(), listed.len(), "a case is never run");
}

fn table(header: &str, rows: &[&str]) -> String {
    format!("{header}\n{}\n", rows.join("\n"))
}

/// The answer is the jobs' start times, on eight processors.
fn batch() -> Vec<Case> {
    // Submit time, run time and limit, and processors.
    let jobs = [(0, 100, 6), (1, 100, 7), (2, 100, 8), (3, 300, 1), (4, 60, 1), (4, 30, 1)];
    let mut log = String::from("; MaxProcs: 8\n");
    for ((submit, time, size), id) in jobs.into_iter().zip(1..) {
        log += &format!("{id} {submit} 0 {time} {size} -1 -1 {size} {time} -1 1 1 1 1 1 1 -1 -1\n");
    }
    let case = |policy, expected| Case {
        policy,
        files: vec![log.clone()],
        settings: &[],
        answer: Answer::Jobs("start_s"),
        expected,
    };
    vec![
        // Nothing passes job 3, which has the whole machine from 200 to 300.
        case("fcfs", "0 100 200 300 300 300"),
        // Job 4 takes the processor that job 2 will not need, and so delays job 3 to its own end.
        // Jobs 5 and 6 take turns on the last one.
        case("easy", "0 100 303 3 4 64"),
        // The same, but the shorter job 6 has the first turn.
        case("sjbf", "0 100 303 3 34 4"),
        // Job 3 is booked too, so job 4 waits, and leaves room for both 5 and 6.
        case("conservative", "0 100 200 300 4 4"),
    ]
}

fn slurm() -> Vec<Case> {
    let dump = table(
        "JobID|User|Account|Submit|Start|End|State|Timelimit|NCPUS",
        &[
            "1|ana|lab|1700000000|1700000000|1700000900|COMPLETED|15:00|3",
            "2|ana|lab|1700000010|1700000010|1700000130|COMPLETED|2:00|4",
            "3|bo|lab|1700000020|1700000020|1700000140|COMPLETED|2:00|4",
            "4|ana|lab|1700000030|1700000030|1700000090|COMPLETED|1:00|1",
        ],
    );
    let conf = table(
        "SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_resolution=1",
        &["PriorityWeightFairshare=1000", "NodeName=n1 CPUs=4", "PartitionName=all Nodes=n1"],
    );
    // Job 4 backfills on the free CPU. By 900 only ana has used her share, so bo's job passes hers.
    vec![Case {
        policy: "slurm",
        files: vec![dump, conf],
        settings: &[],
        answer: Answer::Jobs("start_s"),
        expected: "0 1020 900 30",
    }]
}

/// The answer is each pod's node. Rows are `cores,GiB,GPUs`, and a node's may add its GPU model.
/// Nodes are named a, b, c and d; pods arrive a second apart and stay. Ties go to the first node.
fn places(policy: &'static str, nodes: &[&str], pods: &[&str], expected: &'static str) -> Case {
    let mut files = vec![
        String::from("node,cpus,memory_gib,gpus,model\n"),
        String::from("submit,runtime,cpus,memory_gib,gpus\n"),
    ];
    for (row, name) in nodes.iter().zip('a'..) {
        let no_model = if row.split(',').count() == 3 { "," } else { "" };
        files[0] += &format!("{name},{row}{no_model}\n");
    }
    for (row, time) in pods.iter().zip(0..) {
        files[1] += &format!("{time},1000,{row}\n");
    }
    Case { policy, files, settings: &["unplaced=drop"], answer: Answer::Jobs("nodes"), expected }
}

fn placement() -> Vec<Case> {
    let unlike_gpus = ["32,32,0", "8,256,4", "16,256,1"];
    let unlike_memory = ["8,64,0", "16,16,0", "64,128,0", "48,1024,0"];
    vec![
        // Only c holds the first pod. The others go to a, though b is a tighter fit and then emptier.
        places(
            "first-fit",
            &["16,64,2", "12,12,1", "64,64,1"],
            &["20,20,0", "10,10,1", "2,2,0"],
            "c a a",
        ),
        // Either node with room.
        places("random", &["8,8,0", "2,2,0", "32,32,0"], &["4,4,0"], "a or c"),
        // What is left, in parts of the largest node's CPU and GPU: 28/32 + 0, 4/32 + 1, 12/32 + 1/4.
        places("best-fit", &unlike_gpus, &["4,4,0"], "c"),
        // The pod asks for no GPU, so only free CPU counts, and b has least.
        places("dot-product", &unlike_gpus, &["4,4,0"], "b"),
        // Each empty node in turn; then 1/2, 7/8 and 3/4 of them are free.
        places("lrr", &["8,8,0", "32,32,0", "16,16,0"], &["4,4,0"; 4], "a b c b"),
        // Only on b does the pod take the same share of CPU as of memory.
        places("bra", &unlike_memory, &["4,4,0"], "b"),
        // Least allocated plus balance: 71 + 78, 75 + 100, 94 + 98 and 95 + 96.
        places("kube", &unlike_memory, &["4,4,0"], "c"),
        // The node has room for both jobs, but the queue's quota for only one.
        Case {
            policy: "kueue",
            files: vec![
                json!([
                    node("n", json!({})),
                    plain("q", 1, json!({})),
                    job("q", 0, 1, 0),
                    job("q", 0, 1, 0)
                ])
                .to_string(),
            ],
            settings: &[],
            answer: Answer::Jobs("start_s"),
            expected: "0 100",
        },
        // The second pod joins the fuller node, and the third fits only c. Then b and c are
        // equally full, and c runs fewer pods.
        places(
            "dics",
            &["8,8,0", "64,64,0", "64,64,0"],
            &["16,16,0", "17,17,0", "33,33,0", "2,2,0"],
            "b b c c",
        ),
        // The classes are b and c; d; and a. The first pod takes the first small node. The second
        // would fit there too, but exceeds that class's smallest node, so it starts a class higher.
        places(
            "pgcs4ei",
            &["64,64,0", "12,12,0", "8,8,0", "36,36,0"],
            &["2,2,0", "10,10,0"],
            "b d",
        ),
        // Waking a T4 adds 60 W, and an A100 350 W. The second pod adds nothing on b, whose CPU
        // socket is awake, and 105 W on a.
        places("pwr", &["32,64,1,A100", "32,64,1,T4"], &["1,1,1", "1,1,0"], "b b"),
    ]
}

fn gpu_placement() -> Vec<Case> {
    let nodes = ["24,24,4", "64,64,2"];
    vec![
        // The empty node with fewer GPUs; then the free GPU of that node; then the GPU in use.
        places("gpu-packing", &nodes, &["8,8,0.5", "8,8,1", "8,8,0.4"], "b b b"),
        // The same start. The whole GPU takes the empty node, the second share joins the first, and
        // only a has two GPUs left.
        places("gpu-clustering", &nodes, &["8,8,0.5", "8,8,1", "8,8,0.6", "8,8,2"], "b a b a"),
        // On a, the first pod would leave too little CPU for either kind of pod to use the GPUs.
        // Memory is no part of fragmentation, so b will do. The second pod empties a or c alike.
        places("fgd", &["8,8,2", "16,8,2", "64,64,2"], &["6,6,0", "6,6,2"], "b a"),
        // Only a has room for a pod of two GPUs, and the first pod would take the memory for it.
        // On b and c it costs nothing.
        places("foresight", &["8,8,2", "48,8,1", "64,64,1"], &["1,6,0", "1,6,2"], "b a"),
    ]
}

/// The answer is the makespan. Rows are a task, its parents with their transfer times, and its run
/// times on machines x and y.
fn planners() -> Vec<Case> {
    let case = |policy, tasks: &[&str], expected| Case {
        policy,
        files: vec![table("task,parents,x,y", tasks)],
        settings: &[],
        answer: Answer::Figure("makespan_s"),
        expected,
    };
    vec![
        // Task a ranks first, and ends soonest on x. That leaves b to end there at 10, or on y at 12.
        case("heft", &["a,,1,2", "b,a:10,9,1", "c,,2,4"], "10"),
        // The chain stays on x, where it takes 1 + 5, though b would end on y at 3.
        case("cpop", &["a,,1,9", "b,a:1,5,1"], "6"),
        // Shortest first, so c follows a.
        case("min-min", &["a,,1,1", "b,,2,2", "c,,4,4"], "5"),
        // Longest first, whatever depends on it: c follows b from 3 to 5, and only then comes d.
        case("max-min", &["a,,4,4", "b,,3,3", "c,,2,2", "d,c:0,5,5"], "10"),
        // The best plan is 3 + 3 beside 2 + 2 + 2. Any list that is sorted by length gives 7.
        case("grasp", &["a,,3,3", "b,,3,3", "c,,2,2", "d,,2,2", "e,,2,2"], "6"),
    ]
}

/// The answer is the start times of tasks of 3, 3 and 2 cores, on a worker of 8.
fn pools() -> Vec<Case> {
    let tasks = table(
        "task_id,submit_s,category,runtime_s,cores,memory_mb,disk_mb",
        &["1,0,sim,10,3,100,100", "2,0,sim,10,3,100,100", "3,0,sim,10,2,100,100"],
    );
    let workers =
        table("host,start_s,cores,memory_mb,disk_mb,idle_timeout_s", &["a,0,8,8000,8000,900"]);
    let case = |policy, expected| Case {
        policy,
        files: vec![tasks.clone(), workers.clone()],
        settings: &["overhead_ms=0"],
        answer: Answer::Jobs("start_s"),
        expected,
    };
    vec![
        // Three eighths of the worker are raised to a half, so two tasks fill it.
        case("work-queue", "0 0 10"),
        // Stated amounts stay as they are, so all three fit.
        case("taskvine", "0 0 0"),
    ]
}

/// The answer is the makespan of a bag that keeps one pilot busy for 16 rounds of 900 s. North
/// starts one pilot after 100 s, and south four after 5,000 s.
fn sites() -> Vec<Case> {
    let case = |policy, expected| Case {
        policy,
        files: vec![table("site,queue_wait_s", &["north,100", "south,5000"])],
        settings: &["group.south.count=4", "seeds=1"],
        answer: Answer::Figure("makespan_s"),
        expected,
    };
    vec![
        // North: 100 + 16 × 900.
        case("least-wait", "14500"),
        // South: 5,000 + 4 × 900.
        case("least-completion", "8600"),
        case("random-site", "14500 or 8600"),
        // North does eight rounds from 100 on, while south does its eight by 6,800.
        case("late-binding", "7300"),
    ]
}
