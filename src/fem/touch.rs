//! A finite-element body among other bodies.

use super::body::FemBody;
use crate::body::{Manner, Observer, Pressing, SolveError, Substep, Tangible};
use crate::collision::Surface;
use crate::contact::Contact;
use glam::DVec3;
use std::sync::Arc;

/// How much more a vertex may give than its factor says: that is old, and the real forces do not all point one way.
const GIVE_MARGIN: f64 = 1.5;

/// A corner of a free body gives up to this many times as much as its centre.
const CORNER_GIVE: f64 = 4.0;

impl FemBody {
    pub(super) fn surface_now(&self) -> Surface {
        let (hull, u) = (self.model.collision_mesh(), &self.state.solution.point.u);
        let points = hull.nodes.iter().zip(hull.rest()).map(|(&node, &rest)| rest + u[node as usize]).collect();
        let motion = self.motion_of(&self.state);
        Surface::deformed(hull.clone(), points, hull.nodes.iter().map(|&node| motion.velocity[node as usize]).collect())
    }
}

impl Tangible for FemBody {
    fn law(&self) -> Contact {
        self.contact()
    }

    fn manner(&self) -> Manner {
        match self.dynamics {
            None => Manner::Static { is_held: !self.conditions.holds.is_empty() },
            Some(_) if self.is_explicit() => Manner::Explicit,
            Some(_) => Manner::Implicit { modulus: self.material.lame.young() },
        }
    }

    fn longest_leg(&mut self) -> f64 {
        if self.dynamics.is_none() || self.is_explicit() { f64::INFINITY } else { self.longest_step() }
    }

    /// A node gives no more than its mass alone would. The factor knows how much less a stiff body gives.
    fn give(&mut self, crowding: &[f64], step: f64) -> Vec<f64> {
        let (problem, nodes) =
            (self.problem(self.state.solution.time, &Pressing::default()), &self.model.collision_mesh().nodes);
        let is_explicit = self.is_explicit();
        let factor = &mut self.solver.minimiser.preconditioner;
        let by_mass = |(&node, &crowding): (&u32, &f64)| match crowding {
            0.0 => 0.0,
            _ => crowding * step * step / problem.mass(node as usize),
        };
        let mut give: Vec<f64> = nodes.iter().zip(crowding).map(by_mass).collect();
        if is_explicit {
            return give;
        }
        let (weight, axes) = factor.inertia().map_or((f64::INFINITY, 0), |weight| (weight, self.model.dimension()));
        if axes == 0 && step.is_finite() {
            return give;
        }
        let mut by_factor = vec![0f64; nodes.len()];
        for axis in 0..axes {
            let mut force = vec![DVec3::ZERO; problem.forces.len()];
            nodes.iter().zip(crowding).for_each(|(&node, &crowding)| force[node as usize][axis] = crowding);
            let moved = factor.solve(&problem, &force);
            by_factor.iter_mut().zip(nodes).for_each(|(most, &node)| *most = most.max(moved[node as usize].length()));
        }
        // What the body touches holds it in the factor, but would let it go.
        let is_loose = step.is_finite() && problem.held.is_empty();
        let whole = if is_loose {
            CORNER_GIVE * crowding.iter().sum::<f64>() * step * step / problem.total_mass()
        } else {
            0.0
        };
        let scale = if step.is_finite() { (weight * step * step).max(1.0) } else { 1.0 };
        for ((give, by_factor), (&node, crowding)) in give.iter_mut().zip(by_factor).zip(nodes.iter().zip(crowding)) {
            let local = if step.is_finite() { 0.0 } else { CORNER_GIVE * crowding / problem.stiffness(node as usize) };
            *give = give.min(GIVE_MARGIN * scale * by_factor.max(local) + whole);
        }
        give
    }

    fn lower(&mut self, down: DVec3, mut gap: f64, hover: f64) -> f64 {
        let (hull, solution) = (self.model.collision_mesh(), &self.state.solution);
        for placed in self.conditions.colliders.iter().map(|collider| collider.at(solution.time)) {
            let gaps = hull
                .nodes
                .iter()
                .zip(hull.rest())
                .map(|(&node, &rest)| placed.distance(rest + solution.point.u[node as usize]));
            gap = gaps.filter(|(_, normal)| normal.dot(down) < 0.0).fold(gap, |least, (gap, _)| least.min(gap));
        }
        if !(hover..f64::INFINITY).contains(&gap) {
            return 0.0;
        }
        let (solution, fall) = (&mut Arc::make_mut(&mut self.state).solution, gap - hover / 2.0);
        let shift = fall * if self.model.dimension() == 2 { down.with_z(0.0) } else { down };
        solution.point.u.iter_mut().for_each(|u| *u += shift);
        solution.solved = false;
        fall
    }

    fn take(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        self.go(substep, pressing, observer)
    }
}
