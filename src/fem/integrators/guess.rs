//! Where an implicit step will end. A hard body that turns must not be stretched by the guess, since the stress of that
//! would spoil its factor.

use super::bdf::usable_history;
use crate::fem::state::{Motion, State};
use crate::linalg::vector::{add_scaled, stepped};
use crate::solve::rigid_motion::{fit_shape, mean, spin};
use crate::solve::{Objective, Point};
use glam::DVec3;
use std::ops::Range;

/// A dynamic body of a system, at the start of a step.
pub struct Moving<'a> {
    pub nodes: Range<usize>,
    pub from: &'a State,
    pub motion: &'a Motion,
    pub is_held: bool,
    pub gravity: DVec3,
}

/// To second order where the motion is smooth. `start` and `velocity` are those of the whole system.
pub fn extrapolate(
    objective: &Objective,
    bodies: &[Moving],
    start: &[DVec3],
    velocity: &[DVec3],
    step: f64,
) -> Vec<DVec3> {
    let mut end = stepped(start, step, velocity);
    for Moving { nodes, from, motion, is_held, gravity } in bodies {
        if let Some(earlier) = usable_history(motion, step) {
            let change = stepped(&motion.velocity, -1.0, &earlier.velocity);
            add_scaled(&mut end[nodes.clone()], step * step / (2.0 * motion.step), &change);
        } else if !is_held {
            let is_flying = !from.contacts.is_pressed() && objective.nodes.dimension() == 3;
            let falling = if is_flying { *gravity } else { DVec3::ZERO };
            for piece in objective.rotating_pieces().filter(|piece| nodes.contains(&piece[0])) {
                let (drift, spin) = (mean(objective, piece, velocity), spin(objective, piece, start, velocity));
                for &node in piece {
                    end[node] += step * step * (spin.cross(velocity[node] - drift) / 2.0 + falling);
                }
            }
        }
    }
    end
}

/// `guess`, or if that is better, the same with each body that it strains given back the shape that it has at `start`.
/// `energies` has each body's nodes and its elastic energy there.
pub fn unstretched(objective: &Objective, guess: Point, start: &[DVec3], energies: &[(Range<usize>, f64)]) -> Point {
    let is_finite = guess.energy.is_finite();
    let strained =
        energies.iter().zip(&guess.strains).filter(|((_, before), now)| !is_finite || now.energy > 2.0 * before);
    let mut u = None;
    for ((nodes, _), _) in strained {
        for piece in objective.rotating_pieces().filter(|piece| nodes.contains(&piece[0])) {
            fit_shape(objective, piece, start, u.get_or_insert_with(|| guess.u.clone()));
        }
    }
    u.map(|u| objective.at(u)).filter(|rigid| rigid.energy < guess.energy || !is_finite).unwrap_or(guess)
}
