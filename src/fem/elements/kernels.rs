//! The elastic energy of a chunk and its first two derivatives, eight cells at a time.

use super::batch::{AtNodes, LANES, Padded, Shape};
use super::chunk::Chunk;
use super::rule::Sample;
use crate::linalg::Block;
use crate::linalg::mat3::{Mat3, across, dot, matrix, three};
use crate::linalg::simd::{Lanes, widest};
use crate::linalg::svd::{Svd, compose};
use crate::material::strain::twice_green;
use crate::material::{Energy, ForEnergy, Lame, Material, Modes};
use crate::mesh::MOST_NODES;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use glam::DVec3;

/// Sums over the elements at one displacement.
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    pub energy: f64,
    pub volume: f64,
    pub min_j: f64,
    pub inverted: usize,
    /// The integral of |F - I|^2, which sets the rounding error of `energy`.
    pub distortion: f64,
    /// The potential whose gradient is the viscous force. It is no part of `energy`.
    pub viscous: f64,
}

/// A tensor at each sample of a chunk, as [batch and sample][row][column][lane].
pub type SampleTensors = Vec<[[[f64; LANES]; 3]; 3]>;

impl Totals {
    pub const NONE: Self =
        Self { energy: 0.0, volume: 0.0, min_j: f64::INFINITY, inverted: 0, distortion: 0.0, viscous: 0.0 };

    pub fn add(&mut self, other: Self) {
        self.energy += other.energy;
        self.volume += other.volume;
        self.min_j = self.min_j.min(other.min_j);
        self.inverted += other.inverted;
        self.distortion += other.distortion;
        self.viscous += other.viscous;
    }
}

/// One chunk of one material.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub chunk: &'a Chunk,
    pub material: &'a Material,
    pub planar: bool,
    /// The viscous second Piola stress is rate (2 mu D + lambda tr(D) I), where D is the strain less a past one.
    pub rate: f64,
}

impl Kernel<'_> {
    /// This weighted sum of the strains at some displacements.
    pub fn strains(self, sum: &[(f64, &[DVec3])]) -> SampleTensors {
        let small = self.material.model.is_quadratic();
        widest!(simd => chunk_strains(simd, self.chunk, sum, small))
    }

    /// The totals, and the gradient at the chunk's nodes. With a `past` strain, that includes the viscous force.
    pub fn gradient(self, u: &[DVec3], past: &[[[[f64; LANES]; 3]; 3]]) -> (Totals, Vec<Padded>) {
        struct Work<'a>(&'a Chunk, Inputs<'a>, &'a [[[[f64; LANES]; 3]; 3]]);
        impl ForEnergy for Work<'_> {
            type Output = (Totals, Vec<Padded>);
            fn run<E: Energy>(self, law: &E) -> Self::Output {
                widest!(simd => chunk_gradient(simd, law, self.0, self.1, self.2))
            }
        }
        self.material.run(Work(self.chunk, self.inputs(&self.chunk.part_of(u)), past))
    }

    /// At the chunk's blocks. Each sample's negative modes are scaled by 1 - `filter`, so that 0 gives the exact matrix
    /// and 1 a positive semi-definite one.
    pub fn hessian(self, u: &[DVec3], filter: f64) -> Vec<Block> {
        struct Work<'a>(&'a Chunk, Inputs<'a>, f64);
        impl ForEnergy for Work<'_> {
            type Output = Vec<Block>;
            fn run<E: Energy>(self, law: &E) -> Self::Output {
                widest!(simd => chunk_hessian(simd, law, self.0, self.1, self.2))
            }
        }
        self.material.run(Work(self.chunk, self.inputs(&self.chunk.part_of(u)), filter))
    }

    fn inputs(self, u: &[Padded]) -> Inputs<'_> {
        Inputs { lame: self.material.at_small_strain(), planar: self.planar, u, rate: self.rate }
    }
}

/// What every sample needs.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    lame: Lame,
    planar: bool,
    /// Of the chunk's nodes.
    u: &'a [Padded],
    rate: f64,
}

/// G = F - I, and the matrix whose columns are the gradients of barycentric coordinates 1 to 3.
#[inline(always)]
fn displacement_gradient<S: Simd>(
    simd: S,
    sample: &Sample,
    shape: &Shape,
    moves: &[[f64x8<S>; 3]],
) -> (Mat3<f64x8<S>>, Mat3<f64x8<S>>) {
    let mut along = Mat3([[f64x8::splat(simd, 0.0); 3]; 3]);
    for (moved, slopes) in moves.iter().zip(&sample.slopes) {
        along = matrix!(axis, corner => moved[axis].mul_add(slopes[corner], along[axis][corner]));
    }
    let shape = matrix!(axis, corner => f64x8::load_array(simd, shape.gradients[axis][corner]));
    (along.times_transposed(&shape), shape)
}

#[inline(always)]
fn zeros<S: Simd>(simd: S) -> AtNodes<S> {
    [[f64x8::splat(simd, 0.0); 3]; MOST_NODES - 1]
}

/// Green's strain, or the `small` one that goes with a quadratic energy.
#[inline(always)]
fn strain<R: Lanes>(g: &Mat3<R>, small: bool) -> Mat3<R> {
    if small {
        return matrix!(i, j => (g[i][j] + g[j][i]) * 0.5);
    }
    let twice = twice_green(g);
    matrix!(i, j => twice[i][j] * 0.5)
}

#[inline(always)]
fn chunk_strains<S: Simd>(
    simd: S,
    chunk: &Chunk,
    past: &[(f64, &[DVec3])],
    small: bool,
) -> Vec<[[[f64; LANES]; 3]; 3]> {
    let samples = &chunk.rule.samples;
    let mut sums = vec![[[[0.0; LANES]; 3]; 3]; chunk.batches.len() * samples.len()];
    let moves = &mut zeros(simd)[..chunk.rule.nodes - 1];
    for &(weight, u) in past {
        let u = chunk.part_of(u);
        for (batch, sums) in chunk.batches.iter().zip(sums.chunks_exact_mut(samples.len())) {
            batch.gather(simd, &u, moves);
            for (index, sum) in sums.iter_mut().enumerate() {
                let g = displacement_gradient(simd, &samples[index], chunk.shape(batch, index), moves).0;
                let strain = strain(&g, small);
                *sum = matrix!(i, j => (strain[i][j] * weight + f64x8::load_array(simd, sum[i][j])).to_array()).0;
            }
        }
    }
    sums
}

#[inline(always)]
fn chunk_gradient<S: Simd, E: Energy>(
    simd: S,
    law: &E,
    chunk: &Chunk,
    inputs: Inputs,
    past: &[[[[f64; LANES]; 3]; 3]],
) -> (Totals, Vec<Padded>) {
    let u = inputs.u;
    let mut gradient = vec![Padded::default(); u.len()];
    let zero = f64x8::splat(simd, 0.0);
    let mut energy = zero;
    let mut volume = zero;
    let mut distortion = zero;
    let mut inverted = zero;
    let mut min_j = zero + f64::INFINITY;
    let mut viscous = zero;
    let moves = &mut zeros(simd)[..chunk.rule.nodes - 1];
    let forces = &mut zeros(simd)[..moves.len()];
    let mut past = past.iter();
    for batch in &chunk.batches {
        batch.gather(simd, u, moves);
        let mut is_inverted = zero;
        for (index, sample) in chunk.rule.samples.iter().enumerate() {
            let (g, shape) = displacement_gradient(simd, sample, chunk.shape(batch, index), moves);
            let size = f64x8::load_array(simd, chunk.shape(batch, index).volumes);
            let (density, mut stress) = law.evaluate(&g, inputs.planar);
            if let Some(past) = past.next() {
                let (mu, lambda) = (inputs.lame.mu * inputs.rate, inputs.lame.lambda * inputs.rate);
                let now = strain(&g, E::QUADRATIC);
                let change = matrix!(i, j => now[i][j] - f64x8::load_array(simd, past[i][j]));
                let trace = change.trace();
                viscous = (change.norm_squared() * mu + trace * trace * (lambda / 2.0)).mul_add(size, viscous);
                let second = matrix!(i, j => change[i][j] * (2.0 * mu)).plus_diagonal(trace * lambda);
                let first = if E::QUADRATIC { second } else { g.plus_identity().times_transposed(&second) };
                stress = matrix!(i, j => stress[i][j] + first[i][j]);
            }
            let j = g.volume_change() + 1.0;
            energy = density.mul_add(size, energy);
            volume = j.mul_add(size, volume);
            distortion = g.norm_squared().mul_add(size, distortion);
            is_inverted = zero.simd_lt(j).select(is_inverted, zero + 1.0);
            min_j = zero.simd_lt(size).select(min_j.min(j), min_j);

            let along = stress.times_transposed(&shape.transpose());
            let along = matrix!(axis, corner => along[axis][corner] * size);
            for (force, slopes) in forces.iter_mut().zip(&sample.slopes) {
                let before = if index == 0 { [zero; 3] } else { *force };
                *force = three!(axis => mix(&along[axis], slopes, before[axis]));
            }
        }
        inverted += is_inverted;
        batch.scatter(simd, forces, &mut gradient);
    }
    let totals = Totals {
        energy: energy.reduce_sum(),
        volume: volume.reduce_sum(),
        min_j: min_j.reduce_min(),
        inverted: inverted.reduce_sum() as usize,
        distortion: distortion.reduce_sum(),
        viscous: viscous.reduce_sum(),
    };
    (totals, gradient)
}

/// `start` plus the sum of these multiples.
#[inline(always)]
fn mix<S: Simd>(values: &[f64x8<S>; 3], weights: &[f64; 3], start: f64x8<S>) -> f64x8<S> {
    values[2].mul_add(weights[2], values[1].mul_add(weights[1], values[0].mul_add(weights[0], start)))
}

#[inline(always)]
fn chunk_hessian<S: Simd, E: Energy>(simd: S, law: &E, chunk: &Chunk, inputs: Inputs, filter: f64) -> Vec<Block> {
    let rule = &*chunk.rule;
    let zero = f64x8::splat(simd, 0.0);
    let moves = &mut zeros(simd)[..rule.nodes - 1];
    let mut blocks: Vec<Block> = bytemuck::zeroed_vec(chunk.blocks.len());
    let mut of_batch = vec![[[zero; 3]; 3]; rule.pair_count()];
    for (batch, slots) in chunk.batches.iter().zip(chunk.slots.chunks(LANES * rule.pair_count())) {
        batch.gather(simd, inputs.u, moves);
        for (index, sample) in rule.samples.iter().enumerate() {
            let (g, shape) = displacement_gradient(simd, sample, chunk.shape(batch, index), moves);
            let size = f64x8::load_array(simd, chunk.shape(batch, index).volumes);
            // A quadratic energy has the same second derivative everywhere, so it is taken at rest.
            let f = if E::QUADRATIC { Mat3::diagonal(f64x8::splat(simd, 1.0)) } else { g.plus_identity() };
            let Svd { u: left, stretches, v: right } = Svd::new(&f, inputs.planar);
            let mut modes = law.modes(stretches);
            if filter > 0.0 {
                soften_negative_modes(&mut modes, filter, inputs.planar);
            }
            if inputs.rate > 0.0 {
                add_viscous_modes(&mut modes, inputs.lame, inputs.rate, stretches);
            }
            let stretch = matrix!(i, j => modes.stretch[i][j] * size);
            let same = three!(k => (modes.flip[k] + modes.twist[k]) * size * 0.5);
            let crossed = three!(k => (modes.flip[k] - modes.twist[k]) * size * 0.5);

            // Each node's gradient in the frame of V.
            let turned = right.transpose().times_transposed(&shape.transpose());
            let mut nodes = [[zero; 3]; MOST_NODES];
            for (node, slopes) in (1..rule.nodes).zip(&sample.slopes) {
                nodes[node] = three!(k => mix(&turned[k], slopes, zero));
                nodes[0] = three!(k => nodes[0][k] - nodes[node][k]);
            }
            for (sum, (row, column)) in of_batch.iter_mut().zip(rule.pairs()) {
                let (a, b) = (nodes[row], nodes[column]);
                let products = matrix!(i, j => a[i] * b[j]);
                let principal = matrix!(i, j => if i == j {
                    let (p, q) = across(i);
                    dot(&[stretch[i][i], same[q], same[p]], &[products[i][i], products[p][p], products[q][q]])
                } else {
                    stretch[i][j].mul_add(products[i][j], crossed[(6 - i - j) % 3] * products[j][i])
                });
                // (U K U^T)^T, whose rows are the block's columns.
                let block = left.times_transposed(&left.times_transposed(&principal.transpose()));
                *sum = if index == 0 { block.0 } else { matrix!(j, i => sum[j][i] + block[j][i]).0 };
            }
        }
        for (lane, slots) in slots.chunks_exact(rule.pair_count()).enumerate() {
            for (&slot, block) in slots.iter().zip(&of_batch) {
                let (sum, block) = (&mut blocks[usize::from(slot / 2)], block.as_flattened());
                let (down, across) = if slot % 2 == 1 { (3, 1) } else { (1, 3) };
                for (entry, sum) in sum.iter_mut().enumerate() {
                    *sum += block[entry / 3 * across + entry % 3 * down][lane];
                }
            }
        }
    }
    blocks
}

/// The Gauss-Newton part of the viscous potential's second derivative. It is exact where the stretches are equal.
#[inline(always)]
fn add_viscous_modes<R: Lanes>(modes: &mut Modes<R>, Lame { mu, lambda }: Lame, rate: f64, s: [R; 3]) {
    let weight = |same: bool| rate * (lambda + if same { 2.0 * mu } else { 0.0 });
    modes.stretch = matrix!(i, j => modes.stretch[i][j] + s[i] * s[j] * weight(i == j));
    for k in 0..3 {
        let (sum, gap) = (s[across(k).0] + s[across(k).1], s[across(k).0] - s[across(k).1]);
        modes.flip[k] = modes.flip[k] + sum * sum * (rate * mu / 2.0);
        modes.twist[k] = modes.twist[k] + gap * gap * (rate * mu / 2.0);
    }
}

/// Takes `filter` times its negative part from each mode.
#[inline(always)]
fn soften_negative_modes<R: Lanes>(modes: &mut Modes<R>, filter: f64, planar: bool) {
    let zero = modes.twist[0].constant(0.0);
    for mode in modes.twist.iter_mut().chain(&mut modes.flip) {
        *mode = *mode + (-*mode).max(zero) * filter;
    }
    // For a symmetric A = U S V^T, |A| = V |S| V^T, and the negative part is (A - |A|) / 2.
    let size = modes.stretch.norm_squared().sqrt();
    let unit = matrix!(i, j => if planar && (i == 2 || j == 2) { zero } else { modes.stretch[i][j] / size });
    let Svd { stretches, v, .. } = Svd::new(&unit, planar);
    let absolute = compose(&v, three!(k => stretches[k].abs()), &v);
    modes.stretch = matrix!(i, j => modes.stretch[i][j] + (absolute[i][j] - unit[i][j]) * size * (filter / 2.0));
}
