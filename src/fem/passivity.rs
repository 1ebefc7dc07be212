//! The energy balance of implicit steps: a body may gain no more than the work that is done on it.
//!
//! Neither integrator ensures that. BDF2 throws back what is stopped within a step, and both can gain where the
//! elastic energy is not convex.

use super::problem::{Point, Problem};
use super::solver::Solution;
use super::vector::dot;
use glam::DVec3;

/// The share of its kinetic and elastic energy that a body may gain, in all. BDF2's truncation error moves the energy
/// up and down a little, and refusing that would cost its second order.
const MOST_SURPLUS: f64 = 5e-3;

/// What a body has gained since its energy, less the work done on it, was least.
#[derive(Clone, Copy, Default)]
pub struct Surplus {
    joules: f64,
    /// The most kinetic and elastic energy that it has had in that time.
    scale: f64,
}

/// One end of a step.
pub struct Energies {
    pub kinetic: f64,
    pub elastic: f64,
}

impl Surplus {
    /// After a step from `before` to `after` in which `work` was done, or `None` if that has created energy.
    /// `noise` is the rounding error of the energies.
    pub fn after(self, before: Energies, after: Energies, work: f64, noise: f64) -> Option<Self> {
        let (before, after) = (before.kinetic + before.elastic, after.kinetic + after.elastic);
        let (joules, scale) = (self.joules + after - before - work - noise, self.scale.max(before.abs()).max(after));
        if joules <= 0.0 {
            return Some(Self::default());
        }
        (joules <= MOST_SURPLUS * scale).then_some(Self { joules, scale })
    }
}

/// The most work that loads, holds and contacts can have done on the way from `last` to `end`, which solves `problem`.
///
/// Contacts and penalty holds give what their potentials lose. Other forces are known only at the two ends, and
/// count with the one that does more.
pub fn most_work(last: &Solution, problem: &Problem, end: &Point) -> f64 {
    let start = &last.point.u;
    let moved: Vec<DVec3> = end.u.iter().zip(start).map(|(end, start)| end - start).collect();
    let mut work = dot(&problem.forces, &moved).max(dot(&last.problem.forces, &moved));
    for (cushion, moved) in problem.cushioned(&end.u) {
        work += cushion.respond(DVec3::ZERO).0 - cushion.respond(moved).0;
    }
    for held in problem.held.iter().filter(|held| !held.exact) {
        let potential = |u: &[DVec3]| held.stiffness * (u[held.node][held.axis] - held.target).powi(2) / 2.0;
        work += potential(start) - potential(&end.u);
    }
    let of_exact_holds = |problem: &Problem, at: &Point| -> f64 {
        let exact = problem.held.iter().zip(&at.reactions).filter(|(held, _)| held.exact);
        exact.map(|(held, reaction)| reaction * moved[held.node][held.axis]).sum()
    };
    work + of_exact_holds(problem, end).max(of_exact_holds(&last.problem, &last.point))
}
