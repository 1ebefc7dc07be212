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

/// A clone leaves the factor behind. Given the same matrix, it makes the very same one.
pub struct Cholesky {
    /// Of the pattern alone, and of the pattern with `extra`.
    base: Arc<Analysis>,
    analysis: Arc<Analysis>,
    extra: Arc<[[u32; 2]]>,
    scale: f64,
    factor: Option<Factor>,
}

enum Factor {
    Single(Multifrontal<f32>),
    Double(Multifrontal<f64>),
}

impl Clone for Cholesky {
    fn clone(&self) -> Self {
        let (base, analysis) = (self.base.clone(), self.analysis.clone());
        Self { base, analysis, extra: self.extra.clone(), factor: None, ..*self }
    }
}

impl Cholesky {
    /// `analysis` is of the matrix's pattern. Nothing is factorised yet.
    pub fn new(analysis: Arc<Analysis>) -> Self {
        Self { base: analysis.clone(), analysis, extra: Arc::default(), scale: 1.0, factor: None }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn is_made(&self) -> bool {
        self.factor.is_some()
    }

    /// Returns false, and leaves no usable factor, if the matrix is not positive definite. `scale` times the matrix
    /// must be in the range of `f32`.
    pub fn factorise(&mut self, matrix: &BlockMatrix, scale: f64, precision: Precision) -> bool {
        self.factor.take_if(|factor| matches!(factor, Factor::Single(_)) != (precision == Precision::Single));
        self.scale = scale;
        self.follow_pattern(matrix);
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
    fn follow_pattern(&mut self, matrix: &BlockMatrix) {
        let needed = &matrix.extra;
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
            let entries = matrix.pattern.entries().chain(extra.iter().copied());
            self.analysis = Arc::new(Analysis::new(entries, &order, self.base.dimension));
        }
        self.extra = extra.into();
        self.factor = None;
    }

    /// Replaces b by A^-1 b.
    pub fn solve(&mut self, vector: &mut [DVec3]) {
        match self.factor.as_mut().expect("a factor is made before it solves") {
            Factor::Single(factor) => solve_permuted(factor, &self.analysis, self.scale, vector),
            Factor::Double(factor) => solve_permuted(factor, &self.analysis, self.scale, vector),
        }
    }
}

fn solve_permuted<T: Scalar>(factor: &mut Multifrontal<T>, analysis: &Analysis, scale: f64, vector: &mut [DVec3]) {
    let dimension = analysis.dimension;
    let size = super::vector::max_norm(vector).max(f64::MIN_POSITIVE);
    let mut unknowns = vec![T::zeroed(); dimension * vector.len() + 1];
    let shrink = 1.0 / size;
    // In 2D each node's third entry is overwritten by the next node's first.
    for (rank, &node) in analysis.order.iter().enumerate() {
        let entry = vector[node] * shrink;
        unknowns[dimension * rank..][..3].copy_from_slice(&entry.to_array().map(T::narrowed));
    }
    factor.solve(&mut unknowns);
    for (rank, &node) in analysis.order.iter().enumerate() {
        let own = &unknowns[dimension * rank..][..3];
        let entry = DVec3::new(own[0].into(), own[1].into(), if dimension == 3 { own[2].into() } else { 0.0 });
        vector[node] = entry * (size * scale);
    }
}
