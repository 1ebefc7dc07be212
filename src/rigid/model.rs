//! A body's parameters with the defaults filled in, and what they imply.

use super::BodyParameters;
use super::stability::ContactGram;
use crate::body::stable_step;
use crate::contact::{Contact, ContactScale, ContactSettings, LEAST_GRAVITY};
use crate::error::InputError;
use crate::frame::RigidForm;
use glam::DVec3;

/// Default constants are those of a polyhedron that lands on this many points.
const LANDING_POINTS: f64 = 3.0;
/// Its size is scaled by this, which makes the defaults stiffer, since it may land on one corner.
const CORNER_SIZE: f64 = 0.72;
/// The default step takes at most this many radians of a bounce.
const BOUNCE_PHASE: f64 = 0.5;
/// The default step is at most this share of the longest stable one.
pub const STABLE_SHARE: f64 = 0.9;

/// The contact constants in force for one body, and what they mean for it on level ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants {
    pub contact: Contact,
    /// The points that it is taken to rest on: one for a sphere, four for a box, three for a mesh.
    pub resting_points: usize,
    /// m g / (points ks), in metres.
    pub rest_depth: f64,
    /// The coefficient of restitution of a bounce on all those points at once.
    pub restitution: f64,
    /// Resting is sure to be stable at any shorter step, in seconds.
    pub stable_step: f64,
    /// The step without a `dt`. A body that touches at more points gets a shorter one, and at fewer a longer one.
    pub default_step: f64,
    /// The upper limit of the default step, which resolves a bounce.
    pub longest_default_step: f64,
}

impl BodyParameters {
    pub fn constants(&self, gravity: DVec3) -> Constants {
        self.constants_with(self.contact, gravity)
    }

    pub(super) fn constants_with(&self, settings: ContactSettings, gravity: DVec3) -> Constants {
        let shape = &self.shape;
        let mass = self.mass;
        let (resting_points, landing_points, size) = match shape.skin().form {
            RigidForm::Sphere { .. } => (1, 1.0, shape.size()),
            RigidForm::Box { .. } => (4, LANDING_POINTS, CORNER_SIZE * shape.size()),
            RigidForm::Mesh => (3, LANDING_POINTS, CORNER_SIZE * shape.size()),
        };
        let scale = ContactScale { mass_per_point: mass / landing_points, size, gravity };
        let contact = settings.resolve(scale);
        let points = resting_points as f64;
        let damping_ratio = points * contact.kd / (2.0 * (points * contact.ks * mass).sqrt()).max(f64::MIN_POSITIVE);
        let mobility = self.mobility_at_rest();
        let stable_step = stable_step(mobility * contact.ks, mobility * contact.kd);
        let stiffest = contact.ks.max(ContactSettings::default().resolve(scale).ks);
        let longest_default_step = BOUNCE_PHASE * (mass / (landing_points * stiffest)).sqrt();
        Constants {
            contact,
            resting_points,
            rest_depth: mass * gravity.length() / (points * contact.ks).max(f64::MIN_POSITIVE),
            restitution: restitution(damping_ratio),
            stable_step,
            default_step: longest_default_step.min(STABLE_SHARE * stable_step),
            longest_default_step,
        }
    }

    /// The greatest mobility on any side of the box around the shape.
    fn mobility_at_rest(&self) -> f64 {
        let skin = self.shape.skin();
        let on_side = |axis: usize| {
            let mut gram = ContactGram::NONE;
            let normal = DVec3::AXES[axis];
            if let RigidForm::Sphere { radius } = skin.form {
                gram.add(-radius * normal, normal, 1.0);
            } else {
                let lowest = skin.bounds.corners().into_iter().filter(|corner| corner[axis] == skin.bounds.low[axis]);
                lowest.for_each(|corner| gram.add(corner - skin.center_of_mass, normal, 1.0));
            }
            gram.mobility(1.0 / self.mass, &(self.shape.inverse_gyration / self.mass))
        };
        (0..3).map(on_side).fold(0.0, f64::max)
    }
}

/// The restitution of a spring and damper of damping ratio `zeta` that let go when their force reaches zero.
fn restitution(zeta: f64) -> f64 {
    let radical = (1.0 - zeta * zeta).abs().sqrt();
    match zeta {
        ..1.0 => (-2.0 * zeta * zeta.acos() / radical).exp(),
        1.0 => (-2.0f64).exp(),
        ..1e8 => (-2.0 * zeta * zeta.acosh() / radical).exp(),
        _ => 0.0,
    }
}

/// What stays the same about a body from step to step.
#[derive(Debug)]
pub struct Model {
    pub parameters: BodyParameters,
    pub constants: Constants,
    pub size: f64,
    resting_mobility: f64,
    /// It may sleep once no point of it has been faster than `sleep_speed` for `sleep_time`.
    pub sleep_speed: f64,
    pub sleep_time: f64,
    /// The last time at which a key or an `active` span changes what acts on it.
    pub driven_until: f64,
}

impl Model {
    pub fn new(parameters: BodyParameters, gravity: DVec3) -> Result<Self, InputError> {
        parameters.check()?;
        if !gravity.length().is_finite() {
            return Err("`gravity` must be finite".into());
        }
        let size = parameters.shape.size();
        let gravity_size = gravity.length();
        let hold_times = parameters
            .holds
            .iter()
            .flat_map(|hold| hold.motion.keys.last().map(|key| key.time).into_iter().chain(hold.active));
        let load_times = parameters.loads.iter().filter_map(|load| load.keys.last().map(|key| key.time));
        Ok(Self {
            constants: parameters.constants(gravity),
            size,
            resting_mobility: parameters.mobility_at_rest(),
            sleep_speed: 1e-4 * (gravity_size * size).sqrt(),
            sleep_time: 0.5 * (size / if gravity_size > 0.0 { gravity_size } else { LEAST_GRAVITY }).sqrt(),
            driven_until: hold_times.chain(load_times).filter(|time| time.is_finite()).fold(f64::MIN, f64::max),
            parameters,
        })
    }

    /// The share of its `kd` that acts. More contact points raise the damping ratio, which only shortens the stable
    /// step, so a default `kd` is lowered to keep the ratio that the body has on level ground.
    pub fn damping_share(&self, mobility: f64) -> f64 {
        let is_crowded = self.parameters.contact.kd.is_none() && mobility > self.resting_mobility;
        if is_crowded { (self.resting_mobility / mobility).sqrt() } else { 1.0 }
    }
}
