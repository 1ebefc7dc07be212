//! Where to split edges: in layers at the rim of a clamp, and where an estimate of the error is largest.

use super::curved::edges;
use super::facets::FacetUses;
use super::{Bounds, Bvh, Facet, Mesh, Splitter};
use glam::DVec3;

/// A layer takes this share of the edges that leave the rim.
const LAYER: f64 = 0.2;
/// Each pass halves the cells that have this share of the error.
const MARKED: f64 = 0.3;
/// The energy error in a quadratic cell goes as its measure times its length to this power. It is 4 where the stress is
/// smooth, and about 1 where it is singular.
const RATE: f64 = 2.0;

/// Beside a rim, a length along it counts this much. The stress hardly varies that way.
const ALONG_RIM: f64 = 0.2;

/// The lines where clamps end on the boundary. In 2D they are points.
pub struct Rims {
    /// For each point of the mesh that they were found on.
    is_on: Vec<bool>,
    segments: Vec<[DVec3; 3]>,
    tree: Bvh,
}

impl Rims {
    /// Each of `clamps` lists points in ascending order, and has the facets with all their corners among them.
    pub fn new<'a>(mesh: &Mesh, clamps: impl Iterator<Item = &'a [u32]>) -> Self {
        let boundary = mesh.boundary();
        // A closed surface has no boundary, and its cells are the facets.
        let facets = || boundary.iter().map(Facet::corners).chain(mesh.cells().filter(|_| boundary.is_empty()));
        let mut ridges = Vec::new();
        for points in clamps {
            let held = facets().filter(|corners| corners.iter().all(|corner| points.binary_search(corner).is_ok()));
            let sides = held.flat_map(|corners| match *corners {
                [a, b] => vec![[a, a], [b, b]],
                _ => edges(corners).collect(),
            });
            ridges.extend(FacetUses::new(sides.map(|ends| (ends, ())).collect()).boundary().map(|&(ends, ())| ends));
        }
        let mut is_on = vec![false; mesh.points.len()];
        ridges.iter().flatten().for_each(|&point| is_on[point as usize] = true);
        let segments: Vec<_> = ridges.iter().map(|&[a, b]| [a, b, b].map(|end| mesh.points[end as usize])).collect();
        Self { is_on, tree: Bvh::new(&segments), segments }
    }

    /// The direction of a rim that is within `reach` of a place, or else zero.
    fn direction(&self, place: DVec3, reach: f64) -> DVec3 {
        let segment = self.tree.nearest_among(place, reach, &|_| true).map(|foot| self.segments[foot.face as usize]);
        segment.map_or(DVec3::ZERO, |[a, b, _]| (b - a).normalize_or_zero())
    }
}

impl Splitter {
    /// Lays thin cells around the rims. They follow a stress that is singular along a line with few cells.
    pub fn layer(&mut self, rims: &Rims) {
        let is_marked = |point: u32| rims.is_on.get(point as usize) == Some(&true);
        let leaving = self.mesh().cells().flat_map(edges).filter(|&[a, b]| is_marked(a) != is_marked(b));
        let mut leaving: Vec<[u32; 2]> = leaving.map(|[a, b]| if is_marked(a) { [a, b] } else { [b, a] }).collect();
        self.sort_longest_first(&mut leaving);
        leaving.into_iter().for_each(|ends| self.split(ends, LAYER));
    }

    /// Halves the cells with the largest errors, again and again, until the errors that are expected of their parts sum
    /// to `goal` or there are `most` cells. `errors` has one for each cell of the first mesh.
    pub fn reduce(&mut self, errors: &[f64], goal: f64, most: usize, rims: &Rims) {
        let measures: Vec<f64> = self.mesh().cells().map(|cell| self.mesh().measure(cell)).collect();
        let power = 1.0 + RATE / (self.mesh().kind.corners() - 1) as f64;
        while self.mesh().cell_count() < most {
            let mesh = self.mesh();
            let expected = |(index, (cell, &origin)): (usize, (&[u32], &u32))| {
                (errors[origin as usize] * (mesh.measure(cell) / measures[origin as usize]).powf(power), index)
            };
            let mut cells: Vec<(f64, usize)> = mesh.cells().zip(self.origins()).enumerate().map(expected).collect();
            let total: f64 = cells.iter().map(|cell| cell.0).sum();
            if total <= goal {
                break;
            }
            cells.sort_by_key(|cell| std::cmp::Reverse((cell.0 as f32).to_bits()));
            let mut left = (MARKED * total).min(2.0 * (total - goal));
            let marked = cells.iter().take((most - mesh.cell_count()) / 4 + 1).take_while(|cell| {
                left -= cell.0;
                left + cell.0 > 0.0
            });
            let longest = |&(_, cell): &(f64, usize)| {
                let cell = mesh.cell(cell);
                let bounds = Bounds::of(cell.iter().map(|&point| mesh.points[point as usize]));
                let direction = rims.direction(bounds.center(), bounds.diagonal());
                edges(cell).max_by_key(|&[a, b]| {
                    let chord = mesh.points[b as usize] - mesh.points[a as usize];
                    ((chord - (1.0 - ALONG_RIM) * chord.dot(direction) * direction).length() as f32).to_bits()
                })
            };
            if !self.halve(marked.filter_map(longest).collect()) {
                break;
            }
        }
    }
}
