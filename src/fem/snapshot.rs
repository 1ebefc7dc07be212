//! A displacement with what it takes to find its stresses, which are worked out when they are asked for.

use super::model::Model;
use super::tensor::{Symmetric, packed};
use crate::linalg::mat3::{Mat3, matrix};
use crate::material::Material;
use crate::material::strain::twice_green;
use glam::DVec3;
use std::sync::Arc;

/// The fewest cells that a thread takes.
pub(super) const CELLS_PER_TASK: usize = 512;

pub(super) struct Snapshot {
    pub model: Arc<Model>,
    pub material: Material,
    pub u: Vec<DVec3>,
}

/// A quantity at one place, from the index of the cell and F - I there.
pub(super) trait Measure<const WIDTH: usize>: Fn(usize, &Mat3<f64>) -> [f64; WIDTH] + Sync {}
impl<const WIDTH: usize, F: Fn(usize, &Mat3<f64>) -> [f64; WIDTH] + Sync> Measure<WIDTH> for F {}

pub(super) fn small_strain(g: &Mat3<f64>) -> Mat3<f64> {
    matrix!(i, j => (g[i][j] + g[j][i]) / 2.0)
}

pub(super) fn green_strain(g: &Mat3<f64>) -> Mat3<f64> {
    let twice = twice_green(g);
    matrix!(i, j => twice[i][j] / 2.0)
}

impl Snapshot {
    pub fn material_of(&self, cell: usize) -> &Material {
        self.model.regions.material(&self.material, self.model.regions.of_cell(cell))
    }

    /// The energy density and the Cauchy stress, P F^T / J. The linear energy does not tell it from P.
    pub fn response(&self, cell: usize, g: &Mat3<f64>) -> (f64, Symmetric) {
        let material = self.material_of(cell);
        let (energy, piola) = material.evaluate(g, self.model.dimension() == 2);
        if material.model.is_quadratic() {
            return (energy, packed(&piola));
        }
        let j = 1.0 + g.volume_change();
        (energy, packed(&piola.times_transposed(&g.plus_identity())).map(|kirchhoff| kirchhoff / j))
    }

    pub fn stress(&self) -> impl Measure<6> {
        |cell, g: &Mat3<f64>| self.response(cell, g).1
    }

    /// By volume, over the places where the solver evaluates the energy.
    pub fn mean_over_cell<const WIDTH: usize>(&self, cell: usize, measure: &impl Measure<WIDTH>) -> [f64; WIDTH] {
        let shape = self.model.cell_shape(cell);
        let whole = shape.volume() * self.model.samples() as f64;
        shape.samples().fold([0.0; WIDTH], |sum, place| {
            let (value, share) =
                (measure(cell, &shape.displacement_gradient(&place, &self.u)), shape.at(&place).1 / whole);
            std::array::from_fn(|k| sum[k] + share * value[k])
        })
    }

    pub fn mean_displacement(&self, points: &[u32]) -> DVec3 {
        points.iter().map(|&point| self.u[point as usize]).sum::<DVec3>() / points.len() as f64
    }
}
