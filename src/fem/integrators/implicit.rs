//! One implicit time step of a system: the static minimisation, with inertia added for the bodies that have it.

use super::bdf::{Bdf, usable_history};
use super::guess::{Moving, extrapolate, unstretched};
use super::impact::{Impact, impact_error};
use super::passivity::most_work;
use super::proximal::Proximal;
use super::restart::leave_inadmissible_pose;
use crate::body::{Conditions, Substep};
use crate::contact::nominal_gravity;
use crate::fem::colliders::Instant;
use crate::fem::contacts::{Contacts, Coupling};
use crate::fem::parameters::Integrator;
use crate::fem::problem::Problem;
use crate::fem::state::{Earlier, Motion, Quiet, State};
use crate::fem::system::{Outcome, System};
use crate::fem::terms::MAX_PLUNGE;
use crate::linalg::vector::{max_norm, stepped};
use crate::solve::{Goal, Objective, Point, SolveError, diverged, tolerance};
use glam::DVec3;
use std::sync::Arc;

/// After an abrupt impact, this many more steps are Euler's.
const EULER_STEPS: u8 = 2;

/// Contacts are found again up to this many times, and up to the second while some were missed or are too deep.
const PASSES: usize = 3;
const MAX_PASSES: usize = 30;

/// In one pass, the loads move a static body that nothing holds by at most this share of its size.
const FALL: f64 = 0.02;

pub struct ImplicitStep<'a> {
    pub substep: Substep,
    pub couplings: &'a [Coupling],
    /// Whether no shorter one will be tried if it fails.
    pub is_last_try: bool,
}

/// What a step leaves besides the bodies' states.
pub struct Taken {
    /// Of each coupling.
    pub forces: Vec<DVec3>,
    /// Above 1 if the step was too long for an impact of a body that has no step of its own.
    pub error: f64,
}

/// What stays the same during a step. Lists have one entry for each body.
struct Start {
    length: f64,
    ends: Vec<Instant>,
    states: Vec<Arc<State>>,
    motions: Vec<Option<Arc<Motion>>>,
    conditions: Vec<Arc<Conditions>>,
    problems: Vec<Problem>,
    /// Under the present material.
    elastic_energies: Vec<f64>,
    /// Of the whole system.
    u: Arc<[DVec3]>,
    velocity: Vec<DVec3>,
}

/// The formula of each dynamic body, and the objective that they give with no contact.
struct Scheme<'a> {
    formulas: Vec<Option<Bdf<'a>>>,
    is_second_order: bool,
    objective: Objective,
}

impl ImplicitStep<'_> {
    /// After an error the bodies have not moved. A static body is left unsolved if it is still on its way to an
    /// equilibrium.
    pub fn take(&self, system: &mut System) -> Result<Taken, SolveError> {
        for part in &mut system.parts {
            let time = part.state.time;
            leave_inadmissible_pose(part, time)?;
        }
        loop {
            let outcome = self.solve(system, &Start::new(system, self.substep));
            system.solver.continuation.minimiser.forget_steps();
            match outcome {
                Ok(taken) => return Ok(taken),
                Err(SolveError::Diverged(_)) if self.is_last_try && system.give_way() => {}
                Err(error) => {
                    system.solver.continuation.forget();
                    return Err(system.parts[0].explain(error));
                }
            }
        }
    }

    fn solve(&self, system: &mut System, start: &Start) -> Result<Taken, SolveError> {
        let moving = start.moving(system);
        // BDF2 spreads an impulse over later steps, which a body that is not solved for would not do in return.
        let is_free =
            |body: usize| start.problems[body].constraints.is_empty() && !start.states[body].contacts.is_on_collider();
        let is_struck = self.couplings.iter().any(|coupling| coupling.second.is_none() && is_free(coupling.first.0));
        let waiting = moving.iter().map(|body| body.motion.euler_steps.saturating_sub(1)).max().unwrap_or(0);
        let mut euler_steps = if is_struck { EULER_STEPS } else { waiting };
        let mut scheme = Scheme::new(system, start, !is_struck);

        let mut end = extrapolate(&scheme.objective, &moving, &start.u, &start.velocity, start.length);
        let motion = max_norm(&stepped(&end, -1.0, &start.u));
        let goal = if moving.len() == start.states.len() { Goal::Step { motion } } else { Goal::Equilibrium };
        system.solver.continuation.correct_guess(&scheme.objective, &mut end, goal)?;
        let mut sweeps = system.sweeps(&start.conditions, &start.problems, &start.u, &start.ends);
        for (sweep, part) in sweeps.iter_mut().zip(&system.parts) {
            if let Some(sweep) = sweep {
                sweep.last_for(start.length, part.conditions.gravity);
            }
        }
        let mut contacts = system.contacts(&sweeps, self.couplings, (&scheme.objective, start.length), &start.u, &end);
        let mut proximal = Proximal::new(system, &start.problems, &scheme.objective, &start.u, FALL);

        for pass in 1.. {
            let mut objective = scheme.objective.clone();
            contacts.add_to(&mut objective);
            system.most_pressed = contacts.most_pressed;
            proximal.add_to(&mut objective, &start.problems, &end);
            let mut point = objective.at(end.clone());
            if pass == 1 {
                let energies: Vec<_> =
                    system.ranges.iter().cloned().zip(start.elastic_energies.iter().copied()).collect();
                point = unstretched(&objective, point, &start.u, &energies);
            }
            if !point.energy.is_finite() {
                point = objective.at(start.u.to_vec());
            }
            system.solver.continuation.minimiser.minimise(&objective, &mut point, goal, &|_, _, _| true)?;

            let is_late = pass >= PASSES;
            let share = if is_late { f64::INFINITY } else { tolerance::HARD_FORCES_IN_STEP };
            let revision = contacts.revise(&objective, &point, share, false, true);
            let is_slack = proximal.0.iter().all(|spring| {
                let travel = spring.travel(&end, &point.u);
                spring.is_slack(&objective, &contacts, &point.u, travel, tolerance::PROXIMAL_FORCE_IN_STEP)
            });
            let is_settled = revision.hard.is_settled
                && ((revision.change <= tolerance::LAGGED_FORCES_IN_STEP && is_slack)
                    || (is_late && revision.missed_depth == 0.0));
            let impacts = Impact::of(system, &contacts, start.length, [&start.u, &start.velocity, &point.u]);
            let slowest = 0.5 * start.length * nominal_gravity(start.conditions[0].gravity);
            let is_impact = (0..impacts.len()).any(|body| {
                start.motions[body].is_some() && impacts[body].is_abrupt(start.problems[body].total_mass(), slowest)
            });
            if is_impact {
                euler_steps = EULER_STEPS;
            }
            let mut needs_euler = is_impact && scheme.is_second_order;
            if is_settled && !needs_euler {
                let corrected = revision
                    .hard
                    .corrected
                    .clone()
                    .map(|u| Point { reactions: point.reactions.clone(), ..objective.at(u) });
                if corrected.as_ref().is_some_and(|point| !point.energy.is_finite()) {
                    break;
                }
                match start.finish(
                    system,
                    &scheme,
                    &objective,
                    [&point, corrected.as_ref().unwrap_or(&point)],
                    &contacts,
                    (&impacts, euler_steps),
                ) {
                    Some((states, forces)) => {
                        let mut error = 0f64;
                        for ((part, state), before) in system.parts.iter_mut().zip(states).zip(&start.motions) {
                            let chosen = part.dynamics.is_some_and(|dynamics| dynamics.dt.is_none());
                            if let Some((before, after)) = before.as_ref().zip(state.motion.as_ref()).filter(|_| chosen)
                            {
                                error =
                                    error.max(impact_error(&part.state, before, &state, after, scheme.is_second_order));
                                error = error.max(after.quiet.error(start.length, part.constants().dt));
                            }
                            part.state = Arc::new(State { solved: is_slack || state.motion.is_some(), ..state });
                        }
                        system.note_crossings(contacts.forced());
                        return Ok(Taken { forces, error });
                    }
                    None if scheme.is_second_order => needs_euler = true,
                    None => return Err(diverged("even its shortest step would create energy")),
                }
            }
            if needs_euler {
                euler_steps = EULER_STEPS;
                scheme = Scheme::new(system, start, false);
                system.solver.continuation.minimiser.forget_steps();
            } else if pass >= if revision.hard.is_settled { 2 * PASSES } else { MAX_PASSES } {
                break;
            }
            let has_plunged = revision.hard.is_blocked && revision.hard.missed_depth > MAX_PLUNGE;
            contacts.adopt(revision, &point.u);
            end = if has_plunged { contacts.reached().to_vec() } else { point.u };
        }
        Err(diverged("its contacts do not settle"))
    }
}

impl Start {
    fn new(system: &System, substep: Substep) -> Self {
        let states = system.states().0;
        let time = states.iter().map(|state| state.time).fold(0.0, f64::max);
        let ends = vec![Instant { time: substep.until, lag: substep.lag(time, substep.until) }; states.len()];
        let problems: Vec<Problem> = system.parts.iter().map(|part| part.problem(ends[0])).collect();
        let motions: Vec<_> = system.parts.iter().map(|part| part.motion()).collect();
        let elastic_energy = |(problem, state): (&Problem, &Arc<State>)| match problem.same_energy(&state.problem) {
            true => state.strain.energy,
            false => problem.strain(&state.u).energy,
        };
        let u = system.displacements();
        let mut velocity = vec![DVec3::ZERO; u.len()];
        for (motion, nodes) in motions.iter().zip(&system.ranges) {
            if let Some(motion) = motion {
                velocity[nodes.clone()].copy_from_slice(&motion.velocity);
            }
        }
        let elastic_energies = problems.iter().zip(&states).map(elastic_energy).collect();
        let conditions = system.parts.iter().map(|part| part.conditions.clone()).collect();
        Self {
            length: substep.until - time,
            ends,
            states,
            motions,
            conditions,
            problems,
            elastic_energies,
            u,
            velocity,
        }
    }

    fn moving(&self, system: &System) -> Vec<Moving<'_>> {
        let moving = |body: usize| {
            Some(Moving {
                nodes: system.ranges[body].clone(),
                from: &self.states[body],
                motion: self.motions[body].as_deref()?,
                is_held: !self.problems[body].constraints.is_empty(),
                gravity: system.parts[body].conditions.gravity,
            })
        };
        (0..self.states.len()).filter_map(moving).collect()
    }

    /// The bodies' states at `point` and the couplings' forces at `answer`, or `None` if getting there has created energy.
    fn finish(
        &self,
        system: &System,
        scheme: &Scheme,
        objective: &Objective,
        [answer, point]: [&Point; 2],
        contacts: &Contacts,
        (impacts, euler_steps): (&[Impact], u8),
    ) -> Option<(Vec<State>, Vec<DVec3>)> {
        let convergence = system.solver.continuation.minimiser.convergence;
        let outcome = Outcome { problems: &self.problems, objective, point, convergence };
        let (histories, forces) = contacts.finish(&system.ranges, &answer.u, None);
        let mut before = self.elastic_energies.iter().sum::<f64>();
        let mut after = point.strain_energy();
        let mut work = contacts.work(&answer.u);
        let mut states = Vec::new();
        let mut velocities = Vec::new();
        for (body, contacts) in histories.into_iter().enumerate() {
            let nodes = system.ranges[body].clone();
            let problem = &self.problems[body];
            let state =
                State { contacts, ..outcome.state(body, nodes.clone(), system.parts[body], self.ends[body].time) };
            let velocity = scheme.formulas[body].as_ref().map(|formula| formula.velocity(&state.u));
            before += problem.kinetic_energy(&self.velocity[nodes]);
            after += velocity.as_ref().map_or(0.0, |velocity| problem.kinetic_energy(velocity));
            work += most_work(&self.states[body], &state);
            states.push(state);
            velocities.push(velocity);
        }
        let Some(first) = self.motions.iter().flatten().next() else { return Some((states, forces)) };
        let noise = self.states[0].noise + point.noise + tolerance::negligible_energy(objective);
        let surplus = first.surplus.after(before, after, work, noise, scheme.is_second_order)?;
        for (body, (state, velocity)) in states.iter_mut().zip(velocities).enumerate() {
            state.motion = self.motions[body].as_ref().zip(velocity).map(|(last, velocity)| {
                let quiet = Quiet::after(last, state, &velocity, self.length, scheme.is_second_order);
                let earlier = Some(Earlier { u: self.states[body].u.clone(), velocity: last.velocity.clone() });
                let step = self.length;
                let halvings = last.halvings;
                let was_pressed = self.states[body].contacts.is_pressed();
                let impact_speed = impacts[body].speed().max(if was_pressed { last.impact_speed } else { 0.0 });
                let internal_forces = None;
                Arc::new(Motion {
                    velocity,
                    step,
                    earlier,
                    euler_steps,
                    surplus,
                    quiet,
                    impact_speed,
                    halvings,
                    internal_forces,
                })
            });
        }
        Some((states, forces))
    }
}

impl<'a> Scheme<'a> {
    /// Bodies that touch keep their momentum only if they are of second order together, or not at all.
    fn new(system: &System, start: &'a Start, may_be_second_order: bool) -> Self {
        let history = |motion: &'a Arc<Motion>| usable_history(motion, start.length);
        let is_smooth = may_be_second_order && start.motions.iter().flatten().all(|motion| history(motion).is_some());
        let mut scheme = Self {
            formulas: Vec::new(),
            is_second_order: false,
            objective: Objective::new(system.solver.nodes.clone()),
        };
        for (body, (part, nodes)) in system.parts.iter().zip(&system.ranges).enumerate() {
            let problem = &start.problems[body];
            let Some(motion) = &start.motions[body] else {
                problem.add_to(&mut scheme.objective, nodes.start, problem.elasticity());
                scheme.formulas.push(None);
                continue;
            };
            let earlier = history(motion).filter(|_| is_smooth && part.integrator() == Some(Integrator::Bdf2));
            let formula = Bdf::new(&start.states[body].u, motion, earlier, start.length);
            problem.add_to(&mut scheme.objective, nodes.start, formula.elasticity(problem, part.constants().damping));
            scheme.objective.add(nodes.clone(), Arc::new(formula.inertia(problem)));
            scheme.is_second_order |= earlier.is_some();
            scheme.formulas.push(Some(formula));
        }
        scheme
    }
}
