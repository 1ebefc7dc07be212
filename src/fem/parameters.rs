//! What a user sets about a body's motion and contact, and the constants that follow.

use super::problem::Problem;
use super::vibration::{fastest, slowest};
use crate::body::{Conditions, stable_step};
use crate::contact::{Contact, ContactScale, ContactSettings, characteristic_speed};
use crate::frame::HoldId;
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The damping ratio that the slowest vibration gets by default.
const SLOWEST_RATIO: f64 = 0.05;

/// A default implicit step takes this many radians of the slowest vibration, if that needs no more steps in a frame
/// than `RESOLVING_STEPS`. A vibration of more radians in a frame than that cannot be seen, and is left to die out.
pub(super) const STEP_PHASE: f64 = 0.15;
const RESOLVING_STEPS: f64 = 16.0;

/// A body that stands on something sways about this many times slower than it vibrates in flight.
const STANDING: f64 = 2.5;

/// A default implicit step is also at most this share of sqrt(size / g), in at most this many steps a frame.
const FALL_SHARE: f64 = 0.03;
const FALLING_STEPS: f64 = 64.0;

/// A default explicit step is this share of the longest stable one at rest.
const STABLE_SHARE: f64 = 0.7;

/// A contact point is by default this many times as stiff as a node: in motion, and in equilibrium.
const MOVING_CONTACT_STIFFNESS: f64 = 6.0;
const STATIC_CONTACT_STIFFNESS: f64 = 50.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Integrator {
    /// The second-order backward difference formula.
    #[default]
    Bdf2,
    ImplicitEuler,
    /// Central differences.
    Explicit,
}

/// How a body moves by inertia.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamics {
    pub integrator: Integrator,
    /// Viscosity over stiffness, in seconds.
    pub damping: Option<f64>,
    /// The longest step, in seconds. An explicit one is obeyed even where it is unstable.
    pub dt: Option<f64>,
    /// The time between two looks at the body, which a default step is chosen for.
    pub frame: f64,
    /// At time 0, in m/s, and in rad/s about the centre of mass.
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

impl Default for Dynamics {
    fn default() -> Self {
        let (velocity, angular_velocity) = (DVec3::ZERO, DVec3::ZERO);
        Self {
            integrator: Integrator::default(),
            damping: None,
            dt: None,
            frame: 1.0 / 60.0,
            velocity,
            angular_velocity,
        }
    }
}

/// The constants of a dynamic body, defaults included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants {
    pub damping: f64,
    /// The longest step that is taken, and the longest that is stable at rest.
    pub dt: f64,
    pub limit: f64,
    /// The slowest vibration, in rad/s.
    pub slowest: f64,
}

/// The vibrations of a body, with the problem that they were found for.
pub(super) struct Spectrum {
    problem: Problem,
    slowest: f64,
    fastest: Option<f64>,
}

impl Dynamics {
    /// `free` is the body with nothing acting on it. `known` is kept for as long as it holds.
    pub(super) fn resolve(&self, free: &Problem, conditions: &Conditions, known: &mut Option<Spectrum>) -> Constants {
        // What holds the body only for a while, as the pointer does, must not change its damping.
        let lasts = |hold: &&crate::body::Hold| hold.id != HoldId::Pointer && hold.active[1] == f64::INFINITY;
        let lasting =
            Conditions { holds: conditions.holds.iter().filter(lasts).cloned().collect(), ..Default::default() };
        let held = Problem::new(free.model.clone(), free.material.clone(), &lasting, f64::MAX);
        known.take_if(|known| !known.problem.same_vibrations(&held));
        let spectrum = known.get_or_insert_with(|| Spectrum { slowest: slowest(&held), fastest: None, problem: held });
        let slowest = spectrum.slowest;
        let size = free.model.collision_mesh().size;
        let lands = lasting.holds.is_empty() && !conditions.colliders.is_empty() && conditions.gravity != DVec3::ZERO;
        let swaying = slowest / if lands { STANDING } else { 1.0 };
        let damping = self.damping.unwrap_or(2.0 * SLOWEST_RATIO / swaying);
        if self.integrator == Integrator::Explicit {
            let fastest = *spectrum.fastest.get_or_insert_with(|| fastest(free));
            let limit = stable_step(fastest * fastest, damping * fastest * fastest);
            return Constants { damping, dt: self.dt.unwrap_or(self.frame.min(STABLE_SHARE * limit)), limit, slowest };
        }
        let is_seen = slowest * self.frame < RESOLVING_STEPS;
        let ringing = if is_seen { (STEP_PHASE / swaying).max(self.frame / RESOLVING_STEPS) } else { self.frame };
        let falling = falling_step(size, conditions.gravity, self.frame);
        let dt = self.dt.unwrap_or(ringing.min(falling).min(self.frame));
        Constants { damping, dt, limit: f64::INFINITY, slowest }
    }
}

/// The longest default step in which a body of this size is followed as it falls and lands.
pub fn falling_step(size: f64, gravity: DVec3, frame: f64) -> f64 {
    (FALL_SHARE * size / characteristic_speed(size, gravity)).max(frame / FALLING_STEPS)
}

/// The contact constants in force. By default a point is much stiffer than the elements behind it, and stiff enough to
/// carry its share of the body on one side.
pub(super) fn contact_law(settings: ContactSettings, problem: &Problem, gravity: DVec3, is_static: bool) -> Contact {
    let surface = problem.model.collision_mesh();
    let mass = problem.total_mass();
    let count = surface.nodes.len() as f64;
    let node = surface.nodes.iter().map(|&node| problem.stiffness(node as usize)).sum::<f64>() / count;
    let on_side = (count / (2 * problem.model.dimension()) as f64).max(1.0);
    let scale = ContactScale { mass_per_point: mass / on_side, size: surface.size, gravity };
    let carrying = ContactSettings::default().resolve(scale).ks;
    let ks = carrying.max(node * if is_static { STATIC_CONTACT_STIFFNESS } else { MOVING_CONTACT_STIFFNESS });
    let mass_per_point = (scale.mass_per_point * ks / carrying).min(mass);
    ContactSettings { ks: settings.ks.or(Some(ks)), ..settings }.resolve(ContactScale { mass_per_point, ..scale })
}
