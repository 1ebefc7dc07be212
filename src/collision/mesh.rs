//! The surface that a body touches others with.

use super::adjacency::Adjacency;
use crate::mesh::{Bounds, Bvh, blend, median_split};
use crate::sync::once;
use glam::DVec3;
use std::sync::{Arc, OnceLock};

/// Edges longer than this share of the body's size get probes along them, so that two edges cannot cross unseen.
const PROBE_SPACING: f64 = 0.3;

/// The share of a body's breadth that is too small to be seen.
const UNSEEN: f64 = 4e-5;

/// A point of a collision mesh, as a mix of up to three of its vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    pub vertices: [u32; 3],
    pub weights: DVec3,
}

impl SurfacePoint {
    pub fn on_vertex(vertex: u32) -> Self {
        Self { vertices: [vertex; 3], weights: DVec3::X }
    }

    /// At this `share` of the way along.
    pub fn on_edge([from, to]: [u32; 2], share: f64) -> Self {
        Self { vertices: [from, to, to], weights: DVec3::X.lerp(DVec3::Y, share) }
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
pub struct CollisionMesh {
    /// The body's node at each vertex.
    pub nodes: Vec<u32>,
    /// Counter-clockwise from outside. An edge of a 2D body, which has the body on its left, repeats its end.
    pub(super) faces: Vec<[u32; 3]>,
    /// The points that are tested against other bodies' faces.
    pub(super) probes: Vec<SurfacePoint>,
    pub planar: bool,
    /// The longest side of its box and its mean edge, at rest.
    pub size: f64,
    pub spacing: f64,
    /// At rest. In 2D it is the perimeter.
    pub area: f64,
    /// A depth that is too small to be seen. It goes by the cube of equal area, so a slender body's is small too.
    pub tolerance: f64,
    pub(super) rest: Vec<DVec3>,
    geometry: OnceLock<Arc<Geometry>>,
    adjacency: OnceLock<Adjacency>,
    face_order: OnceLock<Vec<u32>>,
    pub(super) skins: OnceLock<Vec<f64>>,
}

/// What is worked out from the places of the vertices.
#[derive(Debug)]
pub(super) struct Geometry {
    pub tree: Bvh,
    /// Outward, at each vertex.
    pub normals: Vec<DVec3>,
}

impl CollisionMesh {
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
        let mut probes: Vec<SurfacePoint> = (0..nodes.len() as u32).map(SurfacePoint::on_vertex).collect();
        for edge @ &[from, to] in &edges {
            let parts = (length(edge) / (PROBE_SPACING * size)).ceil();
            let along = (1..parts as u32).map(|part| f64::from(part) / parts);
            probes.extend(along.map(|share| SurfacePoint::on_edge([from, to], share)));
        }
        let spacing = edges.iter().map(length).sum::<f64>() / edges.len() as f64;
        let corners = faces.iter().map(|face| face.map(|vertex| rest[vertex as usize]));
        let area: f64 =
            corners.map(|[a, b, c]| if planar { a.distance(b) } else { (b - a).cross(c - a).length() / 2.0 }).sum();
        let breadth = if planar { area / 4.0 } else { (area / 6.0).sqrt() };
        Arc::new(Self {
            nodes,
            faces,
            probes,
            planar,
            size,
            spacing,
            area,
            tolerance: UNSEEN * breadth.min(size),
            rest,
            geometry: OnceLock::new(),
            adjacency: OnceLock::new(),
            face_order: OnceLock::new(),
            skins: OnceLock::new(),
        })
    }

    /// Where each vertex is, if the body's nodes have these displacements.
    pub fn displaced(&self, u: &[DVec3]) -> impl Iterator<Item = DVec3> {
        self.nodes.iter().zip(&self.rest).map(|(&node, rest)| rest + u[node as usize])
    }

    /// An edge of a 2D body repeats its end.
    pub fn faces(&self) -> &[[u32; 3]] {
        &self.faces
    }

    #[inline]
    pub(super) fn adjacency(&self) -> &Adjacency {
        self.adjacency.get_or_init(|| Adjacency::new(self.rest.len(), &self.faces, self.planar))
    }

    /// Each half of it, and each half of those, lies close together.
    pub(super) fn face_order(&self) -> &Vec<u32> {
        once(&self.face_order, || {
            let center = |face: &[u32; 3]| face.iter().map(|&vertex| self.rest[vertex as usize]).sum();
            let mut centers: Vec<(DVec3, u32)> = self.faces.iter().map(center).zip(0..).collect();
            median_split(&mut centers);
            centers.into_iter().map(|(_, face)| face).collect()
        })
    }

    /// The body's nodes that have a share in a point.
    pub fn nodes_of(&self, point: &SurfacePoint) -> impl Iterator<Item = (usize, f64)> + use<'_> {
        point.shares().map(|(vertex, share)| (self.nodes[vertex] as usize, share))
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

    pub(super) fn normals(&self, points: &[DVec3]) -> Vec<DVec3> {
        let mut normals = vec![DVec3::ZERO; points.len()];
        for (face, vertices) in (0..).zip(&self.faces) {
            let [a, b, c] = self.corners(face, points);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            vertices[..if self.planar { 2 } else { 3 }].iter().for_each(|&vertex| normals[vertex as usize] += normal);
        }
        normals.into_iter().map(DVec3::normalize_or_zero).collect()
    }

    pub(super) fn rest_geometry(&self) -> &Arc<Geometry> {
        once(&self.geometry, || {
            let triangles: Vec<_> = (0..self.faces.len() as u32).map(|face| self.corners(face, &self.rest)).collect();
            Arc::new(Geometry { tree: Bvh::new(&triangles).closed(true), normals: self.normals(&self.rest) })
        })
    }
}
