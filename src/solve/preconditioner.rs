//! A factor of the Hessian at some earlier displacement, turned node by node to follow the body since.

use super::diagonal_correction::{Correcting, DiagonalCorrection, spring_traces};
use super::nodes::Nodes;
use super::objective::Objective;
use super::rigid_modes::RigidModes;
use super::term::Signature;
use crate::linalg::mat3::matrix;
use crate::linalg::svd::Svd;
use crate::linalg::vector::scale;
use crate::linalg::{Accuracy, Inverse, Middle, Precision, Purpose};
use crate::mesh::outer;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use std::sync::Arc;

/// The shares of the negative modes to take out, in the order tried, when the Hessian is indefinite.
const FILTERS: [f64; 4] = [0.0, 0.1, 0.4, 1.0];

/// Shares of a node's stiffness that are added to its diagonal. The first lets a hinge through, and the others are the
/// last resort.
const SHIFTS: [f64; 4] = [1e-13, 1e-10, 1e-7, 1e-4];

/// In time steps, the turns are kept until the body has bent by this share of its size.
const UNFOLLOWED: f64 = 0.02;

/// How closely the answer to a shift of the constraints is found. It is only a prediction.
const OF_SHIFT: Accuracy = Accuracy::Within(0.05);

const LANES: usize = 8;

/// Fewer nodes than this are not worth turning on another thread.
const GRAIN: usize = 4096;

#[derive(Clone)]
pub struct Preconditioner {
    inverse: Inverse,
    /// Of the Hessian that was factorised. `None` until there is a factor.
    pub(super) signature: Option<Signature>,
    /// By how much the Hessian has grown since, as a whole.
    pub(super) growth: f64,
    /// An index into `FILTERS`.
    filter: usize,
    /// Where the Hessian was taken.
    origin: Arc<[DVec3]>,
    turns: Arc<Turns>,
    /// Each node's stiffness from the springs in the factor.
    pub(super) springs: Vec<f64>,
    pub(super) correcting: Correcting,
    pub(super) modes: RigidModes,
    /// The springs that stop those in the matrix: each one's node, and its stiffness along the axes.
    anchors: Vec<(usize, DVec3)>,
    /// It becomes `Double` once `Single` has proved too coarse.
    pub precision: Precision,
    pub purpose: Purpose,
}

/// How the body has turned since the Hessian was taken.
#[derive(Default)]
struct Turns {
    /// For each node, or empty.
    rotations: Vec<DMat3>,
    /// Where those were found, and the RMS strain of the edges there.
    u: Vec<DVec3>,
    strain: f64,
}

impl Turns {
    /// And multiplies by `factor`.
    fn apply(&self, vector: &mut [DVec3], factor: f64) {
        if self.rotations.is_empty() {
            return scale(vector, factor);
        }
        vector
            .par_iter_mut()
            .zip(&self.rotations)
            .with_min_len(GRAIN)
            .for_each(|(entry, turn)| *entry = *turn * *entry * factor);
    }

    fn undo(&self, vector: &mut [DVec3]) {
        vector
            .par_iter_mut()
            .zip(&self.rotations)
            .with_min_len(GRAIN)
            .for_each(|(entry, turn)| *entry = turn.transpose() * *entry);
    }
}

impl Preconditioner {
    pub fn new(nodes: &Nodes, precision: Precision, purpose: Purpose) -> Self {
        Self {
            inverse: Inverse::new(nodes.plan.clone()),
            signature: None,
            growth: 1.0,
            filter: 0,
            origin: Arc::default(),
            turns: Arc::default(),
            springs: Vec::new(),
            correcting: Correcting::None,
            modes: RigidModes::default(),
            anchors: Vec::new(),
            precision,
            purpose,
        }
    }

    /// Whether the factor is of the Hessian itself, which proves that definite at the time.
    pub fn is_exact(&self) -> bool {
        self.filter == 0
    }

    pub(super) fn inverse(&self) -> &Inverse {
        &self.inverse
    }

    /// Whether it was made with the springs as they are at `u`.
    pub(super) fn has_springs_of(&self, objective: &Objective, u: &[DVec3]) -> bool {
        self.springs == spring_traces(objective, u)
    }

    /// The memory that a clone keeps alive.
    pub(super) fn bytes(&self) -> usize {
        self.inverse.bytes() + 2 * size_of_val(&*self.origin) + size_of_val(self.turns.rotations.as_slice())
    }

    /// Factorises at `u`, filtering as little as will do. Unless `insist`ed on, the exact Hessian is not tried
    /// while the last one was far from definite. Returns false if nothing could be factorised.
    pub fn refresh(&mut self, objective: &Objective, u: &[DVec3], insist: bool) -> bool {
        self.modes = RigidModes::find(objective, u);
        self.origin = u.into();
        self.turns = Arc::new(Turns { u: u.to_vec(), ..Turns::default() });
        self.springs = if self.correcting == Correcting::All { Vec::new() } else { spring_traces(objective, u) };
        self.growth = 1.0;
        self.signature = self.factorise(objective, u, insist).then(|| objective.signature());
        self.signature.is_some()
    }

    fn factorise(&mut self, objective: &Objective, u: &[DVec3], insist: bool) -> bool {
        let scales = objective.scales();
        let scale = u.len() as f64 / scales.iter().map(|scale| scale.diagonal()).sum::<f64>();
        let anchor = |(node, axis): (usize, usize)| (node, DVec3::AXES[axis] * scales[node].stiffness);
        self.anchors = self.modes.anchors(objective).into_iter().map(anchor).collect();
        let was_exact = self.is_exact();
        let resume = self.filter.saturating_sub(1);
        let last = if objective.rotates() { FILTERS.len() - 1 } else { 0 };
        for filter in (0..=last).filter(|&filter| filter >= resume.min(last) || (filter == 0 && insist)) {
            self.filter = filter;
            let matrix = self.inverse.cleared_matrix();
            objective.add_hessian(u, FILTERS[filter], self.correcting != Correcting::All, matrix);
            for &(node, stiffness) in &self.anchors {
                matrix.starting_at(0).add_to_diagonal(node, stiffness);
            }
            if self.precision == Precision::Single && self.inverse.factorise(scale, Precision::Single, self.purpose) {
                return true;
            }
            // Single precision cannot tell an indefinite matrix from an ill-conditioned one.
            if self.precision == Precision::Double || filter == last || (filter == 0 && (was_exact || insist)) {
                for shift in if filter == last { &SHIFTS[..] } else { &SHIFTS[..1] } {
                    let mut matrix = self.inverse.matrix_mut().starting_at(0);
                    for (node, scale) in scales.iter().enumerate() {
                        matrix.add_to_diagonal(node, DVec3::splat(shift * scale.stiffness));
                    }
                    if self.inverse.factorise(scale, Precision::Double, self.purpose) {
                        self.precision = Precision::Double;
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Turns the factor to suit `u` (Courtecuisse et al. 2010). Returns the RMS strain of the edges since it was made.
    pub(super) fn follow(&mut self, objective: &Objective, u: &[DVec3]) -> f64 {
        let nodes = &objective.nodes;
        // In a time step, most of the way since the last call is a shift, which turns nothing.
        let is_bent = |piece: &[usize]| {
            let moved = |node: usize| u[node] - self.turns.u[node];
            let shift = moved(piece[0]);
            let most = (UNFOLLOWED * nodes.size).powi(2);
            piece.iter().any(|&node| moved(node).distance_squared(shift) >= most)
        };
        if self.correcting != Correcting::None && !objective.rotating_pieces().any(is_bent) {
            return self.turns.strain;
        }
        let mut rotations = vec![DMat3::ZERO; u.len()];
        let mut strain = 0.0;
        let mut edges = 0.0;
        for (a, b) in nodes.edges() {
            let rest = nodes.rest[a] - nodes.rest[b];
            let then = rest + self.origin[a] - self.origin[b];
            let now = rest + u[a] - u[b];
            let weight = 1.0 / then.length_squared().max(rest.length_squared());
            let spread = outer(now, then * weight);
            rotations[a] += spread;
            rotations[b] += spread;
            strain += ((now.length_squared() - then.length_squared()) * weight / 2.0).powi(2);
            edges += 1.0;
        }
        for &Middle { node, ends: [a, b], .. } in &nodes.plan.middles {
            rotations[node as usize] = rotations[a as usize] + rotations[b as usize];
        }
        let planar = nodes.dimension() == 2;
        rotations
            .par_chunks_mut(64 * LANES)
            .with_min_len(2)
            .for_each(|some| dispatch!(Level::new(), simd => keep_rotations(simd, planar, some)));
        for piece in nodes.pieces.iter().filter(|piece| !objective.scales()[piece[0]].rotates) {
            piece.iter().for_each(|&node| rotations[node] = DMat3::IDENTITY);
        }
        // A constraint's own stiffness must not turn, unless it is the same in all directions.
        for held in objective.constraints.chunk_by(|a, b| a.node == b.node) {
            if held.len() < nodes.dimension() || held.iter().any(|axis| axis.stiffness != held[0].stiffness) {
                rotations[held[0].node] = DMat3::IDENTITY;
            }
        }
        self.turns = Arc::new(Turns { rotations, u: u.to_vec(), strain: (strain / edges).sqrt() });
        self.turns.strain
    }

    /// The displacement that answers `force`. It leaves exactly held directions and rigid modes alone.
    pub fn solve(&mut self, objective: &Objective, force: Vec<DVec3>, accuracy: Accuracy) -> Vec<DVec3> {
        self.turned(objective, force, |inverse, force| inverse.solve(force, accuracy))
    }

    /// The force that `shape` answers.
    pub(super) fn times(&self, objective: &Objective, shape: &[DVec3]) -> Vec<DVec3> {
        let mut shape = shape.to_vec();
        self.turns.undo(&mut shape);
        let mut force = self.inverse.times(&shape);
        self.anchors.iter().for_each(|&(node, stiffness)| force[node] -= stiffness * shape[node]);
        self.turns.apply(&mut force, self.growth);
        objective.project(&mut force);
        force
    }

    /// Takes `force` to the frame of the factor, and what `solve` makes of it back again.
    fn turned(
        &mut self,
        objective: &Objective,
        mut force: Vec<DVec3>,
        solve: impl FnOnce(&mut Inverse, &mut Vec<DVec3>),
    ) -> Vec<DVec3> {
        self.modes.remove_from_force(objective, &mut force);
        self.turns.undo(&mut force);
        solve(&mut self.inverse, &mut force);
        self.turns.apply(&mut force, self.growth.recip());
        objective.project(&mut force);
        self.modes.remove_from_step(objective, &mut force);
        force
    }

    /// The same with the springs that have closed at `u` since it was made.
    pub(super) fn solve_at(
        &mut self,
        objective: &Objective,
        u: &[DVec3],
        force: Vec<DVec3>,
        accuracy: Accuracy,
    ) -> Vec<DVec3> {
        let correction = match self.correcting {
            Correcting::None => DiagonalCorrection::default(),
            _ => DiagonalCorrection::new(objective, u, &self.springs),
        };
        let mut answer = correction.around(force, |force| self.solve(objective, force, accuracy));
        objective.project(&mut answer);
        answer
    }

    /// The displacement that answers a `shift` of each constraint's target.
    pub(super) fn solve_for_shift(&mut self, objective: &Objective, shift: &[f64]) -> Vec<DVec3> {
        let coefficients = &self.signature.as_ref().expect("a factor is made before the first solve").coefficients;
        let in_factor = &coefficients[coefficients.len() - shift.len()..];
        let mut force = vec![DVec3::ZERO; objective.nodes.count()];
        for ((held, stiffness), shift) in objective.constraints.iter().zip(in_factor).zip(shift) {
            force[held.node][held.axis] = self.growth * stiffness * shift;
        }
        self.turned(objective, force, |inverse, force| inverse.solve_for_pull(force, OF_SHIFT))
    }
}

/// Replaces each matrix by the rotation of its polar decomposition.
#[inline(always)]
fn keep_rotations<S: Simd>(simd: S, planar: bool, matrices: &mut [DMat3]) {
    for some in matrices.chunks_mut(LANES) {
        let mut entries = [[0.0; LANES]; 9];
        for (lane, matrix) in some.iter().enumerate() {
            for (entry, value) in entries.iter_mut().zip(matrix.to_cols_array()) {
                entry[lane] = value;
            }
        }
        let svd = Svd::new(&matrix!(i, j => f64x8::load_array(simd, entries[3 * j + i])), planar);
        let rotation = svd.u.times_transposed(&svd.v);
        for (lane, matrix) in some.iter_mut().enumerate() {
            *matrix = DMat3::from_cols_array_2d(&matrix!(j, i => rotation[i][j][lane]).0);
        }
    }
}
