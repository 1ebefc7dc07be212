//! The nodes that quadratic elements add to a mesh, one in the middle of each edge, and their shape functions.

use super::Mesh;
use super::locate::weights_in;
use glam::DVec3;
use rayon::prelude::*;

/// The edges of a tetrahedron in VTK's order. A triangle has the first three, and a line the first.
const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]];

/// The nodes of a quadratic tetrahedron. A triangle or a line leaves the later ones out.
pub const MOST_NODES: usize = 10;

/// The most steps of Newton's method in finding a place in a curved cell.
const NEWTON_STEPS: usize = 8;

/// The mid-edge nodes of a mesh. They are numbered after the mesh's own points.
#[derive(Clone, Debug)]
pub struct Midpoints {
    /// The two points of each, in ascending order.
    pub edges: Vec<[u32; 2]>,
    /// Where the edges that begin at each point begin, and then their count.
    starts: Vec<u32>,
    /// For each edge, the way from the middle of its chord to its node. Empty if all are straight.
    bulges: Vec<DVec3>,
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
        let bulge = |ends| mesh.curved_edges.get(ends).copied().unwrap_or_default();
        let bulges = if mesh.curved_edges.is_empty() { Vec::new() } else { edges.iter().map(bulge).collect() };
        Self { starts: (0..=mesh.points.len() as u32).map(start).collect(), edges, bulges }
    }

    /// The edges of a line, triangle or tetrahedron, as pairs of corners.
    pub const fn sides(corners: usize) -> &'static [[usize; 2]] {
        EDGES.split_at(Self::node_count(corners) - corners).0
    }

    /// The two corners of each node of a cell. A corner's own node has it twice.
    pub fn node_ends(corners: usize) -> impl Iterator<Item = [usize; 2]> {
        (0..corners).map(|corner| [corner; 2]).chain(Self::sides(corners).iter().copied())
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
        let mut all: Vec<DVec3> = points.iter().copied().chain(middles).collect();
        all[points.len()..].iter_mut().zip(&self.bulges).for_each(|(middle, bulge)| *middle += bulge);
        all
    }

    /// The curve of a cell or of a part of one, or `None` if all its edges are straight.
    pub fn curve(&self, corners: &[u32]) -> Option<Curve> {
        if self.bulges.is_empty() {
            return None;
        }
        let first = self.starts.len() - 1;
        let mut bulges = [DVec3::ZERO; EDGES.len()];
        let middles = &self.nodes(corners)[corners.len()..Self::node_count(corners.len())];
        bulges.iter_mut().zip(middles).for_each(|(bulge, &node)| *bulge = self.bulges[node as usize - first]);
        bulges.iter().any(|&bulge| bulge != DVec3::ZERO).then_some(Curve { bulges })
    }

    /// The value of each node's shape function at the place with these barycentric coordinates.
    pub fn weights(place: &[f64]) -> [f64; MOST_NODES] {
        let of_sides = Self::sides(place.len()).iter().map(|&[a, b]| 4.0 * place[a] * place[b]);
        let mut weights = place.iter().map(|share| share * (2.0 * share - 1.0)).chain(of_sides);
        std::array::from_fn(|_| weights.next().unwrap_or(0.0))
    }

    /// The gradients of those, from the gradients of the barycentric coordinates.
    pub fn gradients(place: &[f64], of_coordinates: &[DVec3]) -> [DVec3; MOST_NODES] {
        let mut gradients = Self::node_ends(place.len()).map(|[a, b]| match a == b {
            true => of_coordinates[a] * (4.0 * place[a] - 1.0),
            false => 4.0 * (of_coordinates[a] * place[b] + of_coordinates[b] * place[a]),
        });
        std::array::from_fn(|_| gradients.next().unwrap_or_default())
    }
}

/// How a line, triangle or tetrahedron with curved edges departs from the straight one between its corners. At the
/// barycentric coordinates l, that is by the sum over the edges of 4 l_i l_j times the bulge.
#[derive(Clone, Copy, Debug)]
pub struct Curve {
    bulges: [DVec3; EDGES.len()],
}

impl Curve {
    /// From the place in the straight simplex to that in the curved one.
    pub fn offset(&self, place: &[f64]) -> DVec3 {
        let sides = Midpoints::sides(place.len()).iter().zip(self.bulges);
        sides.map(|(&[a, b], bulge)| bulge * (4.0 * place[a] * place[b])).sum()
    }

    /// Moves the `corners` of the straight simplex to those of one that is all as the curved one is at `place`. Any
    /// beyond the last repeat it.
    pub fn tangent(&self, mut corners: [DVec3; 4], place: &[f64]) -> [DVec3; 4] {
        for (&[a, b], bulge) in Midpoints::sides(place.len()).iter().zip(self.bulges) {
            corners[a] += bulge * (4.0 * place[b]);
            corners[b] += bulge * (4.0 * place[a]);
        }
        std::array::from_fn(|corner| corners[corner.min(place.len() - 1)])
    }

    /// The barycentric coordinates at which a curved `cell` comes nearest to `point`, from a `guess` at them.
    pub fn place_of(&self, point: DVec3, mesh: &Mesh, cell: &[u32], guess: [f64; 4]) -> [f64; 4] {
        let gap = |place: [f64; 4]| point - mesh.place_in(cell, place) - self.offset(&place[..cell.len()]);
        let step = |&place: &[f64; 4]| {
            let tangent = &self.tangent(mesh.corners_of(cell), &place[..cell.len()])[..cell.len()];
            let here: DVec3 = tangent.iter().zip(place).map(|(&corner, weight)| corner * weight).sum();
            let next = weights_in(tangent, here + gap(place)).to_array();
            (gap(next).length_squared() < gap(place).length_squared()).then_some(next)
        };
        std::iter::successors(Some(guess), step).take(1 + NEWTON_STEPS).last().unwrap_or(guess)
    }
}
