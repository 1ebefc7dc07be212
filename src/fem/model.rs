//! A mesh made ready for the kernels: all that depends on the rest shape alone.

use super::sparse::Analysis;
use crate::frame::{Embedding, Skin};
use crate::mesh::{CellKind, Mesh};
use glam::{DMat3, DVec3};
use nalgebra_sparse::pattern::SparsityPattern;
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// The most elements that one body may have.
pub const MAX_ELEMENTS: usize = 1_000_000;

/// The most entries that its factor may have: 4 GB in single precision.
const MAX_FACTOR_ENTRIES: usize = 1_000_000_000;

pub(super) const LANES: usize = 8;

/// Elements that one thread takes at a time. It is fixed so that sums do not depend on the thread count.
const CHUNK: usize = 960;

/// The pairs of corners of an element, each once.
pub(super) const PAIRS: [(usize, usize); 10] =
    [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3)];

/// The rest data of a body. Its nodes are the mesh's points in elimination order.
pub struct Model {
    pub mesh: Arc<Mesh>,
    pub(super) analysis: Arc<Analysis>,
    /// The node of each point of the mesh.
    pub(super) node_of: Vec<usize>,
    pub(super) rest: Vec<DVec3>,
    /// Each node's share of the volume.
    pub(super) volumes: Vec<f64>,
    /// The sum over a node's elements of volume |grad N|^2. Times a modulus, it is the node's stiffness.
    pub(super) stiffness_shapes: Vec<f64>,
    /// The nodes of each connected piece.
    pub(super) pieces: Vec<Vec<usize>>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) volume: f64,
    pub(super) diagonal: f64,
    pub(super) shortest_edge: f64,
    skin: OnceLock<Arc<Skin>>,
}

/// Neighbouring elements, with their own short lists of the nodes and matrix blocks that they touch.
pub(super) struct Chunk {
    pub nodes: Vec<u32>,
    pub blocks: Vec<u32>,
    pub batches: Vec<Batch>,
    /// For each batch, lane and pair of corners, an index into `blocks`.
    pub slots: Vec<[[u16; PAIRS.len()]; LANES]>,
}

/// One element to a lane, with corners in ascending order of node. A triangle repeats its last corner with a
/// zero gradient, and a lane that is left over has no volume.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Batch {
    /// The gradients of the shape functions of corners 1 to 3, as [axis][corner - 1][lane].
    pub gradients: [[[f64; LANES]; 3]; 3],
    pub volumes: [f64; LANES],
    /// Indices into the chunk's nodes.
    pub corners: [[u16; 4]; LANES],
}

impl Model {
    /// Analyses a mesh of tetrahedra or flat triangles. This is the slow step, and is done once for a mesh.
    pub fn new(mesh: Arc<Mesh>) -> Result<Self, String> {
        let dimension = match mesh.kind {
            CellKind::Tetrahedron => 3,
            CellKind::Triangle if mesh.is_planar() => 2,
            _ => return Err("finite elements need tetrahedra, or triangles in a plane z = constant".into()),
        };
        if mesh.cell_count() > MAX_ELEMENTS {
            return Err(format!("the mesh has {} elements, and the limit is {MAX_ELEMENTS}", mesh.cell_count()));
        }
        let analysis = Analysis::new(&adjacency(&mesh), dimension);
        if analysis.entries > MAX_FACTOR_ENTRIES {
            let gigabytes = analysis.entries as f64 * 4e-9;
            return Err(format!(
                "solving this mesh would take {gigabytes:.0} GB, and the limit is 4; use a coarser one"
            ));
        }
        let mut node_of = vec![0; mesh.points.len()];
        analysis.order.iter().enumerate().for_each(|(node, &point)| node_of[point] = node);
        let rest: Vec<DVec3> = analysis.order.iter().map(|&point| mesh.points[point]).collect();

        let sorted = |cell: &[u32]| {
            let mut nodes = [0, 1, 2, dimension].map(|corner| node_of[cell[corner] as usize] as u32);
            nodes[..=dimension].sort_unstable();
            nodes[3] = nodes[dimension];
            nodes
        };
        let mut elements: Vec<[u32; 4]> = mesh.cells().map(sorted).collect();
        elements.par_sort_unstable();
        let chunks: Vec<Chunk> = elements.par_chunks(CHUNK).map(|some| Chunk::new(some, &rest, &analysis)).collect();

        let (mut volumes, mut stiffness_shapes) = (vec![0.0; rest.len()], vec![0.0; rest.len()]);
        for element in &elements {
            let (gradients, volume) = shape_gradients(element.map(|node| rest[node as usize]), dimension);
            let all = [-gradients.iter().sum::<DVec3>(), gradients[0], gradients[1], gradients[2]];
            for (&node, gradient) in element.iter().zip(all).take(dimension + 1) {
                volumes[node as usize] += volume / (dimension + 1) as f64;
                stiffness_shapes[node as usize] += volume * gradient.length_squared();
            }
        }
        let renumbered = |piece: Vec<u32>| piece.into_iter().map(|point| node_of[point as usize]).collect();
        let mut model = Self {
            pieces: mesh.pieces().into_iter().map(renumbered).collect(),
            volume: volumes.iter().sum(),
            diagonal: mesh.bounds().diagonal(),
            analysis: Arc::new(analysis),
            shortest_edge: 0.0,
            skin: OnceLock::new(),
            mesh,
            node_of,
            rest,
            volumes,
            stiffness_shapes,
            chunks,
        };
        let lengths = model.edges().map(|(a, b)| model.rest[a].distance_squared(model.rest[b]));
        model.shortest_edge = lengths.fold(f64::INFINITY, f64::min).sqrt();
        Ok(model)
    }

    /// Drawn with this surface in place of its own.
    pub fn wearing(self, skin: Skin) -> Self {
        Self { skin: Arc::new(skin).into(), ..self }
    }

    pub fn dimension(&self) -> usize {
        self.analysis.dimension
    }

    pub(super) fn skin(&self) -> &Arc<Skin> {
        self.skin.get_or_init(|| Arc::new(Skin::of(&self.mesh, Embedding::on_node)))
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let lower = &self.analysis.lower;
        (0..self.rest.len()).flat_map(move |a| lower.lane(a)[1..].iter().map(move |&b| (a, b)))
    }

    /// How far `step` stretches or turns any edge, as a share of its length at rest or at `u`, whichever is longer.
    pub(super) fn edge_change(&self, u: &[DVec3], step: &[DVec3]) -> f64 {
        let change = |(a, b): (usize, usize)| {
            let edge = self.rest[a] - self.rest[b];
            step[a].distance_squared(step[b]) / edge.length_squared().max((edge + u[a] - u[b]).length_squared())
        };
        self.edges().map(change).fold(0.0, f64::max).sqrt()
    }
}

impl Chunk {
    fn new(elements: &[[u32; 4]], rest: &[DVec3], analysis: &Analysis) -> Self {
        let mut chunk = Self { nodes: Vec::new(), blocks: Vec::new(), batches: Vec::new(), slots: Vec::new() };
        let (mut node_places, mut block_places) = (Places::default(), Places::default());
        for some in elements.chunks(LANES) {
            let (mut batch, mut slots) = (Batch::default(), [[0; PAIRS.len()]; LANES]);
            for (lane, element) in some.iter().enumerate() {
                let (gradients, volume) = shape_gradients(element.map(|node| rest[node as usize]), analysis.dimension);
                for (corner, gradient) in gradients.iter().enumerate() {
                    (0..3).for_each(|axis| batch.gradients[axis][corner][lane] = gradient[axis]);
                }
                batch.volumes[lane] = volume;
                batch.corners[lane] = element.map(|node| node_places.of(node, &mut chunk.nodes));
                slots[lane] = PAIRS.map(|(row, column)| {
                    let (row, column) = (element[row] as usize, element[column] as usize);
                    let place = analysis.lower.lane(column).partition_point(|&other| other < row);
                    block_places.of((analysis.lower.major_offsets()[column] + place) as u32, &mut chunk.blocks)
                });
            }
            chunk.batches.push(batch);
            chunk.slots.push(slots);
        }
        chunk
    }
}

/// Numbers things in the order of first sight.
#[derive(Default)]
struct Places(std::collections::HashMap<u32, u16, foldhash::fast::FixedState>);

impl Places {
    fn of(&mut self, item: u32, seen: &mut Vec<u32>) -> u16 {
        *self.0.entry(item).or_insert_with(|| {
            seen.push(item);
            seen.len() as u16 - 1
        })
    }
}

/// The gradients of the shape functions of corners 1 to 3, and the volume. A triangle has unit thickness.
pub(super) fn shape_gradients(corners: [DVec3; 4], dimension: usize) -> ([DVec3; 3], f64) {
    let [a, b, c] = [1, 2, 3].map(|corner| corners[corner] - corners[0]);
    let edges = if dimension == 3 {
        DMat3::from_cols(a, b, c)
    } else {
        DMat3::from_cols(a.with_z(0.0), b.with_z(0.0), DVec3::Z)
    };
    let (inverse, size) = (edges.inverse(), edges.determinant().abs());
    let last = if dimension == 3 { inverse.row(2) } else { DVec3::ZERO };
    ([inverse.row(0), inverse.row(1), last], size / if dimension == 3 { 6.0 } else { 2.0 })
}

/// Which points share an element.
fn adjacency(mesh: &Mesh) -> SparsityPattern {
    let count = mesh.points.len();
    let offsets = (0..=mesh.cell_count()).map(|cell| cell * mesh.kind.corners()).collect();
    let mut corners: Vec<usize> = mesh.corners.iter().map(|&point| point as usize).collect();
    corners.chunks_exact_mut(mesh.kind.corners()).for_each(<[usize]>::sort_unstable);
    let cells = SparsityPattern::try_from_offsets_and_indices(mesh.cell_count(), count, offsets, corners)
        .expect("a clean cell has distinct corners");
    nalgebra_sparse::ops::serial::spmm_csr_pattern(&cells.transpose(), &cells)
}
