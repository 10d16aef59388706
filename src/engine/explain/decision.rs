//! Why a job went where it did, in words.

use super::causes::{listed, tally};
use crate::model::units::{counted, number};
use crate::model::{Candidate, Decision, Explanation, JobId, RunData, Term, Via};

fn terms(terms: &[Term]) -> String {
    terms
        .iter()
        .map(|term| format!("{} {}", term.name, number(term.value)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn tell(
    replay: &RunData,
    job: JobId,
    attempt: Option<usize>,
    reasons: &Decision,
    told: &mut Explanation,
) {
    let RunData { workload, cluster, run } = replay;
    let parts = attempt.map_or(&[][..], |attempt| run.allocations_of(attempt));
    let place = match parts {
        [first, ..] if !cluster.count_only => {
            let others = workload.shape(job).nodes - 1;
            format!(" on {}", cluster.nodes[first.node()].name)
                + &if others > 0 {
                    format!(" and {}", counted(others.into(), "other node"))
                } else {
                    String::new()
                }
        }
        _ => String::new(),
    };
    told.sentences.push(match (attempt, run.unstarted.iter().find(|left| left.job == job)) {
        (Some(attempt), _) => match run.attempts[attempt].via {
            Via::Backfilled => format!("It started{place}, ahead of an earlier job."),
            Via::Planned => format!("It started{place}, as planned."),
            Via::InOrder => format!("It started{place}, in its turn."),
            Via::Recorded => {
                format!("It started{place} when the log says, before the simulation takes over.")
            }
        },
        (None, left) => {
            format!("It never started: {}.", left.map_or("", |left| left.fate.describe()))
        }
    });
    if let Some((sentence, refusals)) = &reasons.own_words {
        told.refusals = refusals.clone();
        told.sentences.push(format!("At that moment: {sentence}."));
    // Workers and VMs refuse by rules of their own, which the policy's testimony gives.
    } else if !cluster.count_only && run.stagings.is_empty() && !reasons.refusals.is_empty() {
        told.refusals = tally(reasons.refusals.iter().copied().flatten());
        let fitting = reasons.refusals.iter().filter(|refusal| refusal.is_none()).count();
        let refused = if told.refusals.is_empty() {
            String::new()
        } else {
            format!("; of the others, {}", listed(&told.refusals))
        };
        told.sentences.push(format!(
            "At that moment {} of {} had room{refused}.",
            number(fitting as f64),
            counted(cluster.nodes.len() as f64, "node")
        ));
    }
    told.sentences.extend(
        (!reasons.priority.is_empty())
            .then(|| format!("Its priority was made of: {}.", terms(&reasons.priority))),
    );
    told.sentences
        .extend((!reasons.rule.is_empty() && attempt.is_some()).then(|| reasons.rule.clone()));
    for (node, score, its_terms) in &reasons.scores {
        let candidate = Candidate {
            node: cluster.nodes[*node].name.clone(),
            chosen: parts.iter().any(|part| part.node() == *node),
            score: *score,
            terms: its_terms.clone(),
        };
        told.sentences.push(format!(
            "{}{}: {} ({}).",
            candidate.node,
            if candidate.chosen { ", chosen" } else { "" },
            number(*score),
            terms(its_terms)
        ));
        told.candidates.push(candidate);
    }
    told.sentences.extend(crate::analysis::later_attempts(replay, job));
}
