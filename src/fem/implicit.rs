//! One step of BDF2 or implicit Euler: the static minimisation with inertia added.
//!
//! With r the ratio of this step h to the last, b = (1 + r) / (1 + 2r) and a = r^2 / (1 + 2r), BDF2 sets
//! x = x^ + b h v and M (v - v^) = b h f, where x^ = x0 + a (x0 - x_1), and v^ likewise. Euler has a = 0 and b = 1.

use super::body::{FemBody, State};
use super::descent::diverged;
use super::minimiser::Goal;
use super::motion::{Earlier, Motion, kinetic_energy};
use super::obstacles::{Sweep, Touching};
use super::parameters::Integrator;
use super::passivity::{Energies, most_work};
use super::problem::{Inertia, Point, Problem};
use super::rigid_motion::{mean, nearest_rigid_motion, spin};
use super::solver::Solution;
use super::vector::{add_scaled, longest, scale, stepped};
use crate::body::{Pressing, SolveError, Substep};
use crate::contact::characteristic_speed;
use crate::frame::Convergence;
use glam::DVec3;
use std::sync::Arc;

/// BDF2 throws back what is stopped within a step, at up to 1.25 times its speed. So once an impact stops this share
/// of the body's mass, that step and the next few are Euler's.
const JOLT: f64 = 0.03;
const CAUTIOUS_STEPS: u8 = 2;

/// BDF2 starts again after a step that was shorter by more than this factor.
const MOST_GROWTH: f64 = 2.2;

/// Contacts are found again while their forces change by more than this share, up to this many times; and up to
/// twice as often while some were missed.
const SETTLED: f64 = 0.1;
const PASSES: usize = 3;

impl FemBody {
    /// The state at the end of `substep`, and the force of each cushion.
    pub(super) fn step_implicitly(
        &mut self,
        from: &State,
        substep: Substep,
        pressing: &Pressing,
    ) -> Result<(State, Vec<DVec3>), SolveError> {
        let (conditions, motion, u) = (self.conditions.clone(), self.motion_of(from), &from.solution.point.u);
        let (problem, step) = (self.moving_problem(from, substep, pressing), substep.until - from.solution.time);
        let mut sweep = Sweep::new(
            &problem,
            self.contact(),
            (&conditions.colliders, &from.contacts),
            (from.solution.time, u),
            substep,
        );
        (sweep.step, sweep.pace) =
            (step, characteristic_speed(problem.model.collision_mesh().size, conditions.gravity));

        // BDF2 spreads an impulse over later steps, which would upset the momentum of free bodies that collide.
        let is_free = problem.held.is_empty() && !from.contacts.is_pressed();
        let is_bumped = is_free && !(pressing.pushes.is_empty() && pressing.cushions.is_empty());
        let is_bdf2 = self.dynamics.is_some_and(|dynamics| dynamics.integrator == Integrator::Bdf2);
        let mut earlier = motion.earlier.as_ref().filter(|_| step <= MOST_GROWTH * motion.step);
        earlier = earlier.filter(|_| is_bdf2 && motion.cautious == 0 && !is_bumped);
        let mut cautious = if is_bumped { CAUTIOUS_STEPS } else { motion.cautious.saturating_sub(1) };

        let minimiser = &mut self.solver.minimiser;
        minimiser.outdated |=
            !(problem.same_stiffness(&from.solution.problem) && problem.same_masses(&from.solution.problem));
        minimiser.convergence = Convergence::default();
        let damping = self.constants().damping;
        let (mut inertia, mut origin) = inertia(&problem, u, &motion, earlier, step, damping);
        let mut end = guess(&problem, from, &motion, step, conditions.gravity);
        let goal = Goal::Step { motion: longest(&stepped(&end, -1.0, u)) };
        self.solver.carry_holds(&Problem { inertia: Some(inertia.clone()), ..problem.clone() }, &mut end)?;
        let mut touching = Touching { touches: sweep.find(&end), others: pressing.cushions.clone() };
        let kinetic = |velocity: &[DVec3]| kinetic_energy(&problem.model, problem.material.density, velocity);
        let elastic = if problem.same_energy(&from.solution.problem) {
            from.solution.point.elastic.energy
        } else {
            problem.model.gradient(&problem.material, u, None).0.energy
        };
        let mut passes = 0;
        let (mut problem, point, velocity, surplus) = loop {
            passes += 1;
            let posed =
                Problem { inertia: Some(inertia.clone()), touches: touching.in_problem(&sweep), ..problem.clone() };
            let mut point = posed.at(end);
            if passes == 1 {
                point = unstretched(&posed, point, u, elastic);
            }
            if !point.energy.is_finite() {
                point = posed.at(u.clone());
            }
            self.solver.minimiser.minimise(&posed, &mut point, goal, &|_, _, _| true)?;
            let revision = touching.revise(&sweep, &point.u, false);
            let mut needs_euler = earlier.is_some() && is_jolted(&problem, &sweep, &touching, &point.u, &motion);
            let is_settled = revision.change <= SETTLED || (passes >= PASSES && revision.missed_depth == 0.0);
            if is_settled && !needs_euler {
                let mut velocity = stepped(&point.u, -1.0, &origin);
                scale(&mut velocity, inertia.weight.sqrt());
                let before = Energies { kinetic: kinetic(&motion.velocity), elastic };
                let after = Energies { kinetic: kinetic(&velocity), elastic: point.elastic.energy };
                let (work, noise) =
                    (most_work(&from.solution, &posed, &point), from.solution.point.noise + point.noise);
                match motion.surplus.after(before, after, work, noise) {
                    Some(surplus) => break (posed, point, velocity, surplus),
                    None if earlier.is_some() => needs_euler = true,
                    None => return Err(diverged("even its shortest step would create energy")),
                }
            }
            if needs_euler {
                (earlier, cautious) = (None, CAUTIOUS_STEPS);
                (inertia, origin) = self::inertia(&problem, u, &motion, None, step, damping);
            } else if passes >= 2 * PASSES {
                return Err(diverged("its contacts do not settle"));
            }
            (touching, end) = (revision.touching, point.u);
        };
        if is_bdf2 && cautious < CAUTIOUS_STEPS && is_jolted(&problem, &sweep, &touching, &point.u, &motion) {
            cautious = CAUTIOUS_STEPS;
        }
        let (contacts, forces) = touching.leave(&sweep, &point.u, pressing.sum());
        let earlier = Some(Earlier { u: u.clone(), velocity: motion.velocity.clone() });
        let motion = Some(Arc::new(Motion { velocity, earlier, step, cautious, halvings: motion.halvings, surplus }));
        let convergence = Convergence { inverted: point.elastic.inverted, ..self.solver.minimiser.convergence };
        (problem.inertia, problem.touches) = Default::default();
        let solution = Solution {
            conditions,
            time: substep.until,
            problem,
            point,
            solved: true,
            convergence,
            tangled_energy: 0.0,
        };
        Ok((State { solution, contacts, motion }, forces))
    }
}

/// The step's inertia and viscosity, and x^. Without an `earlier` state it is Euler's.
fn inertia(
    problem: &Problem,
    u: &[DVec3],
    motion: &Motion,
    earlier: Option<&Earlier>,
    step: f64,
    damping: f64,
) -> (Arc<Inertia>, Vec<DVec3>) {
    let ratio = if earlier.is_some() { step / motion.step } else { 0.0 };
    let (a, span) = (ratio * ratio / (1.0 + 2.0 * ratio), step * (1.0 + ratio) / (1.0 + 2.0 * ratio));
    let (mut origin, mut velocity, mut past) = (u.to_vec(), motion.velocity.clone(), vec![(1.0 + a, u)]);
    if let Some(earlier) = earlier {
        add_scaled(&mut origin, a, &stepped(u, -1.0, &earlier.u));
        add_scaled(&mut velocity, a, &stepped(&motion.velocity, -1.0, &earlier.velocity));
        past.push((-a, &earlier.u));
    }
    let viscosity = (damping > 0.0).then(|| problem.model.viscosity(&problem.material, damping / span, &past));
    let goal = stepped(&origin, span, &velocity);
    (Arc::new(Inertia { weight: 1.0 / (span * span), goal, viscosity, is_real: true }), origin)
}

/// Where the step will end, to second order if the motion is smooth. A stiff body that turns must not be stretched.
fn guess(problem: &Problem, from: &State, motion: &Motion, step: f64, gravity: DVec3) -> Vec<DVec3> {
    let (model, u) = (&problem.model, &from.solution.point.u);
    let mut end = stepped(u, step, &motion.velocity);
    let is_smooth = motion.cautious == 0 && step <= MOST_GROWTH * motion.step;
    if let Some(earlier) = motion.earlier.as_ref().filter(|_| is_smooth) {
        add_scaled(&mut end, step * step / (2.0 * motion.step), &stepped(&motion.velocity, -1.0, &earlier.velocity));
    } else if problem.held.is_empty() && !problem.is_quadratic() {
        let is_flying = !from.contacts.is_pressed() && from.contacts.pushed == DVec3::ZERO && model.dimension() == 3;
        for nodes in &model.pieces {
            let (drift, spin) =
                (mean(model, nodes, |node| motion.velocity[node]), spin(model, nodes, u, &motion.velocity));
            for &node in nodes {
                let turning = spin.cross(motion.velocity[node] - drift) / 2.0;
                end[node] += step * step * (turning + if is_flying { gravity } else { DVec3::ZERO });
            }
        }
    }
    end
}

/// `guess`, or the shape at `u` moved rigidly to where the guess is, if that is better. Extrapolation stretches a body
/// that turns, and the stress of that would spoil a hard body's factor. `elastic` is the energy at `u`.
fn unstretched(problem: &Problem, guess: Point, u: &[DVec3], elastic: f64) -> Point {
    if problem.is_quadratic() || guess.elastic.energy <= 2.0 * elastic {
        return guess;
    }
    let rigid = problem.at(nearest_rigid_motion(&problem.model, u, &guess.u));
    if rigid.energy < guess.energy || !guess.energy.is_finite() { rigid } else { guess }
}

/// Whether the colliders stop more than `JOLT` of the body's mass in this step.
fn is_jolted(problem: &Problem, sweep: &Sweep, touching: &Touching, end: &[DVec3], motion: &Motion) -> bool {
    let (hull, step) = (problem.model.collision_mesh(), sweep.step);
    // Gravity undoes a slower hop within the step.
    let mut fastest = 0.5 * step * sweep.pace * sweep.pace / hull.size;
    let mut stopped = 0.0;
    for touch in &touching.touches {
        let (cushion, spot) = (&touch.cushion, &touch.cushion.spot);
        let rise = cushion.pressure(sweep.moved(spot, end)) - touch.earlier_pressure;
        let velocity = spot.of(|vertex| motion.velocity[hull.nodes[vertex] as usize]) - touch.carried / step;
        let approach = -cushion.normal().dot(velocity);
        if rise > 0.0 && approach > 0.0 {
            (stopped, fastest) = (stopped + rise * step * approach, fastest.max(approach));
        }
    }
    stopped > JOLT * problem.total_mass() * fastest * fastest
}
