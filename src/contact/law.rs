//! The penalty law with friction, and its default constants.

use crate::error::InputError;
use crate::linalg::simd::Real;
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With default constants a body rests this share of its size deep.
const REST_DEPTH: f64 = 1.5e-4;
/// The default damping ratio, at which a body rebounds at about 0.3 of its speed.
const DAMPING_RATIO: f64 = 0.5;
const FRICTION: f64 = 0.5;
/// Scales of force and time assume at least this gravity, in m/s^2, so that a weightless body still has them.
pub const LEAST_GRAVITY: f64 = 9.81;

/// The constants of the law. `R` is a number, or one for each SIMD lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact<R = f64> {
    /// N/m at each contact point.
    pub ks: R,
    /// N s/m at each contact point.
    pub kd: R,
    /// The coefficient of friction.
    pub mu: R,
}

/// The constants that a user chose. Each one left out suits the body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContactSettings {
    pub ks: Option<f64>,
    pub kd: Option<f64>,
    pub mu: Option<f64>,
}

/// What the default constants depend on.
#[derive(Clone, Copy, Debug)]
pub struct ContactScale {
    /// The body's mass in kilograms, over the number of contact points that it rests on.
    pub mass_per_point: f64,
    /// Its longest side, in metres.
    pub size: f64,
    pub gravity: DVec3,
}

impl ContactSettings {
    pub fn check(&self) -> Result<(), InputError> {
        for (key, value) in [("ks", self.ks), ("kd", self.kd), ("mu", self.mu)] {
            if let Some(value) = value.filter(|value| !(value.is_finite() && *value >= 0.0)) {
                return Err(format!("`contact.{key}` is {value}; it must be zero or more").into());
            }
        }
        Ok(())
    }

    /// Whether contact is to be as hard as it takes for its stiffness not to show.
    pub fn is_hard(&self) -> bool {
        self.ks.is_none() && self.kd.is_none()
    }

    /// Fills in what was left out. The default `kd` follows the `ks` in force.
    pub fn resolve(&self, ContactScale { mass_per_point, size, gravity }: ContactScale) -> Contact {
        let ks = self.ks.unwrap_or(mass_per_point * nominal_gravity(gravity) / (REST_DEPTH * size));
        let kd = self.kd.unwrap_or(2.0 * DAMPING_RATIO * (ks * mass_per_point).sqrt());
        Contact { ks, kd, mu: self.mu.unwrap_or(FRICTION) }
    }
}

/// The size of `gravity`, or [`LEAST_GRAVITY`] if that is more.
pub fn nominal_gravity(gravity: DVec3) -> f64 {
    gravity.length().max(LEAST_GRAVITY)
}

/// sqrt(g size): the speed by which the motion of a body of this size is judged.
pub fn characteristic_speed(size: f64, gravity: DVec3) -> f64 {
    (nominal_gravity(gravity) * size).sqrt()
}

impl<R: Real> Contact<R> {
    /// The force on a point that is `depth` > 0 inside a surface, and moves at `velocity` relative to it.
    ///
    /// Along the outward `normal` it is N = max(0, ks depth - kd velocity.normal), and friction gives what it can of
    /// `stick`.
    #[inline(always)]
    pub fn force(&self, depth: R, normal: [R; 3], velocity: [R; 3], stick: [R; 3]) -> [R; 3] {
        with_friction(self.ks * depth - self.kd * dot(velocity, normal), self.mu, normal, stick)
    }
}

/// The normal force N = max(0, `pressing`), and friction. `stick` is the force that would keep the point from sliding,
/// such as the pull of an anchor spring; friction is its tangential part, cut down to mu N. Mirrored by `with_friction`
/// in `shaders/spring_contact.wgsl`.
#[inline(always)]
pub fn with_friction<R: Real>(pressing: R, mu: R, normal: [R; 3], stick: [R; 3]) -> [R; 3] {
    let pressing = pressing.positive_part();
    let across = dot(stick, normal);
    let along = [stick[0] - across * normal[0], stick[1] - across * normal[1], stick[2] - across * normal[2]];
    let needed = dot(along, along).sqrt();
    let most = mu * pressing;
    let share = most / needed;
    [
        pressing * normal[0] + most.if_below(needed, share * along[0], along[0]),
        pressing * normal[1] + most.if_below(needed, share * along[1], along[1]),
        pressing * normal[2] + most.if_below(needed, share * along[2], along[2]),
    ]
}

/// The dot product with no fused multiply-add, so that a scalar and a SIMD lane round alike.
#[inline(always)]
pub(super) fn dot<R: Real>(a: [R; 3], b: [R; 3]) -> R {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
