//! A state as a frame, with its measurements.

use super::fields::{FIELDS, FemState};
use super::parameters::Constants;
use super::state::State;
use crate::body::{Hold, Reaction};
use crate::error::DeviceError;
use crate::frame::{self, BodyFrame, ElementReading, Field, FieldInfo, Measurements, Skin, Status, Stepping};
use crate::mesh::{Mesh, Midpoints};
use glam::DVec3;
use std::sync::Arc;

const INVERTED: &str = "Elements are inside out, as no real body can be. The Log Neo-Hookean energy prevents that.";

impl State {
    /// `moving` has the constants and the kinetic energy of a dynamic body.
    pub fn frame(&self, name: &str, moving: Option<(Constants, f64)>) -> BodyFrame {
        let mut frame = self.pose_frame(name, moving.map_or(0.0, |(_, kinetic_energy)| kinetic_energy));
        let measurements = &mut frame.measurements;
        if let Some((constants, _)) = moving {
            let center = measurements.vector("center").unwrap_or_default();
            let dt = self.motion.as_ref().map(|motion| motion.step).filter(|&step| step > 0.0).unwrap_or(constants.dt);
            measurements.push("potential_energy", -self.problem.total_mass() * self.conditions.gravity.dot(center));
            measurements.push("dt", dt);
            frame.status.stepping = Some(Stepping { dt, limit: constants.limit, on_gpu: false });
        }
        frame.collider_forces = self.contacts.on_colliders(self.conditions.colliders.len());
        let of_bodies = self.contacts.of_bodies.unwrap_or_default();
        measurements
            .push_vector("contact_force", frame.collider_forces.iter().fold(of_bodies, |sum, force| sum - force));
        frame
    }

    /// Without what motion and contact add.
    pub fn pose_frame(&self, name: &str, kinetic_energy: f64) -> BodyFrame {
        let problem = &self.problem;
        let model = &self.problem.model;
        let u = &self.u;
        let state = FemState { model: model.clone(), material: problem.material.clone(), u: u.clone() };
        let mut measurements = Measurements::default();
        measurements.push_vector("center", problem.center(u));
        measurements.push("kinetic_energy", kinetic_energy);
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
            let reaction = Reaction { displacement: state.mean_displacement(&hold.nodes), ..reaction };
            hold.report(self.time, &model.mesh.points, reaction, &mut measurements)
        };
        let holds = holds.iter().zip(reactions).filter_map(report).collect();
        for gauge in &self.conditions.gauges {
            gauge.report(state.mean_displacement(&gauge.nodes), state.mean_von_mises(&gauge.nodes), &mut measurements);
        }
        let mut notes = model.regions.notes(&problem.material, model.dimension() == 2);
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

impl frame::State for FemState {
    fn mesh(&self) -> &Arc<Mesh> {
        &self.model.mesh
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        self.model.element.midpoints()
    }

    fn skin(&self) -> &Arc<Skin> {
        self.model.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        Ok(nodes.iter().map(|&node| self.u[node as usize]).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        &FIELDS[..FIELDS.len() - usize::from(!self.model.has_regions())]
    }

    fn field(&self, index: usize) -> Result<Field, DeviceError> {
        Ok(self.values(index, None))
    }

    fn recovered(&self, index: usize) -> Option<Field> {
        self.extrapolation().map(|weights| self.values(index, Some(&weights)))
    }

    fn element(&self, place: DVec3) -> Option<ElementReading> {
        self.probe(place)
    }
}
