//! Joining the vertices that lie in one place.

use crate::mesh::{Bounds, Mesh};
use foldhash::fast::FixedState;
use glam::DVec3;
use std::collections::HashMap;

/// Vertices nearer than this share of the diagonal are one.
const TOLERANCE: f64 = 1e-7;

impl Mesh {
    /// Merges each point into an earlier one within the tolerance, and drops the cells that this flattens.
    pub fn weld(&mut self) {
        if self.merge_duplicates(&mut []) > 0 {
            self.drop_degenerate_cells();
            self.keep_used_points();
        }
    }

    /// Makes the cells, and `others` that are not cells yet, use the first point in each place. Counts the rest.
    pub(super) fn merge_duplicates(&mut self, others: &mut [Vec<u32>]) -> usize {
        let mut is_used = vec![false; self.points.len()];
        for &point in self.corners.iter().chain(others.iter().flatten()) {
            is_used[point as usize] = true;
        }
        let merged = first_duplicates(&self.points, &is_used);
        let count = (0..).zip(&merged).filter(|&(index, &duplicate)| index != duplicate).count();
        self.note("Vertices welded to another in the same place", count);
        for point in self.corners.iter_mut().chain(others.iter_mut().flatten()) {
            *point = merged[*point as usize];
        }
        self.renumber(|point| Some(merged[point as usize]));
        count
    }
}

/// For each point in use, the first within the tolerance of it.
pub fn first_duplicates(points: &[DVec3], is_used: &[bool]) -> Vec<u32> {
    let used = points.iter().zip(is_used).filter_map(|(&point, is_used)| is_used.then_some(point));
    first_within(points, is_used, TOLERANCE * Bounds::of(used).diagonal())
}

/// The same for a `tolerance` that is a distance.
pub fn first_within(points: &[DVec3], is_used: &[bool], tolerance: f64) -> Vec<u32> {
    let used = || (0..points.len() as u32).filter(|&index| is_used[index as usize]);
    let bounds = Bounds::of(used().map(|index| points[index as usize]));
    // Grid cells far wider than the tolerance let most points look into one cell only.
    let cell = |point: DVec3| ((point - bounds.low) / (16.0 * tolerance) + 0.5).floor().as_ivec3();
    let mut grid: HashMap<[i32; 3], Vec<u32>, FixedState> = HashMap::default();
    let mut merged: Vec<u32> = (0..points.len() as u32).collect();
    for index in used() {
        let point = points[index as usize];
        let (low, high) = (cell(point - tolerance), cell(point + tolerance));
        let cells =
            (low.x..=high.x).flat_map(|x| (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z])));
        let earlier = cells.filter_map(|cell| grid.get(&cell)).flatten().copied();
        match earlier.filter(|&other| points[other as usize].distance(point) <= tolerance).min() {
            Some(duplicate) => merged[index as usize] = duplicate,
            None => grid.entry(cell(point).to_array()).or_default().push(index),
        }
    }
    merged
}
