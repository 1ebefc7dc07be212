//! The points of a voxelised lattice's drawn surface, which meet the colliders in place of its own.
//!
//! Each moves with the eight corners of a cell and hands its force on to them by the same weights, so the force has the
//! torque that it has at the surface. Points share corners, so they keep the penalty law, with an anchor for friction.

use super::grid::Grid;
use crate::mesh::{Bvh, Mesh};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, Vec3};
use std::collections::BTreeMap;

/// A place within this many cells of a point of the grid is on it.
const ON_NODE: f64 = 1e-3;

/// Mirrors `SkinPoint` in `shaders/spring_skin.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct SkinPoint {
    /// The slot at which its cell starts.
    pub cell: u32,
    /// Along a, b and c, in edges of that cell. Where its own cell was left out, it lies outside this one.
    pub within: [f32; 3],
}

/// What a skin point keeps from step to step: the pull of its anchor spring, and then its packed side.
pub type Anchor = [f32; 4];

impl SkinPoint {
    /// Of each corner of its cell.
    #[inline]
    pub fn weights(&self) -> [f32; 8] {
        let [a, b, c] = self.within.map(|share| [1.0 - share, share]);
        std::array::from_fn(|corner| a[corner >> 2] * b[corner >> 1 & 1] * c[corner & 1])
    }

    /// In own axes and units.
    pub fn rest(&self, grid: &Grid) -> DVec3 {
        grid.rest(self.cell as usize) + Vec3::from(self.within).as_dvec3() * grid.spacing
    }
}

/// In order of cell: the place on `shape` that is nearest to each of the `outer` points, and of the `drawn` points in each
/// cell that was left out, the one that stands out furthest. There are none if all those are points of the grid.
pub fn find(grid: &Grid, fills: &[f32], shape: &Mesh, outer: &[DVec3], drawn: &[DVec3]) -> Vec<SkinPoint> {
    let in_cells = |point: DVec3| grid.in_own(point - grid.origin) / grid.spacing;
    let tree = Bvh::new(&shape.triangles());
    let mut places: Vec<DVec3> = outer.iter().map(|&point| in_cells(tree.nearest(point).point)).collect();
    let mut tips = BTreeMap::new();
    for place in drawn.iter().map(|&point| in_cells(point)) {
        if let Some((_, gap)) = host(grid, fills, place).filter(|(_, gap)| *gap > ON_NODE) {
            let tip = tips.entry(place.floor().as_ivec3().to_array()).or_insert((gap, place));
            *tip = if gap > tip.0 { (gap, place) } else { *tip };
        }
    }
    places.extend(tips.into_values().map(|(_, place)| place));
    if places.iter().all(|place| place.abs_diff_eq(place.round(), ON_NODE)) {
        return Vec::new();
    }
    let mut points: Vec<SkinPoint> = places.into_iter().filter_map(|place| Some(host(grid, fills, place)?.0)).collect();
    points.sort_by_key(|point| point.cell);
    points
}

/// A place in the nearest cell that was kept, and how far outside that it is, if there is one beside it.
fn host(grid: &Grid, fills: &[f32], place: DVec3) -> Option<(SkinPoint, f64)> {
    let counts = IVec3::from(grid.counts.map(|count| count as i32));
    let around = (0..27).map(|k| place.floor().as_ivec3() + IVec3::new(k / 9, k / 3 % 3, k % 3) - 1);
    let in_cell = |start: IVec3| {
        let cell = ((start.x * counts.y + start.y) * counts.z + start.z) as usize;
        let within = place - start.as_dvec3();
        let point = SkinPoint { cell: cell as u32, within: within.as_vec3().to_array() };
        (fills[cell] > 0.0).then(|| (point, within.distance(within.clamp(DVec3::ZERO, DVec3::ONE))))
    };
    let cells = around.filter(|start| start.min_element() >= 0 && start.cmplt(counts).all());
    cells.filter_map(in_cell).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// For each point, the most that it is accelerated by a unit force on every one of them. A corner's mass is split
/// among the points that share it (Tonge et al. 2012), so this bounds the step as one point's inverse mass would.
pub fn mobilities(grid: &Grid, points: &[SkinPoint], inverse_mass: impl Fn(usize) -> f32) -> Vec<f32> {
    let corners = |point: &SkinPoint| {
        let cell = point.cell as usize;
        (0..8).map(move |corner| cell + grid.offset(corner)).zip(point.weights().map(f32::abs))
    };
    let mut crowding = BTreeMap::new();
    points.iter().flat_map(corners).for_each(|(slot, weight)| *crowding.entry(slot).or_insert(0.0) += weight);
    let of_corner = |(slot, weight): (usize, f32)| weight * crowding[&slot] * inverse_mass(slot);
    points.iter().map(|point| corners(point).map(of_corner).sum()).collect()
}
