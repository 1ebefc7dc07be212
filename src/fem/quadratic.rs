//! Quadratic triangles and tetrahedra with straight edges at rest, on the kernels of the linear ones.
//!
//! In barycentric coordinates l, u = sum of l_i (2 l_i - 1) U_ii + 4 l_i l_j U_ij over i < j, where U_ii is at a corner and
//! U_ij in the middle of an edge. Its gradient is the sum of w_i (grad l_i)^T, with w_i = du/dl_i. So each point of the
//! quadrature is a linear element of the same shape, whose corners move by the w_i there. These are its *samples*.

use super::chunk::PAIRS;
use super::corners::Padded;
use super::sparse::Block;
use crate::mesh::{MOST_NODES, Midpoints};
use glam::DVec3;

/// The pairs of nodes of an element, each once.
pub const NODE_PAIRS: usize = MOST_NODES * (MOST_NODES + 1) / 2;

/// The symmetric rule of degree 2. Point q has the first coordinate at corner q, and the second at all the others.
pub const fn rule(corners: usize) -> (f64, f64) {
    // (5 - sqrt 5) / 20
    let far = if corners == 4 { 0.138_196_601_125_010_5 } else { 1.0 / 6.0 };
    (1.0 - (corners - 1) as f64 * far, far)
}

/// The barycentric coordinates of one point of the rule.
pub fn sample_place(corners: usize, sample: usize) -> [f64; 4] {
    let (near, far) = rule(corners);
    std::array::from_fn(|k| if k == sample { near } else { far * f64::from(k < corners) })
}

/// The element's node U_ij.
pub const fn node_table(corners: usize) -> [[usize; 4]; 4] {
    let (mut table, sides, mut side) = ([[0; 4], [1; 4], [2; 4], [3; 4]], Midpoints::sides(corners), 0);
    while side < sides.len() {
        let [a, b] = sides[side];
        (table[a][b], table[b][a]) = (corners + side, corners + side);
        side += 1;
    }
    table
}

/// The weight of U_ij in w_i, where coordinate j has the value `share`.
pub const fn slope(i: usize, j: usize, share: f64) -> f64 {
    4.0 * share - if i == j { 1.0 } else { 0.0 }
}

/// The share of an element's volume that a corner gets, and the middle of an edge: the integrals of their shape functions.
pub const fn consistent_shares(corners: usize) -> [f64; 2] {
    let whole = (corners * (corners + 1)) as f64;
    [(3.0 - corners as f64) / whole, 4.0 / whole]
}

/// The same for mass: the consistent matrix's diagonal, scaled to the whole (Hinton, Rock and Zienkiewicz 1976).
pub const fn lumped_shares(corners: usize) -> [f64; 2] {
    if corners == 4 { [1.0 / 36.0, 4.0 / 27.0] } else { [1.0 / 19.0, 16.0 / 57.0] }
}

/// The elements of one chunk. With N corners, corner i of sample q of element e is number N (N e + q) + i.
#[derive(Default)]
pub struct Stencil {
    /// Indices into the chunk's nodes.
    pub nodes: Vec<[u16; MOST_NODES]>,
    /// For each pair of nodes a >= b, an index into the chunk's blocks, and whether that block is the one of (b, a).
    pub slots: Vec<[(u16, bool); NODE_PAIRS]>,
}

impl Stencil {
    /// The displacements of the samples' corners.
    pub fn spread<const N: usize>(&self, u: &[DVec3]) -> Vec<Padded> {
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

    /// The transpose of `spread`: from forces on the samples' corners to those on `count` nodes.
    pub fn collect<const N: usize>(&self, forces: &[Padded], count: usize) -> Vec<DVec3> {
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

    /// The same on both sides of the samples' stiffness, which has a block for each of [`PAIRS`], to `count` blocks.
    #[inline(always)]
    pub fn condense<const N: usize>(&self, stiffness: &[Block], count: usize) -> Vec<Block> {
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
