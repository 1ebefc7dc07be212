//! How one element is deformed and stressed.

use glam::{DMat3, DVec3};

/// The state at one place in an element. In 2D the third direction is out of the plane.
#[derive(Clone, Debug)]
pub struct ElementReading {
    /// The element's index in the mesh.
    pub cell: usize,
    /// Its region from 1, or 0 for the body's own material.
    pub region: usize,
    /// The place at rest, and now.
    pub rest: DVec3,
    pub position: DVec3,
    /// Its edges as they are now, each as a row of points.
    pub edges: Vec<Vec<DVec3>>,
    /// F = rotation * stretch
    pub deformation_gradient: DMat3,
    pub rotation: DMat3,
    pub stretch: DMat3,
    /// The largest first. The smallest carries the sign of det F.
    pub principal_stretches: DVec3,
    /// Its columns are the directions of those stretches in the deformed body.
    pub principal_directions: DMat3,
    pub green_strain: DMat3,
    pub small_strain: DMat3,
    /// Cauchy's, in pascals.
    pub stress: DMat3,
    pub von_mises: f64,
    /// Joules for each cubic metre at rest.
    pub energy_density: f64,
    /// Joules in the whole element.
    pub energy: f64,
}
