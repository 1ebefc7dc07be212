//! The surface that a body touches others with.

use crate::mesh::{ASKEW, Bounds, Bvh, blend};
use glam::{DAffine3, DVec3};
use std::sync::{Arc, OnceLock};

/// Edges longer than this share of the body's size get probes along them, so that two edges cannot cross unseen.
const PROBE_SPACING: f64 = 0.3;

/// A point of a hull, as a mix of up to three of its vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub vertices: [u32; 3],
    pub weights: DVec3,
}

impl Spot {
    pub fn on_vertex(vertex: u32) -> Self {
        Self { vertices: [vertex; 3], weights: DVec3::X }
    }

    /// The value here of something that is known at the vertices.
    #[inline]
    pub fn of(&self, value: impl Fn(usize) -> DVec3) -> DVec3 {
        if self.weights.x == 1.0 {
            return value(self.vertices[0] as usize);
        }
        blend(self.vertices.map(|vertex| value(vertex as usize)), self.weights)
    }

    /// Each vertex that has a share in it.
    pub fn shares(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        let vertices = self.vertices.map(|vertex| vertex as usize);
        vertices.into_iter().zip(self.weights.to_array()).filter(|share| share.1 != 0.0)
    }
}

/// What stays the same about a surface however it moves.
#[derive(Debug)]
pub struct Hull {
    /// The body's node at each vertex.
    pub nodes: Vec<u32>,
    /// Counter-clockwise from outside. An edge of a 2D body, which has the body on its left, repeats its end.
    pub(super) faces: Vec<[u32; 3]>,
    /// The points that are tested against other bodies' faces.
    pub(super) probes: Vec<Spot>,
    pub planar: bool,
    /// The longest side of its box and its mean edge, at rest.
    pub size: f64,
    pub spacing: f64,
    rest: Vec<DVec3>,
    form: OnceLock<Arc<Form>>,
}

/// What is worked out from the places of the vertices.
#[derive(Debug)]
pub(super) struct Form {
    pub tree: Bvh,
    /// Outward, at each vertex.
    pub normals: Vec<DVec3>,
}

impl Hull {
    /// `faces` name nodes, which rest at `points`.
    pub fn new(points: &[DVec3], mut faces: Vec<[u32; 3]>, planar: bool) -> Arc<Self> {
        let mut nodes = faces.as_flattened().to_vec();
        nodes.sort_unstable();
        nodes.dedup();
        faces.as_flattened_mut().iter_mut().for_each(|node| *node = nodes.partition_point(|other| other < node) as u32);
        let rest: Vec<DVec3> = nodes.iter().map(|&node| points[node as usize]).collect();
        let size = Bounds::of(rest.iter().copied()).size().max_element();

        let sides = faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges: Vec<[u32; 2]> = sides.filter(|[from, to]| from < to).collect();
        let length = |&[from, to]: &[u32; 2]| rest[from as usize].distance(rest[to as usize]);
        let mut probes: Vec<Spot> = (0..nodes.len() as u32).map(Spot::on_vertex).collect();
        for edge @ &[from, to] in &edges {
            let parts = (length(edge) / (PROBE_SPACING * size)).ceil();
            let along = (1..parts as u32).map(|part| f64::from(part) / parts);
            probes
                .extend(along.map(|share| Spot { vertices: [from, to, to], weights: DVec3::X.lerp(DVec3::Y, share) }));
        }
        let spacing = edges.iter().map(length).sum::<f64>() / edges.len() as f64;
        Arc::new(Self { nodes, faces, probes, planar, size, spacing, rest, form: OnceLock::new() })
    }

    /// Where each vertex rests.
    pub fn rest(&self) -> &[DVec3] {
        &self.rest
    }

    /// An edge becomes a triangle that stands across the plane, and cuts it along that edge.
    pub(super) fn corners(&self, face: u32, points: &[DVec3]) -> [DVec3; 3] {
        let [a, b, c] = self.faces[face as usize].map(|vertex| points[vertex as usize]);
        let lift = if self.planar { DVec3::Z * a.distance(b) } else { DVec3::ZERO };
        [a, b - lift, c + lift]
    }

    fn normals(&self, points: &[DVec3]) -> Vec<DVec3> {
        let mut normals = vec![DVec3::ZERO; points.len()];
        for (face, vertices) in (0..).zip(&self.faces) {
            let [a, b, c] = self.corners(face, points);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            vertices[..if self.planar { 2 } else { 3 }].iter().for_each(|&vertex| normals[vertex as usize] += normal);
        }
        normals.into_iter().map(DVec3::normalize_or_zero).collect()
    }

    fn rest_form(&self) -> &Arc<Form> {
        self.form.get_or_init(|| {
            let triangles: Vec<_> = (0..self.faces.len() as u32).map(|face| self.corners(face, &self.rest)).collect();
            Arc::new(Form { tree: Bvh::new(&triangles).closed(true), normals: self.normals(&self.rest) })
        })
    }
}

/// A hull at one time.
pub struct Surface {
    pub hull: Arc<Hull>,
    pub bounds: Bounds,
    /// The mean velocity, and the most that any point's differs from it.
    pub velocity: DVec3,
    pub flutter: f64,
    pub(super) world_from_own: DAffine3,
    motion: Motion,
    form: OnceLock<Arc<Form>>,
}

enum Motion {
    Deforming { points: Vec<DVec3>, velocities: Vec<DVec3> },
    Rigid { spin: DVec3 },
}

impl Surface {
    /// With a place and a velocity for each vertex.
    pub fn deformed(hull: Arc<Hull>, points: Vec<DVec3>, velocities: Vec<DVec3>) -> Self {
        let velocity = velocities.iter().sum::<DVec3>() / velocities.len() as f64;
        let flutter = velocities.iter().map(|own| own.distance_squared(velocity)).fold(0.0, f64::max).sqrt();
        let (bounds, motion) = (Bounds::of(points.iter().copied()), Motion::Deforming { points, velocities });
        Self { hull, bounds, velocity, flutter, world_from_own: DAffine3::IDENTITY, motion, form: OnceLock::new() }
    }

    /// Of a hull that lies within `radius` of its own origin, which moves at `velocity`.
    pub fn rigid(hull: Arc<Hull>, radius: f64, world_from_own: DAffine3, velocity: DVec3, spin: DVec3) -> Self {
        let bounds = Bounds::of([world_from_own.translation]).grown(radius);
        let (motion, form) = (Motion::Rigid { spin }, hull.rest_form().clone().into());
        Self { hull, bounds, velocity, flutter: radius * spin.length(), world_from_own, motion, form }
    }

    /// The vertices before `world_from_own`.
    pub(super) fn own_points(&self) -> &[DVec3] {
        match &self.motion {
            Motion::Deforming { points, .. } => points,
            Motion::Rigid { .. } => &self.hull.rest,
        }
    }

    pub fn position(&self, spot: &Spot) -> DVec3 {
        match &self.motion {
            Motion::Deforming { points, .. } => spot.of(|vertex| points[vertex]),
            Motion::Rigid { .. } => self.world_from_own.transform_point3(spot.of(|vertex| self.hull.rest[vertex])),
        }
    }

    pub fn velocity_at(&self, spot: &Spot) -> DVec3 {
        match &self.motion {
            Motion::Deforming { velocities, .. } => spot.of(|vertex| velocities[vertex]),
            Motion::Rigid { spin } => self.velocity + spin.cross(self.position(spot) - self.world_from_own.translation),
        }
    }

    /// The fastest that any point of it can approach any of the other.
    pub fn closing_speed(&self, other: &Self) -> f64 {
        self.velocity.distance(other.velocity) + self.flutter + other.flutter
    }

    /// 2D bodies meet only each other, and only in one plane.
    pub fn can_meet(&self, other: &Self) -> bool {
        let apart = (self.bounds.low.z - other.bounds.low.z).abs();
        self.hull.planar == other.hull.planar && !(self.hull.planar && apart > 1e-5 * self.hull.size)
    }

    pub(super) fn form(&self) -> &Form {
        self.form.get_or_init(|| {
            let (mut tree, points) = (self.hull.rest_form().tree.clone(), self.own_points());
            tree.refit(|face| self.hull.corners(face, points));
            Arc::new(Form { tree, normals: self.hull.normals(points) })
        })
    }

    /// Whether a point, given before `world_from_own`, is inside.
    pub(super) fn encloses(&self, own: DVec3) -> bool {
        self.layers(own) != 0
    }

    /// How many times the body covers such a point.
    pub(super) fn layers(&self, own: DVec3) -> i32 {
        let (tree, way) = (&self.form().tree, if self.hull.planar { ASKEW.with_z(0.0) } else { ASKEW });
        if !tree.bounds().contains(own) {
            return 0;
        }
        let crossings = tree.crossings(own, own + way * tree.bounds().diagonal());
        crossings.iter().map(|crossing| if crossing.is_exit { 1 } else { -1 }).sum()
    }
}
