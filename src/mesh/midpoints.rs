//! The nodes that quadratic elements add to a mesh, one in the middle of each edge, and their shape functions.

use super::Mesh;
use glam::DVec3;
use rayon::prelude::*;

/// The edges of a tetrahedron in VTK's order. A triangle has the first three, and a line the first.
const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]];

/// The nodes of a quadratic tetrahedron. A triangle or a line leaves the later ones out.
pub const MOST_NODES: usize = 10;

/// The mid-edge nodes of a mesh. They are numbered after the mesh's own points.
#[derive(Clone, Debug)]
pub struct Midpoints {
    /// The two points of each, in ascending order.
    pub edges: Vec<[u32; 2]>,
    /// Where the edges that begin at each point begin, and then their count.
    starts: Vec<u32>,
}

impl Midpoints {
    /// Of a mesh of triangles or tetrahedra.
    pub fn new(mesh: &Mesh) -> Self {
        let ends = |cell: &[u32], &[a, b]: &[usize; 2]| [cell[a].min(cell[b]), cell[a].max(cell[b])];
        let all = mesh.cells().flat_map(|cell| Self::sides(cell.len()).iter().map(move |side| ends(cell, side)));
        let mut edges: Vec<[u32; 2]> = all.collect();
        edges.par_sort_unstable();
        edges.dedup();
        let start = |point: u32| edges.partition_point(|edge| edge[0] < point) as u32;
        Self { starts: (0..=mesh.points.len() as u32).map(start).collect(), edges }
    }

    /// The edges of a line, triangle or tetrahedron, as pairs of corners.
    pub const fn sides(corners: usize) -> &'static [[usize; 2]] {
        EDGES.split_at(Self::node_count(corners) - corners).0
    }

    /// How many nodes a quadratic cell of this many corners has.
    pub const fn node_count(corners: usize) -> usize {
        corners * (corners + 1) / 2
    }

    /// Each edge from `point` to a later one: that point, and the node between them.
    fn leaving(&self, point: u32) -> impl Iterator<Item = (u32, u32)> {
        let first = self.starts.len() as u32 - 1;
        let range = &self.starts[point as usize..];
        (range[0]..range[1]).map(move |edge| (self.edges[edge as usize][1], first + edge))
    }

    /// The corners of a cell or of a part of one, then the middles of its [`Self::sides`]. The last fills what is left.
    pub fn nodes(&self, corners: &[u32]) -> [u32; MOST_NODES] {
        let between = |&[a, b]: &[usize; 2]| {
            let (low, high) = (corners[a].min(corners[b]), corners[a].max(corners[b]));
            self.leaving(low).find(|edge| edge.0 == high).expect("the corners share a cell").1
        };
        let mut nodes = corners.iter().copied().chain(Self::sides(corners.len()).iter().map(between));
        let mut last = 0;
        std::array::from_fn(|_| {
            last = nodes.next().unwrap_or(last);
            last
        })
    }

    /// These points (ascending), then the nodes between any two of them.
    pub fn among(&self, points: &[u32]) -> Vec<u32> {
        let edges = points.iter().flat_map(|&point| self.leaving(point));
        let between = edges.filter(|(end, _)| points.binary_search(end).is_ok()).map(|(_, node)| node);
        points.iter().copied().chain(between).collect()
    }

    /// The positions of the mesh's points, then those of the mid-edge nodes.
    pub fn after(&self, points: &[DVec3]) -> Vec<DVec3> {
        let middles = self.edges.iter().map(|&[a, b]| points[a as usize].midpoint(points[b as usize]));
        points.iter().copied().chain(middles).collect()
    }

    /// The value of each node's shape function at the place with these barycentric coordinates.
    pub fn weights(place: &[f64]) -> [f64; MOST_NODES] {
        let of_sides = Self::sides(place.len()).iter().map(|&[a, b]| 4.0 * place[a] * place[b]);
        let mut weights = place.iter().map(|share| share * (2.0 * share - 1.0)).chain(of_sides);
        std::array::from_fn(|_| weights.next().unwrap_or(0.0))
    }
}
