//! Polyhedron against polyhedron, convex or not: corners against faces both ways, and ridges against ridges.
//!
//! Two features meet only if the surfaces around them fall away from each other, so a corner on the rim of a face is
//! not pushed out sideways, and only if they cannot be deeper than the motion since the last search explains, so a
//! point leaves by the side that it came in.

use super::{Meeting, Place, Search, keep_distinct, nearest_on_lines};
use crate::rigid::polyhedron::{Face, Polyhedron, around};
use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;

/// The sine of the angle by which a surface may lean the wrong way, so that nearly parallel faces meet all round.
const LEAN: f64 = 0.2;
/// A body that is this many grains deep may show on the far side of a thin one, and is not pushed on that way.
const SUNK_GRAINS: f64 = 30.0;

type Solid<'a> = (&'a Polyhedron, &'a Place);

pub fn collide(a: Solid, b: Solid, search: Search, found: &mut Vec<Meeting>) {
    let sunk_side = search.side.filter(|_| search.sunk > SUNK_GRAINS * search.grain).unwrap_or(DVec3::ZERO);
    let mut keep = |meeting: Meeting| {
        if meeting.normal.dot(sunk_side) > -LEAN {
            keep_distinct(meeting, 2.0 * search.grain, found);
        }
    };
    corners_and_faces(b, a, search, |meeting| keep(meeting.reversed()));
    corners_and_faces(a, b, search, &mut keep);
    ridges_and_ridges(a, b, search, keep);
}

fn reach(search: Search) -> f64 {
    search.margin.max(search.deepest) + search.grain
}

/// The box in the axes of `visitor` that holds all that is near `host`.
fn neighbourhood(visitor: Solid, host: Solid, search: Search) -> Aabb {
    around(&host.0.bounds.corners().map(|corner| visitor.1.own(host.1.world(corner))), reach(search))
}

fn corners_and_faces(visitor: Solid, host: Solid, search: Search, mut keep: impl FnMut(Meeting)) {
    for corner in visitor.0.corners.within(&neighbourhood(visitor, host, search)) {
        let point = visitor.1.world(corner.point);
        let own = host.1.own(point);
        let meet = |face: &Face| {
            let (depth, normal) = ((face.points[0] - own).dot(face.normal), host.1.axes * face.normal);
            let up = visitor.1.own_direction(normal);
            let meets = (-search.margin..search.deepest).contains(&depth)
                && is_over(face, own, search.grain)
                && corner.spokes.iter().all(|spoke| spoke.dot(up) > -LEAN);
            meets.then_some(Meeting { point, normal, depth })
        };
        let region = around(&[own], reach(search));
        let nearest =
            host.0.faces.within(&region).filter_map(meet).min_by(|a, b| a.depth.abs().total_cmp(&b.depth.abs()));
        nearest.into_iter().for_each(&mut keep);
    }
}

fn is_over(face: &Face, point: DVec3, tolerance: f64) -> bool {
    (0..3).all(|corner| {
        let (from, to) = (face.points[corner], face.points[(corner + 1) % 3]);
        face.normal.cross(to - from).dot(point - from) >= -tolerance * from.distance(to)
    })
}

fn ridges_and_ridges(visitor: Solid, host: Solid, search: Search, mut keep: impl FnMut(Meeting)) {
    for ridge in visitor.0.ridges.within(&neighbourhood(visitor, host, search)) {
        let ends = ridge.ends.map(|end| host.1.own(visitor.1.world(end)));
        let wings = ridge.wings.map(|wing| host.1.own_direction(visitor.1.axes * wing));
        for other in host.0.ridges.within(&around(&ends, reach(search))) {
            let (along, other_along) = (ends[1] - ends[0], other.ends[1] - other.ends[0]);
            let Some((share, other_share)) = nearest_on_lines((ends[0], along), (other.ends[0], other_along)) else {
                continue;
            };
            if !((0.0..=1.0).contains(&share) && (0.0..=1.0).contains(&other_share)) {
                continue;
            }
            let (point, across) = (ends[0] + share * along, along.cross(other_along).normalize());
            for normal in [across, -across] {
                let depth = (other.ends[0] - point).dot(normal);
                if (-search.margin..search.deepest).contains(&depth)
                    && falls_away(wings, -normal)
                    && falls_away(other.wings, normal)
                {
                    keep(Meeting { point: host.1.world(point), normal: host.1.axes * normal, depth });
                }
            }
        }
    }
}

/// Whether a ridge is the highest part of its two faces along `up`.
fn falls_away(wings: [DVec3; 2], up: DVec3) -> bool {
    let [first, second] = wings.map(|wing| wing.dot(up));
    first.max(second) < LEAN && first + second < 0.0
}
