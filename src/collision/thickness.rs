//! How deep something may be in a surface, and still be known to have come in from that side.

use super::mesh::CollisionMesh;
use crate::sync::once;
use glam::DVec3;

/// A skin is at most these shares of the body's thickness and of the face's longest edge.
const OF_THICKNESS: f64 = 0.3;
const OF_EDGE: f64 = 0.4;

impl CollisionMesh {
    /// For each vertex, the least of the faces around it.
    pub(super) fn skins(&self) -> &Vec<f64> {
        once(&self.skins, || {
            let tree = &self.rest_geometry().tree;
            let mut skins = vec![f64::INFINITY; self.rest.len()];
            for (face, vertices) in (0..).zip(&self.faces) {
                let [a, b, c] = vertices.map(|vertex| self.rest[vertex as usize]);
                let inward = if self.planar { DVec3::Z } else { c - a }.cross(b - a).normalize_or_zero();
                let reach = a.distance(b).max(b.distance(c)).max(c.distance(a)) * OF_EDGE / OF_THICKNESS;
                let middle = (a + b + c) / 3.0;
                let crossings = tree.crossings(middle, middle + inward * reach);
                // What lies flush against the face is not its far side.
                let exit =
                    crossings.iter().find(|it| it.face != face && it.is_exit && it.share * reach > self.tolerance);
                let skin = OF_THICKNESS * reach * exit.map_or(1.0, |exit| exit.share);
                vertices.iter().for_each(|&vertex| skins[vertex as usize] = skins[vertex as usize].min(skin));
            }
            skins
        })
    }
}
