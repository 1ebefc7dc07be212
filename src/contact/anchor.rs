//! The tangential spring that makes a point stick below the friction limit.

use super::law::{Contact, dot};
use crate::linalg::simd::Real;
use std::ops::Mul;

/// The anchor's stiffness and damping as a share of `ks` and `kd`. A push along the surface also turns a body, which
/// makes it seem about four times lighter, so this share gives both springs about the same frequency.
pub const ANCHOR_SHARE: f64 = 0.25;

impl<R: Real + Mul<f64, Output = R>> Contact<R> {
    /// The force on a point that is `depth` > 0 inside a surface and has moved at `velocity` over it for `dt`.
    ///
    /// `pull` is the force of the point's anchor spring, zero when a contact begins. It grows with the sliding, and
    /// when friction is cut down to mu N the anchor is dragged along, so that `pull` is cut by the same share.
    #[inline(always)]
    pub fn anchored_force(&self, depth: R, normal: [R; 3], velocity: [R; 3], dt: f64, pull: &mut [R; 3]) -> [R; 3] {
        let (stiffness, damping) = (self.ks * (ANCHOR_SHARE * dt), self.kd * ANCHOR_SHARE);
        let approach = dot(velocity, normal);
        let lift = dot(*pull, normal);
        let mut stick = *pull;
        for axis in 0..3 {
            let sliding = velocity[axis] - approach * normal[axis];
            pull[axis] = pull[axis] - lift * normal[axis] - stiffness * sliding;
            stick[axis] = pull[axis] - damping * sliding;
        }
        let force = self.force(depth, normal, velocity, stick);
        let granted = dot(force, stick).positive_part();
        let wanted = dot(stick, stick);
        let share = granted / wanted;
        for pull in pull {
            *pull = granted.if_below(wanted, share * *pull, *pull);
        }
        force
    }
}
