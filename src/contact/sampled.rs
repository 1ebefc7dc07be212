//! A solid of any shape, known by its distance field.

use crate::mesh::{DistanceField, Mesh};
use glam::DVec3;
use std::sync::Arc;

/// A surface and its field, in the solid's own frame. Cloning it is cheap.
#[derive(Clone)]
pub struct Sampled {
    /// For drawing.
    pub surface: Arc<Mesh>,
    pub field: Arc<DistanceField>,
    /// What the lengths of both are multiplied by.
    pub scale: f64,
}

impl Sampled {
    /// Samples a surface or the boundary of a solid, which is slow enough to be worth keeping.
    pub fn new(mesh: &Mesh) -> Self {
        Self { surface: Arc::new(mesh.surface_mesh()), field: Arc::new(DistanceField::new(mesh)), scale: 1.0 }
    }

    /// The distance from the surface, negative inside, and the outward normal.
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        let (distance, normal) = self.field.distance(point / self.scale);
        (distance * self.scale, normal)
    }

    /// Of a box about the origin that holds all of it.
    pub fn half_size(&self) -> DVec3 {
        let bounds = self.field.bounds();
        bounds.high.max(-bounds.low) * self.scale
    }
}

/// Two are equal if they share their field, so that no step compares samples.
impl PartialEq for Sampled {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.field, &other.field) && self.scale == other.scale
    }
}

impl std::fmt::Debug for Sampled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} triangles at scale {}", self.surface.cell_count(), self.scale)
    }
}
