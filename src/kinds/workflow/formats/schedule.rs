//! A workflow's schedule as Wf-GPU prints it, one virtual machine to a line:
//! `ID: 0 Name: hasGpu: True: t1 onGPU: False ( 0,621 ) ...`. Both ends of an interval are inclusive.

use crate::model::workflow::Locations;
use crate::model::{
    Allocation, Attempt, Clock, Cluster, Error, NewJob, NodeGroup, Outcome, Result, Shape, Span,
    Time, TraceBuilder, Via, WHOLE_GPU,
};
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Contents, Format, Part, Reader, Role};
use std::sync::Arc;

pub const FORMAT: Format = Format {
    name: "vm-schedule",
    about: "A workflow's schedule on CPU and GPU virtual machines, as Wf-GPU prints it",
    role: Role::One("schedule"),
    readers: &[Reader::Lines { matches, read }],
};

pub const RESULTS: Format = Format {
    name: "vm-results",
    about: "The locations of a workflow's files, with the schedule if it is there too",
    role: Role::One("locations"),
    readers: &[Reader::Lines { matches: |line| location(line).is_some(), read }],
};

/// `file: 12 VM: 1`; the VM is -1 for a file that is there from the start.
fn location(line: &str) -> Option<(usize, Option<usize>)> {
    let mut words = line.split_whitespace();
    let mut after = |label: &str| {
        words.next().filter(|word| word.eq_ignore_ascii_case(label)).and(words.next())
    };
    let (file, vm) = (after("file:")?.parse().ok()?, after("vm:")?.parse::<i64>().ok()?);
    Some((file, vm.try_into().ok()))
}

struct Task<'a> {
    name: &'a str,
    on_gpu: bool,
    span: Span,
}

fn matches(line: &str) -> bool {
    let starts = line.trim_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case("id:"));
    starts && line.to_ascii_lowercase().contains("hasgpu:")
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut trace, mut cluster) = (TraceBuilder::default(), Cluster::default());
    let (mut problems, mut locations) = (Problems::default(), Locations::default());
    (trace.clock, trace.lacks_waits) = (Clock::Slots, true);
    lines.each(&mut problems, |line, number, problems| {
        if !matches(line) {
            locations.files.extend(location(line).and_then(|(file, vm)| Some((file, vm?))));
            return Ok(());
        }
        let (id, name, has_gpu, tasks) = machine(line)?;
        if cluster.nodes.iter().any(|node| node.name == name) {
            problems.count(
                "repeated-machine",
                "machine",
                "skipped: listed again, as if in a second schedule",
                number,
            );
            return Ok(());
        }
        let node = cluster.add_node(name, NodeGroup::new(1000, 0, has_gpu.into(), ""))?;
        locations.vm_numbers.push(id.parse().unwrap_or(node));
        for Task { name, on_gpu, span } in tasks {
            let shape = Shape::cpu_only(1000, 0).with_gpus(on_gpu.into(), WHOLE_GPU);
            let held = Allocation::new(node, 1000, 0).with_gpus(shape.gpus, shape.gpu_milli);
            let job =
                trace.push(NewJob { name, runtime: span.length(), ..NewJob::default() }, shape);
            // The text does not say when a task became ready, so no wait is claimed.
            trace.recorded.push(
                Attempt::new(job, span.from, span, Outcome::Completed, Via::Recorded),
                &[held],
            );
        }
        Ok(())
    })?;
    let problems = problems.finish(!trace.is_empty() || !locations.files.is_empty(), "tasks")?;
    let tasks = (!trace.is_empty()).then(|| (trace.finish(), Arc::new(cluster)));
    Ok(Contents::new(Part::Schedule(tasks, locations), problems))
}

/// A machine's id and name, whether it has a GPU, and its tasks.
fn machine(line: &str) -> Result<(&str, String, bool, Vec<Task<'_>>)> {
    let separators = |c: char| c.is_whitespace() || "():,".contains(c);
    let words: Vec<&str> = line.split(separators).filter(|word| !word.is_empty()).collect();
    let flag_at = words.iter().position(|word| word.eq_ignore_ascii_case("hasgpu")).unwrap_or(0);
    let ([_, id, _, label @ ..], [_, has_gpu, tasks @ ..]) = words.split_at(flag_at) else {
        return Err(Error::input(
            "expected \"ID: 0 Name: hasGpu: True:\" at the start of the line",
        ));
    };
    let name = format!("VM {id} {}", label.join(" ")).trim_end().to_owned();
    Ok((id, name, flag(has_gpu)?, tasks.chunks(5).map(task).collect::<Result<_>>()?))
}

fn task<'a>(words: &[&'a str]) -> Result<Task<'a>> {
    let refuse =
        || Error::input(format!("task {} is not \"NAME onGPU: True ( FIRST,LAST )\"", words[0]));
    let &[name, _, on_gpu, first, last] = words else { return Err(refuse()) };
    let slot = |text: &str| text.parse().ok().and_then(Time::checked).ok_or_else(refuse);
    let span = Span::new(slot(first)?, slot(last)? + Time::SECOND);
    if span.length() < Time::ZERO {
        return Err(Error::input(format!("task {name} ends before it starts")));
    }
    Ok(Task { name, on_gpu: flag(on_gpu)?, span })
}

fn flag(word: &str) -> Result<bool> {
    let flag = word.to_ascii_lowercase().parse();
    flag.map_err(|_| Error::input(format!("expected True or False, not \"{word}\"")))
}
