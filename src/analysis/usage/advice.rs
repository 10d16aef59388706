//! What each user should ask for next time: the most that like jobs used, and a margin.
//!
//! Only a completed job shows how much is enough. One that failed may have stopped before its peak,
//! so it can only raise the advice.

use super::Jobs;
use crate::model::units::{counted, duration, mebibytes, number};
use crate::model::{JobRow, JobState, Outcome, Spelling, Time, enough};
use crate::report::usage::Advice;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// A request is worth changing if it is a third more than enough.
const WORTH_CHANGING: f64 = 0.75;
/// Slurm samples a job every 30 seconds, unless it is set otherwise.
const SAMPLED_FROM: Time = Time::seconds(60);
/// A slow start must not cost a job its limit.
const SHORTEST_LIMIT: Time = Time::seconds(600);
const REQUESTS_PER_NOTE: usize = 3;
const MARGIN: f64 = 1.0 + enough::USUAL_MARGIN_PCT / 100.0;

/// Like jobs. The arrays are of CPUs, MiB and seconds.
#[derive(Default)]
struct Group<'a> {
    name: &'a str,
    has_several_names: bool,
    jobs: usize,
    seconds: f64,
    cpus: f64,
    asked: [Option<f64>; 3],
    highest: [f64; 3],
    /// Whether some job shows how much is enough, and whether some job may have needed more.
    is_shown: [bool; 3],
    is_in_doubt: [bool; 3],
}

impl<'a> Group<'a> {
    fn add(&mut self, row: JobRow<'a>, attempt: usize, name: &'a str) {
        let (job, logged) = (&row.data.workload[row.job], &row.data.workload.logged);
        let ([cpus, mib, _], measured) = (row.held(attempt), row.measured());
        let seconds = job.runtime.as_seconds();
        let limit = (job.estimate > job.runtime).then(|| job.estimate.as_seconds());
        let asked = [(!logged.lacks_cpus).then_some(cpus), (mib > 0.0).then_some(mib), limit];
        // A log does not say how a job's use was spread over several nodes.
        let used = match row.shape().nodes {
            1 => {
                [measured.cpu_seconds.map(|busy| busy / seconds), measured.peak_mib, Some(seconds)]
            }
            _ => [None, None, Some(seconds)],
        };
        let is_completed = row.data.run.attempts[attempt].outcome == Outcome::Completed;
        let is_sampled = job.runtime >= SAMPLED_FROM || logged.spelling == Spelling::Nextflow;
        for (resource, is_telling) in
            [is_completed && is_sampled, is_completed && is_sampled, is_completed]
                .into_iter()
                .enumerate()
        {
            self.asked[resource] =
                self.asked[resource].into_iter().chain(asked[resource]).reduce(f64::max);
            self.highest[resource] = self.highest[resource].max(used[resource].unwrap_or(0.0));
            self.is_shown[resource] |= is_telling;
            self.is_in_doubt[resource] |= is_telling && used[resource].is_none();
        }
        self.is_in_doubt[1] |= row.state() == JobState::OutOfMemory;
        if self.jobs == 0 {
            (self.name, self.cpus) = (name, cpus);
        }
        self.has_several_names |= name != self.name;
        self.jobs += 1;
        self.seconds += seconds;
    }

    fn most_used(&self) -> [Option<f64>; 3] {
        [0, 1, 2].map(|at| (self.is_shown[at] && !self.is_in_doubt[at]).then_some(self.highest[at]))
    }

    fn enough(&self) -> [Option<f64>; 3] {
        let [cpus, mib, seconds] = self.most_used();
        [
            cpus.map(|cpus| enough::cpus(cpus, MARGIN) as f64),
            mib.map(|mib| enough::mebibytes(mib, MARGIN) as f64),
            seconds.map(|seconds| {
                enough::time(Time::from_seconds(seconds), MARGIN).max(SHORTEST_LIMIT).as_seconds()
            }),
        ]
    }

    /// Only what is worth changing.
    fn smaller(&self) -> [Option<f64>; 3] {
        let enough = self.enough();
        [0, 1, 2].map(|at| {
            enough[at]
                .zip(self.asked[at])
                .filter(|(enough, asked)| *enough <= WORTH_CHANGING * asked)
                .map(|pair| pair.0)
        })
    }

    /// Idle core-seconds come first, and then the size of the jobs.
    fn weight(&self) -> (f64, f64) {
        (
            self.smaller()[0].map_or(0.0, |enough| (self.cpus - enough) * self.seconds),
            self.cpus * self.seconds,
        )
    }

    fn paragraph(&self, spelling: Spelling) -> String {
        let smaller = self.smaller();
        let changed =
            |amounts: [Option<f64>; 3]| in_words([0, 1, 2].map(|at| smaller[at].and(amounts[at])));
        let named = match (self.name, self.has_several_names) {
            ("", _) => String::new(),
            (name, false) => format!(" named {name}"),
            (name, true) => format!(" such as {name}"),
        };
        let (jobs, most) = match self.jobs {
            1 => ("job".to_owned(), "It used"),
            count => (format!("{} jobs", number(count as f64)), "None used more than"),
        };
        let mut text = format!(
            "Your {jobs}{named} asked for {}. {most} {}. Next time, ask for {}.",
            changed(self.asked),
            changed(self.most_used()),
            changed(smaller),
        );
        if spelling == Spelling::Sbatch {
            // Whether CPUs are tasks or threads is for the user to say.
            text.extend(smaller[1].map(|mib| format!("\n  #SBATCH --mem={mib}M")));
            text.extend(smaller[2].map(|seconds| (seconds / 60.0) as u64).map(|minutes| {
                format!("\n  #SBATCH --time={}:{:02}:00", minutes / 60, minutes % 60)
            }));
        }
        text
    }

    /// For `nextflow.config`. It never raises a request that sufficed.
    fn selector(&self, process: &str) -> String {
        let enough = self.enough();
        let [cpus, mib, seconds] =
            [0, 1, 2].map(|at| Some(enough[at]?.min(self.asked[at].unwrap_or(f64::MAX))));
        let lines = [
            cpus.map(|cpus| format!("    cpus = {cpus}\n")),
            mib.map(|mib| format!("    memory = {}.MB\n", mib.ceil())),
            seconds.map(|seconds| format!("    time = {}.m\n", (seconds / 60.0).ceil())),
        ];
        let name = process.replace('\\', "\\\\").replace('\'', "\\'");
        let basis = format!(
            "{}, which used at most {}",
            counted(self.jobs as f64, "task"),
            in_words(self.most_used())
        );
        format!(
            "process {{\n  // From {basis}.\n  withName: '{name}' {{\n{}  }}\n}}",
            lines.into_iter().flatten().collect::<String>()
        )
    }
}

fn in_words([cpus, mib, seconds]: [Option<f64>; 3]) -> String {
    let parts = [cpus.map(|cpus| counted(cpus, "CPU")), mib.map(mebibytes), seconds.map(duration)];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    match &parts[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// The largest waste first. Jobs are alike if they share a user, a request, and a name but for its last digits.
pub fn advice(jobs: Jobs) -> Vec<Advice> {
    let workload = &jobs.data.workload;
    let spelling = workload.logged.spelling;
    let mut groups = IndexMap::<_, Group, FxBuildHasher>::default();
    let mut timed_out = FxHashSet::default();
    for row in jobs.submitted() {
        let (job, name) = (&workload[row.job], workload.logged.names.get(row.source_row()));
        if let Some(last) = row.tries.last
            && job.user != 0
            && job.runtime > Time::ZERO
        {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            if row.state() == JobState::Timeout {
                timed_out.insert((job.user, job.shape, stem));
            }
            let given = row.measured().given_mib.map(f64::to_bits);
            let request =
                (spelling != Spelling::Nextflow).then_some((job.shape, job.estimate, given, stem));
            groups.entry((job.user, request)).or_default().add(row, last, name);
        }
    }
    let is_worth_saying = |group: &Group| match spelling {
        Spelling::Nextflow => group.most_used()[..2].iter().any(Option::is_some),
        _ => group.smaller().iter().any(Option::is_some),
    };
    // A job that ran out of time has its run time for an estimate, so it stands apart from its like.
    for ((user, request), group) in &mut groups {
        let kin = request.map(|(shape, _, _, stem)| (*user, shape, stem));
        group.is_in_doubt[2] |= kin.is_some_and(|kin| timed_out.contains(&kin));
    }
    groups.retain(|_, group| is_worth_saying(group));
    groups.sort_by(|_, a, _, b| {
        b.weight().partial_cmp(&a.weight()).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut by_user = IndexMap::<u32, Vec<&Group>>::new();
    for ((user, _), group) in &groups {
        by_user.entry(*user).or_default().push(group);
    }
    let note = |(user, groups): (u32, Vec<&Group>)| {
        let user = workload.users[user as usize].clone();
        let paragraphs =
            groups.iter().take(REQUESTS_PER_NOTE).map(|group| group.paragraph(spelling));
        let text = match spelling {
            Spelling::Nextflow => groups[0].selector(&user),
            _ => format!(
                "Hello {user},\n\nSmaller requests tend to start sooner, and leave room for others.\n\n{}\n\nThat is at least {}% more than was used; larger inputs may need more.",
                paragraphs.collect::<Vec<_>>().join("\n\n"),
                enough::USUAL_MARGIN_PCT,
            ),
        };
        Advice { user, text }
    };
    by_user.into_iter().map(note).collect()
}
