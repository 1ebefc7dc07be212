//! Fitting a mesh's facets to the curved surface that they stand for.
//!
//! Quadratic elements get nodes on that surface. Linear ones with their corners on it would cut off each bulge, so their
//! corners move out until the volume is the true one. Facets that lie in the surface already keep their planes.

use super::curved::edges;
use super::facets::FacetUses;
use super::remesh::{TOLERANCE, area_vector};
use super::{Bounds, Bvh, Mesh, outer};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// No cell is squeezed below this share of its volume.
const LEAST_VOLUME: f64 = 0.4;
/// The cosine of the widest angle between a facet and the place on the surface that it stands for.
const WIDEST_TILT: f64 = 0.5;
/// Curved edges that come within this share of the volume are left on the surface.
const CURVED_VOLUME_TOLERANCE: f64 = 2e-3;

/// A place on a surface, and the outward normal there.
#[derive(Clone, Copy)]
pub struct Tangent {
    pub point: DVec3,
    pub normal: DVec3,
}

/// The shape that a mesh approximates.
pub trait TrueSurface: Sync {
    /// The place nearest to `point` that faces about the same way as `normal`, if one is within `reach`.
    fn nearest(&self, point: DVec3, normal: DVec3, reach: f64) -> Option<Tangent>;

    /// The box that the mesh stays in.
    fn bounds(&self) -> Bounds;
}

/// Triangles that are wound outwards, as a true surface.
pub struct Facets {
    tree: Bvh,
    triangles: Vec<[DVec3; 3]>,
}

impl Facets {
    pub fn new(triangles: Vec<[DVec3; 3]>) -> Self {
        Self { tree: Bvh::new(&triangles), triangles }
    }
}

impl TrueSurface for Facets {
    fn nearest(&self, point: DVec3, normal: DVec3, reach: f64) -> Option<Tangent> {
        let agrees = |corners: &[DVec3; 3]| area_vector(*corners).normalize_or_zero().dot(normal) > WIDEST_TILT;
        let foot = self.tree.nearest_among(point, reach, &agrees)?;
        Some(Tangent { point: foot.point, normal: area_vector(self.triangles[foot.face as usize]).normalize() })
    }

    fn bounds(&self) -> Bounds {
        self.tree.bounds()
    }
}

struct Facet<'a> {
    corners: &'a [u32],
    normal: DVec3,
    measure: f64,
    reach: f64,
    is_exact: bool,
}

/// Facets, and the surface that they stand for.
pub struct Fit<'a> {
    facets: Vec<Facet<'a>>,
    truth: &'a dyn TrueSurface,
    tolerance: f64,
}

impl<'a> Fit<'a> {
    /// Each of `facets` is a triangle that is wound outwards, or in 2D an edge with the body on its left.
    pub fn new(mesh: &Mesh, facets: impl Iterator<Item = &'a [u32]>, truth: &'a dyn TrueSurface) -> Self {
        let tolerance = 2.0 * TOLERANCE * truth.bounds().size().max_element();
        let describe = |corners: &'a [u32]| {
            let points = || corners.iter().map(|&corner| mesh.points[corner as usize]);
            let [a, b, c] = [0, 1, corners.len() - 1].map(|k| mesh.points[corners[k] as usize]);
            let vector = if corners.len() == 2 { (b - a).cross(DVec3::Z) } else { area_vector([a, b, c]) / 2.0 };
            let (normal, measure) = vector.normalize_and_length();
            let reach = 0.5 * Bounds::of(points()).diagonal();
            let tangent = truth.nearest(points().sum::<DVec3>() / corners.len() as f64, normal, reach);
            let is_exact = tangent.is_none_or(|it| points().all(|at| it.normal.dot(at - it.point).abs() <= tolerance));
            Facet { corners, normal, measure, reach, is_exact }
        };
        Self { facets: facets.collect::<Vec<_>>().into_par_iter().map(describe).collect(), truth, tolerance }
    }

    /// Brings the mesh to the surface and to this `volume`, as far as no cell turns inside out.
    pub fn apply(&self, mesh: &mut Mesh, volume: f64, may_curve: bool) {
        if may_curve {
            self.curve(mesh);
        }
        let left = |mesh: &Mesh| volume - mesh.volume().unwrap_or(volume) - mesh.bulging_volume();
        let lost = left(mesh);
        if lost.abs() <= if may_curve { CURVED_VOLUME_TOLERANCE * volume } else { 0.0 } {
            return;
        }
        let (steps, rest) = (self.offsets(mesh), mesh.clone());
        let mut scale = 1.0;
        for _ in 0..4 {
            mesh.points = self.moved(&rest, &steps, scale);
            mesh.curved_edges.clone_from(&rest.curved_edges);
            mesh.limit_curvature();
            let left = left(mesh);
            if left.abs() < 1e-4 * volume {
                break;
            }
            // Bulges of both signs may cancel in the volume, which then says little about the scale.
            scale = (scale * lost / (lost - left)).clamp(0.5, 3.0);
        }
    }

    /// Puts the corners and the middles of the edges on the surface.
    fn curve(&self, mesh: &mut Mesh) {
        let project = |point: u32, facets: &[&Facet]| self.project(mesh.points[point as usize], facets);
        mesh.points = self.moved(mesh, &self.at_each(|corners| corners.iter().copied(), project), 1.0);
        let gaps = self.gaps(mesh);
        let inner = self.bulges_in_walls(mesh, |ends| gaps.binary_search_by_key(&ends, |gap| gap.0).is_err());
        mesh.curved_edges =
            gaps.into_iter().chain(inner).filter(|(_, bulge)| bulge.length() > self.tolerance).collect();
        mesh.limit_curvature();
    }

    /// The step of each corner along its normal that makes up for the gaps between its facets and the surface.
    fn offsets(&self, mesh: &Mesh) -> Vec<(u32, DVec3)> {
        let gaps = self.gaps(mesh);
        let gap = |ends| gaps.binary_search_by_key(&ends, |gap| gap.0).ok().map(|found| gaps[found].1);
        // The mean height of a parabola over a triangle is that at the middles of its edges, and over a line 2/3 of it.
        let height = |facet: &Facet| {
            edges(facet.corners).filter_map(gap).sum::<DVec3>().dot(facet.normal) * (4 - facet.corners.len()) as f64
                / 3.0
        };
        let step = |point: u32, facets: &[&Facet]| {
            // On the border of a flat face, it is that face's area that is kept.
            let of_flats = facets.iter().filter(|facet| facet.is_exact).flat_map(|facet| edges(facet.corners));
            let border: Vec<DVec3> = of_flats.filter(|ends| ends.contains(&point)).filter_map(gap).collect();
            if !border.is_empty() {
                return allowed(facets) * border.iter().sum::<DVec3>() * 2.0 / (3 * border.len()) as f64;
            }
            let (way, area) = (normal_sum(facets), facets.iter().map(|facet| facet.measure).sum::<f64>());
            let volume: f64 = facets.iter().map(|facet| facet.measure * height(facet)).sum();
            allowed(facets) * way * volume / way.length_squared().max(0.25 * area * area)
        };
        self.at_each(|corners| corners.iter().copied(), step)
    }

    /// An edge that runs slantwise through a thin wall has to bend with it, so its middle goes halfway between the sides.
    fn bulges_in_walls(&self, mesh: &Mesh, is_wanted: impl Fn([u32; 2]) -> bool) -> Vec<([u32; 2], DVec3)> {
        let mut normals = vec![DVec3::ZERO; mesh.points.len()];
        for (point, sum) in self.at_each(|corners| corners.iter().copied(), |_, facets| normal_sum(facets)) {
            normals[point as usize] = sum.normalize_or_zero();
        }
        let is_across = |&[a, b]: &[u32; 2]| normals[a as usize].dot(normals[b as usize]) < -WIDEST_TILT;
        let across: BTreeSet<[u32; 2]> =
            mesh.cells().flat_map(edges).filter(is_across).filter(|&ends| is_wanted(ends)).collect();
        let mut flats: BTreeMap<[u32; 2], Vec<&Facet>> = BTreeMap::new();
        for facet in self.facets.iter().filter(|facet| facet.is_exact) {
            edges(facet.corners)
                .filter(|ends| across.contains(ends))
                .for_each(|ends| flats.entry(ends).or_default().push(facet));
        }
        let bulge = |ends: [u32; 2]| {
            let [a, b] = ends.map(|end| mesh.points[end as usize]);
            let [first, second] =
                ends.map(|end| self.truth.nearest(a.midpoint(b), normals[end as usize], a.distance(b)));
            let (first, second) = (first?.point, second?.point);
            let bulge = allowed(flats.get(&ends).map_or(&[], Vec::as_slice)) * (first.midpoint(second) - a.midpoint(b));
            (first.distance(second) < 0.7 * a.distance(b)).then_some((ends, bulge))
        };
        across.into_par_iter().filter_map(bulge).collect()
    }

    /// The way from the middle of each edge to the surface.
    fn gaps(&self, mesh: &Mesh) -> Vec<([u32; 2], DVec3)> {
        let middle = |[a, b]: [u32; 2]| mesh.points[a as usize].midpoint(mesh.points[b as usize]) + mesh.bulge([a, b]);
        self.at_each(edges, |ends, facets| self.project(middle(ends), facets))
    }

    /// A vector for each corner or edge of the facets that are not exact, from all the facets that have it.
    fn at_each<Key: Ord + Copy + Send + Sync, Keys: Iterator<Item = Key>>(
        &self,
        keys: impl Fn(&'a [u32]) -> Keys,
        vector: impl Fn(Key, &[&Facet]) -> DVec3 + Sync,
    ) -> Vec<(Key, DVec3)> {
        let uses =
            self.facets.iter().enumerate().flat_map(|(index, facet)| keys(facet.corners).map(move |key| (key, index)));
        let uses = FacetUses::new(uses.collect());
        let inexact: Vec<_> =
            uses.by_facet().filter(|uses| uses.iter().any(|it| !self.facets[it.1].is_exact)).collect();
        let with_vector = |uses: &[(Key, usize)]| {
            (uses[0].0, vector(uses[0].0, &uses.iter().map(|it| &self.facets[it.1]).collect::<Vec<_>>()))
        };
        inexact.into_par_iter().map(with_vector).collect()
    }

    /// The way from a place to the surface. Going to each facet's side of it in turn ends on any crease between them.
    fn project(&self, from: DVec3, facets: &[&Facet]) -> DVec3 {
        let allowed = allowed(facets);
        let toward = |at: DVec3, facet: &&Facet| {
            let Some(Tangent { point, normal }) = self.truth.nearest(at, facet.normal, facet.reach) else { return at };
            let way = allowed * normal;
            at + way * normal.dot(point - at) / way.length_squared().max(0.25)
        };
        let Bounds { low, high } = self.truth.bounds();
        facets.iter().filter(|facet| !facet.is_exact).fold(from, toward).clamp(low, high) - from
    }

    /// The points after their steps. None goes more than halfway to a side of the surface's box, so a `side` selects the
    /// same ones. The steps of a cell that is squeezed are halved.
    fn moved(&self, mesh: &Mesh, steps: &[(u32, DVec3)], scale: f64) -> Vec<DVec3> {
        let Bounds { low, high } = self.truth.bounds();
        let mut moved = Mesh::new(mesh.points.clone(), mesh.kind, Vec::new());
        let mut shares = vec![0.0; mesh.points.len()];
        steps.iter().for_each(|&(point, _)| shares[point as usize] = 1.0);
        let cells: Vec<_> =
            mesh.cells().filter(|cell| cell.iter().any(|&point| shares[point as usize] > 0.0)).collect();
        loop {
            for (point, step) in steps.iter().map(|&(point, step)| (point as usize, step)) {
                let end = (mesh.points[point] + scale * step)
                    .clamp(low.midpoint(mesh.points[point]), high.midpoint(mesh.points[point]));
                moved.points[point] = mesh.points[point] + shares[point] * (end - mesh.points[point]);
            }
            let is_squeezed = |cell: &&&[u32]| moved.measure(cell) < LEAST_VOLUME * mesh.measure(cell);
            let mut squeezed: Vec<u32> =
                cells.iter().filter(is_squeezed).flat_map(|cell| cell.iter().copied()).collect();
            squeezed.retain(|&point| shares[point as usize] > 0.0);
            if squeezed.is_empty() {
                return moved.points;
            }
            squeezed.sort_unstable();
            squeezed.dedup();
            squeezed
                .into_iter()
                .for_each(|point| shares[point as usize] = (shares[point as usize] * 8.0).floor() / 16.0);
        }
    }
}

/// Of the facets that are not exact, each times its measure.
fn normal_sum(facets: &[&Facet]) -> DVec3 {
    facets.iter().filter(|facet| !facet.is_exact).map(|facet| facet.normal * facet.measure).sum()
}

/// The projection onto the moves that keep the exact ones among these facets in their planes.
fn allowed(facets: &[&Facet]) -> DMat3 {
    facets.iter().filter(|facet| facet.is_exact).fold(DMat3::IDENTITY, |allowed, facet| {
        let (way, length) = (allowed * facet.normal).normalize_and_length();
        if length > 1e-3 { allowed - outer(way, way) } else { allowed }
    })
}
