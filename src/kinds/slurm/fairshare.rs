//! Fair share over a finished run, recorded or simulated: the usage that the log began with, and the
//! view of shares against use.

use super::policy::params::*;
use super::policy::{Bills, Periods, ROOT, fading};
use crate::model::units::{Unit, number, share};
use crate::model::{CompactSort, Note, Outcome, RunData, Series, Settings, Time};
use crate::report::palette::{self, BLUE, GREY, ORANGE};
use crate::report::{Bar, BarCard, Chart, Line, Panels, Part};

/// Working usage back over more half-lives than this would multiply every error by more than 8.
const MOST_HALF_LIVES: f64 = 3.0;
const SAMPLES: i64 = 400;
const LINES: usize = 8;
/// The tree's card shows so many accounts and users at most.
const BARS: usize = 40;

/// Those of a run's settings that the view needs.
pub fn settings_of(settings: &Settings) -> Settings {
    let keys = [
        WEIGHT_FAIRSHARE,
        FAIRSHARE,
        DAMPENING,
        HALF_LIFE,
        CALC_PERIOD,
        PAST_USAGE,
        USAGE_RESET,
        LIMITS,
        FLAGS,
    ]
    .map(|param| param.key);
    settings
        .0
        .iter()
        .filter(|(key, _)| keys.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// `sshare` shows usage at the log's end. Without the log's own, and before decay, that is the usage
/// at its beginning, by account, user and partition.
pub fn opening_usage(log: &RunData, problems: &mut Vec<Note>) -> Vec<([String; 3], f64)> {
    let accounting = log.cluster.accounting();
    if accounting.associations.iter().all(|row| row.exported_usage.is_none()) {
        return Vec::new();
    }
    let (end, rate) = (log.run.span().to, -fading(&accounting.fairshare));
    let kept = |time: Time| libm::exp(-(rate * (end - time).as_seconds()).min(600.0));
    if kept(log.workload.opening.unwrap_or_default()) < libm::exp2(-MOST_HALF_LIVES) {
        let message = "the log is longer than three half-lives of usage, so sshare says too little of its beginning. Usage starts at zero, and the log's first weeks make up for that";
        problems.push(Note::new("usage-not-recovered", message));
        return Vec::new();
    }
    let bills = Bills::new(log, &accounting.fairshare);
    let periods = Periods::new(&accounting.fairshare, end, log.workload.clock);
    let mut own = vec![0.0; bills.tree().members.len()];
    for (index, attempt) in log.run.attempts.iter().enumerate() {
        let has_ended = attempt.outcome != Outcome::Open;
        let lost = if has_ended { periods.uncharged(attempt.span().length()) } else { Time::ZERO };
        let seconds = if rate > 0.0 {
            (kept(attempt.end - lost) - kept(attempt.start)) / rate
        } else {
            (attempt.span().length() - lost).as_seconds()
        };
        if let Some((member, billing)) = bills.of(index) {
            own[member] += billing as f64 / 1000.0 * seconds;
        }
    }
    let users = bills.tree().members.iter().zip(own).filter(|((_, member), _)| member.is_user);
    let before = users.filter_map(|((name, member), own)| {
        Some((
            name.clone(),
            (accounting.associations[member.stated?].exported_usage? - own) / kept(Time::ZERO),
        ))
    });
    before.filter(|usage| usage.1 > 0.0).collect()
}

/// Only where fair share counts, and there is more than one user.
pub fn add_view(data: &RunData, panels: &mut Panels) {
    let settings = &data.cluster.accounting().fairshare;
    if settings.number(&WEIGHT_FAIRSHARE) == 0.0
        || data.workload.users.len() <= 2
        || data.run.attempts.is_empty()
    {
        return;
    }
    let bills = Bills::new(data, settings);
    let (tree, mut used) = (bills.tree(), vec![0.0; bills.tree().members.len()]);
    for (index, attempt) in data.run.attempts.iter().enumerate() {
        if let Some((member, billing)) = bills.of(index) {
            used[member] += billing as f64 * attempt.span().length().as_seconds();
        }
    }
    for (position, member) in tree.members.values().enumerate().skip(1).rev() {
        used[member.parent] += used[position];
    }
    if used[ROOT] == 0.0 {
        return;
    }
    let heaviest = |wanted: &dyn Fn(usize) -> bool, most: usize| {
        let mut members: Vec<usize> =
            (1..used.len()).filter(|&member| used[member] > 0.0 && wanted(member)).collect();
        members.sort_compactly_by(|&a, &b| used[b].total_cmp(&used[a]));
        members.truncate(most);
        members
    };
    let users = heaviest(&|member| tree.members[member].is_user, LINES);
    let accounts = heaviest(
        &|member| !tree.members[member].is_user && tree.members[member].parent == ROOT,
        LINES,
    );
    let (mut factors, mut usage) =
        (vec![Series::default(); users.len()], vec![Series::default(); accounts.len()]);
    bills.replay(Time(data.run.span().length().0 / SAMPLES), |time, shares| {
        for (series, &user) in factors.iter_mut().zip(&users) {
            series.push(time, 100.0 * shares.factor(user));
        }
        for (series, &account) in usage.iter_mut().zip(&accounts) {
            series.push(
                time,
                100.0 * shares.usage(account) / shares.usage(ROOT).max(f64::MIN_POSITIVE),
            );
        }
    });
    let name = |member: usize| {
        tree.members
            .get_index(member)
            .map_or("", |([account, user, _], _)| if user.is_empty() { account } else { user })
    };
    let lines = |members: &[usize], series: Vec<Series>| {
        members
            .iter()
            .zip(series)
            .zip(palette::CATEGORIES)
            .map(|((&member, series), colour)| Line::sampled(name(member), colour, series))
            .collect()
    };
    let charts = [
        Chart::new(
            "fairshare-factor",
            "Fair-share factor",
            "The part of the fair-share weight that a user's jobs get, for the users who used most.",
            Unit::Percent,
            lines(&users, factors),
        )
        .folded(),
        Chart::new(
            "fairshare-usage",
            "Usage by account",
            "Each top account's part of all decayed, billed usage.",
            Unit::Percent,
            lines(&accounts, usage),
        )
        .folded(),
    ];
    panels.charts.extend(charts.into_iter().filter(|chart| !chart.lines.is_empty()));

    let mut shown = heaviest(&|_| true, BARS);
    let path = |member: usize| {
        tree.lineage(member)
            .map(|above| (std::cmp::Reverse(used[above].to_bits()), above))
            .collect::<Vec<_>>()
    };
    shown.sort_compactly_by_key(|&member| path(member).into_iter().rev().collect::<Vec<_>>());
    let parts = |member: usize| (tree.whole_part(member), used[member] / used[ROOT]);
    let full = shown.iter().map(|&member| parts(member).0.max(parts(member).1)).fold(0.0, f64::max);
    let bar = |&member: &usize| {
        let (due, taken) = parts(member);
        let pieces = [
            ("used within its share", taken.min(due), BLUE),
            ("used beyond it", taken - due, ORANGE),
            ("share left unused", due - taken, GREY),
        ];
        Bar {
            label: format!("{}{}", "· ".repeat(path(member).len() - 2), name(member)),
            text: format!("{} of {}", share(taken, 1.0), share(due, 1.0)),
            full,
            parts: pieces
                .into_iter()
                .filter(|piece| piece.1 > 0.0)
                .map(|(name, value, colour)| Part { name: name.into(), value, colour })
                .collect(),
        }
    };
    let active = used.iter().skip(1).filter(|&&used| used > 0.0).count();
    let cut = if active > BARS {
        format!(" These are the {BARS} of {} that used most.", number(active as f64))
    } else {
        String::new()
    };
    panels.cards.push(BarCard {
        title: "Use against shares".into(),
        caption: format!(
            "Each account's and user's part of the billed use in this run, and of all shares.{cut}"
        ),
        bars: shown.iter().map(bar).collect(),
    });
}
