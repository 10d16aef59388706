//! Holds the import rules of `ARCHITECTURE.md`, which one package cannot enforce by itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const WEB_CRATES: [&str; 4] = ["web_sys", "js_sys", "wasm_bindgen", "leptos"];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The modules named after a prefix such as `crate::`, alone or in braces.
fn names_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let paths = text.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .collect()
}

#[test]
fn modules_import_only_what_the_map_allows() {
    let root = Path::new(ROOT);
    let map = std::fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    for entry in std::fs::read_dir(root.join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "bin", "tests"].contains(&module) {
            continue;
        }
        let row =
            map.lines().find(|line| line.starts_with(&format!("| `{module}` |"))).expect(module);
        let allowed: Vec<&str> = row.split('|').nth(3).unwrap().split(',').map(str::trim).collect();
        for file in sources(&path) {
            let text = std::fs::read_to_string(&file).unwrap();
            for import in names_after(&text, "crate::") {
                assert!(import == module || allowed.contains(&import), "{file:?} imports {import}");
            }
            let uses_web = WEB_CRATES.iter().any(|name| text.contains(&format!("{name}::")));
            assert!(!uses_web || allowed.contains(&"web APIs"), "{file:?} uses web APIs");
        }
    }
}

/// The folder under `kinds/` that a file lies in, if it does.
fn kind_of(file: &Path) -> Option<&str> {
    let below = file.strip_prefix(Path::new(ROOT).join("src/kinds")).ok()?;
    below.parent()?.iter().next()?.to_str()
}

fn kinds() -> Vec<String> {
    let files = sources(&Path::new(ROOT).join("src/kinds"));
    let names: BTreeSet<&str> = files.iter().filter_map(|file| kind_of(file)).collect();
    assert!(names.len() >= 7, "{names:?}");
    names.into_iter().map(String::from).collect()
}

#[test]
fn only_the_registry_names_a_kind_and_kinds_do_not_import_one_another() {
    let (kinds, source) = (kinds(), Path::new(ROOT).join("src"));
    for file in sources(&source) {
        if file.ends_with("kinds/registry.rs") || file.starts_with(source.join("tests")) {
            continue;
        }
        let (text, own) = (std::fs::read_to_string(&file).unwrap(), kind_of(&file));
        // So many `super`s lead from this file to `kinds`.
        let below = file.strip_prefix(source.join("kinds")).map_or(0, |path| path.iter().count());
        let climb = "super::".repeat(below.saturating_sub(usize::from(file.ends_with("mod.rs"))));
        let mut named = names_after(&text, "kinds::");
        if !climb.is_empty() {
            named.extend(names_after(&text, &climb));
        }
        for name in named {
            let is_other = kinds.iter().any(|kind| kind == name) && Some(name) != own;
            assert!(!is_other, "{file:?} imports the kind {name}");
        }
    }
}

/// Each way to reach a kind's own data, and the folders that may use it. `model` declares them all.
const OWN_DATA: [(&str, &[&str]); 15] = [
    (".kubernetes()", &["kinds/pods"]),
    (".node_pool()", &["kinds/pods"]),
    (".slurm()", &["kinds/slurm"]),
    (".accounting()", &["kinds/slurm"]),
    (".edge()", &["kinds/pods"]),
    ("Clock::Load", &["kinds/pods", "draw/axis.rs"]),
    (".workflow()", &["kinds/workflow"]),
    (".vm()", &["kinds/workflow"]),
    (".pool()", &["kinds/pool", "parts/pool"]),
    (".site()", &["kinds/sites"]),
    (".study()", &["kinds/sites"]),
    ("JobData::", &["kinds"]),
    ("ClusterData::", &["kinds"]),
    ("Machine::", &["kinds"]),
    ("about().name", &["kinds/registry.rs", "cli/list.rs"]),
];

#[test]
fn shared_code_never_tests_which_kind_is_open() {
    let source = Path::new(ROOT).join("src");
    for file in sources(&source) {
        let text = std::fs::read_to_string(&file).unwrap();
        for (access, homes) in OWN_DATA {
            let mut homes = homes.iter().chain(&["model", "tests"]);
            let is_at_home = homes.any(|home| file.starts_with(source.join(home)));
            assert!(is_at_home || !text.contains(access), "{file:?} uses {access}");
        }
    }
}
