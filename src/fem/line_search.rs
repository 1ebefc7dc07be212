//! How far to go along a direction.
//!
//! The line follows the screw motion of each piece. A straight one would stretch a turning body by half the square of
//! the angle, and for a hard body that outweighs all else.

use super::problem::{Point, Problem};
use super::rigid_motion::{mean_rotation, spin};
use super::vector::{dot, longest, stepped};
use glam::{DMat3, DVec3};

/// No step stretches or turns an edge by more than this share of its length.
pub const MAX_EDGE_CHANGE: f64 = 0.6;

/// The energy along `direction` from `start`.
pub struct Line<'a> {
    problem: &'a Problem,
    start: &'a Point,
    direction: &'a [DVec3],
    /// How each piece turns along `direction`. Empty for a straight line.
    spins: Vec<DVec3>,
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
    pub fn new(problem: &'a Problem, start: &'a Point, direction: &'a [DVec3]) -> Self {
        let mut line = Self::straight(problem, start, direction);
        if !problem.is_quadratic() {
            let model = &problem.model;
            line.spins = model.pieces.iter().map(|nodes| spin(model, nodes, &start.u, direction)).collect();
        }
        line
    }

    pub fn straight(problem: &'a Problem, start: &'a Point, direction: &'a [DVec3]) -> Self {
        Self { problem, start, direction, spins: Vec::new(), slope: dot(&start.gradient, direction) }
    }

    /// `length`, or less if that would change an edge by more than `edge_change`, or plunge into a contact.
    pub fn limit(&self, length: f64, edge_change: f64) -> f64 {
        let (model, length) = (&self.problem.model, length.min(self.problem.room(&self.start.u, self.direction)));
        if 2.0 * length * longest(self.direction) <= edge_change * model.shortest_edge {
            return length;
        }
        length.min(edge_change / model.edge_change(&self.start.u, self.direction))
    }

    pub fn trial(&self, length: f64) -> Trial {
        if self.spins.is_empty() {
            let point = self.problem.at(stepped(&self.start.u, length, self.direction));
            return Trial { length, slope: dot(&point.gradient, self.direction), point };
        }
        let (mut u, mut tangent) = (self.start.u.clone(), self.direction.to_vec());
        for (nodes, &spin) in self.problem.model.pieces.iter().zip(&self.spins) {
            let (chord, turn) =
                (mean_rotation(spin * length) * length, DMat3::from_quat(glam::DQuat::from_scaled_axis(spin * length)));
            for &node in nodes {
                u[node] += chord * tangent[node];
                tangent[node] = turn * tangent[node];
            }
        }
        let point = self.problem.at(u);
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

    /// Where a parabola through the start and a trial that went too far has its minimum, as a share of that trial.
    pub fn best_share(&self, trial: &Trial) -> f64 {
        let expected = trial.length * self.slope;
        Some(expected / (2.0 * (expected - self.rise(trial)))).filter(|share| share.is_finite()).unwrap_or(0.0)
    }

    /// The same for a line that is straight as far as some kink, and a parabola from there, as it is where a stiff
    /// contact closes. Stopping short of the kink would hide that contact from the next iteration too.
    fn share_past_kink(&self, trial: &Trial) -> f64 {
        let (excess, steepening) = (self.rise(trial) - trial.length * self.slope, trial.slope - self.slope);
        let curved = 2.0 * excess / (steepening * trial.length);
        match curved {
            0.0..1.0 => 1.0 - curved * trial.slope / steepening,
            _ if excess.is_finite() => self.best_share(trial),
            _ => 0.5,
        }
    }

    /// Shortens `trial` until it descends, or lengthens it while the line is still steep. `None` if nothing descends.
    pub fn search(&self, mut trial: Trial) -> Option<Trial> {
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
        while trial.slope < 0.7 * self.slope {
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
