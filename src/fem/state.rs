//! A solution as a frame, with its measurements.

use super::body::State;
use super::fields::FemState;
use super::motion::center;
use super::parameters::Constants;
use super::solver::Solution;
use crate::body::{Hold, Reaction};
use crate::frame::{BodyFrame, Measurements, Status, Stepping};
use glam::DVec3;
use std::sync::Arc;

const INVERTED: &str = "Elements are inside out, as no real body can be. The energy `log-neo-hookean` prevents that.";

impl State {
    /// `moving` has the constants and the kinetic energy of a dynamic body.
    pub fn frame(&self, name: &str, moving: Option<(Constants, f64)>) -> BodyFrame {
        let mut frame = self.solution.frame(name, moving.map_or(0.0, |moving| moving.1));
        let (Solution { problem, conditions, .. }, measurements) = (&self.solution, &mut frame.measurements);
        if let Some((constants, _)) = moving {
            let center = measurements.vector("center").unwrap_or_default();
            let dt = self.motion.as_ref().map(|motion| motion.step).filter(|&step| step > 0.0).unwrap_or(constants.dt);
            measurements.push("potential_energy", -problem.total_mass() * conditions.gravity.dot(center));
            measurements.push("dt", dt);
            frame.status.stepping = Some(Stepping { dt, limit: constants.limit, on_gpu: false });
        }
        frame.collider_forces = self.contacts.on_colliders(conditions.colliders.len());
        let force = frame.collider_forces.iter().fold(self.contacts.pushed, |sum, force| sum - force);
        measurements.push_vector("contact_force", force);
        frame
    }
}

impl Solution {
    pub fn frame(&self, name: &str, kinetic_energy: f64) -> BodyFrame {
        let (model, material, u) = (&self.problem.model, &self.problem.material, &self.point.u);
        let state = FemState { model: model.clone(), material: material.clone(), u: u.clone() };
        let mut measurements = Measurements::default();
        measurements.push_vector("center", center(model, u));
        measurements.push("kinetic_energy", kinetic_energy);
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
            gauge.report(state.mean_displacement(&gauge.nodes), state.mean_von_mises(&gauge.nodes), &mut measurements);
        }
        let mut notes = model.notes(material);
        if self.solved && self.convergence.inverted > 0 {
            notes.push(INVERTED.into());
        }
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
