//! Toys for the gallery: smooth unions of simple distance functions, cut off flat where they stand.

mod isosurface;

use super::{Bounds, Mesh};
use glam::{DVec3, dvec3};
use isosurface::isosurface;
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};

/// The lattice that the figures are meshed on, in their own units, in which each is about 1 long.
const SPACING: f64 = 0.03;
/// How far above the ground the rim of a base is rounded.
const RIM: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    /// A bath duck that looks along +x.
    Duck,
    /// It looks along +z.
    Octopus,
    /// A saguaro in a pot.
    Cactus,
    /// A trefoil, standing on two of its loops.
    Knot,
}

impl Figure {
    pub const ALL: [Self; 4] = [Self::Duck, Self::Octopus, Self::Cactus, Self::Knot];

    pub fn name(self) -> &'static str {
        match self {
            Self::Duck => "duck",
            Self::Octopus => "octopus",
            Self::Cactus => "cactus",
            Self::Knot => "knot",
        }
    }

    /// A closed surface whose box is centred on the origin and has `size` as its longest side. Its base is flat.
    pub fn surface(self, size: f64) -> Mesh {
        let mut mesh = match self {
            Self::Duck => standing(duck, dvec3(0.62, 0.95, 0.42)),
            Self::Octopus => standing(octopus(), dvec3(0.68, 0.8, 0.68)),
            Self::Cactus => standing(cactus, dvec3(0.45, 1.2, 0.28)),
            Self::Knot => standing(knot(), dvec3(0.56, 1.0, 0.3)),
        };
        let bounds = mesh.bounds();
        let scale = size / bounds.size().max_element();
        for point in &mut mesh.points {
            *point = (*point - bounds.center()) * scale;
        }
        mesh
    }
}

/// What is above y = 0 of a solid that reaches no further than `reach` from the origin along each axis.
fn standing(distance: impl Fn(DVec3) -> f64 + Sync, reach: DVec3) -> Mesh {
    let cut = |at: DVec3| -blend(-distance(at), at.y, RIM);
    let mut mesh = isosurface(cut, Bounds { low: (-reach).with_y(0.0), high: reach }, SPACING);
    for point in mesh.points.iter_mut().filter(|point| point.y < 0.02 * SPACING) {
        point.y = 0.0;
    }
    mesh
}

/// The union of two solids, with a fillet where their distances are within `width`.
fn blend(a: f64, b: f64, width: f64) -> f64 {
    a.min(b) - (width - (a - b).abs()).max(0.0).powi(2) / (4.0 * width)
}

fn ball(at: DVec3, center: DVec3, radius: f64) -> f64 {
    at.distance(center) - radius
}

/// Exact on the surface, and near enough beside it.
fn ellipsoid(at: DVec3, center: DVec3, radii: DVec3) -> f64 {
    let scaled = (at - center) / radii;
    (scaled.length() - 1.0) / (scaled.normalize_or(DVec3::X) / radii).length()
}

/// A tube through centres, each with its radius.
fn tube(at: DVec3, path: &[(DVec3, f64)]) -> f64 {
    let stretch = |pair: &[(DVec3, f64)]| {
        let ((start, near), (end, far)) = (pair[0], pair[1]);
        let share = ((at - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
        ball(at, start.lerp(end, share), near + (far - near) * share)
    };
    path.windows(2).map(stretch).fold(f64::INFINITY, f64::min)
}

/// `count` stretches of a curve whose parameter runs from 0 to 1.
fn path(count: u32, place: impl Fn(f64) -> (DVec3, f64)) -> Vec<(DVec3, f64)> {
    (0..=count).map(|step| place(f64::from(step) / f64::from(count))).collect()
}

fn duck(at: DVec3) -> f64 {
    let at = at.with_z(at.z.abs());
    let belly = ellipsoid(at, dvec3(-0.02, 0.2, 0.0), dvec3(0.41, 0.27, 0.32));
    let tail = tube(at, &[(dvec3(-0.25, 0.26, 0.0), 0.17), (dvec3(-0.47, 0.5, 0.0), 0.04)]);
    let swept = at + DVec3::Y * 0.35 * (at.x + 0.06);
    let wing = ellipsoid(swept, dvec3(-0.06, 0.27, 0.275), dvec3(0.22, 0.115, 0.075));
    let body = blend(blend(belly, tail, 0.1), wing, 0.025);
    let head = ball(at, dvec3(0.17, 0.64, 0.0), 0.215);
    let upturned = at - DVec3::Y * 1.6 * (at.x - 0.38).powi(2);
    let upper_bill = ellipsoid(upturned, dvec3(0.4, 0.605, 0.0), dvec3(0.14, 0.042, 0.115));
    let lower_bill = ellipsoid(at, dvec3(0.37, 0.555, 0.0), dvec3(0.115, 0.036, 0.09));
    let eye = ball(at, dvec3(0.297, 0.715, 0.12), 0.045);
    let face = blend(blend(head, blend(upper_bill, lower_bill, 0.012), 0.035), eye, 0.012);
    blend(body, face, 0.08)
}

fn octopus() -> impl Fn(DVec3) -> f64 {
    let arm = path(14, |along| {
        let reach = 0.1 + 0.45 * (along * 1.9).sin();
        let curl = (along - 0.55).max(0.0) / 0.45;
        let radius = 0.085 - 0.05 * along;
        let height = 0.6 * radius + 0.17 * (1.0 - along / 0.45).max(0.0).powi(2) + 0.17 * curl * curl;
        (dvec3(reach, height, 0.035 * (along * TAU).sin()), radius)
    });
    move |at| {
        // Only the two arms on either side of a point can be near it.
        let reach = at.x.hypot(at.z);
        let turn = (at.z.atan2(at.x) + PI / 8.0).rem_euclid(PI / 4.0);
        let [left, right] =
            [turn, turn - PI / 4.0].map(|turn| tube(dvec3(reach * turn.cos(), at.y, reach * turn.sin()), &arm));
        let mantle = ellipsoid(at, dvec3(0.0, 0.48, -0.02), dvec3(0.255, 0.27, 0.255));
        let head = blend(mantle, ellipsoid(at, dvec3(0.0, 0.17, 0.0), dvec3(0.17, 0.22, 0.17)), 0.08);
        let mirrored = at.with_x(at.x.abs());
        let eye =
            blend(ball(mirrored, dvec3(0.1, 0.4, 0.175), 0.07), ball(mirrored, dvec3(0.11, 0.4, 0.226), 0.032), 0.008);
        blend(blend(head, blend(left, right, 0.02), 0.06), eye, 0.015)
    }
}

fn cactus(at: DVec3) -> f64 {
    // Ribs run up the trunk and fade at its top.
    let ribs = 0.007 * (8.0 * at.z.atan2(at.x)).cos() * (at.x.hypot(at.z) / 0.11).min(1.0).powi(2);
    let trunk = tube(at, &[(dvec3(0.0, 0.15, 0.0), 0.1), (dvec3(0.0, 1.02, 0.0), 0.118)]) + ribs;
    let arm = |side: f64, foot: f64, top: f64| {
        let bend = [(0.0, 0.0), (0.18, 0.0), (0.24, 0.015), (0.285, 0.06), (0.3, 0.12), (0.3, top - foot)];
        tube(at, &bend.map(|(out, up)| (dvec3(side * out, foot + up, 0.0), 0.068 + 0.03 * up)))
    };
    let plant = blend(trunk, arm(1.0, 0.58, 0.92).min(arm(-1.0, 0.44, 0.74)), 0.04);
    let from_axis = at.x.hypot(at.z);
    let pot = -blend(0.165 + 0.2 * at.y - from_axis, 0.215 - at.y, 0.02);
    let lip = (from_axis - 0.205).hypot(at.y - 0.215) - 0.034;
    blend(blend(pot, lip, 0.015), plant, 0.02)
}

fn knot() -> impl Fn(DVec3) -> f64 {
    let rope = path(150, |along| {
        let turn = along * TAU;
        let flat = dvec3(turn.sin() + 2.0 * (2.0 * turn).sin(), 2.0 * (2.0 * turn).cos() - turn.cos(), 0.0);
        (flat * 0.145 + dvec3(0.0, 0.335, 0.2 * (3.0 * turn).sin()), 0.075)
    });
    move |at| tube(at, &rope)
}
