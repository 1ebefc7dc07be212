//! Quadratic triangles and tetrahedra: a node at each corner and in the middle of each edge, which may be curved at rest.
//!
//! In barycentric coordinates l, u = sum of l_i (2 l_i - 1) U_ii + 4 l_i l_j U_ij over i < j, where U_ii is at a corner and
//! U_ij in the middle of an edge.

use super::chunk::shape_gradients;
use super::element::{Element, padded};
use crate::frame::Skin;
use crate::linalg::Middle;
use crate::mesh::{MOST_NODES, Mesh, Midpoints};
use glam::DVec3;

/// A cell is flat if its longest edge is this many times its least height. Sweeps hardly relax such a cell, so the
/// coarse level keeps all its nodes.
const FLAT: f64 = 12.0;

pub struct Quadratic(pub Midpoints);

/// The symmetric rule of degree 2. Point q has the first coordinate at corner q, and the second at all the others.
const fn rule(corners: usize) -> (f64, f64) {
    // (1 - 1 / sqrt(corners + 1)) / corners
    let far = [0.211_324_865_405_187_1, 1.0 / 6.0, 0.138_196_601_125_010_5][corners - 2];
    (1.0 - (corners - 1) as f64 * far, far)
}

/// The element's node U_ij.
const fn node_table(corners: usize) -> [[usize; 4]; 4] {
    let mut table = [[0; 4], [1; 4], [2; 4], [3; 4]];
    let sides = Midpoints::sides(corners);
    let mut side = 0;
    while side < sides.len() {
        let [a, b] = sides[side];
        table[a][b] = corners + side;
        table[b][a] = corners + side;
        side += 1;
    }
    table
}

/// The weight of U_ij in du/dl_i, where coordinate j has the value `share`.
const fn slope(i: usize, j: usize, share: f64) -> f64 {
    4.0 * share - if i == j { 1.0 } else { 0.0 }
}

fn by_kind(corners: usize, at_corner: f64, at_middle: f64) -> [f64; MOST_NODES] {
    padded(Midpoints::node_ends(corners).map(|[i, j]| if i == j { at_corner } else { at_middle }))
}

fn is_flat(mesh: &Mesh, cell: &[u32]) -> bool {
    let corners = [0, 1, 2, cell.len() - 1].map(|corner| mesh.points[cell[corner] as usize]);
    let ([a, b, c], _) = shape_gradients(corners, cell.len() - 1);
    let steepest = [a, b, c, a + b + c].map(DVec3::length_squared).into_iter().fold(0.0, f64::max);
    let is_long = |&[i, j]: &[usize; 2]| corners[i].distance_squared(corners[j]) * steepest > FLAT * FLAT;
    Midpoints::sides(cell.len()).iter().any(is_long)
}

impl Element for Quadratic {
    fn name(&self) -> &'static str {
        "quadratic"
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        Some(&self.0)
    }

    fn positions(&self, points: &[DVec3]) -> Vec<DVec3> {
        self.0.after(points)
    }

    fn nodes_among(&self, points: &[u32]) -> Vec<u32> {
        self.0.among(points)
    }

    fn middles(&self, mesh: &Mesh) -> Vec<Middle> {
        let first = mesh.points.len();
        let middle = |(node, &ends)| Middle { node, ends, is_kept: false };
        let mut middles: Vec<Middle> = (first as u32..).zip(&self.0.edges).map(middle).collect();
        for cell in mesh.cells().filter(|cell| is_flat(mesh, cell)) {
            for &node in &self.nodes(cell)[cell.len()..] {
                middles[node as usize - first].is_kept = true;
            }
        }
        middles
    }

    /// A midpoint's neighbours are among those of either end. Just before the earlier end, it spoils no separator.
    fn extend_order(&self, mut order: Vec<usize>) -> Vec<usize> {
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &point)| ranks[point] = 2 * rank + 1);
        let of_middles: Vec<_> =
            self.0.edges.iter().map(|&[a, b]| ranks[a as usize].min(ranks[b as usize]) - 1).collect();
        ranks.extend(of_middles);
        order.extend(order.len()..ranks.len());
        order.sort_by_key(|&node| ranks[node]);
        order
    }

    fn node_count(&self, corners: usize) -> usize {
        Midpoints::node_count(corners)
    }

    fn nodes(&self, corners: &[u32]) -> [u32; MOST_NODES] {
        self.0.nodes(corners)
    }

    fn shape_values(&self, place: &[f64]) -> [f64; MOST_NODES] {
        Midpoints::weights(place)
    }

    fn shape_integrals(&self, corners: usize) -> [f64; MOST_NODES] {
        let whole = (corners * (corners + 1)) as f64;
        by_kind(corners, (3.0 - corners as f64) / whole, 4.0 / whole)
    }

    fn slopes(&self, nodes: &[u32; MOST_NODES], place: &[f64], u: &[DVec3]) -> [DVec3; 4] {
        let count = place.len();
        let tables = &const { [node_table(3), node_table(4)] };
        let table = &tables[count - 3];
        [0, 1, 2, count - 1].map(|i| (0..count).map(|j| u[nodes[table[i][j]] as usize] * slope(i, j, place[j])).sum())
    }

    /// The consistent matrix's diagonal, scaled to the whole (Hinton, Rock and Zienkiewicz 1976).
    fn lumped_shares(&self, corners: usize) -> [f64; MOST_NODES] {
        if corners == 4 { by_kind(4, 1.0 / 36.0, 4.0 / 27.0) } else { by_kind(3, 1.0 / 19.0, 16.0 / 57.0) }
    }

    fn gradient_squares(&self, gradients: &[DVec3]) -> [f64; MOST_NODES] {
        let count = gradients.len();
        (0..count).fold([0.0; MOST_NODES], |sums, sample| {
            let here = Midpoints::gradients(&self.sample_place(count, sample)[..count], gradients);
            std::array::from_fn(|node| sums[node] + here[node].length_squared() / count as f64)
        })
    }

    fn sample_count(&self, corners: usize) -> usize {
        corners
    }

    fn sample_place(&self, corners: usize, sample: usize) -> [f64; 4] {
        let (near, far) = rule(corners);
        std::array::from_fn(|k| if k == sample { near } else { far * f64::from(k < corners) })
    }

    /// By the plane through the samples.
    fn extrapolation(&self, corners: usize) -> Option<[[f64; 4]; MOST_NODES]> {
        let (near, far) = rule(corners);
        let mut weights = [[0.0; 4]; MOST_NODES];
        for (weights, [i, j]) in weights.iter_mut().zip(Midpoints::node_ends(corners)) {
            for (sample, weight) in weights[..corners].iter_mut().enumerate() {
                *weight = (f64::from(sample == i).midpoint(f64::from(sample == j)) - far) / (near - far);
            }
        }
        Some(weights)
    }

    fn collision_faces(&self, facet: &[u32]) -> Vec<[u32; 3]> {
        match (facet.len(), self.nodes(facet)) {
            (2, [a, b, ab, ..]) => vec![[a, ab, ab], [ab, b, b]],
            (_, [a, b, c, ab, bc, ca, ..]) => vec![[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]],
        }
    }

    fn skin(&self, mesh: &Mesh) -> Skin {
        Skin::curved(mesh, &self.0)
    }

    fn chunk_size(&self) -> usize {
        256
    }
}
