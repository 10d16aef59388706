//! Holds the import rules of `ARCHITECTURE.md`, which one package cannot enforce by itself.

use std::path::{Path, PathBuf};

const WEB_CRATES: [&str; 4] = ["web_sys", "js_sys", "wasm_bindgen", "leptos"];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The modules named after `crate::`, alone or in braces.
fn imports(text: &str) -> Vec<&str> {
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .collect()
}

#[test]
fn modules_import_only_what_the_map_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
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
            for import in imports(&text) {
                assert!(import == module || allowed.contains(&import), "{file:?} imports {import}");
            }
            let uses_web = WEB_CRATES.iter().any(|name| text.contains(&format!("{name}::")));
            assert!(!uses_web || allowed.contains(&"web APIs"), "{file:?} uses web APIs");
        }
    }
}
