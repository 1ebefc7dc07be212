//! The one clean-up that every mesh from outside goes through.

use super::{CellKind, Listing, Mesh};
use glam::DVec3;
use std::collections::{BTreeMap, HashSet};

/// The most corners that one polygon may have.
const MAX_POLYGON: usize = 1000;

/// A mesh as its source lists it. Indices count from 0.
#[derive(Clone, Debug, Default)]
pub struct RawMesh {
    pub points: Vec<DVec3>,
    pub tetrahedra: Vec<[u32; 4]>,
    pub faces: Vec<Vec<u32>>,
    pub groups: BTreeMap<String, Vec<u32>>,
}

impl RawMesh {
    /// Keeps the cells of the top dimension, once each and the right way out, and the points that they use.
    pub fn clean(self) -> Result<Mesh, String> {
        let count = self.points.len();
        let mut indices = self.tetrahedra.iter().flatten().chain(self.faces.iter().flatten());
        if let Some(index) = indices.find(|&&index| index as usize >= count) {
            return Err(format!("an element uses vertex {index}, but there are only {count}, counted from 0"));
        }
        if let Some(face) = self.faces.iter().find(|face| !(3..=MAX_POLYGON).contains(&face.len())) {
            return Err(format!("a face has {} corners; it needs 3 to {MAX_POLYGON}", face.len()));
        }
        let mut mesh = if self.tetrahedra.is_empty() {
            let corners = self.faces.iter().flat_map(|face| triangulate(face, &self.points)).flatten().collect();
            Mesh::new(self.points, CellKind::Triangle, corners)
        } else {
            Mesh::new(self.points, CellKind::Tetrahedron, self.tetrahedra.into_flattened())
        };
        mesh.keep_sound_cells();
        if mesh.corners.is_empty() {
            return Err("there are no triangles or tetrahedra of any size in it".into());
        }
        let vertices = mesh.drop_unused_points();
        for (name, listed) in self.groups {
            let mut points: Vec<u32> = listed.iter().filter_map(|&vertex| vertices[vertex as usize]).collect();
            points.sort_unstable();
            points.dedup();
            mesh.groups.insert(name, points);
        }
        mesh.listing = Some(Listing { vertices, faces: self.faces });
        if mesh.is_planar() {
            mesh.face_forward();
        }
        Ok(mesh)
    }
}

impl Mesh {
    pub(super) fn keep_sound_cells(&mut self) {
        let mut kept = Vec::with_capacity(self.corners.len());
        let mut seen = HashSet::with_capacity(self.cell_count());
        let (mut flat, mut flipped) = (0, 0);
        for cell in self.cells() {
            let mut key = [0; 4];
            key[..cell.len()].copy_from_slice(cell);
            key.sort_unstable();
            // Gmsh 2.2 lists an element once for each group that it is in.
            if !seen.insert(key.iter().fold(0u128, |packed, &point| packed << 32 | u128::from(point))) {
                continue;
            }
            let first = self.points[cell[0] as usize];
            let reach = cell.iter().map(|&point| self.points[point as usize].distance(first)).fold(0.0, f64::max);
            let measure = self.measure(cell);
            if measure.abs() <= 1e-13 * reach.powi(cell.len() as i32 - 1) {
                flat += 1;
                continue;
            }
            kept.extend_from_slice(cell);
            if measure < 0.0 {
                let end = kept.len();
                kept.swap(end - 1, end - 2);
                flipped += 1;
            }
        }
        self.corners = kept;
        self.notes.extend((flat > 0).then(|| format!("Elements of zero size left out: {flat}.")));
        self.notes.extend((flipped > 0).then(|| format!("Inside-out elements turned: {flipped}.")));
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
}

/// Cuts a polygon, convex or not, into triangles by clipping ears.
fn triangulate(face: &[u32], points: &[DVec3]) -> Vec<[u32; 3]> {
    let at = |vertex: u32| points[vertex as usize] - points[face[0] as usize];
    let normal: DVec3 = face.windows(2).map(|edge| at(edge[0]).cross(at(edge[1]))).sum();
    let turn = |a, b, c| (at(b) - at(a)).cross(at(c) - at(a)).dot(normal);
    let mut ring = face.to_vec();
    let mut triangles = Vec::with_capacity(face.len() - 2);
    while ring.len() > 3 {
        let ear_at = |k: usize| [ring[k], ring[(k + 1) % ring.len()], ring[(k + 2) % ring.len()]];
        let is_ear = |&k: &usize| {
            let [a, b, c] = ear_at(k);
            let inside = |&p: &u32| turn(a, b, p) >= 0.0 && turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0;
            turn(a, b, c) > 0.0 && !ring.iter().filter(|p| ![a, b, c].contains(p)).any(inside)
        };
        let ear = (0..ring.len()).find(is_ear).unwrap_or(0);
        triangles.push(ear_at(ear));
        ring.remove((ear + 1) % ring.len());
    }
    triangles.push([ring[0], ring[1], ring[2]]);
    triangles
}
