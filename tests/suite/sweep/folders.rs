//! Whose files a folder of results holds, and file systems that lack something.

use super::*;
use std::collections::BTreeMap;

/// The files that a user sees.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let names = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let visible = names.filter(|name| !name.starts_with('.'));
    visible.map(|name| (name.clone(), std::fs::read(folder.join(name)).unwrap())).collect()
}

fn write(folder: &Path, name: &str, text: &str) {
    std::fs::write(folder.join(name), text).unwrap();
}

#[test]
fn a_users_file_in_the_way_stops_a_run_or_a_sweep_and_nothing_changes() {
    let (run, sweep) = ("run s.toml --frames 2 --out .", format!("{SIX} --out ."));
    let list = "<VTKFile type=\"Collection\"><Collection><DataSet file=\"mine.vtu\"/></Collection></VTKFile>";
    for (name, text, line) in [
        ("history.csv", "frame,time\n0,0\n", run),
        ("run.pvd", list, run),
        ("b_0002.vtu", "mine", run),
        ("sweep.csv", "a,b\n1,2\n", &sweep),
        ("sweep.txt", "notes", &sweep),
    ] {
        let folder = folder_with("s.toml", GOOD);
        write(folder.path(), name, text);
        write(folder.path(), "mine.vtu", "mine");
        let before = contents(folder.path());
        assert!(pliant(folder.path(), 2, line).contains(name));
        assert_eq!(contents(folder.path()), before, "{name}");
    }
}

#[test]
fn a_run_replaces_its_earlier_results_but_none_that_was_edited() {
    let folder = folder_with("s.toml", GOOD);
    let here = folder.path();
    pliant(here, 0, "run s.toml --frames 3 --out .");
    let edited = std::fs::read_to_string(here.join("scene.toml")).unwrap().replacen("60", "30", 1);
    write(here, "scene.toml", &edited);
    write(here, "b_0003.vtu", "mine");
    for _ in 0..2 {
        assert!(pliant(here, 0, "run s.toml --frames 1 --out .").contains("scene-repeat.toml"));
        let files = contents(here);
        let names = "b_0000.vtu b_0001.vtu b_0003.vtu history.csv run.pvd s.toml scene-repeat.toml scene.toml";
        assert!(files.keys().eq(names.split(' ')), "{:?}", files.keys());
        assert_eq!((&files["scene.toml"][..], &files["b_0003.vtu"][..]), (edited.as_bytes(), &b"mine"[..]));
    }
    let reads_a_result = "run s.toml --frames 1 --out . --set b.mesh=b_0001.vtu";
    assert!(pliant(here, 2, reads_a_result).contains("the run reads that file"));
}

#[test]
fn a_folder_takes_one_run_at_a_time() {
    let folder = folder_with("s.toml", GOOD);
    let held = pliant::export::Folder::open(&folder.path().join("out")).unwrap();
    assert!(pliant(folder.path(), 2, "run s.toml --frames 0 --out out").contains("another run is writing there"));
    assert!(contents(&folder.path().join("out")).is_empty());
    drop(held);
    pliant(folder.path(), 0, "run s.toml --frames 0 --out out");
}

#[test]
fn a_killed_run_has_listed_its_meshes_and_the_next_run_clears_them() {
    let folder = folder_with("s.toml", GOOD);
    let out = folder.path().join("out");
    cut_off(folder.path(), "run s.toml --out out --frames 90000000", "out/history.csv", 30);
    let meshes = contents(&out).keys().filter(|name| name.ends_with(".vtu")).count();
    let listed = std::fs::read_to_string(out.join("run.pvd")).unwrap().matches("<DataSet").count();
    // The kill may fall between a mesh and its entry.
    assert!(meshes >= 28 && (meshes - 1..=meshes).contains(&listed), "{listed} of {meshes}");
    pliant(folder.path(), 0, "run s.toml --out out --frames 0");
    assert!(contents(&out).keys().eq(["b_0000.vtu", "history.csv", "run.pvd", "scene.toml"]));
}

#[test]
fn a_sweep_starts_afresh_when_any_file_of_a_mesh_changes() {
    let folder = folder_with("s.toml", "[[body]]\nname = 'b'\nmesh = 'a.inp'\npin = [{ select = { side = '-y' } }]");
    let here = folder.path();
    write(here, "a.inp", "*NODE\n*INCLUDE, INPUT=nodes.txt\n*ELEMENT, TYPE=C3D4\n1, 1, 2, 3, 4\n");
    write(here, "t.ele", "1 4 0\n1 1 2 3 4\n");
    let nodes = |height: u32| format!("1, 0, 0, 0\n2, 1, 0, 0\n3, 0, 0, 1\n4, 0, {height}, 0\n");
    for vary in ["b.material.young=1e9", "b.mesh=t.ele"] {
        for (height, done) in [(6, 1), (6, 0), (12, 1)] {
            write(here, "nodes.txt", &nodes(height));
            write(here, "t.node", &format!("4 3 0 0\n{}", nodes(height).replace(',', "")));
            let line = format!("sweep s.toml --frames 0 --out out --set b.material.young=1e9 --vary {vary}");
            assert!(pliant(here, 0, &line).starts_with(&format!("{done} runs done")));
            assert_near(cells(&here.join("out"), "b.volume")[0].parse().unwrap(), f64::from(height) / 6.0, 1e-3);
        }
    }
}

#[test]
fn a_sweep_adds_no_row_to_the_table_of_another() {
    use pliant::study::{Sweep, SweepOptions};
    let (folder, document) = (tempfile::tempdir().unwrap(), crate::support::document(GOOD));
    let [first, second] = ["b.material.young=1e8", "b.material.young=2e8"].map(|varied| SweepOptions {
        variations: vec![varied.parse().unwrap()],
        frames: Some(0),
        out: folder.path().into(),
        shard: pliant::study::Shard::WHOLE,
    });
    let [first, second] = [&first, &second].map(|options| Sweep::new(&document, options).unwrap());
    second.run(&Default::default(), &|_, _| ()).unwrap();
    assert!(first.run(&Default::default(), &|_, _| ()).unwrap_err().to_string().contains("another sweep"));
    assert_eq!(cells(folder.path(), "b.material.young"), ["2e8"]);
}

/// The file system is played by a library in which `flock` and `fsync` fail.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn results_are_written_without_locks_or_syncs_but_a_sync_that_loses_data_is_an_error() {
    let folder = folder_with("s.toml", GOOD);
    let here = folder.path();
    let source = "#include <errno.h>\n#include <stdlib.h>\n\
                  int flock(int file, int how) { errno = ENOLCK; return -1; }\n\
                  int fsync(int file) { errno = getenv(\"LOSSY\") ? EIO : ENOTSUP; return -1; }\n";
    write(here, "lacks.c", source);
    let built = Command::new("cc").args(["-shared", "-fPIC", "lacks.c", "-o", "lacks.so"]).current_dir(here).status();
    assert!(built.unwrap().success());
    let status = |variable: &str, line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pliant"));
        command.args(line.split(' ')).current_dir(here).env("LD_PRELOAD", here.join("lacks.so")).env(variable, "1");
        command.output().unwrap().status.code().unwrap()
    };
    assert_eq!(["SOUND", "LOSSY"].map(|disk| status(disk, "run s.toml --frames 1 --out run")), [0, 2]);
    for (part, out, expected) in [(1, "1", 0), (2, "2", 0), (2, "2", 0), (2, "1", 2)] {
        assert_eq!(status("SOUND", &format!("{SIX} --shard {part}/2 --out parts/{out}")), expected);
    }
    assert_eq!(["parts/1", "parts/2"].map(|out| cells(&here.join(out), "run")), [["1", "3", "5"], ["2", "4", "6"]]);
}
