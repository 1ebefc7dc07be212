//! Colliders, and the one penalty law with which all bodies meet them and each other.

mod anchor;
mod collider;
mod cushion;
mod features;
mod law;
mod mix;
mod sampled;
mod touch;

pub use anchor::ANCHOR_SHARE;
pub use collider::{Collider, Placed, Solid};
pub use cushion::{Approach, Cushion, Give, Imprint};
pub use law::{Contact, ContactScale, ContactSettings, LEAST_GRAVITY, characteristic_speed, nominal_gravity};
pub use sampled::Sampled;
pub use touch::Touch;
