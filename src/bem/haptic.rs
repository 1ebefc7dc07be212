//! The force on a handle as a closed formula of its pose, for a loop that runs at a kilohertz or more.

use super::solution::Solution;
use super::solver::{HeldRow, Solver};
use crate::body::{Observer, SolveError};
use crate::mesh::Pose;
use glam::{DMat3, DVec3};

/// The force that one hold applies to the body in any pose, while all else that acts on the body stays as it was.
///
/// The body is linear, so the force is affine in the twelve entries of the pose's matrix. This is a small plain
/// value: another thread can evaluate it while the body goes on solving.
#[derive(Clone, Copy, Debug)]
pub struct HandleResponse {
    /// The force in the rest pose.
    at_rest: DVec3,
    /// The force for a unit change in each column of the rotation matrix, and then in the translation.
    stiffness: [DMat3; 4],
}

impl HandleResponse {
    pub(super) fn new(
        solution: &Solution,
        solvers: &mut [&mut Solver],
        hold: usize,
        observer: &dyn Observer,
    ) -> Result<Self, SolveError> {
        let motion = &solution.problem.conditions.holds[hold].motion;
        let mut stiffness = [DMat3::ZERO; 4];
        for (solved, solver) in solution.components.iter().zip(solvers) {
            let (component, Solver { reference, update: Some(update), .. }) = (&solved.layout.component, solver) else {
                continue;
            };
            for (column, axis) in (0..4).flat_map(|column| (0..3).map(move |axis| (column, axis))) {
                let target = |&HeldRow { row, hold: owner }: &HeldRow| {
                    let arm = (component.world_from_own(component.sites[row / 3]) - motion.pivot).extend(1.0);
                    if owner == hold && row % 3 == axis { arm[column] / component.size } else { 0.0 }
                };
                let targets: Vec<f64> = solved.held_rows.rows.iter().map(target).collect();
                let response = update.capacitance.solve(reference, &targets, &[], &[], observer)?;
                *stiffness[column].col_mut(axis) +=
                    solved.hold_force(hold, &response) * solution.problem.force_unit(component);
            }
        }
        let moved = Self { at_rest: DVec3::ZERO, stiffness }.force(motion.pose(solution.problem.time));
        Ok(Self { at_rest: solution.hold_force(hold) - moved, stiffness })
    }

    /// Newtons, on the body. The hand feels the opposite.
    pub fn force(&self, pose: Pose) -> DVec3 {
        let turn = pose.matrix() - DMat3::IDENTITY;
        let columns = [turn.x_axis, turn.y_axis, turn.z_axis, pose.translate];
        self.at_rest + self.stiffness.iter().zip(columns).map(|(stiffness, column)| *stiffness * column).sum::<DVec3>()
    }
}
