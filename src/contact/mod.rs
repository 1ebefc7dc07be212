//! Colliders, and the one penalty law with which all bodies meet them and each other.

mod anchor;
mod cache;
mod collider;
mod constraint;
mod faces;
mod features;
mod law;
mod mesh_solid;
mod mix;
mod obstacle;
mod pair;
mod touch;

pub use collider::{Collider, Placed, Solid};
pub use constraint::{Compliance, ContactConstraint, ContactStart};
pub use law::{Contact, ContactScale, ContactSettings};
pub use mesh_solid::{MeshReach, MeshSolid};
pub use touch::Touch;

pub(crate) use anchor::ANCHOR_SHARE;
pub(crate) use cache::{ContactCache, ContactKey};
pub(crate) use constraint::{ContactState, lift};
pub(crate) use law::{LEAST_GRAVITY, characteristic_speed, nominal_gravity, with_friction};
pub(crate) use pair::{ContactPoint, PairSearch, pair_size};
#[cfg(feature = "gpu")]
pub(crate) use {
    faces::Faces,
    mesh_solid::{FACING, ROUNDING},
};
