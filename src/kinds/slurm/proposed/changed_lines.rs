//! The lines in which two `slurm.conf` differ, and which of the changes the model does not use.

use super::conf::{NAME, Reading};
use crate::kinds::slurm::formats::config::{settings, syntax};
use crate::model::ChangedLine;
use rustc_hash::FxHashSet;

/// The keys of records whose change is simulated. The log's jobs keep the memory that they had, so
/// the defaults for that are not among them.
const NODE_KEYS: &str = "nodename boards sockets socketsperboard corespersocket threadspercore cpus \
    procs corespeccount cpuspeclist realmemory memspeclimit gres feature features weight state";
const PARTITION_KEYS: &str = "partitionname nodes maxtime defaulttime maxnodes minnodes priority \
    prioritytier priorityjobfactor qos oversubscribe shared lln state preemptmode gracetime \
    tresbillingweights exclusive";
const NODE_SET_KEYS: &str = "nodeset nodes feature";

/// With its continuations, and without its comment or needless spaces.
pub struct Line {
    pub number: u64,
    pub text: String,
}

pub fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut continued) = (Vec::new(), None::<Line>);
    for (raw, number) in text.lines().zip(1..) {
        let mut line = continued.take().unwrap_or(Line { number, text: String::new() });
        line.text += raw.split('#').next().unwrap_or_default().trim_end();
        if line.text.ends_with('\\') {
            line.text.pop();
            continued = Some(line);
            continue;
        }
        line.text = line.text.split_whitespace().collect::<Vec<_>>().join(" ");
        if !line.text.is_empty() {
            let (key, value) = line.text.split_once('=').unwrap_or_default();
            if !key.is_empty() {
                line.text = format!("{}={}", key.trim_end(), value.trim_start());
            }
            lines.push(line);
        }
    }
    lines
}

impl Line {
    /// Its first, in lower case.
    pub fn key(&self) -> String {
        self.text.split(['=', ' ']).next().unwrap_or_default().to_lowercase()
    }

    /// Of its first key.
    pub fn value(&self) -> &str {
        self.pairs().next().map_or("", |pair| pair.1)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split(' ').filter_map(|word| word.split_once('='))
    }

    /// The modelled keys of a record; `None` for a setting.
    fn record_keys(&self) -> Option<&'static str> {
        let key = self.key();
        [NODE_KEYS, PARTITION_KEYS, NODE_SET_KEYS]
            .into_iter()
            .find(|keys| keys.split(' ').next() == Some(&key))
    }

    pub fn is_record(&self) -> bool {
        self.record_keys().is_some()
    }

    /// What it is about, in lower case: a setting's key, or a record's first pair.
    pub fn subject(&self) -> String {
        match self.is_record() {
            true => format!("{}={}", self.key(), self.value().to_lowercase()),
            false => self.key(),
        }
    }

    /// A word that is no pair, where only pairs may stand. Quotes may hold any words.
    pub fn stray_word(&self) -> Option<&str> {
        let is_strict = self.is_record() || settings::is_read(&self.key());
        let words = self.text.split('"').next().unwrap_or_default().split(' ');
        words.take(if is_strict { usize::MAX } else { 1 }).find(|word| !word.contains('='))
    }

    /// The least things that can change in it: a record's pairs, or the items of a setting's list.
    pub fn items(&self) -> Vec<String> {
        match self.pairs().next() {
            _ if self.is_record() => {
                self.pairs().map(|(key, value)| format!("{key}={value}")).collect()
            }
            Some((key, list)) if settings::is_read(&self.key()) => {
                syntax::split_list(list).map(|item| format!("{key}={item}")).collect()
            }
            _ => vec![self.text.clone()],
        }
    }

    /// What the reader names as not modelled, when this line has only that item.
    pub fn unmodelled_in(&self, item: &str) -> Vec<String> {
        let alone =
            if self.is_record() { format!("{}=any {item}", self.key()) } else { item.into() };
        Reading::of(&alone).map_or(Vec::new(), |read| Vec::from_iter(read.config.unmodelled))
    }

    fn models(&self, item: &str) -> bool {
        let lower = item.to_lowercase();
        let (key, value) = lower.split_once('=').unwrap_or_default();
        let is_known = match (self.record_keys(), key) {
            (Some(keys), _) => keys.split(' ').any(|known| known == key),
            (None, "selecttypeparameters") => value == "cr_lln",
            (None, _) => settings::is_simulated(key),
        };
        is_known && self.unmodelled_in(item).is_empty()
    }
}

/// Those that `others` lack.
pub fn only_in<'a>(lines: &'a [Line], others: &[Line]) -> Vec<&'a Line> {
    let known: FxHashSet<&str> = others.iter().map(|line| line.text.as_str()).collect();
    lines.iter().filter(|line| !known.contains(line.text.as_str())).collect()
}

/// In the order of the proposed file, and then the lines that it drops.
pub fn between(own: &str, proposed: &str) -> Vec<ChangedLine> {
    let (own, proposed) = (lines(own), lines(proposed));
    let mut dropped = only_in(&own, &proposed);
    let mut pairs: Vec<[Option<&Line>; 2]> =
        only_in(&proposed, &own).into_iter().map(|line| [None, Some(line)]).collect();
    // A line is paired with one on the same subject, or else with a list of nodes that it may replace.
    let likenesses: [fn(&Line) -> String; 2] = [Line::subject, |line| {
        line.subject()
            .split('[')
            .next()
            .unwrap_or_default()
            .trim_end_matches(char::is_numeric)
            .into()
    }];
    for likeness in likenesses {
        let mut keys: Vec<String> = dropped.iter().map(|line| likeness(line)).collect();
        for [before, after] in pairs.iter_mut().filter(|pair| pair[0].is_none()) {
            let wanted = after.map(likeness);
            if let Some(position) = keys.iter().position(|key| Some(key) == wanted.as_ref()) {
                keys.remove(position);
                *before = Some(dropped.remove(position));
            }
        }
    }
    pairs.extend(dropped.into_iter().map(|line| [Some(line), None]));
    let text = |line: Option<&Line>| line.map(|line| line.text.clone()).unwrap_or_default();
    let changed = |[before, after]: [Option<&Line>; 2]| ChangedLine {
        file: NAME.into(),
        before: text(before),
        after: text(after),
        not_modelled: not_modelled(before, after),
    };
    pairs.into_iter().map(changed).collect()
}

fn not_modelled(before: Option<&Line>, after: Option<&Line>) -> Vec<String> {
    let ignored = |line: Option<&Line>, other: Option<&Line>| -> Vec<String> {
        let Some(line) = line else { return Vec::new() };
        let (mut items, kept) = (line.items(), other.map(Line::items).unwrap_or_default());
        items.retain(|item| {
            !kept.iter().any(|same| same.eq_ignore_ascii_case(item)) && !line.models(item)
        });
        items
    };
    let mut named = ignored(after, before);
    // Nothing matters of nodes or a partition that are gone.
    if after.is_some() || !before.is_some_and(Line::is_record) {
        let key = |item: &str| item.rsplit_once('=').map(|pair| pair.0.to_lowercase());
        let mut dropped = ignored(before, after);
        dropped.retain(|old| named.iter().all(|new| key(new) != key(old)));
        named.extend(dropped.into_iter().map(|item| format!("dropping {item}")));
    }
    named
}
