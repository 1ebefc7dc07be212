//! Whole processes.

use super::{Case, Outcome, Waits, mean};
use std::process::Command;

pub fn time(case: &Case) -> Outcome<Waits> {
    let (table, key, value) = case.slider(0);
    let sweep = format!("sweep scene.toml --frames 0 --out table --vary b.{table}.{key}={value},{}", 2.0 * value);
    let mut lines = vec![
        ("run frame 0", "run scene.toml --frames 0"),
        ("run 30 frames", "run scene.toml --frames 30"),
        ("the same, writing all", "run scene.toml --frames 30 --out results"),
        ("picture", "render scene.toml --frames 0 --out a.png"),
        ("film of 30 frames", "render scene.toml --frames 30 --size 640x360 --out a.mp4"),
        ("sweep of two", &sweep),
    ];
    if case.solver == "fem" {
        lines.extend([
            ("read a result", "info results/b_0030.vtu"),
            ("open it bare", "run results/b_0030.vtu --frames 0"),
        ]);
    }
    let run = |line: &str| {
        let output =
            Command::new(env!("CARGO_BIN_EXE_pliant")).args(line.split(' ')).current_dir(&case.folder).output()?;
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    };
    lines.into_iter().map(|(feature, line)| Ok((feature, mean(1, |_| run(line))?))).collect()
}
