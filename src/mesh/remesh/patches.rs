//! A surface as flat polygons.

use super::surface::{Label, Surface, area_vector, sides};
use super::unit_box::TOLERANCE;
use crate::mesh::Bounds;
use glam::DVec3;

/// The cosine of 30 degrees. Faces whose normals differ by more meet in a sharp edge.
const SHARP: f64 = 0.866;
/// The cosine of 0.01. The facets of a thin rod are within the tolerance of one plane, but turn by more.
const PARALLEL: f64 = 0.99995;

/// Faces of one label in one plane, joined edge to edge. It may have holes.
pub struct Patch {
    pub origin: DVec3,
    pub normal: DVec3,
    pub label: Label,
    pub faces: Vec<u32>,
    /// Each edge has the patch on its left.
    pub border: Vec<[u32; 2]>,
    pub area: f64,
    /// Whether its whole border is sharp.
    is_sharp: bool,
}

impl Patch {
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.origin)
    }

    pub fn is_in_plane(&self, points: impl IntoIterator<Item = DVec3>) -> bool {
        points.into_iter().all(|point| self.height(point).abs() <= TOLERANCE)
    }
}

pub struct Patches {
    pub list: Vec<Patch>,
    pub of_face: Vec<u32>,
    /// The edges of all borders, once each and in ascending order.
    pub creases: Vec<[u32; 2]>,
}

impl Patches {
    pub fn of(surface: &Surface) -> Self {
        let mut beyond = vec![[None; 3]; surface.faces.len()];
        for uses in surface.edges().by_facet() {
            if let [(_, a), (_, b)] = *uses {
                beyond[a.0 as usize][a.1 as usize] = Some(b.0);
                beyond[b.0 as usize][b.1 as usize] = Some(a.0);
            }
        }
        let vectors: Vec<DVec3> = surface.faces.iter().map(|&face| area_vector(surface.at(face))).collect();
        // The largest face of a patch tells its plane best. Testing against that one plane lets no curve creep in.
        let mut seeds: Vec<u32> = (0..surface.faces.len() as u32).collect();
        seeds.sort_by_key(|&face| std::cmp::Reverse(vectors[face as usize].length_squared().to_bits()));
        let mut of_face = vec![u32::MAX; surface.faces.len()];
        let mut list = Vec::new();
        for seed in seeds {
            if of_face[seed as usize] != u32::MAX {
                continue;
            }
            let index = list.len() as u32;
            of_face[seed as usize] = index;
            let mut patch = Patch {
                origin: surface.triangle(seed)[0],
                normal: vectors[seed as usize].normalize_or(DVec3::Z),
                label: surface.labels[seed as usize],
                faces: vec![seed],
                border: Vec::new(),
                area: 0.0,
                is_sharp: true,
            };
            let mut next = 0;
            while let Some(&face) = patch.faces.get(next) {
                next += 1;
                patch.area += vectors[face as usize].length() / 2.0;
                for (side, other) in sides(surface.faces[face as usize]).into_iter().zip(beyond[face as usize]) {
                    let cosine = |other: u32| vectors[other as usize].normalize().dot(patch.normal);
                    match other.filter(|&other| cosine(other) > SHARP) {
                        Some(other) if of_face[other as usize] == index => {}
                        Some(other)
                            if of_face[other as usize] == u32::MAX
                                && surface.labels[other as usize] == patch.label
                                && cosine(other) > PARALLEL
                                && patch.is_in_plane(surface.triangle(other)) =>
                        {
                            of_face[other as usize] = index;
                            patch.faces.push(other);
                        }
                        smooth => {
                            patch.is_sharp &= smooth.is_none();
                            patch.border.push(side);
                        }
                    }
                }
            }
            list.push(patch);
        }
        let mut creases: Vec<_> =
            list.iter().flat_map(|patch| &patch.border).map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        creases.sort_unstable();
        creases.dedup();
        Self { list, of_face, creases }
    }

    /// The place of an edge among the creases.
    pub fn crease(&self, [a, b]: [u32; 2]) -> usize {
        self.creases.partition_point(|&crease| crease < [a.min(b), a.max(b)])
    }

    /// Labels the patches that are faces of the design and not facets of a curve: those at least `wide`, those with
    /// sharp edges all round, and those that a `side` selects.
    pub fn label_flats(&mut self, surface: &Surface, wide: f64) {
        let Bounds { low, high } = Bounds::of(surface.points.iter().copied());
        for (index, patch) in (0..).zip(&mut self.list) {
            let edges = || patch.border.iter().map(|&ends| surface.at(ends));
            let width = 2.0 * patch.area / edges().map(|[a, b]| a.distance(b)).sum::<f64>();
            let own = Bounds::of(edges().flatten());
            let is_side = (own.high - low).min(high - own.low).min_element() <= TOLERANCE;
            patch.label.flat = (width >= wide || patch.is_sharp || is_side).then_some(index);
        }
    }
}
