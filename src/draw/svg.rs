//! Writes SVG. Lines and text take the colour of the page around them, and all text is escaped.

use crate::report::Rgb;
use quick_xml::escape::escape;

/// Pixels, at the one font size.
pub const LETTER_WIDTH: f64 = 6.2;

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Svg(String);

/// Text that is safe in XML and in HTML, between tags or in quotes.
pub fn escaped(text: &str) -> String {
    escape(text.replace(char::is_control, " ")).into_owned()
}

/// The text's beginning, if all of it would be wider than `room`.
pub fn clipped(text: &str, room: f64) -> String {
    let fits = (room / LETTER_WIDTH).max(2.0) as usize;
    if text.chars().count() <= fits {
        text.to_owned()
    } else {
        text.chars().take(fits - 1).chain(['…']).collect()
    }
}

/// The ink of the page for `None`.
fn paint(colour: Option<Rgb>) -> String {
    colour.map_or("currentColor".into(), Rgb::css)
}

/// For a file: dark ink on white.
pub fn standalone(svg: &str) -> String {
    svg.replacen('>', r##" color="#171d27"><rect width="100%" height="100%" fill="#ffffff"/>"##, 1)
        + "\n"
}

/// A finished picture, with small print below it.
#[cfg(not(target_arch = "wasm32"))]
pub fn with_caption(picture: &str, caption: &str) -> String {
    let size = |name: &str| picture.split_once(name)?.1.split('"').next()?.parse::<f64>().ok();
    let [width, height] = [" width=\"", " height=\""].map(|name| size(name).unwrap_or(0.0));
    let letters: Vec<char> = caption.chars().collect();
    let lines = letters.chunks((width / LETTER_WIDTH).max(1.0) as usize);
    let mut svg = Svg::new([width, height + 14.0 * lines.len() as f64 + 6.0], caption);
    svg.0 += picture;
    for (number, line) in lines.enumerate() {
        svg.text(
            [0.0, height + 14.0 * number as f64 + 8.0],
            Anchor::Start,
            0.7,
            &String::from_iter(line),
        );
    }
    svg.finish()
}

fn coordinates(points: impl IntoIterator<Item = [f64; 2]>) -> String {
    points.into_iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

impl Svg {
    pub fn new([width, height]: [f64; 2], label: &str) -> Svg {
        Svg(format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" role="group" aria-label="{}" font-family="Inter, system-ui, sans-serif" font-size="11">"#,
            escaped(label)
        ))
    }

    pub fn finish(self) -> String {
        self.0 + "</svg>"
    }

    /// `y` is the middle of the letters.
    pub fn text(&mut self, [x, y]: [f64; 2], anchor: Anchor, opacity: f64, text: &str) {
        let anchor = ["start", "middle", "end"][anchor as usize];
        self.0 += &format!(
            r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}" fill="currentColor" opacity="{opacity}">{}</text>"#,
            y + 4.0,
            escaped(text)
        );
    }

    pub fn line(
        &mut self,
        points: impl IntoIterator<Item = [f64; 2]>,
        colour: Option<Rgb>,
        width: f64,
        opacity: f64,
    ) {
        self.0 += &format!(
            r#"<polyline points="{}" fill="none" stroke="{}" stroke-width="{width}" opacity="{opacity}"/>"#,
            coordinates(points),
            paint(colour)
        );
    }

    /// In whichever of black and white shows on the colour.
    pub fn text_on(&mut self, at: [f64; 2], ground: Rgb, text: &str) {
        self.0 +=
            if ground.is_light() { r##"<g color="#10151d">"## } else { r##"<g color="#ffffff">"## };
        self.text(at, Anchor::Start, 1.0, text);
        self.0 += "</g>";
    }

    pub fn area(&mut self, points: impl IntoIterator<Item = [f64; 2]>, colour: Rgb) {
        self.0 +=
            &format!(r#"<polygon points="{}" fill="{}"/>"#, coordinates(points), colour.css());
    }

    pub fn dashes(&mut self, ends: [[f64; 2]; 2]) {
        self.0 += r#"<g stroke-dasharray="4 3">"#;
        self.line(ends, None, 1.0, 0.6);
        self.0 += "</g>";
    }

    pub fn rectangle(
        &mut self,
        [x, y, width, height]: [f64; 4],
        colour: Option<Rgb>,
        opacity: f64,
    ) {
        self.0 += &format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{}" opacity="{opacity:.2}"/>"#,
            paint(colour)
        );
    }

    pub fn dot(&mut self, [x, y]: [f64; 2], radius: f64, colour: Rgb, ring: Option<Option<Rgb>>) {
        let ring = ring
            .map(|ring| format!(r#" stroke="{}" stroke-width="{:.1}""#, paint(ring), radius / 3.0))
            .unwrap_or_default();
        self.0 += &format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{}"{ring}/>"#,
            colour.css()
        );
    }

    /// What `draw` adds gets a tooltip. The page reports `number` when it is chosen.
    pub fn item(&mut self, number: usize, tooltip: &str, draw: impl FnOnce(&mut Svg)) {
        self.0 += &format!(r#"<g data-item="{number}"><title>{}</title>"#, escaped(tooltip));
        draw(self);
        self.0 += "</g>";
    }
}
