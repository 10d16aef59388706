//! Puts several files together: jobs from one, nodes from another.

use super::Parsed;
use crate::model::{Dataset, Error, Result};

pub fn combine(files: &[Parsed]) -> Result<Dataset> {
    let mut all = Dataset::default();
    for (position, file) in files.iter().enumerate() {
        let clashes = |other: &&Parsed| !other.format.role.combines_with(file.format.role);
        if let Some(other) = files[..position].iter().find(clashes) {
            let (this, that) = (file.format.name, other.format.name);
            let cause = format!(
                "this file ({this}) does not combine with {} ({that}); open one of them",
                other.file
            );
            return Err(Error::input(cause).in_file(&file.file));
        }
        let part = file.contents.clone();
        all.trace = all.trace.or(part.trace);
        all.cluster = all.cluster.or(part.cluster);
        all.record = all.record.or(part.record);
        all.policy = all.policy.or(part.policy);
        all.defaults = all.defaults.overlaid(&part.defaults);
        all.problems.extend(part.problems);
    }
    Ok(all)
}
