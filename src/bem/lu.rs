//! Dense LU with row pivoting in `f32`, a panel of columns at a time.
//!
//! The blocks have fixed sizes and one thread works on each, so the factors do not depend on the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use memmap2::MmapMut;
use rayon::prelude::*;

/// Columns in a panel.
const PANEL: usize = 192;

/// A square matrix by columns.
pub struct Matrix {
    memory: MmapMut,
    size: usize,
}

impl Matrix {
    pub fn zeros(size: usize) -> std::io::Result<Self> {
        let memory = MmapMut::map_anon(size * Self::stride_for(size) * size_of::<f32>())?;
        // Only a hint. With small pages, first touching the memory costs as much as assembling the matrix.
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { memory, size })
    }

    /// An odd number of cache lines, so that the entries of a row fall in different cache sets.
    fn stride_for(size: usize) -> usize {
        16 * (size.div_ceil(16) | 1)
    }

    /// The distance from one column to the next.
    pub fn stride(&self) -> usize {
        Self::stride_for(self.size)
    }

    pub fn entries(&self) -> &[f32] {
        bytemuck::cast_slice(&self.memory)
    }

    pub fn entries_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.memory)
    }
}

/// A factorisation, which may be under way.
pub struct Lu {
    matrix: Matrix,
    /// For each factorised panel, the rows that it moved, as (to, from) below its top. Earlier panels keep their order.
    moves: Vec<Vec<(usize, usize)>>,
}

impl Lu {
    pub fn begin(matrix: Matrix) -> Self {
        Self { matrix, moves: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.moves.len() * PANEL >= self.matrix.size
    }

    /// The share of the arithmetic that is done.
    pub fn progress(&self) -> f64 {
        1.0 - (1.0 - (self.moves.len() * PANEL) as f64 / self.matrix.size as f64).max(0.0).powi(3)
    }

    /// Eliminates with the last factorised panel, and factorises the next one while the others are still being updated.
    pub fn step(&mut self) {
        let (size, stride, start) = (self.matrix.size, self.matrix.stride(), self.moves.len() * PANEL);
        let (done, left) = self.matrix.entries_mut().split_at_mut(start * stride);
        let done = MatRef::from_column_major_slice_with_stride(done, size, start, stride);
        let update = |columns| {
            let mut columns = view(columns, size, stride);
            if let Some(moves) = self.moves.last() {
                let top = start - PANEL;
                eliminate(done.get(top.., top..), moves, columns.rb_mut().get_mut(top.., ..));
            }
            columns
        };
        let (next, later) = left.split_at_mut(left.len().min(PANEL * stride));
        let (moves, ()) = rayon::join(
            || factorise_panel(update(next).get_mut(start.., ..)),
            || later.par_chunks_mut(PANEL * stride).with_max_len(1).for_each(|columns| _ = update(columns)),
        );
        self.moves.push(moves);
    }

    /// Overwrites right-hand sides, which lie by columns as the matrix does, with the solutions.
    pub fn solve(&self, columns: &mut [f32]) {
        let (size, stride) = (self.matrix.size, self.stride());
        let factors = MatRef::from_column_major_slice_with_stride(self.matrix.entries(), size, size, stride);
        let mut columns = view(columns, size, stride);
        let panels = (0..size).step_by(PANEL).map(|top| top..size.min(top + PANEL));
        for (panel, moves) in panels.clone().zip(&self.moves) {
            eliminate(factors.get(panel.start.., panel.clone()), moves, columns.rb_mut().get_mut(panel.start.., ..));
        }
        for panel in panels.rev() {
            let (above, mut own) = columns.rb_mut().get_mut(..panel.end, ..).split_at_row_mut(panel.start);
            solve_upper_triangular_in_place(factors.get(panel.clone(), panel.clone()), own.rb_mut(), Par::Seq);
            matmul(above, Accum::Add, factors.get(..panel.start, panel), own.rb(), -1.0, Par::Seq);
        }
    }

    pub fn stride(&self) -> usize {
        self.matrix.stride()
    }
}

fn view(columns: &mut [f32], size: usize, stride: usize) -> MatMut<'_, f32> {
    let count = columns.len() / stride;
    MatMut::from_column_major_slice_mut(columns, stride, count).get_mut(..size, ..)
}

fn factorise_panel(panel: MatMut<f32>) -> Vec<(usize, usize)> {
    let (rows, columns) = panel.shape();
    let (mut order, mut inverse) = (vec![0usize; rows], vec![0usize; rows]);
    let mut scratch = MemBuffer::new(lu_in_place_scratch::<usize, f32>(rows, columns, Par::Seq, Default::default()));
    lu_in_place(panel, &mut order, &mut inverse, Par::Seq, MemStack::new(&mut scratch), Default::default());
    order.into_iter().enumerate().filter(|(to, from)| to != from).collect()
}

/// Applies a panel's row moves and the inverse of its lower factor to `columns`. Both start at the panel's top row.
fn eliminate(panel: MatRef<f32>, moves: &[(usize, usize)], mut columns: MatMut<f32>) {
    let mut lifted = Vec::with_capacity(moves.len());
    for mut column in columns.rb_mut().col_iter_mut() {
        lifted.extend(moves.iter().map(|&(_, from)| column[from]));
        moves.iter().zip(lifted.drain(..)).for_each(|(&(to, _), value)| column[to] = value);
    }
    let (triangle, lower) = panel.split_at_row(panel.ncols());
    let (mut own, below) = columns.split_at_row_mut(panel.ncols());
    solve_unit_lower_triangular_in_place(triangle, own.rb_mut(), Par::Seq);
    matmul(below, Accum::Add, lower, own.rb(), -1.0, Par::Seq);
}
