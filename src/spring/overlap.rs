//! A lattice that is placed in colliders: lifting it out, since their penalty would fire it off, and the sides that it
//! has of those that it stays in or on.

use super::model::Model;
use super::parameters::Constants;
use super::schedule::mesh_reach;
use super::step::pack_side;
use crate::body::Conditions;
use crate::contact::{Placed, Solid};
use glam::DVec3;

/// An overlap of less than this many cells is left alone.
const SHALLOW: f64 = 0.1;
/// One of less than this many counts as none.
const CLEAR: f64 = 1e-3;
/// Pushes have no common direction if their sum is below this share of their total size.
const CANCELLED: f64 = 0.1;
const MAX_MOVES: usize = 100;

/// How far to move a body at time 0. A held body stays, and so does one whose overlap gives at most twice its weight.
pub fn lift(model: &Model, constants: &Constants, conditions: &Conditions) -> Option<DVec3> {
    if conditions.holds.iter().any(|hold| hold.is_active(0.0)) {
        return None;
    }
    let colliders: Vec<_> = conditions.colliders.iter().map(|collider| collider.at(0.0)).collect();
    let points = &*model.lattice.contact_points();
    let overlaps = |shift: DVec3| {
        let gaps = colliders.iter().flat_map(move |placed: &Placed| {
            let bounds = (placed.solid != Solid::Plane).then(|| placed.bounds());
            let within =
                points.iter().map(move |&at| at + shift).filter(move |&at| bounds.is_none_or(|it| it.contains(at)));
            within.map(|at| placed.distance(at))
        });
        gaps.filter(|gap| gap.0 < 0.0).map(|(gap, normal)| (-gap, normal))
    };
    let mut depth = 0.0;
    let mut total = 0.0;
    let mut push = DVec3::ZERO;
    for (own, normal) in overlaps(DVec3::ZERO) {
        depth = own.max(depth);
        total += own;
        push += own * normal;
    }
    let cell = model.grid().cell_volume().cbrt();
    let weight = constants.mass * conditions.gravity.length();
    if depth < SHALLOW * cell || constants.contact.ks * total <= 2.0 * weight {
        return None;
    }
    // Around the middle of a collider the pushes cancel, and the way out is up.
    let way = if push.length() > CANCELLED * total { push.normalize() } else { DVec3::Y };
    let mut shift = DVec3::ZERO;
    for _ in 0..MAX_MOVES {
        shift += depth * way;
        depth = overlaps(shift).map(|overlap| overlap.0).fold(0.0, f64::max);
        if depth < CLEAR * cell {
            return Some(shift);
        }
    }
    None
}

/// Gives the side that a point at rest remembers at time 0, when the body has been moved by `lift`. Only a mesh needs it.
pub fn starting_sides(model: &Model, conditions: &Conditions, lift: DVec3) -> impl Fn(DVec3) -> f32 + use<> {
    let placed = conditions.colliders.iter().map(|collider| collider.at(0.0)).enumerate();
    let meshes: Vec<_> = placed.filter(|(_, placed)| matches!(placed.solid, Solid::Mesh(_))).collect();
    let (center, tolerance) = (model.center + lift, mesh_reach(model).skin * model.grid().unit);
    move |point| {
        let side = |(index, placed): &(usize, Placed)| {
            let Solid::Mesh(mesh) = &placed.solid else { return None };
            Some(pack_side(*index, mesh.starting_side(placed.own(point + lift), placed.own(center), tolerance)?))
        };
        meshes.iter().find_map(side).unwrap_or(0.0)
    }
}
