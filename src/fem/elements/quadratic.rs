//! Quadratic triangles and tetrahedra with straight edges at rest: a node at each corner and in the middle of each edge.

use super::chunk::{ChunkBuilder, PAIRS, SampleMap};
use super::element::{Element, padded};
use super::quadratic_samples::{NODE_PAIRS, QuadraticSamples, node_table, pair_index, rule, slope};
use crate::frame::Skin;
use crate::mesh::{MOST_NODES, Mesh, Midpoints};
use glam::DVec3;

pub struct Quadratic(pub Midpoints);

/// The two corners of each node. A corner's own node has it twice.
fn node_ends(corners: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..corners).map(|corner| [corner; 2]).chain(Midpoints::sides(corners).iter().copied())
}

fn by_kind(corners: usize, at_corner: f64, at_middle: f64) -> [f64; MOST_NODES] {
    padded(node_ends(corners).map(|[i, j]| if i == j { at_corner } else { at_middle }))
}

impl Element for Quadratic {
    fn midpoints(&self) -> Option<&Midpoints> {
        Some(&self.0)
    }

    fn positions(&self, points: &[DVec3]) -> Vec<DVec3> {
        self.0.after(points)
    }

    fn nodes_among(&self, points: &[u32]) -> Vec<u32> {
        self.0.among(points)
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
        let places = [0, 1, 2, 3].map(|sample| self.sample_place(count, sample));
        let mean_square = |[i, j]: [usize; 2]| {
            let gradient = |place: &[f64; 4]| {
                gradients[i] * slope(i, j, place[j]) + gradients[j] * (slope(j, i, place[i]) * f64::from(i != j))
            };
            places[..count].iter().map(|place| gradient(place).length_squared()).sum::<f64>() / count as f64
        };
        padded(node_ends(count).map(mean_square))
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
        for (weights, [i, j]) in weights.iter_mut().zip(node_ends(corners)) {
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
        96
    }

    fn lay_out(&self, cells: &[[u32; 4]], builder: &mut ChunkBuilder) -> Box<dyn SampleMap> {
        let count = builder.dimension + 1;
        let mut samples = QuadraticSamples { corners: count, nodes: Vec::new(), slots: Vec::new() };
        for (index, cell) in cells.iter().enumerate() {
            for sample in count * index..count * (index + 1) {
                let corners = [0, 1, 2, count - 1].map(|corner| (count * sample + corner) as u16);
                let slots = std::array::from_fn(|pair| (PAIRS.len() * sample + pair) as u16);
                builder.add_sample(cell, 1.0 / count as f64, corners, slots);
            }
            let own = self.nodes(&cell[..count]);
            let mut slots = [(0, false); NODE_PAIRS];
            for (a, b) in (0..self.node_count(count)).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                slots[pair_index(a, b)] = (builder.block(own[a].max(own[b]), own[a].min(own[b])), own[a] < own[b]);
            }
            samples.nodes.push(own.map(|node| builder.node(node)));
            samples.slots.push(slots);
        }
        Box::new(samples)
    }
}
