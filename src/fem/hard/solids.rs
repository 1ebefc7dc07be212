//! Where a surface meets a collider that is known by its distance: a smooth one, or one that it starts inside.

use super::contact::Kind;
use crate::collision::{CollisionMesh, SurfacePoint};
use crate::contact::{Placed, Solid};
use crate::mesh::{Bounds, blend, nearest_on_triangle};
use glam::DVec3;

/// A point counts within this share of an edge, besides what its motion explains.
const NEAR: f64 = 0.05;

/// A round collider reaches between the points that it meets by this share of the tolerance.
const SAG: f64 = 0.5;

/// A surface and a collider at the start of a step, and at its end.
pub struct Meeting<'a> {
    pub mesh: &'a CollisionMesh,
    pub points: [&'a [DVec3]; 2],
    pub placed: [&'a Placed; 2],
}

/// A point of the surface that is in the collider or near it, at the end.
pub struct Nearness {
    pub kind: Kind,
    pub features: [u32; 2],
    pub point: SurfacePoint,
    pub normal: DVec3,
    /// If the point were where it started, and the collider were its tangent plane.
    pub gap: f64,
    pub first_depth: f64,
    /// How far the collider moves there.
    pub carried: DVec3,
}

impl Meeting<'_> {
    /// `pressed` has the features of the points on faces that carry a force, in ascending order.
    pub fn find(&self, pressed: &[[u32; 2]]) -> Vec<Nearness> {
        let [before, after] = self.placed;
        let own = |placed: &Placed, points: &[DVec3]| -> Vec<DVec3> {
            points.iter().map(|&point| placed.own(point)).collect()
        };
        let [from, to] = [own(before, self.points[0]), own(after, self.points[1])];
        let near = |kind: Kind, features: [u32; 2], point: SurfacePoint| {
            let [first, last] = self.points.map(|points| point.of(|vertex| points[vertex]));
            let [from, to] = [&from, &to].map(|points| point.of(|vertex| points[vertex]));
            let (gap, outward) = after.distance(last);
            if gap > from.distance(to) + NEAR * self.mesh.spacing {
                return None;
            }
            let touch = after.solid.touch(to, from, None);
            let (gap, normal) = touch.map_or((gap, outward), |it| (-it.depth, after.world_from_own * it.normal));
            Some(Nearness {
                kind,
                features,
                point,
                normal,
                gap: gap - normal.dot(last - first),
                first_depth: -before.distance(first).0,
                carried: after.center + after.world_from_own * from - first,
            })
        };
        let vertices =
            (0..to.len() as u32).filter_map(|vertex| near(Kind::Vertex, [vertex, 0], SurfacePoint::on_vertex(vertex)));
        let mut found: Vec<Nearness> = vertices.collect();
        let (Solid::Sphere { .. } | Solid::Capsule { .. }, Some((half, radius))) =
            (&after.solid, after.solid.rounded_box())
        else {
            return found;
        };

        // A round solid can pass between the vertices, so each face offers the points of a grid on it that are nearest.
        // The very nearest point would run over the face at the least tilt, and the solve after it.
        let reach = Bounds::of([-half, half]).grown(radius + NEAR * self.mesh.spacing);
        let pitch = (8.0 * radius * SAG * self.mesh.tolerance).sqrt();
        for (face, &vertices) in (0..).zip(self.mesh.faces()) {
            let [first, last] = [&from, &to].map(|points| vertices.map(|vertex| points[vertex as usize]));
            if !Bounds::of(first.into_iter().chain(last)).meets(reach) {
                continue;
            }
            let [a, b, c] = vertices.map(|vertex| self.mesh.rest()[vertex as usize]);
            let parts = (a.distance(b).max(b.distance(c)).max(c.distance(a)) / pitch).ceil().min(f64::from(u16::MAX));
            let scaled = nearest_to_axis(last, half.y) * parts;
            let scaled = if self.mesh.planar { [scaled.y + scaled.z, 0.0] } else { [scaled.y, scaled.z] };
            let around = [f64::floor, f64::ceil]
                .into_iter()
                .flat_map(|i| [f64::floor, f64::ceil].map(|j| [i(scaled[0]), j(scaled[1])]));
            let own = &pressed[pressed.partition_point(|it| it[0] < face)..pressed.partition_point(|it| it[0] <= face)];
            let mut places: Vec<u32> =
                around.map(|[i, j]| (i as u32) << 16 | j as u32).chain(own.iter().map(|it| it[1])).collect();
            places.sort_unstable();
            places.dedup();
            for place in places {
                let [i, j] = [place >> 16, place & 0xffff].map(f64::from);
                let weights = DVec3::new(parts - i - j, i, j) / parts;
                if weights.x >= 0.0 && weights.max_element() < 1.0 {
                    found.extend(near(Kind::Face, [face, place], SurfacePoint { vertices, weights }));
                }
            }
        }
        found
    }
}

/// The weights of the place on a triangle that is nearest to the y axis between -`half` and `half`.
fn nearest_to_axis(corners: [DVec3; 3], half: f64) -> DVec3 {
    let on_axis = |point: DVec3| DVec3::Y * point.y.clamp(-half, half);
    let on_edge = |corner: usize| {
        let (from, level) = (corners[corner], (corners[(corner + 1) % 3] - corners[corner]).with_y(0.0));
        let share = (-from.dot(level) / level.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        DVec3::AXES[corner].lerp(DVec3::AXES[(corner + 1) % 3], share)
    };
    let distance = |weights: &DVec3| blend(corners, *weights).distance_squared(on_axis(blend(corners, *weights)));
    let to_ends = [-half, half].map(|end| nearest_on_triangle(corners, DVec3::Y * end));
    to_ends
        .into_iter()
        .chain((0..3).map(on_edge))
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap_or(DVec3::X)
}
