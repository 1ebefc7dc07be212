//! Where a body goes on from when it is given an energy that is not defined in its pose, as the logarithmic one is not
//! where an element is inverted.

use super::path::{HoldPath, HoldPaths};
use crate::body::Conditions;
use crate::fem::part::Part;
use crate::fem::problem::Problem;
use crate::fem::state::{Motion, State};
use crate::fem::system::Outcome;
use crate::solve::rigid_motion::{fit_shape, mean};
use crate::solve::{Continuation, Goal, Minimiser, Point, RigidModes, SolveError};
use glam::DVec3;
use std::sync::Arc;

/// If it must, the body takes the unloaded shape that its holds give it at `time`. With no holds it keeps its momentum.
pub fn leave_inadmissible_pose(part: &mut Part, time: f64) -> Result<(), SolveError> {
    let last = &part.state;
    let nodes = &part.model.nodes;
    let is_same = part.material.same_energy(&last.problem.material)
        && part.model.regions.same_energy(&last.problem.model.regions);
    if is_same && last.strain.energy.is_finite() {
        return Ok(());
    }
    let conditions = Conditions { holds: part.conditions.holds.clone(), ..Conditions::default() };
    let problem = Problem::new(part.model.clone(), part.material.clone(), &conditions, time);
    if problem.strain(&last.u).energy.is_finite() {
        return Ok(());
    }
    let mut objective = problem.objective();
    let rest = vec![DVec3::ZERO; nodes.count()];
    let mut point = Point { u: rest.clone(), ..Point::default() };
    if RigidModes::find(&objective, &rest).count() > 0 {
        point.u.clone_from(&last.u);
        nodes.pieces.iter().for_each(|piece| fit_shape(&objective, piece, &rest, &mut point.u));
    }
    let path = HoldPaths(vec![HoldPath::from_shape(&problem, &conditions.holds, &point.u)]);
    let mut continuation = Continuation::new(Minimiser::new(nodes, part.method));
    continuation.follow(&mut objective, &path, &mut point, Goal::Equilibrium, &|_, _, _| true)?;

    let keep_momentum = |motion: Arc<Motion>| {
        let mut velocity = rest.clone();
        for piece in nodes.pieces.iter().filter(|_| problem.constraints.is_empty()) {
            let common = mean(&objective, piece, &motion.velocity);
            piece.iter().for_each(|&node| velocity[node] = common);
        }
        Arc::new(Motion { velocity, ..Motion::default() })
    };
    let problems = std::slice::from_ref(&problem);
    let convergence = continuation.minimiser.convergence;
    let state =
        Outcome { problems, objective: &objective, point: &point, convergence }.state(0, 0..nodes.count(), part, time);
    part.state = Arc::new(State { solved: part.dynamics.is_some(), motion: part.motion().map(keep_momentum), ..state });
    Ok(())
}
