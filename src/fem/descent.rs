//! The steps of one solve: ordinary ones, leaps along a curved valley, and escapes from a saddle.

use super::line_search::{Line, MAX_EDGE_CHANGE, Trial};
use super::problem::{Point, Problem};
use super::vector::{dot, longest, scale, stepped};
use crate::body::SolveError;
use glam::DVec3;

const MAX_PAIRS: usize = 12;

/// Newton iterations that a leap has to get below the energy it started from.
const LEAP_ITERATIONS: usize = 8;

/// A step, the change of gradient over it, and 1 over their product.
pub struct Pair(pub Vec<DVec3>, pub Vec<DVec3>, pub f64);

/// A Newton step that was taken although it raised the energy.
///
/// When a stiff body swings or a slender one bends, a straight step stretches it, and a line search would creep.
/// The full step is near the curved valley's floor, and a few more iterations find it (Chamberlain et al. 1982).
pub struct Leap {
    from: Point,
    direction: Vec<DVec3>,
    length: f64,
    iterations_left: usize,
}

/// The state of one solve.
pub struct Descent {
    pub pairs: Vec<Pair>,
    /// Iterations since the factor was made, or since the solve began if it is older.
    pub age: usize,
    /// Whether the factor was made in this solve, and how far nodes have gone since.
    pub travelled: Option<f64>,
    pub leap: Option<Leap>,
    /// The edge change that a leap may make.
    reach: f64,
    pub refresh: Option<Refresh>,
    /// Whether the factor was made as a proof.
    pub proving: bool,
    /// Whether a mask stands in for new contacts. A step that runs into it then says nothing against the factor.
    pub is_masked: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    Cheapest,
    /// The exact Hessian must be tried.
    Proof,
}

pub fn diverged(cause: &str) -> SolveError {
    SolveError::Diverged(format!("{cause}. Move its handles less far, lighten its loads, or make it stiffer"))
}

impl Descent {
    pub fn new(refresh: Option<Refresh>) -> Self {
        Self {
            pairs: Vec::new(),
            age: 0,
            travelled: None,
            leap: None,
            reach: MAX_EDGE_CHANGE,
            refresh,
            proving: false,
            is_masked: false,
        }
    }

    pub fn accept(&mut self, at: &mut Point, trial: Trial, mut step: Vec<DVec3>, learn: bool) {
        scale(&mut step, trial.length);
        self.travelled = self.travelled.map(|travelled| travelled + longest(&step));
        let change = stepped(&trial.point.gradient, -1.0, &at.gradient);
        let curvature = dot(&step, &change);
        if learn && curvature > 0.0 {
            if self.pairs.len() == MAX_PAIRS {
                self.pairs.remove(0);
            }
            self.pairs.push(Pair(step, change, 1.0 / curvature));
        }
        *at = trial.point;
    }

    /// One step of a nonlinear solve. `whole` is the trial of the whole step, if that has been made.
    pub fn step(
        &mut self,
        problem: &Problem,
        at: &mut Point,
        direction: Vec<DVec3>,
        whole: Option<Trial>,
        fresh: bool,
        learn: bool,
    ) -> Result<(), SolveError> {
        let line = Line::new(problem, at, &direction);
        let first = whole.unwrap_or_else(|| line.trial(line.limit(1.0, self.reach)));
        let is_stretched = first.point.elastic.energy - at.elastic.energy > 0.5 * (first.point.energy - at.energy);
        let is_curved = is_stretched && !line.descends(&first) && line.best_share(&first) < 0.25;
        let is_sound = first.point.energy.is_finite() && first.point.elastic.inverted <= at.elastic.inverted;
        if is_curved && fresh && !self.is_masked && self.leap.is_none() && is_sound {
            self.start_leap(at, first, direction);
            return Ok(());
        }
        match line.search(first) {
            Some(trial) => {
                if trial.length < 0.3 && !self.is_masked {
                    self.refresh = Some(Refresh::Cheapest);
                }
                self.accept(at, trial, direction, learn);
            }
            None if fresh && self.leap.is_none() => return Err(diverged("no step lowers its energy any further")),
            None => self.refresh = Some(Refresh::Cheapest),
        }
        self.judge_leap(problem, at);
        Ok(())
    }

    fn start_leap(&mut self, at: &mut Point, trial: Trial, direction: Vec<DVec3>) {
        let from = std::mem::replace(at, trial.point);
        self.leap = Some(Leap { from, direction, length: trial.length, iterations_left: LEAP_ITERATIONS });
        self.refresh = Some(Refresh::Cheapest);
    }

    /// Ends a leap that has paid off, and takes back one that has run out of time.
    fn judge_leap(&mut self, problem: &Problem, at: &mut Point) {
        let Some(mut leap) = self.leap.take() else { return };
        self.refresh = Some(Refresh::Cheapest);
        leap.iterations_left -= 1;
        if at.energy <= leap.from.energy + leap.from.noise {
            self.reach = MAX_EDGE_CHANGE.min(2.0 * self.reach);
        } else if leap.iterations_left > 0 {
            self.leap = Some(leap);
        } else {
            let line = Line::new(problem, &leap.from, &leap.direction);
            let safe = line.search(line.trial(leap.length / 4.0));
            *at = safe.map_or(leap.from, |trial| trial.point);
            self.reach = (self.reach / 4.0).max(MAX_EDGE_CHANGE / 64.0);
        }
    }

    /// Leaves a saddle along a direction of negative curvature. Returns false if that leads nowhere lower.
    pub fn escape(&mut self, problem: &Problem, at: &mut Point, mut direction: Vec<DVec3>) -> bool {
        let downhill = -dot(&at.gradient, &direction).signum();
        let unit = downhill * problem.tolerance(&at.u) / longest(&direction);
        scale(&mut direction, unit);
        let line = Line::new(problem, at, &direction);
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
