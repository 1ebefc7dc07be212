//! Box against box: the separating-axis test, then the incident face clipped to the reference face.

use super::types::{ContactPoint, Isometry, Query, keep_near, nearest_on_lines};
use glam::{DMat3, DVec3};

/// Two edges that meet along an axis with this cosine to a face's normal are treated as lying on that face, since
/// the single point of an edge contact could not keep the faces from rocking into each other.
const NEARLY_FACE: f64 = 0.995;
/// An axis with this cosine to the previous normal keeps its sign, however deep the boxes go.
const SAME_SIDE: f64 = 0.7;

#[derive(Clone, Copy)]
pub struct Cuboid<'a> {
    pub half_size: DVec3,
    pub place: &'a Isometry,
}

pub fn collide(a: Cuboid, b: Cuboid, query: Query, found: &mut Vec<ContactPoint>) -> f64 {
    // All of this is in the axes of b.
    let (half_a, half_b) = (a.half_size, b.half_size);
    let axes = [a.place.axes.x_axis, a.place.axes.y_axis, a.place.axes.z_axis].map(|axis| b.place.own_direction(axis));
    let offset = b.place.own(a.place.center);
    let previous_normal =
        query.previous_normal.map_or(DVec3::ZERO, |previous_normal| b.place.own_direction(previous_normal));
    let in_a = |axis: DVec3| DVec3::new(axes[0].dot(axis), axes[1].dot(axis), axes[2].dot(axis));
    // The gap along an axis in lengths of that axis, and the sense of it which leads a out of b.
    let gap_along = |axis: DVec3, square: f64| {
        let apart = offset.dot(axis);
        let remembered = previous_normal.dot(axis);
        let sense =
            1f64.copysign(if remembered * remembered > SAME_SIDE * SAME_SIDE * square { remembered } else { apart });
        (sense * apart - half_b.dot(axis.abs()) - half_a.dot(in_a(axis).abs()), sense * axis)
    };

    let mut gap = f64::NEG_INFINITY;
    let mut normal = DVec3::Y;
    for axis in DVec3::AXES.into_iter().chain(axes) {
        let candidate = gap_along(axis, 1.0);
        if candidate.0 > gap {
            (gap, normal) = candidate;
        }
    }
    if gap > query.margin {
        return gap;
    }
    let mut edges = (0, 0);
    for (i, along_a) in axes.into_iter().enumerate() {
        let DVec3 { x, y, z } = along_a;
        for (j, across) in
            [DVec3::new(0.0, z, -y), DVec3::new(-z, 0.0, x), DVec3::new(y, -x, 0.0)].into_iter().enumerate()
        {
            let square = across.length_squared();
            let (scaled_gap, axis) = gap_along(across, square);
            if square > 1e-6 && scaled_gap * scaled_gap.abs() > gap * gap.abs() * square {
                let scale = square.sqrt().recip();
                gap = scaled_gap * scale;
                normal = axis * scale;
                edges = (i, j);
            }
        }
    }
    if gap > query.margin {
        return gap;
    }

    let (facing_a, facing_b) = (in_a(normal).abs().max_element(), normal.abs().max_element());
    let world_normal = b.place.axes * normal;
    if facing_a.max(facing_b) < NEARLY_FACE {
        let (i, j) = edges;
        let (mut on_a, mut on_b) = (-half_a * in_a(normal).signum(), half_b * normal.signum());
        on_a[i] = 0.0;
        on_b[j] = 0.0;
        let middle = offset + DMat3::from_cols(axes[0], axes[1], axes[2]) * on_a;
        let along = nearest_on_lines((middle, axes[i]), (on_b, DVec3::AXES[j])).map_or(0.0, |shares| shares.0);
        let point = b.place.world(middle + along.clamp(-half_a[i], half_a[i]) * axes[i]);
        found.push(ContactPoint { point, normal: world_normal, depth: -gap });
    } else if facing_b >= facing_a - 1e-9 {
        clip_to_face(a, b, world_normal, query, found);
    } else {
        clip_to_face(b, a, -world_normal, query, found);
        found.iter_mut().for_each(|contact| *contact = contact.reversed());
    }
    gap
}

/// The points of `incident` over the face of `reference` that looks most nearly along `outward`.
fn clip_to_face(incident: Cuboid, reference: Cuboid, outward: DVec3, query: Query, found: &mut Vec<ContactPoint>) {
    let outward = reference.place.own_direction(outward);
    let up = outward.abs().max_position();
    let sense = outward[up].signum();
    let normal = sense * reference.place.axes.col(up);

    let facing = incident.place.own_direction(normal);
    let down = facing.abs().max_position();
    let half_edge =
        |axis: usize| reference.place.own_direction(incident.place.axes.col(axis % 3)) * incident.half_size[axis % 3];
    let middle = reference.place.own(incident.place.center) - facing[down].signum() * half_edge(down);
    let (u, v) = (half_edge(down + 1), half_edge(down + 2));
    let mut polygon = Polygon { points: [DVec3::ZERO; 8], count: 4 };
    polygon.points[..4].copy_from_slice(&[middle + u + v, middle - u + v, middle - u - v, middle + u - v]);
    for axis in [(up + 1) % 3, (up + 2) % 3] {
        // The tolerance leaves a flush face its own four corners.
        let limit = reference.half_size[axis] + query.tolerance;
        let center = middle[axis];
        let extent = u[axis].abs() + v[axis].abs();
        for sense in [1.0, -1.0] {
            if sense * center + extent > limit {
                polygon.clip(sense * DVec3::AXES[axis], limit);
            }
        }
    }
    for &point in &polygon.points[..polygon.count] {
        let contact = ContactPoint {
            point: reference.place.world(point),
            normal,
            depth: reference.half_size[up] - sense * point[up],
        };
        keep_near(contact, query.margin, found);
    }
}

/// Convex. Each of the four cuts adds at most one corner.
struct Polygon {
    points: [DVec3; 8],
    count: usize,
}

impl Polygon {
    /// Keeps the part where x.`direction` <= `limit`.
    fn clip(&mut self, direction: DVec3, limit: f64) {
        let beyond = |point: DVec3| point.dot(direction) - limit;

        let points = self.points;
        let count = std::mem::take(&mut self.count);
        let Some(&(mut from)) = points[..count].last() else { return };
        for &to in &points[..count] {
            let (start, end) = (beyond(from), beyond(to));
            if (start > 0.0) != (end > 0.0) {
                self.push(from + (to - from) * (start / (start - end)));
            }
            if end <= 0.0 {
                self.push(to);
            }
            from = to;
        }
    }

    fn push(&mut self, point: DVec3) {
        if let Some(free) = self.points.get_mut(self.count) {
            *free = point;
            self.count += 1;
        }
    }
}
