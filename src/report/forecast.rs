//! When waiting jobs will start: what is asked, and the answer as sentences, tables and JSON.

use super::{Cell, Table};
use crate::model::units::{counted, date, duration, number, share};
use crate::model::{Clock, JobId, Note, Time};
use serde::{Deserialize, Serialize};
#[cfg(not(target_arch = "wasm32"))]
use serde_json::{Value, json};

/// The name of a job that has not been submitted.
pub const NEW: &str = "new";

/// As the user typed it; links carry this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForecastQuery {
    /// Empty for the end of the log.
    pub at: String,
    pub submit: String,
    /// The one job, or array, that is wanted.
    pub job: String,
}

/// The three percentiles of a time from now; `None` for never.
pub type Range = [Option<Time>; 3];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobForecast {
    pub id: String,
    /// `None` for the new job.
    pub in_log: Option<JobId>,
    pub user: String,
    pub request: String,
    pub starts: Range,
    pub reason: String,
    pub waits_for: String,
    /// Why it has no start, if it has none.
    pub obstacle: String,
    /// The scheduler names a rule that the model does not see, so these times are too early.
    pub is_too_early: bool,
    /// From now: the scheduler's own estimate, and the real start where the log goes on.
    pub promised: Option<Time>,
    pub started: Option<Time>,
}

/// One way to submit the new job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// Empty for the job as it was asked for.
    pub change: String,
    pub condition: String,
    pub starts: Range,
    pub ends: Range,
    /// In how many futures it ends sooner than as it was asked for.
    pub sooner_in: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub now: Time,
    pub clock: Clock,
    pub futures: usize,
    pub running: usize,
    pub waiting: usize,
    /// The new job first, and then from the soonest to the last.
    pub jobs: Vec<JobForecast>,
    /// From the one that ends soonest.
    pub choices: Vec<Choice>,
    pub findings: Vec<Note>,
}

/// Seconds would claim more than a forecast knows.
pub fn roughly(time: Time) -> String {
    match time.as_seconds() {
        ..60.0 => "under 1 min".into(),
        seconds => duration((seconds / 60.0).round() * 60.0),
    }
}

fn or_never(time: Option<Time>) -> String {
    time.map_or("never".into(), roughly)
}

fn between(range: Range) -> String {
    match [range[0], range[2]].map(or_never) {
        [first, last] if first == last => first,
        [first, last] => format!("{first} to {last}"),
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn seconds(time: Option<Time>) -> Value {
    json!(time.map(|time| time.as_seconds().round() as i64))
}

fn table(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> Table {
    Table {
        title: title.into(),
        header: header.iter().map(|name| name.to_string()).collect(),
        rows: rows.into_iter().map(|row| row.into_iter().map(Cell::from).collect()).collect(),
    }
}

impl Forecast {
    /// A time from now, by the clock.
    fn moment(&self, ahead: Time) -> String {
        match self.clock {
            Clock::Dated(origin) => date(origin + self.now + ahead, "%a %d %b %H:%M"),
            clock => clock.instant(self.now + ahead),
        }
    }

    pub fn introduction(&self) -> String {
        let zone = if matches!(self.clock, Clock::Dated(_)) { " UTC" } else { "" };
        format!(
            "At {}{zone}: {} running and {} waiting. Times count from then. Each range is drawn from {}, and should hold the real start four times in five.",
            self.clock.instant(self.now),
            counted(self.running as f64, "job"),
            number(self.waiting as f64),
            counted(self.futures as f64, "simulated future"),
        )
    }

    pub fn new_job(&self) -> Option<&JobForecast> {
        self.jobs.first().filter(|job| job.in_log.is_none())
    }

    pub fn waiting_jobs(&self) -> impl Iterator<Item = &JobForecast> {
        self.jobs.iter().filter(|job| job.in_log.is_some())
    }

    /// Of one of its jobs, in the future tense.
    pub fn tell(&self, job: &JobForecast) -> Vec<String> {
        let who = if job.id == NEW { "The new job".into() } else { format!("Job {}", job.id) };
        let Some(median) = job.starts[1] else {
            return vec![format!("{who} will not start as things stand: {}.", job.obstacle)];
        };
        let mut sentences = vec![match job.starts[2] {
            Some(last) if last < Time::seconds(60) => format!("{who} will start within a minute."),
            _ => format!(
                "{who} will probably start in {}, around {}. Four times in five it will wait {}.",
                roughly(median),
                self.moment(median),
                between(job.starts)
            ),
        }];
        if job.reason != "None" {
            sentences.push(format!("It will first wait for {} ({}).", job.waits_for, job.reason));
        }
        if job.is_too_early {
            sentences.push("The files do not show that rule, so it may well start later.".into());
        }
        sentences.extend(job.promised.map(|time| {
            format!(
                "Slurm expects it in {}, if every job runs to its limit and no other comes.",
                roughly(time)
            )
        }));
        sentences.extend(
            job.started
                .map(|time| format!("The rest of the log has it start in {}.", roughly(time))),
        );
        sentences
    }

    /// Which way to submit the new job. One must end sooner in four futures of five to be advised.
    pub fn suggestion(&self) -> Option<String> {
        let asked = self.choices.iter().find(|choice| choice.change.is_empty())?;
        let is_clear = |choice: &&Choice| 5 * choice.sooner_in >= 4 * self.futures;
        Some(match self.choices.iter().find(is_clear) {
            Some(best) => format!(
                "With {} it will end sooner in {} of the futures, {}: probably in {}, against {}.",
                best.change,
                share(best.sooner_in as f64, self.futures as f64),
                best.condition,
                or_never(best.ends[1]),
                or_never(asked.ends[1]),
            ),
            None if self.choices.len() == 1 => {
                "No other partition, size or limit suggests itself.".into()
            }
            None => {
                "No other partition, size or limit that was tried will clearly end sooner.".into()
            }
        })
    }

    /// Of these jobs.
    pub fn table(&self, jobs: &[&JobForecast]) -> Table {
        let has_promises = self.jobs.iter().any(|job| job.promised.is_some());
        let has_starts = self.jobs.iter().any(|job| job.started.is_some());
        let mut header = vec!["Job", "User", "Starts in", "80% range"];
        header.extend(has_promises.then_some("Slurm says"));
        header.extend(has_starts.then_some("Really"));
        header.extend(["Waits for", "Asks for"]);
        let row = |job: &&JobForecast| {
            let mut row = vec![job.id.clone(), job.user.clone()];
            row.extend(match job.starts[1] {
                Some(median) if job.is_too_early => {
                    [roughly(median) + " or later", "unknown".into()]
                }
                Some(median) => [roughly(median), between(job.starts)],
                None => ["no start".into(), String::new()],
            });
            row.extend(has_promises.then(|| job.promised.map(roughly).unwrap_or_default()));
            row.extend(has_starts.then(|| job.started.map(roughly).unwrap_or_default()));
            row.extend([job.waits_for.clone(), job.request.clone()]);
            row
        };
        table("Waiting jobs", &header, jobs.iter().map(row).collect())
    }

    pub fn choices_table(&self) -> Table {
        let row = |choice: &Choice| {
            let (name, sooner) = match choice.change.is_empty() {
                true => ("as asked".into(), String::new()),
                false => {
                    (choice.change.clone(), share(choice.sooner_in as f64, self.futures as f64))
                }
            };
            let times = [choice.starts, choice.ends]
                .into_iter()
                .flat_map(|range| [or_never(range[1]), between(range)]);
            [name].into_iter().chain(times).chain([sooner, choice.condition.clone()]).collect()
        };
        let header =
            ["Options", "Starts in", "80% range", "Ends in", "80% range", "Sooner in", "Condition"];
        table("Ways to submit it", &header, self.choices.iter().map(row).collect())
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn to_json(&self, problems: &[Note]) -> Value {
        let with_range = |mut object: Value, prefix: &str, range: Range| {
            for (percent, time) in [10, 50, 90].into_iter().zip(range) {
                object[format!("{prefix}p{percent}_s")] = seconds(time);
            }
            object
        };
        let job = |job: &JobForecast| {
            let mut object = json!({
                "id": job.id, "user": job.user, "request": job.request, "reason": job.reason,
                "waits_for": job.waits_for, "sentences": self.tell(job),
            });
            for (key, time) in [("slurm_s", job.promised), ("real_s", job.started)] {
                if time.is_some() {
                    object[key] = seconds(time);
                }
            }
            if job.is_too_early {
                object["too_early"] = json!(true);
            }
            with_range(object, "", job.starts)
        };
        let choice = |choice: &Choice| {
            let sooner = 100 * choice.sooner_in / self.futures.max(1);
            let object = json!({ "options": choice.change, "condition": choice.condition, "sooner_pct": sooner });
            with_range(with_range(object, "", choice.starts), "end_", choice.ends)
        };
        let notes =
            |notes: &[Note]| notes.iter().map(super::figures::note_to_json).collect::<Value>();
        let mut document = json!({
            "now": self.clock.exact(self.now), "futures": self.futures, "running": self.running,
            "waiting": self.waiting, "jobs": self.jobs.iter().map(job).collect::<Value>(),
            "findings": notes(&self.findings), "problems": notes(problems),
        });
        if let Some(suggestion) = self.suggestion() {
            document["choices"] = self.choices.iter().map(choice).collect();
            document["suggestion"] = json!(suggestion);
        }
        document
    }
}
