//! The boundary of a model, as it is drawn and as contact sees it.

use super::model::Model;
use crate::collision::CollisionMesh;
use crate::frame::{Embedding, Skin};
use crate::mesh::Locator;
use std::sync::Arc;

impl Model {
    pub(super) fn collision_mesh(&self) -> &Arc<CollisionMesh> {
        self.lookups.collision_mesh.get_or_init(|| {
            let faces = self.boundary.iter().flat_map(|facet| self.element.collision_faces(facet.corners()));
            CollisionMesh::new(&self.nodes.rest, faces.collect(), self.dimension() == 2)
        })
    }

    /// The surface that is drawn, with the region of each triangle.
    pub(super) fn skin(&self) -> &Arc<Skin> {
        if !self.has_regions() {
            return self.bare_skin();
        }
        self.skin_with_regions.get_or_init(|| {
            let regions = self.hosts().iter().map(|&cell| self.regions.of_cell(cell as usize)).collect();
            Arc::new(Skin { regions, ..Skin::clone(self.bare_skin()) })
        })
    }

    fn bare_skin(&self) -> &Arc<Skin> {
        self.lookups.skin.get_or_init(|| {
            Arc::new(match &self.lookups.worn {
                Some(worn) => self.embedded(worn).carried_by(&self.mesh, self.element.midpoints()),
                None => self.element.skin(&self.mesh),
            })
        })
    }

    fn embedded(&self, worn: &Skin) -> Skin {
        if !self.lookups.is_worn_elsewhere {
            return worn.clone();
        }
        let locator = Locator::new(&self.mesh);
        let embed = |&point: &glam::DVec3| {
            let (cell, weights) = locator.locate(point);
            Embedding::among(self.mesh.cell(cell), &weights)
        };
        Skin { embeddings: worn.points.iter().map(embed).collect(), ..worn.clone() }
    }

    /// The cell under the middle of each triangle of the skin.
    fn hosts(&self) -> &[u32] {
        self.lookups.hosts.get_or_init(|| {
            let skin = self.bare_skin();
            let around = self.mesh.cells_around();
            let host = |triangle: &[u32; 3]| {
                let middle = triangle.iter().map(|&point| skin.points[point as usize]).sum::<glam::DVec3>() / 3.0;
                // An embedding's first node is a corner of the cell that its point is in.
                let near =
                    triangle.iter().flat_map(|&point| &around[skin.embeddings[point as usize].nodes[0] as usize]);
                self.mesh.locate(middle, near.map(|&cell| cell as usize)).map_or(0, |(cell, _)| cell as u32)
            };
            skin.triangles.iter().map(host).collect()
        })
    }
}
