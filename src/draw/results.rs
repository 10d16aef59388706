//! Pictures of many runs: a sweep as lines or as a heat map, and distributions side by side.

use super::plot::{Axis, Curve, Plot, Point};
use super::svg::{Anchor, Svg, clipped};
use crate::model::CompactSort;
use crate::model::units::Unit;
use crate::report::{Figure, Results, Rgb, mean, palette};

/// The key that goes across: the last that is not the policy, if there is one.
fn across(results: &Results) -> Option<usize> {
    results.grid.vary.iter().rposition(|axis| axis.0 != "policy").or(results
        .grid
        .vary
        .len()
        .checked_sub(1))
}

/// A line for each combination of the other keys; the bars span the seeds. With it, each point's cell.
pub fn lines(results: &Results, figure: &Figure) -> Option<(Plot, Vec<usize>)> {
    let (grid, across) = (&results.grid, across(results)?);
    let (key, names) = &grid.vary[across];
    let numbers: Option<Vec<f64>> = names
        .iter()
        .map(|name| name.parse().ok().filter(|number: &f64| number.is_finite()))
        .collect();
    let mut curves = indexmap::IndexMap::<String, Vec<(Point, usize)>>::new();
    for cell in 0..grid.cells() {
        let (values, position) = (results.values(cell, &figure.key), grid.positions(cell)[across]);
        let others = grid.values(cell).filter(|(other, _)| other != key).map(|(key, value)| {
            if key == "policy" { value.to_owned() } else { format!("{key}={value}") }
        });
        let spread =
            [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let point = Point {
            at: [
                numbers.as_ref().map_or(position as f64, |numbers| numbers[position]),
                mean(&values),
            ],
            spread: (values.len() > 1).then_some(spread),
            ..Point::default()
        };
        curves
            .entry(others.collect::<Vec<_>>().join(", "))
            .or_default()
            .extend((!values.is_empty()).then_some((point, cell)));
    }
    curves
        .values_mut()
        .for_each(|points| points.sort_compactly_by(|a, b| a.0.at[0].total_cmp(&b.0.at[0])));
    let cells = curves.values().flatten().map(|point| point.1).collect();
    let curve = |((name, points), colour): ((String, Vec<(Point, usize)>), Rgb)| Curve {
        name: if name.is_empty() { figure.label.clone() } else { name },
        colour,
        points: points.into_iter().map(|point| point.0).collect(),
    };
    let x = Axis {
        names: if numbers.is_some() { Vec::new() } else { names.clone() },
        ..Axis::new(key, Unit::Count)
    };
    let curves =
        curves.into_iter().zip(palette::CATEGORIES.into_iter().cycle()).map(curve).collect();
    Some((
        Plot {
            title: format!("{} by {key}", figure.label),
            axes: [x, Axis::new(&figure.label, figure.unit)],
            curves,
        },
        cells,
    ))
}

/// The same with a box for each cell's seeds: its quartiles, its median, and whiskers to its extremes.
pub fn boxes(results: &Results, figure: &Figure) -> Option<(Plot, Vec<usize>)> {
    let ((mut plot, cells), across) = (lines(results, figure)?, across(results)?);
    let (count, mut next) = (plot.curves.len() as f64, cells.iter());
    for (place, curve) in plot.curves.iter_mut().enumerate() {
        for (point, &cell) in curve.points.iter_mut().zip(&mut next) {
            let mut values = results.values(cell, &figure.key);
            values.sort_compactly_by(f64::total_cmp);
            let [least, low, median, high, most] = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
                let rank = share * (values.len() - 1) as f64;
                let [below, above] = [rank.floor(), rank.ceil()].map(|rank| values[rank as usize]);
                below + rank.fract() * (above - below)
            });
            let beside = (place as f64 - (count - 1.0) / 2.0) / (count + 1.0);
            let at = [results.grid.positions(cell)[across] as f64 + beside, median];
            *point = Point {
                at,
                spread: Some([least, most]),
                quartiles: Some([low, high]),
                marked: false,
            };
        }
    }
    plot.axes[0].names.clone_from(&results.grid.vary[across].1);
    Some((plot, cells))
}

/// The same lines, with another figure across, such as what each cell costs.
#[cfg(not(target_arch = "wasm32"))]
pub fn against(results: &Results, figure: &Figure, across: &Figure) -> Option<Plot> {
    let (mut plot, cells) = lines(results, figure)?;
    for (point, cell) in plot.curves.iter_mut().flat_map(|curve| &mut curve.points).zip(cells) {
        point.at[0] = mean(results.values(cell, &across.key));
    }
    plot.curves.iter_mut().for_each(|curve| curve.points.retain(|point| point.at[0].is_finite()));
    (plot.title, plot.axes[0]) =
        (format!("{} by {}", figure.label, across.label), Axis::new(&across.label, across.unit));
    Some(plot)
}

/// For a sweep of two keys; the largest values are darkest. Items are numbered as the cells are.
pub fn heat_map(results: &Results, figure: &Figure, width: f64) -> Option<String> {
    const GUTTER: f64 = 110.0;
    const PITCH: f64 = 26.0;
    let [(down, rows), (across, columns)] = &results.grid.vary[..] else { return None };
    let means: Vec<f64> =
        (0..results.grid.cells()).map(|cell| mean(results.values(cell, &figure.key))).collect();
    let [least, most] =
        [f64::min, f64::max].map(|pick| means.iter().copied().reduce(pick).unwrap_or(0.0));
    let (wide, bottom) =
        ((width - GUTTER) / columns.len() as f64, PITCH * (rows.len() as f64 + 1.0));
    let mut svg = Svg::new([width, bottom + 36.0], &figure.label);
    svg.text([0.0, PITCH / 2.0], Anchor::Start, 0.7, down);
    svg.text([width, bottom + 28.0], Anchor::End, 0.7, across);
    for (row, name) in rows.iter().enumerate() {
        svg.text(
            [0.0, PITCH * (row as f64 + 1.5)],
            Anchor::Start,
            1.0,
            &clipped(name, GUTTER - 8.0),
        );
    }
    for (column, name) in columns.iter().enumerate().step_by((40.0 / wide).ceil() as usize) {
        svg.text(
            [GUTTER + wide * (column as f64 + 0.5), bottom + 10.0],
            Anchor::Middle,
            1.0,
            &clipped(name, wide.max(40.0)),
        );
    }
    for (cell, &value) in means.iter().enumerate().filter(|(_, value)| value.is_finite()) {
        let (left, top) = (
            GUTTER + wide * (cell % columns.len()) as f64,
            PITCH * (cell / columns.len() + 1) as f64,
        );
        let depth = if most > least { (value - least) / (most - least) } else { 0.5 };
        let [red, green, blue] = [(222.0, 18.0), (236.0, 70.0), (248.0, 130.0)]
            .map(|(light, dark)| (light + depth * (dark - light)) as u32);
        let (colour, text) = (Rgb(red << 16 | green << 8 | blue), figure.unit.format(value));
        svg.item(cell, &text, |svg| {
            svg.rectangle([left, top, wide - 1.0, PITCH - 1.0], Some(colour), 1.0);
            (clipped(&text, wide - 8.0) == text)
                .then(|| svg.text_on([left + 5.0, top + PITCH / 2.0], colour, &text));
        });
    }
    Some(svg.finish())
}

/// Each run's waits, in seconds, at the same percentiles.
pub fn distributions(
    percentiles: &[usize],
    runs: impl Iterator<Item = (String, Rgb, Vec<f64>)>,
) -> Option<Plot> {
    let point =
        |(position, wait): (usize, f64)| Point { at: [position as f64, wait], ..Point::default() };
    let curves = runs.filter(|run| !run.2.is_empty()).map(|(name, colour, waits)| Curve {
        name,
        colour,
        points: waits.into_iter().enumerate().map(point).collect(),
    });
    let x = Axis {
        names: percentiles.iter().map(|percent| format!("{percent}%")).collect(),
        ..Axis::new("Share of the jobs", Unit::Count)
    };
    Some(Plot {
        title: "Waits".into(),
        axes: [x, Axis::new("Wait at most", Unit::Seconds)],
        curves: curves.collect(),
    })
    .filter(|plot| !plot.curves.is_empty())
}
