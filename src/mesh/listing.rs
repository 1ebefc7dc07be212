//! How a file numbered its vertices and faces, and where those are on a mesh that was made from it.

use glam::DVec3;

/// The vertices and faces in the order of a file or a written-out mesh.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The point that each listed vertex became, if it is in use.
    pub vertices: Vec<Option<u32>>,
    /// Each listed face, as listed vertices.
    pub faces: Vec<Vec<u32>>,
    /// Where the listed vertices are, if the mesh has other points than those. Else it is empty.
    pub places: Vec<DVec3>,
    /// Each point that refinement has added, then the ends of the edge that it split.
    pub splits: Vec<[u32; 3]>,
}

impl Listing {
    /// The same listing on another mesh, to whose points `carry` takes this one's `points`.
    pub fn carried(&self, points: &[DVec3], carry: impl Fn(u32) -> u32) -> Self {
        let mut places = self.places.clone();
        if places.is_empty() {
            places.extend(self.vertices.iter().map(|point| points[point.unwrap_or_default() as usize]));
        }
        Self {
            vertices: self.vertices.iter().map(|point| point.map(&carry)).collect(),
            faces: self.faces.clone(),
            places,
            splits: Vec::new(),
        }
    }
}
