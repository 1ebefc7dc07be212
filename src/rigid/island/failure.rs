//! Tells a blow-up from plausible motion, and gives its cause and cure.

use super::workspace::{Fault, Island};
use crate::body::SolveError;
use crate::contact::nominal_gravity;
use crate::frame::format_number;
use crate::rigid::state::BodyState;

/// An advance takes at most this many steps.
pub const MAX_STEPS: f64 = 1e7;

impl Island<'_> {
    /// A `dt` above the stable step is obeyed until the bodies gain more than 3 K + m g size in one advance, where K is
    /// their kinetic energy at its start.
    pub(super) fn check_energy(&self, before: &[BodyState]) -> Result<(), Fault> {
        let Some(dt) = self.fixed_step else { return Ok(()) };
        let gravity = self.interval.gravity;
        let mut gain = 0.0;
        let mut allowed = 0.0;
        let mut culprit = None;
        for (slot, (entry, solver_body)) in self.bodies.iter().zip(&self.solver_bodies).enumerate() {
            let body = &entry.model.parameters;
            let was = before[entry.index as usize].kinematics;
            let is = entry.kinematics(solver_body);
            gain +=
                is.kinetic_energy(body) - was.kinetic_energy(body) - body.mass * gravity.dot(is.center - was.center);
            allowed += 3.0 * was.kinetic_energy(body);
            if dt > entry.least_limit {
                allowed += body.mass * nominal_gravity(gravity) * entry.model.size;
                culprit.get_or_insert(slot);
            }
        }
        match culprit {
            Some(slot) if gain > allowed => {
                Err(self.blow_up(slot, "a contact threw it off with energy that it never had"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn blow_up(&self, slot: usize, symptom: &str) -> Fault {
        let entry = &self.bodies[slot];
        let dt = format_number(entry.dt);
        let limit = format_number(entry.least_limit.min(entry.model.constants.stable_step));
        let text = if entry.dt > entry.least_limit {
            format!(
                "{symptom}: the step of {dt} s is too long for its contact, which is stable up to {limit} s; \
                 lower `dt` or leave it out, lower `contact.ks` and `contact.kd`, or raise `mass`"
            )
        } else {
            format!("{symptom}; lower its speed, its loads or gravity, or move its handles more gently")
        };
        (entry.index as usize, SolveError::Diverged(text))
    }

    pub(super) fn too_many_steps(&self, slot: usize, dt: f64) -> Fault {
        let text = format!(
            "it needs steps of {} s, more than {MAX_STEPS:e} in a frame; \
             lower `contact.ks`, `contact.kd` or its speed, or raise `mass`",
            format_number(dt)
        );
        (self.bodies[slot].index as usize, SolveError::Diverged(text))
    }
}
