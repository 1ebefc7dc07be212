//! The steps of one solve: ordinary ones, watchdog steps along a curved valley, and escapes from a saddle.

use super::error::{SolveError, diverged};
use super::line_search::{Line, MAX_EDGE_CHANGE, Trial};
use super::objective::{Objective, Point};
use super::tolerance;
use crate::linalg::vector::{add_scaled, dot, max_norm, scale, stepped};
use glam::DVec3;

const MAX_PAIRS: usize = 12;

/// Newton iterations that a watchdog step has to get below the energy it started from.
const WATCHDOG_ITERATIONS: usize = 8;

/// A line search that takes less than this share of its step is creeping.
const CREEP: f64 = 0.01;

/// One that is shorter than this share, though it closes or opens no spring, shows that the factor is wrong.
const CUT_SHORT: f64 = 0.1;

/// What L-BFGS remembers of one step.
#[derive(Clone)]
pub struct SecantPair {
    step: Vec<DVec3>,
    /// Of the gradient.
    change: Vec<DVec3>,
    /// step . change
    curvature: f64,
}

/// A Newton step that was taken although it raised the energy.
///
/// When a stiff body swings or a slender one bends, a step stretches it, and a line search would creep. The full
/// step is near the curved valley's floor, and a few more iterations find it (Chamberlain et al. 1982).
pub struct Watchdog {
    from: Point,
    direction: Vec<DVec3>,
    length: f64,
    iterations_left: usize,
}

/// The state of one solve.
pub struct Descent {
    pub pairs: Vec<SecantPair>,
    /// Iterations since the factor was made, or since the solve began if it is older.
    pub age: usize,
    /// If the factor was made in this solve, how far nodes have gone since.
    pub travelled: Option<f64>,
    pub watchdog: Option<Watchdog>,
    /// The edge change that a watchdog step may make.
    pub reach: f64,
    pub refresh: Option<Refresh>,
    /// Whether the factor was made as a proof.
    pub is_proving: bool,
    /// Whether a diagonal correction stands in for springs. A step that runs into one then says nothing against the
    /// factor.
    pub is_corrected: bool,
    /// Whether the last step was so short that it speaks against the factor.
    pub was_short: bool,
    /// Whether the last step was very short, and closed or opened no spring.
    is_creeping: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    Cheapest,
    /// The exact Hessian must be tried.
    Proof,
}

pub enum Found {
    Downhill(Trial),
    /// A watchdog step.
    Uphill(Trial),
    Nothing,
}

impl Descent {
    pub fn new(refresh: Option<Refresh>) -> Self {
        Self {
            pairs: Vec::new(),
            age: 0,
            travelled: None,
            watchdog: None,
            reach: MAX_EDGE_CHANGE,
            refresh,
            is_proving: false,
            is_corrected: false,
            was_short: false,
            is_creeping: false,
        }
    }

    /// The two-loop recursion of L-BFGS (Nocedal and Wright 2006, algorithm 7.4), around the factor's `solve`.
    pub fn direction(&self, gradient: &[DVec3], solve: impl FnOnce(Vec<DVec3>) -> Vec<DVec3>) -> Vec<DVec3> {
        let mut force: Vec<DVec3> = gradient.iter().map(|&entry| -entry).collect();
        let mut shares = Vec::new();
        for pair in self.pairs.iter().rev() {
            let share = dot(&pair.step, &force) / pair.curvature;
            add_scaled(&mut force, -share, &pair.change);
            shares.push(share);
        }
        let mut direction = solve(force);
        for (pair, share) in self.pairs.iter().zip(shares.iter().rev()) {
            let share = share - dot(&pair.change, &direction) / pair.curvature;
            add_scaled(&mut direction, share, &pair.step);
        }
        direction
    }

    pub fn accept(&mut self, at: &mut Point, trial: Trial, mut step: Vec<DVec3>, learn: bool) {
        scale(&mut step, trial.length);
        self.travelled = self.travelled.map(|travelled| travelled + max_norm(&step));
        let change = stepped(&trial.point.gradient, -1.0, &at.gradient);
        let curvature = dot(&step, &change);
        if learn && curvature > 0.0 {
            if self.pairs.len() == MAX_PAIRS {
                self.pairs.remove(0);
            }
            self.pairs.push(SecantPair { step, change, curvature });
        }
        *at = trial.point;
    }

    /// Starts again on a new factor.
    pub fn restart(&mut self, refresh: Refresh) {
        self.pairs.clear();
        self.age = 0;
        self.was_short = false;
        self.travelled = Some(0.0);
        self.refresh = None;
        self.is_proving = refresh == Refresh::Proof;
    }

    /// Where to go on the `line` from `at`, after a `first` trial. `fresh` says that the factor was made at `at`.
    pub fn search(&self, line: &Line, at: &Point, first: Trial, fresh: bool) -> Found {
        let end = &first.point;
        let is_stretched = end.strain_energy() - at.strain_energy() > 0.5 * (end.energy - at.energy);
        // A rise that is not strain is mostly a spring that closes, for which the line search is better.
        let is_curved = (is_stretched || self.is_creeping) && !line.descends(&first) && line.best_share(&first) < 0.25;
        let is_sound = end.energy.is_finite() && end.inverted() <= at.inverted();
        if is_curved && is_sound && fresh && !self.is_corrected && self.watchdog.is_none() {
            return Found::Uphill(first);
        }
        line.search(first).map_or(Found::Nothing, Found::Downhill)
    }

    /// Goes there. With `learn`, L-BFGS remembers the step.
    pub fn step(
        &mut self,
        objective: &Objective,
        at: &mut Point,
        direction: Vec<DVec3>,
        found: Found,
        fresh: bool,
        learn: bool,
    ) -> Result<(), SolveError> {
        match found {
            Found::Uphill(trial) => {
                self.start_watchdog(at, trial, direction);
                return Ok(());
            }
            Found::Downhill(trial) => {
                self.was_short = trial.length < 0.3 && !self.is_corrected;
                let springs = |u: &[DVec3]| {
                    let mut count = 0;
                    objective.visit_springs(u, |_, _| count += 1);
                    count
                };
                let is_cut_short = trial.length < CUT_SHORT && springs(&at.u) == springs(&trial.point.u);
                if is_cut_short {
                    self.refresh = Some(Refresh::Cheapest);
                }
                self.is_creeping = is_cut_short && trial.length < CREEP;
                self.accept(at, trial, direction, learn);
            }
            Found::Nothing if fresh && self.watchdog.is_none() => {
                return Err(diverged("no step lowers its energy any further"));
            }
            Found::Nothing => self.refresh = Some(Refresh::Cheapest),
        }
        self.judge_watchdog(objective, at);
        Ok(())
    }

    fn start_watchdog(&mut self, at: &mut Point, trial: Trial, direction: Vec<DVec3>) {
        let from = std::mem::replace(at, trial.point);
        self.watchdog = Some(Watchdog { from, direction, length: trial.length, iterations_left: WATCHDOG_ITERATIONS });
        self.refresh = Some(Refresh::Cheapest);
    }

    /// Ends a watchdog step that has paid off, and takes back one that has run out of time.
    fn judge_watchdog(&mut self, objective: &Objective, at: &mut Point) {
        let Some(mut watchdog) = self.watchdog.take() else { return };
        self.refresh = Some(Refresh::Cheapest);
        watchdog.iterations_left -= 1;
        if at.energy <= watchdog.from.energy + watchdog.from.noise {
            self.reach = MAX_EDGE_CHANGE.min(2.0 * self.reach);
        } else if watchdog.iterations_left > 0 {
            self.watchdog = Some(watchdog);
        } else {
            let line = Line::new(objective, &watchdog.from, &watchdog.direction);
            let safe = line.search(line.trial(watchdog.length / 4.0));
            *at = safe.map_or(watchdog.from, |trial| trial.point);
            self.reach = (self.reach / 4.0).max(MAX_EDGE_CHANGE / 64.0);
        }
    }

    /// Leaves a saddle along a direction of negative curvature. Returns false if that leads nowhere lower.
    pub fn escape(&mut self, objective: &Objective, at: &mut Point, mut direction: Vec<DVec3>) -> bool {
        let downhill = -dot(&at.gradient, &direction).signum();
        let unit = downhill * tolerance::distance(&objective.nodes, &at.u) / max_norm(&direction);
        scale(&mut direction, unit);
        let line = Line::new(objective, at, &direction);
        // Outwards from the tolerance for as long as the line falls.
        let lengths = std::iter::successors(Some(1.0), |length| Some(4.0 * length));
        let allowed = lengths.take_while(|&length| length < 1e15 && line.limit(length, MAX_EDGE_CHANGE) == length);
        let Some(last) = allowed.map(|length| line.trial(length)).take_while(|trial| trial.slope < 0.0).last() else {
            return false;
        };
        *at = last.point;
        self.refresh = Some(Refresh::Cheapest);
        true
    }
}
