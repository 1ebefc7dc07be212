//! Rigid bodies among deformable ones, whose forces reach them as a constant push for each advance.

use super::RigidSystem;
use super::stability::Crowding;
use crate::collision::Surface;
use crate::contact::{ANCHOR_SHARE, Contact, Give, LEAST_GRAVITY};
use glam::{DAffine3, DMat3, DVec3};

/// A body sleeps on through a change of its push by less than this share of that push and its weight.
const UNFELT: f64 = 1e-3;

/// A constant force moves a body half as far as its give says, which leaves room to take a little off the bound.
const GIVE_SHARE: f64 = 0.85;

/// A force and its torque about the centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Push {
    pub force: DVec3,
    pub torque: DVec3,
}

impl RigidSystem {
    pub fn surface(&self, index: usize) -> Surface {
        let (shape, motion) = (&self.models[index].parameters.shape, self.states[index].kinematics);
        let place = DAffine3::from_rotation_translation(motion.orientation, motion.center);
        Surface::rigid(shape.collision_mesh().clone(), shape.radius, place, motion.velocity, motion.angular_velocity)
    }

    pub fn law(&self, index: usize) -> Contact {
        self.models[index].constants.contact
    }

    pub fn center(&self, index: usize) -> DVec3 {
        self.states[index].kinematics.center
    }

    pub fn sleeps(&self, index: usize) -> bool {
        self.states[index].asleep
    }

    /// The give in `step` of a body that is pressed at these points, each with its normal and a weight.
    pub fn give(&self, index: usize, step: f64, points: impl Iterator<Item = (DVec3, DVec3, f64)>) -> Give {
        let (body, motion) = (&self.models[index].parameters, self.states[index].kinematics);
        let (axes, mut crowding) = (DMat3::from_quat(motion.orientation), Crowding::NONE);
        points.for_each(|(point, normal, weight)| crowding.add(point - motion.center, normal, weight));
        let turning = axes * body.shape.inverse_gyration * axes.transpose();
        let normal = GIVE_SHARE * crowding.mobility(1.0, &turning) * step * step / body.mass;
        Give { normal, tangent: normal / ANCHOR_SHARE }
    }

    /// Acts from now on.
    pub fn set_push(&mut self, index: usize, push: Push) {
        let (body, state) = (&self.models[index].parameters, &mut self.states[index]);
        let weight = body.mass * self.scenery.surroundings.gravity.length().min(LEAST_GRAVITY);
        let change =
            push.force.distance(state.push.force) + push.torque.distance(state.push.torque) / body.shape.radius;
        if state.asleep && change > UNFELT * (weight + state.push.force.length()) {
            state.wake();
        }
        if !state.asleep {
            state.push = push;
        }
    }
}
