//! `slurm.conf`, and what `scontrol show nodes`, `partition` and `config` print. All four are
//! `Key=Value` text, so one reader serves them, also when they are joined in one file.

use super::settings;
use super::syntax::{self, Tres};
use crate::model::slurm::{Partition, SlurmConfig};
use crate::model::{Error, MAX_NODES, NodeGroup, Result};
use crate::read::budget::Budget;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role, values};
use indexmap::{IndexMap, IndexSet};

pub const CONF: Format = Format {
    name: "slurm-conf",
    about: "A slurm.conf",
    role: Role::One("conf"),
    readers: &[Reader::Lines { matches: is_conf_line, read }],
};

pub const NODES: Format = Format {
    name: "scontrol-nodes",
    about: "The output of scontrol show nodes",
    role: Role::One("nodes"),
    readers: &[Reader::Lines {
        matches: |line| line.to_ascii_lowercase().contains("cputot="),
        read,
    }],
};

pub const PARTITIONS: Format = Format {
    name: "scontrol-partitions",
    about: "The output of scontrol show partition",
    role: Role::One("partitions"),
    readers: &[Reader::Lines {
        matches: |line| line.to_ascii_lowercase().contains("totalcpus="),
        read,
    }],
};

pub const SETTINGS: Format = Format {
    name: "scontrol-config",
    about: "The output of scontrol show config",
    role: Role::One("settings"),
    readers: &[Reader::Lines {
        matches: |line| {
            line.contains(" = ") && line.to_ascii_lowercase().starts_with("schedulertype ")
        },
        read,
    }],
};

pub const GRES: Format = Format {
    name: "gres-conf",
    about: "A gres.conf, which is not needed: GPUs are read from slurm.conf",
    role: Role::One("gres"),
    readers: &[Reader::Lines {
        matches: is_gres_line,
        read: |_| Ok(Contents::new(Part::SlurmConfig(SlurmConfig::default()), Vec::new())),
    }],
};

/// Keys are in lower case.
pub type Pairs = IndexMap<String, String>;

fn is_gres_line(line: &str) -> bool {
    !line.starts_with('#')
        && pairs(line).any(|(key, value)| {
            key == "autodetect"
                || (key == "name" && value.eq_ignore_ascii_case("gpu") && !line.contains("JobId"))
        })
}

fn is_conf_line(line: &str) -> bool {
    let key = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
    line.contains('=')
        && ["nodename", "partitionname", "clustername", "slurmctldhost", "schedulertype"]
            .contains(&key.as_str())
}

/// Words without `=`, such as the rest of an `OS=` or `Reason=` value, are passed over.
fn pairs(line: &str) -> impl Iterator<Item = (String, String)> {
    let words = line.split_whitespace().filter_map(|word| word.split_once('='));
    let unset = |value: &str| ["(null)", "n/a", "none"].contains(&&*value.to_ascii_lowercase());
    words.filter(move |(_, value)| !unset(value)).map(|(key, value)| {
        (key.to_ascii_lowercase(), value.trim_start_matches('=').trim_matches('"').to_owned())
    })
}

#[derive(Default)]
struct Text {
    settings: Pairs,
    /// Node and partition records, each with its line.
    records: Vec<(u64, Pairs)>,
    /// The beginning of a line that ended in a backslash.
    continued: String,
}

impl Text {
    fn add(&mut self, raw: &str, number: u64, problems: &mut Problems) {
        let is_indented = raw.starts_with([' ', '\t']);
        // scontrol's OS= holds a kernel's version, such as "#1 SMP", which is no comment.
        let text = raw
            .split_once('#')
            .filter(|(before, _)| !before.contains("OS=Linux"))
            .map_or(raw, |(before, _)| before);
        let line = std::mem::take(&mut self.continued) + text.trim_end();
        if let Some(start) = line.strip_suffix('\\') {
            self.continued = start.to_owned();
            return;
        }
        let first = line
            .trim_start()
            .split(['=', ' ', '\t'])
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        match (first.as_str(), self.records.last_mut()) {
            ("nodename" | "partitionname" | "nodeset", _) => {
                self.records.push((number, pairs(&line).collect()))
            }
            ("include", _) => problems.count(
                "include-not-followed",
                "Include line",
                "not followed; join the files into one",
                number,
            ),
            (_, Some((_, record))) if is_indented => record.extend(pairs(&line)),
            _ => self.settings.extend(line.split_once('=').and_then(|(key, value)| {
                pairs(&format!("{}={}", key.trim(), value.trim())).next()
            })),
        }
    }
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut text, mut problems) = (Text::default(), Problems::default());
    lines.each_raw(&mut problems, |line, number, problems| {
        text.add(line, number, problems);
        Ok(())
    })?;
    let mut reader = Records::default();
    for (line, record) in text.records {
        reader.add(record, line, &mut problems).map_err(|error| error.at_line(line))?;
    }
    let Records { mut config, mut ignored, .. } = reader;
    let (defaults, unused) = settings::read(&text.settings, &mut config);
    ignored.extend(unused);
    let found_any =
        !(config.nodes.is_empty() && config.members.is_empty() && text.settings.is_empty());
    let mut problems = problems.finish(found_any, "nodes, partitions or settings")?;
    problems.extend(settings::ignored_note(ignored));
    Ok(Contents::new(Part::SlurmConfig(config), problems).with_defaults(defaults))
}

#[derive(Default)]
struct Records {
    config: SlurmConfig,
    /// What `NodeName=DEFAULT` and `PartitionName=DEFAULT` have set so far.
    defaults: [Pairs; 2],
    node_sets: IndexMap<String, Vec<String>>,
    ignored: IndexSet<String>,
}

impl Records {
    fn add(&mut self, record: Pairs, line: u64, problems: &mut Problems) -> Result<()> {
        let Some((key, name)) = record.first().map(|(key, name)| (key.clone(), name.clone()))
        else {
            return Ok(());
        };
        let defaults = &mut self.defaults[usize::from(key != "nodename")];
        if name.eq_ignore_ascii_case("default") {
            defaults.extend(record);
            return Ok(());
        }
        let full: Pairs = defaults.clone().into_iter().chain(record.clone()).collect();
        match key.as_str() {
            "nodename" => self.add_nodes(&name, &full, line, problems),
            "partitionname" => self.add_partition(name, &full, &mut problems.budget),
            "nodeset" => {
                let has_feature = |node: &NodeGroup| {
                    record.get("feature").is_some_and(|feature| node.features.contains(feature))
                };
                let listed = record.get("nodes").map_or("", String::as_str);
                let mut hosts = syntax::host_list(listed, &mut problems.budget)?;
                hosts.extend(
                    self.config
                        .nodes
                        .iter()
                        .filter(|(_, node)| has_feature(node))
                        .map(|(name, _)| name.clone()),
                );
                problems.budget.spend(hosts.len(), 0)?;
                self.node_sets.insert(name, hosts);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_nodes(
        &mut self,
        names: &str,
        record: &Pairs,
        line: u64,
        problems: &mut Problems,
    ) -> Result<()> {
        let text =
            |keys: &[&str]| keys.iter().find_map(|key| record.get(*key)).map_or("", String::as_str);
        let number = |keys: &[&str]| match text(keys) {
            "" => Ok(None),
            value => syntax::count(value)
                .map(Some)
                .ok_or_else(|| Error::input(format!("{} is \"{value}\", not a number", keys[0]))),
        };
        let factors: [&[&str]; 4] = [
            &["boards"],
            &["sockets", "socketsperboard"],
            &["corespersocket"],
            &["threadspercore"],
        ];
        let by_layout = factors
            .into_iter()
            .map(|keys| Ok(number(keys)?.unwrap_or(1.0)))
            .product::<Result<f64>>()?;
        let cpus = number(&["cpuefctv", "cputot", "cpus", "procs"])?.unwrap_or(by_layout).min(1e6);
        let (gpus, types) = syntax::gres_gpus(text(&["gres"]));
        let gpus = gpus.max(Tres::parse(text(&["cfgtres"]))?.gpus().unwrap_or(0.0));
        let node = NodeGroup {
            features: syntax::split_list(text(&["activefeatures", "features", "feature"]))
                .map(String::from)
                .collect(),
            weight: number(&["weight"])?.unwrap_or(1.0) as u32,
            ..NodeGroup::new(
                cpus as i64 * 1000,
                number(&["realmemory"])?.unwrap_or(0.0) as i64,
                gpus as u16,
                &types.join("|"),
            )
        };
        let state = text(&["state"]).to_ascii_lowercase();
        let names = syntax::host_list(names, &mut problems.budget)?;
        let lists = node.features.len() + text(&["partitions"]).matches(',').count();
        let bytes = node.features.iter().chain(&types).map(String::len).sum::<usize>();
        problems.budget.spend(names.len(), lists * size_of::<String>() + bytes)?;
        for name in names {
            if state == "future" || self.config.nodes.len() >= MAX_NODES {
                problems.count(
                    "node-skipped",
                    "node",
                    "skipped: in state FUTURE, or beyond the limit of a million",
                    line,
                );
                continue;
            }
            if state.contains("down") || state.contains("drain") {
                problems.count(
                    "node-down",
                    "node",
                    "down or draining when this was written; simulated as up",
                    line,
                );
            }
            for partition in syntax::split_list(text(&["partitions"])) {
                self.config.members.entry(partition.to_owned()).or_default().push(name.clone());
            }
            self.config.nodes.insert(name, node.clone());
        }
        Ok(())
    }

    fn add_partition(&mut self, name: String, record: &Pairs, budget: &mut Budget) -> Result<()> {
        let text = |key: &str| record.get(key).map_or("", String::as_str);
        let priority = |key| text(key).parse().or(text("priority").parse()).unwrap_or(1);
        let sharing =
            text("oversubscribe").to_ascii_lowercase() + &text("shared").to_ascii_lowercase();
        let partition = Partition {
            tier: priority("prioritytier"),
            job_factor: priority("priorityjobfactor"),
            default_limit: values::clock_duration(text("defaulttime"))
                .or(values::clock_duration(text("maxtime"))),
            qos: text("qos").to_owned(),
            exclusive: sharing.contains("exclusive"),
            least_loaded: text("lln").eq_ignore_ascii_case("yes"),
            preempt_mode: record.get("preemptmode").map(|mode| settings::preempt_mode(mode)),
            billing: record
                .get("tresbillingweights")
                .map(|weights| settings::tres_weights(weights)),
        };
        let is_set = |key: &&str| {
            !["", "0", "no", "unlimited", "infinite"].contains(&&*text(key).to_ascii_lowercase())
        };
        self.ignored.extend(
            ["GraceTime", "ExclusiveUser", "MaxCPUsPerNode", "OverTimeLimit"]
                .into_iter()
                .filter(|key| is_set(&&*key.to_ascii_lowercase()))
                .map(String::from),
        );
        self.ignored.extend(
            (sharing.contains("yes") || sharing.contains("force"))
                .then(|| "OverSubscribe".to_owned()),
        );
        let members = self.config.members.entry(name.clone()).or_default();
        for host in syntax::host_list(text("nodes"), budget)? {
            let hosts = self.node_sets.get(&host).cloned().unwrap_or(vec![host]);
            budget.spend(hosts.len(), 0)?;
            members.extend(hosts);
        }
        self.config.accounting.partitions.insert(name, partition);
        Ok(())
    }
}
