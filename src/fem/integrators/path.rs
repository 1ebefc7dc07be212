//! The way that the targets of holds take from one equilibrium to the next.

use crate::body::Hold;
use crate::fem::problem::Problem;
use crate::fem::state::State;
use crate::mesh::Pose;
use crate::solve::{Constraint, Path};
use glam::DVec3;
use nalgebra::DVector;

/// The most that one stage turns a handle, in degrees.
const STAGE_TURN: f64 = 30.0;

/// For each body of a system.
pub struct HoldPaths<'a>(pub Vec<HoldPath<'a>>);

/// Each hold goes from one pose to another, and any difference from those poses is made up for evenly.
pub struct HoldPath<'a> {
    problem: &'a Problem,
    holds: &'a [Hold],
    /// For each hold, at the start and at the end.
    poses: Vec<[Pose; 2]>,
    /// For each constraint, from where those poses put it.
    offsets: Vec<[f64; 2]>,
}

impl<'a> HoldPath<'a> {
    /// To the targets of `problem`, which has these `holds`. One with no `first_pose` starts as it will end.
    fn new(
        problem: &'a Problem,
        holds: &'a [Hold],
        first_pose: impl Fn(&Hold) -> Option<Pose>,
        start: impl Fn(&Constraint) -> f64,
    ) -> Self {
        let poses =
            holds.iter().zip(&problem.poses).map(|(hold, &end)| [first_pose(hold).unwrap_or(end), end]).collect();
        let path = Self { problem, holds, poses, offsets: Vec::new() };
        let ends = path.posed(0.0).zip(path.posed(1.0)).zip(&problem.constraints);
        let offsets = ends.map(|((first, last), held)| [start(held) - first, held.target - last]).collect();
        Self { offsets, ..path }
    }

    /// From a shape `u` in which the holds have not moved yet.
    pub fn from_shape(problem: &'a Problem, holds: &'a [Hold], u: &[DVec3]) -> Self {
        Self::new(problem, holds, |_| Some(Pose::default()), |held| u[held.node][held.axis])
    }

    /// For a body whose holds are where they belong.
    pub fn still(problem: &'a Problem, holds: &'a [Hold]) -> Self {
        Self::new(problem, holds, |_| None, |held| held.target)
    }

    pub fn from_state(problem: &'a Problem, holds: &'a [Hold], last: &State) -> Self {
        let mut targets = last.u.clone();
        last.problem.constraints.iter().for_each(|held| targets[held.node][held.axis] = held.target);
        let start = |held: &Constraint| if held.is_exact { last.u[held.node] } else { targets[held.node] }[held.axis];
        Self::new(problem, holds, |hold| last.pose_of(hold), start)
    }

    /// Where the poses alone put each constraint.
    fn posed(&self, share: f64) -> impl Iterator<Item = f64> {
        let moves: Vec<_> =
            self.holds.iter().zip(&self.poses).map(|(hold, [from, to])| hold.target(from.lerp(*to, share))).collect();
        let problem = self.problem;
        let rest = &self.problem.model.nodes.rest;
        problem.constraints.iter().zip(&problem.holds).map(move |(held, &hold)| moves[hold](rest[held.node])[held.axis])
    }
}

impl Path for HoldPaths<'_> {
    fn targets(&self, share: f64) -> DVector<f64> {
        let mut targets = Vec::new();
        for path in &self.0 {
            if share < 1.0 {
                let offsets = path.offsets.iter().map(|[first, last]| first + share * (last - first));
                targets.extend(path.posed(share).zip(offsets).map(|(posed, offset)| posed + offset));
            } else {
                targets.extend(path.problem.constraints.iter().map(|held| held.target));
            }
        }
        targets.into()
    }

    fn longest_stage(&self) -> f64 {
        let turns = self.0.iter().flat_map(|path| &path.poses).map(|[from, to]| from.rotate.distance(to.rotate));
        STAGE_TURN / turns.fold(0.0, f64::max)
    }
}
