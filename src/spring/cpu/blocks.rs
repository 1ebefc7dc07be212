//! A plane cut into blocks whose runs have one length for every lattice.
//!
//! All the runs of a slot then lie at fixed distances from one address. With a pointer for each, the kernels would
//! spend a third of their time fetching pointers. A block repeats the start of the next, so no vector crosses its end.

use super::vectors::{Floats, load, runs, store};
use crate::spring::points::{LINE, SIDE};
use fearless_simd::Simd;
use glam::Vec3;

const SLOTS: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Block<const RUNS: usize>([[f32; SLOTS + LINE]; RUNS]);

pub fn zeros<const RUNS: usize>(slots: usize) -> Vec<Block<RUNS>> {
    vec![Block([[0.0; SLOTS + LINE]; RUNS]); slots.div_ceil(SLOTS)]
}

/// The vector from slot `at` on, or from the next slot.
#[inline(always)]
pub fn read<S: Simd, const RUNS: usize>(
    simd: S,
    blocks: &[Block<RUNS>],
    run: usize,
    at: usize,
    next: bool,
) -> Floats<S> {
    load(simd, &blocks[at / SLOTS].0[run], at % SLOTS + usize::from(next))
}

/// Adds to the vector from slot `at` on, or from the next slot. The sums are complete only after [`join`].
#[inline(always)]
pub fn add<S: Simd>(simd: S, sums: &mut [Block<3>], run: usize, at: usize, next: bool, term: Floats<S>) {
    let run = &mut sums[at / SLOTS].0[run];
    let at = at % SLOTS + usize::from(next);
    let sum = load(simd, run, at) + term;
    store::<S>(run, at, sum);
}

/// The displacement and the velocity at one slot.
#[inline(always)]
pub fn vectors(blocks: &[Block<SIDE>], at: usize) -> [Vec3; 2] {
    let (runs, at) = (&blocks[at / SLOTS].0, at % SLOTS);
    [Vec3::new(runs[0][at], runs[1][at], runs[2][at]), Vec3::new(runs[3][at], runs[4][at], runs[5][at])]
}

pub fn entry<const RUNS: usize>(blocks: &[Block<RUNS>], run: usize, at: usize) -> f32 {
    blocks[at / SLOTS].0[run][at % SLOTS]
}

#[inline]
pub fn add_to_entry(sums: &mut [Block<3>], run: usize, at: usize, term: f32) {
    sums[at / SLOTS].0[run][at % SLOTS] += term;
}

/// Gives the slots that are in two blocks the sum of both.
#[inline(always)]
pub fn join(sums: &mut [Block<3>]) {
    for index in 1..sums.len() {
        let (before, after) = sums.split_at_mut(index);
        for (earlier, later) in before[index - 1].0.iter_mut().zip(&mut after[0].0) {
            for (repeat, own) in earlier[SLOTS..].iter_mut().zip(later) {
                *own += *repeat;
                *repeat = *own;
            }
        }
    }
}

/// Copies the first runs of a plane, which lie `stride` apart.
#[inline(always)]
pub fn fill<const RUNS: usize>(blocks: &mut [Block<RUNS>], plane: &[f32], stride: usize) {
    let sources: [&[f32]; RUNS] = runs(plane, stride);
    for (index, block) in blocks.iter_mut().enumerate() {
        for at in (0..(stride - index * SLOTS).min(SLOTS + LINE)).step_by(LINE) {
            for (run, source) in block.0.iter_mut().zip(sources) {
                run[at..at + LINE].copy_from_slice(&source[index * SLOTS + at..][..LINE]);
            }
        }
    }
}

#[inline(always)]
pub fn clear(sums: &mut [Block<3>], stride: usize) {
    for (index, block) in sums.iter_mut().enumerate() {
        for at in (0..(stride - index * SLOTS).min(SLOTS + LINE)).step_by(LINE) {
            block.0.iter_mut().for_each(|run| run[at..at + LINE].fill(0.0));
        }
    }
}
