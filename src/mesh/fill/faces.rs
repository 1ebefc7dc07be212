//! The shape of tetrahedra, and how they meet.

use crate::mesh::Mesh;
use crate::mesh::facets::{FacetUses, TETRAHEDRON_FACES, facet_key};
use crate::mesh::topology::Partition;
use glam::DVec3;
use rayon::prelude::*;

/// The least sine of any dihedral angle, and of an obtuse one. Both are negative when it is inside out.
pub fn sines([a, b, c, d]: [DVec3; 4]) -> [f64; 2] {
    let (u, v, w) = (b - a, c - a, d - a);
    let normals = [(c - b).cross(d - b), w.cross(v), u.cross(w), v.cross(u)];
    let volume = -u.dot(normals[1]);
    let inverse_areas = normals.map(|normal| normal.length_squared().recip());
    // sin = 6 V l / (2 A 2 A'), for the edge of length l between faces of areas A and A'.
    let mut least = [f64::INFINITY; 2];
    for (edge, i, j) in [(u, 2, 3), (v, 1, 3), (w, 1, 2), (c - b, 0, 3), (d - b, 0, 2), (d - c, 0, 1)] {
        let ratio = edge.length_squared() * inverse_areas[i] * inverse_areas[j];
        least[0] = least[0].min(ratio);
        least[1] = least[1].min(if normals[i].dot(normals[j]) > 0.0 { ratio } else { f64::INFINITY });
    }
    least.map(|ratio| volume * ratio.sqrt())
}

/// Flat and sharp angles are both bad by this measure.
pub fn quality(corners: [DVec3; 4]) -> f64 {
    sines(corners)[0]
}

/// For each tetrahedron, the one beyond the face opposite each corner.
pub struct Neighbours(pub Vec<[Option<u32>; 4]>);

impl Neighbours {
    /// Finds them, and gives tetrahedra that meet only at a node or along an edge each their own nodes there.
    pub fn split_at_hinges(solid: &mut Mesh) -> Self {
        // A slot is a corner of a tetrahedron, and so also the face opposite it.
        let face = |slot: usize| {
            (facet_key::<3>(&TETRAHEDRON_FACES[slot % 4].map(|corner| solid.corners[slot / 4 * 4 + corner])), slot)
        };
        let faces = FacetUses::new((0..solid.corners.len()).into_par_iter().map(face).collect());
        let mut neighbours = vec![[None; 4]; solid.cell_count()];
        let mut fans = Partition::new(solid.corners.len());
        for pair in faces.by_facet().flat_map(|uses| uses.windows(2)) {
            let (a, b) = (pair[0].1, pair[1].1);
            neighbours[a / 4][a % 4] = Some(b as u32 / 4);
            neighbours[b / 4][b % 4] = Some(a as u32 / 4);
            for node in pair[0].0 {
                let slot = |of: usize| {
                    (of / 4 * 4 + solid.cell(of / 4).iter().take_while(|&&other| other != node).count()) as u32
                };
                fans.join(slot(a), slot(b));
            }
        }
        let mut points = Vec::with_capacity(solid.points.len());
        for slot in 0..solid.corners.len() {
            let root = fans.root(slot as u32) as usize;
            if root == slot {
                points.push(solid.points[solid.corners[slot] as usize]);
            }
            solid.corners[slot] = if root == slot { points.len() as u32 - 1 } else { solid.corners[root] };
        }
        solid.points = points;
        Self(neighbours)
    }

    /// Each face that has no neighbour, with its tetrahedron.
    pub fn boundary<'a>(&'a self, solid: &'a Mesh) -> impl Iterator<Item = (u32, [u32; 3])> {
        let open = (0..solid.corners.len()).filter(|slot| self.0[slot / 4][slot % 4].is_none());
        open.map(|slot| (slot as u32 / 4, TETRAHEDRON_FACES[slot % 4].map(|corner| solid.cell(slot / 4)[corner])))
    }

    /// Whether each node is on the boundary.
    pub fn outer_nodes(&self, solid: &Mesh) -> Vec<bool> {
        let mut is_outer = vec![false; solid.points.len()];
        for node in self.boundary(solid).flat_map(|(_, face)| face) {
            is_outer[node as usize] = true;
        }
        is_outer
    }
}

/// The corners of one tetrahedron.
pub fn tetrahedron(solid: &Mesh, cell: u32) -> [DVec3; 4] {
    solid.corners.as_chunks::<4>().0[cell as usize].map(|node| solid.points[node as usize])
}
