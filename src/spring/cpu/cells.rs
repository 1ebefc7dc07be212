//! The resistance of a layer's cells to [compression](crate::spring::compression). Mirrored by
//! `shaders/spring_cell.wgsl`.

use super::blocks::{self, Block};
use super::shape::GridF32;
use super::springs::{Corners, Layer};
use super::vectors::{Floats, Vector, cross, dot, splat, width};
use crate::linalg::mat3::three;
use crate::spring::compression::{CRUSHED_AREA, ONSET};
use fearless_simd::prelude::*;

/// A vector of cells.
pub struct Cells<S: Simd> {
    /// The columns of the mean deformation gradient F, and of cof F.
    columns: [Vector<S>; 3],
    cofactors: [Vector<S>; 3],
    /// det F.
    pub volume: Floats<S>,
    /// |cof F|^2.
    square: Floats<S>,
}

impl<S: Simd> Cells<S> {
    /// Those that start at slot `at`, which is not in the last row.
    #[inline(always)]
    pub fn at(simd: S, shape: &GridF32, corners: &Corners, at: usize) -> Self {
        macro_rules! along_c {
            ($corner:literal) => {{
                let (low, high) = (corners.vector(simd, at, $corner, 0), corners.vector(simd, at, $corner + 1, 0));
                (three!(axis => high[axis] + low[axis]), three!(axis => high[axis] - low[axis]))
            }};
        }
        let ((s0, d0), (s2, d2), (s4, d4), (s6, d6)) = (along_c!(0), along_c!(2), along_c!(4), along_c!(6));
        let (rising, falling) = (three!(axis => s6[axis] - s0[axis]), three!(axis => s4[axis] - s2[axis]));
        let edges = [
            three!(axis => rising[axis] + falling[axis]),
            three!(axis => rising[axis] - falling[axis]),
            three!(axis => (d0[axis] + d2[axis]) + (d4[axis] + d6[axis])),
        ];
        let columns @ [a, b, c] = three!(column => three!(axis => {
            edges[column][axis].mul_add(shape.slopes[column], if axis == column { 1.0 } else { 0.0 })
        }));
        let cofactors @ [bc, ca, ab] = [cross::<S>(b, c), cross::<S>(c, a), cross::<S>(a, b)];
        let square = (dot::<S>(bc, bc) + dot::<S>(ca, ca)) + (dot::<S>(ab, ab) + CRUSHED_AREA as f32);
        Self { columns, cofactors, volume: dot::<S>(a, bc), square }
    }

    /// ONSET - s, or 0 where that is negative.
    #[inline(always)]
    pub fn shortfall(&self) -> Floats<S> {
        (-self.volume / self.square.sqrt() + ONSET as f32).max(0.0)
    }

    /// Minus the energy's derivative by each column of F, times `stiffness`.
    #[inline(always)]
    fn pushes(&self, stiffness: Floats<S>) -> [Vector<S>; 3] {
        let size = stiffness * self.shortfall() / self.square.sqrt();
        let ratio = self.volume / self.square;
        three!(column => {
            let (next, last) = ((column + 1) % 3, (column + 2) % 3);
            let first = cross::<S>(self.cofactors[next], self.columns[last]);
            let second = cross::<S>(self.columns[next], self.cofactors[last]);
            three!(axis => size * (self.cofactors[column][axis] - ratio * (first[axis] + second[axis])))
        })
    }
}

/// Adds the forces of a layer's cells, over ks, to `near` and `far`.
#[inline(always)]
pub fn add_forces<S: Simd>(simd: S, shape: &GridF32, layer: Layer, near: &mut [Block<3>], far: &mut [Block<3>]) {
    let shape = *shape;
    let corners = Corners::of(layer, &shape);
    for span in &layer.occupancy.spans {
        for at in (span.start..span.end.min(shape.plane - shape.row)).step_by(width::<S>()) {
            let cells = Cells::at(simd, &shape, &corners, at);
            let weight = corners.weight(simd, at, 7);
            let is_flattened = (cells.volume * cells.volume.abs()).simd_lt(cells.square * (ONSET * ONSET) as f32);
            if !(is_flattened & weight.simd_gt(0.0)).any_true() {
                continue;
            }
            let pushes = cells.pushes(is_flattened.select(weight * shape.cell_stiffness, splat(simd, 0.0)));
            for corner in 0..8 {
                let slopes =
                    three!(axis => if corner & 4 >> axis == 0 { -shape.slopes[axis] } else { shape.slopes[axis] });
                let sums = if corner < 4 { &mut *near } else { &mut *far };
                let row = (corner >> 1 & 1) * shape.row;
                let slopes = three!(column => splat(simd, slopes[column]));
                let force: Vector<S> = three!(axis => dot::<S>(three!(column => pushes[column][axis]), slopes));
                for (axis, force) in force.into_iter().enumerate() {
                    blocks::add(simd, sums, axis, at + row, corner & 1 == 1, force);
                }
            }
        }
    }
}
