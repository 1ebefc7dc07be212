//! What is asked of the mesher, and what it gives.

use crate::mesh::{Mesh, Progress, TrueSurface};
use glam::DVec3;
use std::ops::ControlFlow;

/// The longest that edges should be near a place. It should not grow faster than about 0.7 times the distance.
pub type SizeField<'a> = &'a (dyn Fn(DVec3) -> f64 + Sync);

/// How to mesh a shape.
#[derive(Clone, Copy)]
pub struct Meshing<'a> {
    /// About how many elements, before `size` adds more. A shape's details may need more too.
    pub budget: usize,
    /// Whether to take more still where the shape needs them: to follow thin curved parts, or to get the volume of stuffing right.
    pub keeps_shape: bool,
    pub size: Option<SizeField<'a>>,
    /// Whether edges may be curved, as those of quadratic elements can.
    pub curved: bool,
    /// The shape that the faces are facets of, and its volume. Left out, they are the shape themselves.
    pub truth: Option<(&'a dyn TrueSurface, f64)>,
    pub progress: Progress<'a>,
}

impl Meshing<'_> {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            keeps_shape: false,
            size: None,
            curved: false,
            truth: None,
            progress: &|_| ControlFlow::Continue(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The tetrahedra follow the surface.
    ConstrainedDelaunay,
    /// They are cut from a lattice, since the surface is open, or too tangled to follow.
    Stuffing,
}

/// A point as a weighted sum of four nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InTetrahedron {
    pub nodes: [u32; 4],
    /// They sum to 1. Some are negative for a point that lies a little outside.
    pub weights: [f64; 4],
}

impl InTetrahedron {
    /// The node of the greatest weight.
    pub fn nearest(&self) -> u32 {
        self.nodes[glam::DVec4::from(self.weights).max_position()]
    }
}

/// A surface's inside, as tetrahedra.
#[derive(Clone, Debug)]
pub struct Filled {
    /// It has the surface's groups and notes, and notes of its own.
    pub mesh: Mesh,
    /// One for each point of the surface.
    pub embeddings: Vec<InTetrahedron>,
    /// The volume of the tetrahedra over that inside the surface, less 1. A bare sheet has no inside to compare with.
    pub volume_error: Option<f64>,
    pub method: Method,
}
