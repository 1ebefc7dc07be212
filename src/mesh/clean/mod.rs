//! The one clean-up that every mesh from outside goes through.

mod curves;
mod degenerate;
mod inserts;
mod orient;
mod raw;
mod slivers;
mod split;
mod weld;

pub(super) use orient::{Edges, Winding};
pub use raw::{Element, RawMesh};
pub(super) use split::{cone, triangulate};
pub(super) use weld::first_within;

use super::facets::facet_key;
use super::{CellKind, Listing, Mesh, NEXT_ELEMENT, Tie};
use crate::error::InputError;
use std::collections::HashSet;

/// What the source had before its solid cells were split.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SourceCounts {
    pub solids: usize,
    pub hexahedra: usize,
    pub added_points: usize,
}

impl RawMesh {
    /// Keeps the cells of the top dimension, as triangles or tetrahedra, once each and the right way out, and the
    /// points that they use. Triangles are welded.
    pub fn clean(self) -> Result<Mesh, InputError> {
        Ok(self.clean_with_counts().map(|(mesh, _)| mesh)?)
    }

    pub(super) fn clean_with_counts(self) -> Result<(Mesh, SourceCounts), String> {
        self.check()?;
        let is_solid = !(self.tetrahedra.is_empty() && self.polyhedra.is_empty());
        let kind = if is_solid { CellKind::Tetrahedron } else { CellKind::Triangle };
        let mut mesh = Mesh::new(self.points, kind, self.tetrahedra.into_flattened());
        mesh.notes = self.notes;
        let lower = self.points_and_lines + if is_solid { self.faces.len() } else { 0 };
        mesh.note("Elements of a lower dimension left out", lower);
        mesh.note("Elements of a higher order reduced to their corners", self.higher_order);
        mesh.curve_through(if is_solid { &self.quadratic_tetrahedra } else { &self.quadratic_triangles });
        if !is_solid {
            mesh.corners =
                self.faces.iter().flat_map(|face| split::triangulate(face, &mesh.points)).flatten().collect();
            mesh.note("Polygons cut into triangles", self.faces.iter().filter(|face| face.len() > 3).count());
        }
        let listed = mesh.points.len();
        mesh.listing =
            Some(Listing { vertices: (0..listed as u32).map(Some).collect(), faces: self.faces, ..Listing::default() });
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
            mesh.drop_degenerate_cells();
            let turned = mesh.wind_counter_clockwise();
            mesh.note("Clockwise triangles turned", turned);
            mesh.tie(&self.ties)?;
        }
        if self.has_seams || !is_solid {
            mesh.merge_duplicates(&mut polyhedra);
        }
        let (mut counts, parts) = mesh.add_polyhedra(&polyhedra, &self.ties);
        counts.added_points = mesh.points.len() - listed;
        mesh.drop_degenerate_cells();
        if mesh.corners.is_empty() {
            return Err("there are no triangles or tetrahedra of any size in it".into());
        }
        counts.solids += mesh.cell_count().saturating_sub(parts);
        if is_solid && !self.ties.is_empty() {
            counts.added_points += mesh.tie(&self.ties)?;
        }
        mesh.peel_slivers();
        mesh.keep_used_points();
        let unused = mesh.listing.iter().flat_map(|listing| &listing.vertices).filter(|vertex| vertex.is_none());
        mesh.note("Vertices that are no element's corner left out", unused.count());
        if mesh.is_planar() {
            let turned = mesh.wind_counter_clockwise();
            mesh.note("Clockwise triangles turned", turned);
        } else if !is_solid {
            mesh.orient();
            mesh.fill_inserts();
        }
        mesh.settle_curves();
        Ok((mesh, counts))
    }
}

impl Mesh {
    /// Adds the note "`what`: `count`.", unless the count is zero.
    pub(super) fn note(&mut self, what: &str, count: usize) {
        self.notes.extend((count > 0).then(|| format!("{what}: {count}.")));
    }

    /// Returns their counts, and how many tetrahedra they made.
    fn add_polyhedra(&mut self, polyhedra: &[Vec<u32>], ties: &[Tie]) -> (SourceCounts, usize) {
        // Tied nodes in one place are ranked alike, so that matching faces are cut along the same diagonal.
        let mut is_tied = vec![false; self.points.len()];
        for &point in ties.iter().flat_map(|tie| tie.sides.iter().flatten()) {
            is_tied[point as usize] = true;
        }
        let ranks = weld::first_duplicates(&self.points, &is_tied);
        let mut counts = SourceCounts::default();
        let cells = self.cell_count();
        let points = self.points.len();
        let mut seen = HashSet::with_capacity_and_hasher(polyhedra.len(), foldhash::fast::FixedState::default());
        for cell in polyhedra {
            let mut key = [u32::MAX; 8];
            key[..cell.len()].copy_from_slice(cell);
            key.sort_unstable();
            if seen.insert(key) {
                self.corners.extend(split::tetrahedra(cell, &ranks, &mut self.points).as_flattened());
                counts.solids += 1;
                counts.hexahedra += usize::from(cell.len() == 8);
            }
        }
        self.note("Hexahedra split into tetrahedra", counts.hexahedra);
        self.note("Prisms and pyramids split into tetrahedra", counts.solids - counts.hexahedra);
        self.note("Points added in the middle of bent cells", self.points.len() - points);
        (counts, self.cell_count() - cells)
    }

    /// Returns the new index of each old point.
    pub(super) fn drop_unused_points(&mut self) -> Vec<Option<u32>> {
        let mut renumbered = vec![None; self.points.len()];
        for &point in &self.corners {
            renumbered[point as usize] = Some(0);
        }
        let mut used = Vec::new();
        for (slot, &point) in renumbered.iter_mut().zip(&self.points).filter(|(slot, _)| slot.is_some()) {
            *slot = Some(used.len() as u32);
            used.push(point);
        }
        self.points = used;
        for point in &mut self.corners {
            *point = renumbered[*point as usize].unwrap_or_default();
        }
        renumbered
    }

    /// Drops the points that no cell uses, from the groups and the listing too.
    fn keep_used_points(&mut self) {
        let renumbered = self.drop_unused_points();
        self.renumber(|point| renumbered[point as usize]);
    }

    /// Replaces each point by `new_index` of it in the groups, which end up ascending, the curved edges and the listing.
    pub(super) fn renumber(&mut self, new_index: impl Fn(u32) -> Option<u32>) {
        let mut last_group = vec![usize::MAX; self.points.len()];
        for (number, group) in self.groups.values_mut().enumerate() {
            let is_new = |point: &u32| std::mem::replace(&mut last_group[*point as usize], number) != number;
            *group = group.iter().filter_map(|&point| new_index(point)).filter(is_new).collect();
            group.sort_unstable();
        }
        for group in self.element_groups.values_mut() {
            *group = group
                .iter()
                .filter_map(|&point| if point == NEXT_ELEMENT { Some(point) } else { new_index(point) })
                .collect();
        }
        let moved = |([a, b], bulge): ([u32; 2], _)| Some((facet_key(&[new_index(a)?, new_index(b)?]), bulge));
        self.curved_edges = std::mem::take(&mut self.curved_edges).into_iter().filter_map(moved).collect();
        for vertex in self.listing.iter_mut().flat_map(|listing| &mut listing.vertices) {
            *vertex = vertex.and_then(&new_index);
        }
    }

    /// The visible triangles, as a mesh of their own, with the groups and the listing of their points.
    pub fn surface_mesh(&self) -> Mesh {
        let mut surface = Mesh { kind: CellKind::Triangle, corners: self.surface().into_flattened(), ..self.clone() };
        surface.keep_used_points();
        surface
    }
}
