//! Generated closed surfaces of triangles, turned about the y axis and centred on the origin.

use super::{CellKind, Mesh};
use glam::DVec3;
use std::f64::consts::{FRAC_PI_2, TAU};

/// A jelly out of a fluted mould: three rounded tiers on a flat base, with a dimple on top.
pub fn jelly(radius: f64, height: f64) -> Mesh {
    const FLUTES: usize = 10;
    const SEGMENTS: usize = 16 * FLUTES;
    const RINGS: usize = 14;
    /// The radius at the foot of each tier and the height of that foot, then the same for the rim of the dimple.
    const TIERS: [(f64, f64); 4] = [(1.0, 0.0), (0.76, 0.42), (0.53, 0.75), (0.25, 1.0)];
    // Each ring is a radius, a height and the depth of the flutes there.
    let mut rings = vec![(0.35, 0.0, 0.0), (0.7, 0.0, 0.5)];
    for tier in TIERS.windows(2) {
        let ((outer, foot), (inner, top)) = (tier[0], tier[1]);
        rings.extend((0..RINGS).map(|ring| {
            let (rise, run) = (FRAC_PI_2 * ring as f64 / RINGS as f64).sin_cos();
            (inner + (outer - inner) * run.powf(0.7), foot + (top - foot) * rise, 1.0)
        }));
    }
    let rim = TIERS[3].0;
    let dimple = 0.06;
    rings.extend((0..RINGS / 2).map(|ring| {
        let out = 1.0 - ring as f64 / (RINGS / 2) as f64;
        (rim * out, 1.0 - dimple * (FRAC_PI_2 * out).cos().powi(2), out)
    }));
    let poles = [-0.5 * height, (0.5 - dimple) * height];
    lathe(rings.len(), SEGMENTS, poles, |ring, angle| {
        let (reach, level, fluting) = rings[ring];
        let lobe = ((FLUTES as f64 * angle / 2.0).cos().powi(2) + 0.02).sqrt() / 1.02f64.sqrt();
        (radius * reach * (1.0 - 0.17 * fluting * (1.0 - lobe)), (level - 0.5) * height)
    })
}

/// An open bowl on a flat foot, 0.7 radii high.
pub fn bowl(radius: f64) -> Mesh {
    const RINGS: usize = 10;
    /// In radii.
    const FOOT: f64 = 0.35;
    const WALL: f64 = 0.05;
    let side = |reach: f64| {
        (0..=RINGS).map(move |ring| {
            let (out, down) = (FRAC_PI_2 * ring as f64 / RINGS as f64).sin_cos();
            (FOOT + (reach - FOOT) * out, 0.35 - (reach - 0.3) * down)
        })
    };
    let rings: Vec<_> = side(1.0).chain(side(1.0 - WALL).rev()).map(|(out, up)| (radius * out, radius * up)).collect();
    lathe(rings.len(), 40, [rings[0].1, rings[rings.len() - 1].1], |ring, _| rings[ring])
}

/// Joins rings, from the bottom up, between two poles. `place` gives a ring's radius and height at an angle.
fn lathe(rings: usize, segments: usize, poles: [f64; 2], place: impl Fn(usize, f64) -> (f64, f64)) -> Mesh {
    let mut points = poles.map(|height| DVec3::Y * height).to_vec();
    for ring in 0..rings {
        points.extend((0..segments).map(|segment| {
            let angle = TAU * segment as f64 / segments as f64;
            let (radius, height) = place(ring, angle);
            DVec3::new(radius * angle.sin(), height, radius * angle.cos())
        }));
    }
    let at = |ring: usize, segment: usize| (2 + ring * segments + segment % segments) as u32;
    let mut corners = Vec::new();
    for k in 0..segments {
        corners.extend([0, at(0, k + 1), at(0, k), 1, at(rings - 1, k), at(rings - 1, k + 1)]);
        for ring in 1..rings {
            let [a, b, c, d] = [at(ring - 1, k), at(ring - 1, k + 1), at(ring, k + 1), at(ring, k)];
            corners.extend([a, b, c, a, c, d]);
        }
    }
    Mesh::new(points, CellKind::Triangle, corners)
}
