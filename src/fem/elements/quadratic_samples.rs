//! Quadratic elements on the kernels of the linear ones.
//!
//! In barycentric coordinates l, u = sum of l_i (2 l_i - 1) U_ii + 4 l_i l_j U_ij over i < j, where U_ii is at a corner and
//! U_ij in the middle of an edge. Its gradient is the sum of w_i (grad l_i)^T, with w_i = du/dl_i. So each point of the
//! quadrature is a linear element of the same shape, whose corners move by the w_i there.

use super::chunk::{Chunk, PAIRS, SampleMap};
use super::corners::Padded;
use crate::linalg::Block;
use crate::mesh::{MOST_NODES, Midpoints};
use fearless_simd::{Level, dispatch};
use glam::DVec3;

/// The pairs of nodes of an element, each once.
pub const NODE_PAIRS: usize = MOST_NODES * (MOST_NODES + 1) / 2;

/// The symmetric rule of degree 2. Point q has the first coordinate at corner q, and the second at all the others.
pub const fn rule(corners: usize) -> (f64, f64) {
    // (1 - 1 / sqrt(corners + 1)) / corners
    let far = [0.211_324_865_405_187_1, 1.0 / 6.0, 0.138_196_601_125_010_5][corners - 2];
    (1.0 - (corners - 1) as f64 * far, far)
}

/// The element's node U_ij.
pub const fn node_table(corners: usize) -> [[usize; 4]; 4] {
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

/// The weight of U_ij in w_i, where coordinate j has the value `share`.
pub const fn slope(i: usize, j: usize, share: f64) -> f64 {
    4.0 * share - if i == j { 1.0 } else { 0.0 }
}

/// The elements of one chunk. With N corners, corner i of sample q of element e is number N (N e + q) + i.
pub struct QuadraticSamples {
    /// N
    pub corners: usize,
    /// Indices into the chunk's nodes.
    pub nodes: Vec<[u16; MOST_NODES]>,
    /// For each pair of nodes a >= b, an index into the chunk's blocks, and whether that block is the one of (b, a).
    pub slots: Vec<[(u16, bool); NODE_PAIRS]>,
}

impl SampleMap for QuadraticSamples {
    fn spread(&self, nodes: &[u32], u: &[DVec3]) -> Vec<Padded> {
        let own: Vec<DVec3> = nodes.iter().map(|&node| u[node as usize]).collect();
        if self.corners == 3 { self.spread_to::<3>(&own) } else { self.spread_to::<4>(&own) }
    }

    fn collect(&self, forces: Vec<Padded>, count: usize) -> Vec<Padded> {
        let collect = if self.corners == 3 { Self::collect_from::<3> } else { Self::collect_from::<4> };
        collect(self, &forces, count).into_iter().map(Padded::from).collect()
    }

    fn condense(&self, stiffness: Vec<Block>, count: usize) -> Vec<Block> {
        match self.corners {
            3 => dispatch!(Level::new(), _ => self.condense_from::<3>(&stiffness, count)),
            _ => dispatch!(Level::new(), _ => self.condense_from::<4>(&stiffness, count)),
        }
    }

    fn inverted_cells(&self, samples: usize, chunk: &Chunk, corners: &[Padded]) -> usize {
        let is_inverted = |cell: &usize| (0..self.corners).any(|q| chunk.is_inverted(self.corners * cell + q, corners));
        if samples == 0 { 0 } else { (0..self.nodes.len()).filter(is_inverted).count() }
    }
}

impl QuadraticSamples {
    fn spread_to<const N: usize>(&self, u: &[DVec3]) -> Vec<Padded> {
        let ((near, far), table) = const { (rule(N), node_table(N)) };
        let mut samples = vec![[[Padded::default(); N]; N]; self.nodes.len()];
        for (nodes, samples) in self.nodes.iter().zip(&mut samples) {
            for i in 0..N {
                let row: [DVec3; N] = std::array::from_fn(|j| u[nodes[table[i][j]] as usize]);
                let common = row.iter().sum::<DVec3>() * (4.0 * far) - row[i];
                (0..N).for_each(|q| samples[q][i] = (common + row[q] * (4.0 * (near - far))).into());
            }
        }
        samples.into_flattened().into_flattened()
    }

    fn collect_from<const N: usize>(&self, forces: &[Padded], count: usize) -> Vec<DVec3> {
        let ((near, far), table) = const { (rule(N), node_table(N)) };
        let mut sums = vec![DVec3::ZERO; count];
        for (nodes, samples) in self.nodes.iter().zip(forces.as_chunks::<N>().0.as_chunks::<N>().0) {
            for i in 0..N {
                let common: DVec3 = samples.iter().map(|sample| DVec3::from(sample[i])).sum();
                for j in 0..N {
                    sums[nodes[table[i][j]] as usize] +=
                        common * slope(i, j, far) + DVec3::from(samples[j][i]) * (4.0 * (near - far));
                }
            }
        }
        sums
    }

    /// `stiffness` has a block for each sample and each of [`PAIRS`].
    #[inline(always)]
    fn condense_from<const N: usize>(&self, stiffness: &[Block], count: usize) -> Vec<Block> {
        let ((near, far), table) = const { (rule(N), node_table(N)) };
        let extra = 4.0 * (near - far);
        let mut sums = vec![[0.0; 9]; count];
        for (slots, samples) in self.slots.iter().zip(stiffness.as_chunks::<{ PAIRS.len() }>().0.as_chunks::<N>().0) {
            let mut own = [[0.0; 9]; NODE_PAIRS];
            for (i, k) in (0..N * N).map(|pair| (pair / N, pair % N)) {
                let mut each = [[0.0; 9]; N];
                let mut all = [0.0; 9];
                for q in 0..N {
                    each[q] = oriented(&samples[q][pair_index(i.max(k), i.min(k))], i < k);
                    add_scaled(&mut all, 1.0, &each[q]);
                }
                for (j, l) in (0..N * N).map(|pair| (pair / N, pair % N)) {
                    if table[i][j] >= table[k][l] {
                        // The weight of U_ij is `left` at every sample, and `extra` more at sample j.
                        let (left, right) = (slope(i, j, far), slope(k, l, far));
                        let sum = &mut own[pair_index(table[i][j], table[k][l])];
                        add_scaled(sum, left * right, &all);
                        add_scaled(sum, extra * left, &each[l]);
                        add_scaled(sum, extra * (right + if j == l { extra } else { 0.0 }), &each[j]);
                    }
                }
            }
            for (&(slot, is_turned), block) in slots.iter().zip(&own).take(pair_index(Midpoints::node_count(N), 0)) {
                add_scaled(&mut sums[slot as usize], 1.0, &oriented(block, is_turned));
            }
        }
        sums
    }
}

/// The place of (row, column) in a lower triangle, by rows.
#[inline(always)]
pub const fn pair_index(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

#[inline(always)]
fn oriented(b: &Block, is_turned: bool) -> Block {
    if is_turned { [b[0], b[3], b[6], b[1], b[4], b[7], b[2], b[5], b[8]] } else { *b }
}

#[inline(always)]
fn add_scaled(sum: &mut Block, weight: f64, term: &Block) {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum += weight * term;
    }
}
