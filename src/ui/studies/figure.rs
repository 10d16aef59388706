//! An SVG picture that fills its panel, and whose items can be chosen.

use crate::draw::plot::Plot;
use crate::ui::shell::{canvas, widgets};
use leptos::prelude::*;

const PLOT_HEIGHT: f64 = 220.0;

/// `draw` is given the width.
pub fn picture(
    draw: impl Fn(f64) -> Option<String> + Send + 'static,
    choose: impl Fn(usize) + 'static,
) -> AnyView {
    let (holder, width) = (NodeRef::new(), RwSignal::new(0.0));
    canvas::measure(holder, width);
    // On the press, since a picture that follows the playhead is replaced before any click ends.
    let press = move |event: web_sys::PointerEvent| {
        let item = event_target::<web_sys::Element>(&event).closest("[data-item]").ok().flatten();
        if let Some(item) = item.and_then(|item| item.get_attribute("data-item")?.parse().ok()) {
            choose(item);
        }
    };
    let svg =
        move || Some(width.get()).filter(|&width| width > 0.0).and_then(&draw).unwrap_or_default();
    view! { <div class="picture" node_ref=holder on:pointerdown=press inner_html=svg></div> }
        .into_any()
}

/// With its legend, and its points as a table. `choose` is given a point's number in `Plot::points`.
pub fn plot(
    plot: Memo<Option<Plot>>,
    hint: &'static str,
    choose: Option<Callback<usize>>,
) -> AnyView {
    let as_table = RwSignal::new(false);
    let heading = move |plot: Plot| {
        let keys = plot.curves.into_iter().map(|curve| (curve.name, curve.colour));
        view! { <h2>{plot.title}</h2><small>{hint}</small>{widgets::legend(keys)} }
    };
    let contents = move || match as_table.get() {
        true => plot.get().map(|plot| table(&plot, choose)).into_any(),
        false => picture(
            move |width| Some(plot.get()?.svg([width, PLOT_HEIGHT])),
            move |point| _ = choose.map(|choose| choose.run(point)),
        ),
    };
    view! {
        <section class="panel sketch" class:choosable=choose.is_some()>
            <div class="heading">
                {move || plot.get().map(heading)}
                <span class="controls">{widgets::icon_button("table", "Show as a table, or as a picture", move || as_table.update(|shown| *shown = !*shown))}</span>
            </div>
            {contents}
        </section>
    }
    .into_any()
}

fn table(plot: &Plot, choose: Option<Callback<usize>>) -> AnyView {
    let [across, up] = &plot.axes;
    let rows = plot.points().enumerate().map(|(number, (curve, point))| {
        let open = choose.map(|choose| view! { <td><button class="link" on:click=move |_| choose.run(number)>"Open"</button></td> });
        view! { <tr><th scope="row">{curve.name.clone()}</th><td>{across.format(point.at[0])}</td><td>{up.format(point.at[1])}</td>{open}</tr> }
    });
    view! {
        <div class="scrolls" tabindex="0">
            <table>
                <thead><tr><td></td><th>{across.label.clone()}</th><th>{up.label.clone()}</th></tr></thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
