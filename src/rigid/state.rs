//! What changes about a body from step to step.

use super::BodyParameters;
use super::constraint::HoldState;
use super::manifold::Manifold;
use super::model::Model;
use glam::{DQuat, DVec3};
use std::sync::Arc;

/// A force and its torque about the centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrench {
    pub force: DVec3,
    pub torque: DVec3,
}

/// Where a body is and how it moves.
#[derive(Clone, Copy, Debug)]
pub struct Kinematics {
    pub center: DVec3,
    pub orientation: DQuat,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

impl Kinematics {
    pub fn start(body: &BodyParameters) -> Self {
        let (velocity, angular_velocity) = (body.velocity, body.angular_velocity);
        Self { center: body.center(), orientation: body.rotation.normalize(), velocity, angular_velocity }
    }

    pub fn kinetic_energy(&self, body: &BodyParameters) -> f64 {
        let spin = self.orientation.inverse() * self.angular_velocity;
        body.mass * (self.velocity.length_squared() + spin.dot(body.shape.gyration * spin)) / 2.0
    }

    pub fn potential_energy(&self, body: &BodyParameters, gravity: DVec3) -> f64 {
        -body.mass * gravity.dot(self.center)
    }
}

#[derive(Clone, Debug)]
pub struct BodyState {
    pub kinematics: Kinematics,
    /// Its contacts with colliders and with bodies later in the list, anchors included.
    pub pairs: Option<Arc<[Manifold]>>,
    pub hold_states: Vec<HoldState>,
    /// From deformable bodies.
    pub push: Wrench,
    pub contact_force: DVec3,
    /// The last step, and the longest that was then sure to be stable.
    pub dt: f64,
    pub limit: f64,
    /// The greatest depth of its contact points, and how much such depths have hardened its default contact.
    pub depth: f64,
    pub lasting: f64,
    /// For how long it has been all but still, in seconds.
    pub still_time: f64,
    pub asleep: bool,
}

impl BodyState {
    pub fn start(model: &Model) -> Self {
        Self {
            kinematics: Kinematics::start(&model.parameters),
            pairs: None,
            hold_states: Vec::new(),
            push: Wrench::default(),
            contact_force: DVec3::ZERO,
            dt: model.parameters.dt.unwrap_or(model.constants.default_step),
            limit: model.constants.stable_step,
            depth: 0.0,
            lasting: 1.0,
            still_time: 0.0,
            asleep: false,
        }
    }

    pub fn pairs(&self) -> &[Manifold] {
        self.pairs.as_deref().unwrap_or_default()
    }

    pub fn wake(&mut self) {
        self.asleep = false;
        self.still_time = 0.0;
    }
}
