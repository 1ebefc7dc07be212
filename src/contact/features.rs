//! The parts of a collider that are sharp enough to pass between the vertices of a body.

use super::{MeshSolid, Solid};
use crate::mesh::Bounds;
use glam::DVec3;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// A round solid is sharp if its radius is below this many of the body's edges.
const SHARP_RADIUS: f64 = 2.0;

/// The directions around a sharp round solid's axis in which it gets feature points.
const SPOKES: u32 = 8;

/// A mesh's feature points are at most this many times as close together as the body's vertices.
const FINER: f64 = 3.0;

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
            (Self::Mesh(mesh), _) => return mesh.feature_points(region, spacing),
            _ => {}
        }
        features
    }
}

impl MeshSolid {
    /// The vertices around which it curves away as a sharp round solid does, and points along its long sharp edges.
    fn feature_points(&self, region: Bounds, spacing: f64) -> Vec<FeaturePoint> {
        let (surface, spacing) = (&self.surface, spacing / self.scale);
        let region = Bounds { low: region.low / self.scale, high: region.high / self.scale };
        let faces = self.faces.tree.meeting(region);
        let mut vertices: Vec<u32> = faces.iter().flat_map(|&face| surface.cell(face as usize)).copied().collect();
        vertices.sort_unstable();
        vertices.dedup();

        // Of the vertices in one cell of a grid, the one that is bent most stands for all.
        let mut cells = BTreeMap::new();
        for vertex in vertices {
            let (point, tip) = (surface.points[vertex as usize], self.faces.tips[vertex as usize]);
            if region.contains(point) && tip.radius < SHARP_RADIUS * spacing {
                let feature = FeaturePoint { number: vertex.into(), point, normal: tip.outward };
                let best = cells.entry((point * (FINER / spacing)).floor().as_i64vec3().to_array());
                let best = best.or_insert((tip.radius, feature));
                if tip.radius < best.0 {
                    *best = (tip.radius, feature);
                }
            }
        }
        let mut features: Vec<FeaturePoint> = cells.into_values().map(|(_, feature)| feature).collect();
        features.sort_unstable_by_key(|feature| feature.number);

        for (line, edge) in (1u64..).zip(self.faces.sharp_edges.iter().take_while(|edge| edge.length() > spacing)) {
            let ([from, to], parts) = (edge.ends, (edge.length() / spacing).ceil().min(1e9));
            let part = |at: DVec3| ((at - from).dot(to - from) / from.distance_squared(to) * parts).clamp(0.0, parts);
            let [first, last] = [f64::min, f64::max].map(|pick| region.corners().map(part).into_iter().reduce(pick));
            for index in (first.unwrap_or(0.0) as u64).max(1)..(last.unwrap_or(0.0).ceil() as u64) {
                let point = from.lerp(to, index as f64 / parts);
                let feature = FeaturePoint { number: line << 32 | index, point, normal: edge.outward };
                features.extend(region.contains(point).then_some(feature));
            }
        }
        features.iter_mut().for_each(|feature| feature.point *= self.scale);
        features
    }
}
