//! The Cholesky factor of a [`BlockMatrix`]. It owns the permutation, and follows the matrix beyond its pattern.

use super::analysis::Analysis;
use super::matrix::{Block, BlockMatrix};
use super::multifrontal::Multifrontal;
use super::precision::Scalar;
use glam::DVec3;
use std::sync::Arc;

/// Blocks outside the pattern keep their places until there are this many times as many as are in use.
const SPARE_BLOCKS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    /// Computed in `f32`, and kept in 16 bits.
    Single,
    Double,
}

/// A clone shares the matrix and leaves the factor behind. It makes the very same one again if it has to solve.
pub struct Cholesky {
    /// Of the pattern alone, and of the pattern with `extra`.
    base: Arc<Analysis>,
    analysis: Arc<Analysis>,
    extra: Arc<[[u32; 2]]>,
    matrix: Arc<BlockMatrix>,
    scale: f64,
    precision: Precision,
    factor: Option<Factor>,
}

enum Factor {
    Single(Multifrontal<f32>),
    Double(Multifrontal<f64>),
}

impl Clone for Cholesky {
    fn clone(&self) -> Self {
        let (base, analysis) = (self.base.clone(), self.analysis.clone());
        Self { base, analysis, extra: self.extra.clone(), matrix: self.matrix.clone(), factor: None, ..*self }
    }
}

impl Cholesky {
    /// `analysis` is of the pattern of `matrix`. Nothing is factorised yet.
    pub fn new(matrix: BlockMatrix, analysis: Arc<Analysis>) -> Self {
        Self {
            base: analysis.clone(),
            analysis,
            extra: Arc::default(),
            matrix: Arc::new(matrix),
            scale: 1.0,
            precision: Precision::Single,
            factor: None,
        }
    }

    /// The matrix, all zeros.
    pub fn cleared_matrix(&mut self) -> &mut BlockMatrix {
        match Arc::get_mut(&mut self.matrix) {
            Some(matrix) => matrix.clear(),
            None => self.matrix = Arc::new(BlockMatrix::zeros(self.matrix.pattern.clone())),
        }
        self.matrix_mut()
    }

    /// After a change, [`Self::factorise`] must come before the next solve.
    pub fn matrix_mut(&mut self) -> &mut BlockMatrix {
        Arc::make_mut(&mut self.matrix)
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// The memory that a clone keeps alive.
    pub fn bytes(&self) -> usize {
        self.matrix.bytes()
    }

    /// Returns false, and leaves no usable factor, if the matrix is not positive definite. `scale` times the matrix
    /// must be in the range of `f32`.
    pub fn factorise(&mut self, scale: f64, precision: Precision) -> bool {
        if precision != self.precision {
            self.factor = None;
        }
        self.scale = scale;
        self.precision = precision;
        self.follow_pattern();
        let matrix = &*self.matrix;
        let extra: Vec<Block> = self.extra.iter().map(|at| matrix.extra.get(at).copied().unwrap_or_default()).collect();
        let block = |slot: usize| matrix.blocks.get(slot).unwrap_or_else(|| &extra[slot - matrix.blocks.len()]);
        let fresh = || match precision {
            Precision::Single => Factor::Single(Multifrontal::new(self.analysis.clone())),
            Precision::Double => Factor::Double(Multifrontal::new(self.analysis.clone())),
        };
        match self.factor.get_or_insert_with(fresh) {
            Factor::Single(factor) => factor.factorise(&block, scale),
            Factor::Double(factor) => factor.factorise(&block, scale),
        }
    }

    /// Analyses again if the matrix has a block with no place. The nodes of such blocks are eliminated last, as one
    /// more separator, so that the ordering of all the others still serves.
    fn follow_pattern(&mut self) {
        let needed = &self.matrix.extra;
        let is_wasteful = self.extra.len() > SPARE_BLOCKS * needed.len();
        if !is_wasteful && needed.keys().all(|at| self.extra.binary_search(at).is_ok()) {
            return;
        }
        let mut extra: Vec<[u32; 2]> = needed.keys().copied().collect();
        extra.extend(self.extra.iter().filter(|_| !is_wasteful));
        extra.sort_unstable();
        extra.dedup();
        self.analysis = self.base.clone();
        if !extra.is_empty() {
            let mut is_coupled = vec![false; self.base.order.len()];
            extra.as_flattened().iter().for_each(|&node| is_coupled[node as usize] = true);
            let mut order = self.base.order.clone();
            order.sort_by_key(|&node| is_coupled[node]);
            let entries = self.matrix.pattern.entries().chain(extra.iter().copied());
            self.analysis = Arc::new(Analysis::new(entries, &order, self.base.dimension));
        }
        self.extra = extra.into();
        self.factor = None;
    }

    /// Replaces b by Q A^-1 Q^T b. Q is block diagonal, and `forward` and `back` apply one node's block of Q^T and Q.
    pub fn solve(
        &mut self,
        vector: &mut [DVec3],
        forward: impl Fn(usize, DVec3) -> DVec3,
        back: impl Fn(usize, DVec3) -> DVec3,
    ) {
        if self.factor.is_none() {
            self.factorise(self.scale, self.precision);
        }
        let analysis = &*self.analysis;
        let scale = self.scale;
        match self.factor.as_mut().expect("it has just been made") {
            Factor::Single(factor) => solve_permuted(factor, analysis, scale, vector, forward, back),
            Factor::Double(factor) => solve_permuted(factor, analysis, scale, vector, forward, back),
        }
    }
}

fn solve_permuted<T: Scalar>(
    factor: &mut Multifrontal<T>,
    analysis: &Analysis,
    scale: f64,
    vector: &mut [DVec3],
    forward: impl Fn(usize, DVec3) -> DVec3,
    back: impl Fn(usize, DVec3) -> DVec3,
) {
    let dimension = analysis.dimension;
    let size = super::vector::max_norm(vector).max(f64::MIN_POSITIVE);
    let mut unknowns = vec![T::zeroed(); dimension * vector.len() + 1];
    let shrink = 1.0 / size;
    // In 2D each node's third entry is overwritten by the next node's first.
    for (rank, &node) in analysis.order.iter().enumerate() {
        let entry = forward(node, vector[node]) * shrink;
        unknowns[dimension * rank..][..3].copy_from_slice(&entry.to_array().map(T::narrowed));
    }
    factor.solve(&mut unknowns);
    for (rank, &node) in analysis.order.iter().enumerate() {
        let own = &unknowns[dimension * rank..][..3];
        let entry = DVec3::new(own[0].into(), own[1].into(), if dimension == 3 { own[2].into() } else { 0.0 });
        vector[node] = back(node, entry) * (size * scale);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{Pattern, adjacency, nested_dissection};
    use glam::DMat3;

    /// The graph of a grid with `side` nodes along each of `dimension` axes, in two copies that do not touch.
    fn two_grids(side: u32, dimension: usize) -> Cholesky {
        let count = side.pow(dimension as u32);
        let strides = (0..dimension as u32).map(|axis| side.pow(axis));
        let links = strides.flat_map(|stride| {
            (0..2 * count)
                .filter(move |node| node / stride % side + 1 < side)
                .flat_map(move |node| [node, node + stride])
        });
        let graph = adjacency(links, 2, 2 * count as usize);
        let pattern = Arc::new(Pattern::of(&graph));
        let analysis = Analysis::new(pattern.entries(), &nested_dissection(&graph), dimension);
        Cholesky::new(BlockMatrix::zeros(pattern), Arc::new(analysis))
    }

    /// Adds |u_a - B u_b|^2 / 2 for each pair, with a random B, and `shift` on the diagonal.
    fn assemble(factor: &mut Cholesky, further: &[(usize, usize)], shift: f64) {
        let pattern = factor.matrix.pattern.clone();
        let planar = factor.base.dimension == 2;
        let mut random = fastrand::Rng::with_seed(3);
        let mut matrix = factor.cleared_matrix().starting_at(0);
        for (a, b) in pattern.edges().chain(further.iter().copied()) {
            let is_unused = |entry: usize| planar && (entry % 3 == 2 || entry > 5);
            let mix = DMat3::from_cols_array(&std::array::from_fn(|k| if is_unused(k) { 0.0 } else { random.f64() }));
            matrix.add(a, a, DMat3::IDENTITY);
            matrix.add(a, b, -mix);
            matrix.add(b, b, mix.transpose() * mix);
        }
        (0..pattern.node_count()).for_each(|node| matrix.add_to_diagonal(node, DVec3::splat(shift)));
    }

    /// Of a solve for a known answer.
    fn error(factor: &mut Cholesky) -> f64 {
        let dimension = factor.base.dimension;
        let dense = factor.matrix.to_dense(factor.base.dimension);
        let answer = nalgebra::DVector::from_fn(dense.nrows(), |k, _| (k as f64).sin());
        let by_node = |flat: &[f64]| -> Vec<DVec3> {
            flat.chunks(dimension).map(|own| DVec3::new(own[0], own[1], own.get(2).map_or(0.0, |&z| z))).collect()
        };
        let mut vector = by_node((dense * &answer).as_slice());
        factor.solve(&mut vector, |_, entry| entry, |_, entry| entry);
        vector.iter().zip(by_node(answer.as_slice())).map(|(a, b)| a.distance(b)).fold(0.0, f64::max)
    }

    #[test]
    fn it_solves_what_the_dense_matrix_multiplies_as_blocks_come_and_go() {
        // The largest is enough for the strips and the threads.
        for (side, dimension) in [(2, 2), (17, 2), (10, 3)] {
            let mut factor = two_grids(side, dimension);
            let count = factor.base.order.len();
            let across = |step: usize| (0..count / 2).step_by(step).map(|node| (count - 1 - node, node)).collect();
            for further in [Vec::new(), across(7), across(3), across(50), Vec::new()] {
                for (precision, allowed) in [(Precision::Double, 1e-11), (Precision::Single, 2e-3)] {
                    assemble(&mut factor, &further, -10.0);
                    assert!(!factor.factorise(1.0, precision), "an indefinite matrix was taken");
                    assemble(&mut factor, &further, 0.5);
                    assert!(factor.factorise(0.25, precision));
                    assert!(error(&mut factor) < allowed, "{side} {precision:?} {}", further.len());
                    assert_eq!(error(&mut factor.clone()), error(&mut factor));
                }
            }
        }
    }
}
