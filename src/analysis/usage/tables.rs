//! Usage as JSON and as tables.

use super::sums::{self, CORE_HOURS, MEAN_WAIT, Measure, OF_USE, OF_WASTE, Sums};
use super::{Key, Row, Usage};
use crate::formula::quoted;
use crate::model::Cluster;
use crate::model::units::{Unit, capitalised, decimals, number};
use crate::report::usage::Ranking;
use crate::report::{Cell, Table};
use indexmap::IndexMap;

const UNKNOWN: &str = "–";
pub const ROOT: &str = "root";
/// Deeper than any site's accounts. It also ends a circle of parents.
const MAX_DEPTH: usize = 16;

pub fn shown(name: &str) -> &str {
    if name.is_empty() { "(none)" } else { name }
}

/// An account, from the top of the tree down to it, with all that lies below it.
pub struct Branch<'a> {
    pub path: Vec<&'a str>,
    rows: Vec<&'a Row>,
    pub sums: Sums,
}

impl Usage {
    /// Those that say something here.
    fn present(&self, among: &[Measure]) -> Vec<Measure> {
        let says = |measure: &Measure| match self.value(*measure, &self.total) {
            Some(total) => total > 0.0 || measure.key != sums::GPU_HOURS.key,
            None => false,
        };
        among.iter().copied().filter(says).collect()
    }

    pub fn figure_keys(&self) -> Vec<String> {
        [OF_USE, OF_WASTE]
            .iter()
            .flat_map(|among| self.present(among))
            .map(|measure| measure.key.into())
            .collect()
    }

    fn cell(&self, measure: Measure, sums: &Sums) -> Cell {
        let text = |value: f64| match measure.unit {
            Unit::Percent => format!("{}%", decimals(value, usize::from(value < 10.0))),
            Unit::Count if value >= 1.0 => {
                decimals(value, usize::from(value < 100.0) + usize::from(value < 10.0))
            }
            unit => unit.format(value),
        };
        self.value(measure, sums).map_or(UNKNOWN.into(), text).into()
    }

    pub(super) fn grouping(&self) -> String {
        self.keys.iter().map(|key| key.label()).collect::<Vec<_>>().join(" and ")
    }

    fn name(&self, row: &Row) -> String {
        self.values(row).map(|(_, name)| shown(name)).collect::<Vec<_>>().join(" · ")
    }

    /// A period narrows the time and not the jobs, so it has no part in this.
    fn filter(&self, row: &Row) -> String {
        let test = |(key, name): (Key, &str)| match key {
            Key::Period(_) => None,
            _ if key.is_number() => (!name.is_empty()).then(|| format!("{} == {name}", key.key())),
            _ => Some(format!("{} == {}", key.key(), quoted(name))),
        };
        self.values(row).filter_map(test).collect::<Vec<_>>().join(" && ")
    }

    /// Each line is a name, a filter and its sums.
    fn ranking<'a>(
        &'a self,
        title: String,
        measures: &[Measure],
        order: Measure,
        mut lines: Vec<(String, String, &'a Sums)>,
    ) -> Ranking {
        lines.push(("Total".into(), String::new(), &self.total));
        let mut ranking = Ranking {
            sorted_by: order.key.into(),
            keys: vec![String::new()],
            ..Ranking::default()
        };
        ranking.table =
            Table { title, header: vec![capitalised(&self.grouping())], rows: Vec::new() };
        for measure in measures {
            ranking.table.header.push(measure.label.into());
            ranking.keys.push(measure.key.into());
        }
        for (name, filter, sums) in lines {
            let cells = measures.iter().map(|&measure| self.cell(measure, sums));
            ranking.table.rows.push([name.into()].into_iter().chain(cells).collect());
            ranking.filters.push(filter);
        }
        ranking
    }

    /// Rows past the first `most` are added into one.
    fn top(&self, title: String, measures: &[Measure], order: Measure, most: usize) -> Ranking {
        let ranked = self.ranked(order);
        let has_several_more = ranked.len() > most.saturating_add(1);
        let (first, rest) = ranked.split_at(if has_several_more { most } else { ranked.len() });
        let others = Sums::of(rest.iter().map(|row| &row.sums));
        let mut lines: Vec<_> =
            first.iter().map(|row| (self.name(row), self.filter(row), &row.sums)).collect();
        if !rest.is_empty() {
            lines.push((format!("{} others", number(rest.len() as f64)), String::new(), &others));
        }
        self.ranking(title, measures, order, lines)
    }

    fn chosen_among(&self, measures: &[Measure]) -> Option<Measure> {
        self.sort.filter(|sort| measures.iter().any(|measure| measure.key == sort.key))
    }

    pub fn use_table(&self, most: usize) -> Ranking {
        let order = self.chosen_among(OF_USE).unwrap_or(CORE_HOURS);
        self.top(format!("Use by {}", self.grouping()), &self.present(OF_USE), order, most)
    }

    /// By the hours wasted, so that a small careless job does not come before a large one.
    pub fn waste_table(&self, most: usize) -> Option<Ranking> {
        let measures = self.present(OF_WASTE);
        let order = self.chosen_among(&measures).or(measures.first().copied())?;
        Some(self.top(
            format!("Asked for and not used, by {}", self.grouping()),
            &measures,
            order,
            most,
        ))
    }

    /// The one that was asked about comes first.
    pub fn rankings(&self, cluster: &Cluster, most: usize) -> Vec<Ranking> {
        let mut rankings = vec![self.use_table(most)];
        rankings.extend(self.tree_table(cluster));
        if let Some(waste) = self.waste_table(most) {
            rankings.insert(
                if self.chosen_among(OF_WASTE).is_some() { 0 } else { rankings.len() },
                waste,
            );
        }
        rankings
    }

    /// Parents before their children. `None` unless the rows are accounts, and some have a parent.
    pub(super) fn branches<'a>(&'a self, cluster: &'a Cluster) -> Option<Vec<Branch<'a>>> {
        if self.keys() != ["account"] {
            return None;
        }
        let parents: IndexMap<&str, &str> = cluster.account_parents().collect();
        let parent = |account: &&str| {
            parents.get(account).copied().filter(|parent| !["", ROOT].contains(parent))
        };
        let mut below = IndexMap::<Vec<&str>, Vec<&Row>>::new();
        for row in &self.rows {
            let own = self.names[0][row.at[0]].as_str();
            let mut path: Vec<&str> =
                std::iter::successors(Some(own), parent).take(MAX_DEPTH).collect();
            path.reverse();
            for depth in 1..=path.len() {
                below.entry(path[..depth].to_vec()).or_default().push(row);
            }
        }
        below.sort_keys();
        let is_nested = below.keys().any(|path| path.len() > 1);
        let branch = |(path, rows): (_, Vec<&'a Row>)| Branch {
            path,
            sums: Sums::of(rows.iter().map(|row| &row.sums)),
            rows,
        };
        is_nested.then(|| below.into_iter().map(branch).collect())
    }

    fn tree_table(&self, cluster: &Cluster) -> Option<Ranking> {
        let branches = self.branches(cluster)?;
        let lines = branches.iter().map(|Branch { path, rows, sums }| {
            let name = format!("{}{}", "· ".repeat(path.len() - 1), shown(path[path.len() - 1]));
            (name, rows.iter().map(|row| self.filter(row)).collect::<Vec<_>>().join(" || "), sums)
        });
        let title = "Accounts, each with those below it".into();
        let ranking = self.ranking(title, &self.present(OF_USE), CORE_HOURS, lines.collect());
        Some(Ranking { keys: vec![String::new(); ranking.keys.len()], ..ranking })
    }
}

/// The same rows in several runs: the figure that ranks them, and the mean wait.
pub fn side_by_side(runs: &[(String, Usage)], most: usize) -> Table {
    let Some((_, first)) = runs.first() else { return Table::default() };
    let order = first.sort.unwrap_or(CORE_HOURS);
    let measures =
        if order.key == MEAN_WAIT.key { [CORE_HOURS, order] } else { [order, MEAN_WAIT] };
    let mut lines = IndexMap::<String, Vec<Option<&Sums>>>::new();
    for (run, (_, usage)) in runs.iter().enumerate() {
        for row in usage.ranked(order) {
            lines.entry(usage.name(row)).or_insert_with(|| vec![None; runs.len()])[run] =
                Some(&row.sums);
        }
    }
    let left_out =
        if lines.len() > most { format!(", the first {most} rows") } else { String::new() };
    let total = ("Total".to_owned(), runs.iter().map(|(_, usage)| Some(&usage.total)).collect());
    let row = |(name, sums): (String, Vec<Option<&Sums>>)| {
        let cells = measures.iter().flat_map(|&measure| {
            sums.iter()
                .map(move |sums| sums.map_or(UNKNOWN.into(), |sums| first.cell(measure, sums)))
        });
        [name.into()].into_iter().chain(cells).collect()
    };
    let headings = measures.iter().flat_map(|measure| {
        runs.iter().map(move |(label, _)| format!("{}, {label}", measure.label))
    });
    Table {
        title: format!(
            "Side by side, by {}{left_out} (a simulation is one run, and timing alone moves its waits)",
            first.grouping()
        ),
        header: [capitalised(&first.grouping())].into_iter().chain(headings).collect(),
        rows: lines.into_iter().take(most).chain([total]).map(row).collect(),
    }
}
