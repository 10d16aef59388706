//! A job that has not been submitted yet, from the options of `sbatch`.

use super::log::{Log, Record, UNLIMITED};
use super::requests::Request;
use super::submit_line::SubmitLine;
use crate::kinds::slurm::formats::config::syntax::{self, Tres};
use crate::model::{Error, Result, Shape, Time};
use crate::read::problems::Problems;
use crate::read::{job_log, values};
use indexmap::IndexMap;

const READ: [&str; 27] = [
    "partition",
    "time",
    "nodes",
    "ntasks",
    "ntasks-per-node",
    "cpus-per-task",
    "cpus-per-gpu",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "gres",
    "gpus",
    "gpus-per-node",
    "gpus-per-task",
    "constraint",
    "exclusive",
    "licenses",
    "reservation",
    "nodelist",
    "exclude",
    "account",
    "qos",
    "uid",
    "user",
    "job-name",
    "nice",
    "dependency",
];
/// These have no bearing on when a job starts.
const HARMLESS: [&str; 8] =
    ["output", "error", "chdir", "export", "mail-type", "mail-user", "parsable", "comment"];

/// By long name, each once.
#[derive(Clone)]
pub struct Options(IndexMap<String, String>);

impl Options {
    pub fn parse(text: &str) -> Result<Options> {
        let words = text.split_whitespace().filter(|word| !["sbatch", "#SBATCH"].contains(word));
        let line = format!("sbatch {}", words.collect::<Vec<_>>().join(" "));
        let line = SubmitLine::parse(&line);
        let options: IndexMap<_, _> =
            line.all().map(|(name, value)| (name.into(), value.into())).collect();
        match options.is_empty() {
            true => Err(Error::usage(format!(
                "\"{text}\" has no options of sbatch; try -p gpu --gres=gpu:2 -t 4:00:00"
            ))),
            false => Ok(Options(options)),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn with(&self, changes: &[(&str, String)]) -> Options {
        let mut changed = self.clone();
        changed.0.extend(changes.iter().map(|(name, value)| (name.to_string(), value.clone())));
        changed
    }

    /// Those that a forecast takes no account of.
    pub fn ignored(&self) -> Vec<String> {
        let is_ignored = |name: &&String| !READ.iter().chain(&HARMLESS).any(|known| known == name);
        let spelt = |name: &String| {
            if name.is_empty() { "an unknown short option".into() } else { format!("--{name}") }
        };
        self.0.keys().filter(is_ignored).map(spelt).collect()
    }

    fn value<T>(
        &self,
        name: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let refusal = |text| Error::usage(format!("--{name} is \"{text}\", not {wanted}"));
        self.get(name).map(|text| parse(text).ok_or_else(|| refusal(text))).transpose()
    }

    /// Of a range of nodes, the least.
    fn count(&self, name: &str) -> Result<Option<f64>> {
        self.value(name, "a count from 1 to 1,000,000", |text| {
            let count: u32 = text.split('-').next()?.parse().ok()?;
            (1..=1_000_000).contains(&count).then_some(count.into())
        })
    }

    /// Slurm rounds it up to minutes, and takes 0 for none.
    pub fn limit(&self) -> Result<Option<Time>> {
        self.value("time", "a time such as 90, 4:00:00 or 2-12", |text| {
            if ["0", "unlimited", "infinite"].contains(&&*text.to_lowercase()) {
                return Some(UNLIMITED);
            }
            Some(values::clock_duration(text)?.round_up(Time::seconds(60)).min(UNLIMITED))
        })
    }

    /// The option that asks for GPUs, with their number and types.
    fn gpus(&self) -> Result<Option<(&'static str, f64, Vec<String>)>> {
        for name in ["gres", "gpus-per-node", "gpus", "gpus-per-task"] {
            let Some(text) = self.get(name) else { continue };
            let list = if name == "gres" { text.to_owned() } else { format!("gpu:{text}") };
            return match syntax::gres_gpus(&list) {
                (count @ 1.0.., types) => Ok(Some((name, count, types))),
                _ => Err(Error::usage(format!("--{name} is \"{text}\", which asks for no GPU"))),
            };
        }
        Ok(None)
    }

    /// `cpu_memory_mib` is what a job gets for each CPU unless it says.
    pub fn shape(&self, cpu_memory_mib: i64) -> Result<Shape> {
        let (tasks, each) = (self.count("ntasks")?, self.count("ntasks-per-node")?);
        let by_tasks = tasks.zip(each).map(|(tasks, each)| (tasks / each).ceil());
        let nodes = self.count("nodes")?.or(by_tasks).unwrap_or(1.0);
        let tasks = tasks.unwrap_or(nodes * each.unwrap_or(1.0)).max(nodes);
        let mut asked = Tres::default();
        if let Some((name, count, types)) = self.gpus()? {
            let times = match name {
                "gpus" => 1.0,
                "gpus-per-task" => tasks,
                _ => nodes,
            };
            asked.set("gres/gpu", count * times);
            asked.gpu_types = types;
        }
        let gpus = asked.gpus().unwrap_or(0.0);
        let by_gpus =
            self.count("cpus-per-gpu")?.map(|each| each * gpus).filter(|&cpus| cpus > 0.0);
        let cpus = by_gpus.unwrap_or(tasks * self.count("cpus-per-task")?.unwrap_or(1.0)).min(1e9);
        let memory = |name| self.value(name, "an amount such as 16G", syntax::mebibytes);
        let fixed =
            memory("mem")?.map(|mib| mib * nodes).or(memory("mem-per-gpu")?.map(|mib| mib * gpus));
        let by_cpus = cpus * memory("mem-per-cpu")?.unwrap_or(cpu_memory_mib as f64);
        (asked.nodes, asked.cpus) = (Some(nodes), Some(cpus));
        asked.memory_mib = Some(fixed.unwrap_or(by_cpus).min(1e12));
        let spelt = self.0.iter().map(|(name, value)| format!(" --{name}={value}"));
        let record = Record {
            id: "0".into(),
            partition: self.get("partition").unwrap_or_default(),
            constraints: self.get("constraint").unwrap_or_default(),
            reservation: self.get("reservation").unwrap_or_default(),
            submit_line: &format!("sbatch{}", spelt.collect::<String>()),
            request: Request::new(asked, Tres::default()),
            ..Record::default()
        };
        let (mut log, problems) = (Log::default(), &mut Problems::default());
        log.add(record, 0, problems).map_err(|error| Error::usage(error.cause()))?;
        let mut shape = job_log::merge(&[&log.dump], None, problems)[0].record().shape.clone();
        if let Some(only) = &mut shape.restriction {
            only.memory_follows_cpus = fixed.is_none();
            // `--mem=0` asks for all of a node's memory.
            only.exclusive = self.get("exclusive").is_some() || fixed == Some(0.0);
        }
        Ok(shape)
    }

    /// The changes that make it half as large, if it can be.
    pub fn halved(&self) -> Option<Vec<(&'static str, String)>> {
        let half = |name: &'static str| {
            let count = self.count(name).ok()?.filter(|count| count % 2.0 == 0.0)?;
            Some((name, (count / 2.0).to_string()))
        };
        if let Some(nodes) = half("nodes") {
            return Some(
                [Some(nodes), half("ntasks"), half("gpus")].into_iter().flatten().collect(),
            );
        }
        let Some((name, count, types)) = self.gpus().ok()? else {
            return half("ntasks").or(half("cpus-per-task")).map(|change| vec![change]);
        };
        let kind = (name == "gres").then(|| "gpu".to_owned());
        let words = kind.into_iter().chain(types).chain([(count / 2.0).to_string()]);
        (count % 2.0 == 0.0).then(|| vec![(name, words.collect::<Vec<_>>().join(":"))])
    }
}
