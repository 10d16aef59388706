//! The ways to colour a run's jobs, and what each colour means.

use crate::formula::quoted;
use crate::model::columns::{self, Values};
use crate::model::{CompactSort, InBatches, JobColumn, JobRow, Outcome, RunData, Time, Via};
use crate::report::{Colouring, Key, Rgb, palette};
use rustc_hash::FxHashMap;

/// The classes of a column of numbers are bounded by the values of about so many jobs.
const SAMPLED_JOBS: usize = 4096;
/// Seconds, to which the bounds of lengths of time are rounded up.
const ROUND_LENGTHS: [f64; 10] =
    [0.0, 1.0, 10.0, 60.0, 600.0, 3600.0, 14_400.0, 43_200.0, 86_400.0, 604_800.0];

#[derive(Default)]
pub struct Legend {
    pub keys: Vec<Key>,
    /// By job, where a column decides the colour.
    pub colours: Vec<Rgb>,
}

/// The kind's own, and then one for each column that those do not show, with their names.
pub fn colourings(replay: &RunData, own: &[Colouring]) -> Vec<(Colouring, String)> {
    let label = |colouring: &Colouring| match colouring {
        Colouring::User => replay.workload.user_label.to_lowercase(),
        other => other.label().to_owned(),
    };
    let is_further = |column: &JobColumn| {
        let is_own = |colouring: &Colouring| colouring.column() == Some(column.key);
        !matches!(column.values, Values::Summary { .. })
            && ![columns::ID.key, columns::USER.key].contains(&column.key)
            && !own.iter().any(is_own)
    };
    let mut further: Vec<JobColumn> =
        replay.workload.columns().into_iter().filter(is_further).collect();
    further.sort_compactly_by_key(|column| !column.is_of_request());
    let by_column = further.into_iter().filter_map(|column| {
        Some((Colouring::Column(column.key.try_into().ok()?), column.label.into()))
    });
    own.iter().map(|colouring| (*colouring, label(colouring))).chain(by_column).collect()
}

impl Legend {
    /// `used` are positions among the colouring's classes.
    pub fn of_classes(colouring: Colouring, used: Vec<usize>) -> Legend {
        let key = |class: usize| {
            let (name, colour) = colouring.classes()[class];
            let filter = match colouring {
                Colouring::Wait => within("wait_s", &Colouring::WAITS.map(Time::as_seconds), class),
                Colouring::Gpu => within(columns::GPUS.key, &[0.0, 0.999, 1.0], class),
                Colouring::State => match Via::ALL.get(class) {
                    Some(via) => of_completed(*via),
                    None => of_outcome(name),
                },
                _ => String::new(),
            };
            Key { name: name.into(), colour, filter }
        };
        Legend { keys: used.into_iter().map(key).collect(), colours: Vec::new() }
    }

    pub fn of_column(replay: &RunData, column: JobColumn) -> Legend {
        match column.values {
            _ if column.is_of_request() => {
                of_names(replay.workload.ids().map(|job| replay.request_row(job)), column)
            }
            Values::Category(_) | Values::Text(_) => of_names(replay.rows(), column),
            _ => of_numbers(replay, column),
        }
    }
}

/// The names with the most work each have a colour to themselves. The others share greyed ones, which
/// still tell neighbouring jobs apart. Work is as submitted, so that all runs of a log agree.
fn of_names<'a>(rows: impl Iterator<Item = JobRow<'a>>, column: JobColumn) -> Legend {
    let (mut positions, mut names) = (FxHashMap::default(), Vec::new());
    let mut of_job = Vec::with_capacity(rows.size_hint().0);
    rows.each_in_batches(|row| {
        let position =
            *positions.entry(column.text(row).unwrap_or_default()).or_insert_with_key(|name| {
                names.push((name.to_string(), 0.0));
                names.len() - 1
            });
        let (shape, length) = (row.shape(), row.data.workload[row.job].runtime.as_seconds());
        names[position].1 += length * shape.cpu_milli.max(1) as f64 * f64::from(shape.nodes);
        of_job.push(position as u32);
    });
    let mut colours: Vec<Rgb> =
        names.iter().map(|name| palette::of_name(&name.0).greyed()).collect();
    let mut ranked: Vec<usize> = (0..names.len()).collect();
    ranked.sort_compactly_by(|&a, &b| names[b].1.total_cmp(&names[a].1));
    let mut keys = Vec::new();
    for (&position, colour) in ranked.iter().zip(palette::CATEGORIES) {
        let name = &names[position].0;
        let filter = format!("{} == {}", column.key, quoted(name));
        keys.push(Key {
            name: if name.is_empty() { "none".into() } else { name.clone() },
            colour,
            filter,
        });
        colours[position] = colour;
    }
    if names.len() > keys.len() {
        let name = format!("{} more, greyed", names.len() - keys.len());
        let filter = Vec::from_iter(keys.iter().map(|key| key.filter.as_str())).join(" || ");
        keys.push(Key { name, colour: palette::GREY, filter: format!("!({filter})") });
    }
    Legend {
        keys,
        colours: of_job.into_iter().map(|position| colours[position as usize]).collect(),
    }
}

fn of_numbers(replay: &RunData, column: JobColumn) -> Legend {
    let values: Vec<f64> =
        replay.rows().map(|row| column.number(row).unwrap_or(f64::NAN)).collect();
    let bounds = bounds(&values, matches!(column.values, Values::Length(_)));
    // The scale is spread over however many classes there are.
    let colour =
        |class: usize| palette::SCALE[class * (palette::SCALE.len() - 1) / bounds.len().max(1)];
    let mut ranges = vec![None::<[f64; 2]>; bounds.len() + 1];
    let mut classify = |&value: &f64| {
        if value.is_nan() {
            return palette::GREY;
        }
        let class = bounds.partition_point(|&bound| bound < value);
        let [least, most] = ranges[class].unwrap_or([value; 2]);
        ranges[class] = Some([least.min(value), most.max(value)]);
        colour(class)
    };
    let colours: Vec<Rgb> = values.iter().map(&mut classify).collect();
    let clock = replay.workload.clock;
    let text = |value: f64| match column.values {
        Values::Number(unit, _) => unit.format(value),
        Values::Instant(_) => clock.instant(Time::from_seconds(value)),
        _ => clock.length(Time::from_seconds(value)),
    };
    let key = |(class, range): (usize, Option<[f64; 2]>)| {
        let [least, most] = range?;
        let name = match bounds.get(class) {
            _ if least == most => text(least),
            bound => format!("to {}", text(bound.copied().unwrap_or(most))),
        };
        Some(Key { name, colour: colour(class), filter: within(column.key, &bounds, class) })
    };
    let mut keys: Vec<Key> = ranges.into_iter().enumerate().filter_map(key).collect();
    keys.extend(colours.contains(&palette::GREY).then(|| Key::plain(("none", palette::GREY))));
    Legend { keys, colours }
}

/// The upper ends of all classes but the last: every value if there are few, and otherwise quantiles.
fn bounds(values: &[f64], are_lengths: bool) -> Vec<f64> {
    let sample = values.iter().step_by(values.len() / SAMPLED_JOBS + 1);
    let mut sample: Vec<f64> = sample.copied().filter(|value| !value.is_nan()).collect();
    sample.sort_compactly_by(f64::total_cmp);
    let (mut bounds, classes) = (sample.clone(), palette::SCALE.len());
    bounds.dedup();
    if bounds.len() <= classes {
        bounds.pop();
        return bounds;
    }
    let round = |value: f64| ROUND_LENGTHS.into_iter().find(|&round| are_lengths && round >= value);
    let quantiles = (1..classes).map(|step| sample[step * sample.len() / classes]);
    bounds = quantiles.map(|value| round(value).unwrap_or(value)).collect();
    bounds.dedup();
    bounds
}

/// The filter for the jobs that have attempts of this state; empty if no column tells them apart.
fn of_outcome(state: &str) -> String {
    match Outcome::ALL.into_iter().find(|outcome| outcome.describe() == state) {
        Some(outcome) if outcome.is_repeated() => format!("{} > 1", columns::ATTEMPTS.key),
        None | Some(Outcome::Suspended) => String::new(),
        Some(_) => format!("{} == {}", columns::OUTCOME.key, quoted(state)),
    }
}

fn of_completed(via: Via) -> String {
    let completed = of_outcome(Outcome::Completed.describe());
    format!("{completed} && {} == {}", columns::STARTED_HOW.key, quoted(via.describe()))
}

/// The filter for the values above one bound and up to the next.
fn within(key: &str, bounds: &[f64], class: usize) -> String {
    let above = class.checked_sub(1).map(|lower| format!("{key} > {}", bounds[lower]));
    let up_to = bounds.get(class).map(|bound| format!("{key} <= {bound}"));
    Vec::from_iter(above.into_iter().chain(up_to)).join(" && ")
}
