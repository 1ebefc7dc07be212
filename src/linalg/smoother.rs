//! Block Gauss-Seidel sweeps, in single precision on a matrix of 16 bits, since they are bound by memory.
//!
//! With the diagonal blocks D = G G^T, the matrix is kept as G^-1 A G^-T = I + L + L^T. The rows follow the coarse
//! level's tree of elimination, in which a row has blocks only with its descendants and ancestors. So subtrees are swept
//! by different threads, and the result does not depend on how many there are.

use super::analysis::{Analysis, Lists, Source};
use super::matrix::BlockMatrix;
use super::simd::widest;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use glam::{DMat3, DVec3, Mat3, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Fewer rows than this are not worth handing to another thread.
const GRAIN: usize = 1500;

/// Two blocks take this many words: nine that have an entry of each, by columns, and then the index of each one's column.
/// They are read as the first of `LANES`.
const WORDS: usize = 11;
const LANES: usize = 16;

/// No entry of L is larger than 1. In the high half of a word, this is 1.
const UNIT: f32 = 32_767.0 * 65_536.0;
const HIGH_HALF: i32 = !0xffff;

/// Where the blocks of L lie, by rows.
pub struct Layout {
    /// The node of each row, and the row of each node.
    order: Vec<usize>,
    rows: Vec<usize>,
    sources: Lists<Source>,
    /// The first word of each row, and then the count of all.
    starts: Vec<usize>,
    tree: Subtree,
}

/// Consecutive rows: those of the children, and then its own.
struct Subtree {
    rows: Range<usize>,
    children: Vec<Subtree>,
}

pub struct Smoother {
    layout: Arc<Layout>,
    words: Vec<i32>,
    /// G and its inverse, for each row.
    roots: Vec<Mat3>,
    inverses: Vec<Mat3>,
    rows: Vec<Row>,
}

/// A row's vectors, in one line of the cache. The first nine lanes have what later rows have sent back through the
/// transposes of their blocks, three lanes to a component. Then come its own value, and what later rows know of it.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row([f32; LANES]);

const VALUE: usize = 9;
const KNOWN: usize = 12;

impl Layout {
    /// `analysis` is of the coarse level, and each node goes with the earlier of its `parents` there.
    pub(super) fn new(matrix: &BlockMatrix, analysis: &Analysis, parents: &[[u32; 2]]) -> Self {
        let vertices = super::analysis::inverse(&analysis.order);
        let home = |node: usize| vertices[parents[node][0] as usize].min(vertices[parents[node][1] as usize]);
        let homes = Lists::new(vertices.len(), (0..parents.len()).map(|node| (home(node), node)));
        let rows = super::analysis::inverse(&homes.items);
        let source = |(slot, entry): (usize, [u32; 2])| {
            let [row, column] = entry.map(|node| rows[node as usize]);
            let source = Source { slot: slot as u32, is_transposed: row < column, row: row.min(column) as u32 };
            (row != column).then_some((row.max(column), source))
        };
        let entries = matrix.pattern.entries().chain(matrix.extra.keys().copied());
        let sources = Lists::new(rows.len(), entries.enumerate().filter_map(source));
        let tree = Subtree::new(0..rows.len(), &analysis.roots, analysis, &homes.offsets);
        let mut starts = vec![0];
        (0..rows.len()).for_each(|row| starts.push(starts[row] + WORDS * sources.of(row).len().div_ceil(2)));
        Self { sources, order: homes.items, rows, starts, tree }
    }
}

impl Subtree {
    /// `fronts` are those of its children, and `starts` has the first row of each vertex.
    fn new(rows: Range<usize>, fronts: &[usize], analysis: &Analysis, starts: &[usize]) -> Self {
        let child = |&front: &usize| {
            let front = &analysis.fronts[front];
            let rows = starts[analysis.fronts[front.first_descendant].vertices.start]..starts[front.vertices.end];
            Self::new(rows, &front.children, analysis, starts)
        };
        Self { children: if rows.len() > GRAIN { fronts.iter().map(child).collect() } else { Vec::new() }, rows }
    }

    /// Calls `visit(its own rows, its first row, the slice of all its rows)` on each subtree.
    fn sweep<const FORWARD: bool>(&self, rows: &mut [Row], visit: &(impl Fn(Range<usize>, usize, &mut [Row]) + Sync)) {
        let own = self.children.last().map_or(self.rows.start, |child| child.rows.end)..self.rows.end;
        if !FORWARD {
            visit(own.clone(), self.rows.start, rows);
        }
        let mut rest = &mut *rows;
        let part = |child: &Self| rest.split_off_mut(..child.rows.len()).unwrap_or_default();
        let parts: Vec<_> = self.children.iter().map(part).collect();
        self.children.par_iter().zip(parts).for_each(|(child, rows)| child.sweep::<FORWARD>(rows, visit));
        if FORWARD {
            visit(own, self.rows.start, rows);
        }
    }
}

impl Smoother {
    /// Of `scale` times the matrix. `None` if a diagonal block is not positive definite. It takes over the memory of an
    /// `old` one.
    pub fn new(
        layout: Arc<Layout>,
        matrix: &BlockMatrix,
        scale: f64,
        dimension: usize,
        old: Option<Self>,
    ) -> Option<Self> {
        let count = layout.order.len();
        let root = |&node: &usize| {
            let root = lower_root(matrix.diagonal(node) * scale, dimension)?;
            Some((root.as_mat3(), root.inverse().as_mat3()))
        };
        let (roots, inverses): (Vec<_>, Vec<_>) = layout.order.iter().map(root).collect::<Option<_>>()?;
        let (mut words, mut rows) = old.map(|old| (old.words, old.rows)).unwrap_or_default();
        words.resize(layout.starts[count] + LANES, 0);
        rows.resize(count, Row::default());

        let extra: Vec<_> = matrix.extra.values().collect();
        let halves = |left: Mat3A, source: &Source| {
            let slot = source.slot as usize;
            let block = matrix.blocks.get(slot).unwrap_or_else(|| extra[slot - matrix.blocks.len()]);
            let block = Mat3A::from_cols_array(&block.map(|entry| (entry * scale) as f32));
            let block = if source.is_transposed { block.transpose() } else { block };
            let scaled = left * block * Mat3A::from(inverses[source.row as usize]).transpose();
            scaled.to_cols_array().map(high_half)
        };
        let mut rest = words.as_mut_slice();
        let part = |first: usize| {
            let end = count.min(first + GRAIN);
            (rest.split_off_mut(..layout.starts[end] - layout.starts[first]).unwrap_or_default(), first..end)
        };
        (0..count).step_by(GRAIN).map(part).collect::<Vec<_>>().into_par_iter().for_each(|(words, rows)| {
            let mut targets = words.chunks_exact_mut(WORDS);
            for row in rows {
                let left = Mat3A::from(inverses[row]);
                for (pair, words) in layout.sources.of(row).chunks(2).zip(&mut targets) {
                    let (high, low) = (halves(left, &pair[0]), pair.get(1).map_or([0; 9], |low| halves(left, low)));
                    (0..9).for_each(|entry| words[entry] = high[entry] | (low[entry] >> 16 & !HIGH_HALF));
                    words[9..].copy_from_slice(&[pair[0].row as i32, pair[pair.len() - 1].row as i32]);
                }
            }
        });
        Some(Self { layout, words, roots, inverses, rows })
    }

    /// Sweeps forward from zero on `gain` times `force`, and gives `residual` what is left of that at each node.
    pub fn begin(&mut self, force: &[DVec3], gain: f64, mut residual: impl FnMut(usize, DVec3)) {
        let Self { layout, words, roots, inverses, rows } = self;
        layout.tree.sweep::<true>(rows, &|own, first, rows| {
            for row in own.clone() {
                rows[row - first] = Row::new(inverses[row] * (force[layout.order[row]] * gain).as_vec3(), Vec3::ZERO);
            }
            widest!(simd => relax::<_, true>(simd, layout, words, own, first, rows))
        });
        for ((row, &node), root) in rows.iter().zip(&layout.order).zip(roots) {
            residual(node, -(*root * Vec3::from(row.returned())).as_dvec3());
        }
    }

    /// Adds a `correction` at each node to what [`Self::begin`] found, and sweeps back. The answer is `gain` times that.
    pub fn finish(&mut self, correction: impl Fn(usize) -> DVec3 + Sync, gain: f64, answer: &mut [DVec3]) {
        let Self { layout, words, roots, inverses, rows } = self;
        (&mut *rows, &layout.order, &*roots).into_par_iter().with_min_len(GRAIN).for_each(|(row, &node, root)| {
            *row = Row::new(row.value().into(), root.transpose() * correction(node).as_vec3());
        });
        layout.tree.sweep::<false>(
            rows,
            &|own, first, rows| widest!(simd => relax::<_, false>(simd, layout, words, own, first, rows)),
        );
        answer.par_iter_mut().zip(&layout.rows).with_min_len(GRAIN).for_each(|(answer, &row)| {
            *answer = (inverses[row].transpose() * Vec3::from(rows[row].value())).as_dvec3() * gain;
        });
    }
}

impl Row {
    #[inline(always)]
    fn new(value: Vec3, known: Vec3) -> Self {
        let mut lanes = [0.0; LANES];
        value.write_to_slice(&mut lanes[VALUE..]);
        known.write_to_slice(&mut lanes[KNOWN..]);
        Self(lanes)
    }

    #[inline(always)]
    fn value(&self) -> Vec3A {
        Vec3A::from_slice(&self.0[VALUE..])
    }

    #[inline(always)]
    fn returned(&self) -> Vec3A {
        let sums = &self.0;
        Vec3A::new(sums[0] + sums[1] + sums[2], sums[3] + sums[4] + sums[5], sums[6] + sums[7] + sums[8]) * UNIT.recip()
    }
}

/// Forward, v becomes y = (I + L)^-1 v, which leaves the residual -L^T y. Back, with a correction p known, y becomes
/// (I + L^T)^-1 (y - L p), which is y + p and one more sweep. Either way memory is read once, and in one direction.
#[inline(always)]
fn relax<S: Simd, const FORWARD: bool>(
    simd: S,
    layout: &Layout,
    words: &[i32],
    own: Range<usize>,
    first: usize,
    rows: &mut [Row],
) {
    for step in 0..own.len() {
        let row = if FORWARD { own.start + step } else { own.end - 1 - step };
        let start = layout.starts[row];
        let count = (layout.starts[row + 1] - start) / WORDS;
        let mut sums = [[f32x16::splat(simd, 0.0); 3]; 2];
        for pair in 0..count {
            let pair = if FORWARD { pair } else { count - 1 - pair };
            for ((block, column), sums) in
                unpack(simd, &words[start + WORDS * pair..][..LANES]).into_iter().zip(&mut sums)
            {
                let known = &rows[column - first].0;
                for (axis, sum) in sums.iter_mut().enumerate() {
                    *sum = block.mul_add(known[KNOWN + axis], *sum);
                }
            }
        }
        let [x, y, z] = [sums[0][0] + sums[1][0], sums[0][1] + sums[1][1], sums[0][2] + sums[1][2]];
        let taken = (x + y.rotate_elements_left::<3>() + z.rotate_elements_left::<6>()).to_array();
        let own = &mut rows[row - first];
        let mut value = own.value() - Vec3A::from_slice(&taken) * UNIT.recip();
        if !FORWARD {
            value -= own.returned();
        }
        *own = Row::new(value.into(), value.into());
        let [x, y, z] = value.to_array();
        let value = f32x16::load_array(simd, [x, y, z, x, y, z, x, y, z, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        for pair in 0..count {
            for (block, column) in unpack(simd, &words[start + WORDS * pair..][..LANES]) {
                let returned = &mut rows[column - first].0;
                block.mul_add(value, f32x16::load_array_ref(simd, returned)).store_array(returned);
            }
        }
    }
}

/// Adding 1.5 x 2^23 rounds to a whole number, and leaves that in the low bits. Unlike a cast, it runs in SIMD lanes.
#[inline(always)]
fn high_half(entry: f32) -> i32 {
    ((entry.clamp(-1.0, 1.0) * (UNIT / 65_536.0) + 12_582_912.0).to_bits() << 16) as i32
}

/// Two blocks, times `UNIT`, with their columns. The lanes after a block's nine are finite, and mean nothing.
#[inline(always)]
fn unpack<S: Simd>(simd: S, words: &[i32]) -> [(f32x16<S>, usize); 2] {
    let both = i32x16::from_slice(simd, words);
    [
        (f32x16::float_from(both & HIGH_HALF), words[9] as u32 as usize),
        (f32x16::float_from(both << 16), words[10] as u32 as usize),
    ]
}

/// The G of D = G G^T, or `None` if D is not positive definite. In 2D its third row is the identity's.
fn lower_root(block: DMat3, dimension: usize) -> Option<DMat3> {
    let block = if dimension == 2 { DMat3 { z_axis: DVec3::Z, ..block } } else { block };
    let root = nalgebra::Matrix3::from_column_slice(&block.to_cols_array()).cholesky()?.unpack();
    Some(DMat3::from_cols_slice(root.as_slice()))
}
