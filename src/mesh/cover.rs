//! From a set of points back to a selection that names it.

use super::{Bounds, Region, Selection};
use glam::DVec3;

impl Selection {
    /// A geometric selection of exactly the `chosen` points: one box if that will do, or else balls.
    pub fn covering(points: &[DVec3], chosen: &[bool]) -> Self {
        let with = |wanted: bool| points.iter().zip(chosen).filter(move |(_, is)| **is == wanted).map(|(at, _)| *at);
        let bounds = Bounds::of(with(true));
        let clearance = with(false).map(|at| (bounds.low - at).max(at - bounds.high).max_element());
        let margin = clearance.fold(0.1 * bounds.diagonal(), f64::min) / 2.0;
        if margin > 1e-6 * bounds.diagonal() {
            let Bounds { low, high } = bounds.grown(margin);
            return Region { corners: Some([low, high]), ..Region::default() }.into();
        }
        // From the middle outwards, so that the large balls come first.
        let mut left: Vec<DVec3> = with(true).collect();
        left.sort_by(|a, b| b.distance_squared(bounds.center()).total_cmp(&a.distance_squared(bounds.center())));
        let others: Vec<DVec3> = with(false).collect();
        let mut balls = Vec::new();
        while let Some(center) = left.pop() {
            let room = others.iter().map(|at| at.distance_squared(center)).fold(f64::INFINITY, f64::min).sqrt();
            let radius = if room.is_finite() { 0.99 * room } else { bounds.diagonal() };
            left.retain(|at| at.distance(center) > radius);
            balls.push(Region::ball(center, radius));
        }
        Self(balls)
    }
}
