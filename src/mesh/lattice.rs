//! The body-centred cubic lattice, whose tetrahedra are all alike and nearly regular.
//!
//! Nodes are counted in half cells: corners of cells have three even coordinates, and centres three odd ones.

use super::Bounds;
use glam::{DVec3, IVec3};

/// How many cells lie around the box that the lattice is for.
const MARGIN: i32 = 2;

#[derive(Clone, Debug)]
pub struct Lattice {
    origin: DVec3,
    /// The size of a cell.
    pub spacing: DVec3,
    cells: IVec3,
    /// What to add to a node to reach its 6 far neighbours, along the axes, and then its 8 near ones.
    steps: [[i32; 14]; 2],
}

/// The offsets of those neighbours, in half cells.
const NEIGHBOURS: [[i32; 3]; 14] = [
    [2, 0, 0],
    [-2, 0, 0],
    [0, 2, 0],
    [0, -2, 0],
    [0, 0, 2],
    [0, 0, -2],
    [-1, -1, -1],
    [1, -1, -1],
    [-1, 1, -1],
    [1, 1, -1],
    [-1, -1, 1],
    [1, -1, 1],
    [-1, 1, 1],
    [1, 1, 1],
];
/// For each far neighbour, the near ones that ring the edge to it.
const RINGS: [[usize; 4]; 6] =
    [[7, 9, 13, 11], [6, 8, 12, 10], [8, 9, 13, 12], [6, 7, 11, 10], [10, 11, 13, 12], [6, 7, 9, 8]];

impl Lattice {
    /// It has a corner of a cell at the low corner of `bounds`.
    pub fn over(bounds: Bounds, spacing: DVec3) -> Self {
        let cells = (bounds.size() / spacing).ceil().as_ivec3() + 2 * MARGIN + 1;
        let mut lattice =
            Self { origin: bounds.low - f64::from(MARGIN) * spacing, spacing, cells, steps: [[0; 14]; 2] };
        let step =
            |from: IVec3, offset: [i32; 3]| lattice.node(from + IVec3::from(offset)) as i32 - lattice.node(from) as i32;
        lattice.steps = [2, 3].map(|from| NEIGHBOURS.map(|offset| step(IVec3::splat(from), offset)));
        lattice
    }

    /// How many nodes `over` would make.
    pub fn size_over(bounds: Bounds, spacing: f64) -> f64 {
        2.0 * (bounds.size() / spacing + f64::from(2 * MARGIN + 2)).element_product()
    }

    pub fn node_count(&self) -> u32 {
        2 * self.cells.element_product() as u32
    }

    fn node(&self, halves: IVec3) -> u32 {
        let cell: IVec3 = halves >> 1;
        (2 * ((cell.x * self.cells.y + cell.y) * self.cells.z + cell.z) + (halves.x & 1)) as u32
    }

    fn halves(&self, node: u32) -> IVec3 {
        let cell = node as i32 / 2;
        let IVec3 { y, z, .. } = self.cells;
        2 * IVec3::new(cell / (y * z), cell / z % y, cell % z) + (node as i32 & 1)
    }

    pub fn position(&self, node: u32) -> DVec3 {
        self.origin + self.halves(node).as_dvec3() * self.spacing / 2.0
    }

    /// Whether all the node's neighbours exist.
    pub fn is_inner(&self, node: u32) -> bool {
        let cell: IVec3 = self.halves(node) >> 1;
        cell.min_element() > 0 && cell.cmplt(self.cells - 1).all()
    }

    /// The inner node that is nearest to `point`.
    pub fn nearest(&self, point: DVec3) -> u32 {
        let halves =
            (2.0 * (point - self.origin) / self.spacing).clamp(DVec3::splat(2.0), (2 * self.cells - 4).as_dvec3());
        let [corner, center] = [0.0, 1.0].map(|odd| ((halves - odd) / 2.0).round() * 2.0 + odd);
        self.node(
            if corner.distance_squared(halves) <= center.distance_squared(halves) { corner } else { center }.as_ivec3(),
        )
    }

    /// The 14 nodes that share an edge with an inner node.
    pub fn neighbours(&self, node: u32) -> [u32; 14] {
        self.steps[node as usize % 2].map(|step| node.wrapping_add_signed(step))
    }

    /// Whether the edge runs along an axis. The others are shorter, by a factor of sqrt(3) / 2.
    pub fn is_long(from: u32, to: u32) -> bool {
        from % 2 == to % 2
    }

    /// The tetrahedra that have a chosen corner, each once if this is called for every chosen node.
    pub fn tetrahedra_of(&self, node: u32, is_chosen: impl Fn(u32) -> bool) -> impl Iterator<Item = [u32; 4]> {
        let around = self.neighbours(node);
        let star =
            (0..24).map(move |k| [node, around[k / 4], around[RINGS[k / 4][k % 4]], around[RINGS[k / 4][(k + 1) % 4]]]);
        star.filter(move |corners| corners.iter().all(|&corner| corner >= node || !is_chosen(corner)))
    }
}
