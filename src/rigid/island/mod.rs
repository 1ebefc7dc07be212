//! Takes a group of bodies that may touch each other through one advance.

mod blocks;
mod body;
mod broad_phase;
mod failure;
mod hardening;
mod narrow_phase;
mod workspace;

pub use body::Outcome;
pub use failure::MAX_STEPS;
pub use workspace::{Fault, Island};
