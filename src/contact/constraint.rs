//! The contact law over one step, taken at the step's end: a one-sided spring and a capped anchor spring.
//!
//! With the depth going from p0 to p, the law's N = ks p + kd (p - p0) / h is the spring K (p - p*), where
//! K = ks + kd / h. A side that is not solved for moves by at most its compliance times the force, and so acts as one
//! more spring in series. That keeps the step stable whatever the constants.

use super::anchor::ANCHOR_SHARE;
use super::law::Contact;
use crate::mesh::outer;
use glam::{DMat3, DVec3};

/// The share of its depth that a compliant side is pushed out by in one step. More would make it rebound.
const RECOVERY: f64 = 0.5;

/// The offset dies away over sqrt(size / g), at between these shares of sqrt(g size). The work of lifting a body any
/// faster would keep it hopping.
const SLOWEST_LIFT: f64 = 0.002;
const FASTEST_LIFT: f64 = 0.05;

/// How a contact stands at the start of a step.
#[derive(Clone, Copy, Debug)]
pub struct ContactStart {
    /// The way that the point is pushed.
    pub normal: DVec3,
    pub depth: f64,
    /// How the point would move over the other side during the step, if all that is solved for stood still.
    pub drift: DVec3,
    /// Seconds, and infinite for an equilibrium.
    pub step: f64,
    /// Of the smaller body.
    pub size: f64,
    /// sqrt(g size), in m/s.
    pub speed: f64,
    pub compliance: Compliance,
}

/// The most that a point moves in a step, for each newton on it and on all that are pressed with it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compliance {
    pub normal: f64,
    pub tangent: f64,
}

/// What a contact keeps from one step for the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactState {
    pub normal: DVec3,
    /// On the point.
    pub force: DVec3,
    /// The depth that is overlooked for now: what it had when it was first seen, dying away.
    pub offset: f64,
    /// The way out in a collider's own frame, where that cannot be read from the point's place.
    pub side: Option<DVec3>,
    /// Its normal force, averaged over about sqrt(size / g), and the share in that of the step that is being taken.
    load: f64,
    recency: f64,
    /// How far the point is from its anchor.
    slip: DVec3,
    step: f64,
    /// The normal force and the anchor's for each metre, at rest.
    resting_stiffness: f64,
    resting_grip: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactConstraint {
    /// The most friction. It is a constant of the solve, and `limit_friction` brings it up to date.
    pub friction_limit: f64,
    /// The normal force of the last step.
    pub earlier_pressure: f64,
    /// p - p* and the anchor's stretch, if the point stood still.
    compression: f64,
    stretch: DVec3,
    /// Of the normal spring and of the anchor's.
    stiffness: f64,
    grip: f64,
    mu: f64,
    start: ContactState,
}

/// How fast a body of this `size` and characteristic `speed` is eased out of a `depth` that it started with.
pub fn lift(depth: f64, size: f64, speed: f64) -> f64 {
    (depth / size).clamp(SLOWEST_LIFT, FASTEST_LIFT) * speed
}

impl ContactState {
    pub fn pressure(&self) -> f64 {
        self.force.dot(self.normal).max(0.0)
    }

    /// How deep its recent load would take it at rest, with steps like the last, if the law's own spring is `ks`.
    pub fn depth_beyond_law(&self, ks: f64) -> f64 {
        if self.load > 0.0 && self.resting_stiffness > 0.0 {
            self.load * (1.0 / self.resting_stiffness - 1.0 / ks)
        } else {
            0.0
        }
    }
}

impl ContactConstraint {
    pub fn new(law: Contact, start: ContactStart, past: Option<&ContactState>) -> Self {
        let ContactStart { normal, depth, drift, step, size, speed, compliance } = start;
        let series = |stiffness: f64, compliance: f64| stiffness / (1.0 + stiffness * compliance);
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let moving = law.ks + law.kd / step;
        let stiffness = series(moving, compliance.normal);
        let grip = series(ANCHOR_SHARE * moving, compliance.tangent);
        let resting_stiffness = series(law.ks, compliance.normal / RECOVERY);
        let resting_grip = series(ANCHOR_SHARE * law.ks, compliance.tangent / RECOVERY);

        let along = |vector: DVec3| vector.reject_from_normalized(normal);
        let mut slip = past.map_or(DVec3::ZERO, |past| along(past.slip));
        let mut offset = past.map_or(depth, |past| past.offset);
        offset -= lift(offset, size, speed) * step;
        // A shorter step has less compliance. The force stays as it was, so that the change stores no energy.
        if let Some(past) = past.filter(|past| step < 0.9 * past.step) {
            offset = offset.max(0.0);
            offset += (depth - offset).max(0.0) * (1.0 - ratio(past.resting_stiffness, resting_stiffness)).max(0.0);
            slip *= ratio(past.resting_grip, resting_grip).min(1.0);
        }
        let offset = offset.min(depth).max(0.0);
        let sunk = depth - offset;
        let earlier_pressure = past.map_or(0.0, ContactState::pressure);
        let (force, load) = (DVec3::ZERO, past.map_or(0.0, |past| past.load));
        let recency = (step * speed / size).min(1.0);
        Self {
            friction_limit: law.mu * earlier_pressure,
            earlier_pressure,
            compression: sunk - (1.0 - ratio(resting_stiffness, stiffness)) * sunk.max(0.0) - normal.dot(drift),
            stretch: ratio(resting_grip, grip) * slip + along(drift),
            stiffness,
            grip,
            mu: law.mu,
            start: ContactState {
                normal,
                force,
                offset,
                side: None,
                load,
                recency,
                slip,
                step,
                resting_stiffness,
                resting_grip,
            },
        }
    }

    /// The augmented Lagrangian of hard contact (Alart and Curnier 1991): the same springs, loaded with the `multiplier`.
    /// `gap` and `slip` are as they would be if all that is solved for stood still.
    pub fn augmented(normal: DVec3, gap: f64, slip: DVec3, stiffness: f64, multiplier: DVec3) -> Self {
        let grip = ANCHOR_SHARE * stiffness;
        let (force, step) = (multiplier, f64::INFINITY);
        Self {
            friction_limit: 0.0,
            earlier_pressure: 0.0,
            compression: multiplier.dot(normal).max(0.0) / stiffness - gap,
            stretch: (slip - multiplier / grip).reject_from_normalized(normal),
            stiffness,
            grip,
            mu: 0.0,
            start: ContactState {
                normal,
                force,
                offset: 0.0,
                side: None,
                slip,
                step,
                resting_stiffness: stiffness,
                resting_grip: grip,
                load: 0.0,
                recency: 0.0,
            },
        }
    }

    pub fn normal(&self) -> DVec3 {
        self.start.normal
    }

    /// Of its normal spring, in N/m.
    pub fn stiffness(&self) -> f64 {
        self.stiffness
    }

    /// How far its spring is pressed in once the point has `moved`. It is negative across a gap.
    #[inline]
    pub fn depth(&self, moved: DVec3) -> f64 {
        self.compression - self.normal().dot(moved)
    }

    /// The normal force once the point has `moved`.
    #[inline]
    pub fn pressure(&self, moved: DVec3) -> f64 {
        self.stiffness * self.depth(moved).max(0.0)
    }

    /// Whether it has any stiffness there.
    pub fn is_stiff(&self, moved: DVec3) -> bool {
        (self.friction_limit > 0.0 && self.grip > 0.0) || self.pressure(moved) > 0.0
    }

    /// Takes the limit of friction from this normal force.
    pub fn limit_friction(&mut self, pressure: f64) {
        self.friction_limit = self.mu * pressure;
    }

    #[inline]
    fn anchor_stretch(&self, moved: DVec3) -> DVec3 {
        self.stretch + moved.reject_from_normalized(self.normal())
    }

    /// The potential, and the force on the point, which is minus its gradient.
    #[inline]
    pub fn respond(&self, moved: DVec3) -> (f64, DVec3) {
        let depth = self.depth(moved).max(0.0);
        let (energy, force) = (self.stiffness * depth * depth / 2.0, self.stiffness * depth * self.normal());
        if self.friction_limit == 0.0 || self.grip == 0.0 {
            return (energy, force);
        }
        let (way, stretch) = self.anchor_stretch(moved).normalize_and_length();
        let friction = (self.grip * stretch).min(self.friction_limit);
        (energy + friction * (stretch - friction / (2.0 * self.grip)), force - friction * way)
    }

    /// The slope of that potential, once the point has `moved` and gone on by any multiple of `way`.
    #[inline]
    pub fn slope_along(&self, moved: DVec3, way: DVec3) -> impl Fn(f64) -> f64 + use<> {
        let Self { stiffness, grip, friction_limit, .. } = *self;
        let (depth, rise) = (self.depth(moved), self.normal().dot(way));
        let (stretch, slide) = (self.anchor_stretch(moved), way - rise * self.normal());
        let [a, b, c] = [stretch.length_squared(), stretch.dot(slide), slide.length_squared()];
        move |length| {
            let pressing = -stiffness * (depth - length * rise).max(0.0) * rise;
            if friction_limit == 0.0 {
                return pressing;
            }
            pressing + grip.min(friction_limit / (a + length * (2.0 * b + length * c)).sqrt()) * (b + length * c)
        }
    }

    /// The force where nothing more is solved for, with the friction that suits it.
    pub fn explicit_force(mut self, moved: DVec3) -> DVec3 {
        self.limit_friction(self.pressure(moved));
        self.respond(moved).1
    }

    /// The second derivative of the potential, but for sliding: there it is the friction over the stretch. The true one
    /// is zero along the way, and would send Newton's method far past the place where the point sticks.
    pub fn hessian(&self, moved: DVec3) -> DMat3 {
        let across = outer(self.normal(), self.normal());
        let pressing = if self.pressure(moved) > 0.0 { self.stiffness } else { 0.0 };
        let secant = || self.grip.min(self.friction_limit / self.anchor_stretch(moved).length());
        across * pressing + (DMat3::IDENTITY - across) * if self.friction_limit > 0.0 { secant() } else { 0.0 }
    }

    /// What is left of a step in which the point was given `force`, and `slid` over the other side.
    pub fn end_state(&self, force: DVec3, slid: DVec3) -> ContactState {
        let state = ContactState { force, ..self.start };
        let most = self.mu * state.pressure() / state.resting_grip.max(f64::MIN_POSITIVE);
        let slip = (state.slip + slid.reject_from_normalized(state.normal)).clamp_length_max(most);
        ContactState { slip, load: state.load + state.recency * (state.pressure() - state.load), ..state }
    }
}
