//! The steps of one block, in which the normals and lever arms of the contacts stay fixed.

use crate::contact::Contact;
use glam::{DMat3, DVec3};

/// A body or collider as the steps see it. A collider's inverse mass and inertia are zero.
#[derive(Clone, Copy, Debug)]
pub struct Mover {
    pub velocity: DVec3,
    pub spin: DVec3,
    /// From the contacts, in the last step.
    pub force: DVec3,
    pub torque: DVec3,
    /// Since the block began. `turn` is a rotation vector.
    pub shift: DVec3,
    pub turn: DVec3,
    pub momentum: DVec3,
    pub inverse_mass: f64,
    /// In the world's axes.
    pub inverse_inertia: DMat3,
}

impl Mover {
    pub const STILL: Self = Self {
        velocity: DVec3::ZERO,
        spin: DVec3::ZERO,
        force: DVec3::ZERO,
        torque: DVec3::ZERO,
        shift: DVec3::ZERO,
        turn: DVec3::ZERO,
        momentum: DVec3::ZERO,
        inverse_mass: 0.0,
        inverse_inertia: DMat3::ZERO,
    };

    #[inline(always)]
    pub fn velocity_at(&self, arm: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(arm)
    }

    #[inline(always)]
    pub fn kick(&mut self, impulse: DVec3, angular_impulse: DVec3) {
        self.velocity += self.inverse_mass * impulse;
        self.momentum += angular_impulse;
        self.spin = self.inverse_inertia * self.momentum;
    }

    /// The first half of a step: new velocities from the forces.
    #[inline(always)]
    pub fn accelerate(&mut self, gravity: DVec3, dt: f64) {
        self.velocity += gravity * dt;
        self.kick(self.force * dt, self.torque * dt);
    }

    /// The second half: new positions from the new velocities.
    #[inline(always)]
    pub fn drift(&mut self, dt: f64) {
        self.shift += self.velocity * dt;
        self.turn += self.spin * dt;
    }

    /// The sum of `count` steps under gravity alone.
    pub fn fly(&mut self, gravity: DVec3, dt: f64, count: f64) {
        self.shift += (self.velocity + gravity * (dt * (count + 1.0) / 2.0)) * (dt * count);
        self.turn += self.spin * (dt * count);
        self.velocity += gravity * (dt * count);
        self.force = DVec3::ZERO;
    }
}

/// A point at which two movers touch, or may before the block ends.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub movers: [u32; 2],
    pub arms: [DVec3; 2],
    pub normal: DVec3,
    pub depth: f64,
    pub contact: Contact,
    /// Of the anchor spring.
    pub pull: DVec3,
    /// On the first mover, in the last step.
    pub force: DVec3,
}

/// Sums the contact forces on each mover. `elapsed` is the time since the depths were right: zero or one step.
pub fn press(links: &mut [Link], movers: &mut [Mover], elapsed: f64, dt: f64) {
    for mover in movers.iter_mut() {
        (mover.force, mover.torque) = (DVec3::ZERO, DVec3::ZERO);
    }
    for link in links {
        let [a, b] = link.movers.map(|index| index as usize);
        let velocity = movers[a].velocity_at(link.arms[0]) - movers[b].velocity_at(link.arms[1]);
        link.depth -= elapsed * velocity.dot(link.normal);
        if link.depth <= 0.0 {
            (link.pull, link.force) = (DVec3::ZERO, DVec3::ZERO);
            continue;
        }
        let force = link.contact.anchored_force(link.depth, link.normal, velocity, dt, &mut link.pull);
        link.force = force;
        movers[a].force += force;
        movers[a].torque += link.arms[0].cross(force);
        movers[b].force -= force;
        movers[b].torque -= link.arms[1].cross(force);
    }
}
