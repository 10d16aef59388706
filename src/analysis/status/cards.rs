//! A card for each partition, as it stands at one moment.

use crate::model::units::Unit::Count;
use crate::model::{CompactSort, PartitionStatus, Series, StatusFeed, Time};
use crate::report::{Bar, BarCard, Rgb, palette};
use indexmap::IndexMap;

const USERS_NAMED: usize = 6;

pub const RESOURCE_LABELS: [&str; 3] = ["Nodes", "Cores", "GPUs"];

/// In the order of `PartitionStatus::STATES`.
pub const STATES: [(&str, Rgb); 5] = [
    ("working", palette::BLUE),
    ("idle", palette::GREY),
    ("draining", palette::ORANGE),
    ("down", palette::RED),
    ("not responding", palette::INDIGO),
];

pub fn at(feed: &StatusFeed, time: Time) -> Vec<BarCard> {
    let (mut cards, empty): (Vec<BarCard>, Vec<BarCard>) = feed
        .partitions
        .iter()
        .map(|partition| card(partition, time))
        .partition(|card| !card.bars.is_empty());
    if !empty.is_empty() {
        let names: Vec<String> = empty.into_iter().map(|card| card.title).collect();
        cards.push(BarCard {
            title: "No nodes and no jobs".into(),
            caption: names.join(", "),
            bars: Vec::new(),
        });
    }
    cards
}

fn card(partition: &PartitionStatus, time: Time) -> BarCard {
    let by_user = |label, total: &Series, users: &IndexMap<String, Series>| {
        let users = users.iter().filter(|(name, _)| !name.is_empty());
        let mut named: Vec<_> = users
            .map(|(name, jobs)| (name.as_str(), jobs.at(time), palette::of_name(name)))
            .collect();
        named.sort_compactly_by(|a, b| b.1.total_cmp(&a.1));
        named.truncate(USERS_NAMED);
        let rest = total.at(time) - named.iter().map(|user| user.1).sum::<f64>();
        Bar::divided(label, Count, named.into_iter().chain([("others", rest, palette::GREY)]))
    };
    let by_state = RESOURCE_LABELS.iter().zip(&partition.resources).map(|(label, states)| {
        Bar::divided(
            label,
            Count,
            STATES.iter().zip(states).map(|(look, series)| (look.0, series.at(time), look.1)),
        )
    });
    let mut bars: Vec<Bar> = by_state.filter(|bar| bar.full > 0.0).collect();
    let caption = if bars.is_empty() { "No nodes" } else { "" };
    let jobs = [
        by_user("Pending", &partition.pending, &partition.pending_users),
        by_user("Running", &partition.running, &partition.running_users),
    ];
    bars.extend(jobs.into_iter().filter(|bar| bar.full > 0.0));
    BarCard { title: partition.name.clone(), caption: caption.into(), bars }
}
