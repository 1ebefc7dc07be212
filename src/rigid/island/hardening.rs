//! Default contact that follows the load which a body carries.
//!
//! A body's default constants suit its own weight. They are raised at once for a force that is known to act on it, and
//! for a heavier body that has it pinched, before that arrives. Any other load shows as a depth that lasts, and raises
//! them gradually. A light body that only lies on a heavy one keeps its constants, and so its long steps.

use super::body::IslandBody;
use super::workspace::{Island, other_slot};
use crate::contact::{Contact, characteristic_speed, nominal_gravity};
use glam::DVec3;

/// A body carries this many times its own mass before its contact hardens.
const SPARE: f64 = 4.0;
/// Two contacts pinch a body if their normals have a cosine below this.
const OPPOSED: f64 = -0.2;
/// Damping that suits the heavy side shortens the step in proportion, and stiffness only by its root. So `kd` is raised
/// by at most this many times the root of what `ks` is.
const MOST_DAMPING: f64 = 32.0;
const MOST_HARDENING: f64 = 1e6;

/// Contact hardens while a point is deeper than this share of the body's size, by at most `FASTEST` times in
/// sqrt(size / g). It softens again below a quarter of that depth; the gap keeps it from feeding a vibration.
const LASTING_DEPTH: f64 = 0.004;
const FASTEST: f64 = 16.0;
/// Colliders that squeeze a body keep it deep however hard it is, so this must end somewhere.
const MOST_LASTING: f64 = 1e3;

/// What presses on a body at one of its contacts.
#[derive(Clone, Copy)]
struct Support {
    body: usize,
    /// Into the body.
    normal: DVec3,
    /// The greatest mass in the chain of bodies behind the contact, and whether that chain ends at something fixed.
    mass: f64,
    is_fixed: bool,
    /// The same contact as the other body has it.
    twin: Option<usize>,
}

impl Island<'_> {
    /// Sets each body's constants for a block of `span`.
    pub(super) fn harden(&mut self, span: f64) {
        let gravity = self.interval.gravity;
        let (mut lightest, mut heaviest) = (f64::INFINITY, 0f64);
        for entry in &mut self.bodies {
            entry.follow_lasting_depth(span, gravity);
            entry.load = if entry.is_driven() { entry.force(self.time) / nominal_gravity(gravity) } else { 0.0 };
            lightest = lightest.min(entry.model.parameters.mass);
            heaviest = heaviest.max(entry.thrust());
        }
        let has_contrast = self.bodies.len() > 1 && heaviest > SPARE * lightest;
        let pinches = if has_contrast { self.pinches() } else { Vec::new() };
        for (slot, entry) in self.bodies.iter_mut().enumerate() {
            entry.harden(pinches.get(slot).copied().unwrap_or(0.0), self.fixed_step);
        }
    }

    /// For each body, the greatest mass that may press it against something which gives way no sooner.
    fn pinches(&self) -> Vec<f64> {
        let mut supports = Vec::new();
        for pair in &self.pairs {
            let Some(point) = pair.deepest() else { continue };
            let (a, b) = (pair.body as usize, other_slot(pair, self.bodies.len()));
            let normal = self.places[b].axes * point.normal;
            let from = |other: &IslandBody, body, normal, twin| Support {
                body,
                normal,
                mass: other.thrust(),
                is_fixed: other.is_held(),
                twin: Some(twin),
            };
            let first = supports.len();
            match self.bodies.get(b) {
                Some(other) => {
                    supports.extend([from(other, a, normal, first + 1), from(&self.bodies[a], b, -normal, first)])
                }
                None => supports.push(Support { body: a, normal, mass: 0.0, is_fixed: true, twin: None }),
            }
        }
        let mut of_body = vec![Vec::new(); self.bodies.len()];
        supports.iter().enumerate().for_each(|(index, support)| of_body[support.body].push(index));

        // What presses on a body from one side is behind its contacts on the other.
        let mut pinches = vec![0f64; self.bodies.len()];
        let mut pending: Vec<usize> = (0..supports.len()).collect();
        while let Some(index) = pending.pop() {
            let near = supports[index];
            let pinch = &mut pinches[near.body];
            if self.bodies[near.body].is_held() {
                *pinch = pinch.max(near.mass);
            }
            for &other in &of_body[near.body] {
                let far = supports[other];
                if far.normal.dot(near.normal) >= OPPOSED {
                    continue;
                }
                let resisted = |mass: f64, by: Support| if by.is_fixed { mass } else { mass.min(by.mass) };
                *pinch = pinch.max(resisted(near.mass, far)).max(resisted(far.mass, near));
                let Some(twin) = far.twin else { continue };
                let next = &mut supports[twin];
                if near.mass > next.mass || (near.is_fixed && !next.is_fixed) {
                    (next.mass, next.is_fixed) = (next.mass.max(near.mass), next.is_fixed || near.is_fixed);
                    pending.push(twin);
                }
            }
        }
        pinches
    }
}

impl IslandBody<'_> {
    /// Its mass, and that which would weigh as much as the forces on it.
    fn thrust(&self) -> f64 {
        self.model.parameters.mass + self.load
    }

    fn is_held(&self) -> bool {
        !self.hold_states.is_empty()
    }

    /// Takes the depth of the last block.
    fn follow_lasting_depth(&mut self, span: f64, gravity: DVec3) {
        let size = self.model.size;
        let excess = std::mem::take(&mut self.depth) / (LASTING_DEPTH * size);
        if excess > 1.0 || (excess < 0.25 && self.lasting > 1.0) {
            let factor = (excess * excess).clamp(0.5, FASTEST).powf(span * characteristic_speed(size, gravity) / size);
            self.lasting = (self.lasting * factor).clamp(1.0, MOST_LASTING);
        }
    }

    /// Only constants that are left out change, and no more than keeps a `dt` that is set stable.
    fn harden(&mut self, pinch: f64, fixed_step: Option<f64>) {
        let (body, constants) = (&self.model.parameters, &self.model.constants);
        let own = constants.contact;
        let spare = SPARE * body.mass;
        (self.contact, self.hardening) = (own, 1.0);
        if body.contact.ks.is_some() || (self.lasting == 1.0 && pinch.max(self.load) <= spare) {
            return;
        }
        let most = fixed_step.map_or(MOST_HARDENING, |dt| (constants.stable_step / (SPARE * dt)).max(1.0));
        let stiffer = (pinch.max(self.load) / spare).max(self.lasting).min(most);
        let damper = (stiffer.sqrt() * (pinch / body.mass).sqrt().clamp(1.0, MOST_DAMPING)).min(most);
        let kd = if body.contact.kd.is_some() { own.kd } else { own.kd * damper };
        (self.contact, self.hardening) = (Contact { ks: own.ks * stiffer, kd, ..own }, stiffer);
    }
}
