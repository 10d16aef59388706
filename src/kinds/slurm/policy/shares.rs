//! The tree of accounts and users, their decaying usage, and each user's fair-share factor.

use super::meter::{Charge, Meter, Period};
use crate::model::slurm::Association;
use indexmap::IndexMap;
use std::sync::Arc;

pub const ROOT: usize = 0;

/// An account, a user and a partition. An account has no user, and most users no partition.
type Name = [String; 3];

#[derive(Clone, Default)]
pub struct Member {
    pub parent: usize,
    pub is_user: bool,
    /// Its position among the stated associations, if it has one.
    pub stated: Option<usize>,
    /// `None` for `Fairshare=parent`.
    pub shares: Option<f64>,
    /// Its part of the shares at its level.
    pub part: f64,
    /// The nearest account above it that has shares of its own.
    level: usize,
    /// Those that compete at its level.
    rivals: Vec<usize>,
}

/// Who is below whom. Parents come before their children.
pub struct Tree {
    pub members: IndexMap<Name, Member>,
    users: usize,
}

impl Tree {
    /// Accounts and users that only the log knows get one share each, and every cluster has a root user.
    pub fn new<'a>(stated: &[Association], seen: impl Iterator<Item = [&'a str; 3]>) -> Tree {
        let name = |row: &Association| [&row.account, &row.user, &row.partition].map(String::clone);
        let rows: IndexMap<Name, usize> = stated.iter().map(name).zip(0..).collect();
        let root = ["root", "", ""].map(String::from);
        let member =
            Member { stated: rows.get(&root).copied(), shares: Some(1.0), ..Member::default() };
        let mut tree = Tree { members: IndexMap::from([(root, member)]), users: 0 };
        tree.add(["root", "root", ""].map(String::from), stated, &rows, 0);
        for name in rows.keys() {
            tree.add(name.clone(), stated, &rows, 0);
        }
        for name @ [account, user, _] in seen {
            if tree.find(name) == ROOT {
                tree.add([account, user_key(user), ""].map(String::from), stated, &rows, 0);
            }
        }
        tree.divide_shares();
        tree
    }

    fn add(
        &mut self,
        name: Name,
        stated: &[Association],
        rows: &IndexMap<Name, usize>,
        depth: usize,
    ) -> usize {
        /// Accounts that name each other as parents end at the root.
        const DEEPEST: usize = 32;
        if let Some(known) = self.members.get_index_of(&name) {
            return known;
        }
        let (row, is_user) = (rows.get(&name).copied(), !name[1].is_empty());
        let above =
            if is_user { Some(&name[0]) } else { row.and_then(|row| stated[row].parent.as_ref()) };
        let parent = match above {
            Some(account) if depth < DEEPEST && (is_user || !account.is_empty()) => {
                self.add([account.clone(), String::new(), String::new()], stated, rows, depth + 1)
            }
            _ => ROOT,
        };
        let shares = row.map_or(Some(1.0), |row| stated[row].shares);
        let entry = self.members.entry(name);
        let position = entry.index();
        entry.or_insert(Member { parent, is_user, stated: row, shares, ..Member::default() });
        position
    }

    /// An account without shares of its own is no level: its children compete above it.
    fn divide_shares(&mut self) {
        let mut totals = vec![0.0; self.members.len()];
        for position in 1..self.members.len() {
            let Member { parent, is_user, shares, .. } = self.members[position];
            let above = &self.members[parent];
            let level = if above.shares.is_some() { parent } else { above.level };
            self.members[position].level = level;
            if is_user || shares.is_some() {
                self.members[level].rivals.push(position);
            }
            totals[level] += shares.unwrap_or(0.0);
            self.users += usize::from(is_user);
        }
        for member in self.members.values_mut().skip(1) {
            member.part =
                member.shares.unwrap_or(0.0) / totals[member.level].max(f64::MIN_POSITIVE);
        }
    }

    /// The user's association for that partition, or else for all.
    pub fn find(&self, [account, user, partition]: [&str; 3]) -> usize {
        let find = |partition| {
            self.members.get_index_of(&[account, user_key(user), partition].map(String::from))
        };
        find(partition).or_else(|| find("")).unwrap_or(ROOT)
    }

    /// A member and those above it.
    pub fn lineage(&self, member: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(member), |&member| {
            (member != ROOT).then(|| self.members[member].parent)
        })
    }

    /// Its part of all shares.
    pub fn whole_part(&self, member: usize) -> f64 {
        let levels =
            std::iter::successors(Some(member), |&member| Some(self.members[member].level));
        let owned = levels.take_while(|&member| member != ROOT).map(|member| &self.members[member]);
        owned.filter(|member| member.shares.is_some()).map(|member| member.part).product()
    }
}

/// An empty name stands for an account, so jobs without a user need another.
fn user_key(user: &str) -> &str {
    if user.is_empty() { "?" } else { user }
}

/// A member's shares over its usage, and the member.
type Level = (f64, usize);

/// The highest first. Numbers that are not negative sort as their bits do.
fn sort(levels: &mut [Level]) {
    levels.sort_unstable_by_key(|level| !level.0.to_bits());
}

#[derive(Clone)]
pub struct Shares {
    tree: Arc<Tree>,
    /// By member. An account's total is that of all below it, once the factors are worked out.
    meters: Vec<Meter>,
    factors: Vec<f64>,
    /// By account: those that compete below it, as they stood last. That order changes little.
    standings: Vec<Vec<Level>>,
    /// For classic fair share; `None` is Fair Tree.
    dampening: Option<f64>,
    is_stale: bool,
}

impl Shares {
    /// `opening` is each member's usage at the start.
    pub fn new(tree: Arc<Tree>, opening: &[f64], dampening: Option<f64>) -> Shares {
        let mut meters = vec![Meter::default(); tree.members.len()];
        for (meter, &usage) in meters.iter_mut().zip(opening) {
            meter.total = usage;
        }
        let unranked = |member: &Member| member.rivals.iter().map(|&rival| (0.0, rival)).collect();
        let (factors, standings) =
            (vec![0.0; meters.len()], tree.members.values().map(unranked).collect());
        Shares { factors, standings, meters, tree, dampening, is_stale: true }
    }

    pub fn charge(&mut self, user: usize, billing: i64, charge: &Charge) {
        self.meters[user].charge(billing, charge);
    }

    pub fn close_period(&mut self, period: &Period) {
        for meter in &mut self.meters {
            meter.close(period);
        }
        self.is_stale = true;
    }

    /// From 0 to 1, as of the last period.
    pub fn factor(&mut self, user: usize) -> f64 {
        self.refresh();
        self.factors[user]
    }

    /// Decayed billing seconds, as of the last period.
    pub fn usage(&mut self, member: usize) -> f64 {
        self.refresh();
        self.meters[member].total
    }

    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let tree = self.tree.clone();
        for (member, meter) in tree.members.values().zip(&mut self.meters) {
            if !member.is_user {
                meter.total = 0.0;
            }
        }
        for (position, member) in tree.members.values().enumerate().skip(1).rev() {
            self.meters[member.parent].total += self.meters[position].total;
        }
        match self.dampening {
            None => {
                let mut levels = Vec::with_capacity(self.meters.len());
                self.list_rivals(&tree, ROOT, &mut levels);
                self.rank(&tree, &mut levels, 0, &mut Ranks::default());
            }
            Some(dampening) => self.classic(&tree, ROOT, [1.0, 1.0], dampening),
        }
    }

    /// Appends those that compete below an account.
    fn list_rivals(&mut self, tree: &Tree, account: usize, levels: &mut Vec<Level>) {
        let standing = &mut self.standings[account];
        for (level, rival) in standing.iter_mut() {
            let (member, usage) = (&tree.members[*rival], self.meters[*rival].total);
            *level = match member.shares {
                Some(0.0) => 0.0,
                Some(_) if usage > 0.0 => member.part / (usage / self.meters[account].total),
                _ => f64::INFINITY,
            };
        }
        sort(standing);
        levels.extend_from_slice(standing);
    }

    /// Fair Tree, over `levels[first..]`: depth first from the highest. Tied users share a rank,
    /// tied accounts pool their children, and a user tied with an account ranks with its best.
    fn rank(&mut self, tree: &Tree, levels: &mut Vec<Level>, mut first: usize, ranks: &mut Ranks) {
        let end = levels.len();
        sort(&mut levels[first..]);
        while first < end {
            let value = levels[first].0.to_bits();
            while first < end && levels[first].0.to_bits() == value {
                let member = levels[first].1;
                if tree.members[member].is_user {
                    self.factors[member] = (tree.users - ranks.next()) as f64 / tree.users as f64;
                } else {
                    self.list_rivals(tree, member, levels);
                }
                first += 1;
            }
            if levels.len() > end {
                self.rank(tree, levels, end, ranks);
                levels.truncate(end);
            }
            ranks.shared = None;
        }
    }

    /// Classic: 2^(−effective usage / normalised shares / dampening).
    fn classic(
        &mut self,
        tree: &Tree,
        account: usize,
        [shares, effective]: [f64; 2],
        dampening: f64,
    ) {
        for &rival in &tree.members[account].rivals {
            let member = &tree.members[rival];
            let actual = self.meters[rival].total / self.meters[ROOT].total.max(f64::MIN_POSITIVE);
            let own = match member.shares {
                None => [shares, effective],
                Some(_) if account == ROOT => [member.part, actual],
                Some(_) => [shares * member.part, actual + (effective - actual) * member.part],
            };
            self.factors[rival] =
                if own[0] > 0.0 { libm::exp2(-own[1] / own[0] / dampening) } else { 0.0 };
            self.classic(tree, rival, own, dampening);
        }
    }
}

#[derive(Default)]
struct Ranks {
    reached: usize,
    /// The rank of the users that are tied with the last one.
    shared: Option<usize>,
}

impl Ranks {
    fn next(&mut self) -> usize {
        self.reached += 1;
        *self.shared.get_or_insert(self.reached - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factors(dampening: Option<f64>, usage: [i64; 3]) -> [f64; 3] {
        let users = [["a", "a1", ""], ["a", "a2", ""], ["b", "b1", ""]];
        let tree = Arc::new(Tree::new(&[], users.into_iter()));
        let members = users.map(|user| tree.find(user));
        let mut opening = vec![0.0; tree.members.len()];
        for (member, used) in members.into_iter().zip(usage) {
            opening[member] = used as f64;
        }
        let mut shares = Shares::new(tree, &opening, dampening);
        members.map(|member| shares.factor(member))
    }

    #[test]
    fn fair_tree_ranks_whole_accounts_before_their_users() {
        // The idle root user is first of four. a2 has used nothing, but its account has used most.
        assert_eq!(factors(None, [10, 0, 5]), [0.25, 0.5, 0.75]);
        assert_eq!(factors(None, [0; 3]), [1.0; 3]);
        assert_eq!(factors(None, [5, 5, 20]), [0.75, 0.75, 0.25]);
    }

    #[test]
    fn classic_halves_at_exactly_ones_share() {
        // Beside the root user, account b has a third of the shares.
        assert!((factors(Some(1.0), [2, 0, 1])[2] - 0.5).abs() < 1e-12);
    }
}
