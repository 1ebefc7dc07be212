//! The imports of `src/`: against the table of folders in `docs/architecture.md`, and among its files.

mod graph;
mod tokens;

use graph::Graph;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tokens::Names;

/// Crates that only one folder may use.
const CONFINED_CRATES: [(&str, &str); 4] = [("egui", "app"), ("eframe", "app"), ("egui_plot", "app"), ("clap", "cli")];

/// Imports that the table would allow. A scene is read and simulated without the renderer.
const FORBIDDEN: [(&str, &str); 2] = [("scene", "render"), ("world", "render")];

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
        rows.extend(names.map(|name| (folder_of(name).to_string(), row)));
    }
    rows
}

/// The top module that a file belongs to.
fn folder_of(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

fn files_at(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_at(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path).filter(|path| path.extension() == Some("rs".as_ref()))),
    }
}

/// The text of each file of the library, by its path below `src/`.
fn sources() -> BTreeMap<String, String> {
    let src = root().join("src");
    let name = |path: &Path| path.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/");
    let files = files_at(src.clone()).into_iter().filter(|path| name(path) != "main.rs");
    files.map(|path| (name(&path), std::fs::read_to_string(&path).unwrap())).collect()
}

#[test]
fn each_folder_imports_only_from_rows_below_its_own() {
    let rows = rows();
    let mut errors = Vec::new();
    for (file, text) in sources().iter().filter(|(file, _)| *file != "lib.rs") {
        let own = folder_of(file);
        let row = rows.get(own).unwrap_or_else(|| panic!("`{own}` has no row in docs/architecture.md"));
        let is_below = |other: &str| rows.get(other).is_some_and(|other| other > row);
        let names = Names::of(text);
        for path in names.imports.iter().map(|import| &import.path).chain(&names.paths) {
            match path[..] {
                ["crate", other, ..] if other != own && (!is_below(other) || FORBIDDEN.contains(&(own, other))) => {
                    errors.push(format!("{file} imports {other}"));
                }
                [other, _, ..] if CONFINED_CRATES.iter().any(|&(name, folder)| name == other && folder != own) => {
                    errors.push(format!("{file} uses {other}"));
                }
                _ => {}
            }
        }
    }
    assert!(errors.is_empty(), "{errors:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let graph = Graph::of(sources.iter().map(|(file, text)| (file.as_str(), text.as_str())));
    assert!(graph.0["cli/run.rs"].contains("study/run.rs"), "the graph lacks a known use");
    let cycles: Vec<String> = graph.cycles().iter().map(|cycle| cycle.join(" -> ")).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn cycles_are_found_through_re_exports_and_not_in_text_or_tests() {
    let cycles = |parent: &str, first: &str, second: &str| {
        let parent = format!("mod first; mod second; pub use first::{{First, first}}; use second::Second; {parent}");
        let files = [("lib.rs", "mod a;"), ("a/mod.rs", &parent), ("a/first.rs", first), ("a/second.rs", second)];
        Vec::from_iter(Graph::of(files).cycles().iter().map(|cycle| cycle.join(" ")))
    };
    let first = "use super::Second; pub struct First(Second);";
    for second in [
        "use super::First; pub struct Second(Box<First>);",
        "use crate::{a::{self as outer,}}; fn f() { outer::first() }",
        "fn f<'a>(_: &'a str) { g('\"', ..crate::a::first::First::new()) }",
        "use super::first::*;",
    ] {
        assert_eq!(cycles("", first, second), ["a/first.rs a/second.rs"], "{second}");
    }
    for second in [
        "// super::First\nconst A: &str = \"\\\" super::First\"; const B: &str = r#\"\" super::First\"#;",
        "#[cfg(test)] mod tests { use crate::a::First; fn f() { First::new() } }",
        "use other::First; fn f(first: First) { first.first() }",
    ] {
        assert!(cycles("", first, second).is_empty(), "{second}");
    }
    assert_eq!(cycles("fn f() -> First {}", "fn g() { super::f() }", ""), ["a/first.rs a/mod.rs"]);
    assert!(cycles("fn f() {}", "fn g() { super::f() }", "").is_empty());
}
