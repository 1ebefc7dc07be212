//! A symmetric matrix of blocks, to any of which a term may add.

use super::pattern::Pattern;
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A 3 x 3 block by columns. A 2D matrix uses its upper left 2 x 2.
pub type Block = [f64; 9];

/// A product is summed from up to this many parts, of at least this many blocks, whatever the number of threads.
const PARTS: usize = 4;
const GRAIN: usize = 50_000;

/// The lower triangle.
#[derive(Clone)]
pub struct BlockMatrix {
    pub(super) pattern: Arc<Pattern>,
    /// One for each slot of the pattern.
    pub(super) blocks: Vec<Block>,
    /// The blocks outside the pattern, by [row, column].
    pub(super) extra: BTreeMap<[u32; 2], Block>,
}

/// The rows and columns from some node on, numbered from there.
pub struct Submatrix<'a> {
    matrix: &'a mut BlockMatrix,
    first: usize,
}

impl BlockMatrix {
    pub fn zeros(pattern: Arc<Pattern>) -> Self {
        Self { blocks: bytemuck::zeroed_vec(pattern.slot_count()), pattern, extra: BTreeMap::new() }
    }

    pub(super) fn clear(&mut self) {
        self.blocks.fill([0.0; 9]);
        self.extra.clear();
    }

    pub fn starting_at(&mut self, first: usize) -> Submatrix<'_> {
        Submatrix { matrix: self, first }
    }

    pub fn bytes(&self) -> usize {
        (self.blocks.len() + 2 * self.extra.len()) * size_of::<Block>()
    }

    pub(super) fn diagonal(&self, node: usize) -> DMat3 {
        DMat3::from_cols_array(&self.blocks[self.pattern.diagonal_slot(node)])
    }

    /// The blocks of the pattern from the diagonal down, with their rows.
    pub(super) fn column(&self, node: usize) -> impl Iterator<Item = (usize, &Block)> {
        let rows = self.pattern.column(node).iter().map(|&row| row as usize);
        rows.zip(&self.blocks[self.pattern.diagonal_slot(node)..])
    }

    pub(super) fn times(&self, vector: &[DVec3]) -> Vec<DVec3> {
        let count = (self.blocks.len() / GRAIN).clamp(1, PARTS);
        let part = |index: usize| {
            let mut product = vec![DVec3::ZERO; vector.len()];
            for node in index * vector.len() / count..(index + 1) * vector.len() / count {
                let (own, mut sum) = (vector[node], self.diagonal(node) * vector[node]);
                for (row, block) in self.column(node).skip(1) {
                    let block = DMat3::from_cols_array(block);
                    product[row] += block * own;
                    sum += block.transpose() * vector[row];
                }
                product[node] += sum;
            }
            product
        };
        let mut parts: Vec<_> = (0..count).into_par_iter().map(part).collect();
        let mut product = parts.swap_remove(0);
        parts.iter().for_each(|part| super::vector::add_scaled(&mut product, 1.0, part));
        for (&[row, column], block) in &self.extra {
            let block = DMat3::from_cols_array(block);
            product[row as usize] += block * vector[column as usize];
            product[column as usize] += block.transpose() * vector[row as usize];
        }
        product
    }

    /// With `dimension` rows for each node.
    #[cfg(test)]
    pub fn to_dense(&self, dimension: usize) -> nalgebra::DMatrix<f64> {
        let size = dimension * self.pattern.node_count();
        let mut dense = nalgebra::DMatrix::zeros(size, size);
        let extra = self.extra.iter().map(|(&place, block)| (place, block));
        for ([row, column], block) in self.pattern.entries().zip(&self.blocks).chain(extra) {
            for (i, j) in (0..dimension).flat_map(|i| (0..dimension).map(move |j| (i, j))) {
                let (row, column) = (dimension * row as usize + i, dimension * column as usize + j);
                dense[(row, column)] = block[3 * j + i];
                dense[(column, row)] = block[3 * j + i];
            }
        }
        dense
    }
}

impl Submatrix<'_> {
    /// Adds `block` at (row, column), and its transpose across the diagonal. The pattern need not have that place.
    pub fn add(&mut self, row: usize, column: usize, block: DMat3) {
        let block = if row < column { block.transpose() } else { block };
        let (row, column) = (self.first + row.max(column), self.first + row.min(column));
        let sum = match self.matrix.pattern.slot(row, column) {
            Some(slot) => &mut self.matrix.blocks[slot],
            None => self.matrix.extra.entry([row as u32, column as u32]).or_default(),
        };
        sum.iter_mut().zip(block.to_cols_array()).for_each(|(sum, term)| *sum += term);
    }

    pub fn add_to_diagonal(&mut self, node: usize, diagonal: DVec3) {
        let block = &mut self.matrix.blocks[self.matrix.pattern.diagonal_slot(self.first + node)];
        (0..3).for_each(|axis| block[4 * axis] += diagonal[axis]);
    }

    /// The blocks by slot, for the part of a block-diagonal pattern that starts here.
    pub fn slots(&mut self) -> &mut [Block] {
        &mut self.matrix.blocks[self.matrix.pattern.diagonal_slot(self.first)..]
    }
}
