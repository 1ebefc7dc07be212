//! Rigid motions that no hold resists and that leave the energy as it is.
//!
//! They make the Hessian singular. One spring for each makes it definite and carries no force, and taking them out
//! of every step keeps the body where it is.

use super::problem::Problem;
use glam::DVec3;
use nalgebra::{Matrix6, Vector6};

#[derive(Default)]
pub struct FreeMotions(Vec<Motion>);

/// One motion of one piece. Those of a piece are orthonormal in the lumped mass.
struct Motion {
    piece: usize,
    /// For each node of the piece.
    velocities: Vec<DVec3>,
}

/// The rigid velocity of an arm along an axis, as a row that multiplies (translation, rotation).
fn velocity_row(arm: DVec3, axis: usize) -> Vector6<f64> {
    let (along, about) = (DVec3::AXES[axis], arm.cross(DVec3::AXES[axis]));
    Vector6::new(along.x, along.y, along.z, about.x, about.y, about.z)
}

impl FreeMotions {
    /// Finds them at the displacement `u`.
    pub fn find(problem: &Problem, u: &[DVec3]) -> Self {
        if problem.inertia.is_some() {
            return Self::default();
        }
        let model = &problem.model;
        // A quadratic energy is unchanged by the small rotations of the rest shape, and by those alone.
        let turns = !problem.is_quadratic();
        let place = |node: usize| if turns { model.rest[node] + u[node] } else { model.rest[node] };
        let mut held_axes = vec![[false; 3]; u.len()];
        problem.held.iter().for_each(|held| held_axes[held.node][held.axis] = true);

        let mut motions = Vec::new();
        for (piece, nodes) in model.pieces.iter().enumerate() {
            let origin = place(nodes[0]);
            let size = nodes.iter().map(|&node| place(node).distance_squared(origin)).fold(0.0, f64::max).sqrt();
            let arm = |node: usize| (place(node) - origin) / size;
            // The null space of this sum of squares is what nothing objects to.
            let mut objections = Matrix6::zeros();
            let mut object = |row: Vector6<f64>| objections.ger(1.0, &row, &row, 1.0);
            for &node in nodes {
                (0..3).filter(|&axis| held_axes[node][axis]).for_each(|axis| object(velocity_row(arm(node), axis)));
            }
            if model.dimension() == 2 {
                [2, 3, 4].into_iter().for_each(|out_of_plane| object(Vector6::ith(out_of_plane, 1.0)));
            }
            if turns {
                // A finite turn changes the work of a force unless it is about that force's direction.
                let mut last = DVec3::ZERO;
                for way in nodes.iter().filter_map(|&node| problem.forces[node].try_normalize()) {
                    if !way.abs_diff_eq(std::mem::replace(&mut last, way), 1e-12) {
                        for across in DVec3::AXES.map(|axis| way.cross(axis)) {
                            object(Vector6::new(0.0, 0.0, 0.0, across.x, across.y, across.z));
                        }
                    }
                }
            }
            let eigen = objections.symmetric_eigen();
            let first = motions.len();
            for index in (0..6).filter(|&index| eigen.eigenvalues[index] <= 1e-13 * objections.trace()) {
                let twist = eigen.eigenvectors.column(index);
                let (slide, turn) =
                    (DVec3::new(twist[0], twist[1], twist[2]), DVec3::new(twist[3], twist[4], twist[5]));
                let velocity = |&node: &usize| {
                    let mut still = held_axes[node];
                    still[2] |= model.dimension() == 2;
                    DVec3::select(still.into(), DVec3::ZERO, slide + turn.cross(arm(node)))
                };
                let mut velocities: Vec<DVec3> = nodes.iter().map(velocity).collect();
                let inner = |a: &[DVec3], b: &[DVec3]| -> f64 {
                    nodes.iter().zip(a).zip(b).map(|((&node, a), b)| model.volumes[node] * a.dot(*b)).sum()
                };
                for Motion { velocities: earlier, .. } in &motions[first..] {
                    let share = inner(earlier, &velocities);
                    velocities.iter_mut().zip(earlier).for_each(|(own, other)| *own -= share * *other);
                }
                let norm = inner(&velocities, &velocities).sqrt();
                velocities.iter_mut().for_each(|velocity| *velocity /= norm);
                motions.push(Motion { piece, velocities });
            }
        }
        Self(motions)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether the loads do work on one of them, so that the problem has no answer.
    pub fn is_loaded(&self, problem: &Problem) -> bool {
        self.0.iter().any(|motion| {
            let pairs =
                || problem.model.pieces[motion.piece].iter().map(|&n| problem.forces[n]).zip(&motion.velocities);
            let work: f64 = pairs().map(|(force, velocity)| force.dot(*velocity)).sum();
            let speed = motion.velocities.iter().map(|velocity| velocity.length()).fold(0.0, f64::max);
            work.abs() > 1e-7 * speed * pairs().map(|(force, _)| force.length()).sum::<f64>()
        })
    }

    /// One (node, axis) for each motion, which between them stop them all: Gaussian elimination's pivots.
    pub fn anchors(&self, problem: &Problem) -> Vec<(usize, usize)> {
        let mut anchors = Vec::new();
        for motions in self.0.chunk_by(|a, b| a.piece == b.piece) {
            let nodes = &problem.model.pieces[motions[0].piece];
            let flat = |motion: &Motion| bytemuck::cast_slice::<_, f64>(&motion.velocities).to_vec();
            let mut rows: Vec<Vec<f64>> = motions.iter().map(flat).collect();
            while let Some(row) = rows.pop() {
                let pivot = (0..row.len()).max_by(|&a, &b| row[a].abs().total_cmp(&row[b].abs())).unwrap_or(0);
                anchors.push((nodes[pivot / 3], pivot % 3));
                for other in &mut rows {
                    let share = other[pivot] / row[pivot];
                    other.iter_mut().zip(&row).for_each(|(entry, own)| *entry -= share * own);
                }
            }
        }
        anchors
    }

    /// Takes the free motions out of a displacement.
    pub fn remove_from_step(&self, problem: &Problem, step: &mut [DVec3]) {
        self.remove(problem, step, |volume| (volume, 1.0));
    }

    /// The transpose: takes out of a force the part that would drive them.
    pub fn remove_from_force(&self, problem: &Problem, force: &mut [DVec3]) {
        self.remove(problem, force, |volume| (1.0, volume));
    }

    fn remove(&self, problem: &Problem, vector: &mut [DVec3], weights: impl Fn(f64) -> (f64, f64)) {
        for motion in &self.0 {
            let entries = || problem.model.pieces[motion.piece].iter().zip(&motion.velocities);
            let weights = |node: usize| weights(problem.model.volumes[node]);
            let share: f64 = entries().map(|(&node, velocity)| weights(node).0 * velocity.dot(vector[node])).sum();
            entries().for_each(|(&node, velocity)| vector[node] -= weights(node).1 * share * *velocity);
        }
    }
}
