//! A displacement as a frame shows it: stresses and strains are worked out when they are asked for.

use super::model::Model;
use crate::frame::{Field, FieldInfo, Location};
use crate::linalg::mat3::{Mat3, matrix};
use crate::material::Material;
use crate::material::strain::twice_green;
use crate::mesh::MOST_NODES;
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
    pub u: Vec<DVec3>,
}

type Extrapolation = [[f64; 4]; MOST_NODES];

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
    /// F - I in a cell, as a function of the barycentric coordinates.
    pub fn displacement_gradient(&self, cell: &[u32]) -> impl Fn([f64; 4]) -> Mat3<f64> {
        let element = &*self.model.element;
        let gradients = self.model.slopes(cell).0;
        let nodes = element.nodes(cell);
        move |place| {
            let moves = element.slopes(&nodes, &place[..cell.len()], &self.u);
            matrix!(i, j => (1..4).map(|corner| (moves[corner] - moves[0])[i] * gradients[corner][j]).sum())
        }
    }

    /// The energy density and the Cauchy stress, P F^T / J. The linear energy does not tell it from P.
    pub fn response(&self, region: u8, g: &Mat3<f64>) -> (f64, Mat3<f64>) {
        let material = self.model.regions.material(&self.material, region);
        let (energy, piola) = material.evaluate(g, self.model.dimension() == 2);
        if material.model.is_quadratic() {
            return (energy, piola);
        }
        let kirchhoff = piola.times_transposed(&g.plus_identity());
        let j = 1.0 + g.volume_change();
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
        let (cell, region) = (self.model.mesh.cell(index), self.model.regions.of_cell(index));
        let g = self.displacement_gradient(cell);
        (0..self.model.samples())
            .map(move |sample| measure(region, &g(self.model.element.sample_place(cell.len(), sample))))
    }

    pub fn mean_over_cell<const WIDTH: usize>(&self, index: usize, measure: &impl Measure<WIDTH>) -> [f64; WIDTH] {
        let sum = self.at_samples(index, measure).reduce(|sum, term| std::array::from_fn(|k| sum[k] + term[k]));
        sum.expect("a cell has a sample").map(|sum| sum / self.model.samples() as f64)
    }

    /// At the nodes: each of these cells extends its samples to its own nodes, which take the mean by volume.
    fn recover<const WIDTH: usize>(
        &self,
        extrapolation: &Extrapolation,
        cells: Vec<usize>,
        measure: &impl Measure<WIDTH>,
    ) -> Vec<[f64; WIDTH]> {
        let (mesh, element) = (&self.model.mesh, &*self.model.element);
        let at_samples = |&index: &usize| {
            let mut samples = [[0.0; WIDTH]; 4];
            samples.iter_mut().zip(self.at_samples(index, measure)).for_each(|(slot, value)| *slot = value);
            samples
        };
        let values: Vec<[[f64; WIDTH]; 4]> = cells.par_iter().with_min_len(256).map(at_samples).collect();
        let mut sums = vec![([0.0; WIDTH], 0.0); self.u.len()];
        let is_finite = |samples: &[[f64; WIDTH]; 4]| samples.as_flattened().iter().all(|value| value.is_finite());
        for (&index, samples) in cells.iter().zip(values).filter(|(_, samples)| is_finite(samples)) {
            let cell = mesh.cell(index);
            let volume = mesh.measure(mesh.cell(index));
            for (&node, weights) in element.nodes(cell)[..element.node_count(cell.len())].iter().zip(extrapolation) {
                let (sum, total) = &mut sums[node as usize];
                (0..WIDTH).for_each(|k| sum[k] += volume * (0..4).map(|q| weights[q] * samples[q][k]).sum::<f64>());
                *total += volume;
            }
        }
        sums.into_iter().map(|(sum, total)| sum.map(|sum| if total > 0.0 { sum / total } else { 0.0 })).collect()
    }

    pub fn extrapolation(&self) -> Option<Extrapolation> {
        self.model.element.extrapolation(self.model.dimension() + 1)
    }

    /// `finish` of each cell's mean, or with an `extrapolation` of each node's recovered value.
    fn tabulate<const WIDTH: usize, const OUT: usize>(
        &self,
        extrapolation: Option<&Extrapolation>,
        measure: impl Measure<WIDTH>,
        finish: impl Fn([f64; WIDTH]) -> [f64; OUT] + Sync,
    ) -> Field {
        let cells = 0..self.model.mesh.cell_count();
        let of_cell = |index| finish(self.mean_over_cell(index, &measure));
        match extrapolation {
            Some(weights) => self.recover(weights, cells.collect(), &measure).into_iter().flat_map(finish).collect(),
            None => cells.into_par_iter().with_min_len(2048).map(of_cell).collect::<Vec<_>>().into_flattened(),
        }
    }

    pub fn values(&self, index: usize, at: Option<&Extrapolation>) -> Field {
        use std::convert::identity as same;
        match FIELDS[index].name {
            "von_mises" => self.tabulate(at, self.stress(), von_mises_of_flat),
            "stress" => self.tabulate(at, self.stress(), same),
            "small_strain" => self.tabulate(at, |_, g: &Mat3<f64>| flat(small_strain(g)), same),
            "green_strain" => self.tabulate(at, |_, g: &Mat3<f64>| flat(green_strain(g)), same),
            "energy_density" => self.tabulate(at, |region, g: &Mat3<f64>| [self.response(region, g).0], same),
            "volume_ratio" => self.tabulate(at, |_, g: &Mat3<f64>| [1.0 + g.volume_change()], same),
            "region" => self.tabulate(at, |region, _: &Mat3<f64>| [f64::from(region)], same),
            _ => self.u.iter().flat_map(DVec3::to_array).collect(),
        }
    }

    pub fn mean_displacement(&self, points: &[u32]) -> DVec3 {
        points.iter().map(|&point| self.u[point as usize]).sum::<DVec3>() / points.len() as f64
    }

    /// The mean by volume over the cells that touch these points. Quadratic ones give the stress at the points themselves.
    pub fn mean_von_mises(&self, points: &[u32]) -> f64 {
        let mesh = &self.model.mesh;
        let stress = self.stress();
        let mut chosen = vec![false; mesh.points.len()];
        points.iter().for_each(|&point| chosen[point as usize] = true);
        let touched = |index: usize| mesh.cell(index).iter().filter(|&&point| chosen[point as usize]);
        let cells: Vec<usize> = (0..mesh.cell_count()).filter(|&index| touched(index).next().is_some()).collect();
        let recovered = self.extrapolation().map(|weights| self.recover(&weights, cells.clone(), &stress));
        let mut sum = 0.0;
        let mut total = 0.0;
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
