//! What a body remembers of its contacts.

use super::hard::Key;
use crate::contact::{Collider, ContactCache, Placed};
use glam::DVec3;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct ContactHistory {
    /// Of the penalty law, with colliders.
    pub cache: ContactCache,
    /// The force on it of each hard contact of which it is the first body.
    pub multipliers: Arc<[(Key, DVec3)]>,
    /// Where the last step left the colliders, and the force of each on the body.
    pub placed: Vec<Placed>,
    pub of_colliders: Vec<DVec3>,
    /// The force of other bodies, if any was near.
    pub of_bodies: Option<DVec3>,
    /// Nodes that are pressed, each with a normal force. One may come several times.
    pub pressed: Arc<[(u32, f64)]>,
    /// Whether a hold has taken it into a collider.
    pub is_forced: bool,
}

impl ContactHistory {
    /// Of all that touches it.
    pub fn force(&self) -> DVec3 {
        self.of_colliders.iter().sum::<DVec3>() + self.of_bodies.unwrap_or_default()
    }

    pub fn is_on_collider(&self) -> bool {
        self.of_colliders.iter().any(|&force| force != DVec3::ZERO)
    }

    /// By a collider, another body or itself.
    pub fn is_pressed(&self) -> bool {
        !self.pressed.is_empty()
    }

    /// Whether the colliders are where they were.
    pub fn is_among(&self, colliders: &[Collider], time: f64) -> bool {
        colliders.iter().map(|collider| collider.at(time)).eq(self.placed.iter().cloned())
    }

    pub fn bytes(&self) -> usize {
        self.cache.bytes() + size_of_val(&*self.multipliers) + size_of_val(&*self.pressed)
    }
}
