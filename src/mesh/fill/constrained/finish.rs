//! From the tetrahedra in the unit box to a mesh in the source's place, with its groups.

use super::complex::Complex;
use super::shape::quality;
use crate::mesh::fill::embed::embed;
use crate::mesh::fill::faces::Neighbours;
use crate::mesh::fill::failure::Failure;
use crate::mesh::fill::options::{Filled, InTetrahedron, Meshing, Method};
use crate::mesh::fitting::{Facets, Fit};
use crate::mesh::remesh::{Patches, Surface, UnitBox};
use crate::mesh::{CellKind, Mesh, group_entry};
use rayon::prelude::*;
use std::collections::BTreeMap;

pub struct Solid<'a> {
    pub mesh: Complex,
    /// For each chamber, the groups that it is in.
    pub groups: BTreeMap<u32, Vec<u32>>,
    pub patches: &'a Patches,
    pub sets: &'a [Vec<u32>],
    /// The volume that coarsening cut off.
    pub lost: f64,
}

impl Solid<'_> {
    /// `whole` is the source before it was coarsened.
    pub fn finish(self, source: &Mesh, whole: &Surface, meshing: &Meshing, unit: UnitBox) -> Result<Filled, Failure> {
        let complex = &self.mesh;
        if complex.cells().next().is_none() || !complex.cells().all(|(_, cell)| quality(complex.at(cell)) > 1e-7) {
            return Err(Failure::Degenerate);
        }
        let points = complex.points.iter().map(|&point| unit.to_world(point)).collect();
        let mut mesh = Mesh::new(points, CellKind::Tetrahedron, complex.cells().flat_map(|(_, cell)| cell).collect());
        let neighbours = Neighbours::split_at_hinges(&mut mesh);
        // Where the surface folds through itself, a scrap may have come loose.
        if mesh.piece_count() > source.piece_count() && whole.crosses_itself() {
            return Err(Failure::Degenerate);
        }
        let mut numbers = vec![0; complex.chambers.len()];
        complex.cells().enumerate().for_each(|(number, (index, _))| numbers[index as usize] = number);
        let walls = complex.walls().into_iter().filter_map(|wall| {
            let index = complex.cells_with(wall.corners).next()?;
            let slot = |point: u32| complex.cell(index).iter().take_while(|&&corner| corner != point).count();
            Some((wall.corners.map(|point| mesh.cell(numbers[index as usize])[slot(point)]), wall.patch))
        });
        let (walls, patches): (Vec<[u32; 3]>, Vec<u32>) = walls.unzip();

        let own = mesh.volume().unwrap_or_default();
        let volume = meshing.truth.map_or(own + self.lost * unit.length.powi(3), |(_, volume)| volume);
        let facets = (meshing.truth.is_none() && (self.lost / whole.volume()).abs() > 1e-9).then(|| {
            Facets::new(whole.faces.iter().map(|&face| whole.at(face).map(|point| unit.to_world(point))).collect())
        });
        if let Some(truth) = meshing.truth.map(|truth| truth.0).or(facets.as_ref().map(|facets| facets as _)) {
            Fit::new(&mesh, walls.iter().map(|wall| &wall[..]), truth).apply(&mut mesh, volume, meshing.curved);
        }
        let embeddings = embed(source.points.par_iter().copied(), &mesh, &neighbours);
        let on_faces =
            walls.iter().zip(patches).map(|(wall, patch)| (wall, self.patches.list[patch as usize].label.groups));
        self.name(&mut mesh, source, on_faces, &embeddings);
        let error = (mesh.volume().unwrap_or_default() + mesh.bulging_volume()) / volume - 1.0;
        mesh.notes.clone_from(&source.notes);
        mesh.notes.push(format!(
            "Meshed by constrained Delaunay, which keeps faces and edges: {} tetrahedra, whose volume is off by {:+.2}%.",
            mesh.cell_count(),
            (1e4 * error).round() / 100.0 + 0.0
        ));
        Ok(Filled { mesh, embeddings, volume_error: Some(error), method: Method::ConstrainedDelaunay })
    }

    /// A group gets the nodes on its faces and the tetrahedra inside them. One with no faces gets the nearest nodes.
    fn name<'a>(
        &self,
        mesh: &mut Mesh,
        source: &Mesh,
        walls: impl Iterator<Item = (&'a [u32; 3], u32)>,
        embeddings: &[InTetrahedron],
    ) {
        let mut nodes = vec![Vec::new(); source.groups.len()];
        let mut elements = nodes.clone();
        for (wall, set) in walls {
            self.sets[set as usize].iter().for_each(|&group| nodes[group as usize].extend(wall));
        }
        for ((index, _), cell) in self.mesh.cells().zip(mesh.cells()) {
            let groups = &self.groups[&self.mesh.chambers[index as usize]];
            groups.iter().for_each(|&group| elements[group as usize].extend(group_entry(cell)));
        }
        for (((name, points), mut nodes), elements) in source.groups.iter().zip(nodes).zip(elements) {
            if nodes.is_empty() {
                nodes.extend(points.iter().map(|&point| embeddings[point as usize].nearest()));
            }
            nodes.sort_unstable();
            nodes.dedup();
            mesh.groups.insert(name.clone(), nodes);
            mesh.element_groups.extend((!elements.is_empty()).then(|| (name.clone(), elements)));
        }
    }
}
