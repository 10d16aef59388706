//! The runs of a search for advice, which `scenario::advice` directs.

mod conclude;
mod judge;
mod offers;

#[cfg(not(target_arch = "wasm32"))]
pub use offers::offer_text;

use super::{Finished, Session};
use crate::model::{Error, Result, RunData, Settings, unknown_name};
use crate::parts::custom;
use crate::protocol::{AdviceReply, AdviceStep};
use crate::report::Report;
use crate::report::metric::VIOLATIONS;
use crate::scenario::advice::{Brief, Choice, Space, Step, Task, Terms, Trial};
use crate::scenario::sweep::POLICY_KEY;
use crate::scenario::{self, RunSpec};
use crate::what_if::changes::{Change, Knob, Present};
use crate::what_if::purchase::{self, NodeOffer};
use judge::Judge;

/// The search has as many seeds as make about so many jobs, within these bounds, and likewise the
/// report: chance averages out within a long log, and each of its runs takes longer.
const SEARCH_SEEDS: (usize, usize, usize) = (20_000, 1, 3);
const FRESH_SEEDS: (usize, usize, usize) = (100_000, 3, 16);
const MOST_TRIES: usize = 100_000;
const MOST_SEEDS: usize = 1000;

pub struct Adviser {
    pub brief: Brief,
    pub space: Space,
    terms: Terms,
    judge: Judge,
    /// The run that changes nothing.
    present: RunData,
    present_report: Report,
    base: RunSpec,
    knobs: Vec<Knob>,
    /// For a purchase, by knob: the node, and how many each change buys.
    offers: Vec<(NodeOffer, Vec<usize>)>,
    /// The text of the configuration file, if the input has one.
    pub file: Option<String>,
}

impl Adviser {
    /// This simulates once.
    pub fn new(session: &Session, brief: &Brief) -> Result<Adviser> {
        let terms = Terms::parse(brief)?;
        check(brief)?;
        let run = session.start(&RunSpec { digest: None, ..brief.base.clone() })?.finish()?;
        let (judge, cluster) = (Judge::new(&terms, &run)?, &run.replay.cluster);
        let file = own_file(session, &brief.base);
        let mut offers = Vec::new();
        let mut knobs = if brief.offers.trim().is_empty() {
            configuration(session, &run, file.is_some())?
        } else {
            let listed = offers::read(&brief.offers, cluster);
            for offer in listed.map_err(|error| error.in_file("the offer list"))? {
                let counts = offer.counts(cluster, brief.budget);
                offers.push((offer, counts));
            }
            offers.iter().map(|(offer, counts)| offer.knob(counts)).collect()
        };
        let is_purchase = !offers.is_empty();
        let mut is_kept = allowed(&knobs, &brief.only)?.into_iter();
        let mut again = is_kept.clone();
        knobs.retain(|_| is_kept.next() == Some(true));
        offers.retain(|_| again.next() == Some(true));

        let jobs = run.replay.workload.jobs.len().max(1);
        let seeds = |(all, fewest, most): (usize, usize, usize)| (all / jobs).clamp(fewest, most);
        let mut all_seeds = (1..).map(|step| brief.base.seed.wrapping_add(step));
        let step = |change: &Change| Step {
            sentence: change.sentence.clone(),
            price: change.price,
            needs_command: change.command.is_some(),
        };
        let space = Space {
            knobs: knobs.iter().map(|knob| knob.changes.iter().map(step).collect()).collect(),
            is_purchase,
            unit: judge.unit,
            search_seeds: all_seeds.by_ref().take(seeds(SEARCH_SEEDS)).collect(),
            fresh_seeds: all_seeds.take(brief.seeds.unwrap_or(seeds(FRESH_SEEDS))).collect(),
            jobs: judge.rows.len(),
        };
        let Finished { prepared, replay: present, report: present_report, .. } = run;
        let (brief, base) = (brief.clone(), RunSpec { digest: None, ..prepared.spec });
        Ok(Adviser {
            brief,
            space,
            terms,
            judge,
            present,
            present_report,
            base,
            knobs,
            offers,
            file,
        })
    }

    fn changes<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = &'a Change> {
        choice.iter().map(|&(knob, change)| &self.knobs[knob].changes[change])
    }

    fn bought(&self, choice: &Choice) -> Vec<(&NodeOffer, usize)> {
        let offers =
            choice.iter().filter_map(|&(knob, change)| Some((self.offers.get(knob)?, change)));
        offers.map(|((offer, counts), change)| (offer, counts[change])).collect()
    }

    /// The run that makes these changes. Where it can, it simulates the very file that the user is given.
    fn spec(&self, session: &Session, choice: &Choice) -> Result<RunSpec> {
        // One of the user's own settings would override the file.
        let is_in_file = |change: &&Change| {
            let is_overridden = change.set.0.keys().any(|key| self.base.set.0.contains_key(key));
            self.file.is_some() && change.edit.is_some() && !is_overridden
        };
        let (in_file, others): (Vec<_>, Vec<_>) = self.changes(choice).partition(is_in_file);
        let bought = purchase::settings(&self.bought(choice), &self.present.cluster);
        let set = others.iter().fold(bought, |set, change| set.overlaid(&change.set));
        let mut spec = RunSpec { set: self.base.set.overlaid(&set), ..self.base.clone() };
        spec.policy = spec.set.0.remove(POLICY_KEY).or(spec.policy);
        if let (Some(file), [_, ..]) = (&self.file, &in_file[..]) {
            let edits = in_file.iter().filter_map(|change| change.edit.as_ref());
            let text = edits.fold(file.clone(), |text, edit| edit(&text));
            spec.proposed = spec.proposed.overlaid(&session.propose_text("the advice", &text)?);
        }
        Ok(spec)
    }

    pub fn trial(&self, session: &Session, Task { choice, seed }: &Task) -> Result<Trial> {
        let spec = RunSpec { seed: *seed, ..self.spec(session, choice)? };
        let spec = spec.jittered(session.what_if_jitter_for(&self.base));
        let run = session.start(&spec)?.finish()?;
        match run.report.of(VIOLATIONS) {
            Some(1.0..) => Err(Error::input("a run failed its audit, so no advice can rest on it")),
            _ => self.judge.trial(&run),
        }
    }
}

/// A step of the page's search. `kept` is the adviser of the step before.
#[inline(never)]
pub fn answer(
    kept: &mut Option<Adviser>,
    session: &Session,
    (brief, step): (Brief, AdviceStep),
) -> Result<AdviceReply> {
    let adviser = match kept.take().filter(|adviser| adviser.brief == brief) {
        Some(adviser) => kept.insert(adviser),
        None => kept.insert(Adviser::new(session, &brief)?),
    };
    Ok(match step {
        AdviceStep::Begin => AdviceReply::Space(adviser.space.clone()),
        AdviceStep::Try(task) => AdviceReply::Trial(adviser.trial(session, &task)),
        AdviceStep::Conclude(found) => AdviceReply::Advice(Box::new(
            [false, true].map(|hides| adviser.conclude(session, &found, hides)),
        )),
    })
}

/// One that was only written from the other inputs lacks too much to be installed.
fn own_file(session: &Session, base: &RunSpec) -> Option<String> {
    let main = session.config_files(&base.proposed).ok()?.into_iter().next()?;
    main.is_given.then_some(main.text)
}

fn check(brief: &Brief) -> Result<()> {
    Err(Error::usage(match brief {
        Brief { budget: Some(_), .. } if brief.offers.trim().is_empty() => {
            "a budget needs a list of the nodes on offer"
        }
        Brief { budget: Some(budget), .. } if !(0.0..f64::INFINITY).contains(budget) => {
            "the budget must be a number, 0 or more"
        }
        Brief { tries: Some(tries), .. } if !(1..=MOST_TRIES).contains(tries) => {
            "a search may try from 1 to 100,000 candidates"
        }
        Brief { seeds: Some(seeds), .. } if !(2..=MOST_SEEDS).contains(seeds) => {
            "advice needs from 2 to 1,000 fresh seeds, to tell a gain from chance"
        }
        _ => return Ok(()),
    }))
}

/// The kind's own knobs, or else the choice of policy.
fn configuration(session: &Session, run: &Finished, has_file: bool) -> Result<Vec<Knob>> {
    let Finished { prepared, replay: data, .. } = run;
    let (settings, policy): (&Settings, _) = (&prepared.settings, prepared.entry.name);
    let mut knobs = prepared.kind.knobs(&Present { data, settings, policy });
    if policy == custom::NAME {
        knobs = custom::constants(settings).map(constant).collect();
    }
    if knobs.is_empty() {
        let others = scenario::fitting_policies(&session.dataset)?.into_iter().map(|own| own.name);
        let change = |name: &str| {
            Change::new(format!("Use the policy {name} in place of {policy}."))
                .setting(POLICY_KEY, name)
        };
        let changes =
            others.filter(|name| ![policy, custom::NAME].contains(name)).map(change).collect();
        knobs.push(Knob { key: POLICY_KEY.into(), topic: POLICY_KEY, changes });
    }
    for knob in &mut knobs {
        knob.changes.retain(|change| has_file || !change.set.is_empty());
    }
    Ok(knobs)
}

/// A formula's constant is tried over two orders of magnitude either way, and at zero.
fn constant((name, now): (&str, f64)) -> Knob {
    let (key, scale) = (format!("{}{name}", custom::CONSTANT), if now == 0.0 { 1.0 } else { now });
    let values =
        [-1.0, 0.0, 0.01, 0.1, 0.3, 0.5, 1.0, 2.0, 3.0, 10.0, 100.0].map(|factor| factor * scale);
    let change = |value: f64| {
        let value: f64 = format!("{value:.6e}").parse().unwrap_or(value);
        Change::new(format!("Set the constant {name} to {value}.")).setting(&key, value)
    };
    let changes = values.into_iter().filter(|&value| value != now).map(change).collect();
    Knob { key: name.into(), topic: "constants", changes }
}

/// By knob: whether it has changes, and the user lets the search make them.
fn allowed(knobs: &[Knob], only: &[String]) -> Result<Vec<bool>> {
    let is_named = |knob: &Knob, name: &String| {
        [knob.topic, &knob.key].iter().any(|own| own.eq_ignore_ascii_case(name.trim()))
    };
    if let Some(name) = only.iter().find(|name| !knobs.iter().any(|knob| is_named(knob, name))) {
        let mut known: Vec<&str> = knobs.iter().map(|knob| knob.topic).collect();
        known.dedup();
        known.extend(knobs.iter().map(|knob| &*knob.key));
        return Err(unknown_name("thing to change in this input", name, known));
    }
    let is_wanted = |knob| only.is_empty() || only.iter().any(|name| is_named(knob, name));
    Ok(knobs.iter().map(|knob| !knob.changes.is_empty() && is_wanted(knob)).collect())
}
