//! Lifting a lattice out of the colliders that it is placed in, whose penalty would otherwise fire it off.

use super::model::Model;
use super::parameters::Constants;
use crate::body::Conditions;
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
    let overlaps = |shift: DVec3| {
        let points = &model.lattice.mesh().points;
        let gaps = colliders.iter().flat_map(move |placed| points.iter().map(move |&at| placed.distance(at + shift)));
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
