//! Shapes with round sides, centred on the origin: their facets, and the true surfaces that meshes are fitted to.

use super::remesh::spacing_for;
use super::{Bounds, CellKind, Mesh, Meshing, MeshingError, Tangent, TrueSurface, sphere_surface};
use glam::{DVec2, DVec3};
use std::f64::consts::{PI, TAU};

/// A circle has at least this many segments, and a sphere this many faces.
const LEAST_SEGMENTS: usize = 12;
const LEAST_FACES: usize = 80;

/// `inner` is the radius of the hollow, or 0.
#[derive(Clone, Copy, Debug)]
pub enum Round {
    Ball {
        radius: f64,
        inner: f64,
    },
    /// Along y.
    Cylinder {
        radius: f64,
        inner: f64,
        length: f64,
    },
    /// A rectangle in the plane z = 0, with a hole.
    Plate {
        size: DVec2,
        radius: f64,
    },
}

impl Round {
    /// In 2D, the area.
    pub fn volume(self) -> f64 {
        match self {
            Self::Ball { radius, inner } => 4.0 / 3.0 * PI * (radius.powi(3) - inner.powi(3)),
            Self::Cylinder { radius, inner, length } => PI * (radius * radius - inner * inner) * length,
            Self::Plate { size, radius } => size.element_product() - PI * radius * radius,
        }
    }

    /// In 2D, the length of the outline.
    pub fn area(self) -> f64 {
        match self {
            Self::Ball { radius, inner } => 2.0 * TAU * (radius * radius + inner * inner),
            Self::Cylinder { radius, inner, length } => TAU * (radius + inner) * (length + radius - inner),
            Self::Plate { size, radius } => 2.0 * size.element_sum() + TAU * radius,
        }
    }

    /// Its surface, or a plate itself, in the fewest triangles whose chords are about `chord` long.
    /// The two sides of a wall are divided alike, so the wall is evenly thick.
    pub fn facets(self, chord: f64) -> Mesh {
        let segments = |radius: f64, chord: f64| LEAST_SEGMENTS.max(4 * (TAU * radius / chord / 4.0).round() as usize);
        match self {
            Self::Ball { radius, inner } => {
                let mut mesh = sphere_surface(radius, LEAST_FACES.max((29.0 * (radius / chord).powi(2)) as usize));
                if inner > 0.0 {
                    let count = mesh.points.len() as u32;
                    mesh.points.extend(mesh.points.clone().into_iter().map(|point| point * (inner / radius)));
                    mesh.corners.extend(mesh.corners.clone().into_iter().rev().map(|point| point + count));
                }
                mesh
            }
            Self::Cylinder { radius, inner, length } => {
                // A chord that sags by more than the wall is thick could not be bent onto it.
                let chord = chord.min((8.0 * radius * (radius - inner)).sqrt());
                let outline = [(inner, -0.5), (radius, -0.5), (radius, 0.5), (inner, 0.5), (inner, -0.5)];
                bands(&outline, segments(radius, chord), |(radius, level), way| {
                    DVec3::new(way.y * radius, level * length, way.x * radius)
                })
            }
            Self::Plate { size, radius } => {
                let on_rim = |way: DVec2| way / way.abs().max_element() * size / 2.0;
                let count = segments(radius, chord).next_multiple_of(8);
                bands(&[true, false], count, |is_rim, way| if is_rim { on_rim(way) } else { way * radius }.extend(0.0))
            }
        }
    }

    /// Tetrahedra, or a plate's triangles, which are smallest at its hole.
    pub fn mesh(self, meshing: &Meshing) -> Result<Mesh, MeshingError> {
        let meshing = Meshing { truth: Some((&self, self.volume())), ..*meshing };
        let budget = meshing.budget as f64;
        let Self::Plate { size, radius } = self else {
            let spacing = spacing_for([12.0 * self.volume(), 2.5 * self.area()], budget);
            return Ok(meshing.fill(&self.facets(spacing))?.mesh);
        };
        // Edges of length k r, at the distance r from the middle, make about 2.3 2π ln(R / radius) / k^2 triangles.
        let slope =
            (2.3 * TAU * ((size.element_product() / PI).sqrt() / radius).ln().max(0.1) / budget).sqrt().min(0.5);
        let graded =
            |at: DVec3| (slope * at.length().max(radius)).min(meshing.size.map_or(f64::INFINITY, |size| size(at)));
        Ok(Meshing { size: Some(&graded), budget: meshing.budget / 4 + 1, ..meshing }
            .triangulate(&self.facets(slope * radius))?)
    }
}

/// Joins each ring to the next by two triangles a segment. `place` gives a ring's point in a direction.
fn bands<Ring: Copy>(rings: &[Ring], segments: usize, place: impl Fn(Ring, DVec2) -> DVec3) -> Mesh {
    let ways = || (0..segments).map(|segment| DVec2::from_angle(TAU * segment as f64 / segments as f64));
    let points =
        rings.iter().flat_map(|&ring| ways().map(move |way| (ring, way))).map(|(ring, way)| place(ring, way)).collect();
    let at = |ring: usize, segment: usize| (ring * segments + segment % segments) as u32;
    let quads = (1..rings.len()).flat_map(|ring| {
        (0..segments).map(move |k| [at(ring - 1, k), at(ring - 1, k + 1), at(ring, k + 1), at(ring, k)])
    });
    let mut mesh = Mesh::new(points, CellKind::Triangle, quads.flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect());
    mesh.weld();
    mesh.notes.clear();
    mesh
}

impl TrueSurface for Round {
    fn nearest(&self, point: DVec3, normal: DVec3, _: f64) -> Option<Tangent> {
        let (across, outer, inner) = match *self {
            Self::Ball { radius, inner } => (point, Some(radius), inner),
            Self::Cylinder { .. } if normal.y.abs() > 0.9 => return None,
            Self::Cylinder { radius, inner, .. } => (point.with_y(0.0), Some(radius), inner),
            Self::Plate { radius, .. } => (point, None, radius),
        };
        let way = across.try_normalize()?;
        let (radius, normal) = if way.dot(normal) > 0.0 { (outer?, way) } else { (inner, -way) };
        Some(Tangent { point: point - across + way * radius, normal })
    }

    fn bounds(&self) -> Bounds {
        // Holding back the outside of a wall and not its inside would thin it.
        let reach = |radius: f64, inner: f64| if inner > 0.0 { 1.1 * radius } else { radius };
        let high = match *self {
            Self::Ball { radius, inner } => DVec3::splat(reach(radius, inner)),
            Self::Cylinder { radius, inner, length } => DVec3::splat(reach(radius, inner)).with_y(length / 2.0),
            Self::Plate { size, .. } => size.extend(0.0) / 2.0,
        };
        Bounds { low: -high, high }
    }
}
