//! Elements laid out for the kernels: in chunks for the threads, and in batches for the SIMD lanes.

use super::batch::{Batch, LANES, Padded, Shape};
use super::rule::Rule;
use crate::linalg::Pattern;
use crate::mesh::MOST_NODES;
use glam::{DMat3, DVec3};
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// Neighbouring cells of one material, with their own short lists of the nodes and matrix slots that they touch.
/// Chunks are of a fixed size, so sums do not depend on the thread count.
pub struct Chunk {
    /// 0 for the body's own material.
    pub region: u8,
    pub nodes: Vec<u32>,
    pub blocks: Vec<u32>,
    pub(super) rule: Arc<Rule>,
    pub(super) batches: Vec<Batch>,
    shapes: Vec<Shape>,
    /// For each cell and each pair of its nodes, twice the index of its block, plus 1 if that is the transpose.
    pub(super) slots: Vec<u16>,
}

impl Chunk {
    /// `cells` has the nodes of each. `shape(index, place)` gives [`shape_gradients`] at that place in one of them.
    pub fn new(
        pattern: &Pattern,
        region: u8,
        rule: Arc<Rule>,
        cells: &[[u32; MOST_NODES]],
        shape: impl Fn(usize, &[f64; 4]) -> ([DVec3; 3], f64),
    ) -> Self {
        let (mut nodes, mut blocks) =
            (Numbering::new(2 * cells.len()), Numbering::new(cells.len() * rule.pair_count() / 2));
        let (mut batches, mut shapes) = (Vec::new(), Vec::new());
        let mut slots = Vec::with_capacity(cells.len() * rule.pair_count());
        for (first, some) in (0..).step_by(LANES).zip(cells.chunks(LANES)) {
            let mut indices = [[0; LANES]; MOST_NODES];
            let mut own = vec![Shape::default(); rule.samples.len()];
            for (lane, cell) in some.iter().enumerate() {
                (0..rule.nodes).for_each(|node| indices[node][lane] = nodes.of(cell[node]));
                for (a, b) in rule.pairs().map(|(row, column)| (cell[row], cell[column])) {
                    slots.push(2 * blocks.of((a.max(b), a.min(b))) + u16::from(a < b));
                }
                for (own, sample) in own.iter_mut().zip(&rule.samples) {
                    let (gradients, volume) = shape(first + lane, &sample.place);
                    for (corner, gradient) in gradients.iter().enumerate() {
                        (0..3).for_each(|axis| own.gradients[axis][corner][lane] = gradient[axis]);
                    }
                    own.volumes[lane] = volume / rule.samples.len() as f64;
                }
            }
            let varies = own.iter().any(|shape| *shape != own[0]);
            batches.push(Batch { nodes: indices, first_shape: shapes.len() as u32, shape_stride: varies.into() });
            shapes.extend_from_slice(if varies { &own } else { &own[..1] });
        }
        let slot = |&(row, column): &(u32, u32)| {
            pattern.slot(row as usize, column as usize).expect("the nodes of a cell have blocks") as u32
        };
        Self { region, nodes: nodes.seen, blocks: blocks.seen.iter().map(slot).collect(), rule, batches, shapes, slots }
    }

    #[inline(always)]
    pub(super) fn shape(&self, batch: &Batch, sample: usize) -> &Shape {
        &self.shapes[batch.first_shape as usize + sample * batch.shape_stride as usize]
    }

    /// Its own nodes' part of a vector.
    pub(super) fn part_of(&self, vector: &[DVec3]) -> Vec<Padded> {
        self.nodes.iter().map(|&node| vector[node as usize].into()).collect()
    }
}

/// The gradients of the barycentric coordinates of corners 1 to 3, and the volume. A triangle has unit thickness.
pub fn shape_gradients(corners: [DVec3; 4], dimension: usize) -> ([DVec3; 3], f64) {
    let [a, b, c] = [1, 2, 3].map(|corner| corners[corner] - corners[0]);
    let edges = if dimension == 3 {
        DMat3::from_cols(a, b, c)
    } else {
        DMat3::from_cols(a.with_z(0.0), b.with_z(0.0), DVec3::Z)
    };
    let inverse = edges.inverse();
    let size = edges.determinant().abs();
    let last = if dimension == 3 { inverse.row(2) } else { DVec3::ZERO };
    ([inverse.row(0), inverse.row(1), last], size / if dimension == 3 { 6.0 } else { 2.0 })
}

/// Numbers things in the order of first sight.
struct Numbering<T> {
    numbers: HashMap<T, u16, foldhash::fast::FixedState>,
    seen: Vec<T>,
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn new(expected: usize) -> Self {
        Self { numbers: HashMap::with_capacity_and_hasher(expected, Default::default()), seen: Vec::new() }
    }

    fn of(&mut self, item: T) -> u16 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.seen.push(item);
            self.seen.len() as u16 - 1
        })
    }
}
