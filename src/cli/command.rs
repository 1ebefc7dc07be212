//! The command line as a whole: which subcommand runs, and the exit status.

use super::common::Common;
use super::{bench, fit, info, mesh, render, run, scenes, schema, sweep, window};
use crate::study::Error;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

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
