use crate::support::*;

fn link(args: &[&str]) -> String {
    String::from_utf8(command(&[&["link"], args].concat()).stdout).unwrap().trim().to_owned()
}

#[test]
fn a_link_runs_again_and_takes_further_options() {
    let options = ["example:backfill", "--policy", "sjbf", "--set", "jobs=50", "--seed", "3"];
    let fragment = link(&options);
    assert!(fragment.starts_with('#'));
    assert_eq!(
        json(&["run", &format!("https://example.org/app/{fragment}")]),
        json(&[&["run"], &options[..]].concat())
    );
    assert_eq!(
        json(&["run", &fragment, "--policy", "fcfs"]),
        json(&["run", "example:backfill", "--policy", "fcfs", "--set", "jobs=50"])
    );
}

#[test]
fn a_link_to_a_file_needs_that_file() {
    let log = sample("swf.txt");
    let fragment = link(&[&log, "--policy", "fcfs"]);
    refuses(&["run", &fragment], 1, "the link needs swf.txt");
    assert_eq!(json(&["run", &log, &fragment])["policy"], "fcfs");
}

#[test]
fn newer_and_damaged_links_are_refused() {
    let fragment = link(&["example:backfill"]);
    refuses(&["run", &fragment.replace("v=1", "v=2")], 1, "the link has format 2");
    refuses(&["run", &fragment[..30]], 1, "damaged or cut short");
}

/// Each line of the file is a digest and a link that a release made. Lines are only ever added.
#[test]
fn released_links_still_give_their_runs() {
    for line in include_str!("../links.txt").lines() {
        let (digest, fragment) = line.split_once(' ').unwrap();
        let report = json(&["run", fragment]);
        // The Slurm model follows real Slurm before its own past, and then says that the run differs.
        if report["policy"] == "slurm" && report["digest"] != digest {
            says(&report, &format!("differs from the one that was shared (digest {digest})"));
        } else {
            assert_eq!(report["digest"], digest, "{fragment}");
        }
    }
}

/// The same for links that name the sample log: by its fingerprint, and with a URL too.
#[test]
fn released_links_to_a_file_still_give_their_runs() {
    for line in include_str!("../links-to-a-file.txt").lines() {
        let (digest, fragment) = line.split_once(' ').unwrap();
        refuses(&["run", fragment], 1, "the link needs swf.txt");
        assert_eq!(json(&["run", &sample("swf.txt"), fragment])["digest"], digest, "{fragment}");
    }
}
