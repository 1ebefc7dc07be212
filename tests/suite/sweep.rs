//! Sweeps, and what is left when a run is cut off or the disk fills.

mod folders;

use crate::commands::{column, folder_with, pliant};
use crate::scenes::GOOD;
use crate::support::{DEADLINE, assert_near};
use pliant::scene::Document;
use pliant::study::Variation;
use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SIX: &str = "sweep s.toml --frames 1 --vary b.material.young=1e8,2e8,4e8 --vary b.material.model=linear,arap";

fn rows(folder: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(folder.join("sweep.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

fn cells(folder: &Path, name: &str) -> Vec<String> {
    rows(folder).into_iter().map(|row| row[name].clone()).collect()
}

#[test]
fn values_split_at_commas_outside_brackets_and_quotes() {
    let values = |text: &str| text.parse::<Variation>().map(|varied| varied.values);
    assert_eq!(
        values("a.b=[0, 1], { x = 1, y = 2 },'a,]',max(a,b)").unwrap(),
        ["[0, 1]", "{ x = 1, y = 2 }", "'a,]'", "max(a,b)"]
    );
    assert!(["a.b", "a.b=1,,2", "a.b=[1,2", "a.b="].into_iter().all(|text| values(text).is_err()));
}

#[test]
fn a_row_is_the_last_of_its_run_on_any_threads_and_in_any_shards() {
    let folder = folder_with("s.toml", GOOD);
    let (here, at) = (folder.path(), |name: &str| folder.path().join(name));
    pliant(here, 0, &format!("{SIX} --out whole --threads 3"));
    assert_eq!(cells(&at("whole"), "b.material.young"), ["1e8", "1e8", "2e8", "2e8", "4e8", "4e8"]);
    pliant(here, 0, "run s.toml --frames 1 --set b.material.young=2e8 --set b.material.model=arap --out one");
    assert_eq!(cells(&at("whole"), "b.center.y")[3].parse(), Ok(column(&at("one"), "b.center.y")[1]));

    pliant(here, 0, &format!("{SIX} --out parts --shard 2/4 --threads 1"));
    assert_eq!(cells(&at("parts"), "run"), ["2", "6"]);
    std::thread::scope(|scope| {
        for part in [1, 3, 4] {
            scope.spawn(move || pliant(here, 0, &format!("{SIX} --out parts --shard {part}/4")));
        }
    });
    assert_eq!(std::fs::read(at("parts/sweep.csv")).unwrap(), std::fs::read(at("whole/sweep.csv")).unwrap());
}

#[test]
fn a_failed_run_is_marked_and_the_others_go_on() {
    let folder = folder_with("s.toml", GOOD);
    let (here, out) = (folder.path(), folder.path().join("out"));
    let said = pliant(here, 1, "sweep s.toml --frames 3 --out out --set b.solver=spring --vary b.dt=1e-2,1e-4");
    assert!(said.contains("1 of 2 runs failed"), "{said}");
    let [failed, done] = &rows(&out)[..] else { panic!("two rows") };
    assert!(failed["status"] == "failed" && failed["b.center.y"].is_empty() && failed["error"].contains("`b`"));
    assert!(done["status"] == "done" && done["frame"] == "3" && done["b.dt"] == "1e-4");

    pliant(here, 2, "sweep s.toml --frames 0 --out out --vary b.material.poisson=0.7,0.3");
    assert_eq!(cells(&out, "status"), ["failed", "done"]);
    assert!(std::fs::read_to_string(out.join("sweep-earlier-1.csv")).unwrap().contains("b.dt"));
    assert!(pliant(here, 2, "sweep s.toml --out out --vary b.material.yuong=1,2").contains("did you mean `young`?"));
    assert_eq!(cells(&out, "status").len(), 2, "a slip in a path leaves the table alone");
    assert!(pliant(here, 2, "sweep s.toml --out out --vary b.mass=1 --shard 3/2").contains("from 1 to N"));
}

#[test]
fn solvers_and_variants_share_one_table_and_text_stays_text() {
    let text =
        format!("{GOOD}[[variant]]\nname = 'a'\n[[variant]]\nname = 'c'\nset = {{ 'b.material.density' = 2000 }}");
    let folder = folder_with("s.toml", &text);
    pliant(folder.path(), 0, "sweep s.toml --frames 0 --out . --vary b.solver=bem,fem --vary b.label==1+1");
    let rows = rows(folder.path());
    assert_eq!(cells(folder.path(), "variant"), ["a", "c", "a", "c"]);
    assert!(rows[0]["b.min_j"].is_empty() && !rows[2]["b.min_j"].is_empty() && rows[0]["b.label"] == "'=1+1");
    assert_near(rows[3]["b.wall.force.y"].parse().unwrap(), 80.0 * 9.81, 1e-4);
}

/// Starts the binary, and kills it once `file` has so many lines.
fn cut_off(folder: &Path, line: &str, file: &str, lines: usize) {
    let mut child =
        Command::new(env!("CARGO_BIN_EXE_pliant")).args(line.split(' ')).current_dir(folder).spawn().unwrap();
    let start = Instant::now();
    let written = || std::fs::read_to_string(folder.join(file)).map_or(0, |text| text.lines().count());
    while written() < lines && start.elapsed() < DEADLINE {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(written() >= lines, "after {DEADLINE:?}, {file} has {} of {lines} lines", written());
}

#[test]
fn an_interrupted_sweep_keeps_its_rows_and_does_not_repeat_them() {
    let folder = folder_with("s.toml", GOOD);
    let line = "sweep s.toml --out out --threads 1 --vary world.duration=0,0.1,1e6";
    cut_off(folder.path(), line, "out/sweep.csv", 3);
    assert_eq!(cells(&folder.path().join("out"), "frame"), ["0", "6"]);
    assert!(pliant(folder.path(), 0, &format!("{line} --shard 2/3")).contains("0 runs done, and 1 were done before"));
    std::fs::write(folder.path().join("s.toml"), GOOD.replace("[1, 0.2, 0.2]", "[2, 0.2, 0.2]")).unwrap();
    assert!(pliant(folder.path(), 0, &format!("{line} --shard 2/3")).contains("1 runs done;"), "the scene has changed");
}

#[test]
fn an_interrupted_run_leaves_results_that_read() {
    let folder = folder_with("s.toml", GOOD);
    cut_off(folder.path(), "run s.toml --out out --frames 90000000 --every 7", "out/history.csv", 30);
    let out = folder.path().join("out");
    assert!(
        column(&out, "b.center.y").len() >= 29 && Document::load(&out.join("scene.toml")).unwrap().setups().is_ok()
    );
    assert_whole_meshes(&out);
}

fn assert_whole_meshes(out: &Path) {
    for path in std::fs::read_dir(out).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "vtu" || extension == "pvd") {
            assert!(std::fs::read_to_string(&path).unwrap().trim_end().ends_with("</VTKFile>"), "{}", path.display());
        }
    }
}

/// No file may grow past so many blocks of 512 bytes, which a program meets as it does a full disk.
#[cfg(unix)]
fn with_little_room(folder: &Path, blocks: usize, line: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_pliant")])
        .current_dir(folder)
        .stdout(Stdio::null())
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_whole_rows_whole_meshes_and_the_old_scene() {
    let folder = folder_with("s.toml", GOOD);
    let (here, out) = (folder.path(), folder.path().join("out"));
    assert!(
        with_little_room(here, 8, "run s.toml --out out --frames 999 --every 0")
            .contains("cannot write out/history.csv")
    );
    assert!(column(&out, "b.center.y").len() > 3 && std::fs::read(out.join("history.csv")).unwrap().ends_with(b"\n"));
    assert!(with_little_room(here, 8, "run s.toml --out out").contains("cannot write out/b_0000.vtu"));
    assert_whole_meshes(&out);

    let scene = std::fs::read(out.join("scene.toml")).unwrap();
    assert!(with_little_room(here, 0, "run s.toml --out out --set b.material.young=5e6").contains("cannot write out/"));
    assert_eq!(std::fs::read(out.join("scene.toml")).unwrap(), scene);

    let many: Vec<String> = (1..60).map(|number| format!("{number}e6")).collect();
    let line = format!("sweep s.toml --frames 0 --out out --vary b.material.young={}", many.join(","));
    assert!(with_little_room(here, 8, &line).contains("cannot write out/sweep.csv"));
    let kept = rows(&out).len();
    assert!(kept > 3 && pliant(here, 0, &line).contains(&format!("{kept} were done before")) && rows(&out).len() == 59);
}
