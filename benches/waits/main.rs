//! How long a user waits for each feature, on a small body, a usual one and one ten times larger:
//! `cargo bench --bench waits -- [fem|spring|bem|rigid] [window|commands|library] [SIZE] [SURFACE FILE]`.
//!
//! Each word narrows the run. The window's part needs a graphics adapter, and Linux to tell one thread's time.

mod commands;
mod library;
mod window;

use std::path::{Path, PathBuf};
use std::time::Instant;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A feature, and the milliseconds that it took.
type Waits = Vec<(&'static str, f64)>;

type Route = fn(&Case) -> Outcome<Waits>;

const SOLVERS: [(&str, &str, [usize; 3]); 4] = [
    ("fem", "tetrahedra", [2_000, 20_000, 200_000]),
    ("spring", "points", [500, 5_000, 50_000]),
    ("bem", "faces", [320, 1_200, 12_000]),
    ("rigid", "dice", [100, 1_000, 10_000]),
];

const ROUTES: [(&str, Route); 3] = [("window", window::time), ("commands", commands::time), ("library", library::time)];

/// A scene of one body `b`, in a folder of its own.
struct Case {
    solver: &'static str,
    size: usize,
    folder: tempfile::TempDir,
}

impl Case {
    /// A figure that is held at its base and whose top is on keys, or dice that fall.
    fn new(solver: &'static str, size: usize, surface: Option<&Path>) -> Outcome<Self> {
        let mesh = surface.map_or("{ shape = 'duck', length = 0.3 }".into(), |file| format!("{file:?}"));
        let body = if solver == "rigid" {
            let side = (size as f64 / 4.0).sqrt().round();
            format!(
                "mesh = {{ shape = 'box', size = [0.1, 0.1, 0.1] }}\nposition = [0, 0.3, 0]\n\
                 repeat = {{ count = [{side}, 4, {side}], spacing = [0.2, 0.2, 0.2], tumble = 90 }}\n\
                 [[collider]]\nshape = 'plane'"
            )
        } else {
            format!(
                "mesh = {mesh}\nresolution = {size}\nelements = 'linear'\npin = [{{ select = {{ side = '-y', depth = 0.1 }} }}]\n\
                 [[body.handle]]\nselect = {{ side = '+y', depth = 0.05 }}\n\
                 keys = [{{ time = 0 }}, {{ time = 1, translate = [0.03, 0.02, 0.04] }}]"
            )
        };
        let case = Self { solver, size, folder: tempfile::tempdir()? };
        let head = format!("[[body]]\nname = 'b'\nsolver = '{solver}'\nmaterial = {{ young = 2e5, poisson = 0.4 }}");
        std::fs::write(case.scene(), format!("{head}\n{body}\n"))?;
        Ok(case)
    }

    fn scene(&self) -> PathBuf {
        self.file("scene.toml")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What a slider sets, and the value at its place `step`.
    fn slider(&self, step: u32) -> (&'static str, &'static str, f64) {
        let share = 1.0 + 0.02 * f64::from(step);
        if self.solver == "rigid" { ("contact", "mu", 0.4 * share) } else { ("material", "young", 2e5 * share) }
    }
}

fn milliseconds(start: Instant) -> f64 {
    1e3 * start.elapsed().as_secs_f64()
}

/// The mean of so many runs.
fn mean(runs: u32, mut work: impl FnMut(u32) -> Outcome) -> Outcome<f64> {
    let start = Instant::now();
    (1..=runs).try_for_each(&mut work)?;
    Ok(milliseconds(start) / f64::from(runs))
}

fn main() -> Outcome {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let is_named = |name: &str| words.iter().any(|word| word == name);
    let surface = words.iter().map(Path::new).find(|path| path.is_file()).map(Path::canonicalize).transpose()?;
    let size: Option<usize> = words.iter().find_map(|word| word.parse().ok());
    let (any_solver, any_route) = (!SOLVERS.iter().any(|it| is_named(it.0)), !ROUTES.iter().any(|it| is_named(it.0)));
    for (solver, unit, sizes) in SOLVERS.into_iter().filter(|it| any_solver || is_named(it.0)) {
        let sizes = size.map_or(sizes.to_vec(), |size| vec![size]);
        for (route, time) in ROUTES.into_iter().filter(|it| any_route || is_named(it.0)) {
            let column = |&size: &usize| time(&Case::new(solver, size, surface.as_deref())?);
            let columns = sizes.iter().map(column).collect::<Outcome<Vec<_>>>()?;
            let heads: String = sizes.iter().map(|size| format!("{size:>10}")).collect();
            println!("\n{:<36}{heads} {unit}", format!("{solver}, {route} (ms)"));
            for (feature, _) in &columns[0] {
                let cell = |waits: &Waits| waits.iter().find(|wait| wait.0 == *feature).map_or(f64::NAN, |wait| wait.1);
                let cells: String = columns.iter().map(|waits| format!("{:>10.1}", cell(waits))).collect();
                println!("  {feature:<34}{cells}");
            }
        }
    }
    Ok(())
}
