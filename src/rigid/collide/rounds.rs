//! Spheres and capsules against other shapes.

use super::types::{ContactPoint, Isometry, Query, keep_distinct, keep_near};
use crate::contact::{Placed, Solid};
use crate::rigid::polyhedron::{Polyhedron, around};
use glam::{DQuat, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::query::PointQuery;
use parry3d_f64::query::details::closest_points_segment_segment_with_locations;
use parry3d_f64::shape::{Segment, Triangle};

/// Iterations of the ternary search along a capsule.
const TERNARY_ITERATIONS: usize = 48;

pub struct Sphere {
    pub center: DVec3,
    pub radius: f64,
}

impl Sphere {
    pub fn collide_round(
        &self,
        radius: f64,
        half_length: f64,
        place: &Isometry,
        previous_normal: Option<DVec3>,
    ) -> ContactPoint {
        let capsule = |radius| Solid::Capsule { radius, half_length };
        self.collide_with(capsule(radius), capsule(radius + self.radius), place, previous_normal)
    }

    fn collide_box(&self, half_size: DVec3, place: &Isometry, previous_normal: Option<DVec3>) -> ContactPoint {
        self.collide_with(
            Solid::Box { half_size },
            Solid::Box { half_size: half_size + self.radius },
            place,
            previous_normal,
        )
    }

    /// `grown` is `solid` inflated by the ball's radius. A centre that has passed the middle of it leaves along
    /// `previous_normal`.
    fn collide_with(
        &self,
        solid: Solid,
        grown: Solid,
        place: &Isometry,
        previous_normal: Option<DVec3>,
    ) -> ContactPoint {
        let own = place.own(self.center);
        let (distance, normal) = distance(solid, own);
        let turned = previous_normal
            .map(|previous_normal| place.own_direction(previous_normal))
            .filter(|previous_normal| previous_normal.dot(normal) < 0.0);
        let way_back = turned.and_then(|previous_normal| grown.touch(own, previous_normal * own.length(), None));
        let (depth, normal) = way_back.map_or((self.radius - distance, normal), |touch| (touch.depth, touch.normal));
        let normal = place.axes * normal;
        ContactPoint { point: self.center - self.radius * normal, normal, depth }
    }
}

fn distance(solid: Solid, own: DVec3) -> (f64, DVec3) {
    Placed { solid, center: DVec3::ZERO, world_from_own: DQuat::IDENTITY }.distance(own)
}

/// All within `radius` of the line between `ends`, which are the same for a sphere.
pub struct Capsule {
    ends: [DVec3; 2],
    radius: f64,
}

impl Capsule {
    pub fn new(radius: f64, half_length: f64, place: &Isometry) -> Self {
        Self { ends: [-half_length, half_length].map(|along| place.center + along * place.axes.y_axis), radius }
    }

    /// The nearest point, and where the capsule leaves the face there, so that it can lie flat. Returns the gap.
    pub fn collide_box(&self, half_size: DVec3, place: &Isometry, query: Query, found: &mut Vec<ContactPoint>) -> f64 {
        let ball_at = |share: f64| Sphere { center: self.ends[0].lerp(self.ends[1], share), radius: self.radius };
        let mut keep =
            |share| keep_near(ball_at(share).collide_box(half_size, place, query.previous_normal), query.margin, found);
        if self.ends[0] == self.ends[1] {
            return keep(0.0);
        }
        let [start, end] = self.ends.map(|end| place.own(end));
        let distance_at = |share: f64| distance(Solid::Box { half_size }, start.lerp(end, share));
        // The distance from a box is convex along a line.
        let mut nearest = 0.0;
        let mut high = 1.0;
        for _ in 0..TERNARY_ITERATIONS {
            let third = (high - nearest) / 3.0;
            if distance_at(nearest + third).0 < distance_at(high - third).0 {
                high -= third;
            } else {
                nearest += third;
            }
        }
        let up = distance_at(nearest).1.abs().max_position();
        let (mut enters, mut leaves) = (0.0f64, 1.0f64);
        for axis in [(up + 1) % 3, (up + 2) % 3].into_iter().filter(|&axis| start[axis] != end[axis]) {
            let [a, b] = [-half_size[axis], half_size[axis]].map(|edge| (edge - start[axis]) / (end - start)[axis]);
            enters = enters.max(a.min(b));
            leaves = leaves.min(a.max(b));
        }
        if (leaves - enters) * start.distance(end) <= query.tolerance {
            return keep(nearest);
        }
        let (near_end, far_end) = if nearest - enters < leaves - nearest { (enters, leaves) } else { (leaves, enters) };
        keep(far_end).min(keep(if (enters..leaves).contains(&nearest) { near_end } else { nearest }))
    }

    pub fn collide_mesh(&self, polyhedron: &Polyhedron, place: &Isometry, query: Query, found: &mut Vec<ContactPoint>) {
        let ends = self.ends.map(|end| place.own(end));
        let previous_normal =
            query.previous_normal.map_or(DVec3::ZERO, |previous_normal| place.own_direction(previous_normal));
        let mut candidates = Vec::new();
        let mut offer = |center: DVec3, normal: DVec3, distance: f64| {
            let normal = place.axes * normal;
            let depth = self.radius - distance;
            let contact = ContactPoint { point: place.world(center) - self.radius * normal, normal, depth };
            keep_near(contact, query.margin, &mut candidates);
        };
        let is_capsule = ends[0] != ends[1];
        for &center in &ends[..1 + usize::from(is_capsule)] {
            let region = around(&[center], (self.radius + query.margin).max(query.deepest - self.radius));
            for face in polyhedron.faces.within(&region) {
                let [a, b, c] = face.points;
                let offset = center - Triangle::new(a, b, c).project_local_point(center, true).point;
                let height = offset.dot(face.normal);
                let is_under_face = offset.length() + height < query.tolerance && self.radius - height < query.deepest;
                if height > 0.0 {
                    offer(center, offset.normalize_or(face.normal), offset.length());
                } else if is_under_face && previous_normal.dot(face.normal) > 0.5 {
                    offer(center, face.normal, height);
                }
            }
        }
        if is_capsule {
            let axis = Segment::new(ends[0], ends[1]);
            let region = around(&ends, self.radius + query.margin);
            for convex_edge in polyhedron.edges.within(&region) {
                let edge = Segment::new(convex_edge.ends[0], convex_edge.ends[1]);
                let (on_axis, on_edge) = closest_points_segment_segment_with_locations(&Pose::IDENTITY, &axis, &edge);
                let center = axis.point_at(&on_axis);
                let offset = center - edge.point_at(&on_edge);
                if let Some(normal) = offset.try_normalize() {
                    offer(center, normal, offset.length());
                }
            }
        }
        // Neighbouring triangles offer their edges too. Those lie in or under the plane of a deeper contact, and lean
        // towards it, whereas the other side of a groove stands above that plane.
        candidates.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        let on_mesh = |contact: &ContactPoint| contact.point + contact.depth * contact.normal;
        let center = |contact: &ContactPoint| contact.point + self.radius * contact.normal;
        for candidate in candidates {
            let hides = |deeper: &ContactPoint| {
                center(deeper).distance(center(&candidate)) < query.tolerance
                    && (on_mesh(&candidate) - on_mesh(deeper)).dot(deeper.normal) < 1e-2 * query.tolerance
            };
            if !found.iter().any(hides) {
                keep_distinct(candidate, query.tolerance, found);
            }
        }
    }
}
