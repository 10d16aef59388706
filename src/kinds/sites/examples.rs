//! Made-up supercomputers.

use crate::generate::{Example, Recipe};
use crate::model::sites::{self, Site};
use crate::model::{Cluster, SiteProfile, SizeClass, Time, Trace};

pub const EXAMPLES: &[Example] = &[Example {
    name: "sites",
    question: "Where should I submit?",
    about: "A bag of 1,024 tasks and three busy machines. Pick one, or send a pilot to each.",
    policy: "late-binding",
    baseline: Some("random-site"),
    settings: &[],
    generate: three_sites,
}];

/// Three made-up machines.
fn three_sites(_: Recipe) -> (Trace, Cluster) {
    let site = |name: &str, width: u32, nodes, load, hours: f64| {
        let size = |(count, share): (u32, f64)| SizeClass {
            cores: count * width,
            charged_cores: count * width,
            share,
            mean_hours: hours,
        };
        let sizes = [(1, 0.55), (2, 0.2), (4, 0.15), (8, 0.07), (16, 0.03)].map(size).into();
        Site {
            nodes,
            load,
            ..Site::new(SiteProfile { name: name.into(), sizes, ..SiteProfile::default() })
        }
    };
    (
        sites::bag(1, Time::SECOND),
        Site::cluster(vec![
            site("campus", 16, 48, 0.88, 3.0),
            site("regional", 24, 96, 0.93, 4.0),
            site("national", 48, 192, 0.96, 5.0),
        ]),
    )
}
