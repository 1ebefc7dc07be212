//! What a deformable body offers so that it can touch others.

use super::{Observer, SolveError};
use crate::contact::{Contact, Cushion};
use glam::DVec3;

/// How a body takes a step. Of two that touch, the one that comes first here solves for the forces between them.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Manner {
    /// It finds its equilibrium. One that nothing holds comes first.
    Static { is_held: bool },
    /// It solves for the end of the step. A softer one comes first.
    Implicit { modulus: f64 },
    /// It takes forces as they are given, and shorter steps of its own.
    Explicit,
}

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

/// What other bodies do to one during a substep.
#[derive(Clone, Default)]
pub struct Pressing {
    /// Constant forces on vertices of its hull. A vertex may be listed several times.
    pub pushes: Vec<(u32, DVec3)>,
    /// Contacts that it solves for, unless it is explicit.
    pub cushions: Vec<Cushion>,
}

impl Pressing {
    /// Of the pushes.
    pub fn sum(&self) -> DVec3 {
        self.pushes.iter().map(|push| push.1).sum()
    }
}

pub trait Tangible {
    /// Its contact constants, to be mixed with another body's.
    fn law(&self) -> Contact;

    fn manner(&self) -> Manner;

    /// The longest substep that it can take at once.
    fn longest_leg(&mut self) -> f64;

    /// For each vertex of its hull, the most that it moves in `step` when all are pushed at once, each with its
    /// `crowding` in newtons.
    fn give(&mut self, crowding: &[f64], step: f64) -> Vec<f64>;

    /// Moves a static body `down` by `gap`, or by its gap to a collider below if that is less, but for half of `hover`.
    /// Returns how far, which is 0 within `hover` of something and with nothing below.
    fn lower(&mut self, _down: DVec3, _gap: f64, _hover: f64) -> f64 {
        0.0
    }

    /// Advances under these forces, and returns the force of each cushion. After a failure it is as it was.
    fn take(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError>;
}

/// The fewest equal steps no longer than `dt`, to within rounding.
pub fn step_count(duration: f64, dt: f64) -> f64 {
    (duration / dt * (1.0 - 1e-9)).ceil().max(1.0)
}

/// The longest explicit step for a `stiffness` and a `drag` over mass: the positive root of dt^2 stiffness + 2 dt drag = 4.
#[inline]
pub fn stable_step(stiffness: f64, drag: f64) -> f64 {
    4.0 / (drag + (drag * drag + 4.0 * stiffness).sqrt())
}
