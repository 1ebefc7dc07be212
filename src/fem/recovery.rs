//! From values at the samples of cells to values at nodes.
//!
//! Each cell extends the plane through its samples to its nodes, and a node takes the mean of the cells around it, by
//! volume. Stress jumps between materials, so each has means of its own. A node between two shows the later region's.

use super::snapshot::{Measure, Snapshot};
use super::tensor::{Symmetric, pressure, von_mises, with_pressure};
use crate::mesh::{MOST_NODES, Midpoints};
use rayon::prelude::*;

/// The fewest cells that a thread takes.
pub(super) const CELLS_PER_TASK: usize = 512;

/// What one cell makes of a quantity.
#[derive(Clone, Copy)]
pub(super) struct CellValues<const WIDTH: usize> {
    pub nodes: [u32; MOST_NODES],
    pub volume: f64,
    /// It is linear between these. A triangle has three.
    pub at_corners: [[f64; WIDTH]; 4],
}

/// For each node, a weighted sum and the sum of the weights.
pub(super) struct NodalMeans<const WIDTH: usize>(Vec<([f64; WIDTH], f64)>);

impl<const WIDTH: usize> NodalMeans<WIDTH> {
    pub fn new(node_count: usize) -> Self {
        Self(vec![([0.0; WIDTH], 0.0); node_count])
    }

    pub fn at(&self, node: u32) -> [f64; WIDTH] {
        let (sum, weight) = self.0[node as usize];
        sum.map(|sum| if weight > 0.0 { sum / weight } else { 0.0 })
    }

    pub fn all(&self) -> impl Iterator<Item = [f64; WIDTH]> {
        (0..self.0.len() as u32).map(|node| self.at(node))
    }

    fn add(&mut self, node: u32, value: [f64; WIDTH], weight: f64) {
        let (sum, total) = &mut self.0[node as usize];
        sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += weight * value);
        *total += weight;
    }

    /// Replaces the means at the nodes of these cells, which have so many `corners` and these `sides` with a node.
    pub fn average(&mut self, cells: &[CellValues<WIDTH>], corners: usize, sides: &[[usize; 2]]) {
        for &node in cells.iter().flat_map(|cell| &cell.nodes[..corners + sides.len()]) {
            self.0[node as usize] = ([0.0; WIDTH], 0.0);
        }
        for CellValues { nodes, volume, at_corners } in cells.iter().filter(|cell| cell.is_finite()) {
            (0..corners).for_each(|corner| self.add(nodes[corner], at_corners[corner], *volume));
            for (&node, &[a, b]) in nodes[corners..].iter().zip(sides) {
                self.add(node, std::array::from_fn(|k| (at_corners[a][k] + at_corners[b][k]) / 2.0), *volume);
            }
        }
    }
}

impl<const WIDTH: usize> CellValues<WIDTH> {
    pub fn is_finite(&self) -> bool {
        self.at_corners.as_flattened().iter().sum::<f64>().is_finite()
    }
}

impl Snapshot {
    /// These cells, in one list for each material, in the order of the regions. Regions of one energy go together.
    pub fn by_material(&self, cells: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let materials: Vec<_> = self.model.regions.materials(&self.material).collect();
        let first_alike = |(region, own)| materials.iter().position(|other| other.same_energy(own)).unwrap_or(region);
        let homes: Vec<usize> = materials.iter().copied().enumerate().map(first_alike).collect();
        let mut lists = vec![Vec::new(); materials.len()];
        cells.for_each(|cell| lists[homes[self.model.regions.of_cell(cell) as usize]].push(cell));
        lists.retain(|list| !list.is_empty());
        lists
    }

    pub fn cell_values<const WIDTH: usize>(
        &self,
        cells: &[usize],
        measure: &impl Measure<WIDTH>,
    ) -> Vec<CellValues<WIDTH>> {
        let extrapolation = self.model.element.extrapolation(self.model.dimension() + 1);
        let of_cell = |&index: &usize| {
            let shape = self.model.cell_shape(index);
            let mut samples = [[0.0; WIDTH]; 4];
            for (slot, place) in samples.iter_mut().zip(shape.samples()) {
                *slot = measure(index, &shape.displacement_gradient(&place, &self.u));
            }
            let at_corners = std::array::from_fn(|corner| match &extrapolation {
                Some(weights) => std::array::from_fn(|k| (0..4).map(|q| weights[corner][q] * samples[q][k]).sum()),
                None => samples[0],
            });
            CellValues { nodes: shape.nodes, volume: shape.volume(), at_corners }
        };
        cells.par_iter().with_min_len(CELLS_PER_TASK).map(of_cell).collect()
    }

    /// The sides of a cell that have a node in their middle.
    fn sides_with_nodes(&self) -> &'static [[usize; 2]] {
        let corners = self.model.dimension() + 1;
        &Midpoints::sides(corners)[..self.model.element.node_count(corners) - corners]
    }

    /// At every node. `finish` gets the means after each material, with that material's cells.
    fn recover_with<const WIDTH: usize>(
        &self,
        measure: &impl Measure<WIDTH>,
        finish: impl Fn(&mut NodalMeans<WIDTH>, &[CellValues<WIDTH>]),
    ) -> NodalMeans<WIDTH> {
        let mut means = NodalMeans::new(self.u.len());
        for cells in self.by_material(0..self.model.mesh.cell_count()) {
            let values = self.cell_values(&cells, measure);
            means.average(&values, self.model.dimension() + 1, self.sides_with_nodes());
            finish(&mut means, &values);
        }
        means
    }

    pub fn recover<const WIDTH: usize>(&self, measure: &impl Measure<WIDTH>) -> NodalMeans<WIDTH> {
        self.recover_with(measure, |_, _| ())
    }

    /// Cauchy's. Near Poisson's ratio 0.5, a cell's pressure is a small change of volume times a huge modulus. Its noise
    /// cancels among the many cells around a corner but not the few around an edge, so it is linear between corners.
    pub fn nodal_stress(&self) -> NodalMeans<6> {
        let corners = self.model.dimension() + 1;
        let smooth_pressure = |means: &mut NodalMeans<6>, cells: &[CellValues<6>]| {
            let mut is_done = vec![false; self.u.len()];
            for CellValues { nodes, .. } in cells {
                for (&middle, ends) in nodes[corners..].iter().zip(self.sides_with_nodes()) {
                    if !std::mem::replace(&mut is_done[middle as usize], true) {
                        let [first, second] = ends.map(|end| pressure(&means.at(nodes[end])));
                        means.0[middle as usize] = (with_pressure(means.at(middle), first.midpoint(second)), 1.0);
                    }
                }
            }
        };
        self.recover_with(&self.stress(), smooth_pressure)
    }

    /// The means of the nodal stress and of its von Mises value over these points, by the volume around each. They are
    /// those of one material: the one that has most of the points, or of several the latest.
    pub fn stress_at(&self, points: &[u32]) -> (Symmetric, f64) {
        let mesh = &self.model.mesh;
        let mut is_chosen = vec![false; mesh.points.len()];
        points.iter().for_each(|&point| is_chosen[point as usize] = true);
        let chosen_in = |index: usize| mesh.cell(index).iter().copied().filter(|&point| is_chosen[point as usize]);
        let with_points = |cells: Vec<usize>| {
            let mut points: Vec<u32> = cells.iter().flat_map(|&cell| chosen_in(cell)).collect();
            points.sort_unstable();
            points.dedup();
            (points, cells)
        };
        let touched = self.by_material((0..mesh.cell_count()).filter(|&cell| chosen_in(cell).next().is_some()));
        let most = touched.into_iter().map(with_points).max_by_key(|(points, _)| points.len());
        let (points, cells) = most.unwrap_or_default();
        let mut means = NodalMeans::new(mesh.points.len());
        means.average(&self.cell_values(&cells, &self.stress()), self.model.dimension() + 1, &[]);
        let mut overall = NodalMeans::<7>::new(1);
        for point in points {
            let stress = means.at(point);
            let both = std::array::from_fn(|k| stress.get(k).copied().unwrap_or_else(|| von_mises(&stress)));
            overall.add(0, both, means.0[point as usize].1);
        }
        let [stress @ .., von_mises] = overall.at(0);
        (stress, von_mises)
    }
}
