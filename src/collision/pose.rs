//! Where the vertices of a collision mesh are, at one time or on the straight way between two.

use super::mesh::CollisionMesh;
use glam::{DAffine3, DVec3};
use std::sync::Arc;

#[derive(Clone)]
pub enum Pose {
    /// One for each vertex.
    Points(Arc<[DVec3]>),
    /// Of the vertices at rest.
    Affine(DAffine3),
}

impl Pose {
    #[inline]
    pub fn point(&self, mesh: &CollisionMesh, vertex: u32) -> DVec3 {
        match self {
            Self::Points(points) => points[vertex as usize],
            Self::Affine(map) => map.transform_point3(mesh.rest[vertex as usize]),
        }
    }

    /// The two are of one kind.
    pub fn lerp(&self, other: &Self, share: f64) -> Self {
        match (self, other) {
            _ if share == 1.0 => other.clone(),
            (Self::Points(from), Self::Points(to)) => {
                Self::Points(from.iter().zip(&**to).map(|(from, &to)| from.lerp(to, share)).collect())
            }
            (Self::Affine(from), Self::Affine(to)) => Self::Affine(DAffine3 {
                matrix3: from.matrix3 * (1.0 - share) + to.matrix3 * share,
                translation: from.translation.lerp(to.translation, share),
            }),
            _ => unreachable!("a mesh keeps its kind of pose"),
        }
    }
}

/// A mesh that has gone a `share` of the way between two poses.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub mesh: &'a CollisionMesh,
    pub poses: [&'a Pose; 2],
    pub share: f64,
}

impl Posed<'_> {
    #[inline]
    pub fn point(&self, vertex: u32) -> DVec3 {
        let at = |end: usize| self.poses[end].point(self.mesh, vertex);
        match self.share {
            0.0 => at(0),
            1.0 => at(1),
            share => at(0).lerp(at(1), share),
        }
    }
}
