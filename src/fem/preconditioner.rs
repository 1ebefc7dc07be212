//! A factor of the Hessian at some earlier displacement, turned node by node to follow the body since.

use super::chunk::LANES;
use super::free::FreeMotions;
use super::mask::{Mask, Masking};
use super::model::Model;
use super::problem::Problem;
use super::sparse::{Block, Factor, Scalar};
use crate::linalg::mat3::matrix;
use crate::linalg::svd::Svd;
use crate::mesh::{outer, trace};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::{DMat3, DVec3};
use rayon::prelude::*;

/// The shares of the elements' negative modes to take out, in the order tried, when the Hessian is indefinite.
const FILTERS: [f64; 4] = [0.0, 0.1, 0.4, 1.0];

/// In time steps, the turns are kept until the body has bent by this share of its diagonal.
const UNFOLLOWED: f64 = 0.02;

/// A factor serves for other moduli while the most and the least that one has grown are within this ratio.
const MOST_SPREAD: f64 = 1.5;

#[derive(Default)]
pub struct Preconditioner {
    factor: Option<Precision>,
    blocks: Vec<Block>,
    /// The matrix was multiplied by this, to bring it into the range of `f32`.
    scale: f64,
    /// The [`Problem::moduli`] that it stands for.
    moduli: Vec<f64>,
    /// An index into `FILTERS`.
    filter: usize,
    /// Where the Hessian was taken.
    origin: Vec<DVec3>,
    /// Each node's turn since then, or empty.
    turns: Vec<DMat3>,
    /// Where those were found, and the strain there.
    followed: (Vec<DVec3>, f64),
    /// The weight of the inertia and the rate of the viscosity in it, and each node's stiffness from contact.
    step_terms: (f64, f64),
    contact: Vec<f64>,
    pub masking: Masking,
    pub free: FreeMotions,
    /// Set once single precision has proved too coarse.
    pub needs_double: bool,
}

enum Precision {
    Single(Factor<f32>),
    Double(Factor<f64>),
}

impl Preconditioner {
    /// Whether the factor is of the Hessian itself, which proves that definite at the time.
    pub fn is_exact(&self) -> bool {
        self.filter == 0
    }

    /// The weight of the inertia in the factor, if there is one.
    pub fn inertia(&self) -> Option<f64> {
        self.factor.as_ref().map(|_| self.step_terms.0)
    }

    /// The factor by which the problem's inertia or viscosity differs most from its own.
    pub fn step_mismatch(&self, problem: &Problem) -> f64 {
        let ((weight, rate), (own_weight, own_rate)) = (problem.step_terms(), self.step_terms);
        let apart = |a: f64, b: f64| if a == b { 1.0 } else { (a / b).max(b / a) };
        apart(weight, own_weight).max(apart(1.0 + rate, 1.0 + own_rate))
    }

    /// Makes it stand for `problem`, which differs from the last in its moduli alone, if they have grown much alike.
    pub fn rescale(&mut self, problem: &Problem) -> bool {
        let moduli = problem.moduli();
        if moduli.is_empty() || moduli.len() != self.moduli.len() {
            return false;
        }
        let growths = || moduli.iter().zip(&self.moduli).map(|(now, then)| now / then);
        let (least, most) = (growths().fold(f64::INFINITY, f64::min), growths().fold(0.0, f64::max));
        // Nothing would ever renew the factor of a quadratic energy.
        let spread = if problem.is_quadratic() { 1.001 } else { MOST_SPREAD };
        let is_near = least > 0.0 && most <= spread * least;
        if is_near {
            let growth = (least * most).sqrt();
            self.scale /= growth;
            self.moduli.iter_mut().for_each(|modulus| *modulus *= growth);
        }
        is_near
    }

    /// What stands in for the contacts at `u` that it lacks.
    pub fn mask(&self, problem: &Problem, u: &[DVec3]) -> Mask {
        if self.masking == Masking::Never { Mask::default() } else { Mask::new(problem, u, &self.contact) }
    }

    /// Whether the contacts at `u` are so far from its own that a new factor, at `price` iterations, would pay.
    pub fn is_out_of_touch(&self, problem: &Problem, u: &[DVec3], price: usize) -> bool {
        if self.masking == Masking::Always {
            return false;
        }
        let now = contact_stiffness(problem, u);
        let (mut nodes, mut change, mut common) = (0.0, 0.0, 0.0);
        for node in 0..now.len().max(self.contact.len()) {
            let [is, was] = [&now, &self.contact].map(|list| list.get(node).copied().unwrap_or(0.0));
            nodes += ((is - was).abs() / (is.min(was) + 3.0 * problem.step_stiffness(node))).min(1.0);
            (change, common) = (change + (is - was).abs(), common + is.min(was));
        }
        // The softest motion of the whole body has only its inertia and its contacts to resist it.
        let inertia = problem.step_terms().0 * problem.total_mass();
        match self.masking {
            Masking::Changes => nodes > 2.0 && change > inertia + 2.0 * common,
            _ => nodes > price as f64 / 2.0 || (nodes > 0.5 && change > inertia),
        }
    }

    /// Factorises at `u`, filtering as little as will do. Unless `insist`ed on, the exact Hessian is not tried
    /// while the last one was far from definite. Returns false if nothing could be factorised.
    pub fn refresh(&mut self, problem: &Problem, u: &[DVec3], insist: bool) -> bool {
        self.free = FreeMotions::find(problem, u);
        (self.origin, self.moduli) = (u.to_vec(), problem.moduli());
        self.turns.clear();
        self.followed = (u.to_vec(), 0.0);
        self.scale = u.len() as f64 / (0..u.len()).map(|node| problem.step_stiffness(node)).sum::<f64>();
        (self.step_terms, self.masking) = (problem.step_terms(), Masking::of(problem));
        self.contact = if self.masking == Masking::Always { Vec::new() } else { contact_stiffness(problem, u) };
        let (was_exact, resume) = (self.is_exact(), self.filter.saturating_sub(1));
        let last = if problem.is_quadratic() { 0 } else { FILTERS.len() - 1 };
        for filter in (0..=last).filter(|&filter| filter >= resume.min(last) || (filter == 0 && insist)) {
            self.filter = filter;
            self.assemble(problem, u);
            if !self.needs_double && self.factorise::<false>(problem) {
                return true;
            }
            // Single precision cannot tell an indefinite matrix from an ill-conditioned one.
            if self.needs_double || filter == last || (filter == 0 && (was_exact || insist)) {
                // A trace of damping lets a hinge through; more is the last resort.
                for damping in if filter == last { &[1e-13, 1e-10, 1e-7, 1e-4][..] } else { &[1e-13] } {
                    (0..u.len()).for_each(|node| self.stiffen(problem, node, 0..3, damping * problem.stiffness(node)));
                    if self.factorise::<true>(problem) {
                        self.needs_double = true;
                        return true;
                    }
                }
            }
        }
        false
    }

    fn assemble(&mut self, problem: &Problem, u: &[DVec3]) {
        problem.model.hessian(&problem.material, u, self.step_terms.1, FILTERS[self.filter], &mut self.blocks);
        if self.step_terms.0 > 0.0 {
            (0..u.len()).for_each(|node| self.stiffen(problem, node, 0..3, self.step_terms.0 * problem.mass(node)));
        }
        let lower = &problem.model.analysis.lower;
        for (cushion, hessian) in problem.contact_hessians(u).filter(|_| self.masking != Masking::Always) {
            for (column, share) in problem.nodes_of(cushion) {
                for (row, other) in problem.nodes_of(cushion).filter(|(row, _)| *row >= column) {
                    let place = lower.major_offsets()[column] + lower.lane(column).partition_point(|&it| it < row);
                    let terms = (hessian * (share * other)).to_cols_array();
                    self.blocks[place].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
            }
        }
        for held in &problem.held {
            self.stiffen(problem, held.node, held.axis..held.axis + 1, held.stiffness);
        }
        for (node, axis) in self.free.anchors(problem) {
            self.stiffen(problem, node, axis..axis + 1, problem.stiffness(node));
        }
    }

    fn stiffen(&mut self, problem: &Problem, node: usize, axes: std::ops::Range<usize>, stiffness: f64) {
        let block = &mut self.blocks[problem.model.analysis.lower.major_offsets()[node]];
        axes.for_each(|axis| block[4 * axis] += stiffness);
    }

    fn factorise<const DOUBLE: bool>(&mut self, problem: &Problem) -> bool {
        let analysis = problem.model.analysis.clone();
        self.factor.take_if(|factor| matches!(factor, Precision::Double(_)) != DOUBLE);
        let fresh =
            || if DOUBLE { Precision::Double(Factor::new(analysis)) } else { Precision::Single(Factor::new(analysis)) };
        match self.factor.get_or_insert_with(fresh) {
            Precision::Single(factor) => factor.factorise(&self.blocks, self.scale),
            Precision::Double(factor) => factor.factorise(&self.blocks, self.scale),
        }
    }

    /// Turns the factor to suit `u` (Courtecuisse et al. 2010). Returns the RMS strain of the edges since it was made.
    pub fn follow(&mut self, problem: &Problem, u: &[DVec3]) -> f64 {
        let model = &problem.model;
        // In a time step, most of the way since the last call is a shift, which turns nothing.
        if self.masking != Masking::Never {
            let (then, strain) = (&self.followed.0, self.followed.1);
            let shift = u[0] - then[0];
            let bend = u.iter().zip(then).map(|(&now, &then)| (now - then).distance_squared(shift)).fold(0.0, f64::max);
            if bend.sqrt() < UNFOLLOWED * model.diagonal {
                return strain;
            }
        }
        let mut spreads = vec![DMat3::ZERO; u.len()];
        let (mut strain, mut edges) = (0.0, 0.0);
        for (a, b) in model.edges() {
            let rest = model.rest[a] - model.rest[b];
            let (then, now) = (rest + self.origin[a] - self.origin[b], rest + u[a] - u[b]);
            let weight = 1.0 / then.length_squared().max(rest.length_squared());
            let spread = outer(now, then * weight);
            spreads[a] += spread;
            spreads[b] += spread;
            strain += ((now.length_squared() - then.length_squared()) * weight / 2.0).powi(2);
            edges += 1.0;
        }
        spreads
            .par_chunks_mut(64 * LANES)
            .with_min_len(2)
            .for_each(|some| dispatch!(Level::new(), simd => keep_rotations(simd, model, some)));
        // The hold's own stiffness must not turn, unless it is the same in all directions.
        for node in problem.held.chunk_by(|a, b| a.node == b.node) {
            if node.len() < model.dimension() || node.iter().any(|held| held.stiffness != node[0].stiffness) {
                spreads[node[0].node] = DMat3::IDENTITY;
            }
        }
        self.turns = spreads;
        self.followed = (if self.masking != Masking::Never { u.to_vec() } else { Vec::new() }, (strain / edges).sqrt());
        self.followed.1
    }

    /// The displacement that answers `force`. It leaves exactly held directions and free motions alone.
    pub fn solve(&mut self, problem: &Problem, force: &[DVec3]) -> Vec<DVec3> {
        let mut vector = force.to_vec();
        self.free.remove_from_force(problem, &mut vector);
        let (dimension, turns, scale) = (problem.model.dimension(), &self.turns, self.scale);
        match self.factor.as_mut().expect("a factor is made before the first solve") {
            Precision::Single(factor) => solve_turned(factor, turns, dimension, scale, &mut vector),
            Precision::Double(factor) => solve_turned(factor, turns, dimension, scale, &mut vector),
        }
        problem.held.iter().filter(|held| held.exact).for_each(|held| vector[held.node][held.axis] = 0.0);
        self.free.remove_from_step(problem, &mut vector);
        vector
    }
}

/// The trace of what contact adds to each node's block, or nothing if there is no contact.
fn contact_stiffness(problem: &Problem, u: &[DVec3]) -> Vec<f64> {
    let mut traces = vec![0.0; if problem.touches.cushions.is_empty() { 0 } else { u.len() }];
    for (cushion, hessian) in problem.contact_hessians(u) {
        problem.nodes_of(cushion).for_each(|(node, share)| traces[node] += trace(hessian) * share * share);
    }
    traces
}

/// vector = scale R (L L^T)^-1 R^T vector
fn solve_turned<T: Scalar>(
    factor: &mut Factor<T>,
    turns: &[DMat3],
    dimension: usize,
    scale: f64,
    vector: &mut [DVec3],
) {
    let size = super::vector::longest(vector).max(f64::MIN_POSITIVE);
    let (mut unknowns, shrink) = (vec![T::zeroed(); dimension * vector.len() + 1], 1.0 / size);
    // In 2D each node's third entry is overwritten by the next node's first.
    for (node, force) in vector.iter().enumerate() {
        let force = turns.get(node).map_or(*force, |turn| turn.transpose() * *force) * shrink;
        unknowns[dimension * node..][..3].copy_from_slice(&force.to_array().map(T::narrowed));
    }
    factor.solve(&mut unknowns);
    for (node, answer) in vector.iter_mut().enumerate() {
        let own = &unknowns[dimension * node..][..3];
        let moved = DVec3::new(own[0].into(), own[1].into(), if dimension == 3 { own[2].into() } else { 0.0 });
        *answer = turns.get(node).map_or(moved, |turn| *turn * moved) * (size * scale);
    }
}

/// Replaces each matrix by the rotation of its polar decomposition.
#[inline(always)]
fn keep_rotations<S: Simd>(simd: S, model: &Model, matrices: &mut [DMat3]) {
    for some in matrices.chunks_mut(LANES) {
        let mut entries = [[0.0; LANES]; 9];
        for (lane, matrix) in some.iter().enumerate() {
            for (entry, value) in entries.iter_mut().zip(matrix.to_cols_array()) {
                entry[lane] = value;
            }
        }
        let svd = Svd::new(&matrix!(i, j => f64x8::load_array(simd, entries[3 * j + i])), model.dimension() == 2);
        let rotation = svd.u.times_transposed(&svd.v);
        for (lane, matrix) in some.iter_mut().enumerate() {
            *matrix = DMat3::from_cols_array_2d(&matrix!(j, i => rotation[i][j][lane]).0);
        }
    }
}
