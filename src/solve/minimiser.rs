//! Descent to the nearby minimum: L-BFGS on a reused factor, or plain Newton.

use super::descent::{Descent, Refresh, SecantPair};
use super::diagonal_correction::Correcting;
use super::error::{SolveError, UNHELD, diverged};
use super::lanczos::{Mode, Start, random_force, weakest_mode};
use super::line_search::Line;
use super::nodes::Nodes;
use super::objective::{Objective, Point};
use super::preconditioner::Preconditioner;
use super::reuse::{Usage, is_due};
use super::rigid_modes::RigidModes;
use super::term::Signature;
use super::tolerance::{self, Correction, Goal, LEAST_STIFFNESS};
use crate::linalg::vector::{max_norm, scale};
use crate::linalg::{Accuracy, Precision, Purpose};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const MAX_ITERATIONS: usize = 4000;

/// A time step that takes more is better cut in two.
const MAX_STEP_ITERATIONS: usize = 120;

/// Springs that carry next to nothing can open and close for ever in the last digits. This many such steps end a solve.
const MAX_UNRESOLVED_STEPS: usize = 30;

/// Single precision is too coarse for a step in which a node's stiffness is this many times its inertia.
const SINGLE_RANGE: f64 = 3e4;

/// On two levels, how closely a step is found that may be the answer, and one that is to be near Newton's.
const CLOSELY: Accuracy = Accuracy::Within(1e-4);
const FAIRLY: Accuracy = Accuracy::Within(0.05);

/// How the minimum is found. Both find the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// L-BFGS on a single-precision factor that is reused across iterations and frames.
    #[default]
    Lagged,
    /// A new double-precision factor at every iteration.
    Newton,
}

/// What an iterative solve took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Convergence {
    pub iterations: usize,
    pub factorisations: usize,
    /// The last correction, as a share of the bounding-box diagonal.
    pub residual: f64,
    /// How many elements or cells are inside out.
    pub inverted: usize,
}

/// Sees each iterate. It returns false to stop the solve.
pub type Monitor<'a> = &'a dyn Fn(&Objective, &Point, Convergence) -> bool;

/// What lasts from one solve to the next. A clone repeats the original's solves exactly.
#[derive(Clone)]
pub struct Minimiser {
    pub method: Method,
    /// Whether a factor serves for one solve only. If that is linear, single precision would not repay its iterations.
    pub is_one_off: bool,
    /// Counted since the caller last reset it.
    pub convergence: Convergence,
    factor: Preconditioner,
    /// Whether the factor has to be made before it is used.
    is_stale: bool,
    usage: Usage,
    weakest: Option<Arc<WeakestMode>>,
    random: fastrand::Rng,
    /// What the last solve learnt, for one that differs only in the loads on its springs.
    steps: Vec<SecantPair>,
}

/// The one that Lanczos's method found last, from which it starts again.
struct WeakestMode {
    mode: Mode,
    /// What gives a random force a like size.
    unit: f64,
}

impl Minimiser {
    pub fn new(nodes: &Nodes, method: Method) -> Self {
        Self {
            method,
            is_one_off: false,
            convergence: Convergence::default(),
            factor: Preconditioner::new(nodes, Precision::Single, Purpose::Many),
            is_stale: true,
            usage: Usage::default(),
            weakest: None,
            steps: Vec::new(),
            random: fastrand::Rng::with_seed(1),
        }
    }

    /// The memory that a clone keeps alive.
    pub fn bytes(&self) -> usize {
        self.factor.bytes()
    }

    /// Gives up the factor, which is for a state that the body is no longer in.
    pub fn forget(&mut self) {
        self.is_stale = true;
    }

    /// To be called unless the next solve differs from the last only in the loads on its springs.
    pub fn forget_steps(&mut self) {
        self.steps = Vec::new();
    }

    /// Moves `at` to the minimum. After a failure it is the last iterate.
    pub fn minimise(
        &mut self,
        objective: &Objective,
        at: &mut Point,
        goal: Goal,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        self.prepare(objective, &objective.signature(), &at.u)?;
        self.descend(objective, at, goal, monitor)
    }

    /// What `at`, which it has just found, lacks of the minimum, if that is too little for its numbers to hold. A stiff
    /// spring turns even that into a force. It is Newton's step, with the springs as they are at `at`.
    pub fn remainder(&mut self, objective: &Objective, at: &Point) -> Option<Vec<DVec3>> {
        let unresolved = tolerance::unresolved(&objective.nodes, &at.u);
        if self.is_stale || self.convergence.residual * objective.nodes.size > unresolved {
            return None;
        } else if !self.factor.has_springs_of(objective, &at.u) {
            self.refresh(objective, at, Goal::Equilibrium, false).ok()?;
        }
        let remainder = self.factor.solve(objective, at.gradient.iter().map(|&entry| -entry).collect(), CLOSELY);
        (max_norm(&remainder) <= unresolved).then_some(remainder)
    }

    /// Judges the factor against a new objective, and refuses one that has no minimum.
    pub(super) fn prepare(
        &mut self,
        objective: &Objective,
        signature: &Signature,
        u: &[DVec3],
    ) -> Result<(), SolveError> {
        let modes = RigidModes::find(objective, u);
        if modes.is_loaded() {
            return Err(SolveError::Unheld(UNHELD.into()));
        }
        if !self.usage.suits(&mut self.factor, objective, signature) {
            self.is_stale = true;
            // Another material gets another try in single precision. A proximal term changes too often for that.
            if objective.scales().iter().all(|scale| scale.inertia == 0.0) {
                self.factor.precision = Precision::Single;
            }
        }
        self.is_stale |= modes.count() != self.factor.modes.count();
        Ok(())
    }

    /// The move from `u` that answers a `shift` of each constraint's target, to first order.
    pub(super) fn respond(
        &mut self,
        objective: &Objective,
        u: &[DVec3],
        shift: &[f64],
        goal: Goal,
    ) -> Result<Vec<DVec3>, SolveError> {
        if self.is_stale {
            self.refresh(objective, &objective.at(u.to_vec()), goal, false)?;
        }
        Ok(self.factor.solve_for_shift(objective, shift))
    }

    /// Factorises at `at`.
    fn refresh(&mut self, objective: &Objective, at: &Point, goal: Goal, insist: bool) -> Result<(), SolveError> {
        self.factor.correcting = if goal.is_step() { Correcting::of(objective) } else { Correcting::None };
        self.factor.purpose = if objective.is_quadratic() { Purpose::Few } else { Purpose::Many };
        if self.method == Method::Newton {
            self.factor.purpose = Purpose::Exact;
            self.factor.precision = Precision::Double;
        } else if goal.is_step() {
            let is_stiff = objective.scales().iter().any(|scale| scale.diagonal() > SINGLE_RANGE * scale.inertia);
            self.factor.precision = if is_stiff { Precision::Double } else { Precision::Single };
        } else if self.is_one_off && objective.is_quadratic() {
            self.factor.precision = Precision::Double;
        }
        self.convergence.factorisations += 1;
        self.usage = Usage::fresh();
        self.is_stale = !self.factor.refresh(objective, &at.u, insist);
        if self.is_stale {
            return Err(diverged("its stiffness matrix could not be factorised"));
        }
        // Iterations on the matrix itself and double precision need no check, and a quadratic objective has no saddles.
        let is_coarse = self.factor.inverse().is_direct() && self.factor.precision == Precision::Single;
        let is_of_use = is_coarse || !objective.is_quadratic();
        if self.method == Method::Lagged && self.factor.is_exact() && is_of_use && !goal.is_step() {
            // The factor should agree with the Hessian that it was just made from. It is the soft modes that suffer.
            let force = random_force(objective, &mut self.random);
            let start = Start { force, accuracy: FAIRLY, known: None };
            if let Some(mode) = weakest_mode(objective, at, &mut self.factor, start, |_, _| true) {
                if (mode.ratio - 1.0).abs() > 0.1 && self.factor.precision == Precision::Single {
                    self.factor.precision = Precision::Double;
                    return self.refresh(objective, at, goal, true);
                }
                self.weakest = Some(Arc::new(WeakestMode { unit: mode.gain, mode }));
            }
        }
        Ok(())
    }

    /// [`Self::minimise`] for an objective that has been prepared, though its targets may have moved since.
    pub(super) fn descend(
        &mut self,
        objective: &Objective,
        at: &mut Point,
        goal: Goal,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        let quadratic = objective.is_quadratic();
        let mut descent = self.begin(objective, at, goal);
        let most = if goal.is_step() { MAX_STEP_ITERATIONS } else { MAX_ITERATIONS };
        let mut first_size = None;
        let mut unresolved_steps = 0;
        for _ in 0..most {
            if !at.energy.is_finite() {
                return Err(diverged("its energy is not a finite number"));
            }
            let is_newton = self.method == Method::Newton && !quadratic && descent.age > 0;
            let due = || {
                (is_newton || is_due(&self.factor, &self.usage, objective, &at.u, descent.age, descent.was_short))
                    .then_some(Refresh::Cheapest)
            };
            if let Some(refresh) = descent.refresh.or_else(due) {
                self.refresh(objective, at, goal, refresh == Refresh::Proof)?;
                descent.restart(refresh);
            }
            let fresh = descent.age == 0 && descent.travelled.is_some();
            let accuracy = match (quadratic || self.method == Method::Newton, fresh) {
                (true, true) => CLOSELY,
                (false, false) => Accuracy::Rough,
                _ => FAIRLY,
            };
            let direction =
                descent.direction(&at.gradient, |force| self.factor.solve_at(objective, &at.u, force, accuracy));
            if self.factor.inverse().has_given_up() {
                continue;
            }
            let size = max_norm(&direction)
                * if accuracy == Accuracy::Rough { self.slowness(descent.pairs.len()) } else { 1.0 };
            descent.age += 1;
            self.usage.count_iteration();
            self.convergence.iterations += 1;
            self.convergence.residual = size / objective.nodes.size;

            let is_unresolved = goal == Goal::Equilibrium && size <= tolerance::unresolved(&objective.nodes, &at.u);
            unresolved_steps += usize::from(is_unresolved);
            if is_unresolved && fresh && unresolved_steps > MAX_UNRESOLVED_STEPS && self.factor.is_exact() {
                return Ok(());
            }

            let line = Line::new(objective, at, &direction);
            let correction = Correction { size, first_size: *first_size.get_or_insert(size), decrement: -line.slope };
            let is_small = goal.is_met_by(&correction, objective, at);
            let last = is_small.then(|| line.trial(1.0)).filter(|last| last.point.energy.is_finite());
            let is_last = (is_small || (fresh && tolerance::is_within_rounding(objective, at)))
                && goal.is_balanced(objective, last.as_ref().map_or(at, |last| &last.point));
            if is_last {
                if let Some(last) = last {
                    *at = last.point;
                }
                descent.watchdog = None;
                if quadratic || goal != Goal::Equilibrium || self.confirm(objective, at, &mut descent, size, fresh) {
                    if objective.has_springs() {
                        self.steps = descent.pairs;
                    }
                    return Ok(());
                }
            } else if quadratic {
                // The line is a parabola, so its minimum is known. Far beyond the step, only the shift holds the body.
                let trial = last.unwrap_or_else(|| line.trial(1.0));
                let best = line.slope / (line.slope - trial.slope);
                if !(0.0..100.0).contains(&best) {
                    return Err(SolveError::Unheld(UNHELD.into()));
                }
                let trial = if (best - 1.0).abs() < 1e-3 { trial } else { line.trial(best) };
                descent.accept(at, trial, direction, true);
            } else {
                let first = last.unwrap_or_else(|| line.trial(line.limit(1.0, descent.reach)));
                let found = descent.search(&line, at, first, fresh);
                descent.step(objective, at, direction, found, fresh, self.method == Method::Lagged)?;
            }
            self.convergence.inverted = at.inverted();
            if !monitor(objective, at, self.convergence) {
                return Err(SolveError::Interrupted);
            }
        }
        Err(diverged(&format!("it is not in equilibrium after {most} iterations")))
    }

    /// How many times more of the way is left after a rough step than the tolerances allow for. The first steps gain only
    /// the fidelity in the slowest mode. L-BFGS raises that with the square of the steps that it has `learnt`, up to about
    /// twice its root.
    fn slowness(&self, learnt: usize) -> f64 {
        let fidelity = self.factor.inverse().fidelity();
        let gain = fidelity * ((learnt + 1).pow(2) as f64 / 4.0).max(1.0);
        gain.min(fidelity.sqrt() / LEAST_STIFFNESS).recip().max(1.0)
    }

    /// Decides whether the old factor will serve for one more solve.
    fn begin(&mut self, objective: &Objective, at: &Point, goal: Goal) -> Descent {
        let is_newton = self.method == Method::Newton && !objective.is_quadratic();
        let mut serves = !self.is_stale && !is_newton && self.usage.serves(&mut self.factor, objective, &at.u);
        if serves && self.factor.modes.count() > 0 && !objective.is_quadratic() {
            let before = std::mem::replace(&mut self.factor.modes, RigidModes::find(objective, &at.u));
            serves = self.factor.modes.count() == before.count();
        }
        let mut descent = Descent::new((!serves).then_some(Refresh::Cheapest));
        descent.pairs = std::mem::take(&mut self.steps);
        descent.is_corrected =
            goal.is_step() && objective.has_springs() && Correcting::of(objective) != Correcting::None;
        descent
    }

    /// Whether a point where the steps have become small is a minimum. If not, it arranges what comes next.
    fn confirm(
        &mut self,
        objective: &Objective,
        at: &mut Point,
        descent: &mut Descent,
        size: f64,
        fresh: bool,
    ) -> bool {
        let tolerance = tolerance::distance(&objective.nodes, &at.u);
        if self.factor.is_exact() {
            if descent.travelled.is_some_and(|travelled| travelled <= tolerance) {
                return true;
            }
            if self.method == Method::Lagged {
                let mut force = random_force(objective, &mut self.random);
                let unit = self.weakest.as_ref().map(|weakest| weakest.unit);
                scale(&mut force, unit.unwrap_or(1.0));
                let start = Start {
                    force,
                    accuracy: Accuracy::Rough,
                    known: self.weakest.as_ref().map(|weakest| &weakest.mode),
                };
                let enough = |size, ratio| ratio < LEAST_STIFFNESS || size >= if ratio > 0.6 { 2 } else { 4 };
                let Some(mode) = weakest_mode(objective, at, &mut self.factor, start, enough) else {
                    return true;
                };
                let is_trusted = mode.ratio >= LEAST_STIFFNESS && size <= mode.ratio * tolerance;
                self.weakest = Some(Arc::new(WeakestMode { unit: unit.unwrap_or(mode.gain), mode }));
                if is_trusted {
                    return true;
                }
            }
        } else if fresh && descent.is_proving {
            let force = random_force(objective, &mut self.random);
            let enough = |size, ratio| size >= 60 || (size >= 12 && ratio < -0.05);
            let start = Start { force, accuracy: Accuracy::Rough, known: None };
            let mode = weakest_mode(objective, at, &mut self.factor, start, enough);
            // What is only just indefinite is a neutral motion, such as a hinge with no load on it.
            return !mode.is_some_and(|mode| mode.ratio < -1e-4 && descent.escape(objective, at, mode.shape));
        }
        descent.refresh = Some(Refresh::Proof);
        false
    }
}
