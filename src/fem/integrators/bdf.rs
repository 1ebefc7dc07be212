//! The backward difference formulas of first and second order, with steps of any length (Hairer and Wanner 1996, V.1).
//!
//! With r the ratio of this step h to the last, b = (1 + r) / (1 + 2r) and a = r^2 / (1 + 2r), BDF2 sets
//! x = x^ + b h v and M (v - v^) = b h f, where x^ = x0 + a (x0 - x_1), and v^ likewise. Euler has a = 0 and b = 1.

use crate::fem::problem::Problem;
use crate::fem::state::{Earlier, Motion};
use crate::fem::terms::{Elasticity, Inertia};
use crate::linalg::vector::{add_scaled, scale, stepped};
use glam::DVec3;

/// BDF2 starts again after a step that was shorter by more than this factor.
const MOST_GROWTH: f64 = 2.2;

/// One step of one body.
pub struct Bdf<'a> {
    u: &'a [DVec3],
    motion: &'a Motion,
    earlier: Option<&'a Earlier>,
    a: f64,
    /// b h
    span: f64,
    /// x^
    origin: Vec<DVec3>,
}

/// The state before the last, if a step of this length can be of second order.
pub fn usable_history(motion: &Motion, step: f64) -> Option<&Earlier> {
    motion.earlier.as_ref().filter(|_| motion.euler_steps == 0 && step <= MOST_GROWTH * motion.step)
}

impl<'a> Bdf<'a> {
    /// From the displacements `u`. Without an `earlier` state it is Euler's.
    pub fn new(u: &'a [DVec3], motion: &'a Motion, earlier: Option<&'a Earlier>, step: f64) -> Self {
        let ratio = if earlier.is_some() { step / motion.step } else { 0.0 };
        let a = ratio * ratio / (1.0 + 2.0 * ratio);
        let span = step * (1.0 + ratio) / (1.0 + 2.0 * ratio);
        let origin = extrapolated(u, a, earlier.map(|earlier| &earlier.u[..]));
        Self { u, motion, earlier, a, span, origin }
    }

    pub fn inertia(&self, problem: &Problem) -> Inertia {
        let velocity = extrapolated(&self.motion.velocity, self.a, self.earlier.map(|earlier| &earlier.velocity[..]));
        Inertia::new(problem.masses(), self.span.powi(-2), stepped(&self.origin, self.span, &velocity))
    }

    /// With a viscosity of `damping` seconds, whose strain rate follows the same formula.
    pub fn elasticity(&self, problem: &Problem, damping: f64) -> Elasticity {
        let mut past = vec![(1.0 + self.a, self.u)];
        past.extend(self.earlier.map(|earlier| (-self.a, &earlier.u[..])));
        problem.elasticity().damped(damping / self.span, &past)
    }

    /// Where the step ends at `end`.
    pub fn velocity(&self, end: &[DVec3]) -> Vec<DVec3> {
        let mut velocity = stepped(end, -1.0, &self.origin);
        scale(&mut velocity, self.span.recip());
        velocity
    }
}

/// now + a (now - before)
fn extrapolated(now: &[DVec3], a: f64, before: Option<&[DVec3]>) -> Vec<DVec3> {
    let mut sum = now.to_vec();
    if let Some(before) = before {
        add_scaled(&mut sum, a, &stepped(now, -1.0, before));
    }
    sum
}
