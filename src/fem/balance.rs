//! The balance of forces, which tells whether a solve has converged without trusting its factor.
//!
//! A small correction proves nothing where the factor is too stiff, as an old one is for a hard body that has turned.
//! The residual is a load under which the present state is exact, so it must be small beside the real loads.

use super::problem::{Point, Problem};
use super::vector::longest;
use glam::DVec3;

/// The residual, as a share of the loads: its resultant on each piece, and the sum of its sizes at the nodes.
const RESULTANT: f64 = 1e-4;
const NODAL: f64 = 3e-3;

/// The forces of this strain count as none, so that an unloaded body can be in balance.
const NEGLIGIBLE_STRAIN: f64 = 1e-11;

impl Problem {
    /// Whether the forces balance at the nodes, and more closely on each piece as a whole.
    pub fn is_balanced(&self, at: &Point) -> bool {
        let (model, rounding) = (&self.model, rounding(at));
        let mut applied = sum_of_lengths(&self.forces) + at.reactions.iter().map(|force| force.abs()).sum::<f64>();
        if let Some(inertia) = &self.inertia {
            let lags = at.u.iter().zip(&inertia.goal).zip(&model.volumes);
            let moment: f64 = lags.map(|((u, goal), volume)| u.distance(*goal) * volume).sum();
            applied += inertia.weight * self.material.density * moment;
        }
        let contact: f64 = self.cushioned(&at.u).map(|(cushion, moved)| cushion.respond(moved).1.length()).sum();
        let softest = model.materials(&self.material).map(|material| material.lame.mu).fold(f64::INFINITY, f64::min);
        let negligible = NEGLIGIBLE_STRAIN * softest * model.volume / model.diagonal;

        // Elastic forces cancel in a resultant, rounding errors and all, except where a hold or a contact takes them.
        let supports = self.support_stiffness(&at.u);
        let anchored = self.held.iter().map(|held| self.step_stiffness(held.node).min(held.stiffness)).sum::<f64>()
            + supports.iter().sum::<f64>()
            + self.step_terms().0 * self.total_mass();
        let is_step = self.inertia.as_ref().is_some_and(|it| it.is_real);
        // Contact takes many iterations for each digit, and is itself only of first order in time.
        let allowed = RESULTANT * applied + if is_step { NODAL } else { RESULTANT } * contact;
        self.resultant(at) <= allowed + negligible + rounding * anchored
            && self.excess_over_rounding(at, &supports) <= NODAL * (applied + contact) + negligible
    }

    /// Whether the gradient is no more than the rounding of `u` alone would leave.
    pub fn is_within_rounding(&self, at: &Point) -> bool {
        self.excess_over_rounding(at, &self.support_stiffness(&at.u)) == 0.0
    }

    /// The sum over the pieces of |force| + |torque| / diagonal, of the residual.
    fn resultant(&self, at: &Point) -> f64 {
        let place = |node: usize| self.model.rest[node] + at.u[node];
        let of_piece = |nodes: &Vec<usize>| {
            let (origin, mut force, mut torque) = (place(nodes[0]), DVec3::ZERO, DVec3::ZERO);
            for &node in nodes {
                force += at.gradient[node];
                torque += (place(node) - origin).cross(at.gradient[node]);
            }
            force.length() + torque.length() / self.model.diagonal
        };
        self.model.pieces.iter().map(of_piece).sum()
    }

    /// The sum over the nodes of what rounding does not explain of the residual.
    fn excess_over_rounding(&self, at: &Point, supports: &[f64]) -> f64 {
        let (rounding, (weight, rate)) = (rounding(at), self.step_terms());
        let (elastic, inertial) = ((1.0 + rate) * self.modulus(), weight * self.material.density);
        let excess = |node: usize| {
            let own = elastic * self.model.stiffness_shapes[node] + inertial * self.model.volumes[node];
            (at.gradient[node].length() - rounding * (own + supports[node])).max(0.0)
        };
        (0..at.u.len()).map(excess).sum()
    }

    /// Each node's stiffness from penalty holds and contact.
    fn support_stiffness(&self, u: &[DVec3]) -> Vec<f64> {
        let mut stiffness = vec![0.0; u.len()];
        for held in self.held.iter().filter(|held| !held.exact) {
            stiffness[held.node] += held.stiffness;
        }
        for (cushion, _) in self.cushioned(u).filter(|(cushion, moved)| cushion.pressure(*moved) > 0.0) {
            self.nodes_of(cushion).for_each(|(node, share)| stiffness[node] += share * cushion.stiffness());
        }
        stiffness
    }
}

/// How far a displacement may be from the nearest number that can be stored, with a margin.
fn rounding(at: &Point) -> f64 {
    8.0 * f64::EPSILON * longest(&at.u)
}

fn sum_of_lengths(vector: &[DVec3]) -> f64 {
    vector.iter().map(|entry| entry.length()).sum()
}
