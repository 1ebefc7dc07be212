//! Box against box: the axis of least overlap, then the nearest face of one clipped to a face of the other.

use super::{Meeting, Place, Search, keep_near, nearest_on_lines};
use glam::{DMat3, DVec3};

/// Two edges that meet along an axis with this cosine to a face's normal are treated as lying on that face, since
/// the single point of an edge contact could not keep the faces from rocking into each other.
const NEARLY_FACE: f64 = 0.995;
/// An axis with this cosine to the side that the boxes met by keeps that sense, however deep they go.
const SAME_SIDE: f64 = 0.7;

type Cuboid<'a> = (DVec3, &'a Place);

pub fn collide(a: Cuboid, b: Cuboid, search: Search, found: &mut Vec<Meeting>) -> f64 {
    // All of this is in the axes of b.
    let (half_a, half_b) = (a.0, b.0);
    let axes = [a.1.axes.x_axis, a.1.axes.y_axis, a.1.axes.z_axis].map(|axis| b.1.own_direction(axis));
    let offset = b.1.own(a.1.center);
    let side = search.side.map_or(DVec3::ZERO, |side| b.1.own_direction(side));
    let in_a = |axis: DVec3| DVec3::new(axes[0].dot(axis), axes[1].dot(axis), axes[2].dot(axis));
    // The gap along an axis in lengths of that axis, and the sense of it which leads a out of b.
    let gap_along = |axis: DVec3, square: f64| {
        let (apart, remembered) = (offset.dot(axis), side.dot(axis));
        let sense =
            1f64.copysign(if remembered * remembered > SAME_SIDE * SAME_SIDE * square { remembered } else { apart });
        (sense * apart - half_b.dot(axis.abs()) - half_a.dot(in_a(axis).abs()), sense * axis)
    };

    let (mut gap, mut normal) = (f64::NEG_INFINITY, DVec3::Y);
    for axis in DVec3::AXES.into_iter().chain(axes) {
        let candidate = gap_along(axis, 1.0);
        if candidate.0 > gap {
            (gap, normal) = candidate;
        }
    }
    if gap > search.margin {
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
                (gap, normal, edges) = (scaled_gap * scale, axis * scale, (i, j));
            }
        }
    }
    if gap > search.margin {
        return gap;
    }

    let (facing_a, facing_b) = (in_a(normal).abs().max_element(), normal.abs().max_element());
    let world_normal = b.1.axes * normal;
    if facing_a.max(facing_b) < NEARLY_FACE {
        let (i, j) = edges;
        let (mut on_a, mut on_b) = (-half_a * in_a(normal).signum(), half_b * normal.signum());
        (on_a[i], on_b[j]) = (0.0, 0.0);
        let middle = offset + DMat3::from_cols(axes[0], axes[1], axes[2]) * on_a;
        let along = nearest_on_lines((middle, axes[i]), (on_b, DVec3::AXES[j])).map_or(0.0, |shares| shares.0);
        let point = b.1.world(middle + along.clamp(-half_a[i], half_a[i]) * axes[i]);
        found.push(Meeting { point, normal: world_normal, depth: -gap });
    } else if facing_b >= facing_a - 1e-9 {
        clip_to_face(a, b, world_normal, search, found);
    } else {
        clip_to_face(b, a, -world_normal, search, found);
        found.iter_mut().for_each(|meeting| *meeting = meeting.reversed());
    }
    gap
}

/// The points of `visitor` over the face of `host` that looks most nearly along `outward`.
fn clip_to_face(visitor: Cuboid, host: Cuboid, outward: DVec3, search: Search, found: &mut Vec<Meeting>) {
    let outward = host.1.own_direction(outward);
    let up = outward.abs().max_position();
    let sense = outward[up].signum();
    let normal = sense * host.1.axes.col(up);

    let facing = visitor.1.own_direction(normal);
    let down = facing.abs().max_position();
    let half_edge = |axis: usize| host.1.own_direction(visitor.1.axes.col(axis % 3)) * visitor.0[axis % 3];
    let middle = host.1.own(visitor.1.center) - facing[down].signum() * half_edge(down);
    let (u, v) = (half_edge(down + 1), half_edge(down + 2));
    let mut polygon = Polygon { points: [DVec3::ZERO; 8], count: 4 };
    polygon.points[..4].copy_from_slice(&[middle + u + v, middle - u + v, middle - u - v, middle + u - v]);
    for axis in [(up + 1) % 3, (up + 2) % 3] {
        // The extra grain leaves a flush face its own four corners.
        let limit = host.0[axis] + search.grain;
        let (center, extent) = (middle[axis], u[axis].abs() + v[axis].abs());
        for sense in [1.0, -1.0] {
            if sense * center + extent > limit {
                polygon.clip(sense * DVec3::AXES[axis], limit);
            }
        }
    }
    for &point in &polygon.points[..polygon.count] {
        let meeting = Meeting { point: host.1.world(point), normal, depth: host.0[up] - sense * point[up] };
        keep_near(meeting, search.margin, found);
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

        let (points, count) = (self.points, std::mem::take(&mut self.count));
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
