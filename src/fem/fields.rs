//! A displacement as a frame shows it: stresses and strains are worked out when they are asked for.

use super::model::Model;
use super::quadratic::{node_table, rule, sample_place, slope};
use crate::frame::{ElementReading, Field, FieldInfo, Location, Skin, State};
use crate::linalg::mat3::{Mat3, matrix};
use crate::material::Material;
use crate::material::strain::twice_green;
use crate::mesh::{Mesh, Midpoints};
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

const fn on_cells(name: &'static str, label: &'static str, unit: &'static str, width: usize) -> FieldInfo {
    FieldInfo::new(name, label, unit, Location::Cells, width)
}

/// The last is there only for a body with regions.
pub const FIELDS: &[FieldInfo] = &[
    FieldInfo::DISPLACEMENT,
    on_cells("von_mises", "Von Mises stress", "Pa", 1),
    on_cells("stress", "Cauchy stress", "Pa", 9),
    on_cells("green_strain", "Green strain", "", 9),
    on_cells("small_strain", "Small strain", "", 9),
    on_cells("energy_density", "Energy density", "J/m³", 1),
    FieldInfo { neutral: 1.0, is_signed: true, ..on_cells("volume_ratio", "Volume ratio J", "", 1) },
    on_cells("region", "Region", "", 1),
];

pub(super) struct FemState {
    pub model: Arc<Model>,
    pub material: Material,
    /// By node.
    pub u: Vec<DVec3>,
}

/// A quantity at one place, from the region there and F - I.
pub(super) trait Measure<const WIDTH: usize>: Fn(u8, &Mat3<f64>) -> [f64; WIDTH] + Sync {}
impl<const WIDTH: usize, F: Fn(u8, &Mat3<f64>) -> [f64; WIDTH] + Sync> Measure<WIDTH> for F {}

fn flat(tensor: Mat3<f64>) -> [f64; 9] {
    bytemuck::cast(tensor.0)
}

pub(super) fn von_mises(stress: Mat3<f64>) -> f64 {
    (1.5 * stress.plus_diagonal(-stress.trace() / 3.0).norm_squared()).sqrt()
}

fn von_mises_of_flat(stress: [f64; 9]) -> [f64; 1] {
    [von_mises(Mat3(bytemuck::cast(stress)))]
}

pub(super) fn small_strain(g: &Mat3<f64>) -> Mat3<f64> {
    matrix!(i, j => (g[i][j] + g[j][i]) / 2.0)
}

pub(super) fn green_strain(g: &Mat3<f64>) -> Mat3<f64> {
    let twice = twice_green(g);
    matrix!(i, j => twice[i][j] / 2.0)
}

impl FemState {
    /// Of a point of the mesh, or a midpoint.
    pub fn displacement(&self, point: u32) -> DVec3 {
        self.u[self.model.node_of[point as usize]]
    }

    /// F - I in a cell, as a function of the barycentric coordinates.
    pub fn displacement_gradient(&self, cell: &[u32]) -> impl Fn([f64; 4]) -> Mat3<f64> {
        let (count, gradients) = (cell.len(), self.model.slopes(cell).0);
        let nodes = self.model.midpoints.as_ref().map(|midpoints| (midpoints.nodes(cell), node_table(count)));
        move |place| {
            let moves = [0, 1, 2, count - 1].map(|i| match &nodes {
                None => self.displacement(cell[i]),
                Some((nodes, table)) => {
                    (0..count).map(|j| self.displacement(nodes[table[i][j]]) * slope(i, j, place[j])).sum()
                }
            });
            matrix!(i, j => (1..4).map(|corner| (moves[corner] - moves[0])[i] * gradients[corner][j]).sum())
        }
    }

    /// The energy density and the Cauchy stress, P F^T / J. The linear energy does not tell it from P.
    pub fn response(&self, region: u8, g: &Mat3<f64>) -> (f64, Mat3<f64>) {
        let material = self.model.material(&self.material, region);
        let (energy, piola) = material.evaluate(g, self.model.dimension() == 2);
        if material.model.is_quadratic() {
            return (energy, piola);
        }
        let (kirchhoff, j) = (piola.times_transposed(&g.plus_identity()), 1.0 + g.volume_change());
        (energy, matrix!(row, column => kirchhoff[row][column] / j))
    }

    fn stress(&self) -> impl Measure<9> {
        |region, g: &Mat3<f64>| flat(self.response(region, g).1)
    }

    /// At each place in a cell where the solver evaluates the energy.
    fn at_samples<const WIDTH: usize>(
        &self,
        index: usize,
        measure: &impl Measure<WIDTH>,
    ) -> impl Iterator<Item = [f64; WIDTH]> {
        let (cell, region) = (self.model.mesh.cell(index), self.model.region_of(index));
        let g = self.displacement_gradient(cell);
        (0..self.model.samples()).map(move |sample| measure(region, &g(sample_place(cell.len(), sample))))
    }

    pub fn mean_over_cell<const WIDTH: usize>(&self, index: usize, measure: &impl Measure<WIDTH>) -> [f64; WIDTH] {
        let sum = self.at_samples(index, measure).reduce(|sum, term| std::array::from_fn(|k| sum[k] + term[k]));
        sum.expect("a cell has a sample").map(|sum| sum / self.model.samples() as f64)
    }

    /// At the nodes of quadratic elements: each of these cells extends the plane through its samples to its own nodes,
    /// which take the mean by volume.
    fn recover<const WIDTH: usize>(
        &self,
        midpoints: &Midpoints,
        cells: Vec<usize>,
        measure: &impl Measure<WIDTH>,
    ) -> Vec<[f64; WIDTH]> {
        let (mesh, count) = (&self.model.mesh, self.model.samples());
        let (near, far) = rule(count);
        let at_corners = |&index: &usize| {
            let mut samples = [[0.0; WIDTH]; 4];
            samples.iter_mut().zip(self.at_samples(index, measure)).for_each(|(slot, value)| *slot = value);
            let sum = |k: usize| samples.iter().map(|sample| sample[k]).sum::<f64>();
            samples.map(|own| std::array::from_fn(|k| (own[k] - far * sum(k)) / (near - far)))
        };
        let values: Vec<[[f64; WIDTH]; 4]> = cells.par_iter().with_min_len(256).map(at_corners).collect();
        let (mut sums, table) = (vec![([0.0; WIDTH], 0.0); self.u.len()], node_table(count));
        let is_finite = |corners: &[[f64; WIDTH]; 4]| corners.as_flattened().iter().all(|value| value.is_finite());
        for (&index, corners) in cells.iter().zip(values).filter(|(_, corners)| is_finite(corners)) {
            let (nodes, volume) = (midpoints.nodes(mesh.cell(index)), mesh.measure(mesh.cell(index)));
            for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let (sum, weight) = &mut sums[nodes[table[i][j]] as usize];
                (0..WIDTH).for_each(|k| sum[k] += volume * (corners[i][k] + corners[j][k]) / 2.0);
                *weight += volume;
            }
        }
        sums.into_iter().map(|(sum, weight)| sum.map(|sum| if weight > 0.0 { sum / weight } else { 0.0 })).collect()
    }

    /// `finish` of each cell's mean, or with `midpoints` of each node's recovered value.
    fn tabulate<const WIDTH: usize, const OUT: usize>(
        &self,
        midpoints: Option<&Midpoints>,
        measure: impl Measure<WIDTH>,
        finish: impl Fn([f64; WIDTH]) -> [f64; OUT] + Sync,
    ) -> Field {
        let cells = 0..self.model.mesh.cell_count();
        let of_cell = |index| finish(self.mean_over_cell(index, &measure));
        match midpoints {
            Some(midpoints) => {
                self.recover(midpoints, cells.collect(), &measure).into_iter().flat_map(finish).collect()
            }
            None => cells.into_par_iter().with_min_len(2048).map(of_cell).collect::<Vec<_>>().into_flattened(),
        }
    }

    fn values(&self, index: usize, at: Option<&Midpoints>) -> Field {
        use std::convert::identity as same;
        match FIELDS[index].name {
            "von_mises" => self.tabulate(at, self.stress(), von_mises_of_flat),
            "stress" => self.tabulate(at, self.stress(), same),
            "small_strain" => self.tabulate(at, |_, g: &Mat3<f64>| flat(small_strain(g)), same),
            "green_strain" => self.tabulate(at, |_, g: &Mat3<f64>| flat(green_strain(g)), same),
            "energy_density" => self.tabulate(at, |region, g: &Mat3<f64>| [self.response(region, g).0], same),
            "volume_ratio" => self.tabulate(at, |_, g: &Mat3<f64>| [1.0 + g.volume_change()], same),
            "region" => self.tabulate(at, |region, _: &Mat3<f64>| [f64::from(region)], same),
            _ => self.model.node_of.iter().flat_map(|&node| self.u[node].to_array()).collect(),
        }
    }

    pub fn mean_displacement(&self, points: &[u32]) -> DVec3 {
        points.iter().map(|&point| self.displacement(point)).sum::<DVec3>() / points.len() as f64
    }

    /// The mean by volume over the cells that touch these points. Quadratic ones give the stress at the points themselves.
    pub fn mean_von_mises(&self, points: &[u32]) -> f64 {
        let (mesh, stress) = (&self.model.mesh, self.stress());
        let mut chosen = vec![false; mesh.points.len()];
        points.iter().for_each(|&point| chosen[point as usize] = true);
        let touched = |index: usize| mesh.cell(index).iter().filter(|&&point| chosen[point as usize]);
        let cells: Vec<usize> = (0..mesh.cell_count()).filter(|&index| touched(index).next().is_some()).collect();
        let recovered = self.model.midpoints.as_ref().map(|midpoints| self.recover(midpoints, cells.clone(), &stress));
        let (mut sum, mut total) = (0.0, 0.0);
        for index in cells {
            let volume = mesh.measure(mesh.cell(index));
            let own = if recovered.is_none() { self.mean_over_cell(index, &stress) } else { [0.0; 9] };
            for &point in touched(index) {
                sum += volume * von_mises_of_flat(recovered.as_ref().map_or(own, |nodes| nodes[point as usize]))[0];
                total += volume;
            }
        }
        sum / total
    }
}

impl State for FemState {
    fn mesh(&self) -> &Arc<Mesh> {
        &self.model.mesh
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        self.model.midpoints.as_deref()
    }

    fn skin(&self) -> &Arc<Skin> {
        self.model.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, String> {
        Ok(nodes.iter().map(|&point| self.displacement(point)).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        &FIELDS[..FIELDS.len() - usize::from(!self.model.has_regions())]
    }

    fn field(&self, index: usize) -> Result<Field, String> {
        Ok(self.values(index, None))
    }

    fn recovered(&self, index: usize) -> Option<Field> {
        self.midpoints().map(|midpoints| self.values(index, Some(midpoints)))
    }

    fn element(&self, place: DVec3) -> Option<ElementReading> {
        self.probe(place)
    }
}
