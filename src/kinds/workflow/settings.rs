//! What-ifs on a workflow: its model and its virtual machines.

use super::policy::{BUDGET, DEADLINE, TIME_WEIGHT};
use crate::model::workflow::{MAX_VMS, Vm, Workflow};
use crate::model::{
    Cluster, Error, Machine, NodeGroup, Param, ParamKind, Result, Settings, param, unknown_name,
};
use crate::what_if::hardware::{COUNT, GroupEditor};

const ABOVE_ZERO: ParamKind = ParamKind::Number { min: 1e-6, max: 1e15 };
const FROM_ZERO: ParamKind = ParamKind::Number { min: 0.0, max: 1e15 };

#[rustfmt::skip]
mod table {
    use super::*;

    pub const MODEL: Param = param("model", "Transfer model", "wf-gpu: a VM is busy while it reads and writes, in whole slots. classic: transfers overlap with computing.", ParamKind::Choice(&["wf-gpu", "classic"]), "");
    pub const NOISE: Param = param("noise", "Run-time noise", "Tasks take about this part more or less than planned, such as 0.2. It shows how brittle a plan is.", ParamKind::Number { min: 0.0, max: 2.0 }, "0");
    pub const SIZE_SCALE: Param = param("size_scale", "File size factor", "Multiplies every file's size: 1000 if the input counts in KB.", ParamKind::Number { min: 1e-6, max: 1e9 }, "1");
    pub const ALL_LINKS: Param = param("bandwidth", "Bandwidth of all links", "In MB/s, or in the instance's own units.", ABOVE_ZERO, "");

    pub const SPEED: Param = param("speed", "CPU speed", "A task's CPU time is divided by this.", ParamKind::Number { min: 1e-6, max: 1e9 }, "");
    pub const GPU_SPEED: Param = param("gpu_speed", "GPU speed", "A task's GPU time is divided by this; 0 means no GPU.", ParamKind::Number { min: 0.0, max: 1e9 }, "");
    pub const BANDWIDTH: Param = param("bandwidth", "Bandwidth", "Of all its links, in MB/s or the instance's own units. It shows the best that the input states.", ABOVE_ZERO, "");
    pub const PRICE: Param = param("price", "Price", "For each second, or slot, that it is busy.", FROM_ZERO, "");
    pub const STORAGE: Param = param("storage", "Storage", "In MB or the instance's own units. An excess is pointed out.", FROM_ZERO, "");
}
pub use table::*;

pub const TERMS: &[Param] = &[MODEL, NOISE, SIZE_SCALE];

pub fn adjusted(workflow: &Workflow, settings: &Settings, seed: u64) -> Workflow {
    let model = settings.text(&MODEL);
    Workflow {
        dag: workflow.dag.clone(),
        blocking: if model.is_empty() { workflow.blocking } else { model == "wf-gpu" },
        size_scale: settings.number(&SIZE_SCALE),
        deadline: settings.optional(&DEADLINE),
        budget: settings.optional(&BUDGET),
        time_weight: settings.number(&TIME_WEIGHT),
        noise: settings.number(&NOISE),
        seed,
    }
}

/// A VM as the settings that would give it.
fn vm_settings(vm: &Vm) -> Settings {
    let speed = |slowdown: f64| if slowdown > 0.0 { (1e6 / slowdown).round() / 1e6 } else { 0.0 };
    let mut values = Settings::default();
    values.set(SPEED.key, speed(vm.cpu_slowdown));
    values.set(GPU_SPEED.key, speed(vm.gpu_slowdown));
    values.set(BANDWIDTH.key, vm.bandwidth.unwrap_or(vm.best_link()));
    values.set(PRICE.key, vm.price);
    values.set(STORAGE.key, vm.storage.map(|storage| storage.to_string()).unwrap_or_default());
    values
}

fn edit_vm(group: &mut NodeGroup, edit: &Settings) {
    let Machine::Vm(vm) = std::mem::take(&mut group.machine) else { return };
    let slowdown =
        |param| edit.optional(param).map(|speed| if speed > 0.0 { 1.0 / speed } else { 0.0 });
    let vm = Vm {
        cpu_slowdown: slowdown(&SPEED).unwrap_or(vm.cpu_slowdown),
        gpu_slowdown: slowdown(&GPU_SPEED).unwrap_or(vm.gpu_slowdown),
        bandwidth: edit.optional(&BANDWIDTH).or(vm.bandwidth),
        price: edit.optional(&PRICE).unwrap_or(vm.price),
        storage: edit.optional(&STORAGE).or(vm.storage),
        ..vm
    };
    *group = vm.into_group(std::mem::take(&mut group.name));
}

const COPIES: Param = Param { label: "Copies", help: "How many such VMs there are.", ..COUNT };

pub const VMS: GroupEditor = GroupEditor {
    params: &[COPIES, SPEED, GPU_SPEED, BANDWIDTH, PRICE, STORAGE],
    values: |group| group.vm().map(vm_settings).unwrap_or_default(),
    edit_all: edit_links,
    edit: edit_vms,
};

fn edit_links(cluster: &mut Cluster, settings: &Settings) {
    let Some(bandwidth) = settings.optional(&ALL_LINKS) else { return };
    for group in &mut cluster.groups {
        if let Machine::Vm(vm) = &mut group.machine {
            vm.links = vec![bandwidth];
        }
    }
}

/// A new name with a speed adds a VM, with the price and links of the first.
fn edit_vms(cluster: &mut Cluster, name: &str, edit: &Settings) -> Result<()> {
    let known = cluster.groups.iter().position(|group| group.name == name);
    if known.is_none() && edit.optional(&SPEED).is_none() {
        return Err(unknown_name(
            "VM",
            name,
            cluster.groups.iter().map(|group| group.name.as_str()),
        ));
    }
    let first = cluster.groups[0].vm().cloned().unwrap_or_default();
    let new = Vm { price: first.price, ..Vm::of_speed(1.0, first.best_link()) };
    let position = known.unwrap_or_else(|| cluster.add_group(new.into_group(name.to_owned())));
    edit_vm(&mut cluster.groups[position], edit);
    if let Some(count) = edit.optional(&COUNT).or(known.is_none().then_some(1.0)) {
        cluster.resize_group(position, count as usize);
    }
    match cluster.nodes.len() {
        ..=MAX_VMS => Ok(()),
        _ => Err(Error::usage(format!("a workflow may have {MAX_VMS} VMs at most"))),
    }
}
