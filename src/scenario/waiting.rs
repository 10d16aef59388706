//! A figure of waits over some of the jobs, as a goal words it: the part before its comparison.

use crate::report::metric::{MAX_WAIT, MEAN_WAIT, MEDIAN_WAIT, P95_WAIT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Mean,
    /// The wait that so many jobs in a thousand do not exceed.
    Permille(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WaitFigure {
    pub statistic: Statistic,
    /// The word before "jobs": GPU, CPU, or the name of a partition, account, QOS or user. Empty for all.
    pub sort: String,
    /// What follows "where".
    pub formula: String,
}

impl WaitFigure {
    /// `95% of GPU jobs wait`, `no job waits`, `mean wait of bio jobs`, or `p99 wait where cpus > 8`.
    pub fn parse(text: &str) -> Option<WaitFigure> {
        let text = text.trim();
        let (first, rest) = text.split_once([' ', '_', '-'])?;
        let statistic = statistic(&first.to_ascii_lowercase())?;
        let verb_first = ["wait_s", "waits", "wait"].into_iter().find_map(|verb| after(rest, verb));
        let verb_last = || {
            let (jobs, verb) = rest.rsplit_once(' ')?;
            is_one_of(verb, &["wait", "waits", "start", "starts"]).then_some(jobs)
        };
        let jobs = verb_first.or_else(verb_last)?;
        let (words, formula) = match format!(" {}", jobs.to_ascii_lowercase()).find(" where ") {
            Some(at) => (&jobs[..at], &jobs[at + "where ".len()..]),
            None => (jobs, ""),
        };
        let words: Vec<&str> =
            words.split_whitespace().filter(|word| !is_one_of(word, FILLERS)).collect();
        let sort = match words[..] {
            [] => "",
            [noun] if is_one_of(noun, NOUNS) => "",
            [sort, noun] if is_one_of(noun, NOUNS) => sort,
            _ => return None,
        };
        Some(WaitFigure { statistic, sort: sort.into(), formula: formula.trim().into() })
    }

    pub fn is_of_all(&self) -> bool {
        self.sort.is_empty() && self.formula.is_empty()
    }

    /// That of the same figure in a run's report, if it has one.
    pub fn key(&self) -> Option<&'static str> {
        match self.statistic {
            _ if !self.is_of_all() => None,
            Statistic::Mean => Some(MEAN_WAIT.key),
            Statistic::Permille(500) => Some(MEDIAN_WAIT.key),
            Statistic::Permille(950) => Some(P95_WAIT.key),
            Statistic::Permille(1000) => Some(MAX_WAIT.key),
            Statistic::Permille(_) => None,
        }
    }

    /// "p95 wait".
    pub fn name(&self) -> String {
        match self.statistic {
            Statistic::Mean => "mean wait".into(),
            Statistic::Permille(500) => "median wait".into(),
            Statistic::Permille(1000) => "longest wait".into(),
            Statistic::Permille(thousandths) => format!("p{} wait", thousandths as f64 / 10.0),
        }
    }

    /// "GPU jobs where cpus > 8".
    pub fn jobs(&self) -> String {
        let sort = if self.is_of_all() { "all" } else { &self.sort };
        let only = if self.formula.is_empty() { "" } else { " where " };
        format!("{sort} jobs{only}{}", self.formula).trim_start().to_owned()
    }
}

const FILLERS: &[&str] = &["of", "for", "the", "all", "should", "must"];
const NOUNS: &[&str] = &["job", "jobs", "pod", "pods", "task", "tasks"];

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// What follows this first word.
fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    first.eq_ignore_ascii_case(word).then_some(rest)
}

fn statistic(word: &str) -> Option<Statistic> {
    let percent: f64 = match word {
        "mean" | "average" => return Some(Statistic::Mean),
        "median" | "half" => 50.0,
        "max" | "longest" | "all" | "every" | "no" => 100.0,
        _ => word.strip_suffix('%').or(word.strip_prefix('p'))?.parse().ok()?,
    };
    let thousandths = (10.0 * percent).round();
    let is_exact = (thousandths - 10.0 * percent).abs() < 1e-6;
    (is_exact && (1.0..=1000.0).contains(&thousandths))
        .then_some(Statistic::Permille(thousandths as usize))
}
