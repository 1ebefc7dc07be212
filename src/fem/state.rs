//! A solution as a frame, with its measurements.

use super::fields::FemState;
use super::solver::Solution;
use crate::body::{Hold, Reaction};
use crate::frame::{BodyFrame, Measurements, Status};
use glam::DVec3;
use std::sync::Arc;

impl Solution {
    pub fn frame(&self, name: &str) -> BodyFrame {
        let (model, material, u) = (&self.problem.model, &self.problem.material, &self.point.u);
        let state = FemState { model: model.clone(), material: material.clone(), u: u.clone() };
        let moment: DVec3 = (0..u.len()).map(|node| (model.rest[node] + u[node]) * model.volumes[node]).sum();
        let mut measurements = Measurements::default();
        measurements.push_vector("center", moment / model.volumes.iter().sum::<f64>());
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
        let report = |(hold, reaction): (&Hold, Reaction)| {
            let hold = model.on_points(hold);
            let reaction = Reaction { displacement: state.mean_displacement(&hold.nodes), ..reaction };
            hold.report(self.time, &model.mesh.points, reaction, &mut measurements)
        };
        let holds = holds.iter().zip(reactions).filter_map(report).collect();
        for gauge in &self.conditions.gauges {
            measurements.push_vector(&format!("{}.displacement", gauge.name), state.mean_displacement(&gauge.nodes));
            measurements.push(format!("{}.von_mises", gauge.name), state.mean_von_mises(&gauge.nodes));
        }
        let notes = model.notes(material);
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
