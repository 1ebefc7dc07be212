//! One hard contact during a step.

use crate::contact::ContactConstraint;
use crate::fem::terms::PointContact;
use crate::solve::Stencil;
use glam::DVec3;

/// Names a contact from step to step. Those of one first feature against one side are next to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// The identity of a body, or the index of a collider.
    pub sides: [u64; 2],
    pub kind: Kind,
    pub features: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    VertexAndFace,
    Edges,
    /// A part of a body against a collider as a whole.
    Vertex,
    Face,
}

/// What a body is in contact with.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// By its place in the system, or among those that stand by after them.
    Body(usize),
    Collider(usize),
}

#[derive(Clone, Copy)]
pub struct HardContact {
    pub key: Key,
    /// That which is pushed along the normal.
    pub body: usize,
    pub other: Side,
    /// That body's point, less the other's if it is solved for.
    pub stencil: Stencil,
    pub normal: DVec3,
    /// How far it could close, if the stencil stood still.
    pub gap: f64,
    /// How far the other side moves, if it is not solved for.
    pub carried: DVec3,
    /// How much further than that it may close and not be seen to.
    pub tolerance: f64,
    /// The part of the gap that is kept open, which is no exact length.
    pub clearance: f64,
    /// That of its nodes, in N/m.
    pub stiffness: f64,
    pub spacing: f64,
    pub mu: f64,
    /// The best guess of its force, and of the most that friction can be.
    pub multiplier: DVec3,
    pub friction_limit: f64,
    /// The normal force of the last step.
    pub earlier_pressure: f64,
}

impl Key {
    pub fn shares_first_feature(&self, other: &Self) -> bool {
        (self.sides, self.kind, self.features[0]) == (other.sides, other.kind, other.features[0])
    }
}

impl HardContact {
    /// As a spring that is `factor` times as stiff as its nodes.
    pub fn spring(&self, factor: f64) -> PointContact {
        let mut constraint = ContactConstraint::augmented(
            self.normal,
            self.gap,
            -self.carried,
            factor * self.stiffness,
            self.multiplier,
        );
        constraint.friction_limit = self.friction_limit;
        constraint.earlier_pressure = self.earlier_pressure;
        PointContact { stencil: self.stencil, constraint, spacing: self.spacing }
    }

    /// How far it has closed beyond its gap.
    pub fn depth(&self, start: &[DVec3], end: &[DVec3]) -> f64 {
        -self.gap - self.normal.dot(self.stencil.of(|node| end[node] - start[node]))
    }

    pub fn is_within_one_body(&self) -> bool {
        self.other == Side::Body(self.body)
    }

    /// Takes this as its force.
    pub fn load(&mut self, force: DVec3) {
        self.multiplier = force;
        self.friction_limit = self.mu * force.dot(self.normal).max(0.0);
    }
}
