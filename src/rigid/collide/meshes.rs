//! Polyhedron against polyhedron, convex or not: corners against faces both ways, and convex edges against convex
//! edges.
//!
//! Two features meet only if the surfaces around them fall away from each other, so a corner on the rim of a face is
//! not pushed out sideways, and only if they cannot be deeper than the motion since the last search explains, so a
//! point leaves by the side that it came in.

use super::types::{ContactPoint, Isometry, Query, keep_distinct, nearest_on_lines};
use crate::rigid::polyhedron::{Face, Polyhedron, around};
use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;

/// The sine of the angle by which a normal may leave its cone, so that nearly parallel faces meet all round.
const CONE_TOLERANCE: f64 = 0.2;
/// A body this many tolerances deep may reach the far side of a thin one, and must not be pushed on through it.
const DEEP_TOLERANCES: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct Posed<'a> {
    pub polyhedron: &'a Polyhedron,
    pub place: &'a Isometry,
}

pub fn collide(a: Posed, b: Posed, query: Query, found: &mut Vec<ContactPoint>) {
    let deep_normal = query
        .previous_normal
        .filter(|_| query.previous_depth > DEEP_TOLERANCES * query.tolerance)
        .unwrap_or(DVec3::ZERO);
    let mut keep = |contact: ContactPoint| {
        if contact.normal.dot(deep_normal) > -CONE_TOLERANCE {
            keep_distinct(contact, 2.0 * query.tolerance, found);
        }
    };
    vertices_and_faces(b, a, query, |contact| keep(contact.reversed()));
    vertices_and_faces(a, b, query, &mut keep);
    edges_and_edges(a, b, query, keep);
}

fn reach(query: Query) -> f64 {
    query.margin.max(query.deepest) + query.tolerance
}

/// The box in the axes of `incident` that holds all that is near `reference`.
fn neighbourhood(incident: Posed, reference: Posed, query: Query) -> Aabb {
    around(
        &reference.polyhedron.bounds.corners().map(|corner| incident.place.own(reference.place.world(corner))),
        reach(query),
    )
}

fn vertices_and_faces(incident: Posed, reference: Posed, query: Query, mut keep: impl FnMut(ContactPoint)) {
    let mut near: Vec<(&Face, ContactPoint)> = Vec::new();
    for corner in incident.polyhedron.corners.within(&neighbourhood(incident, reference, query)) {
        let point = incident.place.world(corner.point);
        let own = reference.place.own(point);
        let region = around(&[own], reach(query));
        near.clear();
        for face in reference.polyhedron.faces.within(&region) {
            let depth = (face.points[0] - own).dot(face.normal);
            let normal = reference.place.axes * face.normal;
            let up = incident.place.own_direction(normal);
            let meets = (-query.margin..query.deepest).contains(&depth)
                && is_over(face, own, query.tolerance)
                && corner.edge_directions.iter().all(|spoke| spoke.dot(up) > -CONE_TOLERANCE);
            near.extend(meets.then_some((face, ContactPoint { point, normal, depth })));
        }
        // The nearest face, and those that form a hollow with it.
        let Some(&(nearest, contact)) = near.iter().min_by(|a, b| a.1.depth.abs().total_cmp(&b.1.depth.abs())) else {
            continue;
        };
        keep(contact);
        let is_above =
            |a: &Face, b: &Face| a.points.iter().any(|&at| (at - b.points[0]).dot(b.normal) > query.tolerance);
        let walls = near.iter().filter(|(face, _)| is_above(face, nearest) && is_above(nearest, face));
        walls.for_each(|&(_, contact)| keep(contact));
    }
}

fn is_over(face: &Face, point: DVec3, tolerance: f64) -> bool {
    (0..3).all(|corner| {
        let (from, to) = (face.points[corner], face.points[(corner + 1) % 3]);
        face.normal.cross(to - from).dot(point - from) >= -tolerance * from.distance(to)
    })
}

fn edges_and_edges(incident: Posed, reference: Posed, query: Query, mut keep: impl FnMut(ContactPoint)) {
    for convex_edge in incident.polyhedron.edges.within(&neighbourhood(incident, reference, query)) {
        let ends = convex_edge.ends.map(|end| reference.place.own(incident.place.world(end)));
        let face_tangents =
            convex_edge.face_tangents.map(|wing| reference.place.own_direction(incident.place.axes * wing));
        for other in reference.polyhedron.edges.within(&around(&ends, reach(query))) {
            let (along, other_along) = (ends[1] - ends[0], other.ends[1] - other.ends[0]);
            let Some((share, other_share)) = nearest_on_lines((ends[0], along), (other.ends[0], other_along)) else {
                continue;
            };
            if !((0.0..=1.0).contains(&share) && (0.0..=1.0).contains(&other_share)) {
                continue;
            }
            let point = ends[0] + share * along;
            let across = along.cross(other_along).normalize();
            for normal in [across, -across] {
                let depth = (other.ends[0] - point).dot(normal);
                if (-query.margin..query.deepest).contains(&depth)
                    && is_in_normal_cone(face_tangents, -normal)
                    && is_in_normal_cone(other.face_tangents, normal)
                {
                    keep(ContactPoint {
                        point: reference.place.world(point),
                        normal: reference.place.axes * normal,
                        depth,
                    });
                }
            }
        }
    }
}

/// Whether a convex edge is the highest part of its two faces along `up`.
fn is_in_normal_cone(face_tangents: [DVec3; 2], up: DVec3) -> bool {
    let [first, second] = face_tangents.map(|wing| wing.dot(up));
    first.max(second) < CONE_TOLERANCE && first + second < 0.0
}
