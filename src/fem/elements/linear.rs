//! Linear triangles and tetrahedra: a node at each corner, and one strain throughout.

use super::element::{Element, padded};
use crate::frame::{Embedding, Skin};
use crate::linalg::Middle;
use crate::mesh::{MOST_NODES, Mesh, Midpoints};
use glam::DVec3;

pub struct Linear;

impl Element for Linear {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        None
    }

    fn positions(&self, points: &[DVec3]) -> Vec<DVec3> {
        points.to_vec()
    }

    fn nodes_among(&self, points: &[u32]) -> Vec<u32> {
        points.to_vec()
    }

    fn middles(&self, _: &Mesh) -> Vec<Middle> {
        Vec::new()
    }

    fn extend_order(&self, order: Vec<usize>) -> Vec<usize> {
        order
    }

    fn node_count(&self, corners: usize) -> usize {
        corners
    }

    fn nodes(&self, corners: &[u32]) -> [u32; MOST_NODES] {
        std::array::from_fn(|node| corners[node.min(corners.len() - 1)])
    }

    fn shape_values(&self, place: &[f64]) -> [f64; MOST_NODES] {
        padded(place.iter().copied())
    }

    fn shape_integrals(&self, corners: usize) -> [f64; MOST_NODES] {
        padded(std::iter::repeat_n(1.0 / corners as f64, corners))
    }

    fn slopes(&self, nodes: &[u32; MOST_NODES], _: &[f64], u: &[DVec3]) -> [DVec3; 4] {
        std::array::from_fn(|corner| u[nodes[corner] as usize])
    }

    fn lumped_shares(&self, corners: usize) -> [f64; MOST_NODES] {
        self.shape_integrals(corners)
    }

    fn gradient_squares(&self, gradients: &[DVec3]) -> [f64; MOST_NODES] {
        padded(gradients.iter().map(|gradient| gradient.length_squared()))
    }

    fn sample_count(&self, _: usize) -> usize {
        1
    }

    fn sample_place(&self, corners: usize, _: usize) -> [f64; 4] {
        std::array::from_fn(|corner| f64::from(corner < corners) / corners as f64)
    }

    fn extrapolation(&self, _: usize) -> Option<[[f64; 4]; MOST_NODES]> {
        None
    }

    fn collision_faces(&self, facet: &[u32]) -> Vec<[u32; 3]> {
        vec![[facet[0], facet[1], facet[facet.len() - 1]]]
    }

    fn skin(&self, mesh: &Mesh) -> Skin {
        Skin::of(mesh, Embedding::on_node)
    }

    fn chunk_size(&self) -> usize {
        960
    }
}
