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
        let others = Sorted::new(with(false).collect());
        let mut balls = Vec::new();
        while let Some(center) = left.pop() {
            let room = others.distance(center);
            let radius = if room.is_finite() { 0.99 * room } else { bounds.diagonal() };
            left.retain(|at| at.distance(center) > radius);
            balls.push(Region::ball(center, radius));
        }
        Self(balls)
    }
}

/// Points in order along the longest side of their box.
struct Sorted {
    points: Vec<DVec3>,
    axis: usize,
}

impl Sorted {
    fn new(mut points: Vec<DVec3>) -> Self {
        let axis = Bounds::of(points.iter().copied()).size().max_position();
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        Self { points, axis }
    }

    /// The distance to the nearest point, infinite if there are none. The search stops where the gap along the axis
    /// exceeds the best distance so far.
    fn distance(&self, place: DVec3) -> f64 {
        let (below, above) = self.points.split_at(self.points.partition_point(|at| at[self.axis] < place[self.axis]));
        let mut least = f64::INFINITY;
        for step in 0..below.len().max(above.len()) {
            let pair = [below.iter().nth_back(step), above.get(step)];
            if pair.iter().flatten().all(|at| (at[self.axis] - place[self.axis]).powi(2) >= least) {
                break;
            }
            least = pair.iter().flatten().map(|at| at.distance_squared(place)).fold(least, f64::min);
        }
        least.sqrt()
    }
}
