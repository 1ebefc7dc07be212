//! A solution as a frame: measurements now, stresses and strains when they are asked for.

use super::model::{Model, shape_gradients};
use super::solver::Solution;
use crate::body::Reaction;
use crate::frame::{BodyFrame, Field, FieldInfo, Location, Measurements, Skin, State, Status};
use crate::material::Material;
use crate::material::lanes::{Mat3, matrix};
use crate::mesh::Mesh;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

const fn on_cells(name: &'static str, label: &'static str, unit: &'static str, width: usize) -> FieldInfo {
    FieldInfo::new(name, label, unit, Location::Cells, width)
}

pub const FIELDS: &[FieldInfo] = &[
    FieldInfo::DISPLACEMENT,
    on_cells("von_mises", "Von Mises stress", "Pa", 1),
    on_cells("stress", "Cauchy stress", "Pa", 9),
    on_cells("green_strain", "Green strain", "", 9),
    on_cells("small_strain", "Small strain", "", 9),
    on_cells("energy_density", "Energy density", "J/m³", 1),
    FieldInfo { neutral: 1.0, is_signed: true, ..on_cells("volume_ratio", "Volume ratio J", "", 1) },
];

struct FemState {
    model: Arc<Model>,
    material: Material,
    /// By node.
    u: Vec<DVec3>,
}

impl FemState {
    fn displacement(&self, point: u32) -> DVec3 {
        self.u[self.model.node_of[point as usize]]
    }

    /// F - I of a cell.
    fn displacement_gradient(&self, cell: &[u32]) -> Mat3<f64> {
        let corners = [0, 1, 2, cell.len() - 1].map(|corner| cell[corner]);
        let rest = corners.map(|point| self.model.mesh.points[point as usize]);
        let gradients = shape_gradients(rest, self.model.dimension()).0;
        let edges = [1, 2, 3].map(|corner| self.displacement(corners[corner]) - self.displacement(corners[0]));
        matrix!(i, j => (0..3).map(|corner| edges[corner][i] * gradients[corner][j]).sum())
    }

    /// The energy density and the Cauchy stress, P F^T / J. The linear energy does not tell it from P.
    fn response(&self, g: &Mat3<f64>) -> (f64, Mat3<f64>) {
        let (energy, piola) = self.material.evaluate(g, self.model.dimension() == 2);
        if self.material.model.is_quadratic() {
            return (energy, piola);
        }
        let (kirchhoff, j) = (piola.times_transposed(&g.plus_identity()), 1.0 + g.volume_change());
        (energy, matrix!(row, column => kirchhoff[row][column] / j))
    }

    fn von_mises(&self, g: &Mat3<f64>) -> f64 {
        let stress = self.response(g).1;
        (1.5 * stress.plus_diagonal(-stress.trace() / 3.0).norm_squared()).sqrt()
    }

    fn over_cells<const WIDTH: usize>(&self, value: impl Fn(&Mat3<f64>) -> [f64; WIDTH] + Sync) -> Field {
        let cells = self.model.mesh.corners.par_chunks_exact(self.model.mesh.kind.corners()).with_min_len(2048);
        cells.map(|cell| value(&self.displacement_gradient(cell))).collect::<Vec<_>>().into_flattened()
    }

    fn mean_displacement(&self, points: &[u32]) -> DVec3 {
        points.iter().map(|&point| self.displacement(point)).sum::<DVec3>() / points.len() as f64
    }

    /// The mean by volume over the cells that touch these points (ascending).
    fn mean_von_mises(&self, points: &[u32]) -> f64 {
        let mesh = &self.model.mesh;
        let mut chosen = vec![false; mesh.points.len()];
        points.iter().for_each(|&point| chosen[point as usize] = true);
        let (mut sum, mut total) = (0.0, 0.0);
        for cell in mesh.cells() {
            let corners = cell.iter().filter(|&&point| chosen[point as usize]).count();
            if corners > 0 {
                let weight = corners as f64 * mesh.measure(cell);
                sum += weight * self.von_mises(&self.displacement_gradient(cell));
                total += weight;
            }
        }
        sum / total
    }
}

impl State for FemState {
    fn mesh(&self) -> &Arc<Mesh> {
        &self.model.mesh
    }

    fn skin(&self) -> &Arc<Skin> {
        self.model.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, String> {
        Ok(nodes.iter().map(|&point| self.displacement(point)).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        FIELDS
    }

    fn field(&self, index: usize) -> Result<Field, String> {
        let flat = |tensor: Mat3<f64>| bytemuck::cast::<_, [f64; 9]>(tensor.0);
        let small_strain = |g: &Mat3<f64>| matrix!(i, j => (g[i][j] + g[j][i]) / 2.0);
        Ok(match FIELDS[index].name {
            "von_mises" => self.over_cells(|g| [self.von_mises(g)]),
            "stress" => self.over_cells(|g| flat(self.response(g).1)),
            "small_strain" => self.over_cells(|g| flat(small_strain(g))),
            "green_strain" => self.over_cells(|g| {
                let (small, square) = (small_strain(g), g.transpose().times_transposed(&g.transpose()));
                flat(matrix!(i, j => small[i][j] + square[i][j] / 2.0))
            }),
            "energy_density" => self.over_cells(|g| [self.response(g).0]),
            "volume_ratio" => self.over_cells(|g| [1.0 + g.volume_change()]),
            _ => self.model.node_of.iter().flat_map(|&node| self.u[node].to_array()).collect(),
        })
    }
}

impl Solution {
    pub fn frame(&self, name: &str) -> BodyFrame {
        let (model, material, u) = (&self.problem.model, &self.problem.material, &self.point.u);
        let state = FemState { model: model.clone(), material: material.clone(), u: u.clone() };
        let moment: DVec3 = (0..u.len()).map(|node| (model.rest[node] + u[node]) * model.volumes[node]).sum();
        let mut measurements = Measurements::default();
        measurements.push_vector("center", moment / model.volume);
        measurements.push("kinetic_energy", 0.0);
        measurements.push("elastic_energy", self.point.elastic.energy);
        measurements.push("volume", self.point.elastic.volume);
        measurements.push("min_j", self.point.elastic.min_j);
        measurements.push("iterations", self.convergence.iterations as f64);
        measurements.push("residual", self.convergence.residual);

        let holds = &self.conditions.holds;
        let mut reactions = vec![Reaction::default(); holds.len()];
        for (held, &size) in self.problem.held.iter().zip(&self.point.reactions) {
            let (motion, force) = (&holds[held.hold].motion, DVec3::AXES[held.axis] * size);
            let arm = model.rest[held.node] + u[held.node] - motion.pivot - motion.pose(self.time).translate;
            reactions[held.hold].force += force;
            reactions[held.hold].torque += arm.cross(force);
        }
        let report = |(hold, reaction): (&crate::body::Hold, Reaction)| {
            let reaction = Reaction { displacement: state.mean_displacement(&hold.nodes), ..reaction };
            hold.report(self.time, &model.mesh.points, reaction, &mut measurements)
        };
        let holds = holds.iter().zip(reactions).filter_map(report).collect();
        for gauge in &self.conditions.gauges {
            measurements.push_vector(&format!("{}.displacement", gauge.name), state.mean_displacement(&gauge.nodes));
            measurements.push(format!("{}.von_mises", gauge.name), state.mean_von_mises(&gauge.nodes));
        }
        let notes = material.notes(model.dimension() == 2);
        let status = Status { solved: self.solved, convergence: Some(self.convergence), notes, ..Status::default() };
        BodyFrame {
            name: name.into(),
            state: Arc::new(state),
            measurements,
            holds,
            collider_forces: Vec::new(),
            status,
        }
    }
}
