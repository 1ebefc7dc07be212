//! Spheres and capsules against other shapes.

use super::{Meeting, Place, Search, keep_distinct, keep_near};
use crate::contact::{Placed, Solid};
use crate::rigid::polyhedron::{Polyhedron, around};
use glam::{DQuat, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::query::PointQuery;
use parry3d_f64::query::details::closest_points_segment_segment_with_locations;
use parry3d_f64::shape::{Segment, Triangle};

/// Each narrows the search along a capsule to two thirds.
const NARROWINGS: usize = 48;

pub struct Ball {
    pub center: DVec3,
    pub radius: f64,
}

impl Ball {
    pub fn meet_round(&self, radius: f64, half_length: f64, place: &Place, side: Option<DVec3>) -> Meeting {
        let capsule = |radius| Solid::Capsule { radius, half_length };
        self.meet(capsule(radius), capsule(radius + self.radius), place, side)
    }

    fn meet_box(&self, half_size: DVec3, place: &Place, side: Option<DVec3>) -> Meeting {
        self.meet(Solid::Box { half_size }, Solid::Box { half_size: half_size + self.radius }, place, side)
    }

    /// `grown` is `solid` with the ball's radius added: a centre that is past its middle goes back out by `side`.
    fn meet(&self, solid: Solid, grown: Solid, place: &Place, side: Option<DVec3>) -> Meeting {
        let own = place.own(self.center);
        let (distance, normal) = distance(solid, own);
        let turned = side.map(|side| place.own_direction(side)).filter(|side| side.dot(normal) < 0.0);
        let way_back = turned.and_then(|side| grown.touch(own, side * own.length(), None));
        let (depth, normal) = way_back.map_or((self.radius - distance, normal), |touch| (touch.depth, touch.normal));
        let normal = place.axes * normal;
        Meeting { point: self.center - self.radius * normal, normal, depth }
    }
}

fn distance(solid: Solid, own: DVec3) -> (f64, DVec3) {
    Placed { solid, center: DVec3::ZERO, world_from_own: DQuat::IDENTITY }.distance(own)
}

/// All within `radius` of the line between `ends`, which are the same for a sphere.
pub struct Rod {
    ends: [DVec3; 2],
    radius: f64,
}

impl Rod {
    pub fn new(radius: f64, half_length: f64, place: &Place) -> Self {
        Self { ends: [-half_length, half_length].map(|along| place.center + along * place.axes.y_axis), radius }
    }

    /// The nearest point, and where the rod leaves the face there, so that it can lie flat. Returns the gap.
    pub fn meet_box(&self, half_size: DVec3, place: &Place, search: Search, found: &mut Vec<Meeting>) -> f64 {
        let ball_at = |share: f64| Ball { center: self.ends[0].lerp(self.ends[1], share), radius: self.radius };
        let mut keep = |share| keep_near(ball_at(share).meet_box(half_size, place, search.side), search.margin, found);
        if self.ends[0] == self.ends[1] {
            return keep(0.0);
        }
        let [start, end] = self.ends.map(|end| place.own(end));
        let distance_at = |share: f64| distance(Solid::Box { half_size }, start.lerp(end, share));
        // The distance from a box is convex along a line.
        let (mut nearest, mut high) = (0.0, 1.0);
        for _ in 0..NARROWINGS {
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
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        if (leaves - enters) * start.distance(end) <= search.grain {
            return keep(nearest);
        }
        let (near_end, far_end) = if nearest - enters < leaves - nearest { (enters, leaves) } else { (leaves, enters) };
        keep(far_end).min(keep(if (enters..leaves).contains(&nearest) { near_end } else { nearest }))
    }

    pub fn meet_mesh(&self, polyhedron: &Polyhedron, place: &Place, search: Search, found: &mut Vec<Meeting>) {
        let ends = self.ends.map(|end| place.own(end));
        let side = search.side.map_or(DVec3::ZERO, |side| place.own_direction(side));
        let mut candidates = Vec::new();
        let mut offer = |center: DVec3, normal: DVec3, distance: f64| {
            let (normal, depth) = (place.axes * normal, self.radius - distance);
            let meeting = Meeting { point: place.world(center) - self.radius * normal, normal, depth };
            keep_near(meeting, search.margin, &mut candidates);
        };
        let is_capsule = ends[0] != ends[1];
        for &center in &ends[..1 + usize::from(is_capsule)] {
            let region = around(&[center], (self.radius + search.margin).max(search.deepest - self.radius));
            for face in polyhedron.faces.within(&region) {
                let [a, b, c] = face.points;
                let offset = center - Triangle::new(a, b, c).project_local_point(center, true).point;
                let height = offset.dot(face.normal);
                let is_under_face = offset.length() + height < search.grain && self.radius - height < search.deepest;
                if height > 0.0 {
                    offer(center, offset.normalize_or(face.normal), offset.length());
                } else if is_under_face && side.dot(face.normal) > 0.5 {
                    offer(center, face.normal, height);
                }
            }
        }
        if is_capsule {
            let (axis, region) = (Segment::new(ends[0], ends[1]), around(&ends, self.radius + search.margin));
            for ridge in polyhedron.ridges.within(&region) {
                let edge = Segment::new(ridge.ends[0], ridge.ends[1]);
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
        let on_mesh = |meeting: &Meeting| meeting.point + meeting.depth * meeting.normal;
        let center = |meeting: &Meeting| meeting.point + self.radius * meeting.normal;
        for candidate in candidates {
            let hides = |deeper: &Meeting| {
                center(deeper).distance(center(&candidate)) < search.grain
                    && (on_mesh(&candidate) - on_mesh(deeper)).dot(deeper.normal) < 1e-2 * search.grain
            };
            if !found.iter().any(hides) {
                keep_distinct(candidate, search.grain, found);
            }
        }
    }
}
