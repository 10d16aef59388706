//! The timeline's tiles. Panning only copies them; while new ones are on their way, those of
//! another scale are stretched over the gap.

use crate::model::{CompactSort, Span};
use crate::protocol::{Question, Reply, Scene};
use crate::report::{Colouring, Mark, Strip, TILE_HEIGHT, TILE_WIDTH, TileSpec};
use crate::ui::shell::canvas;
use crate::ui::shell::store::{Shared, Store};
use crate::view::rows::Layout;
use crate::view::tiling::{self, TileKey};
use crate::view::viewport;
use leptos::prelude::*;
use std::collections::BTreeMap;
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

/// Tiles kept beyond those in view or next to it, at half a megabyte each.
const SPARE_TILES: usize = 48;

/// Everything that a tile's pixels depend on, but for its place.
pub struct Look {
    pub scene: Shared<Scene>,
    pub layout: Layout,
    pub colouring: Colouring,
    pub filter: String,
    pub ratio: f64,
}

/// The part of the timeline on screen, in device pixels.
#[derive(Clone, Copy)]
pub struct Frame {
    pub window: Span,
    pub width: f64,
    pub top: f64,
    pub height: f64,
}

impl Frame {
    fn tiles(self, window: Span, margin: f64) -> impl Iterator<Item = TileKey> {
        tiling::covering(
            tiling::level_for(self.window, self.width),
            window,
            self.top - margin,
            self.top + self.height + margin,
        )
    }

    fn visible(self) -> impl Iterator<Item = TileKey> {
        self.tiles(self.window, 0.0)
    }

    fn across(self, span: Span) -> [f64; 2] {
        [span.from, span.to]
            .map(|time| (viewport::fraction(self.window, time) * self.width).round())
    }
}

struct Tile {
    image: HtmlCanvasElement,
    marks: Vec<Mark>,
}

#[derive(Default)]
pub struct TileCache {
    look: Option<Shared<Look>>,
    tiles: BTreeMap<TileKey, Tile>,
    /// Those in view, then those around them.
    wanted: Vec<TileKey>,
    fetching: bool,
}

impl TileCache {
    pub fn aim(&mut self, look: &Shared<Look>, frame: Frame) {
        if self.look.replace(look.clone()).as_ref() != Some(look) {
            self.tiles.clear();
        }
        let (all, screen) = (look.scene.span.unwrap_or(frame.window), frame.window.length());
        let around = Span::new(
            (frame.window.from - screen).max(all.from),
            (frame.window.to + screen).min(all.to),
        );
        let beside = frame.tiles(around, 0.0).chain(frame.tiles(frame.window, frame.height));
        self.wanted = frame
            .visible()
            .chain(beside.filter(|key| key.top() < look.layout.height * look.ratio))
            .collect();
        if self.tiles.len() > self.wanted.len() + SPARE_TILES {
            self.tiles.retain(|key, _| self.wanted.contains(key));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn covers(&self, frame: Frame) -> bool {
        frame.visible().all(|key| self.tiles.contains_key(&key))
    }

    /// The context counts in device pixels.
    pub fn draw(&self, context: &CanvasRenderingContext2d, frame: Frame) {
        for key in frame.visible() {
            let gap = key.span();
            let usable = || {
                self.tiles
                    .iter()
                    .filter(|(other, _)| other.row == key.row && other.span().overlap(gap).0 > 0)
            };
            let nearest = usable()
                .map(|(other, _)| other.level)
                .min_by_key(|level| level.abs_diff(key.level));
            for (other, tile) in usable().filter(|(other, _)| Some(other.level) == nearest) {
                let part = Span::new(gap.from.max(other.span().from), gap.to.min(other.span().to));
                let [from, to] = [part.from, part.to]
                    .map(|time| viewport::fraction(other.span(), time) * TILE_WIDTH as f64);
                let ([left, right], height) = (frame.across(part), TILE_HEIGHT as f64);
                _ = context
                    .draw_image_with_html_canvas_element_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh(
                        &tile.image,
                        from,
                        0.0,
                        to - from,
                        height,
                        left,
                        key.top() - frame.top,
                        right - left,
                        height,
                    );
            }
        }
    }

    /// The bars in view that have room for a name, each once.
    pub fn marks(&self, frame: Frame) -> Vec<&Mark> {
        let mut marks: Vec<&Mark> = frame
            .visible()
            .filter_map(|key| self.tiles.get(&key))
            .flat_map(|tile| &tile.marks)
            .collect();
        let identity = |mark: &&Mark| (mark.band.track, mark.band.offset.to_bits(), mark.span.from);
        marks.sort_compactly_by_key(identity);
        marks.dedup_by_key(|mark| identity(mark));
        marks
    }

    fn next_missing(&self) -> Option<(Shared<Look>, TileKey)> {
        self.look.clone().zip(self.wanted.iter().copied().find(|key| !self.tiles.contains_key(key)))
    }
}

/// Fetches the wanted tiles one by one, and notifies the cache's readers of each.
pub fn fetch_missing(store: Store, cache: RwSignal<TileCache, LocalStorage>) {
    if cache.try_update_untracked(|cache| std::mem::replace(&mut cache.fetching, true))
        != Some(false)
    {
        return;
    }
    leptos::task::spawn_local(async move {
        while let Some((look, key)) = cache.try_with_untracked(TileCache::next_missing).flatten() {
            let (reply, pixels) = store.ask(&look.scene, Question::Tile(spec(&look, key))).await;
            let is_stale = cache.try_with_untracked(|cache| cache.look.as_ref() != Some(&look));
            match (reply, is_stale) {
                (_, Some(true)) => {}
                (Reply::Marks(marks), _) => {
                    _ = cache.try_update(|cache| {
                        cache.tiles.insert(key, Tile { image: image(&pixels), marks })
                    })
                }
                _ => break,
            }
        }
        cache.try_update_untracked(|cache| cache.fetching = false);
    });
}

fn spec(look: &Look, key: TileKey) -> TileSpec {
    let lines = look
        .layout
        .between(key.top() / look.ratio, (key.top() + TILE_HEIGHT as f64) / look.ratio)
        .iter();
    let strips = lines.map(|line| Strip {
        top: line.strip.top * look.ratio - key.top(),
        height: line.strip.height * look.ratio,
        ..line.strip
    });
    TileSpec {
        span: key.span(),
        strips: strips.collect(),
        pixel_ratio: look.ratio,
        colouring: look.colouring,
        filter: look.filter.clone(),
    }
}

fn image(pixels: &[u8]) -> HtmlCanvasElement {
    let image: HtmlCanvasElement =
        document().create_element("canvas").unwrap_throw().unchecked_into();
    image.set_width(TILE_WIDTH as u32);
    image.set_height(TILE_HEIGHT as u32);
    canvas::put_pixels(&image, pixels);
    image
}
