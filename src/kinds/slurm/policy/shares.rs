//! The tree of accounts and users, their decaying usage, and each user's fair-share factor.

use crate::model::Time;
use crate::model::slurm::Association;
use indexmap::IndexMap;

const ROOT: usize = 0;

#[derive(Clone, Default)]
struct Member {
    parent: usize,
    children: Vec<usize>,
    is_user: bool,
    /// Its row in the configuration, if it has one.
    stated: Option<Association>,
    shares: f64,
    /// Billing seconds as of the last period; an account's is that of all below it.
    usage: f64,
    /// A user's billing now, and its billing seconds since the last period, up to `counted_until`.
    rate: f64,
    recent: f64,
    counted_until: Time,
    factor: f64,
}

#[derive(Clone)]
pub struct ShareTree {
    /// By (account, user); parents come before their children.
    members: IndexMap<(String, String), Member>,
    /// For classic fair share; `None` is Fair Tree.
    dampening: Option<f64>,
    stale: bool,
}

impl ShareTree {
    /// Accounts and users that only the log knows get one share each, and every cluster has a root user.
    pub fn new<'a>(
        stated: &'a [Association],
        seen: impl Iterator<Item = (&'a str, &'a str)>,
        dampening: Option<f64>,
    ) -> ShareTree {
        let members = IndexMap::from([(("root".to_owned(), String::new()), Member::default())]);
        let mut tree = ShareTree { members, dampening, stale: true };
        let rows: IndexMap<(&str, &str), &Association> =
            stated.iter().map(|row| ((row.account.as_str(), row.user.as_str()), row)).collect();
        for (account, user) in [("root", "root")].into_iter().chain(rows.keys().copied()) {
            tree.add(account, user, &rows, 0);
        }
        seen.for_each(|(account, user)| _ = tree.add(account, user_key(user), &rows, 0));
        tree
    }

    fn add(
        &mut self,
        account: &str,
        user: &str,
        rows: &IndexMap<(&str, &str), &Association>,
        depth: usize,
    ) -> usize {
        /// Accounts that name each other as parents end at the root.
        const DEEPEST: usize = 32;
        let (key, stated) = ((account.to_owned(), user.to_owned()), rows.get(&(account, user)));
        if let Some(known) = self.members.get_index_of(&key) {
            return known;
        }
        let above = if user.is_empty() {
            stated.map(|row| row.parent.as_str()).filter(|parent| !parent.is_empty())
        } else {
            Some(account)
        };
        let parent = above
            .filter(|_| depth < DEEPEST)
            .map_or(ROOT, |above| self.add(above, "", rows, depth + 1));
        if let Some(known) = self.members.get_index_of(&key) {
            return known;
        }
        let shares = stated.and_then(|row| row.shares).unwrap_or(1.0);
        let member = Member {
            parent,
            is_user: !user.is_empty(),
            stated: stated.map(|&row| row.clone()),
            shares,
            ..Member::default()
        };
        let position = self.members.insert_full(key, member).0;
        self.members[parent].children.push(position);
        position
    }

    pub fn find(&self, account: &str, user: &str) -> usize {
        self.members.get_index_of(&(account.to_owned(), user_key(user).to_owned())).unwrap_or(ROOT)
    }

    /// A member and those above it, each with its row in the configuration.
    pub fn lineage(&self, member: usize) -> impl Iterator<Item = (usize, &Association)> {
        let line = std::iter::successors(Some(member), |&member| {
            (member != ROOT).then(|| self.members[member].parent)
        });
        line.filter_map(|member| Some((member, self.members[member].stated.as_ref()?)))
    }

    /// A job starts (`billing` above 0) or ends.
    pub fn change_rate(&mut self, user: usize, billing: f64, now: Time) {
        let member = &mut self.members[user];
        member.recent +=
            member.rate * (now - std::mem::replace(&mut member.counted_until, now)).as_seconds();
        member.rate = (member.rate + billing).max(0.0);
    }

    /// Ends a period: all usage, the period's own included, is multiplied by `decay`.
    pub fn close_period(&mut self, now: Time, decay: f64) {
        for user in 0..self.members.len() {
            self.change_rate(user, 0.0, now);
            let member = &mut self.members[user];
            member.usage = if member.is_user {
                (member.usage + std::mem::take(&mut member.recent)) * decay
            } else {
                0.0
            };
        }
        self.stale = true;
    }

    /// From 0 to 1, as of the last period.
    pub fn factor(&mut self, user: usize) -> f64 {
        if std::mem::take(&mut self.stale) {
            for member in (1..self.members.len()).rev() {
                let (parent, usage) = (self.members[member].parent, self.members[member].usage);
                self.members[parent].usage += usage;
            }
            let users = self.members.values().filter(|member| member.is_user).count();
            match self.dampening {
                None => self.rank(
                    self.members[ROOT].children.clone(),
                    &mut Ranks { users, reached: 0, rank: 0, tied: false },
                ),
                Some(dampening) => self.classic(ROOT, 1.0, 1.0, dampening),
            }
        }
        self.members[user].factor
    }

    /// Its part of its siblings' shares.
    fn share_of_level(&self, member: usize) -> f64 {
        let siblings = &self.members[self.members[member].parent].children;
        self.members[member].shares
            / siblings
                .iter()
                .map(|&sibling| self.members[sibling].shares)
                .sum::<f64>()
                .max(f64::MIN_POSITIVE)
    }

    fn level(&self, member: usize, share: f64) -> f64 {
        let Member { usage, parent, ref stated, .. } = self.members[member];
        match () {
            _ if stated.as_ref().is_some_and(|row| row.shares.is_none()) => f64::INFINITY,
            _ if share == 0.0 => 0.0,
            _ if usage == 0.0 => f64::INFINITY,
            _ => share / (usage / self.members[parent].usage),
        }
    }

    /// Fair Tree: depth first from the highest level. Tied users share a rank, tied accounts pool
    /// their children, and a user tied with an account ranks with that account's best.
    fn rank(&mut self, siblings: Vec<usize>, ranks: &mut Ranks) {
        let mut levels: Vec<(f64, usize)> = siblings
            .into_iter()
            .map(|member| (self.level(member, self.share_of_level(member)), member))
            .collect();
        levels.sort_by(|a, b| b.0.total_cmp(&a.0));
        for tied in levels.chunk_by(|a, b| a.0 == b.0) {
            let mut below = Vec::new();
            for &(_, member) in tied {
                if self.members[member].is_user {
                    ranks.rank = if std::mem::replace(&mut ranks.tied, true) {
                        ranks.rank
                    } else {
                        ranks.reached
                    };
                    ranks.reached += 1;
                    self.members[member].factor =
                        (ranks.users - ranks.rank) as f64 / ranks.users as f64;
                }
                below.extend(&self.members[member].children);
            }
            self.rank(below, ranks);
            ranks.tied = false;
        }
    }

    /// Classic: 2^(−effective usage / normalised shares / dampening).
    fn classic(&mut self, parent: usize, shares: f64, effective: f64, dampening: f64) {
        for member in self.members[parent].children.clone() {
            let (part, actual) = (
                self.share_of_level(member),
                self.members[member].usage / self.members[ROOT].usage.max(f64::MIN_POSITIVE),
            );
            let effective =
                if parent == ROOT { actual } else { actual + (effective - actual) * part };
            self.members[member].factor =
                if part > 0.0 { libm::exp2(-effective / (shares * part) / dampening) } else { 0.0 };
            self.classic(member, shares * part, effective, dampening);
        }
    }
}

/// An empty name stands for an account, so jobs without a user need another.
fn user_key(user: &str) -> &str {
    if user.is_empty() { "?" } else { user }
}

struct Ranks {
    users: usize,
    reached: usize,
    rank: usize,
    /// The next user shares the last one's rank.
    tied: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factors(dampening: Option<f64>, usage: [f64; 3]) -> [f64; 3] {
        let users = [("a", "a1"), ("a", "a2"), ("b", "b1")];
        let mut tree = ShareTree::new(&[], users.into_iter(), dampening);
        let members = users.map(|(account, user)| tree.find(account, user));
        members
            .into_iter()
            .zip(usage)
            .for_each(|(member, rate)| tree.change_rate(member, rate, Time::ZERO));
        tree.close_period(Time::SECOND, 1.0);
        members.map(|member| tree.factor(member))
    }

    #[test]
    fn fair_tree_ranks_whole_accounts_before_their_users() {
        // The idle root user is first of four. a2 has used nothing, but its account has used most.
        assert_eq!(factors(None, [10.0, 0.0, 5.0]), [0.25, 0.5, 0.75]);
        assert_eq!(factors(None, [0.0; 3]), [1.0; 3]);
        assert_eq!(factors(None, [5.0, 5.0, 20.0]), [0.75, 0.75, 0.25]);
    }

    #[test]
    fn classic_halves_at_exactly_ones_share() {
        // Beside the root user, account b has a third of the shares.
        assert!((factors(Some(1.0), [2.0, 0.0, 1.0])[2] - 0.5).abs() < 1e-12);
    }
}
