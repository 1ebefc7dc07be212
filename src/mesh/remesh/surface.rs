//! The triangles that a mesh must follow: its boundary, and the interfaces between its parts.

use super::unit_box::{TOLERANCE, UnitBox};
use crate::mesh::facets::{FacetUses, facet_key};
use crate::mesh::{Bvh, Mesh};
use glam::DVec3;
use rayon::prelude::*;

/// Faces with different labels are never merged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// An index into [`Surface::group_sets`].
    pub groups: u32,
    /// Whether material lies in front of the face too.
    pub is_shared: bool,
    /// The flat face that it is a part of, if that must stay flat.
    pub flat: Option<u32>,
}

/// Any number of faces may meet at an edge. Material lies behind each.
#[derive(Clone)]
pub struct Surface {
    pub points: Vec<DVec3>,
    pub faces: Vec<[u32; 3]>,
    pub labels: Vec<Label>,
    /// Sets of the source's groups, each by their places in its order, ascending.
    pub group_sets: Vec<Vec<u32>>,
}

/// The three edges of a face, each in the direction of its winding.
pub fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The normal, times twice the area.
pub fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

impl Surface {
    /// From a mesh of triangles that are wound outwards.
    pub fn new(mesh: &Mesh, unit: UnitBox) -> Self {
        let points = mesh.points.iter().map(|&point| unit.to_unit(point)).collect();
        let faces = mesh.corners.as_chunks().0.to_vec();
        let mut labels = vec![Label::default(); mesh.cell_count()];
        let mut group_sets = vec![Vec::new()];
        let around = if mesh.groups.is_empty() { Vec::new() } else { mesh.cells_around() };
        for (group, name) in (0..).zip(mesh.groups.keys()) {
            let mut with_group = vec![None; group_sets.len()];
            for face in mesh.cells_of_group(name, &around) {
                let set = &mut labels[face as usize].groups;
                *set = *with_group[*set as usize].get_or_insert_with(|| {
                    group_sets.push([&group_sets[*set as usize][..], &[group]].concat());
                    group_sets.len() as u32 - 1
                });
            }
        }
        Self { points, faces, labels, group_sets }
    }

    pub fn at<const N: usize>(&self, points: [u32; N]) -> [DVec3; N] {
        points.map(|point| self.points[point as usize])
    }

    pub fn triangle(&self, face: u32) -> [DVec3; 3] {
        self.at(self.faces[face as usize])
    }

    pub fn tree(&self) -> Bvh {
        Bvh::new(&self.faces.iter().map(|&face| self.at(face)).collect::<Vec<_>>())
    }

    pub fn area(&self) -> f64 {
        self.faces.iter().map(|&face| area_vector(self.at(face)).length() / 2.0).sum()
    }

    /// The volume behind the faces that have a void in front of them.
    pub fn volume(&self) -> f64 {
        let outer = self.faces.iter().zip(&self.labels).filter(|(_, label)| !label.is_shared);
        outer.map(|(&face, _)| self.at(face)).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    /// Each use is a face, and the index of the side among its [`sides`].
    pub(in crate::mesh) fn edges(&self) -> FacetUses<[u32; 2], (u32, u8)> {
        let uses = |(face, &corners): (u32, &[u32; 3])| {
            (0..).zip(sides(corners)).map(move |(side, ends)| (facet_key(&ends), (face, side)))
        };
        FacetUses::new((0..).zip(&self.faces).flat_map(uses).collect())
    }

    /// Whether any edge passes through a face.
    pub fn crosses_itself(&self) -> bool {
        let tree = self.tree();
        let passes_through = |ends: [u32; 2], face: u32| {
            let corners = self.triangle(face);
            let normal = area_vector(corners).normalize_or_zero();
            let [from, to] = self.at(ends).map(|end| normal.dot(end - corners[0]));
            from.min(to) < -TOLERANCE && from.max(to) > TOLERANCE
        };
        self.faces.par_iter().flat_map_iter(|&face| sides(face)).filter(|[a, b]| a < b).any(|ends| {
            let [from, to] = self.at(ends);
            tree.crossings(from, to).iter().any(|crossing| passes_through(ends, crossing.face))
        })
    }
}
