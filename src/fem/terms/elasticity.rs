//! The elastic energy of a body, and the viscous potential of a time step. They are one term because they share the
//! strain of each sample, which is half of the work.

use crate::fem::elements::{Chunk, Kernel, SampleTensors, Totals};
use crate::fem::model::Model;
use crate::fem::regions::modulus;
use crate::linalg::Submatrix;
use crate::linalg::mat3::Mat3;
use crate::material::Material;
use crate::solve::{NodeScale, Signature, Strain, StrainScale, Term, Value};
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// A small strain with no symmetry. Its energy tells two typed materials apart.
const FINGERPRINT: Mat3<f64> = Mat3([[0.011, 0.002, 0.003], [0.005, -0.007, 0.001], [0.0, 0.004, 0.013]]);

pub struct Elasticity {
    model: Arc<Model>,
    material: Material,
    viscosity: Viscosity,
}

/// Strain-rate damping over one step. The default is none.
#[derive(Default)]
struct Viscosity {
    /// The damping time over the time in which the strain goes from `past` to what it is.
    rate: f64,
    /// For each chunk.
    past: Vec<SampleTensors>,
}

impl Elasticity {
    pub fn new(model: Arc<Model>, material: Material) -> Self {
        Self { model, material, viscosity: Viscosity::default() }
    }

    /// With damping from a past strain, which is this weighted sum of the strains at some displacements.
    pub fn damped(self, rate: f64, past: &[(f64, &[DVec3])]) -> Self {
        if rate == 0.0 {
            return self;
        }
        let past = self.model.chunks.par_iter().with_min_len(2).map(|chunk| self.kernel(chunk).strains(past)).collect();
        Self { viscosity: Viscosity { rate, past }, ..self }
    }

    /// The strain at `u`, and the gradient.
    pub fn internal_forces(&self, u: &[DVec3]) -> (Strain, Vec<DVec3>) {
        let mut gradient = vec![DVec3::ZERO; u.len()];
        (self.evaluate(u, &mut gradient).strain.unwrap_or_default(), gradient)
    }

    fn kernel<'a>(&'a self, chunk: &'a Chunk) -> Kernel<'a> {
        let material = self.model.regions.material(&self.material, chunk.region);
        Kernel { chunk, material, planar: self.model.dimension() == 2, rate: self.viscosity.rate }
    }

    fn materials(&self) -> impl Iterator<Item = &Material> {
        self.model.regions.materials(&self.material)
    }

    /// F is off by about epsilon |F|, which the stress turns into an error of the energy.
    fn magnitude(&self, totals: &Totals, u: &[DVec3]) -> f64 {
        let stored = self.materials().map(modulus).fold(0.0, f64::max) * (self.model.volume + totals.distortion);
        let strained = totals.energy.abs() + totals.viscous * self.viscosity.rate;
        // A body that has gone far has lost as many digits of its shape.
        let lost = 1.0 + u[0].length() / self.model.nodes.shortest_edge;
        lost * ((stored * strained).sqrt() + f64::EPSILON * stored) + totals.energy.abs() + totals.viscous
    }
}

impl Term for Elasticity {
    fn evaluate(&self, u: &[DVec3], gradient: &mut [DVec3]) -> Value {
        let chunks = &self.model.chunks;
        let past = &self.viscosity.past;
        let of_chunk =
            |(index, chunk)| self.kernel(chunk).gradient(u, past.get::<usize>(index).map_or(&[], Vec::as_slice));
        let parts: Vec<_> = chunks.par_iter().enumerate().with_min_len(2).map(of_chunk).collect();
        let mut totals = Totals::NONE;
        for (chunk, (sums, forces)) in chunks.iter().zip(parts) {
            totals.add(sums);
            chunk.nodes.iter().zip(forces).for_each(|(&node, force)| gradient[node as usize] += DVec3::from(force));
        }
        let Totals { energy, volume, min_j, inverted, viscous, .. } = totals;
        let strain = Some(Strain { energy, volume, min_j, inverted });
        Value { energy: energy + viscous, magnitude: self.magnitude(&totals, u), strain }
    }

    fn add_hessian(&self, u: &[DVec3], filter: f64, matrix: &mut Submatrix) {
        let slots = matrix.slots();
        // A few chunks at a time, so that their parts are still in the cache when they are summed.
        for chunks in self.model.chunks.chunks(4 * rayon::current_num_threads()) {
            let parts: Vec<_> = chunks.par_iter().map(|chunk| self.kernel(chunk).hessian(u, filter)).collect();
            for (chunk, part) in chunks.iter().zip(parts) {
                for (&slot, block) in chunk.blocks.iter().zip(part) {
                    slots[slot as usize].iter_mut().zip(block).for_each(|(sum, term)| *sum += term);
                }
            }
        }
    }

    fn sign(&self, signature: &mut Signature) {
        signature.require(self.model.regions.division);
        for material in self.materials() {
            let typed = material.typed().map(|_| material.evaluate(&FINGERPRINT, false).0.to_bits());
            signature.require((material.model.name(), typed));
            signature.scale_with((1.0 + self.viscosity.rate) * material.lame.mu);
            signature.scale_with((1.0 + self.viscosity.rate) * material.lame.bulk());
        }
    }

    fn is_quadratic(&self) -> bool {
        self.materials().all(|material| material.model.is_quadratic())
    }

    fn add_scales(&self, scales: &mut [NodeScale]) {
        let modulus = (1.0 + self.viscosity.rate) * modulus(&self.material);
        let rotates = !self.is_quadratic();
        for (scale, share) in scales.iter_mut().zip(&self.model.shares) {
            scale.mass += self.material.density * share.lumped_volume;
            scale.stiffness += modulus * share.stiffness;
            scale.rotates |= rotates;
        }
    }

    fn strain_scale(&self) -> Option<StrainScale> {
        let softest = self.materials().map(|material| material.lame.mu).fold(f64::INFINITY, f64::min);
        let samples = self.model.mesh.cell_count() * self.model.samples();
        Some(StrainScale { energy: softest * self.model.volume, samples })
    }
}
