//! What a body with explicit steps offers so that it can touch others.

use super::traits::Body;
use crate::contact::Contact;
use crate::solve::SolveError;
use glam::DVec3;

/// A part of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Substep {
    pub until: f64,
    /// The end of the frame, by which a hold or collider that an edit has moved is to have caught up.
    pub horizon: f64,
}

impl Substep {
    pub fn whole(until: f64) -> Self {
        Self { until, horizon: until }
    }

    /// The share of a jump that is still to be made at `time`, for a substep that began at `start`.
    pub fn lag(&self, start: f64, time: f64) -> f64 {
        if time < self.horizon { (self.horizon - time) / (self.horizon - start) } else { 0.0 }
    }
}

/// A force of another body on a vertex of the collision mesh.
#[derive(Clone, Copy, Debug)]
pub struct Push {
    pub vertex: usize,
    pub force: DVec3,
}

pub trait Collidable: Body {
    /// Its contact constants, to be mixed with another body's.
    fn law(&self) -> Contact;

    /// Of a vertex of its collision mesh.
    fn inverse_mass(&self, vertex: usize) -> f64;

    /// The most that each vertex with a force is accelerated, if forces of these sizes act on the vertices.
    fn accelerations(&self, forces: &[f64]) -> Vec<f64> {
        let of_vertex = |(vertex, &force)| if force > 0.0 { force * self.inverse_mass(vertex) } else { 0.0 };
        forces.iter().enumerate().map(of_vertex).collect()
    }

    /// Takes its own steps under constant `pushes`. After a failure it is as it was.
    fn advance_under(&mut self, substep: Substep, pushes: &[Push]) -> Result<(), SolveError>;
}

/// The longest explicit step for a `stiffness` and a `drag` over mass: the positive root of dt^2 stiffness + 2 dt drag = 4.
#[inline]
pub fn stable_step(stiffness: f64, drag: f64) -> f64 {
    4.0 / (drag + (drag * drag + 4.0 * stiffness).sqrt())
}
