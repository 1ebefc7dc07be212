//! A vertex and a face, or two edges: the two ways in which polyhedra first touch.
//!
//! Surfaces may be flush or a little crossed, so the gap has a sign, and the normal comes from the features and not from
//! the way between them. A pair counts only if that normal lies in the normal cones of both (Lin and Canny 1991).

use super::mesh::{CollisionMesh, SurfacePoint};
use super::pose::Posed;
use glam::DVec3;

/// The sine by which a normal may be outside a cone: for a new pair, and for one that is being followed.
const SLOPE: f64 = 0.5;
const FOLLOWED_SLOPE: f64 = 0.7;

/// Edges with a smaller sine between them are parallel, and are left to their ends.
const PARALLEL: f64 = 1e-4;

/// The least cosine between the normal and the way back into a body, by which a depth is turned into that way's length.
const LEAST_FACING: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Features {
    VertexAndFace,
    Edges,
}

/// Arrays have the first surface's entry, then the second's. The two may be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FeaturePair {
    pub kind: Features,
    pub surfaces: [u32; 2],
    pub features: [u32; 2],
}

/// Where a pair touches or is nearest.
#[derive(Clone, Copy)]
pub struct Witness {
    pub points: [SurfacePoint; 2],
    /// The way that the first is pushed.
    pub normal: DVec3,
    pub gap: f64,
    /// How far the features would have to go on, for the points to face each other.
    pub beyond: f64,
    /// For two edges, the sine at which each of their faces leaves the plane of contact.
    pub slopes: [f64; 4],
}

/// Which pairs count.
#[derive(Clone, Copy)]
pub struct Admission {
    /// The least and the greatest gap.
    pub gaps: [f64; 2],
    /// A length that is too small to be seen.
    pub tolerance: f64,
    /// For a pair that is being followed, the share of their length by which its features go on. Otherwise 0.
    pub extension: f64,
}

/// The way from the second feature to the first is `offset` - a `spans[0]` - b `spans[1]`, for coordinates a and b.
pub struct Separation {
    kind: Features,
    offset: DVec3,
    spans: [DVec3; 2],
    area: f64,
    /// That of two edges has either sign.
    pub normal: DVec3,
    pub gap: f64,
}

impl FeaturePair {
    /// Those of the first feature, then those of the second.
    #[inline]
    pub fn vertices(&self, meshes: [&CollisionMesh; 2]) -> [u32; 4] {
        let [first, second] = self.features;
        match self.kind {
            Features::VertexAndFace => {
                let [a, b, c] = meshes[1].faces[second as usize];
                [first, a, b, c]
            }
            Features::Edges => {
                let [a, b] = meshes[0].adjacency().edges[first as usize].ends;
                let [c, d] = meshes[1].adjacency().edges[second as usize].ends;
                [a, b, c, d]
            }
        }
    }

    /// The side that each of those is on.
    pub fn sides(&self) -> [usize; 4] {
        [0, usize::from(self.kind == Features::VertexAndFace), 1, 1]
    }

    #[inline]
    pub fn corners(&self, posed: &[Posed; 2]) -> [DVec3; 4] {
        let [first, second] = posed;
        let [a, b, c, d] = self.vertices([first.mesh, second.mesh]);
        [first.point(a), posed[self.sides()[1]].point(b), second.point(c), second.point(d)]
    }

    /// `None` if they span no plane. `planar` is said of the second surface.
    #[inline]
    pub fn separation(&self, [a, b, c, d]: [DVec3; 4], planar: bool) -> Option<Separation> {
        let (offset, spans) = match self.kind {
            Features::VertexAndFace if planar => (a - b, [c - b, DVec3::Z * c.distance(b)]),
            Features::VertexAndFace => (a - b, [c - b, d - b]),
            Features::Edges => (a - c, [a - b, d - c]),
        };
        let across = spans[0].cross(spans[1]);
        let square = across.length_squared();
        (square > PARALLEL * PARALLEL * spans[0].length_squared() * spans[1].length_squared()).then(|| {
            let area = square.sqrt();
            let normal = across * area.recip();
            Separation { kind: self.kind, offset, spans, area, normal, gap: normal.dot(offset) }
        })
    }

    pub fn witness(&self, posed: &[Posed; 2], admission: Admission) -> Option<Witness> {
        let Admission { gaps: [least, most], tolerance, extension } = admission;
        let separation = self.separation(self.corners(posed), posed[1].mesh.planar)?;
        let Separation { mut normal, mut gap, spans, .. } = separation;
        let is_signed = self.kind == Features::VertexAndFace;
        if !((least..most).contains(&gap) || (!is_signed && (least..most).contains(&-gap))) {
            return None;
        }
        let ([a, b], beyond) = separation.place(DVec3::ZERO);
        let is_extended = beyond <= extension * spans[0].length_squared().min(spans[1].length_squared()).sqrt();
        let is_followed = extension > 0.0;
        if !(is_followed && is_extended) && beyond > 4.0 * (tolerance + gap.abs().min(-least)) {
            return None;
        }

        let slope = if is_followed { FOLLOWED_SLOPE } else { SLOPE };
        let mut slopes = [0.0; 4];
        let inward = if is_signed {
            -vertex_outward(&posed[0], self.features[0], -normal, slope)?
        } else {
            let [first, second] = [0, 1].map(|side| EdgeCone::new(&posed[side], self.features[side]));
            let inward = second.outward - first.outward;
            if inward.dot(normal) < 0.0 {
                (normal, gap) = (-normal, -gap);
            }
            slopes =
                [first.wings[0], first.wings[1], second.wings[0], second.wings[1]].map(|wing| wing.dot(normal).abs());
            (first.admits(-normal, slope) && second.admits(normal, slope)).then_some(inward)?
        };
        // Where the features would be if the bodies were a little smaller tells a corner that rests on a rim from one
        // that slides down beside it.
        let shrinking = 2.0 * tolerance + (-gap).max(0.0) / inward.dot(normal).max(LEAST_FACING);
        let is_over = (is_followed && is_extended) || separation.place(inward * shrinking).1 <= tolerance / 4.0;

        let [p, q, r, s] = self.vertices(posed.map(|posed| posed.mesh));
        let points = match self.kind {
            Features::VertexAndFace => {
                let b = if posed[1].mesh.planar { 0.0 } else { b };
                let weights = DVec3::new((1.0 - a - b).max(0.0), a, b);
                [SurfacePoint::on_vertex(p), SurfacePoint { vertices: [q, r, s], weights }]
            }
            Features::Edges => [SurfacePoint::on_edge([p, q], a), SurfacePoint::on_edge([r, s], b)],
        };
        (is_over && (least..most).contains(&gap)).then_some(Witness { points, normal, gap, beyond, slopes })
    }
}

impl Separation {
    /// With the first feature moved by `shift`: the coordinates of the nearest points, which are kept within the
    /// features, and the length that this takes off.
    #[inline]
    pub fn place(&self, shift: DVec3) -> ([f64; 2], f64) {
        let [first, second] = self.spans;
        let turned = self.normal.cross(self.offset + shift) * self.area.recip();
        let free = [turned.dot(second), -turned.dot(first)];
        let mut kept = free.map(|coordinate| coordinate.clamp(0.0, 1.0));
        let sum = kept[0] + kept[1];
        if self.kind == Features::VertexAndFace && sum > 1.0 {
            kept = kept.map(|coordinate| coordinate / sum);
        }
        let square = first.length_squared() * (free[0] - kept[0]).powi(2)
            + second.length_squared() * (free[1] - kept[1]).powi(2);
        (kept, square.sqrt())
    }

    /// Whether two edges are nearest within this `length` of an end of either.
    pub fn is_at_an_end(&self, length: f64) -> bool {
        let (coordinates, _) = self.place(DVec3::ZERO);
        let is_near = |side: usize| coordinates[side].min(1.0 - coordinates[side]) * self.spans[side].length() < length;
        is_near(0) || is_near(1)
    }
}

/// The way out of the body at a vertex, unless an edge leads from it towards `way` more steeply than `slope`, or `way`
/// leads into the body.
fn vertex_outward(posed: &Posed, vertex: u32, way: DVec3, slope: f64) -> Option<DVec3> {
    let origin = posed.point(vertex);
    let mut outward = DVec3::ZERO;
    for &neighbours in posed.mesh.adjacency().ring(vertex) {
        let [next, last] = neighbours.map(|other| (posed.point(other) - origin).normalize_or_zero());
        if next.dot(way).max(last.dot(way)) > slope {
            return None;
        }
        // The normals of the faces cancel at a blade or a needle, where the edges do not.
        outward += match posed.mesh.planar {
            true if neighbours[0] == vertex => DVec3::Z.cross(last) - last,
            true => next.cross(DVec3::Z) - next,
            false => next.cross(last) - next.midpoint(last),
        };
    }
    (outward.dot(way) > 0.0).then(|| outward.normalize())
}

struct EdgeCone {
    /// Unit vectors from the edge into its two faces.
    wings: [DVec3; 2],
    outward: DVec3,
}

impl EdgeCone {
    fn new(posed: &Posed, edge: u32) -> Self {
        let edge = &posed.mesh.adjacency().edges[edge as usize];
        let [from, to] = edge.ends.map(|end| posed.point(end));
        let along = (to - from).normalize();
        if posed.mesh.planar {
            return Self { wings: [DVec3::ZERO; 2], outward: along.cross(DVec3::Z) };
        }
        let wings = edge.wings.map(|wing| (posed.point(wing) - from).reject_from_normalized(along).normalize_or_zero());
        Self { wings, outward: (along.cross(wings[0] - wings[1]) - wings[0] - wings[1]).normalize_or_zero() }
    }

    /// The cone of a rim is a half space.
    fn admits(&self, way: DVec3, slope: f64) -> bool {
        self.wings.iter().all(|wing| wing.dot(way) <= slope) && self.outward.dot(way) > -slope / 2.0
    }
}
