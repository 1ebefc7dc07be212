//! The energy balance of implicit steps: a system may gain no more than the work that is done on it.
//!
//! Neither integrator ensures that. BDF2 throws back what is stopped within a step, and both can gain where the
//! elastic energy is not convex.

use crate::fem::problem::Problem;
use crate::fem::state::{State, Surplus};
use crate::linalg::vector::{dot, stepped};

/// The share of its kinetic and elastic energy that a system may gain, in all. BDF2's truncation error moves the energy
/// up and down a little, and refusing that would cost its second order.
const MOST_SURPLUS: f64 = 5e-3;

/// A gain of this share in one of Euler's steps is the error of its solve. A shorter step would only have more of it.
const SOLVE_ERROR: f64 = 1e-5;

impl Surplus {
    /// After a step in which the kinetic and elastic energy went from `before` to `after` and `work` was done, or `None`
    /// if that has created energy. `noise` is the rounding error of the energies.
    pub(super) fn after(self, before: f64, after: f64, work: f64, noise: f64, is_bdf2: bool) -> Option<Self> {
        let noise = if is_bdf2 { noise } else { noise + SOLVE_ERROR * after };
        let joules = self.joules + after - before - work - noise;
        if joules <= 0.0 {
            return Some(Self::default());
        }
        let scale = self.scale.max(before.abs()).max(after);
        (joules <= MOST_SURPLUS * scale).then_some(Self { joules, scale })
    }
}

/// The most work that loads and holds can have done on a body between two states.
///
/// Penalties give what their potentials lose. Other forces are known only at the two ends, and count with the one that
/// does more.
pub fn most_work(last: &State, next: &State) -> f64 {
    let moved = stepped(&next.u, -1.0, &last.u);
    let of_loads = |problem: &Problem| dot(&problem.forces, &moved);
    let of_exact_holds = |state: &State| -> f64 {
        let exact = state.problem.constraints.iter().zip(&state.reactions).filter(|(held, _)| held.is_exact);
        exact.map(|(held, reaction)| reaction * moved[held.node][held.axis]).sum()
    };
    let penalties = next.problem.constraints.iter().filter(|held| !held.is_exact);
    let of_penalties =
        penalties.map(|held| held.energy(last.u[held.node][held.axis]) - held.energy(next.u[held.node][held.axis]));
    of_loads(&last.problem).max(of_loads(&next.problem))
        + of_exact_holds(last).max(of_exact_holds(next))
        + of_penalties.sum::<f64>()
}
