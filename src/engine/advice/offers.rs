//! Reads a list of nodes on offer. It is short and decides a purchase, so no row is ever skipped.

use crate::model::{Cluster, Error, MAX_GPUS_PER_NODE, Result, unknown_name};
use crate::read;
use crate::read::problems::Problems;
use crate::read::table::{Column, Row};
use crate::what_if::hardware::SPEED;
use crate::what_if::purchase::NodeOffer;

const COLUMNS: [&str; 9] =
    ["name", "partition", "cpus", "memory_gb", "gpus", "gpu_model", "price", "speed", "most"];
const MOST_OFFERS: usize = 100;

/// The text of a file, however it is packed or encoded.
#[cfg(not(target_arch = "wasm32"))]
pub fn offer_text(bytes: &mut dyn std::io::Read) -> Result<String> {
    const MOST_BYTES: u64 = 64 << 10;
    let (text, _) = read::unpack::peek(read::unpack::text(bytes)?, MOST_BYTES)?;
    match String::from_utf8_lossy(&text) {
        _ if text.len() as u64 == MOST_BYTES => Err(Error::input("an offer list may have 64 KiB")),
        text if text.trim().is_empty() => Err(Error::input("the file is empty")),
        text => Ok(text.into()),
    }
}

pub fn read(text: &str, cluster: &Cluster) -> Result<Vec<NodeOffer>> {
    let lacks = |column: &str| {
        Error::input(format!(
            "it has no column {column}; the columns are {}, and optionally speed and most",
            COLUMNS[..7].join(",")
        ))
    };
    let mut bytes = text.as_bytes();
    let mut table = read::table_with(&mut bytes, "price")?.ok_or_else(|| lacks("price"))?;
    let columns = COLUMNS.map(|name| table.column(name));
    let has_memory = cluster.capacity()[1] > 0;
    let needed = ["name", "cpus"].into_iter().chain(has_memory.then_some("memory_gb"));
    let needed = needed.chain((cluster.gpus() > 0).then_some("gpus"));
    if let Some(name) = needed.into_iter().find(|name| !table.column(name).exists()) {
        return Err(lacks(name));
    }
    let (mut offers, mut problems) = (Vec::<NodeOffer>::new(), Problems::default());
    table.each(&mut problems, |row, _| {
        let mut offer = offer(row, columns, cluster)?;
        let groups = cluster.groups.iter().map(|group| &group.name);
        let taken: Vec<&String> = groups.chain(offers.iter().map(|own| &own.group)).collect();
        while taken.contains(&&offer.group) {
            offer.group.push('b');
        }
        offers.push(offer);
        Ok(())
    })?;
    if let Some(error) = problems.first_unreadable() {
        return Err(error);
    }
    match offers.len() {
        1..=MOST_OFFERS => Ok(offers),
        _ => Err(Error::input(format!("it must offer from 1 to {MOST_OFFERS} nodes"))),
    }
}

fn offer(row: &Row, columns: [Column; 9], cluster: &Cluster) -> Result<NodeOffer> {
    let [name, partition, cpus, memory, gpus, model, price, speed, most] = columns;
    let amount = |column, least: f64, wanted: &str| {
        let number = row.number(column)?.filter(|number| (least..1e15).contains(number));
        number.ok_or_else(|| row.refuse(column, wanted))
    };
    let optional = |column| !row.text(column).is_empty();
    let words = row.text(name).to_lowercase();
    let words: Vec<&str> = words.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let offer = NodeOffer {
        name: row.text(name).into(),
        group: format!("new-{}", words.join("-").trim_matches('-')).trim_end_matches('-').into(),
        partitions: (row.text(partition).split([',', '|', ';', ' ']))
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect(),
        cpus: Some(row.count(cpus, u16::MAX)?.into())
            .filter(|&count| count > 0.0)
            .ok_or_else(|| row.refuse(cpus, "a number of CPUs"))?,
        memory_gib: match cluster.capacity()[1] {
            0 => 0.0,
            _ => amount(memory, 0.001, "an amount of memory")?.min(1e6),
        },
        gpus: row.count(gpus, MAX_GPUS_PER_NODE)?,
        model: row.text(model).split_whitespace().collect::<Vec<_>>().join("_"),
        price: amount(price, 0.0, "a price")?,
        speed: row.number(speed)?.unwrap_or(1.0),
        most: if optional(most) { Some(row.count(most, u16::MAX)?.into()) } else { None },
    };
    SPEED
        .check(SPEED.key, &offer.speed.to_string())
        .map_err(|error| Error::input(error.cause()))?;
    let known: Vec<&str> = cluster.partition_names().collect();
    let is_unknown = |name: &&String| !known.iter().any(|own| own == *name);
    match offer.partitions.iter().find(is_unknown) {
        _ if offer.name.is_empty() => Err(row.refuse(name, "a name")),
        _ if cluster.count_only && offer.speed != 1.0 => {
            Err(Error::input("this log counts processors and has no nodes, so speed must be 1"))
        }
        _ if cluster.count_only || known.is_empty() => {
            Ok(NodeOffer { partitions: Vec::new(), ..offer })
        }
        Some(name) => Err(Error::input(
            unknown_name("partition", name, known.iter().map(|own| &**own)).cause(),
        )),
        None => Ok(offer),
    }
}
