//! The examples in the README and the manual: every scene runs, and so does every command.

#[cfg(unix)]
mod meshes;

use crate::commands::{folder_with, pliant};
use crate::scenes::GOOD;
use crate::support::gpu;
use std::path::Path;

/// Each fenced block: its page, its language and its text.
fn blocks() -> Vec<[String; 3]> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let mut found = Vec::new();
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let (text, name) = (std::fs::read_to_string(&page).unwrap(), page.file_name().unwrap().to_string_lossy());
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        found.extend(blocks.map(|(language, block)| [&*name, language, block].map(String::from)));
    }
    found
}

/// Each fenced block of this language, with its page.
pub fn examples(language: &str) -> Vec<(String, String)> {
    let found: Vec<_> =
        blocks().into_iter().filter(|block| block[1] == language).map(|[page, _, block]| (page, block)).collect();
    assert!(!found.is_empty());
    found
}

#[test]
#[cfg(unix)]
fn every_example_that_is_no_scene_or_command_works_too() {
    for [page, language, block] in blocks() {
        match (page.as_str(), language.as_str()) {
            (_, "toml" | "sh") | ("architecture.md", "") => {}
            ("materials.md", "text") => {
                assert_eq!(pliant::study::lab::Curve::parse(&block, Default::default()).unwrap().points.len(), 2);
            }
            ("meshes.md", "rust") => {
                assert_eq!(block, include_str!("manual/meshes.rs"));
                assert!(meshes::tetrahedra(&readers_files().path().join("bunny.stl")).unwrap().cell_count() > 0);
            }
            _ => panic!("no test runs this block of {page}:\n{block}"),
        }
    }
}

/// A block with no body of its own is an addition to a scene whose body has no material yet.
pub fn whole_scene(block: &str) -> String {
    let base = GOOD.lines().filter(|line| !line.starts_with("material") && !block.contains("[[body]]"));
    base.chain([block]).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_scene_in_the_manual_runs() {
    for (page, block) in examples("toml") {
        let folder = folder_with("s.toml", &whole_scene(&block));
        println!("{page}:\n{block}");
        pliant(folder.path(), 0, "run s.toml --frames 2");
    }
}

/// What the commands call. Runs are cut short, and a window gets as far as asking for a display.
#[cfg(unix)]
const STAND_INS: [(&str, &str); 4] = [
    (
        "pliant",
        r#"case "$1" in
           run | render) case "$*" in *--frames*) exec "$PLIANT" "$@" ;; *) exec "$PLIANT" "$@" --frames 2 ;; esac ;;
           sweep | fit | info | mesh | scenes | schema) exec "$PLIANT" "$@" ;;
           *) "$PLIANT" "$@" 2>&1 | grep "needs a display" ;;
           esac"#,
    ),
    (
        "cargo",
        r#"case "$1 $2" in
           "run --release") shift 2; [ $# = 0 ] || shift; exec pliant "$@" ;;
           "bench --bench") test -f "$ROOT/benches/$3.rs" ;;
           "test "* | "install "*) ;;
           *) exit 1 ;;
           esac"#,
    ),
    ("python", r#"test -f "$ROOT/$1""#),
    ("parallel", r#"exec xargs -P 2 -I {} "$@""#),
];

#[test]
#[cfg(unix)]
fn every_command_in_the_manual_works() {
    use std::os::unix::fs::PermissionsExt;
    let Some(_) = gpu() else { return };
    let tools = tempfile::tempdir().unwrap();
    for (name, script) in STAND_INS {
        std::fs::write(tools.path().join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(tools.path().join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    for (page, block) in examples("sh") {
        let folder = readers_files();
        let output = std::process::Command::new("sh")
            .args(["-ec", &block])
            .current_dir(folder.path())
            .env("PATH", format!("{}:{}", tools.path().display(), std::env::var("PATH").unwrap()))
            .envs([("PLIANT", env!("CARGO_BIN_EXE_pliant")), ("ROOT", env!("CARGO_MANIFEST_DIR"))])
            .envs([
                ("DISPLAY", ""),
                ("WAYLAND_DISPLAY", ""),
                ("SLURM_ARRAY_TASK_ID", "3"),
                ("SLURM_CPUS_PER_TASK", "2"),
            ])
            .output()
            .unwrap();
        assert!(output.status.success(), "{page}:\n{block}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// The files that the examples take a reader to have.
#[cfg(unix)]
fn readers_files() -> tempfile::TempDir {
    let gent = "{ model = 'custom', energy = '-G * Jm / 2 * log(1 - (I1 - 3) / Jm) - G * log(J) + 50 * G * (J - 1)^2', params = { G = 3e5, Jm = 40 } }";
    let scene = GOOD.replace("\"b\"", "'beam'").replace("{ model = \"arap\", young = 1e6, poisson = 0.25 }", gent);
    let facets = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].map(|corners| {
        let vertices = corners.map(|corner| format!("vertex {}\n", ["0 0 0", "1 0 0", "0 1 0", "0 0 1"][corner]));
        format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", vertices.concat())
    });
    let folder = folder_with("scene.toml", &scene);
    std::fs::create_dir(folder.path().join("week-3")).unwrap();
    for (name, text) in [
        ("week-3/1-beam.toml", GOOD.into()),
        ("bunny.stl", format!("solid\n{}endsolid\n", facets.concat())),
        ("test.csv", "Strain,Stress (MPa)\n0,0\n0.25,0.19\n0.5,0.32\n1,0.55\n2,1.05\n".into()),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}
