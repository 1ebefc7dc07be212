//! Cells in SIMD lanes, and the way between those and one vector for each node, by shuffles in registers.

use super::rule::Others;
use crate::mesh::MOST_NODES;
use fearless_simd::prelude::*;
use fearless_simd::{f64x4, f64x8};
use glam::DVec3;

pub const LANES: usize = 8;

/// One cell to a lane. A lane that is left over has no volume.
pub struct Batch {
    /// Indices into the chunk's nodes.
    pub nodes: [[u16; LANES]; MOST_NODES],
    /// Its first among the chunk's shapes, and how far on each further sample's is: 0 where they are all alike.
    pub first_shape: u32,
    pub shape_stride: u32,
}

/// The rest shape of a batch at a sample.
#[derive(Clone, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Shape {
    /// Of barycentric coordinates 1 to 3, as [axis][corner - 1][lane]. A triangle's last is zero.
    pub gradients: [[[f64; LANES]; 3]; 3],
    /// That the sample stands for.
    pub volumes: [f64; LANES],
}

/// A node's vector, which one instruction moves.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Padded([f64; 4]);

impl From<DVec3> for Padded {
    #[inline(always)]
    fn from(vector: DVec3) -> Self {
        Self(vector.extend(0.0).to_array())
    }
}

impl From<Padded> for DVec3 {
    #[inline(always)]
    fn from(Padded([x, y, z, _]): Padded) -> Self {
        Self::new(x, y, z)
    }
}

/// A vector in each lane, at each of the other nodes.
pub type AtNodes<S> = Others<[f64x8<S>; 3]>;

/// One node's vectors, two lanes to a register.
type Pairs<S> = [f64x8<S>; LANES / 2];

impl Batch {
    /// Fills `differences` with the `values` at its further nodes, less those at its first.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, values: &[Padded], differences: &mut [[f64x8<S>; 3]]) {
        let from = load(simd, &self.nodes[0], values);
        for (difference, nodes) in differences.iter_mut().zip(&self.nodes[1..]) {
            let to = load(simd, nodes, values);
            let low = (to[0] - from[0]).deinterleave(to[1] - from[1]);
            let high = (to[2] - from[2]).deinterleave(to[3] - from[3]);
            *difference = [low.0.unzip_low(high.0), low.1.unzip_low(high.1), low.0.unzip_high(high.0)];
        }
    }

    /// The transpose: adds `forces` to its further nodes, and takes them all from its first.
    #[inline(always)]
    pub fn scatter<S: Simd>(&self, simd: S, forces: &[[f64x8<S>; 3]], sums: &mut [Padded]) {
        let zero = f64x8::splat(simd, 0.0);
        let mut on_first = [zero; LANES / 2];
        for (force, nodes) in forces.iter().zip(&self.nodes[1..]) {
            let (xz, y) = (force[0].interleave(force[2]), force[1].interleave(zero));
            let (low, high) = (xz.0.interleave(y.0), xz.1.interleave(y.1));
            let pairs = [low.0, low.1, high.0, high.1];
            add(simd, nodes, pairs, sums);
            for (total, pair) in on_first.iter_mut().zip(pairs) {
                *total -= pair;
            }
        }
        add(simd, &self.nodes[0], on_first, sums);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, nodes: &[u16; LANES], values: &[Padded]) -> Pairs<S> {
    let mut pairs = [f64x8::splat(simd, 0.0); LANES / 2];
    for (index, pair) in pairs.iter_mut().enumerate() {
        let (even, odd) = (&values[nodes[2 * index] as usize].0, &values[nodes[2 * index + 1] as usize].0);
        *pair = f64x4::load_array_ref(simd, even).combine(f64x4::load_array_ref(simd, odd));
    }
    pairs
}

#[inline(always)]
fn add<S: Simd>(simd: S, nodes: &[u16; LANES], pairs: Pairs<S>, sums: &mut [Padded]) {
    for (index, pair) in pairs.into_iter().enumerate() {
        let (even, odd) = pair.split();
        for (node, force) in [(nodes[2 * index], even), (nodes[2 * index + 1], odd)] {
            let sum = &mut sums[node as usize].0;
            (f64x4::load_array_ref(simd, sum) + force).store_array(sum);
        }
    }
}
