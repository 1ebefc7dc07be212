//! Elements laid out for the kernels: in chunks for the threads, and in batches for the SIMD lanes.

use super::corners::Padded;
use super::model::{Model, shape_gradients};
use super::quadratic::{NODE_PAIRS, Stencil, pair_index};
use super::sparse::Block;
use crate::mesh::Midpoints;
use fearless_simd::{Level, dispatch};
use glam::{DMat3, DVec3};
use rayon::prelude::*;

pub const LANES: usize = 8;

/// Linear elements that one thread takes at a time, and quadratic ones. Sums then do not depend on the thread count.
const CHUNK: [usize; 2] = [960, 96];

/// The pairs of corners of an element, each once.
pub const PAIRS: [(usize, usize); 10] =
    [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3)];

/// Neighbouring elements of one material, with their own short lists of the nodes and matrix blocks that they touch.
///
/// The kernels see linear elements: these themselves, or the samples of quadratic ones.
#[derive(Default)]
pub struct Chunk {
    /// 0 for the body's own material.
    pub region: u8,
    pub nodes: Vec<u32>,
    pub blocks: Vec<u32>,
    pub batches: Vec<Batch>,
    /// For each batch, lane and pair of corners, which of the kernel's blocks it adds to.
    pub slots: Vec<[[u16; PAIRS.len()]; LANES]>,
    /// How many blocks the kernel makes.
    pub slot_count: usize,
    planar: bool,
    stencil: Option<Stencil>,
}

/// One element to a lane, with corners in ascending order of node. A triangle repeats its last corner with a
/// zero gradient, and a lane that is left over has no volume.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Batch {
    /// The gradients of the shape functions of corners 1 to 3, as [axis][corner - 1][lane].
    pub gradients: [[[f64; LANES]; 3]; 3],
    pub volumes: [f64; LANES],
    /// Indices into what [`Chunk::gather`] gives.
    pub corners: [[u16; 4]; LANES],
}

impl Model {
    /// All the elements, by region and then by place.
    pub(super) fn lay_out(&self) -> Vec<Chunk> {
        let dimension = self.dimension();
        let sorted = |(index, cell): (usize, &[u32])| {
            let mut nodes = [0, 1, 2, dimension].map(|corner| self.node_of[cell[corner] as usize] as u32);
            nodes[..=dimension].sort_unstable();
            nodes[3] = nodes[dimension];
            (self.region_of(index), nodes)
        };
        let mut elements: Vec<(u8, [u32; 4])> = self.mesh.cells().enumerate().map(sorted).collect();
        elements.par_sort_unstable();
        let size = CHUNK[usize::from(self.midpoints.is_some())];
        let parts: Vec<_> = elements.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(size)).collect();
        parts.into_par_iter().map(|some| Chunk::new(self, some)).collect()
    }
}

impl Chunk {
    fn new(model: &Model, elements: &[(u8, [u32; 4])]) -> Self {
        let (count, lower) = (model.dimension() + 1, &model.analysis.lower);
        let mut chunk = Self { region: elements[0].0, planar: count == 3, ..Self::default() };
        let (mut nodes, mut blocks, mut stencil) = (Places::default(), Places::default(), Stencil::default());
        let mut slot = |row: u32, column: u32| {
            let place = lower.lane(column as usize).partition_point(|&other| other < row as usize);
            blocks.of((lower.major_offsets()[column as usize] + place) as u32)
        };
        for (index, (_, element)) in elements.iter().enumerate() {
            let (gradients, volume) = shape_gradients(element.map(|node| model.rest[node as usize]), count - 1);
            let Some(midpoints) = &model.midpoints else {
                let slots = PAIRS.map(|(row, column)| slot(element[row], element[column]));
                chunk.fill_lane(index, gradients, volume, element.map(|node| nodes.of(node)), slots);
                continue;
            };
            for sample in count * index..count * (index + 1) {
                let corners = [0, 1, 2, count - 1].map(|corner| (count * sample + corner) as u16);
                let slots = std::array::from_fn(|pair| (PAIRS.len() * sample + pair) as u16);
                chunk.fill_lane(sample, gradients, volume / count as f64, corners, slots);
            }
            let points = element.map(|node| model.analysis.order[node as usize] as u32);
            let own = midpoints.nodes(&points[..count]).map(|point| model.node_of[point as usize] as u32);
            let mut slots = [(0, false); NODE_PAIRS];
            for (a, b) in (0..Midpoints::node_count(count)).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                slots[pair_index(a, b)] = (slot(own[a].max(own[b]), own[a].min(own[b])), own[a] < own[b]);
            }
            stencil.nodes.push(own.map(|node| nodes.of(node)));
            stencil.slots.push(slots);
        }
        chunk.stencil = model.midpoints.is_some().then_some(stencil);
        chunk.slot_count = chunk.stencil.as_ref().map_or(blocks.seen.len(), |_| PAIRS.len() * count * elements.len());
        Self { nodes: nodes.seen, blocks: blocks.seen, ..chunk }
    }

    fn fill_lane(&mut self, index: usize, gradients: [DVec3; 3], volume: f64, corners: [u16; 4], slots: [u16; 10]) {
        let (batch, lane) = (index / LANES, index % LANES);
        self.batches.resize_with(batch + 1, Batch::default);
        self.slots.resize_with(batch + 1, Default::default);
        self.slots[batch][lane] = slots;
        let batch = &mut self.batches[batch];
        for (corner, gradient) in gradients.iter().enumerate() {
            (0..3).for_each(|axis| batch.gradients[axis][corner][lane] = gradient[axis]);
        }
        (batch.volumes[lane], batch.corners[lane]) = (volume, corners);
    }

    /// The displacements of the corners that the kernel sees.
    pub fn gather(&self, u: &[DVec3]) -> Vec<Padded> {
        let own = self.nodes.iter().map(|&node| u[node as usize]);
        match &self.stencil {
            None => own.map(Padded::from).collect(),
            Some(stencil) if self.planar => stencil.spread::<3>(&own.collect::<Vec<_>>()),
            Some(stencil) => stencil.spread::<4>(&own.collect::<Vec<_>>()),
        }
    }

    /// From the kernel's forces to one for each of `nodes`.
    pub fn on_nodes(&self, forces: Vec<Padded>) -> Vec<Padded> {
        let sums = match &self.stencil {
            None => return forces,
            Some(stencil) if self.planar => stencil.collect::<3>(&forces, self.nodes.len()),
            Some(stencil) => stencil.collect::<4>(&forces, self.nodes.len()),
        };
        sums.into_iter().map(Padded::from).collect()
    }

    /// From the kernel's blocks to one for each of `blocks`.
    pub fn on_blocks(&self, stiffness: Vec<Block>) -> Vec<Block> {
        let count = self.blocks.len();
        match &self.stencil {
            None => stiffness,
            Some(stencil) if self.planar => dispatch!(Level::new(), _ => stencil.condense::<3>(&stiffness, count)),
            Some(stencil) => dispatch!(Level::new(), _ => stencil.condense::<4>(&stiffness, count)),
        }
    }

    /// How many elements are inside out somewhere at `u`, where the kernel found this many lanes that are.
    pub fn inverted(&self, lanes: usize, u: &[DVec3]) -> usize {
        let Some(stencil) = self.stencil.as_ref().filter(|_| lanes > 0) else { return lanes };
        let (u, count) = (self.gather(u), if self.planar { 3 } else { 4 });
        let is_inverted = |sample: usize| {
            let (batch, lane) = (&self.batches[sample / LANES], sample % LANES);
            let [first, others @ ..] = batch.corners[lane].map(|corner| DVec3::from(u[corner as usize]));
            let along = |axis: usize| (0..3).map(|k| (others[k] - first) * batch.gradients[axis][k][lane]).sum();
            (DMat3::from_cols(along(0), along(1), along(2)) + DMat3::IDENTITY).determinant() <= 0.0
        };
        (0..stencil.nodes.len()).filter(|element| (count * element..count * (element + 1)).any(is_inverted)).count()
    }
}

/// Numbers things in the order of first sight.
#[derive(Default)]
struct Places {
    numbers: std::collections::HashMap<u32, u16, foldhash::fast::FixedState>,
    seen: Vec<u32>,
}

impl Places {
    fn of(&mut self, item: u32) -> u16 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.seen.push(item);
            self.seen.len() as u16 - 1
        })
    }
}
