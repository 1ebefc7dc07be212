//! From the mid-edge nodes of second-order triangles and tetrahedra to curved edges.

use crate::mesh::facets::facet_key;
use crate::mesh::{CellKind, Mesh, Midpoints};
use glam::DVec3;
use std::collections::BTreeMap;

/// A node that is nearer to the middle of its chord than this share of the chord's length is there but for rounding.
const STRAIGHT: f64 = 1e-4;

/// The edges of the nodes after a tetrahedron's corners: in VTK, Abaqus and Medit; in Gmsh; and in TetGen.
const TETRAHEDRON_ORDERS: &[&[[usize; 2]]] = &[
    Midpoints::sides(4),
    &[[0, 1], [1, 2], [0, 2], [0, 3], [2, 3], [1, 3]],
    &[[2, 3], [0, 3], [0, 1], [1, 2], [1, 3], [0, 2]],
];

/// The same for a triangle: in all of those, and in Triangle.
const TRIANGLE_ORDERS: &[&[[usize; 2]]] = &[Midpoints::sides(3), &[[1, 2], [0, 2], [0, 1]]];

impl Mesh {
    /// `nodes` has those of each second-order cell, one cell after another. Converters often carry one format's order
    /// of nodes into another, so the order is the known one that puts them nearest to their chords.
    pub(super) fn curve_through(&mut self, nodes: &[u32]) {
        let corners = self.kind.corners();
        let points = &self.points;
        let bulges = |order: &'static [[usize; 2]]| {
            nodes.chunks_exact(Midpoints::node_count(corners)).flat_map(move |cell| {
                order.iter().zip(&cell[corners..]).map(move |(side, &middle)| {
                    let ends: [u32; 2] = facet_key(&side.map(|corner| cell[corner]));
                    let [a, b] = ends.map(|end| points[end as usize]);
                    (ends, points[middle as usize] - a.midpoint(b), a.distance(b))
                })
            })
        };
        let orders = if self.kind == CellKind::Triangle { TRIANGLE_ORDERS } else { TETRAHEDRON_ORDERS };
        let misfits = orders.iter().map(|&order| (bulges(order).map(|edge| edge.1.length()).sum::<f64>(), order));
        let (_, order) = misfits.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are orders");
        let curved = bulges(order).filter(|(_, bulge, chord)| bulge.length() > STRAIGHT * chord);
        self.curved_edges = curved.map(|(ends, bulge, _)| (ends, bulge)).collect();
    }

    /// Drops the curves of edges that are gone, and flattens those that would turn a cell inside out.
    pub(super) fn settle_curves(&mut self) {
        let listed = std::mem::take(&mut self.curved_edges);
        let is_planar = self.is_planar();
        if listed.is_empty() || (self.kind == CellKind::Triangle && !is_planar) {
            return self.note("Curved edges of a surface made straight", listed.len());
        }
        let in_plane = |bulge: DVec3| if is_planar { bulge.with_z(0.0) } else { bulge };
        let edges = Midpoints::new(self).edges.into_iter();
        let kept: BTreeMap<_, _> = edges.filter_map(|ends| Some((ends, in_plane(*listed.get(&ends)?)))).collect();
        self.curved_edges = kept.clone();
        self.limit_curvature();
        let flattened = kept.iter().filter(|&(ends, bulge)| self.curved_edges.get(ends) != Some(bulge)).count();
        self.note("Curved edges, which only quadratic elements follow", self.curved_edges.len());
        self.note("Curved edges flattened, to keep elements the right way out", flattened);
    }
}
