//! The narrow phase: where two shapes touch, or soon may.

mod boxes;
mod meshes;
mod rounds;
mod types;

use types::keep_near;
pub use types::{ContactPoint, Geometry, Isometry, Query};

use boxes::Cuboid;
use glam::DVec3;
use meshes::Posed;

/// Fills `found` with the points of the body `a` that meet `b`. Returns a lower bound on their distance,
/// which is valid only if there are no points.
pub fn collide(
    a: Geometry,
    at_a: &Isometry,
    b: Geometry,
    at_b: &Isometry,
    query: Query,
    found: &mut Vec<ContactPoint>,
) -> f64 {
    use Geometry::{Box, Mesh, Plane, Round};
    found.clear();
    match (a, b) {
        (Round { radius, .. }, Plane) => {
            let normal = at_b.axes.y_axis;
            let depth = radius - (at_a.center - at_b.center).dot(normal);
            keep_near(ContactPoint { point: at_a.center - radius * normal, normal, depth }, query.margin, found)
        }
        (Box { polyhedron, .. } | Mesh { polyhedron, every_vertex: false }, Plane) => {
            let corners = polyhedron.corners.all.iter().map(|corner| corner.point);
            points_and_plane(corners, at_a, at_b, query.margin, found)
        }
        (Mesh { polyhedron, .. }, Plane) => {
            points_and_plane(polyhedron.points.iter().copied(), at_a, at_b, query.margin, found)
        }
        (Box { half_size: half_a, .. }, Box { half_size: half_b, .. }) => boxes::collide(
            Cuboid { half_size: half_a, place: at_a },
            Cuboid { half_size: half_b, place: at_b },
            query,
            found,
        ),
        (
            Box { polyhedron: first, .. } | Mesh { polyhedron: first, .. },
            Box { polyhedron, .. } | Mesh { polyhedron, .. },
        ) => {
            meshes::collide(Posed { polyhedron: first, place: at_a }, Posed { polyhedron, place: at_b }, query, found);
            query.margin
        }
        (Round { radius, half_length: 0.0 }, Round { radius: other, half_length }) => {
            let ball = rounds::Sphere { center: at_a.center, radius };
            keep_near(ball.collide_round(other, half_length, at_b, query.previous_normal), query.margin, found)
        }
        (Round { radius, half_length }, Box { half_size, .. }) => {
            rounds::Capsule::new(radius, half_length, at_a).collide_box(half_size, at_b, query, found)
        }
        (Round { radius, half_length }, Mesh { polyhedron, .. }) => {
            rounds::Capsule::new(radius, half_length, at_a).collide_mesh(polyhedron, at_b, query, found);
            query.margin
        }
        (_, Round { .. }) => {
            let gap = collide(b, at_b, a, at_a, query.reversed(), found);
            found.iter_mut().for_each(|contact| *contact = contact.reversed());
            gap
        }
        (Plane, _) => unreachable!("only colliders are planes, and they come second"),
    }
}

fn points_and_plane(
    points: impl Iterator<Item = DVec3>,
    place: &Isometry,
    plane: &Isometry,
    margin: f64,
    found: &mut Vec<ContactPoint>,
) -> f64 {
    let mut gap = f64::INFINITY;
    let normal = plane.axes.y_axis;
    let up = place.own_direction(normal);
    let lift = (place.center - plane.center).dot(normal);
    for own in points {
        let height = lift + up.dot(own);
        gap = gap.min(height);
        if height < margin {
            found.push(ContactPoint { point: place.world(own), normal, depth: -height });
        }
    }
    gap
}
