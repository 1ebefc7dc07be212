//! The frame of a rigid system.

use super::constraint::HoldState;
use super::model::Model;
use super::state::Kinematics;
use super::{Constants, RigidSystem};
use crate::frame::{ContactFrame, RigidBodyFrame, RigidFrame, RigidHoldFrame, Stepping};
use glam::DVec3;

impl RigidSystem {
    /// The constants in force for the body `index`.
    pub fn constants(&self, index: usize) -> Option<Constants> {
        self.models.get(index).map(|model| model.constants)
    }

    /// The bodies, twins and holds, without the contact points.
    pub fn frame(&self) -> RigidFrame {
        let mut frame = RigidFrame {
            bodies: Vec::with_capacity(self.states.len() + self.twins.len()),
            holds: Vec::new(),
            contacts: Vec::new(),
            collider_forces: self.collider_forces(),
            stepping: self.stepping(),
        };
        for index in (0..self.models.len()).filter(|&index| !self.models[index].parameters.holds.is_empty()) {
            frame.holds.extend(self.hold_frames(index));
        }
        frame.bodies.extend(self.models.iter().zip(&self.states).map(|(model, state)| {
            self.body_frame(model, state.kinematics, state.dt, state.contact_force, state.asleep)
        }));
        frame.bodies.extend(self.twins.iter().map(|twin| RigidBodyFrame {
            name: twin.name.clone(),
            twin_of: Some(twin.body),
            ..self.body_frame(&self.models[twin.body], twin.kinematics(), twin.dt, twin.contact_force, twin.is_asleep())
        }));
        frame
    }

    /// The frame, with every point that carried a force in the last step.
    pub fn frame_with_contacts(&self) -> RigidFrame {
        let mut frame = self.frame();
        for (body, state) in self.states.iter().enumerate() {
            for pair in state.pairs() {
                let (other, turn) = match pair.collider() {
                    Some(collider) => (None, self.placed[collider].world_from_own),
                    None => (Some(pair.other as usize), self.states[pair.other as usize].kinematics.orientation),
                };
                frame.contacts.extend(pair.points.iter().filter(|point| point.force != DVec3::ZERO).map(|point| {
                    let normal_force = point.force.project_onto_normalized(turn * point.normal);
                    let (point, friction_force) = (state.kinematics.center + point.arm, point.force - normal_force);
                    ContactFrame { body, other, point, normal_force, friction_force }
                }));
            }
        }
        frame
    }

    fn collider_forces(&self) -> Vec<DVec3> {
        let mut forces = vec![DVec3::ZERO; self.placed.len()];
        for pair in self.states.iter().flat_map(|state| state.pairs()) {
            if let Some(collider) = pair.collider() {
                forces[collider] -= pair.force;
            }
        }
        forces
    }

    fn stepping(&self) -> Option<Stepping> {
        Stepping::tightest(self.states.iter().map(|state| Stepping { dt: state.dt, limit: state.limit, on_gpu: false }))
    }

    #[inline]
    fn body_frame(&self, model: &Model, motion: Kinematics, dt: f64, force: DVec3, asleep: bool) -> RigidBodyFrame {
        let body = &model.parameters;
        RigidBodyFrame {
            name: body.name.clone(),
            skin: body.shape.skin().clone(),
            twin_of: None,
            center: motion.center,
            orientation: motion.orientation,
            velocity: motion.velocity,
            angular_velocity: motion.angular_velocity,
            kinetic_energy: motion.kinetic_energy(body),
            potential_energy: motion.potential_energy(body, self.environment.surroundings.gravity),
            dt,
            contact_force: force,
            asleep,
        }
    }

    fn hold_frames(&self, index: usize) -> impl Iterator<Item = RigidHoldFrame> {
        let body = &self.models[index].parameters;
        let state = &self.states[index];
        body.holds.iter().map(move |hold| {
            let point = state.kinematics.center + state.kinematics.orientation * body.own(hold.point);
            let force = HoldState::find(&state.hold_states, hold).map_or(DVec3::ZERO, |hold_state| hold_state.force);
            let pivot = hold.motion.pivot + hold.motion.pose(self.time).translate;
            RigidHoldFrame {
                body: index,
                id: hold.id,
                name: hold.name.clone(),
                active: hold.is_active(self.time),
                point,
                target: hold.target(self.time),
                displacement: point - hold.point,
                force,
                torque: (point - pivot).cross(force),
            }
        })
    }
}
