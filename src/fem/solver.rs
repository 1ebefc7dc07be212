//! From one equilibrium to the next: carries the handles' motion into the body, in stages if it is large.

use super::descent::diverged;
use super::free::FreeMotions;
use super::minimiser::{Goal, Minimiser, Monitor};
use super::problem::{Held, Point, Problem};
use super::vector::{add_scaled, longest, stepped};
use super::{Method, UNHELD};
use crate::body::{Conditions, Hold, SolveError};
use crate::frame::Convergence;
use crate::mesh::Pose;
use glam::DVec3;
use nalgebra::{DMatrix, DVector};
use std::collections::VecDeque;
use std::sync::Arc;

/// The most that one stage turns a handle, in degrees, and changes an edge, as a share of its length.
const STAGE_TURN: f64 = 30.0;
const STAGE_EDGE_CHANGE: f64 = 0.6;
const MAX_STAGES: usize = 500;

/// The least share of the way that is still worth a stage.
const SHORTEST_STAGE: f64 = 1e-6;

/// How many earlier moves the prediction draws on.
const MEMORY: usize = 6;

/// What those leave of a shift is slight below this share of it, and of the shortest edge.
const SLIGHT: f64 = 0.03;

/// A body's state: the problem last put to it, and where that left it.
#[derive(Clone)]
pub struct Solution {
    pub conditions: Arc<Conditions>,
    pub time: f64,
    pub problem: Problem,
    pub point: Point,
    pub solved: bool,
    pub convergence: Convergence,
    /// The highest elastic energy since elements inverted, or 0 if none is inverted.
    pub tangled_energy: f64,
}

impl Solution {
    /// The same equilibrium at another time, which took no work.
    pub fn kept(&self, conditions: &Arc<Conditions>, time: f64) -> Self {
        let convergence = Convergence { iterations: 0, factorisations: 0, ..self.convergence };
        Self { conditions: conditions.clone(), time, convergence, ..self.clone() }
    }
}

pub struct Solver {
    pub minimiser: Minimiser,
    /// The latest moves of the targets, each with the move of the body that followed.
    moves: VecDeque<(DVector<f64>, Vec<DVec3>)>,
}

/// The way that the targets take, from where the last solve left them (0) to where they are wanted (1).
struct Path<'a> {
    holds: &'a [Hold],
    poses: Vec<(Pose, Pose)>,
    /// How far each held direction starts from its hold's first pose.
    offsets: Vec<f64>,
}

impl Solver {
    pub fn new(method: Method) -> Self {
        Self { minimiser: Minimiser::new(method), moves: VecDeque::new() }
    }

    /// Solves `problem`, which is `conditions` at `time`, starting from `last`.
    /// If the monitor stops it, the result is the iterate, with `solved` false.
    pub fn solve(
        &mut self,
        last: &Solution,
        problem: Problem,
        conditions: &Arc<Conditions>,
        time: f64,
        monitor: Monitor,
    ) -> Result<Solution, SolveError> {
        if last.solved && problem.is_plain() && last.problem.is_plain() && problem.same_loads(&last.problem) {
            return Ok(Solution { problem, ..last.kept(conditions, time) });
        }
        let mut next = Solution { conditions: conditions.clone(), time, problem, ..last.clone() };
        let same_stiffness = next.problem.same_stiffness(&last.problem);
        if !same_stiffness || next.problem.forces != last.problem.forces || !last.problem.is_plain() {
            let free = FreeMotions::find(&next.problem, &last.point.u);
            if free.is_loaded(&next.problem) {
                self.forget();
                return Err(SolveError::Unheld(UNHELD.into()));
            }
            let factor = &mut self.minimiser.preconditioner;
            let serves =
                same_stiffness || (next.problem.same_but_for_moduli(&last.problem) && factor.rescale(&next.problem));
            factor.needs_double &= serves;
            self.minimiser.outdated |= !serves || free.count() != factor.free.count();
            self.moves.clear();
        }
        self.minimiser.convergence = Convergence::default();
        let mut path = Path::new(last, &next, &conditions.holds);
        if !next.problem.same_energy(&last.problem) && !next.problem.admits(&last.point.u) {
            next.point.u.fill(DVec3::ZERO);
            self.forget();
            path = Path::from_rest(conditions, &next);
        }
        let outcome = self.travel(&path, &mut next.problem, &mut next.point, monitor);
        if outcome.is_ok() {
            self.untangle(last, &mut next, monitor);
            // What is left on the way back to rest would show as stresses of 1e-20.
            if next.problem.is_unloaded() && longest(&next.point.u) <= next.problem.tolerance(&next.point.u) {
                next.point = next.problem.at(vec![DVec3::ZERO; next.point.u.len()]);
            }
        }
        next.convergence = Convergence { inverted: next.point.elastic.inverted, ..self.minimiser.convergence };
        next.solved = outcome.is_ok();
        match outcome {
            Ok(()) | Err(SolveError::Interrupted) => Ok(next),
            Err(failure) => {
                self.forget();
                Err(failure)
            }
        }
    }

    /// Drops what belongs to a state that the body is no longer in.
    pub fn forget(&mut self) {
        self.minimiser.outdated = true;
        self.moves.clear();
    }

    fn travel(
        &mut self,
        path: &Path,
        problem: &mut Problem,
        at: &mut Point,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        let turn = path.poses.iter().map(|(from, to)| from.rotate.distance(to.rotate)).fold(0.0, f64::max);
        let quadratic = problem.is_quadratic();
        let longest_stage = if quadratic { 1.0 } else { (STAGE_TURN / turn).max(1.0 / MAX_STAGES as f64) };
        let mut done = 0.0;
        for stage in 1.. {
            let from = path.targets(problem, done);
            problem.held.iter_mut().zip(&from).for_each(|(held, &target)| held.target = target);
            let mut reach = if stage < MAX_STAGES { (done + longest_stage).min(1.0) } else { 1.0 };
            let mut shift = path.targets(problem, reach) - &from;
            let mut step = self.predict(problem, &at.u, &shift)?;
            let change = if quadratic || stage >= MAX_STAGES {
                0.0
            } else {
                problem.model.edge_change(&at.u, &step).max(STAGE_EDGE_CHANGE / problem.room(&at.u, &step))
            };
            if change > STAGE_EDGE_CHANGE {
                reach = done + (reach - done) * (STAGE_EDGE_CHANGE / change).min(0.5);
                shift = path.targets(problem, reach) - &from;
                step = self.predict(problem, &at.u, &shift)?;
            }
            // A prediction that leaves the energy's domain is cut short.
            let predicted = loop {
                let targets = path.targets(problem, reach);
                problem.held.iter_mut().zip(&targets).for_each(|(held, &target)| held.target = target);
                let predicted = problem.at(stepped(&at.u, 1.0, &step));
                if predicted.energy.is_finite() {
                    break predicted;
                }
                if reach - done < SHORTEST_STAGE || stage >= MAX_STAGES {
                    return Err(diverged("its handles strain it to where its energy is not a finite number"));
                }
                problem.held.iter_mut().zip(&from).for_each(|(held, &target)| held.target = target);
                self.moves.clear();
                reach = done + (reach - done) / 2.0;
                shift = path.targets(problem, reach) - &from;
                step = self.predict(problem, &at.u, &shift)?;
            };
            let start = std::mem::replace(at, predicted).u;
            let goal = if reach < 1.0 { Goal::Waypoint } else { Goal::Answer };
            self.minimiser.minimise(problem, at, goal, monitor)?;

            let moved = stepped(&at.u, -1.0, &start);
            // After a snap, or a first solve under load, the move says nothing about the next one.
            let missed = longest(&stepped(&moved, -1.0, &step));
            if stage == 1 && goal == Goal::Answer && missed < 0.5 * longest(&step) {
                self.moves.truncate(MEMORY - 1);
                self.moves.push_front((shift, moved));
            } else {
                self.moves.clear();
            }
            if goal == Goal::Answer {
                break;
            }
            done = reach;
        }
        Ok(())
    }

    /// Where exact holds are far from their targets in the guess `end` of a time step, takes the body along with them.
    pub fn carry_holds(&mut self, problem: &Problem, end: &mut [DVec3]) -> Result<(), SolveError> {
        let gap = |held: &Held| if held.exact { held.target - end[held.node][held.axis] } else { 0.0 };
        let shift = DVector::from_iterator(problem.held.len(), problem.held.iter().map(gap));
        if shift.amax() > 0.05 * problem.model.shortest_edge {
            let mut before = problem.clone();
            before.held.iter_mut().zip(&shift).for_each(|(held, shift)| held.target -= shift);
            self.minimiser.outdated |= self.minimiser.preconditioner.step_mismatch(problem) > 1.1;
            let step = self.predict(&before, end, &shift)?;
            add_scaled(end, 1.0, &step);
        }
        Ok(())
    }

    /// The move of the body that goes with this shift of the targets, to first order.
    fn predict(&mut self, problem: &Problem, u: &[DVec3], shift: &DVector<f64>) -> Result<Vec<DVec3>, SolveError> {
        let mut step = vec![DVec3::ZERO; u.len()];
        let mut left = shift.clone();
        if shift.amax() > 0.0 && self.minimiser.method == Method::Lagged {
            self.recall(&mut left, &mut step);
        }
        slide_whole_pieces(problem, &mut left, &mut step);
        if left.amax() <= (SLIGHT * shift.amax()).min(SLIGHT * problem.model.shortest_edge) {
            // The first iteration carries so little into the body as well as a solve of its own would.
            let firm = problem.held.iter().zip(&left).filter(|(held, _)| held.stiffness > problem.stiffness(held.node));
            firm.for_each(|(held, left)| step[held.node][held.axis] += left);
        } else {
            if self.minimiser.outdated {
                self.minimiser.refresh(problem, &problem.at(u.to_vec()), false)?;
            }
            let mut force = vec![DVec3::ZERO; u.len()];
            problem.held.iter().zip(&left).for_each(|(held, left)| force[held.node][held.axis] = held.stiffness * left);
            add_scaled(&mut step, 1.0, &self.minimiser.preconditioner.solve(problem, &force));
        }
        problem
            .held
            .iter()
            .zip(shift)
            .filter(|(held, _)| held.exact)
            .for_each(|(held, shift)| step[held.node][held.axis] = *shift);
        Ok(step)
    }

    /// Explains as much of the shift as it can as a mix of earlier ones, and adds the same mix of the body's moves.
    /// That knows the present Hessian better than an old factor does.
    fn recall(&self, shift: &mut DVector<f64>, step: &mut [DVec3]) {
        let count = self.moves.len();
        let mut normal = DMatrix::from_fn(count, count, |i, j| self.moves[i].0.dot(&self.moves[j].0));
        // The ridge prefers recent moves, and keeps their errors from being magnified.
        (0..count).for_each(|age| normal[(age, age)] += 1e-5 * 3f64.powi(age as i32) * shift.norm_squared());
        let Some(normal) = normal.cholesky() else { return };
        let weights = normal.solve(&DVector::from_fn(count, |i, _| self.moves[i].0.dot(shift)));
        for ((earlier, moved), &weight) in self.moves.iter().zip(&weights) {
            shift.axpy(-weight, earlier, 1.0);
            add_scaled(step, weight, moved);
        }
    }

    /// A body that has been turned inside out may stay knotted when it is let go. Each time its energy has halved,
    /// this solves again from the rest shape, and keeps the lower minimum.
    fn untangle(&mut self, last: &Solution, next: &mut Solution, monitor: Monitor) {
        let energy = next.point.elastic.energy;
        let mut peak = last.tangled_energy.max(energy);
        let is_strained =
            next.point.elastic.energy > next.point.noise && longest(&next.point.u) > 1e-9 * next.problem.model.diagonal;
        if energy < last.tangled_energy / 2.0 && is_strained && !next.problem.is_quadratic() {
            peak = energy;
            let (kept, mut problem) = (self.minimiser.convergence, next.problem.clone());
            let mut point = Point { u: vec![DVec3::ZERO; next.point.u.len()], ..next.point.clone() };
            self.forget();
            let outcome = self.travel(&Path::from_rest(&next.conditions, next), &mut problem, &mut point, monitor);
            if outcome.is_ok() && point.energy < next.point.energy - 1e-3 * energy {
                next.point = point;
            } else {
                self.minimiser.convergence.residual = kept.residual;
                self.forget();
            }
        }
        next.tangled_energy = if next.point.elastic.inverted > 0 { peak } else { 0.0 };
    }
}

/// Where all that holds a piece along an axis shifts alike, the piece slides as a whole.
fn slide_whole_pieces(problem: &Problem, shift: &mut DVector<f64>, step: &mut [DVec3]) {
    let mut entries = vec![[None; 3]; step.len()];
    problem.held.iter().enumerate().for_each(|(index, held)| entries[held.node][held.axis] = Some(index as u32));
    for nodes in &problem.model.pieces {
        for axis in 0..3 {
            let held = || nodes.iter().filter_map(|&node| entries[node][axis]).map(|index| index as usize);
            let Some(common) = held().next().map(|index| shift[index]) else { continue };
            if held().all(|index| (shift[index] - common).abs() <= 1e-9 * common.abs()) {
                held().for_each(|index| shift[index] = 0.0);
                nodes.iter().for_each(|&node| step[node][axis] += common);
            }
        }
    }
}

impl<'a> Path<'a> {
    fn from_rest(conditions: &'a Conditions, next: &Solution) -> Self {
        let holds = &conditions.holds;
        let poses = holds.iter().map(|hold| (Pose::default(), hold.motion.pose(next.time))).collect();
        let mut path = Path { holds, poses, offsets: vec![0.0; next.problem.held.len()] };
        path.offsets = (-path.targets(&next.problem, 0.0)).data.into();
        path
    }

    fn new(last: &Solution, next: &Solution, holds: &'a [Hold]) -> Self {
        let u = &last.point.u;
        let first_pose = |hold: &Hold| {
            let same = |old: &&Hold| {
                old.is_active(last.time) && old.motion.pivot == hold.motion.pivot && old.nodes == hold.nodes
            };
            // A hold that takes a body that has moved starts as it will end, and the offsets do the rest.
            let fresh = if last.problem.held.is_empty() { Pose::default() } else { hold.motion.pose(next.time) };
            last.conditions.holds.iter().find(same).map_or(fresh, |old| old.motion.pose(last.time))
        };
        let poses = holds.iter().map(|hold| (first_pose(hold), hold.motion.pose(next.time))).collect();
        let mut path = Self { holds, poses, offsets: vec![0.0; next.problem.held.len()] };
        let mut starts = u.clone();
        last.problem.held.iter().for_each(|held| starts[held.node][held.axis] = held.target);
        let posed = path.targets(&next.problem, 0.0);
        for ((offset, held), posed) in path.offsets.iter_mut().zip(&next.problem.held).zip(&posed) {
            *offset = if held.exact { u[held.node] } else { starts[held.node] }[held.axis] - posed;
        }
        path
    }

    fn targets(&self, problem: &Problem, share: f64) -> DVector<f64> {
        let pose = |&(from, to): &(Pose, Pose)| if share < 1.0 { from.lerp(to, share) } else { to };
        let moves: Vec<_> = self.holds.iter().zip(&self.poses).map(|(hold, ends)| hold.target(pose(ends))).collect();
        let targets =
            problem.held.iter().zip(&self.offsets).map(|(held, offset)| {
                moves[held.hold](problem.model.rest[held.node])[held.axis] + (1.0 - share) * offset
            });
        DVector::from_iterator(problem.held.len(), targets)
    }
}
