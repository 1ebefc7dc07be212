//! The pressure at the corners of nearly incompressible quadratic elements.
//!
//! A cell's pressure is a tiny change of volume times a huge modulus, and is mostly noise. But the noise puts no force on
//! the nodes, or they would not be in balance. So each corner takes the linear pressure that puts the same forces on it and
//! on the middles of its edges as the cells' pressure does, by least squares. Their mean pressure is one more equation,
//! since inside a body the forces tell only of the gradient.

use super::snapshot::{CELLS_PER_TASK, Snapshot};
use super::tensor::pressure;
use crate::material::Lame;
use crate::mesh::{MOST_NODES, Midpoints};
use glam::{DMat3, DMat4, DVec3, DVec4};
use rayon::prelude::*;

/// The ratios of bulk to shear modulus between which the fit takes over from the plain mean, which keeps peaks better.
/// They are Poisson's ratios of 0.484 and 0.498.
const INCOMPRESSIBLE: [f64; 2] = [30.0, 300.0];

/// How far a material's pressure is to be the fitted one, from 0 to 1.
pub(super) fn share_of_fit(lame: Lame) -> f64 {
    let [low, high] = INCOMPRESSIBLE;
    (lame.bulk() / lame.mu / low).log(high / low).clamp(0.0, 1.0)
}

/// The integral of a pressure times some weight: for each term of (x - origin, 1), and for the cells' own pressure.
#[derive(Clone, Copy, Default)]
struct Equation {
    of_terms: DVec4,
    of_cells: f64,
}

impl Equation {
    fn add(&mut self, weight: f64, from_origin: DVec3, pressure: f64) {
        self.of_terms += from_origin.extend(1.0) * weight;
        self.of_cells += pressure * weight;
    }
}

/// What is summed at a node, with that as the origin.
#[derive(Clone, Copy, Default)]
struct NodeSums {
    forces: [Equation; 3],
    /// The integral of |grad N|^2, by which the squares of forces are divided.
    stiffness: f64,
    /// At a corner, weighted by its barycentric coordinate.
    mean: Equation,
    /// The corners of its edge. A corner has itself twice.
    ends: [u32; 2],
}

#[derive(Clone, Copy, Default)]
struct Sample {
    place: [f64; 4],
    rest: DVec3,
    volume: f64,
    pressure: f64,
    /// Of the barycentric coordinates, times the cofactor of F, since a pressure acts on the present shape.
    gradients: [DVec3; 4],
}

impl Snapshot {
    /// The corners of these `cells`, each with its pressure. That is right for a corner if they are all that it has of
    /// their material.
    pub fn fitted_pressures(&self, cells: &[usize]) -> Vec<(u32, f64)> {
        let rest = &self.model.nodes.rest;
        let mut normal_equations = std::collections::BTreeMap::<u32, (DMat4, DVec4)>::new();
        for (node, sums) in self.sum_at_nodes(cells) {
            let is_corner = sums.ends[0] == sums.ends[1];
            for &corner in &sums.ends[usize::from(is_corner)..] {
                let (matrix, right) = normal_equations.entry(corner).or_insert((DMat4::ZERO, DVec4::ZERO));
                let shift = (rest[node as usize] - rest[corner as usize]).extend(0.0);
                let forces = sums.forces.into_iter().map(|force| (force, sums.stiffness));
                for (Equation { of_terms, of_cells }, size) in
                    forces.chain(is_corner.then_some((sums.mean, sums.mean.of_terms.w)))
                {
                    let row = of_terms + shift * of_terms.w;
                    let scaled = row / size;
                    *matrix += DMat4::from_cols(row * scaled.x, row * scaled.y, row * scaled.z, row * scaled.w);
                    *right += scaled * of_cells;
                }
            }
        }
        let solve = |(corner, (mut matrix, right)): (u32, (DMat4, DVec4))| {
            if self.model.dimension() == 2 {
                matrix.z_axis = DVec4::Z;
            }
            (corner, (matrix.inverse() * right).w)
        };
        normal_equations.into_iter().map(solve).filter(|(_, pressure)| pressure.is_finite()).collect()
    }

    /// For each node of these cells, in order of first sight.
    fn sum_at_nodes(&self, cells: &[usize]) -> Vec<(u32, NodeSums)> {
        let corners = self.model.dimension() + 1;
        let mut slots = vec![usize::MAX; self.u.len()];
        let mut all = Vec::new();
        let sampled: Vec<_> = cells.par_iter().with_min_len(CELLS_PER_TASK).map(|&cell| self.sample(cell)).collect();
        for (nodes, samples) in sampled {
            let samples = &samples[..corners];
            let gradients = [0, 1, 2, corners - 1]
                .map(|q| Midpoints::gradients(&samples[q].place[..corners], &samples[q].gradients));
            for (own, ends) in Midpoints::node_ends(corners).enumerate() {
                let node = nodes[own] as usize;
                if slots[node] == usize::MAX {
                    slots[node] = all.len();
                    all.push((nodes[own], NodeSums { ends: ends.map(|end| nodes[end]), ..NodeSums::default() }));
                }
                let sums = &mut all[slots[node]].1;
                for (sample, gradients) in samples.iter().zip(&gradients) {
                    let (gradient, from_node) = (gradients[own], sample.rest - self.model.nodes.rest[node]);
                    (0..3).for_each(|axis| {
                        sums.forces[axis].add(sample.volume * gradient[axis], from_node, sample.pressure)
                    });
                    sums.stiffness += sample.volume * gradient.length_squared();
                    if own < corners {
                        sums.mean.add(sample.volume * sample.place[own], from_node, sample.pressure);
                    }
                }
            }
        }
        all
    }

    fn sample(&self, cell: usize) -> ([u32; MOST_NODES], [Sample; 4]) {
        let shape = self.model.cell_shape(cell);
        let is_linear = self.material_of(cell).model.is_quadratic();
        let mut samples = [Sample::default(); 4];
        for (sample, place) in samples.iter_mut().zip(shape.samples()) {
            let g = shape.displacement_gradient(&place, &self.u);
            let cofactor = DMat3::from_cols_array_2d(&g.plus_identity().cofactor().0).transpose();
            let (gradients, volume) = shape.at(&place);
            let shares = shape.nodes.iter().zip(Midpoints::weights(&place[..shape.corners]));
            *sample = Sample {
                place,
                rest: shares.map(|(&node, share)| self.model.nodes.rest[node as usize] * share).sum(),
                volume,
                pressure: pressure(&self.response(cell, &g).1),
                gradients: if is_linear { gradients } else { gradients.map(|gradient| cofactor * gradient) },
            };
        }
        (shape.nodes, samples)
    }
}
