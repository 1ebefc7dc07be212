//! Central differences: v += kick M^-1 f, then x += h v, where `kick` is the mean of this step and the last.

use crate::body::{Observer, Push, Substep};
use crate::fem::colliders::{Instant, Sweep};
use crate::fem::history::ContactHistory;
use crate::fem::part::Part;
use crate::fem::problem::Problem;
use crate::fem::state::{Motion, State};
use crate::frame::{Convergence, format_number};
use crate::linalg::vector::{scale, stepped};
use crate::solve::{Constraint, SolveError, step_count};
use glam::DVec3;
use std::sync::Arc;

/// A body has blown up once its own forces move a node by this share of the shortest edge in one step.
const BLOWN_UP: f64 = 0.25;

/// How often a default step may be halved.
const MOST_HALVINGS: u32 = 4;

pub struct CentralDifferences<'a> {
    /// Of other bodies, constant throughout.
    pub pushes: &'a [Push],
}

impl CentralDifferences<'_> {
    /// Steps to the end of `substep`. Strain can stiffen a body past its default step, which is then halved for good.
    pub fn advance(&self, part: &mut Part, substep: Substep, observer: &dyn Observer) -> Result<(), SolveError> {
        let from = part.state.clone();
        let mut motion = Arc::unwrap_or_clone(part.motion().unwrap_or_default());
        loop {
            let outcome = self.cross(part, substep, observer);
            if matches!(outcome, Ok(()) | Err(SolveError::Interrupted)) {
                return outcome;
            }
            if part.dynamics.is_some_and(|dynamics| dynamics.dt.is_some()) || motion.halvings == MOST_HALVINGS {
                part.state = from;
                return outcome;
            }
            motion.halvings += 1;
            part.state = Arc::new(State { motion: Some(Arc::new(motion.clone())), ..State::clone(&from) });
        }
    }

    fn cross(&self, part: &mut Part, substep: Substep, observer: &dyn Observer) -> Result<(), SolveError> {
        let span = substep.until - part.state.time;
        let count = step_count(span, part.longest_step(span)?);
        for left in (0..count as usize).rev() {
            let time = substep.until - left as f64 / count * span;
            part.state = Arc::new(self.step(part, Instant { time, lag: substep.lag(part.state.time, time) })?);
            if left > 0 && observer.wants_stop() {
                return Err(SolveError::Interrupted);
            }
        }
        Ok(())
    }

    fn step(&self, part: &Part, end: Instant) -> Result<State, SolveError> {
        let from = &part.state;
        let motion = part.motion().unwrap_or_default();
        let problem = part.problem(end);
        let step = end.time - from.time;
        let constants = part.constants();
        let kick = step.midpoint(motion.step);
        let known = motion.internal_forces.as_ref().filter(|_| problem.same_energy(&from.problem));
        let internal = match known {
            Some(known) => known,
            None => &problem.elasticity().internal_forces(&from.u).1,
        };

        let coasting = stepped(&from.u, step, &motion.velocity);
        let mut u = coasting.clone();
        let mut sharpest = 0f64;
        for (node, u) in u.iter_mut().enumerate() {
            let response = step * kick / problem.mass(node);
            *u += (problem.forces[node] - internal[node]) * response;
            sharpest = sharpest.max((internal[node] * response).length_squared());
        }
        // The impulse of a push must be exact, so it acts for the step and not for the kick.
        for push in self.pushes {
            let node = part.model.collision_mesh().nodes[push.vertex] as usize;
            u[node] += push.force * (step * step / problem.mass(node));
        }
        let mut contacts = meet_colliders(part, &problem, end, kick, &coasting, &mut u);
        contacts.of_bodies = self.pushes.iter().map(|push| push.force).reduce(|sum, force| sum + force);
        let pushed =
            self.pushes.iter().map(|push| (part.model.collision_mesh().nodes[push.vertex], push.force.length()));
        contacts.pressed = contacts.pressed.iter().copied().chain(pushed).collect();

        // A penalty is taken at the end of the step, which is stable at any stiffness.
        let hold = |held: &Constraint| {
            let free = &mut u[held.node][held.axis];
            let inertia = problem.mass(held.node) / (step * kick);
            let correction = (held.target - *free) / if held.is_exact { 1.0 } else { 1.0 + inertia / held.stiffness };
            *free += correction;
            correction * inertia
        };
        let reactions = problem.constraints.iter().map(hold).collect();
        let mut velocity = stepped(&u, -1.0, &from.u);
        scale(&mut velocity, step.recip());

        let (strain, forces) =
            problem.elasticity().damped(constants.damping / step, &[(1.0, &from.u)]).internal_forces(&u);
        if !strain.energy.is_finite() || sharpest.sqrt() > BLOWN_UP * part.model.nodes.shortest_edge {
            let cure = match step > constants.limit {
                true => format!("Set `dt` below {}", format_number(constants.limit)),
                false => "Lower `dt`".into(),
            };
            return Err(SolveError::Diverged(format!(
                "it blew up: an explicit step of {} s is too long for it. {cure}, or choose an implicit `integrator`",
                format_number(step)
            )));
        }
        let motion =
            Motion { velocity, step, internal_forces: Some(forces), halvings: motion.halvings, ..Motion::default() };
        Ok(State {
            conditions: part.conditions.clone(),
            time: end.time,
            problem,
            u,
            strain,
            reactions,
            noise: 0.0,
            solved: true,
            convergence: Convergence { inverted: strain.inverted, ..Convergence::default() },
            tangled_energy: 0.0,
            forced_through: Vec::new(),
            contacts,
            motion: Some(Arc::new(motion)),
        })
    }
}

/// Pushes `u` out of the colliders, one contact after another. They are found on the way to `coasting`.
fn meet_colliders(
    part: &Part,
    problem: &Problem,
    end: Instant,
    kick: f64,
    coasting: &[DVec3],
    u: &mut [DVec3],
) -> ContactHistory {
    let from = &part.state;
    let Some(around) = part.surroundings(&part.conditions.colliders) else { return ContactHistory::default() };
    let mut sweep = Sweep::new(problem, 0, &from.u, around, end);
    let step = end.time - from.time;
    sweep.last_for(step, part.conditions.gravity);
    sweep.yielding = step * kick;
    let contacts = sweep.find(coasting);
    let (mut forces, mut pressed) = (Vec::new(), Vec::new());
    for point in contacts.iter().map(|contact| &contact.point) {
        let force = point.constraint.explicit_force(point.moved(&from.u, u));
        point.stencil.iter().for_each(|(node, share)| u[node] += force * (share * sweep.yielding / problem.mass(node)));
        forces.push(force);
        let pressure = force.dot(point.constraint.normal());
        pressed.extend(
            point.stencil.iter().filter(|_| pressure > 0.0).map(|(node, share)| (node as u32, share * pressure)),
        );
    }
    ContactHistory { pressed: pressed.into(), ..sweep.history(contacts.iter().zip(forces), u) }
}
