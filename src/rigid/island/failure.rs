//! Tells a blow-up from plausible motion, and words its cause and cure.

use super::{Fault, Island, MOST_STEPS};
use crate::body::SolveError;
use crate::contact::nominal_gravity;
use crate::frame::figure;
use crate::rigid::state::BodyState;

impl Island<'_> {
    /// A step that is too long is obeyed for as long as the motion stays plausible. It is not once the contacts have
    /// added three times the kinetic energy that there was, and enough besides to lift the body by its own size.
    pub(super) fn check_energy(&self, before: &[BodyState]) -> Result<(), Fault> {
        let Some(dt) = self.fixed_step else { return Ok(()) };
        let gravity = self.stage.gravity;
        let (mut gain, mut allowed, mut culprit) = (0.0, 0.0, None);
        for (slot, (member, mover)) in self.members.iter().zip(&self.movers).enumerate() {
            let (body, was, is) =
                (&member.model.parameters, before[member.index as usize].kinematics, member.kinematics(mover));
            gain +=
                is.kinetic_energy(body) - was.kinetic_energy(body) - body.mass * gravity.dot(is.center - was.center);
            allowed += 3.0 * was.kinetic_energy(body);
            if dt > member.least_limit {
                allowed += body.mass * nominal_gravity(gravity) * member.model.size;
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
        let member = &self.members[slot];
        let (dt, limit) = (figure(member.dt), figure(member.least_limit.min(member.model.constants.stable_step)));
        let text = if member.dt > member.least_limit {
            format!(
                "{symptom}: the step of {dt} s is too long for its contact, which is stable up to {limit} s; \
                 lower `dt` or leave it out, lower `contact.ks` and `contact.kd`, or raise `mass`"
            )
        } else {
            format!("{symptom}; lower its speed, its loads or gravity, or move its handles more gently")
        };
        (member.index as usize, SolveError::Diverged(text))
    }

    pub(super) fn too_many_steps(&self, slot: usize, dt: f64) -> Fault {
        let text = format!(
            "it needs steps of {} s, more than {MOST_STEPS:e} in a frame; \
             lower `contact.ks`, `contact.kd` or its speed, or raise `mass`",
            figure(dt)
        );
        (self.members[slot].index as usize, SolveError::Diverged(text))
    }
}
