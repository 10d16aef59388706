//! The usual jobs of several supercomputers, side by side.

use crate::analysis::metric::{Metric, metric};
use crate::model::Better::Neither;
use crate::model::units::{Unit, counted, duration, number, share};
use crate::model::{Bar, Board, Note, Report, SiteProfile, SizeClass, palette};

const SITES: Metric =
    metric("sites", "Sites", Unit::Count, Neither, "Supercomputers described.").headline();

fn mean(site: &SiteProfile, quantity: impl Fn(&SizeClass) -> f64) -> f64 {
    site.sizes.iter().map(|size| size.share * quantity(size)).sum()
}

pub fn report(sites: &[SiteProfile], report: &mut Report) {
    SITES.add(report, sites.len() as f64);
    for site in sites {
        let asked = mean(site, |size| f64::from(size.cores) * size.mean_hours);
        let charged = mean(site, |size| f64::from(size.charged_cores) * size.mean_hours);
        if charged > asked {
            let extra = share(charged - asked, asked);
            report.findings.push(Note::new(format!(
                "Rounding up to whole nodes adds {extra} to the core-hours on {}.",
                site.name
            )));
        }
    }
    if sites.iter().any(|site| site.waits.is_empty()) {
        report.findings.push(Note::new("The file gives job sizes and run times, but no machine size, arrival rate or wait. Simulated from it alone, waits are far below the real ones."));
    }
}

fn measured_waits(site: &SiteProfile) -> Option<Board> {
    let mut waits: Vec<f64> = site.waits.iter().map(|wait| wait.as_seconds()).collect();
    waits.sort_by(f64::total_cmp);
    let longest = *waits.last()?;
    let at = |percent: usize| waits[(waits.len() * percent).div_ceil(100) - 1];
    let figures = [
        ("median", at(50)),
        ("mean", waits.iter().sum::<f64>() / waits.len() as f64),
        ("90% under", at(90)),
        ("longest", longest),
    ];
    let bars = figures
        .map(|(label, wait)| Bar::single(label, wait, longest, palette::PINK, duration(wait)));
    Some(Board {
        title: format!("{}: measured waits", site.name),
        caption: counted(waits.len() as f64, "pilot"),
        bars: bars.into(),
    })
}

pub fn boards(sites: &[SiteProfile]) -> Vec<Board> {
    let longest =
        sites.iter().flat_map(|site| &site.sizes).map(|size| size.mean_hours).fold(0.0, f64::max);
    let each_site = |what: &str,
                     caption: fn(&SiteProfile) -> String,
                     bar: &dyn Fn(&SizeClass) -> (f64, String)| {
        let board = |(site, colour): (&SiteProfile, _)| {
            let bars = site.sizes.iter().map(|size| {
                let (length, text) = bar(size);
                Bar::single(&counted(size.cores.into(), "core"), length, 1.0, colour, text)
            });
            Board {
                title: format!("{}: {what}", site.name),
                caption: caption(site),
                bars: bars.collect(),
            }
        };
        sites
            .iter()
            .filter(|site| !site.sizes.is_empty())
            .zip(palette::CATEGORIES.into_iter().cycle())
            .map(board)
            .collect::<Vec<_>>()
    };
    let mean_size = |site: &SiteProfile| {
        format!(
            "{} cores on average, queue {}",
            number(mean(site, |size| size.cores.into())),
            site.queue
        )
    };
    let mean_time = |site: &SiteProfile| {
        format!("{} on average", duration(3600.0 * mean(site, |size| size.mean_hours)))
    };
    let shares =
        each_site("share of jobs", mean_size, &|size| (size.share, share(size.share, 1.0)));
    let times = each_site("run time", mean_time, &|size| {
        (size.mean_hours / longest, duration(3600.0 * size.mean_hours))
    });
    [shares, times, sites.iter().filter_map(measured_waits).collect()].concat()
}
