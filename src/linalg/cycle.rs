//! One cycle on two levels: a Gauss-Seidel sweep, the coarse level's factor, and a sweep back.
//!
//! With P the interpolation, the coarse matrix is P^T A P: for quadratic elements, that of the linear ones. The cycle
//! is the inverse of a symmetric matrix M that is nowhere softer than A, and is as stiff on all that P can represent.

use super::analysis::Analysis;
use super::cholesky::{Cholesky, Precision};
use super::matrix::{Block, BlockMatrix, Submatrix};
use super::plan::{CoarseLevel, Costs, Plan};
use super::smoother::{Layout, Smoother};
use super::vector::max_norm;
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// A clone leaves the numbers behind, as one of [`Cholesky`] does.
pub struct Cycle {
    plan: Arc<Plan>,
    coarse: Cholesky,
    smoother: Option<Smoother>,
    scale: f64,
}

impl Clone for Cycle {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), coarse: self.coarse.clone(), smoother: None, scale: self.scale }
    }
}

fn level(plan: &Plan) -> &CoarseLevel {
    plan.coarse.as_ref().expect("a cycle is made only with a coarse level")
}

impl Cycle {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { coarse: Cholesky::new(level(&plan).analysis.clone()), plan, smoother: None, scale: 1.0 }
    }

    pub fn costs(plan: &Plan) -> Costs {
        let (coarse, slots) = (Costs::of(&level(plan).analysis), plan.pattern.slot_count() as f64);
        Costs { factorisation: coarse.factorisation + 30.0 * slots, solve: coarse.solve + 3.0 * slots }
    }

    pub fn is_made(&self) -> bool {
        self.smoother.is_some()
    }

    /// Returns false if it finds that the matrix is not positive definite. True does not prove that it is.
    pub fn factorise(&mut self, matrix: &BlockMatrix, scale: f64, precision: Precision) -> bool {
        let level = level(&self.plan);
        let layout_for = |analysis: &Analysis| Arc::new(Layout::new(matrix, analysis, &level.parents));
        let old = self.smoother.take();
        let smoother = |layout| Smoother::new(layout, matrix, scale, self.plan.dimension, old);
        let mut factorise = || self.coarse.factorise(&restricted(matrix, level), scale, precision);
        // Blocks outside the pattern change the coarse level's tree, which the layout must then wait for.
        let (is_definite, smoother) = if matrix.extra.is_empty() {
            rayon::join(factorise, || smoother(level.layout.get_or_init(|| layout_for(&level.analysis)).clone()))
        } else {
            (factorise(), smoother(layout_for(self.coarse.analysis())))
        };
        self.scale = scale;
        self.smoother = smoother.filter(|_| is_definite);
        self.is_made()
    }

    /// Replaces b by M^-1 b.
    pub fn solve(&mut self, vector: &mut [DVec3]) {
        let level = level(&self.plan);
        let smoother = self.smoother.as_mut().expect("a cycle is made before it solves");
        let size = max_norm(vector).max(f64::MIN_POSITIVE);
        let mut coarse = vec![DVec3::ZERO; level.nodes.len()];
        smoother.begin(vector, 1.0 / size, |node, residual| restrict(level, node, residual, &mut coarse));
        self.coarse.solve(&mut coarse);
        let shrink = 1.0 / self.scale;
        smoother.finish(|node| interpolate(level, node, &coarse) * shrink, size * self.scale, vector);
    }

    /// The coarse level's own answer to a `force` that pulls through very stiff springs. Their nodes are first put where
    /// the diagonal says, since a factor of few digits cannot carry such a force to the others.
    pub fn coarse_answer(&mut self, matrix: &BlockMatrix, force: &[DVec3]) -> Vec<DVec3> {
        let level = level(&self.plan);
        let alone = |&node: &usize| {
            let block = matrix.diagonal(node);
            force[node]
                / DVec3::new(block.x_axis.x, block.y_axis.y, block.z_axis.z).max(DVec3::splat(f64::MIN_POSITIVE))
        };
        let placed: Vec<DVec3> = level.nodes.iter().map(alone).collect();
        let mut answer: Vec<DVec3> = (0..force.len()).map(|node| interpolate(level, node, &placed)).collect();
        let mut coarse = vec![DVec3::ZERO; placed.len()];
        for (node, taken) in matrix.times(&answer).into_iter().enumerate() {
            restrict(level, node, force[node] - taken, &mut coarse);
        }
        self.coarse.solve(&mut coarse);
        answer.iter_mut().enumerate().for_each(|(node, answer)| *answer += interpolate(level, node, &coarse));
        answer
    }
}

/// One node's row of P.
#[inline]
fn interpolate(level: &CoarseLevel, node: usize, coarse: &[DVec3]) -> DVec3 {
    let [a, b] = level.parents[node];
    coarse[a as usize].midpoint(coarse[b as usize])
}

/// Its transpose.
#[inline]
fn restrict(level: &CoarseLevel, node: usize, force: DVec3, coarse: &mut [DVec3]) {
    level.parents[node].into_iter().for_each(|parent| coarse[parent as usize] += force * 0.5);
}

/// P^T A P
fn restricted(matrix: &BlockMatrix, level: &CoarseLevel) -> BlockMatrix {
    let mut coarse = BlockMatrix::zeros(level.pattern.clone());
    let mut column = CoarseColumn { level, places: vec![0; level.nodes.len()], sums: Vec::new() };
    for node in 0..level.parents.len() {
        column.add(node, matrix.column(node), &mut coarse.starting_at(0));
    }
    for (&[row, node], block) in &matrix.extra {
        column.add(node as usize, std::iter::once((row as usize, block)), &mut coarse.starting_at(0));
    }
    coarse
}

/// A column of P^T times the lower triangle, whose diagonal counts half.
struct CoarseColumn<'a> {
    level: &'a CoarseLevel,
    /// For each coarse node, where it is in `sums`, if it is there at all.
    places: Vec<usize>,
    sums: Vec<(u32, DMat3)>,
}

impl CoarseColumn<'_> {
    fn add<'a>(&mut self, node: usize, blocks: impl Iterator<Item = (usize, &'a Block)>, coarse: &mut Submatrix) {
        for (row, block) in blocks {
            let block = DMat3::from_cols_array(block) * if row == node { 0.125 } else { 0.25 };
            for parent in self.level.parents[row] {
                let place = &mut self.places[parent as usize];
                match self.sums.get_mut(*place).filter(|sum| sum.0 == parent) {
                    Some(sum) => sum.1 += block,
                    None => {
                        *place = self.sums.len();
                        self.sums.push((parent, block));
                    }
                }
            }
        }
        for (row, sum) in self.sums.drain(..) {
            for column in self.level.parents[node] {
                coarse.add(row as usize, column as usize, if row == column { sum + sum.transpose() } else { sum });
            }
        }
    }
}
