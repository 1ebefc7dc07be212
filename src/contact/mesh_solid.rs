//! A collider that is its triangles: the inside of a closed surface, or a sheet of no thickness.
//!
//! A point is behind the surface if it has crossed it. It then leaves by the nearest place on the triangles that face
//! the way it came, until it passes an edge at which those end. Mirrored by `shaders/spring_mesh.wgsl`.

use super::faces::{Faces, unit_normal};
use crate::collision::Obstacle;
use crate::mesh::{Bounds, Mesh, Nearest};
use crate::sync::once;
use glam::DVec3;
use std::sync::{Arc, OnceLock};

/// A triangle can push a point out only if its normal has more than this cosine with the way that the point came.
pub const FACING: f64 = 0.1;
/// A point is over a triangle if it is beside it by less than this share of its coordinates, as rounding to `f32` is.
pub const ROUNDING: f64 = 5e-7;

/// In the solid's own frame. Cloning it is cheap.
#[derive(Clone)]
pub struct MeshSolid {
    pub surface: Arc<Mesh>,
    /// What its lengths are multiplied by.
    pub scale: f64,
    pub(crate) faces: Arc<Faces>,
    /// For a sheet that counts as solid behind one side: 1 if its front is the free side, or -1. Otherwise 0.
    free_side: f64,
    obstacle: Arc<OnceLock<Arc<Obstacle>>>,
}

/// How far from a mesh a point is looked at, if it neither crosses it nor remembers a side.
#[derive(Clone, Copy, Debug)]
pub struct MeshReach {
    /// A sheet is felt this far from its triangles, so that rounding cannot hide a crossing.
    pub skin: f64,
    /// A point is known to be in a closed surface down to this depth.
    pub depth: f64,
}

impl MeshReach {
    pub const EXACT: Self = Self { skin: 0.0, depth: f64::INFINITY };
}

impl MeshSolid {
    /// Takes a welded surface, or the boundary of a solid. That is slow enough to be worth keeping.
    pub fn new(mesh: &Mesh) -> Self {
        let mut surface = mesh.surface_mesh();
        if surface.volume().is_some_and(|volume| volume < 0.0) {
            surface.corners.chunks_exact_mut(3).for_each(|corners| corners.swap(1, 2));
        }
        Self {
            faces: Arc::new(Faces::new(&surface)),
            surface: Arc::new(surface),
            scale: 1.0,
            free_side: 0.0,
            obstacle: Arc::default(),
        }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self.clone() }
    }

    /// Its triangles as hard contact follows them.
    pub(super) fn obstacle(&self) -> &Arc<Obstacle> {
        let make = || Arc::new(Obstacle::new(&self.surface.points, self.surface.surface(), self.is_closed()));
        once(&self.obstacle, make)
    }

    /// Whether it has an inside. If not, it is a sheet with two sides.
    pub fn is_closed(&self) -> bool {
        self.faces.is_closed
    }

    pub fn bounds(&self) -> Bounds {
        let Bounds { low, high } = self.faces.tree.bounds();
        Bounds { low: low * self.scale, high: high * self.scale }
    }

    /// Whether any triangle may be in `region`.
    pub fn reaches(&self, region: Bounds) -> bool {
        self.faces.tree.reaches(Bounds { low: region.low / self.scale, high: region.high / self.scale })
    }

    /// The same, with a sheet solid on the side that has fewer of these points.
    pub(super) fn seen_from(&self, points: impl Iterator<Item = DVec3>) -> Self {
        let side = |point: DVec3| {
            let nearest = self.faces.tree.nearest(point / self.scale);
            (point / self.scale - nearest.point).dot(self.normal(nearest.face)).signum()
        };
        Self { free_side: if self.is_closed() { 0.0 } else { points.map(side).sum::<f64>().signum() }, ..self.clone() }
    }

    fn normal(&self, face: u32) -> DVec3 {
        unit_normal(&self.surface.triangle(face))
    }

    fn rounding(&self, face: u32) -> f64 {
        ROUNDING * self.surface.triangle(face).iter().map(|corner| corner.abs().max_element()).fold(0.0, f64::max)
    }

    /// The distance from the surface, negative inside, and the outward normal.
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        let point = point / self.scale;
        let nearest = self.faces.tree.nearest(point);
        let offset = point - nearest.point;
        let front = self.normal(nearest.face) * if self.free_side < 0.0 { -1.0 } else { 1.0 };
        let is_inside = match self.is_closed() {
            true => self.faces.tree.contains(point),
            false => self.free_side != 0.0 && self.way_out(point, &nearest, front).is_some(),
        };
        let sign = if is_inside { -1.0 } else { 1.0 };
        // Beside a triangle's own coordinates, a far smaller offset has no direction.
        let normal = if nearest.distance > ROUNDING * self.rounding(nearest.face) { sign * offset } else { front };
        (sign * nearest.distance * self.scale, normal.normalize_or(DVec3::Y))
    }

    /// The side that a point has at the start, if it is inside, or within `tolerance` of a sheet. It is then on the
    /// side of `inward`, a point inside its body.
    pub fn starting_side(&self, point: DVec3, inward: DVec3, tolerance: f64) -> Option<DVec3> {
        let own = point / self.scale;
        if self.is_closed() {
            return self.faces.tree.contains(own).then(|| self.distance(point).1);
        }
        let normal = self.normal(self.faces.tree.nearest_among(own, tolerance / self.scale, &has_area)?.face);
        Some(normal * normal.dot(inward - point).signum())
    }

    /// The depth and the way out of a point that has moved from `previous`, and had that way out there as its `side`.
    pub fn touch(&self, point: DVec3, previous: DVec3, side: Option<DVec3>, reach: MeshReach) -> Option<(f64, DVec3)> {
        let (point, previous) = (point / self.scale, previous / self.scale);
        let skin = if self.is_closed() { 0.0 } else { reach.skin / self.scale };
        let behind = |way: DVec3| {
            let point = point - way * skin;
            let faces_it = |corners: &[DVec3; 3]| {
                let cosine = unit_normal(corners).dot(way);
                if self.is_closed() { cosine > FACING } else { cosine.abs() > FACING }
            };
            self.way_out(point, &self.faces.tree.nearest_among(point, f64::INFINITY, &faces_it)?, way)
        };
        let near = || {
            let within = if self.is_closed() { reach.depth / self.scale } else { skin };
            let nearest = self.faces.tree.nearest_among(point, within, &has_area)?;
            let normal = self.normal(nearest.face);
            let is_at_back = !self.is_closed() && (previous - nearest.point).dot(normal) < 0.0;
            Some(if is_at_back { -normal } else { normal })
        };
        // A point that has just come out through a sheet has not gone into its other side.
        let is_new = |way: &DVec3| self.is_closed() || side.is_none_or(|side| side.dot(*way) > -FACING);
        let (depth, normal) =
            (side.and_then(behind)).or_else(|| behind(self.entry(previous, point).or_else(near).filter(is_new)?))?;
        Some((depth * self.scale, normal))
    }

    /// The normal, towards `from`, of the first triangle that a segment goes in through.
    fn entry(&self, from: DVec3, to: DVec3) -> Option<DVec3> {
        let crossings = if from == to { Vec::new() } else { self.faces.tree.crossings(from, to) };
        let first = crossings.into_iter().find(|crossing| !(self.is_closed() && crossing.is_exit))?;
        Some(self.normal(first.face) * if first.is_exit { -1.0 } else { 1.0 })
    }

    /// The depth and the way out, if a point that came from `way` is behind this place.
    fn way_out(&self, point: DVec3, nearest: &Nearest, way: DVec3) -> Option<(f64, DVec3)> {
        let front = self.normal(nearest.face);
        let from_back = front.dot(way) < 0.0;
        let normal = if from_back { -front } else { front };
        let offset = nearest.point - point;
        let depth = offset.dot(normal);
        if (offset - depth * normal).length() <= self.rounding(nearest.face) {
            return (depth > 0.0).then_some((depth, normal));
        }
        let is_in_hollow = offset.dot(way) > 0.0 && !self.faces.ends_at(nearest, from_back);
        is_in_hollow.then(|| (nearest.distance, offset / nearest.distance))
    }
}

fn has_area(corners: &[DVec3; 3]) -> bool {
    unit_normal(corners) != DVec3::ZERO
}

/// Two are equal if they share their faces, so that no step compares triangles.
impl PartialEq for MeshSolid {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.faces, &other.faces) && (self.scale, self.free_side) == (other.scale, other.free_side)
    }
}

impl std::fmt::Debug for MeshSolid {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} triangles at scale {}", self.surface.cell_count(), self.scale)
    }
}
