//! The binary, as a script would drive it.

use crate::scenes::GOOD;
use crate::support::{assert_near, gpu};
use base64::Engine;
use pliant::scene::gallery;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// A command that runs for longer is killed, and fails its test.
const LONGEST_COMMAND: Duration = Duration::from_secs(300);

/// Runs in `folder` with no display, checks the exit status, and returns all that was printed.
#[track_caller]
pub fn pliant(folder: &Path, status: i32, line: &str) -> String {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_pliant"));
    let streams = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    command.args(line.split(' ')).current_dir(folder).env("DISPLAY", "").env("WAYLAND_DISPLAY", "");
    command.stdin(Stdio::null()).stdout(streams[0].reopen().unwrap()).stderr(streams[1].reopen().unwrap());
    let mut child = command.spawn().unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > LONGEST_COMMAND {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let said = String::from_utf8_lossy(&streams.map(|file| std::fs::read(file).unwrap()).concat()).into_owned();
    assert_eq!(child.wait().unwrap().code(), Some(status), "`pliant {line}`, after {:?}: {said}", start.elapsed());
    said
}

pub fn folder_with(name: &str, text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    folder
}

pub fn column(folder: &Path, name: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_path(folder.join("history.csv")).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[index].parse().unwrap()).collect()
}

fn vtu_array(path: &Path, name: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(path).unwrap();
    let encoded = text.split(&format!("Name=\"{name}\"")).nth(1).unwrap().split(['>', '<']).nth(1).unwrap();
    bytemuck::pod_collect_to_vec(&base64::prelude::BASE64_STANDARD.decode(encoded).unwrap()[8..])
}

#[test]
fn run_writes_results_that_its_saved_scene_repeats() {
    let folder = folder_with("s.toml", GOOD);
    let at = |name: &str| folder.path().join(name);
    assert!(
        pliant(folder.path(), 0, "run s.toml --frames 5 --every 2 --out a --set b.material.young=2e6")
            .contains("inverted elements: 0")
    );
    assert_eq!(column(&at("a"), "frame"), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_near(column(&at("a"), "b.wall.force.y")[5], 40.0 * 9.81, 1e-4);
    let listed = std::fs::read_to_string(at("a/run.pvd")).unwrap();
    for (frame, is_written) in [true, false, true, false, true, true].into_iter().enumerate() {
        let name = format!("b_000{frame}.vtu");
        assert_eq!((at("a").join(&name).exists(), listed.contains(&name)), (is_written, is_written));
    }
    let [points, moves] = ["Points", "displacement"].map(|name| vtu_array(&at("a/b_0005.vtu"), name));
    assert_near(points[points.len() - 2] - moves[moves.len() - 2], 0.1, 1e-12);
    assert_eq!(vtu_array(&at("a/b_0005.vtu"), "stress").len(), 3 * points.len());
    assert_eq!(vtu_array(&at("a/b_0005.vtu"), "green_strain").len(), 9 * 120);
    pliant(folder.path(), 0, "run a/scene.toml --out b --every 2 --threads 1");
    assert_eq!(std::fs::read(at("a/history.csv")).unwrap(), std::fs::read(at("b/history.csv")).unwrap());
}

#[test]
fn run_keeps_its_input_and_the_good_frames_before_a_failure() {
    let text = format!("{GOOD}active = [0, 0.04]\n");
    let folder = folder_with("scene.toml", &text);
    assert!(pliant(folder.path(), 2, "run scene.toml --frames 9 --out . --every 0").contains("at frame 3"));
    assert_eq!(std::fs::read_to_string(folder.path().join("scene.toml")).unwrap(), text);
    assert_eq!(column(folder.path(), "frame").len(), 3);
    assert!(folder.path().join("b_0002.vtu").exists());
}

#[test]
fn a_mesh_file_gets_a_scene_that_holds_each_piece_and_sags() {
    let strip = |x: u32| format!("v {x} 0 0\nv {0} 0 0\nv {0} 0 -1\nv {x} 0 -2\nf -4 -3 -2 -1\n", x + 1);
    let folder = folder_with("Two pieces.OBJ".replace(' ', "-").as_str(), &(strip(0) + &strip(3)));
    pliant(folder.path(), 0, "run Two-pieces.OBJ --frames 0 --out out");
    let sag = vtu_array(&folder.path().join("out/body_0000.vtu"), "displacement")
        .into_iter()
        .map(f64::abs)
        .fold(0.0, f64::max);
    assert!((0.01..0.3).contains(&sag), "{sag}");
}

#[test]
fn mistakes_get_status_2_and_a_missing_display_is_named() {
    let folder = folder_with("s.toml", &GOOD.replace("young", "yuong"));
    for (line, words) in [
        ("run s.toml", "s.toml:5:"),
        ("s.toml", "s.toml:5:"),
        ("run twist-bra", "did you mean `twist-bar`?"),
        ("run gone.msh", "gone.msh: there is no such file"),
        ("run twist-bar --set bar.pin.wall", "PATH=VALUE"),
        ("run three-energies --frames 0 --out s.toml", "cannot write"),
        ("render twist-bar --out a.jpg", ".png"),
        ("render twist-bar --out a.png --size 0x9", "1280x720"),
    ] {
        assert!(pliant(folder.path(), 2, line).contains(words), "{line}");
    }
    if cfg!(target_os = "linux") {
        assert!(pliant(folder.path(), 1, "three-energies").contains("needs a display"));
    }
}

#[test]
fn every_gallery_scene_is_listed_runs_and_draws() {
    let folder = tempfile::tempdir().unwrap();
    let listed = pliant(folder.path(), 0, "scenes");
    for (entry, line) in gallery::ALL.iter().zip(listed.lines()) {
        assert!(line.starts_with(entry.name));
        assert!(pliant(folder.path(), 0, &format!("run {} --frames 1", entry.name)).contains("frames 0 to 1"));
        if gpu().is_some() {
            pliant(folder.path(), 0, &format!("render {} --frames 1 --size 321x200 --out a.png", entry.name));
            let file = std::io::BufReader::new(std::fs::File::open(folder.path().join("a.png")).unwrap());
            assert_eq!(png::Decoder::new(file).read_info().unwrap().info().size(), (321, 200));
        }
    }
}
