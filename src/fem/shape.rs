//! The rest shape of one cell, as the shape functions see it.

use super::model::Model;
use crate::linalg::mat3::{Mat3, matrix};
use crate::mesh::MOST_NODES;
use glam::DVec3;

pub(super) struct CellShape<'a> {
    model: &'a Model,
    pub corners: usize,
    pub nodes: [u32; MOST_NODES],
    straight: ([DVec3; 4], f64),
}

impl Model {
    pub(super) fn cell_shape(&self, index: usize) -> CellShape<'_> {
        let cell = self.mesh.cell(index);
        CellShape { model: self, corners: cell.len(), nodes: self.element.nodes(cell), straight: self.slopes(cell) }
    }
}

impl CellShape<'_> {
    /// The gradient of each barycentric coordinate at a place, and the cell's volume if it were all as it is there.
    pub fn at(&self, _place: &[f64; 4]) -> ([DVec3; 4], f64) {
        self.straight
    }

    /// The places where the solver evaluates the energy.
    pub fn samples(&self) -> impl Iterator<Item = [f64; 4]> {
        (0..self.model.samples()).map(|sample| self.model.element.sample_place(self.corners, sample))
    }

    pub fn volume(&self) -> f64 {
        self.straight.1
    }

    /// F - I at a place, under the displacements `u` of all nodes.
    pub fn displacement_gradient(&self, place: &[f64; 4], u: &[DVec3]) -> Mat3<f64> {
        let gradients = self.at(place).0;
        let moves = self.model.element.slopes(&self.nodes, &place[..self.corners], u);
        matrix!(i, j => (1..4).map(|corner| (moves[corner] - moves[0])[i] * gradients[corner][j]).sum())
    }
}
