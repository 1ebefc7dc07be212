//! From values at the samples of cells to values at nodes.
//!
//! Each cell extends the plane through its samples to its nodes, and a node takes the mean of the cells around it, by
//! volume. Stress jumps between materials, so each has means of its own. A node between two shows the later region's.

use super::pressure::share_of_fit;
use super::snapshot::{CELLS_PER_TASK, Measure, Snapshot};
use super::tensor::{Symmetric, pressure, von_mises, with_pressure};
use crate::mesh::{MOST_NODES, Midpoints};
use glam::FloatExt;
use rayon::prelude::*;

/// The cells that are evaluated before they are summed, so that their values are still in the cache.
const CELLS_PER_PASS: usize = 8 * CELLS_PER_TASK;

/// What one cell makes of a quantity.
#[derive(Clone, Copy)]
pub(super) struct CellValues<const WIDTH: usize> {
    pub nodes: [u32; MOST_NODES],
    pub volume: f64,
    /// It is linear between these. A triangle has three.
    pub at_corners: [[f64; WIDTH]; 4],
}

/// Means at nodes, which are taken for one material after another.
pub(super) struct NodalMeans<const WIDTH: usize> {
    nodes: Vec<NodeSum<WIDTH>>,
    /// Counts the materials.
    round: u32,
}

#[derive(Clone, Copy)]
struct NodeSum<const WIDTH: usize> {
    sum: [f64; WIDTH],
    weight: f64,
    /// That of the last material that the node was in.
    round: u32,
}

impl<const WIDTH: usize> NodeSum<WIDTH> {
    const EMPTY: Self = Self { sum: [0.0; WIDTH], weight: 0.0, round: 0 };

    fn add(&mut self, value: [f64; WIDTH], weight: f64) {
        self.sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += weight * value);
        self.weight += weight;
    }

    fn mean(&self) -> [f64; WIDTH] {
        let scale = if self.weight > 0.0 { self.weight.recip() } else { 0.0 };
        self.sum.map(|sum| sum * scale)
    }
}

impl<const WIDTH: usize> NodalMeans<WIDTH> {
    pub fn new(node_count: usize) -> Self {
        Self { nodes: vec![NodeSum::EMPTY; node_count], round: 0 }
    }

    pub fn at(&self, node: u32) -> [f64; WIDTH] {
        self.nodes[node as usize].mean()
    }

    pub fn all(&self) -> impl Iterator<Item = [f64; WIDTH]> {
        self.nodes.iter().map(NodeSum::mean)
    }

    /// The cells that are added from now on replace the means at their nodes.
    pub fn next_material(&mut self) {
        self.round += 1;
    }

    /// To the `corners` of these cells, and to the middles of these `sides`.
    pub fn add(&mut self, cells: &[CellValues<WIDTH>], corners: usize, sides: &[[usize; 2]]) {
        let mut add = |node: u32, value, weight| {
            let node = &mut self.nodes[node as usize];
            if node.round != self.round {
                *node = NodeSum { round: self.round, ..NodeSum::EMPTY };
            }
            node.add(value, weight);
        };
        for CellValues { nodes, volume, at_corners } in cells.iter().filter(|cell| cell.is_finite()) {
            (0..corners).for_each(|corner| add(nodes[corner], at_corners[corner], *volume));
            for (&node, &[a, b]) in nodes[corners..].iter().zip(sides) {
                add(node, std::array::from_fn(|k| (at_corners[a][k] + at_corners[b][k]) / 2.0), *volume);
            }
        }
    }
}

impl NodalMeans<6> {
    fn set_pressure(&mut self, node: u32, pressure: f64) {
        let NodeSum { sum, weight, .. } = &mut self.nodes[node as usize];
        *sum = with_pressure(*sum, pressure * *weight);
    }
}

impl<const WIDTH: usize> CellValues<WIDTH> {
    pub fn is_finite(&self) -> bool {
        // Each corner has a part of every sample.
        self.at_corners[0].iter().all(|value| value.is_finite())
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

    /// Replaces the `means` at the nodes of these cells of one material, or at their corners if it has room for no more.
    fn average<const WIDTH: usize>(
        &self,
        cells: &[usize],
        measure: &impl Measure<WIDTH>,
        means: &mut NodalMeans<WIDTH>,
    ) {
        let corners = self.model.dimension() + 1;
        let sides = if means.nodes.len() > self.model.mesh.points.len() { Midpoints::sides(corners) } else { &[] };
        means.next_material();
        cells.chunks(CELLS_PER_PASS).for_each(|some| means.add(&self.cell_values(some, measure), corners, sides));
    }

    /// At every node.
    pub fn recover<const WIDTH: usize>(&self, measure: &impl Measure<WIDTH>) -> NodalMeans<WIDTH> {
        let mut means = NodalMeans::new(self.u.len());
        for cells in self.by_material(0..self.model.mesh.cell_count()) {
            self.average(&cells, measure, &mut means);
        }
        means
    }

    /// Cauchy's, at every node. In the middle of an edge the pressure is the mean of the ends, since the few cells there
    /// do not cancel its noise.
    pub fn nodal_stress(&self) -> NodalMeans<6> {
        let mut means = NodalMeans::new(self.u.len());
        let edges = self.model.element.midpoints().map_or(&[][..], |midpoints| &midpoints.edges);
        for cells in self.by_material(0..self.model.mesh.cell_count()) {
            self.average_stress(&cells, &mut means);
            for (middle, ends) in (self.model.mesh.points.len() as u32..).zip(edges) {
                if means.nodes[middle as usize].round == means.round {
                    let [first, second] = ends.map(|end| pressure(&means.at(end)));
                    means.set_pressure(middle, first.midpoint(second));
                }
            }
        }
        means
    }

    fn average_stress(&self, cells: &[usize], means: &mut NodalMeans<6>) {
        self.average(cells, &self.stress(), means);
        let share = cells.first().map_or(0.0, |&cell| share_of_fit(self.material_of(cell).at_small_strain()));
        if share > 0.0 && self.model.samples() > 1 {
            for (corner, fitted) in self.fitted_pressures(cells) {
                means.set_pressure(corner, pressure(&means.at(corner)).lerp(fitted, share));
            }
        }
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
        self.average_stress(&cells, &mut means);
        let mut overall = NodeSum::<7>::EMPTY;
        for point in points {
            let stress = means.at(point);
            let both = std::array::from_fn(|k| stress.get(k).copied().unwrap_or_else(|| von_mises(&stress)));
            overall.add(both, means.nodes[point as usize].weight);
        }
        let [stress @ .., von_mises] = overall.mean();
        (stress, von_mises)
    }
}
