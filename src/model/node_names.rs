//! The names of the nodes that a what-if adds.

use super::Cluster;
use super::cluster::Node;
use rustc_hash::FxHashSet;

impl Cluster {
    /// For a group that has `size` nodes: `gpu03` follows `gpu02`, unless the site has used that name.
    /// A new group follows its partition.
    pub(super) fn further_names(&self, group: usize, size: usize) -> impl Iterator<Item = String> {
        let calendar = &self.accounting().calendar;
        let taken: FxHashSet<&String> = (self.nodes.iter().map(|node| &node.name))
            .chain(&self.retired)
            .chain(calendar.downtimes.iter().map(|downtime| &downtime.host))
            .chain(calendar.reservations.iter().flat_map(|reservation| &reservation.hosts))
            .collect();
        let partition = self.groups[group].partitions.first();
        let is_neighbour = |node: &&Node| {
            partition.is_some_and(|own| self.groups[node.group].partitions.contains(own))
        };
        let last = self.nodes.iter().rfind(|node| node.group == group);
        let last = last.or_else(|| self.nodes.iter().rfind(is_neighbour));
        let pattern = last.and_then(|node| Pattern::of(&node.name));
        (1..)
            .map(move |step| match &pattern {
                Some(Pattern { before, number, width, after }) => {
                    format!("{before}{:0width$}{after}", u64::from(*number) + step as u64)
                }
                None => self.name_by_group(group, size + step),
            })
            .filter(move |name| !taken.contains(name))
    }

    /// `gpu-03` for the third node of the group `gpu`. Links of format 1 may name any added node so.
    pub fn name_by_group(&self, group: usize, ordinal: usize) -> String {
        format!("{}-{ordinal:02}", self.groups[group].name)
    }
}

/// A name around its last number, not counting any in its domain.
struct Pattern<'a> {
    before: &'a str,
    number: u32,
    width: usize,
    after: &'a str,
}

impl Pattern<'_> {
    fn of(name: &str) -> Option<Pattern<'_>> {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (head, after) = name.split_at(name.split('.').next()?.rfind(is_digit)? + 1);
        let (before, digits) = head.split_at(head.trim_end_matches(is_digit).len());
        Some(Pattern { before, number: digits.parse().ok()?, width: digits.len(), after })
    }
}

#[cfg(test)]
mod tests {
    use crate::model::{Cluster, NodeGroup};

    fn grown(names: &[&str]) -> String {
        let mut cluster = Cluster::default();
        for (position, name) in names.iter().enumerate() {
            let hardware = NodeGroup::new(1000 + 1000 * position as i64, 0, 0, "");
            cluster.add_node(name.to_string(), hardware).unwrap();
        }
        cluster.groups[0].name = "big".into();
        cluster.resize_group(0, 2);
        cluster.nodes.pop().unwrap().name
    }

    #[test]
    fn added_nodes_follow_the_naming_of_their_group() {
        assert_eq!(grown(&["gpu02"]), "gpu03");
        assert_eq!(grown(&["r1n099-ib"]), "r1n100-ib");
        assert_eq!(grown(&["ip-10-0-1-9.ec2.internal"]), "ip-10-0-1-10.ec2.internal");
        assert_eq!(grown(&["n1", "n2", "n3"]), "n4");
        assert_eq!(grown(&["hydra"]), "big-02");
    }
}
