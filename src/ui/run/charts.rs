//! A chart over time, drawn by plotters.

use super::columns::{Points, reading};
use super::gestures::{self, Surface};
use super::plots;
use crate::draw::axis;
use crate::model::Time;
use crate::model::units::Unit;
use crate::report::{Chart, Line, Rgb};
use crate::ui::shell::store::{Dialog, Store};
use crate::ui::shell::{canvas, widgets};
use crate::view::viewport;
use leptos::html::Canvas;
use leptos::prelude::*;
use plotters::prelude::*;
use plotters_canvas::CanvasBackend;
use web_sys::HtmlCanvasElement;

const HEIGHT: f64 = 68.0;

fn top_of(chart: &Chart, lines: &[Points]) -> f64 {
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
        if !is_open.get() {
            return None;
        }
        let (canvas, columns, window) = (element.get()?, store.columns.get()?, store.window());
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
