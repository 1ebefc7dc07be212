//! The elastic energy and its first two derivatives, summed over the elements eight at a time.

use super::chunk::{Batch, Chunk, LANES, PAIRS};
use super::corners::{self, Padded};
use super::model::Model;
use super::sparse::Block;
use crate::linalg::mat3::{Mat3, across, dot, matrix, three};
use crate::linalg::simd::{Lanes, widest};
use crate::linalg::svd::{Svd, compose};
use crate::material::strain::twice_green;
use crate::material::{Energy, ForEnergy, Lame, Material, Modes};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use glam::DVec3;
use rayon::prelude::*;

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

/// Strain-rate damping over one step: the second Piola stress is rate (2 mu D + lambda tr(D) I), with D = E - past.
pub struct Viscosity {
    /// The damping time over the time in which the strain goes from `past` to E.
    pub rate: f64,
    /// For each chunk and batch.
    past: Vec<Vec<[[[f64; LANES]; 3]; 3]>>,
}

impl Totals {
    const NONE: Self =
        Self { energy: 0.0, volume: 0.0, min_j: f64::INFINITY, inverted: 0, distortion: 0.0, viscous: 0.0 };

    fn add(&mut self, other: Self) {
        self.energy += other.energy;
        self.volume += other.volume;
        self.min_j = self.min_j.min(other.min_j);
        self.inverted += other.inverted;
        self.distortion += other.distortion;
        self.viscous += other.viscous;
    }
}

impl Model {
    /// Damping that measures from a past strain, which is this weighted sum of the strains at some displacements.
    pub(super) fn viscosity(&self, material: &Material, rate: f64, past: &[(f64, &[DVec3])]) -> Viscosity {
        let of_chunk = |chunk: &Chunk| {
            let small = self.material(material, chunk.region).model.is_quadratic();
            widest!(simd => chunk_strains(simd, chunk, past, small))
        };
        Viscosity { rate, past: self.chunks.par_iter().with_min_len(2).map(of_chunk).collect() }
    }

    /// The elastic energy at the displacement `u`, and its gradient with that of any viscous potential.
    pub(super) fn gradient(
        &self,
        material: &Material,
        u: &[DVec3],
        viscosity: Option<&Viscosity>,
    ) -> (Totals, Vec<DVec3>) {
        struct Work<'a>(&'a Chunk, Element<'a>, &'a [[[[f64; LANES]; 3]; 3]]);
        impl ForEnergy for Work<'_> {
            type Output = (Totals, Vec<Padded>);
            fn run<E: Energy>(self, law: &E) -> Self::Output {
                widest!(simd => chunk_gradient(simd, law, self.0, self.1, self.2))
            }
        }
        let rate = viscosity.map_or(0.0, |viscosity| viscosity.rate);
        let past = |index: usize| viscosity.map_or(&[][..], |viscosity| &viscosity.past[index]);
        let chunks = self.chunks.par_iter().enumerate().with_min_len(2);
        let of_chunk = |(index, chunk): (usize, &Chunk)| {
            let material = self.material(material, chunk.region);
            let element = Element { lame: viscous_constants(material), planar: self.dimension() == 2, u, rate };
            let (sums, forces) = material.run(Work(chunk, element, past(index)));
            (Totals { inverted: chunk.inverted(sums.inverted, u), ..sums }, chunk.on_nodes(forces))
        };
        let parts: Vec<_> = chunks.map(of_chunk).collect();
        let (mut totals, mut gradient) = (Totals::NONE, vec![DVec3::ZERO; u.len()]);
        for (chunk, (sums, part)) in self.chunks.iter().zip(parts) {
            totals.add(sums);
            chunk.nodes.iter().zip(part).for_each(|(&node, term)| gradient[node as usize] += DVec3::from(term));
        }
        (totals, gradient)
    }

    /// The lower blocks of the Hessian. Each element's negative modes are scaled by 1 - `filter`, so that 0 gives
    /// the exact matrix and 1 a positive semi-definite one. `rate` is that of a [`Viscosity`], or 0.
    pub(super) fn hessian(&self, material: &Material, u: &[DVec3], rate: f64, filter: f64, blocks: &mut Vec<Block>) {
        struct Work<'a>(&'a Chunk, Element<'a>, f64);
        impl ForEnergy for Work<'_> {
            type Output = Vec<Block>;
            fn run<E: Energy>(self, law: &E) -> Self::Output {
                widest!(simd => chunk_hessian(simd, law, self.0, self.1, self.2))
            }
        }
        let of_chunk = |chunk: &Chunk| {
            let material = self.material(material, chunk.region);
            let element = Element { lame: viscous_constants(material), planar: self.dimension() == 2, u, rate };
            chunk.on_blocks(material.run(Work(chunk, element, filter)))
        };
        blocks.clear();
        blocks.resize(self.analysis.lower.nnz(), [0.0; 9]);
        // A few chunks at a time, so that their parts are still in the cache when they are summed.
        for chunks in self.chunks.chunks(4 * rayon::current_num_threads()) {
            let parts: Vec<_> = chunks.par_iter().map(of_chunk).collect();
            for (chunk, part) in chunks.iter().zip(parts) {
                for (&slot, block) in chunk.blocks.iter().zip(part) {
                    blocks[slot as usize].iter_mut().zip(block).for_each(|(sum, term)| *sum += term);
                }
            }
        }
    }
}

/// What every element needs.
#[derive(Clone, Copy)]
struct Element<'a> {
    lame: Lame,
    planar: bool,
    u: &'a [DVec3],
    rate: f64,
}

/// G = F - I, and the matrix whose columns are the shape-function gradients of corners 1 to 3.
#[inline(always)]
fn displacement_gradient<S: Simd>(simd: S, batch: &Batch, u: &[Padded]) -> (Mat3<f64x8<S>>, Mat3<f64x8<S>>) {
    let shape = matrix!(axis, corner => f64x8::load_array(simd, batch.gradients[axis][corner]));
    (corners::edges(simd, batch, u).times_transposed(&shape), shape)
}

/// Those that the energy has at small strain, so that every vibration is damped in proportion to its stiffness.
fn viscous_constants(material: &Material) -> Lame {
    let has_lambda = material.model != crate::material::Model::Arap;
    Lame { lambda: if has_lambda { material.lame.lambda } else { 0.0 }, ..material.lame }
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
    let mut sums = vec![[[[0.0; LANES]; 3]; 3]; chunk.batches.len()];
    for &(weight, u) in past {
        let u = chunk.gather(u);
        for (batch, sum) in chunk.batches.iter().zip(&mut sums) {
            let strain = strain(&displacement_gradient(simd, batch, &u).0, small);
            *sum = matrix!(i, j => (strain[i][j] * weight + f64x8::load_array(simd, sum[i][j])).to_array()).0;
        }
    }
    sums
}

#[inline(always)]
fn chunk_gradient<S: Simd, E: Energy>(
    simd: S,
    law: &E,
    chunk: &Chunk,
    element: Element,
    past: &[[[[f64; LANES]; 3]; 3]],
) -> (Totals, Vec<Padded>) {
    let u = chunk.gather(element.u);
    let mut gradient = vec![Padded::default(); u.len()];
    let zero = f64x8::splat(simd, 0.0);
    let (mut energy, mut volume, mut distortion, mut inverted, mut min_j) =
        (zero, zero, zero, zero, zero + f64::INFINITY);
    let mut viscous = zero;
    for (index, batch) in chunk.batches.iter().enumerate() {
        let (g, shape) = displacement_gradient(simd, batch, &u);
        let size = f64x8::load_array(simd, batch.volumes);
        let (density, mut stress) = law.evaluate(&g, element.planar);
        if let Some(past) = past.get(index) {
            let (mu, lambda) = (element.lame.mu * element.rate, element.lame.lambda * element.rate);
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
        inverted += zero.simd_lt(j).select(zero, zero + 1.0);
        min_j = zero.simd_lt(size).select(min_j.min(j), min_j);

        let forces = stress.times_transposed(&shape.transpose());
        corners::add_forces(simd, batch, &matrix!(axis, corner => forces[axis][corner] * size), &mut gradient);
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

#[inline(always)]
fn chunk_hessian<S: Simd, E: Energy>(simd: S, law: &E, chunk: &Chunk, element: Element, filter: f64) -> Vec<Block> {
    let u = chunk.gather(element.u);
    let mut blocks = vec![[0.0; 9]; chunk.slot_count];
    for (batch, slots) in chunk.batches.iter().zip(&chunk.slots) {
        let (g, shape) = displacement_gradient(simd, batch, &u);
        let size = f64x8::load_array(simd, batch.volumes);
        // A quadratic energy has the same second derivative everywhere, so it is taken at rest.
        let f = if E::QUADRATIC { Mat3::diagonal(f64x8::splat(simd, 1.0)) } else { g.plus_identity() };
        let Svd { u: left, stretches, v: right } = Svd::new(&f, element.planar);
        let mut modes = law.modes(stretches);
        if filter > 0.0 {
            soften_negative_modes(&mut modes, filter, element.planar);
        }
        if element.rate > 0.0 {
            add_viscous_modes(&mut modes, element.lame, element.rate, stretches);
        }
        let stretch = matrix!(i, j => modes.stretch[i][j] * size);
        let same = three!(k => (modes.flip[k] + modes.twist[k]) * size * 0.5);
        let crossed = three!(k => (modes.flip[k] - modes.twist[k]) * size * 0.5);

        // Each corner's gradient in the frame of V.
        let turned = shape.transpose().times_transposed(&right.transpose());
        let corners = [three!(k => -(turned[0][k] + turned[1][k] + turned[2][k])), turned[0], turned[1], turned[2]];
        for (pair, &(row, column)) in PAIRS[..if element.planar { 6 } else { 10 }].iter().enumerate() {
            let (a, b) = (corners[row], corners[column]);
            let products = matrix!(i, j => a[i] * b[j]);
            let principal = matrix!(i, j => if i == j {
                let (p, q) = across(i);
                dot(&[stretch[i][i], same[q], same[p]], &[products[i][i], products[p][p], products[q][q]])
            } else {
                stretch[i][j].mul_add(products[i][j], crossed[(6 - i - j) % 3] * products[j][i])
            });
            // (U K U^T)^T, whose rows are the block's columns.
            let block = left.times_transposed(&left.times_transposed(&principal.transpose()));
            let block = matrix!(j, i => block[j][i].to_array());
            for (lane, slots) in slots.iter().enumerate() {
                let sum = &mut blocks[slots[pair] as usize];
                for (entry, sum) in sum.iter_mut().enumerate() {
                    *sum += block[entry / 3][entry % 3][lane];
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
