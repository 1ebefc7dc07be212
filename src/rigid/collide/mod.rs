//! Where two shapes touch, or soon may.

mod boxes;
mod meshes;
mod rounds;

use super::polyhedron::Polyhedron;
use crate::contact::{Placed, Solid};
use glam::{DMat3, DQuat, DVec3};

/// A position and orientation.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub center: DVec3,
    /// The own axes, in the world.
    pub axes: DMat3,
}

impl Place {
    pub fn new(center: DVec3, orientation: DQuat) -> Self {
        Self { center, axes: DMat3::from_quat(orientation) }
    }

    #[inline(always)]
    pub fn world(&self, own: DVec3) -> DVec3 {
        self.center + self.axes * own
    }

    #[inline(always)]
    pub fn own(&self, world: DVec3) -> DVec3 {
        self.own_direction(world - self.center)
    }

    #[inline(always)]
    pub fn own_direction(&self, world: DVec3) -> DVec3 {
        DVec3::new(self.axes.x_axis.dot(world), self.axes.y_axis.dot(world), self.axes.z_axis.dot(world))
    }
}

/// A body or collider, in its own axes.
#[derive(Clone, Copy)]
pub enum Outline<'a> {
    /// All within `radius` of a stretch of the y axis: a sphere or a capsule.
    Round {
        radius: f64,
        half_length: f64,
    },
    Box {
        half_size: DVec3,
        polyhedron: &'a Polyhedron,
    },
    /// With `every_vertex`, those in flat faces and straight edges also touch a field.
    Mesh {
        polyhedron: &'a Polyhedron,
        every_vertex: bool,
    },
    /// A collider that is known by its distance alone.
    Field(&'a Placed),
}

/// A point of the first shape that is in or near the second.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub point: DVec3,
    /// The first shape's way out.
    pub normal: DVec3,
    /// Negative across a gap.
    pub depth: f64,
}

impl Meeting {
    /// The same, as the second shape sees it.
    fn reversed(self) -> Self {
        Self { point: self.point + self.depth * self.normal, normal: -self.normal, depth: self.depth }
    }
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Search {
    /// Points across a wider gap are left out.
    pub margin: f64,
    /// The first shape's way out at the last search, if they were near then.
    pub side: Option<DVec3>,
    /// How deep the deepest point was then, and how deep any can be now.
    pub sunk: f64,
    pub deepest: f64,
    /// Points closer together than this are one.
    pub grain: f64,
}

impl Search {
    fn reversed(self) -> Self {
        Self { side: self.side.map(|side| -side), ..self }
    }
}

/// Fills `found` with the points of the body `a` that meet `b`. Returns a distance that they are at least apart,
/// which means something only if there are none.
pub fn collide(a: (Outline, &Place), b: (Outline, &Place), search: Search, found: &mut Vec<Meeting>) -> f64 {
    use Outline::{Box, Field, Mesh, Round};
    found.clear();
    match (a.0, b.0) {
        (Round { radius, .. }, Field(field)) => {
            let (distance, normal) = field.distance(a.1.center);
            let meeting = Meeting { point: a.1.center - radius * normal, normal, depth: radius - distance };
            keep_near(meeting, search.margin, found)
        }
        (Box { polyhedron, .. } | Mesh { polyhedron, every_vertex: false }, Field(field)) => {
            let corners = polyhedron.corners.all.iter().map(|corner| corner.point);
            points_and_field(corners, a.1, (field, b.1), search.margin, found)
        }
        (Mesh { polyhedron, .. }, Field(field)) => {
            points_and_field(polyhedron.points.iter().copied(), a.1, (field, b.1), search.margin, found)
        }
        (Box { half_size: half_a, .. }, Box { half_size: half_b, .. }) => {
            boxes::collide((half_a, a.1), (half_b, b.1), search, found)
        }
        (
            Box { polyhedron: first, .. } | Mesh { polyhedron: first, .. },
            Box { polyhedron, .. } | Mesh { polyhedron, .. },
        ) => {
            meshes::collide((first, a.1), (polyhedron, b.1), search, found);
            search.margin
        }
        (Round { radius, half_length: 0.0 }, Round { radius: other, half_length }) => {
            let ball = rounds::Ball { center: a.1.center, radius };
            keep_near(ball.meet_round(other, half_length, b.1, search.side), search.margin, found)
        }
        (Round { radius, half_length }, Box { half_size, .. }) => {
            rounds::Rod::new(radius, half_length, a.1).meet_box(half_size, b.1, search, found)
        }
        (Round { radius, half_length }, Mesh { polyhedron, .. }) => {
            rounds::Rod::new(radius, half_length, a.1).meet_mesh(polyhedron, b.1, search, found);
            search.margin
        }
        (_, Round { .. }) => {
            let gap = collide(b, a, search.reversed(), found);
            found.iter_mut().for_each(|meeting| *meeting = meeting.reversed());
            gap
        }
        (Field(_), _) => unreachable!("only colliders are fields, and they come second"),
    }
}

/// Returns the gap.
#[inline]
fn keep_near(meeting: Meeting, margin: f64, found: &mut Vec<Meeting>) -> f64 {
    if meeting.depth > -margin {
        found.push(meeting);
    }
    -meeting.depth
}

/// Keeps the deeper of two meetings that are at one place and push the same way.
fn keep_distinct(meeting: Meeting, grain: f64, found: &mut Vec<Meeting>) {
    let is_same = |other: &&mut Meeting| {
        let aside = (other.point - meeting.point).reject_from_normalized(meeting.normal);
        other.normal.dot(meeting.normal) > 0.9 && aside.length_squared() < grain * grain
    };
    match found.iter_mut().find(is_same) {
        Some(other) if other.depth < meeting.depth => *other = meeting,
        Some(_) => {}
        None => found.push(meeting),
    }
}

fn points_and_field(
    points: impl Iterator<Item = DVec3>,
    place: &Place,
    (field, field_place): (&Placed, &Place),
    margin: f64,
    found: &mut Vec<Meeting>,
) -> f64 {
    let mut gap = f64::INFINITY;
    if matches!(field.solid, Solid::Plane) {
        let normal = field_place.axes.y_axis;
        let (up, lift) = (place.own_direction(normal), (place.center - field_place.center).dot(normal));
        for own in points {
            let height = lift + up.dot(own);
            gap = gap.min(height);
            if height < margin {
                found.push(Meeting { point: place.world(own), normal, depth: -height });
            }
        }
    } else {
        for point in points.map(|own| place.world(own)) {
            let (distance, normal) = field.distance(point);
            gap = gap.min(keep_near(Meeting { point, normal, depth: -distance }, margin, found));
        }
    }
    gap
}

/// The shares along two lines, each a start and a direction, at which they are nearest. `None` if they are parallel.
fn nearest_on_lines((start_a, along_a): (DVec3, DVec3), (start_b, along_b): (DVec3, DVec3)) -> Option<(f64, f64)> {
    let (across, offset) = (along_a.cross(along_b), start_b - start_a);
    let square = across.length_squared();
    (square > 1e-6 * along_a.length_squared() * along_b.length_squared())
        .then(|| (offset.cross(along_b).dot(across) / square, offset.cross(along_a).dot(across) / square))
}
