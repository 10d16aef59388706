//! A chart over time. The worker sends one mean for each pixel column, and plotters draws them.

use super::gestures::{self, Surface};
use super::store::{Columns, Dialog, Store};
use super::{canvas, plots, widgets};
use crate::draw::axis;
use crate::model::units::Unit;
use crate::model::{Chart, Line, Rgb, Span, Time};
use crate::view::viewport;
use leptos::html::Canvas;
use leptos::prelude::*;
use plotters::prelude::*;
use plotters_canvas::CanvasBackend;
use web_sys::HtmlCanvasElement;

const HEIGHT: f64 = 68.0;

type Points = Vec<(f64, f64)>;

impl Columns {
    /// Each line of a chart within a window, as (fraction of the width, value); piled up if it is stacked.
    pub fn points(&self, chart: usize, window: Span) -> Vec<Points> {
        let (Some(lines), Some(look)) = (self.values.get(chart), self.scene.charts.get(chart))
        else {
            return Vec::new();
        };
        let count = lines.first().map_or(0, Vec::len);
        let x = |column: usize| {
            viewport::fraction(
                window,
                viewport::time_at(self.window, (column as f64 + 0.5) / count as f64),
            )
        };
        let shown: Vec<(usize, f64)> = (0..count)
            .map(|column| (column, x(column)))
            .filter(|(_, x)| (0.0..=1.0).contains(x))
            .collect();
        let line = |line: usize| {
            let below = if look.stacked { 0 } else { line };
            shown
                .iter()
                .map(|&(column, x)| {
                    (x, lines[below..=line].iter().map(|values| f64::from(values[column])).sum())
                })
                .collect()
        };
        (0..lines.len()).map(line).collect()
    }

    /// Each line's name and its mean over a span, as text.
    pub fn readings(&self, chart: usize, span: Span) -> Vec<(String, String)> {
        let (Some(lines), Some(look)) = (self.values.get(chart), self.scene.charts.get(chart))
        else {
            return Vec::new();
        };
        let mean = |values: &[f32]| {
            let column = |time| {
                ((viewport::fraction(self.window, time) * values.len() as f64) as usize)
                    .min(values.len() - 1)
            };
            let part = &values[column(span.from)..=column(span.to)];
            f64::from(part.iter().sum::<f32>()) / part.len() as f64
        };
        look.lines
            .iter()
            .zip(lines)
            .map(|(line, values)| (line.name.clone(), reading(look.unit, mean(values))))
            .collect()
    }
}

fn reading(unit: Unit, value: f64) -> String {
    unit.format((value * 10.0).round() / 10.0)
}

pub fn top_of(chart: &Chart, lines: &[Points]) -> f64 {
    let peak = lines.iter().flatten().map(|point| point.1).fold(0.0, f64::max);
    axis::top_for(chart.unit, peak)
}

pub fn chart(store: Store, index: usize) -> AnyView {
    let element = NodeRef::<Canvas>::new();
    let (top, toggled) = (RwSignal::new(0.0), RwSignal::new(false));
    let is_open = Memo::new(move |_| {
        store.shown.get().is_some_and(|scene| {
            scene.charts.get(index).is_some_and(|chart| chart.folded == toggled.get())
        })
    });
    let look = move || store.shown.get()?.charts.get(index).cloned();
    Effect::new(move |_| {
        let (canvas, columns, window) =
            (element.get().filter(|_| is_open.get())?, store.columns.get()?, store.window());
        let (chart, lines) = (columns.scene.charts.get(index)?, columns.points(index, window));
        let grid = plots::ticks(store)
            .into_iter()
            .map(|tick: (Time, _)| viewport::fraction(window, tick.0))
            .collect();
        top.set(top_of(chart, &lines));
        let size = [store.plot_width.get(), HEIGHT];
        draw(&canvas, size, store.screen.get().pixel_ratio, chart, lines, Some(grid))
    });
    let key = move |(position, line): (usize, Line), unit: Unit| {
        let value = move || {
            Some(reading(
                unit,
                (*store.snapshot.get()?.moment.values.get(index)?.get(position)?).into(),
            ))
        };
        view! { <span class="key">{widgets::swatch(line.colour)}{line.name}" "<b>{value}</b></span> }
    };
    let heading = move |chart: Chart| {
        let keys =
            chart.lines.into_iter().enumerate().map(|line| key(line, chart.unit)).collect_view();
        let toggle = move |_| toggled.update(|toggled| *toggled = !*toggled);
        view! { <h2 title=chart.help><button class="fold" aria-expanded=move || is_open.get().to_string() on:click=toggle>{chart.title}</button></h2><span class="legend">{keys}</span> }
    };
    view! {
        <div class="heading">
            {move || look().map(heading)}
            {widgets::icon_button("table", "Show as a table", move || store.dialog.set(Some(Dialog::ChartTable(index))))}
        </div>
        <div class="lane chart" hidden=move || !is_open.get() style:height=format!("{HEIGHT}px")>
            <div class="gutter"><span>{move || look().map(|chart| chart.unit.format(top.get()))}</span><span>"0"</span></div>
            <div class="plot">
                <canvas node_ref=element role="img" aria-label=move || look().map(|chart| format!("{}. {}", chart.title, chart.help))></canvas>
                {plots::overlay(store)}
                {gestures::surface(store, Surface::Chart(index))}
            </div>
        </div>
    }
    .into_any()
}

fn pen(colour: Rgb) -> RGBColor {
    let [red, green, blue] = colour.channels();
    RGBColor(red, green, blue)
}

/// `grid` holds the fractions of the width at which upright grid lines stand.
pub fn draw(
    element: &HtmlCanvasElement,
    size: [f64; 2],
    ratio: f64,
    chart: &Chart,
    lines: Vec<Points>,
    grid: Option<Vec<f64>>,
) -> Option<()> {
    // plotters-canvas knows nothing of pixel ratios: the context is scaled, and the area shrunk to match.
    _ = canvas::cleared(element, size, ratio).translate(0.5, 0.5);
    let area = CanvasBackend::with_canvas_object(element.clone())?
        .into_drawing_area()
        .shrink((0, 0), (size[0] as u32, size[1] as u32));
    let top = top_of(chart, &lines);
    let mut plot = ChartBuilder::on(&area).build_cartesian_2d(0.0..1.0, 0.0..top).ok()?;
    if let Some(grid) = grid {
        let level = [0.0, top / 2.0, top].map(|y| vec![(0.0, y), (1.0, y)]);
        let rules = grid.into_iter().map(|x| vec![(x, 0.0), (x, top)]).chain(level);
        let colour = pen(canvas::themed("--grid"));
        plot.draw_series(rules.map(|rule| PathElement::new(rule, colour))).ok()?;
    }
    let mut lines: Vec<_> = chart.lines.iter().zip(lines).collect();
    if chart.stacked {
        lines.reverse();
    }
    let opacity = if chart.stacked { 1.0 } else { 0.3 / lines.len() as f64 };
    for (line, points) in lines {
        let colour = pen(line.colour);
        plot.draw_series(AreaSeries::new(points, 0.0, colour.mix(opacity)).border_style(colour))
            .ok()?;
    }
    Some(())
}
