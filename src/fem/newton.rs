//! Textbook Newton from the rest shape, one iteration at a time, for showing how a solve goes.
//!
//! It has none of the solver's aids: handles jump to their targets, and the only safeguard is an optional line search.

use super::body::FemBody;
use super::problem::Problem;
use super::state::State;
use crate::frame::{BodyFrame, Convergence};
use crate::linalg::vector::{dot, max_norm};
use crate::linalg::{Accuracy, Precision, Purpose};
use crate::solve::{Line, Objective, Point, Preconditioner, RigidModes, SolveError, UNHELD, tolerance};
use glam::DVec3;

/// A walk that has not arrived by then is given up.
const MAX_NEWTON_ITERATIONS: usize = 60;

/// It has arrived when the step is this share of the solver's tolerance. The margin shows the quadratic end.
const MARGIN: f64 = 1e-4;

/// A walk that has gone uphill to this many diagonals away is given up too.
const FAR: f64 = 100.0;

pub struct NewtonWalk {
    name: String,
    /// All but the displacement of each iterate.
    rest: State,
    objective: Objective,
    at: Point,
    iterations: usize,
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
    pub fn newton_walk(&self, time: f64, searches: bool) -> Result<NewtonWalk, SolveError> {
        let part = &self.part;
        let problem = Problem::new(part.model.clone(), part.material.clone(), &part.conditions, time);
        let objective = problem.objective();
        let at = objective.at(vec![DVec3::ZERO; part.model.nodes.count()]);
        if RigidModes::find(&objective, &at.u).is_loaded() {
            return Err(SolveError::Unheld(UNHELD.into()));
        }
        Ok(NewtonWalk {
            name: part.name.clone(),
            rest: State { conditions: part.conditions.clone(), time, ..State::at_rest(problem) },
            factor: Preconditioner::new(&part.model.nodes, Precision::Double, Purpose::Exact),
            first_energy: at.energy,
            objective,
            at,
            iterations: 0,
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
        let objective = &self.objective;
        let point = &self.at;
        let mut direction = Vec::new();
        let mut next = None;
        let outcome = if !point.energy.is_finite() {
            Outcome::Failed("the energy is not defined here")
        } else if point.energy > self.first_energy && max_norm(&point.u) > FAR * objective.nodes.size {
            Outcome::Failed("it has flown apart")
        } else if !self.factor.refresh(objective, &point.u, true) {
            Outcome::Failed("the Hessian cannot be factorised")
        } else {
            let force = point.gradient.iter().map(|&entry| -entry).collect();
            let step = self.factor.solve(objective, force, Accuracy::Within(1e-8));
            let line = Line::straight(objective, point, &step);
            // Armijo's backtracking: the first of 1, 1/2, 1/4, ... that lowers the energy enough.
            let mut trials = (0..40).map(|halvings| line.trial(0.5f64.powi(halvings)));
            let is_small = max_norm(&step) <= MARGIN * tolerance::distance(&objective.nodes, &point.u);
            if is_small || tolerance::is_within_rounding(objective, point) {
                if self.factor.is_exact() { Outcome::Converged } else { Outcome::Failed("this is a saddle") }
            } else if self.iterations == MAX_NEWTON_ITERATIONS {
                Outcome::Failed("it has taken too many iterations")
            } else if let Some(trial) = trials.find(|trial| !self.searches || line.descends(trial)) {
                direction.clone_from(&step);
                next = Some(trial.point);
                Outcome::Step { length: trial.length, is_projected: !self.factor.is_exact() }
            } else {
                Outcome::Failed("no step lowers the energy")
            }
        };
        let energy = point.energy;
        let residual = dot(&point.gradient, &point.gradient).sqrt();
        let state = State {
            u: point.u.clone(),
            strain: point.strains[0],
            reactions: point.reactions.clone(),
            solved: outcome == Outcome::Converged,
            convergence: Convergence { iterations: self.iterations, inverted: point.inverted(), ..Default::default() },
            ..self.rest.clone()
        };
        self.iterations += 1;
        match next {
            Some(point) => self.at = point,
            None => self.has_ended = true,
        }
        Some(Iterate { frame: state.pose_frame(&self.name, None), energy, residual, direction, outcome })
    }
}
