//! The rest shape of cells and facets, as the shape functions see it.

use super::elements::shape_gradients;
use super::model::Model;
use crate::linalg::mat3::{Mat3, matrix};
use crate::mesh::{Curve, Facet, MOST_NODES};
use glam::DVec3;

/// Quadratic elements are isoparametric: a cell with curved edges has another shape at each place.
pub(super) struct CellShape<'a> {
    model: &'a Model,
    pub corners: usize,
    pub nodes: [u32; MOST_NODES],
    pub curve: Option<Curve>,
    /// What [`Self::at`] gives with straight edges.
    pub straight: ([DVec3; 4], f64),
}

impl Model {
    pub(super) fn cell_shape(&self, index: usize) -> CellShape<'_> {
        let cell = self.mesh.cell(index);
        let straight = self.slopes(self.mesh.corners_of(cell));
        CellShape {
            model: self,
            corners: cell.len(),
            nodes: self.element.nodes(cell),
            curve: self.curve(cell),
            straight,
        }
    }

    fn curve(&self, simplex: &[u32]) -> Option<Curve> {
        self.element.midpoints()?.curve(simplex)
    }

    /// The gradient of each barycentric coordinate of a straight cell, and its volume.
    fn slopes(&self, corners: [DVec3; 4]) -> ([DVec3; 4], f64) {
        let ([a, b, c], volume) = shape_gradients(corners, self.dimension());
        ([-(a + b + c), a, b, c], volume)
    }

    /// The integral of each node's shape function over a simplex, from places in it and the measure that each stands for.
    fn integrals(&self, corners: usize, rule: impl Iterator<Item = ([f64; 4], f64)>) -> [f64; MOST_NODES] {
        rule.fold([0.0; MOST_NODES], |sums, (place, measure)| {
            let values = self.element.shape_values(&place[..corners]);
            std::array::from_fn(|node| sums[node] + measure * values[node])
        })
    }

    /// Each node's consistent part of a facet's area.
    pub(super) fn facet_areas(&self, facet: &Facet) -> [f64; MOST_NODES] {
        let count = facet.corners().len();
        let Some(curve) = self.curve(facet.corners()) else {
            return self.element.shape_integrals(count).map(|share| share * facet.measure(&self.mesh.points));
        };
        let measured = |(place, share): ([f64; 4], f64)| {
            let [a, b, c, _] = curve.tangent(self.mesh.corners_of(facet.corners()), &place[..count]);
            (place, share * if count == 2 { a.distance(b) } else { (b - a).cross(c - a).length() / 2.0 })
        };
        self.integrals(count, facet_rule(count).map(measured))
    }
}

/// Places and their shares, exact to degree 4: Gauss's three on a line, and on a triangle a square of those with one side
/// drawn to a point.
fn facet_rule(corners: usize) -> impl Iterator<Item = ([f64; 4], f64)> {
    let gauss =
        [(-1.0, 5.0), (0.0, 8.0), (1.0, 5.0)].map(|(side, weight)| (0.5 + side * 0.15f64.sqrt(), weight / 18.0));
    let rows =
        if corners == 2 { vec![(0.0, 1.0)] } else { gauss.map(|(up, share)| (up, 2.0 * (1.0 - up) * share)).into() };
    rows.into_iter().flat_map(move |(up, of_row)| {
        gauss.map(|(along, share)| ([(1.0 - up) * (1.0 - along), (1.0 - up) * along, up, 0.0], of_row * share))
    })
}

impl CellShape<'_> {
    /// The gradient of each barycentric coordinate at a place, and the cell's volume if it were all as it is there.
    pub fn at(&self, place: &[f64; 4]) -> ([DVec3; 4], f64) {
        let Some(curve) = &self.curve else { return self.straight };
        let corners = self.model.mesh.corners_of(&self.nodes[..self.corners]);
        self.model.slopes(curve.tangent(corners, &place[..self.corners]))
    }

    /// The places where the solver evaluates the energy.
    pub fn samples(&self) -> impl Iterator<Item = [f64; 4]> {
        (0..self.model.samples()).map(|sample| self.model.element.sample_place(self.corners, sample))
    }

    pub fn volume(&self) -> f64 {
        match self.curve {
            Some(_) => self.samples().map(|place| self.at(&place).1).sum::<f64>() / self.model.samples() as f64,
            None => self.straight.1,
        }
    }

    /// Each node's consistent part of the volume, if the cell is curved.
    pub fn curved_volumes(&self) -> Option<[f64; MOST_NODES]> {
        let measured = |place| (place, self.at(&place).1 / self.model.samples() as f64);
        self.curve.map(|_| self.model.integrals(self.corners, self.samples().map(measured)))
    }

    /// F - I at a place, under the displacements `u` of all nodes.
    pub fn displacement_gradient(&self, place: &[f64; 4], u: &[DVec3]) -> Mat3<f64> {
        let gradients = self.at(place).0;
        let moves = self.model.element.slopes(&self.nodes, &place[..self.corners], u);
        matrix!(i, j => (1..4).map(|corner| (moves[corner] - moves[0])[i] * gradients[corner][j]).sum())
    }
}
