//! A state as a frame, with its measurements.

use super::estimate::Loading;
use super::fields::FemState;
use super::parameters::Constants;
use super::snapshot::Snapshot;
use super::state::State;
use super::tensor::by_rows;
use crate::body::{Hold, Reaction};
use crate::frame::{BodyFrame, Measurements, Status, Stepping};
use glam::DVec3;
use std::sync::Arc;

const INVERTED: &str = "Elements are inside out, as no real body can be. The Log Neo-Hookean energy prevents that.";

const FORCED: &str = "A pin or handle holds it inside a collider, so contact cannot keep the two apart.";

const FORCED_THROUGH: &str =
    "A pin or handle forces it through itself or another body. They meet again once they have parted.";

impl State {
    /// `moving` has the constants and the kinetic energy of a dynamic body.
    pub fn frame(&self, name: &str, moving: Option<(Constants, f64)>) -> BodyFrame {
        let mut frame = self.pose_frame(name, moving.map(|(_, kinetic_energy)| kinetic_energy));
        let measurements = &mut frame.measurements;
        if let Some((constants, _)) = moving {
            let center = measurements.vector("center").unwrap_or_default();
            let dt = self.motion.as_ref().map(|motion| motion.step).filter(|&step| step > 0.0).unwrap_or(constants.dt);
            measurements.push("potential_energy", -self.problem.total_mass() * self.conditions.gravity.dot(center));
            measurements.push("dt", dt);
            frame.status.stepping = Some(Stepping { dt, limit: constants.limit, on_gpu: false });
        }
        let on_collider =
            |index: usize| DVec3::ZERO - self.contacts.of_colliders.get(index).copied().unwrap_or_default();
        frame.collider_forces = (0..self.conditions.colliders.len()).map(on_collider).collect();
        measurements.push_vector("contact_force", self.contacts.force());
        frame.status.notes.extend(self.contacts.is_forced.then(|| FORCED.into()));
        frame.status.notes.extend(self.forced_through.first().map(|_| FORCED_THROUGH.into()));
        frame
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { model: self.problem.model.clone(), material: self.problem.material.clone(), u: self.u.clone() }
    }

    pub fn loading(&self) -> Loading {
        Loading { conditions: self.conditions.clone(), time: self.time, forces: self.problem.forces.clone() }
    }

    /// Without what motion and contact add. A static body has no `kinetic_energy`.
    pub fn pose_frame(&self, name: &str, kinetic_energy: Option<f64>) -> BodyFrame {
        let problem = &self.problem;
        let model = &self.problem.model;
        let u = &self.u;
        let snapshot = self.snapshot();
        let mut measurements = Measurements::default();
        measurements.push_vector("center", problem.center(u));
        measurements.push("kinetic_energy", kinetic_energy.unwrap_or(0.0));
        measurements.push("elastic_energy", self.strain.energy);
        measurements.push("volume", self.strain.volume);
        measurements.push("min_j", self.strain.min_j);
        measurements.push("iterations", self.convergence.iterations as f64);
        measurements.push("residual", self.convergence.residual);

        let holds = &self.conditions.holds;
        let mut reactions = vec![Reaction::default(); holds.len()];
        let pivots: Vec<DVec3> =
            holds.iter().map(|hold| hold.motion.pivot + hold.motion.pose(self.time).translate).collect();
        for ((held, &hold), &size) in problem.constraints.iter().zip(&problem.holds).zip(&self.reactions) {
            let force = DVec3::AXES[held.axis] * size;
            reactions[hold].force += force;
            reactions[hold].torque += (model.nodes.rest[held.node] + u[held.node] - pivots[hold]).cross(force);
        }
        let report = |(hold, reaction): (&Hold, Reaction)| {
            let hold = model.on_points(hold);
            let reaction = Reaction { displacement: snapshot.mean_displacement(&hold.nodes), ..reaction };
            hold.report(self.time, &model.mesh.points, reaction, &mut measurements)
        };
        let holds = holds.iter().zip(reactions).filter_map(report).collect();
        for gauge in &self.conditions.gauges {
            let (stress, von_mises) = snapshot.stress_at(&gauge.nodes);
            gauge.report(snapshot.mean_displacement(&gauge.nodes), von_mises, &mut measurements);
            measurements.push_tensor(&format!("{}.stress", gauge.name), by_rows(stress));
        }
        let mut notes = model.regions.notes(&problem.material, model.dimension() == 2);
        if self.solved && self.convergence.inverted > 0 {
            notes.push(INVERTED.into());
        }
        let status = Status { solved: self.solved, convergence: Some(self.convergence), notes, ..Status::default() };
        BodyFrame {
            name: name.into(),
            state: Arc::new(FemState::new(
                snapshot,
                kinetic_energy.is_none().then(|| self.loading()),
                self.contacts.pressed.clone(),
            )),
            measurements,
            holds,
            collider_forces: Vec::new(),
            status,
        }
    }
}
