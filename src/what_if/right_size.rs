//! What if jobs asked for what they used, and a margin? No request grows, and no run time changes.

use crate::model::{
    Cluster, Error, Param, ParamKind, Result, Settings, Shape, ShapeId, Workload, enough,
    unknown_name,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

pub const PARAMS: &[Param] = &[RIGHT_SIZE, MARGIN, USERS];

pub const RIGHT_SIZE: Param = Param {
    key: "right_size",
    label: "Right-size",
    help: "Jobs ask for what they used, plus the margin, and run as long as before. Nobody knows their use in advance, so this is a best case.",
    kind: ParamKind::Choice(&["nothing", "time", "memory", "cpus", "all"]),
    default: "nothing",
};

const MARGIN: Param = Param {
    key: "right_size_margin_pct",
    label: "Right-size margin (%)",
    help: "How much more than its use a right-sized job asks for.",
    kind: ParamKind::Number { min: 0.0, max: 1000.0 },
    default: "20",
};

const USERS: Param = Param {
    key: "right_size_users",
    label: "Right-size only",
    help: "The users whose jobs are right-sized, with commas between them. Empty means everyone.",
    kind: ParamKind::Text,
    default: "",
};

/// By position in `Workload::users`.
fn chosen_users(workload: &Workload, list: &str) -> Result<Vec<bool>> {
    let names = || list.split(',').map(str::trim).filter(|name| !name.is_empty());
    let mut chosen = vec![names().next().is_none(); workload.users.len()];
    for name in names() {
        let position = workload.users.iter().position(|user| user == name);
        let unknown = || unknown_name("user", name, workload.users.iter().map(String::as_str));
        chosen[position.ok_or_else(unknown)?] = true;
    }
    Ok(chosen)
}

/// The source itself if nothing is right-sized. A job that was not measured keeps its request.
pub fn apply(
    source: &Arc<Workload>,
    cluster: &Cluster,
    settings: &Settings,
) -> Result<Arc<Workload>> {
    let what = settings.text(&RIGHT_SIZE);
    if what == RIGHT_SIZE.default {
        if [MARGIN, USERS].iter().any(|param| settings.text(param) != param.default) {
            return Err(Error::usage("set right_size to time, memory, cpus or all first"));
        }
        return Ok(source.clone());
    }
    let logged = &source.logged;
    let lack = match what {
        "cpus" if !logged.has(|job| job.cpu_seconds) || logged.lacks_cpus => {
            "does not say how busy its jobs kept their CPUs"
        }
        "memory" if !logged.has(|job| job.peak_mib) => "does not say how much memory its jobs used",
        "memory"
            if cluster.capacity()[1] == 0
                || source.shapes.iter().all(|shape| shape.memory_mib == 0) =>
        {
            "is scheduled without regard to memory"
        }
        _ => "",
    };
    if !lack.is_empty() {
        return Err(Error::usage(format!(
            "right_size={what} would change nothing: the input {lack}"
        )));
    }
    let [time, memory, cpus] = ["time", "memory", "cpus"].map(|one| [one, "all"].contains(&what));
    let (chosen, margin) =
        (chosen_users(source, settings.text(&USERS))?, 1.0 + settings.number(&MARGIN) / 100.0);
    let mut workload = Workload::clone(source);
    let mut shapes = IndexSet::<Shape, FxBuildHasher>::default();
    for job in &mut workload.jobs {
        let mut shape = source.shapes[job.shape.index()].clone();
        if chosen[job.user as usize] {
            let (measured, nodes) = (logged.measured(job.row as usize), f64::from(shape.nodes));
            if time {
                job.estimate = job.estimate.min(enough::time(job.runtime, margin));
            }
            if memory && let Some(peak) = measured.peak_mib {
                shape.memory_mib = shape.memory_mib.min(enough::mebibytes(peak / nodes, margin));
            }
            if cpus
                && !logged.lacks_cpus
                && let Some(seconds) = measured.cpu_seconds
            {
                let busy = seconds / job.runtime.as_seconds() / nodes;
                shape.cpu_milli = shape.cpu_milli.min(1000 * enough::cpus(busy, margin));
            }
        }
        job.shape = ShapeId(shapes.insert_full(shape).0 as u32);
    }
    workload.shapes = shapes.into_iter().collect();
    Ok(Arc::new(workload))
}
