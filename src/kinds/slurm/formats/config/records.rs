//! Nodes, partitions and reservations, from their `Key=Value` records.

use super::calendar::{flagged, is_drain};
use super::conf::Pairs;
use super::settings::{self, Unusable};
use super::syntax::{self, Tres};
use crate::model::slurm::{
    Downtime, Limit, Measure, Partition, PreemptMode, Reservation, Scope, SlurmConfig,
};
use crate::model::{CompactSort, Error, MAX_NODES, NodeGroup, Result, Span, Time};
use crate::read::budget::Budget;
use crate::read::problems::Problems;
use crate::read::values;
use indexmap::IndexMap;

/// Settings of a partition that change scheduling and are not modelled.
const UNMODELLED: [&str; 5] =
    ["ExclusiveUser", "ExclusiveTopo", "MaxCPUsPerNode", "MaxCPUsPerSocket", "OverTimeLimit"];

#[derive(Default)]
pub struct Records {
    pub config: SlurmConfig,
    pub unusable: Unusable,
    /// What `NodeName=DEFAULT` and `PartitionName=DEFAULT` have set so far.
    defaults: [Pairs; 2],
    node_sets: IndexMap<String, Vec<String>>,
}

fn kind(record: &Pairs) -> (&str, &str) {
    record.first().map_or(("", ""), |(key, name)| (key, name))
}

/// The first of these keys that the record has.
fn text<'a>(record: &'a Pairs, keys: &[&str]) -> &'a str {
    keys.iter().find_map(|key| record.get(*key)).map_or("", String::as_str)
}

impl Records {
    /// Each comes with its line. Slurm reads nodes first, then their sets, wherever they stand.
    pub fn read(mut records: Vec<(u64, Pairs)>, problems: &mut Problems) -> Result<Records> {
        records.sort_compactly_by_key(|(_, record)| {
            (kind(record).0 != "nodename", kind(record).0 != "nodeset")
        });
        let mut nodes = 0;
        for (line, record) in records.iter().filter(|(_, record)| kind(record).0 == "nodename") {
            nodes += syntax::host_list(kind(record).1, &mut Budget::default())
                .map_err(|error| error.at_line(*line))?
                .len();
            if nodes > MAX_NODES {
                return Err(
                    Error::input("a cluster may have a million nodes at most").at_line(*line)
                );
            }
        }
        let mut all = Records::default();
        for (line, record) in records {
            all.add(record, line, problems).map_err(|error| error.at_line(line))?;
        }
        Ok(all)
    }

    fn add(&mut self, record: Pairs, line: u64, problems: &mut Problems) -> Result<()> {
        let (key, name) = kind(&record);
        let defaults = &mut self.defaults[usize::from(key != "nodename")];
        if name.eq_ignore_ascii_case("default") && key != "reservationname" {
            defaults.extend(record);
            return Ok(());
        }
        let full: Pairs = defaults.clone().into_iter().chain(record.clone()).collect();
        match key {
            "nodename" => self.add_nodes(name, &full, line, problems),
            "partitionname" => self.add_partition(name, &full, &mut problems.budget),
            "nodeset" => self.add_node_set(name, &record, &mut problems.budget),
            "reservationname" => self.add_reservation(name, &record, &mut problems.budget),
            _ => Ok(()),
        }
    }

    fn add_node_set(&mut self, name: &str, record: &Pairs, budget: &mut Budget) -> Result<()> {
        let mut hosts = syntax::host_list(text(record, &["nodes"]), budget)?;
        if let Some(feature) = record.get("feature") {
            hosts.extend(
                self.config
                    .nodes
                    .iter()
                    .filter(|(_, node)| node.features.contains(feature))
                    .map(|(name, _)| name.clone()),
            );
        }
        budget.spend(hosts.len(), 0)?;
        self.node_sets.insert(name.to_owned(), hosts);
        Ok(())
    }

    /// What it offers to jobs: without the cores and the memory kept for the system.
    fn hardware(&mut self, record: &Pairs, budget: &mut Budget) -> Result<NodeGroup> {
        let number = |keys: &[&str]| match text(record, keys) {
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
        let all = number(&["cputot", "cpus", "procs"])?.unwrap_or(by_layout);
        let threads =
            if all >= by_layout { number(&["threadspercore"])?.unwrap_or(1.0) } else { 1.0 };
        let kept = match text(record, &["cpuspeclist"]) {
            "" => number(&["corespeccount"])?.unwrap_or(0.0) * threads,
            list => syntax::host_list(&format!("[{list}]"), budget)?.len() as f64,
        };
        let cpus = number(&["cpuefctv"])?.unwrap_or(all - kept).clamp(0.0, 1e6);
        let memory = (number(&["realmemory"])?.unwrap_or(0.0)
            - number(&["memspeclimit"])?.unwrap_or(0.0))
        .max(0.0);
        let gres = syntax::gres_list(text(record, &["gres"]));
        let total = |wanted: &str| {
            gres.iter().filter(|item| item.name == wanted).map(|item| item.count).sum::<f64>()
        };
        let models: Vec<_> =
            gres.iter().filter(|item| item.name == "gpu" && !item.model.is_empty()).collect();
        let gpus = total("gpu").max(Tres::parse(text(record, &["cfgtres"]))?.gpus().unwrap_or(0.0));
        let mut features: Vec<String> =
            syntax::split_list(text(record, &["activefeatures", "features", "feature"]))
                .map(String::from)
                .collect();
        for shared in
            syntax::SHARED_GPUS.into_iter().filter(|shared| gpus > 0.0 && total(shared) > 0.0)
        {
            let name = format!("gres/{shared}");
            let each = self.config.gpu_shares.entry(name.clone()).or_default();
            *each = each.max(total(shared) / gpus);
            features.push(name);
        }
        let others = gres.iter().filter(|item| {
            item.name != "gpu" && !syntax::SHARED_GPUS.contains(&item.name.as_str())
        });
        self.config.unmodelled.extend(others.map(|item| format!("the GRES {}", item.name)));
        let model = models.iter().map(|item| item.model.as_str()).collect::<Vec<_>>().join("|");
        Ok(NodeGroup {
            features,
            weight: number(&["weight"])?.unwrap_or(1.0) as u32,
            model_counts: if models.len() > 1 {
                models.iter().map(|item| item.count as u16).collect()
            } else {
                Vec::new()
            },
            ..NodeGroup::new(cpus as i64 * 1000, memory as i64, gpus as u16, &model)
        })
    }

    fn add_nodes(
        &mut self,
        names: &str,
        record: &Pairs,
        line: u64,
        problems: &mut Problems,
    ) -> Result<()> {
        let (node, state) =
            (self.hardware(record, &mut problems.budget)?, text(record, &["state"]));
        let (names, partitions) =
            (syntax::host_list(names, &mut problems.budget)?, text(record, &["partitions"]));
        let lists = node.features.len() + partitions.matches(',').count();
        let bytes = node.features.iter().map(String::len).sum::<usize>() + node.model.len();
        problems.budget.spend(names.len(), lists * size_of::<String>() + bytes)?;
        let since = syntax::instant(text(record, &["since"])).unwrap_or_default();
        for name in names {
            if state.eq_ignore_ascii_case("future") {
                problems.count("future-node", "node", "skipped: in state FUTURE", line);
                continue;
            }
            if let Some(is_drain) = is_drain(state) {
                let span = Span::new(since, Time::NEVER);
                self.config.accounting.calendar.downtimes.push(Downtime {
                    host: name.clone(),
                    span,
                    is_drain,
                    is_snapshot: true,
                });
            }
            for partition in syntax::split_list(partitions) {
                self.config.members.entry(partition.to_owned()).or_default().push(name.clone());
            }
            self.config.nodes.insert(name, node.clone());
        }
        Ok(())
    }

    /// `None` for a value that is not set, is unlimited, or cannot be read.
    fn value<T>(
        &mut self,
        record: &Pairs,
        key: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let value = record.get(&key.to_ascii_lowercase())?;
        if ["", "unlimited", "infinite", "-1"].contains(&&*value.to_ascii_lowercase()) {
            return None;
        }
        let parsed = parse(value);
        if parsed.is_none() {
            self.unusable.add(key, value, wanted);
        }
        parsed
    }

    fn add_partition(&mut self, name: &str, record: &Pairs, budget: &mut Budget) -> Result<()> {
        let lower = |keys: &[&str]| text(record, keys).to_ascii_lowercase();
        let [tier, job_factor, priority, most_nodes, fewest_nodes, grace, cpu_memory] = [
            "PriorityTier",
            "PriorityJobFactor",
            "Priority",
            "MaxNodes",
            "MinNodes",
            "GraceTime",
            "DefMemPerCPU",
        ]
        .map(|key| self.value(record, key, "a whole number", syntax::count));
        let [default_limit, longest] = ["DefaultTime", "MaxTime"]
            .map(|key| self.value(record, key, "a time", values::clock_duration));
        let limits = [
            (Measure::MinutesAhead, "", longest.map(|time| time.as_seconds() / 60.0)),
            (Measure::Held, "node", most_nodes),
            (Measure::Least, "node", fewest_nodes.filter(|&fewest| fewest > 1.0)),
        ];
        let limit = |(measure, tres, amount): (Measure, &str, Option<f64>)| {
            Some(Limit { scope: Scope::Job, measure, tres: tres.into(), amount: amount? })
        };
        // From 26.05, `Exclusive` stands for three older settings.
        let (sharing, exclusive) = (lower(&["oversubscribe", "shared"]), lower(&["exclusive"]));
        let partition = Partition {
            tier: tier.or(priority).unwrap_or(1.0) as u32,
            job_factor: job_factor.or(priority).unwrap_or(1.0) as u32,
            default_limit: default_limit.or(longest),
            limits: limits.into_iter().filter_map(limit).collect(),
            qos: text(record, &["qos"]).to_owned(),
            is_default: lower(&["default"]) == "yes",
            exclusive: sharing.contains("exclusive") || ["node", "topo"].contains(&&*exclusive),
            least_loaded: lower(&["lln"]) == "yes",
            is_down: ["down", "inactive"].contains(&&*lower(&["state"])),
            preempt_mode: PreemptMode::parse(text(record, &["preemptmode"])),
            grace: Time::from_seconds(grace.unwrap_or(0.0)),
            billing: self
                .value(record, "TRESBillingWeights", "a list of weights", settings::tres_weights)
                .unwrap_or_default(),
            default_cpu_memory_mib: cpu_memory.map(|mib| mib as i64),
        };
        let is_set = |key: &&str| {
            let key = key.to_ascii_lowercase();
            !["", "0", "no", "unlimited", "infinite"].contains(&&*lower(&[&key]))
                || key.strip_prefix("exclusive") == Some(&exclusive)
        };
        self.config.unmodelled.extend(UNMODELLED.into_iter().filter(is_set).map(String::from));
        // With FORCE:1, a job shares only with those that it suspends.
        if (sharing.contains("yes") || sharing.contains("force")) && !sharing.ends_with(":1") {
            self.config.unmodelled.insert("OverSubscribe".into());
        }
        let members = self.config.members.entry(name.to_owned()).or_default();
        for host in syntax::host_list(text(record, &["nodes"]), budget)? {
            let hosts = self.node_sets.get(&host).cloned().unwrap_or(vec![host]);
            budget.spend(hosts.len(), 0)?;
            members.extend(hosts);
        }
        self.config.accounting.partitions.insert(name.to_owned(), partition);
        Ok(())
    }

    fn add_reservation(&mut self, name: &str, record: &Pairs, budget: &mut Budget) -> Result<()> {
        let [start, end] = ["StartTime", "EndTime"]
            .map(|key| self.value(record, key, values::WANTED_DATE, syntax::instant));
        let Some((start, end)) = start.zip(end) else { return Ok(()) };
        let reservation = Reservation {
            hosts: syntax::host_list(text(record, &["nodes"]), budget)?,
            cpus: Tres::parse(text(record, &["tres"]))?.cpus.map(|cpus| cpus as i64),
            ..flagged(name, Span::new(start, end), text(record, &["flags"]), &mut self.config)
        };
        self.config.accounting.calendar.reservations.push(reservation);
        Ok(())
    }
}
