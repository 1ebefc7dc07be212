//! Dense LU with row pivoting in `f32`, a panel of columns at a time.
//!
//! faer factorises each panel, which is then packed in place for [`super::product`]. One thread works on each
//! column, so the factors do not depend on the thread count.

use super::product::{Columns, STRIP, Strip};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_inverse::{invert_unit_lower_triangular, invert_upper_triangular};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};
use memmap2::MmapMut;
use rayon::prelude::*;
use std::ops::Range;

/// Columns in a panel.
const PANEL: usize = 4 * STRIP;
/// Columns that one task updates.
const TASK: usize = 2 * STRIP;

/// A square matrix by columns, bordered by an identity up to a whole number of strips.
pub struct Matrix {
    memory: MmapMut,
    size: usize,
    /// From one column to the next: an odd number of cache lines, so that a row's entries fall in different sets.
    pub stride: usize,
}

impl Matrix {
    pub fn zeros(unknowns: usize) -> std::io::Result<Self> {
        let strips = unknowns.div_ceil(STRIP);
        let (size, stride) = (STRIP * strips, STRIP * (strips | 1));
        let memory = MmapMut::map_anon(size * stride * size_of::<f32>())?;
        // Only a hint. With small pages, first touching the memory costs as much as assembling the matrix.
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();
        let mut matrix = Self { memory, size, stride };
        (unknowns..size).for_each(|spare| matrix.entries_mut()[spare * stride + spare] = 1.0);
        Ok(matrix)
    }

    pub fn entries(&self) -> &[f32] {
        bytemuck::cast_slice(&self.memory)
    }

    pub fn entries_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.memory)
    }
}

/// What a factorised panel keeps beside its entries.
struct Panel {
    columns: Range<usize>,
    /// The rows of the whole matrix.
    height: usize,
    /// Its row permutation, as (to, from). Earlier panels keep their own order.
    moves: Vec<(usize, usize)>,
    /// One for each strip on the diagonal.
    inverses: Vec<Inverses>,
}

/// The inverses of the two triangles of a diagonal block.
struct Inverses {
    lower: [[f32; STRIP]; STRIP],
    upper: [[f32; STRIP]; STRIP],
}

/// A factorisation, which may be under way.
pub struct Lu {
    matrix: Matrix,
    panels: Vec<Panel>,
}

impl Lu {
    pub fn begin(matrix: Matrix) -> Self {
        Self { matrix, panels: Vec::new() }
    }

    pub fn stride(&self) -> usize {
        self.matrix.stride
    }

    fn columns_done(&self) -> usize {
        self.panels.last().map_or(0, |panel| panel.columns.end)
    }

    pub fn is_done(&self) -> bool {
        self.columns_done() == self.matrix.size
    }

    /// The share of the arithmetic that is done.
    pub fn progress(&self) -> f64 {
        1.0 - (1.0 - self.columns_done() as f64 / self.matrix.size as f64).powi(3)
    }

    /// Eliminates with the last factorised panel, and factorises the next while the others are still being updated.
    pub fn step(&mut self) {
        let size = self.matrix.size;
        let stride = self.matrix.stride;
        let start = self.columns_done();
        let (done, left) = self.matrix.entries_mut().split_at_mut(start * stride);
        let update = |entries: &mut [f32]| {
            if let Some(last) = self.panels.last() {
                last.eliminate(done, &mut Columns { entries, stride });
            }
        };
        let (next, later) = left.split_at_mut(left.len().min(PANEL * stride));
        let look_ahead = || {
            update(next);
            Panel::factorise(next, start, size, stride)
        };
        let (panel, ()) =
            rayon::join(look_ahead, || later.par_chunks_mut(TASK * stride).with_max_len(1).for_each(update));
        self.panels.push(panel);
    }

    /// Overwrites whole groups of right-hand sides, which lie by columns as the matrix does, with the solutions.
    pub fn solve(&self, entries: &mut [f32]) {
        let mut columns = Columns { entries, stride: self.stride() };
        self.panels.iter().for_each(|panel| panel.eliminate(self.matrix.entries(), &mut columns));
        self.panels.iter().rev().for_each(|panel| panel.substitute(self.matrix.entries(), &mut columns));
    }
}

impl Panel {
    /// Factorises the columns in `entries`, which begin at column `start`, and packs them in strips.
    fn factorise(entries: &mut [f32], start: usize, height: usize, stride: usize) -> Self {
        let width = entries.len() / stride;
        let rows = height - start;
        let mut copy = entries.to_vec();
        let mut lower = MatMut::from_column_major_slice_mut(&mut copy, stride, width).get_mut(start..height, ..);
        let (mut order, mut inverse) = (vec![0usize; rows], vec![0usize; rows]);
        let mut scratch = MemBuffer::new(lu_in_place_scratch::<usize, f32>(rows, width, Par::Seq, Default::default()));
        lu_in_place(
            lower.rb_mut(),
            &mut order,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        );
        let moves = (start..).zip(order).map(|(to, from)| (to, start + from)).filter(|(to, from)| to != from).collect();
        let inverses = (0..width)
            .step_by(STRIP)
            .map(|top| invert_triangles(lower.rb().submatrix(top, top, STRIP, STRIP)))
            .collect();
        for (strip, packed) in entries.as_chunks_mut::<STRIP>().0.chunks_exact_mut(width).enumerate() {
            for (packed, column) in packed.iter_mut().zip(copy.chunks_exact(stride)) {
                *packed = column.as_chunks().0[strip];
            }
        }
        Self { columns: start..start + width, height, moves, inverses }
    }

    /// Some of this panel's `columns`, in the strip of rows that starts at `top`.
    fn strip<'a>(&self, factors: &'a [f32], stride: usize, top: usize, columns: Range<usize>) -> &'a Strip {
        let strip = &factors[self.columns.start * stride + top * self.columns.len()..].as_chunks().0;
        &strip[columns.start - self.columns.start..columns.end - self.columns.start]
    }

    /// Applies its row moves, and the inverse of its part of the lower factor.
    fn eliminate(&self, factors: &[f32], sides: &mut Columns) {
        let mut lifted = Vec::with_capacity(self.moves.len());
        for column in sides.entries.chunks_exact_mut(sides.stride) {
            lifted.extend(self.moves.iter().map(|&(_, from)| column[from]));
            self.moves.iter().zip(lifted.drain(..)).for_each(|(&(to, _), value)| column[to] = value);
        }
        for top in (self.columns.start..self.height).step_by(STRIP) {
            self.solve_strip(factors, sides, top, self.columns.start..top.min(self.columns.end), |of| &of.lower);
        }
    }

    /// Applies the inverse of its part of the upper factor.
    fn substitute(&self, factors: &[f32], sides: &mut Columns) {
        let diagonal = self.columns.clone().step_by(STRIP).rev();
        for top in diagonal.chain((0..self.columns.start).step_by(STRIP)) {
            self.solve_strip(factors, sides, top, self.columns.start.max(top + STRIP)..self.columns.end, |of| {
                &of.upper
            });
        }
    }

    /// Subtracts the part of the `solved` rows from one strip. A strip on the diagonal is then solved with one of its
    /// triangles.
    fn solve_strip(
        &self,
        factors: &[f32],
        sides: &mut Columns,
        top: usize,
        solved: Range<usize>,
        triangle: impl Fn(&Inverses) -> &Strip,
    ) {
        sides.subtract(top, self.strip(factors, sides.stride, top, solved.clone()), solved);
        if self.columns.contains(&top) {
            sides.transform(top, triangle(&self.inverses[(top - self.columns.start) / STRIP]));
        }
    }
}

fn invert_triangles(square: MatRef<f32>) -> Inverses {
    let [mut lower, mut upper] = [[[0.0; STRIP]; STRIP]; 2];
    (0..STRIP).for_each(|k| lower[k][k] = 1.0);
    invert_unit_lower_triangular(MatMut::from_column_major_array_mut(&mut lower), square, Par::Seq);
    invert_upper_triangular(MatMut::from_column_major_array_mut(&mut upper), square, Par::Seq);
    Inverses { lower, upper }
}
