//! The equilibrium of a body that colliders or other bodies press on.
//!
//! A body that only contact holds is tied to where it is by a weak spring, the *tether*, and solved again from where
//! that leaves it, until the tether carries nothing (the proximal point method).

use super::UNHELD;
use super::body::{FemBody, State};
use super::descent::diverged;
use super::free::FreeMotions;
use super::minimiser::Monitor;
use super::obstacles::{Sweep, Touching};
use super::problem::{Inertia, MAX_PLUNGE, Point, Problem};
use super::solver::Solution;
use super::vector::{longest, stepped};
use crate::body::{Observer, Pressing, SolveError, Substep};
use glam::DVec3;
use std::sync::Arc;

/// Contacts are found again until their forces change by less than this share. Friction's limit follows the pressure
/// for the first few of those passes, and is lagged after that.
const SETTLED: f64 = 1e-3;
const FRICTION_PASSES: usize = 16;
const MAX_PASSES: usize = 60;

/// The first tether lets the loads move the body by this share of its size.
const FIRST_FALL: f64 = 0.05;
const MAX_TETHERS: usize = 200;

/// A body that has gone this many times its size has missed everything.
const LOST: f64 = 1e4;

impl FemBody {
    /// The equilibrium at the end of `substep`, and the force of each cushion. It is not `solved` if the observer stopped it.
    pub(super) fn settle(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<(State, Vec<DVec3>), SolveError> {
        let (from, conditions, name, time) =
            (self.state.clone(), self.conditions.clone(), self.name.clone(), substep.until);
        let monitor = |problem: &Problem, point: &Point, convergence| {
            observer.progress(convergence, &|| {
                let (conditions, problem, point) = (conditions.clone(), problem.clone(), point.clone());
                let tangled_energy = from.solution.tangled_energy;
                let solution =
                    Solution { conditions, time, problem, point, solved: false, convergence, tangled_energy };
                State { solution, contacts: from.contacts.clone(), motion: None }.frame(&name, None)
            });
            !observer.wants_stop()
        };
        let problem = self.problem(time, pressing);
        let is_alone = conditions.colliders.is_empty() && pressing.cushions.is_empty();
        let is_unchanged = from.solution.solved
            && from.contacts.is_among(&conditions.colliders, time)
            && pressing.cushions.is_empty()
            && from.contacts.pushed == pressing.sum()
            && Arc::ptr_eq(&from.solution.conditions, &conditions)
            && problem.same_loads(&from.solution.problem);
        if is_unchanged {
            return Ok((State { solution: from.solution.kept(&conditions, time), ..State::clone(&from) }, Vec::new()));
        }
        if is_alone {
            let solution = self.solver.solve(&from.solution, problem, &conditions, time, &monitor)?;
            let mut state = State { solution, contacts: Default::default(), motion: None };
            state.contacts.pushed = pressing.sum();
            return Ok((state, Vec::new()));
        }
        self.settle_in_contact(&from, &problem, substep, pressing, &monitor)
    }

    fn settle_in_contact(
        &mut self,
        from: &State,
        problem: &Problem,
        substep: Substep,
        pressing: &Pressing,
        monitor: Monitor,
    ) -> Result<(State, Vec<DVec3>), SolveError> {
        let (conditions, law, size) = (self.conditions.clone(), self.contact(), problem.model.collision_mesh().size);
        let free = FreeMotions::find(problem, &from.solution.point.u);
        let load: f64 = problem.forces.iter().map(|force| force.length()).sum();
        let stiffness = problem.modulus() * problem.model.volume / (size * size);
        let mut tether = (load / (FIRST_FALL * size) + 1e-3 * stiffness) / problem.total_mass();
        tether /= if from.contacts.is_pressed() { 64.0 } else { 1.0 };

        let (mut state, mut others) = (State { motion: None, ..from.clone() }, pressing.cushions.clone());
        let (mut iterations, mut factorisations) = (0, 0);
        for _ in 0..MAX_TETHERS {
            let (last, start) = (&state.solution, &state.solution.point.u);
            let sweep = Sweep::new(problem, law, (&conditions.colliders, &state.contacts), (last.time, start), substep);
            let mut touching = Touching { touches: sweep.find(start), others };
            let (mut solution, mut is_tethered) = (last.clone(), false);
            for pass in 0.. {
                let mut posed = Problem { touches: touching.in_problem(&sweep), ..problem.clone() };
                is_tethered = free.count() > 0 && (free.is_loaded(problem) || !posed.touches.cushions.is_empty());
                let inertia = || Inertia { weight: tether, goal: start.clone(), viscosity: None, is_real: false };
                posed.inertia = is_tethered.then(|| Arc::new(inertia()));
                solution = self.solver.solve(&solution, posed, &conditions, substep.until, monitor)?;
                iterations += solution.convergence.iterations;
                factorisations += solution.convergence.factorisations;
                let revision = touching.revise(&sweep, &solution.point.u, pass >= FRICTION_PASSES);
                // A point that sits on a collider's edge can go from one side to the other for ever.
                let is_flickering = pass >= MAX_PASSES / 2 && revision.missed_depth == 0.0 && revision.change < 0.1;
                if !solution.solved || revision.change <= SETTLED || is_flickering {
                    break;
                } else if pass == MAX_PASSES {
                    return Err(diverged("its contacts do not settle"));
                }
                // What has sunk deep into something that it did not know of starts again, knowing of it.
                if revision.missed_depth > MAX_PLUNGE * problem.model.collision_mesh().spacing {
                    solution = Solution { solved: false, ..last.clone() };
                    self.solver.forget();
                    tether *= 2.0;
                }
                touching = revision.touching;
            }
            (solution.convergence.iterations, solution.convergence.factorisations) = (iterations, factorisations);
            let (contacts, forces) = touching.leave(&sweep, &solution.point.u, pressing.sum());
            let moved = longest(&stepped(&solution.point.u, -1.0, start));
            let cushions = solution.problem.cushioned(&solution.point.u);
            let borne: f64 = cushions.map(|(cushion, moved)| cushion.pressure(moved)).sum();
            let is_slack = moved <= problem.tolerance(&solution.point.u)
                && tether * problem.total_mass() * moved <= 1e-5 * (load + borne) + 1e-12 * stiffness * size;
            // Other bodies stand still, so their cushions go on from where this one has got to.
            others =
                touching.others.iter().map(|other| other.after(sweep.moved(&other.spot, &solution.point.u))).collect();
            state = State { solution, contacts, motion: None };
            if !state.solution.solved || !is_tethered || is_slack {
                return Ok((state, forces));
            } else if longest(&state.solution.point.u) > LOST * size {
                break;
            }
            tether *= match moved / size {
                _ if borne == 0.0 => 0.5,
                ..0.01 => 0.125,
                0.2.. => 4.0,
                _ => 1.0,
            };
        }
        Err(SolveError::Unheld(UNHELD.into()))
    }
}
