//! How deep a moving point is in a solid, measured to the side that it came in by.
//!
//! The nearest surface is the wrong way out once a point is past the middle of a thin solid, or through it. So the
//! side is read from where the point was a step ago, and handed back to be remembered while that is not enough.
//! Mirrored by `touch` in `shaders/spring_contact.wgsl`.

use super::{MeshReach, Solid};
use glam::DVec3;

/// A point in contact, in the solid's own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Touch {
    pub depth: f64,
    /// The way out.
    pub normal: DVec3,
    /// Whether the next step must be given `normal` as the point's `side`.
    pub remember: bool,
}

impl Solid {
    /// The contact of a point that has moved from `previous` to `point`, both in the solid's own frame.
    #[inline]
    pub fn touch(&self, point: DVec3, previous: DVec3, side: Option<DVec3>) -> Option<Touch> {
        self.touch_within(point, previous, side, MeshReach::EXACT)
    }

    /// The same, looking no further around a mesh than `reach`.
    #[inline]
    pub fn touch_within(&self, point: DVec3, previous: DVec3, side: Option<DVec3>, reach: MeshReach) -> Option<Touch> {
        let touch = match *self {
            Self::Plane => Touch { depth: -point.y, normal: DVec3::Y, remember: false },
            Self::Mesh(ref mesh) => {
                let (depth, normal) = mesh.touch(point, previous, side, reach)?;
                Touch { depth, normal, remember: true }
            }
            Self::Box { half_size } => touch_box(half_size, point, previous, side)?,
            Self::Sphere { radius } => touch_round(radius, point, previous, side)?,
            Self::Capsule { radius, half_length } => {
                let from_axis = |at: DVec3| at - DVec3::Y * at.y.max(-half_length).min(half_length);
                touch_round(radius, from_axis(point), from_axis(previous), side)?
            }
        };
        (touch.depth > 0.0).then_some(touch)
    }
}

fn touch_box(half_size: DVec3, point: DVec3, previous: DVec3, side: Option<DVec3>) -> Option<Touch> {
    let face = |at: DVec3| {
        let axis = (at.abs() - half_size).max_position();
        DVec3::AXES[axis] * at[axis].signum()
    };
    let normal = side.unwrap_or_else(|| face(previous));
    let height = normal.dot(point);
    let top = normal.abs().dot(half_size);
    let under_face = (point - height * normal).abs().cmple(half_size).all();
    under_face.then(|| Touch { depth: top - height, normal, remember: height < top / 2.0 || face(point) != normal })
}

/// `offset` and `previous` are measured from the centre or axis.
#[inline]
fn touch_round(radius: f64, offset: DVec3, previous: DVec3, side: Option<DVec3>) -> Option<Touch> {
    let distance = offset.length();
    let deep = distance < radius / 2.0;
    let entry = side.unwrap_or(previous);
    if entry.dot(offset) > 0.0 && !(deep && side.is_some()) {
        return Some(Touch { depth: radius - distance, normal: offset / distance, remember: deep });
    }
    let normal = entry.normalize_or(DVec3::Y);
    let height = normal.dot(offset);
    let half_chord_squared = radius * radius - (offset - height * normal).length_squared();
    (half_chord_squared > 0.0).then(|| Touch { depth: half_chord_squared.sqrt() - height, normal, remember: true })
}
