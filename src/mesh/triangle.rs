//! One triangle against a point or a line, and the volume of one tetrahedron.

use glam::DVec3;
use std::f64::consts::TAU;

/// Positive if `a`, `b` and `c` run counter-clockwise as seen from the side away from `apex`.
pub fn signed_volume([apex, a, b, c]: [DVec3; 4]) -> f64 {
    (a - apex).cross(b - apex).dot(c - apex) / 6.0
}

/// The weighted sum of three vectors.
pub fn blend([a, b, c]: [DVec3; 3], weights: DVec3) -> DVec3 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The corner weights of the place on a triangle that is nearest to `point`.
pub fn nearest_on_triangle(corners: [DVec3; 3], point: DVec3) -> DVec3 {
    let arms = corners.map(|corner| corner - point);
    let normal = (arms[1] - arms[0]).cross(arms[2] - arms[0]);
    let areas = DVec3::from([0, 1, 2].map(|k| arms[(k + 1) % 3].cross(arms[(k + 2) % 3]).dot(normal)));
    if areas.min_element() >= 0.0 && areas.max_element() > 0.0 {
        return areas / areas.element_sum();
    }
    let on_edge = |k: usize| {
        let edge = arms[(k + 1) % 3] - arms[k];
        let share = (-arms[k].dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        DVec3::AXES[k].lerp(DVec3::AXES[(k + 1) % 3], share)
    };
    let gap = |weights: DVec3| blend(arms, weights).length_squared();
    [1, 2].map(on_edge).into_iter().fold(on_edge(0), |best, other| if gap(other) < gap(best) { other } else { best })
}

/// The solid angle of `triangles` as seen from `point`, in whole spheres: 1 inside a closed surface and 0 outside.
/// For many points and triangles that stay, `Bvh` is faster.
pub fn winding_number(triangles: impl IntoIterator<Item = [DVec3; 3]>, point: DVec3) -> f64 {
    // Van Oosterom and Strackee's formula.
    let half_angle = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner - point);
        let [la, lb, lc] = [a, b, c].map(DVec3::length);
        a.dot(b.cross(c)).atan2(la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb)
    };
    triangles.into_iter().map(half_angle).sum::<f64>() / TAU
}

/// The multiple of `step` at which the line from `start` meets the triangle, and whether it comes out of its front.
pub(super) fn pierce(corners: [DVec3; 3], start: DVec3, step: DVec3) -> Option<(f64, bool)> {
    let [a, b, c] = corners.map(|corner| corner - start);
    // Two triangles get exactly opposite numbers for the edge between them, so no line slips through.
    let sides = DVec3::new(b.cross(c).dot(step), c.cross(a).dot(step), a.cross(b).dot(step));
    let total = sides.element_sum();
    let is_within = (sides.min_element() >= 0.0 || sides.max_element() <= 0.0) && total != 0.0;
    is_within.then(|| (blend([a, b, c], sides / total).dot(step) / step.length_squared(), total > 0.0))
}
