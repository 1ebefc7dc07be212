//! Joining the vertices of a surface that lie in one place.

use super::{CellKind, Mesh};
use std::collections::HashMap;

/// Vertices nearer than this share of the diagonal are one.
const TOLERANCE: f64 = 1e-7;

impl Mesh {
    /// Merges each point into an earlier one within the tolerance, and drops the cells that this flattens.
    pub fn weld(&mut self) {
        let bounds = self.bounds();
        let tolerance = TOLERANCE * bounds.diagonal();
        // Grid cells far wider than the tolerance let most points look into one cell only.
        let cell = |point: glam::DVec3| ((point - bounds.low) / (64.0 * tolerance) + 0.5).floor().as_ivec3();
        let mut grid: HashMap<[i32; 3], Vec<u32>> = HashMap::with_capacity(self.points.len());
        let mut merged = Vec::with_capacity(self.points.len());
        for (index, &point) in (0..).zip(&self.points) {
            let (low, high) = (cell(point - tolerance), cell(point + tolerance));
            let cells = (low.x..=high.x)
                .flat_map(|x| (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z])));
            let earlier = cells.filter_map(|cell| grid.get(&cell)).flatten().copied();
            let twin = earlier.filter(|&other| self.points[other as usize].distance(point) <= tolerance).min();
            if twin.is_none() {
                grid.entry(cell(point).to_array()).or_default().push(index);
            }
            merged.push(twin.unwrap_or(index));
        }
        let count = (0..).zip(&merged).filter(|&(index, &twin)| index != twin).count();
        if count > 0 {
            self.notes.push(format!("Vertices welded to another in the same place: {count}."));
            self.corners.iter_mut().for_each(|point| *point = merged[*point as usize]);
            self.keep_sound_cells();
            self.keep_used_points(|point| merged[point as usize]);
        }
    }

    /// The triangles that one sees, as a mesh of their own, with the groups and the listing of their points.
    pub fn surface_mesh(&self) -> Mesh {
        let mut surface = Mesh { kind: CellKind::Triangle, corners: self.surface().into_flattened(), ..self.clone() };
        surface.keep_used_points(|point| point);
        surface
    }

    /// Drops the points that no cell uses. Groups and the listing follow each point to its `heir`.
    fn keep_used_points(&mut self, heir: impl Fn(u32) -> u32) {
        let renumbered = self.drop_unused_points();
        let follow = |point: u32| renumbered[heir(point) as usize];
        for group in self.groups.values_mut() {
            *group = group.iter().filter_map(|&point| follow(point)).collect();
            group.sort_unstable();
            group.dedup();
        }
        for vertex in self.listing.iter_mut().flat_map(|listing| &mut listing.vertices) {
            *vertex = vertex.and_then(follow);
        }
    }
}
