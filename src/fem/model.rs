//! A mesh made ready for the kernels: all that depends on the rest shape, and on how it is divided into materials.

use super::elements::{Chunk, Element, Order, Rule};
use super::regions::{Region, Regions, modulus};
use crate::collision::CollisionMesh;
use crate::error::InputError;
use crate::frame::Skin;
use crate::linalg::{Inverse, MAX_FACTOR_ENTRIES, Pattern, Plan, adjacency, nested_dissection};
use crate::material::Material;
use crate::mesh::{CellKind, Facet, Mesh};
use crate::solve::Nodes;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::{Arc, Mutex, OnceLock};

/// The rest data of a body. Its first nodes are the mesh's points.
#[derive(Clone)]
pub struct Model {
    pub mesh: Arc<Mesh>,
    pub(super) element: Arc<dyn Element>,
    pub(super) nodes: Arc<Nodes>,
    pub(super) shares: Vec<NodeShare>,
    pub(super) boundary: Arc<[Facet]>,
    pub(super) regions: Regions,
    /// The body's own material, which `shares` are relative to. It does not matter with no regions.
    own: Option<Material>,
    pub(super) chunks: Arc<[Chunk]>,
    pub(super) volume: f64,
    pub(super) lookups: Arc<Lookups>,
    pub(super) skin_with_regions: Arc<OnceLock<Arc<Skin>>>,
}

/// A node's part of the elements around it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct NodeShare {
    /// Times the density of the body's own material, this is the node's mass.
    pub lumped_volume: f64,
    /// The same for its consistent share of a force on the volume. For linear elements the two are equal.
    pub consistent_volume: f64,
    /// The integral of |grad N|^2. Times the modulus of the body's own material, it is the node's stiffness.
    pub stiffness: f64,
}

/// What is worked out from the mesh when it is first needed.
#[derive(Default)]
pub(super) struct Lookups {
    /// A file's surface, from which the skin is made.
    pub worn: Option<Skin>,
    /// Whether its points are embedded in another mesh. Most meshes of a refinement are never drawn.
    pub is_worn_elsewhere: bool,
    pub skin: OnceLock<Arc<Skin>>,
    pub collision_mesh: OnceLock<Arc<CollisionMesh>>,
    /// The cell that carries each triangle of the skin.
    pub hosts: OnceLock<Vec<u32>>,
    /// For each cell, which of its facets are on the boundary.
    pub open_sides: OnceLock<Vec<u8>>,
    /// The place last probed, its cell, and the weights of that cell's corners.
    pub probed: Mutex<Option<(DVec3, usize, [f64; 4])>>,
}

impl Model {
    /// With linear elements.
    pub fn new(mesh: Arc<Mesh>) -> Result<Self, InputError> {
        Self::of_order(mesh, Order::Linear)
    }

    /// Analyses a mesh of tetrahedra or flat triangles. This is the slow step, and is done once for a mesh.
    pub fn of_order(mesh: Arc<Mesh>, order: Order) -> Result<Self, InputError> {
        let dimension = match mesh.kind {
            CellKind::Tetrahedron => 3,
            CellKind::Triangle if mesh.is_planar() => 2,
            _ => return Err("finite elements need tetrahedra, or triangles in a plane z = constant".into()),
        };
        Order::admit(mesh.cell_count()).map_err(|excess| format!("the mesh has {excess}"))?;
        let element = order.on(&mesh);
        // The ordering takes one thread, and the longest.
        let (plan, (pieces, boundary)) =
            rayon::join(|| connect(&mesh, &*element, dimension), || (mesh.pieces(), mesh.boundary()));
        let nodes_of = |piece: Vec<u32>| element.nodes_among(&piece).into_iter().map(|node| node as usize).collect();
        let rest = element.positions(&mesh.points);
        let pieces = pieces.into_iter().map(nodes_of).collect();
        let nodes = Nodes::new(rest, pieces, mesh.bounds().diagonal(), plan);
        if nodes.plan.least_entries() > MAX_FACTOR_ENTRIES {
            let entries = nodes.plan.least_entries() as f64;
            let limit = MAX_FACTOR_ENTRIES as f64;
            return Err(format!(
                "its factor would have {entries:.1e} entries, and the limit is {limit:e}; use a coarser mesh"
            )
            .into());
        }
        let mut model = Self {
            mesh,
            element,
            nodes: Arc::new(nodes),
            shares: Vec::new(),
            boundary: boundary.into(),
            regions: Regions::default(),
            own: None,
            chunks: Arc::default(),
            volume: 0.0,
            lookups: Arc::default(),
            skin_with_regions: Arc::default(),
        };
        let elements = || rayon::join(|| model.share_out(|_| [1.0; 2]), || model.lay_out());
        let ((), (shares, chunks)) = rayon::join(|| Inverse::anticipate(&model.nodes.plan), elements);
        model.volume = shares.iter().map(|share| share.lumped_volume).sum();
        Ok(Self { chunks: chunks.into(), shares, ..model })
    }

    /// The same nodes, with these regions in a body of the material `own`. Only what they outdate is made again.
    pub fn with_regions(self: &Arc<Self>, own: &Material, list: Vec<Region>) -> Arc<Self> {
        if list == self.regions.list && self.own.as_ref().is_none_or(|old| old == own) {
            return self.clone();
        }
        let regions = Regions::new(list, self.mesh.cell_count());
        let mut model = Self { own: (!regions.list.is_empty()).then(|| own.clone()), regions, ..Self::clone(self) };
        if model.regions.division != self.regions.division {
            model.chunks = model.lay_out().into();
            model.skin_with_regions = Arc::default();
        }
        let relative = |other: &Material| [other.density / own.density, modulus(other) / modulus(own)];
        let ratios: Vec<_> = model.regions.materials(own).map(relative).collect();
        model.shares = model.share_out(|region| ratios[region as usize]);
        Arc::new(model)
    }

    /// Drawn with this surface in place of its own. Each of its points is embedded in the corners of a tetrahedron.
    pub fn wearing(self, skin: Skin) -> Self {
        Self { lookups: Arc::new(Lookups { worn: Some(skin), ..Lookups::default() }), ..self }
    }

    pub fn dimension(&self) -> usize {
        self.nodes.dimension()
    }

    /// Where the body's own material has this `density`.
    pub(super) fn mass(&self, node: usize, density: f64) -> f64 {
        density * self.shares[node].lumped_volume
    }

    pub(super) fn kinetic_energy(&self, velocity: &[DVec3], density: f64) -> f64 {
        let doubled =
            velocity.iter().enumerate().map(|(node, velocity)| self.mass(node, density) * velocity.length_squared());
        doubled.sum::<f64>() / 2.0
    }

    pub(super) fn has_regions(&self) -> bool {
        !self.regions.list.is_empty()
    }

    /// At how many places the energy is evaluated in each cell.
    pub(super) fn samples(&self) -> usize {
        self.element.sample_count(self.dimension() + 1)
    }

    /// `ratios` has each region's density and modulus over the body's own.
    fn share_out(&self, ratios: impl Fn(u8) -> [f64; 2]) -> Vec<NodeShare> {
        let element = &*self.element;
        let corners = self.dimension() + 1;
        let lumped = element.lumped_shares(corners);
        let consistent = element.shape_integrals(corners);
        let mut shares = vec![NodeShare::default(); self.nodes.count()];
        for index in 0..self.mesh.cell_count() {
            let shape = self.cell_shape(index);
            let volume = shape.volume();
            let parts = shape.curved_volumes().unwrap_or_else(|| consistent.map(|share| volume * share));
            let [density, modulus] = ratios(self.regions.of_cell(index));
            let squares = element.gradient_squares(&shape.straight.0[..corners]);
            for (own, &node) in shape.nodes[..element.node_count(corners)].iter().enumerate() {
                let share = &mut shares[node as usize];
                share.lumped_volume += density * volume * lumped[own];
                share.consistent_volume += density * parts[own];
                share.stiffness += modulus * volume * squares[own];
            }
        }
        shares
    }

    /// All the cells, by region and then by place. Nested dissection has put near nodes together.
    fn lay_out(&self) -> Vec<Chunk> {
        let mut ranks = vec![0; self.nodes.count()];
        (0u32..).zip(&self.nodes.plan.order).for_each(|(rank, &node)| ranks[node] = rank);
        let keyed = |(index, cell): (usize, &[u32])| {
            (self.regions.of_cell(index), cell.iter().map(|&node| ranks[node as usize]).min(), index)
        };
        let mut cells: Vec<_> = self.mesh.cells().enumerate().map(keyed).collect();
        cells.par_sort_unstable();
        let regions = cells.chunk_by(|(a, ..), (b, ..)| a == b);
        let parts: Vec<_> = regions.flat_map(|alike| alike.chunks(self.element.chunk_size())).collect();
        let rule = Arc::new(Rule::of(&*self.element, self.dimension() + 1));
        let chunk = |some: &[(u8, _, usize)]| {
            let shapes: Vec<_> = some.iter().map(|&(.., index)| self.cell_shape(index)).collect();
            let nodes: Vec<_> = shapes.iter().map(|shape| shape.nodes).collect();
            Chunk::new(&self.nodes.plan.pattern, some[0].0, rule.clone(), &nodes, |index, place| {
                let ([_, gradients @ ..], volume) = shapes[index].at(place);
                (gradients, volume)
            })
        };
        parts.into_par_iter().map(chunk).collect()
    }
}

/// How the nodes are joined and solved for. Only the mesh's points are dissected.
fn connect(mesh: &Mesh, element: &dyn Element, dimension: usize) -> Plan {
    let corners = dimension + 1;
    let each = element.node_count(corners);
    let graph = adjacency(mesh.corners.iter().copied(), corners, mesh.points.len());
    let of_all_nodes = || {
        let middles = element.middles(mesh);
        if middles.is_empty() {
            return (Pattern::of(&graph), middles);
        }
        let nodes = mesh.cells().flat_map(|cell| element.nodes(cell).into_iter().take(each));
        (Pattern::of(&adjacency(nodes, each, mesh.points.len() + middles.len())), middles)
    };
    let (order, (pattern, middles)) = rayon::join(|| element.extend_order(nested_dissection(&graph)), of_all_nodes);
    Plan::new(pattern, order, middles, dimension)
}
