//! Descent to the nearby minimum: L-BFGS on a reused factor, or plain Newton.

use super::Method;
use super::descent::{Descent, Pair, Refresh, diverged};
use super::line_search::Line;
use super::mask::Masking;
use super::preconditioner::Preconditioner;
use super::problem::{Point, Problem};
use super::stability::{random_force, weakest_mode};
use super::vector::{add_scaled, dot, longest, scale, stepped};
use crate::body::SolveError;
use crate::frame::Convergence;
use glam::DVec3;

const MAX_ITERATIONS: usize = 4000;

/// A time step that takes more is better cut in two.
const MAX_STEP_ITERATIONS: usize = 120;

/// A factor serves for this many solves of another length of step, unless the difference is more than that between
/// BDF2 and Euler.
const STRAY_SOLVES: usize = 3;
const MOST_STEP_MISMATCH: f64 = 2.3;

/// Single precision is too coarse for a step in which a node's stiffness is this many times its inertia.
const SINGLE_RANGE: f64 = 3e4;

/// An old factor is trusted while no mode has fallen below this share of the stiffness that it has there.
const LEAST_RATIO: f64 = 0.25;

/// Sees each iterate. It returns false to stop the solve.
pub type Monitor<'a> = &'a dyn Fn(&Problem, &Point, Convergence) -> bool;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// A stop on the way, which only has to be near the path.
    Waypoint,
    Answer,
    /// A time step, in which nodes move by about `motion`. Inertia leaves it no saddles.
    Step {
        motion: f64,
    },
}

/// Scratch memory that lasts from one solve to the next.
pub struct Minimiser {
    pub method: Method,
    pub preconditioner: Preconditioner,
    /// Counted since the caller last reset it.
    pub convergence: Convergence,
    /// Whether the factor is missing, or is for other holds or another material.
    pub outdated: bool,
    ledger: Ledger,
    /// The force of the weakest mode found last, and the factor that gives random forces a like size.
    probe: Option<(Vec<DVec3>, f64)>,
    random: fastrand::Rng,
}

/// Iterations spent on the present factor. Work is counted, not timed, so that runs repeat.
#[derive(Default)]
struct Ledger {
    solves: usize,
    iterations: usize,
    in_last_solve: usize,
    /// Solves in a row with another length of step than the factor's.
    strays: usize,
}

impl Minimiser {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            preconditioner: Preconditioner::default(),
            convergence: Convergence::default(),
            outdated: true,
            ledger: Ledger::default(),
            probe: None,
            random: fastrand::Rng::with_seed(1),
        }
    }

    /// What a factorisation costs, in iterations. The rates are nanoseconds on a desktop core; only their ratio counts.
    fn price(problem: &Problem) -> usize {
        let (analysis, elements) =
            (&problem.model.analysis, (problem.model.mesh.cell_count() * problem.model.samples()) as f64);
        let factorisation = 0.03 * analysis.work + 2.5 * analysis.entries as f64 + 150.0 * elements;
        (factorisation / (0.2 * analysis.entries as f64 + 25.0 * elements)) as usize
    }

    /// Factorises at `at`.
    pub fn refresh(&mut self, problem: &Problem, at: &Point, insist: bool) -> Result<(), SolveError> {
        self.preconditioner.needs_double |= self.method == Method::Newton;
        let is_step = problem.inertia.as_ref().is_some_and(|inertia| inertia.is_real);
        if is_step {
            let weight = SINGLE_RANGE * problem.step_terms().0;
            let is_stiff = (0..at.u.len()).any(|node| problem.step_stiffness(node) > weight * problem.mass(node));
            self.preconditioner.needs_double = is_stiff || self.method == Method::Newton;
        }
        self.convergence.factorisations += 1;
        self.ledger = Ledger { solves: 1, ..Ledger::default() };
        self.outdated = !self.preconditioner.refresh(problem, &at.u, insist);
        if self.outdated {
            return Err(diverged("its stiffness matrix could not be factorised"));
        }
        if self.method == Method::Lagged && self.preconditioner.is_exact() && !is_step {
            // The factor should agree with the Hessian that it was just made from. It is the soft modes that suffer.
            let force = random_force(problem, &mut self.random);
            let size = longest(&force);
            if let Some(mode) = weakest_mode(problem, at, &mut self.preconditioner, force, |_, _| true) {
                if (mode.ratio - 1.0).abs() > 0.1 && !self.preconditioner.needs_double {
                    self.preconditioner.needs_double = true;
                    return self.refresh(problem, at, true);
                }
                let unit = longest(&mode.force) / size;
                self.probe = Some((mode.force, unit));
            }
        }
        Ok(())
    }

    /// Moves `at` to the minimum. After a failure it is the last iterate.
    pub fn minimise(
        &mut self,
        problem: &Problem,
        at: &mut Point,
        goal: Goal,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        let (quadratic, price) = (problem.is_parabolic(), Self::price(problem));
        let mut descent = self.begin(problem, at, price);
        let is_step = matches!(goal, Goal::Step { .. });
        let (most, mut first_size) = (if is_step { MAX_STEP_ITERATIONS } else { MAX_ITERATIONS }, None);
        for _ in 0..most {
            if !at.energy.is_finite() {
                return Err(diverged("its energy is not a finite number"));
            }
            let due = !quadratic && descent.age > 0 && (self.method == Method::Newton || descent.age >= price.max(4));
            let due = due || self.preconditioner.is_out_of_touch(problem, &at.u, price);
            if let Some(refresh) = descent.refresh.take().or(due.then_some(Refresh::Cheapest)) {
                self.refresh(problem, at, refresh == Refresh::Proof)?;
                (descent.age, descent.travelled, descent.proving) = (0, Some(0.0), refresh == Refresh::Proof);
                descent.pairs.clear();
            }
            let direction = self.direction(problem, at, &descent.pairs);
            let (size, fresh) = (longest(&direction), descent.age == 0 && descent.travelled.is_some());
            descent.age += 1;
            self.ledger.iterations += 1;
            self.ledger.in_last_solve += 1;
            self.convergence.iterations += 1;
            self.convergence.residual = size / problem.model.diagonal;

            let line = Line::new(problem, at, &direction);
            let is_small = is_small(problem, at, [*first_size.get_or_insert(size), size], -line.slope, goal);
            let last = is_small.then(|| line.trial(1.0)).filter(|last| last.point.energy.is_finite());
            let is_last = (is_small || (fresh && problem.is_within_rounding(at)))
                && (goal == Goal::Waypoint || problem.is_balanced(last.as_ref().map_or(at, |last| &last.point)));
            if is_last {
                if let Some(last) = last {
                    *at = last.point;
                }
                descent.leap = None;
                if quadratic || goal != Goal::Answer || self.confirm(problem, at, &mut descent, size, fresh) {
                    return Ok(());
                }
            } else if quadratic {
                // The line is a parabola, so its minimum is known. Far beyond the step, only damping holds the body.
                let trial = last.unwrap_or_else(|| line.trial(1.0));
                let best = line.slope / (line.slope - trial.slope);
                if !(0.0..100.0).contains(&best) {
                    return Err(SolveError::Unheld(super::UNHELD.into()));
                }
                let trial = if (best - 1.0).abs() < 1e-3 { trial } else { line.trial(best) };
                descent.accept(at, trial, direction, true);
            } else {
                descent.step(problem, at, direction, last, fresh, self.method == Method::Lagged)?;
            }
            self.convergence.inverted = at.elastic.inverted;
            if !monitor(problem, at, self.convergence) {
                return Err(SolveError::Interrupted);
            }
        }
        Err(diverged(&format!("it is not in equilibrium after {most} iterations")))
    }

    /// Decides whether the old factor will serve for one more solve.
    fn begin(&mut self, problem: &Problem, at: &Point, price: usize) -> Descent {
        let Ledger { solves, iterations, in_last_solve, strays } = self.ledger;
        let mismatch = self.preconditioner.step_mismatch(problem);
        let strays = if mismatch > 1.1 { strays + 1 } else { 0 };
        let mut renew = self.outdated || mismatch > MOST_STEP_MISMATCH || strays > STRAY_SOLVES;
        if !renew && !problem.is_parabolic() {
            // Renew when the last solve cost more than the average so far, the factorisation included. A new factor
            // does nothing for the iterations that masked contact takes.
            let is_masked = self.preconditioner.masking == Masking::Always;
            renew = self.method == Method::Newton
                || !(self.preconditioner.is_exact() || is_masked)
                || (in_last_solve * solves > iterations + price && (!is_masked || iterations > 6 * price))
                || (!problem.is_quadratic() && self.preconditioner.follow(problem, &at.u) > 0.1);
            if !renew && self.preconditioner.free.count() > 0 {
                let before = self.preconditioner.free.count();
                self.preconditioner.free = super::free::FreeMotions::find(problem, &at.u);
                renew = self.preconditioner.free.count() != before;
            }
        }
        self.ledger = Ledger { solves: solves + 1, iterations, in_last_solve: 0, strays };
        let mut descent = Descent::new(renew.then_some(Refresh::Cheapest));
        descent.is_masked = Masking::of(problem) != Masking::Never && !problem.touches.cushions.is_empty();
        descent
    }

    /// The two-loop recursion of L-BFGS, around the factor.
    fn direction(&mut self, problem: &Problem, at: &Point, pairs: &[Pair]) -> Vec<DVec3> {
        let mut force = at.gradient.clone();
        scale(&mut force, -1.0);
        let mut shares = Vec::new();
        for Pair(step, change, reciprocal) in pairs.iter().rev() {
            let share = reciprocal * dot(step, &force);
            add_scaled(&mut force, -share, change);
            shares.push(share);
        }
        let mask = self.preconditioner.mask(problem, &at.u);
        let mut direction = mask.around(force, |force| self.preconditioner.solve(problem, force));
        problem.held.iter().filter(|held| held.exact).for_each(|held| direction[held.node][held.axis] = 0.0);
        for (Pair(step, change, reciprocal), share) in pairs.iter().zip(shares.iter().rev()) {
            let share = share - reciprocal * dot(change, &direction);
            add_scaled(&mut direction, share, step);
        }
        direction
    }

    /// Whether a point where the steps have become small is a minimum. If not, it arranges what comes next.
    fn confirm(&mut self, problem: &Problem, at: &mut Point, descent: &mut Descent, size: f64, fresh: bool) -> bool {
        let tolerance = problem.tolerance(&at.u);
        if self.preconditioner.is_exact() {
            if descent.travelled.is_some_and(|travelled| travelled <= tolerance) {
                return true;
            }
            if self.method == Method::Lagged {
                let mut force = random_force(problem, &mut self.random);
                if let Some((weakest, unit)) = &self.probe {
                    force = stepped(weakest, *unit, &force);
                }
                let size_before = longest(&force);
                let enough = |size, ratio| ratio < LEAST_RATIO || size >= if ratio > 0.6 { 2 } else { 4 };
                let Some(mode) = weakest_mode(problem, at, &mut self.preconditioner, force, enough) else {
                    return true;
                };
                let unit = self.probe.as_ref().map_or(longest(&mode.force) / size_before, |probe| probe.1);
                self.probe = Some((mode.force, unit));
                if mode.ratio >= LEAST_RATIO && size <= mode.ratio * tolerance {
                    return true;
                }
            }
        } else if fresh && descent.proving {
            let force = random_force(problem, &mut self.random);
            let mode = weakest_mode(problem, at, &mut self.preconditioner, force, |size, ratio| {
                size >= 60 || (size >= 12 && ratio < -0.05)
            });
            // What is only just indefinite is a neutral motion, such as a hinge with no load on it.
            return !mode.is_some_and(|mode| mode.ratio < -1e-4 && descent.escape(problem, at, mode.shape));
        }
        descent.refresh = Some(Refresh::Proof);
        false
    }
}

/// Whether a step of this `size`, which gains about `decrement / 2` of energy, is the last that is needed.
fn is_small(problem: &Problem, at: &Point, [first, size]: [f64; 2], decrement: f64, goal: Goal) -> bool {
    let tolerance = problem.tolerance(&at.u);
    match goal {
        // What is left of the first correction would add up over the steps like a force.
        Goal::Step { motion } => {
            let rounding = 1e-13 * (problem.model.diagonal + at.u[0].length());
            // Contact takes many iterations for each digit, and is itself only of first order.
            let share = if problem.touches.cushions.is_empty() { 0.1 } else { 1.0 };
            size <= rounding + (0.1 * first).clamp(share * 1e-5 * motion, share * 3e-3 * motion.max(first))
        }
        Goal::Waypoint => size <= 300.0 * tolerance,
        // Stresses and reactions need the error to be small in the energy norm too: 1e-3 of the strain, or 1e-11.
        Goal::Answer => {
            let negligible = 1e-22 * problem.modulus() * problem.model.volume;
            size <= LEAST_RATIO * tolerance && decrement <= 2e-6 * at.elastic.energy.abs() + negligible
        }
    }
}
