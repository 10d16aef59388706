//! A transactions log: `MICROSECONDS PID KIND ...`. Its header comments are wrong in places, so the
//! dialect is told from the data: Work Queue names a task's worker by address, later TaskVine by id.

use super::history::{History, Measured};
use crate::model::pool::{Departure, RESOURCES, Request};
use crate::model::{Error, Outcome, Result, Time};
use crate::read::Contents;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Format, Reader, Role};
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;

pub const FORMAT: Format = Format {
    name: "pool-transactions",
    about: "A Work Queue or TaskVine transactions log",
    role: Role::One("tasks"),
    readers: &[Reader::Lines { matches, read }],
};

fn matches(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().take(4).collect();
    let is_kind = |word: &str| {
        ["MANAGER", "MASTER", "TASK", "WORKER"].iter().any(|kind| kind.eq_ignore_ascii_case(word))
    };
    matches!(words[..], [time, pid, kind, _] if time.len() > 12 && time.parse::<u64>().is_ok() && pid.parse::<u32>().is_ok() && is_kind(kind))
}

/// The last `{"cores":[4,"cores"], ...}` of a line.
struct Values<'a>(FxHashMap<&'a str, f64>);

impl<'a> Values<'a> {
    fn parse(json: &'a str) -> Result<Values<'a>> {
        #[derive(serde::Deserialize)]
        #[serde(untagged)]
        enum Entry {
            Measure(f64, IgnoredAny),
            Other(IgnoredAny),
        }
        let objects =
            serde_json::Deserializer::from_str(json).into_iter::<FxHashMap<&str, Entry>>();
        let last = objects
            .collect::<std::result::Result<Vec<_>, _>>()
            .map_err(|_| Error::input("its resources are cut short or damaged"))?
            .pop();
        let number = |(key, entry)| {
            if let Entry::Measure(value, _) = entry { Some((key, value)) } else { None }
        };
        Ok(Values(last.into_iter().flatten().filter_map(number).collect()))
    }

    fn get(&self, key: &str) -> Option<f64> {
        self.0.get(key).copied().filter(|&value| value >= 0.0)
    }

    fn amounts(&self) -> [Option<i64>; 4] {
        RESOURCES.map(|resource| self.get(resource).map(|amount| amount.min(1e9).ceil() as i64))
    }

    fn measured(&self) -> Measured {
        let served = [
            "wq_input_time",
            "wq_output_time",
            "vine_input_time",
            "vine_output_time",
            "time_output_mgr",
        ];
        Measured {
            began: self.get("time_worker_start").map(Time::from_seconds),
            served: Time::from_seconds(served.into_iter().filter_map(|key| self.get(key)).sum()),
            // Without a monitor, the memory in the line is only the allocation.
            peak_mb: self.get("cpu_time").and(self.get("memory")).unwrap_or(0.0) as u32,
        }
    }
}

fn departure(reason: &str) -> Departure {
    match reason {
        "EXPLICIT" => Departure::Released,
        "IDLE_OUT" => Departure::IdledOut,
        "FAST_ABORT" => Departure::Aborted,
        _ => Departure::Lost,
    }
}

fn seconds(word: &str, unit: f64) -> Time {
    word.parse::<f64>()
        .ok()
        .and_then(|count| Time::checked(count * unit))
        .unwrap_or_default()
        .max(Time::ZERO)
}

/// `words` are those after the process id, in capitals; `names` the same as written.
fn apply(log: &mut History, words: &[&str], names: &[&str], values: &Values) -> Result<()> {
    match *words {
        ["MASTER", ..] => log.system = ("work-queue", Some("7.1")),
        ["MANAGER", _, "START" | "END", ..] | ["LIBRARY", ..] => log.system = ("taskvine", None),
        // A status query, or a failed handshake.
        ["WORKER", "(NULL)", ..] => {}
        ["WORKER", _, "CONNECTION", _] => log.connect(names[1], names[3]),
        ["WORKER", _, _, "CONNECTION"] => log.connect(names[1], names[2]),
        ["WORKER", _, .., "DISCONNECTION", reason] => log.disconnect(names[1], departure(reason)),
        ["WORKER", _, "RESOURCES"] => log.resize(names[1], values.amounts()),
        ["WORKER", _, "TRANSFER", _, _, .., micros, began]
        | ["WORKER", _, "CACHE_UPDATE", _, .., micros, began] => {
            log.transfer(names[1], seconds(began, 1e-6), seconds(micros, 1e-6));
        }
        ["WORKER", _, "CACHE-UPDATE", .., length] => {
            log.system = ("taskvine", None);
            log.transfer(names[1], log.unix_now() - seconds(length, 1.0), seconds(length, 1.0));
        }
        ["TRANSFER", "INPUT", _, _, _, length, ..] => {
            log.sent.push((log.unix_now() - seconds(length, 1.0), seconds(length, 1.0)))
        }
        ["TASK", _, "WAITING" | "READY", _, ..] => {
            // A request of no disk is what an unstated one looks like.
            let mut asks = values.amounts();
            asks[1..3].iter_mut().for_each(|asked| *asked = asked.filter(|&amount| amount > 0));
            log.queue(
                names[1],
                Request {
                    category: names[3].to_owned(),
                    asks,
                    busy_cores: asks[0],
                    ..Request::default()
                },
            );
        }
        ["TASK", _, "RUNNING", _, ..] => {
            let sending = Time::from_seconds(values.get("time_input_mgr").unwrap_or(0.0));
            log.dispatch(
                names[1],
                names[3],
                values.amounts().map(Option::unwrap_or_default),
                sending,
            )?;
        }
        ["TASK", _, "WAITING_RETRIEVAL", ..] => log.finish(names[1]),
        ["TASK", _, "RETRIEVED", result, ref rest @ ..] => {
            let is_fine = result == "SUCCESS" && rest.first().is_none_or(|exit| *exit == "0");
            let outcome = if is_fine {
                Outcome::Completed
            } else if result == "RESOURCE_EXHAUSTION" {
                Outcome::Exhausted
            } else {
                Outcome::Failed
            };
            log.retrieve(names[1], outcome, values.measured());
        }
        ["TASK", _, "DONE", ..] => log.hand_back(names[1], Outcome::Failed),
        ["TASK", _, "CANCELED" | "CANCELLED", ..] => log.hand_back(names[1], Outcome::Cancelled),
        _ => {}
    }
    Ok(())
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut log, mut problems, mut manager) = (History::default(), Problems::default(), None);
    lines.each(&mut problems, |line, number, problems| {
        let (text, json) = line.split_at(line.find('{').unwrap_or(line.len()));
        let (capitals, names) =
            (text.to_ascii_uppercase(), text.split_whitespace().collect::<Vec<_>>());
        let words: Vec<&str> = capitals.split_whitespace().collect();
        let ([time, pid, _, _, ..], true) =
            (&words[..], line.starts_with(|c: char| c.is_ascii_digit()))
        else {
            return Ok(());
        };
        let (Ok(time), Ok(pid)) = (time.parse::<i64>(), pid.parse::<u64>()) else { return Ok(()) };
        if *manager.get_or_insert(pid) != pid {
            problems.count("later-run", "line", "skipped: from a later run of the manager", number);
            return Ok(());
        }
        log.advance(
            Time::checked(time as f64 / 1e6)
                .map(|_| Time(time))
                .ok_or_else(|| Error::input("the time is not in microseconds"))?,
        );
        let values = Values::parse(json)?;
        if values.0.keys().any(|key| key.starts_with("vine_")) {
            log.system = ("taskvine", None);
        }
        apply(&mut log, &words[2..], &names[2..], &values)
    })?;
    log.into_contents(problems)
}
