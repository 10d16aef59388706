//! Pictures say the same as the figures, at any zoom.

use super::cases::{Family, SEEDS, dataset, simulate};
use crate::analysis::charts;
use crate::engine::Session;
use crate::kinds::registry;
use crate::model::*;
use crate::report::{Colouring, Strip, TILE_HEIGHT, TILE_WIDTH, TileSpec};
use crate::scenario::RunSpec;
use crate::tiles::{self, Activity, Painter, Timeline};

#[test]
fn a_tile_and_a_chart_are_as_full_as_the_cluster_was() {
    for seed in SEEDS {
        let (replay, report) = simulate(
            &dataset(Family::Batch, seed, false),
            registry::policy("easy").unwrap(),
            &Settings::default(),
        );
        let (span, expected) = (replay.run.span(), report.value("utilization.cpu").unwrap());
        let means = Activity::new(replay.run.clone()).means(
            &charts::of_run(&replay)[0].lines[0].source,
            span,
            7,
        );
        assert!(
            (f64::from(means.iter().sum::<f32>()) / 7.0 - expected).abs() < 1e-3,
            "seed {seed}"
        );

        // At this pixel ratio no bar is large enough to get a gap.
        let strips = vec![Strip { track: 0, top: 0.0, height: TILE_HEIGHT as f64 }];
        let spec = TileSpec {
            span,
            strips,
            pixel_ratio: 1000.0,
            colouring: Colouring::Job,
            filter: String::new(),
        };
        let (pixels, _) = tiles::render(
            &Timeline::new(&replay, 0),
            &Painter::new(&replay, spec.colouring),
            &spec,
        );
        let opacity = pixels.chunks(4).map(|pixel| f64::from(pixel[3]) / 2.55).sum::<f64>()
            / (TILE_WIDTH * TILE_HEIGHT) as f64;
        assert!((opacity - expected).abs() < 0.05, "seed {seed}: {opacity} against {expected}");
    }
}

#[test]
fn bars_never_overlap() {
    for seed in SEEDS {
        let (replay, _) = simulate(
            &dataset(Family::Placement, seed, true),
            registry::policy("lrr").unwrap(),
            &Settings::default(),
        );
        let timeline = Timeline::new(&replay, 0);
        for track in timeline.tracks() {
            let bars: Vec<_> = timeline.bars(track, replay.run.span()).collect();
            for (index, (_, span, band)) in bars.iter().enumerate() {
                assert!(band.offset + band.size <= 1.0001);
                for (_, other_span, other) in &bars[..index] {
                    let shared = (band.offset + band.size).min(other.offset + other.size)
                        - band.offset.max(other.offset);
                    assert!(
                        shared < 1e-4 || span.overlap(*other_span) == Time::ZERO,
                        "seed {seed}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_wide_column_is_the_mean_of_the_narrow_ones_in_it() {
    let spec =
        RunSpec { set: Settings::of(&[("jobs", "20000"), ("size", "128")]), ..RunSpec::default() };
    let replay =
        Session::of_example("year").unwrap().start(&spec).unwrap().finish().unwrap().replay;
    let (activity, span) = (Activity::new(replay.run.clone()), replay.run.span());
    for line in charts::of_run(&replay).iter().flat_map(|chart| &chart.lines) {
        let [wide, narrow] = [5, 5000].map(|count| activity.means(&line.source, span, count));
        for (wide, narrow) in wide.iter().zip(narrow.chunks(1000)) {
            let mean = narrow.iter().sum::<f32>() / 1000.0;
            assert!(
                mean > 0.0 && (wide / mean - 1.0).abs() < 1e-4,
                "{}: {wide}, {mean}",
                line.name
            );
        }
    }
}

#[test]
fn a_key_of_the_legend_filters_for_just_the_jobs_of_its_colour() {
    let session = Session::of_example("slurm").unwrap();
    let view = session.view(session.start(&RunSpec::default()).unwrap().finish().unwrap());
    let colourings = view.scene(1).colourings;
    for key in ["account", "partition", "cpus", "run_s", "submit_s"] {
        assert!(colourings.iter().any(|offer| offer.0.column() == Some(key)), "{key}");
    }
    assert!(view.keys(Colouring::State).iter().any(|key| key.filter.contains("backfilled")));
    for (colouring, name) in colourings {
        let painter = view.painter(colouring);
        let keys = view.keys(colouring).into_iter();
        for key in keys.filter(|key| !key.filter.is_empty() && !key.name.ends_with("greyed")) {
            let kept = crate::formula::select(&view.replay, &key.filter).unwrap().unwrap();
            assert!(kept.contains(&true), "{name}: {}", key.filter);
            for (index, attempt) in view.replay.run.attempts.iter().enumerate() {
                let is_its_colour = painter.colour(index) == key.colour;
                assert_eq!(is_its_colour, kept[attempt.job.index()], "{name}: {}", key.filter);
            }
        }
    }
}
