//! Removes the slivers of an overlay by edge collapses that keep the shape of every part and region.

use super::cell::{Cell, borders, measure, quality};
use super::overlay::Overlay;
use glam::DVec3;
use std::collections::HashMap;

/// A collapse may lower the worst quality around it only as far as this.
const GOOD: f64 = 0.2;
/// A cell of less quality than this is flat or inverted.
const FLAT: f64 = 1e-10;
/// The share of the volume around a point that its collapse may sweep with the surface of a part or region.
const SWEPT: f64 = 1e-3;
/// A slave vertex may merge with a corner of the master feature that it lies on, within this share of its size.
const CLOSE: f64 = 0.15;

struct Patch<'a> {
    /// A cell that has collapsed has no corners.
    cells: Vec<Cell>,
    /// For each point of the overlay, the cells that have or had it.
    around: HashMap<u32, Vec<usize>>,
    overlay: &'a Overlay<'a>,
    points: &'a [DVec3],
}

/// The cells that are left, and what each collapsed point of the file was merged into. None if a cell stays inverted.
pub fn simplify(cells: Vec<Cell>, overlay: &Overlay, points: &[DVec3]) -> Option<(Vec<Cell>, HashMap<u32, u32>)> {
    let mut around: HashMap<u32, Vec<usize>> = overlay.parents().map(|(&point, _)| (point, Vec::new())).collect();
    for (index, cell) in cells.iter().enumerate() {
        for corner in &cell.corners {
            if let Some(list) = around.get_mut(corner) {
                list.push(index);
            }
        }
    }
    let mut pending: Vec<u32> = around.keys().copied().collect();
    let mut patch = Patch { cells, around, overlay, points };
    let mut merged_into = HashMap::new();
    while !pending.is_empty() {
        pending.sort_unstable();
        pending.dedup();
        let mut by_quality: Vec<_> = pending.drain(..).map(|point| (patch.worst(point, point), point)).collect();
        by_quality.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, point) in by_quality {
            let Some(target) = patch.target(point) else { continue };
            pending.extend(patch.neighbours(point).into_iter().filter(|other| patch.around.contains_key(other)));
            patch.collapse(point, target);
            merged_into.extend((point < overlay.first_added).then_some((point, target)));
        }
    }
    let mut cells = patch.cells;
    cells.retain(|cell| !cell.corners.is_empty());
    let is_valid = |cell: &Cell| quality(&cell.corners, |corner| points[corner as usize]) > 0.0;
    cells.iter().all(is_valid).then_some((cells, merged_into))
}

impl Patch<'_> {
    fn star(&self, point: u32) -> impl Iterator<Item = &Cell> {
        self.around[&point].iter().map(|&cell| &self.cells[cell]).filter(move |cell| cell.corners.contains(&point))
    }

    fn neighbours(&self, point: u32) -> Vec<u32> {
        let mut others: Vec<u32> = self.star(point).flat_map(|cell| &cell.corners).copied().collect();
        others.sort_unstable();
        others.dedup();
        others.retain(|&other| other != point);
        others
    }

    /// The least quality around a point once it has collapsed into `target`, which may be itself.
    fn worst(&self, point: u32, target: u32) -> f64 {
        let place = |corner: u32| self.points[if corner == point { target } else { corner } as usize];
        let left = self.star(point).filter(|cell| target == point || !cell.corners.contains(&target));
        left.map(|cell| quality(&cell.corners, place)).fold(f64::INFINITY, f64::min)
    }

    /// The neighbour that it is best collapsed into, if any.
    fn target(&self, point: u32) -> Option<u32> {
        let worst = self.worst(point, point);
        let place = |point: u32| self.points[point as usize];
        // An inverted cell must go, whatever that does to the shape.
        let is_tangled = worst < FLAT;
        let mut targets = self.neighbours(point);
        if point < self.overlay.first_added && !is_tangled {
            let feature = &self.overlay.on_master[&point];
            let size =
                |corner: u32| feature.iter().map(|&other| place(other).distance(place(corner))).fold(0.0, f64::max);
            targets.retain(|&target| {
                feature.contains(&target) && place(point).distance(place(target)) < CLOSE * size(target)
            });
        }
        if targets.is_empty() {
            return None;
        }
        let mut surface = borders(self.star(point), |label| label);
        surface.retain(|facet| facet.0.contains(&point));
        let volume: f64 = self.star(point).map(|cell| measure(&cell.corners, place).abs()).sum();
        let swept = |target: u32| {
            let cone = |facet: &[u32]| measure(&[&[target], facet].concat(), place).abs();
            surface.iter().map(|facet| cone(&facet.0)).sum::<f64>() / volume
        };
        let scored = targets.into_iter().map(|target| (swept(target), target));
        let allowed = scored.filter(|&(swept, _)| is_tangled || swept <= SWEPT);
        let valid = allowed.map(|(swept, target)| (swept.max(SWEPT), self.worst(point, target), target));
        let valid = valid.filter(|&(_, quality, _)| quality.is_finite() && quality >= worst.clamp(FLAT, GOOD));
        valid.min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1))).map(|best| best.2)
    }

    fn collapse(&mut self, point: u32, target: u32) {
        for index in self.around.insert(point, Vec::new()).unwrap_or_default() {
            let corners = &mut self.cells[index].corners;
            if corners.contains(&target) {
                corners.clear();
            } else if let Some(corner) = corners.iter_mut().find(|corner| **corner == point) {
                *corner = target;
                if let Some(list) = self.around.get_mut(&target) {
                    list.push(index);
                }
            }
        }
    }
}
