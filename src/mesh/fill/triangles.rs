//! New triangles for a 2D body or for a surface, with its creases and its groups kept.

use super::options::Meshing;
use crate::error::InputError;
use crate::mesh::fitting::Fit;
use crate::mesh::remesh::{Editor, Patches, Sampling, Size, Surface, TOLERANCE, UnitBox, search_spacing, triangulate};
use crate::mesh::{Bvh, CellKind, Facet, Mesh, group_entry};
use std::convert::Infallible;

impl Meshing<'_> {
    /// Meshes the flat faces of a mesh of triangles anew, with about `budget` triangles of one size. Its other faces are
    /// only divided, so its shape stays as it is.
    pub fn triangulate(&self, source: &Mesh) -> Result<Mesh, InputError> {
        let unit = UnitBox::around(source.bounds());
        let surface = Editor::without_slivers(Surface::new(source, unit), 2.0 * TOLERANCE);
        let (patches, tree) = (Patches::of(&surface), surface.tree());
        let sample = |size: Size| Sampling::new(&surface, &patches, Some(&tree), size);
        let Ok((_, (spacing, mut sampling))) =
            search_spacing([0.0, 2.4 * surface.area()], self.budget, f64::INFINITY, |spacing| {
                let sampling = sample(Size { spacing, limit: &|_| f64::INFINITY });
                Ok::<_, Infallible>((sampling.triangle_count(), (spacing, sampling)))
            });
        if let Some(field) = self.size {
            sampling = sample(Size { spacing, limit: &|point| unit.length_to_unit(field(unit.to_world(point))) });
        }
        let Surface { points, faces, labels, group_sets } =
            triangulate(&surface, &patches, sampling.points, &sampling.polygons)
                .ok_or("the border of a flat face crosses itself")?;
        let points = points.into_iter().map(|point| unit.to_world(point)).collect();
        let mut mesh = Mesh::new(points, CellKind::Triangle, faces.into_flattened());
        if let Some((truth, area)) = self.truth.filter(|_| mesh.is_planar()) {
            let boundary = mesh.boundary();
            Fit::new(&mesh, boundary.iter().map(Facet::corners), truth).apply(&mut mesh, area, self.curved);
        }
        let tree = Bvh::of_points(mesh.points.iter().copied());
        let nearest = |point: u32| tree.nearest(source.points[point as usize]).face;
        for (group, (name, points)) in (0..).zip(&source.groups) {
            let faces =
                mesh.cells().zip(&labels).filter(|(_, label)| group_sets[label.groups as usize].contains(&group));
            let elements: Vec<u32> = faces.clone().flat_map(|(cell, _)| group_entry(cell)).collect();
            let mut nodes: Vec<u32> = faces.flat_map(|(cell, _)| cell).copied().collect();
            if nodes.is_empty() {
                nodes.extend(points.iter().copied().map(nearest));
            }
            nodes.sort_unstable();
            nodes.dedup();
            mesh.groups.insert(name.clone(), nodes);
            mesh.element_groups.extend((!elements.is_empty()).then(|| (name.clone(), elements)));
        }
        mesh.listing = source.listing.as_ref().map(|listing| listing.carried(&source.points, nearest));
        mesh.notes.clone_from(&source.notes);
        Ok(mesh)
    }
}
