//! Where the points of one surface meet the faces of another.

use super::mesh::SurfacePoint;
use super::surface::Surface;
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
pub struct Proximity {
    /// On the face.
    pub on_mesh: SurfacePoint,
    /// The way out, for the point.
    pub normal: DVec3,
    /// Negative across a gap.
    pub depth: f64,
}

/// A point that looks for a face.
#[derive(Clone, Copy)]
pub struct PointQuery {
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
    /// Its probes that lie within `margin` of the other's box: each one's number, point and position.
    pub fn probes_near<'a>(
        &'a self,
        other: &Self,
        margin: f64,
    ) -> impl Iterator<Item = (u32, SurfacePoint, DVec3)> + use<'a> {
        let region = other.bounds.grown(margin);
        let placed = (0..).zip(&self.mesh.probes).map(|(number, on_mesh)| (number, *on_mesh, self.position(on_mesh)));
        placed.filter(move |probe| region.contains(probe.2))
    }

    /// The outward normal.
    pub fn normal_at(&self, on_mesh: &SurfacePoint) -> DVec3 {
        let normals = &self.geometry().normals;
        self.world_from_own.matrix3 * on_mesh.of(|vertex| normals[vertex]).normalize_or_zero()
    }

    /// Whether it has gone through itself, as far as some of its vertices show.
    pub fn overlaps_itself(&self) -> bool {
        let points = self.own_points();
        let mesh = &self.mesh;
        let mut samples = points.iter().zip(&self.geometry().normals).step_by(points.len().div_ceil(SELF_SAMPLES));
        samples.any(|(&point, &normal)| self.layers(point - normal * (0.02 * mesh.spacing)) > 1)
    }

    /// Whether one of its edges passes through a face of the `other`, which may be itself. Neither is rigid.
    pub fn pierces(&self, other: &Self) -> bool {
        let tolerance = self.mesh.tolerance.min(other.mesh.tolerance);
        self.mesh.adjacency().edges.iter().any(|edge| {
            let ends = edge.ends.map(|end| self.own_points()[end as usize]);
            other.geometry().tree.crossings(ends[0], ends[1]).iter().any(|crossing| {
                let [a, b, c] = other.mesh.corners(crossing.face, other.own_points());
                let normal = (b - a).cross(c - a).normalize_or_zero();
                let [from, to] = ends.map(|end| normal.dot(end - a));
                from.min(to) < -tolerance && from.max(to) > tolerance
            })
        })
    }

    /// Whether the two cross, or one is inside the other. Neither is rigid.
    pub fn overlaps(&self, other: &Self) -> bool {
        let holds = |outer: &Self, inner: &Self| inner.own_points().iter().all(|&point| outer.encloses(point));
        self.pierces(other) || other.pierces(self) || holds(self, other) || holds(other, self)
    }

    /// The face that the point is at, if any is within its reach.
    pub fn nearest_face(&self, query: &PointQuery) -> Option<Proximity> {
        let turn = self.world_from_own.matrix3;
        let tree = &self.geometry().tree;
        let inward = |direction: DVec3| turn.transpose() * direction;
        let point = inward(query.position - self.world_from_own.translation);
        let facing = inward(query.facing);
        let side = query.side.map(inward);
        let suits = |&[a, b, c]: &[DVec3; 3]| {
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            area > 0.0 && normal.dot(facing) < FACING && side.is_none_or(|side| normal.dot(side) > SAME_SIDE)
        };
        let nearest = tree.nearest_among(point, query.reach, &suits).or_else(|| {
            (query.is_thorough && self.encloses(point)).then(|| tree.nearest_among(point, f64::INFINITY, &suits))?
        })?;
        let [a, b, c] = self.mesh.corners(nearest.face, self.own_points());
        let normal = (b - a).cross(c - a).normalize();
        let offset = point - nearest.point;
        let height = offset.dot(normal);
        let rim = RIM * query.size.min(self.mesh.size);
        let is_over = (offset - height * normal).length() <= rim.min(0.5 * height.abs() + 0.1 * rim);
        // Behind a face is not inside: the point may be beyond the far side of a thin body.
        let is_inside = height < 0.0 && ((is_over && (side.is_some() || -height < 0.1 * rim)) || self.encloses(point));
        let (normal, depth) = match (is_over, is_inside) {
            (true, false) if height < 0.0 => return None,
            (true, _) => (normal, -height),
            (false, true) => (-offset / nearest.distance, nearest.distance),
            (false, false) => (offset / nearest.distance, -nearest.distance),
        };
        let on_mesh = SurfacePoint { vertices: self.mesh.faces[nearest.face as usize], weights: nearest.weights };
        let normal = if self.mesh.planar { normal.with_z(0.0).normalize_or_zero() } else { normal };
        (normal.dot(facing) < FACING).then(|| Proximity { on_mesh, normal: turn * normal, depth })
    }
}
