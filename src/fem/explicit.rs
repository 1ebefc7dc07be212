//! One step of central differences: v += kick M^-1 f, then x += h v, where `kick` is the mean of this step and the last.

use super::body::{FemBody, State};
use super::motion::Motion;
use super::obstacles::{Sweep, Touch};
use super::problem::Point;
use super::solver::Solution;
use super::vector::{scale, stepped};
use crate::body::{Pressing, SolveError, Substep};
use crate::contact::characteristic_speed;
use crate::frame::{Convergence, figure};
use std::sync::Arc;

/// A body has blown up once its own forces move a node by this share of the shortest edge in one step.
const BLOWN_UP: f64 = 0.25;

impl FemBody {
    /// The state at the end of `substep`. Its point has the elastic totals and gradient there, for the next step.
    pub(super) fn step_explicitly(
        &mut self,
        from: &State,
        substep: Substep,
        pressing: &Pressing,
    ) -> Result<State, SolveError> {
        let (conditions, motion, constants) = (self.conditions.clone(), self.motion_of(from), self.constants());
        let (problem, step) = (self.moving_problem(from, substep, pressing), substep.until - from.solution.time);
        let (model, u, kick) = (&problem.model, &from.solution.point.u, (step + motion.step) / 2.0);
        let is_prepared = motion.earlier.is_none() && motion.step > 0.0 && problem.same_energy(&from.solution.problem);
        let fresh = (!is_prepared).then(|| model.gradient(&problem.material, u, None).1);
        let internal = fresh.as_ref().unwrap_or(&from.solution.point.gradient);

        let (mut end, mut sharpest) = (stepped(u, step, &motion.velocity), 0f64);
        for (node, end) in end.iter_mut().enumerate() {
            let response = step * kick / problem.mass(node);
            *end += (problem.forces[node] - internal[node]) * response;
            sharpest = sharpest.max((internal[node] * response).length_squared());
        }
        // The kick is not the step, and the impulse of a push must be exact.
        for &(vertex, force) in &pressing.pushes {
            let node = model.collision_mesh().nodes[vertex as usize] as usize;
            end[node] += force * (step * (step - kick) / problem.mass(node));
        }

        let mut sweep = Sweep::new(
            &problem,
            self.contact(),
            (&conditions.colliders, &from.contacts),
            (from.solution.time, u),
            substep,
        );
        (sweep.step, sweep.pace) = (step, characteristic_speed(model.collision_mesh().size, conditions.gravity));
        sweep.yielding = step * kick / problem.material.density;
        let press = |mut touch: Touch| {
            let (spot, cushion) = (touch.cushion.spot, &mut touch.cushion);
            cushion.settle(cushion.pressure(sweep.moved(&spot, &end)));
            let force = sweep.force(cushion, &end);
            for (vertex, share) in spot.shares() {
                let node = model.collision_mesh().nodes[vertex] as usize;
                end[node] += force * (share * step * kick / problem.mass(node));
            }
            (touch, force)
        };
        let touches: Vec<_> = sweep.find(&stepped(u, step, &motion.velocity)).into_iter().map(press).collect();

        // A penalty is taken at the end of the step, which is stable at any stiffness.
        let hold = |held: &super::problem::Held| {
            let (free, inertia) = (&mut end[held.node][held.axis], problem.mass(held.node) / (step * kick));
            let correction = (held.target - *free) / if held.exact { 1.0 } else { 1.0 + inertia / held.stiffness };
            *free += correction;
            correction * inertia
        };
        let reactions = problem.held.iter().map(hold).collect();
        let mut velocity = stepped(&end, -1.0, u);
        scale(&mut velocity, 1.0 / step);

        let viscosity = (constants.damping > 0.0)
            .then(|| model.viscosity(&problem.material, constants.damping / step, &[(1.0, u)]));
        let (elastic, gradient) = model.gradient(&problem.material, &end, viscosity.as_ref());
        if !elastic.energy.is_finite() || sharpest.sqrt() > BLOWN_UP * model.shortest_edge {
            let cure = if step > constants.limit {
                format!("Set `dt` below {}", figure(constants.limit))
            } else {
                "Lower `dt`".into()
            };
            return Err(SolveError::Diverged(format!(
                "it blew up: an explicit step of {} s is too long for it. {cure}, or choose an implicit `integrator`",
                figure(step)
            )));
        }
        let contacts = sweep.leave(touches.into_iter(), &end, pressing.sum());
        let point = Point { u: end, energy: elastic.energy, noise: 0.0, gradient, reactions, elastic };
        let convergence = Convergence { inverted: elastic.inverted, ..Convergence::default() };
        let motion = Some(Arc::new(Motion { step, halvings: motion.halvings, ..Motion::new(velocity) }));
        let solution = Solution {
            conditions,
            time: substep.until,
            problem,
            point,
            solved: true,
            convergence,
            tangled_energy: 0.0,
        };
        Ok(State { solution, contacts, motion })
    }
}
