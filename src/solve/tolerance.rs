//! All the tolerances of a solve. Each is a share of something in the problem, so that none has a unit.
//!
//! A solve ends when its correction is small and its forces balance. The first alone proves nothing where the factor
//! is too stiff, as an old one is for a hard body that has turned. The residual is a load under which the present
//! state is exact, so it must be small beside the real loads.

use super::nodes::Nodes;
use super::objective::{Objective, Point};
use crate::linalg::vector::max_norm;
use crate::mesh::trace;
use glam::DVec3;

/// An answer is within these shares of the size and of the largest displacement, but need be no closer than the third.
const OF_SIZE: f64 = 1e-5;
const OF_DISPLACEMENT: f64 = 1e-3;
const CLOSEST: f64 = 1e-12;

/// A waypoint may be this many times as far off.
const WAYPOINT: f64 = 300.0;

/// An old factor is trusted while no mode has fallen below this share of the stiffness that it has there.
pub const LEAST_STIFFNESS: f64 = 0.25;

/// Stresses and reactions need a small error in the energy norm too, as a share of the strain.
const OF_STRAIN: f64 = 1e-3;

/// A strain that counts as none, so that an unloaded body can converge. A millimetre of steel has 4e-10 from its weight.
const NEGLIGIBLE_STRAIN: f64 = 1e-14;

/// A time step takes its first correction down to this share, since what is left adds up over the steps like a force.
/// That is kept between these two shares of the step's motion.
const OF_FIRST_CORRECTION: f64 = 0.1;
const LEAST_OF_MOTION: f64 = 1e-6;
const MOST_OF_MOTION: f64 = 3e-4;

/// Unilateral springs take many iterations for each digit, and are of first order in time. They loosen both this much.
const WITH_SPRINGS: f64 = 10.0;

/// The residual on each piece, as a share of that piece's loads: its resultant, and the sum of its sizes at the nodes.
const RESULTANT: f64 = 1e-4;
const NODAL: f64 = 3e-3;

/// Both, for an improvement.
const ROUGHLY: f64 = 0.05;

/// A piece that has no loads may be left with this share of those on all the others.
const OF_ALL_LOADS: f64 = 1e-10;

/// Rounding at one node may be this many times that of its own displacement, since its neighbours add theirs.
const ROUNDING_MARGIN: f64 = 8.0;

/// Forces that a solve takes as given, such as the limits of friction, must agree with its answer to within this
/// share: for an equilibrium, and for a time step.
pub const LAGGED_FORCES: f64 = 1e-3;
pub const LAGGED_FORCES_IN_STEP: f64 = 0.1;

/// The same for hard contact. Its error is judged by the stiffness of single nodes, and a body's is several times less.
pub const HARD_FORCES: f64 = 0.01;
pub const HARD_FORCES_IN_STEP: f64 = 0.03;

/// The share of the loads that a proximal term may still carry: in an equilibrium, and in a time step.
pub const PROXIMAL_FORCE: f64 = 1e-4;
pub const PROXIMAL_FORCE_IN_STEP: f64 = 1e-2;

/// Contacts between bodies in equilibrium were found at most this share of the size from where the bodies end.
pub const CONTACT_GEOMETRY: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// A stop on the way, which only has to be near the path.
    Waypoint,
    /// One of several solves whose data come from the one before. It only has to gain a digit.
    Improvement,
    Equilibrium,
    /// A time step, in which nodes move by about `motion`. Inertia leaves it no saddles.
    Step {
        motion: f64,
    },
}

/// The latest correction of a solve.
pub struct Correction {
    /// The largest move of any node, and the same for the solve's first correction.
    pub size: f64,
    pub first_size: f64,
    /// Twice the energy that it would gain.
    pub decrement: f64,
}

/// How near the minimum every node must be.
pub fn distance(nodes: &Nodes, u: &[DVec3]) -> f64 {
    (OF_DISPLACEMENT * max_norm(u)).clamp(CLOSEST * nodes.size, OF_SIZE * nodes.size)
}

/// A force too small to strain anything.
pub fn negligible_force(objective: &Objective) -> f64 {
    NEGLIGIBLE_STRAIN * objective.strain_scale().energy / objective.nodes.size
}

/// What a solve may leave of the energy, however close it comes.
pub fn negligible_energy(objective: &Objective) -> f64 {
    objective.scales().iter().map(|scale| scale.diagonal()).sum::<f64>() * (CLOSEST * objective.nodes.size).powi(2)
}

/// How far rounding may put a node from where it is meant to be.
pub fn place_rounding(nodes: &Nodes, u: &[DVec3]) -> f64 {
    ROUNDING_MARGIN * f64::EPSILON * (max_norm(&nodes.rest) + max_norm(u))
}

/// How far from the minimum rounding, or the closest solve, may leave a node.
pub fn unresolved(nodes: &Nodes, u: &[DVec3]) -> f64 {
    CLOSEST * nodes.size + place_rounding(nodes, u)
}

/// Whether the gradient is no more than the rounding of `u` alone would leave.
pub fn is_within_rounding(objective: &Objective, at: &Point) -> bool {
    let rounding = force_rounding(objective, at, &support_stiffness(objective, &at.u));
    at.gradient.iter().zip(rounding).all(|(residual, rounding)| residual.length() <= rounding)
}

impl Goal {
    pub fn is_step(self) -> bool {
        matches!(self, Self::Step { .. })
    }

    /// Whether this correction is the last that is needed, if the factor can be trusted.
    pub fn is_met_by(self, correction: &Correction, objective: &Objective, at: &Point) -> bool {
        let Correction { size, first_size, decrement } = *correction;
        match self {
            Self::Step { motion } => {
                let closest = CLOSEST * (objective.nodes.size + at.u[0].length());
                let looseness = if objective.has_springs() { WITH_SPRINGS } else { 1.0 };
                let least = LEAST_OF_MOTION * motion;
                let most = MOST_OF_MOTION * motion.max(first_size);
                size <= closest + (OF_FIRST_CORRECTION * first_size).clamp(looseness * least, looseness * most)
            }
            Self::Waypoint => size <= WAYPOINT * distance(&objective.nodes, &at.u),
            Self::Improvement => {
                size <= OF_FIRST_CORRECTION * first_size || Self::Equilibrium.is_met_by(correction, objective, at)
            }
            Self::Equilibrium => {
                let negligible = NEGLIGIBLE_STRAIN.powi(2) * objective.strain_scale().energy;
                size <= LEAST_STIFFNESS * distance(&objective.nodes, &at.u)
                    && decrement <= 2.0 * OF_STRAIN.powi(2) * at.strain_energy().abs() + at.noise + negligible
            }
        }
    }

    /// Whether the forces on each piece balance at its nodes, and more closely on the whole of it.
    pub fn is_balanced(self, objective: &Objective, at: &Point) -> bool {
        if self == Self::Waypoint {
            return true;
        }
        let (mut applied, of_springs) = (objective.load_sizes(&at.u, false), objective.load_sizes(&at.u, true));
        let supports = support_stiffness(objective, &at.u);
        let scales = objective.scales();
        // Elastic forces cancel in a resultant, rounding errors and all, except where something else takes them.
        let mut anchors: Vec<f64> =
            scales.iter().zip(&supports).map(|(scale, support)| scale.inertia + support).collect();
        for (held, reaction) in objective.constraints.iter().zip(&at.reactions) {
            applied[held.node] += reaction.abs();
            anchors[held.node] += scales[held.node].diagonal().min(held.stiffness);
        }
        let negligible = negligible_force(objective) + OF_ALL_LOADS * applied.iter().sum::<f64>();
        let rounding = rounding(at);
        let unbalanced = unbalanced(objective, at, &supports);
        let [nodal, spring_share] = match self {
            Self::Improvement => [ROUGHLY; 2],
            Self::Step { .. } if objective.has_springs() => [NODAL; 2],
            _ => [NODAL, RESULTANT],
        };
        let applied_share = if self == Self::Improvement { ROUGHLY } else { RESULTANT };
        objective.nodes.pieces.iter().all(|piece| {
            let sum = |values: &[f64]| piece.iter().map(|&node| values[node]).sum::<f64>();
            let applied = sum(&applied);
            let of_springs = sum(&of_springs);
            let allowed =
                applied_share * applied + spring_share * of_springs + rounding / ROUNDING_MARGIN * sum(&anchors);
            resultant(&objective.nodes, piece, at) <= allowed + negligible
                && sum(&unbalanced) <= nodal * (applied + of_springs) + negligible
        })
    }
}

/// |force| + |torque| / radius, of the residual.
fn resultant(nodes: &Nodes, piece: &[usize], at: &Point) -> f64 {
    let place = |node: usize| nodes.rest[node] + at.u[node];
    let origin = place(piece[0]);
    let mut force = DVec3::ZERO;
    let mut torque = DVec3::ZERO;
    let mut radius = nodes.size.powi(2);
    for &node in piece {
        let arm = place(node) - origin;
        force += at.gradient[node];
        torque += arm.cross(at.gradient[node]);
        radius = radius.max(arm.length_squared());
    }
    force.length() + torque.length() / radius.sqrt()
}

/// What rounding does not explain of each corner's residual. A middle hands its own to its ends: what cancels there
/// strains only the elements around, which any factor sees well.
fn unbalanced(objective: &Objective, at: &Point, supports: &[f64]) -> Vec<f64> {
    let (mut residuals, mut sizes) = (at.gradient.clone(), force_rounding(objective, at, supports));
    for middle in &objective.nodes.plan.middles {
        let residual = std::mem::take(&mut residuals[middle.node as usize]);
        for end in middle.ends.map(|end| end as usize) {
            residuals[end] += residual / 2.0;
            sizes[end] += sizes[middle.node as usize] / 2.0;
        }
    }
    sizes.iter_mut().zip(residuals).for_each(|(size, residual)| *size = (residual.length() - *size).max(0.0));
    sizes
}

/// The residual that rounding of the displacements may leave at each node.
fn force_rounding(objective: &Objective, at: &Point, supports: &[f64]) -> Vec<f64> {
    let rounding = rounding(at);
    objective.scales().iter().zip(supports).map(|(scale, support)| rounding * (scale.diagonal() + support)).collect()
}

/// Each node's stiffness from penalties and springs.
fn support_stiffness(objective: &Objective, u: &[DVec3]) -> Vec<f64> {
    let mut stiffness = vec![0.0; u.len()];
    for held in objective.constraints.iter().filter(|held| !held.is_exact) {
        stiffness[held.node] += held.stiffness;
    }
    objective.visit_springs(u, |stencil, hessian| {
        stencil.iter().for_each(|(node, weight)| stiffness[node] += weight.abs() * trace(hessian));
    });
    stiffness
}

/// How far a displacement may be from the nearest number that can be stored, with a margin.
fn rounding(at: &Point) -> f64 {
    ROUNDING_MARGIN * f64::EPSILON * max_norm(&at.u)
}
