//! A Wf-GPU instance (`.dag`): counts, then a line for each task and file, then the VMs.
//! A task depends on the first writer of each file that it reads.

use super::{INSTANCE, instance, kind_of, size, time};
use crate::model::workflow::{DagBuilder, File, MAX_VMS, Task, Vm};
use crate::model::{Clock, Error, Result};
use crate::read::Contents;
use crate::read::lines::Lines;
use crate::read::problems::Problems;
use crate::read::{Format, Reader};

pub const FORMAT: Format = Format {
    name: "wf-gpu-dag",
    about: "A Wf-GPU instance: tasks with CPU and GPU times, files, and VMs with prices",
    role: INSTANCE,
    readers: &[Reader::Text { starts, read }],
};

/// A line's words, and its comment.
fn split(line: &str) -> (Vec<&str>, &str) {
    let (words, comment) = line.split_once('%').unwrap_or((line, ""));
    (words.split_whitespace().collect(), comment)
}

fn is_number(word: &&str) -> bool {
    word.parse::<f64>().is_ok()
}

/// A line of counts, and after it a name with numbers. The older layout begins so too.
fn starts(head: &str) -> Option<usize> {
    let lines: Vec<_> = head
        .lines()
        .map(|line| split(line).0)
        .enumerate()
        .filter(|line| !line.1.is_empty())
        .take(60)
        .collect();
    let begins = |pair: &&[(usize, Vec<&str>)]| {
        let (counts, next) = (&pair[0].1, &pair[1].1);
        let is_task = counts.len() == 3 && next.len() >= 5 && next[1..].iter().all(is_number);
        (3..=5).contains(&counts.len())
            && counts.iter().all(|word| word.parse::<u32>().is_ok())
            && (is_task || (!is_number(&next[0]) && next.last().is_some_and(is_number)))
    };
    lines.windows(2).find(begins).map(|pair| pair[0].0)
}

/// The numbers of one line.
struct Numbers<'a>(std::slice::Iter<'a, &'a str>);

impl Numbers<'_> {
    fn next(&mut self) -> Result<f64> {
        let word = self.0.next().ok_or_else(|| Error::input("the line ends too early"))?;
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| Error::input(format!("\"{word}\" is not a number")))
    }

    /// A count, and then so many positions below `bound`.
    fn list(&mut self, bound: usize, what: &str) -> Result<Vec<usize>> {
        let mut list = Vec::new();
        for _ in 0..self.next()? as usize {
            let position = self.next()?;
            if position.fract() != 0.0 || !(0.0..bound as f64).contains(&position) {
                return Err(Error::input(format!(
                    "there is no {what} {position}; the first line counts {bound}"
                )));
            }
            list.push(position as usize);
        }
        Ok(list)
    }
}

#[derive(Default)]
struct Instance {
    /// Tasks, files and VMs.
    counts: Option<[usize; 3]>,
    builder: DagBuilder,
    is_static: Vec<bool>,
    /// CPU slowdowns, GPU slowdowns, storage, prices, and then the bandwidth from each VM.
    rows: Vec<Vec<f64>>,
}

fn older_layout() -> Error {
    Error::input(
        "this .dag has the older layout, without GPU times or VMs. The one that is read begins with \
         three counts (tasks, files, VMs), and then a line for each task",
    )
}

impl Instance {
    fn read_line(&mut self, line: &str, problems: &mut Problems) -> Result<()> {
        let (words, comment) = split(line);
        let Some((name, rest)) = words.split_first() else { return Ok(()) };
        let mut numbers = Numbers(rest.iter());
        let Some([tasks, files, vms]) = self.counts else {
            let counts: Vec<usize> = words.iter().filter_map(|word| word.parse().ok()).collect();
            self.counts = Some(counts.try_into().map_err(|_| older_layout())?);
            return Ok(());
        };
        if self.builder.dag.tasks.len() < tasks {
            if self.builder.dag.tasks.is_empty() && (rest.len() < 4 || !rest.iter().all(is_number))
            {
                return Err(older_layout());
            }
            let task = Task {
                cpu_time: time(numbers.next()?, problems)?,
                gpu_time: time(numbers.next()?, problems)?,
                inputs: numbers.list(files, "file")?,
                outputs: numbers.list(files, "file")?,
                times: Vec::new(),
            };
            let kind = comment.rsplit(':').next().map(str::trim).filter(|kind| !kind.is_empty());
            self.builder.add_task(name, kind.unwrap_or(kind_of(name)), task)?;
        } else if self.is_static.len() < files {
            let (size, is_static) = (size(numbers.next()?, problems)?, numbers.next()? != 0.0);
            let holders = if is_static { numbers.list(vms, "VM")? } else { Vec::new() };
            self.builder.dag.files.push(File { size, writer: None, holders });
            self.is_static.push(is_static);
        } else if self.rows.len() < 4 + vms {
            let mut numbers = Numbers(words.iter());
            let row: Vec<f64> = words.iter().map(|_| numbers.next()).collect::<Result<_>>()?;
            let is_needed = |vm| {
                self.rows.is_empty() || self.rows.len().checked_sub(4).is_some_and(|own| own != vm)
            };
            if row.len() != vms {
                return Err(Error::input(format!("expected a number for each of the {vms} VMs")));
            }
            if (0..vms)
                .any(|vm| !(if is_needed(vm) { 1e-9 } else { 0.0 }..=1e18).contains(&row[vm]))
            {
                return Err(Error::input(
                    "CPU slowdowns and bandwidths must be above 0, and nothing below it",
                ));
            }
            self.rows.push(row);
        }
        Ok(())
    }

    fn connect(&mut self, problems: &mut Problems) {
        let DagBuilder { dag, edges, .. } = &mut self.builder;
        for (position, task) in dag.tasks.iter().enumerate() {
            for &file in task.outputs.iter().filter(|&&file| !self.is_static[file]) {
                dag.files[file].writer.get_or_insert(position);
            }
        }
        for (position, task) in dag.tasks.iter().enumerate() {
            for &file in task.inputs.iter().filter(|&&file| !self.is_static[file]) {
                match dag.files[file].writer {
                    Some(writer) => edges.push((writer, position)),
                    None => problems.count(
                        "unwritten-input",
                        "input",
                        "written by no task, taken to be on every VM",
                        0,
                    ),
                }
            }
        }
    }
}

fn read(lines: &mut Lines) -> Result<Contents> {
    let (mut file, mut problems) = (Instance::default(), Problems::default());
    lines.each_or_fail(&mut problems, |line, problems| file.read_line(line, problems))?;
    let [.., count] = file.counts.unwrap_or_default();
    if !(1..=MAX_VMS).contains(&count) {
        return Err(Error::input(format!(
            "an instance needs from 1 to {MAX_VMS} VMs, not {count}"
        )));
    }
    if file.rows.len() < 4 + count {
        return Err(Error::input(
            "the file ends before its VMs and their bandwidths are all given",
        ));
    }
    file.connect(&mut problems);
    let rows = &file.rows;
    let vm = |vm: usize| Vm {
        cpu_slowdown: rows[0][vm],
        gpu_slowdown: rows[1][vm],
        storage: Some(rows[2][vm]),
        price: rows[3][vm],
        // A lone VM states no link, and a copy of it would need one.
        links: if count == 1 { vec![1.0] } else { rows[4 + vm].clone() },
        ..Vm::default()
    };
    let cluster = Vm::cluster((0..count).map(vm));
    instance(file.builder, Clock::Slots, Some(cluster), problems)
}
