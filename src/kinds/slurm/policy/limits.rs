//! Limits on running jobs. The first level that sets one wins: the partition's QOS, the job's QOS,
//! the user's association, then the accounts above it.

use super::params::*;
use crate::model::Settings;
use crate::model::slurm::{Association, Caps, Qos};
use crate::model::units::counted;
use indexmap::IndexMap;

/// Jobs, millicores, MiB, thousandths of a GPU, and nodes.
pub type Use = [i64; 5];

/// Whose running jobs are added up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Counter {
    /// A QOS, and which of its scopes with whom: all jobs, a user, or an account.
    Qos(usize, usize, u32),
    Association(usize),
    UserInAccount(u32, u32),
    User(u32),
}

#[derive(Clone, Copy)]
pub struct Rule {
    counter: usize,
    caps: Caps,
    is_capped: bool,
}

#[derive(Clone)]
pub struct Limits {
    used: IndexMap<Counter, Use>,
    /// `None` if configured limits are not enforced.
    scale: Option<f64>,
    each_user: Caps,
}

impl Limits {
    pub fn new(settings: &Settings) -> Limits {
        let cap = |param, unit: f64| settings.optional(param).map(|cap| (cap * unit) as i64);
        let each_user = [
            cap(&MAX_JOBS_PER_USER, 1.0),
            cap(&MAX_CPUS_PER_USER, 1000.0),
            None,
            cap(&MAX_GPUS_PER_USER, 1000.0),
            None,
        ];
        Limits {
            used: IndexMap::new(),
            scale: (settings.text(&LIMITS) == "on").then(|| settings.number(&LIMIT_SCALE)),
            each_user,
        }
    }

    /// `levels` are the QOS in order of precedence; `lineage` is the association and those above it.
    pub fn rules(
        &mut self,
        levels: Vec<(usize, &Qos)>,
        lineage: Vec<(usize, &Association)>,
        user: u32,
        account: u32,
    ) -> Vec<Rule> {
        let mut rules = vec![(Counter::User(user), self.each_user)];
        if let Some(scale) = self.scale {
            // By scope: the limits that a higher level has set.
            let mut settled = [[false; 5]; 3];
            let open = |caps: Caps, settled: [bool; 5]| -> Caps {
                std::array::from_fn(|kind| {
                    caps[kind].filter(|_| !settled[kind]).map(|cap| (cap as f64 * scale) as i64)
                })
            };
            for (position, qos) in levels {
                for (scope, who) in [0, user, account].into_iter().enumerate() {
                    rules.push((
                        Counter::Qos(position, scope, who),
                        open(qos.caps[scope], settled[scope]),
                    ));
                    settled[scope] = std::array::from_fn(|kind| {
                        settled[scope][kind] || qos.caps[scope][kind].is_some()
                    });
                }
            }
            rules.extend(
                lineage.iter().map(|(member, row)| {
                    (Counter::Association(*member), open(row.group, settled[0]))
                }),
            );
            let max_jobs = lineage.iter().find_map(|(_, row)| row.max_jobs);
            rules.push((
                Counter::UserInAccount(user, account),
                open([max_jobs, None, None, None, None], settled[1]),
            ));
        }
        // Counters shared with other classes are kept even where this one has no cap.
        let mut rule = |(counter, caps)| {
            let entry = self.used.entry(counter);
            let counter = entry.index();
            entry.or_default();
            Rule { counter, caps, is_capped: caps != Caps::default() }
        };
        rules.into_iter().map(&mut rule).collect()
    }

    pub fn allows(&self, rules: &[Rule], asked: Use) -> bool {
        let mut capped = rules.iter().filter(|rule| rule.is_capped);
        capped.all(|rule| within(rule, self.used[rule.counter], asked))
    }

    /// In words.
    pub fn first_reached(&self, rules: &[Rule], asked: Use) -> Option<String> {
        let rule = rules.iter().find(|rule| !within(rule, self.used[rule.counter], asked))?;
        let (counter, used) = self.used.get_index(rule.counter)?;
        let kind = (0..asked.len()).find(|&kind| {
            asked[kind] > 0 && rule.caps[kind].is_some_and(|cap| used[kind] + asked[kind] > cap)
        })?;
        let (noun, unit) =
            [("running job", 1.0), ("CPU", 1000.0), ("MiB", 1.0), ("GPU", 1000.0), ("node", 1.0)]
                [kind];
        let whose = match counter {
            Counter::Qos(_, scope, _) => {
                ["its QOS", "a user in its QOS", "an account in its QOS"][*scope]
            }
            Counter::Association(_) => "its association, or an account above it",
            Counter::UserInAccount(..) | Counter::User(_) => "a user",
        };
        Some(format!("the limit of {} for {whose}", counted(rule.caps[kind]? as f64 / unit, noun)))
    }

    /// Whether it would be allowed with nothing else running.
    pub fn could_allow(rules: &[Rule], asked: Use) -> bool {
        rules.iter().all(|rule| within(rule, [0; 5], asked))
    }

    pub fn add(&mut self, rules: &[Rule], amounts: Use, sign: i64) {
        for rule in rules {
            self.used[rule.counter]
                .iter_mut()
                .zip(amounts)
                .for_each(|(used, amount)| *used += sign * amount);
        }
    }
}

fn within(rule: &Rule, used: Use, asked: Use) -> bool {
    (0..asked.len()).all(|kind| {
        rule.caps[kind].is_none_or(|cap| asked[kind] == 0 || used[kind] + asked[kind] <= cap)
    })
}
