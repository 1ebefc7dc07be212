//! Elements laid out for the kernels: in chunks for the threads, and in batches for the SIMD lanes.
//!
//! The kernels see each sample as a linear simplex. A [`SampleMap`] goes between those and the real nodes.

use super::corners::{Batch, LANES, Padded};
use crate::linalg::Block;
use crate::solve::Nodes;
use glam::{DMat3, DVec3};

/// The pairs of corners of a sample, each once.
pub const PAIRS: [(usize, usize); 10] =
    [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3)];

/// Neighbouring cells of one material, with their own short lists of the nodes and matrix slots that they touch.
/// Chunks are of a fixed size, so sums do not depend on the thread count.
pub struct Chunk {
    /// 0 for the body's own material.
    pub region: u8,
    pub nodes: Vec<u32>,
    pub blocks: Vec<u32>,
    pub(super) batches: Vec<Batch>,
    /// For each batch, lane and pair of corners, which of the kernel's blocks it adds to.
    pub(super) slots: Vec<[[u16; PAIRS.len()]; LANES]>,
    /// How many blocks the kernel makes.
    pub(super) slot_count: usize,
    pub(super) map: Box<dyn SampleMap>,
}

/// The linear map from a chunk's nodes to the corners of its samples.
pub trait SampleMap: Send + Sync {
    /// The displacements of those corners.
    fn spread(&self, nodes: &[u32], u: &[DVec3]) -> Vec<Padded>;

    /// The transpose: from forces on them to those on the chunk's `count` nodes.
    fn collect(&self, forces: Vec<Padded>, count: usize) -> Vec<Padded>;

    /// The same on both sides of the kernel's blocks, to the chunk's `count` blocks.
    fn condense(&self, stiffness: Vec<Block>, count: usize) -> Vec<Block>;

    /// How many cells are inside out somewhere, where this many `samples` are at these displacements of their corners.
    fn inverted_cells(&self, samples: usize, chunk: &Chunk, corners: &[Padded]) -> usize;
}

pub struct ChunkBuilder<'a> {
    pub dimension: usize,
    all: &'a Nodes,
    nodes: Numbering,
    blocks: Numbering,
    batches: Vec<Batch>,
    slots: Vec<[[u16; PAIRS.len()]; LANES]>,
    samples: usize,
}

impl Chunk {
    pub fn new(nodes: &Nodes, region: u8, fill: impl FnOnce(&mut ChunkBuilder) -> Box<dyn SampleMap>) -> Self {
        let mut builder = ChunkBuilder {
            dimension: nodes.dimension(),
            all: nodes,
            nodes: Numbering::default(),
            blocks: Numbering::default(),
            batches: Vec::new(),
            slots: Vec::new(),
            samples: 0,
        };
        let map = fill(&mut builder);
        let ChunkBuilder { nodes, blocks, batches, slots, .. } = builder;
        let slot_count = slots.as_flattened().as_flattened().iter().max().map_or(0, |&last| usize::from(last) + 1);
        Self { region, nodes: nodes.seen, blocks: blocks.seen, batches, slots, slot_count, map }
    }

    /// At these displacements of the samples' corners.
    pub(super) fn is_inverted(&self, sample: usize, corners: &[Padded]) -> bool {
        let batch = &self.batches[sample / LANES];
        let lane = sample % LANES;
        let [first, others @ ..] = batch.corners[lane].map(|corner| DVec3::from(corners[corner as usize]));
        let along = |axis: usize| (0..3).map(|k| (others[k] - first) * batch.gradients[axis][k][lane]).sum();
        (DMat3::from_cols(along(0), along(1), along(2)) + DMat3::IDENTITY).determinant() <= 0.0
    }
}

impl ChunkBuilder<'_> {
    /// The chunk's own number for a node.
    pub fn node(&mut self, node: u32) -> u16 {
        self.nodes.of(node)
    }

    /// The same for a block of the lower triangle.
    pub fn block(&mut self, row: u32, column: u32) -> u16 {
        let slot = self.all.pattern.slot(row as usize, column as usize).expect("the nodes of a cell have blocks");
        self.blocks.of(slot as u32)
    }

    /// With the shape of `cell`, and this `share` of its volume. `corners` index what the map spreads, and `slots`
    /// what it condenses.
    pub fn add_sample(&mut self, cell: &[u32; 4], share: f64, corners: [u16; 4], slots: [u16; PAIRS.len()]) {
        let (gradients, volume) = shape_gradients(cell.map(|node| self.all.rest[node as usize]), self.dimension);
        let (batch, lane) = (self.samples / LANES, self.samples % LANES);
        self.samples += 1;
        self.batches.resize_with(batch + 1, Batch::default);
        self.slots.resize_with(batch + 1, Default::default);
        self.slots[batch][lane] = slots;
        let batch = &mut self.batches[batch];
        for (corner, gradient) in gradients.iter().enumerate() {
            (0..3).for_each(|axis| batch.gradients[axis][corner][lane] = gradient[axis]);
        }
        batch.volumes[lane] = share * volume;
        batch.corners[lane] = corners;
    }
}

/// The gradients of the barycentric coordinates of corners 1 to 3, and the volume. A triangle has unit thickness.
pub fn shape_gradients(corners: [DVec3; 4], dimension: usize) -> ([DVec3; 3], f64) {
    let [a, b, c] = [1, 2, 3].map(|corner| corners[corner] - corners[0]);
    let edges = if dimension == 3 {
        DMat3::from_cols(a, b, c)
    } else {
        DMat3::from_cols(a.with_z(0.0), b.with_z(0.0), DVec3::Z)
    };
    let inverse = edges.inverse();
    let size = edges.determinant().abs();
    let last = if dimension == 3 { inverse.row(2) } else { DVec3::ZERO };
    ([inverse.row(0), inverse.row(1), last], size / if dimension == 3 { 6.0 } else { 2.0 })
}

/// Numbers things in the order of first sight.
#[derive(Default)]
struct Numbering {
    numbers: std::collections::HashMap<u32, u16, foldhash::fast::FixedState>,
    seen: Vec<u32>,
}

impl Numbering {
    fn of(&mut self, item: u32) -> u16 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.seen.push(item);
            self.seen.len() as u16 - 1
        })
    }
}
