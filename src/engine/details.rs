//! Cards: the facts about one job, node or range.

use super::run_view::RunView;
use crate::analysis::figures;
use crate::model::columns;
use crate::model::units::{self, capitalised, counted};
use crate::model::{JobColumn, JobId, JobRow, RunData, Span, Time, Via};
use crate::protocol::{Card, Identity, Selection};
use crate::report::{Mark, TrackIx};
use std::collections::BTreeMap;

/// The most nodes, jobs or attempts that a card lists.
const LISTED: usize = 6;

type Facts = Vec<(String, String)>;

#[inline(never)]
pub fn describe(view: &RunView, selection: Selection, time: Time) -> Option<Card> {
    match selection {
        Selection::Job(job) => job_card(view, job),
        Selection::Node(node) => node_card(view, node as usize, time),
        Selection::Range(span) => Some(range_card(&view.replay, span)),
    }
}

/// The job whose bar is nearest to the middle of `near`, or else the node.
#[inline(never)]
pub fn probe(view: &RunView, track: TrackIx, near: Span, at: f32) -> Option<Card> {
    let time = near.from + near.length().scaled(0.5);
    let bars = view
        .timeline
        .bars(track, near)
        .filter(|(_, _, band)| (band.offset..=band.offset + band.size).contains(&at));
    let distance = |span: &Span| (span.from - time).max(time - span.to + Time(1)).max(Time::ZERO);
    match bars.min_by_key(|(_, span, _)| distance(span)) {
        Some((attempt, ..)) => job_card(view, view.replay.run.attempts[attempt].job),
        None => node_card(view, view.timeline.row_of(track)?, time),
    }
}

/// The job of that name, or else the first whose name, user or other category contains it.
#[inline(never)]
pub fn find(view: &RunView, text: &str) -> Option<Card> {
    let (data, text) = (&view.replay, text.trim());
    let exact = data.workload.ids().find(|&job| data.workload.name(job).eq_ignore_ascii_case(text));
    let partial = || {
        let names = categories(data);
        let holds = |job, column: &JobColumn| {
            column.text(data.request_row(job)).is_some_and(|name| name.contains(text))
        };
        data.workload
            .ids()
            .find(|&job| holds(job, &columns::ID) || names.iter().any(|column| holds(job, column)))
    };
    job_card(view, exact.or_else(partial)?)
}

#[inline(never)]
pub fn locate(view: &RunView, identity: &Identity) -> Option<Card> {
    match identity {
        Identity::Job { name, row } => {
            let workload = &view.replay.workload;
            let namesakes = workload.ids().filter(|&job| workload.name(job) == name);
            job_card(view, namesakes.min_by_key(|&job| workload[job].row != *row)?)
        }
        Identity::Node(name) => {
            let node = view.timeline.rows.iter().position(|row| row.name == *name)?;
            node_card(view, node, Time::ZERO)
        }
    }
}

/// The user, and the other names that a job is submitted under.
fn categories(data: &RunData) -> Vec<JobColumn> {
    data.workload.columns().into_iter().filter(JobColumn::is_of_request).collect()
}

fn listed(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        items[LISTED - 1] = format!("and {} more", items.len() - LISTED + 1);
        items.truncate(LISTED);
    }
    items.join(", ")
}

fn job_card(view: &RunView, job: JobId) -> Option<Card> {
    let RunData { workload, run, cluster } = &view.replay;
    let (details, clock) = (workload.jobs.get(job.index())?, workload.clock);
    let mut facts = Facts::new();
    let mut add = |label: &str, value: String| {
        facts.extend((!value.is_empty()).then(|| (label.to_owned(), value)))
    };
    let row = view.replay.request_row(job);
    for column in categories(&view.replay).iter().chain(&workload.column(columns::ASKS.key)) {
        add(&capitalised(column.label), column.describe(row));
    }
    let ended = JobRow { tries: view.replay.tries()[job.index()], ..row };
    add("State", ended.state().word().into());
    let parents: Vec<JobId> =
        workload.dependencies.iter().filter(|edge| edge.1 == job).map(|edge| edge.0).collect();
    let children: Vec<JobId> = workload.children(job).collect();
    let names =
        |jobs: &[JobId]| listed(jobs.iter().map(|&job| workload.name(job).to_owned()).collect());
    add("Parents", names(&parents));
    add("Children", names(&children));
    if view.panels.critical.get(job.index()) == Some(&true) {
        add("Critical", "any delay here delays the end".into());
    }
    if details.estimate > details.runtime {
        add("Time limit", clock.length(details.estimate));
    }
    if !workload.lacks_waits {
        add("Submitted", clock.instant(details.submit));
    }
    let attempts: Vec<usize> =
        (0..run.attempts.len()).filter(|&index| run.attempts[index].job == job).collect();
    for &index in attempts.iter().rev().take(LISTED).rev() {
        let attempt = &run.attempts[index];
        if workload.has_waits() {
            if attempt.queued > details.submit {
                add("Eligible", clock.instant(attempt.queued));
            }
            add("Waited", clock.length(attempt.wait()));
        }
        if clock.is_time() {
            let how = match attempt.via {
                Via::Backfilled => ", ahead of an earlier job",
                Via::Planned => ", as booked",
                Via::Recorded | Via::InOrder => "",
            };
            add("Started", clock.instant(attempt.start) + how);
            add(
                "Ran",
                format!(
                    "{}, {}",
                    clock.length(attempt.span().length()),
                    attempt.outcome.describe()
                ),
            );
        }

        let [read, compute, write] = run.phases_of(index).map(|phase| phase.length());
        if read + write > Time::ZERO {
            for (label, time) in [("Reading", read), ("Computing", compute), ("Writing", write)] {
                add(label, clock.length(time));
            }
        }
        for (label, value) in view.kind.facts(&view.replay, index) {
            add(label, value);
        }
        let parts = if cluster.count_only { &[] } else { run.allocations_of(index) };
        let places = parts.iter().filter_map(|part| {
            let devices: Vec<String> =
                part.device_list().map(|device| device.to_string()).collect();
            let slices = match part.slices {
                0 => String::new(),
                mask => format!(", MIG slices {} to {}", mask.trailing_zeros(), mask.ilog2()),
            };
            let gpus = if devices.is_empty() {
                String::new()
            } else {
                format!(" (GPU {}{slices})", devices.join(" "))
            };
            Some(cluster.nodes.get(part.node())?.name.clone() + &gpus)
        });
        add("On", listed(places.collect()));
    }
    let left = run.unstarted.iter().find(|left| left.job == job);
    if let Some(left) = left {
        add("Never started", left.fate.describe().to_owned());
    }
    view.put_in_future_tense(job, &mut facts);
    let bars = attempts.iter().flat_map(|&index| marks(view, index));
    let spans = attempts
        .iter()
        .map(|&index| Span::new(run.attempts[index].queued, run.attempts[index].end));
    let span = spans.chain(left.map(|left| left.span)).reduce(Span::union);
    Some(Card {
        selection: Selection::Job(job),
        identity: Some(Identity::Job { name: workload.name(job).to_owned(), row: details.row }),
        title: format!("{} {}", capitalised(workload.job_noun), workload.name(job)),
        arrows: arrows(view, job, &parents, &children),
        facts,
        span,
        marks: bars.collect(),
    })
}

fn marks(view: &RunView, attempt: usize) -> impl Iterator<Item = Mark> {
    let span = view.replay.run.attempts[attempt].span();
    view.timeline.bands_of(attempt).into_iter().map(move |band| Mark {
        band,
        span,
        text: String::new(),
        on_light: false,
    })
}

fn node_card(view: &RunView, node: usize, time: Time) -> Option<Card> {
    let RunData { workload, run, cluster } = &view.replay;
    let row = view.timeline.rows.get(node).filter(|row| row.counted_units == 0)?;
    let free = &view.nodes_at(time)[node];
    let mut room = vec![counted(free.free_cpu_milli as f64 / 1000.0, "CPU")];
    room.extend(row.has_memory.then(|| units::mebibytes(free.free_memory_mib as f64)));
    room.extend((row.gpus > 0).then(|| {
        format!(
            "{} ({} whole)",
            counted(free.free_gpu_milli() as f64 / 1000.0, "GPU"),
            free.idle_gpus()
        )
    }));
    let is_here =
        |&attempt: &usize| run.allocations_of(attempt).iter().any(|part| part.node() == node);
    let jobs: Vec<String> = view
        .activity
        .running_at(time)
        .filter(is_here)
        .map(|a| workload.name(run.attempts[a].job).to_owned())
        .collect();
    let mut stranded = BTreeMap::<&str, Vec<String>>::new();
    for device in 0..free.gpus.len() {
        let reason =
            view.panels.typical.as_ref().and_then(|typical| typical.stranding(free, device));
        if let Some(reason) = reason {
            stranded.entry(reason).or_default().push(device.to_string());
        }
    }
    let stranded: Vec<String> = stranded
        .iter()
        .map(|(reason, devices)| format!("GPU {}: {reason}", devices.join(" ")))
        .collect();
    let lives = run.lives().iter().filter(|life| life.node == node);
    let life = lives.clone().rfind(|life| life.queued <= time).or(lives.clone().next());
    let waited = life.map(|life| life.span.from - life.queued).filter(|&wait| wait > Time::ZERO);
    let facts = [
        ("Hardware", cluster.hardware(node).describe()),
        ("At", if run.attempts.is_empty() { String::new() } else { workload.clock.instant(time) }),
        (
            "Free",
            if free.up {
                room.join(", ")
            } else {
                "nothing: it is away, or takes no new jobs".into()
            },
        ),
        ("Waited", waited.map(|wait| workload.clock.length(wait)).unwrap_or_default()),
        (
            "Connected",
            life.map(|life| {
                format!(
                    "{}, {}",
                    workload.clock.length(life.span.length()),
                    life.departure.describe()
                )
            })
            .unwrap_or_default(),
        ),
        ("Stranded", stranded.join("; ")),
        ("Running", listed(jobs)),
    ];
    let facts = facts
        .into_iter()
        .filter(|fact| !fact.1.is_empty())
        .map(|(label, value)| (label.to_owned(), value))
        .collect();
    Some(Card {
        selection: Selection::Node(node as u32),
        identity: Some(Identity::Node(row.name.clone())),
        title: row.name.clone(),
        facts,
        span: None,
        marks: Vec::new(),
        arrows: Vec::new(),
    })
}

fn range_card(replay: &RunData, span: Span) -> Card {
    let clock = replay.workload.clock;
    let mut facts =
        vec![("From".into(), clock.instant(span.from)), ("To".into(), clock.instant(span.to))];
    if !replay.run.attempts.is_empty() {
        facts.extend(
            figures::range_figures(replay, span)
                .into_iter()
                .map(|figure| (figure.label, figure.unit.format(figure.value))),
        );
    }
    let title = format!("Range of {}", clock.length(span.length()));
    Card {
        selection: Selection::Range(span),
        identity: None,
        title,
        facts,
        span: Some(span),
        marks: Vec::new(),
        arrows: Vec::new(),
    }
}

/// From a job's parents to it, and on to its children.
fn arrows(view: &RunView, job: JobId, parents: &[JobId], children: &[JobId]) -> Vec<[Mark; 2]> {
    const MOST_ARROWS: usize = 100;
    if parents.is_empty() && children.is_empty() {
        return Vec::new();
    }
    let tries = view.replay.tries();
    let bar = |job: JobId| marks(view, tries[job.index()].last?).next();
    let into = parents.iter().take(MOST_ARROWS).map(|&parent| (parent, job));
    let out = children.iter().take(MOST_ARROWS).map(|&child| (job, child));
    into.chain(out).filter_map(|(from, to)| Some([bar(from)?, bar(to)?])).collect()
}
