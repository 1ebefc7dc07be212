//! Where a file's faces are on a mesh that has other faces.

use super::clean::triangulate;
use super::{Bvh, Listing};
use glam::DVec3;

impl Listing {
    /// Tells the places on the surface that are as near to one of these faces as to any. It needs [`Self::places`].
    pub(super) fn cover(&self, chosen: &[u32]) -> impl Fn(DVec3) -> bool + use<> {
        let tree = |faces: &mut dyn Iterator<Item = &Vec<u32>>| {
            let triangles = faces.flat_map(|face| triangulate(face, &self.places));
            Bvh::new(&triangles.map(|corners| corners.map(|vertex| self.places[vertex as usize])).collect::<Vec<_>>())
        };
        let (own, all) =
            (tree(&mut chosen.iter().map(|&face| &self.faces[face as usize])), tree(&mut self.faces.iter()));
        let rounding = 1e-6 * all.bounds().diagonal();
        move |place| own.nearest_among(place, all.nearest(place).distance + rounding, &|_| true).is_some()
    }
}
