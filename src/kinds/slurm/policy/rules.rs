//! Which limits bind a class of jobs. For each limit and each TRES, the first level that sets it
//! wins: the partition's QOS, the job's QOS, the user's association, then the accounts above it.
//! The group limits of associations are the exception: every level up to the root must hold.

use super::amounts::{JOB, TresTable, UNIT};
use super::params::*;
use crate::model::Settings;
use crate::model::slurm::{Accounting, Limit, Measure, Qos, Scope};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Where a limit is set. Numbers are positions in `Accounting`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Partition(usize),
    Qos(usize),
    Association(usize),
    /// A setting of this run.
    WhatIf,
}

/// A sum over jobs that some limit looks at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Counter {
    pub owner: Owner,
    pub scope: Scope,
    pub measure: Measure,
    pub tres: usize,
    /// The user, account or association whose jobs are added up.
    who: usize,
}

#[derive(Clone, Copy)]
pub struct Rule {
    /// A position in `Rulebook::counters`.
    pub counter: usize,
    /// In thousandths.
    pub cap: i64,
    /// The log was recorded under it, so a job that really ran was excused from it.
    pub is_recorded: bool,
}

#[derive(Default)]
pub struct Rules {
    /// On one job alone.
    pub each: Vec<Rule>,
    /// On the number of running jobs, and their time: Slurm checks these before it looks for nodes.
    pub jobs: Vec<Rule>,
    pub resources: Vec<Rule>,
    pub accrual: Vec<Rule>,
    /// The counters that its running jobs add to, and its accruing ones, also where only other
    /// classes are bound by them.
    pub running_counters: Vec<usize>,
    pub accrual_counters: Vec<usize>,
}

/// Whose jobs a class holds.
pub struct Holder<'a> {
    pub user: usize,
    pub account: usize,
    /// Its member of the share tree, and the stated associations from there to the root.
    pub member: usize,
    pub lineage: &'a [usize],
    pub partition: Option<usize>,
    pub qos: Option<usize>,
}

pub struct Rulebook {
    pub counters: IndexSet<Counter, FxBuildHasher>,
    /// `None` if the site's limits are not enforced.
    scale: Option<f64>,
    what_ifs: Vec<Limit>,
}

impl Rulebook {
    pub fn new(settings: &Settings) -> Rulebook {
        let each_user = |(param, tres): (_, &str)| {
            let amount = settings.optional(&param)?;
            Some(Limit { scope: Scope::User, measure: Measure::Held, tres: tres.into(), amount })
        };
        let what_ifs =
            [(MAX_JOBS_PER_USER, ""), (MAX_CPUS_PER_USER, "cpu"), (MAX_GPUS_PER_USER, "gres/gpu")];
        Rulebook {
            counters: IndexSet::default(),
            scale: (settings.text(&LIMITS) != "off").then(|| settings.number(&LIMIT_SCALE)),
            what_ifs: what_ifs.into_iter().filter_map(each_user).collect(),
        }
    }

    /// `recorded` are the rules under which the log was made.
    pub fn rules(
        &mut self,
        holder: &Holder,
        accounting: &Accounting,
        recorded: &Accounting,
        tres: &TresTable,
    ) -> Rules {
        let mut rules = Rules::default();
        // What a level of higher precedence has set.
        let mut settled = Vec::new();
        let limit_factor = holder.qos.and_then(|qos| accounting.qos[qos].limit_factor);
        for owner in self.owners(holder, accounting) {
            let (limits, factor) = match owner {
                Owner::WhatIf => (&self.what_ifs[..], 1.0),
                Owner::Partition(position) => (&accounting.partitions[position].limits[..], 1.0),
                Owner::Qos(position) => {
                    (&accounting.qos[position].limits[..], self.scale.unwrap_or(1.0))
                }
                Owner::Association(position) => {
                    (&accounting.associations[position].limits[..], self.scale.unwrap_or(1.0))
                }
            };
            for limit in limits {
                let (scope, measure, tres) =
                    (limit.scope, limit.measure, tres.position(&limit.tres));
                let is_association = matches!(owner, Owner::Association(_));
                let who = match scope {
                    Scope::Group | Scope::Job => 0,
                    Scope::User if is_association => holder.member,
                    Scope::User => holder.user,
                    Scope::Account => holder.account,
                };
                if measure == Measure::Accruing
                    && !is_association
                    && Some(owner) != holder.qos.map(Owner::Qos)
                {
                    continue;
                }
                let counter =
                    self.counters.insert_full(Counter { owner, scope, measure, tres, who }).0;
                match (scope, measure) {
                    (Scope::Job, _) => {}
                    (_, Measure::Accruing) => rules.accrual_counters.push(counter),
                    _ => rules.running_counters.push(counter),
                }
                if !matches!(owner, Owner::WhatIf | Owner::Partition(_)) {
                    let is_displaced = settled.contains(&(scope, measure, tres))
                        || (is_association
                            && scope == Scope::User
                            && settled.contains(&(Scope::Account, measure, tres)));
                    if is_displaced {
                        continue;
                    }
                    if !(is_association && scope == Scope::Group) {
                        settled.push((scope, measure, tres));
                    }
                }
                let factor = match measure {
                    Measure::Least => 1.0,
                    _ if is_association && tres != JOB => factor * limit_factor.unwrap_or(1.0),
                    _ => factor,
                };
                let list = match (scope, measure) {
                    (Scope::Job, _) => &mut rules.each,
                    (_, Measure::Accruing) => &mut rules.accrual,
                    _ if tres == JOB => &mut rules.jobs,
                    _ => &mut rules.resources,
                };
                list.push(Rule {
                    counter,
                    cap: (limit.amount * factor * UNIT as f64) as i64,
                    is_recorded: scope == Scope::Job
                        && factor >= 1.0
                        && was_set(limit, owner, accounting, recorded),
                });
            }
        }
        rules
    }

    /// In order of precedence.
    fn owners(&self, holder: &Holder, accounting: &Accounting) -> Vec<Owner> {
        let own = holder.qos.map(|qos| &accounting.qos[qos]);
        let has_flag = |flag| own.is_some_and(|qos: &Qos| qos.has_flag(flag));
        let mut owners = vec![Owner::WhatIf];
        if !has_flag("partitiontimelimit")
            && !has_flag("partitionmaxnodes")
            && !has_flag("partitionminnodes")
        {
            owners.extend(holder.partition.map(Owner::Partition));
        }
        if self.scale.is_some() {
            let of_partition = holder.partition.and_then(|partition| {
                accounting.qos.get_index_of(&accounting.partitions[partition].qos)
            });
            let mut levels = [of_partition.filter(|&qos| Some(qos) != holder.qos), holder.qos];
            if has_flag("overpartqos") {
                levels.reverse();
            }
            owners.extend(levels.into_iter().flatten().map(Owner::Qos));
            owners.extend(holder.lineage.iter().map(|&row| Owner::Association(row)));
        }
        owners
    }
}

fn was_set(limit: &Limit, owner: Owner, accounting: &Accounting, recorded: &Accounting) -> bool {
    let limits = match owner {
        _ if std::ptr::eq(accounting, recorded) => return true,
        Owner::WhatIf => None,
        Owner::Partition(position) => {
            let name = accounting.partitions.get_index(position).map(|entry| entry.0);
            name.and_then(|name| recorded.partitions.get(name)).map(|old| &old.limits)
        }
        Owner::Qos(position) => {
            let name = accounting.qos.get_index(position).map(|entry| entry.0);
            name.and_then(|name| recorded.qos.get(name)).map(|old| &old.limits)
        }
        Owner::Association(position) => {
            let row = &accounting.associations[position];
            let mut rows = recorded.associations.iter();
            let same = rows.find(|old| {
                (&old.account, &old.user, &old.partition)
                    == (&row.account, &row.user, &row.partition)
            });
            same.map(|old| &old.limits)
        }
    };
    limits.is_some_and(|limits| limits.contains(limit))
}
