//! The points that a size puts on a surface's creases and inside its patches.

use super::graded_lattice::{Sounding, TRIANGULAR, graded_lattice};
use super::patches::{Patch, Patches};
use super::planar::{plane_axes, polygon};
use super::surface::Surface;
use super::unit_box::TOLERANCE;
use crate::mesh::{Bounds, Bvh};
use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

/// The wanted length of edges.
#[derive(Clone, Copy)]
pub struct Size<'a> {
    pub spacing: f64,
    /// Where this is less than the spacing, it takes its place.
    pub limit: &'a (dyn Fn(DVec3) -> f64 + Sync),
}

impl Size<'_> {
    fn at(&self, point: DVec3) -> f64 {
        (self.limit)(point).min(self.spacing).max(self.spacing / 4096.0)
    }

    /// The size grows with the distance from the nearest edge of the boundary, if that is a short one.
    pub fn sounding(&self, point: DVec3, distance_to_boundary: f64, edge: f64) -> Sounding {
        Sounding { distance_to_boundary, size: self.at(point).min(2.0 * edge + distance_to_boundary) }
    }
}

/// How a point may move without changing the shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Freedom {
    Fixed,
    Along(DVec3),
    /// In the plane with this normal.
    Across(DVec3),
    Free,
}

impl Freedom {
    /// The part of a move that is allowed.
    pub fn project(self, step: DVec3) -> DVec3 {
        match self {
            Self::Fixed => DVec3::ZERO,
            Self::Along(direction) => step.project_onto_normalized(direction),
            Self::Across(normal) => step.reject_from_normalized(normal),
            Self::Free => step,
        }
    }
}

/// A patch with its border divided.
pub struct Polygon {
    pub border: Vec<[u32; 2]>,
    pub inner: Vec<u32>,
}

pub struct Sampling {
    pub points: Vec<DVec3>,
    pub freedoms: Vec<Freedom>,
    /// One for each patch.
    pub polygons: Vec<Polygon>,
}

impl Sampling {
    /// `tree` has the surface's faces. With none, only the borders of patches that are not labelled flat are divided.
    pub fn new(surface: &Surface, patches: &Patches, tree: Option<&Bvh>, size: Size) -> Self {
        let mut is_divided = vec![tree.is_some(); patches.creases.len()];
        for patch in patches.list.iter().filter(|patch| tree.is_none() && patch.label.flat.is_none()) {
            let is_long = |ends: &&[u32; 2]| {
                surface.points[ends[0] as usize].distance(surface.points[ends[1] as usize]) > size.spacing
            };
            patch.border.iter().filter(is_long).for_each(|&ends| is_divided[patches.crease(ends)] = true);
        }
        let mut own = Self { points: Vec::new(), freedoms: Vec::new(), polygons: Vec::new() };
        let mut corners = vec![None; surface.points.len()];
        let mut chains = Vec::with_capacity(patches.creases.len());
        for (&ends, is_divided) in patches.creases.iter().zip(is_divided) {
            let [first, last] = ends.map(|end| {
                *corners[end as usize].get_or_insert_with(|| own.add(surface.points[end as usize], Freedom::Fixed))
            });
            let [a, b] = surface.at(ends);
            let between = if is_divided { divide(a, b, size) } else { Vec::new() };
            let between = between.into_iter().map(|at| own.add(at, Freedom::Along((b - a).normalize())));
            chains.push([first].into_iter().chain(between).chain([last]).collect::<SmallVec<[u32; 4]>>());
        }
        let fill = |(index, patch): (usize, &Patch)| {
            let pieces = |&[a, b]: &[u32; 2]| {
                chains[patches.crease([a, b])]
                    .windows(2)
                    .map(move |pair| [pair[usize::from(a > b)], pair[usize::from(a < b)]])
            };
            let border: Vec<[u32; 2]> = patch.border.iter().flat_map(pieces).collect();
            let Some(tree) = tree else { return (border, Vec::new()) };
            let contains = |point: DVec3| {
                let foot = tree.nearest_among(point, 2.0 * TOLERANCE, &|_| true);
                foot.is_some_and(|foot| patches.of_face[foot.face as usize] as usize == index)
            };
            let inner = inner_points(&own.points, patch, &border, size, contains);
            (border, inner)
        };
        let filled: Vec<_> = patches.list.par_iter().enumerate().map(fill).collect();
        for ((border, inner), patch) in filled.into_iter().zip(&patches.list) {
            let inner = inner.into_iter().map(|at| own.add(at, Freedom::Across(patch.normal))).collect();
            own.polygons.push(Polygon { border, inner });
        }
        own
    }

    pub fn add(&mut self, point: DVec3, freedom: Freedom) -> u32 {
        self.points.push(point);
        self.freedoms.push(freedom);
        self.points.len() as u32 - 1
    }

    /// By Euler's formula, for polygons with no holes.
    pub fn triangle_count(&self) -> usize {
        self.polygons.iter().map(|polygon| (polygon.border.len() + 2 * polygon.inner.len()).saturating_sub(2)).sum()
    }
}

/// The surface of the triangles of these polygons, one for each patch. `None` if a border crosses itself.
pub fn triangulate(source: &Surface, patches: &Patches, points: Vec<DVec3>, polygons: &[Polygon]) -> Option<Surface> {
    let cover = |(patch, Polygon { border, inner }): (&Patch, &Polygon)| polygon(&points, patch.normal, border, inner);
    let covers: Vec<_> = patches.list.par_iter().zip(polygons).map(cover).collect::<Option<_>>()?;
    let labels = patches.list.iter().zip(&covers).flat_map(|(patch, faces)| vec![patch.label; faces.len()]).collect();
    Some(Surface { points, faces: covers.concat(), labels, group_sets: source.group_sets.clone() })
}

/// The points that cut a segment into parts of equal length as measured in sizes.
fn divide(a: DVec3, b: DVec3, size: Size) -> Vec<DVec3> {
    let length = a.distance(b);
    // Each is a share of the segment, and the integral of 1 / size up to there.
    let mut marks = vec![(0.0, 0.0)];
    while let Some(&(share, sum)) = marks.last().filter(|mark| mark.0 < 1.0) {
        let next = f64::min(share + 0.5 * size.at(a.lerp(b, share)) / length, 1.0);
        marks.push((next, sum + (next - share) * length / size.at(a.lerp(b, share.midpoint(next)))));
    }
    let total = marks[marks.len() - 1].1;
    let parts = (total + 0.6) as usize;
    let cut = |part: usize| {
        let wanted = total * part as f64 / parts as f64;
        let after = marks.partition_point(|mark| mark.1 < wanted);
        let [(from, low), (to, high)] = [marks[after - 1], marks[after]];
        a.lerp(b, from + (to - from) * (wanted - low) / (high - low))
    };
    (1..parts).map(cut).collect()
}

fn inner_points(
    points: &[DVec3],
    patch: &Patch,
    border: &[[u32; 2]],
    size: Size,
    contains: impl Fn(DVec3) -> bool + Sync,
) -> Vec<DVec3> {
    // A point inside a polygon of so few edges would be nearer to them than they are long.
    if border.len() < 6 {
        return Vec::new();
    }
    let axes = plane_axes(patch.normal);
    let level = patch.origin.dot(patch.normal);
    let to_space = |place: DVec3| axes * place.with_z(level);
    let to_plane = |point: u32| (axes.transpose() * points[point as usize]).with_z(0.0);
    let edges: Vec<[DVec3; 3]> = border.iter().map(|&[a, b]| [a, b, b].map(to_plane)).collect();
    let tree = Bvh::new(&edges);
    let sound = |place: DVec3| {
        let foot = tree.nearest(place);
        let [a, b, _] = edges[foot.face as usize];
        size.sounding(to_space(place), foot.distance, a.distance(b))
    };
    let bounds = Bounds::of(edges.iter().map(|edge| edge[0]));
    let places = graded_lattice(TRIANGULAR, size.spacing, bounds, sound, |place| contains(to_space(place)));
    places.into_iter().map(to_space).collect()
}
