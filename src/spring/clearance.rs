//! Lifting a lattice out of the colliders that it is placed in, whose penalty would otherwise fire it off.

use super::model::Model;
use super::parameters::Constants;
use crate::body::Conditions;
use glam::DVec3;

/// In cells: an overlap that is left alone, and one that counts as none.
const SHALLOW: f64 = 0.1;
const CLEAR: f64 = 1e-3;
const MAX_MOVES: usize = 100;

/// How far to move a body at time 0. A held body stays, and so does one whose overlap about carries its weight.
pub fn lift(model: &Model, constants: &Constants, conditions: &Conditions) -> Option<DVec3> {
    if conditions.holds.iter().any(|hold| hold.is_active(0.0)) {
        return None;
    }
    let colliders: Vec<_> = conditions.colliders.iter().map(|collider| collider.at(0.0)).collect();
    // The deepest overlap, and the sum of depth times normal.
    let overlap = |shift: DVec3| {
        let points = &model.lattice.mesh().points;
        let gaps = colliders.iter().flat_map(|placed| points.iter().map(move |&point| placed.distance(point + shift)));
        gaps.filter(|gap| gap.0 < 0.0)
            .fold((0.0, DVec3::ZERO), |(deepest, sum), (gap, normal)| (f64::max(deepest, -gap), sum - gap * normal))
    };
    let (cell, (mut depth, push)) = (model.grid().cell_volume().cbrt(), overlap(DVec3::ZERO));
    let weight = constants.mass * conditions.gravity.length();
    if depth < SHALLOW * cell || constants.contact.ks * push.length() <= 2.0 * weight {
        return None;
    }
    let mut shift = DVec3::ZERO;
    for _ in 0..MAX_MOVES {
        shift += depth * push.normalize();
        depth = overlap(shift).0;
        if depth < CLEAR * cell {
            return Some(shift);
        }
    }
    None
}
