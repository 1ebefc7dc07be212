//! Colliders, and the one penalty law that every solver meets them with.

mod collider;

pub use collider::{Collider, Placed, Solid};
