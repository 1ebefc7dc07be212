//! The tangential spring that makes a point stick below the friction limit.

use super::Contact;
use glam::DVec3;

/// The anchor's stiffness and damping as a share of `ks` and `kd`. A push along the surface also turns a body, which
/// makes it seem about four times lighter, so this share gives both springs about the same frequency.
pub const ANCHOR_SHARE: f64 = 0.25;

impl Contact {
    /// The force on a point that is `depth` > 0 inside a surface and has moved at `velocity` over it for `dt`.
    ///
    /// `pull` is the force of the point's anchor spring, zero when a contact begins. It grows with the sliding, and
    /// when friction is cut down to mu N the anchor is dragged along, so that `pull` is cut by the same share.
    #[inline(always)]
    pub fn anchored_force(&self, depth: f64, normal: DVec3, velocity: DVec3, dt: f64, pull: &mut DVec3) -> DVec3 {
        let sliding = velocity - velocity.dot(normal) * normal;
        *pull -= pull.dot(normal) * normal + ANCHOR_SHARE * self.ks * dt * sliding;
        let stick = *pull - ANCHOR_SHARE * self.kd * sliding;
        let force = DVec3::from(self.force(depth, normal.into(), velocity.into(), stick.into()));
        let limit = self.mu * force.dot(normal);
        if stick.length_squared() > limit * limit {
            *pull *= limit.max(0.0) / stick.length().max(f64::MIN_POSITIVE);
        }
        force
    }
}
