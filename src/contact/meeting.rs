//! Where the points of one surface meet the faces of another.

use super::{Spot, Surface};
use glam::DVec3;

/// A face can only press on a point whose own normal has a cosine below this with the face's. That lets equal boxes
/// stack flush, and keeps the far side of a thin body out of it.
const FACING: f64 = -0.05;

/// A point that is being pressed keeps to faces whose normals have a cosine above this with the way it was pressed.
const SAME_SIDE: f64 = 0.3;

/// A point this share of the smaller body beside the rim of a face is still over it.
const RIM: f64 = 0.01;

/// How many vertices are tried for whether a body has gone through itself.
const SELF_SAMPLES: usize = 256;

/// A point at or near a face.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    /// On the face.
    pub spot: Spot,
    /// The way out, for the point.
    pub normal: DVec3,
    /// Negative across a gap.
    pub depth: f64,
}

/// A point that looks for a face.
#[derive(Clone, Copy)]
pub struct Seeker {
    pub position: DVec3,
    /// The outward normal of its own body there.
    pub facing: DVec3,
    /// The way that it was pressed in the last step, if it was.
    pub side: Option<DVec3>,
    /// How far away the face may be.
    pub reach: f64,
    /// The size of its own body.
    pub size: f64,
    /// Whether to look further if it is inside. That costs a ray.
    pub is_thorough: bool,
}

impl Surface {
    /// Its probes that lie within `margin` of the other's box: each one's number, spot and place.
    pub fn probes_near<'a>(&'a self, other: &Self, margin: f64) -> impl Iterator<Item = (u32, Spot, DVec3)> + use<'a> {
        let region = other.bounds.grown(margin);
        let placed = (0..).zip(&self.hull.probes).map(|(number, spot)| (number, *spot, self.position(spot)));
        placed.filter(move |probe| region.contains(probe.2))
    }

    /// The outward normal.
    pub fn normal_at(&self, spot: &Spot) -> DVec3 {
        let normals = &self.form().normals;
        self.world_from_own.matrix3 * spot.of(|vertex| normals[vertex]).normalize_or_zero()
    }

    /// Whether it has gone through itself, as far as some of its vertices show.
    pub fn overlaps_itself(&self) -> bool {
        let (points, hull) = (self.own_points(), &self.hull);
        let mut samples = points.iter().zip(&self.form().normals).step_by(points.len().div_ceil(SELF_SAMPLES));
        samples.any(|(&point, &normal)| self.layers(point - normal * (0.02 * hull.spacing)) > 1)
    }

    /// The face that the point is at, if any is within its reach.
    pub fn meet(&self, seeker: &Seeker) -> Option<Meeting> {
        let (turn, tree) = (self.world_from_own.matrix3, &self.form().tree);
        let inward = |direction: DVec3| turn.transpose() * direction;
        let (point, facing) = (inward(seeker.position - self.world_from_own.translation), inward(seeker.facing));
        let side = seeker.side.map(inward);
        let suits = |&[a, b, c]: &[DVec3; 3]| {
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            area > 0.0 && normal.dot(facing) < FACING && side.is_none_or(|side| normal.dot(side) > SAME_SIDE)
        };
        let nearest = tree.nearest_among(point, seeker.reach, &suits).or_else(|| {
            (seeker.is_thorough && self.encloses(point)).then(|| tree.nearest_among(point, f64::INFINITY, &suits))?
        })?;
        let [a, b, c] = self.hull.corners(nearest.face, self.own_points());
        let (normal, offset) = ((b - a).cross(c - a).normalize(), point - nearest.point);
        let height = offset.dot(normal);
        let rim = RIM * seeker.size.min(self.hull.size);
        let is_over = (offset - height * normal).length() <= rim.min(0.5 * height.abs() + 0.1 * rim);
        // Behind a face is not inside: the point may be beyond the far side of a thin body.
        let is_inside = height < 0.0 && ((is_over && (side.is_some() || -height < 0.1 * rim)) || self.encloses(point));
        let (normal, depth) = match (is_over, is_inside) {
            (true, false) if height < 0.0 => return None,
            (true, _) => (normal, -height),
            (false, true) => (-offset / nearest.distance, nearest.distance),
            (false, false) => (offset / nearest.distance, -nearest.distance),
        };
        let spot = Spot { vertices: self.hull.faces[nearest.face as usize], weights: nearest.weights };
        let normal = if self.hull.planar { normal.with_z(0.0).normalize_or_zero() } else { normal };
        (normal.dot(facing) < FACING).then(|| Meeting { spot, normal: turn * normal, depth })
    }
}
