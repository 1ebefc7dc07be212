//! The equilibrium of static bodies, reached from their last one.
//!
//! It takes one *load step* unless there is contact. Then each load step has its own contacts and friction, as a time
//! step would, and they go on until the holds have arrived and the bodies have stopped.

use super::load_step::LoadStep;
use super::proximal::{Proximal, Spring};
use super::restart::leave_inadmissible_pose;
use crate::body::Observer;
use crate::fem::contacts::{Contacts, Coupling};
use crate::fem::state::State;
use crate::fem::system::{Outcome, States, System};
use crate::fem::terms::MAX_PLUNGE;
use crate::frame::Convergence;
use crate::linalg::vector::{max_norm, stepped};
use crate::solve::{Goal, Monitor, Objective, Point, SolveError, UNHELD, diverged, tolerance};
use glam::DVec3;
use std::sync::Arc;

/// Friction's limit follows the pressure for this many passes of a load step, and is lagged after that.
const FRICTION_PASSES: usize = 16;
const MAX_PASSES: usize = 60;
const MAX_LOAD_STEPS: usize = 400;

/// Passes are rough until the forces of hard contact are within this many times their tolerance.
const NEARLY_SETTLED: f64 = 3.0;

/// At first the loads move a body that nothing holds by this share of its size, or by the second if it lies on something.
const FIRST_FALL: f64 = 0.05;
const PRESSED_FALL: f64 = 6.4;

/// A load step that fails is tried again this often, each time with proximal springs this much stiffer.
const RETRIES: usize = 2;
const RETRY_STIFFENING: f64 = 16.0;

/// One that fails with hard contact is first halved, down to this share of the way.
const LEAST_SHARE: f64 = 1.0 / 64.0;

/// So is one that meets something while an edge turns or stretches by more than this share.
const MOST_TURN: f64 = 0.6;

/// Load steps go on while a grip that gives way changes its stiffness by this share.
const GRIP_CHANGE: f64 = 0.2;

/// A body that has gone this many times its size has missed everything.
const LOST: f64 = 1e4;

/// A load step with less overshoot than this has hardly moved the bodies.
const STALLED: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The load step has been taken back.
    Rejected,
    Accepted,
    /// It was the last: the bodies are in equilibrium.
    Done,
}

/// Call [`Self::step`] and then [`Self::judge`], until that is done.
pub struct Equilibrium {
    time: f64,
    has_neighbours: bool,
    /// Before the first load step, and before the latest.
    origin: States,
    before: States,
    proximal: Option<Proximal>,
    /// Of the way that holds and colliders have left, for the next load step.
    share: f64,
    steps: usize,
    /// Of the load step before the latest.
    last_overshoot: f64,
    /// A factor on how far bodies that touch may move against each other in a load step.
    pub leeway: f64,
    is_last: bool,
    /// Whether holds and colliders are at the end of their way.
    has_arrived: bool,
    /// Whether the latest load step had any.
    has_hard_contact: bool,
    /// Whether it moved a hold or a collider.
    is_driven: bool,
    /// The body that an error is about.
    pub culprit: usize,
}

impl Equilibrium {
    /// Of a system of static bodies, at `time`. After any error but an interruption, they are as they are now.
    /// `has_neighbours` says that they may come to touch other bodies.
    pub fn new(system: &System, time: f64, has_neighbours: bool) -> Self {
        Self {
            time,
            has_neighbours,
            origin: system.states(),
            before: system.states(),
            proximal: None,
            share: 1.0,
            steps: 0,
            last_overshoot: 1.0,
            leeway: 1.0,
            is_last: false,
            has_arrived: false,
            has_hard_contact: false,
            is_driven: false,
            culprit: 0,
        }
    }

    /// Takes a load step, and returns the force of each coupling. If it is interrupted, the bodies keep the iterate.
    pub fn step(
        &mut self,
        system: &mut System,
        couplings: &[Coupling],
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        let mut retries = 0;
        loop {
            let error = match self.try_step(system, couplings, observer) {
                Err(error @ SolveError::Diverged(_)) => error,
                outcome => return outcome.map_err(|error| self.fail(system, error)),
            };
            if self.has_hard_contact && self.share > LEAST_SHARE {
                self.share /= 2.0;
                self.shorten_falls();
            } else if retries < RETRIES && springs(&mut self.proximal).any(|spring| spring.is_acting()) {
                retries += 1;
                let acting = springs(&mut self.proximal).filter(|spring| spring.is_acting());
                acting.for_each(|spring| spring.stiffness *= RETRY_STIFFENING);
            } else if system.give_way() {
                self.share = 1.0;
            } else {
                return Err(self.fail(system, error));
            }
            system.solver.continuation.forget();
        }
    }

    /// Halves how far the loads move each body that nothing holds. One that is being pushed along would only be braked.
    fn shorten_falls(&mut self) {
        let is_pushed = |body: usize| self.is_driven && self.before.0[body].contacts.is_pressed();
        springs(&mut self.proximal).filter(|spring| !is_pushed(spring.body)).for_each(|spring| spring.stiffness *= 2.0);
    }

    /// In the latest load step, bodies went `overshoot` times as far as their couplings hold for.
    pub fn judge(&mut self, system: &mut System, overshoot: f64) -> Verdict {
        let last_overshoot = std::mem::replace(&mut self.last_overshoot, overshoot);
        if overshoot > 1.0 {
            system.restore(&self.before);
            self.shorten(2.0 * overshoot, last_overshoot);
            return Verdict::Rejected;
        }
        let was_whole = self.share == 1.0;
        let growth = if overshoot < 0.5 { 2.0 } else { 1.0 };
        self.share = (growth * self.share / (1.0 - self.share)).min(1.0);
        self.has_arrived = was_whole;
        if !self.is_last {
            return Verdict::Accepted;
        }
        system.parts.iter_mut().for_each(|part| Arc::make_mut(&mut part.state).solved = true);
        Verdict::Done
    }

    /// After a load step that went too far.
    fn shorten(&mut self, factor: f64, last_overshoot: f64) {
        self.share /= factor;
        // A body that topples or snaps through has no equilibrium on the way, so it has to be let go further.
        if last_overshoot < STALLED && self.before.0.iter().any(|state| state.contacts.of_bodies.is_some()) {
            self.leeway *= 1.5;
        }
        for spring in springs(&mut self.proximal) {
            spring.stiffness *= if spring.is_acting() { 2.0 * factor } else { 1.0 };
            // If a shorter move of the holds has not helped, it is the loads that take a held body too far.
            if last_overshoot > 1.0 {
                spring.engage();
            }
        }
    }

    fn fail(&self, system: &mut System, error: SolveError) -> SolveError {
        if error != SolveError::Interrupted {
            system.restore(&self.origin);
            system.solver.continuation.forget();
        }
        if let SolveError::Unheld(_) = error {
            system.parts.iter_mut().for_each(|part| part.show_conditions(self.time, false));
        }
        system.parts[self.culprit].explain(error)
    }

    fn try_step(
        &mut self,
        system: &mut System,
        couplings: &[Coupling],
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        self.steps += 1;
        if self.steps > MAX_LOAD_STEPS {
            return Err(SolveError::Unheld(UNHELD.into()));
        }
        for (body, part) in system.parts.iter_mut().enumerate() {
            leave_inadmissible_pose(part, self.time).inspect_err(|_| self.culprit = body)?;
        }
        self.before = system.states();
        let step = LoadStep::new(system, self.time, self.share);
        if couplings.is_empty() && self.is_unchanged(system, &step) {
            for (part, problem) in system.parts.iter_mut().zip(step.problems) {
                let convergence = Convergence { iterations: 0, factorisations: 0, ..part.state.convergence };
                let conditions = part.conditions.clone();
                let last = State::clone(&part.state);
                part.state = Arc::new(State { conditions, time: self.time, problem, convergence, ..last });
            }
            self.is_last = true;
            return Ok(Vec::new());
        }
        self.is_driven = step.is_driven();
        let grips = grip_shares(system);
        let sweeps = system.sweeps(&step.conditions, &step.problems, &step.start, &step.ends);
        if self.proximal.is_none() && (self.has_neighbours || sweeps.iter().any(Option::is_some)) {
            let mut proximal = Proximal::new(system, &step.problems, &step.objective, &step.start, FIRST_FALL);
            for spring in proximal.0.iter_mut().filter(|spring| self.before.0[spring.body].contacts.is_pressed()) {
                spring.stiffness *= FIRST_FALL / PRESSED_FALL;
            }
            self.proximal = Some(proximal);
        }

        let mut contacts =
            system.contacts(&sweeps, couplings, (&step.objective, f64::INFINITY), &step.start, &step.start);
        let solved = self.solve(system, &step, &mut contacts, observer);
        system.solver.continuation.minimiser.forget_steps();
        self.has_hard_contact = contacts.has_hard();
        system.most_pressed = contacts.most_pressed;
        let (objective, mut point, outcome) = solved?;
        if outcome.is_err() {
            point = objective.at(contacts.interrupt(&point.u));
        }
        let minimiser = &mut system.solver.continuation.minimiser;
        let remainder =
            if outcome.is_ok() && !contacts.is_empty() { minimiser.remainder(&objective, &point) } else { None };
        let (histories, forces) = contacts.finish(&system.ranges, &point.u, remainder.as_deref());
        let convergence = system.solver.continuation.minimiser.convergence;
        let solution = Outcome { problems: &step.problems, objective: &objective, point: &point, convergence };
        for (body, (part, contacts)) in system.parts.iter_mut().zip(histories).enumerate() {
            let state = solution.state(body, system.ranges[body].clone(), part, step.ends[body].time);
            let tangled_energy = step.tangled_energy(body, &state.strain);
            part.state = Arc::new(State { contacts, tangled_energy, ..state });
        }
        outcome?;
        system.note_crossings(contacts.forced());
        let travel = max_norm(&stepped(&point.u, -1.0, &step.start));
        let is_linear = couplings.is_empty() || travel <= tolerance::CONTACT_GEOMETRY * objective.nodes.size;
        let is_slack = self.relax(system, &objective, &step.start, &point.u, &contacts)?;
        let keeps_grip = grips.iter().zip(grip_shares(system)).all(|(was, is)| (is / was - 1.0).abs() < GRIP_CHANGE);
        self.is_last = self.share == 1.0 && is_slack && is_linear && keeps_grip;
        Ok(forces)
    }

    /// Whether each body's last equilibrium still holds, if nothing else touches it.
    fn is_unchanged(&self, system: &System, step: &LoadStep) -> bool {
        system.parts.iter().zip(&step.problems).all(|(part, problem)| {
            let last = &part.state;
            let colliders = &part.conditions.colliders;
            last.solved
                && last.motion.is_none()
                && last.contacts.of_bodies.is_none()
                && last.contacts.is_among(colliders, self.time)
                && (colliders.is_empty() || Arc::ptr_eq(&last.conditions, &part.conditions))
                && problem.same_objective(&last.problem)
        })
    }

    /// Solves, and finds the `contacts` again, until they agree with the answer. The last of the three is an
    /// interruption, after which the point is the iterate.
    fn solve(
        &mut self,
        system: &mut System,
        step: &LoadStep,
        contacts: &mut Contacts,
        observer: &dyn Observer,
    ) -> Result<(Objective, Point, Result<(), SolveError>), SolveError> {
        let System { parts, ranges, solver, .. } = system;
        let monitor: Monitor = &|objective, point, convergence| {
            let iterate = Outcome { problems: &step.problems, objective, point, convergence };
            for (body, part) in parts.iter().enumerate() {
                observer.progress(convergence, &|| {
                    let state = iterate.state(body, ranges[body].clone(), part, step.ends[body].time);
                    State { contacts: part.state.contacts.clone(), ..state }.frame(&part.name, None)
                });
            }
            !observer.wants_stop()
        };
        let mut answer: Option<Vec<DVec3>> = None;
        let mut is_near = !contacts.is_loaded() || self.has_arrived;
        for pass in 0..=MAX_PASSES {
            let goal = if is_near { Goal::Equilibrium } else { Goal::Improvement };
            let mut objective = step.objective.clone();
            contacts.add_to(&mut objective);
            if let Some(proximal) = &mut self.proximal {
                proximal.add_to(&mut objective, &step.problems, &step.start);
            }
            let mut point = Point { u: step.start.to_vec(), ..Point::default() };
            let outcome = match answer.take() {
                Some(u) => {
                    point = objective.at(u);
                    solver.continuation.minimiser.minimise(&objective, &mut point, goal, monitor)
                }
                None => step.arrive(&mut solver.continuation, &mut objective, &mut point, goal, monitor),
            };
            if outcome == Err(SolveError::Interrupted) {
                return Ok((objective, point, outcome));
            }
            outcome?;
            // A point that sits on a collider's edge can go from one side to the other for ever.
            let is_late = pass >= MAX_PASSES / 2;
            let share = if is_late { tolerance::HARD_FORCES_IN_STEP } else { tolerance::HARD_FORCES };
            let revision = contacts.revise(&objective, &point, share, pass >= FRICTION_PASSES, false);
            let is_late = is_late && revision.missed_depth == 0.0;
            let change = if is_late { tolerance::LAGGED_FORCES_IN_STEP } else { tolerance::LAGGED_FORCES };
            if revision.change <= change && revision.hard.is_settled && is_near {
                return Ok((objective, point, Ok(())));
            }
            is_near = revision.hard.excess <= NEARLY_SETTLED;
            let (is_blocked, missed_depth) =
                (revision.hard.is_blocked, revision.missed_depth.max(revision.hard.missed_depth));
            contacts.adopt(revision, &point.u);
            // Surfaces are followed along straight lines, which a body that turns far does not keep to.
            let turn = || objective.nodes.edge_change(&step.start, &stepped(&point.u, -1.0, &step.start));
            if is_blocked && self.share > LEAST_SHARE && turn() > MOST_TURN {
                break;
            }
            // What has sunk deep into something that it did not know of starts again, knowing of it.
            if missed_depth > MAX_PLUNGE {
                solver.continuation.forget();
                self.shorten_falls();
            } else {
                answer = Some(point.u);
            }
        }
        Err(diverged("its contacts do not settle"))
    }

    /// Sets the proximal springs for the next load step. Returns whether they were all slack in this one.
    fn relax(
        &mut self,
        system: &System,
        objective: &Objective,
        start: &[DVec3],
        end: &[DVec3],
        contacts: &Contacts,
    ) -> Result<bool, SolveError> {
        let mut are_slack = true;
        for spring in springs(&mut self.proximal).filter(|spring| spring.is_acting()) {
            let travel = spring.travel(start, end);
            // Loaded contact holds a body however it got there. Without that, only stopping shows an equilibrium.
            let is_moving = !contacts.is_loaded() && travel > tolerance::distance(&objective.nodes, end);
            if is_moving || !spring.is_slack(objective, contacts, end, travel, tolerance::PROXIMAL_FORCE) {
                are_slack = false;
                self.culprit = spring.body;
                if travel > LOST * spring.size {
                    return Err(SolveError::Unheld(UNHELD.into()));
                }
            } else if !spring.weaken() {
                are_slack = false;
                continue;
            }
            spring.stiffness *= match travel / spring.size {
                _ if !system.parts[spring.body].state.contacts.is_pressed() => 0.5,
                ..0.01 => 0.125,
                0.2.. => 4.0,
                _ => 1.0,
            };
        }
        Ok(are_slack)
    }
}

fn grip_shares(system: &System) -> Vec<f64> {
    system.parts.iter().flat_map(|part| (0..part.conditions.holds.len()).map(|hold| part.grip_share(hold))).collect()
}

fn springs(proximal: &mut Option<Proximal>) -> impl Iterator<Item = &mut Spring> {
    proximal.iter_mut().flat_map(|proximal| &mut proximal.0)
}
