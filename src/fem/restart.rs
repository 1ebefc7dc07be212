//! Where a moving body goes on from when it is given an energy that is not defined in its pose, as the logarithmic
//! one is not where an element is inverted.

use super::body::{FemBody, State};
use super::free::FreeMotions;
use super::motion::Motion;
use super::problem::Problem;
use super::rigid_motion::{mean, nearest_rigid_motion};
use super::solver::{Solution, Solver};
use crate::body::{Conditions, SolveError};
use glam::DVec3;
use std::sync::Arc;

impl FemBody {
    /// If it must, takes the unloaded shape that its holds give it. A body with no holds keeps its momentum.
    pub(super) fn leave_inadmissible_pose(&mut self) -> Result<(), SolveError> {
        let (last, model) = (&self.state.solution, &self.model);
        let is_same = self.material.same_energy(&last.problem.material) && model.same_regions(&last.problem.model);
        if is_same && last.point.elastic.energy.is_finite() {
            return Ok(());
        }
        let holds = Arc::new(Conditions { holds: self.conditions.holds.clone(), ..Conditions::default() });
        let problem = Problem::new(model.clone(), self.material.clone(), &holds, last.time);
        if problem.admits(&last.point.u) {
            return Ok(());
        }
        let mut u = vec![DVec3::ZERO; model.rest.len()];
        if FreeMotions::find(&problem, &u).count() > 0 {
            u = nearest_rigid_motion(model, &u, &last.point.u);
        }
        let unheld = Problem { held: Vec::new(), ..problem.clone() };
        let (point, conditions) = (unheld.at(u), Arc::default());
        let start = Solution { conditions, problem: unheld, point, solved: false, tangled_energy: 0.0, ..*last };
        let solution = Solver::new(self.method).solve(&start, problem, &holds, last.time, &|_, _, _| true)?;
        let solution = Solution { conditions: self.conditions.clone(), ..solution };

        let mut velocity = self.motion_of(&self.state).velocity.clone();
        for nodes in &model.pieces {
            let is_free = solution.problem.held.is_empty();
            let common = if is_free { mean(model, nodes, |node| velocity[node]) } else { DVec3::ZERO };
            nodes.iter().for_each(|&node| velocity[node] = common);
        }
        let motion = Some(Arc::new(Motion::new(velocity)));
        self.state = Arc::new(State { solution, contacts: Default::default(), motion });
        self.solver.forget();
        Ok(())
    }
}
