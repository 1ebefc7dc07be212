//! The imports of `src/` against the table of folders in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The row of each module, counted from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| `src/` |")).skip(2);
    let mut rows = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        let names = line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        rows.extend(names.map(|name| (first_word(name).to_string(), row)));
    }
    rows
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|letter: char| !(letter.is_alphanumeric() || letter == '_')).next().unwrap()
}

/// Each file at or below `path`, with its code less the comments.
fn sources(path: PathBuf) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| sources(entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return Vec::new();
    }
    let text = std::fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    vec![(path, lines.join("\n"))]
}

/// The modules that follow `crate::`, alone or in braces.
fn imports(code: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    for path in code.split("crate::").skip(1) {
        modules.push(first_word(path));
        let mut depth = 0;
        for (at, letter) in path.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => modules.push(first_word(&path[at + 1..])),
                _ => {}
            }
        }
    }
    modules.retain(|module| !module.is_empty());
    modules
}

#[test]
fn imports_are_found_in_paths_and_in_braces() {
    assert_eq!(imports("use crate::{a::{x, y}, b,\n}; fn f() { crate::c::g(d, e) }"), ["a", "b", "c"]);
}

#[test]
fn each_folder_imports_only_from_rows_below_its_own() {
    let (rows, src) = (rows(), root().join("src"));
    let mut faults = Vec::new();
    for (path, code) in sources(src.clone()) {
        let file = path.strip_prefix(&src).unwrap().to_str().unwrap();
        let own = first_word(file);
        if ["lib", "main"].contains(&own) {
            continue;
        }
        let row = rows.get(own).unwrap_or_else(|| panic!("`{own}` has no row in docs/architecture.md"));
        let is_allowed = |module: &&str| *module == own || rows.get(*module).is_some_and(|other| other > row);
        let wrong = imports(&code).into_iter().filter(|module| !is_allowed(module));
        faults.extend(wrong.map(|module| format!("{file} imports {module}")));
        if own != "app" && ["egui::", "eframe::"].iter().any(|name| code.contains(name)) {
            faults.push(format!("{file} knows egui"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
