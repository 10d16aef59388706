//! Compares the filters, scores and preemption with what a real kube-scheduler did, pod by pod.
//! `tests/oracle/kube_scheduler.py` made the record, and `KUBE_RECORD` names another.

use super::super::assemble::build;
use super::super::formats::objects_of;
use super::books::{Books, Seeker};
use super::fleet::Fleet;
use super::score::{Scoring, totals};
use crate::model::{JobId, Time};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::rc::Rc;

#[derive(Debug, Default)]
struct Tally {
    pods: usize,
    bound: usize,
    among_best: usize,
    pending: usize,
    same_words: usize,
    preempting: usize,
    same_victims: usize,
}

/// Nodes by reason. Newer releases do not name the taint, and word a pinned pod's other nodes apart.
fn reasons(message: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for item in message.split_once(": ").unwrap().1.split(", ") {
        let (count, reason) = item.split_once(' ').unwrap_or_default();
        let reason = match reason.split(" taint").next().unwrap() {
            "node(s) didn't satisfy plugin(s) [NodeAffinity]" => {
                "node(s) didn't match Pod's node affinity/selector"
            }
            other => other,
        };
        *counts.entry(reason).or_default() += count.parse().unwrap_or(0);
    }
    counts
}

fn compare(record: &Value, tally: &mut Tally) {
    let objects = objects_of(record["objects"].as_array().unwrap().iter().cloned());
    let (trace, cluster, settings) = build(objects, None, &mut Vec::new()).unwrap();
    let snapshot = trace.workload.kubernetes().unwrap();
    let fleet = Rc::new(Fleet::new(snapshot, &cluster));
    let (mut books, scoring) = (Books::new(fleet.clone()), Scoring::new(&fleet, &settings));
    for (row, real) in record["outcomes"].as_array().unwrap().iter().enumerate() {
        let (pod, case) =
            (&snapshot.pods[row], format!("cluster {}, pod {row}: {real}", record["seed"]));
        let seeker = Seeker {
            job: JobId(row as u32),
            needs: Rc::new(fleet.needs(pod.template, snapshot.templates[pod.template].clone())),
            pin: pod.pin.as_ref().and_then(|name| fleet.find(name)),
            now: Time(row as i64),
        };
        let survey = books.survey(&seeker);
        let fitting: Vec<usize> =
            (0..cluster.nodes.len()).filter(|&node| survey.accepts(node)).collect();
        let node = real["node"].as_str().and_then(|name| fleet.find(name));
        tally.pods += 1;
        let fits = node.is_some() && real["victims"].is_null();
        assert_eq!(!fitting.is_empty(), fits, "{case}: {}", books.availability(&seeker));
        if !fits {
            assert_eq!(books.cheapest_victims(&seeker, 0).is_some(), node.is_some(), "{case}");
            if let Some(message) = real["message"].as_str() {
                tally.pending += 1;
                tally.same_words +=
                    usize::from(reasons(message) == reasons(&books.availability(&seeker)));
            }
        } else {
            let scores = totals(&scoring.columns(&books, &seeker, &fitting), fitting.len());
            let chosen = fitting.iter().position(|&own| Some(own) == node).expect(&case);
            tally.bound += 1;
            tally.among_best += usize::from(scores.iter().max() == Some(&scores[chosen]));
        }
        if let Some((node, victims)) = node.zip(real["victims"].as_array()) {
            let job = |name: &Value| JobId(name.as_str().unwrap()[1..].parse().unwrap());
            let weight = |jobs: &mut dyn Iterator<Item = JobId>| {
                let priority =
                    |job: JobId| snapshot.templates[snapshot.pods[job.index()].template].priority;
                let mut all: Vec<_> = jobs.map(priority).collect();
                all.sort_unstable();
                all
            };
            // Without a kubelet no pod has a start time, so pods of one priority are all alike.
            let ours = books.cheapest_victims(&seeker, 0).unwrap().1;
            tally.preempting += 1;
            tally.same_victims += usize::from(
                weight(&mut ours.iter().map(|it| it.job)) == weight(&mut victims.iter().map(job)),
            );
            victims.iter().for_each(|victim| _ = books.remove(node, job(victim)).expect(&case));
            assert!(books.fits(&seeker, node), "{case}");
        }
        if let Some(node) = node {
            books.add(node, seeker.as_tenant());
        }
    }
}

#[test]
fn it_agrees_with_a_real_scheduler() {
    let kept = format!("{}/tests/data/kube-scheduler.jsonl.gz", env!("CARGO_MANIFEST_DIR"));
    let file = std::fs::File::open(std::env::var("KUBE_RECORD").unwrap_or(kept)).unwrap();
    let mut tally = Tally::default();
    for line in BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
        compare(&serde_json::from_str(&line.unwrap()).unwrap(), &mut tally);
    }
    println!("{tally:?}");
    assert!(tally.pods >= 2000 && tally.pending >= 100 && tally.preempting >= 20, "{tally:?}");
    assert!(100 * tally.among_best >= 99 * tally.bound, "{tally:?}");
    assert!(100 * tally.same_words >= 90 * tally.pending, "{tally:?}");
    assert!(100 * tally.same_victims >= 80 * tally.preempting, "{tally:?}");
}
