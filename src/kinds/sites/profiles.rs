//! The usual jobs of several supercomputers, side by side.

use crate::model::units::{Unit, counted, duration, number, share};
use crate::model::{Note, SiteProfile, SizeClass, Time, percentile};
use crate::report::Better::Neither;
use crate::report::metric::{Metric, metric};
use crate::report::{Bar, BarCard, Record, Report, palette};

const SITES: Metric =
    metric("sites", "Sites", Unit::Count, Neither, "Supercomputers described.").headline();

fn mean(site: &SiteProfile, quantity: impl Fn(&SizeClass) -> f64) -> f64 {
    site.sizes.iter().map(|size| size.share * quantity(size)).sum()
}

fn report(sites: &[SiteProfile], report: &mut Report) {
    SITES.add(report, sites.len() as f64);
    for site in sites {
        let asked = mean(site, |size| f64::from(size.cores) * size.mean_hours);
        let charged = mean(site, |size| f64::from(size.charged_cores) * size.mean_hours);
        if charged > asked {
            let extra = share(charged - asked, asked);
            report.findings.push(Note::new(
                "whole-node-charge",
                format!(
                    "Rounding up to whole nodes adds {extra} to the core-hours on {}.",
                    site.name
                ),
            ));
        }
    }
    if sites.iter().any(|site| site.waits.is_empty()) {
        report.findings.push(Note::new("profile-only", "The file gives job sizes and run times, but no machine size, arrival rate or wait. Simulated from it alone, waits are far below the real ones."));
    }
}

fn measured_waits(site: &SiteProfile) -> Option<BarCard> {
    let mut waits: Vec<f64> = site.waits.iter().map(|wait| wait.as_seconds()).collect();
    let [median, p90, longest] = [50, 90, 100].map(|percent| percentile(&mut waits, percent));
    let longest = longest?;
    let figures = [
        ("median", median?),
        ("mean", waits.iter().sum::<f64>() / waits.len() as f64),
        ("90% under", p90?),
        ("longest", longest),
    ];
    let bars = figures
        .map(|(label, wait)| Bar::single(label, wait, longest, palette::PINK, duration(wait)));
    Some(BarCard {
        title: format!("{}: measured waits", site.name),
        caption: counted(waits.len() as f64, "pilot"),
        bars: bars.into(),
    })
}

fn cards(sites: &[SiteProfile]) -> Vec<BarCard> {
    let longest =
        sites.iter().flat_map(|site| &site.sizes).map(|size| size.mean_hours).fold(0.0, f64::max);
    let each_site = |what: &str,
                     caption: fn(&SiteProfile) -> String,
                     bar: &dyn Fn(&SizeClass) -> (f64, String)| {
        let card = |(site, colour): (&SiteProfile, _)| {
            let bars = site.sizes.iter().map(|size| {
                let (length, text) = bar(size);
                Bar::single(&counted(size.cores.into(), "core"), length, 1.0, colour, text)
            });
            BarCard {
                title: format!("{}: {what}", site.name),
                caption: caption(site),
                bars: bars.collect(),
            }
        };
        sites
            .iter()
            .filter(|site| !site.sizes.is_empty())
            .zip(palette::CATEGORIES.into_iter().cycle())
            .map(card)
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

impl Record for Vec<SiteProfile> {
    fn report(&self, into: &mut Report) {
        report(self, into);
    }

    fn cards(&self, _: Time) -> Vec<BarCard> {
        cards(self)
    }
}
