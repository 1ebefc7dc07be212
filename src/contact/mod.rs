//! Colliders, the surfaces of bodies, and the one penalty law with which they all meet.

mod anchor;
mod collider;
mod cushion;
mod hull;
mod law;
mod meeting;
mod mix;
mod prongs;
mod real;
mod sampled;
mod touch;

pub use anchor::ANCHOR_SHARE;
pub use collider::{Collider, Placed, Solid};
pub use cushion::{Approach, Cushion, Give, Imprint};
pub use hull::{Hull, Spot, Surface};
pub use law::{Bearing, Contact, ContactSettings, LEAST_GRAVITY, nominal_gravity, pace};
pub use meeting::{Meeting, Seeker};
pub use real::Real;
pub use sampled::Sampled;
pub use touch::Touch;
