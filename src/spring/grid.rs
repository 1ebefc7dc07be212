//! The regular grid that a lattice lives on, and the 13 springs of each of its slots.
//!
//! The kernels work in the grid's own axes a, b and c, with lengths in units of the shortest cell edge. Axis a is the
//! longest and varies slowest, so that the planes across it are as small as they can be; b is the shortest.

use glam::{DMat3, DVec3};

/// The springs that each slot owns, between corners of the cell that starts there. The bits of a corner are 4 for
/// a step along a, 2 for b and 1 for c. The union of a spring's corners is its *class*: the axes that it spans.
pub const SPRINGS: [(usize, usize); 13] =
    [(0, 1), (0, 2), (0, 3), (1, 2), (0, 4), (0, 5), (1, 4), (0, 6), (0, 7), (1, 6), (2, 4), (2, 5), (3, 4)];

/// The corners of a cell in VTK's order, as steps along x, y and z.
pub const HEXAHEDRON: [[usize; 3]; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// Slots along a, b and c.
    pub counts: [usize; 3],
    /// The edges of a cell, in units.
    pub spacing: DVec3,
    /// Metres in a unit.
    pub unit: f64,
    /// Orthogonal, and perhaps a reflection.
    pub world_from_own: DMat3,
    /// Where slot 0 rests, in metres.
    pub origin: DVec3,
    /// Which of the shape's x, y and z each own axis is.
    pub order: [usize; 3],
}

impl Grid {
    /// `cells` and `spacing`, in metres, are along the columns of `axes`.
    pub fn new(cells: [usize; 3], spacing: DVec3, axes: DMat3, origin: DVec3) -> Self {
        let mut by_length = [2, 1, 0];
        by_length.sort_by_key(|&axis| cells[axis]);
        let order = [by_length[2], by_length[0], by_length[1]];
        let unit = spacing.min_element();
        Self {
            counts: order.map(|axis| cells[axis] + 1),
            spacing: DVec3::from(order.map(|axis| spacing[axis] / unit)),
            unit,
            world_from_own: DMat3::from_cols(axes.col(order[0]), axes.col(order[1]), axes.col(order[2])),
            origin,
            order,
        }
    }

    /// The slots in one plane across a.
    pub fn plane(&self) -> usize {
        self.counts[1] * self.counts[2]
    }

    pub fn slot_count(&self) -> usize {
        self.counts[0] * self.plane()
    }

    /// The slot at these steps along the shape's x, y and z.
    pub fn slot(&self, at: [usize; 3]) -> usize {
        let [a, b, c] = self.order.map(|axis| at[axis]);
        (a * self.counts[1] + b) * self.counts[2] + c
    }

    /// How many slots on from the start of a cell its corner is.
    pub fn offset(&self, corner: usize) -> usize {
        (corner >> 2) * self.plane() + (corner >> 1 & 1) * self.counts[2] + (corner & 1)
    }

    /// From the start of a cell to its corner, in units.
    pub fn corner(&self, corner: usize) -> DVec3 {
        DVec3::new((corner >> 2) as f64, (corner >> 1 & 1) as f64, (corner & 1) as f64) * self.spacing
    }

    /// Where a slot rests, in own axes and units.
    pub fn rest(&self, slot: usize) -> DVec3 {
        let plane = self.plane();
        let row = self.counts[2];
        DVec3::new((slot / plane) as f64, (slot % plane / row) as f64, (slot % row) as f64) * self.spacing
    }

    /// A displacement or velocity in world axes and metres.
    pub fn in_world(&self, own: DVec3) -> DVec3 {
        self.world_from_own * own * self.unit
    }

    pub fn in_own(&self, world: DVec3) -> DVec3 {
        self.world_from_own.transpose() * world / self.unit
    }

    /// Cubic metres.
    pub fn cell_volume(&self) -> f64 {
        (self.spacing * self.unit).element_product()
    }

    /// The sides of the whole grid along a, b and c, in metres.
    pub fn size(&self) -> DVec3 {
        DVec3::from(self.counts.map(|count| count as f64 - 1.0)) * self.spacing * self.unit
    }
}

/// Every index below `counts`, with the last varying fastest.
pub fn indices([nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..nx).flat_map(move |x| (0..ny).flat_map(move |y| (0..nz).map(move |z| [x, y, z])))
}
