//! WfFormat (wfcommons.org), schemas 1.0 to 1.5. Up to 1.4 a task lists its own files and run time,
//! and parents are names. From 1.5 those are in lists of their own, and parents are ids.

use super::{INSTANCE, Uses, connect_files, instance, kind_of, size, time_or_assumed};
use crate::model::workflow::{self, DagBuilder};
use crate::model::{Clock, Note, Result};
use crate::read::Contents;
use crate::read::json::Document;
use crate::read::problems::Problems;
use crate::read::{Format, Reader};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use std::borrow::Cow;

pub const FORMAT: Format = Format {
    name: "wfformat",
    about: "A workflow in WfFormat 1.0 to 1.5",
    role: INSTANCE,
    readers: &[Reader::Json { matches, read }],
};

fn matches(head: &str) -> bool {
    let has = |key| head.contains(&format!("\"{key}\""));
    has("workflow") && ["schemaVersion", "specification", "parents"].into_iter().any(has)
}

/// Borrowed from the document unless it has escapes.
#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Instance<'a> {
    #[serde(borrow)]
    workflow: Workflow<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workflow<'a> {
    #[serde(borrow, alias = "jobs")]
    tasks: Vec<Task<'a>>,
    files: Vec<File<'a>>,
    specification: Option<Box<Workflow<'a>>>,
    execution: Option<Execution<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Execution<'a> {
    #[serde(borrow, alias = "jobs")]
    tasks: Vec<Executed<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Executed<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(alias = "runtimeInSeconds")]
    runtime: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Task<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    id: Text<'a>,
    category: Option<Text<'a>>,
    #[serde(alias = "runtimeInSeconds")]
    runtime: Option<f64>,
    parents: Box<[Text<'a>]>,
    children: Box<[Text<'a>]>,
    files: Box<[File<'a>]>,
    input_files: Box<[Text<'a>]>,
    output_files: Box<[Text<'a>]>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    id: Text<'a>,
    link: Text<'a>,
    size: Option<f64>,
    size_in_bytes: Option<f64>,
}

fn read(document: Document) -> Result<Contents> {
    let mut text = Vec::new();
    let Instance { workflow } = document.parse_in(&mut text)?;
    let Workflow { tasks, files, .. } = workflow.specification.as_deref().unwrap_or(&workflow);
    let (mut builder, mut problems) = (DagBuilder::for_tasks(tasks.len()), Problems::default());
    let executed = workflow.execution.iter().flat_map(|execution| &execution.tasks);
    let runtimes: FxHashMap<&str, _> = executed.map(|task| (&*task.id.0, task.runtime)).collect();
    let mut sizes = FxHashMap::with_capacity_and_hasher(files.len(), FxBuildHasher);
    for file in files {
        sizes.insert(&*file.id.0, size(file.size_in_bytes.unwrap_or(0.0), &mut problems)?);
    }
    let names = names(tasks, workflow.specification.is_some());
    let mut all_uses = Vec::with_capacity(tasks.len());
    for (task, name) in tasks.iter().zip(&names) {
        let runtime = task.runtime.or_else(|| *runtimes.get(name)?);
        let times = workflow::Task {
            cpu_time: time_or_assumed(runtime, &mut problems)?,
            ..Default::default()
        };
        let kind = task.category.as_ref().map_or(kind_of(&task.name.0), |category| &category.0);
        builder.add_task(name, kind, times)?;
        all_uses.push(uses(task, &sizes, &mut problems)?);
    }
    for (own, (task, name)) in tasks.iter().zip(&names).enumerate() {
        for Text(parent) in &task.parents {
            builder.edges.push((builder.relative(name, "parent", parent)?, own));
        }
        for Text(child) in &task.children {
            builder.edges.push((own, builder.relative(name, "child", child)?));
        }
    }
    connect_files(&mut builder, all_uses);
    let has_old_sizes = tasks.iter().flat_map(|task| &task.files).any(|file| file.size.is_some());
    // The graph is built in the memory that the document gives up.
    drop((names, runtimes, sizes));
    drop(workflow);
    drop(text);
    let mut contents = instance(builder, Clock::Elapsed, None, problems)?;
    if has_old_sizes {
        contents.problems.push(Note::new("size-unit", 
            "file sizes are taken as bytes, as Pegasus writes them. This schema version says KB: for that, set size_scale to 1000",
        ));
    }
    Ok(contents)
}

/// What the edges call each task. Some files of the older schemas use ids there too.
fn names<'a>(tasks: &'a [Task], by_id: bool) -> Vec<&'a str> {
    let by_id = by_id || {
        let parent = tasks.iter().find_map(|task| task.parents.first());
        parent.is_some_and(|parent| tasks.iter().any(|task| task.id.0 == parent.0))
    };
    tasks
        .iter()
        .map(|task| if by_id && !task.id.0.is_empty() { &*task.id.0 } else { &*task.name.0 })
        .collect()
}

fn uses<'a>(
    task: &'a Task,
    sizes: &FxHashMap<&str, f64>,
    problems: &mut Problems,
) -> Result<Uses<'a>> {
    let mut listed = |names: &'a [Text]| {
        let sized = |name: &'a Text| {
            let known = sizes.get(&*name.0).copied();
            if known.is_none() {
                problems.count("unlisted-file", "file", "used but not listed, taken as empty", 0);
            }
            (&*name.0, known.unwrap_or(0.0))
        };
        names.iter().map(sized).collect()
    };
    let mut uses = Uses { inputs: listed(&task.input_files), outputs: listed(&task.output_files) };
    for file in &task.files {
        let list = if file.link.0.eq_ignore_ascii_case("output") {
            &mut uses.outputs
        } else {
            &mut uses.inputs
        };
        list.push((&file.name.0, size(file.size_in_bytes.or(file.size).unwrap_or(0.0), problems)?));
    }
    Ok(uses)
}
