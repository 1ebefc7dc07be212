//! What a user says about rigid bodies and their surroundings.

use super::{PointHold, Shape};
use crate::body::LoadKey;
use crate::contact::{Collider, ContactSettings};
use crate::error::InputError;
use glam::{DQuat, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct BodyParameters {
    pub name: Arc<str>,
    pub shape: Arc<Shape>,
    /// The rest placement, at time 0: the shape is turned about its own origin, which is then put here.
    pub position: DVec3,
    pub rotation: DQuat,
    /// Kilograms.
    pub mass: f64,
    /// At time 0, of the centre of mass.
    pub velocity: DVec3,
    /// At time 0, in radians per second about the world's axes.
    pub angular_velocity: DVec3,
    pub contact: ContactSettings,
    /// The longest step in seconds. Left out, a stable one is chosen.
    pub dt: Option<f64>,
    /// Adds a twin that Rapier simulates.
    pub reference: Option<Reference>,
    pub holds: Vec<PointHold>,
    pub loads: Vec<PointLoad>,
}

/// How a reference twin meets the colliders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reference {
    pub friction: f64,
    pub restitution: f64,
}

/// A force of fixed direction on one point of a body.
#[derive(Clone, Debug, PartialEq)]
pub struct PointLoad {
    /// In the body's rest placement.
    pub point: DVec3,
    /// Newtons, at scale 1.
    pub force: DVec3,
    pub keys: Vec<LoadKey>,
}

/// What all the bodies share.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// Metres per second squared.
    pub gravity: DVec3,
    pub colliders: Vec<Collider>,
}

impl Default for Reference {
    fn default() -> Self {
        Self { friction: 0.6, restitution: 0.0 }
    }
}

impl PointLoad {
    pub(super) fn force_at(&self, time: f64) -> DVec3 {
        self.force * LoadKey::scale_at(&self.keys, time)
    }
}

impl BodyParameters {
    /// A body at rest at the origin, with default contact and step.
    pub fn new(name: &str, shape: Arc<Shape>, mass: f64) -> Self {
        Self {
            name: name.into(),
            shape,
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            mass,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            contact: ContactSettings::default(),
            dt: None,
            reference: None,
            holds: Vec::new(),
            loads: Vec::new(),
        }
    }

    /// The centre of mass at time 0.
    pub fn center(&self) -> DVec3 {
        self.position + self.rotation * self.shape.skin().center_of_mass
    }

    /// A point of the rest placement, from the centre of mass in the shape's own axes.
    pub(super) fn own(&self, rest: DVec3) -> DVec3 {
        self.rotation.inverse() * (rest - self.center())
    }

    pub fn check(&self) -> Result<(), InputError> {
        if !(1e-40..=1e40).contains(&self.mass) {
            return Err(format!("`mass` is {}; it must be from 1e-40 to 1e40 kilograms", self.mass).into());
        }
        if let Some(dt) = self.dt.filter(|dt| !(dt.is_finite() && *dt > 0.0)) {
            return Err(format!("`dt` is {dt}; it must be more than zero").into());
        }
        let vectors =
            [("position", self.position), ("velocity", self.velocity), ("angular_velocity", self.angular_velocity)];
        let loads = self.loads.iter().flat_map(|load| [("load", load.point), ("load", load.force)]);
        if let Some((key, _)) = vectors.into_iter().chain(loads).find(|(_, vector)| !vector.is_finite()) {
            return Err(format!("`{key}` must be finite").into());
        }
        if !self.rotation.is_normalized() {
            return Err("`rotation` is not a rotation".into());
        }
        if let Some(Reference { friction, restitution }) = self.reference {
            if cfg!(not(feature = "twin")) {
                return Err("`reference` needs the `twin` feature, which this build of Pliant lacks".into());
            }
            if !(friction.is_finite() && friction >= 0.0) {
                return Err(format!("`reference.friction` is {friction}; it must be zero or more").into());
            }
            if !(0.0..=1.0).contains(&restitution) {
                return Err(format!("`reference.restitution` is {restitution}; it must be from 0 to 1").into());
            }
        }
        self.holds.iter().try_for_each(PointHold::check)?;
        self.contact.check()
    }

    /// Whether both would give a twin the same body.
    pub(super) fn has_same_twin(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shape, &other.shape) && (self.mass, self.reference) == (other.mass, other.reference)
    }
}

/// Shapes are equal only if they are shared.
impl PartialEq for BodyParameters {
    fn eq(&self, other: &Self) -> bool {
        let start = |body: &Self| (body.position, body.rotation, body.velocity, body.angular_velocity);
        self.has_same_twin(other)
            && start(self) == start(other)
            && (&self.name, self.contact, self.dt) == (&other.name, other.contact, other.dt)
            && (&self.holds, &self.loads) == (&other.holds, &other.loads)
    }
}
