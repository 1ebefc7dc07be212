//! Colliders, and the one penalty law that every solver meets them with.

mod anchor;
mod collider;
mod law;
mod mix;
mod sampled;
mod touch;

pub use anchor::ANCHOR_SHARE;
pub use collider::{Collider, Placed, Solid};
pub use law::{Bearing, Contact, ContactSettings, Real};
pub use sampled::Sampled;
pub use touch::Touch;
