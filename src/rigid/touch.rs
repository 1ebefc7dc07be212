//! Rigid bodies among deformable ones, whose forces reach them as a constant push for each advance.

use super::stability::ContactGram;
use super::{RigidSystem, Wrench};
use crate::collision::Surface;
use crate::contact::{ANCHOR_SHARE, Compliance, Contact, LEAST_GRAVITY};
use glam::{DAffine3, DMat3, DVec3};

/// A body sleeps on through a change of its push by less than this share of that push and its weight.
const WAKE_THRESHOLD: f64 = 1e-3;

/// Constants this many times a body's own are lost in series with any other's.
const UNYIELDING: f64 = 1e9;

impl RigidSystem {
    pub(crate) fn surface(&self, index: usize) -> Surface {
        let shape = &self.models[index].parameters.shape;
        let motion = self.states[index].kinematics;
        let place = DAffine3::from_rotation_translation(motion.orientation, motion.center);
        Surface::rigid(shape.collision_mesh().clone(), shape.radius, place, motion.velocity, motion.angular_velocity)
    }

    /// Against a deformable body its constants do not shorten the step, so by default it does not give way at all.
    pub(crate) fn law(&self, index: usize) -> Contact {
        let model = &self.models[index];
        let own = model.constants.contact;
        let factor = if model.parameters.contact.is_hard() { UNYIELDING } else { 1.0 };
        Contact { ks: factor * own.ks, kd: factor * own.kd, ..own }
    }

    pub(crate) fn center(&self, index: usize) -> DVec3 {
        self.states[index].kinematics.center
    }

    pub(crate) fn sleeps(&self, index: usize) -> bool {
        self.states[index].asleep
    }

    /// The compliance over `step` of a body that is pressed at these points, each with its normal and a weight.
    pub(crate) fn compliance(
        &self,
        index: usize,
        step: f64,
        points: impl Iterator<Item = (DVec3, DVec3, f64)>,
    ) -> Compliance {
        let body = &self.models[index].parameters;
        let motion = self.states[index].kinematics;
        let axes = DMat3::from_quat(motion.orientation);
        let mut gram = ContactGram::NONE;
        points.for_each(|(point, normal, weight)| gram.add(point - motion.center, normal, weight));
        let turning = axes * body.shape.inverse_gyration * axes.transpose();
        let normal = gram.mobility(1.0, &turning) * step * step / body.mass;
        Compliance { normal, tangent: normal / ANCHOR_SHARE }
    }

    /// The same at one point as far from its centre as any, pressed sideways.
    pub(crate) fn rim_compliance(&self, index: usize, step: f64) -> Compliance {
        let rim = self.center(index) + DVec3::X * self.models[index].parameters.shape.radius;
        self.compliance(index, step, [(rim, DVec3::Y, 1.0)].into_iter())
    }

    /// Acts from now on.
    pub(crate) fn set_push(&mut self, index: usize, push: Wrench) {
        let body = &self.models[index].parameters;
        let state = &mut self.states[index];
        let weight = body.mass * self.environment.surroundings.gravity.length().min(LEAST_GRAVITY);
        let change =
            push.force.distance(state.push.force) + push.torque.distance(state.push.torque) / body.shape.radius;
        if state.asleep && change > WAKE_THRESHOLD * (weight + state.push.force.length()) {
            state.wake();
        }
        if !state.asleep {
            state.push = push;
        }
    }
}
