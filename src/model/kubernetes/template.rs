//! All of a pod's spec that decides where it goes.

use super::{Amounts, Labels};
use crate::model::Time;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Template {
    pub namespace: String,
    pub labels: Labels,
    /// A host port counts as a resource of which each node has one.
    pub requests: Amounts,
    /// CPU and memory as the fit score counts them, with a default for each container that states none.
    pub scored: [i64; 2],
    pub priority: Option<i64>,
    pub priority_class: String,
    pub never_preempts: bool,
    pub grace: Time,
    pub tolerations: Vec<Toleration>,
    pub node_selector: Labels,
    /// One of these must match.
    pub required: Option<Vec<Selector>>,
    pub preferred: Vec<(i64, Selector)>,
    pub spread: Vec<Spread>,
    /// Its spread is the scheduler's default, which forgives a missing label.
    pub has_default_spread: bool,
    pub neighbours: Vec<PodTerm>,
    pub is_gated: bool,
    /// A controller makes a new one when it is evicted.
    pub is_replaced: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
    pub match_fields: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub value: String,
    pub effect: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spread {
    pub max_skew: i32,
    pub topology_key: String,
    pub when_unsatisfiable: String,
    pub label_selector: Option<Selector>,
    pub match_label_keys: Vec<String>,
    pub min_domains: usize,
    pub node_affinity_policy: String,
    pub node_taints_policy: String,
}

/// A term of pod affinity or anti-affinity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodTerm {
    pub label_selector: Option<Selector>,
    pub topology_key: String,
    pub namespaces: Vec<String>,
    pub namespace_selector: Option<Selector>,
    /// `None` if it is required.
    #[serde(skip)]
    pub weight: Option<i64>,
    #[serde(skip)]
    pub repels: bool,
}

/// Whether the first is the greater of two whole numbers.
fn exceeds(one: &str, other: &str) -> bool {
    one.parse::<i64>().ok().zip(other.parse::<i64>().ok()).is_some_and(|(one, other)| one > other)
}

impl Requirement {
    pub fn holds(&self, value: Option<&str>) -> bool {
        let is_listed = value.is_some_and(|value| self.values.iter().any(|own| own == value));
        let pair = value.zip(self.values.first());
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => pair.is_some_and(|(value, bound)| exceeds(value, bound)),
            Operator::Lt => pair.is_some_and(|(value, bound)| exceeds(bound, value)),
        }
    }

    /// The values that it lists, if the label must be one of them.
    pub fn allowed(&self) -> Option<&[String]> {
        (self.operator == Operator::In).then_some(&self.values)
    }
}

impl Selector {
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.match_expressions.iter().chain(&self.match_fields)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.match_labels.keys().chain(self.requirements().map(|test| &test.key))
    }

    pub fn is_empty(&self) -> bool {
        self.keys().next().is_none()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.requirements().all(|test| test.holds(labels.get(&test.key).map(String::as_str)))
    }

    /// As a term of node affinity, of which an empty one matches nothing. Where `label` gives `None`,
    /// the label is not known, and its test passes.
    pub fn admits<'a>(&self, label: &impl Fn(&str) -> Option<Option<&'a str>>) -> bool {
        !self.is_empty()
            && self.requirements().all(|test| label(&test.key).is_none_or(|it| test.holds(it)))
    }
}

impl Taint {
    pub fn is_hard(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator.as_str() {
                "Exists" => true,
                "Gt" => exceeds(&taint.value, &self.value),
                "Lt" => exceeds(&self.value, &taint.value),
                _ => self.value == taint.value,
            }
    }
}

impl Template {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(taint))
    }

    /// Whether its selector and required affinity allow a node. `label` is as in `Selector::admits`.
    pub fn selects<'a>(&self, label: &impl Fn(&str) -> Option<Option<&'a str>>) -> bool {
        let has = |(key, value): (&String, &String)| label(key).is_none_or(|it| it == Some(value));
        self.node_selector.iter().all(has)
            && self.required.as_ref().is_none_or(|terms| terms.iter().any(|it| it.admits(label)))
    }

    /// The node labels that its selector and affinity test.
    pub fn selected_keys(&self) -> impl Iterator<Item = &String> {
        let terms = self.required.iter().flatten().chain(self.preferred.iter().map(|it| &it.1));
        self.node_selector.keys().chain(terms.flat_map(Selector::keys))
    }
}
