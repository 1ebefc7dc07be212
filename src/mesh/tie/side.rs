//! One surface of a tie, and which of its facets lie against the other's.

use crate::mesh::{Bounds, Bvh};
use glam::DVec3;
use std::collections::HashMap;

/// Without a given tolerance, a gap of this share of a facet's longest edge is closed.
const DEFAULT_TOLERANCE: f64 = 0.05;
/// Facets whose normals have a smaller cosine than this meet at a crease, not on one curved surface.
const CREASE: f64 = 0.6;
/// Facets lie against each other only if their normals are opposed, with a cosine above this.
const FACING: f64 = 0.75;

/// A triangle, or in 2D an edge, as it was before the tie moved anything.
pub struct Facet {
    /// Wound outwards.
    pub corners: Vec<u32>,
    /// An edge has its end twice.
    pub places: [DVec3; 3],
    pub normal: DVec3,
    /// The least altitude of a triangle, or the length of an edge.
    pub width: f64,
    length: f64,
    tolerance: f64,
    /// A bound on how far the curved surface that it stands for lies from it.
    sagitta: f64,
}

impl Facet {
    fn new(corners: Vec<u32>, points: &[DVec3], tolerance: Option<f64>) -> Self {
        let places @ [a, b, c] = [0, 1, corners.len() - 1].map(|corner| points[corners[corner] as usize]);
        let length = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let area = (b - a).cross(if corners.len() == 2 { DVec3::Z * length } else { c - a });
        let tolerance = tolerance.unwrap_or(DEFAULT_TOLERANCE * length);
        Self {
            corners,
            places,
            normal: area.normalize(),
            width: area.length() / length,
            length,
            tolerance,
            sagitta: 0.0,
        }
    }

    /// The widest gap between the two that the tie closes.
    pub fn reach(&self, other: &Self) -> f64 {
        self.tolerance.max(other.tolerance) + self.sagitta + other.sagitta
    }

    /// Each from one corner to the next. An edge has only itself.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        let count = self.corners.len();
        (0..if count == 2 { 1 } else { 3 }).map(move |k| [self.corners[k], self.corners[(k + 1) % count]])
    }
}

pub struct Side(pub Vec<Facet>);

impl Side {
    pub fn new(facets: Vec<Vec<u32>>, points: &[DVec3], tolerance: Option<f64>) -> Self {
        let mut facets: Vec<Facet> = facets.into_iter().map(|facet| Facet::new(facet, points, tolerance)).collect();
        let mut normals: HashMap<u32, Vec<DVec3>> = HashMap::new();
        for facet in &facets {
            for &corner in &facet.corners {
                normals.entry(corner).or_default().push(facet.normal);
            }
        }
        for facet in &mut facets {
            let cosines = facet.corners.iter().flat_map(|corner| &normals[corner]).map(|other| other.dot(facet.normal));
            // A chord of length L that turns by the angle t lies L t / 8 from its arc. Twice that allows for a sphere.
            facet.sagitta = facet.length * cosines.filter(|&cosine| cosine > CREASE).fold(1.0, f64::min).acos() / 4.0;
        }
        Self(facets)
    }

    pub fn mean_size(&self) -> f64 {
        self.0.iter().map(|facet| facet.length).sum::<f64>() / self.0.len() as f64
    }

    /// Each of its facets with each of the other's that faces it and may be within reach.
    pub fn facing<'a>(&'a self, other: &'a Self) -> Vec<[&'a Facet; 2]> {
        let tree = Bvh::new(&self.0.iter().map(|facet| facet.places).collect::<Vec<_>>());
        let widest = self.0.iter().map(|facet| facet.tolerance + facet.sagitta).fold(0.0, f64::max);
        let mut pairs = Vec::new();
        for theirs in &other.0 {
            let bounds = |reach: f64| Bounds::of(theirs.places).grown(reach + theirs.width * 0.01);
            let near = tree.meeting(bounds(widest + theirs.tolerance + theirs.sagitta));
            let faces = |own: &&Facet| {
                own.normal.dot(theirs.normal) < -FACING && Bounds::of(own.places).meets(bounds(own.reach(theirs)))
            };
            pairs.extend(near.into_iter().map(|own| &self.0[own as usize]).filter(faces).map(|own| [own, theirs]));
        }
        pairs
    }
}
