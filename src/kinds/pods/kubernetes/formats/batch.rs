//! A Job, and Kueue's Workload.

use super::fields::{list, meta, seconds, since, text, time, typed};
use super::pod;
use crate::model::kubernetes::{Batch, Meta, Objects, Template, Times};
use crate::model::{Error, Result};
use serde_json::Value;

/// Kubernetes's own limit on a Job's parallelism.
const MOST_PODS: i64 = 100_000;

fn set(owner: &Meta, template: &Value, count: i64, found: &mut Objects) -> Result<(Template, i64)> {
    if !(0..=MOST_PODS).contains(&count) {
        return Err(Error::input(format!("it has {count} pods; the limit is 100,000")));
    }
    let mut meta = Meta { namespace: owner.namespace.clone(), ..meta(&template["metadata"])? };
    meta.owner = Some(("Job".into(), owner.name.clone()));
    for key in ["job-name", "batch.kubernetes.io/job-name"] {
        meta.labels.entry(key.into()).or_insert_with(|| owner.name.clone());
    }
    Ok((pod::template(&meta, &template["spec"], count as u64, found)?, count))
}

fn add(mut batch: Batch, found: &mut Objects) {
    let Times { created, start, end, .. } = &mut batch.times;
    *start = start.map(|start| start.max(created.unwrap_or(start)));
    *end = end.and((*end).max(*start).max(*created));
    found.latest = (*start).max(*end);
    found.batches.push(batch);
}

pub fn job(metadata: &Value, spec: &Value, status: &Value, found: &mut Objects) -> Result<()> {
    let meta = meta(metadata)?;
    let width = spec["parallelism"].as_i64().unwrap_or(1);
    let count = spec["completions"].as_i64().map_or(width, |all| all.min(width));
    let queue = meta.labels.get("kueue.x-k8s.io/queue-name").cloned().unwrap_or_default();
    let (failed, is_suspended) = (since(status, "Failed")?, spec["suspend"] == true);
    let end = time(&status["completionTime"])?.or(since(status, "Complete")?).or(failed);
    let times = Times {
        created: time(&metadata["creationTimestamp"])?,
        start: time(&status["startTime"])?.filter(|_| end.is_some() || !is_suspended),
        end,
        deadline: seconds(&spec["activeDeadlineSeconds"]),
        failed: failed.is_some(),
    };
    let sets = vec![set(&meta, &spec["template"], count, found)?];
    // Kueue is what resumes a job that names a queue.
    let is_inactive = is_suspended && queue.is_empty();
    add(Batch { meta, times, sets, queue, is_inactive, ..Batch::default() }, found);
    Ok(())
}

pub fn workload(metadata: &Value, spec: &Value, status: &Value, found: &mut Objects) -> Result<()> {
    let (meta, mut sets) = (meta(metadata)?, Vec::new());
    for one in list(&spec["podSets"]) {
        sets.push(set(&meta, &one["template"], one["count"].as_i64().unwrap_or(1), found)?);
        let topology = &one["topologyRequest"];
        for (what, applies) in [
            ("with a minCount, admitted only whole", one["minCount"].is_number()),
            (
                "with a topology request, admitted by quota alone",
                topology["required"].is_string() || topology["preferred"].is_string(),
            ),
        ] {
            if applies {
                found.count_unmodelled(1, "pod set", what);
            }
        }
    }
    let mut conditions = list(&status["conditions"]).iter();
    let times = Times {
        created: time(&metadata["creationTimestamp"])?,
        start: since(status, "Admitted")?,
        end: since(status, "Finished")?,
        deadline: seconds(&spec["maximumExecutionTimeSeconds"]),
        failed: conditions.any(|own| own["type"] == "Finished" && own["reason"] == "Failed"),
    };
    let assigned = list(&status["admission"]["podSetAssignments"]).iter();
    let flavors = assigned.map(|set| typed(set, "flavors")).collect::<Result<_>>()?;
    let batch = Batch {
        meta,
        times,
        is_workload: true,
        sets,
        queue: text(&spec["queueName"]).into(),
        priority: spec["priority"].as_i64().map(|it| it.clamp(i32::MIN.into(), i32::MAX.into())),
        is_inactive: spec["active"] == false,
        admission: status["admission"]["clusterQueue"].as_str().map(|it| (it.into(), flavors)),
    };
    add(batch, found);
    Ok(())
}
