//! The names that a policy's formulas can read, and the formulas bound to them.

use crate::formula::{Bound, Formula, Scope, Type};
use crate::kernel::State;
use crate::model::columns::Values;
use crate::model::{
    Error, JobColumn, JobId, NodeIx, Result, RunData, Settings, Workload, unknown_name,
};
use std::borrow::Cow;
use std::cell::Cell;

/// Before a constant's name, in the key of its setting.
pub const CONSTANT: &str = "const.";

#[rustfmt::skip]
pub const KNOWN_ORDERS: &[(&str, &str)] = &[
    ("FCFS", "submit_s"),
    ("SJF", "limit_s"),
    ("WFP3", "-pow(wait_s / max(limit_s, 1), 3) * cpus"),
    ("UNICEF", "-wait_s / (log10(max(cpus, 2)) / log10(2) * max(limit_s, 1))"),
    ("F1", "log10(max(limit_s, 1)) * cpus + 870 * log10(max(submit_s, 1))"),
];
pub const KNOWN_SCORES: &[(&str, &str)] =
    &[("best-fit", "-1000 * free_gpus - free_cpus"), ("spread", "1000 * free_gpus + free_cpus")];

/// The job columns that are known before a job starts, besides those that name what it is submitted under.
const OF_REQUEST: [(&str, &str); 8] = [
    ("submit_s", "when it was submitted, in seconds"),
    ("cpus", "its CPUs over all nodes"),
    ("gpus", "its GPUs over all nodes"),
    ("memory_mib", "its memory, in MiB"),
    ("node_count", "how many nodes it needs"),
    ("priority", "its priority in the input"),
    ("id", "its number or name, as text"),
    ("name", "the name that its user gave it, as text"),
];

#[derive(Clone, Copy)]
enum Variable {
    Column(JobColumn),
    Constant(f64),
    OfJob(fn(&Place) -> f64),
    OfNode(fn(&State, NodeIx) -> f64),
    NodeText(fn(&State, NodeIx) -> &str),
}

struct Place<'a> {
    data: &'a RunData,
    state: &'a State,
    job: JobId,
    node: NodeIx,
}

const READS_CLOCK: [&str; 2] = ["wait_s", "now_s"];

#[rustfmt::skip]
const OWN: [(&str, &str, Variable); 12] = [
    ("limit_s", "its time limit, in seconds", Variable::OfJob(|at| at.state.estimate(at.job).as_seconds())),
    ("wait_s", "how long it has waited, in seconds", Variable::OfJob(|at| (at.state.now() - at.state.queued_at(at.job)).as_seconds())),
    ("now_s", "the clock, in seconds", Variable::OfJob(|at| at.state.now().as_seconds())),
    ("run_s", "its true run time in seconds, which no real scheduler knows", Variable::OfJob(|at| at.data.workload[at.job].runtime.as_seconds())),
    ("free_cpus", "the node's free CPUs", Variable::OfNode(|state, node| state.nodes()[node].free_cpu_milli as f64 / 1000.0)),
    ("free_gpus", "its free GPUs", Variable::OfNode(|state, node| state.nodes()[node].free_gpu_milli() as f64 / 1000.0)),
    ("free_memory_mib", "its free memory, in MiB", Variable::OfNode(|state, node| state.nodes()[node].free_memory_mib as f64)),
    ("node_cpus", "all its CPUs", Variable::OfNode(|state, node| state.cluster().hardware(node).cpu_milli as f64 / 1000.0)),
    ("node_gpus", "all its GPUs", Variable::OfNode(|state, node| state.cluster().hardware(node).gpus.into())),
    ("node_memory_mib", "all its memory, in MiB", Variable::OfNode(|state, node| state.cluster().hardware(node).memory_mib as f64)),
    ("node", "its name, as text", Variable::NodeText(|state, node| &state.cluster().nodes[node].name)),
    ("gpu_model", "its GPU model, as text", Variable::NodeText(|state, node| &state.cluster().hardware(node).model)),
];

impl Variable {
    fn is_text(&self) -> bool {
        match self {
            Variable::Column(column) => {
                matches!(column.values, Values::Category(_) | Values::Text(_))
            }
            other => matches!(other, Variable::NodeText(_)),
        }
    }
}

fn variables(workload: &Workload, of_node: bool) -> Vec<(&'static str, String, Variable)> {
    let of_column = |column: JobColumn| {
        let listed =
            OF_REQUEST.iter().find(|known| known.0 == column.key).map(|known| known.1.to_owned());
        let named =
            column.is_of_request().then(|| format!("its {}, as text", column.label.to_lowercase()));
        Some((column.key, listed.or(named)?, Variable::Column(column)))
    };
    let own = OWN.iter().filter(|own| of_node || matches!(own.2, Variable::OfJob(_)));
    let columns = workload.named_columns().0.into_iter().filter_map(of_column);
    columns.chain(own.map(|&(name, about, variable)| (name, about.into(), variable))).collect()
}

/// Each with what it means, and whether it is text.
pub fn names(workload: &Workload, of_node: bool) -> Vec<(String, String, bool)> {
    let all = variables(workload, of_node).into_iter();
    all.map(|(name, about, variable)| (name.into(), about, variable.is_text())).collect()
}

pub fn constants(settings: &Settings) -> impl Iterator<Item = (&str, f64)> {
    settings
        .0
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(CONSTANT)?, value.parse().ok()?)))
}

pub struct Compiled {
    bound: Bound<Variable>,
    pub reads_clock: bool,
}

impl Compiled {
    /// `text` may be the name of a known formula.
    pub fn new(
        text: &str,
        of_node: bool,
        workload: &Workload,
        settings: &Settings,
    ) -> Result<Compiled> {
        let known = if of_node { KNOWN_SCORES } else { KNOWN_ORDERS };
        let text = known.iter().find(|it| it.0.eq_ignore_ascii_case(text)).map_or(text, |it| it.1);
        let (all, reads_clock) = (variables(workload, of_node), Cell::new(false));
        if let Some((name, _)) = constants(settings).find(|own| all.iter().any(|it| it.0 == own.0))
        {
            return Err(Error::usage(format!("the constant {name} has the name of a column")));
        }
        let bound = Formula::parse(text)?.bind(&|name| {
            let variable = all.iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.2);
            let constant = || {
                constants(settings).find(|own| own.0 == name).map(|own| Variable::Constant(own.1))
            };
            let variable = variable.or_else(constant).ok_or_else(|| {
                let unknown = unknown_name("name", name, all.iter().map(|own| own.0));
                Error::usage(format!("{} For a constant, set {CONSTANT}{name}", unknown.cause()))
            })?;
            reads_clock.set(
                reads_clock.get() || READS_CLOCK.iter().any(|own| own.eq_ignore_ascii_case(name)),
            );
            Ok((variable, if variable.is_text() { Type::Text } else { Type::Number }))
        })?;
        Ok(Compiled { bound, reads_clock: reads_clock.get() })
    }

    /// `None` if it has no finite value.
    pub fn value(&self, data: &RunData, state: &State, job: JobId, node: NodeIx) -> Option<f64> {
        // Adding zero makes the two zeros one, so that they tie.
        self.bound.value(&Place { data, state, job, node }).map(|value| value + 0.0)
    }
}

impl Scope<Variable> for Place<'_> {
    fn number(&self, variable: &Variable) -> Option<f64> {
        match variable {
            Variable::Column(column) => column.number(self.data.request_row(self.job)),
            Variable::Constant(value) => Some(*value),
            Variable::OfJob(read) => Some(read(self)),
            Variable::OfNode(read) => Some(read(self.state, self.node)),
            Variable::NodeText(_) => None,
        }
    }

    fn text(&self, variable: &Variable) -> Cow<'_, str> {
        match variable {
            Variable::Column(column) => {
                column.text(self.data.request_row(self.job)).unwrap_or_default()
            }
            Variable::NodeText(read) => read(self.state, self.node).into(),
            _ => "".into(),
        }
    }
}
