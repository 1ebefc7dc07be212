//! The triangles of a mesh collider in a tree, with the edges and vertices at which its surface is sharp or ends.

use crate::mesh::{Bvh, Mesh, Nearest};
use glam::DVec3;
use std::f64::consts::FRAC_PI_4;

/// A surface ends, for what is pressed into it, where it falls away by more than this angle.
const SHARP: f64 = FRAC_PI_4;

pub struct Faces {
    pub tree: Bvh,
    /// A closed surface has an inside. Any other is a sheet with two sides.
    pub is_closed: bool,
    /// For each triangle, where the surface ends. Bit k stands for the edge or vertex whose corners are the bits of k,
    /// as seen from the front, and bit 8 + k for the same from the back.
    pub ends: Vec<u16>,
    /// The edges at which it ends, longest first.
    pub sharp_edges: Vec<SharpEdge>,
    /// One for each vertex.
    pub tips: Vec<Tip>,
}

/// How a vertex stands out of the surface.
#[derive(Clone, Copy)]
pub struct Tip {
    pub outward: DVec3,
    /// The least radius of curvature across its convex edges: zero on a sharp one, and infinite if it has none.
    pub radius: f64,
}

#[derive(Clone, Copy)]
pub struct SharpEdge {
    pub ends: [DVec3; 2],
    pub outward: DVec3,
}

/// One triangle's edge. `wing` is the unit vector across it, into the triangle.
struct HalfEdge {
    vertices: [u32; 2],
    is_forward: bool,
    face: usize,
    corners: u16,
    normal: DVec3,
    wing: DVec3,
    /// Of the triangle over this edge.
    height: f64,
}

impl Faces {
    /// `surface` is of welded triangles.
    pub fn new(surface: &Mesh) -> Self {
        let triangles = surface.triangles();
        let mut halves = half_edges(surface);
        halves.sort_by_key(|half| half.vertices);
        let edges = || halves.chunk_by(|a, b| a.vertices == b.vertices);
        let is_paired = |edge: &[HalfEdge]| 2 * edge.iter().filter(|half| half.is_forward).count() == edge.len();
        let is_closed = edges().all(is_paired) && surface.volume().is_some_and(|volume| volume > 0.0);

        let mut ends = vec![0; triangles.len()];
        let mut vertex_ends = vec![0u16; surface.points.len()];
        let mut tips = vec![Tip { outward: DVec3::ZERO, radius: f64::INFINITY }; surface.points.len()];
        let mut sharp_edges = Vec::new();
        for edge in edges().filter(|edge| edge.iter().any(|half| half.normal != DVec3::ZERO)) {
            let mut sides = 0;
            for half in edge {
                let others = edge.iter().filter(|other| other.face != half.face);
                let rises = others.map(|other| other.wing.dot(half.normal).atan2(-other.wing.dot(half.wing)));
                // Beside a triangle of no area, the surface is taken to go on.
                let goes_on = edge.iter().any(|other| other.normal == DVec3::ZERO);
                let falls = |sign: f64| u16::from(!goes_on && rises.clone().all(|rise| sign * rise < -SHARP));
                let own = falls(1.0) | falls(-1.0) << 8;
                ends[half.face] |= own << half.corners;
                sides |= own;
            }
            let vertices = edge[0].vertices.map(|vertex| vertex as usize);
            vertices.iter().for_each(|&vertex| vertex_ends[vertex] |= sides);
            // Its length is about the angle by which the surface bends.
            let bend = -edge.iter().map(|half| half.wing).sum::<DVec3>();
            let is_sharp = sides & 1 != 0 || (sides != 0 && !is_closed);
            if is_sharp {
                let outward = bend.normalize_or_zero();
                sharp_edges.push(SharpEdge { ends: vertices.map(|vertex| surface.points[vertex]), outward });
            }
            if !is_closed || bend.dot(edge[0].normal) > 0.0 {
                let radius = if is_sharp { 0.0 } else { edge[0].height / bend.length() };
                for tip in vertices {
                    tips[tip] = Tip { outward: tips[tip].outward + bend, radius: tips[tip].radius.min(radius) };
                }
            }
        }
        for (ends, corners) in ends.iter_mut().zip(surface.cells()) {
            (0..3).for_each(|k| *ends |= vertex_ends[corners[k] as usize] << (1 << k));
        }
        sharp_edges.sort_by(|a, b| b.length().total_cmp(&a.length()));
        tips.iter_mut().for_each(|tip| tip.outward = tip.outward.normalize_or_zero());
        Self { tree: Bvh::new(&triangles).closed(is_closed), is_closed, ends, sharp_edges, tips }
    }

    /// Whether the surface ends at a place, as seen from the back of its triangle or else from the front.
    pub fn ends_at(&self, place: &Nearest, from_back: bool) -> bool {
        let corners = place.weights.cmpgt(DVec3::ZERO).bitmask();
        self.ends[place.face as usize] >> (corners + 8 * u32::from(from_back)) & 1 != 0
    }
}

impl SharpEdge {
    pub fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }
}

/// Zero for a triangle of no area.
pub fn unit_normal(&[a, b, c]: &[DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

fn half_edges(surface: &Mesh) -> Vec<HalfEdge> {
    let of_face = |(face, vertices): (usize, &[u32])| {
        let points = surface.triangle(face as u32);
        let normal = unit_normal(&points);
        [(0, 1), (1, 2), (2, 0)].map(|(from, to)| HalfEdge {
            vertices: [vertices[from].min(vertices[to]), vertices[from].max(vertices[to])],
            is_forward: vertices[from] < vertices[to],
            face,
            corners: 1 << from | 1 << to,
            normal,
            wing: normal.cross(points[to] - points[from]).normalize_or_zero(),
            height: (points[3 - from - to] - points[from]).reject_from(points[to] - points[from]).length(),
        })
    };
    surface.cells().enumerate().flat_map(of_face).collect()
}
