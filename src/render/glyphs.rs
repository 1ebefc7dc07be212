//! Dots, lines and arrows. Their radii are shares of the scene's radius.

use super::instances::{InstanceList, Kind, Transform};
use glam::{DQuat, DVec3};

/// The longest arrow, as a share of the scene's radius.
pub const LONGEST: f64 = 0.4;

pub fn dot(all: &mut InstanceList, origin: DVec3, radius: f64, color: [u8; 4]) {
    let place = Transform { origin, turn: DQuat::IDENTITY, size: DVec3::splat(radius * all.camera.radius) };
    all.solid(Kind::Annotation, all.primitives.sphere.clone(), place, color);
}

pub fn line(all: &mut InstanceList, [from, to]: [DVec3; 2], radius: f64, color: [u8; 4]) {
    if let Some(way) = (to - from).try_normalize() {
        let size = DVec3::splat(radius * all.camera.radius).with_y(from.distance(to) / 2.0);
        let place = Transform { origin: from.midpoint(to), turn: DQuat::from_rotation_arc(DVec3::Y, way), size };
        all.solid(Kind::Annotation, all.primitives.cube.clone(), place, color);
    }
}

/// An arrow at `at`, as long as `share` of the longest. It ends there if it points towards `inside`.
pub fn arrow(all: &mut InstanceList, at: DVec3, share: DVec3, inside: DVec3, radius: f64, color: [u8; 4]) {
    let (way, length) = (share * LONGEST * all.camera.radius).normalize_and_length();
    if length < 0.01 * all.camera.radius {
        return;
    }
    let radius = (radius * all.camera.radius).min(length / 12.0);
    let lift = if all.camera.flat { DVec3::Z * 3.0 * radius } else { DVec3::ZERO };
    let origin = lift + if way.dot(inside - at) > 0.0 { at - way * length } else { at };
    let turn = DQuat::from_rotation_arc(DVec3::Y, way);
    let shaft = length - 7.0 * radius;
    all.solid(
        Kind::Annotation,
        all.primitives.cylinder.clone(),
        Transform { origin, turn, size: DVec3::new(radius, shaft, radius) },
        color,
    );
    let head = Transform { origin: origin + way * shaft, turn, size: DVec3::new(2.6, 7.0, 2.6) * radius };
    all.solid(Kind::Annotation, all.primitives.cone.clone(), head, color);
}
