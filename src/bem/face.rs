//! A flat face, and the shape functions on it.

use super::quadrature::RADON;
use crate::mesh::{blend, outer};
use glam::{DMat3, DVec3};

/// In barycentric coordinates.
pub const CENTROID: DVec3 = DVec3::splat(1.0 / 3.0);

/// A triangle that looks out of the material.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub corners: [DVec3; 3],
    /// The site that gives each corner its value. For constant elements, all three are the face's own.
    pub sites: [u32; 3],
    pub centroid: DVec3,
    pub normal: DVec3,
    pub area: f64,
}

/// A shape function that is zero but on one face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShapeFunction {
    pub face: u32,
    /// Its values at the corners.
    pub values: DVec3,
    /// Those of a second linear function, which multiplies it. Only quadratic displacements have one.
    pub factor: Option<DVec3>,
}

impl ShapeFunction {
    pub fn uniform(face: u32) -> Self {
        Self { face, values: DVec3::ONE, factor: None }
    }

    /// Its value at these barycentric coordinates.
    pub fn at(&self, place: DVec3) -> f64 {
        self.values.dot(place) * self.factor.map_or(1.0, |factor| factor.dot(place))
    }
}

impl Face {
    pub fn new(corners @ [a, b, c]: [DVec3; 3], sites: [u32; 3]) -> Self {
        let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
        Self { corners, sites, centroid: (a + b + c) / 3.0, normal, area: twice_area / 2.0 }
    }

    /// The gradients of a triangle's barycentric coordinates.
    pub fn slopes([a, b, c]: [DVec3; 3]) -> [DVec3; 3] {
        let across = (b - a).cross(c - a);
        [c - b, a - c, b - a].map(|opposite| across.cross(opposite) / across.length_squared())
    }

    /// Places and weights that integrate a smooth function times `shape`.
    pub fn quadrature(&self, shape: &ShapeFunction) -> [(DVec3, f64); 7] {
        RADON.map(|(place, share)| (blend(self.corners, place), share * self.area * shape.at(place)))
    }

    /// The integral of the product of two linear functions, given by their values at the corners.
    pub fn integral(&self, shape: DVec3, vectors: [DVec3; 3]) -> DVec3 {
        blend(vectors, shape + shape.element_sum()) * (self.area / 12.0)
    }

    /// The integral of x x^T times a linear function.
    pub fn second_moment(&self, shape: DVec3) -> DMat3 {
        let total = shape.element_sum();
        let sum = blend(self.corners, DVec3::ONE);
        let weighted = blend(self.corners, shape);
        let squares: DMat3 = (0..3).map(|k| outer(self.corners[k], self.corners[k]) * (total + 2.0 * shape[k])).sum();
        (squares + outer(sum * total + weighted, sum) + outer(sum, weighted)) * (self.area / 60.0)
    }
}
