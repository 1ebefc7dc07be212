//! The probed element: its edges, and its principal stretches as arrows.

use super::colors::direction_color;
use super::glyphs::{LONGEST, arrow, dot, line};
use super::instances::InstanceList;
use crate::frame::Frame;
use crate::mesh::Bounds;
use glam::DVec3;

const EDGE_COLOR: [u8; 4] = [255, 255, 255, 255];

/// The radius of an arrow, as a share of the scene's radius.
const THICKNESS: f64 = 0.007;

/// Arrows point out along a stretch and in along a squeeze, and their lengths are in the ratio of the stretches.
pub fn add(all: &mut InstanceList, frame: &Frame, place: DVec3) {
    let Some((body, element)) = frame.element_at(place) else { return };
    let camera = *all.camera;
    let stretches = element.principal_stretches.abs();
    let size = Bounds::of(element.edges.iter().flatten().copied()).diagonal();
    let reach = (0.4 * size).clamp(0.21 * camera.radius, 0.3 * camera.radius) / stretches.max_element().sqrt();
    // Shrinking towards the eye brings it out of the body, and leaves its picture as it is.
    let depth = (size + reach * stretches.max_element()) / camera.eye().distance(element.position);
    let (shrink, lift) = if camera.flat { (1.0, 0.02 * camera.radius) } else { ((1.0 - depth).max(0.2), 0.0) };
    let shown = |point: DVec3| camera.eye().lerp(point, shrink) + DVec3::Z * lift;
    for piece in element.edges.iter().flat_map(|edge| edge.windows(2)) {
        line(all, [shown(piece[0]), shown(piece[1])], 0.3 * THICKNESS, EDGE_COLOR);
    }
    let center = shown(element.position);
    dot(all, center, 1.5 * THICKNESS, EDGE_COLOR);
    for axis in 0..if frame.bodies[body].state.skin().planar { 2 } else { 3 } {
        let half = element.principal_directions.col(axis) * (reach * shrink * stretches[axis]);
        let strain = element.principal_stretches[axis] - 1.0;
        let color = direction_color(axis);
        if strain.abs() < 1e-12 {
            line(all, [center - half, center + half], 0.6 * THICKNESS, color);
            continue;
        }
        for way in [half, -half] {
            let (from, along) = if strain > 0.0 { (center, way) } else { (center + way * 1.1, -way) };
            arrow(all, from, along / (LONGEST * camera.radius), from, THICKNESS, color);
        }
    }
}
