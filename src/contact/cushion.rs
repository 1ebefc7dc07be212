//! The contact law over one step, taken at the step's end: a one-sided spring and a capped anchor spring.
//!
//! With the depth going from p0 to p, the law's N = ks p + kd (p - p0) / h is the spring K (p - p*), where
//! K = ks + kd / h. A side that is not solved for moves by at most its *give* times the force, and so acts as one
//! more spring in series. That keeps the step stable whatever the constants.

use super::{ANCHOR_SHARE, Contact};
use crate::collision::SurfacePoint;
use crate::mesh::outer;
use glam::{DMat3, DVec3};

/// The share of its depth that a side with give is pushed out by in one step. More would make it rebound.
const RECOVERY: f64 = 0.5;

/// An overlap that is overlooked dies away over sqrt(size / g), at between these shares of sqrt(g size). The work of
/// lifting a body any faster would keep it hopping.
const LIFT: [f64; 2] = [0.002, 0.05];

/// How a contact stands at the start of a step.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    /// The way that the point is pushed.
    pub normal: DVec3,
    pub depth: f64,
    /// How the point would move over the other side during the step, if it stood still itself.
    pub drift: DVec3,
    /// Seconds, and infinite for an equilibrium.
    pub step: f64,
    /// That of the smaller body, and sqrt(g size) in m/s.
    pub size: f64,
    pub pace: f64,
    pub give: Give,
}

/// The most that a point moves in a step, for each newton on it and on all that are pressed with it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Give {
    pub normal: f64,
    pub tangent: f64,
}

/// What a contact keeps from one step for the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Imprint {
    pub normal: DVec3,
    /// On the point.
    pub force: DVec3,
    /// How far the point is from its anchor.
    slip: DVec3,
    /// The depth that is overlooked for now.
    pub grace: f64,
    step: f64,
    /// The normal and the anchor's force for each metre, at rest.
    firmness: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cushion {
    pub spot: SurfacePoint,
    /// The most friction. It is a constant of the solve, and `settle` brings it up to date.
    pub limit: f64,
    /// p - p* and the anchor's stretch, if the point stood still.
    squeeze: f64,
    shear: DVec3,
    stiffness: f64,
    grip: f64,
    mu: f64,
    start: Imprint,
}

impl Imprint {
    pub fn pressure(&self) -> f64 {
        self.force.dot(self.normal).max(0.0)
    }
}

impl Cushion {
    pub fn new(law: Contact, spot: SurfacePoint, approach: Approach, past: Option<&Imprint>) -> Self {
        let Approach { normal, depth, drift, step, size, pace, give } = approach;
        let series = |stiffness: f64, give: f64| stiffness / (1.0 + stiffness * give);
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let (moving, recovery) = (law.ks + law.kd / step, if step.is_finite() { RECOVERY } else { 1.0 });
        let (stiffness, grip) = (series(moving, give.normal), series(ANCHOR_SHARE * moving, give.tangent));
        let firmness = [series(law.ks, give.normal / recovery), series(ANCHOR_SHARE * law.ks, give.tangent / recovery)];

        let along = |vector: DVec3| vector.reject_from_normalized(normal);
        let mut slip = past.map_or(DVec3::ZERO, |past| along(past.slip));
        let mut grace = past.map_or(depth, |past| past.grace);
        grace -= (grace / size).clamp(LIFT[0], LIFT[1]) * pace * step;
        // A shorter step is firmer. The force stays as it was, so that the change stores no energy.
        if let Some(past) = past.filter(|past| step < 0.9 * past.step) {
            grace = grace.max(0.0);
            grace += (depth - grace).max(0.0) * (1.0 - ratio(past.firmness[0], firmness[0])).max(0.0);
            slip *= ratio(past.firmness[1], firmness[1]).min(1.0);
        }
        let grace = grace.min(depth).max(0.0);
        let sunk = depth - grace;
        Self {
            spot,
            limit: law.mu * past.map_or(0.0, Imprint::pressure),
            squeeze: sunk - (1.0 - ratio(firmness[0], stiffness)) * sunk.max(0.0) - normal.dot(drift),
            shear: ratio(firmness[1], grip) * slip + along(drift),
            stiffness,
            grip,
            mu: law.mu,
            start: Imprint { normal, force: DVec3::ZERO, slip, grace, step, firmness },
        }
    }

    pub fn normal(&self) -> DVec3 {
        self.start.normal
    }

    /// Of its normal spring, in N/m.
    pub fn stiffness(&self) -> f64 {
        self.stiffness
    }

    /// The same contact, seen from where the point is once it has `moved`.
    pub fn after(&self, moved: DVec3) -> Self {
        Self { squeeze: self.depth(moved), shear: self.stretch(moved), ..*self }
    }

    /// How far its spring is pressed in once the point has `moved`. It is negative across a gap.
    #[inline]
    pub fn depth(&self, moved: DVec3) -> f64 {
        self.squeeze - self.normal().dot(moved)
    }

    /// The normal force once the point has `moved`.
    #[inline]
    pub fn pressure(&self, moved: DVec3) -> f64 {
        self.stiffness * self.depth(moved).max(0.0)
    }

    /// Takes the limit of friction from this normal force.
    pub fn settle(&mut self, pressure: f64) {
        self.limit = self.mu * pressure;
    }

    #[inline]
    fn stretch(&self, moved: DVec3) -> DVec3 {
        self.shear + moved.reject_from_normalized(self.normal())
    }

    /// The potential, and the force on the point, which is minus its gradient.
    #[inline]
    pub fn respond(&self, moved: DVec3) -> (f64, DVec3) {
        let depth = self.depth(moved).max(0.0);
        let (energy, force) = (self.stiffness * depth * depth / 2.0, self.stiffness * depth * self.normal());
        if self.limit == 0.0 || self.grip == 0.0 {
            return (energy, force);
        }
        let (way, stretch) = self.stretch(moved).normalize_and_length();
        let friction = (self.grip * stretch).min(self.limit);
        (energy + friction * (stretch - friction / (2.0 * self.grip)), force - friction * way)
    }

    /// The force if the point stands still, with friction that suits it.
    pub fn force(mut self) -> DVec3 {
        self.settle(self.pressure(DVec3::ZERO));
        self.respond(DVec3::ZERO).1
    }

    /// The second derivative of the potential, but for sliding: there it is the friction over the stretch. The true one
    /// is zero along the way, and would send Newton's method far past the place where the point sticks.
    pub fn hessian(&self, moved: DVec3) -> DMat3 {
        let normal = self.normal();
        let across = outer(normal, normal);
        let pressing = if self.pressure(moved) > 0.0 { self.stiffness } else { 0.0 };
        let holding = if self.limit > 0.0 { self.grip.min(self.limit / self.stretch(moved).length()) } else { 0.0 };
        across * pressing + (DMat3::IDENTITY - across) * holding
    }

    /// What is left of a step in which the point was given `force`, and `slid` over the other side.
    pub fn imprint(&self, force: DVec3, slid: DVec3) -> Imprint {
        let imprint = Imprint { force, ..self.start };
        let most = self.mu * imprint.pressure() / imprint.firmness[1].max(f64::MIN_POSITIVE);
        Imprint { slip: (imprint.slip + slid.reject_from_normalized(imprint.normal)).clamp_length_max(most), ..imprint }
    }
}
