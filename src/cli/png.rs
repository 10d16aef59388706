//! Renders a drawing with the system's fonts.

use crate::model::{Error, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

const SCALE: f32 = 2.0;

pub fn render(svg: &[u8]) -> Result<Vec<u8>> {
    let refuse = |error: &dyn std::fmt::Display| {
        Error::input(format!("the picture cannot be drawn: {error}"))
    };
    let mut fonts = fontdb::Database::new();
    fonts.load_system_fonts();
    // The library's own choice, Arial, is missing on most servers.
    let families = fonts.faces().flat_map(|face| &face.families).map(|family| family.0.clone());
    let plainest =
        families.min_by_key(|name| (!name.ends_with("Sans") && name != "Arial", name.clone()));
    fonts.set_sans_serif_family(
        plainest.ok_or_else(|| refuse(&"no font is installed; export SVG instead"))?,
    );
    let resolvers = Resolvers { font: &FontdbResolver::new(move || fonts), ..Resolvers::default() };
    let tree =
        Tree::from_data(svg, &Options::default(), &resolvers).map_err(|error| refuse(&error))?;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|length| (SCALE * length) as u32);
    let mut pixels = Pixmap::new(width, height).ok_or_else(|| refuse(&"it is empty"))?;
    resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut pixels.as_mut());
    pixels.encode_png().map_err(|error| refuse(&error))
}
