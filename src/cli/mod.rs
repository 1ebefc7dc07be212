//! The command line: one file for each subcommand.

mod bench;
mod command;
mod common;
mod fit;
mod fit_curve;
mod info;
mod mesh;
mod output;
mod render;
mod run;
mod scenes;
mod schema;
mod sweep;
mod window;

pub use command::main;
