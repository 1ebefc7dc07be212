//! Lowers static bodies that hang in the air over others, whose contacts are only looked for nearby.

use super::coupling::{Island, tangible};
use super::pair::Search;
use crate::body::Manner;

/// A body is lowered until it is this share of its size above something, and its solve does the rest.
const HOVER: f64 = 0.01;
const MAX_MOVES: usize = 100;

/// What faces up by less than this cosine does not stop a fall.
const SUPPORTING: f64 = 0.1;

/// How far under a body something is looked for, in multiples of its size.
pub const DEPTH_OF_FALL: f64 = 100.0;

impl Island<'_> {
    /// The lowest goes first. Each move is no longer than the least gap, so nothing is passed.
    pub(super) fn lower_loose_bodies(&mut self) {
        let Some(down) = self.gravity.try_normalize() else { return };
        for slot in (0..self.bodies.len()).rev() {
            let (party, size) = (self.parties[slot], self.surfaces[slot].mesh.size);
            let is_pressed = self
                .marks
                .iter()
                .any(|(pair, marks)| pair[0] == party && marks.iter().any(|it| it.imprint.pressure() > 0.0));
            if is_pressed || tangible(self.bodies[slot]).manner() != (Manner::Static { is_held: false }) {
                continue;
            }
            let search = Search { step: 0.0, slack: DEPTH_OF_FALL * size, is_thorough: false };
            for _ in 0..MAX_MOVES {
                let others = (0..self.parties.len()).filter(|&other| other != slot && self.can_meet([slot, other]));
                let links = others.flat_map(|other| search.links([&self.surfaces[slot], &self.surfaces[other]], &[]));
                let supports = links.filter(|link| link.normal.dot(down) < -SUPPORTING);
                let gap = supports.map(|link| -link.depth).fold(f64::INFINITY, f64::min);
                let fallen = tangible(self.bodies[slot]).lower(down, gap, HOVER * size);
                if fallen == 0.0 {
                    break;
                }
                self.look();
            }
        }
    }
}
