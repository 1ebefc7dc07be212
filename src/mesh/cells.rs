//! The mesh itself: points, cells of one kind, and named groups.

use super::{Bounds, Listing, Pose};
use glam::DVec3;
use std::collections::BTreeMap;

/// In a list of points, it comes before the corners of each element.
pub(super) const NEXT_ELEMENT: u32 = u32::MAX;

/// An element as a member of one of a [`RawMesh`](super::RawMesh)'s groups.
pub(super) fn group_entry(corners: &[u32]) -> impl Iterator<Item = u32> {
    std::iter::once(NEXT_ELEMENT).chain(corners.iter().copied())
}

/// What a mesh is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    Triangle,
    Tetrahedron,
    /// In VTK's order: the bottom face counter-clockwise from above, then the corners over those.
    Hexahedron,
}

impl CellKind {
    pub fn corners(self) -> usize {
        match self {
            Self::Triangle => 3,
            Self::Tetrahedron => 4,
            Self::Hexahedron => 8,
        }
    }
}

/// Points, and cells of one kind. Every point is in use and every solid cell has positive volume.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub points: Vec<DVec3>,
    pub kind: CellKind,
    /// `kind.corners()` point indices for each cell.
    pub corners: Vec<u32>,
    /// For each curved edge, by its ends in ascending order: the way from the middle of its chord to its own middle.
    pub curved_edges: BTreeMap<[u32; 2], DVec3>,
    /// Named sets of points.
    pub groups: BTreeMap<String, Vec<u32>>,
    /// For the groups that the source made of elements, the corners of each, after a `u32::MAX`.
    pub element_groups: BTreeMap<String, Vec<u32>>,
    /// How the source numbered things. Generated shapes have no numbering that users could know.
    pub listing: Option<Listing>,
    /// What the clean-up changed, as sentences.
    pub notes: Vec<String>,
}

impl Mesh {
    /// A mesh from cells that are already clean.
    pub fn new(points: Vec<DVec3>, kind: CellKind, corners: Vec<u32>) -> Self {
        Self {
            points,
            kind,
            corners,
            curved_edges: BTreeMap::new(),
            groups: BTreeMap::new(),
            element_groups: BTreeMap::new(),
            listing: None,
            notes: Vec::new(),
        }
    }

    pub fn cell_count(&self) -> usize {
        self.corners.len() / self.kind.corners()
    }

    pub fn cells(&self) -> std::slice::ChunksExact<'_, u32> {
        self.corners.chunks_exact(self.kind.corners())
    }

    pub fn cell(&self, index: usize) -> &[u32] {
        let count = self.kind.corners();
        &self.corners[index * count..][..count]
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().copied())
    }

    /// Whether these are triangles in one plane z = constant: a 2D body.
    pub fn is_planar(&self) -> bool {
        self.kind == CellKind::Triangle && self.bounds().flat_axis() == Some(2)
    }

    /// Volume of a solid cell, area of a triangle.
    pub fn measure(&self, cell: &[u32]) -> f64 {
        let edge = |k: usize| self.points[cell[k] as usize] - self.points[cell[0] as usize];
        match self.kind {
            CellKind::Triangle => edge(1).cross(edge(2)).length() / 2.0,
            CellKind::Tetrahedron => edge(1).cross(edge(2)).dot(edge(3)) / 6.0,
            CellKind::Hexahedron => {
                // Six tetrahedra around the diagonal from corner 0 to corner 6.
                let ring = [1, 2, 3, 7, 4, 5, 1].map(edge);
                ring.windows(2).map(|pair| pair[0].cross(pair[1])).sum::<DVec3>().dot(edge(6)) / 6.0
            }
        }
    }

    /// Scales by positive factors, then turns, then moves.
    pub fn place(&mut self, scale: DVec3, pose: Pose) {
        let turn = pose.matrix();
        for point in self.points.iter_mut().chain(self.listing.iter_mut().flat_map(|listing| &mut listing.places)) {
            *point = turn * (*point * scale) + pose.translate;
        }
        for bulge in self.curved_edges.values_mut() {
            *bulge = turn * (*bulge * scale);
        }
        if self.is_planar() {
            self.wind_counter_clockwise();
        }
    }

    /// Winds flat triangles counter-clockwise, seen from +z, and counts those that were not.
    pub(super) fn wind_counter_clockwise(&mut self) -> usize {
        let mut turned = 0;
        for cell in self.corners.chunks_exact_mut(3) {
            let [a, b, c] = [0, 1, 2].map(|k| self.points[cell[k] as usize]);
            if (b - a).cross(c - a).z < 0.0 {
                cell.swap(1, 2);
                turned += 1;
            }
        }
        turned
    }
}
