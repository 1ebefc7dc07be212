//! What all solvers share: the [`Body`] trait, pins and handles, loads and gauges.

mod collidable;
mod conditions;
mod hold;
mod load;
mod offsets;
mod traits;

pub use crate::solve::SolveError;
pub use conditions::{Conditions, Gauge};
pub use hold::{Axes, Firmness, Hold};
pub use load::{Load, LoadKey, LoadSize};
pub use offsets::{Offset, Offsets};
pub use traits::{Body, Checkpoint, Observer};

pub(crate) use collidable::Substep;
pub(crate) use collidable::{Collidable, Push, stable_step};
pub(crate) use hold::{Reaction, owners};
