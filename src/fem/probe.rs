//! All that there is to say about the deformation at one place.

use super::snapshot::{Snapshot, green_strain, small_strain};
use super::tensor::{unpacked, von_mises};
use crate::frame::ElementReading;
use crate::linalg::mat3::Mat3;
use crate::linalg::svd::{Svd, compose};
use crate::mesh::{Midpoints, clamped};
use crate::sync::lock;
use glam::{DMat3, DVec3};

/// The straight pieces that an edge that can bend is drawn in.
const PIECES: usize = 8;

fn plain(matrix: Mat3<f64>) -> DMat3 {
    DMat3::from_cols_array_2d(&matrix.0).transpose()
}

impl Snapshot {
    /// In the element that was nearest to `place` at rest.
    pub fn probe(&self, place: DVec3) -> Option<ElementReading> {
        let (model, mesh) = (&self.model, &self.model.mesh);
        let (_, index, weights) = {
            let mut probed = lock(&model.lookups.probed);
            if probed.is_none_or(|old| old.0 != place) {
                *probed = mesh.locate(place, 0..mesh.cell_count()).map(|(index, weights)| (place, index, weights));
            }
            (*probed)?
        };
        let cell = mesh.cell(index);
        let shape = model.cell_shape(index);
        let weights = shape.curve.map_or(weights, |curve| clamped(curve.place_of(place, mesh, cell, weights).into()));
        let g = shape.displacement_gradient(&weights, &self.u);
        let (energy_density, stress) = self.response(index, &g);
        let [mean_density] = self.mean_over_cell(index, &|cell, g: &Mat3<f64>| [self.response(cell, g).0]);
        let Svd { u, stretches, v } = Svd::new(&g.plus_identity(), model.dimension() == 2);
        let pieces = if model.element.node_count(2) > 2 { PIECES } else { 1 };
        let edge = |&[a, b]: &[usize; 2]| {
            let shares = (0..=pieces).map(|step| step as f64 / pieces as f64);
            shares.map(|share| self.places(&[cell[a], cell[b]], &[1.0 - share, share]).1).collect()
        };
        let (rest, position) = self.places(cell, &weights[..cell.len()]);
        Some(ElementReading {
            cell: index,
            region: model.regions.of_cell(index).into(),
            rest,
            position,
            edges: Midpoints::sides(cell.len()).iter().map(edge).collect(),
            deformation_gradient: plain(g.plus_identity()),
            rotation: plain(u.times_transposed(&v)),
            stretch: plain(compose(&v, stretches, &v)),
            principal_stretches: stretches.into(),
            principal_directions: plain(u),
            green_strain: plain(green_strain(&g)),
            small_strain: plain(small_strain(&g)),
            stress: plain(unpacked(stress)),
            von_mises: von_mises(&stress),
            energy_density,
            energy: mean_density * shape.volume(),
        })
    }

    /// Where the place with these weights of these corners is at rest, and now.
    fn places(&self, corners: &[u32], weights: &[f64]) -> (DVec3, DVec3) {
        let element = &self.model.element;
        let (nodes, shares) = (element.nodes(corners), element.shape_values(weights));
        let blend = |of: &[DVec3]| nodes.iter().zip(shares).map(|(&node, share)| of[node as usize] * share).sum();
        let rest: DVec3 = blend(&self.model.nodes.rest);
        (rest, rest + blend(&self.u))
    }
}
