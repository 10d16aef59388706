//! Pegasus DAX 2 and 3. Edges come from `child` and `parent`; the counts in the root are not trusted.

use super::{INSTANCE, Uses, connect_files, instance, size, time_or_assumed};
use crate::model::workflow::{DagBuilder, Task};
use crate::model::{Clock, Error, Result};
use crate::read::Contents;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Format, Reader};
use serde::Deserialize;

pub const FORMAT: Format = Format {
    name: "dax",
    about: "A Pegasus workflow in DAX 2 or 3",
    role: INSTANCE,
    readers: &[Reader::Text { starts, read }],
};

fn starts(head: &str) -> Option<usize> {
    if !head.contains("<adag") {
        return None;
    }
    head.lines().position(|line| line.trim_start().starts_with('<'))
}

#[derive(Deserialize)]
struct Adag {
    #[serde(rename = "$value", default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    /// A sub-workflow counts as one task.
    #[serde(alias = "dax", alias = "dag")]
    Job(Job),
    Child(Link),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Job {
    #[serde(rename = "@id")]
    id: String,
    #[serde(rename = "@name", default)]
    name: String,
    #[serde(rename = "@runtime")]
    runtime: Option<f64>,
    #[serde(default)]
    uses: Vec<Use>,
    #[serde(default)]
    profile: Vec<Profile>,
}

#[derive(Deserialize)]
struct Use {
    #[serde(rename = "@file", alias = "@name")]
    file: String,
    #[serde(rename = "@link", default)]
    link: String,
    #[serde(rename = "@size", default)]
    size: f64,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "@key")]
    key: String,
    #[serde(rename = "$text", default)]
    value: String,
}

#[derive(Deserialize)]
struct Link {
    #[serde(rename = "@ref")]
    task: String,
    #[serde(default)]
    parent: Vec<Parent>,
}

/// Not a `Link`: a type that holds itself would let deep nesting overflow the stack.
#[derive(Deserialize)]
struct Parent {
    #[serde(rename = "@ref")]
    task: String,
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let adag: Adag = quick_xml::de::from_reader(lines.stream())
        .map_err(|error| Error::input(format!("the XML cannot be read: {error}")))?;
    let tasks = adag.parts.iter().filter(|part| matches!(part, Part::Job(_))).count();
    let (mut builder, mut problems, mut all_uses) =
        (DagBuilder::for_tasks(tasks), Problems::default(), Vec::with_capacity(tasks));
    for part in &adag.parts {
        let Part::Job(job) = part else { continue };
        let profiled = || {
            job.profile.iter().find(|profile| profile.key == "runtime")?.value.trim().parse().ok()
        };
        let cpu_time = time_or_assumed(job.runtime.or_else(profiled), &mut problems)?;
        builder.add_task(&job.id, &job.name, Task { cpu_time, ..Task::default() })?;
        let mut uses = Uses::default();
        for used in &job.uses {
            let file = (used.file.as_str(), size(used.size, &mut problems)?);
            uses.inputs.extend((used.link != "output").then_some(file));
            uses.outputs.extend(["output", "inout"].contains(&used.link.as_str()).then_some(file));
        }
        all_uses.push(uses);
    }
    for part in &adag.parts {
        let Part::Child(child) = part else { continue };
        child
            .parent
            .iter()
            .try_for_each(|parent| builder.link(&parent.task, &child.task).map(drop))?;
    }
    connect_files(&mut builder, all_uses);
    // The graph is built in the memory that the document gives up.
    drop(adag);
    instance(builder, Clock::Elapsed, None, problems)
}
