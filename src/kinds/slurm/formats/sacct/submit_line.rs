//! What the `SubmitLine` column says of a job. It is the only trace of dependencies, throttles and
//! further partitions, and lacks whatever `#SBATCH` lines set.

/// Long options that take no value as a word of their own.
const SWITCHES: [&str; 26] = [
    "parsable",
    "requeue",
    "no-requeue",
    "exclusive",
    "hold",
    "wait",
    "quiet",
    "verbose",
    "contiguous",
    "overcommit",
    "oversubscribe",
    "spread-job",
    "test-only",
    "use-min-nodes",
    "reboot",
    "no-kill",
    "nice",
    "get-user-env",
    "pty",
    "x11",
    "label",
    "unbuffered",
    "no-shell",
    "exact",
    "overlap",
    "ignore-pbs",
];
const SHORT_SWITCHES: &str = "EHIKOQVWXZhklsuv";
const SHORT_NAMES: [(char, &str); 18] = [
    ('A', "account"),
    ('C', "constraint"),
    ('D', "chdir"),
    ('e', "error"),
    ('J', "job-name"),
    ('o', "output"),
    ('q', "qos"),
    ('t', "time"),
    ('a', "array"),
    ('c', "cpus-per-task"),
    ('d', "dependency"),
    ('G', "gpus"),
    ('L', "licenses"),
    ('n', "ntasks"),
    ('N', "nodes"),
    ('p', "partition"),
    ('w', "nodelist"),
    ('x', "exclude"),
];

#[derive(Default)]
pub struct SubmitLine<'a> {
    /// It came from `srun` or `salloc`.
    pub is_interactive: bool,
    /// By long name; a switch has an empty value.
    options: Vec<(&'a str, &'a str)>,
}

impl<'a> SubmitLine<'a> {
    /// Options end at the script or command.
    pub fn parse(line: &'a str) -> SubmitLine<'a> {
        if line.is_empty() {
            return SubmitLine::default();
        }
        let mut words = line.split_whitespace();
        let is_interactive = words
            .next()
            .is_some_and(|command| command.ends_with("srun") || command.ends_with("salloc"));
        let mut options = Vec::new();
        while let Some(option) = words.next().and_then(|word| word.strip_prefix('-')) {
            let (name, value) = match option.strip_prefix('-') {
                Some(long) if SWITCHES.contains(&long) => (long, ""),
                Some(long) => {
                    long.split_once('=').unwrap_or_else(|| (long, words.next().unwrap_or_default()))
                }
                None => {
                    let mut letters = option.chars();
                    let Some(letter) =
                        letters.next().filter(|&letter| !SHORT_SWITCHES.contains(letter))
                    else {
                        continue;
                    };
                    let value = if letters.as_str().is_empty() {
                        words.next().unwrap_or_default()
                    } else {
                        letters.as_str()
                    };
                    (
                        SHORT_NAMES
                            .iter()
                            .find(|short| short.0 == letter)
                            .map_or("", |short| short.1),
                        value,
                    )
                }
            };
            if name == "wrap" {
                break;
            }
            options.push((name, value.trim_matches(['"', '\''])));
        }
        SubmitLine { is_interactive, options }
    }

    /// The last one counts.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.options.iter().rfind(|option| option.0 == name).map(|option| option.1)
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.options.iter().copied()
    }

    /// It says nothing, as for most jobs.
    pub fn is_bare(&self) -> bool {
        self.options.is_empty() && !self.is_interactive
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn count(&self, name: &str) -> Option<u32> {
        self.get(name)?.parse().ok().filter(|&count| count > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_end_at_the_script() {
        let line = SubmitLine::parse(
            "sbatch --parsable -H -n24 -J x --partition a,b --array=0-9%2 --requeue job.sh -c 8",
        );
        assert_eq!(
            (line.count("ntasks"), line.get("partition"), line.get("array")),
            (Some(24), Some("a,b"), Some("0-9%2"))
        );
        assert!(line.has("requeue") && !line.has("cpus-per-task") && !line.is_interactive);
        assert!(SubmitLine::parse("/usr/bin/srun --pty bash -n 3").is_interactive);
    }
}
