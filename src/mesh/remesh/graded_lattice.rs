//! Points that fill a region evenly at a size that varies: the corners and centres of a quadtree's or an octree's cells.
//!
//! At one size they are a triangular lattice in 2D and a body-centred cubic one in 3D, whose Delaunay cells are
//! nearly regular. The lattice passes through the origin, so the two sides of a thin wall get points in the same places.

use crate::mesh::Bounds;
use glam::{DVec3, I64Vec3};
use rayon::prelude::*;

/// The sides of a cell, in spacings.
pub const TRIANGULAR: DVec3 = DVec3::new(1.0, 1.732_050_807_568_877_2, 0.0);
pub const BODY_CENTRED: DVec3 = DVec3::ONE;

/// A cell is halved if it is more than this many times the size that is wanted at its centre.
const TOO_LARGE: f64 = 1.35;
/// How often a cell of the spacing may be halved.
const MAX_DEPTH: u32 = 12;
/// Points keep this share of their cell's spacing from the boundary.
const MARGIN: f64 = 0.42;
/// Levels of fewer cells than this take one thread.
const PARALLEL_CELLS: usize = 128;

/// What a region is like at one place.
pub struct Sounding {
    pub distance_to_boundary: f64,
    pub size: f64,
}

/// `sound` and `contains` describe the region, which lies in `bounds`.
pub fn graded_lattice(
    cell: DVec3,
    spacing: f64,
    bounds: Bounds,
    sound: impl Fn(DVec3) -> Sounding + Sync,
    contains: impl Fn(DVec3) -> bool + Sync,
) -> Vec<DVec3> {
    // Whole-number coordinates count halves of the smallest cell.
    let step = spacing / f64::from(2u32 << MAX_DEPTH);
    let place = |at: I64Vec3| at.as_dvec3() * cell * step;
    let axes = cell.cmpgt(DVec3::ZERO);
    let ways = || (0..if axes.all() { 8 } else { 4 }).map(|k: i64| I64Vec3::new(k & 1, k >> 1 & 1, k >> 2));
    let diagonal = I64Vec3::select(axes, I64Vec3::ONE, I64Vec3::ZERO);
    let extent = bounds.low.abs().max(bounds.high.abs()).max_element();
    let mut side = (2i64 << MAX_DEPTH) * ((extent / spacing) as u64 + 1).next_power_of_two() as i64;
    let mut lows: Vec<I64Vec3> = ways().map(|way| (way - diagonal) * side).collect();
    let mut candidates = Vec::new();
    while !lows.is_empty() {
        let own_spacing = side as f64 * step;
        let is_split = |&low: &I64Vec3| {
            let own = Bounds { low: place(low), high: place(low + diagonal * side) };
            let Sounding { distance_to_boundary, size } = own.meets(bounds).then(|| sound(own.center()))?;
            (distance_to_boundary < own.diagonal() / 2.0 || contains(own.center()))
                .then_some(side > 2 && own_spacing > TOO_LARGE * size.min(spacing))
        };
        let verdicts: Vec<_> = lows.par_iter().with_min_len(PARALLEL_CELLS).map(is_split).collect();
        for (low, verdict) in std::mem::take(&mut lows).into_iter().zip(verdicts) {
            match verdict {
                Some(true) => lows.extend(ways().map(|way| low + way * side / 2)),
                Some(false) => {
                    let offsets = ways().map(|way| way * side).chain([diagonal * side / 2]);
                    candidates.extend(offsets.map(|offset| ((low + offset).to_array(), side)));
                }
                None => {}
            }
        }
        side /= 2;
    }
    candidates.sort_unstable();
    candidates.dedup_by_key(|(at, _)| *at);
    let keep = |(at, side): ([i64; 3], i64)| {
        let (point, margin) = (place(at.into()), MARGIN * side as f64 * step);
        let is_clear = bounds.grown(1e-9).contains(point) && sound(point).distance_to_boundary >= margin;
        (is_clear && contains(point)).then_some(point)
    };
    candidates.into_par_iter().with_min_len(PARALLEL_CELLS).filter_map(keep).collect()
}
