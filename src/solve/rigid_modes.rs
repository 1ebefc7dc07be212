//! Rigid motions that nothing resists and that leave the energy as it is.
//!
//! They make the Hessian singular. One spring for each makes it definite and carries no force, and taking them out
//! of every step keeps the body where it is.

use super::objective::Objective;
use glam::DVec3;
use nalgebra::{Matrix6, Vector6};
use std::cell::LazyCell;

#[derive(Clone, Default)]
pub struct RigidModes(Vec<Mode>);

/// One motion of one piece. Those of a piece are orthonormal in the lumped mass.
#[derive(Clone)]
struct Mode {
    piece: usize,
    /// For each node of the piece.
    velocities: Vec<DVec3>,
    /// Whether the dead loads do work on it.
    is_loaded: bool,
}

/// The rigid velocity of an arm along an axis, as a row that multiplies (translation, rotation).
fn velocity_row(arm: DVec3, axis: usize) -> Vector6<f64> {
    let (along, about) = (DVec3::AXES[axis], arm.cross(DVec3::AXES[axis]));
    Vector6::new(along.x, along.y, along.z, about.x, about.y, about.z)
}

/// The twists that are orthogonal to all the rows of which this is the sum of squares.
fn null_space(squares: Matrix6<f64>) -> Vec<Vector6<f64>> {
    let eigen = squares.symmetric_eigen();
    let null = (0..6).filter(|&index| eigen.eigenvalues[index] <= 1e-13 * squares.trace());
    null.map(|index| eigen.eigenvectors.column(index).into_owned()).collect()
}

impl RigidModes {
    /// Finds them at the displacement `u`.
    pub fn find(objective: &Objective, u: &[DVec3]) -> Self {
        let nodes = &objective.nodes;
        let scales = objective.scales();
        let forces = LazyCell::new(|| objective.dead_loads());
        let is_held = LazyCell::new(|| {
            let mut is_held = vec![[false, false, nodes.dimension() == 2]; u.len()];
            objective.constraints.iter().for_each(|held| is_held[held.node][held.axis] = true);
            is_held
        });
        let mut modes: Vec<Mode> = Vec::new();
        for (index, piece) in nodes.pieces.iter().enumerate().filter(|(_, piece)| scales[piece[0]].inertia == 0.0) {
            // A quadratic energy is unchanged by the small rotations of the rest shape, and by those alone.
            let rotates = scales[piece[0]].rotates;
            let place = |node: usize| if rotates { nodes.rest[node] + u[node] } else { nodes.rest[node] };
            let origin = place(piece[0]);
            let size = piece.iter().map(|&node| place(node).distance_squared(origin)).fold(0.0, f64::max).sqrt();
            let arm = |node: usize| (place(node) - origin) / size;

            let mut squares = Matrix6::zeros();
            (2..5)
                .filter(|_| nodes.dimension() == 2)
                .for_each(|out_of_plane| squares[(out_of_plane, out_of_plane)] = 1.0);
            for &node in piece {
                for axis in (0..nodes.dimension()).filter(|&axis| is_held[node][axis]) {
                    let row = velocity_row(arm(node), axis);
                    squares += row * row.transpose();
                }
            }
            if null_space(squares).is_empty() {
                continue;
            }
            // A finite turn changes the work of a force unless it is about that force's direction.
            let mut last = DVec3::ZERO;
            for way in piece.iter().filter(|_| rotates).filter_map(|&node| forces[node].try_normalize()) {
                if !way.abs_diff_eq(std::mem::replace(&mut last, way), 1e-12) {
                    for across in DVec3::AXES.map(|axis| way.cross(axis)) {
                        let row = Vector6::new(0.0, 0.0, 0.0, across.x, across.y, across.z);
                        squares += row * row.transpose();
                    }
                }
            }

            let inner = |a: &[DVec3], b: &[DVec3]| -> f64 {
                piece.iter().zip(a).zip(b).map(|((&node, a), b)| scales[node].mass * a.dot(*b)).sum()
            };
            let first = modes.len();
            for twist in null_space(squares) {
                let [slide, turn] = [0, 3].map(|start| DVec3::from_slice(&twist.as_slice()[start..]));
                let velocity =
                    |&node: &usize| DVec3::select(is_held[node].into(), DVec3::ZERO, slide + turn.cross(arm(node)));
                let mut velocities: Vec<DVec3> = piece.iter().map(velocity).collect();
                for earlier in &modes[first..] {
                    let share = inner(&earlier.velocities, &velocities);
                    velocities.iter_mut().zip(&earlier.velocities).for_each(|(own, other)| *own -= share * *other);
                }
                let norm = inner(&velocities, &velocities).sqrt();
                velocities.iter_mut().for_each(|velocity| *velocity /= norm);

                let work: f64 =
                    piece.iter().zip(&velocities).map(|(&node, velocity)| forces[node].dot(*velocity)).sum();
                let load: f64 = piece.iter().map(|&node| forces[node].length()).sum();
                let is_loaded = work.abs() > 1e-7 * crate::linalg::vector::max_norm(&velocities) * load;
                modes.push(Mode { piece: index, velocities, is_loaded });
            }
        }
        Self(modes)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether the loads do work on one of them, so that the problem has no answer.
    pub fn is_loaded(&self) -> bool {
        self.0.iter().any(|mode| mode.is_loaded)
    }

    /// For each, a node that it moves, and whether it is loaded.
    pub fn iter<'a>(&'a self, objective: &'a Objective) -> impl Iterator<Item = (usize, bool)> {
        self.0.iter().map(|mode| (objective.nodes.pieces[mode.piece][0], mode.is_loaded))
    }

    /// One (node, axis) for each, which between them stop them all: Gaussian elimination's pivots.
    pub(super) fn anchors(&self, objective: &Objective) -> Vec<(usize, usize)> {
        let mut anchors = Vec::new();
        for modes in self.0.chunk_by(|a, b| a.piece == b.piece) {
            let piece = &objective.nodes.pieces[modes[0].piece];
            let flat = |mode: &Mode| bytemuck::cast_slice::<_, f64>(&mode.velocities).to_vec();
            let mut rows: Vec<Vec<f64>> = modes.iter().map(flat).collect();
            while let Some(row) = rows.pop() {
                let pivot = (0..row.len()).max_by(|&a, &b| row[a].abs().total_cmp(&row[b].abs())).unwrap_or(0);
                anchors.push((piece[pivot / 3], pivot % 3));
                for other in &mut rows {
                    let share = other[pivot] / row[pivot];
                    other.iter_mut().zip(&row).for_each(|(entry, own)| *entry -= share * own);
                }
            }
        }
        anchors
    }

    /// Takes them out of a displacement.
    pub(super) fn remove_from_step(&self, objective: &Objective, step: &mut [DVec3]) {
        self.remove(objective, step, |mass| mass, |_| 1.0);
    }

    /// The transpose: takes out of a force the part that would drive them.
    pub(super) fn remove_from_force(&self, objective: &Objective, force: &mut [DVec3]) {
        self.remove(objective, force, |_| 1.0, |mass| mass);
    }

    /// vector -= (left V) (right V)^T vector, where the weights are functions of a node's mass.
    fn remove(&self, objective: &Objective, vector: &mut [DVec3], right: fn(f64) -> f64, left: fn(f64) -> f64) {
        let mass = |node: usize| objective.scales()[node].mass;
        for mode in &self.0 {
            let entries = || objective.nodes.pieces[mode.piece].iter().zip(&mode.velocities);
            let share: f64 = entries().map(|(&node, velocity)| right(mass(node)) * velocity.dot(vector[node])).sum();
            entries().for_each(|(&node, velocity)| vector[node] -= left(mass(node)) * share * *velocity);
        }
    }
}
