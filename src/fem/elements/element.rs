//! What a kind of element provides.

use crate::frame::Skin;
use crate::linalg::Middle;
use crate::mesh::{MOST_NODES, Mesh, Midpoints};
use glam::DVec3;

/// Shape functions on the simplices of one mesh, with a rule of integration whose points are the *samples*.
///
/// A simplex is a cell, a facet or an edge, given by its corners, and a place in it by barycentric coordinates. The
/// mesh's points are the first nodes. The cells' samples are numbered, so a term can keep state at each.
pub trait Element: Send + Sync {
    /// As a scene has it.
    fn name(&self) -> &'static str;

    /// The nodes that it adds to the mesh's points, for those who draw or write them.
    fn midpoints(&self) -> Option<&Midpoints>;

    /// Where all nodes rest.
    fn positions(&self, points: &[DVec3]) -> Vec<DVec3>;

    /// These points (ascending), then the nodes that lie between them.
    fn nodes_among(&self, points: &[u32]) -> Vec<u32>;

    /// Its further nodes, as the solver sees them.
    fn middles(&self, mesh: &Mesh) -> Vec<Middle>;

    /// Puts its further nodes into an order of elimination for the points.
    fn extend_order(&self, order: Vec<usize>) -> Vec<usize>;

    /// Of a simplex with this many corners.
    fn node_count(&self, corners: usize) -> usize;

    /// The nodes of a simplex, corners first. The last fills what is left.
    fn nodes(&self, corners: &[u32]) -> [u32; MOST_NODES];

    /// The value of each node's shape function.
    fn shape_values(&self, place: &[f64]) -> [f64; MOST_NODES];

    /// The integral of each, as a share of the simplex.
    fn shape_integrals(&self, corners: usize) -> [f64; MOST_NODES];

    /// The derivative of `u` by each barycentric coordinate, in the cell that has these `nodes`.
    fn slopes(&self, nodes: &[u32; MOST_NODES], place: &[f64], u: &[DVec3]) -> [DVec3; 4];

    /// Each node's share of a cell's mass.
    fn lumped_shares(&self, corners: usize) -> [f64; MOST_NODES];

    /// The mean of |grad N|^2 for each node, from the `gradients` of the barycentric coordinates.
    fn gradient_squares(&self, gradients: &[DVec3]) -> [f64; MOST_NODES];

    /// Of a cell or a facet. They have equal weights.
    fn sample_count(&self, corners: usize) -> usize;

    fn sample_place(&self, corners: usize, sample: usize) -> [f64; 4];

    /// For each node, the weights that extend the samples' values to it. `None` if a cell has just one value.
    fn extrapolation(&self, corners: usize) -> Option<[[f64; 4]; MOST_NODES]>;

    /// A facet as flat faces between its nodes. An edge repeats its end.
    fn collision_faces(&self, facet: &[u32]) -> Vec<[u32; 3]>;

    /// The mesh's boundary as it is drawn.
    fn skin(&self, mesh: &Mesh) -> Skin;

    /// How many cells one thread takes at a time. They have fewer than 2^15 pairs of nodes.
    fn chunk_size(&self) -> usize;
}

/// The first entries, then zeros.
pub fn padded(values: impl IntoIterator<Item = f64>) -> [f64; MOST_NODES] {
    let mut values = values.into_iter();
    std::array::from_fn(|_| values.next().unwrap_or(0.0))
}
