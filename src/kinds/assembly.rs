//! Puts several files together: jobs from one, nodes from another. This is where the kind is decided.

use super::registry::{self, FORMATS};
use super::{Dataset, Kind, Simulable, Source, Subject};
use crate::model::units::counted;
use crate::model::{Allocation, Cluster, CompactSort, Error, Note, Result, Settings, Trace};
use crate::read::job_log::JobLog;
use crate::read::problems::Problems;
use crate::read::{Beginning, Format, Parsed, Part, assumed, hosts};
use crate::report::Tally;
use std::sync::Arc;

/// The files of one kind, while it puts them together.
#[derive(Default)]
pub struct Assembly {
    /// With their files' names. Where two disagree, the first stands.
    pub parts: Vec<(String, Part)>,
    /// Each file's name, format and first text.
    pub beginnings: Vec<(String, &'static Format, Beginning)>,
    pub sources: Vec<Source>,
    pub defaults: Settings,
    pub problems: Vec<Note>,
    pub tallies: Vec<Tally>,
    /// Where the files together make another kind than that of their formats.
    pub kind: Option<&'static dyn Kind>,
}

pub fn combine(mut files: Vec<Parsed>) -> Result<Dataset> {
    for (position, file) in files.iter().enumerate() {
        let clashes = |other: &&Parsed| !registry::go_together(other.format, file.format);
        if let Some(other) = files[..position].iter().find(clashes) {
            let (this, that) = (file.format.name, other.format.name);
            let advice = match this == that && registry::can_be_proposed(file.format) {
                true => "give the changed one with --proposed, or drop it on the page afterwards",
                false => "open one of them",
            };
            let cause = format!(
                "this file ({this}) does not combine with {} ({that}); {advice}",
                other.file
            );
            return Err(Error::input(cause).in_file(&file.file));
        }
    }
    // The order of the registry decides between files that disagree, not the order they were given in.
    files.sort_compactly_by_key(|file| {
        FORMATS.iter().position(|format| format.name == file.format.name)
    });
    let kind =
        registry::kind_of(files.first().ok_or_else(|| Error::usage("no file was given"))?.format);
    let (mut all, mut mappings) = (Assembly::default(), Vec::new());
    for Parsed { contents, file, format, beginning } in files {
        all.beginnings.push((file.clone(), format, beginning));
        all.sources.extend(contents.text.map(|text| Source { file: file.clone(), format, text }));
        all.defaults = contents.defaults.overlaid(&all.defaults);
        all.problems.extend(contents.problems);
        mappings.extend(contents.mapping);
        all.parts.push((file, contents.part));
    }
    let subject = kind.assemble(&mut all)?;
    let kind = all.kind.unwrap_or(kind);
    let Assembly { defaults, problems, tallies, sources, .. } = all;
    Ok(Dataset { defaults, problems, tallies, mappings, sources, ..Dataset::new(kind, subject) }
        .with_coverage())
}

impl Assembly {
    /// Takes the files of an accounting log out of the parts.
    pub fn take_job_logs(&mut self) -> Vec<(String, Arc<JobLog>)> {
        let logs = self.parts.extract_if(.., |(_, part)| matches!(part, Part::JobLog(_)));
        logs.filter_map(
            |(file, part)| if let Part::JobLog(log) = part { Some((file, log)) } else { None },
        )
        .collect()
    }

    /// Adds what was met while those files were joined. A line is only named if there is one file.
    pub fn note_of_logs(
        &mut self,
        logs: &[(String, Arc<JobLog>)],
        problems: Problems,
    ) -> Result<()> {
        for note in problems.finish(true, "jobs")? {
            self.problems.push(match logs {
                [(file, _)] => Note { file: Some(file.clone()), ..note },
                _ => Note { line: None, ..note },
            });
        }
        Ok(())
    }

    /// Makes one subject of the jobs, nodes or record among the parts. Jobs without nodes get assumed ones.
    pub fn subject(&mut self) -> Result<Subject> {
        let (mut jobs, mut nodes) = (None, None);
        for (_, part) in self.parts.drain(..) {
            match part {
                Part::Jobs { trace, policy, cluster } => {
                    (jobs, nodes) = (jobs.or(Some((trace, Ok(policy)))), nodes.or(cluster))
                }
                Part::Log { trace, obstacle, tally } => {
                    jobs = jobs.or(Some((trace, Err(obstacle))));
                    self.tallies.insert(0, tally);
                }
                Part::Nodes(cluster) => nodes = nodes.or(Some(Arc::new(cluster))),
                Part::Record(record) => return Ok(Subject::Record(record, None)),
                _ => {}
            }
        }
        let Some((mut trace, policy)) = jobs else { return Ok(Subject::Machines(nodes)) };
        place_history(&mut trace, nodes.as_deref(), &mut self.problems)?;
        let policy = match policy {
            Ok(policy) => policy,
            Err(obstacle) => return Ok(Subject::Log { trace, cluster: nodes, obstacle }),
        };
        if let Some(cluster) = &nodes {
            ignore_unstated(&mut trace, cluster, &mut self.problems);
        }
        let cluster = nodes.unwrap_or_else(|| Arc::new(assume_cluster(&trace, &mut self.problems)));
        Ok(Subject::Simulable(Simulable { trace, cluster, policy, caveat: None }))
    }
}

fn assume_cluster(trace: &Trace, problems: &mut Vec<Note>) -> Cluster {
    let cluster = assumed::cluster(&trace.workload);
    problems.push(assumed::note(&cluster));
    cluster
}

/// A history that names all its nodes is put on them; any other is left unplaced.
fn place_history(
    trace: &mut Trace,
    cluster: Option<&Cluster>,
    problems: &mut Vec<Note>,
) -> Result<()> {
    let (Some(run), false) = (&mut trace.recorded, trace.hosts.is_empty()) else {
        return Ok(());
    };
    let (Some(cluster), true) = (cluster, run.is_placed()) else {
        Arc::make_mut(run)
            .allocations
            .iter_mut()
            .for_each(|part| *part = part.on(Allocation::UNKNOWN_NODE));
        return Ok(());
    };
    let whole = hosts::place(Arc::make_mut(run), &trace.hosts, cluster)?;
    if let Some(first) = whole.nodes.get(cluster.nodes.len()) {
        let nodes = counted((whole.nodes.len() - cluster.nodes.len()) as f64, "node");
        problems.push(Note::new("unlisted-nodes", format!("the history uses {nodes} missing from the node list, such as {}; simulations go without", first.name)));
    }
    trace.recorded_on = Some(Arc::new(whole));
    Ok(())
}

/// A node list without a memory or CPU column would otherwise fit no job.
fn ignore_unstated(trace: &mut Trace, cluster: &Cluster, problems: &mut Vec<Note>) {
    let [no_cpu, no_memory, _] = cluster.capacity().map(|total| total == 0);
    let shapes = &trace.workload.shapes;
    let unmet = [
        ("CPUs", no_cpu && shapes.iter().any(|s| s.cpu_milli > 0)),
        ("memory", no_memory && shapes.iter().any(|s| s.memory_mib > 0)),
    ];
    for (resource, _) in unmet.into_iter().filter(|unmet| unmet.1) {
        problems.push(Note::new(
            "unstated-resource",
            format!("the nodes state no {resource}, so what the jobs ask of that is ignored"),
        ));
        for shape in &mut Arc::make_mut(&mut trace.workload).shapes {
            (shape.cpu_milli, shape.memory_mib) = (
                if no_cpu { 0 } else { shape.cpu_milli },
                if no_memory { 0 } else { shape.memory_mib },
            );
        }
    }
}
