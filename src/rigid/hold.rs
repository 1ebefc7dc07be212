//! Pins and handles, which hold a rigid body by one point.

use super::collide::Place;
use super::model::Model;
use super::mover::Mover;
use crate::body::{Axes, Firmness};
use crate::contact::nominal_gravity;
use crate::frame::HoldId;
use crate::mesh::{Motion, cross_matrix};
use glam::{BVec3, DMat3, DVec3};
use std::sync::Arc;

/// Under a grip of 1, a body's weight stretches the spring by this share of the body's size.
const GRIP_SAG: f64 = 0.1;
/// A grip pulls with at most this many times the body's weight, so that it cannot force it through a wall.
const GRIP_STRENGTH: f64 = 100.0;
/// Rounds over the holds of a body that has several.
const ROUNDS: usize = 16;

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
        let (active, motion) = ([f64::NEG_INFINITY, f64::INFINITY], Motion { pivot: point, keys: Vec::new() });
        Self { id, name: None, point, axes: Axes::default(), firmness: Firmness::Exact, active, motion }
    }

    pub fn is_active(&self, time: f64) -> bool {
        (self.active[0]..self.active[1]).contains(&time)
    }

    /// Where the keys put the point at `time`.
    pub fn target(&self, time: f64) -> DVec3 {
        self.point + self.motion.pose(time).displacement(self.motion.pivot)(self.point)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if let Firmness::Stiffness(value) | Firmness::Grip(value) = self.firmness
            && !(value.is_finite() && value > 0.0)
        {
            return Err(format!("the stiffness of a pin or handle is {value}; it must be more than zero"));
        }
        if !(self.point.is_finite() && self.motion.keys.iter().all(|key| self.target(key.time).is_finite())) {
            return Err("the point and keys of a pin or handle must be finite".into());
        }
        Ok(())
    }
}

/// The state of a hold that acted in the last step.
#[derive(Clone, Copy, Debug)]
pub struct Tether {
    pub id: HoldId,
    /// The held point at rest. Under the same `id`, another point is another hold.
    pub point: DVec3,
    /// Where it wanted the point.
    pub aim: DVec3,
    pub force: DVec3,
}

impl Tether {
    pub fn find<'a>(tethers: &'a [Self], hold: &PointHold) -> Option<&'a Self> {
        tethers.iter().find(|tether| tether.id == hold.id && tether.point == hold.point)
    }
}

/// One hold in one step: the impulse P satisfies v + `softness` P = `wanted`, for the point's new velocity v.
struct Pull {
    arm: DVec3,
    held: DVec3,
    wanted: DVec3,
    softness: f64,
    /// The change of P for each m/s that is missing.
    response: DMat3,
    strongest: f64,
    impulse: DVec3,
}

/// The holds of one body over one step.
pub struct Holding(Vec<Pull>);

impl Holding {
    /// For the step of `dt` from `time`. A target that has jumped is caught up with evenly by `end`.
    pub fn new(
        model: &Model,
        (place, mover): (&Place, &Mover),
        tethers: &mut Vec<Tether>,
        [time, dt, end]: [f64; 3],
        gravity: DVec3,
    ) -> Self {
        let (body, before) = (&model.parameters, std::mem::take(tethers));
        let weight = body.mass * nominal_gravity(gravity);
        let pulls = body.holds.iter().filter(|hold| hold.is_active(time + dt / 2.0)).map(|hold| {
            let arm = place.axes * body.own(hold.point);
            let (point, keyed) = (place.center + mover.shift + arm + mover.turn.cross(arm), hold.target(time));
            let fresh = if hold.firmness == Firmness::Exact { point } else { keyed };
            let last_aim = Tether::find(&before, hold).map_or(fresh, |tether| tether.aim);
            let aim = hold.target(time + dt) + (last_aim - keyed) * (1.0 - dt / (end - time)).max(0.0);
            tethers.push(Tether { id: hold.id, point: hold.point, aim, force: DVec3::ZERO });

            // The spring and damper act with the new velocity, which is stable at any stiffness.
            let spring = |stiffness: f64, damping: f64| {
                let drag = stiffness * dt + damping;
                ((stiffness * (aim - point) + damping * (aim - last_aim) / dt) / drag, 1.0 / (drag * dt))
            };
            let ((wanted, softness), strongest) = match hold.firmness {
                Firmness::Exact => (((aim - point) / dt, 0.0), f64::INFINITY),
                Firmness::Stiffness(stiffness) => (spring(stiffness, 0.0), f64::INFINITY),
                Firmness::Grip(grip) => {
                    let stiffness = grip * weight / (GRIP_SAG * model.size);
                    (spring(stiffness, 2.0 * (stiffness * body.mass).sqrt()), GRIP_STRENGTH * weight * dt)
                }
            };
            let held = DVec3::select(BVec3::from(hold.axes.0), DVec3::ONE, DVec3::ZERO);
            let (lever, mask) = (cross_matrix(arm), DMat3::from_diagonal(held));
            let mobility = DMat3::IDENTITY * (mover.inverse_mass + softness) - lever * mover.inverse_inertia * lever;
            let free = DMat3::from_diagonal((1.0 - held) * mover.inverse_mass);
            let response = (mask * mobility * mask + free).inverse();
            Pull { arm, held, wanted, softness, response, strongest, impulse: DVec3::ZERO }
        });
        Self(pulls.collect())
    }

    /// Corrects the velocities that all other forces have given the body, and notes the forces in `tethers`.
    pub fn apply(mut self, mover: &mut Mover, tethers: &mut [Tether], dt: f64) {
        for _ in 0..if self.0.len() > 1 { ROUNDS } else { 1 } {
            for pull in &mut self.0 {
                let missing = pull.wanted - mover.velocity_at(pull.arm) - pull.softness * pull.impulse;
                let impulse = (pull.impulse + pull.response * (missing * pull.held)).clamp_length_max(pull.strongest);
                let change = impulse - std::mem::replace(&mut pull.impulse, impulse);
                mover.kick(change, pull.arm.cross(change));
            }
        }
        tethers.iter_mut().zip(self.0).for_each(|(tether, pull)| tether.force = pull.impulse / dt);
    }
}
