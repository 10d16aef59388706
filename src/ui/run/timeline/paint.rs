//! Draws one frame of the timeline. Contexts count in CSS pixels.

use crate::draw::axis;
use crate::model::units;
use crate::protocol::Card;
use crate::report::Mark;
use crate::ui::run::tile_cache::{Frame, Look, TileCache};
use crate::ui::shell::canvas;
use crate::view::rows::Line;
use crate::view::viewport;
use web_sys::CanvasRenderingContext2d;

const TEXT_HEIGHT: f64 = 11.0;

fn lines_in(look: &Look, frame: Frame) -> &[Line] {
    look.layout.between(frame.top / look.ratio, (frame.top + frame.height) / look.ratio)
}

/// Left, top, width and height of the part of a bar that is near the screen.
fn place(look: &Look, frame: Frame, mark: &Mark) -> Option<[f64; 4]> {
    let strip = look.layout.strip_of(mark.band.track)?;
    let [width, height] = [frame.width, frame.height].map(|length| length / look.ratio);
    let [left, right] = [mark.span.from, mark.span.to]
        .map(|time| (viewport::fraction(frame.window, time) * width).clamp(-2.0, width + 2.0));
    let y = |at: f32| {
        (strip.top + strip.height * f64::from(at) - frame.top / look.ratio)
            .clamp(-2.0, height + 2.0)
    };
    let (top, bottom) = (y(mark.band.offset), y(mark.band.offset + mark.band.size));
    Some([left, top, right - left, bottom - top])
}

pub fn bars(context: &CanvasRenderingContext2d, look: &Look, frame: Frame, cache: &TileCache) {
    context.set_fill_style_str(&canvas::themed("--track").css());
    for line in lines_in(look, frame) {
        let gap = if line.strip.height >= 4.0 { 1.0 / look.ratio } else { 0.0 };
        context.fill_rect(
            0.0,
            line.strip.top - frame.top / look.ratio,
            frame.width / look.ratio,
            line.strip.height - gap,
        );
    }
    context.save();
    _ = context.reset_transform();
    cache.draw(context, frame);
    context.restore();
    for mark in cache.marks(frame) {
        let Some([left, top, width, height]) = place(look, frame, mark) else { continue };
        let text = canvas::shortened(&mark.text, width - 8.0);
        if text == mark.text && height >= TEXT_HEIGHT && width > 16.0 {
            context.set_fill_style_str(if mark.on_light { "#10151d" } else { "#ffffff" });
            _ = context.fill_text(&text, left.max(0.0) + 4.0, top + height / 2.0);
        }
    }
}

/// Outlines the selected job, and draws its dependencies.
pub fn selection(context: &CanvasRenderingContext2d, look: &Look, frame: Frame, card: &Card) {
    const HEAD: f64 = 7.0;
    let ink = canvas::themed("--ink").css();
    context.set_stroke_style_str(&ink);
    context.set_fill_style_str(&ink);
    context.set_line_width(2.0);
    for [left, top, width, height] in card.marks.iter().filter_map(|mark| place(look, frame, mark))
    {
        context.stroke_rect(left, top, width, height);
    }
    context.set_line_width(1.25);
    for [from, to] in &card.arrows {
        let (Some(from), Some(to)) = (place(look, frame, from), place(look, frame, to)) else {
            continue;
        };
        let ([x0, y0], [x1, y1]) =
            ([from[0] + from[2], from[1] + from[3] / 2.0], [to[0], to[1] + to[3] / 2.0]);
        let angle = (y1 - y0).atan2((x1 - x0).max(1.0));
        context.begin_path();
        context.move_to(x0, y0);
        context.line_to(x1, y1);
        context.stroke();
        context.begin_path();
        context.move_to(x1, y1);
        for side in [angle - 0.45, angle + 0.45] {
            context.line_to(x1 - HEAD * side.cos(), y1 - HEAD * side.sin());
        }
        context.fill();
    }
}

pub fn names(context: &CanvasRenderingContext2d, look: &Look, frame: Frame, width: f64) {
    let (scrolled, height) = (frame.top / look.ratio, frame.height / look.ratio);
    let [ink, faint] = ["--ink", "--faint"].map(|name| canvas::themed(name).css());
    let mut free_from = f64::MIN;
    let mut write = |text: &str, y: f64, is_node: bool| {
        if y - TEXT_HEIGHT / 2.0 >= free_from {
            free_from = y + TEXT_HEIGHT / 2.0;
            context.set_fill_style_str(if is_node { &ink } else { &faint });
            context.set_text_align(if is_node { "left" } else { "right" });
            _ = context.fill_text(text, if is_node { 0.0 } else { width - 6.0 }, y);
        }
    };
    for line in lines_in(look, frame) {
        let (row, top) = (&look.scene.rows[line.row], line.strip.top - scrolled);
        let middle = top + line.strip.height.max(TEXT_HEIGHT) / 2.0;
        if row.counted_units > 0 {
            write(&row.name, top.max(0.0) + TEXT_HEIGHT / 2.0 + 1.0, true);
            let per_unit = line.strip.height / f64::from(row.counted_units);
            let step = axis::round_up(36.0 / per_unit).max(1.0);
            let units =
                ((-top / per_unit / step).max(1.0) as u32..).map(|count| f64::from(count) * step);
            let last_y = (top + line.strip.height).min(height) - TEXT_HEIGHT / 2.0;
            units
                .take_while(|unit| top + unit * per_unit <= last_y)
                .for_each(|unit| write(&units::number(unit), top + unit * per_unit, false));
        } else if let Some(device) = line.gpu {
            if line.strip.height >= TEXT_HEIGHT {
                write(&format!("GPU {device}"), middle, false);
            }
        } else {
            let arrow = if row.gpus == 0 {
                ""
            } else if line.open {
                "▾ "
            } else {
                "▸ "
            };
            write(&format!("{arrow}{}", canvas::shortened(&row.name, width - 12.0)), middle, true);
        }
    }
}
