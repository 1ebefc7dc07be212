//! Pins and handles, which hold a rigid body by one point.

use crate::body::{Axes, Firmness};
use crate::error::InputError;
use crate::frame::HoldId;
use crate::mesh::Motion;
use glam::DVec3;
use std::sync::Arc;

/// A pin or handle on one point of a body.
#[derive(Clone, Debug, PartialEq)]
pub struct PointHold {
    pub id: HoldId,
    /// A named hold is measured.
    pub name: Option<Arc<str>>,
    /// In the body's rest placement. The body is free to turn about it.
    pub point: DVec3,
    pub axes: Axes,
    /// A grip is a critically damped spring of limited strength: the one to drag with.
    pub firmness: Firmness,
    /// It acts from the first time until just before the second, in seconds.
    pub active: [f64; 2],
    pub motion: Motion,
}

impl PointHold {
    /// Holds `point` exactly where it rests, for ever.
    pub fn fixed(id: HoldId, point: DVec3) -> Self {
        let active = [f64::NEG_INFINITY, f64::INFINITY];
        let motion = Motion { pivot: point, keys: Vec::new() };
        Self { id, name: None, point, axes: Axes::default(), firmness: Firmness::Exact, active, motion }
    }

    pub fn is_active(&self, time: f64) -> bool {
        (self.active[0]..self.active[1]).contains(&time)
    }

    /// Where the keys put the point at `time`.
    pub fn target(&self, time: f64) -> DVec3 {
        self.point + self.motion.pose(time).displacement(self.motion.pivot)(self.point)
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        if let Firmness::Stiffness(value) | Firmness::Grip(value) = self.firmness
            && !(value.is_finite() && value > 0.0)
        {
            return Err(format!("the stiffness of a pin or handle is {value}; it must be more than zero").into());
        }
        if !(self.point.is_finite() && self.motion.keys.iter().all(|key| self.target(key.time).is_finite())) {
            return Err("the point and keys of a pin or handle must be finite".into());
        }
        Ok(())
    }
}
