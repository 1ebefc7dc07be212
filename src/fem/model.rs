//! A mesh made ready for the kernels: all that depends on the rest shape, and on how it is divided into materials.

use super::chunk::Chunk;
use super::quadratic::{consistent_shares, lumped_shares, node_table, sample_place, slope};
use super::regions::Regions;
use super::sparse::{Analysis, nested_dissection};
use crate::collision::CollisionMesh;
use crate::frame::{Embedding, Skin};
use crate::mesh::{CellKind, Facet, Mesh, Midpoints};
use glam::{DMat3, DVec3};
use nalgebra_sparse::pattern::SparsityPattern;
use std::sync::{Arc, Mutex, OnceLock};

/// The most linear elements that one body may have.
pub const MAX_ELEMENTS: usize = 1_000_000;

/// The most entries that its factor may have.
const MAX_FACTOR_ENTRIES: usize = 1_000_000_000;

/// How the displacement varies over an element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Linear,
    /// With a node in the middle of each edge too.
    Quadratic,
}

impl Order {
    /// About how many linear elements have as many nodes as one of these.
    pub fn weight(self) -> usize {
        if self == Self::Quadratic { 8 } else { 1 }
    }

    /// Refuses more of these elements than one body may have.
    pub fn admit(self, count: usize) -> Result<(), String> {
        let (limit, kind) = (MAX_ELEMENTS / self.weight(), if self == Self::Quadratic { "quadratic " } else { "" });
        if count > limit { Err(format!("{count} {kind}elements, and the limit is {limit}")) } else { Ok(()) }
    }
}

/// The rest data of a body. Its nodes are the mesh's points and any midpoints, in elimination order.
#[derive(Clone)]
pub struct Model {
    pub mesh: Arc<Mesh>,
    pub(super) midpoints: Option<Arc<Midpoints>>,
    pub(super) analysis: Arc<Analysis>,
    /// The node of each point of the mesh, and then of each midpoint.
    pub(super) node_of: Vec<usize>,
    pub(super) rest: Vec<DVec3>,
    /// Each node's lumped share of the volume. Times the density of the body's own material, it is the node's mass.
    pub(super) volumes: Vec<f64>,
    /// The same for its consistent share of a force on the volume. For linear elements the two are equal.
    pub(super) consistent_volumes: Vec<f64>,
    /// The integral of |grad N|^2. Times the modulus of the body's own material, it is the node's stiffness.
    pub(super) stiffness_shapes: Vec<f64>,
    /// The nodes of each connected piece.
    pub(super) pieces: Vec<Vec<usize>>,
    pub(super) boundary: Arc<[Facet]>,
    pub(super) regions: Regions,
    pub(super) chunks: Arc<[Chunk]>,
    pub(super) volume: f64,
    pub(super) diagonal: f64,
    pub(super) shortest_edge: f64,
    pub(super) lookups: Arc<Lookups>,
}

/// What is worked out from the mesh when it is first needed.
#[derive(Default)]
pub(super) struct Lookups {
    /// A file's surface, from which the skin is made.
    worn: Option<Skin>,
    skin: OnceLock<Arc<Skin>>,
    pub hull: OnceLock<Arc<CollisionMesh>>,
    /// The cell that carries each triangle of the skin.
    pub hosts: OnceLock<Vec<u32>>,
    /// The place last probed, its cell, and the weights of that cell's corners.
    pub probed: Mutex<Option<(DVec3, usize, [f64; 4])>>,
}

impl Model {
    /// With linear elements.
    pub fn new(mesh: Arc<Mesh>) -> Result<Self, String> {
        Self::of_order(mesh, Order::Linear)
    }

    /// Analyses a mesh of tetrahedra or flat triangles. This is the slow step, and is done once for a mesh.
    pub fn of_order(mesh: Arc<Mesh>, order: Order) -> Result<Self, String> {
        let dimension = match mesh.kind {
            CellKind::Tetrahedron => 3,
            CellKind::Triangle if mesh.is_planar() => 2,
            _ => return Err("finite elements need tetrahedra, or triangles in a plane z = constant".into()),
        };
        order.admit(mesh.cell_count()).map_err(|excess| format!("the mesh has {excess}"))?;
        let midpoints = (order == Order::Quadratic).then(|| Arc::new(Midpoints::new(&mesh)));
        // The ordering takes one thread, and the longest.
        let (analysis, (pieces, boundary)) =
            rayon::join(|| analyse(&mesh, midpoints.as_deref(), dimension), || (mesh.pieces(), mesh.boundary()));
        if analysis.entries > MAX_FACTOR_ENTRIES {
            let (entries, limit) = (analysis.entries as f64, MAX_FACTOR_ENTRIES as f64);
            return Err(format!(
                "its factor would have {entries:.1e} entries, and the limit is {limit:e}; use a coarser mesh"
            ));
        }
        let points = midpoints.as_ref().map_or_else(|| mesh.points.clone(), |middles| middles.after(&mesh.points));
        let mut node_of = vec![0; points.len()];
        analysis.order.iter().enumerate().for_each(|(node, &point)| node_of[point] = node);
        let nodes = |piece: Vec<u32>| {
            let piece = if let Some(midpoints) = &midpoints { midpoints.among(&piece) } else { piece };
            piece.into_iter().map(|point| node_of[point as usize]).collect()
        };
        let mut model = Self {
            pieces: pieces.into_iter().map(nodes).collect(),
            rest: analysis.order.iter().map(|&point| points[point]).collect(),
            volumes: Vec::new(),
            consistent_volumes: Vec::new(),
            stiffness_shapes: Vec::new(),
            boundary: boundary.into(),
            regions: Regions::default(),
            chunks: Arc::default(),
            volume: 0.0,
            diagonal: mesh.bounds().diagonal(),
            shortest_edge: 0.0,
            lookups: Arc::default(),
            analysis: Arc::new(analysis),
            mesh,
            midpoints,
            node_of,
        };
        model.chunks = model.lay_out().into();
        model.share_out(|_| [1.0; 2]);
        model.volume = model.volumes.iter().sum();
        let lengths = model.edges().map(|(a, b)| model.rest[a].distance_squared(model.rest[b]));
        model.shortest_edge = lengths.fold(f64::INFINITY, f64::min).sqrt();
        Ok(model)
    }

    /// Gives the nodes their shares of the elements. `ratios` has each region's density and modulus over the body's own.
    pub(super) fn share_out(&mut self, ratios: impl Fn(u8) -> [f64; 2]) {
        let count = self.dimension() + 1;
        let [mut volumes, mut consistent, mut shapes] = [(); 3].map(|()| vec![0.0; self.rest.len()]);
        let (table, samples) = (node_table(count), [0, 1, 2, 3].map(|sample| sample_place(count, sample)));
        for (index, cell) in self.mesh.cells().enumerate() {
            let ((gradients, volume), [density, modulus]) = (self.slopes(cell), ratios(self.region_of(index)));
            let Some(midpoints) = &self.midpoints else {
                for (&point, gradient) in cell.iter().zip(gradients) {
                    volumes[self.node_of[point as usize]] += density * volume / count as f64;
                    shapes[self.node_of[point as usize]] += modulus * volume * gradient.length_squared();
                }
                continue;
            };
            let points = midpoints.nodes(cell);
            for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let (node, is_middle) = (self.node_of[points[table[i][j]] as usize], usize::from(i != j));
                let gradient = |place: &[f64; 4]| {
                    gradients[i] * slope(i, j, place[j]) + gradients[j] * (slope(j, i, place[i]) * is_middle as f64)
                };
                let squares: f64 = samples[..count].iter().map(|place| gradient(place).length_squared()).sum();
                volumes[node] += density * volume * lumped_shares(count)[is_middle];
                consistent[node] += density * volume * consistent_shares(count)[is_middle];
                shapes[node] += modulus * volume * squares / count as f64;
            }
        }
        self.consistent_volumes = if self.midpoints.is_some() { consistent } else { volumes.clone() };
        (self.volumes, self.stiffness_shapes) = (volumes, shapes);
    }

    /// Drawn with this surface in place of its own. Each of its points is embedded in the corners of a tetrahedron.
    pub fn wearing(self, skin: Skin) -> Self {
        Self { lookups: Arc::new(Lookups { worn: Some(skin), ..Lookups::default() }), ..self }
    }

    pub fn dimension(&self) -> usize {
        self.analysis.dimension
    }

    /// At how many places the energy is evaluated in each element.
    pub(super) fn samples(&self) -> usize {
        self.midpoints.as_ref().map_or(1, |_| self.dimension() + 1)
    }

    /// The gradient of each barycentric coordinate of a cell, and its volume.
    pub(super) fn slopes(&self, cell: &[u32]) -> ([DVec3; 4], f64) {
        let corners = [0, 1, 2, cell.len() - 1].map(|corner| self.mesh.points[cell[corner] as usize]);
        let ([a, b, c], volume) = shape_gradients(corners, self.dimension());
        ([-(a + b + c), a, b, c], volume)
    }

    /// The surface that is drawn, without its regions.
    pub(super) fn bare_skin(&self) -> &Arc<Skin> {
        self.lookups.skin.get_or_init(|| {
            Arc::new(match (&self.lookups.worn, self.midpoints.as_deref()) {
                (Some(worn), midpoints) => worn.clone().carried_by(&self.mesh, midpoints),
                (None, Some(midpoints)) => Skin::curved(&self.mesh, midpoints),
                (None, None) => Skin::of(&self.mesh, Embedding::on_node),
            })
        })
    }

    /// Each two nodes that share an element.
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

fn analyse(mesh: &Mesh, midpoints: Option<&Midpoints>, dimension: usize) -> Analysis {
    let (points, corners) = (mesh.points.len(), dimension + 1);
    let graph = adjacency(mesh.corners.iter().copied(), corners, points);
    let mut order = nested_dissection(&graph);
    let Some(midpoints) = midpoints else { return Analysis::new(&graph, &order, dimension) };
    // A midpoint's neighbours are among those of either end. Just before the earlier end, it spoils no separator.
    let mut ranks = vec![0; points];
    order.iter().enumerate().for_each(|(rank, &point)| ranks[point] = 2 * rank + 1);
    let of_middles: Vec<_> =
        midpoints.edges.iter().map(|&[a, b]| ranks[a as usize].min(ranks[b as usize]) - 1).collect();
    ranks.extend(of_middles);
    order.extend(points..ranks.len());
    order.sort_by_key(|&point| ranks[point]);
    let each = Midpoints::node_count(corners);
    let nodes = mesh.cells().flat_map(|cell| midpoints.nodes(cell).into_iter().take(each));
    Analysis::new(&adjacency(nodes, each, ranks.len()), &order, dimension)
}

/// Which of `count` points share an element, where each element lists `each` of them.
fn adjacency(points: impl Iterator<Item = u32>, each: usize, count: usize) -> SparsityPattern {
    let mut points: Vec<usize> = points.map(|point| point as usize).collect();
    points.chunks_exact_mut(each).for_each(<[usize]>::sort_unstable);
    let offsets = (0..=points.len()).step_by(each).collect();
    let cells = SparsityPattern::try_from_offsets_and_indices(points.len() / each, count, offsets, points)
        .expect("a clean cell has distinct corners");
    nalgebra_sparse::ops::serial::spmm_csr_pattern(&cells.transpose(), &cells)
}
