//! Crossings that an exact hold forces. The hold goes where it is told, so the two surfaces are let through each other
//! until they have parted.

use super::part::Part;
use super::system::System;
use crate::body::Firmness;
use std::sync::Arc;

impl System<'_> {
    /// For a step that has failed at its shortest. Returns whether it has given up a contact, and may be tried again.
    pub(super) fn give_way(&mut self) -> bool {
        let is_driven = |part: &&mut Part| part.conditions.holds.iter().any(|hold| hold.firmness == Firmness::Exact);
        let pair = self.most_pressed_before().or(self.most_pressed.take());
        let Some(pair) = pair.filter(|_| self.parts.iter().any(is_driven)) else { return false };
        self.let_through(pair);
        self.solver.continuation.forget();
        true
    }

    /// The two that still meet and pressed each other hardest in the last step.
    fn most_pressed_before(&self) -> Option<[usize; 2]> {
        let given_up: Vec<_> = self.forced_pairs().collect();
        let contacts = self.parts.iter().enumerate().flat_map(|(body, part)| {
            part.state.contacts.multipliers.iter().filter_map(move |(key, force)| {
                let other = self.place_of(key.sides[usize::from(key.sides[0] == part.identity())])?;
                Some((force.length_squared(), [body, other]))
            })
        });
        let meeting = contacts.filter(|&(_, [a, b])| !given_up.contains(&[a.min(b), a.max(b)]));
        meeting.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pair)| pair)
    }

    fn place_of(&self, identity: u64) -> Option<usize> {
        self.all_parts().position(|part| part.identity() == identity)
    }

    fn let_through(&mut self, [body, other]: [usize; 2]) {
        let identity = self.all_parts().nth(other).map(Part::identity);
        Arc::make_mut(&mut self.parts[body].state).forced_through.extend(identity);
    }

    /// Each in ascending order.
    pub(super) fn forced_pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.all_parts().enumerate().flat_map(move |(body, part)| {
            let others = part.state.forced_through.iter().filter_map(|&identity| self.place_of(identity));
            others.map(move |other| [body.min(other), body.max(other)])
        })
    }

    /// After a step in which the held nodes of these `pairs` have crossed. Those that have parted meet again.
    pub(super) fn note_crossings(&mut self, pairs: Vec<[usize; 2]>) {
        pairs.into_iter().for_each(|pair| self.let_through(pair));
        for body in 0..self.parts.len() {
            let part = &*self.parts[body];
            if part.state.forced_through.is_empty() {
                continue;
            }
            let own = part.surface();
            let is_crossed = |other: &Part| match other.identity() == part.identity() {
                true => part.state.strain.inverted > 0 || own.pierces(&own) || own.overlaps_itself(),
                false => own.overlaps(&other.surface()),
            };
            let crossed = self.all_parts().filter(|other| part.state.forced_through.contains(&other.identity()));
            let left = crossed.filter(|other| is_crossed(other)).map(Part::identity).collect();
            Arc::make_mut(&mut self.parts[body].state).forced_through = left;
        }
    }
}
