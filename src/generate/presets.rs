//! Common servers. CPUs are hardware threads, as Kubernetes counts them.

use crate::model::NodeGroup;

/// Name, CPUs, memory in GiB, GPUs, GPU model.
const SERVERS: [(&str, i64, i64, u16, &str); 8] = [
    ("8xh100", 224, 2048, 8, "H100"),
    ("8xa100", 256, 1024, 8, "A100"),
    ("4xa100", 64, 512, 4, "A100"),
    ("8xv100", 80, 512, 8, "V100"),
    ("4xl40s", 48, 384, 4, "L40S"),
    ("4xa10", 48, 192, 4, "A10"),
    ("4xt4", 48, 192, 4, "T4"),
    ("cpu64", 64, 256, 0, ""),
];

pub const NAMES: [&str; SERVERS.len()] = {
    let (mut names, mut index) = ([""; SERVERS.len()], 0);
    while index < names.len() {
        names[index] = SERVERS[index].0;
        index += 1;
    }
    names
};

pub fn all() -> impl Iterator<Item = NodeGroup> {
    SERVERS.into_iter().map(|(name, cpus, gib, gpus, model)| NodeGroup {
        name: name.to_owned(),
        ..NodeGroup::new(cpus * 1000, gib * 1024, gpus, model)
    })
}

/// The preset of one of `NAMES`; a node without hardware for any other name.
pub fn server(name: &str) -> NodeGroup {
    all().find(|group| group.name == name).unwrap_or_default()
}
