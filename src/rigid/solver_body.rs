//! A body or collider during the steps of one block, in which its inertia stays fixed.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};

/// A collider's inverse mass and inertia are zero. The first two cache lines are each read as one SIMD vector.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct SolverBody {
    pub velocity: DVec3,
    pub spin: DVec3,
    pub inverse_mass: f64,
    /// The squared radius that turns `turn` into a distance.
    pub sweep_squared: f64,
    /// From the contacts, in the last step.
    pub force: DVec3,
    pub torque: DVec3,
    pub padding: [f64; 2],
    /// Since the block began. `turn` is a rotation vector.
    pub shift: DVec3,
    pub turn: DVec3,
    /// The square of how far it may move in this block.
    pub max_travel_squared: f64,
    /// In the world's axes.
    pub inverse_inertia: DMat3,
}

impl SolverBody {
    pub const FIXED: Self = Self {
        velocity: DVec3::ZERO,
        spin: DVec3::ZERO,
        inverse_mass: 0.0,
        sweep_squared: 0.0,
        force: DVec3::ZERO,
        torque: DVec3::ZERO,
        padding: [0.0; 2],
        shift: DVec3::ZERO,
        turn: DVec3::ZERO,
        max_travel_squared: 0.0,
        inverse_inertia: DMat3::ZERO,
    };

    /// The velocity and angular velocity, as the first six lanes of a vector.
    #[inline(always)]
    pub fn twist(&self) -> &[f64; 8] {
        &bytemuck::cast_ref::<Self, [[f64; 8]; 4]>(self)[0]
    }

    /// The force and torque, then padding.
    #[inline(always)]
    pub fn wrench(&mut self) -> &mut [f64; 8] {
        &mut bytemuck::cast_mut::<Self, [[f64; 8]; 4]>(self)[1]
    }

    #[inline(always)]
    pub fn exceeds_prediction(&self) -> bool {
        self.shift.length_squared() + self.sweep_squared * self.turn.length_squared() > self.max_travel_squared
    }

    #[inline(always)]
    pub fn velocity_at(&self, arm: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(arm)
    }

    #[inline(always)]
    pub fn apply_impulse(&mut self, impulse: DVec3, angular_impulse: DVec3) {
        self.velocity += self.inverse_mass * impulse;
        self.spin += self.inverse_inertia * angular_impulse;
    }

    /// The first half of a step: new velocities from the forces.
    #[inline(always)]
    pub fn accelerate(&mut self, gravity: DVec3, dt: f64) {
        self.velocity += gravity * dt;
        self.apply_impulse(self.force * dt, self.torque * dt);
    }

    /// The second half: new positions from the new velocities.
    #[inline(always)]
    pub fn drift(&mut self, dt: f64) {
        self.shift += self.velocity * dt;
        self.turn += self.spin * dt;
    }

    /// The sum of `count` steps under gravity alone.
    pub fn free_flight(&mut self, gravity: DVec3, dt: f64, count: f64) {
        self.shift += (self.velocity + gravity * (dt * (count + 1.0) / 2.0)) * (dt * count);
        self.turn += self.spin * (dt * count);
        self.velocity += gravity * (dt * count);
        self.force = DVec3::ZERO;
    }
}
