//! How far to go along a direction.
//!
//! The line follows the screw motion of each piece. A straight one would stretch a turning body by half the square of
//! the angle, and for a hard body that outweighs all else.

use super::objective::{Objective, Point};
use super::rigid_motion::{mean_rotation, spin};
use crate::linalg::vector::{dot, max_norm, stepped};
use glam::{DMat3, DQuat, DVec3};

/// No step stretches or turns an edge by more than this share of its length.
pub const MAX_EDGE_CHANGE: f64 = 0.6;

/// The energy along `direction` from `start`.
pub struct Line<'a> {
    objective: &'a Objective,
    start: &'a Point,
    direction: &'a [DVec3],
    /// Each piece that turns along `direction`, with its rate. Empty for a straight line.
    spins: Vec<(&'a [usize], DVec3)>,
    /// The derivative at the start.
    pub slope: f64,
}

/// A point on a line.
pub struct Trial {
    pub length: f64,
    pub point: Point,
    pub slope: f64,
}

impl<'a> Line<'a> {
    pub fn new(objective: &'a Objective, start: &'a Point, direction: &'a [DVec3]) -> Self {
        let spins = objective.rotating_pieces().map(|piece| (piece, spin(objective, piece, &start.u, direction)));
        Self { spins: spins.collect(), ..Self::straight(objective, start, direction) }
    }

    pub fn straight(objective: &'a Objective, start: &'a Point, direction: &'a [DVec3]) -> Self {
        Self { objective, start, direction, spins: Vec::new(), slope: dot(&start.gradient, direction) }
    }

    /// `length`, or less if that would change an edge by more than `edge_change`, or a term forbids it.
    pub fn limit(&self, length: f64, edge_change: f64) -> f64 {
        let nodes = &self.objective.nodes;
        let length = length.min(self.objective.max_step(&self.start.u, self.direction));
        if 2.0 * length * max_norm(self.direction) <= edge_change * nodes.shortest_edge {
            return length;
        }
        length.min(edge_change / nodes.edge_change(&self.start.u, self.direction))
    }

    pub fn trial(&self, length: f64) -> Trial {
        let mut u = stepped(&self.start.u, length, self.direction);
        let mut tangent = self.direction.to_vec();
        for &(piece, spin) in &self.spins {
            let chord = mean_rotation(spin * length) * length;
            let turn = DMat3::from_quat(DQuat::from_scaled_axis(spin * length));
            for &node in piece {
                u[node] = self.start.u[node] + chord * self.direction[node];
                tangent[node] = turn * self.direction[node];
            }
        }
        let point = self.objective.at(u);
        Trial { length, slope: dot(&point.gradient, &tangent), point }
    }

    /// The change of energy. Where rounding hides it, the trapezium rule on the slopes gives it (Hager and Zhang 2005).
    fn rise(&self, trial: &Trial) -> f64 {
        let rise = trial.point.energy - self.start.energy;
        if rise.abs() <= self.start.noise { trial.length * (self.slope + trial.slope) / 2.0 } else { rise }
    }

    /// Armijo's condition.
    pub fn descends(&self, trial: &Trial) -> bool {
        self.rise(trial) < 1e-4 * trial.length * self.slope
    }

    /// Wolfe's condition on curvature is not met yet.
    fn is_steep(&self, trial: &Trial) -> bool {
        trial.slope < 0.7 * self.slope
    }

    /// Where a parabola through the start and a trial that went too far has its minimum, as a share of that trial.
    pub fn best_share(&self, trial: &Trial) -> f64 {
        let expected = trial.length * self.slope;
        Some(expected / (2.0 * (expected - self.rise(trial)))).filter(|share| share.is_finite()).unwrap_or(0.0)
    }

    /// The same for a line that is straight as far as some kink, and a parabola from there, as it is where a stiff
    /// spring closes. Stopping short of the kink would hide that spring from the next iteration too.
    fn share_past_kink(&self, trial: &Trial) -> f64 {
        let excess = self.rise(trial) - trial.length * self.slope;
        let steepening = trial.slope - self.slope;
        let curved = 2.0 * excess / (steepening * trial.length);
        match curved {
            0.0..1.0 => 1.0 - curved * trial.slope / steepening,
            _ if excess.is_finite() => self.best_share(trial),
            _ => 0.5,
        }
    }

    /// Where the line is lowest, if the springs are taken exactly and the slope of all else as linear up to `trial`.
    fn lowest_with_springs(&self, trial: &Trial) -> f64 {
        let of_springs = self.objective.spring_slope(&self.start.u, self.direction);
        let [first, last] = [self.slope - of_springs(0.0), trial.slope - of_springs(trial.length)];
        let slope = |length: f64| first + (last - first) * length / trial.length + of_springs(length);
        // It rises in steps of any steepness, so the bracket is halved, in the logarithm at first.
        let mut bracket = [1e-6 * trial.length, trial.length];
        while bracket[1] > 1.02 * bracket[0] {
            let middle = (bracket[0] * bracket[1]).sqrt();
            bracket[usize::from(slope(middle) > 0.0)] = middle;
        }
        bracket[1]
    }

    /// Shortens `trial` until it descends, or lengthens it while the line is still steep. `None` if nothing descends.
    pub fn search(&self, mut trial: Trial) -> Option<Trial> {
        if self.objective.has_springs() && trial.slope > -self.slope / 2.0 && trial.point.energy.is_finite() {
            let lowest = self.trial(self.lowest_with_springs(&trial));
            if self.descends(&lowest) && !self.is_steep(&lowest) {
                return Some(lowest);
            }
        }
        if !self.descends(&trial) {
            for attempt in 0..40 {
                // Next to a pole of the energy, that model would creep.
                let most = if attempt % 4 == 3 { 0.5 } else { 1.0 };
                trial = self.trial(trial.length * self.share_past_kink(&trial).clamp(0.01, most));
                if self.descends(&trial) {
                    return Some(trial);
                }
            }
            return None;
        }
        while self.is_steep(&trial) {
            let length = self.limit(3.0 * trial.length, MAX_EDGE_CHANGE);
            if length < 1.1 * trial.length || length > 1e9 {
                break;
            }
            let further = self.trial(length);
            if self.rise(&further) < self.rise(&trial) { trial = further } else { break }
        }
        Some(trial)
    }
}
