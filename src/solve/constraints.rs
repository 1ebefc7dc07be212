//! Prescribed displacements, met exactly or by a penalty.

/// A penalty this many times a node's own stiffness is exact to far below the tolerance. The factor treats exact
/// constraints as such penalties, which is why holding a node never changes its pattern.
const RIGID: f64 = 1e10;

/// One direction of one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constraint {
    pub node: usize,
    pub axis: usize,
    /// The displacement that it is held at.
    pub target: f64,
    pub stiffness: f64,
    pub is_exact: bool,
}

impl Constraint {
    /// `stiffness` may be infinite. `own` is that of the node itself.
    pub fn new(node: usize, axis: usize, target: f64, stiffness: f64, own: f64) -> Self {
        Self { node, axis, target, stiffness: stiffness.min(RIGID * own), is_exact: stiffness >= RIGID * own }
    }

    /// The penalty at this displacement of its direction.
    pub fn energy(&self, displacement: f64) -> f64 {
        self.stiffness * (displacement - self.target).powi(2) / 2.0
    }
}
