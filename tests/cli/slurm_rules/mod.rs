//! Slurm's rules, one small site at a time. The right values are worked out by hand from Slurm's manual.

mod calendar;
mod jobs;
mod limits;
mod nodes;
mod passes;
mod preemption;
mod priority;

use crate::support::*;
use serde_json::Value;

/// Submit, run time, limit (all in seconds), CPUs, and further cells as `Column=value; …`. `Start` and
/// `Eligible` count from time zero too, and `End` follows the start.
type Job = (u32, u32, u32, u32, &'static str);

/// 2023-11-14T22:00:00, on the hour.
const ZERO: u32 = 1_699_999_200;
const COLUMNS: [&str; 13] = [
    "User=ana",
    "Account=lab",
    "Partition=all",
    "QOS=normal",
    "State=COMPLETED",
    "NNodes=1",
    "NodeList=",
    "ReqTRES=",
    "AllocTRES=",
    "Reservation=",
    "Constraints=",
    "SubmitLine=",
    "JobID=",
];
const PROMPT: &str = "SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_resolution=1";
const ONE_NODE: &str = "NodeName=n1 CPUs=4 RealMemory=8000\nPartitionName=all Nodes=ALL";
const TWO_NODES: &str = "NodeName=n[1-2] CPUs=4 RealMemory=8000\nPartitionName=all Nodes=ALL";

fn dump(jobs: &[Job]) -> String {
    let names = COLUMNS.map(|cell| cell.split_once('=').unwrap().0);
    let mut text = format!("Submit|Eligible|Start|End|Timelimit|NCPUS|{}\n", names.join("|"));
    for (id, &(submit, runtime, limit, cpus, cells)) in (1..).zip(jobs) {
        let all = || cells.split("; ").chain(COLUMNS).filter_map(|cell| cell.split_once('='));
        let time =
            |name| all().find(|cell| cell.0 == name).map(|cell| cell.1.parse::<u32>().unwrap());
        let eligible = time("Eligible").unwrap_or(submit);
        let start = time("Start").unwrap_or(eligible);
        let cell = |name| match all().find(|cell| cell.0 == name).unwrap().1 {
            "" if name == "JobID" => id.to_string(),
            value => value.to_owned(),
        };
        let [submit, eligible, start, end] =
            [submit, eligible, start, start + runtime].map(|time| ZERO + time);
        let course = match &*cell("State") {
            "PENDING" => "Unknown|Unknown".to_owned(),
            "CANCELLED" => format!("None|{end}"),
            _ => format!("{start}|{end}"),
        };
        text += &format!(
            "{submit}|{eligible}|{course}|{}:{:02}|{cpus}|{}\n",
            limit / 60,
            limit % 60,
            names.map(cell).join("|")
        );
    }
    text
}

struct Site {
    files: Vec<Scratch>,
    more: Vec<&'static str>,
}

/// Its passes are prompt, so that times are exact, unless `conf` has parameters of its own.
fn site(jobs: &[Job], conf: &str) -> Site {
    Site {
        files: vec![Scratch::new(dump(jobs)), Scratch::new(format!("{PROMPT}\n{conf}\n"))],
        more: Vec::new(),
    }
}

impl Site {
    fn with(mut self, file: &str) -> Site {
        self.files.push(Scratch::new(file));
        self
    }

    fn set(mut self, setting: &'static str) -> Site {
        self.more.extend(["--set", setting]);
        self
    }

    fn args(&self) -> Vec<&str> {
        self.files.iter().map(Scratch::path).chain(self.more.iter().copied()).collect()
    }

    fn inspect(&self) -> Value {
        json(&[&["inspect"], &self.args()[..]].concat())
    }

    /// Of each job's last attempt; `-` for one that never starts.
    #[track_caller]
    fn column(&self, name: &str) -> String {
        let (report, rows) = run_with_jobs(&self.args());
        assert_eq!(report["violations"], 0, "{report:#}");
        column(&rows, name)
            .into_iter()
            .map(|cell| if cell.is_empty() { "-" } else { cell })
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    fn starts(&self) -> String {
        self.column("start_s")
    }

    fn explain(&self, job: &str) -> Value {
        json(&[&["explain", "--job", job], &self.args()[..]].concat())
    }

    /// What the job waited for longest, and how things stood.
    fn main_cause(&self, job: &str) -> [String; 2] {
        let stretches = self.explain(job)["stretches"].as_array().unwrap().clone();
        let length =
            |own: &&Value| (own["to_s"].as_f64().unwrap() - own["from_s"].as_f64().unwrap()) as i64;
        let longest = stretches.iter().max_by_key(length).unwrap();
        ["cause", "detail"].map(|key| longest[key].as_str().unwrap().into())
    }

    /// The reasons that `squeue` would have shown, in turn.
    fn reasons(&self, job: &str) -> Vec<String> {
        let stretches = self.explain(job)["stretches"].as_array().unwrap().clone();
        stretches
            .iter()
            .filter_map(|stretch| stretch["reason"].as_str().map(String::from))
            .collect()
    }
}
