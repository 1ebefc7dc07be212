//! Textbook Newton from the rest shape, one iteration at a time, for showing how a solve goes.
//!
//! It has none of the solver's aids: handles jump to their targets, and the only safeguard is an optional line search.

use super::FemBody;
use super::line_search::Line;
use super::preconditioner::Preconditioner;
use super::problem::Problem;
use super::solver::Solution;
use super::vector::{dot, longest, scale};
use crate::frame::{BodyFrame, Convergence};
use glam::DVec3;

/// A walk that has not arrived by then is given up.
const MAX_NEWTON_ITERATIONS: usize = 60;

/// It has arrived when the step is this share of the solver's tolerance. The margin shows the quadratic end.
const MARGIN: f64 = 1e-4;

/// A walk that has gone uphill to this many diagonals away is given up too.
const FAR: f64 = 100.0;

pub struct NewtonWalk {
    name: String,
    at: Solution,
    factor: Preconditioner,
    searches: bool,
    first_energy: f64,
    has_ended: bool,
}

/// A point of the walk, and the step that is taken from it.
#[derive(Clone)]
pub struct Iterate {
    pub frame: BodyFrame,
    /// What is minimised, in joules: elastic energy and penalties, less the work of the loads.
    pub energy: f64,
    /// The length of its gradient over all free directions, in newtons.
    pub residual: f64,
    /// The Newton direction at each point of the mesh. Empty at the end of a walk.
    pub direction: Vec<DVec3>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// With the share of the direction that is taken, and whether negative curvature was taken out of the Hessian.
    Step {
        length: f64,
        is_projected: bool,
    },
    Converged,
    /// With the reason, as a clause.
    Failed(&'static str),
}

impl FemBody {
    /// Towards the equilibrium under its conditions at `time`.
    pub fn newton_walk(&self, time: f64, searches: bool) -> Result<NewtonWalk, String> {
        let problem = Problem::new(self.model.clone(), self.material.clone(), &self.conditions, time);
        let point = problem.at(vec![DVec3::ZERO; problem.forces.len()]);
        if super::free::FreeMotions::find(&problem, &point.u).is_loaded(&problem) {
            return Err(super::UNHELD.into());
        }
        let (conditions, convergence) = (self.conditions.clone(), Convergence::default());
        let at = Solution { conditions, time, problem, point, convergence, ..self.state.solution.clone() };
        let mut factor = Preconditioner::default();
        factor.needs_double = true;
        Ok(NewtonWalk {
            name: self.name.clone(),
            first_energy: at.point.energy,
            at,
            factor,
            searches,
            has_ended: false,
        })
    }
}

impl Iterator for NewtonWalk {
    type Item = Iterate;

    fn next(&mut self) -> Option<Iterate> {
        if self.has_ended {
            return None;
        }
        let Solution { problem, point, convergence, .. } = &self.at;
        let (mut direction, mut next) = (Vec::new(), None);
        let outcome = if !point.energy.is_finite() {
            Outcome::Failed("the energy is not defined here")
        } else if point.energy > self.first_energy && longest(&point.u) > FAR * problem.model.diagonal {
            Outcome::Failed("it has flown apart")
        } else if !self.factor.refresh(problem, &point.u, true) {
            Outcome::Failed("the Hessian cannot be factorised")
        } else {
            let mut force = point.gradient.clone();
            scale(&mut force, -1.0);
            let step = self.factor.solve(problem, &force);
            let line = Line::straight(problem, point, &step);
            // Armijo's backtracking: the first of 1, 1/2, 1/4, ... that lowers the energy enough.
            let mut trials = (0..40).map(|halvings| line.trial(0.5f64.powi(halvings)));
            if longest(&step) <= MARGIN * problem.tolerance(&point.u) || problem.is_within_rounding(point) {
                if self.factor.is_exact() { Outcome::Converged } else { Outcome::Failed("this is a saddle") }
            } else if convergence.iterations == MAX_NEWTON_ITERATIONS {
                Outcome::Failed("it has taken too many iterations")
            } else if let Some(trial) = trials.find(|trial| !self.searches || line.descends(trial)) {
                direction = problem.model.node_of.iter().map(|&node| step[node]).collect();
                next = Some(trial.point);
                Outcome::Step { length: trial.length, is_projected: !self.factor.is_exact() }
            } else {
                Outcome::Failed("no step lowers the energy")
            }
        };
        let (energy, residual) = (point.energy, dot(&point.gradient, &point.gradient).sqrt());
        self.at.solved = outcome == Outcome::Converged;
        self.at.convergence.inverted = self.at.point.elastic.inverted;
        let frame = self.at.frame(&self.name, 0.0);
        self.has_ended = next.is_none();
        self.at.convergence.iterations += 1;
        next.into_iter().for_each(|point| self.at.point = point);
        Some(Iterate { frame, energy, residual, direction, outcome })
    }
}
