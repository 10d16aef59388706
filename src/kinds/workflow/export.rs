//! A schedule in the text form of Wf-GPU, whose intervals are whole slots with both ends inclusive.

use crate::export::Export;
use crate::model::workflow::name_in_schedule;
use crate::model::{Result, RunData, Time};
use std::io::Write;

pub const EXPORT: Export = Export {
    name: "schedule",
    about: "A workflow's schedule as Wf-GPU prints it, with the files' locations",
    extension: "txt",
    applies: |replay| !replay.run.attempts.is_empty(),
    write,
};

fn write(RunData { workload, cluster, run }: &RunData, out: &mut dyn Write) -> Result<()> {
    let flag = |set: bool| if set { "True" } else { "False" };
    let slot = |time: Time| time.as_seconds().round() as i64;
    let mut by_vm = vec![Vec::new(); cluster.nodes.len()];
    (0..run.attempts.len())
        .for_each(|index| by_vm[run.allocations_of(index)[0].node()].push(index));
    for (vm, attempts) in by_vm.into_iter().enumerate() {
        write!(out, "ID: {vm} Name: hasGpu: {}:", flag(cluster.hardware(vm).gpus > 0))?;
        for index in attempts {
            let (attempt, on_gpu) = (&run.attempts[index], run.amounts_of(index)[2] > 0);
            let name = name_in_schedule(workload.name(attempt.job));
            write!(
                out,
                " {name} onGPU: {} ( {},{} )",
                flag(on_gpu),
                slot(attempt.start),
                slot(attempt.end) - 1
            )?;
        }
        writeln!(out)?;
    }
    let located = workload
        .workflow()
        .into_iter()
        .filter(|workflow| workflow.blocking && !run.annex.workflow().stores_are_guessed);
    for (position, file) in located.flat_map(|workflow| workflow.dag.files.iter().enumerate()) {
        writeln!(
            out,
            "file: {position} VM: {}",
            file.writer.map_or(-1, |writer| run.annex.workflow().stores[writer] as i64)
        )?;
    }
    Ok(())
}
