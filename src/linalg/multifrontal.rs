//! The numeric factorisation, front by front (Duff and Reid 1983), and solves with it.
//!
//! Independent subtrees of the elimination tree go to different threads. Every sum has a fixed order, so the result
//! does not depend on how many there are.

use super::analysis::{Analysis, Front};
use super::matrix::Block;
use super::precision::Scalar;
use super::tiles;
use crate::sync::lock;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{BlockStructure, matmul as triangular_matmul};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::*;
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::sync::{Arc, Mutex};

/// Dense work is shared out in strips of this size, whatever the number of threads.
const STRIP: usize = 192;

/// A buffer of more entries is not kept: its front has far more arithmetic than pages.
const LARGEST_SPARE: usize = 1 << 23;

/// L L^T of a matrix with an analysed pattern.
pub struct Multifrontal<T> {
    analysis: Arc<Analysis>,
    parts: Vec<Part<T>>,
    spare: Pool<T>,
}

#[derive(Default)]
struct Part<T> {
    packed: Vec<T>,
    /// The Schur complement, until the parent has taken it.
    update: Vec<T>,
    /// The front's rows of the vector being solved for.
    x: Vec<T>,
}

impl<T: Scalar> Multifrontal<T> {
    pub fn new(analysis: Arc<Analysis>) -> Self {
        let part = |front: &Front| Part {
            packed: Vec::new(),
            update: Vec::new(),
            x: vec![T::zeroed(); tiles::padded(front.own + front.below)],
        };
        Self { parts: analysis.fronts.iter().map(part).collect(), analysis, spare: Pool(Mutex::default()) }
    }

    /// Factorises `scale` times the matrix that has these `blocks` in its slots.
    /// Returns false, and leaves no usable factor, if that is not positive definite.
    pub fn factorise<'a>(&mut self, blocks: &(impl Fn(usize) -> &'a Block + Sync), scale: f64) -> bool {
        let analysis = &*self.analysis;
        let spare = &self.spare;
        let level = Level::new();
        let definite = analysis.upward(&mut self.parts, &|index, part, before| {
            let front = &analysis.fronts[index];
            let own = front.own;
            let below = front.below;
            let rows = front.own + front.below;
            let (mut panel, mut update) = (spare.take(rows * own), spare.take(below * below));
            let child_at = |child: usize| before.len() - (index - child);
            let children = || front.children.iter().map(|&c| (&analysis.fronts[c], &before[child_at(c)].update));

            panel[..rows * own].fill(T::zeroed());
            add_blocks(analysis, front, blocks, scale, &mut panel);
            for (child, values) in children() {
                dispatch!(level, _ => extend_add(child, values, 0..own, rows, &mut panel));
            }
            let definite = eliminate(&mut panel[..rows * own], &mut update[..below * below], own, below);
            if definite {
                for (child, values) in children() {
                    dispatch!(level, _ => extend_add(child, values, own..rows, below, &mut update));
                }
                dispatch!(level, simd => tiles::pack(simd, &panel, own, rows, &mut part.packed));
            }
            for &child in &front.children {
                spare.give(std::mem::take(&mut before[before.len() - (index - child)].update));
            }
            spare.give(panel);
            part.update = update;
            definite
        });
        self.parts.iter_mut().for_each(|part| spare.give(std::mem::take(&mut part.update)));
        definite
    }

    /// Overwrites the right-hand side with the solution.
    pub fn solve(&mut self, vector: &mut [T]) {
        let analysis = &*self.analysis;
        let level = Level::new();
        let unknowns =
            |front: &Front| front.vertices.start * analysis.dimension..front.vertices.end * analysis.dimension;
        analysis.upward(&mut self.parts, &|index, part, before| {
            let front = &analysis.fronts[index];
            part.x[..front.own].copy_from_slice(&vector[unknowns(front)]);
            part.x[front.own..].fill(T::zeroed());
            for &child in &front.children {
let source = &before[before.len() - (index - child)].x;
let child = &analysis.fronts[child];
                let x = &mut part.x[..];
                child.places.iter().zip(&source[child.own..]).for_each(|(&row, &term)| x[row as usize] += term);
            }
            dispatch!(level, simd => tiles::forward(simd, &part.packed, front.own, front.own + front.below, &mut part.x));
            true
        });
        analysis.downward(&mut self.parts, &|index, part, parent| {
            let front = &analysis.fronts[index];
            if let Some(parent) = parent {
let further = part.x[front.own..].iter_mut();
let known = &parent.x[..];
                further.zip(&front.places).for_each(|(entry, &row)| *entry = known[row as usize]);
            }
            dispatch!(level, simd => tiles::backward(simd, &part.packed, front.own, front.own + front.below, &mut part.x));
        });
        for (front, part) in analysis.fronts.iter().zip(&self.parts) {
            vector[unknowns(front)].copy_from_slice(&part.x[..front.own]);
        }
    }
}

#[inline(always)]
fn add<T: Scalar>(target: &mut [T], source: &[T]) {
    for (sum, &term) in target.iter_mut().zip(source) {
        *sum += term;
    }
}

fn add_blocks<'a, T: Scalar>(
    analysis: &Analysis,
    front: &Front,
    blocks: impl Fn(usize) -> &'a Block,
    scale: f64,
    panel: &mut [T],
) {
    let size = analysis.dimension;
    let rows = front.own + front.below;
    for (vertex, columns) in front.vertices.clone().zip(panel.chunks_exact_mut(size * rows)) {
        for source in analysis.columns.of(vertex) {
            let block = blocks(source.slot as usize);
            let (down, across) = if source.is_transposed { (3, 1) } else { (1, 3) };
            for j in 0..size {
                for i in 0..size {
                    columns[j * rows + source.row as usize + i] = T::narrowed(block[across * j + down * i] * scale);
                }
            }
        }
    }
}

/// Adds the part of a child's update that falls in these columns of its parent. `target` starts at the
/// diagonal entry of the first of them.
#[inline(always)]
fn extend_add<T: Scalar>(
    child: &Front,
    update: &[T],
    columns: std::ops::Range<usize>,
    stride: usize,
    target: &mut [T],
) {
    for (number, run) in child.runs.iter().enumerate() {
        if !columns.contains(&run.to) {
            continue;
        }
        for k in 0..run.length {
            let source = &update[(run.from + k) * child.below..][..child.below];
            let column = &mut target[(run.to + k - columns.start) * stride..][..stride];
            add(&mut column[run.to + k - columns.start..], &source[run.from + k..run.from + run.length]);
            for lower in &child.runs[number + 1..] {
                add(&mut column[lower.to - columns.start..], &source[lower.from..][..lower.length]);
            }
        }
    }
}

/// Turns the panel [A; B] into [L; B L^-T], and writes minus the square of the latter to `update`.
fn eliminate<T: Scalar>(panel: &mut [T], update: &mut [T], own: usize, below: usize) -> bool {
    let (mut top, mut bottom) = MatMut::from_column_major_slice_mut(panel, own + below, own).split_at_row_mut(own);
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<T>(own, Par::Seq, Default::default()));
    if cholesky_in_place(top.rb_mut(), Default::default(), Par::Seq, MemStack::new(&mut scratch), Default::default())
        .is_err()
    {
        return false;
    }
    let top = top.rb();
    let solve = |strip: MatMut<T>| solve_lower_triangular_in_place(top, strip.transpose_mut(), Par::Seq);
    if own * below * below < 1 << 22 {
        solve(bottom.rb_mut());
        square_strip(update, bottom.rb(), 0);
        return true;
    }
    let mut strips = Vec::new();
    let mut rest = bottom.rb_mut();
    while rest.nrows() > 0 {
        let height = rest.nrows().min(STRIP);
        let (strip, lower) = rest.split_at_row_mut(height);
        strips.push(strip);
        rest = lower;
    }
    strips.into_par_iter().for_each(solve);
    let bottom = bottom.rb();
    update.par_chunks_mut(STRIP * below).enumerate().for_each(|(k, strip)| square_strip(strip, bottom, k * STRIP));
    true
}

/// The lower part of the columns of -B B^T from `first` on, as many as `strip` holds.
fn square_strip<T: Scalar>(strip: &mut [T], b: MatRef<T>, first: usize) {
    let Some(width) = strip.len().checked_div(b.nrows()) else { return };
    let strip = MatMut::from_column_major_slice_mut(strip, b.nrows(), width).split_at_row_mut(first).1;
    let (diagonal, lower) = strip.split_at_row_mut(width);
    let (near, far) = b.split_at_row(first).1.split_at_row(width);
    let full = BlockStructure::Rectangular;
    let minus = T::narrowed(-1.0);
    let triangle = BlockStructure::TriangularLower;
    triangular_matmul(diagonal, triangle, Accum::Replace, near, full, near.transpose(), full, minus, Par::Seq);
    matmul(lower, Accum::Replace, far, near.transpose(), minus, Par::Seq);
}

/// Buffers kept between fronts and factorisations: fresh pages from the system cost more than the arithmetic.
struct Pool<T>(Mutex<Vec<Vec<T>>>);

impl<T: Scalar> Pool<T> {
    /// At least `length` entries, of any value.
    fn take(&self, length: usize) -> Vec<T> {
        let mut spare = lock(&self.0);
        let fits = spare.iter().enumerate().filter(|(_, buffer)| (length..=4 * length).contains(&buffer.len()));
        match fits.min_by_key(|(_, buffer)| buffer.len()) {
            Some((index, _)) => spare.swap_remove(index),
            None => bytemuck::zeroed_vec(length + length / 4),
        }
    }

    fn give(&self, buffer: Vec<T>) {
        if (1..LARGEST_SPARE).contains(&buffer.len()) {
            lock(&self.0).push(buffer);
        }
    }
}
