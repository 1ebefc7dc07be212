//! What a user sets, and the constants and the step that follow from it.

use super::model::{DIAGONAL_STIFFNESS, Model, Weighting};
use crate::body::{Conditions, stable_step};
use crate::contact::{Contact, ContactScale, ContactSettings};
use crate::error::InputError;
use glam::DVec3;
use std::f64::consts::FRAC_PI_2;

/// The only Poisson's ratio that springs between points can have.
pub const POISSON: f64 = 0.25;
/// Young's modulus along an axis of a lattice of equal springs, over ks / h.
const EQUAL_SPRINGS_MODULUS: f64 = 2.7;
/// The default step is at most this share of the stability limit of springs and contact.
const STEP_SHARE: f64 = 0.8;
/// It is also at most this share of the limit with crushed cells.
const CRUSHED_STEP_SHARE: f64 = 0.95;
/// The most radians of an undamped contact's vibration in one default step.
const IMPACT_ANGLE: f64 = 0.3;
/// The damping ratio that a material's slowest vibration gets by default.
const SLOWEST_RATIO: f64 = 0.05;
/// The most that default damping gives the fastest vibration, since the step shrinks in proportion.
const FASTEST_RATIO: f64 = 10.0;
/// The default `ks` of a skin point with the mass of a cell is between these many times a cell's stiffness, and this is
/// its damping ratio.
const SKIN_STIFFNESS: [f64; 2] = [12.0, 100.0];
const SKIN_RATIO: f64 = 0.25;

/// What a lattice is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Substance {
    /// Every spring has `ks` in N/m and `kd` in N s/m, and the points share `mass`, in kilograms, equally.
    Springs { ks: f64, kd: f64, mass: f64 },
    /// The same body at any resolution. `young` is in pascals, `density` in kg/m^3, and `damping` is kd / ks in
    /// seconds. `poisson` only decides whether the user is told that it cannot be honoured.
    Material { young: f64, poisson: f64, density: f64, damping: Option<f64> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    pub substance: Substance,
    pub contact: ContactSettings,
    /// The longest step, in seconds. It is obeyed even where it is unstable.
    pub dt: Option<f64>,
    /// At time 0, in m/s.
    pub velocity: DVec3,
    /// At time 0 about the centre of mass, in rad/s.
    pub angular_velocity: DVec3,
}

/// The constants in force, defaults included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants {
    /// N/m in every spring. For a material: what equal springs would need to be as stiff along an axis.
    pub ks: f64,
    /// N s/m, likewise.
    pub kd: f64,
    /// Pascals along an axis.
    pub young: f64,
    /// kd / ks, in seconds.
    pub damping: f64,
    /// Kilograms in all.
    pub mass: f64,
    /// If contact `is_hard`, only its `mu` acts, and the rest is what a penalty would be by default.
    pub contact: Contact,
    pub is_hard: bool,
    /// The longest step that is taken, in seconds.
    pub dt: f64,
    /// The longest step that is sure to be stable.
    pub limit: f64,
    /// The spring constant and the mass that the model's weights are relative to.
    pub(super) spring: f64,
    pub(super) point_mass: f64,
    /// The greatest inverse relative mass that `contact` acts on in full.
    pub(super) full_mobility: f64,
}

impl Substance {
    pub(super) fn weighting(&self) -> Weighting {
        match self {
            Self::Springs { .. } => Weighting::Equal,
            Self::Material { .. } => Weighting::Material,
        }
    }
}

impl Parameters {
    /// At rest, with default contact and step.
    pub fn of(substance: Substance) -> Self {
        let contact = ContactSettings::default();
        Self { substance, contact, dt: None, velocity: DVec3::ZERO, angular_velocity: DVec3::ZERO }
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        let (positive, (damping_key, damping)) = match self.substance {
            Substance::Springs { ks, kd, mass } => ([("springs.ks", ks), ("mass", mass)], ("springs.kd", kd)),
            Substance::Material { young, density, damping, .. } => {
                ([("material.young", young), ("material.density", density)], ("damping", damping.unwrap_or(0.0)))
            }
        };
        let mut positive = positive.into_iter().chain(self.dt.map(|dt| ("dt", dt)));
        if let Some((key, value)) = positive.find(|(_, value)| !(value.is_finite() && *value > 0.0)) {
            return Err(format!("`{key}` is {value}; it must be more than zero").into());
        }
        if !(damping.is_finite() && damping >= 0.0) {
            return Err(format!("`{damping_key}` is {damping}; it must be zero or more").into());
        }
        if !(self.velocity.is_finite() && self.angular_velocity.is_finite()) {
            return Err("`velocity` and `angular_velocity` must be finite".into());
        }
        self.contact.check()
    }

    pub(super) fn resolve(&self, model: &Model, conditions: &Conditions) -> Constants {
        let grid = model.grid();
        let edge = grid.cell_volume().cbrt();
        let (spring, point_mass, young) = match self.substance {
            Substance::Springs { ks, mass, .. } => (ks, mass / model.mass, EQUAL_SPRINGS_MODULUS * ks / edge),
            Substance::Material { young, density, .. } => {
                (DIAGONAL_STIFFNESS * shear_modulus(young) * edge, density * grid.cell_volume(), young)
            }
        };
        let fastest_squared = model.top_mode * spring / point_mass;
        let (ks, kd) = match self.substance {
            Substance::Springs { ks, kd, .. } => (ks, kd),
            Substance::Material { density, damping, .. } => {
                let slowest = slowest_vibration(grid.size(), young, density);
                let default = 2.0 * (SLOWEST_RATIO / slowest).min(FASTEST_RATIO / fastest_squared.sqrt());
                let ks = young * edge / EQUAL_SPRINGS_MODULUS;
                (ks, damping.unwrap_or(default) * ks)
            }
        };
        let damping = kd / ks;
        let mass = point_mass * model.mass;

        // Lying on a face, a contact point carries at most a column along the longest axis. Landing on a corner it
        // carries all, which the default stiffness allows for while contact stays softer than the column:
        // otherwise the springs would store the impact and give it back.
        let is_skin_hard = self.contact.is_hard() && model.has_skin_points();
        let full_mobility = if is_skin_hard { 1.0 } else { model.max_contact_inverse_mass() };
        let lightest = point_mass / full_mobility;
        let column = ContactScale {
            mass_per_point: mass / model.lattice.point_count() as f64 * grid.counts[0] as f64,
            size: grid.size().max_element(),
            gravity: conditions.gravity,
        };
        let [on_face, on_corner] =
            [column, ContactScale { mass_per_point: mass, ..column }].map(|b| self.contact.resolve(b).ks);
        let contact_ks = (young * edge / grid.counts[0] as f64 / 8.0).min(on_corner).max(on_face);
        let mut contact = ContactSettings { ks: Some(contact_ks), ..self.contact }.resolve(column);
        if self.contact.kd.is_none() {
            // A soft body lands a layer at a time. More damping than stops that layer would only shorten the step.
            let rate = (fastest_squared + contact.ks / lightest).sqrt();
            contact.kd = contact.kd.min(lightest * rate.max(damping * fastest_squared));
        }
        if is_skin_hard {
            // As stiff as takes about a third off the step, within limits.
            let free_step = stable_step(fastest_squared, damping * fastest_squared);
            let [least, most] = SKIN_STIFFNESS.map(|cells| cells * young * edge);
            contact.ks = (2.0 * lightest / (free_step * free_step)).max(least).min(most);
            contact.kd = 2.0 * SKIN_RATIO * (contact.ks * lightest).sqrt();
        }

        // A point in a wedge is pushed by two colliders.
        let is_hard = self.contact.is_hard() && !is_skin_hard;
        let touching = if is_hard { 0.0 } else { conditions.colliders.len().min(2) as f64 / lightest };
        let stiffness = fastest_squared + touching * contact.ks;
        let drag = damping * fastest_squared + touching * contact.kd;
        let limit = stable_step(stiffness + model.cell_mode * spring / point_mass, drag);
        let safe = (STEP_SHARE * stable_step(stiffness, drag)).min(CRUSHED_STEP_SHARE * limit);
        // An impact that lasts only a few steps can gain energy, unless its damping takes more away.
        let (rate, drag) = ((touching * contact.ks).sqrt(), touching * contact.kd);
        let impact = if rate > 0.0 { (IMPACT_ANGLE + 2.0 * drag / rate) / rate } else { f64::INFINITY };
        let dt = self.dt.unwrap_or(impact.min(safe));
        Constants { ks, kd, young, damping, mass, contact, is_hard, dt, limit, spring, point_mass, full_mobility }
    }
}

impl Constants {
    /// The kernels hold ks / m, and the square of a speed in cells a second, in single precision.
    pub(super) fn checked(self) -> Result<Self, InputError> {
        let rate = (self.spring / self.point_mass).sqrt();
        if (1e-12..1e15).contains(&rate) && self.limit > 0.0 && self.mass.is_finite() {
            return Ok(self);
        }
        Err(format!("the lattice would vibrate at {rate:.1e} rad/s; its stiffness and mass must give 1e-12 to 1e15")
            .into())
    }

    /// The body's shear modulus times its size, which a grip is measured against.
    pub(super) fn body_stiffness(&self, model: &Model) -> f64 {
        shear_modulus(self.young) * model.grid().size().length()
    }
}

fn shear_modulus(young: f64) -> f64 {
    young / (2.0 * (1.0 + POISSON))
}

/// In rad/s, for a block of this size that is held at one end: the slower of bending and shearing.
fn slowest_vibration(size: DVec3, young: f64, density: f64) -> f64 {
    let (length, thickness) = (size.max_element(), size.min_element());
    let bending = 3.516 * thickness / (length * length) * (young / (12.0 * density)).sqrt();
    bending.min(FRAC_PI_2 / length * (shear_modulus(young) / density).sqrt())
}
