//! The one clean-up that every mesh from outside goes through.

mod orient;
mod raw;
mod sound;
mod split;
mod weld;

pub(super) use orient::{Edges, Winding};
pub use raw::{Element, RawMesh};
pub(super) use split::cone;

use super::{CellKind, Listing, Mesh, NEXT_ELEMENT, Tie};
use std::collections::HashSet;

/// What the source had before its solid cells were split.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Census {
    pub solids: usize,
    pub hexahedra: usize,
    pub added_points: usize,
}

impl RawMesh {
    /// Keeps the cells of the top dimension, as triangles or tetrahedra, once each and the right way out, and the
    /// points that they use. Triangles are welded.
    pub fn clean(self) -> Result<Mesh, String> {
        self.clean_with_census().map(|(mesh, _)| mesh)
    }

    pub(super) fn clean_with_census(self) -> Result<(Mesh, Census), String> {
        self.check()?;
        let is_solid = !(self.tetrahedra.is_empty() && self.polyhedra.is_empty());
        let kind = if is_solid { CellKind::Tetrahedron } else { CellKind::Triangle };
        let mut mesh = Mesh::new(self.points, kind, self.tetrahedra.into_flattened());
        let lower = self.points_and_lines + if is_solid { self.faces.len() } else { 0 };
        mesh.note("Elements of a lower dimension left out", lower);
        mesh.note("Elements of a higher order reduced to their corners", self.higher_order);
        if !is_solid {
            mesh.corners =
                self.faces.iter().flat_map(|face| split::triangulate(face, &mesh.points)).flatten().collect();
            mesh.note("Polygons cut into triangles", self.faces.iter().filter(|face| face.len() > 3).count());
        }
        let listed = mesh.points.len();
        mesh.listing = Some(Listing { vertices: (0..listed as u32).map(Some).collect(), faces: self.faces });
        mesh.groups = self.groups;
        for (name, group) in &mut mesh.groups {
            if let Some(first) = group.iter().position(|&point| point == NEXT_ELEMENT) {
                mesh.element_groups.insert(name.clone(), group[first..].to_vec());
                group.truncate(if first > 0 { first } else { usize::MAX });
                group.retain(|&point| point != NEXT_ELEMENT);
            }
        }
        let mut polyhedra = self.polyhedra;
        // Welding would hide which side of a tie an edge is on.
        if !self.ties.is_empty() && mesh.is_planar() {
            mesh.keep_sound_cells();
            let turned = mesh.face_forward();
            mesh.note("Clockwise triangles turned", turned);
            mesh.tie(&self.ties)?;
        }
        if self.has_seams || !is_solid {
            mesh.join_twins(&mut polyhedra);
        }
        let (mut census, parts) = mesh.add_polyhedra(&polyhedra, &self.ties);
        census.added_points = mesh.points.len() - listed;
        mesh.keep_sound_cells();
        if mesh.corners.is_empty() {
            return Err("there are no triangles or tetrahedra of any size in it".into());
        }
        census.solids += mesh.cell_count().saturating_sub(parts);
        if is_solid && !self.ties.is_empty() {
            census.added_points += mesh.tie(&self.ties)?;
        }
        mesh.keep_used_points();
        let unused = mesh.listing.iter().flat_map(|listing| &listing.vertices).filter(|vertex| vertex.is_none());
        mesh.note("Vertices that are no element's corner left out", unused.count());
        if mesh.is_planar() {
            let turned = mesh.face_forward();
            mesh.note("Clockwise triangles turned", turned);
        } else if !is_solid {
            mesh.orient();
        }
        Ok((mesh, census))
    }
}

impl Mesh {
    /// Says that something was done, unless it was done to nothing.
    pub(super) fn note(&mut self, what: &str, count: usize) {
        self.notes.extend((count > 0).then(|| format!("{what}: {count}.")));
    }

    /// Returns their census, and how many tetrahedra they made.
    fn add_polyhedra(&mut self, polyhedra: &[Vec<u32>], ties: &[Tie]) -> (Census, usize) {
        // Tied nodes in one place are ranked alike, so that matching faces are cut along the same diagonal.
        let mut is_tied = vec![false; self.points.len()];
        ties.iter().flat_map(|tie| tie.sides.iter().flatten()).for_each(|&point| is_tied[point as usize] = true);
        let ranks = weld::first_twins(&self.points, &is_tied);
        let (mut census, cells, points) = (Census::default(), self.cell_count(), self.points.len());
        let mut seen = HashSet::with_capacity_and_hasher(polyhedra.len(), foldhash::fast::FixedState::default());
        for cell in polyhedra {
            let mut key = [u32::MAX; 8];
            key[..cell.len()].copy_from_slice(cell);
            key.sort_unstable();
            if seen.insert(key) {
                self.corners.extend(split::tetrahedra(cell, &ranks, &mut self.points).as_flattened());
                census.solids += 1;
                census.hexahedra += usize::from(cell.len() == 8);
            }
        }
        self.note("Hexahedra split into tetrahedra", census.hexahedra);
        self.note("Prisms and pyramids split into tetrahedra", census.solids - census.hexahedra);
        self.note("Points added in the middle of bent cells", self.points.len() - points);
        (census, self.cell_count() - cells)
    }

    /// Returns the new index of each old point.
    pub(super) fn drop_unused_points(&mut self) -> Vec<Option<u32>> {
        let mut renumbered = vec![None; self.points.len()];
        self.corners.iter().for_each(|&point| renumbered[point as usize] = Some(0));
        let mut used = Vec::new();
        for (slot, &point) in renumbered.iter_mut().zip(&self.points).filter(|(slot, _)| slot.is_some()) {
            *slot = Some(used.len() as u32);
            used.push(point);
        }
        self.points = used;
        self.corners.iter_mut().for_each(|point| *point = renumbered[*point as usize].unwrap_or_default());
        renumbered
    }

    /// Drops the points that no cell uses, from the groups and the listing too.
    fn keep_used_points(&mut self) {
        let renumbered = self.drop_unused_points();
        self.follow(|point| renumbered[point as usize]);
    }

    /// Replaces each point by its `heir` in the groups, which end up ascending, and in the listing.
    pub(super) fn follow(&mut self, heir: impl Fn(u32) -> Option<u32>) {
        let mut last_group = vec![usize::MAX; self.points.len()];
        for (number, group) in self.groups.values_mut().enumerate() {
            let is_new = |point: &u32| std::mem::replace(&mut last_group[*point as usize], number) != number;
            *group = group.iter().filter_map(|&point| heir(point)).filter(is_new).collect();
            group.sort_unstable();
        }
        for group in self.element_groups.values_mut() {
            *group = group
                .iter()
                .filter_map(|&point| if point == NEXT_ELEMENT { Some(point) } else { heir(point) })
                .collect();
        }
        for vertex in self.listing.iter_mut().flat_map(|listing| &mut listing.vertices) {
            *vertex = vertex.and_then(&heir);
        }
    }

    /// The triangles that one sees, as a mesh of their own, with the groups and the listing of their points.
    pub fn surface_mesh(&self) -> Mesh {
        let mut surface = Mesh { kind: CellKind::Triangle, corners: self.surface().into_flattened(), ..self.clone() };
        surface.keep_used_points();
        surface
    }
}
