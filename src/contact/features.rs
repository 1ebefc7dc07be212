//! The parts of a collider that are sharp enough to pass between the vertices of a body.

use super::Solid;
use crate::mesh::Bounds;
use glam::DVec3;
use std::f64::consts::TAU;

/// A round solid is sharp if its radius is below this many of the body's edges.
const SHARP_RADIUS: f64 = 2.0;

/// The directions around a sharp round solid's axis in which it gets feature points.
const SPOKES: u32 = 8;

/// The most vertices of a mesh that serve as feature points.
const MESH_FEATURES: usize = 2000;

/// A point on a collider's surface, in its own frame.
#[derive(Clone, Copy, Debug)]
pub struct FeaturePoint {
    /// The same for the same point, whichever region is asked about.
    pub number: u64,
    pub point: DVec3,
    pub normal: DVec3,
}

impl Solid {
    /// Those in `region`, for a body whose vertices are `spacing` apart.
    pub fn feature_points(&self, region: Bounds, spacing: f64) -> Vec<FeaturePoint> {
        let mut features = Vec::new();
        let mut lines = 0..;
        // Points along `axis`, from -half to half.
        let mut line = |through: DVec3, axis: usize, half: f64, normal: DVec3, ends: f64| {
            let (line, parts): (u64, f64) = (lines.next().unwrap_or(0), (2.0 * half / spacing).ceil().min(1e9));
            let part = |at: f64| if half > 0.0 { ((at / half + 1.0) / 2.0 * parts).clamp(0.0, parts) } else { 0.0 };
            for index in part(region.low[axis]) as u64..=part(region.high[axis]).ceil() as u64 {
                let share = 2.0 * index as f64 / parts.max(1.0) - 1.0;
                let normal = (normal + DVec3::AXES[axis] * (share.trunc() * ends)).normalize();
                let feature = FeaturePoint {
                    number: line << 32 | index,
                    point: through + DVec3::AXES[axis] * share * half,
                    normal,
                };
                features.extend(region.contains(feature.point).then_some(feature));
            }
        };
        match (self, self.rounded_box()) {
            (&Self::Box { half_size }, _) => {
                for (axis, corner) in (0..3).flat_map(|axis| (0..4).map(move |corner| (axis, corner))) {
                    let side = |across: usize| {
                        DVec3::AXES[(axis + across) % 3] * if corner & across == 0 { -1.0 } else { 1.0 }
                    };
                    let outward = side(1) + side(2);
                    line(outward * half_size, axis, half_size[axis], outward, 1.0);
                }
            }
            (Self::Sphere { .. } | Self::Capsule { .. }, Some((half, radius))) if radius < SHARP_RADIUS * spacing => {
                for (sine, cosine) in (0..SPOKES).map(|spoke| (TAU * f64::from(spoke) / f64::from(SPOKES)).sin_cos()) {
                    let outward = DVec3::new(cosine, 0.0, sine);
                    line(outward * radius, 1, half.y, outward, 0.0);
                    for end in [-DVec3::Y, DVec3::Y] {
                        let slanted = (outward + end).normalize();
                        line(end * half.y + slanted * radius, 1, 0.0, slanted, 0.0);
                    }
                }
                [-DVec3::Y, DVec3::Y].into_iter().for_each(|end| line(end * (half.y + radius), 1, 0.0, end, 0.0));
            }
            (Self::Mesh(sampled), _) => {
                let points = &sampled.surface.points;
                for (number, &point) in (0..).zip(points).step_by(points.len().div_ceil(MESH_FEATURES)) {
                    let point = point * sampled.scale;
                    features.extend(region.contains(point).then(|| FeaturePoint {
                        number,
                        point,
                        normal: sampled.distance(point).1,
                    }));
                }
            }
            _ => {}
        }
        features
    }
}
