//! The command line: one file for each subcommand.

mod bench;
mod command;
mod common;
mod fit;
mod fit_curve;
mod info;
mod mesh;
mod output;
#[cfg_attr(not(feature = "gpu"), path = "absent/render.rs")]
mod render;
mod run;
mod scenes;
mod schema;
mod sweep;
#[cfg_attr(not(feature = "window"), path = "absent/window.rs")]
mod window;

pub use command::main;
