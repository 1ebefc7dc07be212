//! The forces of the springs that one plane owns, each computed once.
//!
//! A vector of slots is a row of cells. Their 13 springs are summed in registers onto the 8 corners, the corners one
//! slot further on are shifted by a lane, and four rows of forces are added to memory.

use super::blocks::{self, Block};
use super::layout::Occupancy;
use super::shape::GridF32;
use super::vectors::{Floats, Vector, dot, shifted_up, splat, width};
use crate::linalg::mat3::three;
use crate::spring::points::{SIDE, VELOCITY};
use fearless_simd::prelude::*;

/// Added to a squared length, so that a spring crushed to nothing keeps one.
const CRUSHED: f32 = 1e-12;

/// The states of one plane and of the next if there is one, and what is in the first.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub near: &'a [Block<SIDE>],
    pub far: Option<&'a [Block<SIDE>]>,
    pub occupancy: &'a Occupancy,
}

/// The corners of a layer's cells.
pub struct Corners<'a> {
    planes: [&'a [Block<SIDE>]; 2],
    weights: &'a [Block<8>],
    row: usize,
}

impl<'a> Corners<'a> {
    #[inline(always)]
    pub fn of(layer: Layer<'a>, shape: &GridF32) -> Self {
        let count = layer.near.len();
        // The last plane stands in for the next, to which its springs have no weight.
        let planes = [layer.near, &layer.far.unwrap_or(layer.near)[..count]];
        Self { planes, weights: &layer.occupancy.weights[..count], row: shape.row }
    }

    #[inline(always)]
    pub fn weight<S: Simd>(&self, simd: S, at: usize, class: usize) -> Floats<S> {
        blocks::read(simd, self.weights, class, at, false)
    }

    /// The three runs from `run` on, at one corner of the cells that start at `at`.
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, at: usize, corner: usize, run: usize) -> Vector<S> {
        let at = at + (corner >> 1 & 1) * self.row;
        three!(axis => blocks::read(simd, self.planes[corner >> 2], run + axis, at, corner & 1 == 1))
    }

    #[inline(always)]
    pub fn difference<S: Simd>(&self, simd: S, at: usize, from: usize, to: usize, run: usize) -> Vector<S> {
        let (from, to) = (self.vector(simd, at, from, run), self.vector(simd, at, to, run));
        three!(axis => to[axis] - from[axis])
    }

    /// A spring's vector d, and the factor that makes it the force w ((|d| - L) + damping dv.n) n on `from`.
    /// See [`Step::fine`](crate::spring::step::Step::fine). Either way it takes one root and one division.
    #[inline(always)]
    fn spring<S: Simd, const FINE: bool>(
        &self,
        simd: S,
        shape: &GridF32,
        damping: f32,
        at: usize,
        from: usize,
        to: usize,
    ) -> (Vector<S>, Floats<S>) {
        let class = from | to;
        let weight = self.weight(simd, at, class);
        let dv = self.difference(simd, at, from, to, VELOCITY);
        if FINE {
            // |d| - L = q / (|d| + L)
            let (d, q) = shape.stretch::<S>(from, to, self.difference(simd, at, from, to, 0));
            let square = q + shape.squares[class];
            let length = square.sqrt();
            let sum = length + shape.lengths[class];
            return (d, q.mul_add(length, dot::<S>(dv, d) * damping * sum) * weight / (square * sum));
        }
        let (start, end) = (self.vector(simd, at, from, 0), self.vector(simd, at, to, 0));
        let start = three!(axis => shape.plus_rest::<S>(0, from, axis, start[axis]));
        let d = three!(axis => shape.plus_rest::<S>(0, to, axis, end[axis]) - start[axis]);
        let square = d[0].mul_add(d[0], d[1].mul_add(d[1], d[2].mul_add(d[2], CRUSHED)));
        let elastic = square.sqrt().mul_add(-shape.lengths[class], square);
        (d, dot::<S>(dv, d).mul_add(damping, elastic) * (weight / square))
    }
}

/// Adds the forces of a layer's springs, over ks, to `near` and `far`.
#[inline(always)]
pub fn add_forces<S: Simd, const FINE: bool>(
    simd: S,
    shape: &GridF32,
    damping: f32,
    layer: Layer,
    near: &mut [Block<3>],
    far: &mut [Block<3>],
) {
    let shape = *shape;
    let corners = Corners::of(layer, &shape);
    let (near, far) = (&mut near[..layer.near.len()], &mut far[..layer.near.len()]);
    let zero = [splat(simd, 0.0); 3];
    for span in &layer.occupancy.spans {
        let mut carried = [zero; 4];
        for at in (span.start..span.end.min(shape.plane)).step_by(width::<S>()) {
            let mut forces = [zero; 8];
            macro_rules! springs {
                ($(($from:literal, $to:literal)),*) => {$({
                    let (d, pull) = corners.spring::<S, FINE>(simd, &shape, damping, at, $from, $to);
                    forces[$from] = three!(axis => pull.mul_add(d[axis], forces[$from][axis]));
                    forces[$to] = three!(axis => (-pull).mul_add(d[axis], forces[$to][axis]));
                })*};
            }
            macro_rules! deposit {
                ($corner:literal, $runs:ident, $at:expr) => {
                    for axis in 0..3 {
                        let next = shifted_up::<S>(carried[$corner / 2][axis], forces[$corner + 1][axis]);
                        blocks::add(simd, $runs, axis, $at, false, forces[$corner][axis] + next);
                    }
                    carried[$corner / 2] = forces[$corner + 1];
                };
            }
            // Each row of corners is finished before the next is begun, which leaves the least to keep in registers.
            if at + shape.row < shape.plane {
                springs!((0, 6), (0, 7), (1, 6));
                deposit!(6, far, at + shape.row);
                springs!((0, 2), (0, 3), (1, 2), (2, 4), (2, 5), (3, 4));
                deposit!(2, near, at + shape.row);
            }
            springs!((0, 4), (0, 5), (1, 4));
            deposit!(4, far, at);
            springs!((0, 1));
            deposit!(0, near, at);
        }
    }
}
