//! Carries a move of the constraints' targets into the body: by a predictor, and in stages if it is large.

use super::error::{SolveError, diverged};
use super::line_search::MAX_EDGE_CHANGE;
use super::minimiser::{Method, Minimiser, Monitor};
use super::objective::{Objective, Point};
use super::recall::{Move, Recall};
use super::tolerance::Goal;
use crate::linalg::vector::{add_scaled, max_norm, stepped};
use glam::DVec3;
use nalgebra::DVector;

const MAX_STAGES: usize = 500;

/// The least share of the way that is still worth a stage.
const SHORTEST_STAGE: f64 = 1e-6;

/// The part of a shift that earlier moves do not explain takes no solve of its own if it is below this share of the whole
/// shift, and of the shortest edge.
const SLIGHT: f64 = 0.03;

/// The way that the targets take, from where the last solve left them (0) to where they are wanted (1).
pub trait Path {
    /// One for each constraint.
    fn targets(&self, share: f64) -> DVector<f64>;

    /// The greatest share over which it is straight enough for a linear predictor.
    fn longest_stage(&self) -> f64;
}

/// A minimiser, with the latest moves that it has made.
#[derive(Clone)]
pub struct Continuation {
    pub minimiser: Minimiser,
    moves: Recall,
    /// The signature of the objective that they were made on.
    structure: u64,
}

fn set_targets(objective: &mut Objective, targets: &DVector<f64>) {
    objective.constraints.iter_mut().zip(targets).for_each(|(held, &target)| held.target = target);
}

impl Continuation {
    pub fn new(minimiser: Minimiser) -> Self {
        Self { minimiser, moves: Recall::default(), structure: 0 }
    }

    /// Drops what belongs to a state that the body is no longer in.
    pub fn forget(&mut self) {
        self.minimiser.forget();
        self.moves.clear();
    }

    fn prepare(&mut self, objective: &Objective, u: &[DVec3]) -> Result<(), SolveError> {
        let signature = objective.signature();
        if std::mem::replace(&mut self.structure, signature.structure) != signature.structure {
            self.moves.clear();
        }
        self.minimiser.prepare(objective, &signature, u)
    }

    /// Takes the displacement of `at` to the `goal` at the end of `path`. If it is stopped on the way, `at` is the
    /// iterate and the objective has the targets of that stage.
    pub fn follow(
        &mut self,
        objective: &mut Objective,
        path: &impl Path,
        at: &mut Point,
        goal: Goal,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        self.prepare(objective, &at.u)?;
        let longest = if objective.rotates() { path.longest_stage().max(1.0 / MAX_STAGES as f64) } else { 1.0 };
        let mut done = 0.0;
        for stage in 1.. {
            let from = path.targets(done);
            let is_last = stage >= MAX_STAGES;
            let mut reach = if is_last { 1.0 } else { (done + longest).min(1.0) };
            let mut is_limited = is_last || !objective.rotates();
            let (shift, step, predicted) = loop {
                set_targets(objective, &from);
                let targets = path.targets(reach);
                let shift = &targets - &from;
                let step = self.predict(objective, &at.u, &shift, Goal::Waypoint)?;
                if !std::mem::replace(&mut is_limited, true) {
                    let by_edges = MAX_EDGE_CHANGE / objective.nodes.edge_change(&at.u, &step);
                    let allowed = by_edges.min(objective.max_step(&at.u, &step));
                    if allowed < 1.0 {
                        reach = done + (reach - done) * allowed.min(0.5);
                        continue;
                    }
                }
                set_targets(objective, &targets);
                let predicted = objective.at(stepped(&at.u, 1.0, &step));
                if predicted.energy.is_finite() {
                    break (shift, step, predicted);
                } else if reach - done < SHORTEST_STAGE || is_last {
                    return Err(diverged("its handles strain it to where its energy is not a finite number"));
                }
                self.moves.clear();
                reach = done.midpoint(reach);
            };
            let start = std::mem::replace(at, predicted).u;
            let goal = if reach < 1.0 { Goal::Waypoint } else { goal };
            self.minimiser.forget_steps();
            self.minimiser.descend(objective, at, goal, monitor)?;

            // After a snap, or a first solve under load, the move says nothing about the next one.
            let moved = stepped(&at.u, -1.0, &start);
            let miss = max_norm(&stepped(&moved, -1.0, &step));
            if stage == 1 && reach == 1.0 && miss < 0.5 * max_norm(&step) {
                self.moves.remember(Move { of_targets: shift, of_nodes: moved, miss });
            } else {
                self.moves.clear();
            }
            if reach == 1.0 {
                break;
            }
            done = reach;
        }
        Ok(())
    }

    /// Where exact constraints are far from their targets in `u`, which is a guess, takes the body along with them.
    pub fn correct_guess(&mut self, objective: &Objective, u: &mut [DVec3], goal: Goal) -> Result<(), SolveError> {
        let gaps = objective.constraints.iter().map(|held| match held.is_exact {
            true => held.target - u[held.node][held.axis],
            false => 0.0,
        });
        let shift = DVector::from_iterator(objective.constraints.len(), gaps);
        if shift.amax() > 0.05 * objective.nodes.shortest_edge {
            let mut before = objective.clone();
            before.constraints.iter_mut().zip(&shift).for_each(|(held, shift)| held.target -= shift);
            self.prepare(&before, u)?;
            let step = self.predict(&before, u, &shift, goal)?;
            add_scaled(u, 1.0, &step);
        }
        Ok(())
    }

    /// The move of the body that goes with this shift of the targets, to first order.
    fn predict(
        &mut self,
        objective: &Objective,
        u: &[DVec3],
        shift: &DVector<f64>,
        goal: Goal,
    ) -> Result<Vec<DVec3>, SolveError> {
        let mut step = vec![DVec3::ZERO; u.len()];
        if shift.amax() == 0.0 {
            return Ok(step);
        }
        let mut left = shift.clone();
        if self.minimiser.method == Method::Lagged {
            self.moves.explain(objective, u, &mut left, &mut step);
        }
        slide_whole_pieces(objective, &mut left, &mut step);
        if left.amax() <= SLIGHT * shift.amax().min(objective.nodes.shortest_edge) {
            for (held, left) in objective.constraints.iter().zip(&left) {
                if held.stiffness > objective.scales()[held.node].stiffness {
                    step[held.node][held.axis] += left;
                }
            }
        } else {
            add_scaled(&mut step, 1.0, &self.minimiser.respond(objective, u, left.as_slice(), goal)?);
        }
        for (held, &shift) in objective.constraints.iter().zip(shift).filter(|(held, _)| held.is_exact) {
            step[held.node][held.axis] = shift;
        }
        Ok(step)
    }
}

/// Where all that holds a piece along an axis shifts alike, the piece slides as a whole.
fn slide_whole_pieces(objective: &Objective, shift: &mut DVector<f64>, step: &mut [DVec3]) {
    let mut entries = vec![[None; 3]; step.len()];
    for (index, held) in (0u32..).zip(&objective.constraints) {
        entries[held.node][held.axis] = Some(index);
    }
    for piece in &objective.nodes.pieces {
        for axis in 0..3 {
            let held = || piece.iter().filter_map(|&node| entries[node][axis]).map(|index| index as usize);
            let Some(common) = held().next().map(|index| shift[index]) else { continue };
            if held().all(|index| (shift[index] - common).abs() <= 1e-9 * common.abs()) {
                held().for_each(|index| shift[index] = 0.0);
                piece.iter().for_each(|&node| step[node][axis] += common);
            }
        }
    }
}
