//! The command line: one file for each subcommand.

mod bench;
mod fit;
mod fit_curve;
mod info;
mod mesh;
mod render;
mod run;
mod scenes;
mod schema;
mod sweep;
mod window;

use crate::export::has_extension;
use crate::scene::{Document, MAX_FRAMES, Setup};
use crate::study::{self, Error, Import, Source};
use crate::world::{Backend, Workshop};
use clap::builder::RangedU64ValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

/// An interactive sandbox for deformable bodies. With no command, it opens the window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A .toml scene, the name of a gallery scene, a mesh file, or a folder of scenes
    scene: Option<PathBuf>,
    /// Start in lecture mode
    #[arg(long)]
    lecture: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate with no window, and write the results
    Run(run::Arguments),
    /// Draw one frame (.png) or a film (.gif, .mp4), with no window
    Render(render::Arguments),
    /// Run every combination of some values, and write a row for each
    Sweep(sweep::Arguments),
    /// List the gallery
    Scenes,
    /// Print the JSON Schema of scene files, which gives editors completion
    Schema,
    /// Say what a mesh file holds
    Info(info::Arguments),
    /// Fill a surface with tetrahedra
    Mesh(mesh::Arguments),
    /// Fit a FEM body's material to a measured curve, or a rigid body's contact to its reference twin
    Fit(fit::Arguments),
    /// Time the mass-spring lattice on this machine: on one thread, on all, and on the GPU
    Bench(bench::Arguments),
}

/// What every command that takes a scene also takes.
#[derive(Args)]
struct Common {
    /// Change one value of the scene, such as beam.material.model=arap (repeatable)
    #[arg(long = "set", value_name = "PATH=VALUE")]
    assignments: Vec<String>,
    /// How many threads to compute on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where lattices are computed; the other solvers always use the CPU
    #[arg(long, value_enum, default_value = "auto")]
    backend: Backend,
    #[command(flatten)]
    import: Import,
}

impl Common {
    fn start_threads(&self) -> Result<(), Error> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.build_global()
            .map_err(|cause| Error::Failed(format!("error: cannot start threads: {cause}; try fewer --threads")))
    }

    fn imported(&self, source: Source) -> Result<Source, Error> {
        match source {
            Source::MeshFile(path, _) => Ok(Source::MeshFile(path, self.import)),
            source if self.import == Import::default() => Ok(source),
            _ => Err(Error::BadInput(
                "error: --units and --up are for a mesh file; in a scene, set a body's `scale` and `rotation`".into(),
            )),
        }
    }

    /// Opens a scene and does `job` with it, on the pool's threads, where handing out work is cheapest.
    fn with_document(
        &self,
        scene: &Path,
        job: impl FnOnce(&Source, &Document, &Arc<Workshop>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.start_threads()?;
        rayon::scope(|_| {
            let (source, workshop) = (self.imported(Source::named(scene)?)?, Arc::new(Workshop::new(self.backend)));
            job(&source, &study::open(&source, &self.assignments, &workshop)?, &workshop)
        })
    }

    /// The same, with the scene read into its variants.
    fn with_scene(
        &self,
        scene: &Path,
        job: impl FnOnce(&Source, &[Setup], &Arc<Workshop>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.with_document(scene, |source, document, workshop| {
            job(source, &document.setups().map_err(Error::BadInput)?, workshop)
        })
    }
}

fn require_extension(out: &Path, wanted: &str) -> Result<(), Error> {
    match has_extension(out, &[wanted]) {
        true => Ok(()),
        false => Err(Error::BadInput(format!("error: --out {}: the name must end in .{wanted}", out.display()))),
    }
}

fn frame_number() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=MAX_FRAMES as u64)
}

/// A bar that shows on a terminal only, and clears itself.
fn progress_bar(steps: usize) -> indicatif::ProgressBar {
    let style =
        indicatif::ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid");
    indicatif::ProgressBar::new(steps as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

/// A count of connected pieces, in words.
fn pieces(count: usize) -> String {
    format!("{count} {}", if count == 1 { "piece" } else { "pieces" })
}

/// Prints a line. A reader that has gone away, as `head` does, is no error.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|mut error| {
        if error.kind() == ErrorKind::ArgumentConflict && error.get(ContextKind::InvalidSubcommand).is_some() {
            let names: Vec<String> = Arguments::command().get_subcommands().map(|sub| sub.get_name().into()).collect();
            let message =
                format!("the first word must be one of the commands {}; or give one scene alone", names.join(", "));
            error = Arguments::command().error(ErrorKind::InvalidSubcommand, message);
        }
        error.exit()
    });
    let outcome = match arguments.command {
        None => window::main(arguments.scene.as_deref(), arguments.lecture, &arguments.common),
        Some(Command::Run(arguments)) => run::main(arguments),
        Some(Command::Render(arguments)) => render::main(arguments),
        Some(Command::Sweep(arguments)) => sweep::main(arguments),
        Some(Command::Bench(arguments)) => bench::main(arguments),
        Some(Command::Info(arguments)) => info::main(arguments),
        Some(Command::Mesh(arguments)) => mesh::main(arguments),
        Some(Command::Fit(arguments)) => fit::main(arguments),
        Some(Command::Schema) => schema::main(),
        Some(Command::Scenes) => scenes::main(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let _ = writeln!(std::io::stderr(), "{error}");
    ExitCode::from(if matches!(error, Error::BadInput(_)) { 2 } else { 1 })
}
