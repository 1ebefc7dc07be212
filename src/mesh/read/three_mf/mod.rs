//! 3MF: the items of the build, in metres and with y up. It has the core and the production extension.

mod build;
mod model;
mod package;
mod slicers;

pub use build::{read, unit};
