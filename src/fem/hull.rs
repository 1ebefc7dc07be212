//! The boundary of a model, as contact sees it.

use super::model::Model;
use crate::collision::CollisionMesh;
use std::sync::Arc;

impl Model {
    /// Its vertices are nodes. A quadratic facet is cut at the middles of its edges.
    pub(super) fn collision_mesh(&self) -> &Arc<CollisionMesh> {
        self.lookups.hull.get_or_init(|| {
            let mut faces = Vec::new();
            for facet in self.boundary.iter() {
                let middle = |from: u32, to: u32| Some(self.midpoints.as_ref()?.nodes(&[from, to])[2]);
                match *facet.corners() {
                    [a, b] => match middle(a, b) {
                        Some(ab) => faces.extend([[a, ab, ab], [ab, b, b]]),
                        None => faces.push([a, b, b]),
                    },
                    [a, b, c, ..] => match (middle(a, b), middle(b, c), middle(c, a)) {
                        (Some(ab), Some(bc), Some(ca)) => {
                            faces.extend([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]);
                        }
                        _ => faces.push([a, b, c]),
                    },
                    _ => unreachable!("a facet has two corners or more"),
                }
            }
            faces.as_flattened_mut().iter_mut().for_each(|point| *point = self.node_of[*point as usize] as u32);
            CollisionMesh::new(&self.rest, faces, self.dimension() == 2)
        })
    }
}
