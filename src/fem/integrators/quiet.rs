//! How much longer than the default an implicit step may be, because the motion is smooth or has nearly died out.

use crate::fem::parameters::STEP_PHASE;
use crate::fem::state::{Motion, Quiet, State};
use crate::solve::step_count;
use glam::DVec3;

/// A vibration is followed as closely as ever until its energy is well below this share of the most that there has been.
const OF_PEAK: f64 = 1e-2;

/// In flight, the speed about the centre of mass counts as at least this share of the whole.
const OF_FLIGHT: f64 = 1e-4;

/// The step that is allowed doubles in six steps at most, so that it does not follow each swing.
const GROWTH: f64 = 1.122;

impl Quiet {
    /// After a step that has taken the motion `before` to the state `next` with this `velocity`.
    ///
    /// Of a vibration that advances φ radians in a step, the velocity's second difference is φ² times itself. Euler's method
    /// errs by the first difference instead.
    pub(super) fn after(before: &Motion, next: &State, velocity: &[DVec3], step: f64, is_second_order: bool) -> Self {
        let problem = &next.problem;
        let earlier = before.earlier.as_ref().filter(|_| is_second_order);
        let (mut momentum, mut square, mut missed) = (DVec3::ZERO, 0.0, 0.0);
        for (node, mass) in problem.masses().enumerate() {
            let was = before.velocity[node];
            let trend = earlier.map_or(DVec3::ZERO, |it| (was - it.velocity[node]) * (step / before.step));
            momentum += mass * velocity[node];
            square += mass * velocity[node].length_squared();
            missed += mass * velocity[node].distance_squared(was + trend);
        }
        if problem.constraints.is_empty() && !next.contacts.is_pressed() {
            square = (square - momentum.length_squared() / problem.total_mass()).max(OF_FLIGHT.powi(2) * square);
        }
        let peak = before.quiet.peak.max(square);
        let phase = (missed / (square + OF_PEAK * peak).max(f64::MIN_POSITIVE)).powf(0.25);
        let longest = (step * STEP_PHASE / phase).min(GROWTH * before.quiet.longest.max(step));
        Self { peak, longest }
    }

    /// That of the `step` that led to it, where 1 calls for a shorter one. A step no longer than the `default` has none.
    pub(super) fn error(&self, step: f64, default: f64) -> f64 {
        if step_count(step, default) > 1.0 { (step / self.longest).powi(4) / 4.0 } else { 0.0 }
    }
}
