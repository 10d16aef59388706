//! Slurm's own spellings: host lists, TRES lists, GRES lists and memory sizes.

use crate::model::{Error, Result, Time};
use crate::read::budget::Budget;
use crate::read::values;
use smallvec::SmallVec;
use std::iter::StepBy;
use std::ops::RangeInclusive;

/// More names than the largest machines have nodes.
const MAX_HOSTS: usize = 1 << 18;
const MAX_NAME_BYTES: usize = 4096;

/// Splits at the commas that are outside brackets.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let items = text.split(move |c| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        c == ',' && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty())
}

/// Expands `cpu[01-03,07],gpu1`. Ranges keep their zero padding, and several groups multiply.
pub fn host_list(text: &str, budget: &mut Budget) -> Result<Vec<String>> {
    let refuse = |why: &str| {
        Error::input(format!("the list \"{}\" {why}", text.chars().take(60).collect::<String>()))
    };
    let mut hosts = Vec::new();
    for mut rest in split_list(text) {
        let mut names = vec![String::new()];
        while let Some((literal, after)) = rest.split_once('[') {
            let (group, tail) =
                after.split_once(']').ok_or_else(|| refuse("has an unclosed bracket"))?;
            let ranges: SmallVec<[_; 2]> = group
                .split([','])
                .map(range)
                .collect::<Option<_>>()
                .ok_or_else(|| refuse("has a range that runs backwards or is not numbers"))?;
            let count =
                ranges.iter().map(|range| range.0.size_hint().0).fold(0, usize::saturating_add);
            let (count, bytes) =
                (count.saturating_mul(names.len()), names[0].len() + literal.len() + tail.len());
            if count.saturating_add(hosts.len()) > MAX_HOSTS || bytes > MAX_NAME_BYTES {
                return Err(refuse("expands to more than 262,144 names, or to very long ones"));
            }
            budget.spend(count, bytes)?;
            let numbers = ranges
                .iter()
                .flat_map(|(range, width)| range.clone().map(|number| (number, *width)));
            for name in std::mem::replace(&mut names, Vec::with_capacity(count)) {
                let named = |(number, width)| format!("{name}{literal}{number:0width$}");
                names.extend(numbers.clone().map(named));
            }
            rest = tail;
        }
        hosts.extend(names.into_iter().map(|name| name + rest));
    }
    Ok(hosts)
}

/// The numbers of `7`, `01-03` or `1-9:2`, and their least width.
fn range(text: &str) -> Option<(StepBy<RangeInclusive<u64>>, usize)> {
    let (span, step) = text.split_once([':']).unwrap_or((text, "1"));
    let (first, last) = span.split_once(['-']).unwrap_or((span, span));
    let (from, to) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    let step = step.trim().parse().ok().filter(|&step| step > 0)?;
    (from <= to).then(|| ((from..=to).step_by(step), first.len().min(20)))
}

/// MiB; a bare number is MiB too.
pub fn mebibytes(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|mib| (0.0..1e12).contains(mib))
        .or_else(|| values::suffixed_mebibytes(text))
}

/// A count; large ones are printed as `1.50K`.
pub fn count(text: &str) -> Option<f64> {
    let scaled = || values::suffixed_mebibytes(text).map(|mib| (mib * 1024.0 * 1024.0).round());
    text.parse().ok().or_else(scaled).filter(|count| (0.0..1e9).contains(count))
}

/// Totals for a job, or a limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tres {
    pub cpus: Option<f64>,
    pub memory_mib: Option<f64>,
    pub nodes: Option<f64>,
    /// `gres/gpu`, which already includes the typed counts.
    any_gpus: Option<f64>,
    typed_gpus: Option<f64>,
    /// GPU models, or MIG profiles.
    pub gpu_types: Vec<String>,
    pub billing: Option<f64>,
    /// Licences and shares of GPUs, by Slurm's name.
    pub counted: Vec<(String, u32)>,
}

impl Tres {
    pub fn parse(text: &str) -> Result<Tres> {
        let mut tres = Tres::default();
        for (key, value) in text.split(',').filter_map(|item| item.split_once('=')) {
            let key = key.trim().to_ascii_lowercase();
            let amount = if key == "mem" { mebibytes(value) } else { count(value) };
            if !tres.set(&key, amount.unwrap_or(0.0)) || amount.is_some() {
                continue;
            }
            return Err(Error::input(format!("\"{key}={value}\" is not an amount")));
        }
        Ok(tres)
    }

    /// Whether the key is one that is simulated.
    pub fn set(&mut self, key: &str, amount: f64) -> bool {
        match (key, key.strip_prefix("gres/gpu:")) {
            ("cpu", _) => self.cpus = Some(amount),
            ("mem", _) => self.memory_mib = Some(amount),
            ("node", _) => self.nodes = Some(amount),
            ("billing", _) => self.billing = Some(amount),
            _ if is_counted(key) => self.counted.push((key.to_owned(), amount as u32)),
            ("gres/gpu", _) => self.any_gpus = Some(amount),
            (_, Some(kind)) => {
                *self.typed_gpus.get_or_insert(0.0) += amount;
                self.gpu_types.push(kind.to_owned());
            }
            _ => return false,
        }
        true
    }

    pub fn gpus(&self) -> Option<f64> {
        self.any_gpus.or(self.typed_gpus)
    }
}

/// The kinds of GRES that are parts of a GPU.
pub const SHARED_GPUS: [&str; 2] = ["shard", "mps"];

fn is_counted(tres: &str) -> bool {
    tres.starts_with("license/")
        || tres.strip_prefix("gres/").is_some_and(|name| SHARED_GPUS.contains(&name))
}

/// Whether the model knows how much of it a job holds.
pub fn is_simulated(tres: &str) -> bool {
    ["cpu", "mem", "node", "billing", "gres/gpu"].contains(&tres)
        || tres.starts_with("gres/gpu:")
        || is_counted(tres)
}

/// The amounts in `cpu=8,mem=1T`, by name in lower case. Memory is in MiB, and −1 lifts a limit.
pub fn tres_list(text: &str) -> Result<Vec<(String, f64)>> {
    let item = |item: &str| {
        let (name, value) = item.split_once('=').unwrap_or((item, ""));
        let (name, plain) = (
            name.trim().to_ascii_lowercase(),
            value.parse().ok().filter(|amount: &f64| amount.is_finite()),
        );
        let amount = plain.or_else(|| if name == "mem" { mebibytes(value) } else { count(value) });
        amount
            .map(|amount| (name, amount))
            .ok_or_else(|| Error::input(format!("\"{item}\" is not an amount")))
    };
    split_list(text).map(item).collect()
}

/// The name, in lower case, and the count in `solver:3` or `solver@server`.
pub fn licence(item: &str) -> Option<(String, u32)> {
    let (name, count) = item.split_once([':', '*', '=']).unwrap_or((item, "1"));
    Some((name.to_ascii_lowercase(), count.parse().ok()?))
}

/// A date, or Unix seconds as `SLURM_TIME_FORMAT=%s` prints them.
pub fn instant(text: &str) -> Option<Time> {
    text.parse()
        .map_or_else(|_| values::date(text), |seconds: u32| Some(Time::seconds(seconds.into())))
}

pub struct Gres {
    pub name: String,
    /// Empty if it has none.
    pub model: String,
    pub count: f64,
}

/// The items of `gpu:a100:4(S:0-1),mps:200`, in lower case.
pub fn gres_list(text: &str) -> Vec<Gres> {
    let item = |item: &str| {
        let item = item.split('(').next().unwrap_or_default().to_ascii_lowercase();
        let words = item.trim_start_matches("gres/").trim_start_matches("gres:").split([':', '=']);
        let mut parts: Vec<&str> = words.filter(|part| *part != "no_consume").collect();
        let count = parts.pop_if(|last| count(last).is_some()).and_then(count).unwrap_or(1.0);
        Some(Gres {
            name: parts.first()?.to_string(),
            model: parts.get(1).unwrap_or(&"").to_string(),
            count,
        })
    };
    split_list(text).filter_map(item).collect()
}

/// The GPUs among them, and their types.
pub fn gres_gpus(text: &str) -> (f64, Vec<String>) {
    let gpus: Vec<Gres> = gres_list(text).into_iter().filter(|item| item.name == "gpu").collect();
    let count = gpus.iter().fold(0.0, |sum, item| sum + item.count);
    (count, gpus.into_iter().map(|item| item.model).filter(|model| !model.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_lists_keep_padding_and_multiply() {
        let host_list = |text| host_list(text, &mut Budget::default());
        assert_eq!(
            host_list("u[9,10]-[01-02],b1").unwrap(),
            ["u9-01", "u9-02", "u10-01", "u10-02", "b1"]
        );
        assert_eq!(host_list("n[098-100]x").unwrap(), ["n098x", "n099x", "n100x"]);
        for bad in ["n[1-999999999]", "n[1-999][1-999]", "n[3-1]", "n[1-", "n[a]"] {
            assert!(host_list(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn typed_gpus_are_never_added_to_the_total() {
        let gpus = |text| Tres::parse(text).unwrap().gpus();
        assert_eq!(gpus("cpu=4,gres/gpu:a100=2,gres/gpu=2,gres/gpumem=10G"), Some(2.0));
        assert_eq!(gpus("gres/gpu:1g.10gb=2,gres/gpu:3g.40gb=1"), Some(3.0));
        assert_eq!(Tres::parse("mem=62.50G").unwrap().memory_mib, Some(64_000.0));
        assert_eq!(
            gres_gpus("gpu:rtx8000:8(S:0,1),gpu:t4:1,mps:100"),
            (9.0, vec!["rtx8000".into(), "t4".into()])
        );
    }
}
