//! What the narrow phase takes and gives, and the helpers that its cases share.

use crate::rigid::polyhedron::Polyhedron;
use glam::{DMat3, DQuat, DVec3};

/// A position and orientation.
#[derive(Clone, Copy, Debug)]
pub struct Isometry {
    pub center: DVec3,
    /// The own axes, in the world.
    pub axes: DMat3,
}

impl Isometry {
    pub fn new(center: DVec3, orientation: DQuat) -> Self {
        Self { center, axes: DMat3::from_quat(orientation) }
    }

    #[inline(always)]
    pub fn world(&self, own: DVec3) -> DVec3 {
        self.center + self.axes * own
    }

    #[inline(always)]
    pub fn own(&self, world: DVec3) -> DVec3 {
        self.own_direction(world - self.center)
    }

    #[inline(always)]
    pub fn own_direction(&self, world: DVec3) -> DVec3 {
        DVec3::new(self.axes.x_axis.dot(world), self.axes.y_axis.dot(world), self.axes.z_axis.dot(world))
    }
}

/// A body or collider, in its own axes.
#[derive(Clone, Copy)]
pub enum Geometry<'a> {
    /// All within `radius` of a stretch of the y axis: a sphere or a capsule.
    Round {
        radius: f64,
        half_length: f64,
    },
    Box {
        half_size: DVec3,
        polyhedron: &'a Polyhedron,
    },
    /// With `every_vertex`, those in flat faces and straight edges also touch a plane.
    Mesh {
        polyhedron: &'a Polyhedron,
        every_vertex: bool,
    },
    /// All that is below y = 0.
    Plane,
}

/// A point of the first shape that is in or near the second.
#[derive(Clone, Copy, Debug)]
pub struct ContactPoint {
    pub point: DVec3,
    /// From the second shape to the first.
    pub normal: DVec3,
    /// Negative across a gap.
    pub depth: f64,
}

impl ContactPoint {
    /// The same, as the second shape sees it.
    pub fn reversed(self) -> Self {
        Self { point: self.point + self.depth * self.normal, normal: -self.normal, depth: self.depth }
    }
}

/// The tolerances and history of one narrow-phase query.
#[derive(Clone, Copy)]
pub struct Query {
    /// Points across a wider gap are left out.
    pub margin: f64,
    /// The normal at the last query, if the shapes were near then.
    pub previous_normal: Option<DVec3>,
    /// The greatest depth at the last query.
    pub previous_depth: f64,
    /// The greatest depth that the motion since then can explain.
    pub deepest: f64,
    /// Points closer together than this are one.
    pub tolerance: f64,
}

impl Query {
    pub fn reversed(self) -> Self {
        Self { previous_normal: self.previous_normal.map(|previous_normal| -previous_normal), ..self }
    }
}

/// Keeps a point that is within `margin`, and returns its gap.
#[inline]
pub fn keep_near(contact: ContactPoint, margin: f64, found: &mut Vec<ContactPoint>) -> f64 {
    if contact.depth > -margin {
        found.push(contact);
    }
    -contact.depth
}

/// Keeps the deeper of two contact points that are at one place and push the same way.
pub fn keep_distinct(contact: ContactPoint, tolerance: f64, found: &mut Vec<ContactPoint>) {
    let is_same = |other: &&mut ContactPoint| {
        let aside = (other.point - contact.point).reject_from_normalized(contact.normal);
        other.normal.dot(contact.normal) > 0.9 && aside.length_squared() < tolerance * tolerance
    };
    match found.iter_mut().find(is_same) {
        Some(other) if other.depth < contact.depth => *other = contact,
        Some(_) => {}
        None => found.push(contact),
    }
}

/// The parameters along two lines, each a start and a direction, at which they are nearest. `None` if they are
/// parallel.
pub fn nearest_on_lines((start_a, along_a): (DVec3, DVec3), (start_b, along_b): (DVec3, DVec3)) -> Option<(f64, f64)> {
    let across = along_a.cross(along_b);
    let offset = start_b - start_a;
    let square = across.length_squared();
    (square > 1e-6 * along_a.length_squared() * along_b.length_squared())
        .then(|| (offset.cross(along_b).dot(across) / square, offset.cross(along_a).dot(across) / square))
}
